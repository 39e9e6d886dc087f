//! How much of a body lies below a plane.

use std::f64::consts::{FRAC_PI_2, PI};

use lunge_scene::ShapeDesc;

use super::mass::Part;
use crate::engine::collide::{DPose3, DVec3, widen};

/// The points whose height along the unit `normal` is under `level`.
#[derive(Clone, Copy)]
pub(crate) struct HalfSpace {
    pub normal: DVec3,
    pub level: f64,
}

/// A volume in m³, and that times its centre.
#[derive(Clone, Copy, Default)]
pub(crate) struct Displacement {
    pub volume: f64,
    pub moment: DVec3,
}

impl std::ops::AddAssign for Displacement {
    fn add_assign(&mut self, more: Self) {
        self.volume += more.volume;
        self.moment += more.moment;
    }
}

/// Half of Gauss and Legendre's ten points on -1..1, with their weights.
const QUADRATURE: [(f64, f64); 5] = [
    (0.148_874_338_981_631_2, 0.295_524_224_714_752_9),
    (0.433_395_394_129_247_2, 0.269_266_719_309_996_3),
    (0.679_409_568_299_024_4, 0.219_086_362_515_982),
    (0.865_063_366_688_984_5, 0.149_451_349_150_580_6),
    (0.973_906_528_517_171_7, 0.066_671_344_308_688_1),
];

impl HalfSpace {
    /// The share of a collider that lies in it, with its body at `body`. Also returns the work that took.
    pub fn displaced_by(&self, &(desc, shape, in_body): &Part, body: &DPose3) -> (Displacement, usize) {
        let pose = *body * widen(&in_body);
        let local = Self { normal: pose.rotation.inverse() * self.normal, level: -self.height(pose.translation) };
        let (found, work) = match &desc.shape {
            ShapeDesc::Sphere { radius } => (local.of_round(0.0, (*radius).into(), true), 20),
            ShapeDesc::Capsule { radius, height } => {
                (local.of_round((height / 2.0 - radius).into(), (*radius).into(), true), 40)
            }
            ShapeDesc::Cylinder { radius, height } => {
                (local.of_round((height / 2.0).into(), (*radius).into(), false), 20)
            }
            ShapeDesc::Mesh(geometry) | ShapeDesc::Hulls(geometry) => {
                let surface = geometry.enclosure(super::mass::scale_of(desc));
                let work = surface.size_hint().0;
                (local.of_surface(surface.map(|triangle| triangle.map(|at| DVec3::from_array(at.into())))), work)
            }
            ShapeDesc::Box { .. } | ShapeDesc::Hull(_) => {
                let (points, faces) = super::shapes::faces_of(shape);
                (local.of_surface(faces.iter().map(|face| face.map(|at| points[at as usize].as_dvec3()))), faces.len())
            }
            ShapeDesc::Heightfield { .. } => Default::default(),
        };
        (Displacement { moment: pose.rotation * found.moment + pose.translation * found.volume, ..found }, work)
    }

    fn height(&self, point: DVec3) -> f64 {
        point.dot(self.normal) - self.level
    }

    /// Sums cones from a point of the plane, so that the cut itself adds nothing.
    fn of_surface(&self, triangles: impl Iterator<Item = [DVec3; 3]> + Clone) -> Displacement {
        // A plane far above would cost precision.
        let top = triangles.clone().flatten().map(|corner| corner.dot(self.normal)).fold(f64::MIN, f64::max);
        let (apex, mut sum) = (self.normal * self.level.min(top), Displacement::default());
        for triangle in triangles {
            let mut kept = smallvec::SmallVec::<[DVec3; 4]>::new();
            for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (triangle[from], triangle[to])) {
                let (first, second) = (self.height(from), self.height(to));
                kept.extend((first < 0.0).then_some(from));
                kept.extend(((first < 0.0) != (second < 0.0)).then(|| from.lerp(to, first / (first - second))));
            }
            for pair in kept.windows(2).skip(1) {
                let volume = (kept[0] - apex).dot((pair[0] - apex).cross(pair[1] - apex)) / 6.0;
                sum += Displacement { volume, moment: (apex + kept[0] + pair[0] + pair[1]) * (volume / 4.0) };
            }
        }
        sum
    }

    /// Of a cylinder along Y, with or without a half ball on each end: summed over its discs.
    fn of_round(&self, half_height: f64, radius: f64, is_capped: bool) -> Displacement {
        let (slope, across) = (self.normal.y, self.normal.with_y(0.0));
        let (tilt, end) = (across.length(), half_height + if is_capped { radius } else { 0.0 });
        // The sum is smooth between the heights at which the plane begins or ends cutting the discs.
        let mut breaks = vec![-end, -half_height, half_height, end];
        for side in [-1.0, 1.0] {
            breaks.push((self.level + side * radius * tilt) / slope);
            for center in [-half_height, half_height].into_iter().filter(|_| is_capped) {
                let offset = self.level - center * slope;
                breaks.push(center + offset * slope + side * tilt * (radius * radius - offset * offset).sqrt());
            }
        }
        breaks.retain(|height| height.abs() <= end);
        breaks.sort_by(f64::total_cmp);
        breaks.dedup();

        let mut sum = Displacement::default();
        for span in breaks.windows(2) {
            let (middle, half) = ((span[0] + span[1]) / 2.0, (span[1] - span[0]) / 2.0);
            for (at, weight) in QUADRATURE.into_iter().flat_map(|(at, weight)| [(at, weight), (-at, weight)]) {
                // Closer together towards the ends, where the discs change fastest.
                let (sine, cosine) = libm::sincos(at * FRAC_PI_2);
                let (y, thickness) = (middle + half * sine, weight * half * cosine * FRAC_PI_2);
                let squared = (radius * radius - (y.abs() - half_height).max(0.0).powi(2)).max(f64::MIN_POSITIVE);
                let chord =
                    ((self.level - y * slope) / (tilt * squared.sqrt()).max(f64::MIN_POSITIVE)).clamp(-1.0, 1.0);
                let width = (1.0 - chord * chord).sqrt();
                let area = squared * (PI - libm::acos(chord) + chord * width);
                let lean = across.normalize_or_zero() * (-2.0 / 3.0 * (squared.sqrt() * width).powi(3));
                sum += Displacement { volume: area * thickness, moment: (DVec3::Y * (y * area) + lean) * thickness };
            }
        }
        sum
    }
}

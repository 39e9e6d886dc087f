//! Moving a character along whatever is in its way.

use smallvec::SmallVec;

use super::SKIN;
use super::surroundings::{Bump, SLIDING_GAP};
use super::walk::Walker;
use crate::BodyKind;
use crate::engine::collide::{DVec3, widen};
use crate::math::{Pose, Vector};

const MOST_BUMPS: usize = 6;

impl Walker<'_> {
    pub fn slide(&self, mut pose: Pose, by: Vector, bumps: &mut Vec<Bump>) -> Pose {
        let (mut wanted, mut travel, mut planes) = (by, by, SmallVec::<[Vector; MOST_BUMPS]>::new());
        while travel.length() > 1e-6 && planes.len() < MOST_BUMPS {
            let Some(bump) = self.around.cast(&pose, travel, SLIDING_GAP) else {
                return pose.append_translation(travel);
            };
            let share = (bump.distance / travel.length()).min(1.0);
            pose.translation += travel * share;
            wanted *= 1.0 - share;
            bumps.push(bump);
            planes.push(bump.normal);
            if self.is_walkable(bump.normal) {
                wanted.y = wanted.y.max(0.0);
            }
            travel = self.along(wanted, &planes);
        }
        pose
    }

    /// Steps out of what has moved into it. Dynamic bodies do not push it, and nothing pushes it through a static one.
    pub fn free(&self, mut pose: Pose) -> Pose {
        for _ in 0..4 {
            let before = pose;
            for kind in [BodyKind::Kinematic, BodyKind::Static] {
                let clear = self.around.clear_of(kind, pose);
                let push = clear.translation - pose.translation;
                pose = if push.length() > SKIN { self.pushed(pose, push, kind) } else { clear };
            }
            if pose == before {
                break;
            }
        }
        pose
    }

    /// Keeps ahead of the driven bodies that would have passed through it as it `moved` to `pose`.
    pub fn driven_on(&self, mut pose: Pose, moved: Vector) -> Pose {
        let reached = pose;
        for (driver, travel) in self.around.fast_drivers(moved) {
            let push = driver.swept(pose, travel + pose.translation - reached.translation);
            if push != Vector::ZERO {
                pose = self.pushed(pose, push, BodyKind::Kinematic);
            }
        }
        pose
    }

    /// As far as the static world allows. A moving wall takes it over kerbs, as if it walked.
    fn pushed(&self, pose: Pose, push: Vector, by: BodyKind) -> Pose {
        let walker = Walker { around: &self.around.static_part(), ..*self };
        let is_wall = by == BodyKind::Kinematic && push.y.abs() < 0.1 * push.length();
        match is_wall.then(|| walker.footing(pose, 2.0 * SKIN)).flatten() {
            Some(footing) => walker.walk(footing, push.with_y(0.0), |_| true, &mut Vec::new()).0,
            None => walker.slide(pose, push, &mut Vec::new()),
        }
    }

    /// Onto static ground that is above its feet, if there is any. Each tile of a floor would only push it into the next.
    pub fn lifted_out(&self, pose: Pose) -> Pose {
        let [least, most] = self.around.shape.at(&widen(&pose)).bounds().map(DVec3::as_vec3);
        let ground =
            self.around.solid_static_part().ground_below((least + most) / 2.0, (most.y - least.y) / 2.0 - SKIN);
        let rise =
            ground.filter(|ground| self.is_walkable(ground.normal)).map(|ground| ground.point.y + SKIN - least.y);
        rise.map_or(pose, |rise| pose.append_translation(Vector::Y * rise))
    }

    /// The most of `wanted` that enters none of the planes: along one of them, along the crease of two, or nothing.
    fn along(&self, wanted: Vector, planes: &[Vector]) -> Vector {
        let on_plane = |&normal: &Vector| {
            let slid = wanted - normal * wanted.dot(normal).min(0.0);
            if self.is_walkable(normal) || slid.y <= wanted.y.max(0.0) {
                return slid;
            }
            // A slope that is too steep to climb is a wall.
            let wall = normal.with_y(0.0).normalize_or_zero();
            let rising = wanted.with_y(wanted.y.max(0.0));
            rising - wall * (rising.dot(normal) / wall.dot(normal)).min(0.0)
        };
        let Some((newest, older)) = planes.split_last() else { return wanted };
        let creases = older.iter().filter_map(|other| newest.cross(*other).try_normalize());
        let in_creases = creases.map(|crease| wanted.project_onto_normalized(crease));
        let climbable = |travel: &Vector| travel.y <= wanted.y.max(0.0) || self.is_walkable_along(travel.normalize());
        let is_clear = |travel: &Vector| planes.iter().all(|normal| travel.dot(*normal) >= -1e-4 * travel.length());
        std::iter::once(on_plane(newest)).chain(in_creases.filter(climbable)).find(is_clear).unwrap_or_default()
    }
}

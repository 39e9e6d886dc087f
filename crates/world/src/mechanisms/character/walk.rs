//! Where a character's shape gets to among the colliders around it. A step is taken as up, forward and down.

use lunge_scene::CharacterDesc;

use super::SKIN;
use super::surroundings::{Bump, Surroundings};
use crate::EntityId;
use crate::engine::ColliderKey;
use crate::engine::collide::{DVec3, widen};
use crate::math::{Pose, Vector};

/// In metres: a probe up or down stops this far short, which the walls that it slides along are further off than.
const PROBING_GAP: f32 = 0.5 * SKIN;
/// In metres: the least that it goes over the edge of a step, as it starts to climb that.
const LEAST_STEP: f32 = 0.6 * SKIN;
/// In metres: far enough down to reach a slope of 89° that it slides along.
const GULLY_PROBE: f32 = 20.0 * SKIN;

pub(super) struct Walker<'a> {
    pub around: &'a Surroundings<'a>,
    pub desc: CharacterDesc,
}

/// Something walkable underfoot.
#[derive(Clone, Copy)]
pub(super) struct Footing {
    pub ground: Bump,
    /// The world height of the point stood on.
    height: f32,
    /// Of the shape, standing there.
    pub pose: Pose,
}

impl Walker<'_> {
    pub fn is_walkable(&self, normal: Vector) -> bool {
        normal.y >= libm::cosf(self.desc.max_slope) - 1e-3
    }

    /// The same for a line, given as a unit vector.
    pub fn is_walkable_along(&self, direction: Vector) -> bool {
        direction.y.abs() <= libm::sinf(self.desc.max_slope) + 1e-3
    }

    /// What the shape would stand on if lowered by at most `depth`, unless that is too steep.
    pub fn footing(&self, pose: Pose, depth: f32) -> Option<Footing> {
        let first = self.first_footing(pose, depth)?;
        // Litter at its toes is not what it stands on.
        let firm = self
            .around
            .is_litter(&first.ground)
            .then(|| Walker { around: &self.around.without_litter(), ..*self }.first_footing(pose, depth));
        Some(
            firm.flatten()
                .filter(|firm| firm.pose.translation.y > first.pose.translation.y - 2.0 * SKIN)
                .unwrap_or(first),
        )
    }

    /// The moving dynamic body that it is about to come down on, or that is about to come up under it.
    pub fn landing(&self, pose: Pose, walk: Vector, travel_of: impl Fn(EntityId) -> Vector) -> Option<EntityId> {
        self.around.carriers().find(|&body| {
            let travel = travel_of(body);
            let fall = walk.y.min(0.0) - travel.y.max(0.0) - 2.5 * SKIN;
            travel != Vector::ZERO
                && (self.around.part_of(body).cast(&pose, walk.with_y(fall), PROBING_GAP))
                    .is_some_and(|bump| self.is_walkable(bump.normal))
        })
    }

    fn first_footing(&self, pose: Pose, depth: f32) -> Option<Footing> {
        let ray_down = |from: Vector, length: f32| {
            self.around.ground_below(from, length).filter(|ground| self.is_walkable(ground.normal))
        };
        let bump = self.around.cast(&pose, Vector::NEG_Y * (depth + SKIN), PROBING_GAP)?;
        let touching = pose.append_translation(Vector::NEG_Y * bump.distance);
        let mut pose = touching.append_translation(Vector::Y * (SKIN - PROBING_GAP));
        if self.is_walkable(bump.normal) {
            return Some(Footing { ground: bump, height: bump.point.y, pose });
        }
        // On the edge of a step the touch is slanted, but the surface just beyond it is not.
        let beyond = bump.point - bump.normal.with_y(0.0).normalize_or_zero() * SKIN;
        if let Some(ground) = ray_down(beyond + Vector::Y * 2.0 * SKIN, 4.0 * SKIN) {
            return Some(Footing { ground, height: ground.point.y, pose });
        }
        // At the foot of a steep slope it touches that first, with the ground just below.
        let [least, most] = self.around.shape.at(&widen(&pose)).bounds().map(DVec3::as_vec3);
        if let Some(ground) = ray_down((least + most) / 2.0, (most.y - least.y) / 2.0 + 4.0 * SKIN) {
            pose.translation.y += (ground.point.y + SKIN - least.y).clamp(-0.4 * SKIN, 0.0);
            return Some(Footing { ground, height: ground.point.y, pose });
        }
        self.footing_in_gully(touching, &bump, 2.0 * SKIN)
    }

    /// The same where the slopes are so near to upright that its gap to them is a long way down.
    fn footing_in_narrow_gully(&self, pose: Pose) -> Option<Footing> {
        let slope = self.around.cast(&pose, Vector::NEG_Y * GULLY_PROBE, PROBING_GAP)?;
        let is_beside_it = !self.is_walkable(slope.normal) && slope.distance * slope.normal.y < SKIN - PROBING_GAP;
        let touching = pose.append_translation(Vector::NEG_Y * slope.distance);
        let footing = is_beside_it.then(|| self.footing_in_gully(touching, &slope, 0.5 * GULLY_PROBE))??;
        Some(Footing { pose, ..footing })
    }

    /// Between two steep slopes that it cannot slide down, it stands on their crease.
    fn footing_in_gully(&self, touching: Pose, slope: &Bump, reach: f32) -> Option<Footing> {
        let downhill = Vector::NEG_Y.reject_from_normalized(slope.normal).try_normalize()?;
        let other = self.around.cast(&touching, downhill * reach, PROBING_GAP)?;
        let crease = slope.normal.cross(other.normal).try_normalize()?;
        let is_wedged = slope.normal.cross(crease).y * other.normal.cross(crease).y <= 0.0;
        let lift = ((SKIN - PROBING_GAP) * 2.0 / (slope.normal.y + other.normal.y)).clamp(0.0, 4.0 * SKIN);
        let pose = touching.append_translation(downhill * other.distance + Vector::Y * lift);
        let height = slope.point.y.min(other.point.y);
        (is_wedged && self.is_walkable_along(crease)).then_some(Footing { ground: *slope, height, pose })
    }

    /// How far down the steepest slope that it can walk falls away over a stride.
    fn drop_over(&self, stride: Vector) -> f32 {
        stride.length() * libm::tanf(self.desc.max_slope.min(1.1))
    }

    /// Moves by `travel` with its feet off the ground, and finds what it ends up on. It `stood` on something in the last step.
    pub fn fly(&self, from: Pose, travel: Vector, stood: bool, bumps: &mut Vec<Bump>) -> (Pose, Option<Footing>) {
        let earlier_bumps = bumps.len();
        let pose = self.slide(from, travel, bumps);
        if travel.y > 0.0 {
            return (pose, self.footing(pose, SKIN).filter(|_| pose.translation.y <= from.translation.y));
        }
        if let Some(footing) = self.footing(pose, SKIN) {
            return (pose, Some(footing));
        }
        // From where it touched down it went on level, above a slope that it is running down.
        let has_touched_down = bumps[earlier_bumps..].iter().any(|bump| self.is_walkable(bump.normal));
        match has_touched_down.then(|| self.footing(pose, self.drop_over(travel.with_y(0.0)) + SKIN)).flatten() {
            Some(footing) => (footing.pose, Some(footing)),
            None if stood || bumps.len() > earlier_bumps => (pose, self.footing_in_narrow_gully(pose)),
            None => (pose, None),
        }
    }

    /// Walks level by `stride` from `footing`, keeping its feet on slopes and steps. The footing is `None` past an edge.
    pub fn walk(
        &self,
        footing: Footing,
        stride: Vector,
        may_step_on: impl Fn(ColliderKey) -> bool,
        bumps: &mut Vec<Bump>,
    ) -> (Pose, Option<Footing>) {
        let from = footing.pose;
        let climb = self.desc.step_height;
        let reach = climb.max(self.drop_over(stride));
        let progress = |to: Pose| (to.translation - from.translation).dot(stride) / stride.length_squared();
        let earlier_bumps = bumps.len();
        let slid = self.slide(from, stride, bumps);
        if progress(slid) < 0.9999 {
            let ceiling = self.around.cast(&from, Vector::Y * (climb + SKIN), PROBING_GAP);
            let rise = ceiling.map_or(climb + SKIN, |bump| (bump.distance - SKIN).max(0.0));
            let mut higher_bumps = Vec::new();
            let mut over = self.slide(from.append_translation(Vector::Y * rise), stride, &mut higher_bumps);
            let gained = progress(over) - progress(slid);
            // A probe down would miss the edge of a step that it only creeps towards.
            if let Some(edge) = bumps[earlier_bumps..].iter().find(|bump| !self.is_walkable(bump.normal)) {
                let into = -edge.normal.with_y(0.0).normalize_or_zero();
                let short = LEAST_STEP - (over.translation - slid.translation).dot(into);
                if short > 0.0 && edge.point.y > footing.height + SKIN && may_step_on(edge.collider) {
                    over = self.slide(over, into * short, &mut Vec::new());
                }
            }
            // A kerb that it meets at a slant costs it very little.
            if gained > (0.5 * (1.0 - progress(slid))).min(0.01)
                && let Some(landing) = self.footing(over, rise + reach)
                && landing.height.max(footing.height + landing.pose.translation.y - from.translation.y - SKIN)
                    <= footing.height + climb + 0.2 * SKIN
                && (landing.ground.collider == footing.ground.collider || may_step_on(landing.ground.collider))
            {
                // It may have come down beside what it was pushing.
                let pushed = bumps.split_off(earlier_bumps).into_iter();
                bumps.extend(pushed.filter(|bump| !may_step_on(bump.collider) && higher_bumps.is_empty()));
                bumps.append(&mut higher_bumps);
                return (landing.pose, Some(landing));
            }
        }
        let landing = self.footing(slid, reach + SKIN);
        (landing.map_or(slid, |landing| landing.pose), landing)
    }
}

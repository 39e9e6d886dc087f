//! What a character walks on is no blow. It is put on each stair at once, which is no speed that it hits that with.

use rapier3d::parry::query::Ray;

use super::{HIT_SPEED, Probe};
use crate::EntityId;
use crate::body::SKIN;
use crate::math::Vector;
use crate::query::Candidate;

/// The least upward part of a normal that is not a wall's.
const FACING_UP: f32 = 0.05;

impl Probe<'_> {
    /// Whether `walker` is a character that kept its feet in this step, and meets its ground or a stair that it can climb.
    /// The point is on `other`, and the normal faces the walker.
    pub(super) fn walks_on(&self, walker: EntityId, other: &Candidate, point: Vector, normal: Vector) -> bool {
        let (core, treads) = (self.core, &self.core.scratch.treads);
        let tread = treads.binary_search_by_key(&walker, |tread| tread.character).ok().map(|at| treads[at]);
        let Some((tread, desc)) = tread.zip(core.state.entities[walker].desc.character) else { return false };
        // What comes at its feet strikes it.
        if (core.velocity_at(other.key.owner, point) - core.velocity_at(tread.ground, point)).dot(normal) > HIT_SPEED {
            return false;
        }
        let is_stair = || {
            let above = (point - normal.with_y(0.0).normalize_or_zero() * SKIN)
                .with_y(tread.height + desc.step_height + 0.2 * SKIN);
            let top = core.search().ray_against(other, &Ray::new(above, Vector::NEG_Y), desc.step_height - SKIN);
            top.is_some_and(|top| top.point.y > point.y - SKIN && top.normal.y >= libm::cosf(desc.max_slope))
        };
        (normal.y > FACING_UP && point.y <= tread.height + 2.0 * SKIN) || is_stair()
    }
}

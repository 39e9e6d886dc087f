//! Finding what a body touches and overlaps now.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::utils::PoseOpt;
use rapier3d::prelude::{Collider, ColliderHandle, ContactPair};

use super::Contact;
use crate::body::SKIN;
use crate::core::Core;
use crate::engine::collide::gap_between;
use crate::engine::{ColliderKey, FineContact, Moment, Surface, Traits};
use crate::math::{Pose, Vector, from_glam, to_glam};
use crate::query::{Candidate, Filter};
use crate::{BodyKind, EntityId};

/// Surfaces this near, in metres, touch even if nothing presses them together.
pub(super) const TOUCHING: f32 = 2e-4;
/// A touch lasts until the gap is this wide, so that jitter is not reported.
pub(super) const PARTED: f32 = 5e-3;
/// In metres: how far to look for touches between bodies that are not dynamic.
pub(super) const UNSOLVED_REACH: f32 = PARTED + 2.0 * SKIN;

/// A contact before it is judged.
pub(super) struct Proximity {
    pub contact: Contact,
    /// In metres; negative when they overlap.
    pub gap: f32,
    pub source: Source,
    /// In m/s: the fastest that a point which touches was closing before the step.
    pub impact_speed: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// Rapier's solver, which may not have finished stopping it.
    Solver,
    /// A finer step, or a character's push, which knew the speed and impulse of the whole hit.
    Fine,
    /// Nothing acts between the two.
    Unsolved,
    /// The same, where a character walks.
    Underfoot,
}

#[derive(Clone, Copy)]
pub(crate) struct Probe<'w> {
    pub core: &'w Core,
}

impl Probe<'_> {
    fn own_colliders(&self, id: EntityId) -> impl Iterator<Item = (ColliderHandle, &Collider, ColliderKey)> {
        let handles = match self.core.state.bodies.get(id) {
            Some(body) => self.core.engine.bodies[body.handle].colliders(),
            None => self.core.state.entities.get(id).map_or(&[][..], |record| &record.colliders),
        };
        handles.iter().filter_map(|&handle| {
            let collider = &self.core.engine.colliders[handle];
            Some((handle, collider, ColliderKey::of(collider)?))
        })
    }

    pub fn contacts_now(&self, id: EntityId) -> Vec<Contact> {
        let mut near = Vec::new();
        self.find_near(id, &mut near);
        self.core.add_work(8 * near.len());
        // An impulse says nothing of a body that has since been moved away or has bounced off.
        let touches =
            |near: &&Proximity| near.gap <= TOUCHING || (near.contact.impulse > 0.0 && near.gap <= 4.0 * PARTED);
        near.iter().filter(touches).map(|near| near.contact).collect()
    }

    /// How fast the second body was coming at the first, along a normal towards that, as the step began.
    fn closing_before(&self, [own, other]: [EntityId; 2], point: Vector, normal: Vector) -> f32 {
        let velocity = |id: EntityId| {
            let ([velocity, spin], body) = (self.core.motion_before(id), &self.core.state.bodies[id]);
            velocity + spin.cross(point - self.core.engine.bodies[body.handle].position() * body.mass_props.center)
        };
        (velocity(other) - velocity(own)).dot(normal).max(0.0)
    }

    /// Whether the next step will go on with the same impact.
    pub(super) fn is_still_closing(&self, listener: EntityId, near: &Proximity, least: f32) -> bool {
        let Contact { other, point, normal, .. } = near.contact;
        let (own, point) = (self.core.state.entities[listener].body.unwrap_or(listener), to_glam(point));
        let closing = (self.core.velocity_at(other, point) - self.core.velocity_at(own, point)).dot(to_glam(normal));
        // A character's shove comes anew in every step.
        closing > least || (near.source == Source::Fine && self.skin_between(own, other) > 0.0)
    }

    /// The contact with the speed from before the step, and the whole impulse of the hit.
    pub(super) fn as_hit(&self, listener: EntityId, near: &Proximity) -> Contact {
        match near.source {
            Source::Fine => return near.contact,
            Source::Underfoot => return Contact { speed: 0.0, ..near.contact },
            Source::Solver | Source::Unsolved => {}
        }
        let Contact { other, point, normal, impulse, speed: still_closing, .. } = near.contact;
        let own = self.core.state.entities[listener].body.unwrap_or(listener);
        let speed = self.closing_before([own, other], to_glam(point), to_glam(normal));
        let speed = if near.source == Source::Unsolved { speed.max(near.impact_speed) } else { speed };
        // A touch in the last substep leaves some of the stopping for the next step.
        let inverse_mass = |id: EntityId| {
            self.core.engine.bodies[self.core.state.bodies[id].handle]
                .mass_properties()
                .effective_inv_mass
                .max_element()
        };
        let to_come = match near.source {
            Source::Solver => still_closing / (inverse_mass(own) + inverse_mass(other)).max(1e-18),
            _ => 0.0,
        };
        Contact { speed, impulse: impulse + to_come, ..near.contact }
    }

    /// Fills `found` with one entry for each other body that is within a few centimetres, sorted by its owner.
    pub(super) fn find_near(&self, id: EntityId, found: &mut Vec<Proximity>) {
        found.clear();
        for (handle, collider, key) in self.own_colliders(id).filter(|(_, collider, _)| !collider.is_sensor()) {
            found.extend(self.core.engine.narrow_phase.contact_pairs_with(handle).filter_map(|pair| {
                self.solved_proximity(pair, handle, key).or_else(|| self.proximity_across_skin(pair, handle, key))
            }));
            let fine = self.core.engine.fine_contacts_of(key.owner).iter().filter(|contact| contact.own == key);
            found.extend(fine.filter_map(|contact| self.fine_proximity(collider, contact)));
            if self.core.state.bodies[key.owner].kind != BodyKind::Dynamic {
                self.find_unsolved(collider, key, found);
            }
        }
        // Of a body's colliders, the one that was hit hardest speaks for all.
        found.sort_by(|a, b| {
            let hardest = b.contact.impulse.total_cmp(&a.contact.impulse).then(a.gap.total_cmp(&b.gap));
            a.contact.other.cmp(&b.contact.other).then(hardest).then(a.contact.part.cmp(&b.contact.part))
        });
        found.dedup_by(|rest, first| {
            let same = rest.contact.other == first.contact.other;
            if same {
                first.contact.impulse += rest.contact.impulse;
                first.gap = first.gap.min(rest.gap);
                first.impact_speed = first.impact_speed.max(rest.impact_speed);
            }
            same
        });
    }

    fn solved_proximity(&self, pair: &ContactPair, own: ColliderHandle, own_key: ColliderKey) -> Option<Proximity> {
        let (first, second) =
            (self.core.engine.colliders.get(pair.collider1)?, self.core.engine.colliders.get(pair.collider2)?);
        let (other, towards_own) =
            if pair.collider1 == own { (ColliderKey::of(second)?, -1.0) } else { (ColliderKey::of(first)?, 1.0) };
        let poses = [first, second].map(|collider| self.core.engine.collider_pose(collider, Moment::Actual));
        let (mut gap, mut nearest, mut impact_speed) = (f32::MAX, None, 0.0_f32);
        let (mut impulse, mut weighted_point, mut weighted_normal) = (0.0, Vector::ZERO, Vector::ZERO);
        let stands = self.core.engine.stands(pair);
        let size = |collider: &Collider| collider.shape().compute_local_aabb().extents().length_squared();
        let first_is_smaller = size(first) < size(second);
        for manifold in pair.solver_manifolds().iter().filter(|manifold| !manifold.data.solver_contacts.is_empty()) {
            let normal = manifold.data.normal;
            let (pose1, pose2) =
                (manifold.subshape_pos1().prepend_to(&poses[0]), manifold.subshape_pos2().prepend_to(&poses[1]));
            for solved in &manifold.data.solver_contacts {
                let Some(point) = manifold.points.get(solved.contact_indices()[0] as usize) else { continue };
                let (on_first, on_second) = (
                    surface_point(first, &pose1, point.local_p1, normal),
                    surface_point(second, &pose2, point.local_p2, -normal),
                );
                // Of a small thing on a large one, the small one knows best where they meet.
                let at = if first_is_smaller { on_first } else { on_second };
                let apart = (on_second - on_first).dot(normal);
                if apart < gap {
                    (gap, nearest) = (apart, Some((at, normal)));
                }
                let pressed = if stands { point.data.impulse.max(0.0) } else { 0.0 };
                if pressed > 0.0 {
                    impact_speed =
                        impact_speed.max(self.closing_before([own_key.owner, other.owner], at, normal * towards_own));
                }
                impulse += pressed;
                weighted_point += at * pressed;
                weighted_normal += normal * pressed;
            }
        }
        let (point, normal) =
            weighted_normal.try_normalize().map(|normal| (weighted_point / impulse, normal)).or(nearest)?;
        if !stands {
            gap = self.gap_now(first, second);
        }
        let skin = self.skin_between(own_key.owner, other.owner);
        Some(Proximity {
            contact: self.contact(own_key, other, point, normal * towards_own, impulse),
            gap: gap - skin,
            source: if skin == 0.0 { Source::Solver } else { Source::Unsolved },
            impact_speed,
        })
    }

    fn fine_proximity(&self, own: &Collider, contact: &FineContact) -> Option<Proximity> {
        let FineContact { other, point, normal, impulse, speed, .. } = *contact;
        let collider = self.core.collider_at(other)?;
        let (point, normal) = (from_glam(point), from_glam(normal));
        let gap = self.gap_now(own, collider) - self.skin_between(contact.own.owner, other.owner);
        Some(Proximity {
            contact: Contact {
                other: other.owner,
                part: other.part,
                collider: other.index,
                point,
                normal,
                impulse,
                speed,
            },
            impact_speed: speed,
            // Only a character's landing has no impulse. It touches what it has found its footing on.
            gap: if impulse == 0.0 && gap <= 4.0 * PARTED { gap.min(0.0) } else { gap },
            source: Source::Fine,
        })
    }

    /// In metres, as far as it matters to a touch.
    fn gap_now(&self, a: &Collider, b: &Collider) -> f32 {
        let [a_pose, b_pose] = [a, b].map(|collider| self.core.engine.collider_pose(collider, Moment::Actual));
        let gap = gap_between(a.shape(), &a_pose, b.shape(), &b_pose, 4.0 * PARTED + 2.0 * SKIN);
        gap.map_or(f32::MAX, |gap| gap.distance as f32)
    }

    /// A character keeps a small distance from what it touches.
    fn skin_between(&self, a: EntityId, b: EntityId) -> f32 {
        1.5 * self.core.state.bodies[a].skin.max(self.core.state.bodies[b].skin)
    }

    /// Rapier makes no contacts between two bodies that it cannot move.
    fn find_unsolved(&self, collider: &Collider, key: ColliderKey, found: &mut Vec<Proximity>) {
        let own = self.candidate(collider, key);
        let filter = Filter { own_body: Some(key.owner), groups: Some(collider.collision_groups()), ..Filter::SOLID };
        let bounds = collider.shape().compute_aabb(&own.pose).loosened(UNSOLVED_REACH);
        self.core.search().each_near(bounds, &filter, |other| {
            let kinds = [key.owner, other.key.owner].map(|id| self.core.state.bodies[id].kind);
            if kinds[1] != BodyKind::Dynamic && kinds != [BodyKind::Static; 2] {
                found.extend(self.unsolved_proximity(&own, &other));
            }
        });
    }

    /// A character keeps about as far from a dynamic body as rapier looks for contacts, so those come and go.
    fn proximity_across_skin(&self, pair: &ContactPair, own: ColliderHandle, key: ColliderKey) -> Option<Proximity> {
        let Core { engine, state, .. } = self.core;
        let other = engine.colliders.get(if pair.collider1 == own { pair.collider2 } else { pair.collider1 })?;
        let (own, other_key) = (&engine.colliders[own], ColliderKey::of(other)?);
        let [a, b] = [key, other_key].map(|key| &state.bodies[key.owner]);
        let may_touch = a.skin + b.skin > 0.0
            && [a.kind, b.kind].contains(&BodyKind::Dynamic)
            && own.collision_groups().test(other.collision_groups())
            && !engine.joint_lets_pass(a.handle, b.handle);
        may_touch.then(|| self.unsolved_proximity(&self.candidate(own, key), &self.candidate(other, other_key)))?
    }

    fn candidate<'c>(&self, collider: &'c Collider, key: ColliderKey) -> Candidate<'c> {
        Candidate { collider, key, pose: self.core.engine.collider_pose(collider, Moment::Actual) }
    }

    fn unsolved_proximity(&self, own: &Candidate, other: &Candidate) -> Option<Proximity> {
        let Candidate { collider, key, pose } = *own;
        if self.core.state.ignored.contains(&(key.owner, other.key.owner)) {
            return None;
        }
        let near = gap_between(other.collider.shape(), &other.pose, collider.shape(), &pose, UNSOLVED_REACH)?;
        let (point, normal, depth) = (near.point.as_vec3(), near.normal.as_vec3(), -near.distance as f32);
        let own_surface = Surface::of(&self.core.state.entities, collider, pose.rotation);
        if !(self.core.search().surface(other).stops(normal, depth) && own_surface.stops(-normal, depth)) {
            return None;
        }
        let contact = self.contact(key, other.key, point, normal, 0.0);
        let gap = -depth - self.skin_between(key.owner, other.key.owner);
        // The step that ends in a touch is cut short, so the one before shows the speed.
        let earlier = (self.earlier_velocity(other.key.owner) - self.earlier_velocity(key.owner)).dot(normal);
        let is_underfoot = self.walks_on(key.owner, other, point, normal)
            || self.walks_on(other.key.owner, own, point - normal * depth, -normal);
        let impact_speed = if gap <= TOUCHING && !is_underfoot { contact.speed.max(earlier) } else { 0.0 };
        let source = if is_underfoot { Source::Underfoot } else { Source::Unsolved };
        Some(Proximity { contact, gap, source, impact_speed })
    }

    /// The velocity that a body had before this step.
    fn earlier_velocity(&self, id: EntityId) -> Vector {
        if self.core.is_dynamic(id) {
            return self.core.motion_before(id)[0];
        }
        let driven = &self.core.scratch.earlier_driven;
        driven.binary_search_by_key(&id, |(id, _)| *id).map_or(Vector::ZERO, |at| driven[at].1)
    }

    fn contact(&self, own: ColliderKey, other: ColliderKey, point: Vector, normal: Vector, impulse: f32) -> Contact {
        let speed =
            (self.core.velocity_at(other.owner, point) - self.core.velocity_at(own.owner, point)).dot(normal).max(0.0);
        Contact {
            other: other.owner,
            part: other.part,
            collider: other.index,
            point: from_glam(point),
            normal: from_glam(normal),
            impulse,
            speed,
        }
    }

    /// Visits each of its colliders with each other that it sets off or is set off by. Two static bodies do not count.
    pub(super) fn each_overlapping(&self, id: EntityId, mut visit: impl FnMut([ColliderKey; 2])) {
        let is_static = |id: EntityId| self.core.state.bodies[id].kind == BodyKind::Static;
        for (_, collider, key) in self.own_colliders(id) {
            let (filter, notices) = (trigger_filter(collider, key), |other: &Collider| notice(collider, other));
            self.core.search().each_overlap(collider.shape(), collider.position(), &filter, notices, |other| {
                if !is_static(key.owner) || !is_static(other.key.owner) {
                    visit([key, other.key]);
                }
            });
        }
    }
}

/// What a collider may make a trigger with, before [`notice`] has its say.
pub(super) fn trigger_filter(collider: &Collider, key: ColliderKey) -> Filter<'static> {
    let groups = Some(collider.collision_groups());
    Filter { own_body: Some(key.owner), solids: collider.is_sensor(), sensors: true, groups, ..Filter::SOLID }
}

/// Two sensors notice each other only if one asks to.
pub(super) fn notice(a: &Collider, b: &Collider) -> bool {
    a.is_sensor() != b.is_sensor() || Traits::DETECTS_SENSORS.on(a) || Traits::DETECTS_SENSORS.on(b)
}

/// Where a contact point found before the step is now. On a ball it stays put while the ball rolls.
fn surface_point(collider: &Collider, pose: &Pose, local: Vector, outwards: Vector) -> Vector {
    match collider.shape().as_ball() {
        Some(ball) => pose.translation + outwards * ball.radius,
        None => pose * local,
    }
}

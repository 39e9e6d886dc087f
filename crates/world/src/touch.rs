//! Who touches whom: contact and trigger events, and `RigidBody::contacts`.
//!
//! Rapier's own events fire on near misses and from poses before the step's motion. So each listener
//! is polled after the step instead, which also means that listening never changes the simulation and
//! that entities which do not listen cost nothing.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::utils::PoseOpt;
use rapier3d::prelude::{Collider, ColliderHandle, ContactPair};
use serde::{Deserialize, Serialize};

use crate::engine::collide::gap_between;
use crate::engine::{FineContact, Tag};
use crate::math::{Vector, inward, outward};
use crate::pose::Moment;
use crate::query::Sieve;
use crate::{BodyKind, EntityId, Simulation, Vec3, World};

/// Surfaces this near, in metres, touch even if nothing presses them together.
const TOUCHING: f32 = 2e-4;
/// A touch lasts until the gap is this wide, so that jitter is not reported.
const PARTED: f32 = 5e-3;

/// A touch between two bodies, as one of them feels it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The entity that owns the other body.
    pub other: EntityId,
    /// The entity whose collider it was, on the other body.
    pub part: EntityId,
    /// In world metres.
    pub point: Vec3,
    /// From the other body towards this one.
    pub normal: Vec3,
    /// Along the normal in the last step, in N·s.
    pub impulse: f32,
    /// The closing speed in m/s; in an event, from before the hit.
    pub speed: f32,
}

/// What began or ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Touch {
    /// Two bodies began to touch.
    ContactEnter(Contact),
    /// The body that this entity owns no longer touches.
    ContactExit(EntityId),
    /// A sensor and the body of this entity, or its sensor and a body, began to overlap.
    TriggerEnter(EntityId),
    /// They no longer overlap.
    TriggerExit(EntityId),
}

/// A touch, and the entity that heard of it.
#[derive(Clone, Copy, Debug)]
pub struct TouchEvent {
    /// The listener.
    pub entity: EntityId,
    /// What it heard.
    pub touch: Touch,
}

/// Which events an entity wants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listening {
    /// Solid against solid.
    pub contacts: bool,
    /// Solid against sensor.
    pub triggers: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Listener {
    pub hears: Listening,
    /// The owners of the bodies that it touches, and of those that it overlaps; sorted.
    touching: Vec<EntityId>,
    overlapping: Vec<EntityId>,
}

/// A contact before it is judged.
struct Nearness {
    contact: Contact,
    /// In metres; negative when they overlap.
    gap: f32,
    source: Source,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// Rapier's solver, which may not have finished stopping it.
    Solver,
    /// A finer step, or a character's push, which knew the speed and impulse of the whole hit.
    Fine,
    /// Nothing acts between the two.
    Unsolved,
}

impl Simulation {
    /// Sets which events an entity hears of: its whole body's if it owns one, else its own colliders'.
    pub fn listen(&mut self, id: EntityId, hears: Listening) {
        if hears == Listening::default()
            || self.state.entities.get(id).is_none_or(|record| !record.alive || record.body.is_none())
        {
            self.state.listeners.remove(&id);
        } else {
            self.state.listeners.entry(id).or_default().hears = hears;
        }
    }
}

impl World {
    fn own_colliders(&self, id: EntityId) -> impl Iterator<Item = (ColliderHandle, &Collider, Tag)> {
        let handles = match self.state.bodies.get(id) {
            Some(body) => self.engine.bodies[body.handle].colliders(),
            None => self.state.entities.get(id).map_or(&[][..], |record| &record.colliders),
        };
        handles.iter().filter_map(|&handle| {
            let collider = &self.engine.colliders[handle];
            Some((handle, collider, Tag::of(collider)?))
        })
    }

    pub(crate) fn contacts_now(&self, id: EntityId) -> Vec<Contact> {
        let mut near = Vec::new();
        self.find_near(id, &mut near);
        self.add_work(8 * near.len());
        // An impulse says nothing of a body that has since been moved away or has bounced off.
        let touches =
            |near: &&Nearness| near.gap <= TOUCHING || (near.contact.impulse > 0.0 && near.gap <= 4.0 * PARTED);
        near.iter().filter(touches).map(|near| near.contact).collect()
    }

    pub(crate) fn update_listeners(&mut self, passages: &[[Tag; 2]], events: &mut Vec<TouchEvent>) {
        let mut listeners = std::mem::take(&mut self.state.listeners);
        let (mut near, mut now) = (Vec::new(), Vec::new());
        for (&entity, listener) in listeners.iter_mut().filter(|(_, listener)| listener.hears.contacts) {
            self.find_near(entity, &mut near);
            let was_touching = |near: &Nearness| listener.touching.binary_search(&near.contact.other).is_ok();
            near.retain(|near| match was_touching(near) {
                true => near.contact.impulse > 0.0 || near.gap <= PARTED,
                // A body that is still closing in is reported a step later, with the impulse that stops it.
                false => {
                    near.contact.impulse > 0.0
                        || (near.gap <= TOUCHING && (near.source != Source::Solver || near.contact.speed < 0.01))
                }
            });
            now.clear();
            now.extend(near.iter().map(|near| near.contact.other));
            let parted = listener.touching.iter().filter(|other| now.binary_search(other).is_err());
            events.extend(parted.map(|&other| TouchEvent { entity, touch: Touch::ContactExit(other) }));
            let met = near.iter().filter(|near| !was_touching(near));
            events.extend(met.map(|near| TouchEvent { entity, touch: Touch::ContactEnter(self.as_hit(entity, near)) }));
            listener.touching.clone_from(&now);
        }

        let mut passed: Vec<_> = passages
            .iter()
            .flat_map(|&[a, b]| [(a.owner, b.owner), (a.part, b.owner), (b.owner, a.owner), (b.part, a.owner)])
            .collect();
        passed.sort_unstable();
        for (&entity, listener) in listeners.iter_mut().filter(|(_, listener)| listener.hears.triggers) {
            now.clear();
            self.find_overlapping(entity, &mut now);
            // One that crossed within the step is inside for this tick, and leaves on the next.
            let first = passed.partition_point(|pair| pair.0 < entity);
            now.extend(passed[first..].iter().take_while(|pair| pair.0 == entity).map(|pair| pair.1));
            now.sort_unstable();
            now.dedup();
            let left = listener.overlapping.iter().filter(|other| now.binary_search(other).is_err());
            events.extend(left.map(|&other| TouchEvent { entity, touch: Touch::TriggerExit(other) }));
            let entered = now.iter().filter(|other| listener.overlapping.binary_search(other).is_err());
            events.extend(entered.map(|&other| TouchEvent { entity, touch: Touch::TriggerEnter(other) }));
            listener.overlapping.clone_from(&now);
        }
        self.state.listeners = listeners;
    }

    /// The contact with the speed from before the step, and the whole impulse of the hit.
    fn as_hit(&self, listener: EntityId, near: &Nearness) -> Contact {
        if near.source == Source::Fine {
            return near.contact;
        }
        let Contact { other, point, normal, impulse, speed: still_closing, .. } = near.contact;
        let own = self.state.entities[listener].body.unwrap_or(listener);
        let velocity = |id: EntityId| {
            let ([velocity, spin], body) = (self.motion_before(id), &self.state.bodies[id]);
            velocity + spin.cross(inward(point) - self.engine.bodies[body.handle].position() * body.weight.center)
        };
        let speed = (velocity(other) - velocity(own)).dot(inward(normal)).max(0.0);
        // A touch in the last substep leaves some of the stopping for the next step.
        let inverse_mass = |id: EntityId| {
            self.engine.bodies[self.state.bodies[id].handle].mass_properties().effective_inv_mass.max_element()
        };
        let to_come = match near.source {
            Source::Solver => still_closing / (inverse_mass(own) + inverse_mass(other)).max(1e-18),
            _ => 0.0,
        };
        Contact { speed, impulse: impulse + to_come, ..near.contact }
    }

    /// Fills `found` with one entry for each other body that is within a few centimetres, sorted by its owner.
    fn find_near(&self, id: EntityId, found: &mut Vec<Nearness>) {
        found.clear();
        for (handle, collider, tag) in self.own_colliders(id).filter(|(_, collider, _)| !collider.is_sensor()) {
            found.extend(
                self.engine
                    .narrow_phase
                    .contact_pairs_with(handle)
                    .filter_map(|pair| self.solved_nearness(pair, handle, tag)),
            );
            let fine = self.engine.fine_contacts_of(tag.owner).iter().filter(|contact| contact.own == tag);
            found.extend(fine.filter_map(|contact| self.fine_nearness(collider, contact)));
            if self.state.bodies[tag.owner].kind != BodyKind::Dynamic {
                self.find_unsolved(collider, tag, found);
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
            }
            same
        });
    }

    fn solved_nearness(&self, pair: &ContactPair, own: ColliderHandle, own_tag: Tag) -> Option<Nearness> {
        let (first, second) = (self.engine.colliders.get(pair.collider1)?, self.engine.colliders.get(pair.collider2)?);
        let (other, towards_own) =
            if pair.collider1 == own { (Tag::of(second)?, -1.0) } else { (Tag::of(first)?, 1.0) };
        let poses = [first, second].map(|collider| self.collider_pose(collider, Moment::Actual));
        let (mut gap, mut nearest) = (f32::MAX, None);
        let (mut impulse, mut weighted_point, mut weighted_normal) = (0.0, Vector::ZERO, Vector::ZERO);
        let stands = self.engine.stands(pair);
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
        let skin = self.skin_between(own_tag.owner, other.owner);
        Some(Nearness {
            contact: self.contact(own_tag, other, point, normal * towards_own, impulse),
            gap: gap - skin,
            source: if skin == 0.0 { Source::Solver } else { Source::Unsolved },
        })
    }

    fn fine_nearness(&self, own: &Collider, contact: &FineContact) -> Option<Nearness> {
        let FineContact { other, point, normal, impulse, speed, .. } = *contact;
        let handle = *self.state.living_record(other.part)?.colliders.get(other.index as usize)?;
        let (point, normal) = (outward(point), outward(normal));
        Some(Nearness {
            contact: Contact { other: other.owner, part: other.part, point, normal, impulse, speed },
            gap: self.gap_now(own, &self.engine.colliders[handle]) - self.skin_between(contact.own.owner, other.owner),
            source: Source::Fine,
        })
    }

    /// In metres, as far as it matters to a touch.
    fn gap_now(&self, a: &Collider, b: &Collider) -> f32 {
        let [a_pose, b_pose] = [a, b].map(|collider| self.collider_pose(collider, Moment::Actual));
        let gap = gap_between(a.shape(), &a_pose, b.shape(), &b_pose, 4.0 * PARTED + 2.0 * crate::character::SKIN);
        gap.map_or(f32::MAX, |gap| gap.distance as f32)
    }

    /// A character keeps a small distance from what it touches.
    fn skin_between(&self, a: EntityId, b: EntityId) -> f32 {
        let walks = |id| self.state.characters.contains_key(&id);
        if walks(a) || walks(b) { 1.5 * crate::character::SKIN } else { 0.0 }
    }

    /// Rapier makes no contacts between two bodies that it cannot move.
    fn find_unsolved(&self, collider: &Collider, tag: Tag, found: &mut Vec<Nearness>) {
        let (pose, reach) = (self.collider_pose(collider, Moment::Actual), PARTED + 2.0 * crate::character::SKIN);
        let sieve = Sieve { own_body: Some(tag.owner), groups: Some(collider.collision_groups()), ..Sieve::SOLID };
        self.each_near(collider.shape().compute_aabb(&pose).loosened(reach), &sieve, |other| {
            let kinds = [tag.owner, other.tag.owner].map(|id| self.state.bodies[id].kind);
            if kinds[1] == BodyKind::Dynamic
                || kinds == [BodyKind::Static; 2]
                || self.state.ignored.contains(&(tag.owner, other.tag.owner))
            {
                return;
            }
            if let Some(near) = gap_between(other.collider.shape(), &other.pose, collider.shape(), &pose, reach) {
                found.push(Nearness {
                    contact: self.contact(tag, other.tag, near.point.as_vec3(), near.normal.as_vec3(), 0.0),
                    gap: near.distance as f32 - self.skin_between(tag.owner, other.tag.owner),
                    source: Source::Unsolved,
                });
            }
        });
    }

    fn contact(&self, own: Tag, other: Tag, point: Vector, normal: Vector, impulse: f32) -> Contact {
        let speed = (self.velocity_at(other.owner, point) - self.velocity_at(own.owner, point)).dot(normal).max(0.0);
        Contact { other: other.owner, part: other.part, point: outward(point), normal: outward(normal), impulse, speed }
    }

    /// Adds the owners of solids in its sensors, and of sensors around its solids. Two static bodies do not count.
    fn find_overlapping(&self, id: EntityId, found: &mut Vec<EntityId>) {
        let is_static = |id: EntityId| self.state.bodies[id].kind == BodyKind::Static;
        for (_, collider, tag) in self.own_colliders(id) {
            let (solids, groups) = (collider.is_sensor(), Some(collider.collision_groups()));
            let sieve = Sieve { own_body: Some(tag.owner), solids, sensors: !solids, groups, ..Sieve::SOLID };
            self.each_overlap(collider.shape(), collider.position(), &sieve, |other| {
                found.extend((!is_static(tag.owner) || !is_static(other.tag.owner)).then_some(other.tag.owner));
            });
        }
    }
}

/// Where a contact point found before the step is now. On a ball it stays put while the ball rolls.
fn surface_point(collider: &Collider, pose: &crate::math::Pose, local: Vector, outwards: Vector) -> Vector {
    match collider.shape().as_ball() {
        Some(ball) => pose.translation + outwards * ball.radius,
        None => pose * local,
    }
}

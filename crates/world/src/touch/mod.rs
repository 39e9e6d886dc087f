//! Who touches whom: contact and trigger events, and `RigidBody::contacts`.
//!
//! Rapier's own events fire on near misses and from poses before the step's motion. So each listener
//! is polled after the step instead, which also means that listening never changes the simulation and
//! that entities which do not listen cost nothing.

mod passage;
mod probe;
mod saved;

use std::collections::BTreeMap;

pub(crate) use self::probe::Probe;
use self::probe::{PARTED, Proximity, Source, TOUCHING};
pub(crate) use self::saved::SavedListeners;
use crate::core::Core;
use crate::engine::Path;
use crate::{EntityId, Vec3};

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Listening {
    /// Solid against solid.
    pub contacts: bool,
    /// Solid against sensor.
    pub triggers: bool,
}

#[derive(Clone, Default)]
struct Listener {
    hears: Listening,
    /// The owners of the bodies that it touches, and of those that it overlaps; sorted.
    touching: Vec<EntityId>,
    overlapping: Vec<EntityId>,
}

/// The entities that want to hear of touches.
#[derive(Clone, Default)]
pub(crate) struct Listeners {
    all: BTreeMap<EntityId, Listener>,
}

impl Listeners {
    pub fn set(&mut self, core: &Core, id: EntityId, hears: Listening) {
        let has_body = core.state.entities.living_record(id).is_some_and(|record| record.body.is_some());
        if has_body && hears != Listening::default() {
            self.all.entry(id).or_default().hears = hears;
        } else {
            self.remove(id);
        }
    }

    pub fn remove(&mut self, id: EntityId) {
        self.all.remove(&id);
    }

    pub fn hear_triggers(&self) -> bool {
        self.all.values().any(|listener| listener.hears.triggers)
    }

    /// What began and ended in the last step: contacts, and then triggers.
    pub fn poll(&mut self, core: &Core, paths: Vec<Path>) -> Vec<TouchEvent> {
        let (probe, mut events) = (Probe { core }, Vec::new());
        let (mut near, mut now) = (Vec::new(), Vec::new());
        for (&entity, listener) in self.all.iter_mut().filter(|(_, listener)| listener.hears.contacts) {
            probe.find_near(entity, &mut near);
            let was_touching = |near: &Proximity| listener.touching.binary_search(&near.contact.other).is_ok();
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
            events
                .extend(met.map(|near| TouchEvent { entity, touch: Touch::ContactEnter(probe.as_hit(entity, near)) }));
            listener.touching.clone_from(&now);
        }

        let mut passed: Vec<_> = passage::find(core, paths)
            .iter()
            .flat_map(|&[a, b]| [(a.owner, b.owner), (a.part, b.owner), (b.owner, a.owner), (b.part, a.owner)])
            .collect();
        passed.sort_unstable();
        for (&entity, listener) in self.all.iter_mut().filter(|(_, listener)| listener.hears.triggers) {
            now.clear();
            probe.find_overlapping(entity, &mut now);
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
        events
    }
}

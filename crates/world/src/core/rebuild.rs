//! Giving a state that was read from a save its engine.

use std::collections::BTreeMap;

use super::{Core, SavedMotion};
use crate::engine::{ColliderKey, Engine, owner_of};
use crate::{EntityId, Stored};

impl Core {
    /// Takes a cached engine, if it matches the state, and finds each record's handles in it.
    pub fn adopt(&mut self, engine: Engine) -> bool {
        let mut state = self.state.clone();
        let mut found = 0;
        for (handle, body) in engine.bodies.iter() {
            if let Some(record) = state.bodies.get_mut(owner_of(body)) {
                record.handle = handle;
                found += 1;
            }
        }
        let mut colliders: Vec<_> = engine
            .colliders
            .iter()
            .filter_map(|(handle, collider)| Some((ColliderKey::of(collider)?, handle)))
            .collect();
        colliders.sort_unstable_by_key(|(key, _)| *key);
        for (key, handle) in colliders {
            let Some(record) = state.entities.records.get_mut(key.part) else { return false };
            record.colliders.push(handle);
        }
        let matches = found == state.bodies.len()
            && state.entities.all_living().all(|(_, record)| {
                record.colliders.len() == if record.is_active { record.desc.colliders.len() } else { 0 }
            });
        if matches {
            self.state = state;
            self.engine = engine;
        }
        matches
    }

    /// Gives the entities that are not active their shapes back.
    pub fn park_shapes(&mut self) -> Result<(), String> {
        let inactive = self.state.entities.all_living().filter(|(_, record)| !record.is_active);
        for id in inactive.map(|(id, _)| id).collect::<Vec<_>>() {
            self.state.entities[id].parked = Some(self.build_shapes(id, &[])?);
        }
        Ok(())
    }

    /// Builds the physics anew from the state. Only the solver's memory of contacts is lost.
    pub fn rebuild(&mut self, motions: &BTreeMap<EntityId, SavedMotion>) -> Result<(), String> {
        let bodies = self.state.bodies.ids();
        for &id in &bodies {
            self.add_engine_body(id, motions[&id].pose.restore());
        }
        for id in self.state.entities.all_living().map(|(id, _)| id).collect::<Vec<_>>() {
            self.state.entities[id].parked = Some(self.build_shapes(id, &[])?);
            self.unpark(id);
        }
        for id in bodies {
            self.apply_mass_props(id);
            let (motion, record) = (&motions[&id], &self.state.bodies[id]);
            let body = &mut self.engine.bodies[record.handle];
            body.set_next_kinematic_position(motion.target.restore());
            body.set_linvel(motion.velocity.into(), false);
            body.set_angvel(motion.spin.into(), false);
            if motion.asleep {
                body.sleep();
            }
            if record.halted {
                self.halt(id);
            }
        }
        self.engine.is_rebuilt = true;
        Ok(())
    }

    /// Call as a step begins. Rapier would wake a pile one layer in a step, each falling freely until the next. And before its
    /// first step it lists no body as awake, so the finer steps would start them from rest.
    pub fn wake_if_rebuilt(&mut self) {
        if std::mem::take(&mut self.engine.is_rebuilt) {
            self.state.bodies.ids().into_iter().for_each(|id| self.wake(id));
        }
    }
}

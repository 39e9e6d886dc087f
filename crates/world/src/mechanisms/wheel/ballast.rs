//! Light jointed decks under heavy vehicles.
//!
//! A tyre's force is fixed for the whole step, so a plank that is far lighter than its load is shaken harder at each one. A real
//! wheel goes up and down with the plank, and steadies it. So for the step alone the plank is given that much inertia, but no weight.

use std::collections::BTreeMap;

use super::Wheels;
use crate::core::Core;
use crate::math::Vector;

/// The least mass of a deck, as a share of the mass that stands on it.
pub(super) const LEAST_MASS: f32 = 1.0 / 15.0;

impl Wheels {
    /// Call once the wheels have found their ground.
    pub(super) fn add_ballast(&mut self, core: &mut Core) {
        let mut loads = BTreeMap::new();
        for (&body, wheels) in self.by_body.iter().filter(|(body, _)| core.is_awake(**body)) {
            let decks = wheels.iter().filter_map(|wheel| Some(wheel.contact?.entity));
            // A lone joint holds its deck well enough, and a hold sets the inertia of its own body.
            let is_jointed = |id| core.state.bodies.get(id).is_some_and(|deck| deck.joints > 1 && deck.hold.is_none());
            for deck in decks.filter(|&id| is_jointed(id) && core.is_awake(id)) {
                *loads.entry(deck).or_insert(0.0) += core.state.bodies[body].mass_props.mass / wheels.len() as f32;
            }
        }
        for (id, load) in loads {
            let (body, gravity) = (&core.state.bodies[id], core.gravity());
            let (real, engine_body) = (body.mass_props, &core.engine.bodies[body.handle]);
            let mass = LEAST_MASS * load;
            if mass > real.mass {
                let lift = gravity * engine_body.gravity_scale() * (real.mass - mass);
                core.load(id, lift, engine_body.center_of_mass(), Vector::ZERO);
                let mut props = real;
                (props.mass, props.inertia) = (mass, real.inertia * (mass / real.mass));
                core.lend_mass_props(id, props);
                self.ballasted.push(id);
            }
        }
    }

    pub(super) fn remove_ballast(&mut self, core: &mut Core) {
        for id in self.ballasted.drain(..) {
            core.apply_mass_props(id);
        }
    }
}

//! Long chains and bridges, which are too large for the finer steps: a hundred links would take seconds.
//!
//! A link that is stopped alone is torn from its joints, and closing them again throws the chain about. So rapier gives each
//! link contacts with all that it is about to meet, and solves those with the joints.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{Collider, ColliderHandle, ContactPair, RigidBodyHandle};

use super::collide::{Convex, Solid, Tolerance, cast, widen};
use super::copies::copies_in;
use super::pipeline::{self, PREDICTION};
use super::retrace::Islands;
use super::{Assembly, ColliderKey, Engine, StepSettings, swept_bounds};

/// In metres: the furthest that a link looks.
const FORESIGHT: f32 = 2.0;
/// A contact across a gap is a plane, and would stop what only passes by.
const HIT: Tolerance = Tolerance { touch: 1e-4, graze: 2e-3 };

impl Assembly {
    /// Whether its bodies are to look ahead.
    pub fn looks_ahead(&self) -> bool {
        !self.is_ragdoll && (self.is_long() || (self.has_span && self.bodies.len() > Islands::MOST_BODIES))
    }
}

impl Engine {
    /// A body looks along its own velocity.
    pub fn set_looks_ahead(&mut self, handle: RigidBodyHandle, is_wanted: bool) {
        self.bodies[handle].set_soft_ccd_prediction(if is_wanted { FORESIGHT } else { 0.0 });
    }

    #[inline]
    pub fn looks_ahead(&self, handle: RigidBodyHandle) -> bool {
        self.bodies[handle].soft_ccd_prediction() > 0.0
    }

    /// Whether rapier's contact between a link and a collider is to be trusted, although a straight line through its step goes in.
    /// A link sinks into its load, and a taut one goes round a post.
    pub(super) fn has_kept_off(&self, link: RigidBodyHandle, other: ColliderHandle, is_static: bool) -> bool {
        // One that pivots on its contact could get through what is thinner.
        let is_thick = |post: Convex| post.thickness as f32 > 0.5 * self.tracks.of(link).extent.radius;
        let is_post = |pair: &ContactPair| {
            copies_in(pair.solver_manifolds()) > 1 && Convex::of(self.colliders[other].shape()).is_some_and(is_thick)
        };
        let mut pairs = self.pairs_of(link).filter(|pair| pair.collider1 == other || pair.collider2 == other);
        pairs.any(|pair| if is_static { is_post(pair) } else { pair.has_any_active_contact() })
    }

    /// Runs a step in which each kinematic collider that is driven at a link has a skin as thick as its travel. Rapier then finds
    /// their contact, and [`ContactFilter`](super::contact_filter::ContactFilter) takes the skin off again.
    pub(super) fn reaching_for_links(&mut self, settings: StepSettings, step: impl FnOnce(&mut Self)) {
        let moved = if self.assemblies.is_empty() { &[][..] } else { &self.moved };
        let parameters = &pipeline::parameters(settings.meta);
        // A character finds its own way past them.
        let is_driven = |own: &&Collider| {
            ColliderKey::of(own).is_some_and(|key| settings.entities[key.owner].desc.character.is_none())
        };
        let reach = |&handle: &ColliderHandle| {
            Some((handle, self.travel_at_links(self.colliders.get(handle).filter(is_driven)?, parameters.dt)?))
        };
        let mut skins: Vec<_> = moved.iter().filter_map(reach).collect();
        skins.sort_by_key(|(handle, _)| handle.into_raw_parts());
        skins.dedup_by_key(|(handle, _)| *handle);
        for &(handle, skin) in &skins {
            self.colliders[handle].set_contact_skin(skin);
            self.broad_phase.set_aabb(parameters, handle, self.colliders[handle].compute_aabb().loosened(skin));
        }
        step(self);
        skins.iter().for_each(|&(handle, _)| self.colliders[handle].set_contact_skin(0.0));
    }

    /// In metres: the most that it goes in the coming step against any link that it will hit. `None` if its usual contacts will do.
    fn travel_at_links(&self, collider: &Collider, dt: f32) -> Option<f32> {
        let body =
            Some(&self.bodies[collider.parent()?]).filter(|body| body.is_kinematic() && !collider.is_sensor())?;
        let travel_at = |slot: u32| {
            let (part, _) = self.colliders.get_unknown_gen(slot)?;
            let link = &self.bodies[part.parent().filter(|&link| self.looks_ahead(link))?];
            let at = link.center_of_mass();
            let travel = at + link.linvel() * dt - body.next_position() * body.position().inverse_transform_point(at);
            let [(own, own_pose), (other, other_pose)] =
                [collider, part].map(|each| (Solid::of(each.shape()), widen(each.position())));
            let hits = || cast(own, &own_pose, other, &other_pose, travel.as_dvec3(), HIT).is_some();
            ((PREDICTION..FORESIGHT).contains(&travel.length()) && hits()).then(|| travel.length())
        };
        self.tree().intersect_aabb(&swept_bounds(collider, body)).filter_map(travel_at).reduce(f32::max)
    }
}

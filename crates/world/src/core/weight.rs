//! Weighing bodies as their colliders come, go and move.

use std::sync::Arc;

use lunge_scene::BodyDesc;
use smallvec::SmallVec;

use super::Core;
use crate::body::description_or_static;
use crate::body::mass::{self, MassProps, Part};
use crate::engine::unlocked;
use crate::math::{self, Rotation, Vector};
use crate::{BodyKind, EntityId};

impl Core {
    /// The colliders of a body, those of attached entities included.
    pub fn parts_of(&self, owner: EntityId) -> SmallVec<[Part<'_>; 2]> {
        let mut parts = SmallVec::new();
        for id in self.state.entities.with_attached(owner) {
            let in_body = self.pose_in_body(id);
            for (index, desc) in self.state.entities[id].desc.colliders.iter().enumerate() {
                self.add_work(
                    8 + desc.shape.geometry().filter(|_| desc.shape.is_convex()).map_or(0, |hull| hull.vertices.len()),
                );
                parts.push((
                    desc,
                    &**self.shape_of(id, index),
                    in_body * math::pose_from(desc.position, desc.rotation),
                ));
            }
        }
        parts
    }

    pub(super) fn weigh(&self, owner: EntityId) -> Result<MassProps, String> {
        mass::weigh(&description_or_static(self.state.entities[owner].desc.rigidbody.as_deref()), &self.parts_of(owner))
    }

    /// Gives the rapier body the weight in its record, at once.
    pub fn apply_mass_props(&mut self, id: EntityId) {
        let body = &self.state.bodies[id];
        let engine_body = &mut self.engine.bodies[body.handle];
        if body.kind == BodyKind::Static {
            return;
        }
        let MassProps { center, inertia, .. } = body.mass_props;
        let properties = match body.kind {
            BodyKind::Dynamic => body.mass_props.for_engine(),
            _ => MassProps { mass: 1.0, center, inertia: Vector::ONE, frame: Rotation::IDENTITY }.for_engine(),
        };
        engine_body.set_additional_mass_properties(properties, false);
        engine_body.recompute_mass_properties_from_colliders(&self.engine.colliders);
        // Equal moments have no gyroscopic torque, and a locked axis must not be turned about by one.
        let tumbles =
            inertia.min_element() != inertia.max_element() && !engine_body.is_rotation_locked().contains(&true);
        let is_gyroscopic = self.state.entities[id].desc.rigidbody.as_ref().is_none_or(|desc| desc.gyroscopic);
        engine_body.enable_gyroscopic_forces(tumbles && is_gyroscopic);
        self.engine.measure(body.handle, tumbles && is_gyroscopic, self.state.steps);
    }

    /// Gives the rapier body another weight than the one in its record, until [`Core::apply_mass_props`].
    pub fn lend_mass_props(&mut self, id: EntityId, lent: MassProps) {
        let real = std::mem::replace(&mut self.state.bodies[id].mass_props, lent);
        self.apply_mass_props(id);
        self.state.bodies[id].mass_props = real;
    }

    /// A body's velocity and spin, were its centre of mass at another of its points.
    fn motion_about(&self, owner: EntityId, center: Vector) -> [Vector; 2] {
        let body = &self.state.bodies[owner];
        let ([velocity, spin], engine_body) = (self.motion_of(body), &self.engine.bodies[body.handle]);
        if center == body.mass_props.center || spin == Vector::ZERO {
            return [velocity, spin];
        }
        let gained = spin.cross(*engine_body.rotation() * (center - body.mass_props.center));
        [velocity + if body.kind == BodyKind::Dynamic { unlocked(engine_body, gained, 0) } else { gained }, spin]
    }

    /// What a body will weigh, if its attached entities have changed since it was last weighed.
    pub fn pending_mass_props(&self, owner: EntityId) -> Option<MassProps> {
        self.state.unweighed.contains_key(&owner).then(|| self.weigh(owner).ok())?
    }

    /// A body's velocity and spin as they will read once it is weighed, so that weighing it changes no hash.
    pub fn weighed_motion(&self, owner: EntityId) -> [Vector; 2] {
        let weighed = (self.state.unweighed.get(&owner) == Some(&true)).then(|| self.weigh(owner).ok()).flatten();
        self.motion_about(owner, weighed.unwrap_or(self.state.bodies[owner].mass_props).center)
    }

    /// With `keeps_points`, each point of it keeps its velocity; otherwise its centre of mass does.
    pub(super) fn set_mass_props(&mut self, owner: EntityId, mass_props: MassProps, keeps_points: bool) {
        let [velocity, _] = self.motion_about(owner, mass_props.center);
        let body = &mut self.state.bodies[owner];
        match body.kind {
            _ if !keeps_points => {}
            BodyKind::Dynamic => self.engine.bodies[body.handle].set_linvel(velocity, false),
            _ => body.drive[0] = velocity,
        }
        body.mass_props = mass_props;
        self.engine.stale_in_assemblies.extend((body.joints > 0).then_some(owner));
        self.apply_mass_props(owner);
        self.wake(owner);
    }

    /// A short cut for the change that scripts make in every tick. Where it says false, nothing has changed.
    pub fn try_set_mass(&mut self, owner: EntityId, mass: f32) -> bool {
        let record = self.state.entities.living_record(owner).filter(|_| mass > 0.0 && mass.is_finite());
        let Some(before) = record.and_then(|record| record.desc.rigidbody.as_deref()) else { return false };
        let desc = BodyDesc { mass: Some(mass), ..before.clone() };
        let Ok(mass_props) = mass::weigh(&desc, &self.parts_of(owner)) else { return false };
        if let Some(body) = &mut Arc::make_mut(&mut self.state.entities[owner].desc).rigidbody {
            **body = desc;
        }
        let keeps_points = self.state.unweighed.remove(&owner).unwrap_or(true);
        self.set_mass_props(owner, mass_props, keeps_points);
        true
    }

    /// Has a body weighed when next needed, and so once however many of its attached entities change first.
    pub fn weigh_later(&mut self, owner: EntityId, keeps_points: bool) {
        if self.state.unweighed.get(&owner).is_some_and(|&waiting| waiting != keeps_points) {
            self.weigh_pending();
        }
        self.state.unweighed.insert(owner, keeps_points);
        self.wake(owner);
    }

    #[inline]
    pub fn weigh_pending(&mut self) {
        while !self.state.unweighed.is_empty() {
            self.weigh_next();
        }
    }

    #[cold]
    fn weigh_next(&mut self) {
        let next = self.state.unweighed.pop_first().filter(|(owner, _)| self.state.bodies.contains(*owner));
        // If what is left cannot be simulated, the body keeps the weight that it had.
        if let Some((owner, keeps_points)) = next
            && let Ok(mass_props) = self.weigh(owner)
        {
            self.set_mass_props(owner, mass_props, keeps_points);
        }
    }
}

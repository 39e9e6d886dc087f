//! Slender links on ball joints.
//!
//! Rapier keeps a body's inertia fixed in the world's axes through a whole step. A slender link that
//! turns far in that time gains energy, and a chain of them ends up thrashing for ever. Where the joints
//! cannot twist a link, its least moment of inertia has no part in how it swings, so for the step alone
//! that moment is raised to the next one, and the torque about that axis with it.

use std::collections::BTreeSet;

use lunge_scene::JointKind;

use crate::entity::filed;
use crate::math::Vector;
use crate::{EntityId, World};

impl World {
    /// The body's long axis in its own frame, and its inertia with the moment about that raised.
    fn thickened(&self, id: EntityId) -> (Vector, Vector) {
        let weight = &self.state.bodies[id].weight;
        let mut moments = weight.inertia.to_array();
        moments.sort_unstable_by(f32::total_cmp);
        (weight.frame * Vector::AXES[weight.inertia.min_position()], weight.inertia.max(Vector::splat(moments[1])))
    }

    /// Whether the body is slender, and held only at points on its long axis.
    fn is_slender_link(&self, id: EntityId) -> bool {
        let (weight, (axis, inertia)) = (&self.state.bodies[id].weight, self.thickened(id));
        let cannot_twist = |joint: EntityId| {
            let joint = &self.state.joints[&joint];
            let end = if joint.a.body == Some(id) { joint.a } else { joint.b };
            let lever = (end.frame.translation - weight.center).cross(axis);
            matches!(joint.kind, JointKind::Ball | JointKind::Rope | JointKind::Spring)
                && weight.mass * lever.length_squared() < 0.05 * inertia.min_element()
        };
        inertia.min_element() > 1.2 * weight.inertia.min_element()
            && !self.state.wheels.contains_key(&id)
            && filed(&self.state.lookup.joints, id).all(cannot_twist)
    }

    /// Marks one end of one joint on each slender link of an assembly.
    pub(super) fn mark_slender_links(&mut self, bodies: &[EntityId], joints: &BTreeSet<EntityId>) {
        let mut slender: BTreeSet<_> =
            bodies.iter().copied().filter(|&id| joints.len() > 1 && self.is_slender_link(id)).collect();
        for id in joints {
            let Some(joint) = self.state.joints.get_mut(id) else { continue };
            for end in [&mut joint.a, &mut joint.b] {
                end.is_slender = end.body.is_some_and(|body| slender.remove(&body));
            }
        }
    }

    fn slender_links(&self) -> impl Iterator<Item = EntityId> {
        let whole = self.state.joints.values().filter(|joint| !joint.broken);
        whole.flat_map(|joint| [joint.a, joint.b]).filter(|end| end.is_slender).filter_map(|end| end.body)
    }

    pub(super) fn thicken_slender_links(&mut self) {
        for id in self.slender_links().filter(|&id| self.is_awake(id)).collect::<Vec<_>>() {
            let (axis, inertia) = self.thickened(id);
            let body = &mut self.state.bodies[id];
            let rotation = *self.engine.bodies[body.handle].rotation();
            body.fix_pushes_in_world(rotation);
            let real = std::mem::replace(&mut body.weight.inertia, inertia);
            let twist = body.pushes.torque.project_onto_normalized(rotation * axis);
            body.pushes.torque += twist * (inertia.min_element() / real.min_element() - 1.0);
            self.apply_weight(id);
            self.state.bodies[id].weight.inertia = real;
        }
    }

    pub(super) fn restore_slender_links(&mut self) {
        let is_thickened = |&id: &EntityId| {
            let body = &self.state.bodies[id];
            let used = self.engine.bodies[body.handle].mass_properties().local_mprops.principal_inertia();
            used.min_element() > 1.1 * body.weight.inertia.min_element()
        };
        for id in self.slender_links().filter(is_thickened).collect::<Vec<_>>() {
            self.apply_weight(id);
        }
    }
}

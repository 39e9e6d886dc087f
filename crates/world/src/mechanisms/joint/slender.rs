//! Slender links on ball joints.
//!
//! Rapier keeps a body's inertia fixed in the world's axes through a whole step. A slender link that
//! turns far in that time gains energy, and a chain of them ends up thrashing for ever. Where the joints
//! cannot twist a link, its least moment of inertia has no part in how it swings, so for the step alone
//! that moment is raised to the next one, and the torque about that axis with it.

use std::collections::BTreeSet;

use lunge_scene::JointKind;

use super::Joints;
use crate::EntityId;
use crate::core::Core;
use crate::math::Vector;

/// The body's long axis in its own frame, and its inertia with the moment about that raised.
fn thickened(core: &Core, id: EntityId) -> (Vector, Vector) {
    let props = &core.state.bodies[id].mass_props;
    let mut moments = props.inertia.to_array();
    moments.sort_unstable_by(f32::total_cmp);
    (props.frame * Vector::AXES[props.inertia.min_position()], props.inertia.max(Vector::splat(moments[1])))
}

impl Joints {
    /// Whether the body is slender, and held only at points on its long axis.
    fn is_slender_link(&self, core: &Core, id: EntityId) -> bool {
        let (props, (axis, inertia)) = (&core.state.bodies[id].mass_props, thickened(core, id));
        let cannot_twist = |joint: EntityId| {
            let joint = &self.all[joint];
            let [end, _] = joint.ends_from(id);
            let lever = (end.frame.translation - props.center).cross(axis);
            matches!(joint.kind, JointKind::Ball | JointKind::Rope | JointKind::Spring)
                && joint.bounds.cone.is_none()
                && joint.motor.is_none()
                && props.mass * lever.length_squared() < 0.05 * inertia.min_element()
        };
        inertia.min_element() > 1.2 * props.inertia.min_element()
            && core.state.bodies[id].wheels == 0
            && self.attached_to(id).all(cannot_twist)
    }

    /// Marks one end of one joint on each slender link of an assembly.
    pub(super) fn mark_slender_links(&mut self, core: &mut Core, bodies: &[EntityId], joints: &BTreeSet<EntityId>) {
        let mut slender: BTreeSet<_> =
            bodies.iter().copied().filter(|&id| joints.len() > 1 && self.is_slender_link(core, id)).collect();
        for id in joints {
            let Some(joint) = self.all.get_mut(*id) else { continue };
            for end in [&mut joint.a, &mut joint.b] {
                end.is_slender = end.body.is_some_and(|body| slender.remove(&body));
            }
        }
    }

    /// Of the awake links on these joints. A hold sets the inertia of its own body.
    pub(super) fn thicken_slender_links(&mut self, core: &mut Core, joints: &[EntityId]) {
        let ends = self.listed(joints).flat_map(|(_, joint)| [joint.a, joint.b]).filter(|end| end.is_slender);
        self.thickened = ends
            .filter_map(|end| end.body)
            .filter(|&id| core.is_awake(id) && core.state.bodies[id].hold.is_none())
            .collect();
        for &id in &self.thickened {
            let (axis, inertia) = thickened(core, id);
            let body = &mut core.state.bodies[id];
            let rotation = *core.engine.bodies[body.handle].rotation();
            body.fix_pushes_in_world(rotation);
            let mut props = body.mass_props;
            let real = std::mem::replace(&mut props.inertia, inertia);
            let twist = body.pushes.torque.project_onto_normalized(rotation * axis);
            body.pushes.torque += twist * (inertia.min_element() / real.min_element() - 1.0);
            core.lend_mass_props(id, props);
        }
    }

    pub(super) fn restore_slender_links(&mut self, core: &mut Core) {
        for id in self.thickened.drain(..) {
            core.apply_mass_props(id);
        }
    }
}

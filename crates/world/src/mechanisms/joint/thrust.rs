//! Where a slider's motor pushes.
//!
//! Rapier solves a motor as if its bodies were free. Off their centres of mass most of its push would go into turning them, which
//! the locks then undo: a braked lift would sink, and its load creep. A slider holds alike from any anchor, so it is given the best one.

use lunge_scene::JointKind;

use super::JointState;
use crate::core::Core;
use crate::math::Vector;

impl JointState {
    /// In the world: beside its anchor, in line with a point between its bodies' centres of mass, nearer to the lighter.
    pub(super) fn thrust_point(&self, core: &Core) -> Vector {
        let anchor = self.a.world_frame(core).translation;
        let (mut arm, mut weight) = (Vector::ZERO, 0.0);
        for body in self.bodies().filter(|&id| core.is_dynamic(id)).map(|id| &core.state.bodies[id]) {
            arm += (core.engine.bodies[body.handle].center_of_mass() - anchor) / body.mass_props.mass;
            weight += 1.0 / body.mass_props.mass;
        }
        if weight > 0.0 { anchor + (arm / weight).reject_from_normalized(self.axis(core)) } else { anchor }
    }

    /// For the coming step.
    pub(super) fn centre_thrust(&self, core: &mut Core) {
        let Some(handle) = self.handle.filter(|_| self.kind == JointKind::Slider && self.motor.is_some()) else {
            return;
        };
        let shift = self.a.world_frame(core).inverse_transform_point(self.thrust_point(core));
        core.pipeline.stand_ins.put(&mut core.engine, handle, |data| {
            for frame in [&mut data.local_frame1, &mut data.local_frame2] {
                *frame = frame.prepend_translation(shift);
            }
        });
    }
}

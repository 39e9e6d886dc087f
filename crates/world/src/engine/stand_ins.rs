//! Joints that rapier is given in another form for one step. All else, the finer steps and saves too, sees their own form.

use rapier3d::prelude::{GenericJoint, ImpulseJointHandle};

use super::Engine;

/// Joints on one body.
const FEW: usize = 8;

/// The joints' own forms, in the order in which they were replaced.
#[derive(Default)]
pub(crate) struct StandIns(Vec<(ImpulseJointHandle, GenericJoint)>);

impl StandIns {
    /// Gives a joint other frames, axes or limits for the coming step.
    pub fn put(&mut self, engine: &mut Engine, handle: ImpulseJointHandle, change: impl Fn(&mut GenericJoint)) {
        edit(engine, handle, |data| {
            self.0.push((handle, *data));
            change(data);
        });
    }

    /// Call once the step's impulses are read. The joints keep those.
    pub fn take_out(&mut self, engine: &mut Engine) {
        for (handle, own) in self.0.drain(..).rev() {
            edit(engine, handle, |data| {
                let solved = std::mem::replace(data, own);
                (data.enabled, data.motors) = (solved.enabled, solved.motors);
                for (own, solved) in data.limits.iter_mut().zip(solved.limits) {
                    own.impulse = solved.impulse;
                }
            });
        }
    }
}

/// Rapier's `get_mut` would leave it work for the next step, which a save loses.
fn edit(engine: &mut Engine, handle: ImpulseJointHandle, mut change: impl FnMut(&mut GenericJoint)) {
    let Some(joint) = engine.joints.get(handle) else { return };
    // The ground, like a raft, may have thousands of joints to go through.
    let is_hub = engine.joints.attached_joints(joint.body1()).nth(FEW).is_some();
    let body = if is_hub { joint.body2() } else { joint.body1() };
    engine.joints.map_attached_joints_mut(body, |_, _, other, joint| {
        if other == handle {
            change(&mut joint.data);
        }
    });
}

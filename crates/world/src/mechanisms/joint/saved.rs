//! Joints in a save.

use std::collections::BTreeMap;

use lunge_scene::{JointKind, Motor};

use super::servo::Burden;
use super::slip::Slip;
use super::{End, JointState, Joints};
use crate::stored::StoredPose;
use crate::{EntityId, stored};

stored! {
    struct SavedEnd for End {
        named: Option<EntityId>,
        body: Option<EntityId>,
        frame: StoredPose,
        is_slender: bool,
    }
}

stored! {
    #[derive(Default)]
    struct SavedBurden for Burden {
        sag: f32,
        inertia: [[f32; 3]; 3],
    }
}

stored! {
    #[derive(Default)]
    struct SavedSlip for Slip {
        speed: f32,
        aim: Option<f32>,
        is_closing_in: bool,
    }
}

stored! {
    struct SavedJoint for JointState {
        kind: JointKind,
        a: SavedEnd,
        b: SavedEnd,
        broken: bool,
        motor: Option<Motor>,
        length: f32,
        last_length: f32,
        reel_speed: f32,
        mobility: Option<f32>,
        #[serde(default)]
        burden: SavedBurden,
        #[serde(default)]
        slip: SavedSlip,
        first_distance: f32,
        angle: f32,
        push: f32,
        force: f32,
        torque: f32,
        #[serde(default)]
        steady_force: f32,
        stale: bool,
        substeps: u32,
        #[serde(default)]
        give: f32,
    }
    rebuilt { bounds: Default::default(), handle: None, motor_handle: None }
}

stored! {
    #[derive(Default)]
    #[serde(default)]
    pub(crate) struct SavedJoints for Joints {
        joints: BTreeMap<EntityId, SavedJoint> = all,
        waiting_joints: BTreeMap<EntityId, SavedJoint> = waiting,
        broken: Vec<EntityId>,
    }
    rebuilt { by_end: Default::default(), waiting_by_end: Default::default(), thickened: Vec::new() }
}

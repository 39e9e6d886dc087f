//! Which joints rapier solves four at a time.
//!
//! It gives joints that share a body different *colours*, and keeps each one's colour until a contact of that body takes it.
//! Those of a colour are solved in fours if their solve group has enough of them, and then with their rows in another order.

use std::io;

use rapier3d::prelude::{GenericJoint, ImpulseJoint, ImpulseJointHandle, RigidBody};
use rustc_hash::FxHashMap;

use super::{Engine, Extra};

/// Of one colour in one solve group: rapier's private `JOINT_BATCH * LAYOUT_REF_WORKERS / 2`.
const FEWEST_IN_FOURS: usize = 64;
/// Rapier solves the joints that it has no colour for one by one.
const COLOURS: u8 = 128;

/// Contacts take the lowest colours that are free, so they hardly ever come up to this.
const FIRST_OWN: u8 = 64;

/// A private field, but the last that a joint serialises.
#[inline]
fn colour_of(joint: &ImpulseJoint) -> u8 {
    let mut last = LastByte(u8::MAX);
    _ = bincode::serialize_into(&mut last, joint);
    last.0
}

fn with_colour(joint: &ImpulseJoint, colour: u8) -> Option<ImpulseJoint> {
    let mut bytes = bincode::serialize(joint).ok()?;
    *bytes.last_mut()? = colour;
    bincode::deserialize(&bytes).ok()
}

/// Keeps nothing else, so that the compiler drops the work for the rest.
struct LastByte(u8);

impl io::Write for LastByte {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = bytes.last().copied().unwrap_or(self.0);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// As rapier's private `supports_simd_constraints`: it has no motor, rope or cone.
fn fits_in_fours(data: &GenericJoint) -> bool {
    data.locked_axes.contains(data.motor_axes) && !data.limit_axes.intersects(data.coupled_axes)
}

impl Engine {
    pub fn has_own_colour(&self, handle: ImpulseJointHandle) -> bool {
        self.joints.get(handle).is_some_and(|joint| (FIRST_OWN..COLOURS).contains(&colour_of(joint)))
    }

    /// Gives the joints of an assembly colours that its contacts leave alone. In a heap those would scatter them over a dozen,
    /// most with too few to be solved in fours.
    pub fn give_own_colours(&mut self, handles: &[ImpulseJointHandle]) {
        let mut taken = FxHashMap::<_, u32>::default();
        for &handle in handles {
            let Some(joint) = self.joints.get_mut(handle, false) else { continue };
            let bodies = [joint.body1(), joint.body2()];
            let free = bodies.iter().filter_map(|body| taken.get(body)).fold(0, |all, own| all | own).trailing_ones();
            for body in bodies {
                *taken.entry(body).or_default() |= 1_u32.unbounded_shl(free);
            }
            if let Some(coloured) = with_colour(joint, FIRST_OWN + free as u8) {
                *joint = coloured;
            }
        }
    }
}

/// How many joints of each colour each solve group had in the last step.
#[derive(Default)]
pub(crate) struct Colouring(FxHashMap<(Extra, u8), usize>);

impl Colouring {
    /// `awake` must give every enabled joint of an awake body, with its solve group.
    pub fn of<'a>(engine: &Engine, awake: impl Iterator<Item = (&'a ImpulseJoint, Extra)>) -> Self {
        let mut counts = FxHashMap::default();
        if engine.joints.len() >= FEWEST_IN_FOURS {
            for (joint, group) in awake.filter(|(joint, _)| was_solved(engine, joint)) {
                *counts.entry((group, colour_of(joint))).or_default() += 1;
            }
        }
        counts.retain(|&(_, colour), &mut count| colour < COLOURS && count >= FEWEST_IN_FOURS);
        Self(counts)
    }

    pub fn was_in_fours(&self, joint: &ImpulseJoint, group: Extra) -> bool {
        !self.0.is_empty() && fits_in_fours(&joint.data) && self.0.contains_key(&(group, colour_of(joint)))
    }
}

fn was_solved(engine: &Engine, joint: &ImpulseJoint) -> bool {
    let is_ready = |body: &RigidBody| body.is_fixed() || !body.is_sleeping();
    joint.data.is_enabled() && is_ready(&engine.bodies[joint.body1()]) && is_ready(&engine.bodies[joint.body2()])
}

#[cfg(test)]
mod tests {
    use rapier3d::prelude::{RigidBodyBuilder, SphericalJoint};

    use super::*;

    #[test]
    fn joints_that_share_a_body_get_different_colours_and_nothing_else() {
        let mut engine = Engine::new();
        let bodies = [(); 4].map(|()| engine.bodies.insert(RigidBodyBuilder::dynamic()));
        let handles = [0, 1, 2].map(|i| engine.joints.insert(bodies[i], bodies[i + 1], SphericalJoint::new(), false));
        assert_eq!(colour_of(engine.joints.get(handles[0]).unwrap()), u8::MAX, "none as yet");
        assert!(!engine.has_own_colour(handles[0]));

        engine.give_own_colours(&handles);
        let joints = handles.map(|handle| engine.joints.get(handle).unwrap());
        assert_eq!(joints.map(colour_of), [FIRST_OWN, FIRST_OWN + 1, FIRST_OWN]);
        assert_eq!((joints[1].body1(), joints[1].body2()), (bodies[1], bodies[2]));
        assert_eq!(joints[1].data, SphericalJoint::new().into());
    }
}

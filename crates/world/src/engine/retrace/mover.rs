//! A moving body, as the finer steps see it.

use rapier3d::prelude::{Collider, ColliderHandle, RigidBody, RigidBodyHandle};
use smallvec::SmallVec;

use super::StepContext;
use super::leg::{Leg, Motion};
use crate::EntityId;
use crate::engine::collide::{DPose3, DVec3, Region, Solid, widen};
use crate::engine::rotor::Rotor;
use crate::engine::scenery::pivot_of;
use crate::engine::track::Extent;
use crate::engine::{ColliderKey, owner_of};
use crate::math::{self, Pose, Vector};

/// A spin about its axle moves no surface of a round body, and counts for this share of any other.
const AXLE_SHARE: f64 = 0.4;

/// One solid collider.
#[derive(Clone, Copy)]
pub(super) struct Part<'w> {
    pub handle: ColliderHandle,
    pub collider: &'w Collider,
    pub key: ColliderKey,
    pub solid: Solid<'w>,
    /// In its body, or in the world if that is static.
    pub pose: DPose3,
}

impl<'w> Part<'w> {
    pub fn new(handle: ColliderHandle, collider: &'w Collider, is_static: bool) -> Option<Self> {
        let key = ColliderKey::of(collider).filter(|_| !collider.is_sensor() && collider.is_enabled())?;
        let pose = if is_static { collider.position() } else { collider.position_wrt_parent()? };
        Some(Self { handle, collider, key, solid: Solid::of(collider.shape()), pose: widen(pose) })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It goes where rapier took it.
    Follows,
    /// It is stepped here from the start.
    Retraced,
    /// It is stepped here from when it was struck, or was about to pass through something.
    Diverted,
    /// It was struck, and its assembly is too large to step here. It goes where rapier took it, since it would leave its joints
    /// behind, and only takes the impulses.
    Tied,
}

pub(super) struct Mover<'w> {
    pub id: EntityId,
    pub handle: RigidBodyHandle,
    pub body: &'w RigidBody,
    pub extent: Extent,
    /// Its centre of mass or, if it is kinematic, its pivot, in its own frame.
    pub offset: DVec3,
    /// It meets every dynamic body, not only those of its island.
    pub is_bullet: bool,
    pub is_jointed: bool,
    pub role: Role,
    /// The movers that are stepped with it, as an index into `Stepper::islands`.
    pub island: Option<usize>,
    /// Empty until it is swept.
    pub parts: SmallVec<[Part<'w>; 1]>,
    pub rotor: Rotor,
    pub inverse_mass: DVec3,
    /// From gravity and pushes.
    pub acceleration: DVec3,
    pub torque: DVec3,

    pub leg: Leg,
    /// When the leg ends.
    pub until: f64,
    pub steps: u32,
    /// The velocity and spin that it is to end with, if they are not those of its leg: it is tied, or waits for the next step.
    pub kept: Option<[DVec3; 2]>,
    /// Something here has pushed it, or stopped it.
    pub was_pushed: bool,
    /// Its poses where its legs began.
    pub corners: SmallVec<[DPose3; 2]>,
}

/// How a body moved at a pose.
pub(super) fn motion_at(body: &RigidBody, pose: &Pose, [velocity, spin]: [Vector; 2]) -> Motion {
    let pose = widen(pose);
    Motion {
        center: pose * body.mass_properties().local_mprops.local_com.as_dvec3(),
        rotation: pose.rotation,
        velocity: velocity.as_dvec3(),
        spin: spin.as_dvec3(),
    }
}

/// What gravity and pushes do to a body, in m/s².
#[inline]
pub(super) fn acceleration_of(context: &StepContext, body: &RigidBody) -> Vector {
    let inverse_mass = body.mass_properties().effective_inv_mass;
    let gravity = math::to_glam(context.settings.meta.gravity) * body.gravity_scale();
    body.user_force() * inverse_mass + Vector::select(inverse_mass.cmpgt(Vector::ZERO), gravity, Vector::ZERO)
}

impl<'w> Mover<'w> {
    /// A dynamic or kinematic body that goes evenly from where it began the step to where rapier left it.
    pub fn following(context: &'w StepContext<'w>, handle: RigidBodyHandle) -> Self {
        let (body, track, dt) = (&context.engine.bodies[handle], context.engine.tracks.of(handle), context.dt());
        // A kinematic body that is not driven may have no track for this step.
        let is_driven = track.is_of(context.settings.number) && track.pose != *body.position();
        let stands = body.is_sleeping() || (body.is_kinematic() && !is_driven);
        let from = if stands { body.position() } else { &track.pose };
        let turn = math::turn_of(*body.rotation() * from.rotation.inverse());
        let mut start = motion_at(body, from, [Vector::ZERO, if stands { Vector::ZERO } else { turn / dt }]);
        let pivot = pivot_of(body, [from, body.position()]);
        let extent = track.extent.about(pivot - body.mass_properties().local_mprops.local_com);
        let offset = pivot.as_dvec3();
        start.center = widen(from) * offset;
        start.velocity = (widen(body.position()) * offset - start.center) / f64::from(dt);
        Self {
            id: owner_of(body),
            handle,
            body,
            extent,
            offset,
            is_bullet: body.is_dynamic() && body.is_ccd_enabled(),
            is_jointed: context.engine.is_jointed(handle),
            role: Role::Follows,
            island: None,
            parts: SmallVec::new(),
            rotor: Rotor::DRIVEN,
            inverse_mass: DVec3::ZERO,
            acceleration: DVec3::ZERO,
            torque: DVec3::ZERO,
            leg: Leg::coasting(0.0, start),
            until: dt.into(),
            steps: 0,
            kept: None,
            was_pushed: false,
            corners: SmallVec::new(),
        }
    }

    pub fn find_parts(&mut self, context: &'w StepContext<'w>) {
        if self.parts.is_empty() {
            let part = |&handle: &ColliderHandle| Part::new(handle, &context.engine.colliders[handle], false);
            self.parts.extend(self.body.colliders().iter().filter_map(part));
        }
    }

    /// Takes it over from rapier, at `start`. Unless what holds it up is stepped too, it must feel no forces.
    pub fn take_over(&mut self, context: &'w StepContext<'w>, role: Role, now: f64, start: Motion) {
        self.take_role(context, role);
        if self.island.is_some() {
            self.is_bullet |= self.extent.is_bouncing_ball();
            self.acceleration = acceleration_of(context, self.body).as_dvec3();
            self.torque = self.body.user_torque().as_dvec3();
        }
        self.leg = Leg::coasting(now, start);
        self.until = now;
    }

    /// See [`Role::Tied`].
    pub fn tie(&mut self, context: &'w StepContext<'w>) {
        self.take_role(context, Role::Tied);
        self.until = context.dt().into();
        self.kept = Some([self.body.linvel().as_dvec3(), self.body.angvel().as_dvec3()]);
    }

    fn take_role(&mut self, context: &'w StepContext<'w>, role: Role) {
        self.find_parts(context);
        self.role = role;
        self.rotor = Rotor::of(self.body, context.engine.tracks.of(self.handle).tumbles);
        self.inverse_mass = self.body.mass_properties().effective_inv_mass.as_dvec3();
    }

    /// Has it keep the motion that its leg begins with for the next step, and drift at `velocity` until this one's `end`.
    pub fn wait(&mut self, velocity: DVec3, end: f64) {
        let Leg { from, start, .. } = self.leg;
        self.kept = Some(self.kept.unwrap_or([start.velocity, start.spin]));
        self.leg = Leg::coasting(from, Motion { velocity, spin: DVec3::ZERO, ..start });
        self.until = end;
    }

    pub fn is_waiting(&self) -> bool {
        self.kept.is_some() && self.role != Role::Tied
    }

    #[inline]
    pub fn at(&self, time: f64) -> Motion {
        self.leg.at(time, &self.rotor)
    }

    #[inline]
    pub fn pose_at(&self, time: f64) -> DPose3 {
        self.at(time).pose(self.offset)
    }

    /// How fast, in rad/s, a spin changes which of its points are outermost.
    pub fn tilt_rate(&self, motion: &Motion) -> f64 {
        if self.extent.is_ball && !self.is_jointed {
            return 0.0;
        }
        let axle = motion.rotation * self.extent.axle.as_dvec3();
        let along = motion.spin.dot(axle);
        (motion.spin - axle * along).length() + AXLE_SHARE * along.abs()
    }

    /// The same, at most, over its leg up to a time.
    pub fn tilt_rate_until(&self, time: f64) -> f64 {
        let start = self.leg.start;
        self.tilt_rate(&Motion { spin: self.leg.mean_spin(time, &self.rotor), ..start }).max(self.tilt_rate(&start))
    }

    /// All that it may touch between two times, however it turns.
    pub fn region(&self, from: f64, to: f64, margin: f64) -> Region {
        let bow = self.leg.acceleration.length() * (to - from) * (to - from) / 8.0;
        let [from, to] = [from, to].map(|time| [self.leg.center_at(time); 2]);
        Region::swept(from, to, f64::from(self.extent.radius) + bow + margin)
    }
}

//! Holds: a body's velocity set before each step so that it follows a target and still collides.

use serde::{Deserialize, Serialize};

use crate::entity::filed;
use crate::math::{self, Rotation, Vector};
use crate::rigid_body::{set_free_spin, set_free_velocity};
use crate::{EntityId, Error, ErrorCode, Quat, Result, Vec3, World};

/// Names a hold, from [`World::start_hold`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct HoldId(#[doc(hidden)] pub u32);

/// Where a hold takes its body, and how fast.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HoldTarget {
    /// Where the body's origin goes, in world metres.
    pub position: Vec3,
    /// The world rotation to take; with `None` the body turns freely.
    pub rotation: Option<Quat>,
    /// In m/s; 50 at first.
    pub max_speed: f32,
    /// The seconds in which it would close the gap; two ticks if `None`.
    pub arrive_time: Option<f32>,
    /// The entity whose death or script error ends the hold.
    pub holder: Option<EntityId>,
}

impl HoldTarget {
    /// A target at a world position, with the usual settings.
    pub fn at(position: Vec3) -> Self {
        Self { position, rotation: None, max_speed: 50.0, arrive_time: None, holder: None }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct HoldState {
    pub body: EntityId,
    holder: Option<EntityId>,
    position: Vector,
    rotation: Option<Rotation>,
    max_speed: f32,
    arrive_time: f32,
    /// The force, in newtons against gravity, that bears what hangs from the body.
    #[serde(default)]
    lift: f32,
}

impl HoldState {
    pub fn is_sound(&self) -> bool {
        self.position.is_finite()
            && self.rotation.is_none_or(crate::soundness::is_unit)
            && self.max_speed >= 0.0
            && self.arrive_time > 0.0
            && self.lift >= 0.0
    }
}

/// A handle to a hold, from [`World::hold`]. One that has ended ignores writes and reads as zeros.
#[derive(Debug)]
pub struct Hold<'a> {
    world: &'a mut World,
    id: HoldId,
}

impl Hold<'_> {
    fn state(&self) -> Option<&HoldState> {
        self.world.state.holds.get(&self.id).filter(|hold| hold.holder.is_none_or(|holder| self.world.is_alive(holder)))
    }

    /// False once it is released or replaced, or its body or holder is gone.
    pub fn is_active(&self) -> bool {
        self.state().is_some()
    }

    /// The target, in world metres.
    pub fn position(&self) -> Vec3 {
        math::outward(self.state().map_or(Vector::ZERO, |hold| hold.position))
    }

    /// Moves the target.
    pub fn set_position(&mut self, position: Vec3) -> Result<()> {
        let position = math::place(position, "a hold's position")?;
        self.world.state.holds.entry(self.id).and_modify(|hold| hold.position = position);
        Ok(())
    }

    /// The target rotation, if it has one.
    pub fn rotation(&self) -> Option<Quat> {
        self.state()?.rotation.map(math::rotation_outward)
    }

    /// Sets the target rotation; `None` lets the body turn freely.
    pub fn set_rotation(&mut self, rotation: Option<Quat>) -> Result<()> {
        let rotation = rotation.map(math::unit_rotation).transpose()?;
        self.world.state.holds.entry(self.id).and_modify(|hold| hold.rotation = rotation);
        Ok(())
    }

    /// Ends it. The body keeps its velocity.
    pub fn release(&mut self) {
        if let Some(hold) = self.world.state.holds.remove(&self.id) {
            self.world.set_held(hold.body, None);
        }
    }
}

impl World {
    /// Holds the dynamic body of `entity`, replacing any hold on it.
    ///
    /// Before each step its velocity is set to take its origin to the target, with no sag. Forces
    /// still act during the step, an impulse is overwritten, and the body still collides.
    pub fn start_hold(&mut self, entity: EntityId, target: HoldTarget) -> Result<HoldId> {
        let no_body = || {
            Error::new(
                ErrorCode::Type,
                format!("cannot hold `{}`, which has no body; give it a rigidbody", self.path_of(entity)),
            )
        };
        let body = self.living(entity)?.body.ok_or_else(no_body)?;
        self.require_dynamic(body, "hold")?;
        let arrive_time =
            target.arrive_time.map_or(Ok(2.0 * self.dt()), |time| math::not_negative(time, "arriveTime"))?;
        let hold = HoldState {
            body,
            holder: target.holder,
            position: math::place(target.position, "a hold's position")?,
            rotation: target.rotation.map(math::unit_rotation).transpose()?,
            max_speed: math::not_negative(target.max_speed, "maxSpeed")?,
            // In less than a step it would overshoot.
            arrive_time: arrive_time.max(self.dt()),
            lift: 0.0,
        };
        let used_up = || {
            Error::new(
                ErrorCode::WorldLimit,
                "this run has used up all 4 billion holds; keep one and move its position",
            )
        };
        self.state.last_hold = self.state.last_hold.checked_add(1).ok_or_else(used_up)?;
        let id = HoldId(self.state.last_hold);
        if let Some(older) = self.state.bodies[body].hold {
            self.state.holds.remove(&older);
        }
        self.state.holds.insert(id, hold);
        self.set_held(body, Some(id));
        Ok(id)
    }

    /// A handle to a hold.
    pub fn hold(&mut self, id: HoldId) -> Hold<'_> {
        Hold { world: self, id }
    }

    /// A held body has no weight to sag under, and is swept so that it cannot be dragged through things.
    pub(crate) fn set_held(&mut self, id: EntityId, hold: Option<HoldId>) {
        let desc = crate::body::description_or_static(self.state.entities[id].desc.rigidbody.as_deref());
        let body = &mut self.state.bodies[id];
        body.hold = hold;
        let engine_body = &mut self.engine.bodies[body.handle];
        engine_body.set_gravity_scale(if hold.is_some() { 0.0 } else { desc.gravity_scale }, false);
        engine_body.enable_ccd(hold.is_some() || desc.ccd);
        self.wake(id);
    }

    pub(crate) fn apply_holds(&mut self) {
        let mut after = HoldId(0);
        while let Some((&id, hold)) =
            self.state.holds.range((std::ops::Bound::Excluded(after), std::ops::Bound::Unbounded)).next()
        {
            after = id;
            let hold = hold.clone();
            if !self.hold(id).is_active() {
                self.hold(id).release();
                continue;
            }
            let body = &mut self.engine.bodies[self.state.bodies[hold.body].handle];
            if let Some(rotation) = hold.rotation {
                set_free_spin(body, math::turn_of(rotation * body.rotation().inverse()) / hold.arrive_time);
            }
            let of_origin = math::at_most((hold.position - body.translation()) / hold.arrive_time, hold.max_speed);
            set_free_velocity(body, of_origin + body.angvel().cross(body.center_of_mass() - body.translation()));
            let center = body.center_of_mass();
            self.load(hold.body, self.up() * hold.lift, center, Vector::ZERO);
            self.wake(hold.body);
        }
    }

    fn up(&self) -> Vector {
        -math::inward(self.gravity()).normalize_or_zero()
    }

    /// After a step: works out the lift that each held body needs for what is joined to it.
    pub(crate) fn weigh_held_loads(&mut self) {
        let lifts: Vec<_> = self.state.holds.values().map(|hold| self.lift_needed(hold)).collect();
        self.state.holds.values_mut().zip(lifts).for_each(|(hold, lift)| hold.lift = lift);
    }

    fn lift_needed(&self, hold: &HoldState) -> f32 {
        let held = &self.state.bodies[hold.body];
        if held.joints == 0 {
            return 0.0;
        }
        let (up, (bodies, _)) = (self.up(), self.assembly_of(hold.body, &mut Default::default()));
        let joints = filed(&self.state.lookup.joints, hold.body).map(|joint| &self.state.joints[&joint]);
        let pull: f32 = joints.map(|joint| -joint.pull_on(hold.body).dot(up)).sum();
        let (mut weight, mut gained, mut holds) = (0.0, 0.0, 0);
        for &id in &bodies {
            let record = &self.state.bodies[id];
            let body = &self.engine.bodies[record.handle];
            weight += record.weight.mass * body.gravity_scale() * self.gravity().norm();
            gained += record.weight.mass * (body.linvel() - self.motion_before(id)[0]).dot(up);
            holds += usize::from(record.hold.is_some());
        }
        // The joints' pull tells only how the lift falls short, slowly if the held body is light. The momentum that the
        // whole assembly gained tells it at once, unless a joint is slack or another hold shares the load.
        let at_most = pull * self.mass_of(&bodies) / held.weight.mass;
        let borne = if holds == 1 { (hold.lift - gained / self.dt()).min(at_most) } else { pull };
        // What hangs must also be brought to the hold's speed, which setting the held body's alone would not do.
        let lost = (self.motion_before(hold.body)[0] - self.motion_of(held)[0]).dot(up);
        let haste = if holds == 1 { 0.5 * lost / (self.gravity().norm() * self.dt()) } else { 0.0 };
        (borne.min(weight).max(0.0) * (1.0 + haste.clamp(-1.0, 1.0))).max(0.0)
    }
}

impl crate::Simulation {
    /// Ends the holds of an entity whose behaviour has stopped.
    pub fn release_holds_of(&mut self, holder: EntityId) {
        let held: Vec<_> =
            self.state.holds.iter().filter(|(_, hold)| hold.holder == Some(holder)).map(|(&id, _)| id).collect();
        held.into_iter().for_each(|id| self.hold(id).release());
    }
}

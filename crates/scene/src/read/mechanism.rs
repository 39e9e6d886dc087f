//! Joints, wheels, vehicles, chains and characters.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use super::fields::Field;
use crate::{
    AntiRollDesc, ChainDesc, CharacterDesc, JointDesc, JointKind, Limits, Motor, Node, Place, Problem, Vec3,
    VehicleDesc, WheelDesc, keys,
};

/// Reads the `motor` of a joint of this kind.
pub fn read_motor(node: &Node, kind: JointKind) -> Result<Motor, Problem> {
    super::read_alone(node, Place { origin: None, path: "motor".into() }, |field| motor(&field, kind))
}

/// An angle for a hinge, metres for a slider.
fn coordinate(field: &Field, kind: JointKind) -> Option<f32> {
    if kind == JointKind::Slider { field.number() } else { field.angle() }
}

fn motor(field: &Field, kind: JointKind) -> Option<Motor> {
    let motor = field.object(keys::MOTOR)?;
    let (effort, other) = if kind == JointKind::Slider { ("maxForce", "maxTorque") } else { ("maxTorque", "maxForce") };
    motor.forbid(&[other], || format!("does not apply to a {}; write `{effort}`", kind.name()));
    let (target, rotation) = match kind {
        JointKind::Ball => (None, motor.optional("target", Field::rotation)),
        _ => (motor.optional("target", |target| coordinate(target, kind)), None),
    };
    let speed = motor.optional("speed", |field| {
        let speed = coordinate(field, kind)?;
        field.require(
            speed,
            (target.is_none() && rotation.is_none()) || speed >= 0.0,
            "beside `target` it is a top speed, and must be 0 or more",
        )
    });
    if motor.get("target").is_none() && motor.get("speed").is_none() {
        return field.refuse("a motor needs a `speed` to run at or a `target` to reach");
    }
    Some(Motor { target, rotation, speed, max_effort: motor.optional(effort, Field::not_negative) })
}

pub(super) fn read_joint(field: &Field, limits: &Limits) -> Option<JointDesc> {
    use JointKind::{Ball, Fixed, Hinge, Rope, Slider, Spring};
    let joint = field.object(keys::JOINT)?;
    let a = joint.required("a", "\"door\"", Field::reference);
    let kind = joint.required("kind", "\"hinge\"", |kind| kind.keyword(keys::JOINT_KINDS))?;
    let kind = [Fixed, Hinge, Slider, Ball, Rope, Spring][kind];
    let only_for = |keys: &[&str], applies: bool, kinds: &str| {
        if !applies {
            joint.forbid(keys, || format!("applies to {kinds}, not to a {} joint", kind.name()));
        }
    };
    if kind == Ball {
        joint.forbid(&["limits"], || {
            "applies to a hinge or slider; a ball joint takes `swingLimit` and `twistLimits`".into()
        });
    }
    only_for(&["limits"], kind == Ball || matches!(kind, Hinge | Slider), "a hinge or slider");
    only_for(&["motor"], matches!(kind, Hinge | Slider | Ball), "a hinge, slider or ball");
    only_for(&["swingLimit", "twistLimits"], kind == Ball, "a ball joint");
    only_for(&["anchorA", "anchorB", "length"], matches!(kind, Rope | Spring), "a rope or spring");
    only_for(&["stiffness", "damping"], kind == Spring, "a spring");

    let cone = |field: &Field| {
        let rule = "must be from 0 to half a turn (a number is radians; write \"45deg\" for degrees)";
        field.angle().and_then(|angle| field.require(angle, (0.0..=PI + 1e-3).contains(&angle), rule))
    };
    let range = |field: &Field| {
        let [min, max] = field.parts(["min", "max"], "[min, max]", |limit| coordinate(limit, kind))?;
        field.require((), min <= max, "must be [min, max] with min at most max")?;
        let rule = "must span under a full turn (a number is radians; write \"90deg\" for degrees)";
        field.require([min, max], kind == Slider || max - min < TAU, rule)
    };
    let stiffness = if kind == Spring { joint.required("stiffness", "100", Field::not_negative) } else { None };
    let desc = |a| JointDesc {
        kind,
        a,
        b: joint.optional("b", Field::reference),
        axis: joint.or("axis", |field| field.direction("an axis"), Vec3::y()),
        swing_limit: joint.optional("swingLimit", cone),
        twist_limits: joint.optional("twistLimits", range),
        limits: joint.optional("limits", range),
        motor: joint.optional("motor", |field| motor(field, kind)),
        break_force: joint.optional("breakForce", Field::not_negative),
        break_torque: joint.optional("breakTorque", Field::not_negative),
        collide: joint.or("collide", Field::flag, false),
        substeps: joint.optional("substeps", |field| super::scene::read_substeps(field, limits)),
        anchor_a: joint.optional("anchorA", Field::point),
        anchor_b: joint.optional("anchorB", Field::point),
        length: joint.optional("length", |field| field.between(0.0, 1e9)),
        stiffness: stiffness.unwrap_or(0.0),
        damping: joint.or("damping", Field::not_negative, 0.0),
    };
    a.map(desc)
}

pub(super) fn read_wheel(field: &Field) -> Option<WheelDesc> {
    let wheel = field.object(keys::WHEEL)?;
    Some(WheelDesc {
        radius: wheel.or("radius", Field::length, 0.3),
        rest_length: wheel.or("restLength", |field| field.between(0.0, 1e9), 0.3),
        frequency: wheel.or("frequency", |field| field.between(0.01, 1e4), 1.5),
        damping_ratio: wheel.or("dampingRatio", |field| field.between(0.0, 1e4), 0.7),
        grip: wheel.or("grip", |field| field.between(0.0, 1e6), 1.0),
        mass: wheel.optional("mass", |field| field.between(1e-9, 1e12)),
    })
}

pub(super) fn read_vehicle(field: &Field) -> Option<VehicleDesc> {
    let vehicle = field.object(keys::VEHICLE)?;
    let wheels = |field: &Field| Some(field.one_or_more().iter().filter_map(Field::reference).collect());
    Some(VehicleDesc {
        drive_wheels: vehicle.or("driveWheels", wheels, Vec::new()),
        steer_wheels: vehicle.or("steerWheels", wheels, Vec::new()),
        motor_torque: vehicle.or("motorTorque", Field::not_negative, 0.0),
        brake_torque: vehicle.or("brakeTorque", Field::not_negative, 0.0),
        max_steer: vehicle.or("maxSteer", up_to_right_angle, 30_f32.to_radians()),
        anti_roll: vehicle.or("antiRoll", |bars| bars.one_or_more().iter().map(read_anti_roll).collect(), Vec::new()),
    })
}

fn read_anti_roll(field: &Field) -> Option<AntiRollDesc> {
    let bar = field.object(keys::ANTI_ROLL)?;
    let pair = |field: &Field| field.parts(["left", "right"], "two wheels, as [\"left\", \"right\"]", Field::reference);
    let wheels = bar.required("wheels", "[\"left\", \"right\"]", pair);
    let stiffness = bar.required("stiffness", "5000", |field| field.between(0.0, 1e12));
    Some(AntiRollDesc { wheels: wheels?, stiffness: stiffness? })
}

fn up_to_right_angle(field: &Field) -> Option<f32> {
    let angle = field.angle()?;
    let rule = "must be from 0 to a right angle (a number is radians; write \"30deg\" for degrees)";
    field.require(angle, (0.0..=FRAC_PI_2 + 1e-3).contains(&angle), rule)
}

pub(super) fn read_chain(field: &Field) -> Option<ChainDesc> {
    let chain = field.object(keys::CHAIN)?;
    if ["to", "length", "pinEnd"].iter().all(|key| chain.get(key).is_none()) {
        field.refuse::<()>("a chain needs `to`, `length` or `pinEnd` to say how long it is");
    }
    let count = |field: &Field| {
        field
            .whole()
            .and_then(|count| field.require(count as usize, (2..=1000).contains(&count), "must be from 2 to 1000"))
    };
    Some(ChainDesc {
        count: chain.or("count", count, 10),
        to: chain.optional("to", Field::point),
        length: chain.optional("length", Field::length),
        radius: chain.or("radius", |field| field.between(0.0, 1e9), 0.02),
        mass: chain.or("mass", |field| field.between(1e-9, 1e12), 1.0),
        damping: chain.or("damping", Field::not_negative, 1.0),
        time_scale: chain.or("timeScale", |field| field.between(0.0, 10.0), 1.0),
        pin_end: chain.optional("pinEnd", Field::reference),
        collide: chain.or("collide", Field::flag, true),
    })
}

pub(super) fn read_character(field: &Field) -> Option<CharacterDesc> {
    let character = field.object(keys::CHARACTER)?;
    Some(CharacterDesc {
        step_height: character.or("stepHeight", |field| field.between(0.0, 1e6), 0.3),
        max_slope: character.or("maxSlope", up_to_right_angle, 45_f32.to_radians()),
    })
}

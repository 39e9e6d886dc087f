// The ragdolls workload in Jolt, built from the prefab that Lunge loads. The places are those of src/ragdolls.rs.
import { readFileSync } from "node:fs";

const { children } = JSON.parse(readFileSync(new URL("../scenes/ragdoll.prefab.json", import.meta.url)));
const BONES = children.filter((child) => child.rigidbody), JOINTS = children.filter((child) => child.joint);
const COUNT = 100, LEAN = 0.3;

const boneIndex = (name) => BONES.findIndex((bone) => bone.name === name);
const lean = ([x, y, z]) => [x, y * Math.cos(LEAN) - z * Math.sin(LEAN), y * Math.sin(LEAN) + z * Math.cos(LEAN)];

function place(i) {
  const layer = Math.floor(i / 25);
  return [0.7 * (i % 5) + 0.13 * layer - 1.6, 0.2 + 1.9 * layer, 0.45 * (Math.floor(i / 5) % 5) - 0.17 * layer - 0.9];
}

function shapeOf(Jolt, { shape, size, radius, height }) {
  if (shape === "capsule") return new Jolt.CapsuleShape(height / 2 - radius, radius);
  return new Jolt.BoxShape(new Jolt.Vec3(...size.map((extent) => extent / 2)));
}

// Jolt measures body 2 against body 1, as Lunge does `a` against `b`.
function settingsOf(Jolt, joint, anchor) {
  const at = new Jolt.RVec3(...anchor), axis = new Jolt.Vec3(...lean(joint.axis));
  const across = new Jolt.Vec3(...lean([0, 0, 1]));
  if (joint.kind === "hinge") {
    return Object.assign(new Jolt.HingeConstraintSettings(), {
      mPoint1: at, mHingeAxis1: axis, mNormalAxis1: across,
      mPoint2: at, mHingeAxis2: axis, mNormalAxis2: across,
      mLimitsMin: joint.limits[0], mLimitsMax: joint.limits[1],
    });
  }
  return Object.assign(new Jolt.SwingTwistConstraintSettings(), {
    mPosition1: at, mTwistAxis1: axis, mPlaneAxis1: across,
    mPosition2: at, mTwistAxis2: axis, mPlaneAxis2: across,
    mNormalHalfConeAngle: joint.swingLimit, mPlaneHalfConeAngle: joint.swingLimit,
    mTwistMinAngle: joint.twistLimits[0], mTwistMaxAngle: joint.twistLimits[1],
  });
}

// Adds every ragdoll, and returns the bodies in the prefab's order.
export function build(Jolt, system, addBody) {
  const shapes = BONES.map((bone) => shapeOf(Jolt, bone.collider));
  const rotation = new Jolt.Quat(Math.sin(LEAN / 2), 0, 0, Math.cos(LEAN / 2));
  const filter = new Jolt.GroupFilterTable(BONES.length);
  for (const { joint } of JOINTS) filter.DisableCollision(boneIndex(joint.a), boneIndex(joint.b));

  return Array.from({ length: COUNT }, (_, doll) => {
    const inWorld = (local) => lean(local).map((along, k) => along + place(doll)[k]);
    const bodies = BONES.map((bone, k) => {
      const body = addBody(shapes[k], inWorld(bone.position), bone.rigidbody.mass, rotation);
      system.GetBodyInterface().SetCollisionGroup(body.GetID(), new Jolt.CollisionGroup(filter, doll, k));
      return body;
    });
    for (const { position, joint } of JOINTS) {
      const settings = settingsOf(Jolt, joint, inWorld(position));
      system.AddConstraint(settings.Create(bodies[boneIndex(joint.b)], bodies[boneIndex(joint.a)]));
    }
    return bodies;
  }).flat();
}

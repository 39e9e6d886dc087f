//! Joints through changes to their own entities, and to those that they hold.

use std::collections::BTreeSet;

use lunge_scene::{JointDesc, Problem, Reference};
use rustc_hash::FxHashMap;

use super::state::is_only_a_joint;
use super::{Bounds, End, JointState, Joints};
use crate::core::{Change, Core};
use crate::math::Pose;
use crate::{BodyKind, EntityId};

impl Joints {
    /// The changed entity's joint, if it is to be made anew from where things are now.
    fn to_make(&self, core: &Core, change: &Change) -> Option<Result<JointState, Problem>> {
        let (id, own) = (change.id, core.written_pose(change.id));
        let desc = core.state.entities[id].desc.joint.as_deref()?;
        let Some((joint, before)) = self.get(id).zip(change.before.joint.as_deref()) else {
            return Some(JointState::plan(core, id, desc, own));
        };
        let stays = |reference: Option<&Reference>, end: End| match reference {
            Some(reference) => reference
                .id()
                .or_else(|| core.state.entities.resolve(id, reference).ok())
                .is_some_and(|named| Some(named) == end.named),
            None => end.named.is_none(),
        };
        let kept =
            [(desc.b.as_ref(), joint.b), (Some(&desc.a), joint.a)].map(|(named, end)| stays(named, end).then_some(end));
        let form = |desc: &JointDesc| (desc.kind, desc.axis, desc.anchor_a, desc.anchor_b);
        // An entity that is only a joint stands for its anchor, but stays behind as that travels.
        let is_anchor = !joint.is_tether() && is_only_a_joint(core, id);
        if is_anchor && change.has_jump() {
            return Some(JointState::plan(core, id, desc, own));
        }
        let is_alive = |end: &End| end.body.is_none_or(|body| core.state.bodies.contains(body));
        let anchor = kept.into_iter().flatten().find(is_alive).filter(|_| is_anchor);
        let own = anchor.map_or(own, |end| end.entity_pose(core, before));
        (form(desc) != form(before) || kept.iter().any(Option::is_none)).then(|| JointState::plan(core, id, desc, own))
    }

    /// The joints of, and on, the entities that got another body or were enabled or disabled.
    fn disturbed_by(&self, core: &Core, change: &Change) -> BTreeSet<EntityId> {
        let shifted = change.shifted(core).map(|was| was.id).chain(change.renewed.iter().copied());
        shifted.flat_map(|id| self.depending_on(id).chain(self.get(id).map(|_| id))).collect()
    }

    pub(super) fn check_change(&self, core: &Core, change: &Change) -> Result<(), Problem> {
        let (entities, mut disturbed) = (&core.state.entities, self.disturbed_by(core, change));
        let made = self.to_make(core, change).transpose()?;
        if made.is_some() || entities[change.id].desc.joint.is_none() {
            disturbed.remove(&change.id);
        }
        for (id, joint) in
            disturbed.into_iter().filter_map(|id| Some((id, self.get(id).filter(|joint| !joint.broken)?)))
        {
            let [a, b] = [joint.a, joint.b].map(|end| end.named.map(|named| entities[named].body));
            let fault = match (a, b) {
                (Some(None), _) | (_, Some(None)) => "would have no body at one end",
                _ if a == b => "would join a body to itself",
                _ => continue,
            };
            let why = format!("the joint of `{}` {fault}; remove that joint first", entities.path_of(id));
            return Err(entities.problem_with(change.id, "rigidbody", why));
        }
        Ok(())
    }

    pub(super) fn follow_change(&mut self, core: &mut Core, change: &Change) {
        let (id, entity) = (change.id, core.state.entities[change.id].desc.clone());
        let mut disturbed = self.disturbed_by(core, change);
        let made = self.to_make(core, change).and_then(Result::ok);
        if made.is_some() || (entity.joint.is_none() && change.before.joint.is_some()) {
            disturbed.remove(&id);
            self.take(core, id);
            if let Some(joint) = made {
                self.put(core, id, joint);
            }
        } else if let Some((desc, before)) = entity.joint.as_deref().zip(change.before.joint.as_deref()) {
            self.retune(core, id, desc);
            if (desc.stiffness, desc.damping) != (before.stiffness, before.damping) {
                core.engine
                    .stale_in_assemblies
                    .extend(self.all.get(id).filter(|joint| !joint.broken).into_iter().flat_map(JointState::bodies));
            }
            let bounds =
                |desc: &JointDesc| (desc.limits, desc.swing_limit, desc.twist_limits, desc.collide, desc.substeps);
            if bounds(desc) != bounds(before) {
                disturbed.insert(id);
            }
        }
        if disturbed.is_empty() {
            return;
        }

        let in_old_body: FxHashMap<_, _> = change.parts.iter().map(|was| (was.id, was.in_body)).collect();
        for id in disturbed {
            let Some(mut joint) = self.take(core, id) else { continue };
            let is_whole = !joint.broken;
            for end in [&mut joint.a, &mut joint.b].into_iter().filter(|_| is_whole) {
                if let Some(named) = end.named.filter(|&named| core.state.entities[named].body != end.body)
                    && let Some(was) = in_old_body.get(&named)
                {
                    end.frame = core.pose_in_body(named) * was.inv_mul(&end.frame);
                    end.body = core.state.entities[named].body;
                }
            }
            core.add_work(8);
            self.put(core, id, joint);
        }
    }

    /// Call when an entity has been moved by `shift`, with all below it.
    pub fn carry_anchors(&mut self, core: &mut Core, root: EntityId, shift: Pose) {
        match core.state.entities[root].body.filter(|&owner| owner != root) {
            Some(owner) => self.carry_ends_on_body(core, root, owner, shift),
            None => self.carry_ends_in_world(core, root, shift),
        }
    }

    /// Takes along what holds on to attached entities that have moved on the body of `owner`.
    fn carry_ends_on_body(&mut self, core: &mut Core, root: EntityId, owner: EntityId, shift: Pose) {
        if core.state.bodies.get(owner).is_none_or(|body| body.joints + body.waiting_joints == 0) {
            return;
        }
        let body = core.written_pose(owner);
        for moved in core.subtree(root) {
            for id in self.depending_on(moved).collect::<Vec<_>>() {
                let Some(joint) = self.get_mut(id) else { continue };
                for end in [&mut joint.a, &mut joint.b] {
                    if end.named == Some(moved) && end.body == Some(owner) {
                        end.frame = body.inv_mul(&(shift * body * end.frame));
                        end.frame.rotation = end.frame.rotation.normalize();
                        joint.stale = true;
                    }
                }
                joint.bodies().for_each(|body| core.wake(body));
            }
        }
    }

    /// Takes along what holds on to the world, when a whole group has jumped: the joints and their bodies too.
    fn carry_ends_in_world(&mut self, core: &mut Core, root: EntityId, shift: Pose) {
        let entities = &core.state.entities;
        let is_scenery = entities[root].body.is_none_or(|owner| core.state.bodies[owner].kind == BodyKind::Static);
        if !is_scenery || entities.children(root).next().is_none() || (self.all.is_empty() && self.waiting.is_empty()) {
            return;
        }
        for &id in &core.subtree(root)[1..] {
            let is_within = |body: EntityId| core.state.entities.lineage(body).any(|above| above == root);
            let goes_along =
                |joint: &JointState| !joint.broken && joint.b.body.is_none() && joint.a.body.is_some_and(is_within);
            if self.get(id).is_some_and(goes_along)
                && let Some(mut joint) = self.take(core, id)
            {
                joint.b.frame = shift * joint.b.frame;
                joint.b.frame.rotation = joint.b.frame.rotation.normalize();
                self.put(core, id, joint);
            }
        }
    }

    /// Takes the settings that a joint can change as it stands.
    fn retune(&mut self, core: &mut Core, id: EntityId, desc: &JointDesc) {
        let Some(joint) = self.get_mut(id).filter(|joint| !joint.broken) else { return };
        joint.expect_motor(core, desc.motor);
        (joint.motor, joint.bounds) = (desc.motor, Bounds::described(desc));
        joint.length = desc.length.unwrap_or(joint.first_distance);
        joint.stale = true;
        for body in joint.bodies() {
            core.wake(body);
        }
    }
}

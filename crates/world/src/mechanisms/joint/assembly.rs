//! Assemblies: dynamic bodies that are joined to each other, directly or not.

use std::collections::{BTreeMap, BTreeSet};

use lunge_scene::JointKind;

use super::{End, JointState, Joints};
use crate::EntityId;
use crate::core::Core;
use crate::engine::{Assembly, owner_of};

/// In metres: a rope with this much to spare bears nothing.
const SLACK: f32 = 0.01;

impl End {
    /// The most that one newton at this end can accelerate it, in 1/kg.
    pub(super) fn most_inverse_mass(&self, core: &Core) -> f32 {
        self.body.filter(|&id| core.is_dynamic(id)).map_or(0.0, |id| {
            let props = &core.state.bodies[id].mass_props;
            let arm = props.frame.inverse() * (self.frame.translation - props.center);
            1.0 / props.mass
                + ((crate::math::Vector::splat(arm.length_squared()) - arm * arm) / props.inertia).max_element()
        })
    }
}

impl JointState {
    pub(super) fn assembly<'a>(&self, core: &'a Core) -> Option<&'a Assembly> {
        self.bodies().find_map(|body| core.engine.assemblies.key_of(body)).map(|key| &core.engine.assemblies[key])
    }

    pub(super) fn is_slack(&self, core: &Core) -> bool {
        let has_spare = |[a, b]: [crate::math::Pose; 2]| a.translation.distance(b.translation) < self.length - SLACK;
        self.kind == JointKind::Rope && has_spare(self.frames(core))
    }
}

impl Core {
    /// The keys of the assemblies that have an awake body, sorted. A step passes over all the others.
    pub(crate) fn awake_assemblies(&self) -> Vec<EntityId> {
        if self.engine.assemblies.is_empty() {
            return Vec::new();
        }
        let active = self.engine.islands.active_bodies().map(|handle| owner_of(&self.engine.bodies[handle]));
        let mut keys = Vec::new();
        for id in active.chain(self.state.pushed.iter().copied()) {
            // An assembly's bodies mostly come one after another.
            keys.extend(self.engine.assemblies.key_of(id).filter(|key| keys.last() != Some(key) && self.is_awake(id)));
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

impl Joints {
    /// The joints of some assemblies and of the kinematic bodies that are driven in this step, in creation order.
    pub(super) fn joints_in(&self, core: &Core, assemblies: &[EntityId]) -> Vec<EntityId> {
        let driven = core.state.driven.iter().flat_map(|&body| self.attached_to(body));
        let mut ids: Vec<_> =
            assemblies.iter().flat_map(|&key| &core.engine.assemblies[key].joints).copied().chain(driven).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// The dynamic bodies and the joints that `first` is joined to, directly or not.
    pub fn assembly_of(
        &self,
        core: &Core,
        first: EntityId,
        seen: &mut BTreeSet<EntityId>,
    ) -> (Vec<EntityId>, BTreeSet<EntityId>) {
        let (mut bodies, mut joints) = (vec![first], BTreeSet::new());
        seen.insert(first);
        let mut next = 0;
        while let Some(&body) = bodies.get(next) {
            next += 1;
            for joint in self.attached_to(body).filter(|&joint| joints.insert(joint)) {
                bodies.extend(self.all[joint].bodies().filter(|&other| core.is_dynamic(other) && seen.insert(other)));
            }
        }
        (bodies, joints)
    }

    /// `first`, and then the dynamic bodies that are joined to it by anything but a slack rope.
    pub fn moved_with(&self, core: &Core, first: EntityId) -> Vec<EntityId> {
        let (mut bodies, mut seen, mut next) = (vec![first], BTreeSet::from([first]), 0);
        while let Some(&body) = bodies.get(next) {
            next += 1;
            let taut = self.attached_to(body).map(|id| &self.all[id]).filter(|joint| !joint.is_slack(core));
            bodies.extend(taut.flat_map(JointState::bodies).filter(|&id| core.is_dynamic(id) && seen.insert(id)));
        }
        bodies
    }

    /// For each joint, the mass beyond it as seen from `a` and from `b`, in kg. It is endless where that
    /// is held by something that cannot move, or comes round again in a loop.
    pub(super) fn masses_beyond(&self, core: &Core, first: EntityId, total: f32) -> BTreeMap<EntityId, [f32; 2]> {
        // A spanning tree: each body, the joint that it was reached by, and the place of the body before.
        let (mut tree, mut seen) = (vec![(first, None, 0)], BTreeSet::from([first]));
        let (mut beyond, mut anchors) = (BTreeMap::new(), Vec::new());
        while let Some(&(body, reached_by, _)) = tree.get(anchors.len()) {
            let mut held = 0;
            for id in self.attached_to(body).filter(|&id| Some(id) != reached_by) {
                match self.all[id].bodies().find(|&other| other != body && core.is_dynamic(other)) {
                    Some(other) if seen.insert(other) => tree.push((other, Some(id), anchors.len())),
                    _ => {
                        held += 1;
                        beyond.insert(id, [f32::INFINITY; 2]);
                    }
                }
            }
            anchors.push(held);
        }
        let all_anchors: u32 = anchors.iter().sum();
        let mut masses: Vec<_> = tree.iter().map(|&(body, ..)| core.state.bodies[body].mass_props.mass).collect();
        for (place, &(body, reached_by, before)) in tree.iter().enumerate().rev() {
            let Some(id) = reached_by else { break };
            let outer = if anchors[place] > 0 { f32::INFINITY } else { masses[place] };
            let inner = if anchors[place] < all_anchors { f32::INFINITY } else { total - masses[place] };
            beyond.insert(id, if self.all[id].a.body == Some(body) { [inner, outer] } else { [outer, inner] });
            masses[before] += masses[place];
            anchors[before] += anchors[place];
        }
        beyond
    }
}

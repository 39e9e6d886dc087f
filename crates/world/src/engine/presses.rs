//! What rapier's contacts gave in the last step, for many bodies at once.

use rapier3d::prelude::{ContactPair, RigidBodyHandle};
use rustc_hash::FxHashMap;

use super::Engine;
use crate::math::Vector;

/// A body's pairs are a linked list. Walking it takes about as long as reading this many pairs in a row.
const PAIRS_PER_WALK: usize = 16;

/// What one point of contact gave one body.
#[derive(Clone, Copy, Default)]
pub(crate) struct Press {
    /// Along the normal, in N·s.
    pub impulse: f32,
    /// Towards the body.
    pub normal: Vector,
    /// From its centre of mass.
    pub arm: Vector,
    /// The coefficient. Rapier does not tell what friction gave.
    pub friction: f32,
}

/// The presses on each of a list of bodies.
pub(crate) struct Presses {
    all: Vec<Press>,
    /// Where each body's begin, and then where the last one's end.
    starts: Vec<usize>,
}

impl Presses {
    /// By the body's place in the list. Their order depends on nothing but themselves, so neither does their sum.
    pub fn on(&self, place: usize) -> &[Press] {
        &self.all[self.starts[place]..self.starts[place + 1]]
    }

    fn sorted(found: &[(usize, Press)], bodies: usize) -> Self {
        let mut starts = vec![0; bodies + 1];
        found.iter().for_each(|&(place, _)| starts[place] += 1);
        (1..=bodies).for_each(|place| starts[place] += starts[place - 1]);
        let mut all = vec![Press::default(); found.len()];
        for &(place, press) in found {
            starts[place] -= 1;
            all[starts[place]] = press;
        }
        let rest = |press: &Press| {
            [press.arm, press.normal, Vector::splat(press.friction)].map(|part| part.to_array().map(f32::to_bits))
        };
        for ends in starts.windows(2) {
            all[ends[0]..ends[1]]
                .sort_unstable_by(|a, b| b.impulse.total_cmp(&a.impulse).then_with(|| rest(a).cmp(&rest(b))));
        }
        Self { all, starts }
    }
}

impl Engine {
    /// Leaves out those of a step that was taken again.
    pub fn presses_on(&self, bodies: &[RigidBodyHandle]) -> Presses {
        let mut found = Vec::with_capacity(4 * bodies.len());
        if self.narrow_phase.contact_graph().raw_graph().raw_edges().len() <= PAIRS_PER_WALK * bodies.len() {
            let places: FxHashMap<_, _> = bodies.iter().copied().zip(0..).collect();
            for pair in self.narrow_phase.contact_pairs() {
                self.add_presses(pair, |body| places.get(&body).copied(), &mut found);
            }
        } else {
            for (place, &own) in bodies.iter().enumerate() {
                for pair in self.pairs_of(own) {
                    self.add_presses(pair, |body| (body == own).then_some(place), &mut found);
                }
            }
        }
        Presses::sorted(&found, bodies.len())
    }

    #[inline]
    fn add_presses(
        &self,
        pair: &ContactPair,
        place_of: impl Fn(RigidBodyHandle) -> Option<usize>,
        found: &mut Vec<(usize, Press)>,
    ) {
        for manifold in pair.solver_manifolds() {
            let data = &manifold.data;
            if data.solver_contacts.is_empty() || !self.stands(pair) {
                continue;
            }
            let [first, second] = [data.rigid_body1, data.rigid_body2].map(|body| place_of(body?));
            for point in manifold.points.iter().map(|point| &point.data).filter(|point| point.impulse > 0.0) {
                let press = |normal, arm| Press { impulse: point.impulse, normal, arm, friction: data.friction };
                found.extend(first.map(|place| (place, press(-data.normal, point.solver_dp1))));
                found.extend(second.map(|place| (place, press(data.normal, point.solver_dp2))));
            }
        }
    }
}

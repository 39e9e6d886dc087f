//! One step of a chain.
//!
//! The pulls in all links are found at once from a tridiagonal system, so a chain is as stiff at its
//! far end as at its root and hangs as a true catenary. That is stable only while no point crosses a
//! good part of a link in one substep, so each chain takes as many as its speed and tension need. Past the most
//! that it may take, it is made too viscous to crack like a whip.

use lunge_scene::ChainDesc;
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};

use super::obstacle::Obstacle;
use super::{ChainState, layout};
use crate::math::{Vector, at_most};

const MOST_SUBSTEPS: f32 = 128.0;
/// Enough to make a thousand points move as one.
const MOST_VISCOSITY: f32 = 1e6;
/// The share of a link's length that the solver leaves as error.
pub(super) const TOLERANCE: f32 = 2e-3;
/// The share that tells of a chain which obstacles keep from its length.
pub(super) const SNAGGED: f32 = 0.1;
/// The shares of its length by which a link may push its ends apart, and pull them together, in a substep while the chain
/// touches something. One that is pressed straight on a surface, or snagged, would ask for more without end.
const PULLS_AT_A_TOUCH: [f32; 2] = [-0.1, 2.0];
/// In 1/s: how quickly a point on a surface takes up its motion, and a zigzag between neighbours dies away.
const SURFACE_DRAG: f32 = 12.0;
const BENDING_DRAG: f32 = 20.0;

#[derive(Default)]
pub(super) struct Workspace {
    before: Vec<Vector>,
    links: Vec<Link>,
    carries: Vec<f32>,
    /// For each point; empty while none touches anything.
    touches: Vec<Touch>,
}

/// What a point rests against. The normal is zero if nothing.
#[derive(Clone, Copy, Default)]
struct Touch {
    normal: Vector,
    /// How far its surface moved in the step, and how far it has pushed the point in this substep.
    travel: Vector,
    push: f32,
}

impl Touch {
    /// What is left of a move once the surface has taken up its part. A surface cannot pull, and lets go instead.
    fn resist(&mut self, by: Vector) -> Vector {
        let (normal, taken) = (self.normal, by.dot(self.normal).min(self.push));
        self.push -= taken;
        if self.push <= 0.0 {
            *self = Self::default();
        }
        by - normal * taken
    }
}

#[derive(Clone, Copy, Default)]
struct Link {
    /// As the substep began.
    direction: Vector,
    /// Its row of the factored system.
    inverse_pivot: f32,
    carry: f32,
    /// How far it pulls its ends together: in this pass, and in the whole substep.
    pull: f32,
    total_pull: f32,
}

pub(super) struct Step<'a> {
    pub desc: &'a ChainDesc,
    /// Where the pinned points must be by the end.
    pub start: Vector,
    pub end: Option<Vector>,
    pub gravity: Vector,
    pub dt: f32,
    pub max_speed: f32,
}

fn greatest(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(0.0, |most, value| if value > most { value } else { most })
}

/// The greatest error in a link's length, as a share of it.
pub(super) fn stretch(points: &[Vector], link: f32) -> f32 {
    greatest(points.windows(2).map(|pair| (pair[0].distance_squared(pair[1]) - link * link).abs()))
        / (2.0 * link * link)
}

/// Twice the kinetic energy of the points against the first, for each unit of a point's mass.
fn energy(velocities: &[Vector]) -> f32 {
    velocities.iter().map(|velocity| velocity.distance_squared(velocities[0])).sum()
}

/// Evens out the velocities of the points from 1 to before `end`, by one implicit step of diffusion.
fn smooth(velocities: &mut [Vector], end: usize, viscosity: f32, carries: &mut Vec<f32>) {
    carries.clear();
    carries.push(0.0);
    for index in 1..end {
        let ahead = if index + 1 < velocities.len() { viscosity } else { 0.0 };
        let pivot = 1.0 + viscosity * (1.0 - carries[index - 1]) + ahead;
        velocities[index] = (velocities[index] + velocities[index - 1] * viscosity) / pivot;
        carries.push(ahead / pivot);
    }
    for index in (1..end.min(velocities.len() - 1)).rev() {
        velocities[index] += velocities[index + 1] * carries[index];
    }
}

impl Step<'_> {
    /// All the space that the chain could get to in this step.
    pub fn reach(&self, chain: &ChainState) -> Aabb {
        let time = self.dt * self.desc.time_scale;
        let pushed =
            greatest(chain.accelerations.iter().map(|push| push.length_squared())).sqrt() + self.gravity.length();
        let speed = greatest(chain.velocities.iter().map(|velocity| velocity.length_squared())).sqrt() + pushed * time;
        let dragged = self.start.distance(chain.points[0])
            + self.end.map_or(0.0, |end| end.distance(chain.points[chain.points.len() - 1]));
        let bounds = Aabb::from_points(chain.points.iter().copied().chain([self.start]));
        bounds.loosened(
            (2.0 * (speed * time + dragged)).min(2.0 * chain.length)
                + self.desc.radius
                + chain.length / chain.points.len() as f32,
        )
    }

    pub fn run(&self, chain: &mut ChainState, obstacles: &[Obstacle], workspace: &mut Workspace) {
        let last = chain.points.len() - 1;
        let link = chain.link_length();
        // No chain could follow a jump of many times its length in one step; it arrives as it hung.
        let jump = self.start - chain.points[0];
        if jump.length() > (4.0 * chain.length).max(100.0 * self.dt) && self.end.is_none() {
            chain.points.iter_mut().for_each(|point| *point += jump);
        }
        let is_taut = self.end.is_some_and(|end| end.distance(self.start) >= chain.length * 0.9998);
        let time = self.dt * self.desc.time_scale;
        if time > 0.0 && !is_taut {
            self.simulate(chain, obstacles, workspace, link, time);
        }
        chain.accelerations.clear();
        chain.points[0] = self.start;
        chain.points[last] = self.end.unwrap_or(chain.points[last]);

        let mender = chain.mender(obstacles, self.gravity);
        if is_taut || !chain.points.iter().sum::<Vector>().is_finite() {
            chain.points[last] =
                self.end.unwrap_or(self.start + self.gravity.normalize_or(Vector::NEG_Y) * chain.length);
            layout::straighten(&mut chain.points);
            chain.velocities.fill(Vector::ZERO);
            chain.tension = 0.0;
            mender.eject_all(&mut chain.points);
        } else {
            if time == 0.0 {
                mender.eject_all(&mut chain.points);
            }
            // A violent step leaves some stretch.
            mender.mend(&mut chain.points);
        }
    }

    fn simulate(
        &self,
        chain: &mut ChainState,
        obstacles: &[Obstacle],
        workspace: &mut Workspace,
        link: f32,
        time: f32,
    ) {
        let last = chain.points.len() - 1;
        let free = 1..last + usize::from(self.end.is_none());
        chain.velocities[0] = (self.start - chain.points[0]) / time;
        if let Some(end) = self.end {
            chain.velocities[last] = (end - chain.points[last]) / time;
        }
        let hardest_push = greatest(chain.accelerations.iter().map(|push| push.length_squared())).sqrt();
        let (mut left, top_speed) = (time, self.max_speed / self.desc.time_scale);
        while left > 0.0 {
            let swing = greatest(chain.velocities.windows(2).map(|pair| pair[0].distance_squared(pair[1]))).sqrt();
            let needed = (swing / (0.25 * link)).max((chain.tension.max(hardest_push) / (0.6 * link)).sqrt());
            let rate = needed.min(MOST_SUBSTEPS / time);
            if needed > rate {
                let viscosity = ((needed / rate).powi(2) - 1.0).min(MOST_VISCOSITY);
                smooth(&mut chain.velocities, free.end, viscosity, &mut workspace.carries);
            }
            let substeps = (left * rate).ceil().max(1.0);
            let substep = left / substeps;
            left = if substeps == 1.0 { 0.0 } else { left - substep };

            workspace.before.clone_from(&chain.points);
            self.coast(chain, free.clone(), substep);
            self.pull_links(&mut chain.points, obstacles, workspace, link, [substep / time, left / time]);
            chain.tension = greatest(workspace.links.iter().map(|link| link.total_pull)) / (substep * substep);
            // Only the pulls are read from positions, whose rounding would swallow a short substep's gravity.
            let is_wild = needed > rate || (!workspace.touches.is_empty() && stretch(&chain.points, link) > SNAGGED);
            let coasting = if is_wild { energy(&chain.velocities) } else { f32::MAX };
            for index in free.clone() {
                let (coasted, velocity) =
                    (workspace.before[index] + chain.velocities[index] * substep, &mut chain.velocities[index]);
                *velocity = at_most(*velocity + (chain.points[index] - coasted) / substep, top_speed);
            }
            if is_wild && energy(&chain.velocities) > coasting {
                let (share, root) = ((coasting / energy(&chain.velocities)).sqrt(), chain.velocities[0]);
                chain.velocities[free.clone()].iter_mut().for_each(|velocity| *velocity = root.lerp(*velocity, share));
            }
            for (index, &Touch { normal, travel, .. }) in
                workspace.touches.iter().enumerate().filter(|(_, touch)| touch.push > 0.0)
            {
                // Being pushed out is no reason to fly off: it leaves with the surface's own speed.
                let sliding = (chain.velocities[index] - travel / time).reject_from_normalized(normal);
                chain.velocities[index] = travel / time + sliding / (1.0 + SURFACE_DRAG * substep);
            }
        }
        chain.velocities.iter_mut().for_each(|velocity| *velocity = at_most(*velocity, top_speed));
    }

    /// Moves every point as if there were no links.
    fn coast(&self, chain: &mut ChainState, free: std::ops::Range<usize>, substep: f32) {
        let (kept, smoothing) = (1.0 / (1.0 + self.desc.damping * substep), (BENDING_DRAG * substep).min(0.5) / 2.0);
        let velocities = &mut chain.velocities;
        let mut behind = velocities[0];
        for index in free {
            let own = velocities[index];
            let zigzag = velocities.get(index + 1).map_or(Vector::ZERO, |&ahead| behind + ahead - 2.0 * own);
            let pushed = self.gravity + chain.accelerations.get(index).copied().unwrap_or_default();
            velocities[index] = (own + zigzag * smoothing) * kept + pushed * substep;
            behind = own;
        }
        chain.points.iter_mut().zip(velocities).for_each(|(point, velocity)| *point += *velocity * substep);
    }

    /// Brings the links back to length and the points out of obstacles, in a `share` of the step after which `early` is to come.
    fn pull_links(
        &self,
        points: &mut [Vector],
        obstacles: &[Obstacle],
        workspace: &mut Workspace,
        length: f32,
        [share, early]: [f32; 2],
    ) {
        let last = points.len() - 1;
        workspace.links.clear();
        let directions = workspace.before.windows(2).map(|pair| (pair[1] - pair[0]) / length);
        workspace.links.extend(directions.map(|direction| Link { direction, ..Link::default() }));
        workspace.touches.clear();
        for pass in 0..8 {
            if pass == 0 || !workspace.touches.is_empty() {
                self.factor(workspace);
            }
            let Workspace { before, links, touches, .. } = &mut *workspace;
            let mut carried = 0.0;
            for (link, pair) in links.iter_mut().zip(points.windows(2)) {
                let error = ((pair[0].distance_squared(pair[1]) - length * length) / (2.0 * length)).min(length);
                carried = error - link.carry * carried;
                link.pull = carried;
            }
            let [least, most] =
                if touches.is_empty() { [f32::MIN, f32::MAX] } else { PULLS_AT_A_TOUCH.map(|share| share * length) };
            let (mut below, mut from_below) = (0.0, Vector::ZERO);
            for (index, link) in links.iter_mut().enumerate().rev() {
                link.pull =
                    (link.pull * link.inverse_pivot - below).max(least - link.total_pull).min(most - link.total_pull);
                link.total_pull += link.pull;
                below = link.carry * link.pull;
                let by = (from_below - link.direction * link.pull) * self.mobility(index + 1, last);
                points[index + 1] += touches.get_mut(index + 1).map_or(by, |touch| touch.resist(by));
                from_below = link.direction * link.pull;
            }
            let mut met_something = false;
            for obstacle in obstacles {
                for index in obstacle.points.clone() {
                    let inside = points[index];
                    if let Some(normal) = obstacle.eject(before[index], &mut points[index], early) {
                        touches.resize(last + 1, Touch::default());
                        let push = touches[index].push + inside.distance(points[index]).max(f32::MIN_POSITIVE);
                        let travel = obstacle.carry(normal);
                        if touches[index].push == 0.0 {
                            met_something = true;
                            points[index] +=
                                obstacle.grip(points[index] - before[index] - travel * share, normal, push);
                        }
                        touches[index] = Touch { normal, travel, push };
                    }
                }
            }
            // The error that a new touch leaves, however small, would come back as shaking.
            let is_settled = !(met_something && pass < 3) && stretch(points, length) < TOLERANCE;
            // With no surfaces to find, what four passes leave is a whip crack, which more would only make worse.
            if is_settled || (pass >= 3 && touches.is_empty()) {
                break;
            }
        }
    }

    /// 0 for a pinned point, else 1.
    fn mobility(&self, index: usize, last: usize) -> f32 {
        f32::from(index > 0 && (index < last || self.end.is_none()))
    }

    /// Factors the system of pulls, in which a point on a surface can only slide.
    fn factor(&self, Workspace { links, touches, .. }: &mut Workspace) {
        let last = links.len();
        // Not quite all is taken off, so that a link wedged between two surfaces stays solvable.
        let response = |index: usize, pull: Vector| {
            let resisted = touches.get(index).map_or(Vector::ZERO, |touch| touch.normal * touch.normal.dot(pull));
            (pull - 0.99 * resisted) * self.mobility(index, last)
        };
        // This keeps one that is held at both ends and nearly straight solvable, but would let a long free one bounce.
        let give = if self.end.is_some() || !touches.is_empty() { 1e-5 } else { 1e-9 };
        let mut above = Link::default();
        for (index, link) in links.iter_mut().enumerate() {
            let [near, far] = [index, index + 1].map(|point| response(point, link.direction));
            let coupling = -near.dot(above.direction);
            link.carry = coupling * above.inverse_pivot;
            link.inverse_pivot = 1.0 / ((near + far).dot(link.direction) + give - link.carry * coupling);
            above = *link;
        }
    }
}

//! A hit that passes through balls that touch, as in Newton's cradle, the break at pool, or two that are dropped together.
//!
//! Stopped all at once, they would bounce as one block. Really the blow reaches each in turn.

use super::cluster::Cluster;
use super::link::Phase;
use super::row::ContactRows;
use super::solver::solve;

/// Each moves the blow on by one ball. Whatever still closes after these is stopped all at once.
const MOST_ROUNDS: usize = 64;

impl Cluster<'_> {
    /// Lets the balls that close faster than `least` m/s bounce, then those that this sets closing, and so on.
    /// `time` is the length of the coming leg.
    pub(super) fn pass_hit_along(&mut self, least: f64, time: f64) {
        if self.points.len() < 2 || !self.points.iter().any(|point| point.bouncing_balls == 2) {
            return;
        }
        let places: Vec<_> = (0..self.points.len()).filter(|&at| self.points[at].bouncing_balls > 0).collect();
        for _ in 0..MOST_ROUNDS {
            let closing: Vec<_> =
                places.iter().copied().filter(|&at| -self.contacts[at].normal.speed(&self.bodies) > least).collect();
            if closing.is_empty() {
                break;
            }
            let mut rows: Vec<ContactRows> = closing.iter().map(|&at| self.contacts[at].clone()).collect();
            for (rows, &at) in rows.iter_mut().zip(&closing) {
                self.points[at].hardest = self.points[at].hardest.max(-rows.normal.speed(&self.bodies));
                rows.restart(0.0);
            }
            // First to a stop, and then apart by their share of that.
            for _ in 0..2 {
                let mut joints = self.joint_rows(Phase::Impact(time), &self.bodies);
                solve(&mut self.bodies, &mut joints, &mut rows, true);
                for (rows, &at) in rows.iter_mut().zip(&closing) {
                    let bounce = self.points[at].restitution * rows.normal.impulse;
                    self.points[at].impact += rows.impulse();
                    rows.restart(0.0);
                    rows.normal.bounds[0] = bounce;
                }
            }
        }
        for (rows, point) in self.contacts.iter().zip(&mut self.points) {
            point.closing = -rows.normal.speed(&self.bodies);
        }
    }
}

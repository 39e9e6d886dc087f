//! How round a shape is where it touches.

use super::{DPose3, DVec3, Region, Solid};

/// In radians from the contact's normal: where the surface is measured from, which is past any face that it lies on, and up to.
/// So a barrel of many staves is round, and a die of twenty faces is not.
const SPAN: [f64; 2] = [0.035, 0.35];

impl Solid<'_> {
    /// In metres, and at most `most`: the radius that it rolls on about a unit `axis`, at a point where its surface faces
    /// `outwards`. It is zero on a face, an edge or a corner.
    pub fn rolling_radius(&self, pose: &DPose3, point: DVec3, [outwards, axis]: [DVec3; 2], most: f64) -> f64 {
        let [outwards, ahead] = [outwards, axis.cross(outwards)].map(|direction| pose.rotation.inverse() * direction);
        let region = Region::around([pose.inverse_transform_point(point); 2], most / 2.0);
        let radius_towards = |side: DVec3| {
            let [near, far] = SPAN.map(|angle| outwards * libm::cos(angle) + side * libm::sin(angle));
            let (mut reaches, mut outermost) = ([f64::MIN; 2], DVec3::ZERO);
            self.each_piece(&region, |piece| {
                if piece.reach(near) > reaches[0] {
                    (reaches[0], outermost) = (piece.reach(near), piece.support(near) + near * piece.rounding);
                }
                reaches[1] = reaches[1].max(piece.reach(far));
            });
            (reaches[1] - outermost.dot(far)) / (1.0 - libm::cos(SPAN[1] - SPAN[0]))
        };
        let [ahead, behind] = [ahead, -ahead].map(radius_towards);
        // A face on one side of an edge does not make that round.
        ahead.midpoint(behind).min(2.0 * ahead.min(behind)).min(most).max(0.0)
    }
}

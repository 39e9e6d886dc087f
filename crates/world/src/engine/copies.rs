//! Giving rapier a pair's patches several times over, for [`firming`](super::firming) and for taut chains.

use rapier3d::prelude::ContactManifold;

/// In metres. A thin body has patches with all that is within a centimetre.
const BEARING: f64 = 1e-3;

/// Whether a patch with these gaps is of one face on another. Only that is stiffened in a stack: a point or an edge that is pinched
/// turns within the step, and stiff springs on its old levers would fire it out.
pub(super) fn lies_flat(gaps: impl Iterator<Item = f64>) -> bool {
    gaps.filter(|&gap| gap < BEARING).count() >= 3
}

/// How many times a pair has each of its patches. Rapier keeps that for us, as the number of a part that it does not read.
#[inline]
pub(super) fn copies_in(manifolds: &[ContactManifold]) -> u8 {
    manifolds.first().filter(|first| !first.points.is_empty()).map_or(1, |first| first.subshape2 as u8 + 1)
}

/// Fills the manifolds with copies of the first few, which share their load. Each had the friction of one of `before` copies.
pub(super) fn copy_patches(manifolds: &mut [ContactManifold], patches: usize, [before, copies]: [u8; 2]) {
    let (originals, rest) = manifolds[..patches * usize::from(copies)].split_at_mut(patches);
    let [share, of_friction] = [1.0, f32::from(before)].map(|whole| whole / f32::from(copies));
    for original in originals.iter_mut() {
        original.subshape2 = u32::from(copies - 1);
        for point in original.points.iter_mut().map(|point| &mut point.data) {
            (point.impulse, point.warmstart_impulse) = (point.impulse * share, point.warmstart_impulse * share);
            point.warmstart_tangent_world *= of_friction;
            point.warmstart_twist_impulse *= of_friction;
        }
    }
    for (copy, original) in rest.iter_mut().zip(originals.iter().cycle()) {
        (copy.local_n1, copy.local_n2) = (original.local_n1, original.local_n2);
        copy.data.user_data = original.data.user_data;
        copy.points.clone_from(&original.points);
    }
}

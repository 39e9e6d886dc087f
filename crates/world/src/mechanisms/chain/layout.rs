//! Moving a chain's points, without any dynamics, until its links have their length.

use crate::math::Vector;

/// Moves `point` to `distance` from `from`.
#[inline]
pub(super) fn drawn_to(from: Vector, point: Vector, distance: f32) -> Vector {
    from + (point - from).normalize_or(Vector::NEG_Y) * distance
}

pub(super) fn straighten(points: &mut [Vector]) {
    let (start, end, links) = (points[0], points[points.len() - 1], (points.len() - 1) as f32);
    let last = points.len() - 1;
    points[..last].iter_mut().enumerate().for_each(|(index, point)| *point = start.lerp(end, index as f32 / links));
}

/// One sweep each way between two fixed ends.
pub(super) fn even_out(points: &mut [Vector], link: f32) {
    let last = points.len() - 1;
    (1..last).rev().for_each(|index| points[index] = drawn_to(points[index + 1], points[index], link));
    (1..last).for_each(|index| points[index] = drawn_to(points[index - 1], points[index], link));
}

/// Gives the chain a new length, keeping its shape as far as it can. Slack between two fixed ends sags towards `down`.
pub(super) fn fit(points: &mut [Vector], length: f32, end_is_fixed: bool, down: Vector) {
    let last = points.len() - 1;
    let link = length / last as f32;
    if !end_is_fixed {
        let mut was = points[0];
        for index in 1..=last {
            let direction = (points[index] - std::mem::replace(&mut was, points[index])).normalize_or(Vector::NEG_Y);
            points[index] = points[index - 1] + direction * link;
        }
        return;
    }
    let chord = points[last] - points[0];
    if chord.length() >= length {
        return straighten(points);
    }
    // The bow that it already has, plus a little sag in case it has none, scaled until the length is right.
    let along = chord.normalize_or(Vector::X);
    let sideways = down.reject_from_normalized(along).try_normalize().unwrap_or_else(|| along.any_orthonormal_vector());
    let on_chord = |index: usize| points[0] + chord * (index as f32 / last as f32);
    let sag = |index: usize| sideways * (1e-3 * length * (index * (last - index)) as f32 / (last * last) as f32);
    let bows: Vec<_> =
        (0..=last).map(|index| (on_chord(index), points[index] - on_chord(index) + sag(index))).collect();
    let at = |index: usize, scale: f32| bows[index].0 + bows[index].1 * scale;
    let (mut too_short, mut too_long) = (0.0, 4096.0);
    for _ in 0..28 {
        let scale = (too_short + too_long) / 2.0;
        let measured: f32 = (0..last).map(|index| at(index, scale).distance(at(index + 1, scale))).sum();
        *(if measured < length { &mut too_short } else { &mut too_long }) = scale;
    }
    // Walk that curve in equal strides, then mend what cutting its corners lost.
    let (mut index, mut walked) = (0, 0.0);
    for (number, point) in points[..last].iter_mut().enumerate().skip(1) {
        let mut stride = at(index, too_long).distance(at(index + 1, too_long));
        while walked + stride < number as f32 * link && index + 1 < last {
            (index, walked) = (index + 1, walked + stride);
            stride = at(index, too_long).distance(at(index + 1, too_long));
        }
        *point = at(index, too_long)
            .lerp(at(index + 1, too_long), ((number as f32 * link - walked) / stride.max(1e-12)).min(1.0));
    }
    (0..16).for_each(|_| even_out(points, link));
}

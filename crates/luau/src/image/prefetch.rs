//! Physics has just filled the processor's cache, so a walk or a rebuilding would spend most of its time waiting for memory.

/// Asks for some cache lines from `start` on, which need not be valid.
#[inline(always)]
pub(super) fn prefetch<T>(start: *const T, lines: usize) {
    for line in 0..lines {
        branches::prefetch_read_data::<T, 0>(start.wrapping_byte_add(64 * line));
    }
}

/// Asks for some that will soon be written, as a list grows.
#[inline(always)]
pub(super) fn prefetch_past<T>(list: &[T], lines: usize) {
    prefetch(list.as_ptr_range().end.wrapping_byte_add(256 * lines), lines);
}

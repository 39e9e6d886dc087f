//! Physics has just filled the processor's cache, so a walk or a rebuilding would spend most of its time waiting for memory.

/// Asks for some cache lines from `start` on, which need not be valid.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn prefetch<T>(start: *const T, lines: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..lines {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every such processor has SSE, and a prefetch cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.cast::<i8>().wrapping_add(64 * line)) };
    }
}

/// Asks for some that will soon be written, as a list grows.
#[inline(always)]
pub(super) fn prefetch_past<T>(list: &[T], lines: usize) {
    prefetch(list.as_ptr_range().end.wrapping_byte_add(256 * lines), lines);
}

//! Asking for memory before it is read. A pass over thousands of bodies would spend most of its time waiting for it.

/// How many items' worth of work it takes for memory to answer.
const AHEAD: usize = 6;
const CACHE_LINE: usize = 64;

/// Asks for what lies a few items on from this one, if anything does. Passes go mostly in the order of their arrays.
#[inline(always)]
pub(crate) fn prefetch_ahead<T>(item: &T) {
    let ahead = std::ptr::from_ref(item).wrapping_add(AHEAD);
    for line in 0..=size_of::<T>() / CACHE_LINE {
        branches::prefetch_read_data::<T, 0>(ahead.wrapping_byte_add(line * CACHE_LINE));
    }
}

/// Asks for a few items that will be needed after some other work.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T]) {
    for line in 0..=size_of_val(items) / CACHE_LINE {
        branches::prefetch_read_data::<T, 0>(items.as_ptr().wrapping_byte_add(line * CACHE_LINE));
    }
}

//! The engine as a snapshot keeps it.
//!
//! Rapier keeps each body, contact and island in small allocations of its own, and making and freeing copies of those takes
//! twice as long as writing them into one buffer. Colliders are cloned, so that their shapes are shared.

use std::io;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use rapier3d::prelude::NarrowPhase;
use serde::Serialize;

use super::Engine;
use super::dispatcher::Dispatcher;

pub(crate) struct PackedEngine {
    /// With no bodies, islands, pairs or contacts.
    rest: Engine,
    /// It may go on past what was written.
    bytes: Vec<u8>,
    home: Weak<Mutex<Vec<u8>>>,
}

/// The buffer of the snapshot that was dropped last, for the next one. A new one has to be measured and cleared first.
#[derive(Default)]
pub(crate) struct SpareBuffer(Arc<Mutex<Vec<u8>>>);

impl Drop for PackedEngine {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade() {
            *home.lock().unwrap_or_else(PoisonError::into_inner) = std::mem::take(&mut self.bytes);
        }
    }
}

impl SpareBuffer {
    fn filled_with(&self, value: &impl Serialize) -> Vec<u8> {
        let mut buffer = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        loop {
            let mut total = 0;
            bincode::serialize_into(Writer { buffer: &mut buffer, length: 0, total: &mut total }, value)
                .expect("it is plain data");
            if (total..=total + total / 4).contains(&buffer.len()) {
                return buffer;
            }
            // With room for a few more contacts.
            buffer = vec![0; total + total / 16];
        }
    }
}

/// It only counts what does not fit in its buffer. With a `Vec` as the writer, a snapshot takes half as long again.
struct Writer<'a> {
    buffer: &'a mut [u8],
    length: usize,
    /// Set at the end. A count behind a reference would go to memory after every field.
    total: &'a mut usize,
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        *self.total = self.length;
    }
}

impl io::Write for Writer<'_> {
    #[inline(always)]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.buffer.len().checked_sub(bytes.len()).is_some_and(|last| self.length <= last) {
            self.buffer[self.length..][..bytes.len()].copy_from_slice(bytes);
        }
        self.length += bytes.len();
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Engine {
    pub fn pack(&self, spare: &SpareBuffer) -> PackedEngine {
        let Self {
            bodies,
            islands,
            narrow_phase,
            colliders,
            joints,
            broad_phase,
            ground,
            pending_removal,
            loaded,
            moved,
            assemblies,
            stale_in_assemblies,
            scenery,
            borne,
            lively_surfaces,
            tracks,
            retraced,
            fine_contacts,
        } = self;
        let bytes = spare.filled_with(&(bodies, islands, broad_phase, narrow_phase));
        let rest = Self {
            bodies: Default::default(),
            islands: Default::default(),
            narrow_phase: NarrowPhase::new(),
            colliders: colliders.clone(),
            joints: joints.clone(),
            broad_phase: Default::default(),
            ground: *ground,
            pending_removal: pending_removal.clone(),
            loaded: loaded.clone(),
            moved: moved.clone(),
            assemblies: assemblies.clone(),
            stale_in_assemblies: stale_in_assemblies.clone(),
            scenery: scenery.clone(),
            borne: borne.clone(),
            lively_surfaces: *lively_surfaces,
            tracks: tracks.clone(),
            retraced: retraced.clone(),
            fine_contacts: fine_contacts.clone(),
        };
        PackedEngine { rest, bytes, home: Arc::downgrade(&spare.0) }
    }
}

impl PackedEngine {
    pub fn unpack(&self) -> Engine {
        let mut engine = self.rest.clone();
        (engine.bodies, engine.islands, engine.broad_phase, engine.narrow_phase) =
            bincode::deserialize(&self.bytes).expect("`pack` wrote them");
        // Rapier leaves it out.
        engine.narrow_phase.set_query_dispatcher(Dispatcher::default());
        engine
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_snapshot_lends_its_buffer_to_the_next() {
        let (engine, spare) = (Engine::new(), SpareBuffer::default());
        let first = engine.pack(&spare).bytes.as_ptr();
        let (second, third) = (engine.pack(&spare), engine.pack(&spare));
        assert_eq!(second.bytes.as_ptr(), first);
        assert_ne!(third.bytes.as_ptr(), first);
    }

    #[test]
    fn a_buffer_follows_a_world_that_grows_and_shrinks() {
        let spare = SpareBuffer::default();
        for count in [1000_u32, 1010, 100_000, 10] {
            let numbers: Vec<_> = (0..count).collect();
            let buffer = spare.filled_with(&numbers);
            assert_eq!(bincode::deserialize::<Vec<u32>>(&buffer).unwrap(), numbers);
            assert!(buffer.capacity() < 2 * size_of_val(&*numbers));
            *spare.0.lock().unwrap() = buffer;
        }
    }
}

//! The engine as a snapshot keeps it.
//!
//! Rapier keeps each body, contact and island in small allocations of its own, and making and freeing copies of those takes
//! twice as long as writing them into one buffer. Colliders are cloned, so that their shapes are shared.

mod reader;
mod writer;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use rapier3d::prelude::NarrowPhase;
use serde::Serialize;

use super::Engine;
use super::dispatcher::Dispatcher;

/// In bytes: more than the writer, or the reader, asks for beyond what it uses.
const SPARE_ROOM: usize = 64 * writer::FIELD_ROOM;

pub(crate) struct PackedEngine {
    /// With no bodies, islands, pairs or contacts.
    rest: Engine,
    /// It goes on past what was written.
    bytes: Vec<u8>,
    home: Weak<Mutex<Vec<u8>>>,
}

/// The buffer of the snapshot that was dropped last, for the next one. A new one has to be cleared first.
#[derive(Default)]
pub(crate) struct SpareBuffer {
    buffer: Arc<Mutex<Vec<u8>>>,
    /// In bytes: what the last snapshot needed.
    last_length: AtomicUsize,
}

impl Drop for PackedEngine {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade() {
            *home.lock().unwrap_or_else(PoisonError::into_inner) = std::mem::take(&mut self.bytes);
        }
    }
}

impl SpareBuffer {
    fn filled_with(&self, value: &impl Serialize) -> Vec<u8> {
        // With room for a few more contacts.
        let ample = |length: usize| length + length / 16 + SPARE_ROOM;
        let mut buffer = std::mem::take(&mut *self.buffer.lock().unwrap_or_else(PoisonError::into_inner));
        let length = loop {
            let usable = buffer.len().saturating_sub(SPARE_ROOM);
            match writer::write(value, &mut buffer[..usable]) {
                Ok(length) => break length,
                Err(writer::Full) => {
                    let likely = ample(self.last_length.load(Ordering::Relaxed) + SPARE_ROOM);
                    buffer = vec![0; likely.max(2 * buffer.len())];
                }
            }
        };
        if buffer.len() > ample(length + length / 4 + SPARE_ROOM) {
            buffer.truncate(ample(length + SPARE_ROOM));
            buffer.shrink_to_fit();
        }
        self.last_length.store(length, Ordering::Relaxed);
        buffer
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
            is_rebuilt,
            scenery,
            borne,
            lively_surfaces,
            tracks,
            with_ccd,
            has_firmed,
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
            is_rebuilt: *is_rebuilt,
            scenery: scenery.clone(),
            borne: borne.clone(),
            lively_surfaces: *lively_surfaces,
            tracks: tracks.clone(),
            with_ccd: with_ccd.clone(),
            has_firmed: *has_firmed,
            retraced: retraced.clone(),
            fine_contacts: fine_contacts.clone(),
        };
        PackedEngine { rest, bytes, home: Arc::downgrade(&spare.buffer) }
    }
}

impl PackedEngine {
    pub fn unpack(&self) -> Engine {
        let mut engine = self.rest.clone();
        (engine.bodies, engine.islands, engine.broad_phase, engine.narrow_phase) = reader::read(&self.bytes);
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
    fn every_form_of_data_comes_back() {
        #[derive(Debug, PartialEq, Serialize, serde::Deserialize)]
        enum Form {
            Unit,
            Newtype(u128),
            Tuple(i8, f64),
            Struct { flag: bool, parts: [f32; 3] },
        }
        let forms = vec![
            Some(Form::Unit),
            None,
            Some(Form::Newtype(u128::MAX - 1)),
            Some(Form::Tuple(-3, 0.1)),
            Some(Form::Struct { flag: true, parts: [1.0, -2.5, f32::MAX] }),
        ];
        let value = (std::collections::BTreeMap::from([(7_u16, forms), (9, Vec::new())]), usize::MAX, -5_i16);
        assert_eq!(value, reader::read(&SpareBuffer::default().filled_with(&value)));
    }

    #[test]
    fn a_buffer_follows_a_world_that_grows_and_shrinks() {
        let spare = SpareBuffer::default();
        for count in [1000_u32, 1010, 100_000, 10] {
            let numbers: Vec<_> = (0..count).collect();
            let buffer = spare.filled_with(&numbers);
            assert_eq!(reader::read::<Vec<u32>>(&buffer), numbers);
            assert!(buffer.capacity() < 2 * size_of_val(&*numbers) + 3 * SPARE_ROOM);
            *spare.buffer.lock().unwrap() = buffer;
        }
    }
}

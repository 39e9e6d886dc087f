//! Random streams. Written out here because a seed must give the same numbers in every release.

use lunge_world::Stored;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// SplitMix64: its whole state is one number.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stream(u64);

impl Stream {
    pub fn new(seed: u64) -> Self {
        Self(derive(seed, b"stream"))
    }

    /// From 0 up to, but not including, 1.
    pub fn fraction(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) >> 11) as f64 / (1_u64 << 53) as f64
    }
}

impl Stored<Stream> for u64 {
    fn store(stream: &Stream) -> Self {
        stream.0
    }

    fn restore(self) -> Stream {
        Stream(self)
    }
}

/// A seed for something that belongs to `parent` and is told apart by `label`.
pub fn derive(parent: u64, label: &[u8]) -> u64 {
    xxh3_64_with_seed(label, parent)
}

//! The hash of a trace.

use std::hash::Hasher;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Events are hashed as many short pieces, and a streaming hasher would spend its time buffering them.
#[derive(Default)]
pub struct Digest(u64);

impl Hasher for Digest {
    fn finish(&self) -> u64 {
        xxh3_64_with_seed(&[], self.0)
    }

    fn write(&mut self, bytes: &[u8]) {
        self.write_u64(xxh3_64_with_seed(bytes, 0));
    }

    /// One-to-one in the state and in the number, so a single difference is never lost.
    fn write_u64(&mut self, number: u64) {
        self.0 = (self.0.rotate_left(29) ^ number).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
    }

    fn write_u8(&mut self, number: u8) {
        self.write_u64(number.into());
    }

    fn write_u32(&mut self, number: u32) {
        self.write_u64(number.into());
    }

    fn write_usize(&mut self, number: usize) {
        self.write_u64(number as u64);
    }
}

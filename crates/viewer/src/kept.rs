//! A list that keeps its newest entries and counts the rest.

use std::collections::VecDeque;

#[derive(Clone, Debug)]
pub(crate) struct Kept<T> {
    /// Each with its size in bytes, oldest first.
    entries: VecDeque<(T, usize)>,
    bytes: usize,
    dropped: u64,
    most_entries: usize,
    most_bytes: usize,
}

impl<T> Kept<T> {
    pub fn new(most_entries: usize, most_bytes: usize) -> Self {
        Self { entries: VecDeque::new(), bytes: 0, dropped: 0, most_entries, most_bytes }
    }

    pub fn push(&mut self, entry: T, bytes: usize) {
        self.entries.push_back((entry, bytes));
        self.bytes += bytes;
        while self.entries.len() > self.most_entries || self.bytes > self.most_bytes {
            self.bytes -= self.entries.pop_front().map_or(0, |(_, bytes)| bytes);
            self.dropped += 1;
        }
    }

    /// Takes entries back as if they had never been pushed.
    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.entries.retain(|(entry, _)| keep(entry));
        self.bytes = self.entries.iter().map(|(_, bytes)| bytes).sum();
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.entries.iter().map(|(entry, _)| entry)
    }

    pub fn dropped(&self) -> u64 {
        self.dropped
    }
}

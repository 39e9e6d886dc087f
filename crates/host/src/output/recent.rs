//! A list that keeps its newest lines and counts the rest.

use std::collections::VecDeque;

use crate::Limits;

#[derive(Clone, Debug)]
pub struct Recent<T> {
    /// Oldest first.
    pub lines: VecDeque<T>,
    pub dropped: u64,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self { lines: VecDeque::new(), dropped: 0 }
    }
}

impl<T> Recent<T> {
    pub fn push(&mut self, line: T, limits: &Limits) {
        self.lines.push_back(line);
        if self.lines.len() > limits.kept_lines {
            self.drop_oldest();
        }
    }

    pub fn drop_oldest(&mut self) -> Option<T> {
        let oldest = self.lines.pop_front()?;
        self.dropped += 1;
        Some(oldest)
    }

    pub fn drain(&mut self) -> Vec<T> {
        self.lines.drain(..).collect()
    }

    /// How many there were, kept or not.
    pub fn total(&self) -> u64 {
        self.dropped + self.lines.len() as u64
    }
}

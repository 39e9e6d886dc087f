//! Collision layers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lunge_scene::Limits;

/// A layer's index is its bit in collision masks.
#[derive(Clone, Default)]
pub(crate) struct Layers {
    pub names: Vec<String>,
    /// Of a query's slip, which would come again in every tick.
    has_warned: Arc<AtomicBool>,
}

impl Layers {
    pub fn named(names: Vec<String>) -> Self {
        Self { names, ..Self::default() }
    }

    /// The mask of those in `names` that exist.
    pub fn mask(&self, names: &[impl AsRef<str>]) -> u32 {
        names.iter().fold(0, |mask, name| mask | self.bit_of(name.as_ref()))
    }

    fn bit_of(&self, name: &str) -> u32 {
        if let Some(index) = self.names.iter().position(|layer| layer == name) {
            return 1 << index;
        }
        if !self.has_warned.load(Relaxed)
            && let Some(meant) = self.meant_by(name)
        {
            self.has_warned.store(true, Relaxed);
            tracing::warn!("a query asks for the layer `{name}`, which no collider has; did you mean `{meant}`?");
        }
        0
    }

    /// A layer that differs in case, or by one slip within. One that differs at an end is more likely a `team2` or a `ball`.
    fn meant_by(&self, name: &str) -> Option<&str> {
        let ends = |word: &str| (word.bytes().next(), word.bytes().next_back());
        let is_slip = |layer: &str| {
            name.len() >= 5
                && name.len().abs_diff(layer.len()) < 2
                && ends(layer) == ends(name)
                && strsim::osa_distance(layer, name) == 1
                && !name.contains(|letter: char| letter.is_ascii_digit())
        };
        self.names.iter().map(String::as_str).find(|layer| layer.eq_ignore_ascii_case(name) || is_slip(layer))
    }

    /// One that exists stays as it is.
    pub fn add(&mut self, name: &str, limits: &Limits) -> Result<(), String> {
        if self.names.iter().any(|layer| layer == name) {
            return Ok(());
        }
        if self.names.len() >= limits.layers {
            let limit = limits.layers;
            return Err(format!(
                "`{name}` is one layer too many: the limit `layers` is {limit}, and at most 32; merge some layers"
            ));
        }
        if let Some(other) = self.meant_by(name) {
            tracing::warn!(
                "`{other}` and `{name}` are two different layers; if they are meant as one, spell them alike"
            );
        }
        self.names.push(name.into());
        Ok(())
    }
}

//! Collision layers.

use lunge_scene::Limits;

/// A layer's index is its bit in collision masks.
#[derive(Clone, Default)]
pub(crate) struct Layers(pub Vec<String>);

impl Layers {
    /// The mask of those in `names` that exist.
    pub fn mask(&self, names: &[impl AsRef<str>]) -> u32 {
        let bit = |name: &str| self.0.iter().position(|layer| layer == name).map_or(0, |index| 1 << index);
        names.iter().fold(0, |mask, name| mask | bit(name.as_ref()))
    }

    /// One that exists stays as it is.
    pub fn add(&mut self, name: &str, limits: &Limits) -> Result<(), String> {
        if self.0.iter().any(|layer| layer == name) {
            return Ok(());
        }
        if self.0.len() >= limits.layers {
            let limit = limits.layers;
            return Err(format!(
                "`{name}` is one layer too many: the limit `layers` is {limit}, and at most 32; merge some layers"
            ));
        }
        self.0.push(name.into());
        Ok(())
    }
}

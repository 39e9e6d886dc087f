//! The API that a game sees.

mod builder;
mod change;
mod draw;
mod host;
mod inspect;
mod snapshot;
mod transcript;

pub use self::builder::Builder;
pub use self::draw::DrawChanges;
pub use self::host::Host;
pub use self::transcript::{News, Transcript};

//! What a run says to whoever runs it.

mod outbox;
mod recent;
pub mod records;

pub use self::outbox::{Outbox, json_size};
pub use self::recent::Recent;

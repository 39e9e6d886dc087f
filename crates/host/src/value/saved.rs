//! Lua values in a save.

use lunge_world::{Stored, stored};
use serde::{Deserialize, Serialize};

use super::graph::{Graph, Item, Table};

#[derive(Serialize, Deserialize)]
pub enum SavedItem {
    Nil,
    Number(f64),
    Text(u32),
    Flag(bool),
    Handle(u8, u32),
    Vector([f32; 3]),
    Quat([f32; 4]),
    Buffer(u32),
    Table(u32),
    Opaque,
}

impl Stored<Item> for SavedItem {
    fn store(item: &Item) -> Self {
        match *item {
            Item::Nil => Self::Nil,
            Item::Number(value) => Self::Number(value),
            Item::Text(value) => Self::Text(value),
            Item::Flag(value) => Self::Flag(value),
            Item::Handle(kind, id) => Self::Handle(kind, id),
            Item::Vector(value) => Self::Vector(value),
            Item::Quat(value) => Self::Quat(value),
            Item::Buffer(value) => Self::Buffer(value),
            Item::Table(value) => Self::Table(value),
            Item::Opaque => Self::Opaque,
        }
    }

    fn restore(self) -> Item {
        match self {
            Self::Nil => Item::Nil,
            Self::Number(value) => Item::Number(value),
            Self::Text(value) => Item::Text(value),
            Self::Flag(value) => Item::Flag(value),
            Self::Handle(kind, id) => Item::Handle(kind, id),
            Self::Vector(value) => Item::Vector(value),
            Self::Quat(value) => Item::Quat(value),
            Self::Buffer(value) => Item::Buffer(value),
            Self::Table(value) => Item::Table(value),
            Self::Opaque => Item::Opaque,
        }
    }
}

stored! {
    struct SavedTable for Table {
        list: Vec<SavedItem>,
        entries: Vec<(SavedItem, SavedItem)>,
        frozen: bool,
    }
}

stored! {
    #[derive(Default)]
    pub struct SavedGraph for Graph {
        bytes: Vec<u8>,
        ends: Vec<usize>,
        tables: Vec<SavedTable>,
    }
}

impl Stored<std::sync::Arc<Graph>> for SavedGraph {
    fn store(graph: &std::sync::Arc<Graph>) -> Self {
        Stored::<Graph>::store(graph)
    }

    fn restore(self) -> std::sync::Arc<Graph> {
        std::sync::Arc::new(self.restore())
    }
}

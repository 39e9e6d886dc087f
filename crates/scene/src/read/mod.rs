//! The validator: from [`Node`]s to descriptions, noting every problem on the way.

mod collider;
mod entity;
mod expect;
mod fields;
mod mechanism;
mod merge;
mod scene;
mod values;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

pub use mechanism::read_motor;
pub use merge::Override;
pub use values::read_vector;

use crate::{ColliderDesc, Files, Limits, Node, Place, Placed, Problem, SceneDesc, SharedGeometry};
use crate::{decode_text, parse_json, read_file, resolve_path};
use fields::{Field, Problems};

/// Reads a scene, and then the descriptions that are spawned into it.
pub struct Reader {
    files: Arc<dyn Files>,
    limits: Limits,
    scene_path: String,
    /// Each with the prefabs that it builds on already merged in.
    prefabs: BTreeMap<Arc<str>, Node>,
    meshes: RefCell<BTreeMap<String, SharedGeometry>>,
    opened: RefCell<Vec<String>>,
    default_layer: Arc<str>,
}

impl Reader {
    /// A reader for the scene at `scene_path`, which spawned paths are relative to.
    pub fn new(files: Arc<dyn Files>, limits: Limits, scene_path: &str) -> Self {
        Self {
            files,
            limits,
            scene_path: scene_path.into(),
            prefabs: BTreeMap::new(),
            meshes: RefCell::default(),
            opened: RefCell::default(),
            default_layer: "default".into(),
        }
    }

    /// Reads and parses a JSON file.
    pub fn json_file(&self, path: &str) -> Result<Node, Problem> {
        let bytes = self.file(path, false).map_err(Problem::new)?;
        let text = decode_text(&bytes).map_err(|why| Problem::new(why).in_file(path))?;
        parse_json(path, text, &self.limits)
    }

    /// The scene, prefab and mesh files asked for so far.
    pub fn opened(&self) -> Vec<String> {
        self.opened.borrow().clone()
    }

    /// The folder that the scene is in, relative to the root; empty at the root.
    pub fn folder(&self) -> &str {
        self.scene_path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// What `path` is now, given that the scene was in `old_folder` when it was written down.
    pub fn rebase(&self, path: &str, old_folder: &str) -> String {
        if old_folder == self.folder() || path.starts_with('/') {
            return path.into();
        }
        let old: Vec<_> = old_folder.split('/').filter(|part| !part.is_empty()).collect();
        let shared = old.iter().zip(path.split('/')).take_while(|(a, b)| *a == b).count();
        let relative: Vec<_> = old[shared..].iter().map(|_| "..").chain(path.split('/').skip(shared)).collect();
        resolve_path(&self.scene_path, &relative.join("/"))
    }

    /// Validates a scene, and keeps its prefabs.
    ///
    /// Where there are problems the description is only a best guess, good for finding more of them.
    pub fn scene(&mut self, node: &Node, overrides: &[Override]) -> (SceneDesc, Vec<Problem>) {
        let problems = Problems::default();
        let scene = scene::read(self, Field::root(node, &problems), overrides);
        (scene, problems.into_vec())
    }

    /// Validates one entity to spawn, and its children: at most `room` in all.
    pub fn entity(&self, node: &Node, room: usize) -> Result<Vec<Placed>, Problem> {
        let problems = Problems::default();
        let mut tree = entity::Tree::new(self, &[], room);
        tree.add(Field::root(node, &problems), None, "", 1);
        problems.or(Some(tree.placed))
    }

    /// Validates one collider, as the shape of a query.
    pub fn collider(&self, node: &Node) -> Result<ColliderDesc, Problem> {
        let problems = Problems::default();
        let collider = collider::read(self, Field::root(node, &problems));
        problems.or(collider)
    }

    fn file(&self, path: &str, confined: bool) -> Result<Vec<u8>, String> {
        let bytes = read_file(&*self.files, path, confined, &self.limits, "file-size");
        let mut opened = self.opened.borrow_mut();
        if (bytes.is_ok() || !confined) && !opened.iter().any(|known| known == path) {
            opened.push(path.into());
        }
        bytes
    }

    /// The path in `field`, relative to the root. One that no file holds came from a script, and is confined.
    fn path(&self, field: &Field) -> Option<String> {
        let written = field.text()?;
        match &field.node.origin {
            Some(origin) => Some(resolve_path(&origin.source.path, written)),
            None => {
                let path = resolve_path(&self.scene_path, written);
                field.check(crate::files::confine(&*self.files, &path).map(|()| path))
            }
        }
    }

    fn mesh(&self, field: &Field) -> Option<SharedGeometry> {
        let path = self.path(field)?;
        if let Some(known) = self.meshes.borrow().get(&path) {
            return Some(known.clone());
        }
        let confined = field.node.origin.is_none();
        let geometry = field.check(crate::model::load(&path, &self.limits, &|path| self.file(path, confined)))?;
        self.meshes.borrow_mut().insert(path, geometry.clone());
        Some(geometry)
    }
}

/// Runs one of the validator's readers on a lone value.
fn read_alone<T>(node: &Node, place: Place, read: impl FnOnce(Field) -> Option<T>) -> Result<T, Problem> {
    let problems = Problems::default();
    let value = read(Field { place, ..Field::root(node, &problems) });
    problems.or(value)
}

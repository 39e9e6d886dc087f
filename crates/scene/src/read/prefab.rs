//! Prefabs: a scene's named ones, and those that are named by their files.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Reader;
use super::entity::entry;
use super::fields::Field;
use super::merge::merge;
use super::store::without_schema;
use crate::{Node, did_you_mean, keys};

/// By name, each with the prefabs that it builds on already merged in.
pub(super) type Prefabs = BTreeMap<Arc<str>, Node>;

impl Reader {
    /// The name or path of the prefab in `field`, and its keys.
    pub(super) fn prefab(&self, field: &Field) -> Option<(Arc<str>, Node)> {
        let (name, node) = self.find_prefab(field, &self.prefabs)?;
        let flat =
            if self.prefabs.contains_key(&name) { node } else { self.flatten(&name, node, field, &self.prefabs)? };
        Some((name, flat))
    }

    fn find_prefab(&self, field: &Field, named: &Prefabs) -> Option<(Arc<str>, Node)> {
        let name = field.text()?;
        if let Some((name, node)) = named.get_key_value(name).or_else(|| self.prefabs.get_key_value(name)) {
            return Some((name.clone(), node.clone()));
        }
        if name.to_ascii_lowercase().ends_with(".json") {
            return self.prefab_file(field);
        }
        field.refuse(match did_you_mean(name, named.keys().map(|key| &**key)) {
            Some(near) => format!("there is no prefab `{name}`; did you mean `{near}`?"),
            None => format!("there is no prefab `{name}`; add it to the scene's `prefabs`"),
        })
    }

    fn prefab_file(&self, field: &Field) -> Option<(Arc<str>, Node)> {
        let path = self.path(field)?;
        let node = field.loaded(self.store.prefab(&path, self.store.confines(field.node)))?;
        if crate::looks_like_scene(&node) {
            return field
                .refuse(format!("{path} is a scene, and a prefab is one entity; add a scene with `world:load`"));
        }
        Field::root(&node, field.problems).object(keys::ENTITY)?;
        Some((path.into(), node))
    }

    /// Merges a prefab over those that it builds on. Problems are blamed on `field`.
    fn flatten(&self, name: &Arc<str>, node: Node, field: &Field, named: &Prefabs) -> Option<Node> {
        let (mut names, mut links) = (vec![name.clone()], vec![node]);
        while let Some(base) = entry(links.last()?, "prefab").filter(|base| base.as_text().is_some()) {
            let (name, node) = self.find_prefab(&Field { node: base, ..field.clone() }, named)?;
            if names.contains(&name) {
                return field.refuse(format!("prefabs form a cycle: {} -> {name}", names.join(" -> ")));
            }
            if links.len() >= self.limits.nesting {
                return field
                    .refuse(format!("prefabs build on each other too deeply: {}", self.limits.exceeded("nesting")));
            }
            names.push(name);
            links.push(node);
        }
        Some(links.iter().rev().fold(Node::default(), |base, link| merge(&base, link, false)))
    }

    /// Adds a scene's prefabs, and validates those too that no entity uses.
    pub(super) fn read_prefabs(&mut self, field: &Field) {
        let mut written = Prefabs::new();
        for (name, node) in field.map() {
            let prefab = field.child(name, node);
            let loaded = match node.as_text().and_then(|_| self.path(&prefab)) {
                Some(path) => prefab.loaded(self.store.prefab(&path, self.store.confines(node))),
                None => Some(without_schema(node.clone())),
            };
            written.insert(name.clone(), loaded.unwrap_or_else(|| Node::object([])));
        }
        let mut all = Prefabs::clone(&self.prefabs);
        for (name, node) in &written {
            let flat = self.flatten(name, node.clone(), &field.child(name, node), &written);
            all.insert(name.clone(), flat.unwrap_or_else(|| Node::object([])));
        }
        for name in written.keys() {
            // A prefab may be partial, so only the spelling of its keys is judged here; the rest where it is used.
            let prefab = field.child(name, &all[name]).object(keys::ENTITY);
            for (component, known) in keys::OBJECTS {
                for part in prefab.iter().filter_map(|prefab| prefab.get(component)).flat_map(|part| part.one_or_more())
                {
                    part.object(known);
                }
            }
        }
        self.prefabs = Arc::new(all);
    }
}

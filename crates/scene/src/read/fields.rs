//! Walking a description while knowing where one is.
//!
//! A reader returns `None` only after noting a problem, and its caller goes on, so that one pass
//! finds them all.

use std::cell::RefCell;
use std::sync::Arc;

use crate::keys::{self, Key};
use crate::problem::same_word;
use crate::{ErrorCode, Node, Place, Problem, did_you_mean};

/// More problems than this help nobody, and finding each one's line costs a pass over the file.
const MOST_PROBLEMS: usize = 100;

#[derive(Default)]
pub(super) struct Problems(RefCell<Vec<Problem>>);

impl Problems {
    pub fn add(&self, make: impl FnOnce() -> Problem) {
        if !self.is_full() {
            self.0.borrow_mut().push(make());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.0.borrow().len() >= MOST_PROBLEMS
    }

    pub fn into_vec(self) -> Vec<Problem> {
        self.0.into_inner()
    }

    /// The first problem, if there is one; else `value`.
    pub fn or<T>(&self, value: Option<T>) -> Result<T, Problem> {
        match self.0.take().into_iter().next() {
            Some(problem) => Err(problem),
            None => value.ok_or_else(|| Problem::new("this description is not valid")),
        }
    }
}

/// A value and its place.
#[derive(Clone)]
pub(super) struct Field<'a> {
    pub node: &'a Node,
    pub place: Place,
    pub problems: &'a Problems,
}

impl<'a> Field<'a> {
    pub fn root(node: &'a Node, problems: &'a Problems) -> Self {
        Self { node, place: Place { origin: node.origin.clone(), path: String::new() }, problems }
    }

    pub fn refuse<T>(&self, message: impl Into<String>) -> Option<T> {
        self.refuse_as(ErrorCode::Type, message)
    }

    pub fn refuse_as<T>(&self, code: ErrorCode, message: impl Into<String>) -> Option<T> {
        self.problems.add(|| self.place.problem(message).with_code(code));
        None
    }

    pub fn wrong_type<T>(&self, wanted: &str) -> Option<T> {
        self.refuse(format!("expected {wanted}, got {}", self.node.describe()))
    }

    pub fn check<T>(&self, outcome: Result<T, String>) -> Option<T> {
        outcome.map_or_else(|why| self.refuse_as(ErrorCode::Range, why), Some)
    }

    /// What a file that this names holds. A problem that has no file of its own is placed here.
    pub fn loaded<T>(&self, outcome: Result<T, Problem>) -> Option<T> {
        let placed =
            |problem: Problem| if problem.file.is_some() { problem } else { self.place.problem(problem.message) };
        outcome.map_err(|problem| self.problems.add(|| placed(problem))).ok()
    }

    pub fn child(&self, key: &str, node: &'a Node) -> Field<'a> {
        Field { node, place: self.place.key(key, node), problems: self.problems }
    }

    pub fn item(&self, index: usize, node: &'a Node) -> Field<'a> {
        Field { node, place: self.place.index(index, node), problems: self.problems }
    }

    /// The items of a list.
    pub fn list(&self) -> impl Iterator<Item = Field<'a>> {
        let items = self.node.items().or_else(|| self.wrong_type("a list, in [ ]")).unwrap_or_default();
        items.iter().enumerate().map(|(index, node)| self.item(index, node))
    }

    /// The items of a list, where a lone value counts as a list of one.
    pub fn one_or_more(&self) -> Vec<Field<'a>> {
        if self.node.items().is_some() { self.list().collect() } else { vec![self.clone()] }
    }

    /// The entries of an object whose keys are the user's own. A repeated key, at any depth, is refused.
    pub fn map(&self) -> &'a [(Arc<str>, Node)] {
        self.refuse_repeats();
        self.node.entries().or_else(|| self.wrong_type("an object, in { }")).unwrap_or_default()
    }

    /// Any value of the user's own.
    pub fn data(&self) -> Node {
        self.refuse_repeats();
        self.node.clone()
    }

    fn refuse_repeats(&self) {
        let nests = |node: &Node| node.entries().is_some() || node.items().is_some();
        let mut seen = std::collections::BTreeSet::new();
        for (key, node) in self.node.entries().unwrap_or_default() {
            if !seen.insert(key) {
                self.child(key, node).refuse::<()>(format!("`{key}` is given twice; remove one"));
            }
            if nests(node) {
                self.child(key, node).refuse_repeats();
            }
        }
        // Only a file can repeat a key, so long lists from scripts are not walked.
        let items = self.node.items().filter(|_| self.node.origin.is_some()).unwrap_or_default();
        items
            .iter()
            .enumerate()
            .filter(|(_, node)| nests(node))
            .for_each(|(index, node)| self.item(index, node).refuse_repeats());
    }

    /// An object with these keys, in any spelling. Unknown and repeated keys are refused.
    pub fn object(&self, known: &'static [Key]) -> Option<Object<'a>> {
        let entries = self.node.entries().or_else(|| self.wrong_type("an object, in { }"))?;
        let mut found: Vec<(&'static str, &'a Node)> = Vec::with_capacity(entries.len());
        for (written, node) in entries {
            let mut names = known.iter().map(|(name, ..)| *name);
            let exact = names.clone().find(|name| **name == **written);
            match exact.or_else(|| names.find(|name| same_word(name, written))) {
                None => drop(self.child(written, node).refuse::<()>(unknown_key(written, known))),
                Some(name) if found.iter().any(|(seen, _)| *seen == name) => {
                    self.child(written, node).refuse::<()>(format!("`{name}` is given twice; remove one"));
                }
                Some(name) => found.push((name, node)),
            }
        }
        Some(Object { field: self.clone(), found })
    }
}

fn unknown_key(written: &str, known: &'static [Key]) -> String {
    /// What other engines call our keys.
    const ALIASES: &[(&str, &str)] = &[
        ("type", "kind"),
        ("type", "shape"),
        ("kind", "shape"),
        ("body", "rigidbody"),
        ("translation", "position"),
        ("pos", "position"),
        ("bounciness", "restitution"),
        ("isTrigger", "sensor"),
        ("extents", "size"),
        ("drag", "linearDamping"),
        ("angularDrag", "angularDamping"),
        ("fps", "tickRate"),
        ("properties", "props"),
        ("behaviour", "script"),
        ("behavior", "script"),
        ("indices", "triangles"),
        ("tolerance", "within"),
    ];
    /// Keys for which ours is more than another name: theirs, ours, and what to write.
    const CONVERSIONS: &[(&str, &str, &str)] = &[
        ("halfExtents", "size", "write `size`, which is the full extents: twice these"),
        ("isKinematic", "kind", "write \"kind\": \"kinematic\""),
        ("isStatic", "kind", "write \"kind\": \"static\""),
        ("useGravity", "gravityScale", "write \"gravityScale\": 0 for no gravity"),
        ("dt", "tickRate", "write `tickRate`, which is 1 / dt"),
        ("duration", "ticks", "write `ticks`, which is seconds times `tickRate`"),
        ("parent", "children", "put this entity in its parent's `children`, or call `entity:setParent`"),
        ("scale", "children", "entities have no scale, so size or `scale` the `collider` instead"),
        ("scripts", "script", "an entity has one `script`; put each further one on a child"),
    ];
    let names = || known.iter().map(|(name, ..)| *name);
    let applies = |theirs: &str, ours: &str| same_word(theirs, written) && names().any(|name| name == ours);
    if let Some((.., advice)) = CONVERSIONS.iter().find(|(theirs, ours, _)| applies(theirs, ours)) {
        return format!("unknown key `{written}`; {advice}");
    }
    let alias = ALIASES.iter().find(|(alias, ours)| applies(alias, ours));
    let home = keys::OBJECTS.iter().find(|(_, keys)| keys.iter().any(|(name, ..)| same_word(name, written)));
    match (alias.map(|(_, ours)| *ours).or_else(|| did_you_mean(written, names()).filter(|_| home.is_none())), home) {
        (Some(near), _) => format!("unknown key `{written}`; did you mean `{near}`?"),
        (None, Some((home, _))) => format!("unknown key `{written}` here; it belongs in the `{home}` object"),
        (None, None) => {
            format!("unknown key `{written}`; the keys here are {}", names().collect::<Vec<_>>().join(", "))
        }
    }
}

/// An object whose keys have been checked.
pub(super) struct Object<'a> {
    pub field: Field<'a>,
    found: Vec<(&'static str, &'a Node)>,
}

impl<'a> Object<'a> {
    /// The value under `key`, which may be null.
    pub fn raw(&self, key: &str) -> Option<Field<'a>> {
        self.found.iter().find(|(name, _)| *name == key).map(|(_, node)| self.field.child(key, node))
    }

    pub fn get(&self, key: &str) -> Option<Field<'a>> {
        self.raw(key).filter(|field| !field.node.is_null())
    }

    /// The keys that are given, nulls too, as the tables spell them.
    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        self.found.iter().map(|(name, _)| *name)
    }

    pub fn optional<T>(&self, key: &str, read: impl FnOnce(&Field<'a>) -> Option<T>) -> Option<T> {
        read(&self.get(key)?)
    }

    pub fn or<T>(&self, key: &str, read: impl FnOnce(&Field<'a>) -> Option<T>, default: T) -> T {
        self.optional(key, read).unwrap_or(default)
    }

    /// `example` shows a value, for the message.
    pub fn required<T>(&self, key: &str, example: &str, read: impl FnOnce(&Field<'a>) -> Option<T>) -> Option<T> {
        match self.get(key) {
            Some(field) => read(&field),
            None => self.field.refuse(format!("`{key}` is missing; add for example \"{key}\": {example}")),
        }
    }

    /// Refuses any of `keys` that is given; `why` ends the sentence "`key` ...".
    pub fn forbid(&self, keys: &[&str], why: impl Fn() -> String) {
        for key in keys {
            self.optional(key, |field| field.refuse::<()>(format!("`{key}` {}", why())));
        }
    }
}

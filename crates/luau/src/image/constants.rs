//! What can never change: strings, quats, the libraries, and frozen tables that hold nothing else.
//!
//! They are captured once and kept alive, so that later images and restores pass over them. Those that were made since
//! are copied like anything else, until that has cost about as much as starting afresh.

use std::sync::Arc;

use super::capture::Walk;
use super::numbering::Addresses;
use super::{Segment, Shape, Value, View};
use crate::objects::{Header, Slot, Table, luaH_new};
use crate::{Lua, Ref};

#[derive(Default)]
pub(crate) struct Constants {
    pub(super) segment: Arc<Segment>,
    pub(super) addresses: Addresses,
    /// A list of them all. `None` until the first are split off.
    holder: Option<Ref>,
    /// Those whose identity is no longer that in `segment`.
    identified: Vec<u32>,
    /// In bytes: what looks constant in every image and is not, as a frozen table of functions; what later images
    /// have copied beyond that; and how much of that it takes to start afresh.
    usual: Option<usize>,
    wasted: usize,
    patience: usize,
    /// The objects, values and words of the last image.
    pub(super) last_counts: [usize; 3],
}

impl Shape {
    /// Whether nothing of its own can change. A table that the host thaws to write in is marked as an environment.
    fn is_immutable(self) -> bool {
        matches!(
            self,
            Shape::Text
                | Shape::Quat
                | Shape::Builtin
                | Shape::Table { is_frozen: true, is_safe_environment: false, .. }
        )
    }
}

impl Segment {
    /// For each object, whether it reaches only immutable ones.
    fn find_constants(&self) -> Vec<bool> {
        let mut is_constant: Vec<_> = self.iter().map(|object| object.shape.is_immutable()).collect();
        let mut links = Vec::new();
        for (holder, object) in self.iter().enumerate().filter(|(_, object)| object.shape.is_immutable()) {
            for value in object.values {
                if let &Value::Object(held) = value {
                    links.push((held as usize, holder));
                }
            }
        }
        links.sort_unstable();
        let mut waiting: Vec<_> = (0..is_constant.len()).filter(|&object| !is_constant[object]).collect();
        while let Some(variable) = waiting.pop() {
            let holders = &links[links.partition_point(|&(held, _)| held < variable)..];
            for &(_, holder) in holders.iter().take_while(|&&(held, _)| held == variable) {
                if std::mem::take(&mut is_constant[holder]) {
                    waiting.push(holder);
                }
            }
        }
        is_constant
    }
}

impl Constants {
    pub(super) fn is_outdated(&self) -> bool {
        self.holder.is_none() || self.wasted > self.patience
    }

    pub fn contains(&self, object: *mut Header) -> bool {
        self.addresses.index_of(object).is_some()
    }

    /// Call when an object's identity has changed.
    pub fn note_identity(&mut self, object: *mut Header) {
        self.identified.extend(self.addresses.index_of(object));
    }

    pub(super) fn late_identities(&self) -> Vec<(u32, u32)> {
        // SAFETY: `holder` keeps them alive, and only tables are given identities.
        let identity = |number: u32| unsafe { (*self.addresses.list()[number as usize].cast::<Table>()).link.identity };
        self.identified.iter().map(|&number| (number, identity(number))).collect()
    }

    pub(super) fn set_late_identities(&mut self, late: &[(u32, u32)]) {
        let original =
            self.identified.iter().map(|&number| (number, self.segment.objects[number as usize].marks.identity));
        for (number, identity) in original.chain(late.iter().copied()) {
            // SAFETY: as `late_identities`. No table that lives on has it as a key.
            unsafe { (*self.addresses.list()[number as usize].cast::<Table>()).link.identity = identity };
        }
        self.identified = late.iter().map(|&(number, _)| number).collect();
    }

    /// Call with what an image holds besides them.
    pub(super) fn account_for(&mut self, own: &Segment) {
        let size = |object: View| size_of::<super::Object>() + size_of_val(object.values) + object.bytes.len();
        let immutable = own.objects.iter().enumerate().filter(|(_, object)| object.shape.is_immutable());
        let loose: usize = immutable.map(|(index, _)| size(own.get(index))).sum();
        self.wasted += loose.saturating_sub(*self.usual.get_or_insert(loose));
        self.patience = 4 * (self.segment.size() + own.size());
        self.last_counts = [own.objects.len(), own.values.len(), own.words.len()];
    }

    /// Lets the collector have them.
    pub fn release(&mut self, lua: Lua) {
        lua.release_any(std::mem::take(self).holder);
    }

    /// # Safety
    /// `addresses` must be the live objects of `segment`.
    pub(super) unsafe fn replace(&mut self, lua: Lua, segment: Arc<Segment>, addresses: Addresses) {
        self.release(lua);
        // SAFETY: the caller's promise. The list is new, so the collector need not be told what it holds.
        unsafe { lua.push_list(addresses.list().iter().map(|&object| Slot::of(object))) };
        *self = Self { segment, addresses, holder: Some(lua.keep_last()), ..Self::default() };
    }
}

impl Lua<'_> {
    /// Pushes a list of these values, without letting the collector run.
    ///
    /// # Safety
    /// They must be alive.
    pub(crate) unsafe fn push_list(self, values: impl ExactSizeIterator<Item = Slot>) {
        assert!(values.len() <= 1 << 26, "too large for a Luau table");
        // SAFETY: the table has room for them, and is new.
        unsafe {
            let list = luaH_new(self.state, values.len() as i32, 0);
            for (index, value) in values.enumerate() {
                *(*list).array.add(index) = value;
            }
            self.push_value(Slot::of(list));
        }
    }

    pub(super) fn split_off_constants(self, roots: &[Slot]) {
        let (whole, addresses) = self.capture_whole(roots);
        let constant =
            addresses.list().iter().copied().zip(whole.own.find_constants()).filter(|(_, is_constant)| *is_constant);
        let (chunks, none) = (&mut *self.shared.chunks.borrow_mut(), Addresses::default());
        let mut walk = Walk::new(self, chunks, &none, [0; 3]);
        // SAFETY: the roots keep them alive, and nothing has run since they were found.
        unsafe {
            walk.run(&constant.map(|(object, _)| Slot::of(object)).collect::<Vec<_>>());
            self.shared.constants.borrow_mut().replace(self, Arc::new(walk.segment), walk.numbering.met);
        }
    }
}

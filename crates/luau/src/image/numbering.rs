//! The numbers that a walk gives to objects, in the order in which it meets them.

use std::ffi::c_int;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use mlua::ffi;
use rustc_hash::FxBuildHasher;

use super::Value;
use crate::objects::{Function, Header, LOOP_TAG, Slot, Table};

/// How many numbers are at hand without a search.
const RECENT: usize = 64;

/// A list of objects in which each can be found. It keeps only indices beside the list, so that it stays in the cache.
#[derive(Default)]
pub(super) struct Addresses {
    list: Vec<*mut Header>,
    indices: HashTable<u32>,
}

fn hash(object: *mut Header) -> u64 {
    FxBuildHasher.hash_one(object)
}

impl Addresses {
    pub fn with_capacity(count: usize) -> Self {
        Self { list: Vec::with_capacity(count), indices: HashTable::with_capacity(count) }
    }

    pub fn list(&self) -> &[*mut Header] {
        &self.list
    }

    #[inline]
    pub fn index_of(&self, object: *mut Header) -> Option<u32> {
        self.indices.find(hash(object), |&index| self.list[index as usize] == object).copied()
    }

    /// Adds one that is not there yet, or a null, and returns its index.
    #[inline]
    pub fn push(&mut self, object: *mut Header) -> u32 {
        let index = self.list.len() as u32;
        self.list.push(object);
        if !object.is_null() {
            self.indices.insert_unique(hash(object), index, |&index| hash(self.list[index as usize]));
        }
        index
    }
}

impl FromIterator<*mut Header> for Addresses {
    fn from_iter<I: IntoIterator<Item = *mut Header>>(objects: I) -> Self {
        let objects = objects.into_iter();
        let mut all = Self::with_capacity(objects.size_hint().0);
        objects.for_each(|object| _ = all.push(object));
        all
    }
}

pub(super) struct Numbering<'a> {
    /// They have the first numbers, and the walk stops at them.
    constants: &'a Addresses,
    /// The rest. A chunk stands among them as null.
    pub met: Addresses,
    /// By a part of the address. Most references are to a few strings, functions and classes.
    recent: [(*mut Header, u32); RECENT],
}

impl<'a> Numbering<'a> {
    pub fn new(constants: &'a Addresses, capacity: usize) -> Self {
        Self { constants, met: Addresses::with_capacity(capacity), recent: [(std::ptr::null_mut(), 0); RECENT] }
    }

    /// The number of a chunk that was not met before.
    pub fn add_chunk(&mut self) -> u32 {
        self.add(std::ptr::null_mut())
    }

    #[inline]
    fn add(&mut self, object: *mut Header) -> u32 {
        self.constants.list.len() as u32 + self.met.push(object)
    }

    /// # Safety
    /// `object` must be alive, and of this type.
    #[inline(always)]
    pub unsafe fn number_of(&mut self, object: *mut Header, kind: c_int) -> u32 {
        let place = hash(object) as usize % RECENT;
        if self.recent[place].0 != object {
            // SAFETY: the caller's promise.
            self.recent[place] = (object, unsafe { self.find_or_add(object, kind) });
        }
        self.recent[place].1
    }

    unsafe fn find_or_add(&mut self, object: *mut Header, kind: c_int) -> u32 {
        // SAFETY: it is alive, and of that type.
        let may_be_constant = unsafe {
            match kind {
                ffi::LUA_TTABLE => (*object.cast::<Table>()).is_frozen != 0,
                ffi::LUA_TFUNCTION => (*object.cast::<Function>()).is_native != 0,
                kind => kind == ffi::LUA_TSTRING || kind == ffi::LUA_TUSERDATA,
            }
        };
        if may_be_constant && let Some(number) = self.constants.index_of(object) {
            return number;
        }
        match self.met.index_of(object) {
            Some(index) => self.constants.list.len() as u32 + index,
            None => self.add(object),
        }
    }

    /// Writes a slot's value over a nil. Each kind goes straight to its place, since copying one that was just put together stalls.
    ///
    /// # Safety
    /// The slot must be live.
    #[inline(always)]
    pub unsafe fn write(&mut self, place: &mut Value, slot: &Slot) {
        if let Some(object) = slot.object() {
            // SAFETY: the caller's promise.
            *place = Value::Object(unsafe { self.number_of(object, slot.kind) });
            return;
        }
        match slot.kind {
            ffi::LUA_TBOOLEAN => *place = Value::Boolean(slot.words[0] != 0),
            ffi::LUA_TNUMBER => *place = Value::Number(f64::from_bits(slot.bits())),
            ffi::LUA_TVECTOR => *place = Value::Vector(slot.words.map(f32::from_bits)),
            ffi::LUA_TLIGHTUSERDATA if slot.words[2] == LOOP_TAG => *place = Value::Place(slot.words[0]),
            ffi::LUA_TLIGHTUSERDATA => *place = Value::Handle(slot.words[1] as u8, slot.words[0]),
            _ => {}
        }
    }
}

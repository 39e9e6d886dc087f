//! A map from ids that are never reused, as fast as an array and no larger than what it holds.

use std::ops::{Index, IndexMut};

use crate::EntityId;

const PAGE: usize = 512;
const VACANT: u32 = u32::MAX;

/// The slots of [`PAGE`] consecutive ids. A page is freed when its last id goes.
#[derive(Clone, Debug)]
struct Page {
    slots: [u32; PAGE],
    used: u32,
}

/// Values by [`EntityId`], iterated in id order.
#[derive(Clone, Debug)]
pub struct IdMap<T> {
    pages: Vec<Option<Box<Page>>>,
    values: Vec<T>,
    /// The id of each value.
    ids: Vec<EntityId>,
}

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), values: Vec::new(), ids: Vec::new() }
    }
}

impl<T> IdMap<T> {
    /// An empty one, with room for `count` values.
    pub fn with_capacity(count: usize) -> Self {
        Self { pages: Vec::new(), values: Vec::with_capacity(count), ids: Vec::with_capacity(count) }
    }

    #[inline]
    fn slot(&self, id: EntityId) -> usize {
        match self.pages.get(id.raw() as usize / PAGE) {
            Some(Some(page)) => page.slots[id.raw() as usize % PAGE] as usize,
            _ => VACANT as usize,
        }
    }

    fn set_slot(&mut self, id: EntityId, slot: u32) {
        let (number, offset) = (id.raw() as usize / PAGE, id.raw() as usize % PAGE);
        if self.pages.len() <= number {
            self.pages.resize_with(number + 1, || None);
        }
        let page = self.pages[number].get_or_insert_with(|| Box::new(Page { slots: [VACANT; PAGE], used: 0 }));
        page.used = page.used + u32::from(slot != VACANT) - u32::from(page.slots[offset] != VACANT);
        page.slots[offset] = slot;
        if page.used == 0 {
            self.pages[number] = None;
        }
    }

    /// The value for `id`.
    #[inline]
    pub fn get(&self, id: EntityId) -> Option<&T> {
        self.values.get(self.slot(id))
    }

    /// The value for `id`.
    #[inline]
    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut T> {
        let slot = self.slot(id);
        self.values.get_mut(slot)
    }

    /// Whether `id` has a value.
    pub fn contains(&self, id: EntityId) -> bool {
        self.slot(id) < self.values.len()
    }

    /// Sets the value for `id`.
    pub fn insert(&mut self, id: EntityId, value: T) {
        match self.get_mut(id) {
            Some(old) => *old = value,
            None => {
                self.set_slot(id, self.values.len() as u32);
                self.values.push(value);
                self.ids.push(id);
            }
        }
    }

    /// Takes the value for `id` out.
    pub fn remove(&mut self, id: EntityId) -> Option<T> {
        let slot = Some(self.slot(id)).filter(|&slot| slot < self.values.len())?;
        self.set_slot(id, VACANT);
        self.ids.swap_remove(slot);
        if let Some(&moved) = self.ids.get(slot) {
            self.set_slot(moved, slot as u32);
        }
        Some(self.values.swap_remove(slot))
    }

    /// How many values there are.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Every id and value, in id order.
    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &T)> {
        let slots = self.pages.iter().flatten().flat_map(|page| &page.slots).filter(|&&slot| slot != VACANT);
        slots.map(|&slot| (self.ids[slot as usize], &self.values[slot as usize]))
    }

    /// Every value, in no fixed order.
    pub fn into_values(self) -> impl Iterator<Item = T> {
        self.values.into_iter()
    }

    /// Every id, in order.
    pub fn ids(&self) -> Vec<EntityId> {
        self.iter().map(|(id, _)| id).collect()
    }
}

impl<T> Index<EntityId> for IdMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: EntityId) -> &T {
        &self.values[self.slot(id)]
    }
}

impl<T> IndexMut<EntityId> for IdMap<T> {
    #[inline]
    fn index_mut(&mut self, id: EntityId) -> &mut T {
        let slot = self.slot(id);
        &mut self.values[slot]
    }
}

//! Rows that are solved along a cluster's [`Freedoms`], and not on its bodies one by one.

use wide::f64x4;

use super::freedoms::Freedoms;
use super::row::{ContactRows, Row, SolverBody, Speeds};

/// See [`Amounts::share_load`].
const SHARING_ROUNDS: usize = 3;

/// Which four freedoms, and the speed that each gives along a row.
type Term = (usize, f64x4);

/// How far impulses have set each freedom going.
pub(super) struct Amounts {
    freedoms: Freedoms,
    amounts: Vec<f64x4>,
    /// Those of each row in turn. A loose crate's row has few of its lorry's.
    terms: Vec<Term>,
}

impl Amounts {
    pub fn new(freedoms: Freedoms) -> Self {
        Self { amounts: vec![f64x4::ZERO; freedoms.count().div_ceil(4)], freedoms, terms: Vec::new() }
    }

    /// Readies a row to be solved here. Its target is then for the speed that is added to that of `all`.
    pub fn adopt(&mut self, row: &mut Row, all: &[SolverBody]) {
        let (first, least) = (self.terms.len(), self.freedoms.least_mobility_of(row));
        let (speeds, mobility) = self.freedoms.along(row);
        for (place, four) in speeds.chunks(4).enumerate().filter(|(_, four)| four.iter().any(|&speed| speed != 0.0)) {
            self.terms.push((place, f64x4::from([0, 1, 2, 3].map(|lane| four.get(lane).copied().unwrap_or(0.0)))));
        }
        row.terms = [first, self.terms.len()];
        (row.target, row.mobility) = (row.target - row.speed(all), mobility);
        row.softness = row.softness.max(least - mobility);
    }

    /// The same for the rows of a contact.
    pub fn adopt_contact(&mut self, contact: &mut ContactRows, all: &[SolverBody]) {
        contact.rows_mut().for_each(|row| self.adopt(row, all));
        let [first, second] = contact.tangents.each_ref().map(|row| self.terms_of(row));
        let shared = first.iter().filter_map(|&(place, own)| Some(own * second.iter().find(|term| term.0 == place)?.1));
        contact.coupling = total(shared);
        // Friction is bounded, and need not give.
        contact.tangents.iter_mut().for_each(|row| row.mobility += row.softness);
    }

    /// Gives the contacts a start by steepest descent, and returns the largest speed that one was short of. Where a joint keeps a
    /// face from tilting, the first point that is solved would otherwise bear it all, and the joint would read the torque of that.
    pub fn share_load(&mut self, contacts: &mut [ContactRows]) -> f64 {
        let mut largest = 0.0_f64;
        for _ in 0..if contacts.len() > 1 { SHARING_ROUNDS } else { 0 } {
            let short = |row: &Row| row.short(self).max(if row.impulse > row.bounds[0] { f64::MIN } else { 0.0 });
            let shorts: Vec<f64> = contacts.iter().map(|contact| short(&contact.normal)).collect();
            let (mut moved, mut yielded) = (vec![f64x4::ZERO; self.amounts.len()], 0.0);
            for (ContactRows { normal, .. }, &short) in contacts.iter().zip(&shorts) {
                add_terms(&mut moved, self.terms_of(normal), short);
                (yielded, largest) = (yielded + normal.softness * short * short, largest.max(short));
            }
            let gained = total(moved.iter().map(|&four| four * four)) + yielded;
            // Points that ask for opposite things would take it without end, so none goes further than it would alone.
            let asking = contacts.iter().zip(&shorts).filter(|&(_, &short)| short != 0.0);
            let most =
                asking.map(|(ContactRows { normal, .. }, _)| normal.mobility + normal.softness).fold(0.0, f64::max);
            if most == 0.0 {
                break;
            }
            let scale = (shorts.iter().map(|short| short * short).sum::<f64>() / gained).min(most.recip());
            for (ContactRows { normal, .. }, short) in contacts.iter_mut().zip(shorts) {
                normal.set_impulse((normal.impulse + scale * short).max(normal.bounds[0]), self);
            }
        }
        largest
    }

    pub fn add_to(self, all: &mut [SolverBody]) {
        self.freedoms.add_to(all, self.amounts.iter().flat_map(|four| four.to_array()));
    }

    #[inline]
    fn terms_of(&self, row: &Row) -> &[Term] {
        &self.terms[row.terms[0]..row.terms[1]]
    }
}

impl Speeds for Amounts {
    #[inline]
    fn along(&self, row: &Row) -> f64 {
        total(self.terms_of(row).iter().map(|&(place, speeds)| speeds * self.amounts[place]))
    }

    #[inline]
    fn push(&mut self, row: &Row, impulse: f64) {
        if impulse != 0.0 {
            add_terms(&mut self.amounts, &self.terms[row.terms[0]..row.terms[1]], impulse);
        }
    }
}

#[inline]
fn add_terms(amounts: &mut [f64x4], terms: &[Term], times: f64) {
    terms.iter().for_each(|&(place, speeds)| amounts[place] += speeds * times);
}

/// Summed in the same order on every processor.
#[inline]
fn total(fours: impl Iterator<Item = f64x4>) -> f64 {
    let [x, y, z, w] = fours.fold(f64x4::ZERO, |sum, four| sum + four).to_array();
    (x + z) + (y + w)
}

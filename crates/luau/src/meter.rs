//! Counting a hook's work and the machine's memory, and pacing the collector by allocation alone.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::time::{Duration, Instant};

use mlua::ffi;

use crate::{Exception, Lua, Shared};

/// The budget is handed out in slices, so that the interrupt's fast path is one decrement.
const SLICE: i64 = 1024;
const BYTES_PER_UNIT: usize = 256;
/// The collector's work for each byte allocated, in percent: as usual, and when it has fallen behind.
const STEADY: c_int = 400;
const HURRIED: c_int = 2_000_000;

/// Why a hook is being ended whatever it catches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abort {
    /// It did too much work.
    Budget,
    /// It took too long.
    Clock,
    /// It asked for too much memory.
    Memory,
}

/// What scripts may use.
pub struct Allowances {
    /// Units of work in one call.
    pub budget: usize,
    /// Wall-clock time in one call.
    pub time: Duration,
    /// Bytes in all.
    pub memory: usize,
    /// The error that a script gets for passing one.
    pub exceeded: Box<dyn Fn(Abort) -> Exception + Send>,
}

#[derive(Clone, Copy)]
struct Budget {
    reserve: i64,
    /// When its first slice ran out, and the time that had been excused by then.
    since: Option<(Instant, Duration)>,
    abort: Option<Abort>,
}

pub(crate) struct Meter {
    fuel: Cell<i64>,
    budget: Cell<Budget>,
    /// False while Rust code runs, when no allocation may fail.
    pub in_script: Cell<bool>,
    /// True while Luau loads a file, for which it has paused the collector itself.
    pub loading: Cell<bool>,
    /// In all, the time spent in probes, which counts against no hook.
    pub excused: Cell<Duration>,
    used: Cell<usize>,
    /// The use at which the collector is next started, and then hurried.
    start_at: Cell<usize>,
    hurry_at: Cell<usize>,
    main: Cell<*mut ffi::lua_State>,
    allowances: Allowances,
}

impl Meter {
    pub fn new(allowances: Allowances) -> Self {
        Self {
            fuel: Cell::new(0),
            budget: Cell::new(Budget { reserve: 0, since: None, abort: None }),
            in_script: Cell::new(false),
            loading: Cell::new(false),
            excused: Cell::default(),
            used: Cell::new(0),
            start_at: Cell::new(usize::MAX),
            hurry_at: Cell::new(usize::MAX),
            main: Cell::new(std::ptr::null_mut()),
            allowances,
        }
    }

    pub fn attach(&self, lua: Lua) {
        self.main.set(lua.state);
        self.rest_collector();
    }

    pub fn main_thread(&self) -> *mut ffi::lua_State {
        self.main.get()
    }

    pub fn detach(&self) {
        self.main.set(std::ptr::null_mut());
    }

    fn steer_collector(&self, what: c_int, value: c_int) {
        if !self.main.get().is_null() {
            // SAFETY: the state is open, and stop, restart and the step multiplier only assign a field,
            // so they are safe even from the allocator or the collector's own interrupt.
            unsafe { ffi::lua_gc(self.main.get(), what, value) };
        }
    }

    /// Luau would time its next cycle by the wall clock, and so reach the memory limit on no fixed tick.
    fn rest_collector(&self) {
        if self.main.get().is_null() {
            return;
        }
        // From the bytes in objects and not in pages: half-empty pages would put each cycle later than the last.
        // SAFETY: the state is open, and this reads one field.
        let (live, used) = (unsafe { ffi::lua_totalbytes(self.main.get(), -1) }, self.used.get());
        let room = self.allowances.memory.saturating_sub(used).max(self.allowances.memory / 16);
        let growth = (live / 2).max(1 << 20).min(room / 3);
        self.start_at.set(live + growth);
        self.hurry_at.set(used + (4 * growth).max(32 << 20).min(room / 3 * 2));
        self.steer_collector(ffi::LUA_GCSETSTEPMUL, STEADY);
        self.steer_collector(ffi::LUA_GCSTOP, 0);
    }

    pub fn abort(&self, why: Abort) {
        let budget = self.budget.get();
        self.budget.set(Budget { abort: budget.abort.or(Some(why)), ..budget });
        self.fuel.set(-1);
    }

    /// Takes the next slice of the budget, or says why there is none.
    #[cold]
    fn refuel(&self) -> Option<Abort> {
        let Budget { reserve, since, abort } = self.budget.get();
        let (left, excused) = (reserve.saturating_add(self.fuel.get()), self.excused.get());
        let since = since.unwrap_or_else(|| (Instant::now(), excused));
        let too_long = || since.0.elapsed().saturating_sub(excused.saturating_sub(since.1)) > self.allowances.time;
        let abort = abort.or((left < 0).then_some(Abort::Budget)).or_else(|| too_long().then_some(Abort::Clock));
        let fuel = if abort.is_some() { -1 } else { left.min(SLICE) };
        self.fuel.set(fuel);
        self.budget.set(Budget { reserve: left.max(0) - fuel, since: Some(since), abort });
        abort
    }

    #[inline]
    fn charge(&self, units: u64) {
        self.fuel.set(self.fuel.get().saturating_sub(units.min(1 << 61) as i64));
    }

    /// For work whose size depends on more than what scripts did.
    #[inline]
    pub fn free_of_charge<T>(&self, work: impl FnOnce() -> T) -> T {
        let (fuel, outcome) = (self.fuel.get(), work());
        self.fuel.set(fuel);
        outcome
    }

    /// Whether a block may grow by `growth` to `size`.
    fn admit(&self, size: usize, growth: usize) -> bool {
        let (wanted, limit) = (self.used.get().saturating_add(growth), self.allowances.memory);
        // The host looks for the holder after any hook that ends over the limit. Refusing only well
        // past it means that a hook which is refused has itself taken the difference.
        if self.in_script.get() && (size > limit || wanted > limit.saturating_add(limit / 4)) {
            self.abort(Abort::Memory);
            return false;
        }
        if self.loading.get() {
            return true;
        }
        if wanted >= self.start_at.get() {
            self.start_at.set(usize::MAX);
            self.steer_collector(ffi::LUA_GCRESTART, 0);
        }
        if wanted >= self.hurry_at.get() {
            self.hurry_at.set(usize::MAX);
            self.steer_collector(ffi::LUA_GCSETSTEPMUL, HURRIED);
            self.steer_collector(ffi::LUA_GCRESTART, 0);
        }
        true
    }
}

pub(crate) unsafe extern "C" fn allocate(
    shared: *mut c_void,
    block: *mut c_void,
    old: usize,
    new: usize,
) -> *mut c_void {
    // SAFETY: `Vm::new` passed a `Shared` that outlives the state.
    let meter = unsafe { &(*shared.cast::<Shared>()).meter };
    let old = if block.is_null() { 0 } else { old };
    let (Ok(was), Ok(wanted)) = (Layout::from_size_align(old, 16), Layout::from_size_align(new, 16)) else {
        return std::ptr::null_mut();
    };
    if new > old && !meter.admit(new, new - old) {
        return std::ptr::null_mut();
    }
    // SAFETY: Luau passes the size that `block` was last given, and sizes of zero are handled apart.
    let moved = unsafe {
        match (old, new) {
            (0, 0) => std::ptr::null_mut(),
            (0, _) => alloc::alloc(wanted),
            (_, 0) => {
                alloc::dealloc(block.cast(), was);
                std::ptr::null_mut()
            }
            _ => alloc::realloc(block.cast(), was, new),
        }
    };
    if new == 0 || !moved.is_null() {
        meter.used.set(meter.used.get() + new - old);
    } else if meter.in_script.get() {
        meter.abort(Abort::Memory);
    } else {
        alloc::handle_alloc_error(wanted);
    }
    moved.cast()
}

/// `lunge_luau.h` calls this before a large allocation that every run of the same script makes.
#[unsafe(no_mangle)]
unsafe extern "C" fn lunge_charge_bytes(state: *mut ffi::lua_State, size: usize) {
    // SAFETY: it is one of our threads.
    unsafe { Lua::in_callback(state) }.charge((size / BYTES_PER_UNIT) as u64);
}

/// Luau calls this at every call, return and loop turn (`gc` < 0), and around each step of the collector.
pub(crate) unsafe extern "C-unwind" fn interrupt(state: *mut ffi::lua_State, gc: c_int) {
    // SAFETY: Luau calls it with one of our threads.
    unsafe {
        let fuel = &Lua::in_callback(state).shared.meter.fuel;
        if gc < 0 && fuel.get() > 0 { fuel.set(fuel.get() - 1) } else { interrupt_at_length(state, gc) }
    }
}

/// Apart, so that the usual way needs no frame.
#[inline(never)]
unsafe extern "C-unwind" fn interrupt_at_length(state: *mut ffi::lua_State, gc: c_int) {
    // SAFETY: Luau calls it with one of our threads. Asking whether the collector is paused reads one field.
    unsafe {
        let lua = Lua::in_callback(state);
        if gc < 0 {
            lua.charge_or_raise(1);
        } else if gc > 0 && ffi::lua_gc(state, ffi::LUA_GCISPAUSED, 0) != 0 {
            lua.shared.meter.rest_collector();
        }
    }
}

impl Lua<'_> {
    /// Once the budget is spent this raises at every call, so no `pcall` outlasts it.
    ///
    /// # Safety
    /// Only from a callback, outside any `catch_unwind`.
    #[inline]
    pub(crate) unsafe fn charge_or_raise(self, units: u64) {
        let meter = &self.shared.meter;
        meter.charge(units);
        if meter.fuel.get() < 0
            && let Some(abort) = meter.refuel()
        {
            // SAFETY: the caller's promise.
            unsafe { self.raise((meter.allowances.exceeded)(abort)) }
        }
    }

    /// Starts a hook's budget afresh.
    #[inline]
    pub fn renew_budget(self) {
        let (meter, budget) = (&self.shared.meter, self.shared.meter.allowances.budget.min(1 << 60) as i64);
        meter.fuel.set(budget.min(SLICE));
        meter.budget.set(Budget { reserve: budget - budget.min(SLICE), since: None, abort: None });
    }

    /// Runs `work` on a budget of its own, and then goes on with the current one.
    pub fn on_own_budget<T>(self, work: impl FnOnce() -> T) -> T {
        let meter = &self.shared.meter;
        let (fuel, budget) = (meter.fuel.get(), meter.budget.get());
        self.renew_budget();
        let outcome = work();
        meter.fuel.set(fuel);
        meter.budget.set(budget);
        outcome
    }

    /// As [`Lua::on_own_budget`], and then charges the current one with what it used, unless it was ended for that.
    pub fn on_lent_budget<T>(self, work: impl FnOnce() -> T) -> T {
        let meter = &self.shared.meter;
        let left = || meter.fuel.get().saturating_add(meter.budget.get().reserve);
        let (outcome, used) = self.on_own_budget(|| {
            let (before, outcome) = (left(), work());
            (outcome, if self.aborted().is_some() { 0 } else { before.saturating_sub(left()) })
        });
        self.charge(used.max(0) as u64);
        outcome
    }

    /// Charges work done in Rust. If it was too much, the hook ends at its next call or return.
    #[inline]
    pub fn charge(self, units: u64) {
        self.shared.meter.charge(units);
    }

    /// Why the current hook is being ended, if it is.
    #[inline]
    pub fn aborted(self) -> Option<Abort> {
        self.shared.meter.budget.get().abort
    }

    /// Bytes that Luau holds, garbage included.
    #[inline]
    pub fn memory_used(self) -> usize {
        self.shared.meter.used.get()
    }

    /// Files what this thread allocates from now on under `category`.
    #[inline]
    pub fn set_memory_category(self, category: u8) {
        // SAFETY: every `u8` is below `LUA_MEMORY_CATEGORIES`.
        unsafe { ffi::lua_setmemcat(self.state, category.into()) }
    }

    /// What [`Lua::set_memory_category`] last set on this thread, or on its parent before it was made.
    pub fn memory_category(self) -> u8 {
        // SAFETY: the layout is Luau's.
        unsafe { (*self.thread()).memory_category }
    }

    /// Bytes in the objects that are filed under `category`.
    pub fn memory_in_category(self, category: u8) -> usize {
        // SAFETY: as above.
        unsafe { ffi::lua_totalbytes(self.state, category.into()) }
    }

    /// Runs the collector for about so many kilobytes of work, or to the end of its cycle.
    pub fn step_collector(self, kilobytes: u16) {
        // SAFETY: as `collect_garbage`.
        unsafe { ffi::lua_gc(self.state, ffi::LUA_GCSTEP, kilobytes.into()) };
    }

    /// Runs a whole cycle of the collector, on what was kept only to speed up snapshots too.
    pub fn collect_garbage(self) {
        self.shared.constants.borrow_mut().release(self);
        self.shared.chunks.borrow_mut().release(self);
        // SAFETY: Rust code runs only where the collector may, and Luau has no finalisers to raise.
        unsafe { ffi::lua_gc(self.state, ffi::LUA_GCCOLLECT, 0) };
        self.shared.meter.rest_collector();
    }
}

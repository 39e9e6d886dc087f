//! The tables and functions that a top level makes for a `local`. Such a name tells which is which better than anything that
//! holds them, since an edit may move them about in a list or file them under other keys.
//!
//! A top level's locals are gone once it has returned, so they are read just before that.

use std::ffi::c_int;
use std::sync::Arc;

use mlua::ffi;
use rustc_hash::FxHashMap;

use super::object::Value;
use super::renames::Named;
use crate::liveness::{is_return, writers};
use crate::objects::{CallFrame, Function, Header, Local, Prototype, items};
use crate::{Lua, meter};

/// A file, and the name of a local at its top level or of a field that is filled there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Declaration {
    /// As errors call it.
    pub file: Arc<str>,
    /// Such as `Mode` or `Mode.WALK`.
    pub name: String,
}

/// What is noted of the two runs before a graft, by origin.
#[derive(Default)]
pub(crate) struct Watch {
    /// The top level that was running when each was made, and its next instruction.
    pub(super) births: FxHashMap<u32, (usize, usize)>,
    declarations: FxHashMap<u32, Declaration>,
}

impl CallFrame {
    /// Of a script's function: the number of its code, and the place of its next instruction.
    pub(super) fn place(&self, prototype: &Prototype) -> (usize, usize) {
        (prototype.code_number, self.next_pc(prototype))
    }
}

/// In place of the meter's own while the two runs go on.
unsafe extern "C-unwind" fn interrupt(state: *mut ffi::lua_State, gc: c_int) {
    // SAFETY: Luau calls it with one of our threads, and outside the collector from a script's function or a native one.
    unsafe {
        if gc < 0 {
            Lua::in_callback(state).note_declarations();
        }
        meter::interrupt(state, gc);
    }
}

impl Watch {
    /// Those among the objects of one of the runs, in the same order. A name that is declared twice tells nothing.
    pub(super) fn declared_among(&self, objects: &[Value]) -> Vec<Named> {
        let declared = |&object: &Value| Some((self.declarations.get(&object.origin())?.clone(), object));
        let (mut found, mut counts): (Vec<_>, FxHashMap<_, u32>) = (
            objects.iter().filter(|object| object.is_definition()).filter_map(declared).collect(),
            FxHashMap::default(),
        );
        for (declaration, _) in &found {
            *counts.entry(declaration.clone()).or_default() += 1;
        }
        found.retain(|(declaration, _)| counts[declaration] == 1);
        found.into_iter().map(|(declaration, value)| Named { declaration, value, holder: None }).collect()
    }

    /// The file whose top level made an object, unless that is data.
    pub(super) fn file_of(&self, lua: Lua, object: Value) -> Option<Arc<str>> {
        let &(number, _) = self.births.get(&object.origin())?;
        Some(lua.shared.chunks.borrow().code(number).name.clone())
    }

    /// Whether a local's value was made by the statement that declares it, and is not one that had a home already.
    ///
    /// # Safety
    /// The local must be one of the prototype's, and `object` alive.
    unsafe fn is_made_for(&self, local: &Local, prototype: &Prototype, object: *mut Header, origin: u32) -> bool {
        // SAFETY: the caller's promise. The size is the prototype's own.
        let (code, own_name, name) = unsafe {
            let own_name = Function::prototype(object).and_then(|function| (*function).name.as_ref());
            let own_name = own_name.map(|name| Header::bytes(std::ptr::from_ref(name).cast()));
            (items(prototype.code, prototype.code_size as usize), own_name, Header::bytes(local.name.cast()))
        };
        let end = local.span[0] as usize;
        let start = match writers(code, local.register, end)[..] {
            _ if own_name == Some(name) => return true,
            // Such a function may have been made before the file ran.
            [.., (_, "DUPCLOSURE")] => return own_name.is_none(),
            [.., (start, _), (_, "CALL" | "CALLFB")] | [.., (start, _)] => start,
            [] => return false,
        };
        let birth = self.births.get(&origin);
        birth.is_some_and(|&(number, next)| number == prototype.code_number && start < next && next <= end)
    }
}

impl Lua<'_> {
    /// Starts afresh to note declarations, or stops. Returns what was noted.
    pub(super) fn watch_declarations(self, is_on: bool) -> Watch {
        // SAFETY: the field is the embedder's.
        unsafe { (*ffi::lua_callbacks(self.state)).interrupt = Some(if is_on { interrupt } else { meter::interrupt }) };
        self.shared.watch.replace(is_on.then(Watch::default)).unwrap_or_default()
    }

    /// Does nothing unless a top level is about to return.
    ///
    /// # Safety
    /// Only from the interrupt.
    unsafe fn note_declarations(self) {
        // SAFETY: top levels are interpreted, so their place is exact and each local in scope is in its register.
        unsafe {
            let (call, chunks) = (&*(*self.thread()).call, self.shared.chunks.borrow());
            let Some(prototype) = call.prototype.as_ref().filter(|own| chunks.is_top_level(own)) else { return };
            let (number, next) = call.place(prototype);
            let mut watch = self.shared.watch.borrow_mut();
            let Some(watch) = watch.as_mut().filter(|_| next > 0 && is_return(*prototype.code.add(next - 1))) else {
                return;
            };
            for local in prototype.locals_at(next - 1) {
                let Some(object) = (*call.base.add(local.register.into())).object() else { continue };
                let origin = Header::link(object).map_or(0, |link| (*link).origin);
                if origin != 0 && watch.is_made_for(local, prototype, object, origin) {
                    let name = String::from_utf8_lossy(Header::bytes(local.name.cast())).into();
                    // A later local that is set to it, and never assigned, shares its register.
                    watch
                        .declarations
                        .entry(origin)
                        .or_insert(Declaration { file: chunks.code(number).name.clone(), name });
                }
            }
        }
    }
}

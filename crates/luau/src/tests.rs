//! The machine alone, under bindings of a few lines.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use crate::{Abort, Allowances, Bindings, Exception, Kind, Lua, Resumed, Thrown, Vm, compile};

/// Its context is a list of the numbers that scripts noted.
struct Toy;

const FUNCTIONS: [&str; 5] = ["note", "refuse", "explode", "pause", "vec"];

impl Bindings for Toy {
    type Context = Vec<f64>;
    type Error = Exception;

    fn exception(error: Exception) -> Exception {
        error
    }

    fn atom_of(text: &[u8]) -> i16 {
        if text == b"id" { 0 } else { -1 }
    }

    fn handle_names() -> impl Iterator<Item = &'static str> {
        ["Toy"].into_iter()
    }

    fn metamethods(_: Kind) -> impl Iterator<Item = (&'static str, usize)> {
        std::iter::empty()
    }

    fn index(_: &mut Vec<f64>, lua: Lua) -> Result<(), Exception> {
        let (_, id) =
            lua.handle(1).filter(|_| lua.atom(2) == Some(0)).ok_or(Exception::new("TypeError", "no such field"))?;
        lua.push_number(id.into());
        Ok(())
    }

    fn assign(notes: &mut Vec<f64>, lua: Lua) -> Result<(), Exception> {
        notes.extend(lua.number(3));
        Ok(())
    }

    fn method(_: &mut Vec<f64>, lua: Lua, _: Option<usize>, name: impl FnOnce() -> String) -> Result<(), Exception> {
        lua.push_bytes(name().as_bytes());
        Ok(())
    }

    fn function(notes: &mut Vec<f64>, lua: Lua, number: usize, _: usize) -> Result<(), Exception> {
        match FUNCTIONS[number] {
            "note" => notes.extend(lua.number(1)),
            "refuse" => return Err(Exception::new("toy.refused", "not today")),
            "explode" => panic!("a broken binding"),
            "pause" => assert!(lua.suspend()),
            _ => lua.push_vector([0.0; 3]),
        }
        Ok(())
    }
}

fn machine(native_code: bool) -> Vm {
    let exceeded = Box::new(|abort| Exception::new("toy.limit", format!("{abort:?}")));
    let allowances = Allowances { budget: 100_000, time: Duration::from_secs(600), memory: 8 << 20, exceeded };
    let vm = Vm::new::<Toy>(allowances, native_code).unwrap();
    let lua = vm.lua();
    let globals = lua.push_globals();
    for (number, name) in FUNCTIONS.iter().enumerate() {
        lua.push_native(number, 0);
        lua.set_field(globals, name);
    }
    lua.push_handle(0, 7);
    lua.set_field(globals, "toy");
    lua.truncate(0);
    lua.seal(lua.push_table(0, 0));
    vm
}

/// Pushes a chunk on an empty stack and a fresh budget, and returns the handler below it.
fn load(lua: Lua, text: &str) -> i32 {
    lua.truncate(0);
    lua.renew_budget();
    let (environment, handler) = (lua.push_environment(), lua.push_error_handler());
    lua.push_chunk("test.lua", &compile(text).unwrap().into(), environment).unwrap();
    handler
}

fn run_on(vm: &Vm, notes: &mut Vec<f64>, text: &str) -> Result<(), Box<Thrown>> {
    let handler = load(vm.lua(), text);
    vm.lua().call(notes, handler, handler + 1, 0)
}

/// What it threw, which must be the same natively and interpreted.
fn thrown(text: &str) -> Thrown {
    let [native, interpreted] =
        [true, false].map(|native| *run_on(&machine(native), &mut Vec::new(), text).unwrap_err());
    assert_eq!((&native.text, native.abort), (&interpreted.text, interpreted.abort));
    native
}

#[test]
fn the_mirrored_layout_is_luaus() {
    let vm = machine(false);
    // The check wants a string that the machine has not been asked about.
    vm.lua().collect_garbage();
    assert!(vm.lua().layout_is_as_expected());
}

#[test]
fn handles_reach_the_bindings() {
    // In a function, since a top level is never native code. Only `id` has an atom.
    let script = "local function use(toy, v)
        note(toy.id) toy.size = 3 note(v.x) note(v.y) note(v.z) note(v.Z)
        assert(toy:spin() == 'spin' and toy:id() == 'id' and v:id() == 'id' and typeof(toy) == 'Toy' and toy == toy)
        toy = toy.id
        note(toy)
    end
    use(toy, vector.create(4, 5, 6))";
    for native_code in [true, false] {
        let mut notes = Vec::new();
        run_on(&machine(native_code), &mut notes, script).unwrap();
        assert_eq!(notes, [7.0, 3.0, 4.0, 5.0, 6.0, 6.0, 7.0]);
    }
}

#[test]
fn a_missing_field_is_reported_at_its_line() {
    for (object, field) in [("toy", "size"), ("vector.one", "w"), ("vector.one", "xy")] {
        let script = format!("local function use(it)\nnote(1)\nreturn it.{field}\nend\nuse({object})");
        assert_eq!(thrown(&script).text, "test.lua:3: TypeError: no such field");
    }
}

#[test]
fn values_come_back_as_they_went_in() {
    let vm = machine(false);
    let lua = vm.lua();
    let table = lua.push_table(0, 0);
    // More than a frame is promised, so that the stack must grow under the fast pushes.
    for number in 0..100 {
        lua.push_vector([number as f32, 2.0, 3.0]);
    }
    assert_eq!(lua.vector(table + 100), Some([99.0, 2.0, 3.0]));
    lua.push_quat([0.0, 0.6, 0.0, 0.8]);
    lua.set_field(table, "turn");
    let kept = lua.keep(table);
    lua.truncate(0);
    lua.collect_garbage();
    assert_eq!(lua.quat(lua.push_field(lua.push_ref(&kept), "turn")), Some([0.0, 0.6, 0.0, 0.8]));
}

#[test]
fn no_pcall_outlasts_a_limit() {
    assert_eq!(thrown("while true do pcall(function() while true do end end) end").abort, Some(Abort::Budget));
    assert_eq!(thrown("pcall(buffer.create, 9e6) note(1)").abort, Some(Abort::Memory));
}

#[test]
fn a_panic_passes_every_pcall_and_coroutine() {
    for script in ["pcall(explode)", "xpcall(explode, note)", "coroutine.resume(coroutine.create(explode))"] {
        let (vm, mut notes) = (machine(true), Vec::<f64>::new());
        let outcome = catch_unwind(AssertUnwindSafe(|| run_on(&vm, &mut notes, &format!("{script} note(1)"))));
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"a broken binding"), "{script}");
        run_on(&vm, &mut notes, "note(2)").unwrap();
        assert_eq!(notes, [2.0], "{script}");
    }
}

#[test]
fn a_code_comes_only_from_the_bindings() {
    let refused = thrown("\nrefuse()");
    assert_eq!((&*refused.text, refused.codes), ("test.lua:2: toy.refused: not today", vec!["toy.refused"]));
    assert_eq!(
        thrown("local _, why = pcall(refuse) pcall(function() return toy.x end) error(`first, {why}!`)").codes,
        ["toy.refused"]
    );
    assert!(thrown("error('toy.refused: not today')").codes.is_empty());
}

#[test]
fn an_overflow_is_told_by_its_depth() {
    assert!(thrown("local function f() return 1 + f() end f()").overflowed);
    assert!(thrown("local t = setmetatable({}, { __index = function(t, k) return t[k] end }) return t.x").overflowed);
    assert!(!thrown("error('stack overflow')").overflowed);
}

#[test]
fn a_coroutine_waits_and_can_be_thrown_into() {
    let (vm, mut notes) = (machine(true), Vec::<f64>::new());
    let lua = vm.lua();
    let thread = load(lua, "note(1) pause() note(2) note(#select(2, pcall(pause)))") + 1;
    lua.wrap_in_thread(thread);
    assert_eq!(lua.resume(&mut notes, thread, None).unwrap(), Resumed::Yielded);
    assert_eq!(lua.resume(&mut notes, thread, None).unwrap(), Resumed::Yielded);
    assert_eq!(lua.resume(&mut notes, thread, Some(&Exception::new("a", "b"))).unwrap(), Resumed::Returned);
    assert_eq!(notes, [1.0, 2.0, "test.lua:1: a: b".len() as f64]);
}

fn bytecode(text: &str) -> Vec<u8> {
    compile(text).unwrap().bytecode
}

#[test]
fn directives_change_no_code() {
    let script =
        "local function twice(x: number) return 2 * x end return function(ctx: Context) return twice(ctx.n) end";
    for directive in ["--!native\n", "--!optimize 2\n", "--!optimize 0\n", "\n@native ", "\n@[native] "] {
        assert!(bytecode(&format!("{directive}{script}")) == bytecode(&format!("\n{script}")), "{directive}");
    }
}

#[test]
fn strings_that_look_like_directives_are_left_alone() {
    let script =
        "local native = { 1 } note(native[1]) note(#'@native') note(#[[--!native]]) note(#`\\u{41}{native[1]} @native`)
        assert(string.byte([=[]]--!]=], 5) == 33)";
    let mut notes = Vec::new();
    run_on(&machine(false), &mut notes, script).unwrap();
    assert_eq!(notes, [1.0, 7.0, 9.0, 10.0]);
}

#[test]
fn vec_is_inlined_whatever_comments_and_strings_say() {
    // The toy's own `vec` gives zero, so only the instruction gives 2.
    let y = |before: &str| {
        let mut notes = Vec::new();
        run_on(&machine(false), &mut notes, &format!("{before}\nnote(vec(1, 2, 3).y)")).unwrap();
        notes[0]
    };
    for harmless in
        ["", "-- a vec to aim by", "--[[ vec(1)\n]]", "local _ = 'vec', `vec {1} vec`", "vec(1, -- y\n2, #'z')"]
    {
        assert_eq!(y(harmless), 2.0, "{harmless}");
    }
    for short in ["vec(1, 2)", "local _ = `{vec(1, 2)}`", "vec(1, #',')"] {
        assert_eq!(y(short), 0.0, "{short}");
    }
}

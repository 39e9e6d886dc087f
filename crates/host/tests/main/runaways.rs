//! The catalogue of runaway scripts. Each ends in one clear error, on the same tick in every run, beside a
//! healthy entity that keeps ticking.

use lunge_host::ErrorCode::{self, Script, ScriptBudget, ScriptMemory, Type, WorldLimit};
use lunge_host::{Host, Snapshot, json};

use crate::support::*;

/// The defaults, scaled down so that the catalogue runs quickly.
const SMALL: &[(&str, usize)] =
    &[("budget", 300_000), ("memory", 16 << 20), ("entities", 500), ("pending", 2_000), ("kept-lines", 100)];
const TICKS: u64 = 80;

const BUDGET: &[ErrorCode] = &[ScriptBudget];
const MEMORY: &[ErrorCode] = &[ScriptMemory];
const EITHER: &[ErrorCode] = &[ScriptBudget, ScriptMemory];
const WORLD: &[ErrorCode] = &[WorldLimit];
/// Luau's own guards, such as its stack limit, may come first.
const ANY: &[ErrorCode] = &[Script, ScriptBudget, ScriptMemory];

fn script_is_stopped(script: &str, codes: &[ErrorCode]) {
    let [first, second] = [(); 2].map(|()| {
        let mut host = pair(script, SMALL);
        run(&mut host, TICKS);
        let error = only_error(&mut host);
        assert!(codes.contains(&error.code), "{error}");
        assert_eq!(error.entity_path, "subject", "{error}");
        assert!(
            matches!(error.code, Script | Type) || error.message.contains("--limit "),
            "no way to raise the limit: {error}"
        );
        assert!(!error.message.contains("hook-seconds"), "only the clock stopped it, which does not repeat: {error}");
        assert_eq!(number(&mut host, "healthy.state.ticks"), TICKS as f64);
        (error.tick, error.line, host.hash())
    });
    assert_eq!(first, second);
}

fn update_is_stopped(body: &str, codes: &[ErrorCode]) {
    script_is_stopped(&hook("update", body), codes);
}

cases!(update_is_stopped {
    plain_loop: "while true do end", BUDGET;
    endless_changes: "for mass = 1, math.huge do ctx.body:set({ mass = mass }) end", BUDGET;
    endless_refused_changes: "while true do pcall(ctx.body.set, ctx.body, { mass = -1 }) end", BUDGET;
    endless_toggling: "while true do ctx.entity.enabled = not ctx.entity.enabled end", BUDGET;
    endless_reparenting: "local other = ctx.world:spawn({}) while true do other:setParent(ctx.entity) other:setParent() end", BUDGET;
    endless_nesting: "local last = ctx.entity while true do last = ctx.world:spawn({ parent = last }) end", WORLD;
    repeat_loop: "repeat until false", BUDGET;
    counted_loop: "for _ = 1, math.huge do end", BUDGET;
    endless_iterator: "for _ in math.abs, 1 do end", BUDGET;
    loop_under_pcall: "while true do pcall(function() while true do end end) end", BUDGET;
    loop_caught_once: "pcall(function() while true do end end)", BUDGET;
    loop_under_xpcall: "local function spin() while true do end end while true do xpcall(spin, spin) end", BUDGET;
    recursion_under_pcall: "local function f() pcall(f) pcall(f) end f()", BUDGET;
    loop_in_coroutine: "coroutine.wrap(function() while true do end end)()", BUDGET;
    loop_in_resumed_coroutines: "while true do coroutine.resume(coroutine.create(function() while true do end end)) end", BUDGET;
    loop_in_comparator: "table.sort({ 3, 2, 1 }, function() while true do end end)", BUDGET;
    loop_in_index: "local _ = setmetatable({}, { __index = function() while true do end end }).x", BUDGET;
    loop_in_tostring: "print(setmetatable({}, { __tostring = function() while true do end end }))", BUDGET;
    loop_in_error_value: "error(setmetatable({}, { __tostring = function() while true do end end }))", ANY;
    loop_in_gsub: "string.gsub('a', 'a', function() while true do end end)", BUDGET;
    loop_in_expect_throws: "expect.throws(function() while true do end end, 'script.budget')", BUDGET;
    loop_in_timer: "if ctx.tick == 1 then ctx:every(0.02, function() while true do end end) end", BUDGET;
    recursion: "local function f() return 1 + f() end f()", ANY;
    recursion_in_index: "local _ = setmetatable({}, { __index = function(t, k) return t[k] end }).x", ANY;
    recursion_in_coroutines: "local function f() coroutine.wrap(f)() end f()", ANY;
    recursion_in_gsub: "local function f() string.gsub('a', 'a', f) end f()", ANY;
    recursion_in_print: "print(setmetatable({}, { __tostring = function(t) print(t) end }))", ANY;
    backtracking_pattern: "string.find(('a'):rep(60), ('a*'):rep(30) .. 'b')", BUDGET;
    quadratic_plain_find: "string.find(('a'):rep(2e6), ('a'):rep(1e6) .. 'b', 1, true)", BUDGET;
    huge_rep: "local _ = string.rep('x', 1e9)", EITHER;
    huge_rep_as_method: "local _ = ('x'):rep(1e9)", EITHER;
    rep_in_a_loop: "while true do local _ = string.rep('x', 1e6) end", EITHER;
    huge_move: "table.move({}, 1, 2e9, 2)", BUDGET;
    far_move: "while true do table.move({}, 2e9, 2.1e9, 1e9) end", BUDGET;
    bytes_in_a_loop: "local s = ('x'):rep(5e5) while true do s:byte(1, -1) end", EITHER;
    foreach_in_a_loop: "local t = table.create(1e5, {}) while true do table.foreachi(t, getmetatable) end", BUDGET;
    huge_create: "local _ = table.create(6e7, 0)", EITHER;
    huge_buffer: "local _ = buffer.create(1e9)", EITHER;
    huge_pack: "local _ = string.pack('c1000000000', '')", EITHER;
    buffer_fill_in_a_loop: "local b = buffer.create(4e6) while true do buffer.fill(b, 0, 1) end", BUDGET;
    sort_in_a_loop: "local t = table.create(5e4, 1) while true do table.sort(t) end", BUDGET;
    find_in_a_loop: "local t = table.create(1e5, 1) while true do table.find(t, 2) end", BUDGET;
    insert_at_front: "local t = table.create(1e5, 1) while true do table.insert(t, 1, 1) table.remove(t, 1) end", BUDGET;
    upper_in_a_loop: "local s = ('x'):rep(1e6) while true do local _ = s:upper() end", EITHER;
    query_in_a_loop: "while true do ctx.world:overlapSphere(vec(0, 0, 0), 9) end", BUDGET;
    doubling_string: "local s = 'x' while true do s ..= s end", EITHER;
    fast_growth: "while true do table.insert(ctx.state, table.create(1000, 0)) end", EITHER;
    fast_growth_under_pcall: "while true do pcall(function() table.insert(ctx.state, buffer.create(1e5)) end) end", EITHER;
    slow_growth: "table.insert(ctx.state, buffer.create(4e5))", MEMORY;
    slow_growth_in_small_pieces: "for _ = 1, 5000 do ctx.state.list = { ctx.state.list } end", MEMORY;
    spawn_flood: "while true do ctx.world:spawn({}) end", WORLD;
    slow_spawn_flood: "for i = 1, 20 do ctx.world:spawn({ position = { i, ctx.tick, 0 }, rigidbody = {} }) end", WORLD;
    message_flood: "while true do ctx.entity:send('hello', 1) end", WORLD;
    timer_flood: "while true do ctx:after(1000, print) end", WORLD;
    slow_timer_flood: "for _ = 1, 100 do ctx:every(1000, print) end", WORLD;
    event_flood: "while true do ctx.world:emit('noise', 1) end", WORLD;
    heavy_message_flood: "local s = ('x'):rep(1e6) while true do ctx.entity:send('m', s) end", &[ScriptBudget, ScriptMemory, WorldLimit];
    heavy_event_flood: "local s = ('x'):rep(1e6) while true do ctx.world:emit('e', s) end", &[ScriptBudget, ScriptMemory, WorldLimit];
    log_flood: "while true do print('again') end", BUDGET;
    failed_check_flood: "while true do expect.isTrue(false) end", BUDGET;
    doubling_event: "local t = {} for _ = 1, 60 do t = { t, t } end ctx.world:emit('e', t)", &[Type];
    doubling_description: "local t = {} for _ = 1, 40 do t = { children = { t, t } } end ctx.world:spawn(t)", &[Type];
});

cases!(script_is_stopped {
    loop_at_file_level: "while true do end", BUDGET;
    growth_at_file_level: "local s = 'x' while true do s ..= s end", EITHER;
    loop_in_init: &hook("init", "while true do end"), BUDGET;
    loop_in_run: &hook("run", "ctx:waitTicks(2) while true do end"), BUDGET;
    loop_in_wait_until: &hook("run", "ctx:waitUntil(function() while true do end end, 5)"), BUDGET;
    doubling_messages: "local function two(ctx) ctx.entity:send('m') ctx.entity:send('m') end return { init = two, onMessage = two }", WORLD;
});

#[test]
fn a_runaway_at_file_level_of_a_spawned_script_stops_only_the_spawner() {
    let files =
        files(&hook("update", "ctx.world:spawn({ script = 'spin.lua' })")).with("spin.lua", "while true do end");
    let mut host = load(Host::builder().files(files).limits(limits(SMALL)), &pair_scene());
    run(&mut host, 5);
    assert_says(only_error(&mut host), &["--limit budget="]);
    assert_eq!(number(&mut host, "healthy.state.ticks"), 5.0);
}

#[test]
fn the_third_runaway_stops_its_file_for_ten_thousand_entities() {
    let mut entities = vec![json!({ "script": "subject.lua" }); 10_000];
    entities.push(json!({ "name": "healthy", "script": "healthy.lua" }));
    let builder = builder(&hook("update", "while true do end"), &[("budget", 300_000)]);
    let mut host = load(builder, &json!({ "entities": entities }));
    run(&mut host, 3);
    let errors = host.drain_errors();
    assert_eq!(errors.iter().map(|error| (error.tick, error.code)).collect::<Vec<_>>(), [(1, ScriptBudget); 3]);
    assert_eq!(number(&mut host, "healthy.state.ticks"), 3.0);
}

#[test]
fn a_script_that_spawns_two_of_itself_ends() {
    let mut host = pair(&hook("init", "for _ = 1, 2 do ctx.world:spawn({ script = 'subject.lua' }) end"), SMALL);
    run(&mut host, 3);
    let errors = host.drain_errors();
    assert!(!errors.is_empty() && errors.iter().all(|error| error.code == WorldLimit), "{errors:?}");
    assert_eq!(number(&mut host, "healthy.state.ticks"), 3.0);
}

#[test]
fn memory_is_blamed_on_its_holder_and_not_on_whoever_asks_next() {
    let neighbour = hook("update", "local _ = buffer.create(2e6); ctx.state.ticks = ctx.tick");
    let files = files(&hook("update", "table.insert(ctx.state, buffer.create(3e5))")).with("healthy.lua", neighbour);
    let mut host = load(Host::builder().files(files).limits(limits(SMALL)), &pair_scene());
    run(&mut host, TICKS);
    let error = only_error(&mut host);
    assert_eq!((error.code, &*error.entity_path), (ScriptMemory, "subject"));
    assert_eq!(number(&mut host, "healthy.state.ticks"), TICKS as f64);
}

#[test]
fn garbage_is_not_held_against_a_script() {
    let body =
        "ctx.state.kept = ctx.state.kept or buffer.create(9e6); for _ = 1, 20 do local _ = buffer.create(5e5) end";
    let mut host = pair(&hook("update", body), &[("memory", 16 << 20)]);
    run(&mut host, 30);
    assert_clean(&mut host);
}

#[test]
fn memory_held_at_file_level_ends_in_a_memory_error() {
    let mut host =
        pair("local hoard = {} return { update = function() table.insert(hoard, buffer.create(4e5)) end }", SMALL);
    let ended = (0..TICKS).find_map(|_| host.tick().err());
    assert!(ended.is_none_or(|error| error.code() == ScriptMemory));
    assert_eq!(host.drain_errors()[0].code, ScriptMemory);
}

fn state_can_be_observed(body: &str) {
    let mut host = init(body, &[]);
    let subject = id(&host, "subject");
    run(&mut host, 2);
    assert_eq!(host.hash(), host.hash());
    assert!(!host.field_hashes().is_empty());
    let outcomes =
        [host.state::<lunge_host::Json>(subject).err(), host.value("subject.state").err(), host.snapshot().err()];
    assert!(outcomes.iter().flatten().all(|error| error.code() != ErrorCode::Internal), "{outcomes:?}");
    assert_eq!(number(&mut host, "healthy.state.ticks"), 2.0);
}

cases!(state_can_be_observed {
    cyclic_state: "ctx.state.me = { ctx.state }; print(ctx.state)";
    very_deep_state: "for _ = 1, 200000 do ctx.state = { ctx.state } end print(ctx.state)";
    doubling_state: "for _ = 1, 100 do ctx.state = { ctx.state, ctx.state } end print(ctx.state)";
    state_with_traps: "local function trap() while true do end end
        setmetatable(ctx.state, { __index = trap, __iter = trap, __len = trap, __tostring = trap, __eq = trap })";
});

/// Throwing takes as long as a hundred calls. At the price of one, a loop of them would last until the clock ended it.
#[test]
fn a_caught_error_is_charged_for() {
    for catch in ["pcall(fail)", "xpcall(fail, type)", "coroutine.resume(coroutine.create(fail))"] {
        let body = format!(
            "local function fail() return ctx.state.a.b end while true do ctx.state.n = (ctx.state.n or 0) + 1; {catch} end"
        );
        let mut host = pair(&hook("init", &body), &[("budget", 100_000)]);
        assert_eq!(only_error(&mut host).code, ScriptBudget);
        assert!(number(&mut host, "subject.state.n") <= 100_000.0 / 40.0, "{catch}");
    }
}

/// The allocation that is refused is the smaller array, for which the allocator needs a new page.
#[test]
fn a_table_that_is_refused_memory_as_it_shrinks_can_be_freed() {
    let body = "while true do
        local list = table.create(128, true)
        ctx.state.last = { ctx.state.last, list }
        for index = 65, 128 do list[index] = nil end
        list.key = true
    end";
    for limit in (2 << 20..3 << 20).step_by(200_000) {
        let mut host = pair(&hook("init", body), &[("memory", limit)]);
        assert_eq!(only_error(&mut host).code, ScriptMemory);
        run(&mut host, 2);
        assert_eq!(number(&mut host, "healthy.state.ticks"), 2.0);
    }
}

#[test]
fn pcall_in_a_coroutine_catches_a_recursion_of_a_million_values() {
    let locals = (0..100).map(|index| format!("a{index}")).collect::<Vec<_>>().join(", ");
    let body = format!(
        "local function dive(n) local {locals} = math.random() return dive(n + 1) + a0 end
        ctx.state.caught = not pcall(dive, 1)"
    );
    let mut host = pair(&hook("run", &body), &[]);
    run(&mut host, 1);
    assert_clean(&mut host);
    assert_eq!(host.value("subject.state.caught").unwrap(), true);
}

#[test]
fn coroutines_close_as_in_luau() {
    init(
        "local waiting, failed = coroutine.create(coroutine.yield), coroutine.create(error)
        coroutine.resume(waiting)
        coroutine.resume(failed, 'boom', 0)
        assert(coroutine.close(waiting) == true and coroutine.status(waiting) == 'dead')
        assert(select(2, coroutine.close(failed)) == 'boom')
        assert(not pcall(coroutine.close, 1))
        assert(not coroutine.resume(coroutine.create(function() coroutine.close(coroutine.running()) end)))
        assert(ctx.body.mass == 2)",
        &[],
    );
}

#[test]
fn any_allocation_can_be_the_one_that_is_refused() {
    const LIMIT: usize = 8 << 20;
    let churner = lunge_host::json!({ "script": "subject.lua", "props": { "ballast": LIMIT / 5 * 2 } });
    let scene = lunge_host::json!({ "entities": [churner, churner, churner] });
    for seed in seeds(20) {
        let mut host = load(builder(include_str!("data/at_the_ceiling.lua"), &[("memory", LIMIT)]).seed(seed), &scene);
        run(&mut host, 2);
        let errors = host.drain_errors();
        assert!(errors.len() == 3 && errors.iter().all(|error| error.code == ScriptMemory), "seed {seed}: {errors:?}");
    }
}

/// How far a runaway counts, after some work in the same hook.
fn counts_alike_after_a_restore(work: &str) {
    let script = format!(
        "local function depth(n) return if n == 0 then 0 else 1 + depth(n - 1) end
        local long = string.rep('long text ', 500)
        return {{ update = function(ctx)
            {work}
            ctx.state.count = 0
            while ctx.tick == 8 do ctx.state.count += 1 end
        end }}"
    );
    let mut unbroken = pair(&script, SMALL);
    run(&mut unbroken, 7);
    let save = Snapshot::from_bytes(&unbroken.snapshot().unwrap().to_bytes(), unbroken.limits()).unwrap();
    let mut loaded = pair(&script, SMALL);
    loaded.restore(&save).unwrap();
    let [first, second] = [&mut unbroken, &mut loaded].map(|host| {
        run(host, 1);
        assert_eq!(only_error(host).code, ScriptBudget);
        number(host, "subject.state.count")
    });
    assert!(first > 1000.0, "the work alone spent the budget");
    assert_eq!(first, second);
}

cases!(counts_alike_after_a_restore {
    budget_after_recursion: "depth(190)";
    budget_after_a_wide_call: "select('#', table.unpack(table.create(5000, 1)))";
    budget_after_a_deep_coroutine: "ctx.state.go = ctx.state.go or coroutine.wrap(function() while true do coroutine.yield(depth(190)) end end) ctx.state.go()";
    budget_after_many_strings: "for at = 1, 3000 do local _ = 'enemy' .. at end";
    budget_after_long_strings: "for at = 1, 20 do local _ = long:sub(at) end";
    budget_after_fast_calls_amid_garbage: "for at = 1, 9000 do local _ = { tostring(at), string.sub(long, at % 99, 99), string.char(at % 99) } end";
    budget_after_many_timers: "for _ = 1, 100 do ctx:after(9, depth, {}) end";
});

//! Generated scripts that mix every form of Lua, snapshotted at random with the collector in any phase.

use fastrand::Rng;
use lunge_host::{Builder, Host, MemoryFiles, Snapshot, json};

use crate::support::*;

const SHARED: &str = "local listeners, M = {}, { total = 0 }
    function M.on(listener) listeners[#listeners % 6 + 1] = listener end
    function M.emit(n) for _, listener in listeners do listener(n) end M.total += n end
    return M";

// In these, $V is a value, $K a key, $N a small number, $W a wait and $B a block.
const VALUES: &[&str] = &[
    "nil",
    "$N",
    "sum % 2 == 0",
    "'s' .. $N",
    "vec($N, 0.5, sum)",
    "quat.euler($N, 0, 0)",
    "ctx.entity",
    "ctx.props",
    "ctx.input",
    "Mode.WALK",
    "Mode.RUN",
    "math.floor",
    "ctx.body.addForce",
    "slots[$N]",
    "bag[$K]",
    "{ $V, nil, $V, name = $V }",
    "table.freeze({ $N, inner = table.freeze({ $V }) })",
    "setmetatable({ count = $N }, Derived)",
    "setmetatable({}, { __index = function(_, key) return key end })",
    "buffer.create($N)",
    "(counter($N))",
    "function() return sum end",
    "function() return $N end",
    "string.gmatch('a b c d e f', '%a')",
    "(utf8.codes('abc'))",
    "coroutine.create(function(n) for i = 1, $N do n += coroutine.yield(i, n) end error('ended') end)",
    "coroutine.wrap(function() for key in sortedPairs({ a = 1, b = 2, c = 3 }) do coroutine.yield(key) end end)",
    "coroutine.create(function(...) local kept = $V slots[$N] = function() kept = { kept } end repeat note(kept, ...) until not coroutine.yield() end)",
];

const KEYS: &[&str] = &[
    "$N",
    "'k' .. math.random(12)",
    "'k' .. math.random(12)",
    "math.random(12)",
    "$N + 0.5",
    "Mode.WALK",
    "Derived",
    "ctx.entity",
    "print",
    "slots[$N] or true",
    "slots[math.random(6)] or false",
    "tostring(slots[$N])",
];

const STATEMENTS: &[&str] = &[
    "slots[$N] = $V",
    "slots[$N] = $V",
    "bag[$K] = $V",
    "bag[$K] = $V",
    "bag[$K] = nil",
    "bag[$K] = nil",
    "ctx.state[$K] = $V",
    "global = $V",
    "use(global)",
    "use(slots[$N])",
    "use(bag[$K])",
    "list[math.random(#list + 1)] = $V if #list > 12 then table.clear(list) end note(#list)",
    "for key, value in bag do note(key, value) end",
    "for key in pairs(ctx.state) do note(key) end",
    "for key in bag do if sum % 3 == 0 then bag[key] = nil bag[key] = nil end note(key) end",
    "for _ = 1, 40 do ctx.state.litter = { tostring(math.random()), {} } end",
    "do local add, read = counter($N) slots[$N], bag[$K] = add, read end",
    "do local mine = $N shared.on(function(n) mine += n note(mine) end) end",
    "shared.emit($N) note(shared.total)",
    "note(require('./late').next())",
    "ctx.body:applyImpulse(vec(sum % 5 - 2, 1, 0) * 0.1)",
    "ctx.world:broadcast('news', { sum })",
    "note(ctx.world:find('first'):call('answer', $N))",
    "if sum % 4 == 0 then local held = $V ctx:after(0.05 * $N, function(_, data) use(held) use(data) end, $V) end",
    "if sum % 16 == 0 then ctx.world:spawn({ script = 'brief.lua', props = { n = $N } }) end",
    "if sum % 8 == 0 and ctx.state.began ~= ctx.tick then ctx.state.began = ctx.tick ctx:cancel(ctx.state.task) ctx.state.task = ctx:start('chore', $V) end",
];

const WAITS: &[&str] = &[
    "ctx:waitTicks($N)",
    "coroutine.yield()",
    "ctx.waitTicks(ctx, 1)",
    "ctx:waitUntil(function() return ctx.tick % 3 == 0 end, 1)",
    "note(pcall(ctx.waitUntil, ctx, function() return false end, 0.03))",
];

const WAITING: &[&str] = &[
    "$W",
    "do local a, b, n = $V, $V, sum $B n += 1 $W use(a) use(b) note(n) end",
    "do local n = $N slots[$N] = function() n += 1 return n end $W n *= 2 $B note(n) end",
    "for i = 1, $N, 2 do $B $W note(i) end",
    "for i = $N, 1, -sum % 2 - 2 do $W note(i) end",
    "for i, value in ipairs({ $N, 'x', $V }) do $W use(value) note(i) end",
    "do local n = 0 for key, value in table.clone(bag) do $W note(key, value) n += 1 if n > 4 then break end end end",
    "do local copy = table.clone(bag) local key = next(copy) while key ~= nil and sum % 7 > 0 do copy[key] = nil $W note(key) key = next(copy, key) end end",
    "for word in ('one two three'):gmatch('%a+') do $W note(word) end",
    "for n in function(_, n) $W return if n < 2 then n + 1 else nil end, nil, 0 do note(n) end",
    "note(pcall(function(...) $B $W note(...) if sum % 2 == 0 then error({}) end return ... end, $V, nil, $N))",
    "note(xpcall(function() $W $B error('late') end, function(text) return #text end))",
    "note(sum, { $N, pause(ctx, $N) }, $N + pause(ctx, 1), pause(ctx, $V, $V))",
    "note(`{sum} {pause(ctx, $N)} {slots[$N]}`, descend(ctx, $N * 5))",
];

struct Generator(Rng);

impl Generator {
    fn pick(&mut self, forms: &[&str], depth: u32) -> String {
        let form = *self.0.choice(forms).unwrap();
        let mut parts = form.split('$');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            text += &match &part[..1] {
                "N" => self.0.u8(1..=6).to_string(),
                "V" => self.pick(if depth == 0 { &VALUES[..14] } else { VALUES }, depth.saturating_sub(1)),
                "K" => self.pick(KEYS, 0),
                "W" => self.pick(WAITS, 0),
                _ => self.block(3, depth),
            };
            text += &part[1..];
        }
        text
    }

    /// It waits, unless `waiting_depth` is 0.
    fn block(&mut self, length: usize, waiting_depth: u32) -> String {
        let statement = |_| match waiting_depth > 0 && self.0.u8(..3) == 0 {
            true => self.pick(WAITING, waiting_depth - 1),
            false => self.pick(STATEMENTS, 2),
        };
        (0..length).map(statement).collect::<Vec<_>>().join("\n") + "\n"
    }

    fn script(&mut self) -> String {
        let [init, update, run, chore] =
            [(12, 0), (8, 0), (20, 2), (4, 1)].map(|(length, depth)| self.block(length, depth));
        format!(
            "{}
            local function pause(ctx, ...) ctx:waitTicks(1) return ... end
            local function descend(ctx, n) return if n == 0 then pause(ctx, 0) else n + descend(ctx, n - 1) end
            local M = {{}}
            function M.answer(ctx, n) return n + sum, ctx.entity end
            function M.onMessage(ctx, name, data) note(name, data[1]) end
            function M.chore(ctx, given) {chore} use(given) end
            function M.init(ctx) ctx:subscribe('news') {init} end
            function M.update(ctx) {update} ctx.state.sum = sum end
            function M.run(ctx) while true do {run} ctx:waitTicks(1) end end
            return M",
            include_str!("data/generated_prelude.lua")
        )
    }
}

/// Its scene is `scene.json`.
pub fn generated(seed: u64) -> Builder {
    let mut generator = Generator(Rng::with_seed(seed));
    let ball = |name: &str, script: &str, x: f64| {
        json!({ "name": name, "script": script, "position": [x, 1, 0], "props": { "sizes": [1, 2] },
                "rigidbody": {}, "collider": { "shape": "sphere", "radius": 0.1 } })
    };
    let floor = json!({ "collider": { "shape": "box", "size": [50, 1, 50] } });
    let scene = json!({ "entities": [floor, ball("first", "a.lua", 0.0), ball("second", "a.lua", 1.0), ball("third", "b.lua", 2.0)],
                        "inputs": [{ "tick": 7, "set": { "aim": [1, 2] } }, { "tick": 90, "set": { "fire": true, "aim": null } }] });
    let files = MemoryFiles::new()
        .with("scene.json", scene.to_string())
        .with("a.lua", generator.script())
        .with("b.lua", generator.script())
        .with("shared.lua", SHARED)
        .with("late.lua", "local n = 0 return { next = function() n += 1 return n end }")
        .with(
            "brief.lua",
            "made = 0 function run(ctx) made += 1 ctx:waitTicks(ctx.props.n + made % 3) ctx.entity:destroy() end",
        );
    Host::builder().files(files)
}

#[test]
fn a_restored_run_is_the_unbroken_run() {
    for seed in seeds(12) {
        let (builder, mut random) = (generated(seed), Rng::with_seed(seed));
        let (mut unbroken, mut rewound) = (builder.load("scene.json").unwrap(), builder.load("scene.json").unwrap());
        let start = random.u64(..100);
        let mut wanted = Vec::new();
        for _ in 0..start + 200 {
            run(&mut unbroken, 1);
            wanted.push(unbroken.full_hash_parts());
        }
        assert_clean(&mut unbroken);
        assert!(number(&mut unbroken, "first.state.sum") > 0.0);

        for _ in 0..start {
            rewound.step_collector(random.u16(..60));
            run(&mut rewound, 1);
            if random.u8(..4) == 0 {
                rewound.snapshot().unwrap();
            }
        }
        let snapshot = rewound.snapshot().unwrap();
        let save = Snapshot::from_bytes(&snapshot.to_bytes(), rewound.limits()).unwrap();
        run(&mut rewound, random.u64(..30));
        let mut replay = |how: &str, host: &mut Host, snapshot: &Snapshot| {
            host.step_collector(random.u16(..200));
            host.restore(snapshot).unwrap();
            for (tick, wanted) in (start + 1..).zip(&wanted[start as usize..]) {
                host.step_collector(random.u16(..60));
                if random.u8(..10) == 0 {
                    let now = host.snapshot().unwrap();
                    run(host, random.u64(..4));
                    host.step_collector(random.u16(..200));
                    host.restore(&now).unwrap();
                }
                run(host, 1);
                assert_eq!(
                    host.full_hash_parts(),
                    *wanted,
                    "seed {seed}: restored {how} at tick {start}, it differs at tick {tick}"
                );
            }
        };
        replay("in memory", &mut rewound, &snapshot);
        replay("on another host", &mut builder.load("scene.json").unwrap(), &snapshot);
        replay(
            "through bytes, interpreted",
            &mut builder.clone().native_code(false).resume("scene.json", &save).unwrap(),
            &save,
        );
    }
}

#[test]
fn an_untrusted_save_of_any_script_goes_on_without_an_error() {
    for seed in seeds(6) {
        let mut host = generated(seed).load("scene.json").unwrap();
        run(&mut host, 30 + seed % 40);
        let save = Snapshot::from_untrusted_bytes(&host.snapshot().unwrap().to_bytes(), host.limits()).unwrap();
        let [mut first, mut second] = [(); 2].map(|()| generated(seed).resume("scene.json", &save).unwrap());
        assert_says(first.drain_notes().concat(), &["`run` of `first` starts again"]);
        run(&mut first, 60);
        run(&mut second, 60);
        assert_clean(&mut first);
        assert_same(&mut first, &mut second, &format!("seed {seed}"));
    }
}

#[test]
fn any_script_goes_on_after_a_reload() {
    for seed in seeds(6) {
        let mut host = generated(seed).load("scene.json").unwrap();
        for path in ["shared.lua", "a.lua", "b.lua", "a.lua"] {
            run(&mut host, 20);
            host.step_collector(seed as u16 * 7);
            host.reload(path).unwrap();
            let snapshot = host.snapshot().unwrap();
            host.restore(&snapshot).unwrap();
        }
        run(&mut host, 20);
        assert_clean(&mut host);
    }
}

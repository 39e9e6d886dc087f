//! Edited scripts: a reload, a load and a rewind all take the edit and keep the rest.

use lunge_host::{ErrorCode, Host, Json, MemoryFiles, Snapshot, json};

use crate::support::*;

type Files<'a> = &'a [(&'a str, &'a str)];

fn project(files: Files) -> MemoryFiles {
    let scene = json!({ "entities": [{ "name": "subject", "script": "main.lua" }] });
    files
        .iter()
        .fold(MemoryFiles::new().with("scene.json", scene.to_string()), |all, (path, text)| all.with(path, text))
}

fn started(files: &MemoryFiles) -> Host {
    let mut host = Host::builder().files(files.clone()).load("scene.json").unwrap();
    run(&mut host, 4);
    host
}

/// Runs 4 ticks, replaces `from` with `to` in the last file, and runs 4 more. `state.seen` must then be `wanted`.
fn takes_the_edit(texts: Files, (from, to): (&str, &str), wanted: Json, note: &str) {
    let (path, text) = texts[texts.len() - 1];
    assert!(text.contains(from));
    for how in ["reload", "load", "rewind"] {
        let files = project(texts);
        let mut host = started(&files);
        let snapshot = host.snapshot().unwrap();
        files.insert(path, text.replace(from, to));
        if how == "load" {
            let save = Snapshot::from_bytes(&snapshot.to_bytes(), host.limits()).unwrap();
            host = Host::builder().files(files).native_code(false).resume("scene.json", &save).unwrap();
        } else {
            host.reload(path).unwrap();
        }
        if how == "rewind" {
            run(&mut host, 2);
            host.drain_notes();
            host.restore(&snapshot).unwrap();
        }
        let notes = host.drain_notes().concat();
        assert_says(&notes, &[note]);
        for warning in ["old code", "still holds", "no longer has or changes"] {
            assert_eq!(notes.contains(warning), note.contains(warning), "{how}: {notes}");
        }
        // What was grafted must itself survive a save.
        let save = Snapshot::from_bytes(&host.snapshot().unwrap().to_bytes(), host.limits()).unwrap();
        host.restore(&save).unwrap();
        run(&mut host, 4);
        assert_clean(&mut host);
        assert_eq!(host.value("subject.state.seen").unwrap(), wanted, "after a {how}");
    }
}

const CLASS: &str = "local Gun = { damage = 1 } Gun.__index = Gun
    function Gun:fire() self.dealt += self.damage end";
const USES_GUN: &str = "function init(ctx) ctx.state.gun = setmetatable({ dealt = 0 }, Gun) end
    function update(ctx) ctx.state.gun:fire() ctx.state.seen = ctx.state.gun.dealt end";
const KEEPS_WALK: &str = "function init(ctx) ctx.state.mode = Mode.WALK end function update(ctx) ctx.state.seen = ctx.state.mode == Mode.WALK end";
const HOLDS_A_MOB: &str = "local mobs = require('./mobs.json')
    function init(ctx) ctx.state.mob = mobs.rat end function update(ctx) ctx.state.seen = ctx.state.mob == mobs.mouse end";
const BUS: &str = "local listeners = {}
    return { on = function(f) table.insert(listeners, f) end, emit = function(ctx) for _, f in listeners do f(ctx, 1) end end }";
const TOPICS: &str = "local lists = {}
    return { on = function(topic, f) lists[topic] = lists[topic] or {} table.insert(lists[topic], f) end,
        emit = function(topic) local all = {} for i, f in lists[topic] do all[i] = f() end return table.concat(all, ' ') end }";
const LISTENS: &str = "local bus = require('./bus')
    bus.on(function(ctx, n) ctx.state.seen += n * 1 end)
    return { init = function(ctx) ctx.state.seen = 0 end, update = bus.emit }";

cases!(takes_the_edit {
    a_counter_keeps_its_value: &[("main.lua", "local n, STEP = 0, 1 function update(ctx) n += STEP ctx.state.seen = n end")],
        ("0, 1", "0, 10"), json!(44), "";
    a_global_keeps_its_value: &[("main.lua", "n = 0 function update(ctx) n += 1 ctx.state.seen = n end")], ("+= 1", "+= 10"), json!(44), "";
    an_edited_first_value_wins: &[("main.lua", "local n = 0 function update(ctx) n += 1 ctx.state.seen = n end")],
        ("n = 0", "n = 100"), json!(104), "changed `n`, and the edit wins";
    a_variable_follows_its_name_to_another_function: &[("main.lua", "local n = 0 function update(ctx) n += 1 ctx.state.seen = n end")],
        ("function update(ctx) n += 1 ctx.state.seen = n end", "local function add() n += 10 return n end function update(ctx) ctx.state.seen = add() end"),
        json!(44), "";
    an_instance_takes_a_new_method: &[("main.lua", &format!("{CLASS} {USES_GUN}"))], ("self.damage", "10"), json!(44), "";
    an_instance_takes_a_new_constant_from_a_module:
        &[("main.lua", &format!("local Gun = require('./gun') {USES_GUN}")), ("gun.lua", &format!("{CLASS} return Gun"))],
        ("damage = 1", "damage = 10"), json!(44), "";
    a_constant_stays_itself: &[("main.lua", "local Mode = table.freeze({ WALK = table.freeze({ speed = 1 }), RUN = { speed = 2 } })
        local FIRST = Mode.WALK
        function init(ctx) ctx.state.mode, ctx.state.by = FIRST, { [Mode.WALK] = 'found' } end
        function update(ctx) ctx.state.seen = { ctx.state.mode == Mode.WALK, ctx.state.mode.speed, ctx.state.by[Mode.WALK] } end")],
        ("1 }), RUN = { speed = 2 } })\n        local FIRST = Mode.WALK", "7 }), RUN = { speed = 2 } }) local FIRST = Mode.RUN"), json!([true, 7, "found"]), "";
    a_removed_key_goes_and_one_that_the_run_added_stays: &[("main.lua", "local t = { a = 1, b = 2 }
        function init() t.c = 3 end function update(ctx) ctx.state.seen = t end")], ("b = 2", "d = 4"), json!({ "a": 1, "c": 3, "d": 4 }), "";
    a_kept_function_is_the_new_one: &[("main.lua", "local function ring(ctx) ctx.state.seen += 1 end
        return { ring = ring, init = function(ctx) ctx.state.seen, ctx.state.set = 0, { [ring] = true } ctx:every(1 / 60, ring) end,
            update = function(ctx) assert(ctx.state.set[ring]) end }")], ("+= 1", "+= 10"), json!(44), "";
    data_is_read_again: &[("main.lua", "function init(ctx) ctx.state.gun = require('./guns.json').pistol end
        function update(ctx) ctx.state.seen = ctx.state.gun.damage end"), ("guns.json", r#"{ "pistol": { "damage": 1 } }"#)], ("1", "9"), json!(9), "";
    a_listener_is_replaced_and_not_doubled: &[("bus.lua", BUS), ("main.lua", LISTENS)], ("n * 1", "n * 10"), json!(44), "";
    a_listener_that_is_edited_out_goes: &[("bus.lua", BUS), ("main.lua", LISTENS)], ("bus.on(", "type("), json!(4), "";
    a_module_keeps_its_listeners: &[("main.lua", LISTENS), ("bus.lua", BUS)], ("ctx, 1", "ctx, 10"), json!(44), "";
    a_default_may_change_from_one_constant_to_another: &[("main.lua", "local M = { Mode = { WALK = {}, RUN = {} } } M.default = M.Mode.WALK
        function init(ctx) ctx.state.mode = M.default end
        function update(ctx) ctx.state.seen = { ctx.state.mode == M.Mode.WALK, M.default == M.Mode.RUN } end")],
        ("= M.Mode.WALK\n", "= M.Mode.RUN\n"), json!([true, true]), "";
    what_a_top_level_did_to_a_module_is_not_done_again: &[("game.lua", "local n = 0 return { kinds = {}, id = function() n += 1 return n end }"),
        ("main.lua", "local G = require('./game') assert(not G.kinds.orc) G.kinds.orc, G.score = {}, 0 local ID = G.id() table.insert(G, { 1 })
        function update(ctx) G.score += 1 ctx.state.seen = { G.score, ID, #G } end")], ("+= 1", "+= 10"), json!([44, 1, 1]), "";
    a_class_that_is_kept_in_another_module_follows: &[("game.lua", "return {}"), ("main.lua", "local G = require('./game')
        G.Gun = {} G.Gun.__index = G.Gun function G.Gun:fire() self.dealt += 1 end
        function init(ctx) ctx.state.gun = setmetatable({ dealt = 0 }, G.Gun) end
        function update(ctx) ctx.state.gun:fire() ctx.state.seen = ctx.state.gun.dealt end")], ("+= 1", "+= 10"), json!(44), "";
    a_generator_goes_on: &[("main.lua", "local id = coroutine.wrap(function() for n = 1, 99 do coroutine.yield(n) end end)
        function update(ctx) ctx.state.seen = id() end")], ("= id()", "= -id()"), json!(-8), "1 task will finish on the old code";
    an_item_keeps_its_identity_when_its_list_grows: &[("main.lua", "local items = { { name = 'sword' }, { name = 'bow', damage = 1 } }
        function init(ctx) ctx.state.held = items[2] table.insert(items, { name = 'found' }) end
        function update(ctx) ctx.state.seen = { ctx.state.held.name, ctx.state.held.damage, table.find(items, ctx.state.held), items[4] } end")],
        ("{ name = 'sword' }, { name = 'bow', damage = 1 }", "{ name = 'axe' }, { name = 'sword' }, { name = 'bow', damage = 2 }"),
        json!(["bow", 2, 3, { "name": "found" }]), "";
    a_function_stays_itself_when_its_list_grows: &[("main.lua", "local function walk() return 'walk' end
        local function fight() return 'fight' end
        local PHASES = { walk, fight }
        function init(ctx) ctx.state.phase = PHASES[2] end function update(ctx) ctx.state.seen = { ctx.state.phase(), #PHASES } end")],
        ("'fight' end\n        local PHASES = { walk,", "'win' end\n local function sneak() return 'fight' end\n local PHASES = { walk, sneak,"),
        json!(["win", 3]), "";
    functions_stay_themselves_when_their_keys_are_swapped: &[("main.lua", "local function heal(ctx) ctx.state.seen += 1 end
        local hurt = function(ctx) ctx.state.seen -= 1 end
        local KEYS = { a = heal, b = hurt }
        function init(ctx) ctx.state.seen = 0 ctx:every(1 / 60, heal) end function press(ctx, key) KEYS[key](ctx) end")],
        ("a = heal, b = hurt", "a = hurt, b = heal"), json!(8), "";
    tables_stay_themselves_when_their_keys_are_swapped: &[("main.lua", "local IDLE = table.freeze({ name = 'idle' })
        local CHASE = { name = 'chase' }
        local STATES = { start = IDLE, alert = CHASE }
        function init(ctx) ctx.state.mode = IDLE end function update(ctx) ctx.state.seen = { ctx.state.mode == IDLE, STATES.start.name } end")],
        ("start = IDLE, alert = CHASE", "start = CHASE, alert = IDLE"), json!([true, "chase"]), "";
    what_a_loop_declares_goes_by_its_key: &[("main.lua", "local kinds = {} for _, name in { 'orc' } do
            local kind = { name = name }
            kinds[name] = kind end
        function init(ctx) ctx.state.kind = kinds.orc end function update(ctx) ctx.state.seen = ctx.state.kind.name end")],
        ("{ 'orc' }", "{ 'elf', 'orc' }"), json!("orc"), "";
    a_listener_that_the_run_took_off_stays_off_when_one_is_put_before_it: &[("main.lua", "local listeners = { function() return 'old' end }
        function init() table.remove(listeners) end
        function update(ctx) ctx.state.seen = '' for _, f in listeners do ctx.state.seen ..= f() end end")],
        ("= { ", "= { function() return 'new' end, "), json!("new"), "";
    an_edited_listener_is_told_from_a_new_one: &[("main.lua", "local listeners = { function(ctx) return ctx.tick, 'old', 1 end }
        function init(ctx) ctx.state.held = listeners[1] end function update(ctx) ctx.state.seen = { ctx.state.held(ctx) } end")],
        ("{ function(ctx) return ctx.tick, 'old', 1 end }", "{ function() return 'new' end, function(ctx) return ctx.tick, 'old', 2 end }"),
        json!([8, "old", 2]), "";
    a_new_listener_in_place_of_one_that_the_run_took_off_is_heard: &[("main.lua", "local function old() return 'old' end
        local function new() return 'new' end
        local listeners = { old }
        function init() table.remove(listeners) end function spare() return old, new end
        function update(ctx) ctx.state.seen = '' for _, f in listeners do ctx.state.seen ..= f() end end")],
        ("{ old }", "{ new }"), json!("new"), "";
    what_a_call_makes_for_a_local_goes_by_that_name: &[("main.lua", "local function item(name) return { name = name } end
        local SWORD, AXE: { name: string } =
            item('sword'), item('axe')
        local LOOT = { chest = SWORD }
        function init(ctx) ctx.state.held = LOOT.chest end
        function update(ctx) ctx.state.seen = { ctx.state.held.name, LOOT.chest.name, SWORD.name } end")],
        ("chest = SWORD", "chest = AXE"), json!(["sword", "axe", "sword"]), "";
    what_a_call_only_finds_does_not: &[("main.lua", "local M = { kinds = { sword = { n = 1 }, axe = { n = 2 } } }
        function M.find(name) return M.kinds[name] end
        local FIRST = M.find('sword')
        function init(ctx) ctx.state.held = FIRST end function update(ctx) ctx.state.seen = { ctx.state.held.n, FIRST.n, M.find('axe').n } end")],
        ("M.find('sword')", "M.find('axe')"), json!([1, 2, 2]), "";
    a_function_that_is_declared_ahead_or_in_a_table_stays_itself: &[("main.lua", "local M, chase = {}
        function M.idle() return 'idle' end function chase() return 'chase' end
        STATES = { a = M.idle, b = chase }
        function init(ctx) ctx.state.a, ctx.state.b = M.idle, chase end
        function update(ctx) ctx.state.seen = { ctx.state.a(), ctx.state.b(), STATES.a() } end")],
        ("a = M.idle, b = chase", "a = chase, b = M.idle"), json!(["idle", "chase", "chase"]), "";
    a_new_table_in_the_place_of_one_that_is_gone_is_another: &[("main.lua", "local SWORD = { name = 'sword' } local LOOT = { chest = SWORD }
        function init(ctx) ctx.state.held = LOOT.chest end function update(ctx) ctx.state.seen = { ctx.state.held.name, LOOT.chest.name } end")],
        ("SWORD = { name = 'sword' } local LOOT = { chest = SWORD", "BOW = { name = 'bow' } local LOOT = { chest = BOW"),
        json!(["sword", "bow"]), "still holds the table that was `SWORD`";
    a_queue_that_loses_a_served_item_and_gains_another_keeps_that: &[("main.lua", "local waves = { 'bats', 'rats' }
        function init() table.remove(waves, 1) end function update(ctx) ctx.state.seen = waves end")],
        ("'bats', 'rats'", "'rats', 'boss'"), json!(["rats", "boss"]), "";
    a_row_goes_by_its_id: &[("main.lua", "local rows = { { id = 1, hp = 10, speed = 1 }, { id = 2, hp = 20, speed = 2 } }
        function init(ctx) ctx.state.seen = rows[1] end")],
        ("10, speed = 1 }, { id = 2, hp = 20, speed = 2", "20, speed = 2 }, { id = 2, hp = 30, speed = 3"), json!({ "id": 1, "hp": 20, "speed": 2 }), "";
    a_second_name_for_a_constant_may_be_pointed_at_another: &[("main.lua", "local EASY, HARD = { hp = 1 }, { hp = 9 } local LEVEL = EASY
        function init(ctx) ctx.state.easy = EASY end function update(ctx) ctx.state.seen = { ctx.state.easy.hp, HARD.hp, LEVEL.hp } end")],
        ("LEVEL = EASY", "LEVEL = HARD"), json!([1, 9, 9]), "";
    an_instance_follows_its_class_into_a_module: &[("gun.lua", &format!("{CLASS} return Gun")), ("main.lua", &format!("{CLASS} {USES_GUN}"))],
        (CLASS, "local Gun = require('./gun') Gun.damage = 10"), json!(44), "";
    a_renamed_constant_stays_itself: &[("main.lua", "local Mode = { WALK = {}, RUN = {} }
        function init(ctx) ctx.state.mode = Mode.WALK end function update(ctx) ctx.state.seen = ctx.state.mode == Mode.WALK end")],
        ("Mode", "Gait"), json!(true), "`Gait` in main.lua starts as `Mode` did";
    a_renamed_member_stays_itself: &[("main.lua", &format!("local Mode = {{ IDLE = {{ speed = 0 }}, WALK = {{ speed = 1 }} }} {KEEPS_WALK}"))],
        ("WALK", "STROLL"), json!(true), "`Mode.STROLL` in main.lua starts as `Mode.WALK` did";
    a_member_that_was_renamed_and_changed_at_once_is_named: &[("main.lua", &format!("local Mode = {{ WALK = {{ name = 'WALK' }} }} {KEEPS_WALK}"))],
        ("WALK", "STROLL"), json!(false), "still holds the table that was `Mode.WALK` in main.lua";
    an_empty_member_that_was_renamed_is_named: &[("main.lua", &format!("local Mode = {{ IDLE = {{}}, WALK = {{}} }} {KEEPS_WALK}"))],
        ("WALK", "STROLL"), json!(false), "still holds the table that was `Mode.WALK` in main.lua";
    a_member_that_is_gone_and_not_held_is_not_named: &[("main.lua", &format!("local Mode = {{ IDLE = {{}}, WALK = {{}} }} {KEEPS_WALK}"))],
        ("IDLE = {},", ""), json!(true), "";
    a_renamed_list_keeps_what_the_run_added: &[("main.lua", "local M = { waves = { 'bats' } }
        function init() table.insert(M.waves, 'rats') end function update(ctx) ctx.state.seen = M.waves end")],
        ("waves", "foes"), json!(["bats", "rats"]), "`M.foes` in main.lua starts as `M.waves` did";
    a_renamed_variable_starts_afresh_and_is_named: &[("main.lua", "local score = 0 function update(ctx) score += 1 ctx.state.seen = score end")],
        ("score", "points"), json!(4), "no longer has or changes `score`";
    a_renamed_list_that_was_empty_is_named: &[("main.lua", "local foes = {} function update(ctx) table.insert(foes, 1) ctx.state.seen = #foes end")],
        ("foes", "enemies"), json!(4), "no longer has or changes `foes`";
    a_variable_that_the_run_left_alone_goes_unnamed: &[("main.lua", "local lives = 3 function destroy() lives -= 1 end function update(ctx) ctx.state.seen = lives end")],
        ("lives", "hearts"), json!(3), "";
    a_variable_that_is_no_longer_assigned_is_named: &[("main.lua", "local open = false function update(ctx) if ctx.tick == 2 then open = true end ctx.state.seen = open end")],
        ("open = true", ""), json!(false), "no longer has or changes `open`";
    a_field_that_is_gone_with_the_runs_changes_is_named: &[("main.lua", "local G = { purse = { gold = 0 } }
        function init() G.purse.gold = 50 end function update(ctx) ctx.state.seen = G end")],
        ("{ purse = { gold = 0 } }", "{ bag = { gems = 0 } }"), json!({ "bag": { "gems": 0 } }), "no longer has or changes `G.purse`";
    a_like_table_with_another_name_and_home_is_another: &[("main.lua", "local Quests, Stats = { rats = { count = 0 } }, {}
        function init() Quests.rats.count = 9 end function update(ctx) ctx.state.seen = { Quests.rats == nil, Stats } end")],
        ("{ rats = { count = 0 } }, {}", "{}, { deaths = { count = 0 } }"), json!([true, { "deaths": { "count": 0 } }]), "no longer has or changes `Quests.rats`";
    a_held_member_of_a_table_that_is_gone_is_named: &[("main.lua", "local D = { mobs = { rat = { hp = 1 } } }
        function init(ctx) ctx.state.seen = D.mobs.rat end")],
        ("{ mobs = { rat = { hp = 1 } } }", "{ [1] = 1 }"), json!({ "hp": 1 }), "still holds the table that was `D.mobs.rat`";
    a_renamed_key_of_data_stays_itself: &[("main.lua", HOLDS_A_MOB), ("mobs.json", r#"{ "rat": { "hp": 1 }, "bat": { "hp": 2 } }"#)],
        ("rat", "mouse"), json!(true), "`mouse` in mobs.json starts as `rat` did";
    a_held_key_of_data_that_is_gone_is_named: &[("main.lua", HOLDS_A_MOB), ("mobs.json", r#"{ "rat": { "hp": 1 }, "bat": { "hp": 2 } }"#)],
        (r#""rat": { "hp": 1 },"#, ""), json!(false), "still holds the table that was `rat` in mobs.json";
    an_instance_follows_a_renamed_class: &[("main.lua", &format!("{CLASS} {USES_GUN}"))], ("Gun", "Rifle"), json!(8), "";
    a_table_that_was_renamed_and_changed_at_once_is_named: &[("main.lua", "local Mode = { Mode = 1 }
        function init(ctx) ctx.state.mode = Mode end function update(ctx) ctx.state.seen = ctx.state.mode == Mode end")],
        ("Mode", "Gait"), json!(false), "still holds the table that was `Mode` in main.lua";
    a_queue_takes_a_new_last_item: &[("main.lua", "local queue = { 'a', 'b', 'c', 'd' }
        function init() table.remove(queue, 1) table.remove(queue, 1) end function update(ctx) ctx.state.seen = table.concat(queue) end")],
        ("'d'", "'d', 'e'"), json!("cde"), "";
    a_stack_that_the_run_has_shortened_takes_an_edited_item: &[("main.lua", "local waves = { 10, 20, 30 }
        function init() table.remove(waves, 1) end function update(ctx) ctx.state.seen = waves end")], ("30", "35"), json!([20, 35]), "";
    a_list_that_the_run_added_to_takes_a_new_order: &[("main.lua", "local steps = { 'move', 'aim', 'fire' }
        function init() table.insert(steps, 'hide') end function update(ctx) ctx.state.seen = table.concat(steps, ' ') end")],
        ("'move', 'aim'", "'aim', 'move'"), json!("aim move fire hide"), "";
    flags_are_edited_by_their_places: &[("main.lua", "local open = { 1, 0, 0 }
        function init() open[3] = 9 end function update(ctx) ctx.state.seen = open end")], ("1, 0, 0", "0, 1, 0"), json!([0, 1, 9]), "";
    a_queue_of_numbers_that_has_moved_up_takes_the_edit_to_its_item: &[("main.lua", "local q = { 10, 20, 30 }
        function init() table.remove(q, 1) table.insert(q, 99) end function update(ctx) ctx.state.seen = q end")], ("20", "25"), json!([25, 30, 99]), "";
    a_new_listener_joins_a_list_that_the_run_made: &[("bus.lua", TOPICS), ("main.lua", "local bus = require('./bus') --[[here]]
        function init() bus.on('hit', function() return 'run' end) end function update(ctx) ctx.state.seen = bus.emit('hit') end")],
        ("--[[here]]", "bus.on('hit', function() return 'top' end)"), json!("run top"), "closure will finish on the old code";
    a_list_keeps_what_the_run_added_when_its_maker_is_edited_out: &[("bus.lua", TOPICS),
        ("main.lua", "local bus = require('./bus') bus.on('hit', function() return 'top' end)
        function init() bus.on('hit', function() return 'run' end) end function update(ctx) ctx.state.seen = bus.emit('hit') end")],
        ("bus.on('hit', function() return 'top' end)", ""), json!("run"), "closure will finish on the old code";
    a_counter_of_ids_is_not_wound_back: &[("ids.lua", "local last = 0 return function() last += 1 return last end"),
        ("main.lua", "local id = require('./ids') local A = id() function update(ctx) ctx.state.seen = id() end")],
        ("A = id()", "A, B = id(), id()"), json!(10), "counter `last`";
    another_thing_in_a_first_tables_place_keeps_its_own_values: &[("main.lua", "local gun = { damage = 1, range = 5 }
        function init() gun = { damage = 2, range = 5 } end function update(ctx) ctx.state.seen = gun end")],
        ("= 1, range = 5", "= 9, range = 6"), json!({ "damage": 2, "range": 6 }), "the run's value of `damage` stays";
    a_frozen_table_in_a_first_tables_place_is_left_alone: &[("main.lua", "local tuning = { speed = 1 }
        function init() tuning = table.freeze({ speed = 1 }) end function update(ctx) ctx.state.seen = tuning.speed end")],
        ("tuning = { speed = 1 }", "tuning = { speed = 2 }"), json!(1), "the run's value of `tuning` stays";
    a_long_chain_that_the_run_has_copied_takes_an_edit_at_its_end: &[("main.lua", "local function chain() local link = { tip = 1 }
        for _ = 1, 20000 do link = { next = link } end return link end local head = chain() function init() head = chain() end
        function update(ctx) local link = head while link.next do link = link.next end ctx.state.seen = link.tip end")],
        ("tip = 1", "tip = 2"), json!(2), "";
    a_comment_moves_nothing_in_a_list_with_holes: &[("main.lua", "local units = {} for id = 1, 8 do units[id] = { id = id } end
        local function order() local ids = `{#units}:` for id in units do ids ..= id end return ids end
        function init(ctx) for id = 1, 6 do units[id], units[id + 8] = nil, { id = id + 8 } end ctx.state.before = order() end
        function update(ctx) ctx.state.seen = order() == ctx.state.before end --[[here]]")], ("here", "there"), json!(true), "";
    an_item_that_the_run_added_does_not_go_with_a_removed_one: &[("main.lua", "local foes = { 'bat', 'rat' }
        function init() table.remove(foes) table.insert(foes, 'imp') end function update(ctx) ctx.state.seen = foes end")],
        (", 'rat'", ""), json!(["bat", "imp"]), "";
    a_replaced_table_with_two_names_takes_a_new_key: &[("main.lua", "local function fresh() local game = { player = { hp = 10 } }
        game.player.game, game.all = game, { game.player } return game end local game = fresh()
        function init() game = fresh() end function update(ctx) ctx.state.seen = game.player.hp end")], ("hp = 10", "hp = 20"), json!(20), "`game`";
    a_removed_key_that_the_run_had_changed_is_named: &[("main.lua", "local hero = { xp = 0, hp = 1 }
        function init() hero.xp = 500 end function update(ctx) ctx.state.seen = hero end")], ("xp = 0, ", ""), json!({ "hp": 1 }), "`xp`";
    a_lost_id_is_named_for_a_change_deep_in_its_item: &[("main.lua", "local quests = { { id = 'rats', progress = { kills = 0 } } }
        function init() quests[1].progress.kills = 9 end function update(ctx) ctx.state.seen = quests[1].progress.kills end")],
        ("'rats'", "'mice'"), json!(0), "the id `rats`";
    a_copy_in_an_items_place_takes_the_edit: &[("main.lua", "local party = { { id = 'ann', hp = 9, speed = 1 }, { id = 'bob' } }
        function init() party[1] = table.clone(party[1]) party[1].hp = 5 end function update(ctx) ctx.state.seen = party[1] end")],
        ("speed = 1", "speed = 2"), json!({ "id": "ann", "hp": 5, "speed": 2 }), "a new table in `[1]`";
    a_new_key_that_the_run_had_made_too_is_named: &[("main.lua", "local hero = { hp = 10 }
        function init() hero.xp = 500 end function update(ctx) ctx.state.seen = hero.xp end")], ("hp = 10", "hp = 10, xp = 0"), json!(0), "`xp`";
    an_item_that_both_changed_is_named: &[("main.lua", "local hp = { 10, 20, 30 }
        function init() hp[2] = 3 end function update(ctx) ctx.state.seen = hp end")], ("20", "25"), json!([10, 25, 30]), "`[2]`";
    an_edit_does_not_bring_back_what_the_run_took: &[("main.lua", "local coins = { vec(1, 0, 0), vec(2, 0, 0), vec(3, 0, 0) }
        function init() coins[2] = nil end function update(ctx) ctx.state.seen = coins[2] == nil end")], ("vec(2,", "vec(2.5,"), json!(true), "";
    a_drained_queue_that_the_edit_adds_to_is_named: &[("main.lua", "local q = { 'a', first = 1, last = 1 }
        function init() q[1], q.first = nil, 2 end function update(ctx) ctx.state.seen = q.last end")],
        ("'a', first = 1, last = 1", "'a', 'b', first = 1, last = 2"), json!(2), "length `last`";
    a_table_that_the_run_put_in_the_place_of_another_is_kept: &[("main.lua", "local function level(n) return { n = n, loot = { gold = 0 } } end
        local game = { level = level(1) }
        function init() game.level = level(7) game.level.loot.gold = 12 end function update(ctx) ctx.state.seen = game.level end")],
        ("gold = 0", "gold = 0, gems = 3"), json!({ "n": 7, "loot": { "gold": 12, "gems": 3 } }), "a new table in `level`";
    what_the_run_filtered_out_of_a_list_stays_out: &[("main.lua", "local foes = { { name = 'rat', hp = 5 }, { name = 'orc', hp = 9 } }
        function init() foes = { foes[2] } end function update(ctx) ctx.state.seen = foes end")],
        ("hp = 5", "hp = 6"), json!([{ "name": "orc", "hp": 9 }]), "`foes`";
    a_constant_that_the_run_chose_does_not_take_anothers_edit: &[("main.lua", "local FAST, pace = { speed = 9 }, { speed = 1 }
        function init() pace = FAST end function update(ctx) ctx.state.seen = { pace.speed, FAST.speed } end")],
        ("speed = 1", "speed = 2"), json!([9, 9]), "`pace`";
    a_list_that_is_copied_on_each_write_keeps_its_listeners: &[("bus.lua", "local all = {}
        return { on = function(f) all = table.clone(all) table.insert(all, f) end, emit = function() local s = '' for _, f in all do s ..= f() end return s end }"),
        ("main.lua", "local bus = require('./bus') bus.on(function() return 'a' end) --[[here]]
        local function hud() return 'h' end function init() bus.on(hud) end function update(ctx) ctx.state.seen = bus.emit() end")],
        ("--[[here]]", "bus.on(function() return 'b' end)"), json!("ahb"), "";
    a_list_with_a_hole_takes_an_edit_beyond_it: &[("main.lua", "local price = { 10, 20, 30, 40 }
        function init() price[2] = nil end function update(ctx) ctx.state.seen = `{price[1]} {price[2]} {price[3]} {price[4]}` end")],
        ("30", "99"), json!("10 nil 99 40"), "";
    a_list_with_a_hole_grows_at_its_end: &[("main.lua", "local t = { 'a', 'b', 'c' }
        function init() t[1] = nil end function update(ctx) ctx.state.seen = `{t[1]} {t[2]} {t[3]} {t[4]}` end")],
        ("'c'", "'c', 'd'"), json!("nil b c d"), "";
    a_list_with_a_hole_loses_an_item_beyond_it: &[("main.lua", "local doors = { { key = 'red' }, { key = 'blue' }, { key = 'gold' } }
        function init() doors[2] = nil end function update(ctx) ctx.state.seen = `{doors[1].key} {doors[2]} {doors[3]}` end")],
        (", { key = 'gold' }", ""), json!("red nil nil"), "";
    a_pools_count_follows_its_list: &[("main.lua", "local pool = { items = {}, n = 0 } for i = 1, 4 do pool.n += 1 pool.items[i] = { id = i } end
        function init() for _ = 1, 2 do pool.items[pool.n] = nil pool.n -= 1 end end
        function update(ctx) ctx.state.seen = { pool.n, #pool.items, pool.items[pool.n].id } end")], ("1, 4", "1, 6"), json!([4, 4, 6]), "length `n`";
    a_queues_last_place_follows_its_list: &[("main.lua", "local q = { first = 1, last = 0 } local function push(item) q.last += 1 q[q.last] = item end
        push('a') push('b') function init() q[1], q.first = nil, 2 push('x') end
        function update(ctx) ctx.state.seen = table.concat(q, '', q.first, q.last) end")], ("push('b')", "push('b') push('c')"), json!("bxc"), "";
    an_item_with_another_id_is_another: &[("main.lua", "local quests = { { id = 'rats', done = false }, { id = 'key', done = false } }
        function init() quests[2].done = true end function update(ctx) ctx.state.seen = quests[2] end")],
        ("'key'", "'dragon'"), json!({ "id": "dragon", "done": false }), "the id `key`";
    a_run_sees_a_new_value_from_a_module: &[("main.lua", "local k = require('./k') function run(ctx) while true do ctx.state.seen = k ctx:waitTicks(1) end end"),
        ("k.lua", "return 1")], ("1", "2"), json!(2), "";
    a_top_level_may_rely_on_the_run: &[("game.lua", "return {}"),
        ("main.lua", "function init() require('./game').hero = { hp = 3 } end function update(ctx) ctx.state.seen = require('./late')() end"),
        ("late.lua", "local hero = assert(require('./game').hero) return function() return hero.hp * 1 end")], ("* 1", "* 2"), json!(6), "done again";
    a_waiting_run_starts_again: &[("main.lua", "function run(ctx) ctx.state.seen = 0 while true do ctx:waitTicks(1) ctx.state.seen += 1 end end")],
        ("+= 1", "+= 10"), json!(40), "1 waiting `run` hook started again";
    an_inherited_run_starts_again: &[("main.lua", "return setmetatable({}, { __index = require('./base') })"),
        ("base.lua", "return { run = function(ctx) ctx.state.seen = 0 while true do ctx:waitTicks(1) ctx.state.seen += 1 end end }")],
        ("+= 1", "+= 10"), json!(40), "started again";
    a_run_of_an_unedited_file_goes_on: &[("main.lua", "local c = require('./c') function run(ctx) for i = 1, 9 do ctx:waitTicks(1) ctx.state.seen = i * c.k end end"),
        ("c.lua", "return { k = 1 }")], ("1", "10"), json!(80), "";
    a_finished_run_stays_finished: &[("main.lua", "function run(ctx) ctx.state.seen = 1 end")], ("= 1", "= 2"), json!(1), "";
    a_new_run_starts: &[("main.lua", "function init() end")], ("init()", "run(ctx) ctx:waitTicks(2) ctx.state.seen = ctx.tick"), json!(6), "";
    tasks_and_closures_finish_on_the_old_code: &[("main.lua", "function init(ctx) local n = 0
        ctx:start(function() ctx:waitTicks(6) n += 1 end) ctx:after(7 / 60, function() ctx.state.seen = n + 1 end) end")],
        ("1 end", "100 end"), json!(2), "1 task and 1 closure will finish on the old code";
});

#[test]
fn on_load_is_called_only_when_a_load_is_not_exact() {
    let script = "function init(ctx) print('init') end function onLoad(ctx) print('load') end function onReload(ctx) print('reload') end";
    let files = project(&[("main.lua", script)]);
    let snapshot = started(&files).snapshot().unwrap();
    let (limits, bytes) = (Default::default(), snapshot.to_bytes());
    let printed = |snapshot: lunge_host::Result<Snapshot>| {
        let mut host = Host::builder().files(files.clone()).resume("scene.json", &snapshot.unwrap()).unwrap();
        host.drain_logs().into_iter().map(|line| line.message).collect::<String>()
    };
    assert_eq!(printed(Snapshot::from_bytes(&bytes, &limits)), "");
    assert_eq!(printed(Snapshot::from_untrusted_bytes(&bytes, &limits)), "load");
    assert_eq!(printed(Snapshot::from_bytes(&snapshot.to_portable_bytes(), &limits)), "load");
    files.insert("main.lua", format!("{script} -- edited"));
    assert_eq!(printed(Snapshot::from_bytes(&bytes, &limits)), "load");
}

#[test]
fn a_load_names_a_prop_that_the_script_no_longer_declares() {
    let spawner = "function init(ctx) ctx.world:spawn({ name = 'imp', script = 'imp.lua', props = { speed = 4 } }) end";
    let files =
        project(&[("main.lua", spawner), ("imp.lua", "return { props = { speed = 1 }, init = function() end }")]);
    let snapshot = started(&files).snapshot().unwrap();
    files.insert("imp.lua", "return { props = { pace = 1 }, init = function() end }");
    let mut host = Host::builder().files(files).resume("scene.json", &snapshot).unwrap();
    assert_says(host.drain_notes().concat(), &["`imp`", "declares no prop `speed`"]);
}

#[test]
fn a_reload_reaches_a_disabled_entity_and_keeps_the_entities_that_props_found() {
    let script = "return { props = { all = prop.list({ of = 'entity' }) },
        init = function(ctx) ctx.props.all[1]:destroy() ctx.entity.enabled = false end,
        onReload = function(ctx) ctx.state.seen = { ctx.props.all[1].alive, ctx.props.all[2].name } end }";
    let subject = json!({ "name": "subject", "script": "main.lua", "props": { "all": ["a", "b"] } });
    let files = project(&[("main.lua", script)]);
    files.insert("scene.json", json!({ "entities": [{ "name": "a" }, { "name": "b" }, subject] }).to_string());
    let mut host = started(&files);
    files.insert("main.lua", format!("{script} -- edited"));
    host.reload("main.lua").unwrap();
    assert_eq!(host.value("subject.state.seen").unwrap(), json!([false, "b"]));
}

#[test]
fn a_default_keeps_the_entity_that_it_found_until_it_is_edited() {
    let script = "return { props = { target = prop.entity({ default = 'a' }), k = 1 },
        init = function(ctx) ctx.props.target:destroy() ctx.entity:set({ props = { k = 2 } }) end,
        update = function(ctx) ctx.state.seen = ctx.props.target.alive end }";
    let files = project(&[("main.lua", script)]);
    let entities = json!([{ "name": "a" }, { "name": "b" }, { "name": "subject", "script": "main.lua" }]);
    files.insert("scene.json", json!({ "entities": entities }).to_string());
    let mut host = started(&files);
    for (text, is_alive) in [(script.replace("k = 1", "k = 3"), false), (script.replace("'a'", "'b'"), true)] {
        files.insert("main.lua", text);
        host.reload("main.lua").unwrap();
        run(&mut host, 1);
        assert_clean(&mut host);
        assert_eq!(host.value("subject.state.seen").unwrap(), json!(is_alive));
    }
}

#[test]
fn other_line_endings_are_no_edit() {
    let script = "function run(ctx)\nctx:waitTicks(6)\nctx.state.seen = ctx.tick\nend";
    let snapshot = started(&project(&[("main.lua", script)])).snapshot().unwrap();
    let files = project(&[("main.lua", &script.replace('\n', "\r\n"))]);
    let mut host = Host::builder().files(files).resume("scene.json", &snapshot).unwrap();
    run(&mut host, 2);
    assert_eq!((number(&mut host, "subject.state.seen"), host.drain_notes()), (6.0, vec![]));
}

#[test]
fn a_reload_of_the_same_text_leaves_run_waiting() {
    let mut host =
        started(&project(&[("main.lua", "function run(ctx) ctx:waitTicks(6) ctx.state.seen = ctx.tick end")]));
    host.reload("main.lua").unwrap();
    run(&mut host, 2);
    assert_eq!((number(&mut host, "subject.state.seen"), host.drain_notes()), (6.0, vec![]));
}

#[test]
fn an_edit_that_does_not_load_changes_nothing() {
    let files = project(&[("bus.lua", BUS), ("main.lua", LISTENS)]);
    let (mut host, mut twin) = (started(&files), started(&files));
    let snapshot = host.snapshot().unwrap();
    files.insert("main.lua", LISTENS.replace("return", "error('not yet') return"));
    assert_says(host.reload("main.lua").unwrap_err(), &["not yet"]);
    run(&mut host, 2);
    run(&mut twin, 2);
    assert_same(&mut host, &mut twin, "after a refused reload");

    let mut edited = Host::builder().files(files).load("scene.json").unwrap();
    let before = edited.full_hash();
    refusal(edited.restore(&snapshot), ErrorCode::Script, &["main.lua:3", "not yet"]);
    assert_eq!(edited.full_hash(), before);
}

#[test]
fn a_mended_script_goes_on_after_a_load() {
    let files = project(&[("main.lua", "function update(ctx) ctx.state.seen = ctx.tick + nothing end")]);
    let snapshot = started(&files).snapshot().unwrap();
    files.insert("main.lua", "function update(ctx) ctx.state.seen = ctx.tick end");
    let mut host = Host::builder().files(files).resume("scene.json", &snapshot).unwrap();
    run(&mut host, 1);
    assert_eq!(number(&mut host, "subject.state.seen"), 5.0);
}

#[test]
fn the_timers_of_a_stopped_script_wait_for_its_mending() {
    let script = "function init(ctx) ctx.state.seen = 0 ctx:every(3 / 60, 'ring') end
        function ring(ctx) ctx.state.seen += 1 end function update(ctx) assert(ctx.tick ~= 4) end";
    for is_loaded in [false, true] {
        let files = project(&[("main.lua", script)]);
        let mut host = started(&files);
        only_error(&mut host);
        run(&mut host, 10);
        files.insert("main.lua", script.replace("~= 4", "> 0"));
        if is_loaded {
            let save = Snapshot::from_bytes(&host.snapshot().unwrap().to_bytes(), host.limits()).unwrap();
            host = Host::builder().files(files).resume("scene.json", &save).unwrap();
        } else {
            host.reload("main.lua").unwrap();
        }
        // It rang in tick 3, and had two ticks to go when it stopped.
        for wanted in [1.0, 2.0, 2.0, 2.0, 3.0] {
            run(&mut host, 1);
            assert_eq!(number(&mut host, "subject.state.seen"), wanted);
        }
    }
}

#[test]
fn a_load_follows_an_edited_alias() {
    let aliases = |folder: &str| json!({ "aliases": { "tuning": folder } }).to_string();
    let script = "local speed = require('@tuning/speed') function update(ctx) ctx.state.seen = speed end";
    let files = project(&[("main.lua", script), ("easy/speed.lua", "return 1"), ("hard/speed.lua", "return 5")]);
    files.insert(".luaurc", aliases("./easy"));
    let snapshot = started(&files).snapshot().unwrap();
    files.insert(".luaurc", aliases("./hard"));
    let mut host = Host::builder().files(files).resume("scene.json", &snapshot).unwrap();
    run(&mut host, 1);
    assert_eq!(number(&mut host, "subject.state.seen"), 5.0);
}

#[test]
fn a_reload_calls_the_game_and_prints_only_for_files_that_have_new_code() {
    let files = project(&[
        ("main.lua", "require('./kind') print('main', number()) function update() end"),
        ("kind.lua", "print('kind', number())"),
    ]);
    let calls = std::sync::atomic::AtomicU32::new(1);
    let builder = Host::builder()
        .files(files)
        .function("number", move |_, (): ()| Ok(calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed)));
    let mut host = builder.load("scene.json").unwrap();
    host.reload("main.lua").unwrap();
    assert_eq!(
        host.drain_logs().iter().map(|line| &line.message).collect::<Vec<_>>(),
        ["kind\t1", "main\t2", "main\t3"]
    );
}

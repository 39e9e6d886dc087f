//! Reading a script's text and errors for what its author probably meant.

use super::HOOKS;

/// What to write in place of Lua that Luau lacks, if the line of a syntax error holds any.
pub fn for_syntax_error(line: &str) -> Option<&'static str> {
    let code = line.split("--").next().unwrap_or(line);
    let has_word = |word: &str| code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|found| found == word);
    let squeezed: String = code.split_whitespace().collect();
    let has = |text: &str| squeezed.contains(text);
    Some(match () {
        _ if has_word("goto") || squeezed.starts_with("::") => {
            "Luau has no `goto` or labels; use `continue`, `break` or a function"
        }
        _ if has("<const>") => "Luau has no `<const>`; remove it and write a plain `local`",
        _ if has("<close>") => "Luau has no `<close>`; remove it and clean up by hand",
        _ if has("!=") => "write `~=` for `!=`",
        _ if has("&&") || has("||") => "write `and` for `&&`, and `or` for `||`",
        _ if has("<<") => "Luau has no `<<`; write bit32.lshift(a, b)",
        _ if has(">>") => "Luau has no `>>`; write bit32.rshift(a, b)",
        _ if has("&") => "Luau has no `&`; write bit32.band(a, b)",
        _ if has("|") => "Luau has no `|`; write bit32.bor(a, b)",
        _ if squeezed.replace("~=", "").contains('~') => "Luau has no `~`; write bit32.bxor(a, b) or bit32.bnot(a)",
        _ if has("++") => "write `x += 1` for `x++`",
        _ if squeezed.starts_with("//") => "a comment starts with `--`",
        _ if has("=[") && !has("[[") => "a list is written in braces, as {0, 1, 0}",
        _ => return None,
    })
}

/// What to do about Luau's own messages that a newcomer meets first.
pub fn for_runtime_error(message: &str) -> &'static str {
    let indexes_nil_with = |names: &[&str]| {
        message
            .strip_prefix("attempt to index nil with '")
            .is_some_and(|rest| names.iter().any(|name| rest.starts_with(name)))
    };
    match () {
        _ if indexes_nil_with(&["addForce", "addTorque", "apply", "mass'", "velocity'"]) => {
            "; ctx.body is nil unless the entity has a `rigidbody` or a `collider`"
        }
        _ if indexes_nil_with(&["clock'", "time'", "date'", "open'", "write'"]) => {
            "; scripts have no clock or files, so use ctx.time and require"
        }
        _ if message.contains("readonly table") => {
            "; props, input, required JSON, the libraries, _G and what table.freeze was given are read-only. \
             Change a table.clone, keep your own values in ctx.state, and share them through a module"
        }
        _ if message.contains("arithmetic") && message.contains("table") => {
            "; {x, y, z} is a plain table, and vec(x, y, z) is the vector that has arithmetic"
        }
        _ if message.starts_with("attempt to index number with") => {
            "; hooks take `ctx` first and no `self`, so define them with a dot: `function M.update(ctx, dt)`"
        }
        _ if message.contains("on Context and") => "; `update` takes `(ctx, dt)`",
        _ if message.starts_with("attempt to index boolean with") => {
            "; require gives true for a module that returns nothing, so end it with `return` and its table"
        }
        _ if indexes_nil_with(&["position'"]) => "; world:find gives nil for an unknown name, and a cast for a miss",
        _ if indexes_nil_with(&["body'", "entity'", "world'", "state'", "props'"]) => {
            "; world:find gives nil for an unknown name. And a hook has `ctx` and no `self`, \
             so in `function Enemy:init(ctx)` it is `self` that gets the context: write a dot"
        }
        _ if indexes_nil_with(&["find", "spawn'", "raycast"]) => "; the world is `ctx.world`",
        _ if indexes_nil_with(&["throttle'", "steer", "brake", "motorTorque'", "setMotor'", "move'"]) => {
            "; that component is nil unless this entity has it in the scene"
        }
        _ if indexes_nil_with(&["new'"]) => {
            "; make a vector with vec(x, y, z) and a rotation with quat.euler(yaw, pitch, roll)"
        }
        _ if message.contains("arithmetic") && message.contains("nil") => {
            "; state starts empty and an unset input or prop is nil, so set it in init or write (value or 0)"
        }
        _ if message.contains("arithmetic") && message.contains("function") => {
            "; call a method with a colon and brackets, as v:length()"
        }
        _ if message.contains("length of a vector") => "; write v:length()",
        _ if message.contains("concatenate") => "; write tostring(x), or `text {x}` in backticks",
        _ if message == "attempt to call a nil value" => {
            "; check its spelling. Luau has no load, collectgarbage, math.type or math.tointeger, and waiting is ctx:wait"
        }
        _ if message.contains("stack overflow") => "; look for endless recursion",
        _ => "",
    }
}

/// The hook that a function of this name is a slip for. Names that a timer might call are let be, unless `eagerly`.
pub fn hook_meant_by(name: &str, eagerly: bool) -> Option<&'static str> {
    const ELSEWHERE: &[(&str, &str)] = &[
        ("oncollisionenter", "onContactEnter"),
        ("oncollisionexit", "onContactExit"),
        ("oncollision", "onContactEnter"),
        ("oncontact", "onContactEnter"),
        ("ontrigger", "onTriggerEnter"),
        ("fixedupdate", "update"),
        ("physicsprocess", "update"),
    ];
    const AMBIGUOUS: &[(&str, &str)] = &[
        ("start", "init"),
        ("onstart", "init"),
        ("ready", "init"),
        ("awake", "init"),
        ("load", "init"),
        ("setup", "init"),
        ("tick", "update"),
        ("ontick", "update"),
        ("step", "update"),
        ("process", "update"),
    ];
    let name = name.to_lowercase().replace('_', "");
    let is_slip = |hook: &&str| {
        let hook = hook.to_lowercase();
        let transposed = name.len() == hook.len() && hook.len() >= 6 && strsim::osa_distance(&name, &hook) == 1;
        name == hook
            || name.strip_prefix("on") == Some(&hook)
            || transposed
            || (eagerly && (strsim::osa_distance(&name, &hook) == 1 || hook.strip_prefix("on") == Some(&name)))
    };
    let known = ELSEWHERE.iter().chain(AMBIGUOUS.iter().filter(|_| eagerly)).find(|(other, _)| *other == name);
    // A script may well have an `on_hit` or a `load` of its own.
    HOOKS
        .iter()
        .map(|(hook, ..)| *hook)
        .filter(|hook| *hook != "onLoad" && (eagerly || *hook != "onHit"))
        .find(is_slip)
        .or(known.map(|(_, hook)| *hook))
}

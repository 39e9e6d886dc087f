-- Tasks. The cases run in the oldest task of all, so on any tick they resume before the tasks that they started.

local suite = require("../support/suite")
local kit = require("./kit")
local case, equals, holds, throws, step = suite.case, suite.equals, suite.holds, suite.throws, suite.step
local actor, start = kit.actor, kit.start

local function ticker(ctx, note, word)
	while true do
		ctx:waitTicks(1)
		note(word)
	end
end

case("a task runs at once, until its first wait", function(_, ctx)
	local note, noted = kit.log()
	local id = ctx:start(function()
		note("begun")
		ctx:waitTicks(1)
		note("resumed")
	end)
	note("returned")
	equals({ type(id), noted() }, { "number", "begun returned" })
	step(2)
	equals(noted(), "resumed")
end)

case("it gets the context, and its arguments themselves, nils included", function(_, ctx)
	local shared, got = {}, nil
	ctx:start(function(...)
		got = table.pack(...)
	end, shared, nil, print, nil)
	equals(got.n, 5)
	holds(got[1] == ctx and got[2] == shared and got[3] == nil and got[4] == print)
end)

case("it may be named", function()
	local a, got = actor("a"), nil
	start(a, "perform", function(own, word)
		own:waitTicks(1)
		got = { own.entity.name, word }
	end, "hello")
	step(2)
	equals(got, { "a", "hello" })
end)

case("what is not a function or the name of one is refused, and stops nobody", function()
	actor("a"):call("perform", function(own)
		for _, wrong in { 5, {}, true, "notAFunction", "absent" } do
			throws("any", function()
				own:start(wrong)
			end)
		end
		throws("TypeError", function()
			own:start()
		end)
	end)
end)

case("it waits in every way that run does", function(_, ctx)
	local from, ticks = ctx.tick, {}
	ctx:start(function()
		ctx:wait(0.1)
		table.insert(ticks, ctx.tick - from)
		ctx:waitTicks(2)
		table.insert(ticks, ctx.tick - from)
		ctx:waitUntil(function()
			return ctx.tick == from + 11
		end)
		table.insert(ticks, ctx.tick - from)
		throws("script.timeout", function()
			ctx:waitUntil(function() end, 0.05)
		end)
		table.insert(ticks, ctx.tick - from)
	end)
	step(15)
	equals(ticks, { 6, 8, 11, 14 })
end)

case("tasks resume in the order started, whatever their entities", function()
	local note, noted = kit.log()
	local a, b = actor("a"), actor("b")
	start(b, ticker, note, 1)
	start(a, ticker, note, 2)
	start(b, ticker, note, 3)
	step(3)
	equals(noted(), "1 2 3 1 2 3")
end)

case("and not in the order in which they began to wait", function(_, ctx)
	local note, noted = kit.log()
	for word, waits in { { 1, 1, 1 }, { 2, 1 }, { 3 } } do
		ctx:start(function()
			for _, ticks in waits do
				ctx:waitTicks(ticks)
			end
			note(word)
		end)
	end
	step(4)
	equals(noted(), "1 2 3")
end)

case("a task that starts another stays ahead of it", function()
	local note, noted = kit.log()
	start(actor("a"), function(own)
		own:start(function()
			own:start(ticker, note, "inner")
			ticker(own, note, "middle")
		end)
		ticker(own, note, "outer")
	end)
	equals(noted(), "")
	step(2)
	equals(noted(), "outer middle inner")
end)

case("run takes its place among them, after a task that init started", function()
	local note, noted = kit.log()
	actor("a", {
		init = function(own)
			own:start(ticker, note, "init")
		end,
		run = function(own)
			own:start(ticker, note, "child")
			ticker(own, note, "run")
		end,
	})
	step(2)
	equals(noted(), "init run child")
end)

case("update, timers and coroutines may start tasks", function()
	local note, noted = kit.log()
	local function later(own, word)
		own:waitTicks(1)
		note(word)
	end
	actor("a", {
		init = function(own)
			coroutine.wrap(function()
				own:start(later, "coroutine")
			end)()
			own:after(2 * suite.DT, function()
				own:start(later, "timer")
			end)
		end,
		update = function(own)
			own.state.task = own.state.task or own:start(later, "update")
		end,
	})
	step(5)
	equals(noted(), "coroutine update timer")
end)

case("cancel stops that task only, and ids are not confused with timers'", function(_, ctx)
	local note, noted = kit.log()
	local timer = ctx:after(suite.DT, function()
		note("timer")
	end)
	local first, second = ctx:start(ticker, note, "first"), ctx:start(ticker, note, "second")
	holds(timer ~= first and timer ~= second and first ~= second)
	ctx:cancel(first)
	step(2)
	ctx:cancel(second)
	step(2)
	equals(noted(), "timer second")
end)

case("cancelling twice, or what has finished, does nothing", function(_, ctx)
	local note, noted = kit.log()
	local finished = ctx:start(function() end)
	local live = ctx:start(ticker, note, "live")
	ctx:cancel(finished)
	step(2)
	ctx:cancel(live)
	ctx:cancel(live)
	equals(noted(), "live")
end)

case("the coroutine of a task that was cancelled, or whose entity went, is dead", function(_, ctx)
	local held, mortal = {}, actor("mortal")
	local function waits(own, name)
		held[name] = coroutine.running()
		own:wait(100)
	end
	ctx:cancel(ctx:start(waits, "cancelled"))
	start(mortal, waits, "orphaned")
	mortal:destroy()
	step()
	equals({ coroutine.status(held.cancelled), coroutine.status(held.orphaned) }, { "dead", "dead" })
end)

case("a cancelled task's condition is not asked again", function(_, ctx)
	local note, noted = kit.log()
	ctx:cancel(ctx:start(function()
		ctx:waitUntil(function()
			note("asked")
		end, 0.05)
	end))
	step(5)
	equals(noted(), "asked")
end)

case("a task that cancels itself goes on to its next wait, even under pcall", function(_, ctx)
	local note, noted = kit.log()
	local id
	id = ctx:start(function()
		ctx:waitTicks(1)
		ctx:cancel(id)
		note("cancelled")
		pcall(ctx.waitTicks, ctx, 1)
		note("too far")
	end)
	step(4)
	equals(noted(), "cancelled")
end)

case("a task may cancel the one that is starting it, and outlives it", function()
	local note, noted = kit.log()
	local outer
	outer = start(actor("a"), function(own)
		own:waitTicks(1)
		own:start(function()
			own:cancel(outer)
			ticker(own, note, "inner")
		end)
		ticker(own, note, "outer")
	end)
	step(4)
	equals(noted(), "inner inner")
end)

case("tasks end with their entity, and with its parent", function()
	local note, noted = kit.log()
	local parent = actor("parent")
	start(parent, ticker, note, "parent")
	start(actor("child", {}, parent), ticker, note, "child")
	step(2)
	parent:destroy()
	step(2)
	equals(noted(), "parent child")
end)

case("a task that destroys its entity goes on to its next wait", function()
	local note, noted = kit.log()
	start(actor("a"), function(own)
		own:waitTicks(1)
		own.entity:destroy()
		note("destroyed")
		ticker(own, note, "too far")
	end)
	step(4)
	equals(noted(), "destroyed")
end)

case("a task that destroy starts gets no further than its first wait", function()
	local note, noted = kit.log()
	local a = actor("a", {
		destroy = function(own)
			own:start(function()
				note("begun")
				ticker(own, note, "too far")
			end)
		end,
	})
	step()
	a:destroy()
	step(3)
	equals(noted(), "begun")
end)

case("a wait is paused while the entity is disabled", function(_, ctx)
	local a, from, took = actor("a"), ctx.tick, nil
	start(a, function(own)
		own:waitTicks(5)
		took = own.tick - from
	end)
	step(2)
	a.enabled = false
	step(10)
	equals(took, nil)
	a.enabled = true
	step(5)
	equals(took, 15)
end)

case("so is the wait of a task that disables its own entity, or starts on a disabled one", function()
	local note, noted = kit.log()
	local a = actor("a")
	start(a, function(own)
		own.entity.enabled = false
		ticker(own, note, "first")
	end)
	start(a, ticker, note, "second")
	step(3)
	equals(noted(), "")
	a.enabled = true
	step(2)
	equals(noted(), "first second")
end)

case("a task that is cancelled while paused stays so", function()
	local note, noted = kit.log()
	local a = actor("a")
	local id = start(a, ticker, note, "too far")
	a.enabled = false
	a:call("perform", function(own)
		own:cancel(id)
	end)
	a.enabled = true
	step(3)
	equals(noted(), "")
end)

case("an error that a task catches stops nothing, even across a wait", function(_, ctx)
	local caught
	ctx:start(function()
		caught = select(
			2,
			pcall(function()
				ctx:waitTicks(1)
				error({ code = 7 })
			end)
		)
	end)
	step(2)
	equals(caught, { code = 7 })
end)

return { test = suite.test }

-- A level brings its own prefabs and paths, and goes with its root.

local suite = require("../support/suite")
local kit = require("./kit")
local case, near, equals, holds, throws = suite.case, suite.near, suite.equals, suite.holds, suite.throws
local step, spawn = suite.step, suite.spawn
local G, DT, ZERO = suite.G, suite.DT, suite.ZERO
local X, Y, Z = kit.X, kit.Y, kit.Z

local CAVE = "parts/cave/cave.json"

local function load(world, keys)
	keys = keys or {}
	keys.parent = keys.parent or spawn({})
	return world:load(CAVE, keys)
end

local function ask(keeper, description)
	description.parent = keeper
	keeper:send("spawn", description)
	step(2)
	return keeper.state.made
end

case("a prefab may be a path, and its own paths are against its file", function(world)
	local placed = world:find("placed")
	equals({ placed.tags, placed.body.kind }, { { "barrel" }, "static" })
	local keg = spawn({ prefab = "parts/cave/keg.prefab.json", collider = { friction = 1 } })
	near(keg.body.mass, 5, 1e-5)
	near(kit.top(world, 0), 1, 1e-3)
	equals(
		spawn({ children = { { prefab = "parts/barrel.prefab.json", position = X * 5 } } }).children[1].tags,
		{ "barrel" }
	)
	equals(spawn({ prefab = "parts/shadowed.prefab.json" }).data, "by name")
	for _, wrong in { { "parts/absent.json", "absent.json" }, { "parts/loop.prefab.json", "->" }, { CAVE, "load" } } do
		throws("any", function()
			spawn({ prefab = wrong[1] })
		end, wrong[2])
	end
end)

case("a level is placed by its root, and its settings are ignored", function(world, ctx)
	local cave =
		world:load(CAVE, { name = "cave", position = X * 20, rotation = { yaw = "90deg" }, tags = { "level" } })
	equals(suite.names(cave.children), "ground rock door hinge keeper")
	holds(cave.parent == nil and cave:hasTag("level"))
	near(world:find("cave/door").position, vec(20, 0, -4), 1e-4)
	near(kit.top(world, 20), 1, 1e-3)
	step(5)
	equals({ world.gravity, ctx.input.cave }, { ZERO })
	local door = cave:find("door")
	cave:destroy()
	holds(not door.alive and kit.top(world, 20) == nil)
	world:load(CAVE):destroy()
end)

case("two copies each find their own parts", function(world)
	spawn({ name = "door", rigidbody = {} })
	for _, cave in { load(world), load(world, { position = Z * 20 }) } do
		holds(cave:find("hinge").joint.a == cave:find("door"))
	end
end)

case("its prefabs and paths are its own, and its scripts'", function(world)
	local cave = load(world)
	local keeper = cave:find("keeper")
	equals({ cave:find("rock").data, spawn({ prefab = "rock" }).data }, { "cave rock", "main rock" })
	equals(ask(keeper, { prefab = "rock" }).data, "cave rock")
	equals(ask(keeper, { prefab = "torch" }).data, "main torch")
	near(ask(keeper, { prefab = "keg.prefab.json", position = Y * 9 }).body.mass, 5, 1e-5)
	local helper = ask(keeper, { script = "keeper.lua" })
	equals(ask(helper, { prefab = "rock" }).data, "cave rock", "and of what they spawn")
	keeper:setParent(spawn({}))
	cave:destroy()
	equals(ask(keeper, { prefab = "rock" }).data, "cave rock", "even once the level has gone")
end)

case("a level can be loaded disabled, and copied", function(world)
	local cave = load(world, { enabled = false })
	step(2)
	holds(kit.top(world, 0) == nil)
	cave.enabled = true
	near(kit.top(world, 0), 1, 1e-3)
	local description = cave:describe()
	equals(description.children[5].script, "parts/cave/keeper.lua")
	description.position = X * 60
	spawn(description)
	near(kit.top(world, 60), 1, 1e-3)
end)

case("a level that is moved takes its hinges to the world along", function(world)
	local cave = load(world)
	step()
	cave:set({ position = X * 30 })
	step(10)
	near(cave:find("door").position, X * 34, 1e-3)
end)

case("unloading drops what stood on it", function(world)
	world.gravity = -Y * G
	local cave, crate = load(world), kit.crate(Y * 1.5)
	step(60)
	cave:destroy()
	step(30)
	near(crate.body.velocity.y, -G / 2, G * DT * 1.01)
end)

case("a load that fails leaves nothing", function(world)
	for _, wrong in
		{
			{ "parts/absent.json", {}, "absent.json" },
			{ "parts/barrel.prefab.json", {}, "barrel.prefab.json" },
			{ "kit.lua", {}, "kit.lua" },
			{ CAVE, { positon = X }, "`position`" },
			{ CAVE, { joint = { kind = "fixed", a = "nobody" } }, "nobody" },
		}
	do
		wrong[2].name = "failed"
		throws("any", function()
			world:load(wrong[1], wrong[2])
		end, wrong[3])
		holds(world:find("failed") == nil and kit.top(world, 0) == nil, wrong[3])
	end
end)

case("files must lie under the root", function(world)
	local outside, crate = ("../"):rep(6) .. "outside", kit.crate()
	for _, call in
		{
			{ world.load, world, `{outside}.json` },
			{ spawn, { prefab = `{outside}.json` } },
			{ spawn, { prefab = "parts/escape.prefab.json" } },
			{ crate.set, crate, { collider = { shape = "mesh", file = `{outside}.obj` } } },
			{ crate.setCollider, crate, 1, { shape = "hull", file = `{outside}.obj` } },
		}
	do
		throws("any", function()
			call[1](table.unpack(call, 2))
		end, "root")
	end
end)

return { test = suite.test }

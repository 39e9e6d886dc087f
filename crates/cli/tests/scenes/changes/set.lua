-- A change reads back at once and acts as if it had been spawned, or is refused whole.

local suite = require("../support/suite")
local kit = require("./kit")
local case, near, equals, holds, throws = suite.case, suite.near, suite.equals, suite.holds, suite.throws
local step, spawn, dynamic, static = suite.step, suite.spawn, suite.dynamic, suite.static
local box, ball, puppet = suite.box, suite.ball, suite.puppet
local G, DT, ZERO, DOWN = suite.G, suite.DT, suite.ZERO, suite.DOWN
local X, Y, Z = kit.X, kit.Y, kit.Z

case("objects merge, and lists are replaced whole", function(world)
	local crate = kit.crate(nil, { mass = 5, gravityScale = 0.5 }, { name = "a", tags = { "red", "big" } })
	local body = crate.body
	crate:set({ name = "b", tags = { "blue" }, rigidbody = { mass = 8 } })
	equals({ crate.name, crate.tags, crate:hasTag("red") }, { "b", { "blue" }, false })
	holds(world:find("b") == crate and world:find("a") == nil)
	equals({ #world:findAll("red"), #world:findAll("blue") }, { 0, 1 })
	near(body.mass, 8, 1e-5)
	near(body.inertia, vector.one * 8 / 6, 1e-4)
	world.gravity = -Y * G
	step(30)
	near(body.velocity.y, -G / 4, 1e-3, "gravityScale stayed")
end)

case("findAll stays in creation order when a tag comes late", function(world)
	local first = spawn({ name = "first" })
	spawn({ name = "second", tags = { "late" } })
	first:set({ tags = { "late" } })
	equals(suite.names(world:findAll("late")), "first second")
	table.insert(first.tags, "extra")
	equals(first.tags, { "late" }, "tags is a copy")
end)

case("false restores a default, removes a component, and is a boolean's value", function(world)
	local crate = kit.crate(nil, { mass = 5, ccd = true, gravityScale = 0 }, { name = "a", tags = { "x" }, data = 3 })
	local body = crate.body
	crate:set({ rigidbody = { mass = false, ccd = false, gravityScale = false, canSleep = false } })
	near(body.mass, 1000, 1e-2)
	local now = crate:describe().rigidbody
	equals({ now.ccd, now.gravityScale, now.canSleep }, { false, 1, false })
	crate:set({ name = false, tags = false, data = false, rigidbody = false })
	equals({ crate.name, crate.tags, crate.data, crate.body.kind }, { "", {}, nil, "static" })
	near(kit.top(world, 0), 0.5, 1e-4)
	crate:set({ collider = false })
	holds(crate.body == nil and body.kind == nil and kit.top(world, 0) == nil)
	crate:set({ collider = ball(1), rigidbody = {} })
	equals(body.kind, "dynamic", "the old handle finds the new body")
	crate:set({ collider = {} })
	equals(#crate.colliders, 0)
	near(body.mass, 1, 1e-5)
end)

case("false restores the default of a list of booleans", function()
	local crate = kit.crate(nil, { lockPosition = { true, true, true } })
	crate.body:set({ lockPosition = false })
	crate.body:applyImpulse(X * 1000)
	step()
	near(crate.body.velocity, X, 1e-4)
end)

case("false for what it lacks changes nothing", function()
	local crate = kit.crate()
	local before = crate:describe()
	crate:set({})
	crate:set({ joint = false, wheel = false, vehicle = false, chain = false, character = false })
	equals(crate:describe(), before)
end)

case("keys are spelt as freely as in a file", function()
	local crate = kit.crate(nil, { linearDamping = 1 })
	crate:set({ rigidBody = { linear_damping = 2, Kind = "Kinematic" }, rotation = { yaw = "90deg" } })
	equals({ crate:describe().rigidbody.linearDamping, crate.body.kind }, { 2, "kinematic" })
	near(crate.forward, -X, 1e-5)
end)

case("data is free-form, merges, keeps false, and is read-only", function()
	local given = { model = "ogre", stats = { hp = 3, boss = true }, loot = { 1, 2, 3 } }
	local ogre = spawn({ data = given })
	given.model = "elf"
	ogre:set({ data = { stats = { boss = false }, loot = { 9 } } })
	equals(ogre.data, { model = "ogre", stats = { hp = 3, boss = false }, loot = { 9 } })
	holds(not pcall(function()
		ogre.data.stats.hp = 0
	end))
	throws("TypeError", function()
		ogre.data = 1
	end, "set")
	throws("TypeError", function()
		ogre.tags = {}
	end, "set")
	ogre:set({ data = "word" })
	equals(ogre.data, "word")
	ogre:set({ data = { at = vec(1, 2, 3), Mixed_Case = 1, mixedcase = 2 } })
	equals(ogre.data, { at = vec(1, 2, 3), Mixed_Case = 1, mixedcase = 2 })
	equals(spawn({}).data, nil)
end)

case("props change for the script, and are checked against its declaration", function(_, ctx)
	local target = spawn({ name = "target" })
	local unit = spawn({ script = "../behaviours/declared.lua", props = { target = "target", rotors = true } })
	step()
	unit:set({ props = { force = 2, rotors = false } })
	equals({ unit.props.force, unit.props.rotors, unit.props.label }, { 2, false, "plain" })
	holds(unit.props.target == target)
	for advice, props in sortedPairs({ force = { force = 11 }, ['"gait"'] = { gate = "run" } }) do
		throws("any", function()
			unit:set({ name = "changed", props = props })
		end, (advice:gsub('"', "")))
	end
	equals({ unit.name, unit.props.force }, { "", 2 })
	unit:set({ props = { target = ctx.entity } })
	holds(unit.props.target == ctx.entity)
	local seen
	local free = puppet({ props = { speed = 1 } }, {
		update = function(own)
			seen = own.props.speed
		end,
	})
	step(2)
	free:set({ props = { speed = 2 } })
	step()
	equals(seen, 2)
end)

case("a pose is against the parent, and jumps even a kinematic body", function(world)
	local base = spawn({ position = X * 10, rotation = { yaw = "90deg" } })
	local lift = kit.crate(nil, { kind = "kinematic" }, { parent = base })
	lift:set({ position = -Z * 2 })
	near(lift.position, X * 8, 1e-4)
	near(kit.top(world, 8), 0.5, 1e-4)
	step()
	near(lift.body.velocity, ZERO, 1e-5)
	lift:set({ position = false })
	near(lift.position, X * 10, 1e-4)
	lift:set({ rotation = { yaw = 1, pitch = 0.5 } })
	lift:set({ rotation = { yaw = 0.25 } })
	near(lift.localRotation, quat.euler(0.25, 0, 0), 1e-3, "a rotation is one value")
end)

case("another change does not take a body back to where it started", function()
	local crate = kit.crate(nil, { velocity = X, angularVelocity = Y })
	crate.body.velocity = Z * 6
	step(10)
	crate:set({ color = "red", rigidbody = { mass = 3 } })
	near(crate.position, Z, 1e-4)
	near(crate.body.velocity, Z * 6, 1e-5)
	crate.body:set({ velocity = X })
	near(crate.body.velocity, X, 1e-6, "the same value as at its spawn")
	near(crate.body.angularVelocity, Y, 1e-4)
end)

case("a force added before a change still acts", function()
	for _, keys in { { mass = 2 }, { mass = 2, canSleep = false }, { mass = 2, lockRotation = { true, true, true } } } do
		local crate = kit.crate(nil, { mass = 1 })
		crate.body:addForce(X * 120)
		crate.body:set(keys)
		step()
		near(crate.body.velocity, X, 1e-4)
		crate:destroy()
	end
end)

case("a rocket that burns its mass obeys the rocket equation", function()
	local rocket = kit.crate(nil, { mass = 100 })
	for tick = 1, 120 do
		rocket.body:set({ mass = 100 - (tick - 0.5) * 0.5 })
		rocket.body:addForce(Y * 50 * 0.5 / DT)
		step()
	end
	near(rocket.body.velocity.y, 50 * math.log(100 / 40), 0.01)
end)

case("a change of mass or shape keeps the velocity of every point", function()
	for i, change in
		{
			{ rigidbody = { mass = 7 } },
			{ rigidbody = { centerOfMass = X } },
			{ rigidbody = { centerOfMass = X, canSleep = false } },
			{ rigidbody = { inertia = { 1, 2, 2 } } },
			{ collider = { position = Z * 2 } },
			{ collider = { box(1, 1, 1), ball(1, { position = X * 3 }) } },
			{ collider = { position = X, density = 5 }, rigidbody = { canSleep = false } },
		}
	do
		local crate = kit.crate(nil, { velocity = X, angularVelocity = Y * 2 })
		crate:set(change)
		near(crate.body:velocityAt(ZERO), X, 1e-4, i)
		near(crate.body:velocityAt(X), X - Z * 2, 1e-4, i)
		crate:destroy()
	end
end)

case("a body that becomes dynamic keeps the velocity it was driven at", function()
	local crate = dynamic(box(1, 1, 1), nil, { kind = "kinematic" })
	for _ = 1, 3 do
		crate.position += X * 3 * DT
		crate.rotation = quat.euler(2 * DT, 0, 0) * crate.rotation
		step()
	end
	crate.body:set({ kind = "dynamic" })
	step(10)
	near(crate.body.velocity, X * 3, 1e-3)
	near(crate.body.angularVelocity, Y * 2, 1e-2)
	crate.body:set({ kind = "static" })
	local at = crate.position
	step(2)
	near(crate.position, at, 0)
	crate.body:set({ kind = false })
	near(crate.body.velocity, ZERO, 0)
end)

case("a body that was spawned moving can become kinematic", function()
	local crate = kit.crate(nil, { velocity = X })
	crate.body:set({ kind = "kinematic" })
	step(2)
	near(crate.position, ZERO, 1e-6)
	throws("any", function()
		crate.body:set({ velocity = X })
	end, "dynamic")
end)

case("setCollider merges by number or name", function(world)
	local pair =
		static({ ball(1, { name = "head", friction = 0.9 }), box(1, 1, 1, { name = "foot", position = X * 5 }) })
	pair:setCollider("foot", { size = { 1, 4, 1 } })
	near(kit.top(world, 5), 2, 1e-4)
	pair:setCollider(1, { shape = "capsule", height = 6 })
	near(kit.top(world, 0), 3, 1e-3)
	near(pair.colliders[1].friction, 0.9, 1e-6)
	equals({ pair.colliders[1].radius, pair.colliders[1].name }, { 1, "head" })
	pair:setCollider("head", { friction = false, sensor = true })
	equals({ pair.colliders[1].friction, kit.top(world, 0) }, { 0.5 })
	for _, wrong in { { 0, "1 to 2" }, { 3, "1 to 2" }, { 1.5, "1 to 2" }, { "haed", "`head`" } } do
		throws("RangeError", function()
			pair:setCollider(wrong[1], {})
		end, wrong[2])
	end
	throws("any", function()
		pair:set({ collider = { friction = 1 } })
	end, "setCollider")
	pair:set({ collider = ball(2) })
	equals({ #pair.colliders, pair.colliders[1].name }, { 1 })
	pair:set({ collider = { radius = 3, layer = "glass" } })
	near(kit.top(world, 0), 3, 1e-3)
	holds(world:raycast(Y * 9, DOWN, 20, { layers = { "glass" } }))
end)

case("a collider from a file keeps its mesh through other changes", function(world)
	local rock = static({ shape = "hull", file = "../world/models/cube.obj" })
	rock:setCollider(1, { friction = 0.1 })
	near(kit.top(world, 0), 1, 1e-3)
	rock:setCollider(1, { scale = 2 })
	rock:setCollider(1, { scale = 3 })
	near(kit.top(world, 0), 3, 1e-3, "scales do not pile up")
	rock:setCollider(1, { shape = "mesh" })
	near(kit.top(world, 0), 3, 1e-3)
	rock:setCollider(1, { scale = false })
	near(kit.top(world, 0), 1, 1e-3)
end)

case("a change wakes what lies on it", function(world)
	for i, change in
		{
			{ collider = false },
			{ collider = { sensor = true } },
			{ collider = { collidesWith = { "nothing" } } },
			{ collider = { size = { 4, 0.1, 4 } } },
			{ position = -Y * 5 },
			{ rigidbody = {} },
			{ enabled = false },
		}
	do
		world.gravity = -Y * G
		local shelf, crate = static(box(4, 1, 4), -Y / 2), kit.crate(Y / 2)
		step(50)
		holds(crate.body.sleeping, i)
		shelf:set(change)
		step(12)
		near(crate.body.velocity.y, -G * 12 * DT, G * DT * 1.01, i)
		shelf:destroy()
		crate:destroy()
	end
end)

case("new friction reaches a contact that sleeps", function(world, ctx)
	local floor, crate = suite.floor(), kit.crate(Y / 2)
	world.gravity = vec(2, -G, 0)
	ctx:waitUntil(function()
		return crate.body.sleeping
	end, 3)
	floor:setCollider(1, { friction = 0 })
	step(30)
	near(crate.body.velocity.x, 1, 0.04)
end)

case("touches that a change ends send their exits, and the rest go on unheard", function()
	suite.floor()
	local zone = static(box(4, 4, 4, { sensor = true }), nil, { name = "zone" })
	local crate, heard = suite.listener({ position = Y / 2, collider = box(1, 1, 1), rigidbody = {} })
	step(5)
	equals(#heard, 2)
	for i, change in
		{
			{ rigidbody = { mass = 3 } },
			{ collider = { friction = 1 } },
			{ collider = { size = { 2, 1, 2 } } },
			{ rigidbody = { lockRotation = { true, true, true } } },
		}
	do
		kit.forget(heard)
		crate:set(change)
		step(3)
		equals(tostring(heard), "", i)
	end
	kit.forget(heard)
	zone:set({ collider = { position = Y * 20 } })
	step(2)
	crate:set({ collider = false })
	step(2)
	equals(tostring(heard), "out:zone left:floor")
end)

case("state, timers, tasks, holds and ignores survive", function(world)
	local inits, rang, woke = 0, nil, nil
	local crate = puppet({ collider = box(1, 1, 1), rigidbody = {} }, {
		init = function(own)
			inits += 1
			own.state.born = own.tick
			own:after(10 * DT, function()
				rang = own.tick
			end)
		end,
		run = function(own)
			local from = own.tick
			own:waitTicks(10)
			woke = own.tick - from
		end,
	})
	local wall = static(box(1, 9, 9), X * 3)
	crate.body:ignore(wall)
	local id, hold = crate.id, world:hold(crate, { position = X * 6, maxSpeed = 10 })
	step(3)
	crate:set({ name = "new", collider = ball(0.4), rigidbody = { mass = 2, canSleep = false } })
	wall:set({ rigidbody = { kind = "kinematic" } })
	step(60)
	equals({ crate.id, inits, rang, woke, hold.active }, { id, 1, crate.state.born + 10, 10, true })
	near(crate.position, X * 6, 1e-3)
end)

case("a refusal names the key and the fix, and changes nothing", function(world)
	local crate = kit.crate(nil, { velocity = X }, { name = "crate", tags = { "old" } })
	local before = crate:describe()
	for _, wrong in
		{
			{ { rigidbody = { mass = -1 } }, "rigidbody.mass" },
			{ { rigidbody = { mass = 0 / 0 } }, "mass" },
			{ { rigidbody = { mas = 1 } }, "`mass`" },
			{ { rigidbody = { mas = false } }, "`mass`" },
			{ { rigidbody = true }, "rigidbody" },
			{ { mass = 1 }, "rigidbody" },
			{ { colour = "red" }, "`color`" },
			{ { collider = { radius = 1 } }, "radius" },
			{ { collider = { size = false } }, "size" },
			{ { collider = { shape = "cube" } }, '"box"' },
			{ { collider = { shape = "hull", file = "absent.obj" } }, "absent.obj" },
			{ { collider = { shape = "hull", points = { ZERO, X, X * 2, X * 3 } } }, "collider" },
			{ { joint = { kind = "hinge", a = "nobody" } }, "nobody" },
			{ { chain = { pinEnd = "nobody" } }, "nobody" },
			{ { vehicle = { driveWheels = { "nobody" } } }, "nobody" },
			{ { character = {}, collider = { ball(1), ball(2) }, rigidbody = false }, "collider" },
			{ { enabled = 0 }, "enabled" },
			{ { data = { call = print } }, "data" },
			{ { script = "kit.lua" }, "spawn" },
			{ { prefab = "crate" }, "spawn" },
			{ { children = {} }, "setParent" },
			{ { parent = crate }, "setParent" },
		}
	do
		local change = wrong[1]
		change.name, change.tags, change.position = "other", { "new" }, Y * 9
		throws("any", function()
			crate:set(change)
		end, wrong[2])
		equals(crate:describe(), before, wrong[2])
		holds(world:find("crate") == crate and #world:findAll("new") == 0 and kit.top(world, 0) == 0.5, wrong[2])
	end
	throws("TypeError", function()
		crate:set()
	end)
end)

case("a read-only field names the call to use", function()
	local body = kit.crate().body
	for _, key in { "mass", "kind", "centerOfMass", "inertia", "angularVelocity" } do
		throws("TypeError", function()
			body[key] = body[key]
		end, if key == "angularVelocity" then "setAngularVelocity" else ":set(")
	end
end)

case("a rider's body is its carrier's, and so is that body's set", function()
	local cart = kit.crate(nil, nil, { children = { { name = "box", collider = ball(0.1) } } })
	cart:find("box").body:set({ mass = 4 })
	near(cart.body.mass, 4, 1e-5)
	holds(cart:find("box").body.entity == cart)
end)

case("what is gone cannot be changed", function()
	local crate, other = kit.crate(), spawn({})
	local body = crate.body
	crate:destroy()
	for _, call in
		{
			{ crate.set, crate, {} },
			{ crate.setCollider, crate, 1, {} },
			{ crate.setParent, crate, other },
			{ other.setParent, other, crate },
			{ crate.describe, crate },
			{ body.set, body, {} },
		}
	do
		throws("entity.gone", function()
			call[1](table.unpack(call, 2))
		end)
	end
end)

case("a lift that is being driven goes on, whatever key of its body is set", function()
	for _, keys in { { ccd = true }, { canSleep = false }, { lockRotation = true } } do
		local lift = suite.dynamic(suite.box(4, 1, 4), suite.ZERO, { kind = "kinematic" })
		local crate = suite.dynamic(suite.box(1, 1, 1), vec(0, 1, 0))
		suite.step(2)
		lift.position += vec(0, 0.1, 0)
		lift.body:set(keys)
		near(lift.position.y, 0.1, 1e-6)
		suite.step()
		near(lift.body.velocity.y, 6, 1e-3, next(keys))
		near(crate.position.y, 1.1, 0.01, next(keys))
		lift:destroy()
		crate:destroy()
	end
end)

return { test = suite.test }

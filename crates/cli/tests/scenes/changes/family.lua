-- Moving between parents keeps poses and velocities, and a described entity spawns as its equal.

local suite = require("../support/suite")
local kit = require("./kit")
local case, near, equals, holds, throws = suite.case, suite.near, suite.equals, suite.holds, suite.throws
local step, spawn, dynamic, static = suite.step, suite.spawn, suite.dynamic, suite.static
local box, ball = suite.box, suite.ball
local G, ZERO, DOWN = suite.G, suite.ZERO, suite.DOWN
local X, Y, Z = kit.X, kit.Y, kit.Z

local QUARTER = quat.euler(math.pi / 2, 0, 0)

local function spinner()
	local arm = { name = "arm", position = X * 2, collider = box(1, 1, 1) }
	local hub = kit.crate(nil, { velocity = Y, angularVelocity = Y * 3 }, { children = { arm } })
	return hub, hub:find("arm")
end

case("setParent keeps the world pose, or the local one", function(world)
	local base = spawn({ name = "base", position = X * 10, rotation = QUARTER })
	for _, kind in { "dynamic", "kinematic", "static" } do
		local crate = kit.crate(-Z * 2, { kind = kind }, { name = "crate" })
		crate:setParent(base)
		near(crate.position, -Z * 2, 1e-4)
		near(crate.rotation, quat.identity, 1e-3)
		near(crate.localPosition, vec(2, 0, -10), 1e-4)
		holds(crate.parent == base and world:find("base/crate") == crate and world:find("crate") == nil)
		crate:setParent()
		equals(#base.children, 0)
		crate:setParent(base, { keepLocal = true })
		near(kit.top(world, 8), 0.5, 1e-4, kind)
		step()
		near(crate.position, X * 8, 1e-4, kind)
		near(crate.rotation, QUARTER, 1e-3)
		crate:setParent(nil, { keepLocal = true })
		near(crate.position, -Z * 2, 1e-4)
		crate:destroy()
	end
end)

case("children stay in creation order, and die with their present parent", function()
	local old = spawn({})
	local first, new = spawn({ name = "first", parent = old }), spawn({ children = { { name = "second" } } })
	first:setParent(new)
	equals(suite.names(new.children), "first second")
	old:destroy()
	holds(first.alive)
	new:destroy()
	holds(not first.alive)
end)

case("a cycle, a wrong option and too much depth are refused", function()
	local top = spawn({ children = { { name = "a", children = { { name = "b" } } } } })
	for _, parent in { top, top:find("a/b") } do
		throws("RangeError", function()
			top:setParent(parent)
		end)
	end
	throws("TypeError", function()
		top:setParent(nil, { keeplocl = true })
	end, "keepLocal")
	throws("any", function()
		spawn({ children = { { parent = top } } })
	end, "parent")
	local last = top
	throws("any", function()
		for _ = 1, 300 do
			last = spawn({ parent = last })
		end
	end, "nesting")
	throws("any", function()
		spawn({}):setParent(last)
	end, "nesting")
end)

case("a spawn under a parent is placed against it, and rides", function(world)
	local cart = kit.crate(X * 10, { angularVelocity = Y }, { rotation = QUARTER })
	local load = spawn({ parent = cart, position = -Z * 2, collider = box(1, 1, 1) })
	near(load.position, X * 8, 1e-4)
	near(cart.body.mass, 2000, 0.01)
	near(cart.body.centerOfMass, X * 9, 1e-4)
	near(cart.body:velocityAt(X * 10), ZERO, 1e-4)
	local hit = world:raycast(vec(8, 5, 0), DOWN, 9)
	holds(hit.entity == cart and hit.part == load)
	cart:destroy()
	throws("any", function()
		spawn({ parent = cart })
	end, "destroyed")
end)

case("a rider that gets a body keeps the velocity it had there", function()
	for way = 1, 3 do
		local hub, arm = spinner()
		if way == 2 then
			arm:setParent(nil)
			equals(arm.body.kind, "static")
		end
		arm:set({ rigidbody = {} })
		if way == 3 then
			arm:setParent(nil)
		end
		step()
		near(arm.body.velocity, Y - Z * 3, 1e-3, way)
		near(hub.body.velocity, Y + Z * 3, 1e-3, way)
		near(arm.body.angularVelocity, Y * 3, 1e-3, way)
		near(hub.body.mass, 1000, 0.01)
		arm:destroy()
		hub:destroy()
	end
end)

case("a rider left without a body for a step is at rest", function()
	local _, arm = spinner()
	arm:setParent(nil)
	step()
	arm:set({ rigidbody = {} })
	near(arm.body.velocity, ZERO, 0)
	arm:destroy()
end)

case("losing a rider keeps every point's velocity, and moving one keeps the centre's", function()
	for i, change in { { enabled = false }, { collider = false }, {} } do
		local hub, arm = spinner()
		if i == 3 then
			arm:destroy()
		else
			arm:set(change)
		end
		near(hub.body.mass, 1000, 0.01, i)
		near(hub.body.velocity, Y + Z * 3, 1e-4, i)
		hub:destroy()
	end
	local hub, arm = spinner()
	arm:set({ position = X * 4 })
	near(hub.body.centerOfMass, X * 2, 1e-4)
	near(hub.body.velocity, Y, 1e-4)
end)

case("a child without its rigidbody rides from where it is now", function()
	local cart = kit.crate(nil, { velocity = X * 6 })
	local load = kit.crate(Y * 2, { velocity = Y * 6 }, { parent = cart })
	step(10)
	load:set({ rigidbody = false })
	holds(load.body.entity == cart)
	step(10)
	near(load.position, vec(1, 3, 0), 1e-3)
	near(cart.body.mass, 2000, 0.01)
end)

case("a rider passes from one body to another", function(world)
	local from, arm = spinner()
	local to = kit.crate(X * 5)
	arm:setParent(to)
	near(from.body.mass, 1000, 0.01)
	near(to.body.mass, 2000, 0.01)
	holds(world:raycast(vec(2, 5, 0), DOWN, 9).entity == to)
	step(5)
	near(arm.position, X * 2, 1e-4)
end)

case("a character carries a key, and throws it at its own pace", function()
	suite.floor()
	local hero, key = kit.hero(), dynamic(ball(0.1), X * 5)
	key:set({ rigidbody = false, collider = { sensor = true }, position = vec(0.6, 0.3, 0) })
	key:setParent(hero, { keepLocal = true })
	kit.walk(hero, X * 3, 20)
	near(key.position, vec(1.6, 1.21, 0), 0.02)
	key:setParent(nil)
	key:set({ rigidbody = {}, collider = { sensor = false } })
	near(key.body.velocity, X * 3, 0.02)
end)

case("describe gives the present, and is a copy", function()
	local base = spawn({ position = X * 10 })
	local crate = kit.crate(
		Y,
		{ velocity = Z * 6 },
		{ parent = base, name = "crate", tags = { "a" }, data = { id = 7 } }
	)
	step(10)
	crate.body.velocity = X
	local description = crate:describe()
	near(description.position, Y + Z, 1e-4)
	near(description.rigidbody.velocity, X, 1e-6)
	equals({ description.parent, description.collider.friction }, { nil, 0.5 })
	description.data.id, description.tags[1] = 8, "b"
	equals({ crate.data.id, crate.tags }, { 7, { "a" } })
	crate:set({ collider = { ball(1), ball(2) }, enabled = false })
	description = crate:describe()
	equals({ #description.collider, description.enabled }, { 2, false })
	equals(spawn(description):describe(), description)
end)

case("a copy of every kind of body and shape describes itself the same", function()
	local file = "../world/models/cube.obj"
	for _, collider in
		{
			{ shape = "cylinder", radius = 1, height = 2, position = X, layer = "a", collidesWith = {} },
			{ shape = "hull", file = file, scale = 2 },
			{ shape = "mesh", file = file, scale = vec(1, 2, -3) },
			{ shape = "heightfield", heights = { { 0, 1 }, { 2, 3 } }, size = { 4, 1, 4 } },
		}
	do
		local original = dynamic(collider, nil, { kind = "kinematic" })
		original.position += X
		step()
		local copy = spawn(original:describe())
		equals(copy:describe(), original:describe(), collider.shape)
		equals({ copy:bounds() }, { original:bounds() }, collider.shape)
	end
	local hero = kit.hero()
	kit.walk(hero, X, 2)
	holds(spawn(hero:describe()).character)
end)

case("a copy of a falling ragdoll has its own joints and falls alike", function(world)
	world.gravity = -Y * G
	local function bone(name, y)
		return { name = name, position = Y * y, collider = box(0.2, 0.8, 0.2), rigidbody = { velocity = X * y } }
	end
	local doll = spawn({
		children = {
			bone("torso", 2),
			bone("thigh", 1),
			bone("shin", 0),
			{ name = "hip", position = Y * 1.5, joint = { kind = "ball", a = "thigh", b = "torso" } },
			{ name = "knee", position = Y * 0.5, joint = { kind = "hinge", axis = Z, a = "shin", b = "thigh" } },
		},
	})
	doll:find("shin").body:applyImpulse(X * 30)
	step(60)
	local description = doll:describe()
	description.position += Z * 5
	local copy = spawn(description)
	holds(copy:find("knee").joint.a == copy:find("shin"))
	near(copy:find("knee").joint.position, 0, 1e-4)
	near(copy:find("knee").position, copy:find("shin"):toWorld(Y / 2), 0.01, "its anchor is still at the knee")
	step(20)
	for _, name in { "torso", "thigh", "shin" } do
		near(copy:find(name).position, doll:find(name).position + Z * 5, 0.01, name)
	end
end)

case("a copy made just after one limb's teleport is whole, where the rest will follow", function()
	local function bone(name, y)
		return { name = name, position = Y * y, collider = box(0.2, 0.8, 0.2), rigidbody = {} }
	end
	local doll = spawn({
		children = {
			bone("torso", 2),
			bone("thigh", 1),
			bone("shin", 0),
			{ name = "hip", position = Y * 1.5, joint = { kind = "ball", a = "torso", b = "thigh" } },
			{ name = "knee", position = Y * 0.5, joint = { kind = "hinge", axis = Z, a = "shin", b = "thigh" } },
		},
	})
	step()
	doll:find("torso"):teleport(X * 10, quat.axisAngle(Z, math.pi / 2))
	local description = doll:describe()
	description.position += Z * 5
	local copy = spawn(description)
	for name, along in { torso = 0, hip = 0.5, thigh = 1, knee = 1.5, shin = 2 } do
		near(copy:find(name).position, vec(10 + along, 0, 5), 1e-4, name)
	end
	step()
	near(doll:find("shin").position, X * 12, 1e-4)
end)

case("a copy finds unnamed and like-named parts, and shares what is outside", function()
	local post, root = static(ball(0.1), Y * 9), spawn({})
	local parts = {}
	for i, name in { false, "link", "link" } do
		parts[i] = kit.crate(X * 2 * i, nil, { parent = root, name = name or nil })
	end
	spawn({ parent = parts[1], name = "tie", joint = { kind = "rope", a = parts[1], b = post } })
	spawn({ parent = root, name = "weld", joint = { kind = "fixed", a = parts[2], b = parts[3] } })
	spawn({ parent = root, name = "cable", chain = { pinEnd = parts[3] } })
	local description = root:describe()
	description.position = Z * 3
	local copy = spawn(description)
	local own, weld = copy.children, copy:find("weld").joint
	holds(own[1]:find("tie").joint.a == own[1] and own[1]:find("tie").joint.b == post)
	holds(weld.a == own[2] and weld.b == own[3])
	near(copy:find("cable").chain:point(10), own[3].position, 1e-3)
	parts[2]:destroy()
	equals(spawn(root:describe()):find("weld").joint, nil, "a broken joint is left out")
end)

case("a copy's entity props are as given: a name is found anew, and a handle stays", function()
	local script = "../behaviours/declared.lua"
	local named = spawn({ script = script, props = { target = "mark" }, children = { { name = "mark" } } })
	step()
	local copy = spawn(named:describe())
	step()
	holds(copy.props.target == copy:find("mark"), "by name")
	named:set({ props = { target = spawn({ parent = named, name = "other" }) } })
	copy = spawn(named:describe())
	step()
	holds(copy.props.target == named:find("other"), "by handle")
end)

case("a copy of a moving car rolls on and drives", function()
	suite.floor()
	local car = kit.car()
	car.body.velocity = -Z * 10
	step(30)
	local description = car:describe()
	description.position += X * 5
	local copy = spawn(description)
	near(copy.vehicle.speed, car.vehicle.speed, 1e-4)
	car.vehicle.throttle, copy.vehicle.throttle = 1, 1
	step(60)
	-- A description has no wheel spin, and spinning the wheels up takes 2% of the speed.
	near(copy.vehicle.speed, car.vehicle.speed, 0.25)
	near(copy.position.y, car.position.y, 0.002)
end)

case("a group that is dropped and given a body keeps the velocity that it had", function()
	local key = { name = "key", position = X * 2, children = { { collider = ball(0.1) } } }
	local cart = kit.crate(nil, { velocity = Z * 4 }, { children = { key } })
	step()
	local dropped = cart:find("key")
	dropped:setParent(nil)
	dropped:set({ rigidbody = {} })
	step()
	near(dropped.body.velocity, Z * 4, 1e-3)
	dropped:destroy()
end)

return { test = suite.test }

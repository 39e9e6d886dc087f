-- Changing a joint, a wheel, a vehicle, a chain or a character.

local suite = require("../support/suite")
local kit = require("./kit")
local case, near, equals, holds, throws = suite.case, suite.near, suite.equals, suite.holds, suite.throws
local step, spawn, dynamic, static = suite.step, suite.spawn, suite.dynamic, suite.static
local box, ball = suite.box, suite.ball
local G, ZERO = suite.G, suite.ZERO
local X, Y, Z = kit.X, kit.Y, kit.Z

local function door(keys)
	local leaf = kit.crate(X, { mass = 10 })
	local hinge = spawn({ joint = { kind = "hinge", a = leaf } }).joint
	hinge:set(keys)
	return leaf, hinge
end

case("a joint keeps its zero through new limits, and takes a new one with a new axis", function()
	local leaf, hinge = door({ motor = { target = 0.5 } })
	step(30)
	hinge:set({ limits = { 0, 1 }, motor = { target = 2, maxTorque = 200 } })
	near(hinge.position, 0.5, 0.01)
	leaf.body:set({ mass = 20, canSleep = false })
	step(60)
	near(hinge.position, 1, 0.01)
	hinge:set({ limits = false })
	step(60)
	near(hinge.position, 2, 0.01)
	local at = leaf.position
	hinge:set({ axis = Z, motor = false })
	near(hinge.position, 0, 1e-4)
	near(hinge.axis, Z, 1e-4)
	step(5)
	near(leaf.position, at, 0.01)
end)

case("what setters wrote is part of the description", function()
	local _, hinge = door({})
	hinge:setMotor({ speed = 2 })
	hinge:set({ breakForce = 1e9 })
	step(10)
	near(hinge.speed, 2, 0.01)
	near(hinge.entity:describe().joint.motor.speed, 2, 0)
	local rope = spawn({ position = Y * 20, joint = { kind = "rope", a = kit.crate(Y * 18), length = 5 } }).joint
	rope.length = 3
	rope:set({ collide = true })
	near(rope.length, 3, 0)
	rope:set({ length = 5 })
	near(rope.length, 5, 0)
	local chain = spawn({ position = Y * 40, chain = { length = 2 } }).chain
	chain.length = 3
	chain:set({ damping = 2 })
	near(chain.length, 3, 1e-5)
	local wheel = kit.car(Y * 60):find("fl").wheel
	wheel.grip, wheel.brakeTorque = 2, 30
	wheel:set({ radius = 0.4 })
	equals({ wheel.grip, wheel.brakeTorque }, { 2, 30 })
end)

case("a joint breaks under a new breakForce, and a new kind mends it", function(world)
	world.gravity = -Y * G
	local crate = kit.crate(nil, { mass = 10 })
	local weld = spawn({ joint = { kind = "fixed", a = crate } }).joint
	step(60)
	weld:set({ breakForce = 50 })
	step(3)
	holds(weld.broken)
	weld:set({ breakForce = false })
	holds(weld.broken)
	weld:set({ kind = "slider", axis = X })
	local y = crate.position.y
	step(20)
	holds(not weld.broken)
	near(crate.position.y, y, 0.01)
	weld.entity:set({ joint = false })
	holds(weld.broken and crate.alive)
	step(6)
	near(crate.body.velocity.y, -G / 10, 0.01)
end)

case("a hinge becomes a weld", function()
	local leaf, hinge = door({})
	leaf.body:applyImpulse(Z * 10)
	step(5)
	hinge:set({ kind = "fixed" })
	step(5)
	near(leaf.body.velocity, ZERO, 0.01)
end)

case("a joint follows an end that comes to ride, and one that leaves", function(world)
	world.gravity = -Y * G
	local hook = kit.crate(nil, { mass = 1 })
	local cart = kit.crate(-Y * 2, { mass = 10 })
	local weld = spawn({ joint = { kind = "fixed", a = hook } }).joint
	hook:setParent(cart)
	hook:set({ rigidbody = false })
	step(20)
	near(cart.position, -Y * 2, 0.01)
	near(weld.force, 10 * G, 1)
	hook:set({ rigidbody = { mass = 1 } })
	step(30)
	near(hook.position, ZERO, 0.01)
	near(cart.body.velocity.y, -G / 2, 0.02)
end)

case("a change that would spoil a joint or a wheel is refused", function()
	local a = kit.crate()
	local b = kit.crate(X * 2, nil, { parent = a })
	local weld = spawn({ name = "weld", joint = { kind = "fixed", a = a, b = b } }).joint
	throws("any", function()
		b:set({ rigidbody = false })
	end, "weld")
	throws("any", function()
		a:set({ rigidbody = false, collider = false })
	end, "weld")
	throws("any", function()
		weld:set({ b = a })
	end, "joint")
	holds(b.body.entity == b and weld.b == b and not weld.broken)
	local car = kit.car(Y * 9)
	throws("any", function()
		car:find("fl"):setParent(nil)
	end, "wheel")
	equals(#car.body.wheels, 4)
end)

case("renaming an end keeps the joint and the vehicle", function()
	local leaf = kit.crate(Y * 9, nil, { name = "leaf" })
	local hinge = spawn({ position = Y * 9, joint = { kind = "hinge", a = "leaf" } }).joint
	leaf:set({ name = "renamed" })
	hinge:set({ limits = { -1, 1 } })
	holds(hinge.a == leaf)
	suite.floor()
	local car = kit.car()
	car:find("rl"):set({ name = "spare" })
	car.vehicle:set({ motorTorque = 300 })
	car.vehicle.throttle = 1
	step(60)
	near(car.vehicle.speed, 0.98, 0.03)
end)

case("a hold waits while its body is not dynamic, and ends with the body", function(world)
	local crate = kit.crate()
	local hold = world:hold(crate, { position = X })
	crate.body:set({ kind = "kinematic" })
	step(5)
	holds(hold.active)
	near(crate.position, ZERO, 0)
	crate.body:set({ kind = "dynamic" })
	step(20)
	near(crate.position, X, 1e-3)
	crate:setParent(kit.crate(Y * 9))
	crate:set({ rigidbody = false })
	holds(not hold.active)
end)

case("a parked car takes new wheels, a new mass and a new engine", function()
	suite.floor()
	local car, sag = kit.car(), G / (2 * math.pi * 1.5) ^ 2
	step(90)
	for _, wheel in car.body.wheels do
		wheel:set({ restLength = 0.5 })
	end
	car.body:set({ mass = 2000 })
	step(90)
	near(car.position.y, 0.8 - sag, 0.005)
	near(car:find("fl").wheel.load, 500 * G, 25)
	car.vehicle.throttle = 1
	car.vehicle:set({ motorTorque = 2400, driveWheels = { "fl", "fr", "rl", "rr" } })
	step(60)
	near(car.vehicle.speed, 4 * 0.98, 0.1)
	local speed = car.body.velocity.z
	car:set({ vehicle = false })
	step(30)
	holds(car.vehicle == nil)
	near(car.body.velocity.z, speed, 0.1, "it coasts")
end)

case("a car that lost a wheel can still be tuned and copied", function()
	for i, lose in { { "destroy" }, { "set", { wheel = false } } } do
		local car = kit.car(Y * 9 * i)
		local wheel = car:find("rl")
		wheel[lose[1]](wheel, lose[2])
		car.vehicle:set({ motorTorque = 10 })
		local description = car:describe()
		description.position += X * 9
		equals(#spawn(description).body.wheels, 3)
	end
end)

case("a chain keeps its points through new settings, and is laid out anew with a new count", function(world)
	world.gravity = -Y * G
	local chain = spawn({ chain = { count = 5, to = X * 2 } }).chain
	step(15)
	local tip = chain:point(5)
	chain:set({ damping = 5, mass = 3 })
	near(chain:point(5), tip, 0)
	near(chain.mass, 3, 1e-5)
	chain:set({ count = 9 })
	near(chain:point(9), X * 2, 1e-3)
	chain:set({ pinEnd = spawn({ position = Z }), to = false })
	step(2)
	near(chain:point(9), Z, 1e-3)
	chain:set({ pinEnd = false, length = 2 })
	step(120)
	near(chain:point(9), -Y * 2, 0.05)
end)

case("a character crouches under a beam, and climbs higher with a new stepHeight", function()
	suite.floor()
	static(box(1, 1, 4), vec(2, 1.7, 0))
	static(box(4, 0.5, 4), vec(7, 0.25, 0))
	local hero = kit.hero()
	local character = hero.character
	kit.walk(hero, X * 4, 30)
	near(hero.position.x, 1.19, 0.02)
	hero:set({ collider = { height = 1, position = -Y * 0.4 } })
	holds(character.grounded, "a change does not lift it off the ground")
	kit.walk(hero, X * 4, 70)
	near(hero.position, vec(4.69, 0.91, 0), 0.02)
	near(character.ground.distance, 0, 0)
	character:set({ stepHeight = 0.6 })
	kit.walk(hero, X * 4, 30)
	near(hero.position.y, 1.41, 0.02)
end)

case("a character becomes a falling body at its pace, and gets up", function()
	suite.floor()
	local hero = kit.hero()
	kit.walk(hero, X * 3, 10)
	hero:set({ character = false, rigidbody = { kind = "dynamic" } })
	near(hero.body.velocity, X * 3, 0.02)
	step(2)
	hero:set({ character = {}, rigidbody = false, position = Y * 0.91, rotation = false })
	kit.walk(hero, Z * 3, 20)
	near(hero.position, vec(0, 0.91, 1), 0.02)
	hero:set({ character = false })
	equals({ hero.body.kind, hero.character }, { "kinematic" })
end)

case("a solid child is swept with its character, however it got there", function()
	suite.floor()
	static(box(1, 4, 4), vec(3.5, 2, 0))
	local shield = { name = "shield", position = X, collider = box(0.2, 0.5, 0.5) }
	for way = 1, 3 do
		local hero = kit.hero(if way == 1 then { shield } else nil)
		if way == 2 then
			spawn(shield):setParent(hero, { keepLocal = true })
		elseif way == 3 then
			spawn({ name = "shield", parent = hero, position = X }):set({ collider = shield.collider })
		end
		kit.walk(hero, X * 6, 30)
		near(hero.position, vec(1.89, 0.91, 0), 0.02, way)
		hero:find("shield").enabled = false
		kit.walk(hero, X * 6, 15)
		near(hero.position.x, 2.69, 0.02, way)
		hero:destroy()
	end
end)

case("a solid mesh on a character is refused, however it would get there", function()
	local mesh = { shape = "mesh", file = "../world/models/cube.obj" }
	local hero, rock = kit.hero({ { name = "hand" } }), static(mesh, X * 9)
	local cart = dynamic(ball(1), X * 20, { kind = "kinematic" }, { children = { { collider = mesh } } })
	local loose = dynamic(mesh, X * 30, { kind = "kinematic" }, { parent = hero })
	for _, call in
		{
			{ kit.hero, { { collider = mesh } } },
			{ spawn, { parent = hero, collider = mesh } },
			{ rock.setParent, rock, hero },
			{ hero.set, hero:find("hand"), { collider = mesh } },
			{ cart.set, cart, { character = {} } },
			{ loose.set, loose, { rigidbody = false } },
		}
	do
		throws("any", function()
			call[1](table.unpack(call, 2))
		end, "use a hull")
	end
	rock:setCollider(1, { sensor = true })
	rock:setParent(hero)
	throws("any", function()
		rock:setCollider(1, { sensor = false })
	end, "use a hull")
end)

case("setting the position of an entity that is only a joint moves its anchor", function(world)
	world.gravity = -Y * G
	local bob = dynamic(ball(0.1), X * 3)
	local pin = spawn({ joint = { kind = "hinge", a = bob, axis = Z } })
	pin:set({ position = X * 2 })
	step(20)
	near((bob.position - X * 2):length(), 1, 0.002)
	holds(bob.position.y < -0.3)
end)

case("a joint that is made anew is made where it has travelled to", function()
	local a, b = kit.crate(ZERO, { velocity = Z * 5 }), kit.crate(X * 2, { velocity = Z * 5 })
	local joint = spawn({ position = X, joint = { kind = "fixed", a = a, b = b } }).joint
	step(60)
	joint:set({ kind = "hinge" })
	b.body:setAngularVelocity(Y * 5)
	step(30)
	holds(math.abs(joint.position) > 0.05, "it has turned")
	near(a:toWorld(X), b:toWorld(-X), 0.005)
end)

case("a rope follows an attached child that slides on its body", function(world)
	world.gravity = Y * -G
	local tip = spawn({ position = Y * 5, rigidbody = { kind = "kinematic" }, children = { { name = "tip" } } }):find("tip")
	local load = kit.crate(Y * 3, { linearDamping = 4 })
	spawn({ joint = { kind = "rope", a = load, b = tip } })
	for _ = 1, 60 do
		tip.localPosition += X * 0.05
		step()
	end
	step(240)
	near(load.position, vec(3, 3, 0), 0.02)
end)

case("a copy of a lamp hangs from its own cord", function(world)
	world.gravity = Y * -G
	local cord = { position = Y, joint = { kind = "rope", a = "bulb" } }
	local copy = spawn({ children = { { name = "bulb", rigidbody = {} }, cord } }):describe()
	copy.position = X * 10
	local twin = spawn(copy)
	step(30)
	near(twin:find("bulb").position, X * 10, 0.005)
end)

case("a character's contact has the speed that it came at, wherever in the tick it lands", function()
	suite.floor()
	for extra = 0, 0.16, 0.04 do
		local capsule = { shape = "capsule", radius = 0.3, height = 1.8 }
		local hero, heard = suite.listener({ position = Y * (2 + extra), collider = capsule, character = {} })
		for _ = 1, 10 do
			hero.character:move(Y * -10)
			step()
		end
		near(heard.contacts[1].speed, 10, 0.01)
		hero:destroy()
	end
end)

case("a parked car is lifted by a kerb that appears under its wheels", function()
	suite.floor()
	local car = kit.car()
	step(120)
	local height = car.position.y
	static(box(3, 0.1, 5), Y * 0.05)
	step(150)
	near(car.position.y, height + 0.1, 0.005)
	holds(car.body.sleeping)
end)

case("a parked car wakes when its road becomes dynamic", function()
	local road, car = suite.floor(), kit.car()
	step(120)
	holds(car.body.sleeping)
	road:set({ rigidbody = { mass = 1e5 } })
	holds(not car.body.sleeping)
end)

return { test = suite.test }

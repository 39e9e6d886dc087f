-- What wakes a body, and that nothing slows one silently.

local suite = require("../support/suite")
local case, near, equals, holds = suite.case, suite.near, suite.equals, suite.holds
local step, spawn, dynamic, floor = suite.step, suite.spawn, suite.dynamic, suite.floor
local box, ball = suite.box, suite.ball
local G, DT = suite.G, suite.DT

local function sleeper(position)
	local crate = dynamic(box(1, 1, 1), position or { 0, 0.5, 0 }, { mass = 2 })
	step(90)
	holds(crate.body.sleeping, "it falls asleep")
	return crate, crate.body
end

case("every push wakes, and loses nothing by it", function()
	floor({ friction = 0 })
	local pushes = {
		{ "addForce", vec(120, 0, 0) },
		{ "addForceAtPoint", vec(120, 0, 0), vec(0, 0.5, 0) },
		{ "applyImpulse", vec(2, 0, 0) },
		{ "addTorque", vec(0, 20, 0) },
		{ "applyTorqueImpulse", vec(0, 1 / 3, 0) },
		{ "setAngularVelocity", vec(0, 1, 0) },
	}
	for _, push in pushes do
		local crate, body = sleeper()
		body[push[1]](body, push[2], push[3])
		holds(not body.sleeping, push[1])
		step()
		near(body.velocity.x + body.angularVelocity.y, 1, 0.01, push[1])
		crate:destroy()
	end
	local crate, body = sleeper()
	body.velocity = vec(1, 0, 0)
	step(30)
	near(crate.position.x, 0.5, 0.005)
end)

case("a weak steady force is not slept through", function()
	floor({ friction = 0 })
	local _, body = sleeper()
	for _ = 1, 180 do
		body:addForce({ 0.002, 0, 0 })
		step()
	end
	near(body.velocity.x, 0.003, 1e-4)
end)

case("a change of gravity wakes", function(world)
	floor()
	local _, body = sleeper()
	world.gravity = { 0, 3, 0 }
	step(60)
	near(body.velocity.y, 3, 0.06)
end)

case("a hold wakes", function(world)
	floor()
	local crate = sleeper()
	world:hold(crate, { position = { 0, 2, 0 } })
	step(30)
	near(crate.position.y, 2, 0.005)
end)

local LOSSES = {
	{
		"destroyed",
		function(support)
			support:destroy()
		end,
	},
	{
		"teleported",
		function(support)
			support:teleport({ 50, 0, 0 })
		end,
	},
	{
		"moved",
		function(support)
			support.position = vec(0, -50, 0)
		end,
	},
	{
		"ignored",
		function(support, crate)
			crate.body:ignore(support, true)
		end,
	},
}
for _, kind in { "static", "kinematic", "rider" } do
	for _, loss in LOSSES do
		case(`a stack falls when its {kind} support is {loss[1]}`, function(world)
			world.gravity = vec(0, -G, 0)
			local shelf = { position = { 0, -0.5, 0 }, collider = box(4, 1, 4) }
			local support = if kind == "rider"
				then spawn({ rigidbody = { kind = "static" }, children = { shelf } }).children[1]
				else dynamic(shelf.collider, shelf.position, { kind = kind })
			local top = dynamic(box(1, 1, 1), { 0, 1.5, 0 }, { mass = 2 })
			local crate = sleeper()
			loss[2](support, crate)
			step(20)
			near(crate.body.velocity.y, -G * 20 * DT, 0.35)
			near(top.body.velocity.y, -G * 20 * DT, 0.35)
		end)
	end
end

case("a sleeping box falls when the sleeping box under it goes", function()
	floor()
	for _, loss in { LOSSES[1], LOSSES[2] } do
		local top = dynamic(box(1, 1, 1), { 0, 1.5, 0 }, { mass = 2 })
		local bottom = sleeper()
		loss[2](bottom)
		step(60)
		near(top.position.y, 0.5, 0.01, loss[1])
		top:destroy()
	end
end)

case("what appears inside a sleeper pushes it out", function()
	floor()
	for _, kind in { "static", "kinematic" } do
		for _, arrival in { "spawned", "moved" } do
			local door = arrival == "moved" and dynamic(box(1, 1, 1), { 3, 0.5, 0 }, { kind = kind })
			local crate = sleeper()
			door = door or dynamic(box(1, 1, 1), { 0.8, 0.5, 0 }, { kind = kind })
			door.position = vec(0.8, 0.5, 0)
			step(60)
			holds(crate.position.x < -0.19, `{kind}, {arrival}`)
			door:destroy()
			crate:destroy()
		end
	end
end)

case("a weight that lands on a sleeping pyramid does not drive its top box into the rest", function()
	floor()
	local top
	for row = 0, 4 do
		for place = 0, 4 - row do
			top = dynamic(box(0.5, 0.5, 0.5), { 0.52 * (place + row / 2 - 2), 0.25 + 0.5 * row, 0 }, { mass = 20 })
		end
	end
	step(120)
	holds(top.body.sleeping, "it falls asleep")
	local height = top.position.y
	dynamic(ball(0.1), { 0, 2.8, 0 }, { mass = 10, velocity = { 0, -8, 0 } })
	for _ = 1, 10 do
		step()
		near(top.position.y, height, 0.01)
	end
	holds(not top.body.sleeping, "it was woken")
end)

case("a sleeper that is lifted falls", function()
	floor()
	local crate, body = sleeper()
	crate.position = vec(0, 50, 0)
	step(30)
	near(body.velocity.y, -G / 2, 0.01)
end)

case("the loss of a joint wakes", function(world)
	world.gravity = vec(0, -G, 0)
	local lamp = dynamic(ball(0.2))
	local bracket = spawn({ joint = { kind = "fixed", a = lamp } })
	step(120)
	bracket:destroy()
	step(30)
	near(lamp.body.velocity.y, -G / 2, 0.01)
end)

case("a slow drift and a slow turn go on", function()
	local drifter = dynamic(ball(1), nil, { velocity = { 0.001, 0, 0 } })
	local turner = dynamic(ball(1), { 0, 9, 0 }, { angularVelocity = { 0, 0.001, 0 } })
	local neighbours =
		{ dynamic(ball(1), { 0, 20, 0 }, { velocity = { 0.01, 0, 0 } }), dynamic(ball(1), { 0, 22.01, 0 }) }
	step(600)
	near(drifter.position.x, 0.01, 1e-5)
	near(turner.body.angularVelocity.y, 0.001, 1e-8)
	near(neighbours[1].position.x, 0.1, 1e-4, "a near miss is not a support")
end)

case("faint gravity still gathers speed", function(world)
	world.gravity = vec(0, -0.001, 0)
	local mote = dynamic(ball(1))
	step(300)
	near(mote.body.velocity.y, -0.005, 1e-5)
end)

case("spin is not capped, and the pose keeps up with it", function()
	local top = dynamic(ball(1), nil, { angularVelocity = { 0, 5000, 0 } })
	local rotor = dynamic(box(3, 1, 2), { 9, 0, 0 }, { angularVelocity = { 0, 100, 0 } })
	step(6)
	near(top.body.angularVelocity, vec(0, 5000, 0), 0.1)
	near(rotor.body.angularVelocity, vec(0, 100, 0), 0.01)
	near(rotor.rotation:angleTo(quat.euler(10, 0, 0)), 0, 1e-3)
end)

case("speed is capped only at maxSpeed, and counted", function(world)
	local before = world:perf().clamped.speed
	local shell = dynamic(ball(1), nil, { velocity = { 1999, 0, 0 } })
	step(6)
	near(shell.position.x, 199.9, 0.01)
	equals(world:perf().clamped.speed, before)
	shell.body.velocity = vec(3000, 4000, 0)
	step()
	near(shell.body.velocity, vec(1200, 1600, 0), 0.1)
	equals(world:perf().clamped.speed, before + 1)
end)

case("damping, gravityScale and canSleep", function()
	floor()
	local damped = {
		gravityScale = 0,
		linearDamping = 0.5,
		angularDamping = 1,
		velocity = { 1, 0, 0 },
		angularVelocity = { 0, 1, 0 },
	}
	local slowed = dynamic(ball(1), { 0, 9, 0 }, damped).body
	local balloon = dynamic(ball(1), { 9, 9, 0 }, { gravityScale = -0.5 }).body
	local restless = dynamic(box(1, 1, 1), { 0, 0.5, 0 }, { canSleep = false }).body
	step(120)
	near(slowed.velocity.x, math.exp(-1), 0.005)
	near(slowed.angularVelocity.y, math.exp(-2), 0.005)
	near(balloon.velocity.y, G, 0.01)
	holds(not restless.sleeping)
end)

for _, landing in { "the top box", "the shelf" } do
	case(`a pile on a shelf does not drop when a crumb wakes it by {landing}`, function(world)
		world.gravity = vec(0, -G, 0)
		local shelf = dynamic(box(1, 0.1, 1), { 0, 1, 0 }, { mass = 5 })
		local joint = spawn({ position = shelf.position, joint = { kind = "fixed", a = shelf } }).joint
		dynamic(box(0.5, 0.5, 0.5), { 0, 1.3, 0 }, { mass = 20 })
		local top = dynamic(box(0.5, 0.5, 0.5), { 0, 1.8, 0 }, { mass = 20 }).body
		step(90)
		holds(top.sleeping, "it falls asleep")
		dynamic(ball(0.02), if landing == "the shelf" then { 0.4, 1.3, 0 } else { 0, 2.3, 0 }, { mass = 0.001 })
		for _ = 1, 30 do
			step()
			near(top.velocity.y, 0, G * DT / 10)
			near(joint.force, 45 * G, 4.5 * G)
		end
		holds(not top.sleeping, "it was woken")
	end)
end

case("a sleeper that is lifted from below goes no faster than what lifts it", function(world)
	world.gravity = vec(0, -G, 0)
	suite.static(box(0.2, 0.2, 1), { -0.9, 0.9, 0 })
	suite.static(box(0.2, 0.2, 1), { 0.9, 0.9, 0 })
	local plank = dynamic(box(2, 0.1, 1), { 0, 1.05, 0 }, { mass = 10 }).body
	step(60)
	holds(plank.sleeping, "it falls asleep")
	dynamic(ball(0.2), { 0, 0.7, 0 }, { mass = 1000, gravityScale = 0, velocity = { 0, 1, 0 } })
	local fastest = 0
	for _ = 1, 10 do
		step()
		fastest = math.max(fastest, plank.velocity.y)
	end
	near(fastest, 1000 / 1010, 0.01)
end)

return { test = suite.test }

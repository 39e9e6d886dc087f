-- Winches and lifts with loads that are not fixed to them.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, step, spawn, dynamic = suite.case, suite.near, suite.step, suite.spawn, suite.dynamic
local box, under, most = suite.box, kit.under, kit.most
local G, DT, Y = suite.G, suite.DT, kit.Y
-- What the manual allows a rope's readings.
local RINGING = 0.13

-- Changes a joint's length at a speed. Returns the greatest error in its force in the second half, as a share of `weight`.
local function reel(joint, speed, ticks, weight)
	return most(ticks, function(tick)
		joint.length += speed * DT
		return if tick > ticks / 2 then math.abs(joint.force / weight - 1) else 0
	end)
end

for _, mass in { 100, 2000 } do
	case(`a crane lifts {mass} kg on a sling under a light hook, holds it and sets it down`, function()
		suite.floor()
		local load = dynamic(box(1, 1, 1), Y * 0.5, { mass = mass })
		local hook = dynamic(suite.ball(0.1), Y * 2.5, { mass = 5 })
		spawn({ joint = { kind = "rope", a = load, b = hook } })
		local cable = spawn({ position = Y * 8.5, joint = { kind = "rope", a = hook, length = 6.25 } }).joint
		local weight = (mass + 5) * G
		under(reel(cable, -0.5, 180, weight), RINGING, "the error in its force, going up")
		near(load.body.velocity.y, 0.5, 0.005)
		step(60)
		near(load.position.y, 0.5 + 1.5 - 0.25, 0.01)
		under(reel(cable, 0.5, 120, weight), RINGING, "and going down")
		reel(cable, 0.5, 60, weight)
		near(load.position.y, 0.5, 0.005)
	end)
end

case("a spring that is winched bears the weight of its load", function(world)
	world.gravity = -Y * G
	local load = dynamic(box(0.2, 0.2, 0.2), -Y * 3, { mass = 10 })
	local spring = spawn({ joint = { kind = "spring", a = load, stiffness = 1e5, damping = 1000 } }).joint
	under(reel(spring, -0.5, 60, 10 * G), 0.01, "the error in its force")
end)

case("a lift slows down in time for its loose cargo", function(world)
	world.gravity = -Y * G
	local deck = dynamic(box(2, 0.2, 2), Y * 0, { mass = 100 })
	dynamic(box(1, 1, 1), Y * 0.6, { mass = 300 })
	local lift = spawn({ joint = { kind = "slider", a = deck, motor = { target = 0, maxForce = 6000 } } }).joint
	step(30)
	lift:setMotor({ target = -4, speed = 2, maxForce = 6000 })
	local furthest = most(240, function()
		return -lift.position
	end)
	near(furthest, 4, 0.005)
end)

case("a deck does not slow down for cargo that slides on it", function(world)
	world.gravity = -Y * G
	local deck = dynamic(box(4, 0.2, 2, { friction = 0 }), Y * 0, { mass = 20 })
	dynamic(box(1, 1, 1), Y * 0.6, { mass = 500 })
	local slider = spawn({ joint = { kind = "slider", a = deck, axis = kit.X } }).joint
	step(10)
	slider:setMotor({ target = 1, speed = 2, maxForce = 800 })
	step(45)
	near(slider.position, 1, 0.005)
end)

for _, speed in { 1, 2.5, 10 } do
	case(`a winch at {speed} m/s throws its load no faster`, function()
		local load, hook = dynamic(box(1, 1, 1), -Y * 22, { mass = 80 }), dynamic(suite.ball(0.1), -Y * 20, { mass = 5 })
		spawn({ position = hook.position, joint = { kind = "ball", a = load, b = hook } })
		reel(spawn({ joint = { kind = "rope", a = hook } }).joint, -speed, 30, 1)
		near(load.body.velocity.y, speed, 0.11, "but for making up its lag")
	end)
end

return { test = suite.test }

-- Motors and limits that bear a load far from their anchors.

local kit, suite = require("./kit"), require("../support/suite")
local case, step, spawn, dynamic, box, near = suite.case, suite.step, suite.spawn, suite.dynamic, suite.box, suite.near
local G, X, Y, Z = suite.G, kit.X, kit.Y, kit.Z

-- Forks of 100 kg that are held at their back edge, and a pallet of 25 kg on them.
local function forks(world, joint, canSleep)
	world.gravity = Y * -G
	local fork = dynamic(box(0.6, 0.04, 1.2), Z * 0.6, { mass = 100, canSleep = canSleep })
	return dynamic(box(1.2, 0.1, 1), vec(0, 0.07, 0.7), { mass = 25 }), spawn({ joint = kit.with(joint, { a = fork }) }).joint
end

for name, motor in sortedPairs({ servo = { target = 0, maxForce = 20000 }, brake = { speed = 0 } }) do
	case(`a pallet stays where it is on forks that a {name} holds up`, function(world)
		local pallet, joint = forks(world, { kind = "slider", axis = Y, motor = motor }, false)
		step(60)
		local before = pallet.position
		step(300)
		near(pallet.position, before, 5e-4)
		near(joint.force, 125 * G, 5)
		near(joint.torque, (100 * 0.6 + 25 * 0.7) * G, 5)
	end)
end

case("forks that a servo keeps from tilting fall asleep", function(world)
	local pallet = forks(world, { kind = "hinge", axis = X, motor = { target = 0 } }, true)
	step(120)
	suite.holds(pallet.body.sleeping)
end)

case("a catapult's stop reads the momentum that it takes, whenever in the tick it is hit", function()
	for phase = 0, 15 do
		-- The weight is on the axis, and only gives the assembly its substeps.
		local arm = dynamic(box(4, 0.15, 0.6), suite.ZERO, { mass = 30, angularVelocity = Z * 0.5 })
		local weight = dynamic(box(0.7, 0.7, 0.7), Z, { mass = 2000 })
		spawn({ joint = { kind = "hinge", a = weight, b = arm, axis = Z } })
		local limits = { -1, 0.5 * suite.DT * (2 + phase / 16) }
		local pivot = spawn({ joint = { kind = "hinge", a = arm, axis = Z, limits = limits } }).joint
		local peak = kit.most(6, function()
			return pivot.torque
		end)
		kit.under(peak, 1.1 * arm.body.inertia.z * 0.5 / suite.DT, "its torque")
		arm:destroy()
		weight:destroy()
	end
end)

case("a brake holds a weight at the end of a long lever", function(world)
	world.gravity = Y * -G
	local weight = dynamic(box(0.3, 0.3, 0.3), X * 3, { mass = 10, canSleep = false })
	local brake = spawn({ joint = { kind = "hinge", a = weight, axis = Z, motor = { speed = 0 } } }).joint
	step(300)
	near(brake.position, 0, 0.01)
	near(brake.torque, 10 * G * 3, 3)
end)

-- A ram of 15 kg, a quarter of the way along a boom of 300 kg.
local function ram(world, motor)
	world.gravity = Y * -G
	local boom = dynamic(box(4, 0.2, 0.2), vec(2, 1, 0), { mass = 300 })
	local barrel = dynamic(box(0.1, 0.4, 0.1), vec(1, 0.25, 0), { mass = 10 })
	local rod = dynamic(box(0.1, 0.4, 0.1), vec(1, 0.75, 0), { mass = 5 })
	spawn({ position = Y, joint = { kind = "hinge", a = boom, axis = Z } })
	spawn({ position = X, joint = { kind = "hinge", a = barrel, axis = Z } })
	spawn({ position = X + Y, joint = { kind = "hinge", a = rod, b = boom, axis = Z } })
	return spawn({ position = X + Y / 2, joint = { kind = "slider", a = rod, b = barrel, axis = Y, motor = motor } }).joint
end

case("a ram lifts a boom at its speed", function(world)
	local slider = ram(world, { speed = 0.05 })
	step(60)
	local before = slider.position
	near(before, 0.05, 0.025)
	step(240)
	near(slider.position - before, 0.05 * 4, 0.002)
end)

case("and one with a target stops there", function(world)
	local slider = ram(world, { target = 0.5, speed = 0.3 })
	step(130)
	local furthest = kit.most(60, function()
		return math.abs(slider.position - 0.5)
	end)
	kit.under(furthest, 0.002, "how far off it is")
end)

return { test = suite.test }

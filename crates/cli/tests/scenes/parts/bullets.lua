-- Bodies with ccd meet fast bodies that have none, and long chains of joints.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, holds = suite.case, suite.near, suite.holds
local step, spawn, dynamic, box = suite.step, suite.spawn, suite.dynamic, suite.box
local ZERO, X, Y, Z = suite.ZERO, kit.X, kit.Y, kit.Z

local function ball(position, mass, velocity)
	return dynamic(suite.ball(0.04), position, { mass = mass, ccd = true, velocity = velocity })
end

for _, speed in { 0, 2, 30 } do
	case(`a thrown plank meets a ball that comes at {speed} m/s, whenever in the tick`, function()
		for phase = 0, 9 do
			local plank = dynamic(box(2, 0.06, 0.18), ZERO, { mass = 20, velocity = Y * 16 })
			local target = ball(Y * (0.3 + (16 + speed) * suite.DT * phase / 10), 0.2, Y * -speed)
			step(4)
			local together = Y * (20 * 16 - 0.2 * speed) / 20.2
			near(target.body.velocity, together, 0.05)
			near(plank.body.velocity, together, 0.05)
			plank:destroy()
			target:destroy()
		end
	end)
end

case("a bat on a motor hits a ball at any angle", function()
	for angle = 0.6, 1.3, 0.07 do
		local bat = dynamic(box(1, 0.06, 0.18, { position = X * 0.5 }), ZERO, { mass = 10 })
		spawn({ joint = { kind = "hinge", a = bat, axis = Z, motor = { speed = 20 } } })
		local target = ball(vec(math.cos(angle), math.sin(angle), 0) * 0.8, 0.15)
		step(6)
		holds(vector.magnitude(target.body.velocity) > 0.98 * 20 * 0.8, `at {angle} rad`)
		bat:destroy()
		target:destroy()
	end
end)

case("a ball asleep on the floor is hit by what crosses it, and sleeps through a near miss", function()
	suite.floor({ friction = 0 })
	local target, missed = ball(Y * 0.04, 0.2), ball(vec(0, 0.04, 0.6), 0.2)
	step(90)
	holds(target.body.sleeping, "asleep")
	dynamic(box(0.06, 0.08, 1, { friction = 0 }), vec(-0.75, 0.04, 0), { mass = 20, velocity = X * 30 })
	step(4)
	near(target.body.velocity.x, 30 * 20 / 20.2, 0.1)
	holds(missed.body.sleeping, "still asleep")
end)

case("a box that rebounds from a wall meets a ball behind it in the same tick", function()
	suite.static(box(1, 4, 4, { restitution = 1, friction = 0 }), X * 0.65)
	local target = ball(X * -0.2, 0.01)
	dynamic(box(0.06, 0.3, 0.3), ZERO, { mass = 20, velocity = X * 40 })
	step(2)
	near(target.body.velocity.x, -40, 0.5)
end)

-- Links of 0.5 kg and 10 cm, that hang from the origin.
local function chain(count, ccd)
	local links = {}
	for i = 1, count do
		links[i] = dynamic(box(0.05, 0.1, 0.05), Y * (0.05 - 0.1 * i), { mass = 0.5, ccd = ccd })
		spawn({ position = Y * (0.1 - 0.1 * i), joint = { kind = "ball", a = links[i], b = links[i - 1] } })
	end
	return links
end

local function momentum(bodies)
	local sum = 0
	for _, each in bodies do
		sum += each.body.mass * each.body.velocity.x
	end
	return sum
end

for _, count in { 12, 50 } do
	case(`a ball thrown at a chain of {count} links gives it no more energy than it had`, function(world)
		world.gravity = Y * -suite.G
		for _, gap in { 0.02, 0.1, 1.05 } do
			local all = chain(count)
			step(30)
			table.insert(all, ball(all[count // 2].position - X * (0.065 + gap), 2, X * 10))
			local before = kit.energy(all, suite.G)
			local most = kit.most(30, function()
				return kit.energy(all, suite.G)
			end)
			kit.under(most - before, 1, "the gain in joules")
			for _, each in all do
				each:destroy()
			end
		end
	end)

	case(`a thrown plank tears none of {count} resting links with ccd from its joints`, function(world)
		world.gravity = Y * -suite.G
		local all = chain(count, true)
		step(60)
		local plank = dynamic(box(0.06, 0.08, 1), all[count - 2].position - X * 0.13, { mass = 3, velocity = X * 8 })
		table.insert(all, plank)
		local before = kit.energy(all, suite.G)
		local widest = kit.most(20, function()
			kit.under(kit.energy(all, suite.G) - before, 1, "the gain in joules")
			local gap = 0
			for i = 2, count do
				gap = math.max(gap, vector.magnitude(all[i]:toWorld(Y * 0.05) - all[i - 1]:toWorld(Y * -0.05)))
			end
			return gap
		end)
		kit.under(widest, 0.025, "the widest joint, against a quarter of a link")
		kit.under(plank.body.velocity.x, 7, "the plank's speed")
	end)
end

case("a crate that slides into a long chain with ccd gives it no more energy than it had", function()
	suite.floor()
	local all = {}
	for i = 1, 40 do
		all[i] = dynamic(box(0.1, 0.05, 0.05), vec(0.1 * i - 2, 0.025, 0), { mass = 0.2, ccd = true })
		if i > 1 then
			spawn({ position = all[i].position - X * 0.05, joint = { kind = "ball", a = all[i], b = all[i - 1] } })
		end
	end
	step(10)
	table.insert(all, dynamic(box(0.3, 0.3, 0.3), vec(0, 0.151, -1), { mass = 20, velocity = Z * 10 }))
	local before = kit.energy(all, suite.G)
	local most = kit.most(40, function()
		return kit.energy(all, suite.G)
	end)
	kit.under(most, before, "the energy in joules")
	holds(all[20].position.z > 1, "the chain is taken along")
end)

case("a flail of 40 links gains no energy from a wall, whenever in the tick it hits", function()
	for phase = 0, 2 do
		local all = { dynamic(suite.ball(0.08), Y * -0.03, { mass = 3, velocity = X * 10 }) }
		for i = 1, 40 do
			all[i + 1] = dynamic(box(0.05, 0.1, 0.05), Y * 0.1 * i, { mass = 0.2, velocity = X * 10 })
			spawn({ position = Y * 0.1 * (i - 0.5), joint = { kind = "ball", a = all[i + 1], b = all[i] } })
		end
		local wall = suite.static(box(0.04, 1.04, 1), vec(0.1 + 10 * suite.DT * (2.1 + phase / 3), -0.5, 0))
		local before = kit.energy(all, 0)
		step(3)
		kit.under(all[1].position.x, wall.position.x, "where its head is")
		local most = kit.most(6, function()
			return kit.energy(all, 0)
		end)
		kit.under(most, before, "the energy in joules")
		wall:destroy()
		for _, each in all do
			each:destroy()
		end
	end
end)

case("a long chain takes all the momentum of three pellets that hit one link in one tick", function()
	local all = chain(40)
	local at = all[20].position
	for i = 1, 3 do
		local from = at + vec(-1.5 * i, 0, 0.015 * (i - 2))
		table.insert(all, dynamic(suite.ball(0.004), from, { mass = 0.01, ccd = true, velocity = X * 400 }))
	end
	step(2)
	near(momentum(all), 3 * 0.01 * 400, 0.1)
	near(momentum(table.move(all, 1, 40, 1, {})), 3 * 0.01 * 400, 0.6)
end)

return { test = suite.test }

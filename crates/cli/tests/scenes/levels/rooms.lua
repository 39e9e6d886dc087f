-- Random bodies thrown into sealed rooms of each kind of floor: none escapes, and none gains energy.

local suite = require("../support/suite")
local kit = require("./kit")
local case, holds, step, G = suite.case, suite.holds, suite.step, suite.G

local QUARTER = math.pi / 2
local WALLS = {
	quat.identity,
	quat.euler(0, math.pi, 0),
	quat.euler(0, QUARTER, 0),
	quat.euler(0, -QUARTER, 0),
	quat.euler(0, 0, QUARTER),
	quat.euler(0, 0, -QUARTER),
}

local function between(least, most)
	return least * (most / least) ^ math.random()
end

local function anyRotation()
	return quat.euler(math.random() * 6.3, math.random() * 6.3, math.random() * 6.3)
end

local function anyDirection()
	return anyRotation() * vec(0, 1, 0)
end

-- Throws `count` bodies about a room of their own for a third of a second.
local function throw(world, kind, count)
	local size, turned = between(0.01, 10), if math.random() < 0.5 then anyRotation() else quat.identity
	local side = size * (count + 1) * between(1.2, 5)
	local surface = { friction = math.random(0, 2) / 2, restitution = math.random(0, 3) / 3 }
	local made = {}
	for _, wall in WALLS do
		local rotation = turned * wall
		table.insert(made, kit.floor(kind, side, 3, rotation * vec(0, -side / 2, 0), rotation, surface))
	end
	local bodies, what = {}, `{kind} room of {side} m, friction {surface.friction}, bounce {surface.restitution}:`
	for index = 1, count do
		local shapes = kit.shapes(size)
		local shape, speed = shapes[math.random(#shapes)], between(1, 2000)
		local spin = if math.random() < 0.3 then 0 else between(1, math.min(300, 1000 / size))
		bodies[index] = suite.dynamic(
			kit.coated(shape),
			turned * vec(index - (count + 1) / 2, 0, 0) * size * 1.1,
			{ velocity = anyDirection() * speed, angularVelocity = anyDirection() * spin, ccd = index == 2 },
			{ rotation = anyRotation() }
		)
		what ..= ` a {size} m {shape.name} at {speed} m/s and {spin} rad/s`
	end
	local function energy()
		local sum, weight = 0, 0
		for _, entity in bodies do
			sum += kit.kineticEnergy(entity) + entity.body.mass * G * (entity.body.centerOfMass.y + side)
			weight += entity.body.mass * G
		end
		return sum, weight
	end
	local first, weight = energy()
	local most, farthest = first, 0
	for _ = 1, 20 do
		step()
		most = math.max(most, (energy()))
		for _, entity in bodies do
			local at = vector.abs(turned:inverse() * entity.position)
			farthest = math.max(farthest, at.x, at.y, at.z)
		end
	end
	holds(farthest < side / 2, `{what} escaped`)
	-- Steps of 1/240 s read a body that rises at v as higher than it is, by v / 480 m.
	holds(most < 1.01 * first + weight * 0.005, `{what} gained energy, {most / first} times`)
	for _, entity in table.move(bodies, 1, count, #made + 1, made) do
		entity:destroy()
	end
end

for _, kind in kit.FLOORS do
	case(`bodies stay in a {kind} room`, function(world, ctx)
		world.gravity = vec(0, -G, 0)
		for round = 1, ctx.props.rounds do
			throw(world, kind, if round % 4 == 0 then 3 else 1)
		end
	end)
end

return { test = suite.test }

-- What the scenes of this folder share, on top of the suite.

local rig = require("../mechanisms/rig")
local suite = require("../support/suite")
local kit = { X = vec(1, 0, 0), Y = vec(0, 1, 0), Z = vec(0, 0, 1) }

kit.with = rig.with

-- Calls `each(tick)` after every step, and returns the greatest number that it returned.
function kit.most(ticks, each)
	local greatest = -math.huge
	for tick = 1, ticks do
		suite.step()
		local value = each(tick)
		assert(value == value, "a measurement was NaN")
		greatest = math.max(greatest, value)
	end
	return greatest
end

function kit.under(actual, most, what)
	suite.holds(actual < most, `{what}: {actual} is not under {most}`)
end

-- In joules, of bodies whose own axes are their principal ones.
function kit.energy(entities, gravity)
	local sum = 0
	for _, entity in entities do
		local body = entity.body
		local spin = entity:toLocalAxis(body.angularVelocity)
		sum += body.mass * (body.velocity:dot(body.velocity) / 2 + gravity * body.centerOfMass.y)
		sum += spin:dot(spin * body.inertia) / 2
	end
	return sum
end

-- Spawns an entity whose `state` lists its `hits`, and the triggers `entered` and `left`.
function kit.ear(description)
	return suite.spawn(kit.with(description, { script = "ear.lua" }))
end

-- A level square of two triangles: number 0 is where x > z.
function kit.sheet(width, extra)
	local h = width / 2
	local vertices = { vec(-h, 0, -h), vec(h, 0, -h), vec(h, 0, h), vec(-h, 0, h) }
	return kit.with({ shape = "mesh", vertices = vertices, triangles = { { 0, 2, 1 }, { 0, 3, 2 } } }, extra)
end

-- Slabs 60 m wide whose tops are at y = 0, as a list of names and makers of colliders.
kit.grounds = {
	{
		"box",
		function(extra)
			return suite.box(60, 0.2, 60, kit.with({ position = vec(0, -0.1, 0) }, extra))
		end,
	},
	{
		"mesh",
		function(extra)
			return kit.sheet(60, extra)
		end,
	},
	{
		"heightfield",
		function(extra)
			local row = { 0, 0, 0, 0 }
			return kit.with({ shape = "heightfield", heights = { row, row, row, row }, size = vec(60, 1, 60) }, extra)
		end,
	},
}

local function ring(vertices, half, y)
	for _, corner in { vec(-1, 0, -1), vec(1, 0, -1), vec(1, 0, 1), vec(-1, 0, 1) } do
		table.insert(vertices, corner * half + vec(0, y, 0))
	end
end

-- A closed surface through square rings, each `{ half its width, its height }`.
local function lathe(shape, rings, extra)
	local vertices, last = {}, 4 * (#rings - 1)
	local triangles = { { 0, 1, 2 }, { 0, 2, 3 }, { last, last + 2, last + 1 }, { last, last + 3, last + 2 } }
	for index, each in rings do
		ring(vertices, each[1], each[2])
		for side = 0, if index > 1 then 3 else -1 do
			local a, b = 4 * (index - 2) + side, 4 * (index - 2) + (side + 1) % 4
			table.insert(triangles, { a, a + 4, b + 4 })
			table.insert(triangles, { a, b + 4, b })
		end
	end
	if shape == "hull" then
		return kit.with({ shape = shape, points = vertices }, extra)
	end
	return kit.with({ shape = shape, vertices = vertices, triangles = triangles }, extra)
end

-- A 1 m cube about its origin, as a `hull`, `hulls` or `mesh`.
function kit.cube(shape, extra)
	return lathe(shape, { { 0.5, -0.5 }, { 0.5, 0.5 } }, extra)
end

-- A square cup, 1 m wide and high, that stands on its origin. Its walls and bottom are 0.15 m thick.
function kit.cup(shape, extra)
	return lathe(shape, { { 0.5, 0 }, { 0.5, 1 }, { 0.35, 1 }, { 0.35, 0.15 } }, extra)
end
kit.CUP_VOLUME = 1 - 0.7 * 0.7 * 0.85

-- Returns a character 1.8 m tall, and `walk(velocity, ticks, jump?)`, which adds gravity and returns its feet's peak.
function kit.person(feet, extra)
	local collider = { shape = "capsule", radius = 0.3, height = 1.8, density = 170 }
	local hero = kit.ear(kit.with({ position = feet + vec(0, 0.92, 0), collider = collider, character = {} }, extra))
	local rise = 0
	local function walk(velocity, ticks, jump)
		local peak = -math.huge
		for tick = 1, ticks do
			rise = if jump and tick == 1 then jump elseif hero.character.grounded and rise <= 0 then 0 else rise
			rise -= suite.G * suite.DT
			hero.character:move(velocity + vec(0, rise, 0))
			suite.step()
			peak = math.max(peak, hero.position.y - 0.9)
		end
		return peak
	end
	return hero, walk
end

-- A car of 1,000 kg on default wheels: front left, front right, rear left, rear right.
-- Each spring has the stiffness `SPRING`, and the car rests with its origin at the height `RIDE`.
function kit.car(at, vehicle, rigidbody)
	local children = {}
	for i, name in { "fl", "fr", "rl", "rr" } do
		local position = vec(if i % 2 == 1 then -0.8 else 0.8, 0, if i <= 2 then -1.4 else 1.4)
		children[i] = { name = name, position = position, wheel = {} }
	end
	local car = suite.spawn({
		position = at + vec(0, 0.5, 0),
		rigidbody = kit.with({ mass = 1000 }, rigidbody),
		collider = suite.box(1.8, 0.2, 4),
		vehicle = kit.with({ driveWheels = { "rl", "rr" }, steerWheels = { "fl", "fr" }, brakeTorque = 4000 }, vehicle),
		children = children,
	})
	return car, car.body.wheels
end
kit.SPRING = 250 * (2 * math.pi * 1.5) ^ 2
kit.RIDE = 0.6 - 250 * suite.G / kit.SPRING

return kit

-- Rolling friction slows what rolls, and holds it on a gentle slope.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, holds, throws = suite.case, suite.near, suite.holds, suite.throws
local step, dynamic, static, floor = suite.step, suite.dynamic, suite.static, suite.floor
local box, ball, under, most = suite.box, suite.ball, kit.under, kit.most
local G, ZERO, X, Y, Z = suite.G, suite.ZERO, kit.X, kit.Y, kit.Z

local function rolling(radius, speed, extra, z)
	local motion = { velocity = X * speed, angularVelocity = Z * (-speed / radius) }
	return dynamic(ball(radius, extra), vec(0, radius, z or 0), motion)
end

for _, ground in kit.grounds do
	case(`balls of any size slow at 5/7 mu g on a {ground[1]}, stop and sleep`, function(world)
		world.gravity = -Y * G
		static(ground[2]({ rollingFriction = 0.1 }), ZERO)
		local balls, slowing = {}, 5 / 7 * 0.1 * G
		for i, radius in { 0.02, 0.25, 2 } do
			balls[i] = rolling(radius, 2, {}, 5 * i)
		end
		step(60)
		for i, each in balls do
			near(each.body.velocity.x, 2 - slowing, 0.02, `ball {i}`)
		end
		step(180)
		for i, each in balls do
			near(each.position.x, 2 / slowing, 0.06, `ball {i}`)
			holds(each.body.sleeping, `ball {i} sleeps`)
		end
	end)
end

case("a pair uses the larger, and the default is none", function()
	local ground = floor()
	local free, own = rolling(0.25, 3), rolling(0.25, 3, { rollingFriction = 0.1 }, 2)
	step(60)
	near(free.body.velocity.x, 3, 0.01)
	near(own.body.velocity.x, 3 - 5 / 7 * 0.1 * G, 0.02)
	ground:destroy()
	floor({ rollingFriction = 0.1 })
	local less, more = rolling(0.25, 3, { rollingFriction = 0.05 }, 4), rolling(0.25, 3, { rollingFriction = 0.2 }, 6)
	step(60)
	near(less.body.velocity.x, 3 - 5 / 7 * 0.1 * G, 0.02)
	near(more.body.velocity.x, 3 - 5 / 7 * 0.2 * G, 0.04)
end)

case("a fast ball slows at the same rate", function()
	floor({ rollingFriction = 0.1 })
	local fast = rolling(0.05, 40)
	step(60)
	near(fast.body.velocity.x, 40 - 5 / 7 * 0.1 * G, 0.08)
end)

case("a cylinder slows at 2/3 mu g, however long it is", function()
	floor({ rollingFriction = 0.1 })
	local logs = {}
	for i, height in { 0.3, 3 } do
		local log = { shape = "cylinder", radius = 0.25, height = height, rotation = { pitch = math.pi / 2 } }
		logs[height] = dynamic(log, vec(0, 0.25, 5 * i), { velocity = X * 3, angularVelocity = Z * -12 })
	end
	step(60)
	for height, log in logs do
		near(log.body.velocity.x, 3 - 2 / 3 * 0.1 * G, 0.03, `{height} m long`)
	end
end)

for _, slope in { 0.05, 0.09, 0.12, 0.3 } do
	case(`with mu 0.1 on a slope of {slope}`, function(world)
		world.gravity = -Y * G
		local angle = math.atan(slope)
		local tilt = quat.euler(0.5, 0, -angle)
		static(box(40, 1, 40, { rollingFriction = 0.1 }), tilt * Y * -0.5, { rotation = tilt })
		local start = tilt * Y * 0.25
		local body = dynamic(ball(0.25), start, { canSleep = false })
		local sleeper = dynamic(ball(0.25), start + tilt * Z)
		step(60)
		local early = body.body.velocity
		step(120)
		local gain = math.max(5 / 7 * G * (math.sin(angle) - 0.1 * math.cos(angle)), 0)
		near((body.body.velocity - early) / 2, tilt * X * gain, 0.002 + 0.01 * gain)
		near(sleeper.position - tilt * Z, body.position, 0.005, "one that may sleep")
		if gain == 0 then
			near(body.position, start, 0.005)
		end
	end)
end

case("it never turns a ball back", function()
	floor({ rollingFriction = 0.6, friction = 2 })
	local body = rolling(0.05, 1)
	local backwards = most(60, function()
		return -body.body.velocity.x
	end)
	under(backwards, 0.005, "speed backwards")
	near(body.body.angularVelocity, ZERO, 0.01)
end)

case("it leaves a sliding box and a ball in the air alone", function()
	floor({ rollingFriction = 0.3 })
	local sled = dynamic(box(1, 0.2, 1), Y * 0.1, { velocity = X * 6 })
	local flying = dynamic(ball(0.25, { rollingFriction = 0.3 }), Y * 5, { angularVelocity = Z * 10 })
	step(30)
	near(sled.body.velocity.x, 6 - 0.25 * G, 0.05)
	near(flying.body.angularVelocity, Z * 10, 1e-3)
end)

case("a ball on a belt ends up riding it", function()
	floor({ rollingFriction = 0.2, surfaceVelocity = X })
	local body = dynamic(ball(0.25), Y * 0.25)
	step(120)
	near(body.body.velocity, X, 0.01)
	near(body.body.angularVelocity, ZERO, 0.04)
end)

case("a ball across the seam of two tiles is not slowed twice", function(world)
	world.gravity = -Y * G
	for side = -1, 1, 2 do
		static(box(20, 1, 2, { rollingFriction = 0.1 }), vec(0, -0.5, side))
	end
	local body = rolling(0.25, 3)
	step(60)
	near(body.body.velocity.x, 3 - 5 / 7 * 0.1 * G, 0.02)
end)

case("a negative share is refused", function()
	throws("any", function()
		static(ball(1, { rollingFriction = -0.1 }), ZERO)
	end, "rollingFriction")
end)

case("what is past its balance on an edge topples as on any floor", function()
	floor({ rollingFriction = 0.3 })
	local function onEdge(collider, size, tilt, z)
		local turn = quat.euler(0, 0, -tilt)
		return dynamic(collider, Z * z + turn * vec(-size.x / 2, size.y / 2, 0), {}, { rotation = turn })
	end
	local cubes = { onEdge(box(1, 1, 1), vector.one, 0.6, 0) }
	for i, shape in { "hull", "hulls", "mesh" } do
		cubes[i + 1] = onEdge(kit.cube(shape), vector.one, 0.6, 2 * i)
	end
	-- It balances at atan(0.15).
	local size = vec(0.3, 2, 1)
	local falls, rights = onEdge(box(0.3, 2, 1), size, 0.19, -2), onEdge(box(0.3, 2, 1), size, 0.11, -4)
	step(300)
	for i, cube in cubes do
		near(cube.position.y, 0.5, 0.01, `cube {i}`)
	end
	near(falls.position.y, 0.15, 0.01, "past its balance")
	near(rights.up, Y, 0.01, "short of it")
end)

case("a barrel of many staves slows as a cylinder does", function()
	floor({ friction = 1 })
	local points = {}
	for stave = 1, 64 do
		local rim = quat.euler(0, 0, stave * math.pi / 32) * X * 0.5
		table.insert(points, rim + Z * 0.4)
		table.insert(points, rim - Z * 0.4)
	end
	local barrels = {}
	for i, share in { 0, 0.1 } do
		local collider = { shape = "hull", points = points, rollingFriction = share }
		barrels[i] = dynamic(collider, vec(0, 0.5, 2 * i), { velocity = X * 2, angularVelocity = Z * -4 })
	end
	step(60)
	local slowing = 2 / 3 * 0.1 * G
	near(barrels[1].body.velocity.x - barrels[2].body.velocity.x, slowing, 0.2 * slowing)
end)

return { test = suite.test }

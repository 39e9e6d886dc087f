-- Springs that share bodies.

local kit, suite = require("./kit"), require("../support/suite")
local case, near = suite.case, suite.near
local step, spawn, dynamic = suite.step, suite.spawn, suite.dynamic
local box, ball, under, most = suite.box, suite.ball, kit.under, kit.most
local G, X, Y, Z = suite.G, kit.X, kit.Y, kit.Z

local function spring(position, keys)
	return spawn({ position = position, joint = kit.with({ kind = "spring" }, keys) }).joint
end

-- Five springs of 0.5 m in a row, with links of 0.1 kg between them and 50 kg at the end.
local function row(stiffness, damping)
	local springs, above = {}, nil
	for i = 1, 5 do
		local link = dynamic(ball(0.05), -Y * 0.5 * i, { mass = if i == 5 then 50 else 0.1, linearDamping = 4 })
		springs[i] = spring(Y * 0, { a = link, b = above, stiffness = stiffness, damping = damping })
		above = link
	end
	return springs
end

local function keepsToHooke(springs, stiffness)
	for i, each in springs do
		local stretch = (50 + 0.1 * (5 - i)) * G / stiffness
		near(each.position, stretch, 0.02 * stretch, `spring {i}`)
	end
end

for _, damping in { 0, 50 } do
	case(`springs in a row with a damping of {damping} keep to Hooke's law`, function(world)
		world.gravity = -Y * G
		local springs = row(1e4, damping)
		step(240)
		keepsToHooke(springs, 1e4)
	end)
end

case("springs that are stiffened keep to Hooke's law", function(world)
	world.gravity = -Y * G
	local springs = row(1e3, 0)
	step(60)
	for _, each in springs do
		each:set({ stiffness = 2e4 })
	end
	step(300)
	keepsToHooke(springs, 2e4)
end)

case("springs too stiff to stretch hold a load as rigid joints do", function(world)
	world.gravity = -Y * G
	local springs = row(1e9, 0)
	step(120)
	for _, each in springs do
		under(each.position, 0.0026 * 0.5, "the stretch that the manual gives for a chain")
	end
end)

case("a platform on four heavily damped springs sags by its weight", function(world)
	world.gravity = -Y * G
	local platform = dynamic(box(1, 0.1, 1), Y * 0, { mass = 10 })
	for _, corner in { X + Z, X - Z, -X + Z, -X - Z } do
		spring(corner / 2 + Y, { a = platform, anchorA = corner / 2, stiffness = 1000, damping = 400 })
	end
	step(180)
	local sag = 10 * G / 4000
	near(platform.position.y, -sag, 0.01 * sag)
end)

for _, hub in { { 12, 50, 1e5 }, { 12, 50, 1e9 }, { 8, 2, 1e8 } } do
	local count, mass, stiffness = table.unpack(hub)
	case(`a hub with {count} springs of {stiffness} N/m gains no energy`, function()
		local middle, loads = dynamic(ball(0.2), Y * 0, { mass = 1, velocity = X * 0.3 }), {}
		for i = 1, count do
			local way = vec(math.cos(2 * math.pi * i / count), 0, math.sin(2 * math.pi * i / count))
			loads[i] = dynamic(ball(0.1), way * 1.5, { mass = mass })
			spring(way, { a = loads[i], b = middle, anchorB = way * 0.3, stiffness = stiffness })
		end
		local energy = most(120, function()
			local sum = 0
			for _, each in loads do
				sum += 0.5 * mass * each.body.velocity:length() ^ 2
			end
			return sum
		end)
		under(energy, 0.5 * 0.3 ^ 2, "the loads' energy")
	end)
end

for _, stiffness in { 300, 3000, 20000 } do
	case(`a plunger of {stiffness} N/m gives its energy to its ball`, function()
		local plunger = dynamic(box(0.05, 0.03, 0.03), X * 0, { mass = 0.1 })
		local shot = dynamic(ball(0.014), X * 0.039, { mass = 0.08 })
		spawn({ joint = { kind = "slider", a = plunger, axis = X } })
		spring(-X * 0.2, { a = plunger, stiffness = stiffness, length = 0.3 })
		step(6)
		local speed = 0.1 * math.sqrt(stiffness / 0.18)
		near(shot.body.velocity.x, speed, 0.05 * speed, "less what their soft contact absorbs")
	end)
end

case("a whirling row of stiff springs gains no energy", function(world)
	world.gravity = -Y * G
	local links = {}
	for i = 1, 5 do
		links[i] = dynamic(ball(0.1), X * 0.5 * i, { mass = if i == 5 then 20 else 1 })
		spring(Y * 0, { a = links[i], b = links[i - 1], stiffness = 1e5, damping = 10 })
	end
	local energy = most(600, function()
		local sum = 0
		for _, link in links do
			sum += link.body.mass * (G * link.position.y + 0.5 * link.body.velocity:length() ^ 2)
		end
		return sum
	end)
	under(energy, 0.01 * 20 * G * 2.5, "the energy, against that of its fall")
end)

case("a damper does not stretch a spring that goes round, nor add to its force", function()
	-- At this stretch, 1 kg at 10 m/s needs just the spring's pull.
	local stretch = (math.sqrt(1 + 4 * 100 / 1000) - 1) / 2
	local bob = dynamic(ball(0.1), X * (1 + stretch), { mass = 1, velocity = Z * 10 })
	local tie = spring(X * 0, { a = bob, stiffness = 1000, damping = 500, length = 1 })
	step(120)
	near(bob.position:length() - 1, stretch, 0.02 * stretch)
	near(tie.force, 1000 * stretch, 20 * stretch)
end)

case("a spring with no stiffness and no damping holds nothing", function(world)
	world.gravity = -Y * G
	local bob = dynamic(ball(0.1), -Y, { mass = 1 })
	spring(X * 0, { a = bob, stiffness = 0 })
	step(30)
	near(bob.body.velocity.y, -G / 2, 1e-3)
end)

local tyre = { shape = "cylinder", radius = 0.35, height = 0.2, friction = 1, rotation = { roll = "90deg" } }
for _, shape in { tyre, ball(0.35, { friction = 1 }) } do
	case(`{shape.shape} wheels on springs roll on the road, and not in it`, function()
		suite.floor()
		local car, wheel, strut = dynamic(box(1, 0.4, 4), Y * 0.9, { mass = 1200, velocity = Z * 14 }), nil, nil
		for _, corner in { X + Z * 1.4, X - Z * 1.4, -X + Z * 1.4, -X - Z * 1.4 } do
			local at = corner + Y * 0.35
			local hub = dynamic(nil, at, { mass = 10, inertia = vector.one * 0.1, velocity = Z * 14 })
			wheel = dynamic(shape, at, { mass = 20, velocity = Z * 14, angularVelocity = X * 40 })
			local motor = { speed = 40, maxTorque = 400 }
			spawn({ position = at, joint = { kind = "hinge", a = wheel, b = hub, axis = X, motor = motor } })
			spawn({ position = at, joint = { kind = "slider", a = hub, b = car } })
			strut = spring(at, { a = hub, b = car, anchorB = corner, stiffness = 3e4, damping = 3000 })
		end
		step(120)
		near(wheel.position.y, 0.35, 0.001)
		near(car.body.velocity.z, 40 * 0.35, 0.02)
		near(car.position.y, 0.9 - 300 * G / 3e4, 0.002, "its ride height")
		near(strut.force, 300 * G, 3 * G)
	end)
end

return { test = suite.test }

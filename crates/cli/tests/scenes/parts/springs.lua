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

return { test = suite.test }

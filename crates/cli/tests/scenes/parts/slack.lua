-- Chains that have more length than the ground leaves room for.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, step, spawn = suite.case, suite.near, suite.step, suite.spawn
local under, most = kit.under, kit.most
local G, X, Y, Z = suite.G, kit.X, kit.Y, kit.Z
local RADIUS = 0.02

-- Steps, and checks that the chain stays above y = 0, stays slower than `fastest`, and ends on the ground with its length.
local function comesToLie(chain, ticks, fastest, each)
	local speed = 0
	local depth = most(ticks, function(tick)
		local lowest = math.huge
		for i = 1, chain.count do
			lowest, speed = math.min(lowest, chain:point(i).y), math.max(speed, chain:velocity(i):length())
		end
		if each then
			each(tick)
		end
		return -lowest
	end)
	near(depth, -RADIUS, 0.001, "its lowest point")
	under(speed, fastest, "its fastest point")
	local length = 0
	for i = 2, chain.count do
		length += (chain:point(i) - chain:point(i - 1)):length()
	end
	near(length, chain.length, 0.005 * chain.length)
end

for _, ground in kit.grounds do
	local name, make = table.unpack(ground)
	-- What falls from 2 m gets no faster.
	local fall = math.sqrt(2 * G * 2)
	local function groundCase(title, body)
		case(`{title} on a {name}`, function(world)
			world.gravity = -Y * G
			suite.static(make(), Y * 0)
			body()
		end)
	end

	groundCase("a straight chain is lowered", function()
		local hook = spawn({ position = Y * 2, chain = { count = 20, length = 1.9 } })
		comesToLie(hook.chain, 180, fall, function(tick)
			hook.position = Y * (2 - tick / 120)
		end)
	end)

	groundCase("a straight chain is paid out", function()
		local chain = spawn({ position = Y * 2, chain = { count = 20, length = 1.9 } }).chain
		comesToLie(chain, 180, fall, function()
			chain.length += 0.5 / 60
		end)
		chain.length = 6
		comesToLie(chain, 60, fall)
	end)

	groundCase("a chain that is too long to hang starts", function()
		comesToLie(spawn({ position = Y * 2, chain = { count = 30, length = 4 } }).chain, 60, fall)
	end)

	groundCase("a slack cable lies", function()
		local pole = spawn({ position = X * 3 + Y * 0.3 })
		local chain = spawn({ position = Y * 0.3, chain = { count = 30, length = 4, pinEnd = pole } }).chain
		comesToLie(chain, 60, fall)
		chain.length = 7
		comesToLie(chain, 60, fall)
	end)
end

case("a quickened chain does not swing through a floor", function(world)
	world.gravity = -Y * G
	suite.static(suite.box(8, 0.1, 8), -Y * 0.05)
	local chain = spawn({ position = Y, chain = { count = 20, to = X * 3, timeScale = 5 } }).chain
	comesToLie(chain, 60, math.huge)
end)

case("a chain that starts inside a mesh hangs out of it", function(world)
	world.gravity = -Y * G
	suite.static(kit.cube("mesh"), Y * 0)
	local chain = spawn({ chain = { count = 11, length = 2 } }).chain
	step(30)
	near(chain:point(11), -Y * 2, 0.01)
end)

case("a chain whose pins are within colliders hangs calmly", function(world)
	world.gravity = -Y * G
	local beam = suite.static(suite.box(4, 0.4, 0.4), Y * 9)
	local rope = spawn({ position = beam.position, chain = { count = 12, length = 2 } }).chain
	suite.static(suite.box(0.3, 3, 0.3), Y * 3)
	local post = suite.static(suite.box(0.3, 3, 0.3), X * 4 + Y * 3)
	local cable = spawn({ position = Y * 3, chain = { count = 31, length = 4.5, pinEnd = post } }).chain
	step(240)
	near(rope:point(12), Y * 7, 0.002)
	-- The catenary of 4.5 m over 4 m has the parameter a = 2.352.
	near(cable:point(16), X * 2 + Y * (3 - 2.352 * (math.cosh(2 / 2.352) - 1)), 0.005)
	under(rope:velocity(12):length() + cable:velocity(16):length(), 0.01, "their speed")
end)

for friction, holds in { [0.1] = false, [0.5] = true } do
	case(`a chain on a slope of 15° and a friction of {friction}`, function(world)
		local slope = math.rad(15)
		world.gravity = (X * math.sin(slope) - Y * math.cos(slope)) * G
		suite.static(suite.box(8, 1, 8, { friction = friction }), -Y * 0.5)
		local chain = spawn({ position = Y * RADIUS, chain = { count = 20, to = Z * 1.5 } }).chain
		step(120)
		suite.equals(chain:point(20).x < 0.002, holds, "whether it stays, as it should from tan 15° = 0.27")
	end)
end

return { test = suite.test }

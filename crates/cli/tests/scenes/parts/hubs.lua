-- Light bodies with many joints to heavier parts.

local kit, suite = require("./kit"), require("../support/suite")
local case, near = suite.case, suite.near
local step, spawn, dynamic = suite.step, suite.spawn, suite.dynamic
local box, ball, under, most = suite.box, suite.ball, kit.under, kit.most
local G, X, Y, Z = suite.G, kit.X, kit.Y, kit.Z

-- A plate of 2 kg at y = 2, with balls of 5 kg in a ring about it.
local function star(count, kind, rigidbody)
	local hub, balls = dynamic(box(0.6, 0.2, 0.6), Y * 2, kit.with({ mass = 2 }, rigidbody)), {}
	for i = 1, count do
		local angle = 2 * math.pi * i / count
		balls[i] = dynamic(ball(0.05), vec(2 * math.cos(angle), 2, 2 * math.sin(angle)), { mass = 5 })
		spawn({ position = balls[i].position, joint = { kind = kind, a = balls[i], b = hub } })
	end
	return hub, balls
end

for _, kind in { "fixed", "ball" } do
	for _, count in { 6, 40 } do
		case(`a hub with {count} {kind} joints gains no energy`, function()
			local _, balls = star(count, kind, { velocity = Y * 0.1 })
			local energy = most(90, function()
				local sum = 0
				for _, each in balls do
					sum += 0.5 * 5 * each.body.velocity:length() ^ 2
				end
				return sum
			end)
			under(energy, 0.5 * 2 * 0.1 ^ 2, "the balls' energy")
		end)
	end
end

for _, count in { 8, 12 } do
	case(`a chandelier of {count} arms hangs level, and its hook reads its weight`, function(world)
		world.gravity = -Y * G
		local hub, balls = star(count, "fixed")
		local hook = spawn({ position = Y * 2.1, joint = { kind = "fixed", a = hub } }).joint
		local weight = (2 + 5 * count) * G
		step(240)
		for _, each in balls do
			step()
			near(each.position.y, 2, 2 * 0.004, "the bend that a joint may keep, over its arm")
			near(hook.force, weight, 0.01 * weight)
		end
	end)
end

case("a heavy hub takes no more substeps for many light parts than for half as many", function(world)
	local function extraSubsteps(count)
		-- With their leverage, 120 of them weigh about as much as it does.
		local hub, balls = star(count, "ball", { mass = 4e4 })
		local before = world:perf().extraSubsteps
		step(5)
		hub:destroy()
		for _, each in balls do
			each:destroy()
		end
		return world:perf().extraSubsteps - before
	end
	-- Past 64 joints, an assembly's size asks for no more.
	near(extraSubsteps(120), extraSubsteps(64), 0)
end)

case("a cart of 36 wheels bears a load that lands on it", function()
	suite.floor()
	local bed = dynamic(box(1, 0.2, 12.6), Y * 0.5, { mass = 100 })
	for i = 0, 35 do
		local wheel = dynamic(ball(0.3), X * (i % 2 * 1.6 - 0.8) + Y * 0.3 + Z * (i // 2 * 0.7 - 5.95), { mass = 5 })
		spawn({ position = wheel.position, joint = { kind = "hinge", axis = X, a = wheel, b = bed } })
	end
	dynamic(ball(0.1), Y * 1.05, { mass = 40, velocity = -Y * 4 })
	step(30)
	near(bed.position, Y * 0.5, 0.005)
end)

return { test = suite.test }

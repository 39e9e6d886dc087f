-- Taut bridges take no energy from what crosses them or lands on them.

local kit, suite = require("./kit"), require("../support/suite")
local case, step, spawn, dynamic, box = suite.case, suite.step, suite.spawn, suite.dynamic, suite.box
local under, most = kit.under, kit.most
local G, X, Y, Z = suite.G, kit.X, kit.Y, kit.Z

-- Each joins plank `a` to the one before it, or either to the world.
local function hinge(at, a, b)
	return spawn({ position = at, joint = { kind = "hinge", a = a, b = b, axis = Z } }).joint
end

local function ropes(at, a, b)
	local inwards = X * math.sign(a.position.x - at.x) * 0.05
	for _, side in { -Z * 0.9, Z * 0.9 } do
		local outer = at + side - inwards
		local ends = { anchorA = a:toLocal(at + side + inwards), anchorB = if b then b:toLocal(outer) else outer }
		spawn({ joint = kit.with({ kind = "rope", a = a, b = b }, ends) })
	end
end

-- Level planks of 10 kg, one every half metre from the origin. Returns them, and the last joint.
local function bridge(world, count, join)
	world.gravity = Y * -G
	local planks = {}
	for i = 1, count do
		planks[i] = dynamic(box(0.4, 0.1, 2), X * (i - 0.5) / 2, { mass = 10 })
		join(X * (i - 1) / 2, planks[i], planks[i - 1])
	end
	return planks, join(X * count / 2, planks[count])
end

local function settle(planks)
	for _, damping in { 8, 0 } do
		for _, plank in planks do
			plank.body:set({ linearDamping = damping })
		end
		step(if damping > 0 then 150 else 1)
	end
end

local function mostEnergy(bodies, ticks)
	return most(ticks, function()
		return kit.energy(bodies, G)
	end)
end

local function football(at, velocity)
	return dynamic(suite.ball(0.11, { restitution = 0.6 }), at, { mass = 0.45, velocity = velocity })
end

for _, planks in { 6, 20 } do
	case(`a level bridge of {planks} small planks that is let go gains no energy`, function(world)
		world.gravity = Y * -G
		local all = {}
		for i = 1, planks do
			all[i] = dynamic(box(0.28, 0.05, 1), X * 0.3 * (i - 0.5), { mass = 5 })
			spawn({ position = X * 0.3 * (i - 1), joint = { kind = "hinge", a = all[i], b = all[i - 1], axis = Z } })
		end
		spawn({ position = X * 0.3 * planks, joint = { kind = "hinge", a = all[planks], axis = Z } })
		local energy = most(300, function()
			return kit.energy(all, G)
		end)
		under(energy, 0.1, "its energy in joules")
	end)
end

for _, count in { 6, 20 } do
	case(`a level bridge of {count} planks that is let go gains no energy`, function(world)
		under(mostEnergy(bridge(world, count, hinge), 300), 0.1, "its energy in joules")
	end)

	case(`nor does one of {count} from a ball that comes as it bounces`, function(world)
		local all = bridge(world, count, hinge)
		step(120)
		table.insert(all, football(Y * 0.2, X * 5))
		under(mostEnergy(all, 6 * count), 0.45 * (5 ^ 2 / 2 + G * 0.2), "the energy in joules")
	end)

	case(`a ball that bounces on {count} still planks does not pull them straighter`, function(world)
		local planks = bridge(world, count, hinge)
		settle(planks)
		local middle, before = planks[count // 2].position, kit.energy(planks, G)
		football(middle + Y * 0.66)
		-- Twice the ball's: this sum leaves out what the stretched joints hold, which they trade with it as they ring.
		under(mostEnergy(planks, 120) - before, 2 * 0.45 * G * 0.5, "their gain in joules")
	end)
end

for _, each in { { 6, "ropes", 100, 1 }, { 2, "hinges", 20, 1 }, { 2, "hinges", 80, 3 }, { 4, "hinges", 20, 3 } } do
	local count, joints, mass, drop = table.unpack(each)
	case(`{mass} kg that fall {drop} m on {count} planks between {joints} are not thrown higher`, function(world)
		local planks = bridge(world, count, if joints == "ropes" then ropes else hinge)
		settle(planks)
		local crate = dynamic(box(0.4, 0.4, 0.4), planks[count // 2].position + Y * (0.25 + drop), { mass = mass })
		local height = crate.position.y
		local highest = most(150, function()
			return crate.position.y
		end)
		under(highest, height, "its height")
	end)
end

case("a ball that is set down on a bridge adds little to its tension", function(world)
	local planks, last = bridge(world, 6, hinge)
	settle(planks)
	local before = last.force
	dynamic(suite.ball(0.11), planks[3].position + Y * 0.16, { mass = 0.45 })
	local peak = most(60, function()
		return last.force
	end)
	-- A load in the middle pulls twice as hard as one that is spread, and a sudden one twice as hard again.
	under(peak / before, 1 + 4 * 0.45 / 60, "its tension, as a share")
end)

for _, mass in { 100, 500 } do
	case(`{mass} kg that fall 1 m on 20 planks give them no energy, and lose half of it`, function(world)
		local all = bridge(world, 20, hinge)
		settle(all)
		local crate = dynamic(box(0.4, 0.4, 0.4), all[10].position + Y * 1.25, { mass = mass })
		table.insert(all, crate)
		local before, height = kit.energy(all, G), crate.position.y
		under(mostEnergy(all, 45) - before, 1, "the gain in joules")
		local highest = most(100, function()
			return crate.position.y
		end)
		under(highest, height - 0.5, "its height, with no restitution")
	end)
end

case("a character that runs over a bridge does not shake it", function(world)
	local planks = bridge(world, 12, hinge)
	settle(planks)
	local _, walk = kit.person(X * 0.25)
	walk(suite.ZERO, 10)
	for _ = 1, 36 do
		walk(X * 8, 1)
		under(planks[6].body.velocity:length(), 0.1, "a plank's speed")
	end
end)

return { test = suite.test }

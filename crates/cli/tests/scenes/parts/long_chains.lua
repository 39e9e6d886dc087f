-- Chains that are too long to be stepped again hit things whole, and gain no energy.

local kit, suite = require("./kit"), require("../support/suite")
local case, step, spawn, dynamic, box = suite.case, suite.step, suite.spawn, suite.dynamic, suite.box
local under, G, X, Y, Z = kit.under, suite.G, kit.X, kit.Y, kit.Z

local function join(at, a, b)
	spawn({ position = at, joint = { kind = "ball", a = a, b = b } })
end

-- Links of 10 cm from a point, along the X axis as that is turned about Z by `slope`.
local function chain(count, from, slope, rigidbody)
	local links, rotation = {}, quat.axisAngle(Z, slope)
	for i = 1, count do
		links[i] = dynamic(box(0.1, 0.05, 0.05), from + rotation * X * 0.1 * (i - 0.5), rigidbody, { rotation = rotation })
		if i > 1 then
			join(from + rotation * X * 0.1 * (i - 1), links[i], links[i - 1])
		end
	end
	return links
end

-- `others` are the bodies besides the links.
local function watch(links, others, ticks)
	local all = table.move(others, 1, #others, #links + 1, table.clone(links))
	local before, widest, lowest = kit.energy(all, G), 0, math.huge
	local most = kit.most(ticks, function()
		for i = 2, #links do
			widest = math.max(widest, vector.magnitude(links[i]:toWorld(X * -0.05) - links[i - 1]:toWorld(X * 0.05)))
			lowest = math.min(lowest, links[i].position.y)
		end
		return kit.energy(all, G)
	end)
	under(most / before, 1.001, "the energy, as a share")
	under(widest, 0.1, "the widest joint, against a link")
	under(-lowest, 0, "how far under the floor a link's middle was")
end

for _, ground in kit.grounds do
	case(`140 links that lash a {ground[1]} gain no energy, and stay on it`, function(world)
		world.gravity = Y * -G
		suite.static(ground[2](), suite.ZERO)
		watch(chain(140, Y * 5, 0.9, { mass = 0.2 }), {}, 130)
	end)
end

case("nor does a wrecking ball whose chain wraps round a pole", function()
	suite.floor()
	local links, ball = chain(40, Y * 5, 0, { mass = 1 }), dynamic(suite.ball(0.3), vec(4.3, 5, 0), { mass = 200 })
	join(Y * 5, links[1])
	join(vec(4, 5, 0), ball, links[40])
	suite.static(box(0.1, 0.1, 5), Y * 2.2)
	watch(links, { ball }, 150)
end)

case("nor a rope with ccd between two posts, which stops a crate", function()
	suite.floor()
	local links = chain(40, Y * 3, 0, { mass = 0.2, ccd = true })
	join(Y * 3, links[1])
	join(vec(4, 3, 0), links[40])
	step(30)
	local upright = { mass = 20, velocity = Y * -20, lockRotation = { true, true, true } }
	local crate = dynamic(box(0.5, 0.5, 2), vec(2.03, 3.8, 0), upright)
	watch(links, { crate }, 40)
	under(2.5, crate.position.y, "the crate is above it")
end)

case("a kinematic bat takes a chain with ccd along, whenever in the tick it hits", function(world)
	world.gravity = Y * -G
	for phase = 0, 2 do
		local links = chain(30, Y * 4, -math.pi / 2, { mass = 0.2, ccd = true })
		join(Y * 4, links[1])
		local bat = dynamic(box(0.1, 1, 2), vec(-0.5 - phase * 4 * suite.DT, 2, 0), { kind = "kinematic" })
		for _ = 1, 5 do
			bat.position += X * 12 * suite.DT
			step()
		end
		under(bat.position.x, links[20].position.x, "where the bat is")
		bat:destroy()
		for _, link in links do
			link:destroy()
		end
	end
end)

case("one that passes 5 cm from a chain at a slant does not touch it", function()
	local links, way = chain(30, Y * 4, -math.pi / 2, { mass = 0.2 }), (X + Z):normalized()
	local turned = { rotation = quat.axisAngle(Y, math.pi / 4) }
	for phase = 0, 4 do
		local from = Y * 2 + way:cross(Y) * (0.25 + 0.036 + 0.05) - way * (1 + phase * 2 * suite.DT)
		local bat = dynamic(box(0.5, 0.5, 0.5), from, { kind = "kinematic" }, turned)
		for _ = 1, 12 do
			bat.position += way * 10 * suite.DT
			step()
		end
		bat:destroy()
	end
	suite.near(links[20].body.velocity, suite.ZERO, 1e-4)
end)

return { test = suite.test }

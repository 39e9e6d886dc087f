-- Assemblies that turn fast, are hit hard or bear a great load.

local kit, suite = require("./kit"), require("../support/suite")
local case, near = suite.case, suite.near
local step, spawn, dynamic, static = suite.step, suite.spawn, suite.dynamic, suite.static
local box, under, most = suite.box, kit.under, kit.most
local G, X, Y, Z = suite.G, kit.X, kit.Y, kit.Z

local function join(kind, a, b, at, keys)
	return spawn({ position = at, joint = kit.with({ kind = kind, a = a, b = b }, keys) }).joint
end

-- A part of something that turns about the origin.
local function turning(collider, at, mass, spin)
	return dynamic(collider, at, { mass = mass, velocity = spin:cross(at), angularVelocity = spin })
end

for _, rate in { 2, 5, 10, 22, 40 } do
	case(`welded blocks that touch each other keep turning at {rate} rad/s`, function()
		local bar, weld = turning(box(1, 0.1, 0.1), -Y * 0.1, 4, Z * rate), nil
		for _, side in { -1, 1 } do
			local at = vec(0.25 * side, 0.1, 0)
			weld = join("fixed", turning(box(0.5, 0.2, 0.2), at, 2, Z * rate), bar, at - Y * 0.1)
		end
		step(30)
		near(bar.body.angularVelocity, Z * rate, 0.02 * rate)
		local pull = 2 * rate ^ 2 * vector.magnitude(vec(0.25, 0.1, 0))
		near(weld.force, pull, 0.1 * pull, "what takes a block round")
	end)
end

for _, kind in { "fixed", "hinge" } do
	for _, mass in { 1, 0.001 } do
		case(`a rotor keeps its speed with a {kind} link of {mass} kg between 100 kg`, function()
			local link, weight = turning(box(1, 0.05, 0.05), X * 0, mass, Z * 50), nil
			for _, side in { -X, X } do
				weight = turning(box(0.4, 0.4, 0.4), side * 0.7, 100, Z * 50)
				join(kind, weight, link, side * 0.5, { axis = if kind == "hinge" then Z else nil })
			end
			step(30)
			near(vector.magnitude(weight.body.velocity), 50 * 0.7, 0.005 * 50 * 0.7)
			near(vector.magnitude(weight.position), 0.7, 0.001)
		end)
	end
end

case("a ram that hits a wall squarely does not twist its slider", function()
	static(box(1, 4, 4), X * 3.2)
	local ram = dynamic(box(0.4, 0.4, 0.4), X * 0, { mass = 10, velocity = X * 60 })
	local slider = join("slider", ram, nil, X * 0, { axis = X })
	local torque = most(10, function()
		return slider.torque
	end)
	near(ram.position, X * 2.5, 0.005)
	under(torque, 0.01 * 10 * 60 / suite.DT * 0.2, "a hundredth of the blow, at the edge of its face")
end)

case("a fast sled of two welded parts slows by its friction", function()
	suite.floor({ friction = 0.5 })
	local halves = {}
	for i, side in { -Z, Z } do
		local keys = { mass = 10, velocity = X * 40, ccd = true }
		halves[i] = dynamic(box(1, 0.1, 0.5, { friction = 0.5 }), side * 0.5 + Y * 0.05, keys)
	end
	join("fixed", halves[1], halves[2], Y * 0.05)
	step(60)
	near(halves[1].body.velocity, X * (40 - 0.5 * G), 0.05)
end)

case("each axle of a fast cart bears a quarter of it", function()
	suite.floor()
	local cart, axles = dynamic(box(1.6, 0.3, 3), Y * 0.6, { mass = 200, velocity = Z * 25 }), {}
	for i, corner in { X + Z, X - Z, -X + Z, -X - Z } do
		local at, tyre = corner + Y * 0.4, { shape = "cylinder", radius = 0.4, height = 0.2 }
		local rolling = { mass = 20, velocity = Z * 25, angularVelocity = X * 25 / 0.4 }
		axles[i] = join("hinge", dynamic(tyre, at, rolling, { rotation = { roll = "90deg" } }), cart, at, { axis = X })
	end
	step(120)
	for _, axle in axles do
		near(axle.force, 50 * G, 0.5 * G)
	end
end)

case("a door does not rebound from a stop beside its hinge", function()
	static(box(0.05, 0.3, 0.05), vec(0.055, 0, -0.059))
	local hinge = join("hinge", turning(box(1, 2, 0.05), X * 0.5, 20, Y * 3), nil, X * 0, { axis = Y })
	step(20)
	near(hinge.speed, 0, 0.05)
end)

case("a lid that is hinged on a chest's very edge leaves it its angular momentum", function()
	local chest, lid = turning(box(1, 0.6, 0.6), X * 0, 30, X * 6), turning(box(1, 0.04, 0.6), Y * 0.32, 2, X * 6)
	join("hinge", lid, chest, vec(0, 0.3, -0.3), { axis = -X, limits = { 0, 1.9 }, collide = true })
	local function momentum()
		local sum = 0
		for _, part in { chest, lid } do
			local body = part.body
			sum += body.inertia.x * body.angularVelocity.x + body.mass * part.position:cross(body.velocity).x
		end
		return sum
	end
	local before = momentum()
	step(90)
	near(momentum(), before, 0.02 * before)
end)

case("a roller drives a wheel that leans on it at the speed of its rim", function(world)
	world.gravity = -Y * G
	local function drum(radius, at)
		local tyre = { shape = "cylinder", radius = radius, height = 0.3, friction = 1 }
		return dynamic(tyre, at, { mass = 5 }, { rotation = { pitch = "90deg" } })
	end
	join("hinge", drum(0.1, X * 0), nil, X * 0, { axis = Z, motor = { speed = 25 } })
	local wheel, arm = drum(0.2, Y * 0.3), dynamic(nil, vec(0.5, 0.3, 0), { mass = 1, inertia = vector.one * 0.1 })
	local axle = join("hinge", wheel, arm, Y * 0.3, { axis = Z })
	join("hinge", arm, nil, vec(1, 0.3, 0), { axis = Z })
	step(60)
	local error = most(60, function()
		return math.abs(axle.speed + 25 / 2)
	end)
	under(error, 0.01 * 25 / 2, "how far its speed strays")
end)

case("a wrecking ball on a light hook pulls as a pendulum does", function(world)
	world.gravity = -Y * G
	local down = vec(math.sin(0.5), -math.cos(0.5), 0)
	local hook = dynamic(suite.ball(0.05), down * 3, { mass = 1 })
	local rope = join("rope", hook, nil, X * 0)
	join("ball", dynamic(suite.ball(0.2), down * 3.3, { mass = 1000 }), hook, down * 3.05)
	step(30)
	local peak = most(300, function()
		return rope.force
	end)
	local pull = 1001 * G * (3 - 2 * math.cos(0.5))
	near(peak, pull, 0.13 * pull)
end)

case("a pellet that brushes a loaded chain does not jolt it", function(world)
	world.gravity = Y * -G
	local links, top = {}, nil
	for i, mass in { 0.5, 0.5, 0.5, 50 } do
		links[i] = dynamic(box(0.05, 0.25, 0.05), Y * (0.125 - 0.25 * i), { mass = mass, canSleep = false })
		local joint = join("ball", links[i], links[i - 1], Y * (0.25 - 0.25 * i))
		top = top or joint
	end
	step(200)
	local pellet = dynamic(suite.ball(0.02), links[1].position - X * 0.06, { mass = 0.01, velocity = X * 0.5 })
	local peak = most(30, function()
		return top.force
	end)
	under(pellet.body.velocity.x, 0.1, "the pellet's speed")
	near(peak, 51.5 * G, 0.01 * 51.5 * G)
end)

return { test = suite.test }

-- Bounds, volume and submerged volume, against closed forms.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, equals, throws = suite.case, suite.near, suite.equals, suite.throws
local step, spawn, dynamic, static = suite.step, suite.spawn, suite.dynamic, suite.static
local box, ball = suite.box, suite.ball
local ZERO, X, Y, Z = suite.ZERO, kit.X, kit.Y, kit.Z

local PI = math.pi
local CAPSULE, CYLINDER =
	{ shape = "capsule", radius = 0.5, height = 3 }, { shape = "cylinder", radius = 0.5, height = 2 }
local AT, TURN = vec(30, -20, 10), quat.euler(0.7, -0.4, 1.1)

-- Checks the part below a plane, given in the collider's frame, with the body upright and turned.
local function below(collider, point, normal, volume, center)
	for _, rotation in { quat.identity, TURN } do
		local body = dynamic(collider, AT, {}, { rotation = rotation })
		local got, middle = body.body:submerged(body:toWorld(point), rotation * normal)
		local what = `{collider.shape} below {point}, facing {normal}`
		near(got, volume, 2e-3 * volume, what)
		near(middle, body:toWorld(center), 2e-3, what)
		body:destroy()
	end
end

local function cap(radius, depth)
	return PI * depth ^ 2 * (radius - depth / 3), -3 * (2 * radius - depth) ^ 2 / (4 * (3 * radius - depth))
end

local solids = {
	{ box(1, 2, 3), 6 },
	{ ball(0.5), PI / 6 },
	{ CAPSULE, PI / 2 + PI / 6 },
	{ CYLINDER, PI / 2 },
	{ kit.cube("hull"), 1 },
	{ kit.cube("hulls"), 1 },
	{ kit.cube("mesh", { scale = vec(-1, 2, 1) }), 2 },
}

for _, solid in solids do
	local collider, volume = solid[1], solid[2]
	case(`a {collider.shape} has its volume, wholly under, wholly clear and cut anywhere`, function()
		for _, kind in { "dynamic", "kinematic", "static" } do
			local body = dynamic(collider, AT, { kind = kind, mass = 7, centerOfMass = X }, { rotation = TURN }).body
			near(body.volume, volume, 1e-5 * volume)
			local all, center = body:submerged(AT + Y * 1000, Y)
			near(all, volume, 1e-4 * volume)
			near(center, AT, 1e-4)
			equals({ body:submerged(AT - Y * 5, Y) }, { 0 })
			near(body:submerged(AT, vec(3, 9, -2)), volume / 2, 1e-3 * volume, "through its middle")
			local low, lowCenter = body:submerged(AT + Y * 0.3, Y)
			local high, highCenter = body:submerged(AT + Y * 0.3, -Y)
			near(low + high, volume, 1e-3 * volume)
			near((lowCenter - AT) * low + (highCenter - AT) * high, ZERO, 1e-3 * volume)
			body.entity:destroy()
		end
	end)
end

case("slabs, wedges and corners of a cube", function()
	for _, cube in { box(1, 1, 1), kit.cube("hull"), kit.cube("hulls"), kit.cube("mesh") } do
		below(cube, Y * -0.25, Y, 0.25, Y * -0.375)
		below(cube, ZERO, X + Y, 0.5, (X + Y) / -6)
		below(cube, vec(0.5, -0.5, -0.5), vector.one, 1 / 6, vector.one * -0.25)
		below(cube, Y * 0.5, Y, 1, ZERO)
	end
end)

case("caps of a sphere and of a capsule", function()
	for _, depth in { 0.02, 0.25, 0.5, 0.9 } do
		local volume, height = cap(0.5, depth)
		below(ball(0.5), Y * (depth - 0.5), Y, volume, Y * height)
		if depth <= 0.5 then
			below(CAPSULE, Y * (depth - 1.5), Y, volume, Y * (height - 1))
		end
	end
end)

case("a cylinder upright, on its side and aslant, and a capsule on its side", function()
	below(CYLINDER, Y * -0.5, Y, PI / 8, Y * -0.75)
	for _, depth in { 0.02, 0.25, 0.8 } do
		local angle = 2 * math.acos(1 - depth / 0.5)
		local volume = 2 * 0.125 * (angle - math.sin(angle))
		local offset = -2 * math.sin(angle / 2) ^ 3 / (3 * (angle - math.sin(angle)))
		below(CYLINDER, X * (depth - 0.5), X, volume, X * offset)
		local ends, height = cap(0.5, depth)
		below(CAPSULE, X * (depth - 0.5), X, volume + ends, X * (volume * offset + ends * height) / (volume + ends))
	end
	below(CYLINDER, ZERO, Y - X, PI / 4, vec(1 / 16, -0.5 + 1 / 32, 0))
	-- A hoof: the plane passes through a diameter of the base.
	below(CYLINDER, -Y, Y - X, 2 / 3 * 0.125, vec(3 * PI / 32, 3 * PI / 64 - 1, 0))
end)

case("a cup displaces only its walls, and an open mesh what it would hold", function()
	local volume = 0.5 - 0.49 * 0.35
	for _, shape in { "mesh", "hulls" } do
		below(kit.cup(shape), Y * 0.5, Y, volume, Y * (0.125 - 0.49 * 0.35 * 0.325) / volume)
	end
	local open = { shape = "mesh", file = "../world/models/cup.obj" }
	below(open, Y * 0.5, Y, 1.5, vec(0.5, 0.25, 1.5))
	below(open, X * 0.5, X, 3, vec(0.25, 1, 1.5))
end)

case("riders count, sensors do not, and overlapping colliders count in full", function()
	local own = { box(1, 1, 1), box(1, 1, 1, { density = 1 }), ball(3, { sensor = true }) }
	local rider = { name = "rider", position = X * 3, rotation = { roll = PI / 2 }, collider = box(1, 2, 1) }
	local loose = { position = Z * 9, collider = ball(1), rigidbody = {} }
	local raft = dynamic(own, ZERO, {}, { children = { rider, loose } })
	near(raft.body.volume, 4, 1e-5)
	local volume, center = raft.body:submerged(ZERO, Y)
	near(volume, 2, 1e-4)
	near(center, vec(1.5, -0.25, 0), 1e-4)
	near(select(2, raft:bounds()), vector.one / 2, 1e-4, "bounds are of its own solid colliders")
	near(select(2, raft:find("rider"):bounds()), vec(4, 0.5, 0.5), 1e-4)
	raft:find("rider").localPosition = vec(3, 5, 0)
	near(raft.body:submerged(ZERO, Y), 1, 1e-4)
	near(select(2, raft:find("rider"):bounds()), vec(4, 5.5, 0.5), 1e-4)
	raft:find("rider"):destroy()
	near(raft.body.volume, 2, 1e-5)
end)

case("with nothing solid there is no volume and there are no bounds", function()
	local ghost = dynamic(ball(1, { sensor = true }), ZERO)
	equals(ghost.body.volume, 0)
	equals({ ghost.body:submerged(Y * 9, Y) }, { 0 })
	equals(ghost:bounds(), nil)
	equals(spawn({}):bounds(), nil)
	local body = dynamic(ball(1), X * 5).body
	throws("RangeError", function()
		body:submerged(ZERO, ZERO)
	end, "normal")
	body.entity:destroy()
	equals(body.volume, 0)
	equals({ body:submerged(Y * 9, Y) }, { 0 })
end)

case("bounds are tight round every turned shape", function()
	local axis = vector.abs(TURN * Y)
	local cube = (vector.abs(TURN * X) + axis + vector.abs(TURN * Z)) / 2
	local disc = vec(math.sqrt(1 - axis.x ^ 2), math.sqrt(1 - axis.y ^ 2), math.sqrt(1 - axis.z ^ 2)) / 2
	local corners = { X, -X, Y, -Y, Z, -Z }
	local faces =
		{ { 0, 2, 4 }, { 2, 1, 4 }, { 1, 3, 4 }, { 3, 0, 4 }, { 2, 0, 5 }, { 1, 2, 5 }, { 3, 1, 5 }, { 0, 3, 5 } }
	local gem = vector.max(vector.abs(TURN * X), axis, vector.abs(TURN * Z))
	for _, shape in
		{
			{ box(1, 1, 1), cube },
			{ ball(0.5), vector.one / 2 },
			{ CAPSULE, axis + vector.one / 2 },
			{ CYLINDER, axis + disc },
			{ { shape = "hull", points = corners }, gem },
			{ { shape = "mesh", vertices = corners, triangles = faces }, gem },
			{ { shape = "hulls", vertices = corners, triangles = faces }, gem },
		}
	do
		local least, greatest = static(shape[1], AT, { rotation = TURN }):bounds()
		near(least, AT - shape[2], 2e-3, shape[1].shape)
		near(greatest, AT + shape[2], 2e-3, shape[1].shape)
	end
end)

case("bounds of a heightfield, and of a body as it moves", function()
	local hill = static({ shape = "heightfield", heights = { { 1, 2 }, { 3, 1 } }, size = vec(4, 2, 6) }, Y * -20)
	local least, greatest = hill:bounds()
	near(least, vec(-2, -18, -3), 1e-3)
	near(greatest, vec(2, -14, 3), 1e-3)
	local body = dynamic({ ball(1), ball(1, { position = X * 3 }) }, ZERO, { velocity = Z * 60 })
	step()
	near(body:bounds(), vec(-1, -1, 0), 1e-3)
	body:teleport(Y * 9)
	near(select(2, body:bounds()), vec(4, 10, 1), 1e-3)
end)

return { test = suite.test }

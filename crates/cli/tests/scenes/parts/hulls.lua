-- Concave shapes split into convex parts, and scaled shapes.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, equals, holds, throws = suite.case, suite.near, suite.equals, suite.holds, suite.throws
local step, dynamic, static = suite.step, suite.dynamic, suite.static
local box, ball, under = suite.box, suite.ball, kit.under
local G, ZERO, X, Y, Z = suite.G, suite.ZERO, kit.X, kit.Y, kit.Z

case("a cup of hulls weighs as its mesh, and is hollow to rays", function(world)
	local cup = dynamic(kit.cup("hulls"), ZERO)
	local mesh = dynamic(kit.cup("mesh"), X * 5)
	near(cup.body.mass, 1000 * kit.CUP_VOLUME, 0.1)
	near(cup.body.volume, kit.CUP_VOLUME, 1e-4)
	near(cup.body.centerOfMass, Y * (0.5 - 0.7 * 0.7 * 0.85 * 0.575) / kit.CUP_VOLUME, 1e-4)
	near(cup.body.inertia, mesh.body.inertia, 0.1)
	-- The parts only come near the surface: a third of the wall's thickness is allowed.
	near(world:raycastDistance(Y * 2, -Y, 5), 1.85, 0.05, "the bottom, from inside")
	near(world:raycastDistance(vec(0.42, 2, 0), -Y, 5), 1, 0.05, "the rim")
	for _, side in { X, -X, Z, -Z } do
		near(world:raycastDistance(Y * 0.6, side, 2), 0.35, 0.05, "a wall, from inside")
		near(world:raycastDistance(Y * 0.6 + side * 2, -side, 3), 1.5, 0.05, "a wall, from outside")
	end
	equals(world:overlapSphere(Y * 0.6, 0.25), {})
	equals(#world:raycastAll(vec(-2, 0.1, 0), X, 4), 1, "one hit for the one collider")
end)

for _, ground in kit.grounds do
	case(`a cup falls on a {ground[1]} floor, holds a ball and sleeps`, function(world)
		world.gravity = -Y * G
		static(ground[2](), ZERO)
		local cup = dynamic(kit.cup("hulls"), Y * 2)
		local load = dynamic(ball(0.2, { rollingFriction = 0.1 }), Y * 4)
		step(240)
		near(cup.position, ZERO, 0.02)
		near(cup.up, Y, 0.01)
		near(load.position.y, 0.35, 0.05)
		holds(cup.body.sleeping and load.body.sleeping, "asleep")
	end)
end

case("a fast cup does not pass through a mesh floor, nor a ball through a moving cup", function()
	static(kit.sheet(60), ZERO)
	local cup = dynamic(kit.cup("hulls"), Y * 8, { velocity = Y * -300 })
	local carrier = dynamic(kit.cup("hulls"), vec(9, 3, 0), { velocity = X * 2 })
	local load = dynamic(ball(0.2), vec(9, 3.6, 0))
	step(60)
	holds(cup.body.centerOfMass.y > 0.3, "above the floor")
	under((carrier:toLocal(load.position) - Y * 0.6):length(), 0.3, "the ball's way from the middle")
end)

case("hulls of a single surface are hollow too", function(world)
	world.gravity = -Y * G
	local vertices = {}
	for corner = 0, 7 do
		table.insert(vertices, vec(corner // 4 - 0.5, corner // 2 % 2 * 0.5, corner % 2 * 0.6 - 0.3))
	end
	local triangles = {}
	for _, quad in { { 0, 1, 3, 2 }, { 4, 6, 7, 5 }, { 0, 4, 5, 1 }, { 0, 2, 6, 4 }, { 1, 5, 7, 3 } } do
		table.insert(triangles, { quad[1], quad[2], quad[3] })
		table.insert(triangles, { quad[1], quad[3], quad[4] })
	end
	static({ shape = "hulls", vertices = vertices, triangles = triangles }, ZERO)
	local load = dynamic(ball(0.05), Y)
	step(60)
	near(load.position, Y * 0.05, 0.002)
	near(world:raycastDistance(Y * 0.3, X, 2), 0.5, 0.002)
end)

case("a fine hull weighs as its shape, and a box rests on a wide, gentle one", function(world)
	local lens, dome = {}, { vec(0, -9, 0) }
	for i = 0, 63 do
		for j = 0, 32 do
			local around, down = i * math.pi / 32, j * math.pi / 32
			local radius = math.sin(down)
			table.insert(lens, vec(radius * math.cos(around), 0.2 * math.cos(down), radius * math.sin(around)))
		end
	end
	local mass = 1000 * 4 / 3 * math.pi * 0.2
	near(dynamic({ shape = "hull", points = lens }, X * 50).body.mass, mass, 0.005 * mass)

	for x = -20, 20, 2 do
		for z = -20, 20, 2 do
			table.insert(dome, vec(x, -(x * x + z * z) / 2000, z))
		end
	end
	world.gravity = -Y * G
	static({ shape = "hull", points = dome }, ZERO)
	local crate = dynamic(box(0.5, 0.5, 0.5), vec(3, 0.3, 1))
	step(120)
	near(crate.position.y, 0.25 - (0.01 + 0.002) / 2, 0.001, "halfway between the corners of its facet")
	holds(crate.body.sleeping, "asleep")
end)

case("hulls come from a file", function()
	local file = "../world/models/bracket.obj"
	local split = dynamic({ shape = "hulls", file = file, scale = 2 }, ZERO)
	local whole = dynamic({ shape = "mesh", file = file }, X * 20)
	near(split.body.mass / whole.body.mass, 8, 1e-3)
end)

case("hulls may be a sensor, but not a cast's shape", function(world)
	local gate = kit.ear({ collider = kit.cup("hulls", { sensor = true }) })
	dynamic(ball(0.1), Y * 0.8, { velocity = -Y })
	step(20)
	equals(#gate.state.entered, 0, "in the hollow")
	step(20)
	equals(#gate.state.entered, 1, "in the bottom")
	throws("RangeError", function()
		world:shapecast(kit.cup("hulls"), X * 9, Y, 5)
	end, "convex")
end)

for _, shape in { "hull", "hulls", "mesh" } do
	case(`a {shape} is scaled by a number or a vector, and mirrored`, function(world)
		for _, scale in { 2, vec(2, 3, 0.5), vec(-2, 3, 0.5) } do
			local size = vector.abs(vector.one * scale)
			local thing = dynamic(kit.cube(shape, { scale = scale, position = X }), ZERO)
			local mass, square = 1000 * size.x * size.y * size.z, size * size
			near(thing.body.mass, mass, 1e-4 * mass)
			near(thing.body.centerOfMass, X, 1e-4, "its position is not scaled")
			near(thing.body.inertia, (vector.one * size:dot(size) - square) * mass / 12, 1e-3 * mass)
			local hit = world:raycast(vec(1.1, 5, 0.1), -Y, 9)
			near(hit.point.y, size.y / 2, 0.005)
			near(hit.normal, Y, 1e-3)
			local least, greatest = thing:bounds()
			near(least, X - size / 2, 0.005)
			near(greatest, X + size / 2, 0.005)
			thing:destroy()
		end
	end)
end

case("a mirrored cup opens downwards, and scale comes before rotation", function(world)
	static(kit.cup("hulls", { scale = vec(1, -1, 1) }), ZERO)
	near(world:raycastDistance(Y * -2, Y, 5), 1.85, 0.05)
	local bar = static(kit.cube("hull", { scale = vec(4, 1, 1), rotation = { roll = math.pi / 2 } }), X * 9)
	near(select(2, bar:bounds()), vec(9.5, 2, 0.5), 1e-3)
end)

case("what cannot be scaled or split is refused", function()
	local function refused(collider, advice)
		throws("any", function()
			dynamic(collider, ZERO)
		end, advice)
	end
	refused(box(1, 1, 1, { scale = 2 }), "scale")
	refused(kit.cube("hull", { scale = 0 }), "scale")
	refused(kit.cube("mesh", { scale = vec(1, 0, 1) }), "scale")
	refused({ shape = "hulls" }, "file")
	refused({ shape = "hulls", points = { ZERO, X, Y, Z } }, "points")
end)

return { test = suite.test }

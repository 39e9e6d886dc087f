-- Hulls, meshes and heightfields, inline and from OBJ, glTF and GLB files.

local suite = require("../support/suite")
local case, near, equals, holds = suite.case, suite.near, suite.equals, suite.holds
local step, dynamic, static, floor = suite.step, suite.dynamic, suite.static, suite.floor
local box, ball, listener = suite.box, suite.ball, suite.listener
local G, DOWN = suite.G, suite.DOWN

local function heightAt(world, x, z)
	local hit = world:raycast({ x, 50, z }, DOWN, 100)
	return if hit then hit.point.y else -99
end

-- Level ground, 40 m square, in cells of 1 m.
local function tiled(shape)
	local heights, vertices, triangles = {}, {}, {}
	for row = 0, 40 do
		heights[row + 1] = table.create(41, 0)
		for column = 0, 40 do
			local at = #vertices
			table.insert(vertices, vec(column - 20, 0, row - 20))
			if row < 40 and column < 40 then
				table.insert(triangles, { at, at + 41, at + 1 })
				table.insert(triangles, { at + 1, at + 41, at + 42 })
			end
		end
	end
	return if shape == "mesh"
		then { shape = shape, vertices = vertices, triangles = triangles, friction = 0 }
		else { shape = shape, heights = heights, size = { 40, 1, 40 }, friction = 0 }
end

for _, ground in { "mesh", "heightfield" } do
	case(`bodies slide over the seams of a {ground}, in one long touch`, function(world)
		world.gravity = vec(0, -G, 0)
		static(tiled(ground), nil, { name = "ground" })
		local sliders, velocity = {}, vec(10, 0, 1.3)
		local log = { shape = "capsule", radius = 0.4, height = 2, rotation = { roll = "90deg" } }
		for index, shape in { box(0.8, 0.8, 0.8), ball(0.4), log, { shape = "cylinder", radius = 0.6, height = 0.8 } } do
			local start = { -16, 0.4, index * 4 - 16 }
			sliders[index] = {
				listener({
					name = shape.shape,
					position = start,
					collider = shape,
					rigidbody = { velocity = velocity },
				}),
			}
		end
		step(180)
		for _, slider in sliders do
			near(slider[1].body.velocity, velocity, 0.1, slider[1].name)
			near(slider[1].position.y, 0.4, 0.01, slider[1].name)
			equals(tostring(slider[2]), "hit:ground", slider[1].name)
		end
	end)

	case(`a {ground} stops a long fall and a shell`, function(world)
		world.gravity = vec(0, -G, 0)
		static(tiled(ground))
		local crate = dynamic(box(0.3, 0.3, 0.3), { 0, 5, 0 }, { velocity = { 0, -50, 0 } })
		local shell = dynamic(ball(0.05), { 3, 20, 3 }, { ccd = true, velocity = { 0, -900, 0 } })
		step(120)
		holds(crate.position.y > 0.1 and shell.position.y > 0.03, `{crate.position} and {shell.position}`)
	end)
end

case("a heightfield's rows run along Z, centred and scaled by size", function(world)
	static({ shape = "heightfield", heights = { { 0, 1, 2 }, { 4, 5, 6 } }, size = { 20, 0.5, 8 } }, { 100, 1, 0 })
	for _, spot in { vec(-9.9, 0, -3.9), vec(9, 0, -3), vec(0, 0, 0), vec(-4, 0, 3.9) } do
		near(heightAt(world, 100 + spot.x, spot.z), 1 + 0.5 * (3 + spot.x / 10 + spot.z / 2), 1e-3)
	end
	near(world:raycast({ 101, 50, 1 }, DOWN, 100).normal, vec(-0.05, 1, -0.25):normalized(), 1e-4)
	equals(heightAt(world, 110.1, 0), -99)
end)

case("a mesh is solid from either side", function(world)
	world.gravity = vec(0, -G, 0)
	static({ shape = "mesh", vertices = { { -9, 0, -9 }, { 9, 0, -9 }, { 0, 0, 9 } }, triangles = { { 0, 1, 2 } } })
	near(world:raycast({ 0, 5, 0 }, DOWN, 9).normal, -DOWN, 1e-5)
	near(world:raycast({ 0, -5, 0 }, -DOWN, 9).normal, DOWN, 1e-5)
	local crate = dynamic(box(1, 1, 1), { 0, 1, 0 })
	step(60)
	near(crate.position.y, 0.5, 0.01)
end)

for _, shape in { "hull", "mesh" } do
	case(`an OBJ cube of quads, as a dynamic {shape}`, function(world)
		floor()
		local cube = dynamic({ shape = shape, file = "models/cube.obj" }, { 0, 1.5, 0 })
		near(cube.body.mass, 8000, 1)
		near(cube.body.inertia, vector.one * 8000 * 8 / 12, 2)
		step(60)
		near(heightAt(world, 0.9, -0.8), 2, 0.01)
		near(heightAt(world, -0.9, 0.8), 2, 0.01)
	end)
end

case("negative OBJ indices, several objects and a concave face", function(world)
	static({ shape = "mesh", file = "models\\steps.obj" })
	near(heightAt(world, 0.9, 0.2), 1, 1e-4)
	near(heightAt(world, 0.2, 0.9), 1, 1e-4)
	near(heightAt(world, 3.8, 0.5), 2, 1e-4)
	near(heightAt(world, 2.5, 1.8), 2, 1e-4)
	equals(heightAt(world, 3.2, 1.2), -99, "the notch of the L is open")
end)

case("concave faces keep their winding, so a closed model weighs what it encloses", function()
	local body = dynamic({ shape = "mesh", file = "models/bracket.obj" }).body
	near(body.mass, 3000, 0.1)
	near(body.centerOfMass, vec(5 / 6, 5 / 6, 0.5), 1e-4)
end)

-- One mesh of two primitives: a unit square at y = 0 and, with no indices, a triangle at y = 0.5 from x = 2.
for _, file in { "tiles.gltf", "linked.gltf", "tiles.glb" } do
	case(`node transforms and primitives of {file}`, function(world)
		static({ shape = "mesh", file = `models/{file}` })
		for _, point in { vec(0.2, 0, 0.9), vec(0.9, 0, 0.2), vec(2.2, 0.5, 0.2) } do
			local nested = vec(10, 1, 0) + quat.euler(math.pi / 2, 0, 0) * (vec(1, 0, 0) + point * 2)
			near(heightAt(world, nested.x, nested.z), nested.y, 1e-4, "child of a turned node")
			near(heightAt(world, -10 - point.x, point.z), 3 + point.y, 1e-4, "mirrored by a matrix")
		end
		equals(heightAt(world, 0.5, 0.4), -99, "a node outside the scene")
	end)
end

-- Three bottomless posts, 1 m square and 2, 3 and 4 m tall, packed by `gltfpack -cc -mi`.
case("a quantised, instanced and meshopt-compressed model", function(world)
	local posts = dynamic({ shape = "mesh", file = "models/posts.glb" }, { 0, 0, 0 })
	for index, height in { 2, 3, 4 } do
		near(heightAt(world, 3 * index - 6 + 0.1, 0.2), height, 1e-3)
	end
	near(posts.body.mass, 9000, 5)
end)

case("an untidy OBJ cup, wound at random, weighs what it would with a lid", function(world)
	local body = dynamic({ shape = "mesh", file = "models/cup.obj" }, { 0, 0, 0 }).body
	near(body.mass, 6000, 0.1)
	near(body.centerOfMass, vec(0.5, 1, 1.5), 1e-4)
	near(body.inertia, vec(13, 10, 5) * 500, 1)
	near(heightAt(world, 0.3, 1), 0, 1e-4, "the polyline round the rim is no lid")
end)

case("a flat mesh weighs as a plate 1 cm thick", function()
	local vertices = { { 0, 0, 0 }, { 2, 0, 0 }, { 0, 0, 3 } }
	near(dynamic({ shape = "mesh", vertices = vertices, triangles = { { 0, 1, 2 } } }).body.mass, 30, 1e-3)
end)

return { test = suite.test }

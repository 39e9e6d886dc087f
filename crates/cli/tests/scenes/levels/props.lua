-- Meshes as bodies come to rest on each kind of floor, be they round or flat.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, step, dynamic = suite.case, suite.near, suite.step, suite.dynamic

-- A closed cylinder about Y, three radii long.
local function can(radius, sides)
	local vertices, triangles = { vec(0, -1.5 * radius, 0), vec(0, 1.5 * radius, 0) }, {}
	for side = 0, sides - 1 do
		local angle = 2 * math.pi * side / sides
		for _, y in { -1.5, 1.5 } do
			table.insert(vertices, vec(math.cos(angle), y, math.sin(angle)) * radius)
		end
		local p, q = 2 + 2 * side, 2 + 2 * ((side + 1) % sides)
		for _, triangle in { { p, p + 1, q }, { q, p + 1, q + 1 }, { 0, p, q }, { 1, q + 1, p + 1 } } do
			table.insert(triangles, triangle)
		end
	end
	return { shape = "mesh", vertices = vertices, triangles = triangles }
end

for _, kind in kit.FLOORS do
	case(`a can that is a mesh lies on a {kind} floor`, function(world)
		world.gravity = suite.DOWN * suite.G
		kit.floor(kind, 16, 4)
		local cans = {}
		for i, radius in { 0.015, 0.033, 0.1, 0.3 } do
			cans[i] = dynamic(can(radius, 32), vec(2, radius + 0.1, 4 * i - 10), {}, { rotation = { pitch = math.pi / 2 } })
		end
		step(360)
		for i, each in cans do
			near(each:bounds().y, 0, 0.001, `can {i}`)
			near(each.body.velocity, suite.ZERO, 0.01, `can {i}`)
		end
	end)

	case(`a sheet with no thickness lands on a {kind} floor`, function(world)
		world.gravity = suite.DOWN * suite.G
		kit.floor(kind, 16, 4)
		local sheets = {}
		for i = 0, 7 do
			local collider = if i % 2 == 0 then kit.grid(0.5, 1) else suite.box(0.5, 1e-4, 0.5)
			sheets[i + 1] = dynamic(collider, vec(0.7, 1, 1.5 * i - 5), {}, { rotation = quat.euler(i, 0.2 * (i // 2), 0) })
		end
		step(180)
		for i, sheet in sheets do
			near(sheet.position.y, 0, 0.001, `sheet {i}`)
		end
	end)
end

case("mesh cubes stack when turned against each other", function()
	suite.floor()
	local cubes, cube = {}, kit.addBox({ shape = "mesh", vertices = {}, triangles = {} }, vector.zero, vector.one)
	for i = 1, 3 do
		cubes[i] = dynamic(cube, vec(0, 1.002 * i - 0.501, 0), {}, { rotation = { yaw = 0.78 * i } })
	end
	step(180)
	near(cubes[3].position, vec(0, 2.5, 0), 0.005)
end)

return { test = suite.test }

-- Casts of shapes that rest a little way into the ground.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, box, static = suite.case, suite.near, suite.box, suite.static
local X, Y = kit.X, kit.Y

local floors = {
	tiles = function()
		for i = -2, 8 do
			static(box(1, 1, 4), X * i - Y * 0.5)
		end
	end,
}
for _, ground in kit.grounds do
	floors[ground[1]] = function()
		static(ground[2](), Y * 0)
	end
end

for name, lay in sortedPairs(floors) do
	case(`a cast along {name} meets a wall, a ramp and a ceiling, and no seam`, function(world)
		lay()
		for _, shape in { box(0.6, 0.6, 0.6), suite.ball(0.3) } do
			for _, depth in { 1e-4, 0.01 } do
				local start = vec(-1.1, 0.3 - depth, 0.7)
				suite.equals(world:shapecast(shape, start, X, 8), nil)

				local wall = static(box(1, 2, 4), X * 5.5 + Y)
				local hit = world:shapecast(shape, start, X, 8)
				near(hit.distance, 5 + 1.1 - 0.3, 1e-4)
				near(hit.normal, -X, 1e-3)
				wall:destroy()

				local foot = { vec(5, 0, -2), vec(5, 0, 2), vec(7, 2, 0) }
				local ramp = static({ shape = "mesh", vertices = foot, triangles = { { 0, 1, 2 } } }, Y * 0)
				near(world:shapecast(shape, start, X, 8).normal, (Y - X):normalized(), 1e-3)
				ramp:destroy()

				local ceiling = static(box(40, 1, 4), Y * 2.5)
				near(world:shapecast(shape, start, Y, 8).distance, 2 - 0.6 + depth, 1e-4)
				ceiling:destroy()
				near(world:shapecast(shape, start, -Y, 8).distance, 0, 1e-4, "into the floor")
			end
		end
	end)
end

case("a cast of an upright shape along a slope, or along a wall of the same mesh, meets no seam", function(world)
	local vertices, triangles = {}, {}
	for i = 0, 10 do
		local foot = vec(i, i / 10, 0)
		table.move({ foot + vec(0, 0, 4), foot, foot + Y * 2 }, 1, 3, #vertices + 1, vertices)
		for a = 3 * i - 3, if i > 0 then 3 * i - 2 else -4 do
			table.move({ { a, a + 3, a + 1 }, { a + 1, a + 3, a + 4 } }, 1, 2, #triangles + 1, triangles)
		end
	end
	static({ shape = "mesh", vertices = vertices, triangles = triangles }, Y * 0)
	for _, shape in { box(0.6, 0.6, 0.6), { shape = "cylinder", radius = 0.3, height = 0.6 } } do
		for _, z in { 0.299, 2 } do
			for x = 4.5, 5.5, 0.07 do
				local start = vec(x, (x + 0.3) / 10 + 0.3 - 0.005, z)
				suite.equals(world:shapecast(shape, start, vec(10, 1, 0), 3), nil)
				suite.equals(world:shapecast(shape, start, -vec(10, 1, 0), 3), nil)
			end
		end
	end
end)

return { test = suite.test }

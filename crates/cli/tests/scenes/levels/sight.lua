-- Every query and sensor sees every collider, as exactly on a 2 km floor as on a small one.

local suite = require("../support/suite")
local kit = require("./kit")
local case, near, equals, step, static = suite.case, suite.near, suite.equals, suite.step, suite.static
local DOWN = suite.DOWN

local function convexShapes()
	local convex = {}
	for _, shape in kit.shapes(0.6) do
		if #shape.collider == 1 and shape.collider[1].shape ~= "mesh" then
			table.insert(convex, shape)
		end
	end
	return convex
end

-- Floors whose top is at y = 0.
local function eachFloor(side, visit)
	for _, kind in kit.FLOORS do
		visit(kind, kit.floor(kind, side, 4))
	end
	local slab = kit.addBox({ vertices = {}, triangles = {} }, vec(0, -0.5, 0), vec(side, 1, side))
	visit("hull", static({ shape = "hull", points = slab.vertices }))
	visit("cylinder", static({ shape = "cylinder", radius = side / 2, height = 1 }, { 0, -0.5, 0 }))
end

for _, side in { 8, 2000 } do
	case(`casts and overlaps on a {side} m floor`, function(world)
		eachFloor(side, function(kind, floor)
			for round = 1, 12 do
				-- Some fall on the lines between cells.
				local at = vec(math.random(-1, 1) / 4, 0, if round % 2 == 0 then 0 else math.random() / 4) * side
				local ray = world:raycast(at + vec(0, 3, 0), DOWN, 9)
				near(ray.distance, 3, 1e-4, `a ray on a {kind}`)
				near(ray.normal, -DOWN, 1e-3, `a ray on a {kind}`)
				for _, shape in convexShapes() do
					local collider, what = shape.collider[1], `a {shape.name} on a {kind}`
					local hit = world:shapecast(collider, at + vec(0, 3, 0), DOWN, 9)
					near(hit.distance, 3 - shape.height, 1e-4, what)
					near(hit.normal, -DOWN, 1e-3, what)
					near(hit.point.y, 0, 1e-4, what)
					equals(#world:overlap(collider, at + vec(0, shape.height + 2e-4, 0)), 0, what)
					equals(#world:overlap(collider, at + vec(0, shape.height - 2e-4, 0)) > 0, true, what)
					equals(world:shapecast(collider, at + vec(0, shape.height + 2e-4, 0), vec(1, 0, 0.3), side), nil, what)
				end
			end
			floor:destroy()
		end)
	end)
end

case("no slanted ray slips between triangles", function(world)
	local function hills(x, z)
		return math.sin(x) * math.cos(z) / 2
	end
	for _, make in { kit.grid, kit.field } do
		local ground, missed = static(make(40, 40, hills), { 3.3, 0, -7.7 }, { rotation = { yaw = 0.3 } }), 0
		for _ = 1, 3000 do
			local x, z = math.random(-19, 19), math.random(-19, 19)
			local corner = ground:toWorld(vec(x, hills(x, z), z))
			local direction = vec(math.random() - 0.5, -1, math.random() - 0.5):normalized()
			local distance = world:raycastDistance(corner - direction * 5, direction, 9)
			missed += if distance and math.abs(distance - 5) < 1e-3 then 0 else 1
		end
		equals(missed, 0)
		ground:destroy()
	end
end)

-- From its middle to where it is solid.
local function reachOut(shape)
	return if shape.name == "dumbbell" then 0.18 else 0
end

case("a sensor of any shape notices any shape", function()
	local shapes = kit.shapes(0.6)
	table.insert(shapes, { name = "heightfield", height = 0, collider = { kit.field(0.6, 2) } })
	for _, sensor in shapes do
		for _, solid in shapes do
			local gate, heard = suite.listener({ collider = kit.coated(sensor, { sensor = true }) })
			local visitor = suite.dynamic(solid.collider, { 0, 2, 0 }, { kind = "kinematic" }, { name = "it" })
			visitor.rotation = quat.euler(0, 0.2, 0)
			step()
			visitor:teleport(vec(reachOut(sensor) - reachOut(solid) + 0.05, sensor.height, 0))
			step(2)
			equals(tostring(heard), "in:it", `a {sensor.name} and a {solid.name}`)
			gate:destroy()
			visitor:destroy()
		end
	end
end)

case("a long ray is exact on a small ball", function(world)
	local radius = 0.005
	static(suite.ball(radius), vec(0, 0, 0))
	for _, share in { 0, 0.6, 0.99, 1.01, 2 } do
		local hit = world:raycast(vec(share * radius, 100, 0), DOWN, 200)
		equals(hit ~= nil, share < 1, `{share} of the radius aside`)
		if hit then
			near(hit.normal, vec(share, math.sqrt(1 - share * share), 0), 1e-4)
		end
	end
end)

return { test = suite.test }

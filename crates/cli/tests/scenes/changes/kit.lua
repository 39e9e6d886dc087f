-- The parts that the scenes of this folder share.

local suite = require("../support/suite")

local kit = { X = vec(1, 0, 0), Y = vec(0, 1, 0), Z = vec(0, 0, 1) }

function kit.crate(position, rigidbody, extra)
	return suite.dynamic(suite.box(1, 1, 1), position, rigidbody, extra)
end

function kit.car(position)
	local wheels = {}
	for i, name in { "fl", "fr", "rl", "rr" } do
		local at = vec(if i % 2 == 1 then -0.8 else 0.8, 0, if i <= 2 then -1.4 else 1.4)
		wheels[i] = { name = name, position = at, wheel = { radius = 0.3 } }
	end
	return suite.dynamic(suite.box(1.8, 0.2, 4), position or vec(0, 0.49, 0), { mass = 1000 }, {
		name = "car",
		vehicle = { driveWheels = { "rl", "rr" }, steerWheels = { "fl", "fr" }, motorTorque = 600, brakeTorque = 1500 },
		children = wheels,
	})
end

-- A character 1.8 m tall, whose feet are at the origin.
function kit.hero(children)
	local capsule = { shape = "capsule", radius = 0.3, height = 1.8, density = 170 }
	return suite.spawn({
		name = "hero",
		position = { 0, 0.91, 0 },
		collider = capsule,
		character = {},
		children = children,
	})
end

function kit.walk(hero, velocity, ticks)
	for _ = 1, ticks do
		hero.character:move(velocity - kit.Y * 2)
		suite.step()
	end
end

-- The height of the highest solid thing over a point, or nil.
function kit.top(world, x, z)
	local hit = world:raycast(vec(x, 50, z or 0), suite.DOWN, 100)
	return hit and hit.point.y
end

-- Empties what `suite.listen` has noted.
function kit.forget(heard)
	for _ = 1, #heard do
		table.remove(heard)
	end
end

return kit

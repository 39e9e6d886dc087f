-- Collider names, materials and triangle numbers on hits and contacts, and what a character stands on.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, equals, holds, throws = suite.case, suite.near, suite.equals, suite.holds, suite.throws
local step, spawn, dynamic, static, floor = suite.step, suite.spawn, suite.dynamic, suite.static, suite.floor
local box, ball = suite.box, suite.ball
local G, ZERO, X, Y, Z = suite.G, suite.ZERO, kit.X, kit.Y, kit.Z

local function pair()
	return static({
		box(2, 1, 2, { name = "Left Half", material = "ice", position = vec(-1, -0.5, 0) }),
		box(2, 1, 2, { name = "right", material = "mud", position = vec(1, -0.5, 0) }),
		box(2, 1, 2, { position = vec(3, -0.5, 0) }),
	}, ZERO)
end

local function words(hit)
	return hit and `{hit.collider} {hit.material} {hit.triangle}`
end

case("every cast names the collider that it met", function(world)
	pair()
	for x, wanted in { [-1] = "Left Half ice nil", [1] = "right mud nil", [3] = "nil nil nil" } do
		equals(words(world:raycast(vec(x, 2, 0), -Y, 5)), wanted)
		equals(words(world:raycastAll(vec(x, 2, 0), -Y, 5)[1]), wanted)
		equals(words(world:shapecast(ball(0.2), vec(x, 2, 0), -Y, 5)), wanted)
	end
end)

case("a rider's collider has its own name", function(world)
	local arm = { name = "arm", position = X * 2, collider = ball(0.5, { name = "hand", material = "skin" }) }
	local body = dynamic(ball(0.5, { name = "torso" }), ZERO, {}, { children = { arm } })
	local hit = world:raycast(vec(2, 2, 0), -Y, 5)
	equals(words(hit), "hand skin nil")
	holds(hit.entity == body and hit.part == body:find("arm"))
end)

case("a contact names the other's collider", function()
	floor()
	pair():teleport(Y * 2)
	local collider = ball(0.2, { name = "shell", material = "rubber" })
	local dropped, heard = suite.listener({ position = vec(1, 2.5, 0), collider = collider, rigidbody = {} })
	step(30)
	equals(words(heard.contacts[1]), "right mud nil")
	local touch = dropped.body:contacts()[1]
	equals(words(touch), "right mud nil")
	equals(words(touch.other.body:contacts()[1]), "shell rubber nil")
end)

case("a contact follows a body from one collider to the next", function(world)
	world.gravity = -Y * G
	pair()
	local puck = dynamic(box(0.2, 0.2, 0.2, { friction = 0 }), vec(-1, 0.1, 0), { velocity = X * 2 })
	step(10)
	equals(puck.body:contacts()[1].material, "ice")
	step(50)
	equals(puck.body:contacts()[1].material, "mud")
end)

case("triangles count as given, whatever their winding, with repeated and empty ones", function(world)
	local vertices, triangles = {}, { { 0, 0, 1 } }
	for i = 0, 39 do
		for _, corner in { ZERO, X, Z } do
			table.insert(vertices, X * i + corner)
		end
		local triangle = { 3 * i, 3 * i + 1 + i % 2, 3 * i + 2 - i % 2 }
		table.insert(triangles, triangle)
		if i == 0 then
			table.insert(triangles, triangle)
		end
	end
	for _, scale in { 1, -1 } do
		local strip = static({ shape = "mesh", vertices = vertices, triangles = triangles, scale = scale }, ZERO)
		for i = 1, 39, 2 do
			local over = vec(i + 0.3, 0, 0.3) * scale
			equals(world:raycast(over + Y, -Y, 2).triangle, i + 2, "from above")
			equals(world:raycast(over - Y, Y, 2).triangle, i + 2, "from below")
			equals(world:raycastAll(over + Y, -Y, 2)[1].triangle, i + 2, "raycastAll")
			equals(world:shapecast(ball(0.05), over + Y, -Y, 2).triangle, i + 2, "shapecast")
		end
		strip:destroy()
	end
end)

case("only a mesh has triangles", function(world)
	for _, collider in { kit.cube("hull"), kit.cube("hulls"), kit.grounds[3][2]() } do
		local thing = static(collider, ZERO)
		equals(world:raycast(vec(0.1, 2, 0.2), -Y, 5).triangle, nil, collider.shape)
		thing:destroy()
	end
end)

case("a wheel and a character read the ground's words", function(world)
	world.gravity = -Y * G
	static(kit.sheet(40, { name = "road", material = "tar" }), ZERO)
	local _, wheels = kit.car(X * 8)
	local hero, walk = kit.person(X * -8)
	walk(ZERO, 20)
	equals(words(wheels[1].contact), "road tar 0")
	equals(words(hero.character.ground), "road tar 1")
end)

case("ground is what a character stands on, and nil in the air", function()
	local ground = pair()
	local hero, walk = kit.person(vec(-1, 0.5, 0))
	equals(hero.character.ground, nil)
	walk(ZERO, 30)
	local hit = hero.character.ground
	holds(hit.entity == ground and hit.part == ground)
	near(hit.point, -X, 0.005)
	near(hit.normal, Y, 1e-3)
	equals(hit.distance, 0)
	equals(hit.material, "ice")
	walk(X * 4, 30)
	equals(hero.character.ground.material, "mud")
	walk(ZERO, 5, 4)
	equals(hero.character.ground, nil)
end)

case("ground is the floor, not the wall that it leans on", function()
	local ground = floor()
	static(box(1, 4, 4), vec(1.5, 2, 0))
	local hero, walk = kit.person(ZERO)
	walk(X * 3, 40)
	equals(hero.character.ground.entity, ground)
	near(hero.character.ground.normal, Y, 1e-3)
end)

case("ground on a slope, and on a rider that is then destroyed", function()
	local tilt = quat.euler(0, 0, 0.4)
	local deck = { name = "deck", rotation = tilt, collider = box(8, 0.2, 8) }
	local ship = spawn({ rigidbody = { kind = "kinematic" }, children = { deck } })
	local hero, walk = kit.person(Y * 0.3)
	walk(ZERO, 30)
	local hit = hero.character.ground
	holds(hit.entity == ship and hit.part == ship:find("deck"))
	near(hit.normal, tilt * Y, 2e-3)
	near(hit.point:dot(tilt * Y), 0.1, 0.005, "on the surface")
	hit.part:destroy()
	holds(hero.character.ground == nil or hero.character.ground.part, "reading it does not throw")
	walk(ZERO, 1)
	equals(hero.character.ground, nil)
end)

case("a name and a material are text", function()
	for _, key in { "name", "material" } do
		throws("any", function()
			static(ball(1, { [key] = { 1 } }), ZERO)
		end, key)
	end
end)

return { test = suite.test }

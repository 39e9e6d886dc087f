-- One-way colliders are solid only to what comes from their side.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, equals, holds, throws = suite.case, suite.near, suite.equals, suite.holds, suite.throws
local step, spawn, dynamic, static, floor = suite.step, suite.spawn, suite.dynamic, suite.static, suite.floor
local box, ball, under, most, with = suite.box, suite.ball, kit.under, kit.most, kit.with
local G, DT, ZERO, X, Y, Z = suite.G, suite.DT, suite.ZERO, kit.X, kit.Y, kit.Z

local shapes = {
	{ "box", box(0.5, 0.5, 0.5) },
	{ "ball", ball(0.25) },
	{ "capsule", { shape = "capsule", radius = 0.25, height = 1, rotation = { roll = math.pi / 2 } } },
	{ "mesh cube", kit.cube("mesh", { scale = 0.5 }) },
}

-- One of each shape, in a row along Z.
local function row(y, rigidbody)
	local bodies = {}
	for i, shape in shapes do
		bodies[i] = dynamic(shape[2], vec(3, y, 2 * i - 7), rigidbody, { name = shape[1] })
	end
	return bodies
end

for _, ground in kit.grounds do
	local kind = ground[1]
	local function ledge(world, height)
		world.gravity = -Y * G
		return static(ground[2]({ oneWay = Y }), Y * (height or 0), { name = "ledge" })
	end

	for _, speed in { 0, 10, 300 } do
		case(`a {kind} ledge stops what falls at {speed} m/s`, function(world)
			ledge(world)
			local bodies = row(1.03, { velocity = Y * -speed })
			step(90)
			for _, body in bodies do
				near(body.position.y, 0.25, 0.01, body.name)
			end
		end)
	end

	for _, speed in { 0.5, 10, 300 } do
		case(`a {kind} ledge lets through what rises at {speed} m/s`, function(world)
			ledge(world)
			world.gravity = ZERO
			local bodies = row(-0.5, { velocity = Y * speed })
			step(math.ceil(60 / speed) + 2)
			for _, body in bodies do
				near(body.body.velocity, Y * speed, 1e-3, body.name)
				holds(body.position.y > 0.5, body.name)
			end
		end)
	end

	case(`a full jump lands on a {kind} ledge`, function(world)
		ledge(world)
		local bodies = row(-1, { velocity = Y * math.sqrt(2 * G * 1.4) })
		step(90)
		for _, body in bodies do
			near(body.position.y, 0.25, 0.01, body.name)
		end
	end)

	for _, peak in { -0.1, 0.1, 0.2 } do
		case(`a jump that peaks at {peak} m, part of the way through a {kind} ledge, falls back`, function(world)
			ledge(world)
			local speed = math.sqrt(2 * G * (1 + peak))
			local bodies = row(-1, { velocity = Y * speed })
			step(60)
			for _, body in bodies do
				near(body.body.velocity, Y * (speed - G), 0.01, body.name)
			end
		end)
	end

	case(`a ball rolls and a box slides along a {kind} ledge`, function(world)
		ledge(world)
		local roller = dynamic(ball(0.25), vec(-15, 0.25, 1), { velocity = X * 20, angularVelocity = Z * -80 })
		local sled = dynamic(box(0.5, 0.5, 0.5, { friction = 0 }), vec(-15, 0.25, -1), { velocity = X * 20 })
		step(90)
		near(roller.position, vec(15, 0.25, 1), 0.1)
		near(sled.position, vec(15, 0.25, -1), 0.1)
	end)

	case(`tumbling boxes stay on a {kind} ledge`, function(world)
		ledge(world)
		local dice = {}
		for i = 1, 6 do
			local motion = { velocity = Y * -2 * i, angularVelocity = vec(3 * i, 1, 10 - i) }
			dice[i] = dynamic(box(0.5, 0.5, 0.5), vec(5 * i - 17, 1.5, 0), motion, { rotation = quat.euler(i, i, 0) })
		end
		step(150)
		for i, die in dice do
			holds(die.position.y > 0.2, `box {i} is at {die.position.y}`)
		end
	end)

	case(`a character jumps up through a {kind} ledge and stands on it`, function(world)
		local top = ledge(world, 2)
		floor()
		local hero, walk = kit.person(X * 3)
		walk(ZERO, 10)
		near(walk(ZERO, 80, math.sqrt(2 * G * 1.5)), 1.5, 0.08, "half way")
		near(hero.position.y, 0.91, 0.02, "back on the floor")
		near(walk(ZERO, 80, math.sqrt(2 * G * 2.5)), 2.5, 0.08, "all the way")
		walk(X * 3, 30)
		near(hero.position, vec(4.5, 2.91, 0), 0.02)
		equals(hero.character.ground.entity, top)
	end)

	case(`wheels stand on a {kind} ledge`, function(world)
		ledge(world)
		local car = kit.car(Y * 0.5)
		step(120)
		near(car.position.y, kit.RIDE, 0.01)
	end)

	case(`a chain lies on a {kind} ledge, and is lifted through it`, function(world)
		ledge(world)
		local lying = spawn({ position = Y * 0.5, chain = { count = 10, to = X * 2 } })
		local lifted = spawn({ position = vec(5, -0.5, 0), chain = { count = 10, length = 1 } })
		for _ = 1, 120 do
			lifted.position += Y * DT
			step()
		end
		near(lying.chain:point(10).y, 0.02, 0.01)
		near(lifted.chain:point(10), lifted.position - Y, 0.02)
	end)
end

case("it is not there from the side", function()
	static(box(2, 1, 20, { oneWay = Y }), ZERO)
	for _, speed in { 4, 300 } do
		local bodies = row(0.3, { velocity = X * -speed })
		step(math.ceil(360 / speed))
		for _, body in bodies do
			near(body.body.velocity, X * -speed, 1e-3, `{body.name} at {speed} m/s`)
			body:destroy()
		end
	end
end)

case("a character walks through a ledge at its waist", function()
	floor()
	static(box(2, 0.2, 4, { oneWay = Y }), vec(2, 1, 0))
	local hero, walk = kit.person(ZERO)
	under(walk(X * 4, 60), 0.03, "its feet")
	near(hero.position.x, 4, 0.02)
end)

case("a character that falls at 200 m/s lands", function()
	static(kit.sheet(10, { oneWay = Y }), ZERO)
	local hero, walk = kit.person(Y * 8)
	walk(ZERO, 10, -200)
	near(hero.position.y, 0.91, 0.02)
end)

case("the direction is in the collider's frame, at any length", function()
	local turn = quat.euler(0, 0, -math.pi / 4)
	static(box(20, 0.2, 20, { oneWay = Y * 7, rotation = turn }), ZERO, { rotation = turn })
	local stopped = dynamic(ball(0.25), vec(2, 0, 1), { velocity = X * -4 })
	local passed = dynamic(ball(0.25), vec(-2, 0, -1), { velocity = X * 4 })
	local held, out = kit.person(vec(2, 0, 4)), kit.person(vec(-2, 0, -4))
	for _ = 1, 60 do
		held.character:move(X * -4)
		out.character:move(X * 4)
		step()
	end
	near(stopped.position.x, 0.35, 0.01)
	near(passed.position.x, 2, 0.01)
	near(held.position.x, 0.41, 0.01)
	near(out.position.x, 2, 0.01)
end)

case("a ledge that faces down does not bear wheels", function(world)
	world.gravity = -Y * G
	static(kit.sheet(20, { oneWay = -Y }), ZERO)
	local car = kit.car(ZERO)
	step(30)
	near(car.body.velocity.y, -G / 2, 0.01)
end)

case("a car thrown part of the way through falls back", function(world)
	world.gravity = -Y * G
	static(kit.sheet(20, { oneWay = Y }), ZERO)
	-- At the peak only the tops of the struts are above the ledge.
	local speed = math.sqrt(2 * G * 1.05)
	local car = kit.car(Y * -1.5, {}, { velocity = Y * speed })
	step(60)
	near(car.body.velocity.y, speed - G, 0.01)
end)

case("passing through is no touch and no blow", function()
	static(box(9, 0.2, 9, { oneWay = Y }), ZERO, { name = "ledge" })
	local rising = { position = -Y, collider = ball(0.25), rigidbody = { velocity = Y * 3 } }
	local body, heard = suite.listener(rising)
	local ear = kit.ear(with(rising, { position = X - Y }))
	equals(
		most(40, function()
			return #body.body:contacts()
		end),
		0
	)
	equals(tostring(heard), "")
	equals(#ear.state.hits, 0)
end)

case("a rising lift picks up a crate, and a sinking one passes over it", function()
	floor()
	static(box(0.2, 1, 0.2), Y * 0.5)
	local crate = dynamic(box(0.5, 0.5, 0.5), Y * 1.25)
	local lift = dynamic(box(3, 0.1, 3, { oneWay = Y }), Y * 2, { kind = "kinematic" })
	for tick = 1, 180 do
		lift.position += Y * (if tick <= 90 then -DT else DT)
		step()
		if tick == 90 then
			near(crate.position, Y * 1.25, 0.01, "passed over")
		end
	end
	near(crate.position, Y * 2.3, 0.02, "picked up")
end)

case("a stack, and a light box under a heavy one, stay on it", function(world)
	world.gravity = -Y * G
	static(box(20, 0.2, 20, { oneWay = Y }), Y * -0.1)
	local boxes = { dynamic(box(0.5, 0.5, 0.5), vec(3, 0.25, 0), { mass = 1 }) }
	dynamic(box(0.5, 0.5, 0.5), vec(3, 1.5, 0), { mass = 50 })
	for i = 1, 10 do
		boxes[i + 1] = dynamic(box(0.5, 0.5, 0.5), Y * (0.5 * i - 0.25))
	end
	step(180)
	near(boxes[1].position.y, 0.25, 0.04, "the light box")
	near(boxes[2].position.y, 0.25, 0.01, "the foot of the stack")
end)

case("queries see it from every side", function(world)
	local ledge = static(box(2, 2, 2, { oneWay = Y }), ZERO)
	for _, side in { X, Y, -Y } do
		near(world:raycastDistance(side * 3, -side, 5), 2, 1e-4)
		near(world:shapecast(ball(0.5), side * 3, -side, 5).distance, 1.5, 1e-3)
		equals(world:overlapSphere(side, 0.2), { ledge })
	end
end)

case("a direction of zero is refused", function()
	throws("any", function()
		static(ball(1, { oneWay = ZERO }), ZERO)
	end, "oneWay")
end)

case("a character rides a lift that rises fast", function()
	local lift = dynamic(box(3, 0.1, 3, { oneWay = Y }), Y * -0.05, { kind = "kinematic" })
	local hero, walk = kit.person(ZERO)
	walk(ZERO, 10)
	for _ = 1, 60 do
		lift.position += Y * 4 * DT
		walk(ZERO, 1)
	end
	near(hero.position.y, 4.91, 0.02)
end)

case("what lies on a ledge stays on it when either changes shape", function(world)
	world.gravity = -Y * G
	local ledge = static(box(20, 0.1, 20, { oneWay = Y }), Y * -0.05)
	local crate = dynamic(box(0.5, 0.5, 0.5), vec(3, 0.25, 0))
	local hero, walk = kit.person(ZERO)
	walk(ZERO, 20)
	crate:setCollider(1, { size = { 0.6, 0.6, 0.6 } })
	hero:setCollider(1, { height = 2 })
	walk(ZERO, 40)
	near(crate.position.y, 0.3, 0.01)
	near(hero.position.y, 1.01, 0.02)
	ledge:setCollider(1, { size = { 20, 0.2, 20 } })
	step(40)
	near(crate.position.y, 0.35, 0.01)
end)

for _, ground in kit.grounds do
	case(`a body of two colliders comes through a {ground[1]} ledge as a whole`, function(world)
		world.gravity = -Y * G
		static(ground[2]({ oneWay = Y }), ZERO)
		local function thrown(z, apart, peak)
			local parts = { box(1, 0.5, 1, { position = Y * 0.25 }), box(0.5, 0.5, 0.5, { position = Y * (0.75 + apart) }) }
			local speed = math.sqrt(2 * G * (3 + peak))
			return dynamic(parts, vec(3, -3, z), { velocity = Y * speed }), speed
		end
		local joined, speed = thrown(-4, 0, -0.2)
		local parted, otherSpeed = thrown(-2, 1, -1.2)
		local through = thrown(0, 0, 0.2)
		step(90)
		near(joined.body.velocity.y, speed - 1.5 * G, 0.01, "with its foot in the ledge")
		near(parted.body.velocity.y, otherSpeed - 1.5 * G, 0.01, "with its foot under it")
		near(through.position.y, 0, 0.01, "all through")
	end)
end

case("a table hangs on a ledge that lies between its legs", function(world)
	world.gravity = -Y * G
	static(box(1, 0.1, 4, { oneWay = Y }), Y * -0.05)
	local parts = { box(2, 0.1, 1, { position = Y * 0.05 }) }
	for side = -1, 1, 2 do
		table.insert(parts, box(0.1, 1, 1, { position = vec(0.9 * side, -0.5, 0) }))
	end
	local table = dynamic(parts, Y * 0.3)
	step(60)
	near(table.position.y, 0, 0.01)
end)

case("a character does not hang from a ledge by what it carries", function()
	floor()
	static(box(9, 0.02, 9, { oneWay = Y }), Y * 2.3)
	local hero, walk = kit.person(ZERO, { children = { { position = Y * 1.1, collider = box(0.4, 0.4, 0.4) } } })
	walk(ZERO, 10)
	near(walk(ZERO, 80, math.sqrt(2 * G)), 1, 0.06)
	near(hero.position.y, 0.91, 0.02, "back on the floor")
	walk(ZERO, 80, math.sqrt(2 * G * 2.6))
	near(hero.position.y, 3.22, 0.02, "on the ledge")
end)

return { test = suite.test }

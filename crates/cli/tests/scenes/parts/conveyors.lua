-- Conveyors carry bodies, wheels and characters through friction.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, holds = suite.case, suite.near, suite.holds
local step, dynamic, static, floor = suite.step, suite.dynamic, suite.static, suite.floor
local box, ball, under = suite.box, suite.ball, kit.under
local G, DT, ZERO, X, Y, Z = suite.G, suite.DT, suite.ZERO, kit.X, kit.Y, kit.Z

local function crate(at, extra)
	return dynamic(box(0.5, 0.5, 0.5, extra), (at or ZERO) + Y * 0.25)
end

for _, ground in kit.grounds do
	local kind, make = ground[1], ground[2]
	case(`a {kind} belt speeds a crate up at mu g, then keeps it at its speed`, function(world)
		world.gravity = -Y * G
		local belt, load = static(make({ surfaceVelocity = X * 3 }), ZERO), crate()
		step(18)
		near(load.body.velocity.x, 0.5 * G * 0.3, 0.09)
		step(102)
		near(load.body.velocity, X * 3, 0.01)
		near(load.position, vec(6 - 9 / G, 0.25, 0), 0.06)
		near(belt.position, ZERO, 0)
	end)

	case(`a ball on a {kind} belt rolls back, at 2/7 of its speed`, function(world)
		world.gravity = -Y * G
		static(make({ surfaceVelocity = X * 3.5 }), ZERO)
		local load = dynamic(ball(0.25), Y * 0.25)
		step(90)
		near(load.body.velocity, X, 0.02)
		near(load.body.angularVelocity, Z * 10, 0.2)
	end)

	case(`a {kind} belt carries a character and a braked car`, function(world)
		world.gravity = -Y * G
		static(make({ surfaceVelocity = X * 2 }), ZERO)
		local hero, walk = kit.person(Z * 6)
		local car = kit.car(ZERO)
		car.vehicle.brake = 1
		walk(ZERO, 120)
		near(car.body.velocity, X * 2, 0.03, "the car")
		near(hero.character.velocity, X * 2, 0.02, "standing")
		local from = hero.position
		walk(X * -2, 30)
		near(hero.position, from, 0.02, "walking against it")
	end)
end

for _, speed in { 0.005, 0.03 } do
	case(`a belt at {speed} m/s keeps its load awake`, function()
		floor({ surfaceVelocity = X * speed })
		local low, high = crate(), crate(Y * 0.5)
		local car = kit.car(Z * 8)
		car.vehicle.brake = 1
		step(240)
		near(low.position.x, 4 * speed, 0.2 * speed)
		near(high.position.x, 4 * speed, 0.2 * speed + 0.002, "the crate on top")
		near(car.position.x, 4 * speed, 0.2 * speed, "the car")
	end)
end

case("the velocity is in the collider's frame", function(world)
	world.gravity = -Y * G
	local turn = quat.euler(math.pi / 4, 0, 0)
	static(box(30, 1, 30, { surfaceVelocity = X, rotation = turn }), Y * -0.5, { rotation = turn })
	local load, car = crate(), kit.car(X * 5)
	local hero, walk = kit.person(X * -5)
	car.vehicle.brake = 1
	walk(ZERO, 120)
	near(load.body.velocity, -Z, 0.01)
	near(car.body.velocity, -Z, 0.03)
	near(hero.character.velocity, -Z, 0.01)
end)

case("a belt lifts a crate up a slope", function(world)
	world.gravity = -Y * G
	local tilt = quat.euler(0, 0, 0.3)
	static(box(30, 1, 4, { surfaceVelocity = X }), tilt * Y * -0.5, { rotation = tilt })
	local load = dynamic(box(0.5, 0.2, 0.5), tilt * Y * 0.1, {}, { rotation = tilt })
	step(90)
	near(load.body.velocity, tilt * X, 0.01)
end)

case("only the part along the surface counts", function()
	floor({ surfaceVelocity = vec(1, 5, 0) })
	local load, car = crate(), kit.car(Z * 6)
	local hero, walk = kit.person(Z * -6)
	car.vehicle.brake = 1
	under(walk(ZERO, 120), 0.03, "the character's feet")
	near(hero.character.velocity, X, 0.01)
	near(load.body.velocity, X, 0.01)
	near(load.position.y, 0.25, 0.005)
	near(car.position.y, kit.RIDE, 0.01)
end)

case("with no friction it carries nothing", function()
	floor({ surfaceVelocity = X * 3 })
	local load = crate(ZERO, { friction = 0 })
	step(60)
	near(load.position.x, 0, 1e-3)
end)

case("free wheels spin on a belt, and the car nearly stays", function()
	floor({ surfaceVelocity = Z * 3 })
	local car, wheels = kit.car(ZERO)
	step(120)
	-- The wheels' inertia is that of 2% more mass.
	near(car.body.velocity.z, 3 * 0.02 / 1.02, 0.02)
	near(wheels[1].angularVelocity * 0.3, 3 / 1.02, 0.03)
	near(wheels[1].forwardSlip, 0, 0.01)
end)

case("a moving body's own tread drives it", function()
	floor()
	local tank = dynamic(box(2, 0.4, 1, { surfaceVelocity = -X }), Y * 0.2)
	step(120)
	near(tank.body.velocity, X, 0.01)
end)

case("a belt on a moving platform adds to its motion", function(world)
	world.gravity = -Y * G
	local deck = dynamic(box(20, 1, 20, { surfaceVelocity = X }), Y * -0.5, { kind = "kinematic" })
	local load = crate()
	local hero, walk = kit.person(Z * 3)
	for _ = 1, 60 do
		deck.position += Z * DT
		walk(ZERO, 1)
	end
	near(load.body.velocity, X + Z, 0.01)
	near(hero.character.velocity, X + Z, 0.01)
end)

case("a crate crosses from a belt to still ground and stops; a wall stops a character", function(world)
	world.gravity = -Y * G
	static({
		box(4, 1, 8, { surfaceVelocity = X * 2 }),
		box(4, 1, 8, { position = X * 4 }),
		box(0.2, 4, 2, { position = vec(1, 2, 3) }),
	}, Y * -0.5)
	local load = crate()
	local hero, walk = kit.person(Z * 3)
	walk(ZERO, 180)
	near(load.body.velocity, ZERO, 0.02)
	holds(load.position.x > 2 and load.position.x < 2.25 + 4 / G, `stopped at {load.position.x}`)
	near(hero.position.x, 0.59, 0.01)
end)

case("a bouncing ball is kicked along", function(world)
	static(box(20, 1, 20, { surfaceVelocity = X * 3.5 }), Y * -0.5)
	world.gravity = ZERO
	local load = dynamic(ball(0.1, { restitution = 0.8 }), Y, { velocity = Y * -20 })
	step(10)
	near(load.body.velocity, vec(1, 16, 0), 0.1)
end)

case("a tank turns on tracks that run against each other", function()
	floor()
	local function track(side)
		return box(0.3, 0.5, 2, { position = X * 0.7 * side, surfaceVelocity = Z * -2 * side })
	end
	local tank = dynamic({ track(-1), track(1) }, Y * 0.25, { mass = 100 })
	step(120)
	-- A corner at (x, z) slips by 2 - wx along the track and wz across it, and its friction has no moment when those are as
	-- z is to x. So w is 2x / (x² + z²): 0.84 at the inner corners, and 0.99 at the outer.
	local spin = math.abs(tank.body.angularVelocity.y)
	holds(spin > 0.84 and spin < 0.99, `it turns at {spin}`)
	-- Points are solved in turn, each giving up to μ g over a substep: 2 cm/s.
	near(tank.body.velocity, ZERO, 0.05)
end)

case("a plank across two belts turns", function(world)
	world.gravity = -Y * G
	for side = -1, 1, 2 do
		static(box(0.4, 1, 20, { surfaceVelocity = Z * side }), vec(0.5 * side, -0.5, 0))
	end
	local plank = dynamic(box(3, 0.1, 2), Y * 0.05)
	step(30)
	-- As for the tank: x / (x² + z²) is 0.28 at the inner corners, and 0.47 at the outer.
	local spin = -plank.body.angularVelocity.y
	holds(spin > 0.28 and spin < 0.47, `it turns at {spin}`)
end)

case("a stack crosses between belts of nearly one speed as it stands", function(world)
	world.gravity = -Y * G
	static(box(6, 0.2, 2, { surfaceVelocity = X * 0.5 }), vec(-3, -0.1, 0))
	static(box(10, 0.2, 2, { surfaceVelocity = X * 0.51 }), vec(5, -0.1, 0))
	local stack = {}
	for i = 1, 10 do
		stack[i] = dynamic(box(1, 0.3, 1), vec(-1, 0.3 * i - 0.15, 0), { velocity = X * 0.5 })
	end
	step(300)
	near((stack[10].position - stack[1].position) * vec(1, 0, 1), ZERO, 0.005)
end)

case("a crate in the middle of two opposed belts turns on the spot", function(world)
	world.gravity = -Y * G
	for side = -1, 1, 2 do
		static(box(20, 0.2, 2, { surfaceVelocity = X * side }), vec(0, -0.1, side))
	end
	local load = dynamic(box(1, 0.5, 1), Y * 0.25)
	step(60)
	near(load.position, Y * 0.25, 0.1, "the belts have run 1 m")
	holds(load.body.angularVelocity.y > 0.5, `it turns at {load.body.angularVelocity.y}`)
end)

return { test = suite.test }

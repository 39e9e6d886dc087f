-- Characters push crates alike wherever they stand.

local kit, suite = require("./kit"), require("../support/suite")
local case, step, dynamic, box, near = suite.case, suite.step, suite.dynamic, suite.box, suite.near
local G, X, Y = suite.G, kit.X, kit.Y

local function train(speed)
	local function update(own, dt)
		own.entity.position += X * speed * dt
	end
	local deck = { position = Y * -0.5, collider = box(60, 1, 6), rigidbody = { kind = "kinematic" } }
	suite.puppet(deck, { update = update })
end

local function belt(speed)
	suite.static(box(60, 1, 6, { surfaceVelocity = X * speed }), Y * -0.5)
end

local function raft(speed)
	dynamic(box(60, 1, 6), Y * -0.5, { mass = 1e6, velocity = X * speed, lockPosition = { false, true, false }, lockRotation = { true, true, true } })
end

-- A belt that was faster than the character would carry the crate into it, and it would stop that whatever its mass.
for _, ground in { { "train", train, -3 }, { "belt", belt, -1 }, { "raft", raft, -3 } } do
	for _, speed in { ground[3], 0, 3 } do
		case(`on a {ground[1]} at {speed} m/s it pushes a crate as fast as their masses say`, function(world)
			world.gravity = Y * -G
			ground[2](speed)
			local _, walk = kit.person(suite.ZERO, { rigidbody = { kind = "kinematic", mass = 75 } })
			local crate = dynamic(box(1, 1, 1), vec(1.2, 0.5, 0), { mass = 200, velocity = X * speed })
			walk(suite.ZERO, 20)
			walk(X * 2, 60)
			-- Each step shares out what friction took in the last.
			near(crate.body.velocity.x - speed, 2 - 0.5 * G * suite.DT * (75 + 200) / 75, 0.02)
		end)
	end
end

for _, mass in { 20, 50, 200 } do
	for _, speed in { 4, 6 } do
		case(`two crates of {mass} kg that it runs into a wall at {speed} m/s stay in line`, function()
			suite.floor()
			suite.static(box(1, 2, 12), vec(6, 1, 0))
			local hero, walk = kit.person(suite.ZERO, { rigidbody = { kind = "kinematic", mass = 75 } })
			local crates = {}
			for i = 1, 2 do
				crates[i] = dynamic(box(1, 1, 1), vec(0.3 + 1.2 * i, 0.5, 0), { mass = mass })
			end
			walk(X * speed, 240)
			near(hero.position.x, 3.2, 0.03)
			step(30)
			for i, crate in crates do
				near(crate.position, vec(3 + i, 0.5, 0), 0.03)
			end
		end)
	end
end

local function walledRaft()
	local afloat = { mass = 300, lockPosition = { false, true, false }, lockRotation = { true, true, true } }
	return dynamic({ box(8, 1, 4), box(0.2, 2, 4, { position = vec(1.8, 1.5, 0) }) }, Y * -0.5, afloat)
end

case("a rider that pushes the cargo does not drive its raft", function(world)
	world.gravity = Y * -G
	local deck = walledRaft()
	local _, walk = kit.person(suite.ZERO)
	dynamic(box(1, 1, 1), vec(1.2, 0.5, 0), { mass = 80 })
	walk(X * 2, 120)
	near(deck.body.velocity.x, 0, 0.02)
end)

case("nor one that stands on the cargo and walks into a wall", function(world)
	world.gravity = Y * -G
	local deck = walledRaft()
	dynamic(box(2, 0.2, 2), vec(0.6, 0.1, 0), { mass = 30 })
	local _, walk = kit.person(Y * 0.2)
	walk(X * 2, 120)
	near(deck.body.velocity.x, 0, 0.02)
end)

case("it pushes a crate along a light pallet as it would along the floor", function()
	suite.floor()
	dynamic(box(8, 0.1, 2), Y * 0.05, { mass = 10 })
	local _, walk = kit.person(Y * 0.1, { rigidbody = { kind = "kinematic", mass = 75 } })
	local crate = dynamic(box(1, 1, 1), vec(1, 0.6, 0), { mass = 100 })
	walk(X, 60)
	near(crate.body.velocity.x, 1 - 0.5 * G * suite.DT * (75 + 100) / 75, 0.02)
end)

case("two that push a crate from opposite sides leave it where it is", function()
	suite.floor()
	local crate, heroes = dynamic(box(1, 1, 1), Y * 0.5, { mass = 5 }), {}
	for side = -1, 1, 2 do
		heroes[side] = kit.person(X * side)
	end
	for _ = 1, 120 do
		for side = -1, 1, 2 do
			heroes[side].character:move(X * -5 * side - Y)
		end
		step()
	end
	near(crate.position, Y * 0.5, 0.01)
end)

case("a ball with no restitution does not bounce off one that walks into it", function()
	for phase = 0, 9 do
		local hero = kit.person(suite.ZERO)
		local ball = dynamic(suite.ball(0.11), vec(1 + phase * 0.8 * suite.DT, 1, 0), { mass = 0.45, velocity = X * -6 })
		for _ = 1, 10 do
			hero.character:move(X * 2)
			step()
		end
		near(ball.body.velocity.x, 2, 0.05)
		hero:destroy()
		ball:destroy()
	end
end)

return { test = suite.test }

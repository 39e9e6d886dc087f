-- onHit tells of every blow over 0.5 m/s once, and of no resting, rolling or sliding.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, equals, holds = suite.case, suite.near, suite.equals, suite.holds
local step, dynamic, static, floor = suite.step, suite.dynamic, suite.static, suite.floor
local box, ball, with = suite.box, suite.ball, kit.with
local G, DT, ZERO, X, Y, Z = suite.G, suite.DT, suite.ZERO, kit.X, kit.Y, kit.Z

local function thrown(collider, position, velocity, extra)
	return kit.ear({ collider = collider, position = position, rigidbody = with({ velocity = velocity }, extra) })
end

local function speeds(entity)
	local list = {}
	for i, hit in entity.state.hits do
		list[i] = string.format("%.2f", hit.speed)
	end
	return table.concat(list, " ")
end

case("both sides hear a blow, with its speed, impulse, point and normal", function()
	local wall = kit.ear({ position = X * 1.5, collider = box(1, 4, 4, { name = "face", material = "brick" }) })
	local shot = thrown(ball(0.25, { restitution = 0.5 }), ZERO, X * 4, { mass = 2 })
	step(30)
	equals(`{speeds(shot)}|{speeds(wall)}`, "4.00|4.00")
	local hit = shot.state.hits[1]
	equals({ hit.other, hit.part, hit.collider, hit.material }, { wall, wall, "face", "brick" })
	near(hit.impulse, 2 * 4 * 1.5, 0.2)
	near(hit.point, X, 0.02)
	near(hit.normal, -X, 1e-3)
	near(wall.state.hits[1].normal, X, 1e-3)
end)

case("a blow is told once wherever in a tick it falls, and only over 0.5 m/s", function()
	static(box(1, 40, 40), X * 0.75)
	local shots = {}
	for row, speed in { 0.45, 0.55, 3, 30, 600 } do
		for i = 0, 7 do
			for column, collider in { ball(0.25), box(0.5, 0.5, 0.5) } do
				local at = vec(-speed * DT * (2 + i / 8), row, i + 8 * column - 16)
				table.insert(shots, { thrown(collider, at, X * speed, { mass = 1 }), speed, `{collider.shape} {i}` })
			end
		end
	end
	step(12)
	for _, shot in shots do
		local entity, speed = shot[1], shot[2]
		equals(speeds(entity), if speed > 0.5 then string.format("%.2f", speed) else "", shot[3])
		if entity.state.hits[1] then
			near(entity.state.hits[1].impulse, speed, 0.1 * speed, `the impulse of {shot[3]}`)
		end
	end
end)

for _, ground in kit.grounds do
	case(`every bounce on a {ground[1]} is a blow`, function(world)
		world.gravity = -Y * G
		static(ground[2](), ZERO)
		local body = thrown(ball(0.25, { restitution = 0.5 }), Y * (0.25 + 36 / (2 * G)), ZERO)
		step(150)
		equals(#body.state.hits, 4, speeds(body))
		for i, hit in body.state.hits do
			near(hit.speed, 12 / 2 ^ i, 0.17)
		end
	end)

	case(`resting, rolling and sliding on a {ground[1]} are silent`, function(world)
		world.gravity = -Y * G
		static(ground[2](), ZERO)
		local log = { shape = "cylinder", radius = 0.25, height = 1, rotation = { pitch = math.pi / 2 } }
		local quiet = {
			resting = thrown(box(0.5, 0.5, 0.5), vec(0, 0.25, -4), ZERO, { canSleep = false }),
			rolling = thrown(ball(0.25), vec(-20, 0.25, -2), X * 25, { angularVelocity = Z * -100 }),
			skidding = thrown(ball(0.25), vec(-20, 0.25, 0), X * 20),
			sliding = thrown(box(1, 0.5, 1), vec(-20, 0.25, 2), X * 20),
			log = thrown(log, vec(-20, 0.25, 4), X * 10, { angularVelocity = Z * -40 }),
			spinning = thrown(box(1, 0.5, 1), vec(0, 0.25, 8), ZERO, { angularVelocity = Y * 20 }),
		}
		local hero, walk = kit.person(Z * 12)
		walk(X * 6, 90)
		for name, body in sortedPairs(quiet) do
			equals(speeds(body), "", name)
		end
		equals(speeds(hero), "", "walking")
	end)
end

case("a post that tips over strikes the floor that it already touches", function()
	local ground, tilt = floor({ friction = 2 }), quat.euler(0, 0, -0.3)
	local at = tilt * vec(-0.1, 1, 0)
	local post = kit.ear({ collider = box(0.2, 2, 0.6), position = at, rotation = tilt, rigidbody = {} })
	step(30)
	equals(speeds(post), "")
	step(120)
	equals(#post.state.hits, 1, speeds(post))
	equals(post.state.hits[1].other, ground)
	-- Its tip lands at about sqrt(3 g l), and its middle at half that.
	local tip = math.sqrt(3 * G * 2)
	near(post.state.hits[1].speed, 0.75 * tip, 0.3 * tip)
end)

case("a ball that rolls into a wall of the floor's own body strikes it", function(world)
	world.gravity = -Y * G
	static({ box(9, 1, 9, { position = Y * -0.5 }), box(1, 2, 9, { position = X * 2, name = "wall" }) }, ZERO)
	local body = thrown(ball(0.25), Y * 0.25, X * 2, { angularVelocity = Z * -8 })
	step(42)
	local hit = body.state.hits[1]
	equals(hit.collider, "wall")
	near(hit.speed, 2, 0.02)
	near(hit.normal, -X, 0.01)
end)

case("once a tick for each other body", function()
	local bouncy = { restitution = 1, friction = 0 }
	static({ box(1, 4, 4, with(bouncy, { position = X })), box(1, 4, 4, with(bouncy, { position = -X })) }, ZERO)
	local rattling = thrown(ball(0.25), ZERO, X * 200)
	static(box(1, 1, 1), vec(-1, 10, 0))
	static(box(1, 1, 1), vec(1, 10, 0))
	local plank = thrown(box(3, 0.2, 0.5), Y * 10.8, Y * -3)
	step(10)
	equals(#rattling.state.hits, 10, "ticks in which it rattled")
	for i = 2, #rattling.state.hits do
		equals(rattling.state.hits[i].tick - rattling.state.hits[i - 1].tick, 1)
	end
	equals(speeds(plank), "3.00 3.00")
end)

case("the speed is relative, and a sleeper hears", function()
	local chaser, chased = thrown(ball(0.25), Y * 9, X * 10.3), thrown(ball(0.25), vec(0.55, 9, 0), X * 10)
	local left, right = thrown(ball(0.25), vec(-0.3, 12, 0), X * 0.4), thrown(ball(0.25), vec(0.3, 12, 0), X * -0.4)
	step(20)
	equals(`{speeds(chaser)}|{speeds(chased)}|{speeds(left)}|{speeds(right)}`, "||0.80|0.80")
	floor()
	local sleeper = thrown(box(1, 1, 1), vec(-9, 0.5, 0), ZERO)
	step(45)
	holds(sleeper.body.sleeping)
	dynamic(ball(0.1), vec(-10, 0.5, 0), { velocity = X * 5, gravityScale = 0 })
	step(10)
	equals(speeds(sleeper), "5.00")
end)

case("a kinematic bat and its ball both hear", function()
	local bat = kit.ear({ collider = box(0.5, 2, 2), rigidbody = { kind = "kinematic" } })
	local body = thrown(ball(0.25), X * 1.02, ZERO)
	for _ = 1, 30 do
		bat.position += X * 3 * DT
		step()
	end
	equals(`{speeds(bat)}|{speeds(body)}`, "3.00|3.00")
end)

case("a character hears its landing", function()
	local ground = floor()
	local hero, walk = kit.person(Y * 2)
	walk(ZERO, 60)
	equals(#hero.state.hits, 1, speeds(hero))
	equals(hero.state.hits[1].other, ground)
	-- The speed is that of the last whole step, which is the mean over it: up to a step and a half of gravity less.
	near(hero.state.hits[1].speed, math.sqrt(2 * G * 2.01), 1.5 * G * DT)
end)

case("a landing is heard wherever in a tick it falls", function()
	floor()
	for lane = 0, 15 do
		local hero, walk = kit.person(vec(lane, 1 + 0.005 * lane, 0))
		walk(ZERO, 40)
		equals(#hero.state.hits, 1, `lane {lane}`)
	end
end)

case("a character that comes down running downhill lands, once", function()
	suite.static(box(60, 1, 40), ZERO, { rotation = { roll = math.rad(-30) } })
	for lane = 0, 7 do
		local hero, walk = kit.person(vec(0, 1.5 + 0.011 * lane, lane))
		walk(X * 6, 60)
		equals({ hero.character.grounded, #hero.state.hits }, { true, 1 }, `lane {lane}`)
	end
end)

for _, rise in { 8, 3, -3 } do
	case(`a character lands on a dynamic deck that moves up at {rise} m/s, and leaves its speed alone`, function()
		for lane = 0, 4 do
			local deck = thrown(box(4, 0.4, 4), vec(9 * lane, -0.2, 0), Y * rise, { mass = 5000, gravityScale = 0 })
			local height = 1 + 0.027 * lane
			local hero, walk = kit.person(vec(9 * lane, height - 0.02, 0))
			walk(ZERO, 70)
			equals({ hero.character.grounded, #hero.state.hits, #deck.state.hits }, { true, 1, 1 }, `lane {lane}`)
			near(deck.body.velocity, Y * rise, 1e-3)
			near(hero.state.hits[1].speed, math.sqrt(rise * rise + 2 * G * height), 2 * G * DT)
		end
	end)
end

case("stairs that rise together are no blow", function()
	local stairs = {}
	for index = 0, 7 do
		stairs[index] = dynamic(box(0.6, 0.4, 2), vec(0.6 * index, 0.15 * index - 0.2, 0), { kind = "kinematic" })
	end
	local hero, walk = kit.person(ZERO)
	walk(ZERO, 10)
	table.clear(hero.state.hits)
	for _ = 1, 80 do
		for _, stair in stairs do
			stair.position += Y * 2 * DT
		end
		walk(X * 3, 1)
	end
	holds(hero.position.x > 3.5, "it got up")
	equals(speeds(hero), "")
end)

for _, wait in { 5, 60 } do
	case(`a character and a crate that has lain for {wait} ticks both hear it land, wherever in a tick`, function()
		floor()
		for lane = 0, 7 do
			local crate = thrown(box(1, 1, 1), vec(3 * lane, 0.5, 0), ZERO)
			step(wait)
			local height = 2 + 0.013 * lane
			local hero, walk = kit.person(vec(3 * lane, 1 + height, 0))
			walk(ZERO, 60)
			equals({ #hero.state.hits, #crate.state.hits }, { 1, 1 }, `lane {lane}`)
			near(hero.state.hits[1].speed, math.sqrt(2 * G * height), 1.5 * G * DT)
			equals(crate.state.hits[1].speed, hero.state.hits[1].speed)
		end
	end)
end

case("a character hears a floating crate that it jumps into, once", function()
	floor()
	local crate = thrown(box(1, 1, 1), Y * 2.8, ZERO, { gravityScale = 0 })
	local hero, walk = kit.person(ZERO)
	walk(ZERO, 60)
	table.clear(hero.state.hits)
	walk(ZERO, 20, 6)
	equals({ #hero.state.hits, #crate.state.hits }, { 1, 1 })
	near(crate.state.hits[1].speed, math.sqrt(6 * 6 - 2 * G * 0.48), 1.5 * G * DT)
end)

case("walking over tiles that tremble is no blow", function()
	local tiles = {}
	for index = 0, 9 do
		tiles[index] = dynamic(box(0.5, 0.1, 2), vec(0.5 * index, -0.05, 0), { kind = "kinematic" })
	end
	local hero, walk = kit.person(ZERO)
	walk(ZERO, 10)
	table.clear(hero.state.hits)
	for tick = 1, 80 do
		for index, tile in tiles do
			tile.position = vec(0.5 * index, 0.04 * (index % 2) - 0.05 + 0.001 * math.sin(tick + index), 0)
		end
		walk(X * 3, 1)
	end
	holds(hero.position.x > 3.5, "it got across")
	equals(speeds(hero), "")
end)

case("a character hears a wall once, however long it pushes", function()
	floor()
	local wall = kit.ear({ collider = box(1, 4, 9), position = vec(1.5, 2, 0) })
	local hero, walk = kit.person(ZERO)
	walk(X * 3, 60)
	equals(`{speeds(hero)}|{speeds(wall)}`, "3.00|3.00")
end)

case("a character hears a ball that strikes it, and a crate once as it pushes it", function()
	floor()
	local hero, walk = kit.person(ZERO)
	local shot = thrown(ball(0.1), vec(0, 1, 2), Z * -8, { gravityScale = 0 })
	walk(ZERO, 30)
	equals(`{speeds(hero)}|{speeds(shot)}`, "8.00|8.00")
	shot:destroy()
	dynamic(box(1, 1, 1), vec(1.5, 0.5, 0), { mass = 10 })
	walk(X * 2, 90)
	equals(speeds(hero), "8.00 2.00")
end)

case("a sensor takes no blows", function()
	local gate = kit.ear({ collider = box(1, 4, 4, { sensor = true }) })
	local body = thrown(ball(0.25), X * -2, X * 12)
	step(20)
	equals(speeds(gate) .. speeds(body), "")
end)

for _, speed in { 1, 6 } do
	case(`walking up and down stairs at {speed} m/s is no blow`, function()
		floor()
		local top = nil
		for stair = 1, 6 do
			top = kit.ear({ collider = box(4.8 - 0.6 * stair, 0.2, 4), position = vec(3, 0.2 * stair - 0.1, 0) })
		end
		local hero, walk = kit.person(ZERO)
		walk(ZERO, 10)
		table.clear(hero.state.hits)
		near(walk(X * speed, 420 / speed), 1.21, 0.02, "it got to the top")
		holds(hero.position.x > 6, "and down again")
		equals(speeds(hero) .. speeds(top), "")
	end)
end

case("a kerb that is too high to climb is a blow", function()
	floor()
	suite.static(box(1, 0.45, 4), vec(1.5, 0.225, 0))
	local hero, walk = kit.person(ZERO)
	walk(ZERO, 10)
	table.clear(hero.state.hits)
	walk(X * 3, 60)
	equals(speeds(hero), "3.00")
end)

for _, collider in { { shape = "capsule", radius = 0.3, height = 1.8 }, box(0.6, 1.8, 0.6) } do
	case(`the nose of the next stair is no blow to a {collider.shape}`, function()
		floor()
		for stair = 1, 10 do
			suite.static(box(20, 0.15 * stair, 4), vec(11 + 0.3 * stair, 0.075 * stair, 0))
		end
		local hero, walk = kit.person(ZERO, { collider = collider })
		walk(ZERO, 10)
		table.clear(hero.state.hits)
		near(walk(X * 2, 150), 1.51, 0.02, "it got to the top")
		equals(speeds(hero), "")
	end)
end

case("a low sweeper strikes a character's feet", function()
	floor()
	local hero, walk = kit.person(ZERO)
	walk(ZERO, 10)
	table.clear(hero.state.hits)
	local sweeper = dynamic(box(0.3, 0.2, 4), vec(1, 0.1, 0), { kind = "kinematic" })
	for _ = 1, 10 do
		sweeper.position -= X * 0.1
		walk(ZERO, 1)
	end
	holds(#hero.state.hits > 0 and hero.state.hits[1].other == sweeper, speeds(hero))
end)

return { test = suite.test }

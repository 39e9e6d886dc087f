local kit, rig = require("../levels/kit"), require("./rig")
local G, ZERO, X, Y = rig.G, rig.ZERO, vec(1, 0, 0), vec(0, 1, 0)
local CAPSULE, person = rig.CAPSULE, rig.person
local cases = {}

-- A slope that rises along +X from x = 1.
local function ramp(ctx, degrees)
	local tilt = quat.euler(0, 0, math.rad(degrees))
	rig.box(ctx, X + tilt * vec(10, -0.5, 0), vec(20, 1, 10), nil, { rotation = tilt })
end

function cases.walksAtTheSpeedAsked(ctx)
	local corners = { vec(-500, 0, -500), vec(500, 0, -500), vec(500, 0, 500), vec(-500, 0, 500) }
	local floors = {
		{ shape = "box", size = vec(19, 1, 19), position = vec(5, -0.5, 0) },
		{ shape = "box", size = vec(1000, 1, 1000), position = Y * -0.5 },
		{ shape = "mesh", vertices = corners, triangles = { { 0, 2, 1 }, { 0, 3, 2 } } },
	}
	for i, floor in floors do
		rig.spawn(ctx, { collider = floor })
		local hero, walk = person(ctx, ZERO)
		expect.equals(hero.body.kind, "kinematic")
		local velocity, error = vec(2, 0, -1), 0
		local airborne = walk(velocity, 5, function(time)
			error = if time > 0.05 then math.max(error, (hero.character.velocity - velocity):length()) else 0
		end)
		expect.equals(airborne, 0)
		rig.under(error, 0.05, `error in velocity on floor {i}`)
		expect.near(hero.position, vec(10, 0.9, -5), 0.025)
		local stopped = hero.position
		ctx:wait(0.5)
		expect.near(hero.position, stopped, 1e-4, "a move lasts one step")
		expect.near(hero.character.velocity, ZERO, 1e-3)
		expect.isTrue(hero.character.grounded, "still grounded")
		rig.clear(ctx)
	end
end

function cases.fallsOnlyWhenToldAndJumps(ctx)
	rig.floor(ctx)
	local hero, walk = person(ctx, Y * 3)
	local height = hero.position.y
	ctx:wait(0.5)
	expect.isTrue(hero.position.y == height and not hero.character.grounded, "no gravity of its own")
	walk(ZERO, 2)
	expect.near(hero.position.y, 0.9, 0.02, "landed")
	rig.box(ctx, Y * 3, vec(4, 1, 4))
	hero.character:move(Y * 3)
	ctx:waitTicks(1)
	expect.isTrue(not hero.character.grounded, "it leaves the ground")
	rig.during(ctx, 1, function()
		hero.character:move(Y * 3)
	end)
	expect.near(hero.position.y, 1.6, 0.02, "stopped by the ceiling")
end

function cases.slidesAlongWalls(ctx)
	rig.floor(ctx)
	rig.box(ctx, vec(2.05, 2, 0), vec(0.1, 4, 40))
	rig.box(ctx, vec(0, 2, 8.05), vec(40, 4, 0.1))
	local hero, walk = person(ctx, ZERO)
	expect.equals(walk(vec(2, 0, 2), 3), 0)
	expect.near(hero.position, vec(1.7, 0.9, 6), 0.04)
	walk(vec(200, 0, 200), 0.5)
	expect.near(hero.position, vec(1.7, 0.9, 7.7), 0.04, "held in the corner at any speed")
end

function cases.climbsStepsUpToItsStepHeight(ctx)
	for _, collider in { CAPSULE, { shape = "box", size = vec(0.6, 1.8, 0.6) } } do
		for _, case in { { 0.1, 0.3 }, { 0.29, 0.3 }, { 0.34, 0.3 }, { 0.55, 0.6 }, { 0.15, 0.1 } } do
			for _, speed in { 0.5, 6 } do
				local height, stepHeight = table.unpack(case)
				rig.floor(ctx)
				rig.box(ctx, vec(6, height / 2, 0), vec(10, height, 4))
				local hero, walk = person(ctx, ZERO, { stepHeight = stepHeight }, collider)
				walk(X * speed, 2 / speed)
				local label = `a {collider.shape} at {speed} m/s, a {height} m step, stepHeight {stepHeight}`
				if height <= stepHeight then
					expect.near(hero.position.y, 0.9 + height, 0.02, label)
					expect.near(hero.position.x, 2, 0.2, label)
				else
					expect.near(hero.position, vec(0.7, 0.9, 0), 0.05, label)
				end
				rig.clear(ctx)
			end
		end
	end
end

function cases.keepsItsFeetOnStairs(ctx)
	rig.floor(ctx)
	for i = 1, 10 do
		rig.box(ctx, vec(6 + 0.28 * i, 0.18 * i - 0.09, 0), vec(10, 0.18, 4))
	end
	local hero, walk = person(ctx, ZERO)
	expect.equals(walk(X * 2, 3), 0, "seconds in the air going up")
	expect.near(hero.position.y, 2.7, 0.02)
	rig.close(hero.position.x, 6, 0.1, "distance up the stairs")
	expect.equals(walk(X * -2, 3), 0, "seconds in the air going down")
	expect.near(hero.position.y, 0.9, 0.02)
end

function cases.climbsSlopesUpToItsMaxSlope(ctx)
	for _, case in { { 20, 45 }, { 43, 45 }, { 48, 45 }, { 70, 45 }, { 30, 25 }, { 55, 60 } } do
		local slope, maxSlope = table.unpack(case)
		rig.floor(ctx)
		ramp(ctx, slope)
		local hero, walk = person(ctx, ZERO, { maxSlope = math.rad(maxSlope) })
		local airborne, label = walk(X * 2, 3), `{slope}° with maxSlope {maxSlope}°`
		expect.equals(airborne, 0, label)
		if slope < maxSlope then
			expect.isTrue(hero.position.y > 2, `climbs {label}`)
			local stood = hero.position
			walk(ZERO, 2)
			expect.near(hero.position, stood, 0.002, `stands on {label}`)
			expect.equals(walk(X * -3, 3), 0, `walks down {label}`)
		end
		expect.near(hero.position.y, 0.9, 0.05, label)
		rig.clear(ctx)
	end
end

function cases.crossesSeamsAndStepsAslant(ctx)
	for i = 0, 11 do
		rig.box(ctx, vec(i, -0.5, 0), vec(1, 1, 30))
	end
	rig.box(ctx, vec(9, 0.1, 0), vec(4, 0.2, 30))
	for i, collider in
		{ CAPSULE, { shape = "cylinder", radius = 0.3, height = 1.8 }, { shape = "box", size = vec(0.6, 1.8, 0.6) } }
	do
		local hero, walk = person(ctx, ZERO, {}, collider)
		expect.equals(walk(vec(2, 0, i), 4), 0, `a {collider.shape} keeps its feet`)
		expect.near(hero.position, vec(8, 1.1, 4 * i), 0.06, collider.shape)
		hero:destroy()
	end
end

function cases.walksOffALedgeAndFallsPastAWall(ctx)
	rig.floor(ctx)
	rig.box(ctx, Y * 2.5, vec(2, 5, 4))
	local hero, walk = person(ctx, Y * 5)
	local airborne = walk(X * 2, 0.8) + walk(X * -2, 2)
	rig.close(airborne, math.sqrt(2 * 5 / G), 0.15, "seconds to fall 5 m while pressing on the wall")
	expect.near(hero.position, vec(1.3, 0.9, 0), 0.03)
end

function cases.slidesDownWhatIsTooSteep(ctx)
	rig.floor(ctx)
	ramp(ctx, 60)
	local hero, walk = person(ctx, vec(3, 4.2, 0))
	expect.isTrue(walk(ZERO, 3) > 0.5, "not grounded on the way")
	expect.near(hero.position.y, 0.9, 0.02)
end

function cases.walksOverAMesh(ctx)
	local heights = {}
	for row = 1, 21 do
		heights[row] = {}
		for column = 1, 21 do
			heights[row][column] = 0.3 * math.sin(column - 11) * math.cos(row)
		end
	end
	rig.spawn(ctx, { collider = { shape = "heightfield", heights = heights, size = vec(20, 1, 20) } })
	local hero, walk = person(ctx, Y * 0.3)
	walk(ZERO, 0.5)
	expect.equals(walk(vec(2, 0, 1), 4), 0, "seconds in the air")
	expect.near(hero.position * vec(1, 0, 1), vec(8, 0, 4), 0.4)
end

function cases.isPushedByAMovingWall(ctx)
	rig.floor(ctx)
	local wall = rig.platform(ctx, vec(-1, 1.5, 0), vec(0.2, 3, 4))
	local hero, walk = person(ctx, ZERO)
	walk(ZERO, 2, function()
		wall.position += X * 2 * ctx.dt
	end)
	expect.near(hero.position, vec(3.4, 0.9, 0), 0.05)
end

function cases.pushesCratesByTheirWeight(ctx)
	for _, mass in { 20, 20000 } do
		rig.floor(ctx)
		local crate = rig.box(ctx, vec(2, 0.5, 0), vec(1, 1, 1), mass)
		local hero, walk = person(ctx, ZERO)
		walk(ZERO, 1)
		local fastest = 0
		walk(X * 2, 3, function()
			fastest = math.max(fastest, crate.body.velocity:length())
		end)
		expect.isTrue(
			if mass == 20 then crate.position.x > 5.5 else crate.position.x < 2.05,
			`{mass} kg at {crate.position}`
		)
		expect.near(crate.position.x - hero.position.x, 0.8, 0.06, "it stays behind the crate")
		rig.under(fastest, 2.3, `speed of a {mass} kg crate`)
		rig.clear(ctx)
	end
end

function cases.bothSidesHearOfAPush(ctx)
	rig.floor(ctx)
	local crate = rig.box(ctx, vec(2, 0.5, 0), vec(1, 1, 1), 20, { script = "witness.lua" })
	local hero, walk = person(ctx, ZERO)
	walk(X * 2, 1)
	expect.isTrue(crate.state.met == hero, "the crate heard")
	expect.isTrue(hero.state.met == crate, "the character heard")
end

function cases.aSteadyPushIsOneTouch(ctx)
	for _, speed in { 0.5, 1.5, 4 } do
		rig.floor(ctx)
		local crate = rig.box(ctx, vec(1, 0.25, 0), vec(0.5, 0.5, 0.5), 5, { script = "witness.lua" })
		local _, walk = person(ctx, ZERO)
		walk(X * speed, 3)
		expect.equals(crate.state.meetings, 2, `the floor and the character, at {speed} m/s`)
		rig.clear(ctx)
	end
end

function cases.stopsWithTheCrateThatItPushesToAWall(ctx)
	for _, size in { 0.5, 1 } do
		for _, speed in { 1.5, 3, 5 } do
			rig.floor(ctx)
			rig.box(ctx, vec(3.5, 1, 0), vec(1, 2, 4))
			local crate = rig.box(ctx, vec(1.5, size / 2, 0), vector.one * size, 5)
			local hero, walk = person(ctx, ZERO)
			walk(X * speed, 2.5)
			expect.near(crate.position, vec(3 - size / 2, size / 2, 0), 0.05, `a {size} m crate at {speed} m/s`)
			expect.near(hero.position.x, 3 - size - 0.305, 0.007, "it ends within its skin of the crate")
			rig.clear(ctx)
		end
	end
end

function cases.walksAlongAGullyBetweenSteepSlopes(ctx)
	for _, degrees in { 50, 65, 80 } do
		for _, side in { 1, -1 } do
			rig.box(ctx, ZERO, vec(30, 8, 0.1), nil, { rotation = quat.axisAngle(X, side * math.rad(90 - degrees)) })
		end
		local hero, walk = person(ctx, Y * 2)
		walk(ZERO, 1)
		local from = hero.position
		expect.equals(walk(X * 2, 2), 0, "it has a footing")
		expect.near(hero.position, from + X * 4, 0.02, `between slopes of {degrees}°`)
		rig.clear(ctx)
	end
end

function cases.standsWedgedBetweenSlopesThatAreNearlyUpright(ctx)
	for _, degrees in { 85, 88 } do
		for _, side in { 1, -1 } do
			rig.box(ctx, ZERO, vec(30, 30, 0.1), nil, { rotation = quat.axisAngle(X, side * math.rad(90 - degrees)) })
		end
		local hero, walk = person(ctx, Y * 11)
		walk(ZERO, 2)
		local from = hero.position
		expect.equals(walk(X * 2, 2), 0, `it has a footing at {degrees}°`)
		expect.near(hero.position, from + X * 4, 0.02)
		rig.clear(ctx)
	end
end

function cases.entersTriggers(ctx)
	rig.floor(ctx)
	local collider = { shape = "box", size = vec(1, 2, 2), sensor = true }
	local gate = rig.spawn(ctx, { position = vec(2, 1, 0), collider = collider, script = "witness.lua" })
	local hero, walk = person(ctx, ZERO)
	walk(X * 2, 2)
	expect.near(hero.position.x, 4, 0.02, "a sensor is no obstacle")
	for _, state in { gate.state, hero.state } do
		expect.isTrue(state.entries == 1 and state.exits == 1, "one entry and one exit")
	end
end

function cases.blocksOtherCharacters(ctx)
	rig.floor(ctx)
	local other = person(ctx, X * 2)
	local hero, walk = person(ctx, ZERO)
	walk(X * 2, 2)
	expect.near(other.position.x, 2, 0.01)
	expect.isTrue((other.position - hero.position):length() > 0.6, "apart")
end

function cases.stepsOutOfTheFloor(ctx)
	rig.floor(ctx)
	for _, sunk in { 0.02, 0.2 } do
		local hero, walk = person(ctx, vec(0, -sunk, 10 * sunk))
		walk(X, 1)
		expect.near(hero.position, vec(1, 0.9, 10 * sunk), 0.025)
	end
end

function cases.climbsAKerbAtAnySlant(ctx)
	for _, degrees in { 1, 3, 5, 20 } do
		rig.floor(ctx)
		rig.box(ctx, vec(0, 0.075, 10.32), vec(90, 0.15, 20))
		local hero, walk = person(ctx, X * -40)
		local velocity = vec(math.cos(math.rad(degrees)), 0, math.sin(math.rad(degrees))) * 6
		local seconds = math.round(0.8 / velocity.z / ctx.dt) * ctx.dt
		walk(velocity, seconds)
		expect.near(hero.position, X * -40 + velocity * seconds + Y * 1.06, 0.05, `at {degrees}°`)
		rig.clear(ctx)
	end
end

function cases.aPressPushesNothingThroughTheFloor(ctx)
	local floors = { kit.grid(18, 3), kit.field(18, 3), { shape = "box", size = vec(18, 0.002, 18) } }
	for _, floor in floors do
		rig.spawn(ctx, { collider = floor })
		local hero, walk = person(ctx, X * -1)
		local crate, press = rig.box(ctx, X + Y * 0.25, vector.one / 2, 10), rig.platform(ctx, Y * 2.5, vec(5, 1, 3))
		local bouncy = { shape = "sphere", radius = 0.25, restitution = 0.7 }
		local ball = rig.spawn(ctx, { position = vec(0, 0.25, 1), collider = bouncy, rigidbody = {} })
		local lowest = math.huge
		walk(ZERO, 8, function(time)
			press.position = Y * (0.5 + math.abs(2 - time / 2))
			lowest = math.min(lowest, hero.position.y - 0.9, crate.position.y, ball.position.y)
		end)
		rig.under(-lowest, 0.001, `how far feet, or a body's middle, are pushed into a {floor.shape}`)
		rig.clear(ctx)
	end
end

function cases.creepsUpAKerb(ctx)
	rig.floor(ctx)
	rig.box(ctx, vec(2.3, 0.09, 0), vec(4, 0.18, 4))
	local hero, walk = person(ctx, X * -0.05)
	walk(X * 0.04, 12)
	expect.near(hero.position.y, 1.09, 0.005)
	expect.isTrue(hero.position.x > 0.3, "its middle is over the kerb")
end

function cases.standingUpUnderARoofLeavesItsFeetOnTheFloor(ctx)
	rig.floor(ctx)
	rig.box(ctx, Y * 1.6, vec(4, 1, 4))
	local hero, walk = person(ctx, Y * -0.4, nil, rig.with(CAPSULE, { height = 1 }))
	hero:setCollider(1, { height = 1.8, position = Y * 0.4 })
	walk(ZERO, 0.5)
	expect.near(hero.position.y, 0.51, 0.01)
end

function cases.isNotPushedByWhatItCarries(ctx)
	rig.floor(ctx)
	local hero, walk = person(ctx, ZERO)
	rig.platform(ctx, vec(0.25, 1, 0), vec(0.1, 0.8, 0.6)):setParent(hero)
	walk(ZERO, 1)
	expect.near(hero.position, Y * 0.91, 0.005)
end

function cases.aMovingWallPushesItOverAKerb(ctx)
	for _, shape in { "capsule", "cylinder" } do
		for _, speed in { 0.4, 2, 7 } do
			rig.floor(ctx)
			rig.box(ctx, vec(6, 0.14, 0), vec(10, 0.28, 10))
			local hero, walk = person(ctx, ZERO, nil, rig.with(CAPSULE, { shape = shape }))
			local wall = rig.platform(ctx, vec(-0.5, 1.3, 0), vec(0.2, 2, 4))
			walk(ZERO, 2.1 / speed, function(time)
				wall.position = vec(speed * time - 0.5, 1.3, 0)
			end)
			expect.near(hero.position, vec(1.6 + 0.41, 1.19, 0), 0.02, `a {shape} at {speed} m/s`)
			rig.clear(ctx)
		end
	end
end

function cases.isLiftedOutOfATiledFloor(ctx)
	for i = 0, 35 do
		rig.box(ctx, vec(i % 6 - 2.5, -0.5, i // 6 - 2.5), vector.one)
	end
	local hero, walk = person(ctx, vec(0.05, -0.87, 0.1))
	walk(ZERO, 1)
	expect.near(hero.position.y, 0.91, 0.005)
end

function cases.litterIsKickedAndThrowsNobody(ctx)
	for _, radius in { 0.025, 0.03, 0.05, 0.06 } do
		rig.floor(ctx)
		local ball = rig.ball(ctx, vec(1, radius, 0), radius, { mass = 0.15 })
		local hero, walk = person(ctx, ZERO)
		walk(X * 4, 1, function()
			rig.under(hero.character.velocity.x, 4.01, `walking into a ball of {radius} m`)
			rig.under(hero.position.y, 0.92 + 2 * radius, "no higher than on top of it")
			rig.under(ball.body.velocity:length(), 8, "twice the speed of what kicks it")
		end)
		expect.near(hero.position, vec(4, 0.91, 0), 0.15)
		ball:destroy()

		local at = hero.position
		local rolling = { mass = 0.15, velocity = X * -2, angularVelocity = vec(0, 0, 2 / radius) }
		ball = rig.ball(ctx, vec(at.x + 1, radius, 0), radius, rolling)
		walk(ZERO, 1.5, function()
			rig.under(ball.body.velocity:length(), 2.01, `a ball of {radius} m that rolls against its foot`)
		end)
		expect.near(hero.position, at, 0.005)
		rig.clear(ctx)
	end
end

function cases.aLayerOfLitterHardlySlowsIt(ctx)
	rig.floor(ctx)
	for index = 0, 99 do
		rig.box(ctx, vec(1 + index // 10 * 0.07, 0.03, index % 10 * 0.07 - 0.3), vector.one * 0.06, 0.01)
	end
	local hero, walk = person(ctx, ZERO)
	walk(X * 3, 2)
	expect.near(hero.position.x, 6, 0.6, "1 kg against 80")
end

return rig.suite(cases)

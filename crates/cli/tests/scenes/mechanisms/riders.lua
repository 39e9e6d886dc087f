local rig = require("./rig")
local ZERO, X, Y, person = rig.ZERO, vec(1, 0, 0), vec(0, 1, 0), rig.person
local cases = {}

function cases.ridesPlatforms(ctx)
	for _, velocity in { Y * 3, Y * -6, X * 4, vec(-2, 1, 2), ZERO } do
		local platform = rig.platform(ctx, Y * -0.1, vec(6, 0.2, 6))
		local hero, walk = person(ctx, X * 2)
		local seat = platform:toLocal(hero.position)
		local airborne = walk(ZERO, 3, function(time)
			platform.position += velocity * ctx.dt
			platform.rotation = quat.euler(if velocity == ZERO then time else 0, 0, 0)
		end)
		expect.equals(airborne, 0, `at {velocity}`)
		rig.under((platform:toLocal(hero.position) - seat):length(), 0.015, `slide on a platform at {velocity}`)
		rig.clear(ctx)
	end
end

function cases.staysAheadOfAFastWall(ctx)
	for _, speed in { 15, 30, 50 } do
		rig.floor(ctx)
		local wall = rig.platform(ctx, vec(-2, 1.5, 0), vec(0.1, 3, 4))
		local hero, walk = person(ctx, ZERO)
		walk(ZERO, 0.2, function()
			wall.position += X * (speed * ctx.dt)
		end)
		expect.near(hero.position.x - wall.position.x, 0.05 + 0.3, 0.02, `at {speed} m/s`)
		rig.clear(ctx)
	end
end

function cases.isLeftAloneByAFanThatItStandsClearOf(ctx)
	rig.floor(ctx)
	local fan = rig.platform(ctx, Y, vec(4, 0.5, 0.1))
	local hero, walk = person(ctx, X * 2.4)
	local from = hero.position
	walk(ZERO, 1, function(time)
		fan.rotation = quat.axisAngle(Y, 60 * time)
	end)
	expect.near(hero.position, from, 1e-3)
end

function cases.fallsOntoAFallingPlankWithoutKickingIt(ctx)
	rig.floor(ctx)
	local plank = rig.box(ctx, Y * 0.4, vec(2, 0.1, 2), 100)
	local hero, walk = person(ctx, Y * 9)
	plank:teleport(Y * 0.4)
	plank.body.velocity = Y * -8
	hero:teleport(Y * (0.45 + 0.03 + 0.9))
	for _ = 1, 10 do
		hero.character:move(Y * -8)
		ctx:waitTicks(1)
	end
	walk(ZERO, 1)
	expect.near(plank.position, Y * 0.05, 0.01)
	expect.near(hero.position, Y * (0.1 + 0.91), 0.01)
end

-- The least and the most that a character's feet are above a box of this height, over some ticks in which it falls at `speed`.
local function clearances(ctx, hero, box, height, speed, ticks)
	local least, most = math.huge, -math.huge
	for _ = 1, ticks do
		hero.character:move(Y * -speed)
		ctx:waitTicks(1)
		local clearance = hero.position.y - 0.9 - (box.position.y + height / 2)
		least, most = math.min(least, clearance), if hero.character.grounded then math.max(most, clearance) else most
	end
	return least, most
end

function cases.doesNotSinkIntoAFallingBodyAsThatLands(ctx)
	for _, height in { 0.1, 1 } do
		for _, speed in { 3, 8, 20 } do
			for _, drop in { 0.03, 0.2, 0.45, 3 } do
				rig.floor(ctx)
				local hero = person(ctx, Y * 9)
				local box = rig.box(ctx, Y * (drop + height / 2), vec(2, height, 2), 100)
				box.body.velocity = Y * -speed
				hero:teleport(Y * (drop + height + 0.03 + 0.9))
				local least, most = clearances(ctx, hero, box, height, speed + 10, 70)
				local case = `a box {height} m high at {speed} m/s, from {drop} m`
				expect.isTrue(least > -0.02, `{case}: it sank {-least} m`)
				rig.under(most, 0.03, `the gap over {case}`)
				expect.near(box.position, Y * height / 2, 0.01, case)
				rig.clear(ctx)
			end
		end
	end
end

function cases.fallsOnWithABodyThatSweepsSomethingAside(ctx)
	local box = rig.box(ctx, Y * 20, vec(2, 0.5, 2), 100)
	local speck = rig.box(ctx, Y * 15, vec(0.1, 0.1, 0.1), 0.01)
	speck.body:set({ gravityScale = 0 })
	local hero, walk = person(ctx, Y * 20.25)
	expect.equals(walk(ZERO, 1.5), 0)
	expect.near(hero.position.y - box.position.y, 0.25 + 0.91, 0.02)
end

function cases.standsOnACrate(ctx)
	rig.floor(ctx)
	local crate = rig.box(ctx, Y * 0.5, vec(1, 1, 1), 10)
	local hero, walk = person(ctx, Y)
	expect.equals(walk(ZERO, 3), 0)
	expect.near(hero.position, Y * 1.9, 0.02)
	expect.near(crate.position, Y * 0.5, 0.01)
	crate:destroy()
	walk(ZERO, 1)
	expect.near(hero.position.y, 0.9, 0.02, "its support is gone")
end

function cases.ridesADeckThatItIsAChildOfAndTakesItsOwnChildrenAlong(ctx)
	local deck = rig.platform(ctx, Y * -0.1, vec(12, 0.2, 12))
	local hero, walk = person(ctx, ZERO)
	local bone = rig.spawn(ctx, { position = Y * 3, rigidbody = { kind = "kinematic" } })
	hero:setParent(deck)
	bone:setParent(hero)
	walk(vec(0, 0, 1), 1, function()
		deck.position += X * (2 * ctx.dt)
	end)
	expect.near(hero.position, vec(2, 0.91, 1), 0.005)
	expect.near(bone.position, vec(2, 3, 1), 0.005)
end

function cases.isPlacedWhileItRidesThoughItHasAParent(ctx)
	local deck = rig.platform(ctx, Y * -0.1, vec(12, 0.2, 12))
	local hero, walk = person(ctx, ZERO)
	hero:setParent(rig.spawn(ctx, {}))
	walk(ZERO, 1, function()
		deck.position += X * ctx.dt
		hero.position += vec(0, 0, 2 * ctx.dt)
	end)
	expect.near(hero.position, vec(1, 0.91, 2), 0.005)
end

function cases.whatItStandsOnMovesAsIfAlone(ctx)
	rig.floor(ctx)
	local ridden, alone = rig.box(ctx, Y * 0.5, vec(2, 1, 2), 500), rig.box(ctx, vec(5, 0.5, 0), vec(2, 1, 2), 500)
	local hero, walk = person(ctx, vec(0.5, 1, 0))
	ridden.body.velocity, alone.body.velocity = Y * 5, Y * 5
	walk(ZERO, 2, function()
		expect.near(ridden.position + X * 5, alone.position, 0.005, "a crate that is tossed")
	end)
	expect.near(hero.position, vec(0.5, 1.91, 0), 0.02)
	expect.equals(hero.character.ground.entity, ridden)
	rig.clear(ctx)

	local lift, crate = rig.platform(ctx, Y * -0.5, vec(6, 1, 6)), rig.box(ctx, Y * 0.5, vec(2, 1, 2), 500)
	hero, walk = person(ctx, vec(0.5, 1, 0))
	local airborne = walk(ZERO, 2, function(time)
		lift.position = Y * (time * time - 0.5)
	end)
	expect.near(crate.position, Y * 4.5, 0.01, "a crate on a lift")
	expect.near(hero.position, vec(0.5, 5.91, 0), 0.02)
	expect.equals(airborne, 0)
end

-- A 200 kg deck on a rail, with someone on it. The deck's top is 0.1 m above its position.
local function motorLift(ctx, speed)
	local deck = rig.box(ctx, ZERO, vec(2, 0.2, 2), 200)
	local rail = rig.joint(ctx, ZERO, { kind = "slider", a = deck, axis = Y, limits = { -3, 3 }, motor = { speed = 0 } })
	local hero, walk = person(ctx, Y * 0.1)
	rail:setMotor({ speed = speed, maxForce = 4000 })
	return deck, rail, hero, walk
end

function cases.aLiftStallsWhenItsRiderMeetsTheCeiling(ctx)
	rig.box(ctx, Y * 3.5, vec(4, 1, 4))
	local deck, rail, hero, walk = motorLift(ctx, 1)
	walk(ZERO, 3, function()
		rig.under(deck.position.y, 3 - 1.8 - 0.1, "the deck stays out of its rider")
		rig.under(deck.body.velocity:length(), 1.01, "the motor's speed")
	end)
	expect.near(hero.position.y, 2.09, 0.01)
	expect.near(deck.position.y, 1.09, 0.01, "less its skin, above or also below")
	rail:setMotor({ speed = -1, maxForce = 4000 })
	expect.equals(walk(ZERO, 1), 0)
	expect.near(hero.position.y - deck.position.y, 1.01, 0.01)
end

function cases.aLiftThatStopsDeadKeepsItsRider(ctx)
	for _, speed in { -2, -4, -6 } do
		local deck, _, hero, walk = motorLift(ctx, speed)
		expect.equals(walk(ZERO, 2.5), 0, `seconds in the air at {speed} m/s`)
		expect.near(deck.position.y, -3, 0.01)
		expect.near(hero.position.y, -1.99, 0.01)
		rig.clear(ctx)
	end
end

function cases.itTouchesTheRaftThatItRidesAllTheWay(ctx)
	for _, velocity in { ZERO, X * 2, Y * 0.5, Y * -0.5 } do
		local raft = rig.box(ctx, ZERO, vec(6, 0.4, 6), 300, { rigidbody = { mass = 300, gravityScale = 0 } })
		local hero, walk = person(ctx, Y * 0.2)
		local ticksApart = 0
		walk(ZERO, 2, function(time)
			raft.body.velocity = velocity * math.sin(2 * time)
			ticksApart += if #hero.body:contacts() == 1 and #raft.body:contacts() == 1 then 0 else 1
		end)
		expect.equals(ticksApart, 0, `at up to {velocity} m/s`)
		rig.clear(ctx)
	end
end

function cases.itCannotPushTheCartThatItStandsIn(ctx)
	rig.floor(ctx)
	local wall = { position = vec(1.9, 1, 0), collider = { shape = "box", size = vec(0.2, 2, 4) } }
	local cart = rig.box(ctx, Y * 0.1, vec(4, 0.2, 4), 100, { children = { wall } })
	local hero, walk = person(ctx, Y * 0.2)
	walk(X * 3, 3)
	expect.near(cart.position, Y * 0.1, 0.005)
	expect.near(hero.position.x, 1.49, 0.01)
end

return rig.suite(cases)

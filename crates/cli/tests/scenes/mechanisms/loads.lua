local rig, spawnCar = require("./rig"), require("./car")
local ZERO, X, Y, Z, CUBE = rig.ZERO, vec(1, 0, 0), vec(0, 1, 0), vec(0, 0, 1), vec(1, 1, 1)
local cases = {}

local function board(ctx)
	return rig.box(ctx, Y * 3, vec(1, 0.1, 1), 2)
end

-- Each has a part of 2 kg at a height of 3 m.
local supports = {}

function supports.shelf(ctx)
	rig.joint(ctx, Y * 3 - X * 0.5, { kind = "fixed", a = board(ctx) })
end

function supports.trapdoor(ctx)
	rig.joint(ctx, Y * 3 - X * 0.5, { kind = "hinge", a = board(ctx), axis = Z, limits = { 0, 1 } })
end

function supports.ram(ctx)
	rig.joint(ctx, Y * 3, { kind = "slider", a = board(ctx), axis = Y, limits = { 0, 1 } })
end

function supports.lift(ctx)
	rig.joint(ctx, Y * 3, { kind = "slider", a = board(ctx), axis = Y, motor = { target = 0 } })
end

function supports.pallet(ctx)
	local pallet = board(ctx)
	for i = 0, 3 do
		local corner = vec(i % 2 - 0.5, 0, i // 2 - 0.5)
		rig.joint(ctx, ZERO, { kind = "rope", a = pallet, anchorA = corner, anchorB = corner + Y * 6 })
	end
end

local function tautBridge(ctx)
	local last
	for i = -4, 4 do
		local plank = rig.box(ctx, Y * 3 + X * (i / 2), vec(0.46, 0.1, 1), 2)
		rig.joint(ctx, Y * 3 + X * (i / 2 - 0.25), { kind = "hinge", a = plank, b = last, axis = Z })
		last = plank
	end
	rig.joint(ctx, Y * 3 + X * 2.25, { kind = "hinge", a = last, axis = Z })
	return last
end

-- A crate that would rest on a support at 3.25 m.
local function crate(ctx, mass, drop)
	return rig.box(ctx, Y * (3.25 + drop), CUBE * 0.4, mass)
end

local function bounce(ctx, entity)
	local settled = entity.position.y
	return rig.during(ctx, 1, function()
		return math.abs(entity.position.y - settled)
	end)
end

function cases.aCrateRestsOnALightJointedPart(ctx)
	for name, build in sortedPairs(supports) do
		for _, mass in { 5, 20, 100 } do
			build(ctx)
			local load = crate(ctx, mass, 0)
			ctx:wait(3)
			rig.under(bounce(ctx, load), 2e-4, `bounce of {mass} kg on a {name}`)
			expect.near(load.position.y, 3.25, 0.01, `{mass} kg on a {name}`)
			rig.clear(ctx)
		end
	end
end

function cases.aDroppedCrateIsNeverThrownHigherThanItFell(ctx)
	for name, build in sortedPairs(rig.with(supports, { bridge = tautBridge })) do
		for _, mass in { 5, 20, 100, 500 } do
			build(ctx)
			ctx:wait(2)
			local load = crate(ctx, mass, 1)
			ctx:wait(0.45)
			local highest = rig.during(ctx, 3, function()
				return load.position.y - 3.25
			end)
			rig.under(highest, 1, `rebound of {mass} kg from a {name}`)
			expect.near(load.position.y, 3.25, 0.2, `{mass} kg is still on the {name}`)
			rig.clear(ctx)
		end
	end
end

function cases.aChangeToALoadedBridgeDoesNotSoftenIt(ctx)
	local plank, load = tautBridge(ctx), crate(ctx, 500, 0)
	ctx:wait(6)
	plank.body:set({ mass = 2.001 })
	rig.under(bounce(ctx, load), 0.001, "how far a load moves when a plank gains a gram")
end

function cases.aHeavyCartLandsOnLightWheels(ctx)
	for _, mass in { 300, 1500, 6000 } do
		rig.floor(ctx)
		local chassis = rig.box(ctx, Y * 1.6, vec(1.6, 0.3, 3), mass)
		for i = 0, 3 do
			local at, tyre = vec(i % 2 * 2 - 1, 1.4, i // 2 * 2 - 1), { shape = "cylinder", radius = 0.4, height = 0.2 }
			local wheel = { position = at, rotation = { roll = "90deg" }, collider = tyre, rigidbody = { mass = 20 } }
			rig.joint(ctx, at, { kind = "hinge", a = rig.spawn(ctx, wheel), b = chassis, axis = X })
		end
		ctx:wait(0.45)
		local highest = rig.during(ctx, 3, function()
			return chassis.position.y - 0.6
		end)
		rig.under(highest, 0.02, `rebound of a cart of {mass} kg, which has no restitution`)
		expect.near(chassis.position.y, 0.6, 0.005)
		rig.clear(ctx)
	end
end

function cases.aCharacterStaysWhereItStandsOnAJointedDeck(ctx)
	local function turntable()
		local deck = rig.box(ctx, Y * 3, vec(3, 0.1, 3), 50)
		rig.joint(ctx, Y * 3, { kind = "hinge", a = deck, axis = Y, motor = { speed = 1 } })
	end
	for name, build in sortedPairs({ pallet = supports.pallet, turntable = turntable }) do
		build(ctx)
		local capsule = { shape = "capsule", radius = 0.3, height = 1.8 }
		local rider = rig.spawn(ctx, { position = vec(0.3, 3.96, 0), collider = capsule, character = {} })
		local strayed = rig.during(ctx, 10, function()
			rider.character:move(-Y)
			local at = rider.position
			return math.max(math.abs((at * vec(1, 0, 1)):length() - 0.3), math.abs(at.y - 3.96))
		end)
		rig.under(strayed, 0.005, `how far a character strays on a {name}`)
		rig.clear(ctx)
	end
end

function cases.aCarStandsStillOnALightJointedDeck(ctx)
	local joints = {
		lift = { kind = "slider", axis = Y, motor = { target = 0 } },
		ramp = { kind = "hinge", axis = X, limits = { -1, 0 } },
	}
	for name, joint in sortedPairs(joints) do
		for _, mass in { 5, 20, 100 } do
			local deck = rig.box(ctx, Y * 2, vec(3, 0.1, 4), mass)
			rig.joint(ctx, if name == "ramp" then Y * 2 - Z * 2 else Y * 2, rig.with(joint, { a = deck }))
			local wheels = {}
			for i = 0, 3 do
				wheels[i + 1] = { position = vec(i % 2 * 1.6 - 0.8, -0.1, i // 2 * 2.4 - 1.2), wheel = { radius = 0.35 } }
			end
			local car = rig.box(ctx, Y * 2.75, vec(1.6, 0.4, 3.4), 1200, { children = wheels })
			ctx:wait(4)
			rig.under(bounce(ctx, car), 2e-4, `bounce of a car on a {name} of {mass} kg`)
			rig.clear(ctx)
		end
	end
end

function cases.aCarCrossesABridgeOfLightPlanksAndParksOnIt(ctx)
	for _, mass in { 5, 20, 100 } do
		for _, speed in { 0, 3, 8 } do
			local function hinge(i)
				return vec(0, 0.3 * (i / 8) ^ 2 - 0.35, 0.6 * i)
			end
			local last
			for i = -8, 7 do
				local from, to = hinge(i), hinge(i + 1)
				local rotation = quat.axisAngle(X, math.atan2(from.y - to.y, 0.6))
				local plank = rig.box(ctx, (from + to) / 2, vec(3, 0.1, 0.59), mass, { rotation = rotation })
				rig.joint(ctx, from, { kind = "hinge", a = plank, b = last, axis = X })
				last = plank
			end
			rig.joint(ctx, hinge(8), { kind = "hinge", a = last, axis = X })
			for _, side in { -1, 1 } do
				rig.box(ctx, vec(0, -0.5, 54.85 * side), vec(3, 1, 100))
			end
			local at = if speed > 0 then Z * 7 else Y * -0.3
			local car, vehicle = spawnCar(ctx, { mass = 1200, at = at, velocity = Z * -speed })
			local what = `a car at {speed} m/s on planks of {mass} kg`
			local lowest = math.huge
			local highest = rig.during(ctx, 6, function()
				lowest = math.min(lowest, car.position.y)
				vehicle.throttle = math.clamp(speed - vehicle.speed, 0, 1)
				vehicle.brake = if speed > 0 then 0 else 1
				return car.position.y
			end)
			if speed > 0 then
				expect.isTrue(car.position.z < -7, `{what} is across`)
				expect.near(car.position.y, 0.49, 0.02, what)
				-- The planks are 9.625 m long in all, so a V of them over 9.6 m is 0.35 m deep.
				rig.under(0.49 - lowest, 0.35, `how far {what} sinks`)
				-- The far bank is a ramp of under 1 in 4.
				rig.under(highest - 0.5, (speed / 4) ^ 2 / (2 * rig.G) + 0.11, `how high {what} is thrown`)
			else
				rig.under(bounce(ctx, car), 0.01, `bounce of {what}`)
				expect.near(car.position.z, 0, 0.1, what)
			end
			rig.clear(ctx)
		end
	end
end

function cases.aHeavyTableStandsOnLightLegs(ctx)
	for _, mass in { 20, 100, 500 } do
		rig.floor(ctx)
		local top = rig.box(ctx, Y * 1.05, vec(2, 0.1, 1), mass)
		for i = 0, 3 do
			local at = vec(i % 2 * 1.8 - 0.9, 0.5, i // 2 * 0.8 - 0.4)
			rig.joint(ctx, at + Y * 0.5, { kind = "fixed", a = rig.box(ctx, at, vec(0.1, 1, 0.1), 1), b = top })
		end
		ctx:wait(3)
		rig.under(bounce(ctx, top), 2e-4, `bounce of a top of {mass} kg`)
		expect.near(top.position.y, 1.05, 0.002)
		rig.clear(ctx)
	end
end

function cases.aLightHookOnALedgeBearsAHeavyLoadCalmly(ctx)
	for _, kind in { "rope", "ball", "hinge", "fixed" } do
		for _, ratio in { 3, 6, 12, 30, 120 } do
			rig.box(ctx, Y * 4.85, vec(1, 0.1, 1))
			local hook, load = rig.box(ctx, Y * 5, CUBE * 0.2, 60 / ratio), rig.box(ctx, Y * 3, CUBE * 0.5, 60)
			rig.joint(ctx, Y * 5, { kind = kind, a = load, b = hook, axis = if kind == "hinge" then X else nil })
			ctx:wait(2)
			rig.under(bounce(ctx, load), 2e-4, `bounce of a load on a {kind}, {ratio} times as heavy as its hook`)
			expect.near(load.position.y, 3, 0.01)
			rig.clear(ctx)
		end
	end
end

function cases.aStackOfCratesStaysPutOnATurntable(ctx)
	for _, kind in { "kinematic", "dynamic" } do
		local deck = rig.box(ctx, Y * -0.1, vec(10, 0.2, 10), nil, { rigidbody = { kind = kind, mass = 500 } })
		if kind == "dynamic" then
			rig.joint(ctx, ZERO, { kind = "hinge", a = deck, axis = Y, motor = { speed = 1 } })
		end
		local body = { mass = 10, velocity = Z * -2, angularVelocity = Y }
		rig.box(ctx, vec(2, 0.25, 0), CUBE / 2, nil, { rigidbody = body })
		local load = rig.box(ctx, vec(2, 0.75, 0), CUBE / 2, nil, { rigidbody = body })
		local place = nil
		local crept = rig.during(ctx, 30, function(time)
			place = if time < 1 then deck:toLocal(load.position) else place
			local distance = (deck:toLocal(load.position) - place):length()
			if kind == "kinematic" then
				deck.rotation = quat.euler(time, 0, 0)
			end
			return distance
		end)
		rig.under(crept, 0.02, `how far the top crate creeps in five turns of a {kind} deck`)
		rig.clear(ctx)
	end
end

return rig.suite(cases)

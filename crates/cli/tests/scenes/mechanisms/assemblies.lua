local rig = require("./rig")
local G, ZERO, X, Y, Z, CUBE = rig.G, rig.ZERO, vec(1, 0, 0), vec(0, 1, 0), vec(0, 0, 1), vec(1, 1, 1)
local cases = {}

local function limb(ctx, count)
	local links, hinges = {}, {}
	for i = 1, count do
		links[i] = rig.box(ctx, -Y * (0.4 * i - 0.2), vec(0.1, 0.38, 0.1), 2)
		local joint = { kind = "hinge", a = links[i], b = links[i - 1], axis = X, limits = { -0.1, 1.5 / count } }
		hinges[i] = rig.joint(ctx, -Y * 0.4 * (i - 1), joint)
	end
	return links, hinges
end

local function pastLimits(hinges)
	local worst = 0
	for _, hinge in hinges do
		worst = math.max(worst, hinge.position - 1.5 / #hinges, -0.1 - hinge.position)
	end
	return worst
end

function cases.limitsHoldUnderAnyTorque(ctx)
	for _, count in { 1, 2, 4, 10 } do
		-- The greater torques whip the longest limb to the top speed, which takes half a minute to step.
		for _, torque in if count < 10 then { 40, 4e3, 4e5, 4e7 } else { 40, 4e3 } do
			local links, hinges = limb(ctx, count)
			local beyond = rig.during(ctx, 1, function(time)
				links[count].body:addTorque(vec(1, 0.2, 0.1) * (if time < 0.5 then torque else -torque))
				return pastLimits(hinges)
			end)
			rig.under(beyond, 0.012, `radians past the limits of {count} hinges under {torque} N·m`)
			rig.clear(ctx)
		end
	end
end

function cases.limitsHoldInAnAssemblyTooLargeForFinerSteps(ctx)
	local count = 40
	for _, torque in { 400, 4e3, -4e3 } do
		local links, hinges = limb(ctx, count)
		local beyond = rig.during(ctx, 1, function()
			links[count].body:addTorque(X * torque)
			return pastLimits(hinges)
		end)
		rig.under(beyond, 0.15, `radians past the limits of {count} hinges under {torque} N·m`)
		rig.clear(ctx)
	end
end

function cases.aPendulumKeepsItsEnergy(ctx)
	for _, kind in { "hinge", "ball", "rope" } do
		local bob = rig.ball(ctx, X, 0.1, { mass = 1 })
		rig.joint(ctx, ZERO, { kind = kind, a = bob, axis = if kind == "hinge" then Z else nil })
		local highest = rig.during(ctx, 12, function(time)
			return if time > 9 then bob.position.y else nil
		end)
		rig.close(1 + highest, 1, 0.03, `energy left in a {kind} pendulum after 10 s`)
		rig.clear(ctx)
	end
end

function cases.aBladePassesItsOwnFrame(ctx)
	local frame, blade = rig.box(ctx, -Y * 1.3, vec(0.1, 2, 0.3)), rig.box(ctx, ZERO, vec(2, 0.1, 0.05), 5)
	local hinge = rig.joint(ctx, ZERO, { kind = "hinge", a = blade, b = frame, axis = Z, motor = { speed = 50 } })
	ctx:wait(2)
	rig.close(hinge.position, 100, 0.005, "radians that a blade turned through its frame")
end

local function cart(ctx, velocity)
	local function moving(mass, spin)
		return { rigidbody = { mass = mass, velocity = velocity, angularVelocity = spin } }
	end
	local chassis, wheels = rig.box(ctx, Y * 0.6, vec(1.6, 0.3, 3), 200, moving(200)), {}
	for i = 0, 3 do
		local at, tyre = vec(i % 2 * 2 - 1, 0.4, i // 2 * 2 - 1), { shape = "cylinder", radius = 0.4, height = 0.2 }
		local wheel = { position = at, rotation = { roll = "90deg" }, collider = tyre }
		wheels[i + 1] = rig.spawn(ctx, rig.with(wheel, moving(20, Y:cross(velocity) / 0.4)))
		rig.joint(ctx, at, { kind = "hinge", a = wheels[i + 1], b = chassis, axis = X })
	end
	return chassis, wheels
end

function cases.aCartRollsOnItsHinges(ctx)
	for _, speed in { 1, 5, 20 } do
		rig.floor(ctx, 200)
		local chassis = cart(ctx, -Z * speed)
		local sunk = rig.during(ctx, 3, function()
			return math.abs(chassis.position.y - 0.6)
		end)
		rig.under(sunk, 0.001, `how far a cart at {speed} m/s sinks`)
		rig.close(-chassis.position.z, 3 * speed, 0.005, `how far a cart at {speed} m/s goes`)
		rig.clear(ctx)
	end
end

function cases.aLoadedCartRollsStraight(ctx)
	rig.floor(ctx, 200)
	local velocity = -Z * 25
	local chassis = cart(ctx, velocity)
	for i = 0, 5 do
		rig.box(ctx, vec(0, 0.85, 0.4 * i - 1), CUBE * 0.2, nil, { rigidbody = { mass = 10, velocity = velocity } })
	end
	ctx:wait(2)
	rig.under(math.abs(chassis.position.x) / 50, 0.01, "the share of its way by which a loaded cart veers")
	rig.under(0.6 - chassis.position.y, 0.01, "metres that it sinks")
	rig.close(-chassis.position.z, 50, 0.005, "how far a cart with six crates goes")
end

function cases.aRotorAmongManyPartsLosesNoTurns(ctx)
	ctx.world.gravity = ZERO
	local base, hinges = rig.box(ctx, ZERO, vec(10, 0.4, 1), 500), {}
	for i = 1, 10 do
		local at, spin = vec(i - 5.5, 1, 0), if i == 1 then 400 else 0
		local blade = rig.box(ctx, at, vec(0.3, 0.05, 0.05), nil, { rigidbody = { mass = 1, angularVelocity = Z * spin } })
		hinges[i] = rig.joint(ctx, at, { kind = "hinge", a = blade, b = base, axis = Z })
	end
	ctx:wait(0.5)
	local start = hinges[1].position
	ctx:wait(0.5)
	rig.close(hinges[1].position - start, 200, 0.002, "radians that one of ten rotors turned")
end

function cases.aDoorThatSlamsDoesNotGatherSubsteps(ctx)
	local door = rig.box(ctx, X * 0.5, vec(1, 2, 0.05), 20)
	local handle = rig.box(ctx, vec(0.9, 0, 0.08), vec(0.12, 0.02, 0.02), 0.2)
	local hinge = rig.joint(ctx, ZERO, { kind = "hinge", a = door, axis = Y, limits = { 0, 1.5 } })
	rig.joint(ctx, vec(0.85, 0, 0.05), { kind = "fixed", a = handle, b = door })
	local function extraOverSlams()
		local before = ctx.world:perf().extraSubsteps
		rig.during(ctx, 6, function(time)
			hinge:addTorque(if time % 3 < 1.5 then 60 else -60)
		end)
		return (ctx.world:perf().extraSubsteps - before) * ctx.dt / 6
	end
	local first = extraOverSlams()
	rig.under(extraOverSlams(), first + 4, "a door's extra substeps in its next four slams")
end

function cases.aBeamOfManyPartsComesToRest(ctx)
	local joints = { { kind = "fixed" }, { kind = "hinge", axis = Y, limits = { -1, 1 } } }
	for _, count in { 4, 7 } do
		for _, description in joints do
			local links, root = {}, nil
			for i = 1, count do
				links[i] = rig.box(ctx, X * (0.3 * i - 0.15), vec(0.3, 0.1, 0.1), 1)
				local joint = rig.joint(ctx, X * 0.3 * (i - 1), rig.with(description, { a = links[i], b = links[i - 1] }))
				root = root or joint
			end
			ctx:wait(5)
			local label = `a beam of {count} parts ({description.kind})`
			expect.isTrue(links[count].body.sleeping, `{label} sleeps`)
			rig.under(-links[count].position.y, 0.005, `metres that {label} sags`)
			rig.close(root.force, count * G, 0.03, `{label}, mg`)
			rig.close(root.torque, count * G * 0.15 * count, 0.03, `{label}, mgl`)
			rig.clear(ctx)
		end
	end
end

function cases.aHeavyCartStandsStillOnLightWheels(ctx)
	for _, mass in { 200, 1200, 6000 } do
		rig.floor(ctx)
		local chassis = cart(ctx, ZERO)
		chassis.body:set({ mass = mass })
		ctx:wait(4)
		expect.isTrue(chassis.body.sleeping, `a cart of {mass} kg has come to rest`)
		expect.near(chassis.position, Y * 0.6, 0.01)
		rig.clear(ctx)
	end
end

function cases.aJumpTakesTheAssemblyAlong(ctx)
	rig.floor(ctx)
	local chassis, wheels = cart(ctx, ZERO)
	ctx:wait(2)
	chassis:teleport(vec(20, 0.6, 0), quat.euler(math.pi / 2, 0, 0))
	ctx:waitTicks(1)
	expect.near(wheels[1].position, vec(19, 0.4, 1), 0.005, "turned and moved with it")
	for _, part in { chassis, table.unpack(wheels) } do
		part.position += Z * 10
	end
	ctx:waitTicks(1)
	expect.near(wheels[1].position, vec(19, 0.4, 11), 0.005, "what was placed by hand is not moved twice")
	wheels[1].rotation = quat.axisAngle(Z, 1) * wheels[1].rotation
	ctx:waitTicks(1)
	expect.near(chassis.up, Y, 0.005, "turning a wheel on its axle tears nothing")
end

function cases.aSlackRopeIsNotTorn(ctx)
	ctx.world.gravity = ZERO
	local hook, load = rig.platform(ctx, ZERO, CUBE * 0.1), rig.ball(ctx, X, 0.1, {})
	rig.joint(ctx, ZERO, { kind = "rope", a = load, b = hook, length = 3 })
	hook:teleport(-X)
	ctx:waitTicks(1)
	expect.near(load.position, X, 1e-5)
	hook:teleport(-X * 50)
	ctx:waitTicks(1)
	expect.near(load.position, -X * 48, 1e-4)
end

function cases.aHeldAssemblyDoesNotSag(ctx)
	for _, mass in { 1, 60, 1000 } do
		local hand, load = rig.box(ctx, Y * 5, CUBE * 0.2, 2), rig.box(ctx, Y * 4, CUBE * 0.5, mass)
		rig.joint(ctx, Y * 5, { kind = "ball", a = load, b = hand })
		ctx.world:hold(hand, { position = Y * 5, arriveTime = 0.3 })
		local sag = rig.during(ctx, 3, function(time)
			return if time > 1 then math.abs(hand.position.y - 5) else nil
		end)
		rig.under(sag, 3e-4, `sag of a 2 kg body that holds {mass} kg`)
		rig.clear(ctx)
	end
	rig.floor(ctx)
	local hand, load = rig.box(ctx, Y * 2, CUBE * 0.2, 2), rig.box(ctx, Y * 0.5, CUBE, 60)
	rig.joint(ctx, ZERO, { kind = "rope", a = load, b = hand, length = 2 })
	ctx.world:hold(hand, { position = Y * 2, arriveTime = 0.3 })
	ctx:wait(2)
	expect.near(hand.position.y, 2, 1e-3, "nor is it lifted by a load that the ground bears")
end

function cases.takingHoldOfAHangingLoadDoesNotJerkIt(ctx)
	for _, wasHeld in { false, true } do
		local hook, load = rig.box(ctx, Y * 5, CUBE * 0.2, 2), rig.box(ctx, Y * 3, CUBE * 0.5, 60)
		local rope = rig.joint(ctx, ZERO, { kind = "rope", a = load, b = hook })
		local shelf = if wasHeld then nil else rig.box(ctx, Y * 4.85, vec(1, 0.1, 1))
		if wasHeld then
			ctx.world:hold(hook, { position = hook.position })
		end
		ctx:wait(2)
		if shelf then
			shelf:destroy()
		end
		ctx.world:hold(hook, { position = hook.position })
		local off = rig.during(ctx, 0.5, function()
			return math.abs(rope.force / (60 * rig.G) - 1)
		end)
		rig.under(off, 0.1, `share by which the pull differs from the weight, held before: {wasHeld}`)
		rig.clear(ctx)
	end
end

function cases.aLightHandleCarriesAHeavyBladeLevel(ctx)
	for _, mass in { 1, 20, 200 } do
		local handle = rig.box(ctx, Y * 5, vec(0.2, 0.05, 0.05), 0.2)
		local blade = rig.box(ctx, Y * 5 + X * 0.6, vec(1, 0.05, 0.05), mass)
		rig.joint(ctx, Y * 5 + X * 0.1, { kind = "fixed", a = blade, b = handle })
		local hold = ctx.world:hold(handle, { position = Y * 5, rotation = quat.identity, arriveTime = 0.1 })
		ctx:wait(1)
		rig.under((blade.position - (Y * 5 + X * 0.6)):length(), 0.005, `droop of a {mass} kg blade`)
		hold.position = Y * 6 + Z * 2
		ctx:wait(1.5)
		rig.under((blade.position - vec(0.6, 6, 2)):length(), 0.005, `lag of a {mass} kg blade that was carried`)
		expect.near(handle.body.mass, 0.2, 1e-6, "the handle's own mass is as it was")
		rig.clear(ctx)
	end
end

function cases.aHeldHandleStaysPutWhenItsLoadGoes(ctx)
	for way = 1, 3 do
		local handle = rig.box(ctx, Y * 5, vec(0.2, 0.05, 0.05), 0.5)
		local blade = rig.box(ctx, Y * 5 + X * 0.6, vec(1, 0.05, 0.05), 50)
		local weld = rig.spawn(ctx, { position = Y * 5 + X * 0.1, joint = { kind = "fixed", a = blade, b = handle } })
		ctx.world:hold(handle, { position = Y * 5, rotation = quat.identity })
		ctx:wait(1)
		if way == 1 then
			weld:destroy()
		elseif way == 2 then
			blade.enabled = false
		else
			blade.body:set({ mass = 1 })
		end
		local fastest = rig.during(ctx, 0.2, function()
			return handle.body.velocity:length()
		end)
		rig.under(fastest, 0.1, `speed of a handle whose load goes, way {way}`)
		rig.clear(ctx)
	end
end

function cases.aSlackRopeLendsAHeldBodyNoMass(ctx)
	ctx.world.gravity = ZERO
	local speeds = {}
	for way = 1, 2 do
		local hook, crate = rig.box(ctx, ZERO, CUBE * 0.2, 1), rig.box(ctx, -X, CUBE, 100)
		if way == 2 then
			rig.joint(ctx, X, { kind = "rope", a = rig.box(ctx, X * 3, CUBE, 500), b = hook, length = 10 })
		end
		ctx.world:hold(hook, { position = -X, rotation = quat.identity })
		ctx:wait(0.5)
		speeds[way] = crate.body.velocity.x
		rig.clear(ctx)
	end
	rig.close(speeds[2], speeds[1], 0.1, "speed of a crate that a roped hook strikes")
end

function cases.aFineChainHangsStillAnywhere(ctx)
	for _, away in { 0, 30, 900 } do
		local root = vec(away, 20, away)
		local chain = rig.spawn(ctx, { position = root, chain = { count = 1000, length = 2 } }).chain
		local stray = rig.during(ctx, 1, function()
			return (chain:point(1000) - (root - Y * 2)):length()
		end)
		rig.under(stray, 2e-4, `how far the tip of a hanging chain strays, {away} m out`)
		rig.clear(ctx)
	end
end

function cases.nothingPassesMaxSpeed(ctx)
	ctx.world.gravity = ZERO
	local hub, tip = rig.box(ctx, ZERO, CUBE, 1000), rig.box(ctx, X * 20, CUBE * 0.1, 0.1)
	rig.joint(ctx, X, { kind = "fixed", a = tip, b = hub })
	rig.joint(ctx, ZERO, { kind = "hinge", a = hub, motor = { speed = 500 } })
	local rope = rig.spawn(ctx, { position = Y * 9, chain = { count = 20, to = X * 5 } }).chain
	local fastest = rig.during(ctx, 1, function()
		rope:addAcceleration(20, Z * 1e8)
		return math.max(tip.body.velocity:length(), rope:velocity(20):length())
	end)
	rig.under(fastest, 2000.01, "the fastest joined body or chain point")
end

function cases.aChainOfAThousandPointsStaysCalm(ctx)
	local chain = rig.spawn(ctx, { chain = { count = 1000, to = X * 20 } }).chain
	local energy = rig.during(ctx, 3, function()
		local sum = 0
		for i = 1, 1000 do
			sum += chain:velocity(i):dot(chain:velocity(i)) / 2 + G * chain:point(i).y
		end
		return sum / (1000 * G * 10)
	end)
	rig.under(energy, 0.01, "energy that a fine chain gains, as a share of what its fall releases")
end

function cases.substepsFollowTheLoad(ctx)
	local function extraSubsteps(build)
		rig.floor(ctx)
		build()
		local before = ctx.world:perf().extraSubsteps
		ctx:waitTicks(20)
		local extra = (ctx.world:perf().extraSubsteps - before) / 20
		rig.clear(ctx)
		return extra
	end
	local function withAerial(more)
		return function()
			local chassis, aerial = cart(ctx, -Z), rig.box(ctx, Y * 1.25, vec(0.005, 1, 0.005), 0.05)
			rig.joint(ctx, Y * 0.75, rig.with({ kind = "fixed", a = aerial, b = chassis }, more))
		end
	end
	local bare = extraSubsteps(function()
		cart(ctx, -Z)
	end)
	expect.equals(extraSubsteps(withAerial()), bare, "an aerial bears nothing")
	expect.equals(extraSubsteps(withAerial({ substeps = 30 })), 26, "a scene can ask for more")
	local function hanging(more)
		return function()
			local hook, load = rig.box(ctx, Y * 9, CUBE * 0.1, 0.05), rig.box(ctx, Y * 8, CUBE, 200)
			rig.joint(ctx, Y * 9.1, { kind = "ball", a = hook })
			rig.joint(ctx, Y * 8.9, rig.with({ kind = "ball", a = load, b = hook }, more))
		end
	end
	expect.isTrue(extraSubsteps(hanging()) > 40, "the same part bears a load")
	expect.equals(extraSubsteps(hanging({ substeps = 4 })), 0, "a scene can ask for none")
	rig.refuses(ctx, { joint = { kind = "ball", a = "suite", substeps = 0 } }, "must be 1 or more")
end

-- Those in the row are all solved as finely as the last, and the one apart is not.
function cases.aJointBesideAFinerOneReadsItsLoad(ctx)
	local pins = {}
	for _, x in { -3, 0, 1, 2, 3 } do
		local weight = rig.box(ctx, X * x, CUBE, 10)
		pins[x] = rig.joint(ctx, X * x + Y, { kind = "ball", a = weight, substeps = if x == 3 then 32 else nil })
	end
	ctx:waitTicks(15)
	for x, pin in pins do
		expect.near(pin.force, 10 * G, 0.1, `the pin at {x}`)
	end
end

return rig.suite(cases)

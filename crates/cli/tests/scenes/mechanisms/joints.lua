local rig = require("./rig")
local G, ZERO, X, Y, Z, CUBE = rig.G, rig.ZERO, vec(1, 0, 0), vec(0, 1, 0), vec(0, 0, 1), vec(1, 1, 1)
local cases, cubeOn = {}, rig.cubeOn

local function angularMomentum(entity)
	local body = entity.body
	local own = entity:toWorldAxis(body.inertia * entity:toLocalAxis(body.angularVelocity))
	return own + body.centerOfMass:cross(body.velocity * body.mass)
end

function cases.torqueConservesMomentum(ctx)
	ctx.world.gravity = ZERO
	for _, axis in { X, Z, Y + Z } do
		local a, b = rig.box(ctx, X * 0.5, vec(1, 0.2, 0.3), 2), rig.box(ctx, -X, vec(2, 0.3, 0.2), 7)
		local hinge = rig.joint(ctx, ZERO, { kind = "hinge", a = a, b = b, axis = axis })
		local total = rig.during(ctx, 3, function(time)
			hinge:addTorque(if time < 1 then 1 else 0)
			return (angularMomentum(a) + angularMomentum(b)):length()
		end)
		rig.under(total, 2e-4, `angular momentum of a free pair after 1 N·m·s about {axis}`)
		expect.near(a.body.velocity * 2 + b.body.velocity * 7, ZERO, 1e-3, "momentum")
		expect.isTrue(hinge.position > 2, "positive torque raises the position")
		expect.isTrue(hinge.a == a and hinge.b == b, "a and b")
		rig.clear(ctx)
	end
end

function cases.pushesLastOneStepAndAddUp(ctx)
	local hinge = cubeOn(ctx, { kind = "hinge" })
	hinge:addTorque(20)
	hinge:addTorque(40)
	ctx:waitTicks(10)
	expect.near(hinge.speed, 60 * ctx.dt, 1e-3, "T dt / I")
	expect.equals(hinge.b, nil)
end

function cases.pendulumPeriod(ctx)
	for _, length in { 0.25, 1, 4 } do
		local bob = rig.ball(ctx, vec(math.sin(0.1), -math.cos(0.1), 0) * length, 0.05, { mass = 1 })
		rig.joint(ctx, ZERO, { kind = "hinge", a = bob, axis = Z })
		local wanted = 2 * math.pi * math.sqrt((length ^ 2 + 0.4 * 0.05 ^ 2) / (G * length)) * (1 + 0.1 ^ 2 / 16)
		local period = rig.period(ctx, 4 * wanted, function()
			return bob.position.x
		end)
		rig.close(period, wanted, 3e-4, `period of a {length} m pendulum`)
		rig.clear(ctx)
	end
end

-- Rapier solves joints in fours once 64 are alike, and then reports their impulses in other terms.
function cases.cantileversInNumbers(ctx)
	local kinds = {
		{ kind = "fixed" },
		{ kind = "hinge", axis = Y },
		{ kind = "slider", axis = X },
		{ kind = "hinge", axis = Z, limits = { 0, 1 } },
	}
	local joints = {}
	local function add(count, keys, rigidbody)
		for _ = 1, count do
			local at = Z * #joints
			local beam = rig.box(ctx, at + X * 1.5, vec(3, 0.2, 0.2), nil, {
				rigidbody = rig.with({ mass = 10, canSleep = false }, rigidbody),
			})
			local description = rig.with(if keys.kind then {} else kinds[#joints % #kinds + 1], keys)
			table.insert(joints, rig.joint(ctx, at, rig.with(description, { a = beam, breakTorque = 165 })))
		end
	end
	local function check(label)
		ctx:wait(1)
		local force, torque = 0, 0
		for _, joint in joints do
			if joint.a.body.kind == "dynamic" then
				force = math.max(force, math.abs(joint.force / (10 * G) - 1))
				torque = math.max(torque, math.abs(joint.torque / (10 * G * 1.5) - 1))
				expect.isTrue(not joint.broken, `{label}: none breaks`)
			end
		end
		rig.under(math.max(force, torque), 2e-4, `{label}: the worst share of mg or mgl`)
	end
	add(63, {})
	check("63 cantilevers")
	add(1, { substeps = 12 })
	check("and one that is solved more finely")
	add(1, { kind = "hinge", axis = Z, motor = { target = 0 } })
	check("and one with more passes")
	add(1, {}, { canSleep = true })
	check("and one that falls asleep")
	add(1, {}, { kind = "kinematic" })
	check("and one that is kinematic")
	joints[#joints].a.body:set({ kind = "dynamic" })
	check("and then dynamic")
	add(1, { kind = "slider", axis = X, motor = { target = 0 } })
	check("and one whose motor keeps it out of the fours")
	add(70, { substeps = 12 })
	check("and 70 more fine ones")
end

function cases.cantilever(ctx)
	local joints = {
		{ kind = "fixed" },
		{ kind = "hinge", axis = Y },
		{ kind = "hinge", axis = Z, motor = { target = 0 } },
		{ kind = "hinge", axis = Z, limits = { 0, 1 } },
		{ kind = "slider", axis = X },
		{ kind = "slider", axis = Y, motor = { target = 0 } },
		{ kind = "slider", axis = Y, limits = { 0, 1 } },
	}
	for i, description in joints do
		local beam = rig.box(ctx, X * 1.5, vec(3, 0.2, 0.2), 10)
		local joint = rig.joint(ctx, ZERO, rig.with(description, { a = beam }))
		ctx:wait(2)
		-- A slider's anchor goes with `a`, so the lever is the same.
		rig.close(joint.force, 10 * G, 2e-4, `cantilever {i} ({description.kind}), mg`)
		rig.close(joint.torque, 10 * G * 1.5, 2e-4, `cantilever {i}, mgl`)
		expect.near(beam.position, X * 1.5, 0.005, `cantilever {i} does not sag`)
		expect.isTrue(beam.body.sleeping, `cantilever {i} sleeps`)
		rig.clear(ctx)
	end
end

function cases.ballJointTurnsFreelyAndHoldsItsAnchor(ctx)
	local bob = rig.ball(ctx, -Y, 0.1, { mass = 3, angularVelocity = Y * 5 })
	local joint = rig.joint(ctx, ZERO, { kind = "ball", a = bob })
	ctx:wait(1)
	expect.near(bob.body.angularVelocity, Y * 5, 0.01, "spin")
	rig.close(joint.force, 3 * G, 0.03, "ball joint's load")
	expect.near(joint.torque, 0, 0.01)
	bob.body:applyImpulse(vec(6, 0, 3))
	local gap = rig.during(ctx, 3, function()
		return bob:toWorld(Y):length()
	end)
	rig.under(gap, 0.002, "ball joint's gap")
end

function cases.axisIsInTheJointsFrame(ctx)
	local cube = rig.box(ctx, ZERO, CUBE, 6)
	local turned = quat.axisAngle(Y, math.pi / 2)
	local joint = rig.spawn(ctx, { rotation = turned, joint = { kind = "slider", a = cube, axis = X * 3 } }).joint
	expect.near(joint.axis, -Z, 1e-5)
	expect.equals(joint.position, 0)
	cube.body:applyImpulse(vec(6, 6, -6))
	ctx:wait(1)
	expect.near(cube.position, -Z, 0.01, "only the part along the axis is kept")
	expect.near(joint.position, 1, 0.01)
end

function cases.sliderForceIsEqualAndOpposite(ctx)
	ctx.world.gravity = ZERO
	local a, b = rig.box(ctx, X, CUBE, 2), rig.box(ctx, -X, CUBE, 6)
	local slider = rig.joint(ctx, ZERO, { kind = "slider", a = a, b = b, axis = X })
	rig.during(ctx, 1, function()
		slider:addForce(6)
	end)
	ctx:waitTicks(1)
	expect.near(a.body.velocity, X * 3, 0.01, "F t / ma")
	expect.near(b.body.velocity, -X, 0.01, "-F t / mb")
	expect.near(slider.speed, 4, 0.02)
	expect.near(slider.position, 2, 0.03)
end

function cases.limits(ctx)
	for _, case in { { "hinge", -0.5, 1 }, { "hinge", -0.5, 4.5 }, { "hinge", -5, 0.2 }, { "slider", -0.3, 7 } } do
		local kind, min, max = table.unpack(case)
		local joint = cubeOn(ctx, { kind = kind, axis = X, limits = { min, max } })
		for _, sign in { 1, -1 } do
			local beyond = rig.during(ctx, 3, function()
				if kind == "hinge" then
					joint:addTorque(5 * sign)
				else
					joint:addForce(30 * sign)
				end
				return math.max(joint.position - max, min - joint.position)
			end)
			expect.near(joint.position, if sign > 0 then max else min, 0.005, `{kind} rests on its limit`)
			rig.under(beyond, 0.01, `{kind} overshoots {min}..{max}`)
		end
		rig.clear(ctx)
	end
end

function cases.speedMotor(ctx)
	local hinge = cubeOn(ctx, { kind = "hinge", motor = { speed = 10, maxTorque = 4 } })
	ctx:wait(1)
	rig.close(hinge.speed, 4, 0.01, "a motor at its most torque, T t / I")
	rig.close(hinge.torque, 4, 0.03, "its torque")
	ctx:wait(2)
	expect.near(hinge.speed, 10, 0.01, "at speed")
	hinge:setMotor(nil)
	hinge:addTorque(-1 / ctx.dt)
	ctx:wait(1)
	expect.near(hinge.speed, 9, 0.01, "coasting")
	hinge:setMotor({ speed = 400 })
	ctx:waitTicks(2)
	local from = hinge.position
	ctx:wait(1)
	rig.close(hinge.position - from, 400, 0.002, "radians turned in a second at over a turn a step")
end

function cases.torqueActsApartFromTheMotor(ctx)
	local hinge = cubeOn(ctx, { kind = "hinge", motor = { speed = 0, maxTorque = 2 } })
	rig.during(ctx, 1, function()
		hinge:addTorque(5)
	end)
	ctx:waitTicks(1)
	expect.near(hinge.speed, 3, 0.03, "(5 - 2) t / I")
end

function cases.servoCountsTurns(ctx)
	local hinge = cubeOn(ctx, { kind = "hinge", motor = { target = 15, speed = 5 } })
	ctx:wait(2)
	expect.near(hinge.position, 10, 0.05, "at its top speed")
	ctx:wait(2)
	expect.near(hinge.position, 15, 1e-3)
	hinge:setMotor({ target = -8, maxTorque = 20 })
	local overshoot = rig.during(ctx, 6, function()
		return -8 - hinge.position
	end)
	expect.near(hinge.position, -8, 1e-3)
	rig.under(overshoot, 0.02, "a weak servo's overshoot")
end

function cases.servoSettlesWithAHeavyLoadBeyondIt(ctx)
	local hub, load = rig.box(ctx, ZERO, CUBE * 0.2, 1), rig.box(ctx, X, CUBE * 0.3, 10)
	rig.joint(ctx, X * 0.5, { kind = "fixed", a = load, b = hub })
	local hinge = rig.joint(ctx, ZERO, { kind = "hinge", a = hub, motor = { target = 2, maxTorque = 50 } })
	local overshoot = rig.during(ctx, 4, function()
		return hinge.position - 2
	end)
	expect.near(hinge.position, 2, 0.005)
	rig.under(overshoot, 0.05, "a loaded servo's overshoot")
end

function cases.motorsDriveASmallWeightOnALongArm(ctx)
	local bob = rig.ball(ctx, X, 0.1, { mass = 5 })
	local hinge = rig.joint(ctx, ZERO, { kind = "hinge", a = bob, axis = Z, motor = { target = 0.5 } })
	ctx:wait(2)
	rig.under(math.deg(math.abs(hinge.position - 0.5)), 0.5, "a servo's droop in degrees")
	rig.close(hinge.torque, 5 * G * math.cos(0.5), 0.03, "its torque")
	hinge:setMotor({ speed = 2 })
	local error = rig.during(ctx, 3, function(time)
		return if time > 0.2 then math.abs(hinge.speed / 2 - 1) else nil
	end)
	rig.under(error, 0.02, "error in a loaded motor's speed")
end

function cases.sliderMotorLiftsWhatItCan(ctx)
	local slider = cubeOn(ctx, { kind = "slider", motor = { target = 1, speed = 0.5, maxForce = 100 } })
	ctx:wait(1)
	expect.near(slider.speed, 0.5, 0.01)
	ctx:wait(2)
	expect.near(slider.position, 1, 1e-3)
	slider:setMotor({ target = 1, maxForce = 30 })
	ctx:wait(1)
	rig.close(slider.speed, 30 / 6 - G, 0.02, "too weak, it falls at g - F / m")
end

function cases.slowMotorNeverSleeps(ctx)
	local hinge = cubeOn(ctx, { kind = "hinge", motor = { speed = 0.01 } })
	ctx:wait(5)
	rig.close(hinge.position, 0.05, 0.02, "a slow motor's angle")
end

function cases.spring(ctx)
	for _, case in { { 50, 0 }, { 800, 0 }, { 200, 4 } } do
		local stiffness, damping = table.unpack(case)
		local bob = rig.ball(ctx, -Y, 0.1, { mass = 2 })
		local spring = rig.joint(ctx, ZERO, { kind = "spring", a = bob, stiffness = stiffness, damping = damping })
		local sag, decay = 2 * G / stiffness, damping / 4
		local frequency = math.sqrt(stiffness / 2 - decay ^ 2)
		local function offset()
			return spring.position - sag
		end
		rig.close(rig.period(ctx, 3, offset), 2 * math.pi / frequency, 0.01, `period at {stiffness} N/m`)
		local amplitude = math.sqrt(offset() ^ 2 + ((spring.speed + decay * offset()) / frequency) ^ 2)
		rig.close(amplitude, sag * math.exp(-3 * decay), 0.1, `amplitude after 3 s at {damping} N·s/m`)
		if damping > 0 then
			ctx:wait(5)
			rig.close(spring.force, 2 * G, 0.03, "a spring's load")
			spring.length = 2
			ctx:wait(8)
			expect.near(bob.position.y, -2 - sag, 0.005, "a longer spring")
		end
		rig.clear(ctx)
	end
end

function cases.stiffSpringIsStable(ctx)
	local bob = rig.ball(ctx, -Y, 0.1, { mass = 0.1 })
	rig.joint(ctx, ZERO, { kind = "spring", a = bob, stiffness = 1e8, length = 0.99 })
	ctx:wait(2)
	expect.near(bob.position, Y * -0.99, 1e-3)
end

function cases.ropeAndWinch(ctx)
	local crate = rig.box(ctx, Y * 3.5, CUBE, 50)
	local rope = rig.joint(ctx, ZERO, { kind = "rope", a = crate, anchorA = Y * 0.5, anchorB = Y * 5, length = 3 })
	ctx:wait(0.5)
	expect.near(crate.body.velocity.y, -G / 2, 0.01, "a slack rope does nothing")
	expect.equals(rope.force, 0)
	ctx:wait(3)
	expect.near(crate.position.y, 1.5, 0.005, "hanging")
	rig.close(rope.force, 50 * G, 0.03, "a rope's load")
	expect.isTrue(crate.body.sleeping, "asleep")
	local error = rig.during(ctx, 2, function(time)
		rope.length = 3 - time / 2
		return if time > 0.5 then math.abs(rope.force / (50 * G) - 1) else nil
	end)
	rig.under(error, 0.05, "error in a rope's load while winching")
	expect.near(crate.body.velocity.y, 0.5, 0.03, "it rises at the winch's speed")
	ctx:wait(1)
	expect.near(crate.position.y, 2.5, 0.005, "winched up")
	ctx:wait(1)
	rope.length = 4
	ctx:wait(2)
	expect.near(crate.position.y, 0.5, 0.005, "paid out")
end

function cases.breaksUnderLoad(ctx)
	for _, case in { { "breakForce", 10 * G }, { "breakTorque", 10 * G * 1.5 } } do
		for _, margin in { 0.9, 1.1 } do
			local beam = rig.box(ctx, X * 1.5, vec(3, 0.2, 0.2), 10)
			local joint = { kind = "fixed", a = beam, [case[1]] = case[2] * margin }
			local weld = rig.spawn(ctx, { joint = joint, script = "witness.lua" })
			ctx:wait(1)
			expect.equals(weld.joint.broken, margin < 1, `{case[1]} at {margin} of the load`)
			expect.equals(weld.state.breaks, if margin < 1 then 1 else nil, "onBreak, once")
			expect.equals(beam.position.y < -4, margin < 1, "it falls")
			rig.clear(ctx)
		end
	end
end

function cases.breaksByABlow(ctx)
	ctx.world.gravity = ZERO
	-- Stopping 10 N·s within a step takes at least 10 / dt newtons.
	for _, strength in { 5 / ctx.dt, 100 / ctx.dt } do
		for _, distance in { 0, 2, 2.04, 2.08, 2.12 } do
			local weld, cube = cubeOn(ctx, { kind = "fixed", breakForce = strength })
			ctx:wait(1)
			if distance == 0 then
				cube.body:applyImpulse(X * 10)
			else
				rig.ball(ctx, -X * distance, 0.2, { mass = 1, velocity = X * 10 })
			end
			ctx:wait(0.5)
			expect.equals(weld.broken, strength < 10 / ctx.dt, `{strength} N, struck from {distance} m`)
			rig.clear(ctx)
		end
	end
end

function cases.joinedBodiesCollideOnlyIfAsked(ctx)
	for _, collide in { false, true } do
		local floor, cube = rig.floor(ctx), rig.box(ctx, Y, CUBE, 1)
		rig.joint(ctx, Y, { kind = "slider", a = cube, b = floor, collide = collide })
		ctx:wait(1)
		expect.equals(cube.position.y > 0.45, collide)
		rig.clear(ctx)
	end
end

function cases.changesWakeIt(ctx)
	local hinge, cube = cubeOn(ctx, { kind = "hinge" })
	ctx:wait(2)
	expect.isTrue(cube.body.sleeping, "asleep")
	hinge:addTorque(1 / ctx.dt)
	ctx:waitTicks(1)
	expect.near(hinge.speed, 1, 0.01, "a push wakes it")
	hinge:setMotor({ speed = 0 })
	ctx:wait(2)
	expect.isTrue(cube.body.sleeping, "asleep under a still motor")
	hinge:setMotor({ speed = 2 })
	ctx:waitTicks(2)
	expect.near(hinge.speed, 2, 0.01, "a motor wakes it")
end

function cases.pushesOnJointedBodies(ctx)
	ctx.world.gravity = ZERO
	-- A force must act through all of the extra substeps, once.
	local heavy, light = rig.box(ctx, ZERO, CUBE, 99.99), rig.box(ctx, X, CUBE * 0.1, 0.01)
	rig.joint(ctx, X * 0.9, { kind = "fixed", a = light, b = heavy, substeps = 36 })
	local before = ctx.world:perf().extraSubsteps
	light.body:addForce(X * 100 / ctx.dt)
	ctx:waitTicks(1)
	expect.equals(ctx.world:perf().extraSubsteps - before, 32)
	ctx:wait(0.5)
	expect.near(heavy.body.velocity, X, 0.005, "F dt / m")
	heavy.body:applyImpulse(X * 99.99)
	expect.near(heavy.body.velocity, X * 2, 0.005, "an impulse reads back at once")
	heavy.body.velocity, light.body.velocity = X * 0.01, X * 0.01
	ctx:wait(3)
	expect.near(heavy.body.velocity, X * 0.01, 1e-4, "a slow drift is kept")
	heavy.body:addTorque(X * heavy.body.inertia.x / ctx.dt)
	ctx:wait(0.5)
	expect.near(light.body.angularVelocity, X, 0.01, "T dt / I")
end

function cases.aHangingChainSleeps(ctx)
	local links = {}
	for i = 1, 6 do
		links[i] = rig.box(ctx, Y * (0.5 - i), vec(0.1, 0.9, 0.1), 1)
		rig.joint(ctx, Y * (1 - i), { kind = "ball", a = links[i], b = links[i - 1] })
	end
	ctx:wait(3)
	expect.isTrue(links[6].body.sleeping, "asleep")
end

function cases.winchPaysOutSmoothly(ctx)
	local crate = rig.box(ctx, -Y, CUBE, 50)
	local rope = rig.joint(ctx, ZERO, { kind = "rope", a = crate })
	local judder = rig.during(ctx, 2, function(time)
		rope.length = 1 + time
		return if time > 0.3 then math.abs(crate.body.velocity.y + 1) else nil
	end)
	rig.under(judder, 0.05, "error in a lowered load's speed")
	rope.length = 1
	local highest = rig.during(ctx, 2, function()
		return crate.position.y
	end)
	expect.near(highest, -1, 0.05, "one large change does not fling it")
end

function cases.followsAKinematicBody(ctx)
	local hook, bob = rig.platform(ctx, ZERO, CUBE * 0.1), rig.box(ctx, -Y, CUBE * 0.2, 5)
	rig.joint(ctx, ZERO, { kind = "fixed", a = bob, b = hook })
	ctx:wait(2)
	rig.during(ctx, 1, function(time)
		hook.position = X * time
	end)
	ctx:wait(0.2)
	expect.near(bob.position, X - Y, 0.005, "woken and carried")
end

function cases.copiesFindTheirOwnParts(ctx)
	local copies = {}
	for i = 1, 2 do
		local hinge = { name = "hinge", joint = { kind = "hinge", a = "door", motor = { target = i } } }
		copies[i] = rig.spawn(ctx, { position = X * 5 * i, children = { hinge, { name = "door", rigidbody = {} } } })
	end
	ctx:wait(1)
	for i, copy in copies do
		expect.near(copy:find("door").rotation:angleTo(quat.axisAngle(Y, i)), 0, 0.002)
	end
end

function cases.aWeakLiftStopsInTimeOnItsWayDown(ctx)
	local cabin = rig.box(ctx, ZERO, CUBE, 100)
	rig.joint(ctx, ZERO, { kind = "slider", a = cabin, axis = Y, motor = { target = -3, maxForce = 1200 } })
	local lowest = rig.during(ctx, 4, function()
		return -cabin.position.y
	end)
	rig.close(lowest, 3, 0.005, "the lowest that a lift goes")
end

function cases.aBalancedLiftIsAsQuickDownAsUp(ctx)
	for _, target in { 1, -1 } do
		local cabin = rig.box(ctx, ZERO, CUBE, 100)
		rig.joint(ctx, ZERO, { kind = "slider", a = cabin, axis = Y, motor = { target = target, maxForce = 1100 } })
		cabin.body:addForce(Y * (100 * G))
		rig.during(ctx, 1, function()
			cabin.body:addForce(Y * (100 * G))
		end)
		expect.near(cabin.position.y, target, 0.01)
		rig.clear(ctx)
	end
end

function cases.aFreeTurntableIsNotDrivenByItsRider(ctx)
	local deck = rig.box(ctx, Y * -0.1, vec(6, 0.2, 6), nil, { rigidbody = { mass = 50, angularVelocity = Y } })
	rig.joint(ctx, ZERO, { kind = "hinge", a = deck, axis = Y })
	rig.box(ctx, vec(2, 0.25, 0), CUBE / 2, nil, { rigidbody = { mass = 30, velocity = Z * -2, angularVelocity = Y } })
	ctx:wait(20)
	rig.under(deck.body.angularVelocity.y, 1.001, "the spin of a deck that began at 1 rad/s")
end

return rig.suite(cases)

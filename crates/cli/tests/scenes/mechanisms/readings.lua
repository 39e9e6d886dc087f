local rig = require("./rig")
local G, ZERO, X, Y, Z, CUBE = rig.G, rig.ZERO, vec(1, 0, 0), vec(0, 1, 0), vec(0, 0, 1), vec(1, 1, 1)
local cases, cubeOn = {}, rig.cubeOn

local function peakForce(ctx, joint, seconds)
	return rig.during(ctx, seconds, function()
		return joint.force
	end)
end

function cases.aJointThatCannotBreakReadsImpactsToo(ctx)
	ctx.world.gravity = ZERO
	local weld, cube = cubeOn(ctx, { kind = "fixed" })
	ctx:waitTicks(2)
	cube.body:applyImpulse(X * 10)
	rig.close(peakForce(ctx, weld, 0.1), 10 / ctx.dt, 0.001, "an impulse over one step")
	rig.clear(ctx)

	ctx.world.gravity = Y * -G
	local hoist, load = rig.platform(ctx, Y * 2, CUBE), rig.box(ctx, ZERO, CUBE, 10)
	local hook = rig.joint(ctx, Y, { kind = "ball", a = load, b = hoist })
	rig.during(ctx, 0.5, function(time)
		hoist.position = Y * (2 + 5 * time * time)
	end)
	rig.close(hook.force, 10 * (G + 10), 0.001, "a load that is hoisted at 10 m/s²")
end

function cases.aFastHitCountsInFull(ctx)
	ctx.world.gravity = ZERO
	for _, distance in { 3, 3.2, 3.4, 3.6 } do
		local weld = cubeOn(ctx, { kind = "fixed" })
		rig.box(ctx, X * -distance, CUBE / 10, nil, { rigidbody = { mass = 1, velocity = X * 50, ccd = true } })
		rig.close(peakForce(ctx, weld, 0.2), 50 / ctx.dt, 0.002, "a shot of 50 N·s")
		rig.clear(ctx)
	end
end

function cases.aWhirledLoadPullsSteadily(ctx)
	ctx.world.gravity = ZERO
	for _, rate in { 5, 10, 20, 40 } do
		local body = { mass = 5, velocity = Z * -rate, angularVelocity = Y * rate }
		local bob = rig.box(ctx, X, CUBE / 10, nil, { rigidbody = body })
		local hinge = rig.joint(ctx, ZERO, { kind = "hinge", a = bob })
		rig.close(peakForce(ctx, hinge, 1), 5 * rate * rate, 0.02, `m ω² r at {rate} rad/s`)
		rig.under(hinge.torque, 0.001 * hinge.force, `torque about the anchor at {rate} rad/s`)
		rig.clear(ctx)
	end
end

function cases.aTowRopeReadsTheFrictionThatItOvercomes(ctx)
	rig.floor(ctx)
	local tug, crate = rig.platform(ctx, X * 3 + Y * 0.1, CUBE / 10), rig.box(ctx, Y * 0.1, vec(1, 0.2, 1), 10)
	local rope = rig.joint(ctx, ZERO, { kind = "rope", a = crate, b = tug })
	rig.during(ctx, 2, function(time)
		tug.position = X * (3 + time) + Y * 0.1
	end)
	rig.close(rope.force, 0.5 * 10 * G, 0.01, "μ m g")
end

function cases.aRollingCartsAxlesBearItsWeightAndNoTorque(ctx)
	rig.floor(ctx)
	local cart, axles = rig.box(ctx, Y * 0.3, vec(1, 0.2, 2), nil, { rigidbody = { mass = 100, velocity = Z * 10 } }), {}
	for i = 0, 3 do
		local at = vec(i % 2 * 1.6 - 0.8, 0.3, i // 2 * 2 - 1)
		local wheel = rig.ball(ctx, at, 0.3, { mass = 10, velocity = Z * 10, angularVelocity = X * (10 / 0.3) })
		table.insert(axles, rig.joint(ctx, at, { kind = "hinge", a = wheel, b = cart, axis = X }))
	end
	ctx:wait(1)
	for _, axle in axles do
		rig.close(axle.force, 25 * G, 0.01, "a quarter of a cart")
		rig.under(axle.torque, 0.1, "torque on a free axle")
	end
end

function cases.aWinchReadsItsLoadAsItPaysOut(ctx)
	local rope = rig.joint(ctx, Y * 2, { kind = "rope", a = rig.box(ctx, ZERO, CUBE, 200) })
	rig.during(ctx, 2, function(time)
		rope.length = 2 + time
	end)
	rig.close(rope.force, 200 * G, 0.01, "a load that is lowered steadily")
end

function cases.aJointReadsNoLoadThatWentElsewhere(ctx)
	local function slider(box)
		return rig.joint(ctx, box.position, { kind = "slider", a = box, axis = X })
	end
	rig.floor(ctx)
	local shoved = slider(rig.box(ctx, vec(1, 1, 0), CUBE, 10))
	local capsule = { shape = "capsule", radius = 0.3, height = 1.8 }
	local pusher = rig.spawn(ctx, { position = Y * 0.91, collider = capsule, character = {} })
	local runaway = rig.box(ctx, vec(0, 5, 9), CUBE, nil, { rigidbody = { mass = 10, velocity = X * 1e6 } })
	local capped = slider(runaway)
	local tilted = rig.box(ctx, vec(0, 2, -9), CUBE, 10, { rotation = quat.euler(0.2, 0.3, 0.4) })
	local spring = rig.joint(ctx, vec(0, 4, -9), { kind = "spring", a = tilted, stiffness = 1, damping = 0 })
	rig.during(ctx, 1, function()
		pusher.character:move(X * 3)
		runaway.body:addForce(X * 2000)
		expect.near(shoved.force, 10 * G, 1, "a shove along a free axis")
		expect.near(capped.force, 10 * G, 1, "a push against the cap on speed")
		expect.near(spring.force, math.abs(spring.position), 0.1, "a spring whose load lands")
	end)
end

return rig.suite(cases)

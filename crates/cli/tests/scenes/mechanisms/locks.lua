local rig = require("./rig")
local G, ZERO, X, Y, Z = rig.G, rig.ZERO, vec(1, 0, 0), vec(0, 1, 0), vec(0, 0, 1)
local cases = {}

local FLAT = { lockPosition = { false, false, true }, lockRotation = { true, true, false } }

-- Askew, so that what its locks leave of a joint's rows is rounding and not zero.
local function cube(ctx, position, locks)
	local more = { rotation = quat.euler(0.4, 0.7, 1.9), rigidbody = rig.with({ mass = 2 }, locks) }
	return rig.box(ctx, position, vector.one * 0.4, nil, more)
end

function cases.aFlatChainMovesAndReadsAsAFreeOne(ctx)
	local joints = {
		{ kind = "hinge", axis = Z },
		{ kind = "hinge", axis = Z, limits = { -0.4, 0.4 } },
		{ kind = "hinge", axis = Z, motor = { speed = 1, maxTorque = 5 } },
		{ kind = "ball", axis = X, swingLimit = 0.5, twistLimits = { 0, 0.3 } },
		{ kind = "ball", motor = { speed = 0, maxTorque = 1 } },
		{ kind = "slider", axis = X + Y, limits = { -0.3, 0.3 } },
		{ kind = "fixed" },
	}
	local function chain(at, second, locks)
		local inner, outer = cube(ctx, at + X * 0.5, locks), cube(ctx, at + X * 1.5, locks)
		local root = rig.joint(ctx, at, { kind = "ball", a = inner })
		rig.joint(ctx, at + X, rig.with(second, { a = outer, b = inner }))
		return outer, root
	end
	for i, second in joints do
		local free, freeRoot = chain(ZERO, second)
		local flat, flatRoot = chain(Z * 2, second, FLAT)
		local peak, apart = 0, 0
		local misread = rig.during(ctx, 0.7, function()
			peak, apart = math.max(peak, freeRoot.force), math.max(apart, (flat.position - Z * 2 - free.position):length())
			return math.abs(flatRoot.force - freeRoot.force)
		end)
		rig.under(apart, 0.005, `metres between the chains with joint {i} ({second.kind})`)
		rig.under(misread / peak, 0.05, `the difference in their forces, over the greatest, with joint {i}`)
		rig.clear(ctx)
	end
end

function cases.aFlatArmReadsItsWeightOnALimit(ctx)
	for _, count in { 1, 64 } do
		local hinge
		for i = 1, count do
			local arm = cube(ctx, Z * i + X * 0.5, FLAT)
			hinge = rig.joint(ctx, Z * i, { kind = "hinge", a = arm, axis = Z, limits = { -1, 1 }, breakForce = 1000 })
		end
		ctx:wait(2)
		expect.isTrue(not hinge.broken)
		rig.close(hinge.force, 2 * G, 0.01, `mg, among {count}`)
		rig.close(hinge.torque, 2 * G * 0.5 * math.cos(1), 0.01, `mgl, among {count}`)
		rig.clear(ctx)
	end
end

function cases.aSliderRunsAlongTheOneFreeAxis(ctx)
	local lift = cube(ctx, X * 0.5, { lockPosition = { true, false, true } })
	local slider = rig.joint(ctx, ZERO, { kind = "slider", a = lift, axis = Y })
	ctx:wait(1)
	rig.close(-lift.position.y, G / 2, 0.005, "its fall in a second")
	rig.under(slider.force, 0.01, "its force")
end

function cases.aMotorTurnsABodyWithOneLockedAxisRightRound(ctx)
	local arm = rig.box(ctx, X * 0.5, vector.one * 0.4, nil, { rigidbody = { mass = 2, lockRotation = { true, false, false } } })
	local hinge = rig.joint(ctx, ZERO, { kind = "hinge", a = arm, axis = Y, motor = { speed = 2 } })
	ctx:wait(0.2)
	local most = rig.during(ctx, 3.2, function()
		return hinge.torque
	end)
	-- The row that is kept may lie 45° from the free axis.
	rig.under(most, 1.5 * 2 * G * 0.5, "its greatest torque")
end

function cases.anImpactCountsOnABodyWithLocks(ctx)
	for _, locks in { FLAT, { lockRotation = { true, true, true } } } do
		local bob = cube(ctx, -Y, locks)
		local joint = rig.joint(ctx, ZERO, { kind = "ball", a = bob, breakForce = 700 })
		ctx:waitTicks(2)
		bob.body:applyImpulse(-Y * 10)
		ctx:waitTicks(1)
		rig.close(joint.force, 10 / ctx.dt + 2 * G, 0.01, "10 N·s over a step")
		bob.body:applyImpulse(-Y * 13)
		ctx:waitTicks(1)
		expect.isTrue(joint.broken)
		rig.clear(ctx)
	end
end

return rig.suite(cases)

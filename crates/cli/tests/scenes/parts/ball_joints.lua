-- Ball joints with cone and twist limits, motors and friction.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, equals, holds, throws = suite.case, suite.near, suite.equals, suite.holds, suite.throws
local step, spawn, dynamic = suite.step, suite.spawn, suite.dynamic
local box, ball, under, most, with = suite.box, suite.ball, kit.under, kit.most, kit.with
local G, DT, ZERO, X, Y, Z = suite.G, suite.DT, suite.ZERO, kit.X, kit.Y, kit.Z

local LIMITS = { swingLimit = 0.6, twistLimits = { -0.3, 0.5 } }

-- A limb of 2 kg and 1 m that hangs from a ball joint at `at`.
local function limb(keys, at, rigidbody)
	local body = dynamic(box(0.2, 1, 0.2), (at or ZERO) - Y * 0.5, with({ mass = 2 }, rigidbody))
	local holder = spawn({ position = at, joint = with({ kind = "ball", a = body, axis = Y }, keys) })
	return body, holder.joint
end

local function swing(rotation)
	return (rotation * Y):angleTo(Y)
end

local function twist(rotation)
	return 2 * math.atan(rotation.y / rotation.w)
end

-- How far a rotation is outside `LIMITS`.
local function excess(rotation)
	return math.max(swing(rotation) - 0.6, twist(rotation) - 0.5, -0.3 - twist(rotation))
end

for _, torque in { 5, 500, 50000 } do
	case(`the cone holds under {torque} N·m, whichever way`, function()
		for _, axis in { X, -Z, vec(-0.6, 0, 0.8) } do
			local body, joint = limb(LIMITS)
			local readings = {}
			local worst = most(60, function()
				table.insert(readings, joint.torque)
				body.body:addTorque(axis * torque)
				return excess(body.rotation)
			end)
			under(worst, 0.02, `past the limits about {axis}`)
			near(swing(body.rotation), 0.6, 0.02)
			near(body:toWorld(Y * 0.5), ZERO, 0.005, "the anchor")
			-- The greatest torque sets the limb rattling on its limit.
			local mean = 0
			for tick = 31, 60 do
				mean += readings[tick] / 30
			end
			near(mean, torque, 0.05 * torque)
			body:destroy()
		end
	end)

	case(`the twist limits hold under {torque} N·m`, function()
		for sign, limit in { [-1] = -0.3, [1] = 0.5 } do
			local body, joint = limb(LIMITS)
			local function twisting()
				body.body:addTorque(Y * sign * torque, "local")
				return excess(body.rotation)
			end
			under(most(15, twisting), 0.02, "past the limits")
			near(twist(body.rotation), limit, 0.01)
			near(joint.torque, torque, 0.05 * torque)
			-- A great torque that follows the limb makes it whirl, as it does a shaft.
			under(most(25, twisting), 0.02, "past the limits, later")
			body:destroy()
		end
	end)

	case(`both hold at once under {torque} N·m`, function()
		local body = limb(LIMITS)
		local worst = most(90, function()
			body.body:addTorque(vec(0.8, 0.6, 0) * torque)
			return excess(body.rotation)
		end)
		under(worst, 0.02, "past the limits")
		near(body:toWorld(Y * 0.5), ZERO, 0.005, "the anchor")
	end)
end

case("a limb that is wrung into the corner of its limits is still", function()
	local body, joint = limb(LIMITS, ZERO, { angularDamping = 2 })
	for _ = 1, 180 do
		body.body:addTorque(X * 40)
		body.body:addTorque(Y * 5, "local")
		step()
	end
	near(swing(body.rotation), 0.6, 0.01)
	near(twist(body.rotation), 0.5, 0.01)
	under(body.body.angularVelocity:length(), 0.05, "its spin")
	near(joint.torque, (X * 40 + body.up * 5):length(), 2)
end)

case("a limb that lies on its cone bears its weight there, and sleeps", function(world)
	world.gravity = X * G
	local body, joint = limb(LIMITS, ZERO, { canSleep = false })
	local sleeper = limb(LIMITS, Z * 5)
	step(60)
	local worst = most(60, function()
		return math.abs(joint.torque - G * math.cos(0.6))
	end)
	under(worst, 0.4, "the error in joint.torque")
	near(joint.force, 2 * G, 0.4)
	near(body.body.angularVelocity, ZERO, 0.01)
	holds(sleeper.body.sleeping)
end)

for _, share in { 0.8, 1.2 } do
	case(`a steady {share} of breakTorque against the cone`, function()
		local body, joint = limb(with(LIMITS, { breakTorque = 500 }))
		-- It is eased on to the cone, so that there is no blow.
		for tick = 1, 150 do
			body.body:addTorque(X * (if tick <= 60 then 2 else 500 * share))
			step()
		end
		equals(joint.broken, share > 1)
	end)
end

for _, impulse in { 3, 30, 300 } do
	case(`a glancing blow of {impulse} N·s stays inside the limits and gains no energy`, function(world)
		world.gravity = -Y * G
		local body = limb(LIMITS)
		body.body:applyImpulse(X * impulse, vec(0, -0.9, 0.1))
		local rest, gained = -G, -math.huge
		local start = kit.energy({ body }, G) - rest
		local worst = most(180, function()
			gained = math.max(gained, (kit.energy({ body }, G) - rest) / start - 1)
			return excess(body.rotation)
		end)
		under(worst, 0.05, "past the limits")
		under(gained, 0.01, "the share of energy gained")
	end)
end

case("a limb that slides round its cone gains no energy", function()
	local body = limb({ swingLimit = 0.6 })
	body.body:applyImpulse(X * 2, -Y)
	step(30)
	body.body:applyImpulse(Z * 6, body:toWorld(Y * -0.5))
	step()
	local start = kit.energy({ body }, 0)
	local peak = most(300, function()
		return kit.energy({ body }, 0)
	end)
	under(peak / start, 1.01, "its energy")
end)

case("inside its limits it swings as a free joint does", function(world)
	world.gravity = -Y * G
	local limited, free = limb(LIMITS), limb({}, X * 5)
	for _, body in { limited, free } do
		body.body:applyImpulse(vec(0.8, 0, 0.4), body.position)
	end
	step(120)
	near(limited.rotation, free.rotation, 0.005)
end)

case("each limit leaves the other motion free", function()
	local spinner = limb({ swingLimit = 0.1 }, ZERO, { angularVelocity = Y * 10 })
	local swinger = limb({ twistLimits = { -0.1, 0.1 } }, X * 5, { angularVelocity = X * 2, velocity = -Z })
	step(60)
	near(spinner.body.angularVelocity, Y * 10, 0.01)
	near(swing(swinger.rotation), 2, 0.02)
end)

case("cones of nothing and of over a right angle", function()
	for _, limit in { 0, 2, 2.9 } do
		local body = limb({ swingLimit = limit, twistLimits = { 0, 0 } })
		local widest = most(90, function()
			body.body:addTorque(X * 10)
			return swing(body.rotation)
		end)
		near(widest, limit, 0.02)
		near(body.rotation, quat.axisAngle(X, limit), 0.02)
		body:destroy()
	end
end)

case("the axis is in the joint's frame, and limits count from the poses at creation", function()
	local start = quat.euler(0.4, 1, -0.7)
	local body = dynamic(ball(0.5), ZERO, { mass = 10 }, { rotation = start })
	local frame = quat.euler(0, 0, -math.pi / 2)
	local keys = { kind = "ball", a = body, axis = Y * 3, swingLimit = "40deg", twistLimits = { "-5deg", "10deg" } }
	local joint = spawn({ rotation = frame, joint = keys }).joint
	near(joint.rotation, quat.identity, 1e-3)
	near(joint.axis, X, 1e-4)
	for _ = 1, 60 do
		body.body:addTorque(X * 5)
		step()
	end
	near(body.rotation, quat.axisAngle(X, math.rad(10)) * start, 0.01)
	near(joint.rotation, quat.axisAngle(Y, math.rad(10)), 0.01)
end)

case("limits and motors between two free bodies keep their angular momentum", function()
	for _, keys in { LIMITS, { motor = { target = quat.euler(1, 0.5, 0), maxTorque = 20 } } } do
		local a = dynamic(ball(0.5), ZERO, { mass = 10, angularVelocity = vec(6, 3, 0) })
		local b = dynamic(ball(0.5), ZERO, { mass = 20 })
		local joint = spawn({ joint = with({ kind = "ball", a = a, b = b, axis = Y }, keys) }).joint
		step(120)
		near(a.body.angularVelocity + b.body.angularVelocity * 2, vec(6, 3, 0), 0.03)
		near(joint.rotation, b.rotation:inverse() * a.rotation, 2e-3)
		if keys.motor then
			near(joint.rotation, keys.motor.target, 0.01)
		else
			under(excess(joint.rotation), 0.01, "past the limits")
		end
		a:destroy()
		b:destroy()
	end
end)

case("a limited tail of five limbs holds under a heavy push, and comes to rest", function(world)
	world.gravity = -Y * G
	local joints, last = {}, nil
	for i = 1, 5 do
		last, joints[i] = limb(with(LIMITS, { b = last, motor = { speed = 0, maxTorque = 2 } }), Y * (1 - i))
	end
	local worst = most(90, function()
		last.body:addTorque(vec(400, 100, 0))
		local each = 0
		for _, joint in joints do
			each = math.max(each, excess(joint.rotation))
		end
		return each
	end)
	under(worst, 0.03, "past the limits")
	last.body:set({ angularDamping = 1, linearDamping = 5 })
	step(900)
	under(last.body.velocity:length(), 0.05, "its speed")
end)

case("twist limits bear a steady load in a tail too long for finer steps", function(world)
	world.gravity = ZERO
	local links = {}
	for i = 1, 40 do
		links[i] = dynamic(box(0.1, 0.38, 0.1), -Y * (0.4 * i - 0.2), { mass = 2 })
		-- With room to swing, a wrung tail would coil up.
		local joint = { kind = "ball", a = links[i], b = links[i - 1], axis = Y, swingLimit = 0, substeps = 12 }
		spawn({ position = -Y * 0.4 * (i - 1), joint = with(joint, { twistLimits = LIMITS.twistLimits }) })
	end
	-- Up to three times the torque at which rapier's own limits give way: 3 rad/s in each substep, on 0.0033 kg·m².
	local torque = 0
	local worst = most(400, function()
		torque = math.min(torque + 0.08, 21)
		links[40].body:addTorque(Y * torque)
		local beyond = 0
		for i = 2, 40 do
			local turn = links[i - 1].rotation:inverse() * links[i].rotation
			beyond = math.max(beyond, excess(turn))
		end
		return beyond
	end)
	under(worst, 0.2, "past the limits, on the way there too")
end)

case("a motor reaches its target against gravity, without overshoot, and holds it", function(world)
	world.gravity = -Y * G
	for _, target in { quat.euler(0, 0, math.pi / 2), quat.euler(1, -0.7, 0.3), quat.axisAngle(X, 3.1) } do
		for _, motor in { { target = target }, { target = target, maxTorque = 40 } } do
			local body, joint = limb({ motor = motor })
			local furthest = most(120, function()
				return body.rotation:angleTo(quat.identity)
			end)
			under(furthest - target:angleTo(quat.identity), 0.05, `overshoot with {motor.maxTorque} N·m`)
			near(body.rotation, target, 0.01)
			near(joint.rotation, target, 0.01)
			near(joint.force, 2 * G, 0.4)
			near(joint.torque, G * math.sin(swing(target)), 0.3)
			body:destroy()
		end
	end
end)

case("maxTorque limits the whole torque", function()
	local axis = vec(1, 1, 1):normalized()
	local body = dynamic(ball(0.5), ZERO, { mass = 10 })
	local motor = { target = quat.axisAngle(axis, 3), maxTorque = 2 }
	local joint = spawn({ joint = { kind = "ball", a = body, motor = motor } }).joint
	step(30)
	near(body.body.angularVelocity, axis, 0.02)
	near(joint.torque, 2, 0.04)
end)

case("a motor too weak for its target sags to where it can hold", function(world)
	world.gravity = -Y * G
	local motor = { target = quat.axisAngle(X + Z, 1.5), maxTorque = G / 2 }
	local body = limb({ motor = motor }, ZERO, { angularDamping = 30 })
	step(300)
	near(swing(body.rotation), math.pi / 6, 0.02)
end)

case("speed is a top speed beside a target, and alone a spin about the axis", function()
	local slow = limb({ motor = { target = quat.axisAngle(X + Z, 2), speed = 0.5 } })
	local spun = limb({ motor = { speed = 3 } }, X * 5)
	step(60)
	near(swing(slow.rotation), 0.5, 0.02)
	near(spun.body.angularVelocity, Y * 3, 0.01)
end)

case("a target outside the limits stops at them", function()
	for _, maxTorque in { 50, 1e5, false } do
		local body = limb(with(LIMITS, { motor = { target = quat.axisAngle(X, 1.5), maxTorque = maxTorque or nil } }))
		step(90)
		near(body.rotation, quat.axisAngle(X, 0.6), 0.02, `maxTorque {maxTorque}`)
		under(body.body.angularVelocity:length(), 0.05, "its spin")
		body:destroy()
	end
end)

case("friction slows any spin evenly, and holds what it can", function(world)
	local axis = vec(2, -1, 2) / 3
	local body = dynamic(ball(0.5), Z * 9, { mass = 10, angularVelocity = axis * 3 })
	spawn({ position = Z * 9, joint = { kind = "ball", a = body, motor = { speed = 0, maxTorque = 2 } } })
	step(60)
	near(body.body.angularVelocity, axis, 0.02)
	step(40)
	near(body.body.angularVelocity, ZERO, 1e-3)
	world.gravity = vec(0.6, 0, 0.8) * G
	local held = limb({ motor = { speed = 0, maxTorque = 1.1 * G } }, ZERO, { canSleep = false })
	local slips = limb({ motor = { speed = 0, maxTorque = 0.9 * G } }, X * 5)
	step(180)
	near(held.rotation, quat.identity, 0.01)
	holds(swing(slips.rotation) > math.acos(0.9), "it slipped until it could hold")
end)

case("setMotor wakes it, takes any form of rotation, and nil lets go", function(world)
	world.gravity = -Y * G
	local body, joint = limb({})
	step(60)
	for _, target in { { roll = 1 }, { 0, 0, -math.sin(0.5), -math.cos(0.5) }, quat.axisAngle(Z, 1) } do
		joint:setMotor({ target = target, maxTorque = 100 })
		step(45)
		near(body.rotation, quat.axisAngle(Z, 1), 0.01)
	end
	joint:setMotor(nil)
	step(20)
	under(swing(body.rotation), 0.7, "it fell")
end)

case("a limit or a motor that bears more than breakTorque breaks the joint", function()
	for _, keys in { { swingLimit = 0, twistLimits = { 0, 0 } }, { motor = { target = quat.identity } } } do
		for _, axis in { X, Y } do
			local body, joint = limb(with(keys, { breakTorque = 100 }))
			for tick = 1, 120 do
				body.body:addTorque(axis * tick)
				step()
				if joint.broken then
					near(tick, 100, 4, `the torque about {axis} that broke it`)
					break
				end
			end
			holds(joint.broken, `broken about {axis}`)
			body:destroy()
		end
	end
end)

case("a broken joint no longer limits or drives", function()
	local body, joint = limb(with(LIMITS, { breakForce = 10, motor = { speed = 0, maxTorque = 5 } }))
	body.body:addForce(Y * -20)
	step(2)
	holds(joint.broken)
	body.body:setAngularVelocity(X * 2)
	step(60)
	near(swing(body.rotation), 2, 0.01)
end)

case("impossible limits and motors are refused", function()
	local function refused(keys, advice)
		throws("any", function()
			limb(keys)
		end, advice)
	end
	refused({ swingLimit = -0.1 }, "swingLimit")
	refused({ swingLimit = 45 }, "deg")
	refused({ twistLimits = { 0.5, -0.5 } }, "twistLimits")
	refused({ limits = { -1, 1 } }, "twistLimits")
	refused({ motor = { target = 1 } }, "rotation")
	refused({ motor = { speed = 0, maxForce = 1 } }, "maxTorque")
	refused({ kind = "hinge", swingLimit = 1 }, "swingLimit")
	refused({ kind = "hinge", motor = { target = quat.identity } }, "target")
	local _, joint = limb({}, X * 5)
	throws("any", function()
		joint:setMotor({ target = 1 })
	end, "rotation")
end)

case("a servo brings a slender arm to any pose against its weight", function(world)
	world.gravity = Y * -G
	for pose = 1, 20 do
		local target = quat.euler(math.sin(pose), 0.8 * math.sin(2 * pose), math.cos(3 * pose))
		local arm = dynamic(box(0.6, 0.1, 0.1), X * 0.3, { mass = 3 })
		-- Its weight takes up to 8.8 N·m.
		spawn({ joint = { kind = "ball", a = arm, axis = X, motor = { target = target, maxTorque = 20 } } })
		step(180)
		near(arm.position, target * (X * 0.3), 0.003, `pose {pose}`)
		near(arm.rotation * Y, target * Y, 0.01, `pose {pose}`)
		near(arm.body.angularVelocity, ZERO, 0.05, `pose {pose}`)
		arm:destroy()
	end
end)

case("a servo holds a load that is welded off its arm's line, and one with no limit stills a thin rod", function(world)
	world.gravity = Y * -G
	local target = quat.euler(1, 0.5, 0.7)
	local arm = dynamic(box(0.5, 0.05, 0.05), X * 0.25, { mass = 1 })
	local load = dynamic(box(0.2, 0.2, 0.8), vec(0.5, 0, 0.4), { mass = 10 })
	spawn({ position = X * 0.5, joint = { kind = "fixed", a = load, b = arm } })
	spawn({ joint = { kind = "ball", a = arm, axis = X, motor = { target = target, maxTorque = 100 } } })
	local rod = dynamic(box(1, 0.05, 0.05), X * 0.5 + Z * 5, { mass = 1 })
	spawn({ position = Z * 5, joint = { kind = "ball", a = rod, axis = X, motor = { target = target } } })
	step(300)
	near(load.position, target * vec(0.5, 0, 0.4), 0.03)
	near(rod.position, Z * 5 + target * (X * 0.5), 0.002)
	near(rod.body.angularVelocity, ZERO, 0.01)
end)

return { test = suite.test }

local rig = require("./rig")
local cases = {}

-- Twenty links let go level, the last of them the load. Returns the greatest stretch: all gaps over the length.
local function swing(ctx, kind, shape, ratio, scale)
	local links, half = {}, vec(0.125 * scale, 0, 0)
	local rod, bead =
		{ shape = "box", size = vec(0.24, 0.05, 0.05) * scale }, { shape = "sphere", radius = 0.12 * scale }
	for i = 1, 20 do
		links[i] = rig.spawn(ctx, {
			position = half * (2 * i - 1),
			rigidbody = { mass = if i == 20 then 0.1 * ratio else 0.1 },
			collider = if i == 20 or shape == "beads" then bead else rod,
		})
		rig.joint(ctx, half * (2 * i - 2), { kind = kind, a = links[i], b = links[i - 1], axis = vec(0, 0, 1) })
	end
	return rig.during(ctx, 6, function()
		local gaps, from = 0, rig.ZERO
		for _, link in links do
			gaps += (link:toWorld(-half) - from):length()
			from = link:toWorld(half)
		end
		return gaps / (5 * scale)
	end)
end

for _, chain in { { "ball", "rods", 1 }, { "hinge", "rods", 1 }, { "ball", "beads", 1 }, { "ball", "rods", 0.2 } } do
	local kind, shape, scale = table.unpack(chain)
	for _, ratio in { 1, 10, 100, 1000 } do
		local name = `{5 * scale} m of {shape} on {kind} joints at {ratio}:1`
		cases[name] = function(ctx)
			rig.under(swing(ctx, kind, shape, ratio, scale), if scale < 1 then 0.008 else 0.004, name)
		end
	end
end

function cases.lightFingerOnAHeavyArm(ctx)
	local arm = rig.box(ctx, vec(0.5, 0, 0), vec(1, 0.1, 0.1), 10)
	local finger = rig.box(ctx, vec(1.025, 0, 0), vec(0.05, 0.01, 0.01), 0.01)
	local shoulder = rig.joint(ctx, rig.ZERO, { kind = "hinge", a = arm, axis = vec(0, 0, 1), motor = { speed = 0 } })
	local knuckle = rig.joint(ctx, vec(1, 0, 0), { kind = "hinge", a = finger, b = arm, axis = vec(0, 1, 1) })
	local gap, target = 0, 0
	knuckle:setMotor({ target = 0, maxTorque = 1 })
	local lag = rig.during(ctx, 6, function(time)
		gap = math.max(gap, (finger:toWorld(vec(-0.025, 0, 0)) - arm:toWorld(vec(0.5, 0, 0))):length())
		local error = math.abs(knuckle.position - target)
		target = 0.5 * (1 - math.cos(3 * time))
		shoulder:setMotor({ speed = 4 * math.sin(4 * time) })
		knuckle:setMotor({ target = target, maxTorque = 1 })
		return error
	end)
	rig.under(gap, 1.5e-4, "the finger's gap")
	rig.under(math.deg(lag), 1, "the finger's error in degrees")
end

function cases.slenderLinksGainNoEnergy(ctx)
	local links = {}
	for i = 1, 20 do
		links[i] = rig.box(ctx, vec(0.25 * i - 0.125, 0, 0), vec(0.24, 0.05, 0.03), 0.1)
		links[i].body.velocity = vec(0, 0, 0.1 * math.sin(i))
		rig.joint(ctx, vec(0.25 * (i - 1), 0, 0), { kind = "ball", a = links[i], b = links[i - 1] })
	end
	local twisted = links[7].body
	twisted:addTorque(vec(twisted.inertia.x / ctx.dt, 0, 0))
	ctx:waitTicks(1)
	expect.near(twisted.angularVelocity.x, 1, 0.02, "a torque meets the link's real inertia")
	twisted:applyTorqueImpulse(vec(twisted.inertia.x, 0, 0))
	expect.near(twisted.angularVelocity.x, 2, 0.02, "and so does an impulse")
	local energy = rig.during(ctx, 15, function()
		local sum = 0
		for _, link in links do
			local velocity, spin = link.body.velocity, link:toLocalAxis(link.body.angularVelocity)
			sum += 0.1 * (rig.G * link.position.y + velocity:dot(velocity) / 2) + spin:dot(spin * link.body.inertia) / 2
		end
		return sum
	end)
	rig.under(energy / (2 * rig.G * 2.5), 0.01, "energy gained, as a share of what the fall releases")
end

function cases.heavyLoadOnALightHook(ctx)
	local hook, load =
		rig.ball(ctx, vec(2, 0, 0), 0.05, { mass = 1 }), rig.ball(ctx, vec(4, 0, 0), 0.3, { mass = 1000 })
	local upper = rig.joint(ctx, rig.ZERO, { kind = "rope", a = hook })
	rig.joint(ctx, rig.ZERO, { kind = "rope", a = load, b = hook })
	-- Single readings ring at this ratio, so the sums over the first swing are compared.
	local pull, wanted = 0, 0
	local reach = rig.during(ctx, 4, function(time)
		if time < 2.2 then
			pull += upper.force
			wanted += 3 * 1001 * rig.G * -load.position.y / 4
		end
		return load.position:length()
	end)
	rig.under(reach / 4 - 1, 0.02, "stretch of two ropes at 1000:1")
	rig.close(pull, wanted, 0.03, "a pull of 3 mg cos θ")
end

return rig.suite(cases)

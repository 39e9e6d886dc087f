local rig, spawnCar = require("./rig"), require("./car")
local ZERO, X, Y, CUBE = rig.ZERO, vec(1, 0, 0), vec(0, 1, 0), vec(1, 1, 1)
local cases = {}

function cases.badDescriptions(ctx)
	local cube = rig.box(ctx, ZERO, CUBE, 1, { name = "cube", children = { { name = "rider" } } })
	local function joint(changes, words)
		rig.refuses(ctx, { joint = rig.with({ kind = "hinge", a = cube }, changes) }, words)
	end
	joint({ a = "nobody" }, "nobody")
	joint({ b = rig.spawn(ctx, { name = "marker" }) }, "`marker` has no body")
	joint({ b = cube }, "cannot be joined to itself")
	joint({ b = cube:find("rider") }, "cannot be joined to itself")
	joint({ axis = ZERO }, "cannot be zero")
	joint({ limits = { -4, 4 } }, "under a full turn")
	joint({ limits = { 1, 0 } }, "min at most max")
	joint({ motor = { maxTorque = 1 } }, "a motor needs")
	joint({ kind = "spring" }, "stiffness")
	joint({ kind = "fixed", motor = { speed = 1 } }, "hinge, slider or ball")
	rig.refuses(ctx, { wheel = {} }, "needs a body above it")
	rig.refuses(ctx, { children = { { wheel = {} } } }, "needs a body above it")
	rig.refuses(ctx, { rigidbody = {}, vehicle = { driveWheels = { "cube" } } }, "not a wheel of this body")
	rig.refuses(ctx, { vehicle = {} }, "add a `rigidbody`")
	rig.refuses(ctx, { chain = { count = 1, length = 1 } }, "from 2")
	rig.refuses(ctx, { chain = { to = ZERO } }, "ends where it starts")
	rig.refuses(ctx, { character = {} }, "collider")
	expect.equals(#ctx.world:findAll("rig"), 2, "a refused spawn leaves nothing")
end

function cases.badCalls(ctx)
	local cube = rig.box(ctx, ZERO, CUBE, 1)
	local hinge = rig.joint(ctx, ZERO, { kind = "hinge", a = cube })
	local chain = rig.spawn(ctx, { chain = { length = 1 } }).chain
	local _, vehicle, wheels = spawnCar(ctx, { at = X * 9 })
	local function call(code, handle, method, ...)
		local arguments = { ... }
		expect.throws(function()
			handle[method](handle, table.unpack(arguments))
		end, code)
	end
	local function write(code, handle, field, value)
		expect.throws(function()
			handle[field] = value
		end, code)
	end
	call("TypeError", hinge, "addForce", 1)
	call("RangeError", hinge, "addTorque", 0 / 0)
	call("RangeError", chain, "point", 0)
	call("RangeError", chain, "point", 11)
	call("RangeError", chain, "addForce", 2, X / 0)
	write("TypeError", hinge, "length", 1)
	write("RangeError", chain, "length", 0)
	write("RangeError", vehicle, "throttle", 0 / 0)
	write("RangeError", wheels[1], "brakeTorque", -1)
	write("TypeError", wheels[1], "load", 1)
	ctx:waitTicks(2)
	expect.near(cube.position, ZERO, 1e-3, "nothing changed")
end

function cases.losingAJointOrABody(ctx)
	for _, victim in { "joint", "hook" } do
		local hook, bob = rig.box(ctx, Y * 2, CUBE), rig.box(ctx, ZERO, CUBE, 1)
		local link =
			rig.spawn(ctx, { position = Y, joint = { kind = "ball", a = bob, b = hook }, script = "witness.lua" })
		local joint = link.joint
		ctx:wait(2)
		expect.isTrue(bob.body.sleeping, "asleep");
		(if victim == "joint" then link else hook):destroy()
		expect.isTrue(joint.broken, "broken at once")
		ctx:wait(1)
		expect.near(bob.body.velocity.y, -rig.G, 0.01, `it falls without its {victim}`)
		expect.isTrue(victim == "joint" or link.state.breaks == 1, "onBreak")
		rig.clear(ctx)
	end
end

-- A car towing a jointed trailer, with a chain between them and a character on board.
local function convoy(ctx)
	local parts = { rig.floor(ctx) }
	local function add(description)
		table.insert(parts, rig.spawn(ctx, description))
		return parts[#parts]
	end
	local car, vehicle, wheels = spawnCar(ctx, {})
	table.move({ car, wheels[1].entity, wheels[4].entity }, 1, 3, 2, parts)
	local box = { shape = "box", size = CUBE * 0.5 }
	local trailer = add({ position = vec(0, 0.3, 3), rigidbody = { mass = 5 }, collider = box })
	local fan = add({ position = vec(0, 1.2, 3), rigidbody = { mass = 0.1 }, collider = box })
	add({ position = vec(0, 0.3, 2), joint = { kind = "ball", a = trailer, b = car, breakForce = 1e5 } })
	local hinge =
		add({ position = fan.position, joint = { kind = "hinge", a = fan, b = trailer, motor = { speed = 3 } } })
	local rope = add({ joint = { kind = "rope", a = fan, b = car, length = 4 } })
	local chain = add({ position = Y * 2, chain = { length = 5, pinEnd = fan } })
	local rider =
		add({ position = Y * 1.05, collider = { shape = "capsule", radius = 0.2, height = 1 }, character = {} })
	-- The handles outlive what they name.
	local joint, winch, links, character = hinge.joint, rope.joint, chain.chain, rider.character
	return parts,
		function()
			vehicle.throttle, wheels[1].brakeTorque = 0.5, 1
			joint:addTorque(0.01)
			winch.length = 3.9
			links:addForce(2, X)
			character:move(-Y)
		end
end

function cases.destroyingAnyPartAtAnyMoment(ctx)
	for _, delay in { 0, 1, 20 } do
		for victim = 1, 11 do
			local parts, drive = convoy(ctx)
			rig.during(ctx, delay * ctx.dt, drive)
			-- The rest follow in turn, each with pushes still pending.
			for offset = 0, #parts - 1 do
				drive()
				table.remove(parts, (victim + offset - 1) % #parts + 1):destroy()
				rig.during(ctx, (if offset == 0 then 10 else offset % 2) * ctx.dt, drive)
				for _, part in parts do
					assert(not part.alive or part.position:length() < 20, `part {victim} after {delay} ticks`)
				end
			end
			rig.clear(ctx)
		end
	end
	expect.equals(ctx.world:perf().clamped.speed, 0)
end

function cases.aCarLosesAWheelAndAChainItsPin(ctx)
	rig.floor(ctx)
	local car, _, wheels = spawnCar(ctx, {})
	local pin = rig.spawn(ctx, { position = vec(11, 5, 0) })
	local chain = rig.spawn(ctx, { position = vec(10, 5, 0), chain = { length = 2, pinEnd = pin, damping = 3 } }).chain
	ctx:wait(3)
	wheels[1].entity:destroy()
	wheels[2].entity:destroy()
	pin:destroy()
	expect.equals(#car.body.wheels, 2)
	ctx:wait(6)
	expect.isTrue(car.forward.y < -0.05, "its nose drops")
	expect.near(chain:point(10), vec(10, 3, 0), 0.02, "the chain hangs free")
end

return rig.suite(cases)

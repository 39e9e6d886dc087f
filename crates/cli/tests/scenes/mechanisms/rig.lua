-- What the mechanism scenes share: a suite that runs its cases one by one in an empty world, and common parts.
-- Run one case with `--set suite.props.only=NAME`.

local rig = { G = 9.81, ZERO = vec(0, 0, 0) }

-- `base` with the keys of `changes` laid over it.
function rig.with(base, changes)
	local merged = table.clone(base)
	for key, value in changes or {} do
		merged[key] = value
	end
	return merged
end

function rig.spawn(ctx, description)
	return ctx.world:spawn(rig.with(description, { tags = { "rig" } }))
end

-- A box: dynamic with a mass, static with none.
function rig.box(ctx, position, size, mass, more)
	local box = { position = position, collider = { shape = "box", size = size }, rigidbody = mass and { mass = mass } }
	return rig.spawn(ctx, rig.with(box, more))
end

function rig.ball(ctx, position, radius, body)
	return rig.spawn(ctx, { position = position, collider = { shape = "sphere", radius = radius }, rigidbody = body })
end

function rig.platform(ctx, position, size)
	return rig.box(ctx, position, size, nil, { rigidbody = { kind = "kinematic" } })
end

-- Level ground whose top is at y = 0.
function rig.floor(ctx, size)
	return rig.box(ctx, vec(0, -0.5, 0), vec(size or 100, 1, size or 100))
end

function rig.joint(ctx, position, joint)
	return rig.spawn(ctx, { position = position, joint = joint }).joint
end

-- Calls `each(secondsSoFar)` after every step for a time, and returns the greatest number that it returned.
function rig.during(ctx, seconds, each)
	local greatest = -math.huge
	for tick = 1, math.round(seconds / ctx.dt) do
		ctx:waitTicks(1)
		local value = each(tick * ctx.dt)
		if value then
			assert(value == value, "a measurement was NaN")
			greatest = math.max(greatest, value)
		end
	end
	return greatest
end

-- The mean time between upward crossings of zero.
function rig.period(ctx, seconds, read)
	local last, crossings = read(), {}
	rig.during(ctx, seconds, function(time)
		local value = read()
		if last < 0 and value >= 0 then
			table.insert(crossings, time - ctx.dt * value / (value - last))
		end
		last = value
	end)
	return (crossings[#crossings] - crossings[1]) / (#crossings - 1)
end

-- These two also log what they measured, which is where the manual's figures come from.
function rig.close(actual, wanted, share, label)
	print(string.format("%s: %.5g, wanted %.5g", label, actual, wanted))
	expect.near(actual, wanted, math.abs(wanted) * share, label)
end

function rig.under(actual, most, label)
	print(string.format("%s: %.3g, at most %.3g", label, actual, most))
	expect.isTrue(actual < most, `{label}: {actual} is not under {most}`)
end

function rig.refuses(ctx, description, words)
	local spawned, message = pcall(rig.spawn, ctx, description)
	expect.isTrue(not spawned and message:find(words, 1, true) ~= nil, `wanted "{words}", got {message}`)
end

function rig.clear(ctx)
	for _, entity in ctx.world:findAll("rig") do
		entity:destroy()
	end
	ctx:waitTicks(1)
end

-- A 6 kg cube, whose inertia is 1 kg·m², joined at its centre to the world.
function rig.cubeOn(ctx, joint)
	local cube = rig.box(ctx, rig.ZERO, vector.one, 6)
	return rig.joint(ctx, rig.ZERO, rig.with(joint, { a = cube })), cube
end

rig.CAPSULE = { shape = "capsule", radius = 0.3, height = 1.8, density = 170 }

-- A character. Returns it, and `walk(velocity, seconds, each?)`, which adds gravity and returns the seconds spent in the air.
function rig.person(ctx, feet, character, collider)
	local description = { position = feet + vec(0, 0.92, 0), collider = collider or rig.CAPSULE, character = character or {} }
	local entity, fall = rig.spawn(ctx, rig.with(description, { script = "witness.lua" })), 0
	local function walk(velocity, seconds, each)
		local airborne = 0
		for tick = 1, math.round(seconds / ctx.dt) do
			fall = (if entity.character.grounded then 0 else fall) - rig.G * ctx.dt
			entity.character:move(velocity + vec(0, fall, 0))
			if each then
				each(tick * ctx.dt)
			end
			ctx:waitTicks(1)
			airborne += if entity.character.grounded then 0 else ctx.dt
		end
		return airborne
	end
	walk(rig.ZERO, 0.2)
	return entity, walk
end

function rig.suite(cases)
	return {
		test = function(ctx)
			for name, case in sortedPairs(cases) do
				if name == (ctx.props.only or name) then
					ctx.world.gravity = vec(0, -rig.G, 0)
					local finished, message = pcall(case, ctx)
					expect.isTrue(finished, `{name}: {message}`)
					rig.clear(ctx)
				end
			end
		end,
	}
end

return rig

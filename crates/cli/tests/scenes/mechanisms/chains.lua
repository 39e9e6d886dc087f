local rig = require("./rig")
local G, ZERO, X, Y = rig.G, rig.ZERO, vec(1, 0, 0), vec(0, 1, 0)
local cases = {}

local function hang(ctx, chain, more)
	local entity = rig.spawn(ctx, rig.with({ chain = rig.with({ count = 20 }, chain) }, more))
	return entity.chain, entity
end

local function greatest(chain, first, measure)
	local most = -math.huge
	for i = first, chain.count do
		most = math.max(most, measure(i))
	end
	return most
end

-- Of the worst link.
local function stretch(chain)
	return greatest(chain, 2, function(i)
		return math.abs((chain:point(i) - chain:point(i - 1)):length() * (chain.count - 1) / chain.length - 1)
	end)
end

local function speed(chain)
	return greatest(chain, 1, function(i)
		return chain:velocity(i):length()
	end)
end

local function whip(time)
	return vec(0.5 * math.sin(15 * time), 0.3 * math.sin(23 * time), 0.4 * math.sin(9 * time))
end

function cases.whippedAbout(ctx)
	for _, count in { 2, 20, 100 } do
		for _, pinned in { false, true } do
			local far = if pinned then rig.spawn(ctx, { position = X }) else nil
			local chain, root = hang(ctx, { count = math.max(count, if far then 5 else 2), length = 2, pinEnd = far })
			local worst = rig.during(ctx, 4, function(time)
				assert((chain:point(1) - root.position):length() < 1e-5, "it left its root")
				assert(not far or (chain:point(chain.count) - X):length() < 1e-5, "it left its far end")
				root.position = whip(time)
				return stretch(chain)
			end)
			rig.under(worst, 0.004, `stretch of {chain.count} points, pinned twice: {pinned}`)
			rig.clear(ctx)
		end
	end
end

local OBSTACLES = {
	sphere = { shape = "sphere", radius = 0.3 },
	capsule = { shape = "capsule", radius = 0.2, height = 1.5 },
	box = { shape = "box", size = vec(0.5, 1, 0.4) },
}

local function depthIn(shape, point)
	if shape == "box" then
		local inside = OBSTACLES.box.size / 2 - vector.abs(point)
		return math.min(inside.x, inside.y, inside.z)
	end
	local core = if shape == "capsule" then Y * math.clamp(point.y, -0.55, 0.55) else ZERO
	return OBSTACLES[shape].radius - (point - core):length()
end

for shape, collider in OBSTACLES do
	cases[`staysOutsideAMoving {shape}`] = function(ctx)
		local chain, worst, moved = hang(ctx, { length = 2, radius = 0.03 }), 0, 0
		local obstacle =
			rig.spawn(ctx, { position = vec(1, -1.2, 0), collider = collider, rigidbody = { kind = "kinematic" } })
		local depth = rig.during(ctx, 6, function(time)
			local deepest = greatest(chain, 2, function(i)
				return depthIn(shape, obstacle:toLocal(chain:point(i)))
			end)
			worst, moved = math.max(worst, stretch(chain)), math.max(moved, speed(chain))
			obstacle.position = vec(math.cos(3 * time), -1.2, 0.05 * math.sin(time))
			obstacle.rotation = quat.euler(0.4 * math.sin(time), math.pi / 2, 0)
			return deepest
		end)
		rig.under(depth, 0, `depth in a moving {shape}`)
		rig.under(worst, 0.0025, "stretch meanwhile")
		expect.isTrue(moved > 1, "it was struck")
	end

	cases[`restsOnA {shape}`] = function(ctx)
		local turned = quat.euler(0, math.pi / 2, 0)
		rig.spawn(ctx, { position = vec(0.5, -0.7, 0), rotation = turned, collider = collider })
		local chain = hang(ctx, { to = X * 2, damping = 2 })
		ctx:wait(12)
		local last = chain:point(10)
		local shaking = rig.during(ctx, 1, function()
			local moved = (chain:point(10) - last):length() / ctx.dt
			last = chain:point(10)
			return math.max(moved, speed(chain))
		end)
		rig.under(shaking, 0.003, `speed at rest on a {shape}`)
		rig.under(stretch(chain), 0.01, "stretch at rest")
	end
end

function cases.liesOnTheFloor(ctx)
	rig.floor(ctx)
	local chain = hang(ctx, { to = X * 2 }, { position = Y * 0.5 })
	local through = hang(ctx, { to = X * 2, collide = false }, { position = Y * 0.5 })
	ctx:wait(15)
	expect.near(chain:point(20).y, 0.02, 0.002, "a radius above it")
	rig.under(speed(chain), 0.005, "speed on the floor")
	expect.near(through:point(20), Y * -1.5, 0.02, "with collide off")
	rig.under(speed(through), 0.01, "speed hanging free")
end

function cases.catenary(ctx)
	-- y = cosh x from -1 to 1 is 2 sinh 1 long.
	local chain = hang(
		ctx,
		{ count = 31, length = 2 * math.sinh(1), pinEnd = rig.spawn(ctx, { position = X }) },
		{ position = -X }
	)
	ctx:wait(10)
	local error = greatest(chain, 1, function(i)
		return math.abs(chain:point(i).y - (math.cosh(chain:point(i).x) - math.cosh(1)))
	end)
	rig.under(error, 4e-4, "distance from the catenary")
	rig.under(speed(chain), 0.002, "speed pinned twice")
end

function cases.rotationsNeitherTwistNorFlip(ctx)
	local chain, root = hang(ctx, { count = 12, length = 1 })
	local last, aim, twist = {}, 0, 0
	local excess = rig.during(ctx, 8, function(time)
		local worst = 0
		for i = 1, chain.count - 1 do
			local rotation, link = chain:rotation(i), chain:point(i + 1) - chain:point(i)
			aim = math.max(aim, (rotation * vec(0, 0, -1) - link:normalized()):length())
			if i > 1 then
				twist = math.max(twist, math.abs((chain:rotation(i - 1):inverse() * rotation).z))
			end
			if last[i] then
				worst = math.max(worst, rotation:angleTo(last[i].rotation) - link:angleTo(last[i].link))
			end
			last[i] = { rotation = rotation, link = link }
		end
		-- Round and round in a near-upright circle, so that links point every way, straight up included.
		root.position = vec(math.sin(6 * time), 1 - math.cos(6 * time), 0.2 * math.sin(2 * time)) * 0.6
		return worst
	end)
	rig.under(aim, 1e-3, "a bone's aim")
	rig.under(twist, 1e-3, "twist between neighbours")
	rig.under(excess, 0.5, "a bone's turn in a step beyond its link's")
end

function cases.pushesLastOneStep(ctx)
	ctx.world.gravity = ZERO
	local chain = hang(ctx, { count = 2, length = 1, mass = 4, damping = 0 })
	expect.equals(chain.mass, 4)
	chain:addForce(2, X * 0.2 / ctx.dt)
	chain:addAcceleration(2, X * 0.1 / ctx.dt)
	ctx:waitTicks(5)
	expect.near(chain:velocity(2).x, 0.2, 0.002, "F dt / (mass / count) + a dt")
end

function cases.windBlowsItAslant(ctx)
	local chain = hang(ctx, { length = 1, damping = 3 })
	rig.during(ctx, 8, function()
		for i = 1, chain.count do
			chain:addAcceleration(i, X * G)
		end
	end)
	expect.near(chain:point(20), (X - Y):normalized(), 0.005)
end

function cases.timeScale(ctx)
	for _, scale in { 1, 0.5 } do
		local chain = hang(ctx, { count = 2, to = vec(0.1, -0.995, 0), damping = 0, timeScale = scale })
		local period = rig.period(ctx, 10, function()
			return chain:point(2).x
		end)
		rig.close(period, 2 * math.pi / math.sqrt(G) / scale, 0.01, `period at a time scale of {scale}`)
	end
end

function cases.lengthIsAssignable(ctx)
	local chain = hang(ctx, { to = -Y })
	expect.near(chain.length, 1, 1e-6)
	for _, length in { 3, 0.5 } do
		chain.length = length
		ctx:wait(1)
		expect.near(chain:point(20), -Y * length, 0.01 * length)
	end
end

function cases.followsAFallingBodyAndATeleport(ctx)
	local body =
		rig.spawn(ctx, { rigidbody = { velocity = X * 5 }, children = { { name = "tail", chain = { length = 1 } } } })
	local chain = body:find("tail").chain
	ctx:wait(1)
	expect.near(chain:point(1), body.position, 1e-4, "with no tick of lag")
	local shape = chain:point(10) - chain:point(1)
	body:teleport(X * 500)
	expect.near(chain:point(10), X * 500 + shape, 1e-3, "it arrives as it hung")
end

function cases.softCollider(ctx)
	local sphere = rig.spawn(ctx, { position = vec(-0.3, -1, 0), collider = { shape = "sphere", radius = 0.2 } })
	local function pendulum(props)
		local script = "../../../../../scripts/chain_collider.lua"
		return (hang(ctx, { count = 2, length = 1, damping = 4, collide = false }, { script = script, props = props }))
	end
	local on = { useCollider = true, collider = sphere, sizeMultiplier = 2.5, colliderForce = 20 }
	local pushed, off, default = pendulum(on), pendulum(rig.with(on, { useCollider = false })), pendulum({})
	ctx:wait(8)
	expect.near(off:point(2), -Y, 1e-4)
	expect.near(default:point(2), -Y, 1e-4)
	-- At rest, the push and gravity together pull straight along the link.
	local outwards = pushed:point(2) - sphere.position
	local pull = outwards:normalized() * 20 * (0.5 - outwards:length()) - Y * G
	expect.near(pull:normalized(), pushed:point(2), 0.002)
	expect.isTrue(pushed:point(2).x > 0.1, "pushed aside")
	sphere:destroy()
	ctx:wait(6)
	expect.near(pushed:point(2), -Y, 0.005, "the sphere is gone")
end

return rig.suite(cases)

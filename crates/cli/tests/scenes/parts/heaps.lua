-- Ragdolls in heaps: among over 128 bodies that touch.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, equals, holds = suite.case, suite.near, suite.equals, suite.holds
local step, spawn, dynamic = suite.step, suite.spawn, suite.dynamic
local box, ball, under, most, with = suite.box, suite.ball, kit.under, kit.most, kit.with
local G, DT, X, Y, Z = suite.G, suite.DT, kit.X, kit.Y, kit.Z

-- A raft on the floor, with its top at y = 0.2 and 130 crates along one edge. Whatever lies on it is in a heap.
local function raft()
	suite.floor()
	dynamic(box(20, 0.2, 8), Y * 0.1, { mass = 1000, canSleep = false })
	for i = 0, 129 do
		dynamic(box(0.2, 0.2, 0.2), vec(0.3 * (i % 65) - 9.6, 0.3, 3.3 + 0.3 * (i // 65)), { mass = 2 })
	end
end

local function limits(kind, angle)
	return if kind == "ball"
		then { kind = kind, axis = X, swingLimit = angle, twistLimits = { -angle, angle } }
		else { kind = kind, axis = Z, limits = { -angle, angle } }
end

-- A trunk of 100 kg on the raft, with a head, and an arm of 2 kg and 0.6 m that points along `along` from the shoulder.
local SHOULDER = vec(1.2, 1.2, 0)
local function doll(keys, along, rigidbody)
	local trunk = dynamic(box(1, 1, 1), Y * 0.7, { mass = 100 })
	local head = dynamic(ball(0.15), Y * 1.4, { mass = 5, gravityScale = 0 })
	spawn({ position = Y * 1.25, joint = { kind = "ball", a = head, b = trunk, axis = Y, swingLimit = 0.2 } })
	local size = vector.abs(along) * 0.5 + vector.one * 0.1
	local arm = dynamic(box(size.x, size.y, size.z), SHOULDER + along * 0.3, with({ mass = 2 }, rigidbody))
	local shoulder = spawn({ position = SHOULDER, joint = with({ a = arm, b = trunk }, keys) }).joint
	step(40)
	return arm, shoulder, trunk
end

local function extraSubsteps(world)
	local before = world:perf().extraSubsteps
	step()
	return world:perf().extraSubsteps - before
end

for _, kind in { "ball", "hinge" } do
	case(`an arm rests on the limit of its {kind}, which reads its weight`, function()
		raft()
		local arm, shoulder = doll(limits(kind, 0.3), X)
		step(60)
		near(math.abs(shoulder.position), 0.3, 0.02)
		near(arm:toWorld(-X * 0.3), SHOULDER, 0.005, "the anchor")
		near(shoulder.force, 2 * G, 0.03 * 2 * G)
		near(shoulder.torque, 2 * G * 0.3 * math.cos(0.3), 0.03 * 2 * G * 0.3)
	end)

	-- A limit acts once it is passed, so it may be passed by what the arm turns in one of the four substeps.
	for _, spin in { 2, 10, 40 } do
		case(`a {kind} stops an arm that comes from afar at {spin} rad/s`, function()
			raft()
			local arm, shoulder = doll(limits(kind, 1.2), X, { gravityScale = 0 })
			arm.body.velocity = Y * 0.3 * spin
			arm.body:setAngularVelocity(Z * spin)
			near(most(60, function()
				return shoulder.position
			end), 1.2, 0.02 + spin * DT / 4)
		end)
	end

	case(`a {kind} stops an arm that a torque throws across its whole range in a step`, function()
		raft()
		local arm, shoulder = doll(limits(kind, 0.2), X, { gravityScale = 0 })
		-- A rod about its end. Unchecked, it would turn 0.5 rad in the step.
		local inertia = 2 * 0.6 ^ 2 / 3
		arm.body:addTorque(Z * inertia / DT ^ 2)
		step()
		local spinAtLimit, gainInSubstep = math.sqrt(2 * 0.2) / DT, 1 / (4 * DT)
		under(shoulder.position, 0.2 + (spinAtLimit + gainInSubstep) * DT / 4, "the angle")
	end)
end

case("a twisted arm that circles on its cone keeps to both limits", function(world)
	raft()
	local arm, _, trunk = doll(limits("ball", 0.6), X, { gravityScale = 0 })
	local function swing()
		return (arm.rotation * X):angleTo(trunk.rotation * X)
	end
	local function twist()
		local turn = trunk.rotation:inverse() * arm.rotation
		return 2 * math.atan(turn.x / turn.w)
	end
	arm.body:set({ gravityScale = 1, angularDamping = 2 })
	arm.body:setAngularVelocity(X * 10)
	step(60)
	-- A pushed limb is given its cone itself, so gravity draws it round. That leans by too little to slide the trunk.
	world.gravity = (-Y + Z * 0.3) * G
	local farthest = most(120, function()
		near(swing(), 0.6, 0.02)
		under(math.abs(twist()), 0.6 + 0.02, "the twist")
		return arm.position.z
	end)
	holds(farthest > 0.3 * math.sin(0.6) * math.sin(math.atan(0.3)), "it swings past where it would hang")
end)

case("enough ragdolls to be solved in fours read their arms' weights", function()
	raft()
	local balls, hinges = {}, {}
	local function armAt(shoulder, trunk, keys)
		local arm = dynamic(box(0.6, 0.1, 0.1), shoulder + X * 0.3, { mass = 2 })
		return spawn({ position = shoulder, joint = with(keys, { a = arm, b = trunk }) }).joint
	end
	for i = 0, 69 do
		local at = vec(1.3 * (i % 14) - 9, 0.45, 1.2 * (i // 14) - 3)
		local trunk = dynamic(box(0.5, 0.5, 0.5), at, { mass = 50 })
		table.insert(balls, armAt(at + vec(0, 0.5, 0.15), trunk, limits("ball", 0.3)))
		table.insert(hinges, armAt(at + vec(0, 0.5, -0.15), trunk, { kind = "hinge", axis = Y }))
	end
	step(60)
	local function readsWeight(joint, lever)
		return math.abs(joint.force / (2 * G) - 1) < 0.03 and math.abs(joint.torque / (2 * G * lever) - 1) < 0.03
	end
	local steady = 0
	for i, hinge in hinges do
		holds(readsWeight(hinge, 0.3), `hinge {i} reads {hinge.force} N and {hinge.torque} N·m`)
		steady += if readsWeight(balls[i], 0.3 * math.cos(0.3)) then 1 else 0
	end
	-- The others chatter on their cones, as the manual warns.
	holds(steady > #balls / 2, `{steady} ball joints read their weights`)
end)

case("a joint in a heap reads an impact, and breaks under one", function()
	raft()
	local arm, shoulder = doll({ kind = "ball", axis = Y, swingLimit = 1, breakForce = 700 }, -Y)
	arm.body:applyImpulse(-Y * 10)
	step()
	near(shoulder.force, 10 / DT + 2 * G, 0.03 * 10 / DT)
	step(20)
	holds(not shoulder.broken)
	arm.body:applyImpulse(-Y * 13)
	step()
	holds(shoulder.broken)
end)

case("a ragdoll has extra substeps and all its limits again once it is out of the heap", function(world)
	raft()
	local arm, _, trunk = doll(limits("ball", 0.6), X, { gravityScale = 0 })
	local load = dynamic(ball(0.1), arm:toWorld(X * 0.4), { mass = 20, gravityScale = 0 })
	spawn({ position = load.position, joint = { kind = "fixed", a = load, b = arm } })
	step(2)
	equals(extraSubsteps(world), 0)
	trunk:teleport(vec(0, 0.5, -20))
	step(17)
	holds(extraSubsteps(world) > 0)
	dynamic(ball(0.1), load.position + Y * 0.5, { mass = 20, velocity = -Y * 10 })
	near(most(30, function()
		return (arm.rotation * X):angleTo(trunk.rotation * X)
	end), 0.6, 0.03)
end)

case("a ragdoll gives up its extra substeps before it lands on one in a heap, and not for the floor", function(world)
	raft()
	local arm, _, trunk = doll(limits("ball", 0.6), X)
	local load = dynamic(ball(0.1), arm:toWorld(X * 0.4), { mass = 20 })
	spawn({ position = load.position, joint = { kind = "fixed", a = load, b = arm } })
	trunk:teleport(vec(0, 9, -20))
	doll(limits("ball", 0.6), X)
	for _, drop in { { vec(0, 4, -20), 0, true }, { vec(0, 5, 0), 1.55, false } } do
		trunk:teleport(drop[1], quat.identity)
		for _, limb in { trunk, arm, load } do
			limb.body.velocity = vector.zero
			limb.body:setAngularVelocity(vector.zero)
		end
		step(17)
		holds(extraSubsteps(world) > 0, "in flight")
		while trunk.position.y - 0.5 - drop[2] > 2 * DT * trunk.body.velocity:length() do
			step()
		end
		equals(extraSubsteps(world) > 0, drop[3], "within two steps of landing")
	end
end)

-- Four ragdolls of ten limbs, with no friction in their joints, laid across each other. Each is `shift` further along X.
local function logs(shift)
	local limbs = {}
	for layer = 0, 3 do
		local along, aside = if layer % 2 == 0 then X else Z, if layer % 2 == 0 then Z else X
		local start = vec(shift * layer, 0.1 + 0.2 * layer, 0) - along * 1.35 + aside * (if layer < 2 then 0.2 else -0.2)
		local size = along * 0.15 + vector.one * 0.15
		for i = 0, 9 do
			local limb = dynamic(box(size.x, size.y, size.z), start + along * 0.3 * i, { mass = if i % 3 == 0 then 20 else 2 })
			if i > 0 then
				local joint = with(limits("ball", 0.15), { a = limb, b = limbs[#limbs], axis = along })
				spawn({ position = limb.position - along * 0.15, joint = joint })
			end
			table.insert(limbs, limb)
		end
	end
	return limbs
end

-- No two piles settle alike, and a link that rattles between its limits keeps one in six or so awake for longer.
local pilesAsleep = 0
for pile = 1, 10 do
	case(`a few stiff ragdolls sleep, though their limbs twitch: pile {pile}`, function()
		suite.floor()
		local limbs = logs(1e-4 * pile)
		for _ = 1, 300 do
			if not limbs[1].body.sleeping then
				step()
			end
		end
		pilesAsleep += if limbs[1].body.sleeping then 1 else 0
		holds(pile < 10 or pilesAsleep >= 7, `{pilesAsleep} asleep`)
	end)
end

-- Two boxes with a cone between them. The first lies on the floor, if there is one.
local function pair(rigidbody)
	local trunk = dynamic(box(1, 1, 1), Y * 0.5, with({ mass = 100 }, rigidbody))
	local arm = dynamic(box(0.1, 0.6, 0.1), vec(0.8, 0.6, 0), with({ mass = 2 }, rigidbody))
	spawn({ position = vec(0.8, 0.9, 0), joint = { kind = "ball", a = arm, b = trunk, axis = Y, swingLimit = 1 } })
	return trunk, arm
end

case("a ragdoll that drifts, however slowly, is not taken to tremble", function()
	local trunk = pair({ velocity = X * 0.005 })
	step(240)
	near(trunk.position.x, 0.005 * 240 * DT, 1e-4)
end)

case("nor is a limb that swings", function()
	suite.floor()
	local _, arm = pair()
	arm.body:applyImpulse(Z * 0.6)
	step(240)
	holds(not arm.body.sleeping)
end)

case("a ragdoll that is woken waits its half second again", function()
	suite.floor()
	local trunk = pair()
	step(90)
	holds(trunk.body.sleeping)
	trunk.body:addForce(X)
	step(25)
	holds(not trunk.body.sleeping)
	step(15)
	holds(trunk.body.sleeping)
end)

case("a joint's own substeps count in a heap too", function(world)
	raft()
	doll(with(limits("ball", 0.6), { substeps = 16 }), X)
	equals(extraSubsteps(world), 12)
end)

case("a lorry is no ragdoll, though its hitch has a cone and it carries a heap", function(world)
	suite.floor()
	local function chassis(x)
		local body = dynamic(box(4, 0.2, 2), vec(x, 0.7, 0), { mass = 2000, canSleep = false })
		for _, at in { vec(-1.5, 0, -1.2), vec(1.5, 0, -1.2), vec(-1.5, 0, 1.2), vec(1.5, 0, 1.2) } do
			local hub = vec(x, 0.4, 0) + at
			local wheel = dynamic(ball(0.4), hub, { mass = 20 })
			spawn({ position = hub, joint = { kind = "hinge", axis = Z, a = wheel, b = body } })
		end
		return body
	end
	local cab, trailer = chassis(0), chassis(5)
	spawn({ position = vec(2.5, 0.7, 0), joint = { kind = "ball", axis = X, a = trailer, b = cab, swingLimit = 1 } })
	for i = 0, 135 do
		dynamic(box(0.2, 0.2, 0.2), vec(3.16 + 0.23 * (i % 17), 0.9, 0.23 * (i // 17) - 0.8), { mass = 5 })
	end
	step(90)
	holds(extraSubsteps(world) > 8)
	near(trailer.position.y, 0.7, 0.005)
end)

return { test = suite.test }

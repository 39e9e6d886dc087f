-- Which colliders a trigger joined, and sensors that notice each other.

local kit, suite = require("./kit"), require("../support/suite")
local case, equals, throws = suite.case, suite.equals, suite.throws
local step, dynamic, static, floor = suite.step, suite.dynamic, suite.static, suite.floor
local box, ball, with = suite.box, suite.ball, kit.with
local ZERO, X = suite.ZERO, kit.X

local function zone(name, x, extra)
	return box(1, 2, 2, with({ sensor = true, name = name, position = X * x }, extra))
end

-- As "sensor:front solid:nil".
local function told(visits)
	local words = {}
	for i, visit in visits do
		words[i] = `{if visit.overlap.sensor then "sensor" else "solid"}:{visit.overlap.collider}`
	end
	return table.concat(words, " ")
end

local function visitor(collider, speed)
	return kit.ear({ position = X * -3, collider = collider, rigidbody = { velocity = X * (speed or 12) } })
end

for _, speed in { 12, 900 } do
	case(`each named sensor has its own visit, at {speed} m/s`, function()
		local gate = kit.ear({ collider = { zone("front", 0), zone("back", 0.8) } })
		local guest = visitor(ball(0.2, { name = "nose" }), speed)
		step(40)
		equals(#gate.state.entered, 2)
		equals(#gate.state.left, 2)
		if speed < 100 then
			equals(told(gate.state.entered), "sensor:front sensor:back")
			equals(told(gate.state.left), "sensor:front sensor:back")
		end
		equals(told(guest.state.entered), "solid:nose")
		equals(told(guest.state.left), "solid:nose")
	end)
end

case("unnamed sensors share one visit", function()
	local gate = kit.ear({ collider = { zone(nil, 0), zone(nil, 0.8) } })
	visitor({ ball(0.2, { name = "nose" }), ball(0.2, { name = "tail", position = X * -0.5 }) })
	step(40)
	equals(`{told(gate.state.entered)}|{told(gate.state.left)}`, "sensor:nil|sensor:nil")
end)

case("part and otherPart are the riders, and an exit carries what its enter did", function()
	local eye = { name = "eye", collider = zone("sight", 0), script = "ear.lua" }
	local guard = kit.ear({ rigidbody = { kind = "kinematic" }, children = { eye } })
	local hand = { name = "hand", position = X * 0.5, collider = ball(0.2, { name = "palm" }) }
	local thief = kit.ear({
		position = X * -3,
		collider = ball(0.2, { name = "torso" }),
		rigidbody = { velocity = X * 12 },
		children = { hand },
	})
	step(40)
	eye, hand = guard:find("eye"), thief:find("hand")
	local seen = { other = thief, overlap = { sensor = true, collider = "sight", part = eye, otherPart = hand } }
	local felt = { other = guard, overlap = { sensor = false, collider = "palm", part = hand, otherPart = eye } }
	for _, list in { "entered", "left" } do
		equals(guard.state[list], { seen }, list)
		equals(eye.state[list], { seen }, list)
		equals(thief.state[list], { felt }, list)
	end
end)

case("destroying a visitor ends each visit", function()
	local gate = kit.ear({ collider = { zone("inner", 0), zone("outer", 0.1) } })
	local guest = dynamic(ball(0.2), ZERO)
	step(2)
	guest:destroy()
	step(2)
	equals(#gate.state.left, 2)
	equals(told(gate.state.left), told(gate.state.entered))
	equals(gate.state.left[1].overlap.otherPart, guest)
end)

for _, speed in { 12, 900 } do
	for flags = 0, 3 do
		local still, moving = flags % 2 == 1, flags >= 2
		case(`sensors meet at {speed} m/s, with detectSensors {still} and {moving}`, function()
			local hurt = kit.ear({ collider = zone("hurt", 0, { detectSensors = still }) })
			local hit = visitor(zone("hit", 0, { detectSensors = moving }), speed)
			step(40)
			for _, list in { "entered", "left" } do
				equals(told(hurt.state[list]), if flags > 0 then "sensor:hurt" else "")
				equals(told(hit.state[list]), if flags > 0 then "sensor:hit" else "")
			end
		end)
	end
end

case("a character's hitbox meets another's hurtbox, and not its own", function()
	floor()
	local function fighter(x)
		local hurt = ball(0.5, { sensor = true, name = "hurt", layer = "hurt", collidesWith = { "hit" } })
		local hit = with(hurt, { name = "hit", layer = "hit", collidesWith = { "hurt" }, detectSensors = true })
		local children = { { collider = hurt }, { collider = hit, position = X * 0.8 } }
		return kit.person(X * x, { children = children })
	end
	local attacker, walk = fighter(0)
	local victim = fighter(3)
	walk(X * 3, 20)
	equals(told(attacker.state.entered), "")
	walk(X * 3, 20)
	equals(told(attacker.state.entered), "sensor:hit")
	equals(told(victim.state.entered), "sensor:hurt")
end)

case("a sensor that detects sensors still notices solids, and two static ones never meet", function()
	local gate = kit.ear({ collider = zone("gate", 0, { detectSensors = true }) })
	static(zone("other", 0, { detectSensors = true }), ZERO)
	local guest = visitor(ball(0.2))
	step(40)
	equals(#gate.state.entered, 1)
	equals(gate.state.entered[1].other, guest)
end)

case("detectSensors needs a sensor", function()
	throws("any", function()
		static(ball(1, { detectSensors = true }), ZERO)
	end, "sensor")
end)

return { test = suite.test }

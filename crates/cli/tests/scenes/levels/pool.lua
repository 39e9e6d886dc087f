-- Pool balls with no `ccd`. Where in a tick they meet must not matter, so each shot is tried from several distances.

local suite = require("../support/suite")
local case, near, holds, step = suite.case, suite.near, suite.holds, suite.step
local RADIUS, X, Z = 0.0286, vec(1, 0, 0), vec(0, 0, 1)

local function ball(position, restitution, velocity)
	local collider = suite.ball(RADIUS, { restitution = restitution, friction = 0 })
	return suite.dynamic(collider, position + vec(0, RADIUS, 0), { mass = 0.17, velocity = velocity })
end

-- Shoots along +X at balls in these places, and hands over the velocities of all, the cue ball's first.
local function shoot(speed, restitution, places, judge)
	for phase = 0, 0.9, 0.1 do
		local balls = { ball(X * -(0.1 + phase * speed * suite.DT), restitution, X * speed) }
		for _, place in places do
			table.insert(balls, ball(place, restitution))
		end
		step(20)
		local velocities = {}
		for index, each in balls do
			velocities[index] = each.body.velocity
			each:destroy()
		end
		judge(velocities, `at {speed} m/s, {phase} of a tick late`)
	end
end

case("a full hit hands on (1 + e) / 2 of the speed, however slow", function()
	suite.floor({ friction = 0 })
	for _, speed in { 0.3, 0.45, 0.5, 0.7, 1, 3, 5 } do
		shoot(speed, 0.95, { suite.ZERO }, function(velocities, what)
			near(velocities[2], X * (0.975 * speed), 0.005 * speed, what)
		end)
	end
end)

case("a half-ball hit leaves at 30°", function()
	suite.floor({ friction = 0 })
	local line = vec(math.cos(math.pi / 6), 0, 0.5)
	for _, speed in { 1, 2, 3, 5, 10 } do
		shoot(speed, 0.95, { Z * RADIUS }, function(velocities, what)
			near(velocities[2], line * (0.975 * speed * line.x), 0.01 * speed, what)
		end)
	end
end)

case("in Newton's cradle only the last ball leaves", function()
	for _, count in { 2, 4, 12 } do
		local row = {}
		for index = 1, count do
			row[index] = X * (2 * RADIUS * (index - 1))
		end
		shoot(2, 1, row, function(velocities, what)
			for index, velocity in velocities do
				near(velocity, X * (if index > count then 2 else 0), 0.01, `ball {index} of {count + 1} {what}`)
			end
		end)
	end
end)

case("a break scatters a tight rack, and keeps momentum and energy", function()
	suite.floor({ friction = 0 })
	local rack = {}
	for row = 0, 4 do
		for place = 0, row do
			table.insert(rack, vec(row * math.sqrt(3), 0, 2 * place - row) * RADIUS)
		end
	end
	shoot(8, 1, rack, function(velocities, what)
		local momentum, energy, moving = suite.ZERO, 0, 0
		for _, velocity in velocities do
			momentum += velocity
			energy += velocity:dot(velocity)
			moving += if velocity:length() > 0.2 then 1 else 0
		end
		near(momentum, X * 8, 0.04, what)
		near(energy, 64, 0.64, what)
		-- The first ball and the two behind it give back a fifth of the speed, and a solid block seven eighths.
		holds(velocities[1]:length() < 2, `the cue ball comes back at {velocities[1]} {what}`)
		holds(moving >= 10, `{moving} balls move {what}`)
	end)
end)

case("a light ball that is dropped on top of a heavy one is shot up", function(_, ctx)
	suite.floor()
	local function dropped(radius, mass, height)
		return suite.dynamic(suite.ball(radius, { restitution = 0.9 }), vec(0, height, 0), { mass = mass }).body
	end
	dropped(0.12, 0.6, 1.12)
	local light, fall = dropped(0.033, 0.058, 1.273), math.sqrt(2 * suite.G)
	local start = ctx.time
	step(30)
	-- The heavy one comes back at 0.9 of the fall, and meets the light one still falling.
	local launch = fall * (1.9 * 1.9 * 0.6 / 0.658 - 1)
	near(light.velocity.y, launch - suite.G * (ctx.time - start - fall / suite.G), 0.01 * launch)
end)

case("in a cradle that hangs on ropes only the last ball leaves", function(world)
	world.gravity = vec(0, -suite.G, 0)
	local balls = {}
	for index = 0, 4 do
		local place = X * (2 * RADIUS * index - if index == 0 then 0.01 else 0)
		balls[index] = ball(place, 1, if index == 0 then X else nil)
		suite.spawn({ position = place + vec(0, 1, 0), joint = { kind = "rope", a = balls[index] } })
	end
	step(2)
	for index = 0, 4 do
		near(balls[index].body.velocity.x, if index == 4 then 1 else 0, 0.02, `ball {index}`)
	end
end)

case("a ball bounces on a light mat as on the floor", function()
	suite.floor()
	suite.dynamic(suite.box(1, 0.002, 1), vec(0, 0.001, 0), { mass = 0.01 })
	local dropped = suite.dynamic(suite.ball(0.12, { restitution = 0.5 }), vec(0, 2.92, 0), { mass = 0.6 })
	step(50)
	local highest = 0
	for _ = 1, 30 do
		step()
		highest = math.max(highest, dropped.position.y - 0.12)
	end
	near(highest, 0.25 * 2.8, 0.03)
end)

return { test = suite.test }

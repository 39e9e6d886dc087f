-- Fast bodies lose no time, and `ccd` bodies are met by all that moves.

local suite = require("../support/suite")
local kit = require("./kit")
local case, near, equals, holds = suite.case, suite.near, suite.equals, suite.holds
local step, spawn, dynamic, static = suite.step, suite.spawn, suite.dynamic, suite.static
local box, ball = suite.box, suite.ball
local G, DT = suite.G, suite.DT

case("a bouncing body is where its speed puts it, however often it bounces in a tick", function()
	for side = -1, 1, 2 do
		static(box(0.01, 4, 4), { side * 1.105, 0, 0 })
	end
	for _, shape in { ball(0.1, { restitution = 1 }), box(0.2, 0.2, 0.2, { restitution = 1 }) } do
		for _, speed in { 2.3, 37, 470 } do
			local body = dynamic(shape, nil, { velocity = { speed, 0, 0 }, lockRotation = { true, true, true } })
			step(60)
			-- There and back is 4 m.
			near(body.position.x, math.abs((speed + 3) % 4 - 2) - 1, 2e-4 * speed + 0.001, `{shape.shape} at {speed} m/s`)
			near(body.body.velocity:length(), speed, 1e-3 * speed)
			body:destroy()
		end
	end
end)

case("a glancing hit loses only its speed into the wall", function()
	kit.floor("mesh", 200, 20, nil, nil, { friction = 0 })
	local shell = dynamic(ball(0.05), { -90, 1, 0 }, { velocity = { 900, -90, 0 } })
	step(6)
	near(shell.position, vec(0, 0.05, 0), 0.001)
end)

case("every pair of ccd shapes meets, and keeps its momentum", function()
	for _, first in kit.shapes(0.3) do
		for _, second in kit.shapes(0.3) do
			local a = dynamic(first.collider, { -7.1, 0, 0 }, { mass = 1, ccd = true, velocity = { 300, 0, 0 } })
			local b = dynamic(second.collider, { 4, 0, 0 }, { mass = 3, ccd = true, velocity = { -200, 0, 0 } })
			step(3)
			local what = `{first.name} and {second.name}`
			near(a.body.velocity + b.body.velocity * 3, vec(-300, 0, 0), 0.1, what)
			holds(a.body.velocity.x < 0, what)
			a:destroy()
			b:destroy()
		end
	end
end)

case("a kinematic bat hits a resting ccd ball, asleep or not, at the speed of its face", function(world)
	for _, wait in { 1, 90 } do
		local bat = dynamic(box(0.02, 1, 1), { -1.3, 0, 0 }, { kind = "kinematic" })
		local struck = dynamic(ball(0.02, { restitution = 0.5 }), nil, { ccd = true })
		step(wait)
		for _ = 1, 3 do
			bat.position += vec(50 * DT, 0, 0)
			step()
		end
		near(struck.body.velocity, vec(75, 0, 0), 0.1)
		bat:destroy()
		struck:destroy()
	end
	equals(world:perf().clamped.travel, 0)
end)

case("a kinematic bat that swings about its handle hits a ccd ball anywhere on its arc", function()
	for _, turn in { 0.5, 1.5, 3 } do
		for tenth = 1, 8 do
			local bat = dynamic(box(1, 0.1, 0.05, { position = { 0.5, 0, 0 } }), nil, { kind = "kinematic" })
			local bearing = turn * tenth / 10 + 0.07
			local struck = dynamic(ball(0.03, { restitution = 0.5 }), vec(math.cos(bearing), 0, -math.sin(bearing)) * 0.8, { ccd = true })
			step(2)
			bat.rotation = quat.axisAngle(vec(0, 1, 0), turn)
			step()
			local speed = 1.5 * 0.8 * turn / DT
			near(struck.body.velocity:length(), speed, 0.01 * speed, `{tenth} tenths through {turn} rad`)
			bat:destroy()
			struck:destroy()
		end
	end
end)

case("a bullet swings a hinged door with the momentum that it had about the hinge", function()
	local door = dynamic(box(1, 2, 0.02, { friction = 0 }), { 0.5, 0, 0 }, { mass = 30 })
	local hinge = spawn({ joint = { kind = "hinge", a = door } }).joint
	step(60)
	local bullet = dynamic(ball(0.005), { 0.9, 0, 5 }, { mass = 0.01, ccd = true, velocity = { 0, 0, -800 } })
	step(2)
	near(hinge.speed, 0.01 * 800 * 0.9 / (30 / 3 + 0.01 * 0.81), 0.005)
	holds(bullet.position.z > -0.05)
end)

case("a jointed chain thrown at a mesh stays on its side of it", function(world)
	world.gravity = vec(0, -G, 0)
	kit.floor("mesh", 400, 8)
	for _, count in { 3, 12 } do
		for _, speed in { 15, 150, 1500 } do
			local links = {}
			for index = 1, count do
				local link = { shape = "capsule", radius = 0.04, height = 0.3 }
				links[index] = dynamic(link, { 0, 2 + index * 0.3, 0 }, { velocity = { speed / 10, -speed, 0 } })
				if index > 1 then
					local joint = { kind = "ball", a = links[index], b = links[index - 1] }
					spawn({ position = { 0, 1.85 + index * 0.3, 0 }, joint = joint })
				end
			end
			local lowest = math.huge
			for _ = 1, 40 do
				step()
				for _, link in links do
					lowest = math.min(lowest, link.position.y)
				end
			end
			holds(lowest > 0, `{count} links at {speed} m/s got to {lowest}`)
			for _, link in links do
				link:destroy()
			end
		end
	end
end)

case("a body that is struck hard within a step does not pass the wall behind it", function()
	static(box(0.002, 4, 4), { 1, 0, 0 })
	for _, ccd in { false, true } do
		local target = dynamic(ball(0.05), { 0.5, 0, 0 }, { mass = 0.1 })
		step(60)
		local striker = dynamic(ball(0.05), { 0.395, 0, 0 }, { mass = 10, ccd = ccd, velocity = { 400, 0, 0 } })
		step(5)
		holds(target.position.x < 1 and striker.position.x < 1, `{target.position}, {striker.position}`)
		target:destroy()
		striker:destroy()
	end
end)

case("a body that runs out of steps waits, and is counted", function(world)
	for side = -1, 1, 2 do
		static(box(1, 1, 1), { side * 0.511, 0, 0 })
	end
	local before = world:perf().clamped.travel
	local rattle = dynamic(ball(0.01, { restitution = 1 }), nil, { velocity = { 1000, 0, 0 } })
	step(2)
	equals(world:perf().clamped.travel - before, 2)
	near(rattle.position.x, 0, 0.0011)
	near(rattle.body.velocity:length(), 1000, 1)
end)

return { test = suite.test }

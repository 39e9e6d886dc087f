-- A free body keeps its angular momentum and energy, and turns as far as its spin says.

local suite = require("../support/suite")
local kit = require("./kit")
local case, near, holds, step, dynamic = suite.case, suite.near, suite.holds, suite.step, suite.dynamic

case("tumbling for a minute", function()
	local spinners, shapes = {}, kit.shapes(1)
	table.insert(shapes, { name = "book", collider = suite.box(0.1, 0.4, 0.9) })
	table.insert(shapes, { name = "needle", collider = suite.box(0.01, 2, 0.012) })
	for row, shape in shapes do
		for column, spin in { vec(0.06, 0.07, 0.05), vec(0.1, 5, 0.1), vec(20, -30, 10), vec(1, 2, 300) } do
			local entity = dynamic(shape.collider, vec(row, 0, column) * 4, { angularVelocity = spin })
			local momentum, energy = kit.angularMomentum(entity), kit.kineticEnergy(entity)
			table.insert(spinners, { entity = entity, momentum = momentum, energy = energy, what = `{shape.name} at {spin}` })
		end
	end
	for _ = 1, 12 do
		step(300)
		for _, spinner in spinners do
			near(kit.angularMomentum(spinner.entity), spinner.momentum, 0.005 * spinner.momentum:length(), spinner.what)
			near(kit.kineticEnergy(spinner.entity), spinner.energy, 0.005 * spinner.energy, spinner.what)
		end
	end
end)

case("a torque's momentum is kept, though the body began at rest or about its own axis", function()
	for _, spin in { vector.zero, vec(0, 0.05, 0), vec(0, 1, 0) } do
		for _, gained in { 0.05, 1.5 } do
			local book = dynamic(suite.box(0.1, 0.4, 0.9), nil, { angularVelocity = spin })
			step(2)
			local impulse = book.rotation * (book.body.inertia * vec(0.6, 0, 0.8) * gained)
			local wanted = kit.angularMomentum(book) + impulse
			book.body:addTorque(impulse / suite.DT)
			step()
			near(kit.angularMomentum(book), wanted, 0.002 * wanted:length(), `{gained} onto {spin}`)
			step(300)
			near(kit.angularMomentum(book), wanted, 0.005 * wanted:length(), `5 s after {gained} onto {spin}`)
			book:destroy()
		end
	end
end)

case("rotation does not lag", function()
	for _, speed in { 1, 10, 100, 1000 } do
		local rotor = dynamic(suite.box(3, 1, 2), nil, { angularVelocity = { 0, speed, 0 } })
		step(60)
		near(rotor.rotation:angleTo(quat.euler(speed, 0, 0)), 0, 1e-3, `{speed} rad/s`)
		rotor:destroy()
	end
end)

case("a disc wobbles about its momentum at twice its spin, however its collider is turned or sized", function()
	for _, radius in { 0.3, 0.003 } do
		local disc = { shape = "cylinder", radius = radius, height = radius / 100, rotation = { roll = "90deg" } }
		local entity = dynamic(disc, nil, { angularVelocity = { 6, 0.5, 0 } })
		local momentum = kit.angularMomentum(entity)
		step(45)
		local turn = quat.axisAngle(momentum, momentum:length() / entity.body.inertia.y * 0.75)
		near(entity.right, turn * vec(1, 0, 0), 1e-3)
		entity.body:setAngularVelocity(vector.zero)
		entity.body:applyTorqueImpulse(entity.body.inertia, "local")
		near(entity:toLocalAxis(entity.body.angularVelocity), vector.one, 1e-3, "an impulse meets the inertia that it reads")
		entity:destroy()
	end
end)

case("without `gyroscopic` it keeps its spin", function()
	local spin = vec(0.1, 5, 0.1)
	local arcade = dynamic(suite.box(0.1, 0.4, 0.9), nil, { angularVelocity = spin, gyroscopic = false })
	local real = dynamic(suite.box(0.1, 0.4, 0.9), { 5, 0, 0 }, { angularVelocity = spin })
	local flipped = false
	for _ = 1, 300 do
		step()
		flipped = flipped or real.up.y < -0.9
	end
	holds(flipped)
	near(arcade.body.angularVelocity, spin, 1e-5)
	near(arcade.rotation:angleTo(quat.axisAngle(spin, spin:length() * 5)), 0, 1e-3)
end)

case("a top on a ball joint precesses at its torque over its momentum", function(world)
	world.gravity = vec(0, -suite.G, 0)
	local rate = suite.G * 0.2 / (0.5 * 0.3 ^ 2 * 100)
	local disc = { shape = "cylinder", radius = 0.3, height = 0.04, rotation = { roll = "90deg" } }
	local top = dynamic(disc, { 0.2, 0, 0 }, { angularVelocity = { 100, rate, 0 }, velocity = { 0, 0, -0.2 * rate } })
	suite.spawn({ joint = { kind = "ball", a = top } })
	step(240)
	near(top.right, quat.euler(rate * 4, 0, 0) * vec(1, 0, 0), 0.03 * rate * 4)
end)

case("a tray that is stepped finely keeps its place on a fast carousel, wherever that has its centre of mass", function(world)
	world.gravity = vec(0, -suite.G, 0)
	-- It needs 2.75. In the steps that are left to rapier, it would creep if that were over a fifth of its grip.
	local friction = 20
	for _, center in { vec(3, -0.1, 0), vec(0, -0.1, 0) } do
		local deck = suite.box(3, 0.2, 3, { position = vec(3, -0.1, 0), friction = friction })
		local carousel = suite.dynamic(deck, nil, { kind = "kinematic", centerOfMass = center })
		local tray, angle = suite.dynamic(suite.box(1, 0.1, 1, { friction = friction }), vec(3, 0.05, 0)), 0
		for tick = 1, 300 do
			angle += 3 * suite.DT * math.min(1, tick / 120)
			carousel.rotation = quat.axisAngle(vec(0, 1, 0), angle)
			suite.step()
		end
		suite.near(carousel:toLocal(tray.position), vec(3, 0.05, 0), 0.02)
		tray:destroy()
		carousel:destroy()
	end
end)

return { test = suite.test }

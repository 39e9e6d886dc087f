-- Small things in stacks, and light things under heavy ones.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, holds = suite.case, suite.near, suite.holds
local step, spawn, dynamic, box = suite.step, suite.spawn, suite.dynamic, suite.box
local X, Y = kit.X, kit.Y

local BOOK, BOARD = box(0.15, 0.03, 0.22), box(0.6, 0.04, 0.6)

local function stack(collider, height, count, rigidbody)
	local all = {}
	for i = 1, count do
		all[i] = dynamic(collider, Y * (i - 0.5) * height, rigidbody, { rotation = { yaw = 0.03 * i } })
	end
	return all
end

local function loadedBoard(velocity)
	local board = dynamic(BOARD, Y * 0.02, { mass = 1, velocity = velocity })
	return board, dynamic(box(0.4, 0.4, 0.4), Y * 0.24, { mass = 100, velocity = velocity })
end

for _, kind in
	{
		{ "poker chips", { shape = "cylinder", radius = 0.02, height = 0.0033 }, 0.0033 },
		{ "toy blocks", box(0.04, 0.04, 0.04), 0.04 },
		{ "books", BOOK, 0.03 },
	}
do
	case(`ten {kind[1]} keep their height, and sleep`, function()
		suite.floor()
		local top = stack(kind[2], kind[3], 10)[10]
		step(90)
		near(top.position, Y * 9.5 * kind[3], math.max(0.004, 0.02 * 10 * kind[3]))
		holds(top.body.sleeping, "asleep")
	end)
end

for _, can in { { 0.033, 0.12, 8 }, { 0.033, 0.168, 7 }, { 0.02, 0.06, 6 }, { 0.3, 0.9, 10 } } do
	local radius, height, count = table.unpack(can)
	case(`{count} cans of {radius} by {height} m stand`, function()
		suite.floor()
		local top = stack({ shape = "cylinder", radius = radius, height = height }, height, count)[count]
		step(300)
		near(top.position, Y * (count - 0.5) * height, 0.02 * count * height)
		holds(top.body.sleeping, "asleep")
	end)
end

case("books under a box keep their height on a lift, at rest and rising", function()
	suite.floor().position = Y * -5
	local lift = dynamic(box(1, 0.1, 1), Y * -0.05, { mass = 50 })
	local slider = spawn({ joint = { kind = "slider", a = lift, axis = Y, motor = { speed = 0 } } }).joint
	stack(BOOK, 0.03, 6)
	local load = dynamic(box(0.2, 0.15, 0.2), Y * 0.255, { mass = 10 })
	for _, speed in { 0, 0.5 } do
		slider:setMotor({ speed = speed })
		step(120)
		near(load.position - lift.position, Y * 0.305, 0.01)
	end
	near(slider.force, (50 + 10 + 6 * 0.99) * suite.G, 10)
end)

case("a board under a heavy crate stays in a thin drawer", function()
	suite.floor().position = Y * -5
	local drawer = dynamic(box(0.7, 0.02, 0.7), Y * -0.01, { mass = 2 })
	spawn({ joint = { kind = "slider", a = drawer, axis = X, limits = { 0, 0.4 } } })
	local _, crate = loadedBoard()
	step(180)
	near(crate.position, Y * 0.24, 0.01)
end)

case("books that cannot sleep do not walk", function()
	suite.floor()
	local top = stack(BOOK, 0.03, 10, { canSleep = false })[10]
	step(60)
	local settled = top.position
	step(300)
	near(top.position, settled, 0.001)
end)

case("a crate stays on a board of a hundredth of its mass, on a belt too", function()
	local floor = suite.floor({ surfaceVelocity = X })
	local _, crate = loadedBoard(X)
	step(60)
	near(crate.position, X + Y * 0.24, 0.005)
	floor:destroy()
end)

case("a board does not jump when its load is taken off", function()
	suite.floor()
	local board, crate = loadedBoard()
	step(60)
	crate:destroy()
	local highest = kit.most(60, function()
		return board.position.y
	end)
	near(highest, 0.02, 0.0005)
end)

case("a stack keeps its height beside a jointed arm, whose joint reads its push", function()
	suite.floor()
	local books = stack(BOOK, 0.03, 10, { canSleep = false })
	local arm = dynamic(box(0.1, 0.02, 0.1), vec(-0.14, 0.015, 0), { mass = 0.2 })
	local slider = spawn({ position = arm.position, joint = { kind = "slider", a = arm, axis = X } }).joint
	step(30)
	slider:setMotor({ speed = 0.05, maxForce = 0.4 })
	step(90)
	near(books[10].position.y, 9.5 * 0.03, 0.006)
	near(slider.force, vector.magnitude(vec(0.4, 0.2 * suite.G, 0)), 0.1)
end)

case("a heavy beam on a marble comes to rest", function()
	suite.floor()
	dynamic(suite.ball(0.026, { rollingFriction = 0.05 }), vec(0.2, 0.026, 0.02), { mass = 0.1 })
	local beam = dynamic(box(0.66, 0.17, 0.18), Y * 0.15, { mass = 150 })
	step(240)
	local speed = kit.most(60, function()
		return vector.magnitude(beam.body.velocity)
	end)
	kit.under(speed, 0.005, "its speed")
end)

case("a stack that is glued together stays put", function()
	suite.floor()
	local books = stack(BOOK, 0.03, 10)
	step(20)
	for i = 2, 10 do
		spawn({ position = books[i].position, joint = { kind = "fixed", a = books[i], b = books[i - 1] } })
	end
	local glued = books[10].position
	step(120)
	near(books[10].position, glued, 0.003)
end)

return { test = suite.test }

-- Anti-roll bars and forces in a strut move load between tyres.

local kit, suite = require("./kit"), require("../support/suite")
local case, near, equals, holds, throws = suite.case, suite.near, suite.equals, suite.holds, suite.throws
local step, static, floor = suite.step, suite.static, suite.floor
local box, under, most = suite.box, kit.under, kit.most
local G, DT, ZERO, Y, Z = suite.G, suite.DT, suite.ZERO, kit.Y, kit.Z

local WEIGHT, SPRING = 1000 * G, kit.SPRING

local function bars(front, rear)
	return {
		antiRoll = { { wheels = { "fl", "fr" }, stiffness = front }, { wheels = { "rl", "rr" }, stiffness = rear } },
	}
end

for _, stiffness in { { 0, 0 }, { 20000, 20000 }, { 30000, 0 }, { 1e6, 1e6 } } do
	local front, rear = stiffness[1], stiffness[2]
	case(`bars of {front} and {rear} N/m share a rolling moment by stiffness`, function()
		floor()
		local car, wheels = kit.car(ZERO, bars(front, rear))
		for _ = 1, 180 do
			car.body:addTorque(Z * 1000)
			step()
		end
		-- The tyres are half a metre below the centre of mass, so the weight adds to the roll.
		local roll = 1000 / (1.28 * (2 * SPRING + 2 * front + 2 * rear) - WEIGHT * kit.RIDE)
		near(math.asin(car.right.y), roll, 0.05 * roll)
		for i, bar in { [1] = front, [3] = rear } do
			local moved = 1.6 * roll * (SPRING + 2 * bar)
			near(wheels[i].load - wheels[i + 1].load, moved, 0.05 * moved)
			near(wheels[i].load + wheels[i + 1].load, WEIGHT / 2, 20)
		end
		near(car.position.y, kit.RIDE, 0.003)
	end)
end

case("bars do nothing to a level bounce, and the car sleeps", function()
	floor()
	local plain, barred = kit.car(Y * 0.4), kit.car(vec(9, 0.4, 0), bars(50000, 50000))
	local apart = most(180, function()
		return math.abs(plain.position.y - barred.position.y)
	end)
	under(apart, 1e-3, "the difference in height")
	holds(barred.body.sleeping)
end)

case("a bar lifts a wheel but never pulls on the ground, and adds no weight", function()
	floor()
	static(box(0.4, 0.2, 0.6), vec(-0.8, 0.1, -1.4))
	local car, wheels = kit.car(Y * 0.2, bars(200000, 200000), { centerOfMass = vec(0.1, 0, 0.2) })
	car.vehicle.brake = 1
	local pull = most(240, function()
		return -math.min(wheels[1].load, wheels[2].load, wheels[3].load, wheels[4].load)
	end)
	under(pull, 1e-3, "the pull")
	near(wheels[1].load + wheels[2].load + wheels[3].load + wheels[4].load, WEIGHT, 0.02 * WEIGHT)
	under(car.body.angularVelocity:length(), 0.02, "its rocking")
end)

case("a bar outlives one of its wheels", function()
	floor()
	local car, wheels = kit.car(ZERO, bars(20000, 20000), { centerOfMass = vec(0.3, 0, 0.5) })
	step(30)
	car:find("fl"):destroy()
	step(180)
	near(wheels[2].load + wheels[3].load + wheels[4].load, WEIGHT, 0.02 * WEIGHT)
end)

case("suspension forces add up, reach load, and last one step", function()
	floor()
	local car, wheels = kit.car(ZERO)
	step(150)
	holds(car.body.sleeping)
	for _, wheel in wheels do
		wheel:addSuspensionForce(300)
		wheel:addSuspensionForce(200)
	end
	step()
	-- The damper takes up to 2 ζ ω dt of it back within the step.
	local damped = 2 * 0.7 * 2 * math.pi * 1.5 * DT
	near(wheels[1].load - WEIGHT / 4, 500, 500 * damped)
	near(car.body.velocity.y, 2 * DT, 2 * DT * damped)
	step()
	under(wheels[1].load, WEIGHT / 4, "the load a step later")
end)

case("a lasting suspension force changes the ride height by force over stiffness", function()
	floor()
	for _, force in { 1000, -1000 } do
		local car, wheels = kit.car(ZERO)
		for _ = 1, 150 do
			for _, wheel in wheels do
				wheel:addSuspensionForce(force)
			end
			step()
		end
		near(car.position.y, kit.RIDE + force / SPRING, 0.002)
		near(wheels[1].load, WEIGHT / 4, 10)
		car:destroy()
	end
end)

case("a strut cannot pull on the ground or push on air", function()
	floor()
	local parked, flying = kit.car(ZERO), kit.car(Y * 50)
	step(60)
	for _, car in { parked, flying } do
		local before = car.body.velocity
		for _, wheel in car.body.wheels do
			wheel:addSuspensionForce(if car == parked then -1e5 else 1e5)
		end
		step()
		near(car.body.velocity - before, Y * -G * DT, 0.005)
		equals(car.body.wheels[1].load, 0)
	end
	throws("RangeError", function()
		parked.body.wheels[1]:addSuspensionForce(0 / 0)
	end)
end)

case("impossible bars are refused", function()
	local function refused(bar, advice)
		throws("any", function()
			kit.car(ZERO, { antiRoll = { bar } })
		end, advice)
	end
	refused({ wheels = { "fl" }, stiffness = 1 }, "two")
	refused({ wheels = { "fl", "fl" }, stiffness = 1 }, "wheels")
	refused({ wheels = { "fl", "nope" }, stiffness = 1 }, "nope")
	refused({ wheels = { "fl", "fr" }, stiffness = -1 }, "stiffness")
	refused({ wheels = { "fl", "fr" } }, "stiffness")
end)

return { test = suite.test }

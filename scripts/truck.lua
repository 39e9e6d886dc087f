--!strict
-- Drives a vehicle gently to a goal and parks it there, counting the bodies tagged "cargo" that are still in its bed.
-- It drives by itself until the game sets `throttle`, `steer` or `brake`; from then on the player drives.

local Truck = {}

Truck.props = {
	goal = prop.entity(),
	bed = prop.entity({ doc = "A child at the middle of the space that holds the cargo." }),
	bedSize = prop.vector({ doc = "The full extents of that space, m." }),
	cruise = prop.number({ default = 4, min = 0, doc = "The speed that it holds, m/s." }),
	acceleration = prop.number({ default = 1, min = 0.1, doc = "The rate at which it gains and loses speed, m/s²." }),
}

-- It parks once it is this near to the goal, m.
local ARRIVED = 0.5

function Truck.init(ctx: Context)
	local cargo = ctx.world:findAll("cargo")
	ctx.state = { cargo = cargo, aboard = #cargo, weight = 0, arrived = false, manual = false }
end

local function countAboard(ctx: Context): number
	local bed: Entity, half: vector = ctx.props.bed, ctx.props.bedSize / 2
	local cargo: { Entity } = ctx.state.cargo
	local count = 0
	for _, item in cargo do
		local place = bed:toLocal(item.position)
		if math.abs(place.x) < half.x and math.abs(place.y) < half.y and math.abs(place.z) < half.z then
			count += 1
		end
	end
	return count
end

-- What a weighbridge would read, N.
local function weigh(ctx: Context): number
	local weight = 0
	for _, wheel in ctx.body.wheels do
		weight += wheel.load
	end
	return weight
end

local function drive(ctx: Context)
	local props, state, truck = ctx.props, ctx.state, ctx.vehicle
	-- In the truck's own frame forward is -Z and left is -X, and positive steering turns left.
	local ahead = ctx.entity:toLocal(props.goal.position)
	local distance = vec(ahead.x, 0, ahead.z):length()
	if distance < ARRIVED and not state.arrived then
		state.arrived = true
		ctx.world:emit("arrived", { aboard = state.aboard })
	end
	if state.arrived then
		truck.throttle, truck.steer, truck.brake = 0, 0, 1
		return
	end
	-- Slowing at a steady rate a, it stops in a distance d from a speed of √(2ad).
	local wanted = math.min(props.cruise, props.acceleration * ctx.time, math.sqrt(2 * props.acceleration * distance))
	truck.steer = 2 * math.atan2(-ahead.x, -ahead.z)
	truck.throttle = math.max(wanted - truck.speed, 0)
	truck.brake = truck.speed - wanted
end

function Truck.update(ctx: Context)
	local input, state, truck = ctx.input, ctx.state, ctx.vehicle
	state.aboard, state.weight = countAboard(ctx), weigh(ctx)
	state.manual = state.manual or input.throttle ~= nil or input.steer ~= nil or input.brake ~= nil
	if state.manual then
		truck.throttle = input.throttle or 0
		truck.steer = input.steer or 0
		-- A button is as good as a pedal.
		local brake: (boolean | number)? = input.brake
		truck.brake = if type(brake) == "number" then brake elseif brake then 1 else 0
	else
		drive(ctx)
	end
end

return Truck

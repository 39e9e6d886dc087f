--!strict
-- Flies a two-stage rocket: burns the booster dry, drops it, coasts, and lands upright on a pad.
-- The entity is the upper stage, with its origin at its feet. The booster is a child that rides on it.

local Rocket = {}

Rocket.props = {
	booster = prop.entity({ doc = "The first stage: a child with a collider and no rigidbody." }),
	pad = prop.entity({ doc = "Where to land." }),
	boosterMass = prop.number({ default = 300, min = 1, doc = "Of the empty booster, kg." }),
	boosterFuel = prop.number({ default = 100, min = 0, doc = "kg." }),
	upperMass = prop.number({ default = 400, min = 1, doc = "Of the empty upper stage, kg." }),
	upperFuel = prop.number({ default = 200, min = 0, doc = "kg." }),
	exhaustSpeed = prop.number({ default = 1500, min = 1, doc = "Thrust for each kg/s burnt, m/s." }),
	maxThrust = prop.number({ default = 15000, min = 0, doc = "Of either stage, N." }),
	separation = prop.vector({ default = vec(-600, -600, 0), doc = "The springs' push on the booster, N·s, local." }),
	braking = prop.number({ default = 5, min = 0.1, doc = "How hard it slows for the landing, m/s²." }),
	touchdown = prop.number({ default = 0.5, min = 0.1, doc = "The speed to land at, m/s." }),
}

local UP = vec(0, 1, 0)

-- `mass` is that of the whole body, so it counts the booster for as long as that rides.
local function weigh(ctx: Context)
	local props, fuel = ctx.props, ctx.state.fuel
	local booster = if ctx.state.stage == "boost" then props.boosterMass + fuel.booster else 0
	ctx.body:set({ mass = props.upperMass + fuel.upper + booster })
end

-- Thrust is exhaust speed times the fuel burnt in a second, so an empty tank gives none.
local function burn(ctx: Context, tank: string, thrust: number)
	local props, fuel = ctx.props, ctx.state.fuel
	local burnt = math.min(math.clamp(thrust, 0, props.maxThrust) / props.exhaustSpeed * ctx.dt, fuel[tank])
	fuel[tank] -= burnt
	weigh(ctx)
	ctx.body:addForce(UP * (burnt / ctx.dt * props.exhaustSpeed), "local")
end

-- A critically damped spring of 4 rad/s. Scaling by the inertia keeps it so as the rocket gets lighter.
local function point(ctx: Context, direction: vector)
	local turn = ctx.entity.up:cross(direction:normalized()) * 16 - ctx.body.angularVelocity * 8
	ctx.body:addTorque(ctx.entity:toLocalAxis(turn) * ctx.body.inertia, "local")
end

local function dropBooster(ctx: Context)
	local booster: Entity = ctx.props.booster
	-- Given a body before the next step, it flies on at the velocity that it had as a rider.
	booster:setParent(nil)
	booster:set({ rigidbody = { mass = ctx.props.boosterMass } })
	ctx.state.stage = "descend"
	weigh(ctx)
	local push = ctx.entity:toWorldAxis(ctx.props.separation)
	booster.body:applyImpulse(push)
	ctx.body:applyImpulse(-push)
end

local function descend(ctx: Context)
	local props, velocity = ctx.props, ctx.body.velocity
	local offset: vector = props.pad.position - ctx.entity.position
	-- The speed from which steady braking ends at `touchdown`, a metre up: v² = u² + 2ah.
	local height = math.max(-offset.y - 1, 0)
	local allowed = math.sqrt(props.touchdown ^ 2 + 2 * props.braking * height)
	-- Far below that speed the sum is negative, so the engine stays off and the rocket coasts.
	local slowing = if height > 0 then props.braking * -velocity.y / allowed else 0
	local lift = -ctx.world.gravity.y + slowing + 4 * (-velocity.y - allowed)
	if lift <= 0 then
		point(ctx, UP)
		return
	end
	-- The engine only pushes along the hull, so the rocket leans to move sideways: by 0.2 rad at most.
	local aside = (offset * 0.5 - velocity * 1.3) * vec(1, 0, 1)
	point(ctx, UP + aside:normalized() * math.min(aside:length() / lift, 0.2))
	burn(ctx, "upper", ctx.body.mass * lift / math.max(ctx.entity.up.y, 0.5))
end

function Rocket.init(ctx: Context)
	ctx.state = { stage = "boost", fuel = { booster = ctx.props.boosterFuel, upper = ctx.props.upperFuel } }
	burn(ctx, "booster", ctx.props.maxThrust)
end

function Rocket.update(ctx: Context)
	local state = ctx.state
	if state.stage == "descend" then
		descend(ctx)
	elseif state.stage == "boost" and state.fuel.booster > 0 then
		point(ctx, UP)
		burn(ctx, "booster", ctx.props.maxThrust)
	elseif state.stage == "boost" then
		dropBooster(ctx)
	end
end

function Rocket.onContactEnter(ctx: Context, contact: Contact)
	if ctx.state.stage == "descend" and contact.other ~= ctx.props.booster then
		ctx.state.stage, ctx.state.landingSpeed = "landed", contact.speed
	end
end

return Rocket

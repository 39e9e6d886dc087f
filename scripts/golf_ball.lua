--!strict
-- A golf ball that is putted along -Z, slows as it would on felt, and notices the cup.
-- The input `fire` puts it back on the tee for another putt.

local GolfBall = {}

GolfBall.props = {
	cup = prop.entity({ doc = "A sensor at the bottom of the cup." }),
	speed = prop.number({ default = 4.2, min = 0, max = 6, doc = "The speed at which it leaves the putter, m/s." }),
	aim = prop.number({ default = 0, min = -0.3, max = 0.3, doc = "Radians to the left." }),
	rollingResistance = prop.number({ default = 0.05, min = 0, doc = "The felt's drag, as a share of the weight." }),
}

local function teeUp(ctx: Context)
	local state = ctx.state
	state.holed, state.highest = false, state.tee.y
	ctx.entity:teleport(state.tee)
	ctx.body.velocity = vec(0, 0, 0)
	ctx.body:setAngularVelocity(vec(0, 0, 0))
	ctx:cancel(state.timer)
	state.timer = ctx:after(0.5, "putt")
end

function GolfBall.init(ctx: Context)
	ctx.state = { tee = ctx.entity.position, radius = ctx.entity.colliders[1].radius }
	teeUp(ctx)
end

-- Struck through its centre, a ball skids until friction has it rolling, at 5/7 of the speed.
function GolfBall.putt(ctx: Context)
	local direction = vec(-math.sin(ctx.props.aim), 0, -math.cos(ctx.props.aim))
	ctx.body:applyImpulse(direction * (ctx.props.speed * ctx.body.mass))
end

-- A rigid ball would roll for ever. Felt resists with a steady torque, which may stop the spin but not reverse it.
local function resistRolling(ctx: Context, dt: number)
	local body = ctx.body
	local spin = body.angularVelocity
	local drag = ctx.props.rollingResistance * body.mass * ctx.world.gravity:length() * ctx.state.radius
	local toStop = body.inertia.x * spin:length() / dt
	body:addTorque(spin:normalized() * -math.min(drag, toStop))
end

function GolfBall.update(ctx: Context, dt: number)
	local state = ctx.state
	if ctx.input.fire then
		teeUp(ctx)
	end
	state.highest = math.max(state.highest, ctx.entity.position.y)
	-- A push wakes its body, so a ball at rest is left alone, to sleep.
	if ctx.body.angularVelocity:length() > 0.01 and #ctx.body:contacts() > 0 then
		resistRolling(ctx, dt)
	end
end

function GolfBall.onTriggerEnter(ctx: Context, other: Entity)
	if other == ctx.props.cup and not ctx.state.holed then
		ctx.state.holed = true
		ctx.world:emit("holed")
	end
end

return GolfBall

--!strict
-- Drives the slider of a pinball plunger: it strikes, at a random speed, any ball that has come to rest on it.

local Plunger = {}

Plunger.props = {
	ball = prop.entity(),
	slowest = prop.number({ default = 2.6, min = 0, doc = "The speed of its weakest stroke, m/s." }),
	fastest = prop.number({ default = 3.6, min = 0, doc = "The speed of its strongest stroke, m/s." }),
	force = prop.number({ default = 80, min = 0, doc = "The strength of its coil, N." }),
}

-- A ball that stays this near (m) for this long (s) is ready.
local NEAR, PAUSE = 0.03, 0.6

function Plunger.retract(ctx: Context)
	ctx.joint:setMotor({ target = 0, speed = 0.3, maxForce = ctx.props.force })
end

function Plunger.init(ctx: Context)
	ctx.state = { waited = 0, strokes = 0 }
	Plunger.retract(ctx)
end

function Plunger.update(ctx: Context, dt: number)
	local props, state = ctx.props, ctx.state
	local ball: Entity = props.ball
	local isLoaded = (ball.position - ctx.entity.position):length() < NEAR
	state.waited = if isLoaded then state.waited + dt else 0
	if state.waited < PAUSE then
		return
	end
	-- The slider's limit stops the rod, and the ball flies on.
	local speed = props.slowest + (props.fastest - props.slowest) * math.random()
	ctx.joint:setMotor({ speed = speed, maxForce = props.force })
	ctx:after(0.1, "retract")
	state.waited = 0
	state.strokes += 1
end

return Plunger

--!strict
-- Drives the hinge of a pinball flipper. In the hinge's frame the bat rests along +X and swings towards -Z.
-- It plays by itself until the game sets the input that `button` names; from then on the player does.

local Flipper = {}

Flipper.props = {
	ball = prop.entity(),
	button = prop.string({ default = "fire", doc = "The input that raises it while it is true." }),
	stroke = prop.number({ default = math.rad(55), min = 0, doc = "How far it swings, rad." }),
	speed = prop.number({ default = 30, min = 0, doc = "How fast it swings up, rad/s." }),
	torque = prop.number({ default = 1.5, min = 0, doc = "The strength of its coil, N·m." }),
}

local LENGTH = 0.075
-- A ball whose centre is this near to the bat's middle line is about to touch it, m.
local REACH = 0.035
-- How far ahead it looks, how long it stays up and how long it then rests, s.
local FORESIGHT, HOLD, REST = 0.025, 0.2, 0.15

local function setRaised(ctx: Context, raised: boolean)
	local props = ctx.props
	ctx.state.raised = raised
	if raised then
		ctx.joint:setMotor({ target = props.stroke, speed = props.speed, maxTorque = props.torque })
	else
		ctx.joint:setMotor({ target = 0, speed = props.speed / 2, maxTorque = props.torque / 4 })
	end
end

-- How far along the bat to let the ball roll: the nearer to the tip, the further across the table it flies.
local function chooseAim(): number
	return LENGTH * (0.3 + 0.4 * math.random())
end

function Flipper.init(ctx: Context)
	ctx.state = { manual = false, readyAt = 0, aim = chooseAim(), shots = 0 }
	setRaised(ctx, false)
end

local function isBallInReach(ctx: Context): boolean
	local ball: Entity = ctx.props.ball
	local soon = ctx.entity:toLocal(ball.position + ball.body.velocity * FORESIGHT)
	return soon.x > ctx.state.aim and soon.x < LENGTH + 0.015 and math.abs(soon.z) < REACH
end

function Flipper.update(ctx: Context)
	local state = ctx.state
	local pressed: boolean? = ctx.input[ctx.props.button]
	state.manual = state.manual or pressed ~= nil
	if state.manual then
		if state.raised ~= (pressed == true) then
			setRaised(ctx, pressed == true)
		end
	elseif ctx.time >= state.readyAt and isBallInReach(ctx) then
		setRaised(ctx, true)
		state.readyAt, state.aim = ctx.time + HOLD + REST, chooseAim()
		ctx:after(HOLD, "lower")
	end
end

function Flipper.lower(ctx: Context)
	setRaised(ctx, false)
	-- A swing counts as a shot if it sent the ball well up the table.
	if ctx.entity:toLocal(ctx.props.ball.position).z < -0.15 then
		ctx.state.shots += 1
	end
end

return Flipper

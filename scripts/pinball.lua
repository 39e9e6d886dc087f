--!strict
-- A pinball, as a child of its table: keeps count of what it meets, and is served again when it drains.

local Pinball = {}

Pinball.props = {
	lane = prop.entity({ doc = "A sensor in the curved lane." }),
	drain = prop.entity({ doc = "A sensor behind the flippers." }),
	arch = prop.entity({ doc = "The half circle that closes the top of the table, with its origin at the centre." }),
}

-- A ball slower than this is standing still, m/s.
local STILL = 0.02

function Pinball.init(ctx: Context)
	ctx.state =
		{ start = ctx.entity.position, lanes = 0, bumps = 0, drains = 0, serving = false, stillFor = 0, archRadius = 0 }
end

function Pinball.update(ctx: Context, dt: number)
	local state = ctx.state
	-- These two are for the scene's checks: the ball is never stuck, and never behind the arch.
	state.stillFor = if ctx.body.velocity:length() < STILL then state.stillFor + dt else 0
	local arch: Entity = ctx.props.arch
	local place = arch:toLocal(ctx.entity.position)
	state.archRadius = vec(place.x, 0, math.min(place.z, 0)):length()
end

function Pinball.onContactEnter(ctx: Context, contact: Contact)
	if contact.other:hasTag("bumper") then
		ctx.state.bumps += 1
	end
end

function Pinball.onTriggerEnter(ctx: Context, other: Entity)
	local state = ctx.state
	if other == ctx.props.lane then
		state.lanes += 1
	elseif other == ctx.props.drain and not state.serving then
		state.drains += 1
		state.serving = true
		ctx.world:emit("drained", { number = state.drains })
		ctx:after(0.5, "serve")
	end
end

function Pinball.serve(ctx: Context)
	ctx.state.serving = false
	ctx.entity:teleport(ctx.state.start)
	ctx.body.velocity = vec(0, 0, 0)
	ctx.body:setAngularVelocity(vec(0, 0, 0))
end

return Pinball

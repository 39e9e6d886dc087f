--!strict
-- A side-on hero for the inputs `x` (-1 to 1), `jump` and `crouch`. It picks up what is tagged "key", and with that
-- opens what is tagged "door". Its origin is at its feet, and its capsule is named "body".

local Platformer = {}

Platformer.props = {
	speed = prop.number({ default = 3, min = 0, doc = "m/s; half of it when crouching." }),
	jumpHeight = prop.number({ default = 2.5, min = 0, doc = "m." }),
	height = prop.number({ default = 1.8, min = 0.1, doc = "Standing, m." }),
	crouchHeight = prop.number({ default = 1, min = 0.1, doc = "m; at least the capsule's width." }),
	hand = prop.vector({ default = vec(0, 0.7, 0.45), doc = "Where it carries a key, from its feet." }),
}

local function crouch(ctx: Context, down: boolean)
	local height = if down then ctx.props.crouchHeight else ctx.props.height
	-- A capsule shrinks about its middle, so move that too and the feet stay on the ground.
	ctx.entity:setCollider("body", { height = height, position = vec(0, height / 2, 0) })
	ctx.state.crouching = down
end

-- Growing into a ceiling is not refused, so look first. A query skips the caller's own body.
local function canStand(ctx: Context): boolean
	local height = ctx.props.height
	local standing = { shape = "capsule", radius = ctx.entity.colliders[1].radius, height = height }
	return #ctx.world:overlap(standing, ctx.entity.position + vec(0, height / 2, 0)) == 0
end

function Platformer.init(ctx: Context)
	ctx.state.rise = 0
	crouch(ctx, false)
end

function Platformer.update(ctx: Context, dt: number)
	local input, state, hero, gravity = ctx.input, ctx.state, ctx.character, ctx.world.gravity.y
	if input.crouch and not state.crouching then
		crouch(ctx, true)
	elseif state.crouching and not input.crouch and canStand(ctx) then
		crouch(ctx, false)
	end

	local ground = hero.ground
	state.surface = if ground then ground.material else nil
	if ground then
		state.rise = if input.jump and not state.crouching then math.sqrt(-2 * gravity * ctx.props.jumpHeight) else 0
	end
	-- The mean speed over the step, which makes the jump as high at any tick rate.
	local rise = state.rise + gravity * dt / 2
	state.rise += gravity * dt
	-- Only its own walk: a belt under it adds the rest.
	hero:move(vec((input.x or 0) * ctx.props.speed * (if state.crouching then 0.5 else 1), rise, 0))
end

function Platformer.onTriggerEnter(ctx: Context, other: Entity)
	local key: Entity? = ctx.state.key
	if other:hasTag("key") and not key then
		-- As a child it follows with no more code. A sensor blocks nothing and weighs nothing.
		other:setParent(ctx.entity)
		other.localPosition = ctx.props.hand
		ctx.state.key = other
	elseif other:hasTag("door") and key then
		other.enabled = false
	end
end

return Platformer

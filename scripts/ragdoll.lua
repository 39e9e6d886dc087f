--!strict
-- The muscles of a ragdoll whose bones and joints are this entity's children. It is limp until the input `pose` is
-- set, and then holds the pose in its props. The joints' limits hold either way.

local Ragdoll = {}

Ragdoll.props = {
	pose = prop.list({
		default = {},
		doc = "Each is { joint = name, target = a hinge's angle or a ball's rotation }. Other joints hold as built.",
	}),
	strength = prop.number({ default = 150, min = 0, doc = "The most that a joint gives to hold the pose, N·m." }),
	speed = prop.number({ default = 3, min = 0.01, doc = "How fast a joint moves to the pose, rad/s." }),
	friction = prop.number({ default = 1, min = 0, doc = "In each joint when limp, N·m." }),
}

local function target(ctx: Context, part: Entity): any
	for _, entry in ctx.props.pose do
		if entry.joint == part.name then
			return entry.target
		end
	end
	return if part:hasTag("hinge") then 0 else quat.identity
end

local function tense(ctx: Context, posing: boolean)
	local props = ctx.props
	for _, part in ctx.entity.children do
		if part.joint and posing then
			part.joint:setMotor({ target = target(ctx, part), speed = props.speed, maxTorque = props.strength })
		elseif part.joint then
			-- A motor that wants no speed is friction. Without it a loose limb swings on and keeps the doll awake.
			part.joint:setMotor({ speed = 0, maxTorque = props.friction })
		end
	end
	ctx.state.posing = posing
end

function Ragdoll.init(ctx: Context)
	tense(ctx, false)
end

function Ragdoll.update(ctx: Context)
	-- Only on a change, since a new motor wakes the bodies.
	local posing = ctx.input.pose == true
	if posing ~= ctx.state.posing then
		tense(ctx, posing)
	end
end

return Ragdoll

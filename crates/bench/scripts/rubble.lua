--!strict
-- A stone that is driven around the Y axis and drawn towards it, over rough ground and against drag.

local Rubble = {}

function Rubble.update(ctx: Context)
	local body, position = ctx.body, ctx.entity.position
	local outward = vec(position.x, 0, position.z):normalized()
	body:addForce(outward * -40 + vec(outward.z, 0, -outward.x) * 80 - body.velocity * 5)
end

Rubble.init = Rubble.update

return Rubble

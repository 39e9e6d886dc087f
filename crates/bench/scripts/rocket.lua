--!strict
-- A rocket under thrust. If its `data` says that it burns, it is 10 g lighter each tick.

local Rocket = {}

function Rocket.init(ctx: Context)
	ctx.state.burns = ctx.entity.data.burns
end

function Rocket.update(ctx: Context)
	local body = ctx.body
	if ctx.state.burns then
		body:set({ mass = 100 - 0.01 * ctx.tick })
	end
	body:addForce(vec(0, 1000, 0))
end

return Rocket

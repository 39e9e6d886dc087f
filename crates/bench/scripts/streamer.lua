--!strict
-- Loads a level on each odd tick and unloads it on the next. The ground of level N starts N metres up.

local Streamer = {}

function Streamer.update(ctx: Context)
	local number = (ctx.tick + 1) // 2
	if number > ctx.props.levels then
		return
	end
	local loads = ctx.tick % 2 == 1
	if loads then
		ctx.state.level = ctx.world:load(`chunk{number}.json`)
	else
		ctx.state.level:destroy()
		ctx.state.level = nil
	end
	local hit = ctx.world:raycast(vec(10.3, 100, 10.4), vec(0, -1, 0), 200)
	if loads then
		assert(hit and math.floor(hit.point.y) == number, "the ray missed the new level")
	else
		assert(not hit, "the ray met an unloaded level")
	end
end

return Streamer

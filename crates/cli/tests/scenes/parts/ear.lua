-- Keeps every blow and trigger event that its entity hears in its state.

local function visit(list)
	return function(ctx, other, overlap)
		table.insert(ctx.state[list], { other = other, overlap = overlap })
	end
end

return {
	init = function(ctx)
		ctx.state.hits, ctx.state.entered, ctx.state.left = {}, {}, {}
	end,
	onHit = function(ctx, contact)
		local hit = table.clone(contact)
		hit.tick = ctx.tick
		table.insert(ctx.state.hits, hit)
	end,
	onTriggerEnter = visit("entered"),
	onTriggerExit = visit("left"),
}

-- Spawns what a message describes, so that names and paths are read as the cave reads them.

return {
	onMessage = function(ctx, _, description)
		ctx.state.made = ctx.world:spawn(description)
	end,
}

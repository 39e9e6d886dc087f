--!strict
-- Floats a body of any shape. Nothing here says how deep it lies or which way is up: both follow from Archimedes.

local Boat = {}

Boat.props = {
	water = prop.entity({ doc = "Its position is on the surface, and its up is the surface's normal." }),
	density = prop.number({ default = 1000, min = 0, doc = "Of the water, kg/m³." }),
	drag = prop.number({ default = 2, min = 0, doc = "How fast the water calms its motion, per second." }),
	spinDrag = prop.number({ default = 1.5, min = 0, doc = "The same for rolling, pitching and turning." }),
}

function Boat.update(ctx: Context)
	local body, props = ctx.body, ctx.props
	local volume, centre = body:submerged(props.water.position, props.water.up)
	if not centre then
		return
	end
	-- The weight of the displaced water, upwards through that water's centre. As the boat heels the centre moves to
	-- the low side, and the force there turns it back.
	local displaced = props.density * volume
	body:addForceAtPoint(-ctx.world.gravity * displaced, centre)

	-- Without drag it would bob for ever. `wet` is 1 when it floats freely, and is capped to keep a sunk cork steady.
	local wet = math.min(displaced / body.mass, 2)
	body:addForce(-body.velocity * (props.drag * wet * body.mass))
	local spin = body.inertiaFrame:inverse() * ctx.entity:toLocalAxis(body.angularVelocity)
	body:addTorque(body.inertiaFrame * (-spin * body.inertia * (props.spinDrag * wet)), "local")
end

-- The first `update` comes after the first step, through which the boat would fall.
Boat.init = Boat.update

return Boat

--!strict
-- A pinball bumper: kicks away whatever touches it.

local Bumper = {}

Bumper.props = {
	kick = prop.number({ default = 0.06, min = 0, doc = "The impulse that it adds to the bounce, N·s." }),
}

function Bumper.onContactEnter(ctx: Context, contact: Contact)
	-- The normal points from the other body towards this one.
	contact.other.body:applyImpulse(contact.normal * -ctx.props.kick)
end

return Bumper

//! Long chains whose tension presses them onto something, as round a post.
//!
//! A contact is only as stiff as its link is heavy, so that would sink in, and be stopped in every step. The chain has
//! substeps to spare, with which its patches can have copies.

use super::Joints;
use crate::EntityId;
use crate::core::Core;

/// These bound the cost: for one link, and summed over those that touch something.
const MOST_COPIES: usize = 24;
const MOST_IN_ALL: usize = 128;

impl Joints {
    /// For the coming step. Any link that is as taut may be the next to slide onto the post.
    pub(super) fn stiffen_wrapped_links(&self, core: &mut Core, key: EntityId) {
        let (engine, dt) = (&core.engine, core.dt());
        let assembly = &engine.assemblies[key];
        if !assembly.looks_ahead() {
            return;
        }
        let links = || assembly.bodies.iter().map(|&id| (id, core.state.bodies[id].handle));
        let pressed = links().map(|(_, link)| engine.contact_impulse_on(link).length() / dt).fold(0.0, f32::max);
        let needed = |id, link| engine.copies_to_bear(link, pressed.min(self.force_on(id))) as usize;
        let touching = links().filter(|&(id, link)| needed(id, link) > 1 && engine.touches_anything(link)).count();
        let most =
            ((core.state.meta.substeps + assembly.extra) / 4).min(MOST_IN_ALL / touching.max(1)).clamp(1, MOST_COPIES);
        for (id, link) in links() {
            core.pipeline.refined.note_link(link, needed(id, link).clamp(1, most) as u8);
        }
    }
}

/// A link that is cut from its chain loses the substeps for its copies, and so those too.
pub(super) fn set_looks_ahead(core: &mut Core, link: EntityId, is_wanted: bool) {
    let handle = core.state.bodies[link].handle;
    if core.engine.looks_ahead(handle) != is_wanted {
        core.engine.set_looks_ahead(handle, is_wanted);
        core.pipeline.refined.note_copies(handle, 1);
    }
}

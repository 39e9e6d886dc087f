//! Carrying edits to the scene and its levels over to a restored run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lunge_luau::Lua;
use lunge_scene::{Meta, Node, Place, Placed, Reference, Target, Value};
use lunge_world::Simulation;

use super::edits::{Edits, LayoutEdits};
use super::rejoin;
use crate::random::{Stream, derive};
use crate::runtime::Runtime;
use crate::runtime::behaviours::{Behaviour, Props, Status};
use crate::runtime::origins::Layout;
use crate::{EntityId, Error, ErrorCode, Pose, Result};

/// One thing to do to a file's entities, by their places in the new file.
enum Step {
    Edit(usize),
    /// All the new ones that go under an old one, or under the file's root, with all that is below them.
    Add(Option<usize>, Vec<usize>),
}

/// After an error the runtime must be put back as it was.
pub fn apply(runtime: &mut Runtime, lua: Lua, edits: &Edits) -> Result<()> {
    let refuse =
        |error: Error| Error::new(ErrorCode::InvalidSave, format!("it cannot be patched: {}", error.message()));
    if let Some(old) = &edits.old_meta {
        patch_settings(runtime, old).map_err(refuse)?;
    }
    let living: BTreeSet<_> = runtime.world.entities().map(|entity| entity.id()).collect();
    for layout in &edits.layouts {
        let ids = patch_layout(runtime, lua, layout).map_err(refuse)?;
        let patched = Arc::new(Layout { path: layout.old.path.clone(), placed: layout.new.clone(), ids });
        let origins = Arc::make_mut(&mut runtime.state.origins);
        match layout.root {
            Some(root) => _ = origins.levels.insert(root, patched),
            None => origins.scene = patched,
        }
    }
    find_props_again(runtime, lua, &living);
    Ok(())
}

/// A prop that names an entity is looked up again where the patch has removed that, or added one that the name now finds.
/// `living` holds those that were alive before.
fn find_props_again(runtime: &mut Runtime, lua: Lua, living: &BTreeSet<EntityId>) {
    for &id in living {
        let Some(script) = runtime.state.behaviours.script_of(id).filter(|_| runtime.world.is_alive(id)) else {
            continue;
        };
        let Props { given, fitted } = &runtime.state.behaviours.props[&id];
        let specs = runtime.scripts.declared_props(script).unwrap_or_default();
        let follow = |(name, found): &(Arc<str>, Node)| {
            let spec = specs.iter().find(|spec| spec.name == *name && spec.holds_entities());
            let again = spec.map(|spec| found_again(&runtime.world, id, spec.value_in(given), found, living));
            (name.clone(), again.unwrap_or_else(|| found.clone()))
        };
        let followed = fitted.entries().map(|entries| Node::object(entries.iter().map(follow)));
        if let Some(followed) = followed.filter(|followed| followed != fitted) {
            runtime.state.behaviours.set_fitted_props(lua, id, followed);
        }
    }
}

/// For a name or a list of them, and what that had `found`.
fn found_again(world: &Simulation, from: EntityId, given: &Node, found: &Node, living: &BTreeSet<EntityId>) -> Node {
    if let Some((given, found)) = given.items().zip(found.items()) {
        let items = given.iter().zip(found).map(|(given, found)| found_again(world, from, given, found, living));
        return Value::List(items.collect()).into();
    }
    let reference =
        given.as_text().map(|path| Reference { target: Target::Path(path.into()), place: Place::default() });
    let fresh = reference.and_then(|reference| world.resolve_from(Some(from), &reference).ok());
    let is_patched = |id: EntityId| living.contains(&id) != world.is_alive(id);
    let fresh = fresh.filter(|&fresh| is_patched(fresh) || found.as_entity().is_some_and(is_patched));
    fresh.map_or_else(|| found.clone(), |fresh| Value::Handle(0, fresh.raw()).into())
}

fn patch_settings(runtime: &mut Runtime, old: &Meta) -> Result<()> {
    let new = runtime.scene.meta.clone();
    if new.tick_rate != old.tick_rate {
        let why = format!("its timers and waits count ticks at {} a second; put meta.tickRate back", old.tick_rate);
        return Err(Error::new(ErrorCode::Range, why));
    } else if new.gravity != old.gravity {
        runtime.world.set_gravity(new.gravity)?;
    }
    if new.seed != old.seed {
        for id in runtime.state.behaviours.all.ids() {
            let record = &mut runtime.state.behaviours.all[id].record;
            record.seed = derive(new.seed, &record.seed.to_le_bytes());
            record.random = Stream::new(record.seed);
        }
    }
    runtime.world.change_settings(&new);
    Arc::make_mut(&mut runtime.state.origins).meta = new;
    Ok(())
}

/// Gives the id of each of the new file's entities.
fn patch_layout(runtime: &mut Runtime, lua: Lua, edits: &LayoutEdits) -> Result<Vec<Option<EntityId>>> {
    let mut ids: Vec<_> = edits.matches.iter().map(|before| edits.old.ids[(*before)?]).collect();
    remove(runtime, lua, edits.removed.iter().filter_map(|&index| edits.old.ids[index]).collect())?;

    let joints = rejoin::take_off_moved_joints(runtime, lua, edits, &ids)?;

    let (mut groups, mut anchors) = (BTreeMap::<_, Vec<_>>::new(), vec![None; edits.new.len()]);
    for (index, placed) in edits.new.iter().enumerate().filter(|&(index, _)| edits.matches[index].is_none()) {
        anchors[index] = placed
            .parent
            .and_then(|parent| if edits.matches[parent].is_some() { Some(parent) } else { anchors[parent] });
        groups.entry(anchors[index]).or_default().push(index);
    }
    let additions = groups.into_iter().map(|(anchor, members)| Step::Add(anchor, members));
    let mut steps: Vec<_> = edits.edited.iter().map(|&index| Step::Edit(index)).chain(additions).collect();
    // One may need another first, as a joint needs its bodies. A step that is refused changes nothing.
    loop {
        let (count, mut first_error) = (steps.len(), None);
        steps.retain(|step| {
            let outcome = match step {
                Step::Edit(index) => edit(runtime, lua, edits, *index, &ids),
                Step::Add(anchor, members) => add(runtime, lua, edits, *anchor, members, &mut ids),
            };
            outcome.map_err(|error| first_error.get_or_insert(error)).is_err()
        });
        match first_error {
            None => break,
            Some(error) if steps.len() == count => {
                let mut gone =
                    edits.new.iter().zip(&ids).filter(|(_, id)| id.is_some_and(|id| !runtime.world.is_alive(id)));
                let named = gone.find(|(placed, _)| error.message().contains(&format!("`{}`", placed.desc.name)));
                let why = named.map(|(placed, _)| format!(" (`{}` was destroyed in the saved run)", placed.desc.name));
                return Err(Error::new(error.code(), format!("{}{}", error.message(), why.unwrap_or_default())));
            }
            Some(_) => {}
        }
    }
    for joint in joints {
        joint.put_back(runtime, lua, edits, &ids)?;
    }
    Ok(ids)
}

/// They go as if they had never been: no `destroy` hook runs, and what the run has put under them stays.
fn remove(runtime: &mut Runtime, lua: Lua, mut removed: Vec<EntityId>) -> Result<()> {
    removed.retain(|&id| runtime.world.is_alive(id));
    removed.sort_unstable();
    for &id in &removed {
        let children: Vec<_> = runtime.world.entity(id).iter().flat_map(|entity| entity.children()).collect();
        for child in children.into_iter().filter(|child| removed.binary_search(child).is_err()) {
            let path = runtime.world.entity_path(child);
            let note = match runtime.set_parent(child, None, false) {
                Ok(()) => format!("`{path}` has lost its parent to the patch, and is now at the top level"),
                Err(error) => {
                    format!("`{path}` goes with its parent, since it cannot be without it: {}", error.message())
                }
            };
            runtime.outbox.note(note);
        }
        silence(runtime, lua, id);
        runtime.state.behaviours.free_state(lua, id);
    }
    for id in removed {
        runtime.world.destroy(id);
    }
    Ok(())
}

/// Stops a behaviour with no report, and no failure of its `test`.
fn silence(runtime: &mut Runtime, lua: Lua, id: EntityId) {
    for key in runtime.state.tasks.of(id) {
        runtime.state.tasks.cancel(lua, key);
    }
    runtime.leave_topics(id);
    runtime.stop(lua, id);
}

fn edit(runtime: &mut Runtime, lua: Lua, edits: &LayoutEdits, index: usize, ids: &[Option<EntityId>]) -> Result<()> {
    let Some((id, before)) = ids[index].filter(|&id| runtime.world.is_alive(id)).zip(edits.matches[index]) else {
        return Ok(());
    };
    let (old, new) = (&edits.old.placed[before].desc, &edits.new[index].desc);
    let of_entity = |runtime: &Runtime, error: Error| {
        Error::new(error.code(), format!("`{}`: {}", runtime.world.entity_path(id), error.message()))
    };
    let mut edit = runtime
        .reader
        .patch(runtime.describe_own(id)?, old, new)
        .map_err(|problem| of_entity(runtime, problem.into()))?;
    // The scene places it against a parent that the run may have taken it from.
    let written = edits.new[index].parent.map_or(edits.root, |parent| ids[parent]);
    let present = runtime.world.entity(id).and_then(|entity| entity.parent());
    if written != present {
        let pose_of = |parent: Option<EntityId>| {
            parent.and_then(|id| runtime.world.entity(id)).map_or(Pose::identity(), |entity| entity.pose())
        };
        let shift = pose_of(present).inv_mul(&pose_of(written));
        edit.position = edit.position.map(|position| shift.rotation * position + shift.translation.vector);
        edit.rotation = edit.rotation.map(|rotation| shift.rotation * rotation);
    }
    if old.script != new.script {
        replace_script(runtime, lua, id, &edit.desc).map_err(|error| of_entity(runtime, error))?;
    }
    runtime.apply(lua, id, edit).map_err(|error| of_entity(runtime, error))
}

/// The new script starts from its `init`, with the old one's `state`.
fn replace_script(runtime: &mut Runtime, lua: Lua, id: EntityId, desc: &lunge_scene::EntityDesc) -> Result<()> {
    let script = desc.script.as_deref().map(|path| runtime.load_script(lua, path)).transpose()?;
    let mut problems = Vec::new();
    let fitted = script
        .map_or(desc.props.clone(), |script| runtime.fitted_props(script, id, &desc.props, &desc.place, &mut problems));
    problems.into_iter().next().map_or(Ok(()), Err)?;
    silence(runtime, lua, id);
    let seed = derive(runtime.world.meta().seed, runtime.world.entity_path(id).as_bytes());
    let behaviours = &mut runtime.state.behaviours;
    let Behaviour { script: old, record, .. } = behaviours.get_or_make(&runtime.world, id)?;
    if std::mem::replace(old, script).is_none() {
        (record.random, record.seed) = (Stream::new(seed), seed);
    }
    record.status = Status::AwaitingInit;
    behaviours.set_props(lua, id, Props { given: desc.props.clone(), fitted });
    behaviours.awaiting_init.push(id);
    Ok(())
}

fn add(
    runtime: &mut Runtime,
    lua: Lua,
    edits: &LayoutEdits,
    anchor: Option<usize>,
    members: &[usize],
    ids: &mut [Option<EntityId>],
) -> Result<()> {
    let parent = anchor.map_or(edits.root, |anchor| ids[anchor]);
    if (anchor.is_some() || edits.root.is_some()) && !parent.is_some_and(|parent| runtime.world.is_alive(parent)) {
        return Ok(());
    } else if runtime.world.living() + members.len() > runtime.limits.entities {
        return Err(Error::new(ErrorCode::WorldLimit, runtime.limits.exceeded("entities")));
    }
    let place = |&index: &usize| {
        let Placed { parent, desc } = &edits.new[index];
        Placed { parent: parent.and_then(|parent| members.binary_search(&parent).ok()), desc: desc.clone() }
    };
    let under = parent.map(|parent| Reference { target: Target::Id(parent), place: Place::default() });
    // Apart from those of the entities that the run began with.
    let label = format!("{} {:?}", runtime.state.tick, parent.map(EntityId::raw));
    let seed = derive(runtime.world.meta().seed, label.as_bytes());
    let placed: Vec<_> = members.iter().map(place).collect();
    let made =
        runtime.create(lua, &placed, under.as_ref(), seed, true).map_err(|mut problems| problems.swap_remove(0))?;
    for (&index, id) in members.iter().zip(made) {
        ids[index] = Some(id);
    }
    Ok(())
}

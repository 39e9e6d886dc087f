//! Declared props: reading a script's declarations, and fitting an entity's values to them.

use std::sync::Arc;

use lunge_scene::{Node, Place, Reference, Target, Value, did_you_mean, read_vector};
use lunge_world::Simulation;

use crate::{EntityId, ErrorCode, Problem};

/// The key under which `prop.number` and the rest note their type.
pub const MARKER: &str = "$prop";

const KINDS: [&str; 8] = ["number", "boolean", "string", "vector", "entity", "choice", "list", "any"];

#[derive(Clone, Default)]
pub struct PropSpec {
    pub name: Arc<str>,
    pub kind: &'static str,
    default: Node,
    pub optional: bool,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub choices: Option<Vec<Node>>,
    item: Option<Box<PropSpec>>,
    pub show_if: Option<String>,
    pub doc: Option<String>,
}

/// A script's `props`.
pub struct DeclaredProps {
    /// As the script wrote them.
    pub table: Node,
    pub specs: Vec<PropSpec>,
}

pub fn declare(table: &Node) -> Result<DeclaredProps, String> {
    let entries = table.entries().ok_or("`props` must be a table of names, as `props = { gain = 10 }`")?;
    let specs: Vec<_> = entries
        .iter()
        .map(|(name, node)| spec(name, node).map_err(|why| format!("the prop `{name}`: {why}")))
        .collect::<Result<_, _>>()?;
    match specs.iter().find(|spec| spec.show_if.as_ref().is_some_and(|other| table.get(other).is_none())) {
        Some(spec) => Err(format!("the prop `{}`: `showIf` must name another prop", spec.name)),
        None => Ok(DeclaredProps { table: table.clone(), specs }),
    }
}

fn spec(name: &Arc<str>, node: &Node) -> Result<PropSpec, String> {
    let known = |kind: &str| {
        KINDS
            .into_iter()
            .find(|known| *known == kind)
            .ok_or_else(|| format!("`{kind}` is not one of {}", KINDS.join(", ")))
    };
    let Some(kind) = node.get(MARKER).and_then(Node::as_text) else {
        let kind = match node.value {
            Value::Number(_) => "number",
            Value::Bool(_) => "boolean",
            Value::Text(_) => "string",
            Value::Vector(_) => "vector",
            Value::List(_) => "list",
            _ => "any",
        };
        return Ok(PropSpec { name: name.clone(), kind, default: node.clone(), ..PropSpec::default() });
    };
    let text = |key: &str| node.get(key).and_then(Node::as_text).map(String::from);
    let item = |of: &Node| match of.as_text() {
        Some(kind) => Ok(PropSpec { kind: known(kind)?, ..PropSpec::default() }),
        None => spec(name, of),
    };
    let choices = ["choices", "options", "values"].iter().find_map(|key| node.get(key)?.items()).map(<[_]>::to_vec);
    if kind == "choice" && choices.as_ref().is_none_or(Vec::is_empty) {
        return Err("it needs its choices, as prop.choice { choices = { \"left\", \"right\" } }".into());
    }
    Ok(PropSpec {
        name: name.clone(),
        kind: known(kind)?,
        default: node.get("default").cloned().unwrap_or_default(),
        optional: node.get("optional").is_some_and(|flag| flag.value == Value::Bool(true)),
        min: node.get("min").and_then(Node::as_number),
        max: node.get("max").and_then(Node::as_number),
        choices,
        item: node.get("of").map(item).transpose()?.map(Box::new),
        show_if: text("showIf"),
        doc: text("doc"),
    })
}

/// The props of `entity`, defaulted, converted and checked. Every problem is added to `problems`, placed within `described_at`.
pub fn fit(
    specs: &[PropSpec],
    given: &Node,
    described_at: &Place,
    entity: EntityId,
    world: &Simulation,
    problems: &mut Vec<Problem>,
) -> Node {
    let place = described_at.key("props", given);
    let mut note = |problem: &dyn Fn() -> Problem| {
        if problems.len() < 100 {
            problems.push(problem());
        }
    };
    for (name, node) in
        given.entries().unwrap_or_default().iter().filter(|(name, _)| !specs.iter().any(|spec| spec.name == *name))
    {
        let names = || specs.iter().map(|spec| &*spec.name);
        let hint = did_you_mean(name, names()).map_or_else(
            || format!("it declares: {}", names().collect::<Vec<_>>().join(", ")),
            |near| format!("did you mean `{near}`?"),
        );
        note(&|| place.key(name, node).problem(format!("the script declares no prop `{name}`; {hint}")));
    }
    let mut fitted = Vec::with_capacity(specs.len());
    for spec in specs {
        let value = spec.value_in(given);
        if value.is_null() && !spec.optional {
            note(&|| {
                place.problem(format!("the script needs the prop `{}` ({}); add it to `props`", spec.name, spec.kind))
            });
        } else if !value.is_null() {
            match spec.convert(value, place.key(&spec.name, value), entity, world) {
                Ok(value) => fitted.push((spec.name.clone(), value)),
                Err(problem) => note(&|| problem.clone()),
            }
        }
    }
    Node::object(fitted)
}

/// `given`, with each name in it that `before` had too given as what it `found` then, which may since have gone.
pub fn with_found(given: &Node, before: &Node, found: &Node) -> Node {
    match (given.items(), before.items().zip(found.items())) {
        (Some(items), Some((before, found))) => {
            let mut left: Vec<_> = before.iter().zip(found).collect();
            let mut take = |item: &Node| Some(left.remove(left.iter().position(|(before, _)| *before == item)?));
            let items = items.iter().map(|item| take(item).map_or(item, |(_, found)| found).clone());
            Node { value: Value::List(items.collect()), origin: given.origin.clone() }
        }
        _ if given == before => found.clone(),
        _ => given.clone(),
    }
}

impl PropSpec {
    /// Whether it is an entity, or a list of them.
    pub fn holds_entities(&self) -> bool {
        self.kind == "entity" || self.item.as_ref().is_some_and(|item| item.holds_entities())
    }

    /// What an entity has given it, or else its default.
    pub fn value_in<'a>(&'a self, given: &'a Node) -> &'a Node {
        given.get(&self.name).filter(|value| !value.is_null()).unwrap_or(&self.default)
    }

    fn convert(&self, node: &Node, place: Place, entity: EntityId, world: &Simulation) -> Result<Node, Problem> {
        let wrong = |wanted: &str| place.problem(format!("expected {wanted}, got {}", node.describe()));
        let out_of_range = |message: String| place.problem(message).with_code(ErrorCode::Range);
        let within = |number: f64, subject: &str| match (self.min, self.max) {
            _ if !number.is_finite() => Err(out_of_range(format!("must be finite, not {number}"))),
            (Some(min), _) if number < min => {
                Err(out_of_range(format!("{subject}must be at least {min}, not {number}")))
            }
            (_, Some(max)) if number > max => {
                Err(out_of_range(format!("{subject}must be at most {max}, not {number}")))
            }
            _ => Ok(number),
        };
        let value = match (self.kind, &node.value) {
            ("number", _) => {
                let degrees = || Some(node.as_text()?.strip_suffix("deg")?.trim().parse::<f64>().ok()?.to_radians());
                Value::Number(within(node.as_number().or_else(degrees).ok_or_else(|| wrong("a number"))?, "")?)
            }
            ("boolean", Value::Bool(_)) | ("string", Value::Text(_)) | ("entity", Value::Handle(0, _)) | ("any", _) => {
                node.value.clone()
            }
            ("boolean", _) => return Err(wrong("true or false")),
            ("vector", _) => Value::Vector(read_vector(node, place.clone())?.into()),
            ("entity", Value::Text(path)) => Value::Handle(
                0,
                world
                    .resolve_from(
                        Some(entity),
                        &Reference { target: Target::Path(path.to_string()), place: place.clone() },
                    )?
                    .raw(),
            ),
            // In `json!`, an entity is its id.
            ("entity", &Value::Number(id)) if node.origin.is_none() && f64::from(id as u32) == id => {
                let reference = Reference { target: Target::Id(EntityId::from_raw(id as u32)), place: place.clone() };
                Value::Handle(0, world.resolve_from(None, &reference)?.raw())
            }
            ("entity", _) => return Err(wrong("an entity or its name")),
            ("choice", _) => {
                let choices = self.choices.as_deref().unwrap_or_default();
                let listed = || choices.iter().map(crate::value::show).collect::<Vec<_>>().join(", ");
                choices
                    .iter()
                    .find(|choice| *choice == node)
                    .ok_or_else(|| out_of_range(format!("{} is not one of {}", node.describe(), listed())))?
                    .value
                    .clone()
            }
            ("list", _) => {
                let parts = node.parts_as_list();
                let items = parts.as_ref().unwrap_or(node).items().ok_or_else(|| wrong("a list"))?;
                within(items.len() as f64, "its length ")?;
                let item = |(index, item): (usize, &Node)| {
                    self.item
                        .as_ref()
                        .map_or(Ok(item.clone()), |spec| spec.convert(item, place.index(index, item), entity, world))
                };
                Value::List(items.iter().enumerate().map(item).collect::<Result<_, _>>()?)
            }
            _ => return Err(wrong("text, in quotes")),
        };
        Ok(value.into())
    }
}

//! Numbers, vectors, angles and the like, in each form that people write them.

use super::fields::Field;
use crate::problem::same_word;
use crate::{
    ErrorCode, Node, Place, Problem, Quat, Reference, Target, Value, Vec3, did_you_mean, euler, keys, unit_quat,
};

/// Reads a vector in any of its forms.
pub fn read_vector(node: &Node, place: Place) -> Result<Vec3, Problem> {
    super::read_alone(node, place, |field| field.vector())
}

/// Reads a colour in any of its forms, as sRGB from 0 to 1.
pub fn read_color(node: &Node) -> Result<[f32; 3], Problem> {
    super::read_alone(node, Place::default(), |field| field.color())
}

impl<'a> Field<'a> {
    pub fn text(&self) -> Option<&'a str> {
        self.node.as_text().or_else(|| self.wrong_type("text, in quotes"))
    }

    pub fn texts(&self) -> Option<Vec<String>> {
        Some(self.one_or_more().iter().filter_map(|item| item.text().map(String::from)).collect())
    }

    pub fn flag(&self) -> Option<bool> {
        match &self.node.value {
            Value::Bool(flag) => Some(*flag),
            Value::Text(text) if same_word(text, "true") => Some(true),
            Value::Text(text) if same_word(text, "false") => Some(false),
            _ => self.wrong_type("true or false"),
        }
    }

    /// Three booleans, or one for all three.
    pub fn flags(&self) -> Option<[bool; 3]> {
        match self.node.value {
            Value::List(_) | Value::Object(_) => {
                self.parts(["x", "y", "z"], "three booleans, as [true, false, true]", Field::flag)
            }
            _ => self.flag().map(|flag| [flag; 3]),
        }
    }

    pub fn double(&self) -> Option<f64> {
        match (self.node.as_number(), self.node.as_text()) {
            (Some(number), _) if number.is_finite() => Some(number),
            (Some(number), _) => self.refuse_as(ErrorCode::Range, format!("must be finite, not {number}")),
            (None, Some(text)) if text.contains(',') => {
                self.refuse(format!("{text:?} has a comma, which could mark decimals or thousands; write it as 1234.5"))
            }
            _ => self.wrong_type("a number"),
        }
    }

    pub fn number(&self) -> Option<f32> {
        self.fit(self.double()?)
    }

    fn fit(&self, number: f64) -> Option<f32> {
        self.require(number as f32, (number as f32).is_finite(), "must fit 32 bits (below 3.4e38)")
    }

    /// `value` if `holds`; else refuses with the rule that it broke.
    pub fn require<T>(&self, value: T, holds: bool, rule: &str) -> Option<T> {
        let written = || self.node.to_json().to_string().chars().take(60).collect::<String>();
        if holds { Some(value) } else { self.refuse_as(ErrorCode::Range, format!("{rule}, not {}", written())) }
    }

    pub fn positive(&self) -> Option<f32> {
        self.number().and_then(|number| self.require(number, number > 0.0, "must be greater than 0"))
    }

    pub fn not_negative(&self) -> Option<f32> {
        self.number().and_then(|number| self.require(number, number >= 0.0, "must be 0 or more"))
    }

    pub fn between(&self, least: f32, most: f32) -> Option<f32> {
        let number = self.number()?;
        if (least..=most).contains(&number) {
            Some(number)
        } else {
            self.require(0.0, false, &format!("must be from {least} to {most}"))
        }
    }

    /// A size that 32-bit physics can work with.
    pub fn length(&self) -> Option<f32> {
        self.positive()
            .and_then(|size| self.require(size, (1e-6..=1e9).contains(&size), "must be from 1e-6 to 1e9 metres"))
    }

    pub fn whole(&self) -> Option<u64> {
        let number = self.double()?;
        self.require(
            number as u64,
            number.fract() == 0.0 && (0.0..=9.1e15).contains(&number),
            "must be a whole number, 0 or more",
        )
    }

    /// Radians, or text such as `"30deg"`.
    pub fn wide_angle(&self) -> Option<f64> {
        let Some(text) = self.node.as_text().filter(|_| self.node.as_number().is_none()) else { return self.double() };
        let text = text.trim().to_lowercase();
        let degree = 1.0_f64.to_radians();
        let in_unit = |(suffix, unit): (&str, f64)| Some(text.strip_suffix(suffix)?.trim().parse::<f64>().ok()? * unit);
        let angle = [("deg", degree), ("degrees", degree), ("°", degree), ("rad", 1.0)].into_iter().find_map(in_unit);
        angle.filter(|angle| angle.is_finite()).or_else(|| self.wrong_type("a number, or an angle such as \"30deg\""))
    }

    pub fn angle(&self) -> Option<f32> {
        self.fit(self.wide_angle()?)
    }

    /// A list of `N` values, or an object with these names.
    pub fn parts<T, const N: usize>(
        &self,
        names: [&str; N],
        wanted: &str,
        read: impl Fn(&Field<'a>) -> Option<T>,
    ) -> Option<[T; N]> {
        let parts: Vec<Option<T>> = match &self.node.value {
            Value::List(items) if items.len() == N => self.list().map(|item| read(&item)).collect(),
            Value::Object(entries) if entries.len() == N => {
                let part = |name: &str| match entries.iter().find(|(key, _)| same_word(key, name)) {
                    Some((key, node)) => read(&self.child(key, node)),
                    None => self.refuse(format!("`{name}` is missing; expected {wanted}")),
                };
                names.into_iter().map(part).collect()
            }
            Value::Object(_) => return self.refuse(format!("needs exactly {}; expected {wanted}", names.join(", "))),
            _ => return self.wrong_type(wanted),
        };
        parts.into_iter().collect::<Option<Vec<T>>>()?.try_into().ok()
    }

    pub fn vector(&self) -> Option<Vec3> {
        // Meshes hold millions of these, so the plain form is read without naming each part's place.
        let plain = match &self.node.value {
            Value::Vector(parts) => {
                return self
                    .require(*parts, parts.iter().all(|part| part.is_finite()), "must be finite")
                    .map(Vec3::from);
            }
            Value::List(items) if items.len() == 3 => {
                Vec3::from_fn(|at, _| items[at].as_number().unwrap_or(f64::NAN) as f32)
            }
            _ => Vec3::repeat(f32::NAN),
        };
        if plain.iter().all(|part| part.is_finite()) {
            return Some(plain);
        }
        self.parts(["x", "y", "z"], "a vector, as [x, y, z]", Field::number).map(Vec3::from)
    }

    /// A point near enough for 32-bit physics to stay finite.
    pub fn point(&self) -> Option<Vec3> {
        self.vector().and_then(|point| self.require(point, point.amax() <= 1e12, "must be within 1e12 metres"))
    }

    /// A unit vector along one that is not zero. `what` names it, with its article.
    pub fn direction(&self, what: &str) -> Option<Vec3> {
        let written = self.vector()?;
        // One that is already a unit is kept to the bit, so that it reads back equal.
        if (written.cast::<f64>().norm() - 1.0).abs() < 1e-7 {
            return Some(written);
        }
        let unit = written.cast::<f64>().try_normalize(0.0);
        let rule = format!("{what} must point somewhere, as [0, 1, 0] does; it cannot be zero");
        self.require(unit.unwrap_or_default().cast::<f32>(), unit.is_some(), &rule)
    }

    pub fn rotation(&self) -> Option<Quat> {
        const WANTED: &str = "a rotation, as [x, y, z, w] or {\"yaw\": \"90deg\", \"pitch\": 0, \"roll\": 0}";
        let is_part = |key: &str| ["x", "y", "z", "w"].iter().any(|name| same_word(key, name));
        let parts = match (&self.node.value, self.node.entries()) {
            (Value::Rotation(parts), _) => *parts,
            (_, Some(entries)) if !entries.iter().any(|(key, _)| is_part(key)) => {
                let object = self.object(keys::EULER)?;
                let [yaw, pitch, roll] = ["yaw", "pitch", "roll"].map(|key| object.or(key, Field::angle, 0.0));
                return Some(euler(yaw, pitch, roll));
            }
            _ => self.parts(["x", "y", "z", "w"], WANTED, Field::number)?,
        };
        unit_quat(parts)
            .or_else(|| self.refuse_as(ErrorCode::Range, "this is not a rotation; no turn at all is [0, 0, 0, 1]"))
    }

    /// The index of one of `words`, in any spelling.
    pub fn keyword(&self, words: &[&'static str]) -> Option<usize> {
        /// What other engines call our keywords.
        const ALIASES: &[(&str, &str)] = &[
            ("cube", "box"),
            ("cuboid", "box"),
            ("ball", "sphere"),
            ("trimesh", "mesh"),
            ("convex", "hull"),
            ("fixed", "static"),
            ("revolute", "hinge"),
            ("prismatic", "slider"),
            ("spherical", "ball"),
        ];
        let written = self.text()?;
        words.iter().position(|word| same_word(word, written.trim())).or_else(|| {
            let alias = ALIASES.iter().find(|(alias, ours)| same_word(alias, written) && words.contains(ours));
            let near = alias.map(|(_, ours)| *ours).or_else(|| did_you_mean(written, words.iter().copied()));
            let hint = near.map(|near| format!("; did you mean \"{near}\"?")).unwrap_or_default();
            self.refuse_as(
                ErrorCode::Range,
                format!("{} is not one of {}{hint}", self.node.describe(), words.join(", ")),
            )
        })
    }

    pub fn reference(&self) -> Option<Reference> {
        let target = match (self.node.as_entity(), self.node.as_text()) {
            (Some(id), _) => Target::Id(id),
            (_, Some(path)) => Target::Path(path.into()),
            // As JSON, an entity is its id.
            _ if self.node.origin.is_none() && self.node.as_number().is_some() => {
                Target::Id(crate::EntityId::from_raw(self.whole()?.min(u32::MAX.into()) as u32))
            }
            _ => return self.wrong_type("an entity or its name"),
        };
        Some(Reference { target, place: self.place.clone() })
    }

    pub fn color(&self) -> Option<[f32; 3]> {
        const WANTED: &str = "a colour, as \"#e0592a\", \"teal\" or [r, g, b]";
        if let Some(text) = self.node.as_text() {
            // Spaces such as `oklch` go through the system's maths, whose last bits differ. These steps keep bytes and halves.
            return csscolorparser::parse(text)
                .ok()
                .map(|color| [color.r, color.g, color.b].map(|part| (part * 510.0).round() / 510.0))
                .or_else(|| self.wrong_type(WANTED));
        }
        let parts = match self.node.value {
            Value::Vector(_) => self.vector()?.into(),
            Value::Rotation([r, g, b, _]) => [r, g, b],
            _ if self.node.items().is_some_and(|items| items.len() == 4) => {
                self.parts(["r", "g", "b", "a"], WANTED, Field::number).map(|[r, g, b, _]| [r, g, b])?
            }
            _ => self.parts(["r", "g", "b"], WANTED, Field::number)?,
        };
        let full = if parts.iter().any(|&part| part > 1.0) { 255.0 } else { 1.0 };
        let in_range = parts.iter().all(|part| (0.0..=255.0).contains(part));
        self.require(parts.map(|part| part / full), in_range, "must be from 0 to 1, or from 0 to 255")
    }
}

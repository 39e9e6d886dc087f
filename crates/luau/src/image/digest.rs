//! A hash of all that scripts could tell of a heap, now or later.

use mlua::ffi;
use xxhash_rust::xxh3::xxh3_64;

use super::{Frame, Shape, Value, View};
use crate::{Lua, Ref};

impl Value {
    fn write(self, out: &mut Vec<u8>) {
        // Processors differ in the NaN that they make.
        let float = |number: f32| if number.is_nan() { u32::MAX } else { number.to_bits() };
        let (tag, wide, narrow): (u8, u64, u32) = match self {
            Self::Nil => (0, 0, 0),
            Self::Boolean(flag) => (1, flag.into(), 0),
            Self::Number(number) => (2, if number.is_nan() { u64::MAX } else { number.to_bits() }, 0),
            Self::Vector([x, y, z]) => (3, u64::from(float(x)) << 32 | u64::from(float(y)), float(z)),
            Self::Handle(kind, id) => (4, kind.into(), id),
            Self::Place(place) => (5, 0, place),
            Self::Object(number) => (6, 0, number),
            Self::FormerKey(hash) => (7, 0, hash),
        };
        out.push(tag);
        out.extend(wide.to_le_bytes());
        out.extend(narrow.to_le_bytes());
    }
}

impl View<'_> {
    /// Its shape and words, less what is only a cache or room to grow.
    fn essence(&self) -> Vec<i32> {
        match self.shape {
            Shape::Text => vec![0],
            Shape::Buffer => vec![1],
            Shape::Quat => vec![2],
            Shape::Builtin => vec![3],
            Shape::Table { list, last_free, is_frozen, is_safe_environment: _ } => {
                // The last known length decides `#` only where there is a hole, and is settled once a table is frozen.
                let mut rest = self.values[1..=list as usize].iter().skip_while(|item| !matches!(item, Value::Nil));
                let has_hole = !is_frozen && rest.any(|item| !matches!(item, Value::Nil));
                [&[4, list as i32, if has_hole { last_free } else { last_free.max(0) }, is_frozen.into()], self.words]
                    .concat()
            }
            Shape::Function { is_blank } => vec![5, is_blank.into()],
            Shape::Native => vec![6],
            Shape::Cell => vec![7],
            Shape::Prototype { index } => vec![8, index as i32],
            Shape::Chunk { .. } => vec![9],
            Shape::Thread { status, .. } if i32::from(status) > ffi::LUA_YIELD => vec![10, status.into()],
            Shape::Thread { status, .. } => {
                let frames = Frame::all(self.words).flat_map(|frame| Frame { top: 0, ..frame }.to_words());
                [10, status.into(), self.words[0]].into_iter().chain(frames).collect()
            }
        }
    }
}

impl Lua<'_> {
    /// Equal for two heaps, in any machines, in which `roots` reach the same. Call it between scripts' calls.
    pub fn digest(self, roots: &[&Ref]) -> u64 {
        let (image, _) = self.capture_whole(&self.kept_values(roots));
        let mut out = image.last_identity.to_le_bytes().to_vec();
        for root in &image.roots {
            root.write(&mut out);
        }
        for object in image.own.iter() {
            let essence = object.essence();
            for size in [object.marks.identity as usize, essence.len(), object.values.len(), object.bytes.len()] {
                out.extend((size as u32).to_le_bytes());
            }
            out.extend(essence.into_iter().flat_map(i32::to_le_bytes));
            out.extend(object.bytes);
            for value in object.values {
                value.write(&mut out);
            }
        }
        out.extend(image.codes.iter().flat_map(|named| named.code.digest().to_le_bytes()));
        xxh3_64(&out)
    }
}

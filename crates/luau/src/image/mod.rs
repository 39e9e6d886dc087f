//! Images: all that some roots reach in a machine's heap, as plain data from which any machine can build it again.
//!
//! An image is a list of objects in the order in which a walk from the roots first meets them, so equal heaps give equal
//! images. Tables keep their layout, functions their shared variables and threads their frames. The libraries are held
//! by name. What can never change is split off as constants, which images share and restores leave in place.

mod capture;
mod constants;
mod digest;
mod numbering;
mod prefetch;
mod rebuild;
mod saved;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::constants::Constants;
pub use self::saved::{SavedImage, Trust};
use crate::chunks::NamedCode;

// Saves hold `Value` and `Shape` as they are: never rename a part, and give a new one a default.

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Value {
    #[serde(rename = "_")]
    Nil,
    #[serde(rename = "b")]
    Boolean(bool),
    #[serde(rename = "n")]
    Number(f64),
    #[serde(rename = "v")]
    Vector([f32; 3]),
    #[serde(rename = "h")]
    Handle(u8, u32),
    /// A `for` loop's place in a table.
    #[serde(rename = "p")]
    Place(u32),
    /// By its number. The constants come first.
    #[serde(rename = "o")]
    Object(u32),
    /// The hash of the object that was the key of a slot that is now empty.
    #[serde(rename = "k")]
    FormerKey(u32),
}

/// An object's type, and what its values, bytes and words mean.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Shape {
    /// These three are their bytes.
    Text,
    Buffer,
    Quat,
    /// Its bytes are its name.
    Builtin,
    /// Values: its metatable, its list, and each node's key and value. Words: each node's link.
    Table {
        list: u32,
        last_free: i32,
        is_frozen: bool,
        is_safe_environment: bool,
    },
    /// Values: its prototype, its environment and its upvalues.
    Function {
        is_blank: bool,
    },
    /// Values: a builtin that does the same, and its upvalues.
    Native,
    /// A variable that functions share: its one value.
    Cell,
    /// Values: its chunk, its children and its shared functions.
    Prototype {
        index: u32,
    },
    /// One loading of the code with this number.
    Chunk {
        code: u32,
    },
    /// Values: its stack, with a cell in place of each variable that has one. Words: its base, and its [`Frame`]s.
    Thread {
        status: u8,
        category: u8,
    },
}

/// A call, as words. Places count from the bottom of the stack.
struct Frame {
    function: i32,
    base: i32,
    /// The next instruction or, for `xpcall`, its handler's index.
    resume_at: i32,
    wanted_results: i32,
    flags: i32,
    top: i32,
}

impl Frame {
    const WORDS: usize = 6;

    fn to_words(&self) -> [i32; Self::WORDS] {
        [self.function, self.base, self.resume_at, self.wanted_results, self.flags, self.top]
    }

    /// Those in a thread's words.
    fn all(words: &[i32]) -> impl ExactSizeIterator<Item = Self> {
        let frames = words.get(1..).unwrap_or_default().as_chunks::<{ Self::WORDS }>().0.iter();
        frames.map(|&[function, base, resume_at, wanted_results, flags, top]| Self {
            function,
            base,
            resume_at,
            wanted_results,
            flags,
            top,
        })
    }
}

/// What an object has besides its contents.
#[derive(Clone, Copy, Default)]
struct Marks {
    identity: u32,
    origin: u32,
    /// What its memory is filed under.
    category: u8,
}

#[derive(Clone, Copy)]
struct Object {
    shape: Shape,
    marks: Marks,
    /// Of its values, bytes and words. Each starts where those of the object before end.
    ends: [u32; 3],
}

/// Objects, and what they hold.
#[derive(Clone, Default)]
struct Segment {
    objects: Vec<Object>,
    values: Vec<Value>,
    bytes: Vec<u8>,
    /// What Luau would take on trust.
    words: Vec<i32>,
}

/// One object of a [`Segment`].
#[derive(Clone, Copy)]
struct View<'a> {
    shape: Shape,
    marks: Marks,
    values: &'a [Value],
    bytes: &'a [u8],
    words: &'a [i32],
}

impl Segment {
    #[inline]
    fn get(&self, index: usize) -> View<'_> {
        let Object { shape, marks, ends } = self.objects[index];
        let starts = index.checked_sub(1).map_or([0; 3], |before| self.objects[before].ends);
        let [values, bytes, words]: [Range<usize>; 3] =
            std::array::from_fn(|part| starts[part] as usize..ends[part] as usize);
        View { shape, marks, values: &self.values[values], bytes: &self.bytes[bytes], words: &self.words[words] }
    }

    fn iter(&self) -> impl ExactSizeIterator<Item = View<'_>> {
        (0..self.objects.len()).map(|index| self.get(index))
    }

    /// Adds some nils, to be written over.
    #[inline(always)]
    fn add_values(&mut self, count: usize) -> &mut [Value] {
        let start = self.values.len();
        self.values.extend(std::iter::repeat_n(Value::Nil, count));
        &mut self.values[start..]
    }

    /// Makes an object of what was added since the last one.
    #[inline]
    fn close(&mut self, shape: Shape, marks: Marks) {
        let ends = [self.values.len(), self.bytes.len(), self.words.len()]
            .map(|end| u32::try_from(end).expect("a heap is under 4 GiB"));
        self.objects.push(Object { shape, marks, ends });
    }

    /// The bytes that it holds.
    fn size(&self) -> usize {
        size_of_val(&*self.objects) + size_of_val(&*self.values) + self.bytes.len() + size_of_val(&*self.words)
    }
}

/// From [`Lua::capture`](crate::Lua::capture).
pub struct Image {
    constants: Arc<Segment>,
    /// The identities that constants were given after they were split off.
    late_identities: Vec<(u32, u32)>,
    own: Segment,
    roots: Vec<Value>,
    codes: Vec<NamedCode>,
    last_identity: u32,
    /// Whether its words are there, and Luau may rely on them and on what its functions hold.
    is_trusted: bool,
}

impl Image {
    fn get(&self, number: u32) -> View<'_> {
        match (number as usize).checked_sub(self.constants.objects.len()) {
            Some(index) => self.own.get(index),
            None => self.constants.get(number as usize),
        }
    }

    /// False if it was read with [`Trust::Checked`], so that no coroutine of it goes on.
    pub fn is_trusted(&self) -> bool {
        self.is_trusted
    }

    /// The bytes that it holds apart from what it shares with other images.
    pub fn size(&self) -> usize {
        self.own.size()
    }
}

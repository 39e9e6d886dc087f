//! Reads back what [`super::writer`] wrote in this process.
//!
//! That cannot fail, and with no error to carry, each value is built in its place. Bincode takes twice as long.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

use super::writer::FIELD_ROOM;

/// What is left of a buffer.
struct Reader<'a>(&'a [u8]);

#[derive(Debug)]
enum Never {}

impl fmt::Display for Never {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        match *self {}
    }
}

impl std::error::Error for Never {}

impl de::Error for Never {
    #[cold]
    fn custom<T: fmt::Display>(why: T) -> Self {
        unreachable!("the writer wrote it: {why}")
    }
}

/// `buffer` must go on past what was written, by [`FIELD_ROOM`] for each field of any struct.
pub(super) fn read<T: DeserializeOwned>(buffer: &[u8]) -> T {
    let Ok(value) = T::deserialize(&mut Reader(buffer));
    value
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> [u8; N] {
        let (bytes, rest) = self.0.split_first_chunk().expect("the writer wrote it");
        self.0 = rest;
        *bytes
    }

    #[inline(always)]
    fn fields(&mut self, count: usize) -> Parts<'_, 'a> {
        // As in the writer, this saves a check for each.
        assert!(self.0.len() >= count * FIELD_ROOM, "the buffer has room to spare");
        Parts { reader: self, count }
    }

    #[inline(always)]
    fn items(&mut self) -> Parts<'_, 'a> {
        Parts { count: u32::from_ne_bytes(self.take()) as usize, reader: self }
    }
}

/// The methods of [`de::Deserializer`] or [`de::VariantAccess`] that take a visitor, from each one's arguments and body.
macro_rules! methods {
    ($($name:ident($reader:ident $(, $argument:tt: $type:ty)*) => |$visitor:tt| $body:expr;)*) => {$(
        #[inline(always)]
        fn $name<V: Visitor<'de>>($reader, $($argument: $type,)* $visitor: V) -> Result<V::Value, Never> {
            $body
        }
    )*};
}

macro_rules! numbers {
    ($($name:ident, $visit:ident, $type:ty;)*) => {
        methods!($($name(self) => |visitor| visitor.$visit(<$type>::from_ne_bytes(self.take()));)*);
    };
}

type Name = &'static str;
type Names = &'static [Name];

impl<'de> de::Deserializer<'de> for &mut Reader<'_> {
    type Error = Never;

    numbers! {
        deserialize_i8, visit_i8, i8;
        deserialize_i16, visit_i16, i16;
        deserialize_i32, visit_i32, i32;
        deserialize_i64, visit_i64, i64;
        deserialize_u8, visit_u8, u8;
        deserialize_u16, visit_u16, u16;
        deserialize_u32, visit_u32, u32;
        deserialize_u64, visit_u64, u64;
        deserialize_u128, visit_u128, u128;
        deserialize_f32, visit_f32, f32;
        deserialize_f64, visit_f64, f64;
    }

    methods! {
        deserialize_any(self) => |_| unreachable!("the writer has no such type");
        deserialize_bool(self) => |visitor| visitor.visit_bool(self.take() != [0]);
        deserialize_option(self) => |visitor| if self.take() == [0] { visitor.visit_none() } else { visitor.visit_some(self) };
        deserialize_unit(self) => |visitor| visitor.visit_unit();
        deserialize_unit_struct(self, _: Name) => |visitor| visitor.visit_unit();
        deserialize_newtype_struct(self, _: Name) => |visitor| visitor.visit_newtype_struct(self);
        deserialize_seq(self) => |visitor| visitor.visit_seq(self.items());
        deserialize_map(self) => |visitor| visitor.visit_map(self.items());
        deserialize_tuple(self, count: usize) => |visitor| visitor.visit_seq(self.fields(count));
        deserialize_tuple_struct(self, _: Name, count: usize) => |visitor| visitor.visit_seq(self.fields(count));
        deserialize_struct(self, _: Name, names: Names) => |visitor| visitor.visit_seq(self.fields(names.len()));
        deserialize_enum(self, _: Name, _: Names) => |visitor| visitor.visit_enum(self);
    }

    serde::forward_to_deserialize_any!(char str string bytes byte_buf identifier ignored_any);

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'de> de::EnumAccess<'de> for &mut Reader<'_> {
    type Error = Never;
    type Variant = Self;

    #[inline(always)]
    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Self), Never> {
        let index: de::value::U32Deserializer<Never> = u32::from_ne_bytes(self.take()).into_deserializer();
        Ok((seed.deserialize(index)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Reader<'_> {
    type Error = Never;

    #[inline(always)]
    fn unit_variant(self) -> Result<(), Never> {
        Ok(())
    }

    #[inline(always)]
    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Never> {
        seed.deserialize(self)
    }

    methods! {
        tuple_variant(self, count: usize) => |visitor| visitor.visit_seq(self.fields(count));
        struct_variant(self, names: Names) => |visitor| visitor.visit_seq(self.fields(names.len()));
    }
}

/// The fields, items or entries that are still to come.
struct Parts<'r, 'a> {
    reader: &'r mut Reader<'a>,
    count: usize,
}

impl<'de> de::SeqAccess<'de> for Parts<'_, '_> {
    type Error = Never;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Never> {
        let Some(count) = self.count.checked_sub(1) else { return Ok(None) };
        self.count = count;
        seed.deserialize(&mut *self.reader).map(Some)
    }

    /// The provided one is not always inlined.
    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>, Never> {
        self.next_element_seed(PhantomData)
    }

    #[inline(always)]
    fn size_hint(&self) -> Option<usize> {
        Some(self.count)
    }
}

impl<'de> de::MapAccess<'de> for Parts<'_, '_> {
    type Error = Never;

    fn next_key_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Never> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value, Never> {
        seed.deserialize(&mut *self.reader)
    }
}

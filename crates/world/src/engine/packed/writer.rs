//! Writes values back to back, as they lie in memory. Only this process reads them, so the form is free to change.
//!
//! It is about twice as fast as bincode, for two reasons. The place to write is passed by value, and so stays in registers.
//! And each struct first asks for more room than it needs, which lets the compiler drop its fields' checks and merge their copies.

use std::fmt;

use serde::ser::{self, Serialize};

/// In bytes: what a struct or tuple asks for, for each of its fields.
pub(super) const FIELD_ROOM: usize = 64;

/// What is left of a buffer.
struct Writer<'a>(&'a mut [u8]);

/// The buffer is too small.
#[derive(Debug)]
pub(super) struct Full;

impl fmt::Display for Full {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("the buffer is full")
    }
}

impl std::error::Error for Full {}

impl ser::Error for Full {
    fn custom<T: fmt::Display>(why: T) -> Self {
        unreachable!("rapier's state is plain data: {why}")
    }
}

/// Returns how many bytes it wrote.
pub(super) fn write(value: &impl Serialize, buffer: &mut [u8]) -> Result<usize, Full> {
    Ok(buffer.len() - value.serialize(Writer(buffer))?.0.len())
}

impl Writer<'_> {
    #[inline(always)]
    fn put<const N: usize>(self, bytes: [u8; N]) -> Result<Self, Full> {
        let (place, rest) = self.0.split_first_chunk_mut().ok_or(Full)?;
        *place = bytes;
        Ok(Self(rest))
    }

    #[inline(always)]
    fn with_room_for(self, fields: usize) -> Result<Self, Full> {
        if self.0.len() < fields * FIELD_ROOM { Err(Full) } else { Ok(self) }
    }

    #[inline(always)]
    fn add(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Full> {
        *self = value.serialize(Writer(std::mem::take(&mut self.0)))?;
        Ok(())
    }
}

/// The methods of [`ser::Serializer`], from each one's arguments and body.
macro_rules! methods {
    ($($name:ident $(<$any:ident>)? ($writer:ident $(, $argument:tt: $type:ty)*) => $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $(<$any: Serialize + ?Sized>)? ($writer $(, $argument: $type)*) -> Result<Self, Full> {
            $body
        }
    )*};
}

type Name = &'static str;

impl ser::Serializer for Writer<'_> {
    type Ok = Self;
    type Error = Full;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    methods! {
        serialize_bool(self, value: bool) => self.put([value.into()]);
        serialize_i8(self, value: i8) => self.put(value.to_ne_bytes());
        serialize_i16(self, value: i16) => self.put(value.to_ne_bytes());
        serialize_i32(self, value: i32) => self.put(value.to_ne_bytes());
        serialize_i64(self, value: i64) => self.put(value.to_ne_bytes());
        serialize_u8(self, value: u8) => self.put(value.to_ne_bytes());
        serialize_u16(self, value: u16) => self.put(value.to_ne_bytes());
        serialize_u32(self, value: u32) => self.put(value.to_ne_bytes());
        serialize_u64(self, value: u64) => self.put(value.to_ne_bytes());
        serialize_u128(self, value: u128) => self.put(value.to_ne_bytes());
        serialize_f32(self, value: f32) => self.put(value.to_ne_bytes());
        serialize_f64(self, value: f64) => self.put(value.to_ne_bytes());
        serialize_char(self, _: char) => Err(ser::Error::custom("it has a letter"));
        serialize_str(self, _: &str) => Err(ser::Error::custom("it has a text"));
        serialize_bytes(self, _: &[u8]) => Err(ser::Error::custom("it has bytes"));
        serialize_none(self) => self.serialize_bool(false);
        serialize_some<T>(self, value: &T) => value.serialize(self.serialize_bool(true)?);
        serialize_unit(self) => Ok(self);
        serialize_unit_struct(self, _: Name) => Ok(self);
        serialize_newtype_struct<T>(self, _: Name, value: &T) => value.serialize(self);
        serialize_seq(self, count: Option<usize>) => self.serialize_u32(count.expect("it has no iterator") as u32);
        serialize_map(self, count: Option<usize>) => self.serialize_seq(count);
        serialize_tuple(self, fields: usize) => self.with_room_for(fields);
        serialize_tuple_struct(self, _: Name, fields: usize) => self.with_room_for(fields);
        serialize_struct(self, _: Name, fields: usize) => self.with_room_for(fields);
        serialize_unit_variant(self, _: Name, index: u32, _: Name) => self.serialize_u32(index);
        serialize_newtype_variant<T>(self, _: Name, index: u32, _: Name, value: &T) => value.serialize(self.serialize_u32(index)?);
        serialize_tuple_variant(self, _: Name, index: u32, _: Name, fields: usize) => self.serialize_u32(index)?.with_room_for(fields);
        serialize_struct_variant(self, _: Name, index: u32, _: Name, fields: usize) => self.serialize_u32(index)?.with_room_for(fields);
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// Whatever holds them, parts follow each other with nothing between.
macro_rules! compounds {
    ($($compound:ident: $($method:ident($($name:ty)?)),+;)*) => {$(
        impl ser::$compound for Writer<'_> {
            type Ok = Self;
            type Error = Full;

            $(
                #[inline(always)]
                fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Result<(), Full> {
                    self.add(value)
                }
            )+

            #[inline(always)]
            fn end(self) -> Result<Self, Full> {
                Ok(self)
            }
        }
    )*};
}

compounds! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key(), serialize_value();
    SerializeStruct: serialize_field(Name);
    SerializeStructVariant: serialize_field(Name);
}

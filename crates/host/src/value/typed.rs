//! Lua's data as a game's own types. Lua writes an empty list and an empty map alike, so each empty
//! table becomes whichever the type asks for.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, MapAccess, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::{Error, Map};

use crate::Json;

pub fn from_lua_json<T: DeserializeOwned>(json: &Json) -> Result<T, Error> {
    // Tagged and flattened types are read before they say what they want, so for them lists are tried as well.
    T::deserialize(Data { json, lists_first: false })
        .or_else(|error| T::deserialize(Data { json, lists_first: true }).map_err(|_| error))
}

#[derive(Clone, Copy)]
struct Data<'a> {
    json: &'a Json,
    /// Whether an empty table is a list where the type does not say.
    lists_first: bool,
}

impl<'a> Data<'a> {
    fn visit_items<V: Visitor<'a>>(self, items: &'a [Json], visitor: V) -> Result<V::Value, Error> {
        SeqDeserializer::new(items.iter().map(|json| Self { json, ..self })).deserialize_any(visitor)
    }

    fn entries(self, entries: &'a Map<String, Json>) -> impl MapAccess<'a, Error = Error> {
        MapDeserializer::new(entries.iter().map(move |(key, json)| (Key(key), Self { json, ..self })))
    }
}

impl<'a> Deserializer<'a> for Data<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.json {
            Json::Array(items) => self.visit_items(items, visitor),
            Json::Object(entries) if entries.is_empty() && self.lists_first => self.visit_items(&[], visitor),
            Json::Object(entries) => visitor.visit_map(self.entries(entries)),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.json {
            Json::Object(entries) if entries.is_empty() => self.visit_items(&[], visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.json {
            Json::Object(entries) => visitor.visit_map(self.entries(entries)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.json.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.json {
            Json::Object(entries) if entries.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(self.entries(entries)))
            }
            other => other.deserialize_enum(name, variants, visitor),
        }
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct
        tuple tuple_struct struct identifier ignored_any
    }
}

/// A table's key, which JSON holds as text even if it was a number.
struct Key<'a>(&'a str);

macro_rules! as_written {
    ($($method:ident)+) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
            self.0.parse::<Json>().unwrap_or_else(|_| self.0.into()).deserialize_any(visitor)
        }
    )+};
}

impl<'a> Deserializer<'a> for Key<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_str(self.0)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_enum(self.0.into_deserializer())
    }

    as_written! {
        deserialize_bool deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i128 u128 f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map struct
        identifier ignored_any
    }
}

impl<'a> IntoDeserializer<'a, Error> for Data<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> IntoDeserializer<'a, Error> for Key<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

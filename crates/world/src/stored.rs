//! How the types of the save format are tied to the runtime's.
//!
//! A stored type's names and types are frozen, and a new field needs a default. The runtime's are free to
//! change: [`stored!`](crate::stored) then stops compiling until it is told what became of each field.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use lunge_scene::{BodyKind, EntityDesc, EntityId, JointKind, Meta, Motor, Node, Vec3};

use crate::IdMap;
use crate::math::{Pose, Rotation, Vector};

/// The form in which a save holds a `T`.
pub trait Stored<T> {
    /// For writing.
    fn store(value: &T) -> Self;
    /// After reading.
    fn restore(self) -> T;
}

/// Declares a struct of the save format, and its conversions from and to a struct of the runtime.
///
/// `field: Type = other` names a field that the runtime calls otherwise. `rebuilt` gives first values to
/// those that are not stored.
#[macro_export]
macro_rules! stored {
    (
        $(#[$attribute:meta])* $visibility:vis struct $name:ident for $runtime:ty {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty $(= $source:ident)?,)+
        }
        $(rebuilt { $($skipped:ident: $value:expr),+ $(,)? })?
    ) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$attribute])*
        $visibility struct $name {
            $($(#[$field_attribute])* $field: $type,)+
        }

        impl $crate::Stored<$runtime> for $name {
            fn store(value: &$runtime) -> Self {
                type Runtime = $runtime;
                let Runtime { $($($source:)? $field,)+ $($($skipped: _,)+)? } = value;
                Self { $($field: $crate::Stored::store($field),)+ }
            }

            fn restore(self) -> $runtime {
                type Runtime = $runtime;
                $(let $field = $crate::Stored::restore(self.$field);)+
                Runtime { $($($source:)? $field,)+ $($($skipped: $value,)+)? }
            }
        }
    };
}

macro_rules! stored_as_they_are {
    ($($type:ty),+) => {$(
        impl Stored<$type> for $type {
            fn store(value: &$type) -> Self {
                value.clone()
            }

            fn restore(self) -> $type {
                self
            }
        }
    )+};
}

stored_as_they_are!(bool, u8, u32, u64, usize, f32, f64, String, Arc<str>, EntityId);
// Descriptions follow the scene format, which is frozen in its own right.
stored_as_they_are!(Arc<EntityDesc>, BodyKind, JointKind, Meta, Motor, Node);

/// A position and a rotation.
pub(crate) type StoredPose = ([f32; 3], [f32; 4]);

macro_rules! stored_as_numbers {
    ($($type:ty => $form:ty: $store:expr, $restore:expr;)+) => {$(
        impl Stored<$type> for $form {
            fn store(value: &$type) -> Self {
                $store(*value)
            }

            fn restore(self) -> $type {
                $restore(self)
            }
        }
    )+};
}

stored_as_numbers! {
    Vec3 => [f32; 3]: Into::into, Into::into;
    Vector => [f32; 3]: Into::into, Into::into;
    Rotation => [f32; 4]: Into::into, Rotation::from_array;
    Pose => StoredPose:
        |pose: Pose| (pose.translation.into(), pose.rotation.into()),
        |form: StoredPose| Pose::from_parts(form.0.into(), Rotation::from_array(form.1));
}

impl<T, S: Stored<T>> Stored<Option<T>> for Option<S> {
    fn store(value: &Option<T>) -> Self {
        value.as_ref().map(S::store)
    }

    fn restore(self) -> Option<T> {
        self.map(S::restore)
    }
}

impl<T, S: Stored<T>, const N: usize> Stored<[T; N]> for [S; N] {
    fn store(values: &[T; N]) -> Self {
        values.each_ref().map(S::store)
    }

    fn restore(self) -> [T; N] {
        self.map(S::restore)
    }
}

macro_rules! stored_tuples {
    ($(($($index:tt $runtime:ident $form:ident),+)),+) => {$(
        impl<$($runtime, $form: Stored<$runtime>),+> Stored<($($runtime,)+)> for ($($form,)+) {
            fn store(value: &($($runtime,)+)) -> Self {
                ($($form::store(&value.$index),)+)
            }

            fn restore(self) -> ($($runtime,)+) {
                ($(self.$index.restore(),)+)
            }
        }
    )+};
}

stored_tuples!((0 A SA, 1 B SB), (0 A SA, 1 B SB, 2 C SC));

macro_rules! stored_as_lists {
    ($($collection:ident $(where $bound:ident)?),+) => {$(
        impl<T $(: $bound)?, S: Stored<T>> Stored<$collection<T>> for Vec<S> {
            fn store(values: &$collection<T>) -> Self {
                values.iter().map(S::store).collect()
            }

            fn restore(self) -> $collection<T> {
                self.into_iter().map(S::restore).collect()
            }
        }
    )+};
}

stored_as_lists!(Vec, VecDeque, BTreeSet where Ord);

impl<K: Ord, SK: Stored<K> + Ord, T, S: Stored<T>> Stored<BTreeMap<K, T>> for BTreeMap<SK, S> {
    fn store(values: &BTreeMap<K, T>) -> Self {
        values.iter().map(|(key, value)| (SK::store(key), S::store(value))).collect()
    }

    fn restore(self) -> BTreeMap<K, T> {
        self.into_iter().map(|(key, value)| (key.restore(), value.restore())).collect()
    }
}

impl<T, S: Stored<T>> Stored<IdMap<T>> for Vec<(EntityId, S)> {
    fn store(values: &IdMap<T>) -> Self {
        values.iter().map(|(id, value)| (id, S::store(value))).collect()
    }

    fn restore(self) -> IdMap<T> {
        let mut values = IdMap::default();
        for (id, value) in self {
            values.insert(id, value.restore());
        }
        values
    }
}

impl<T, S: Stored<T>> Stored<IdMap<T>> for BTreeMap<EntityId, S> {
    fn store(values: &IdMap<T>) -> Self {
        Vec::<(EntityId, S)>::store(values).into_iter().collect()
    }

    fn restore(self) -> IdMap<T> {
        Vec::from_iter(self).restore()
    }
}

/// The verdict on something that was read from a save. The error names what is wrong.
pub(crate) type Validity = Result<(), &'static str>;

pub(crate) fn require(holds: bool, what: &'static str) -> Validity {
    if holds { Ok(()) } else { Err(what) }
}

/// For a field that is left out of saves, and so out of the hash, until it is used.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

//! Typed arrays: strided, quantised, sparse, or all zeros.

use super::File;
use super::document::{Accessor, Whole, damaged, find};
use crate::model::reserve;

#[derive(Clone, Copy)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn new(Whole(code): Whole) -> Result<Self, String> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(damaged(format!("{code} is not a component type"))),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The number at the start of `bytes`; a normalised integer runs from 0 or -1 to 1.
    fn read(self, bytes: &[u8], normalized: bool) -> f64 {
        let (value, largest): (f64, f64) = match self {
            Self::I8 => ((bytes[0] as i8).into(), i8::MAX.into()),
            Self::U8 => (bytes[0].into(), u8::MAX.into()),
            Self::I16 => (i16::from_le_bytes([bytes[0], bytes[1]]).into(), i16::MAX.into()),
            Self::U16 => (u16::from_le_bytes([bytes[0], bytes[1]]).into(), u16::MAX.into()),
            Self::U32 => return u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
            Self::F32 => return f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
        };
        if normalized { (value / largest).max(-1.0) } else { value }
    }
}

impl File<'_> {
    /// An accessor of vectors or matrices, each of `N` numbers.
    pub(super) fn floats<const N: usize>(&self, index: Whole) -> Result<Vec<[f32; N]>, String> {
        self.accessor(index, |accessor| self.elements(accessor, accessor.normalized, |number| number as f32))
    }

    pub(super) fn integers<const N: usize>(&self, index: Whole) -> Result<Vec<[u32; N]>, String> {
        self.accessor(index, |accessor| self.elements(accessor, false, |number| number as u32))
    }

    fn accessor<T>(&self, index: Whole, read: impl FnOnce(&Accessor) -> Result<T, String>) -> Result<T, String> {
        read(find(&self.document.accessors, "accessor", index)?).map_err(|why| format!("accessor {}: {why}", index.0))
    }

    fn elements<T: Copy, const N: usize>(
        &self,
        accessor: &Accessor,
        normalized: bool,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<[T; N]>, String> {
        let kind = match N {
            1 => "SCALAR",
            3 => "VEC3",
            4 => "VEC4",
            _ => "MAT4",
        };
        if accessor.kind != kind {
            return Err(damaged(format!("its type must be {kind}")));
        }
        let (count, component) = (accessor.count.0, Component::new(accessor.component_type)?);
        reserve(self.limits, count.saturating_mul(N) / 3)?;
        self.work.spend(count * N)?;

        let size = N * component.size();
        let element = |bytes: &[u8]| {
            std::array::from_fn(|at| convert(component.read(&bytes[at * component.size()..], normalized)))
        };
        let mut elements: Vec<[T; N]> = match accessor.buffer_view {
            Some(view) => {
                self.rows(view, accessor.byte_offset.unwrap_or_default(), count, size)?.map(element).collect()
            }
            None => vec![[convert(0.0); N]; count],
        };
        if let Some(sparse) = &accessor.sparse {
            self.work.spend(sparse.count.0)?;
            let index = Component::new(sparse.indices.component_type)?;
            let [indices, values] = [(&sparse.indices, index.size()), (&sparse.values, size)]
                .map(|(part, size)| self.rows(part.buffer_view, part.byte_offset, sparse.count.0, size));
            for (at, value) in indices?.zip(values?) {
                let slot = elements.get_mut(index.read(at, false) as usize);
                *slot.ok_or_else(|| damaged("a sparse index is out of range"))? = element(value);
            }
        }
        Ok(elements)
    }

    /// The bytes of `count` elements, each `size` long.
    fn rows(
        &self,
        view: Whole,
        offset: Whole,
        count: usize,
        size: usize,
    ) -> Result<impl Iterator<Item = &[u8]>, String> {
        let (bytes, stride) = self.buffers.view(view)?;
        let stride = stride.unwrap_or(size);
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = bytes.get(offset.0..).and_then(|rest| rest.get(..length));
        let bytes = bytes.ok_or_else(|| damaged(format!("it runs past the end of buffer view {}", view.0)))?;
        Ok(bytes.windows(size).step_by(stride))
    }
}

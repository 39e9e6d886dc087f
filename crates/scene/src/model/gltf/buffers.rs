//! Buffers and their views, fetched and decompressed when first used.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};

use base64::Engine;
use meshoptimizer_rs::{Workspace, codec};

use super::document::{Document, Meshopt, Whole, damaged, find};
use crate::Limits;
use crate::model::{Read, too_large};

/// A running total that may not pass the limit on a file's size.
pub(super) struct Budget<'a> {
    limits: &'a Limits,
    spent: Cell<usize>,
}

impl<'a> Budget<'a> {
    pub fn new(limits: &'a Limits) -> Self {
        Self { limits, spent: Cell::new(0) }
    }

    pub fn spend(&self, amount: usize) -> Result<(), String> {
        self.spent.set(self.spent.get().saturating_add(amount));
        if self.spent.get() > self.limits.file_size { Err(too_large(self.limits)) } else { Ok(()) }
    }
}

pub(super) struct Buffers<'a> {
    document: &'a Document,
    binary: Option<&'a [u8]>,
    read: Read<'a>,
    buffers: Vec<OnceCell<Cow<'a, [u8]>>>,
    /// By view, for the compressed ones.
    decoded: Vec<OnceCell<Vec<u8>>>,
    fetched_bytes: Budget<'a>,
    decoded_bytes: Budget<'a>,
}

impl<'a> Buffers<'a> {
    pub fn new(document: &'a Document, binary: Option<&'a [u8]>, read: Read<'a>, limits: &'a Limits) -> Self {
        Self {
            document,
            binary,
            read,
            buffers: vec![OnceCell::new(); document.buffers.len()],
            decoded: vec![OnceCell::new(); document.buffer_views.len()],
            fetched_bytes: Budget::new(limits),
            decoded_bytes: Budget::new(limits),
        }
    }

    /// A view's bytes, and its stride if it has one. The fallback buffer of a compressed view is never opened.
    pub fn view(&self, index: Whole) -> Result<(&[u8], Option<usize>), String> {
        let view = find(&self.document.buffer_views, "buffer view", index)?;
        let meshopt = view.extensions.as_ref().and_then(|all| all.khr_meshopt.as_ref().or(all.ext_meshopt.as_ref()));
        let bytes = match meshopt {
            Some(meshopt) => cached(&self.decoded[index.0], || self.decode(meshopt)).map(Vec::as_slice),
            None => self.slice(view.buffer, view.byte_offset.unwrap_or_default(), view.byte_length),
        };
        let bytes = bytes.map_err(|why| format!("buffer view {}: {why}", index.0))?;
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }

    fn slice(&self, buffer: Whole, Whole(offset): Whole, Whole(length): Whole) -> Result<&[u8], String> {
        let uri = find(&self.document.buffers, "buffer", buffer)?.uri.as_deref();
        let bytes = cached(&self.buffers[buffer.0], || self.fetch(uri))?;
        let slice = bytes.get(offset..).and_then(|rest| rest.get(..length));
        slice.ok_or_else(|| damaged(format!("buffer {} is cut short", buffer.0)))
    }

    fn fetch(&self, uri: Option<&str>) -> Result<Cow<'a, [u8]>, String> {
        let bytes: Cow<[u8]> = match uri {
            None => self.binary.ok_or_else(|| damaged("the binary chunk is missing or cut short"))?.into(),
            Some(uri) => match uri.strip_prefix("data:").and_then(|data| data.split_once(',')) {
                Some((_, text)) => {
                    let bytes = base64::prelude::BASE64_STANDARD.decode(text);
                    bytes.map_err(|_| damaged("a data: buffer is not base64"))?.into()
                }
                None => (self.read)(uri)?.into(),
            },
        };
        self.fetched_bytes.spend(bytes.len())?;
        Ok(bytes)
    }

    fn decode(&self, meshopt: &Meshopt) -> Result<Vec<u8>, String> {
        let (count, stride) = (meshopt.count.0, meshopt.byte_stride.0);
        self.decoded_bytes.spend(count.saturating_mul(stride))?;
        let source = self.slice(meshopt.buffer, meshopt.byte_offset, meshopt.byte_length)?;
        let workspace = &mut Workspace::default();
        let corrupt = |error| damaged(format!("its meshopt data cannot be decoded ({error})"));
        let bytes = match meshopt.mode.as_str() {
            "ATTRIBUTES" => codec::decode_vertex_buffer(count, stride, source, workspace),
            "TRIANGLES" => codec::decode_index_buffer(count, stride, source, workspace),
            "INDICES" => codec::decode_index_sequence(count, stride, source, workspace),
            _ => return Err(damaged("its meshopt mode is unknown")),
        };
        let mut bytes = bytes.map_err(corrupt)?;
        let filtered = match meshopt.filter.as_deref() {
            None | Some("NONE") => Ok(()),
            Some("OCTAHEDRAL") => codec::decode_filter_oct(&mut bytes, count, stride, workspace),
            Some("QUATERNION") => codec::decode_filter_quat(&mut bytes, count, stride, workspace),
            Some("EXPONENTIAL") => codec::decode_filter_exp(&mut bytes, count, stride, workspace),
            Some("COLOR") => codec::decode_filter_color(&mut bytes, count, stride, workspace),
            Some(_) => return Err(damaged("its meshopt filter is unknown")),
        };
        filtered.map(|()| bytes).map_err(corrupt)
    }
}

fn cached<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T, String>) -> Result<&T, String> {
    match cell.get() {
        Some(known) => Ok(known),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

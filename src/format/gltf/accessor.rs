//! Typed arrays in a glTF's buffers.

use super::document::{Document, index};
use crate::error::bail;
use crate::format::check_count;
use crate::mesh::Bounds;
use crate::{Error, Result};
use bytemuck::Pod;
use glam::Vec3;
use serde_json::{Value, json};

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
/// glTF does not have it, but some exporters give it to indices.
const I32: u32 = 5124;
pub const U32: u32 = 5125;
pub const F32: u32 = 5126;
pub const VERTEX_DATA: Option<u32> = Some(34962);
pub const INDEX_DATA: Option<u32> = Some(34963);

/// An accessor with no data of its own, which is all zeros, may have this many elements.
const MAX_ZEROS: usize = 1 << 24;

impl Document {
    pub fn count(&self, accessor: &Value) -> Result<usize> {
        Ok(index(&self.item("accessors", accessor)?["count"]).unwrap_or(0))
    }

    /// An accessor's elements as floats. Components that it lacks are 1, as a colour's alpha is.
    pub fn floats<const N: usize>(&self, accessor: &Value) -> Result<Vec<[f32; N]>> {
        self.elements(accessor, |value| value as f32)
    }

    /// An accessor's elements, each component passed through `convert`.
    pub fn elements<T: Copy, const N: usize>(
        &self,
        reference: &Value,
        convert: impl Fn(f64) -> T + Copy,
    ) -> Result<Vec<[T; N]>> {
        let read = || {
            let (accessor, count) = (self.item("accessors", reference)?, self.count(reference)?);
            check_count(count, "elements")?;
            let Some(width) = width_of(accessor) else {
                bail!("its type {} does not suit its use", accessor["type"])
            };
            let mut elements = match accessor.get("bufferView") {
                Some(_) => self.decode(accessor, accessor, width, count, convert)?,
                None if count <= MAX_ZEROS => vec![[convert(0.0); N]; count],
                None => bail!("it promises {count} elements and has no data"),
            };
            if let Some(sparse) = accessor.get("sparse") {
                let count = index(&sparse["count"]).unwrap_or(0).min(count);
                let places =
                    self.decode(&sparse["indices"], &sparse["indices"], 1, count, |place| place as usize)?;
                for ([place], value) in
                    places.into_iter().zip(self.decode(&sparse["values"], accessor, width, count, convert)?)
                {
                    *elements.get_mut(place).ok_or_else(|| Error::new("a sparse index is out of range"))? =
                        value;
                }
            }
            Ok(elements)
        };
        read().map_err(|error| error.at(format_args!("accessors[{reference}]")))
    }

    /// `place` names the view and offset, and `kind` the components.
    fn decode<T: Copy, const N: usize>(
        &self,
        place: &Value,
        kind: &Value,
        width: usize,
        count: usize,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<[T; N]>> {
        let (bytes, stride) = self.view(&place["bufferView"])?;
        let array = Strided {
            bytes: bytes.get(index(&place["byteOffset"]).unwrap_or(0)..).unwrap_or_default(),
            stride,
            width,
            count,
            padding: convert(1.0),
        };
        let normalized = kind["normalized"] == true;
        let scaled =
            |value: f64, full: f64| convert(if normalized { (value / full).max(-1.0) } else { value });
        match component_type(kind) {
            Some(I8) => array.read(|bytes| scaled(i8::from_le_bytes(bytes).into(), 127.0)),
            Some(U8) => array.read(|[byte]| scaled(byte.into(), 255.0)),
            Some(I16) => array.read(|bytes| scaled(i16::from_le_bytes(bytes).into(), 32_767.0)),
            Some(U16) => array.read(|bytes| scaled(u16::from_le_bytes(bytes).into(), 65_535.0)),
            Some(I32 | U32) => array.read(|bytes| convert(u32::from_le_bytes(bytes).into())),
            Some(F32) => array.read(|bytes| convert(f32::from_le_bytes(bytes).into())),
            _ => bail!("{} is not a component type", kind["componentType"]),
        }
    }

    /// Copies an accessor's elements into a new view, if they are plain ones.
    pub fn separate(&mut self, number: usize) -> Result<()> {
        let accessor = &self.json["accessors"][number];
        let component = match component_type(accessor) {
            Some(I8 | U8) => 1,
            Some(I16 | U16) => 2,
            _ => 4,
        };
        let Some((width, view)) = width_of(accessor).zip(accessor.get("bufferView")) else { return Ok(()) };
        let size = width * component;
        let (bytes, stride) = self.view(view)?;
        let elements = bytes
            .get(index(&accessor["byteOffset"]).unwrap_or(0)..)
            .unwrap_or_default()
            .chunks(stride.unwrap_or(size));
        let new_stride = stride.map(|_| size.next_multiple_of(4));
        let mut own = Vec::new();
        for element in elements.take(index(&accessor["count"]).unwrap_or(0)) {
            own.extend(
                element
                    .iter()
                    .copied()
                    .take(size)
                    .chain(std::iter::repeat(0))
                    .take(new_stride.unwrap_or(size)),
            );
        }
        let target = index(&self.item("bufferViews", view)?["target"]).map(|target| target as u32);
        let view = self.push_view(own, target);
        new_stride
            .into_iter()
            .for_each(|stride| self.json["bufferViews"][view]["byteStride"] = stride.into());
        self.json["accessors"][number]["bufferView"] = view.into();
        self.json["accessors"][number]["byteOffset"] = 0.into();
        Ok(())
    }

    /// Adds `elements` as an accessor of this component type and shape.
    pub fn push_accessor<T: Pod>(
        &mut self,
        elements: &[T],
        component: u32,
        shape: &str,
        target: Option<u32>,
    ) -> usize {
        let view = self.push_view(bytemuck::cast_slice(elements).to_vec(), target);
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": component, "count": elements.len(), "type": shape }),
        )
    }

    pub fn push_positions(&mut self, positions: &[Vec3]) -> usize {
        let (accessor, bounds) = (
            self.push_accessor(positions, F32, "VEC3", VERTEX_DATA),
            positions.iter().copied().collect::<Bounds>(),
        );
        self.json["accessors"][accessor]["min"] = json!(bounds.min);
        self.json["accessors"][accessor]["max"] = json!(bounds.max);
        accessor
    }
}

fn component_type(accessor: &Value) -> Option<u32> {
    index(&accessor["componentType"])?.try_into().ok()
}

/// The components of each element.
fn width_of(accessor: &Value) -> Option<usize> {
    let widths = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
    widths.into_iter().find(|(name, _)| accessor["type"] == *name).map(|(_, width)| width)
}

struct Strided<'a, T> {
    bytes: &'a [u8],
    stride: Option<usize>,
    width: usize,
    count: usize,
    padding: T,
}

impl<T: Copy> Strided<'_, T> {
    fn read<const SIZE: usize, const N: usize>(
        &self,
        component: impl Fn([u8; SIZE]) -> T,
    ) -> Result<Vec<[T; N]>> {
        let stride = self.stride.unwrap_or(SIZE * self.width);
        if self.count > 0
            && (self.count - 1).saturating_mul(stride).saturating_add(SIZE * self.width) > self.bytes.len()
        {
            bail!("it promises {} elements, which its buffer view does not hold", self.count);
        }
        let element = |nth: usize| {
            let components = self.bytes[nth * stride..][..SIZE * self.width].as_chunks().0;
            std::array::from_fn(|i| components.get(i).map_or(self.padding, |&bytes| component(bytes)))
        };
        Ok((0..self.count).map(element).collect())
    }
}

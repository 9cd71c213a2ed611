//! Unpacks Draco and meshopt data into plain accessors and views, so that nothing else need know of them.

use super::accessor::{F32, I8, I16, INDEX_DATA, U8, U16, U32, VERTEX_DATA};
use super::document::{DRACO, Document, MESHOPT, index, list, members, take, take_extension};
use crate::error::bail;
use crate::format::limits::unpacking_room;
use crate::{Error, Result};
use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder, PointAttribute, PointIndex};
use meshoptimizer_rs::Workspace;
use meshoptimizer_rs::codec::{self, Filter, Mode};
use rayon::prelude::*;
use serde_json::{Value, json};

/// An attribute takes at most this much a vertex: four floats.
const ATTRIBUTE_BYTES: usize = 16;
/// Draco splits vertices at seams, and some exporters state the count from before that.
const SPARE_POINTS_A_POINT: usize = 3;

/// A primitive whose data is in a Draco stream.
struct Packed {
    /// A JSON pointer to it.
    place: String,
    extension: Value,
    faces: usize,
    points: usize,
}

impl Packed {
    fn most_bytes(&self) -> usize {
        let attributes = self.extension["attributes"].as_object().map_or(0, |attributes| attributes.len());
        self.points.saturating_mul(attributes * ATTRIBUTE_BYTES).saturating_add(self.faces.saturating_mul(12))
    }
}

impl Document {
    pub(super) fn unpack(&mut self) -> Result<()> {
        let views = self.take_packed_views();
        let primitives = self.take_packed_primitives()?;
        let view_bytes = views
            .iter()
            .map(|(_, view)| count_of(view, "count").saturating_mul(count_of(view, "byteStride")));
        let bytes =
            view_bytes.chain(primitives.iter().map(Packed::most_bytes)).fold(0, usize::saturating_add);
        let room = unpacking_room(self.size);
        if bytes > room {
            bail!("it unpacks to over {} MiB, which is the limit for a file of its size", room >> 20);
        }
        self.was_compressed = !views.is_empty() || !primitives.is_empty();
        let unpack_view = |(at, view): &(usize, Value)| {
            self.decode_view(view).map_err(|error| error.at(format_args!("bufferViews[{at}]")))
        };
        let unpacked: Vec<Result<Vec<u8>>> = views.par_iter().map(unpack_view).collect();
        for ((at, _), bytes) in views.iter().zip(unpacked) {
            let buffer = self.push_buffer(bytes?);
            let view = &mut self.json["bufferViews"][at];
            view["buffer"] = buffer.into();
            view["byteOffset"] = 0.into();
        }
        let meshes: Vec<Result<_>> =
            primitives.par_iter().map(|packed| self.decode_primitive(packed)).collect();
        for (packed, mesh) in primitives.iter().zip(meshes) {
            mesh.and_then(|mesh| self.put_primitive(packed, &mesh))
                .map_err(|error| error.at(&packed.place[1..]))?;
        }
        MESHOPT.into_iter().chain([DRACO]).for_each(|name| self.forget_extension(name));
        Ok(())
    }

    fn take_packed_views(&mut self) -> Vec<(usize, Value)> {
        let views = members(&mut self.json, "/bufferViews").into_iter().enumerate();
        views
            .filter_map(|(at, view)| Some((at, MESHOPT.iter().find_map(|name| take_extension(view, name))?)))
            .collect()
    }

    fn decode_view(&self, view: &Value) -> Result<Vec<u8>> {
        let Some(packed) = self.stretch(view) else {
            bail!("its meshopt data runs past the end of its buffer")
        };
        let count = count_of(view, "count");
        let stride = count_of(view, "byteStride");
        let mut workspace = Workspace::default();
        let mut decode = || {
            let mode = Mode::parse(view["mode"].as_str().unwrap_or_default())?;
            match view["filter"].as_str().unwrap_or("NONE") {
                // Only the newer extension has this one.
                "COLOR" => {
                    let mut bytes =
                        codec::decode_buffer_view(mode, Filter::None, count, stride, packed, &mut workspace)?;
                    codec::decode_filter_color(&mut bytes, count, stride, &mut workspace).map(|()| bytes)
                }
                filter => codec::decode_buffer_view(
                    mode,
                    Filter::parse(filter)?,
                    count,
                    stride,
                    packed,
                    &mut workspace,
                ),
            }
        };
        decode().map_err(|error| Error::new(format_args!("its meshopt data is damaged: {error}")))
    }

    fn take_packed_primitives(&mut self) -> Result<Vec<Packed>> {
        let mut all = Vec::new();
        for mesh in 0..list(&self.json["meshes"]).len() {
            for nth in 0..list(&self.json["meshes"][mesh]["primitives"]).len() {
                let primitive = &mut self.json["meshes"][mesh]["primitives"][nth];
                let Some(extension) = take_extension(primitive, DRACO) else { continue };
                let primitive = &self.json["meshes"][mesh]["primitives"][nth];
                let points = self.count(&primitive["attributes"]["POSITION"])?;
                let faces = self.most_triangles(primitive)?;
                all.push(Packed {
                    place: format!("/meshes/{mesh}/primitives/{nth}"),
                    extension,
                    faces,
                    points,
                });
            }
        }
        Ok(all)
    }

    /// The stream may hold no more than the accessors say, which has been checked against the limit.
    fn decode_primitive(&self, packed: &Packed) -> Result<draco_core::Mesh> {
        let limits = DecodeLimits::default()
            .with_max_faces(packed.faces as u64)
            .with_max_points((packed.points * SPARE_POINTS_A_POINT) as u64)
            .with_max_decoded_bytes((packed.most_bytes() * SPARE_POINTS_A_POINT) as u64);
        let mut stream =
            DecoderBuffer::new(self.view(&packed.extension["bufferView"])?.0).with_limits(limits);
        let mut mesh = draco_core::Mesh::new();
        match MeshDecoder::new().decode(&mut stream, &mut mesh) {
            Ok(()) => Ok(mesh),
            Err(error) => bail!("its Draco data is damaged: {error}"),
        }
    }

    fn put_primitive(&mut self, packed: &Packed, mesh: &draco_core::Mesh) -> Result<()> {
        let mut primitive = self.json.pointer(&packed.place).cloned().unwrap_or_default();
        for (name, id) in packed.extension["attributes"].as_object().into_iter().flatten() {
            let Some(attribute) = index(id).and_then(|id| mesh.attribute_by_unique_id(id.try_into().ok()?))
            else {
                bail!("its Draco data has no {name}")
            };
            let Some(stated) = primitive["attributes"].get_mut(name) else { continue };
            *stated = match attribute.data_type() {
                // These need their bounds, and compression has moved them a little.
                DataType::Float32 if name == "POSITION" => {
                    self.push_positions(bytemuck::cast_slice(&attribute.read_f32s(mesh.num_points(), 3)))
                }
                _ => self.push_attribute(stated, attribute, mesh.num_points())?,
            }
            .into();
        }
        if mesh.num_faces() > 0 {
            let indices: Vec<u32> = mesh.faces().as_flattened().iter().map(|point| point.0).collect();
            primitive["indices"] = self.push_accessor(&indices, U32, "SCALAR", INDEX_DATA).into();
            primitive["mode"] = 4.into();
        }
        self.json.pointer_mut(&packed.place).into_iter().for_each(|old| *old = primitive.take());
        Ok(())
    }

    /// Adds an accessor like the one that is `stated`, with the attribute's values.
    fn push_attribute(&mut self, stated: &Value, attribute: &PointAttribute, points: usize) -> Result<usize> {
        let component = match attribute.data_type() {
            DataType::Int8 => I8,
            DataType::Uint8 => U8,
            DataType::Int16 => I16,
            DataType::Uint16 => U16,
            DataType::Int32 | DataType::Uint32 => U32,
            DataType::Float32 => F32,
            other => bail!("its Draco data has {other:?} values, which glTF does not"),
        };
        let width = attribute.data_type().byte_length() * usize::from(attribute.num_components());
        if !(1..=ATTRIBUTE_BYTES).contains(&width) {
            bail!("its Draco data has {} values a vertex", attribute.num_components());
        }
        let stride = width.next_multiple_of(4);
        let mut bytes = vec![0; stride * points];
        for (value, point) in bytes.chunks_mut(stride).zip(0..) {
            let start = (attribute.mapped_index(PointIndex(point)).0 as usize)
                .saturating_mul(attribute.byte_stride() as usize);
            if !attribute.buffer().try_read(start, &mut value[..width]) {
                bail!("its Draco data lacks the values of some vertices");
            }
        }
        let mut accessor = self.item("accessors", stated)?.clone();
        let view = self.push_view(bytes, VERTEX_DATA);
        self.json["bufferViews"][view]["byteStride"] = stride.into();
        let is_float = attribute.data_type() == DataType::Float32;
        let outdated = ["byteOffset", "sparse"]
            .into_iter()
            .chain(["min", "max", "normalized"].into_iter().filter(|_| is_float));
        outdated.for_each(|key| drop(take(&mut accessor, key)));
        for (key, value) in
            [("bufferView", json!(view)), ("componentType", json!(component)), ("count", json!(points))]
        {
            accessor[key] = value;
        }
        Ok(self.push("accessors", accessor))
    }
}

fn count_of(view: &Value, key: &str) -> usize {
    index(&view[key]).unwrap_or(0)
}

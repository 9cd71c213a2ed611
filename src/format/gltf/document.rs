//! A glTF's JSON with its buffers: opening it, adding to it, and packing it into one file.

use crate::error::bail;
use crate::{Error, Result};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Write;

/// Extensions that a file may require. Those that only refine the look are carried along unread.
const UNDERSTOOD: [&str; 5] =
    ["KHR_mesh_quantization", "KHR_texture_", "KHR_materials_", "KHR_lights_", "EXT_texture_"];

pub struct Document {
    pub json: Value,
    buffers: Vec<Vec<u8>>,
}

/// A list in the JSON; a missing one is empty.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn index(value: &Value) -> Option<usize> {
    value.as_f64().filter(|number| *number >= 0.0).map(|number| number as usize)
}

pub fn floats<const N: usize>(value: &Value) -> Option<[f32; N]> {
    list(value)
        .iter()
        .map(|number| number.as_f64().map(|number| number as f32))
        .collect::<Option<Vec<_>>>()?
        .try_into()
        .ok()
}

/// Takes a key out of an object.
pub fn take(value: &mut Value, key: &str) -> Option<Value> {
    value.as_object_mut()?.remove(key)
}

/// The members of a list or an object that is found by a JSON pointer, to change.
pub fn members<'a>(value: &'a mut Value, pointer: &str) -> Vec<&'a mut Value> {
    match value.pointer_mut(pointer) {
        Some(Value::Array(items)) => items.iter_mut().collect(),
        Some(Value::Object(items)) => items.values_mut().collect(),
        _ => Vec::new(),
    }
}

/// The bytes at a URI: its own if it holds data, else those that `fetch` finds for its path.
pub fn resolve(uri: &str, fetch: impl FnOnce(&str) -> Option<Vec<u8>>) -> Result<Vec<u8>> {
    if let Some(data) = uri.strip_prefix("data:") {
        let data = data.split_once(',').map_or("", |(_, data)| data).trim_end_matches('=');
        return STANDARD_NO_PAD
            .decode(data)
            .map_err(|error| Error::new(format_args!("a data URI is damaged: {error}")));
    }
    let path = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    fetch(&path).ok_or_else(|| Error::new(format_args!("the file {path:?} is missing")))
}

impl Document {
    pub fn empty() -> Self {
        Self {
            json: json!({ "asset": { "version": "2.0" }, "scene": 0, "scenes": [{ "nodes": [] }] }),
            buffers: Vec::new(),
        }
    }

    pub fn open(bytes: &[u8], mut fetch: impl FnMut(&str) -> Option<Vec<u8>>) -> Result<Self> {
        let (text, mut binary) = if bytes.starts_with(b"glTF") { chunks(bytes)? } else { (bytes, None) };
        let json: Value = serde_json::from_str(encoding_rs::UTF_8.decode(text).0.trim_end_matches('\0'))
            .map_err(|error| Error::new(format_args!("its JSON is damaged: {error}")))?;
        if !json["asset"]["version"].as_str().is_some_and(|version| version.starts_with('2')) {
            bail!("it is not glTF 2.0, which is the version that withy reads");
        }
        let mut required = list(&json["extensionsRequired"]).iter().filter_map(Value::as_str);
        if let Some(name) = required.find(|name| !UNDERSTOOD.iter().any(|known| name.starts_with(known))) {
            bail!(
                "it requires the extension {name}, which withy does not read; export it again without that"
            );
        }
        for (kind, items) in ["accessors", "bufferViews", "images", "meshes", "nodes", "scenes"]
            .map(|kind| (kind, &json[kind]))
        {
            if !(items.is_null() || items.is_array()) || !list(items).iter().all(Value::is_object) {
                bail!("its {kind} are not a list of objects");
            }
        }
        let buffer = |buffer: &Value| match buffer["uri"].as_str() {
            Some(uri) => resolve(uri, &mut fetch),
            None => Ok(binary.take().unwrap_or_default().to_vec()),
        };
        Ok(Self { buffers: list(&json["buffers"]).iter().map(buffer).collect::<Result<_>>()?, json })
    }

    /// The item of the list `kind` that `reference` names.
    pub fn item(&self, kind: &str, reference: &Value) -> Result<&Value> {
        let found = index(reference).and_then(|at| list(&self.json[kind]).get(at));
        found.ok_or_else(|| {
            Error::new(format_args!("it refers to {kind}[{reference}], which it does not have"))
        })
    }

    /// The bytes of a buffer view, and their stride if it has one.
    pub fn view(&self, reference: &Value) -> Result<(&[u8], Option<usize>)> {
        let view = self.item("bufferViews", reference)?;
        let bytes = || {
            self.buffers
                .get(index(&view["buffer"])?)?
                .get(index(&view["byteOffset"]).unwrap_or(0)..)?
                .get(..index(&view["byteLength"])?)
        };
        let bytes = bytes().ok_or_else(|| {
            Error::new("it runs past the end of its buffer").at(format_args!("bufferViews[{reference}]"))
        })?;
        Ok((bytes, index(&view["byteStride"]).filter(|&stride| stride > 0)))
    }

    /// Appends to the list `kind`, and returns the new item's number.
    pub fn push(&mut self, kind: &str, item: Value) -> usize {
        append(&mut self.json[kind], item)
    }

    pub fn push_view(&mut self, bytes: Vec<u8>, target: Option<u32>) -> usize {
        let mut view = json!({ "buffer": self.buffers.len(), "byteLength": bytes.len() });
        target.into_iter().for_each(|target| view["target"] = target.into());
        self.buffers.push(bytes);
        self.push("bufferViews", view)
    }

    /// Which scene is shown.
    pub fn scene(&self) -> usize {
        index(&self.json["scene"]).unwrap_or(0).min(list(&self.json["scenes"]).len().saturating_sub(1))
    }

    /// Adds a node at the top of the scene.
    pub fn push_root(&mut self, node: Value) -> usize {
        let (node, scene) = (self.push("nodes", node), self.scene());
        append(&mut self.json["scenes"][scene]["nodes"], node.into());
        node
    }

    /// Writes one self-contained file, without the data that nothing uses any more.
    pub fn pack(mut self, binary: bool, out: &mut impl Write) -> Result<()> {
        self.keep_used("accessors", accessor_references);
        self.keep_used("bufferViews", view_references);
        let mut data = Vec::new();
        for at in 0..list(&self.json["bufferViews"]).len() {
            let start = data.len();
            data.extend(self.view(&at.into())?.0);
            data.resize(data.len().next_multiple_of(4), 0);
            if data.len() > i32::MAX as usize {
                bail!("a glTF file cannot hold over 2 GiB");
            }
            let view = &mut self.json["bufferViews"][at];
            (view["buffer"], view["byteOffset"]) = (0.into(), start.into());
            take(view, "extensions");
        }
        self.json["buffers"] = json!([{ "byteLength": data.len() }]);
        self.json["asset"]["generator"] = "withy".into();
        if !binary {
            self.json["buffers"][0]["uri"] =
                format!("data:application/octet-stream;base64,{}", STANDARD.encode(data)).into();
            return serde_json::to_writer_pretty(out, &self.json).map_err(Error::new);
        }
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let size = |bytes: usize| (bytes as u32).to_le_bytes();
        let parts: [&[u8]; 9] = [
            b"glTF",
            &size(2),
            &size(28 + text.len() + data.len()),
            &size(text.len()),
            b"JSON",
            &text,
            &size(data.len()),
            b"BIN\0",
            &data,
        ];
        Ok(parts.into_iter().try_for_each(|part| out.write_all(part))?)
    }

    /// Drops the items of `kind` that no reference names, and renumbers the references.
    pub fn keep_used(&mut self, kind: &str, each_reference: impl Fn(&mut Value, &mut dyn FnMut(&mut Value))) {
        let items = take(&mut self.json, kind).unwrap_or_default();
        let (mut numbers, mut kept) = (BTreeMap::new(), Vec::new());
        each_reference(&mut self.json, &mut |reference| {
            if let Some((old, item)) = index(reference).and_then(|old| Some((old, list(&items).get(old)?))) {
                let number = numbers.entry(old).or_insert_with(|| {
                    kept.push(item.clone());
                    kept.len() - 1
                });
                *reference = (*number).into();
            }
        });
        if !kept.is_empty() {
            self.json[kind] = kept.into();
        }
    }
}

/// Appends to a list, which is made if it is missing, and returns the new item's number.
pub fn append(items: &mut Value, item: Value) -> usize {
    match items {
        Value::Array(items) => items.push(item),
        _ => *items = json!([item]),
    }
    list(items).len() - 1
}

fn accessor_references(json: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    for primitive in members(json, "/meshes").into_iter().flat_map(|mesh| members(mesh, "/primitives")) {
        members(primitive, "/attributes").into_iter().for_each(&mut *visit);
        members(primitive, "/targets")
            .into_iter()
            .flat_map(|target| members(target, ""))
            .for_each(&mut *visit);
        primitive.get_mut("indices").into_iter().for_each(&mut *visit);
        // It is only an alternative to the plain data here, and would name a view that is dropped.
        primitive.get_mut("extensions").map(|extensions| take(extensions, "KHR_draco_mesh_compression"));
    }
    members(json, "/nodes")
        .into_iter()
        .flat_map(|node| members(node, "/extensions/EXT_mesh_gpu_instancing/attributes"))
        .for_each(&mut *visit);
    members(json, "/skins")
        .into_iter()
        .filter_map(|skin| skin.get_mut("inverseBindMatrices"))
        .for_each(&mut *visit);
    for sampler in
        members(json, "/animations").into_iter().flat_map(|animation| members(animation, "/samplers"))
    {
        ["input", "output"]
            .into_iter()
            .for_each(|key| sampler.get_mut(key).into_iter().for_each(&mut *visit));
    }
}

fn view_references(json: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    for kind in ["/accessors", "/images"] {
        for item in members(json, kind) {
            for pointer in ["/bufferView", "/sparse/indices/bufferView", "/sparse/values/bufferView"] {
                item.pointer_mut(pointer).into_iter().for_each(&mut *visit);
            }
        }
    }
}

/// The JSON and the binary chunk of a GLB.
fn chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let chunk = |at: usize| {
        let length = u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize;
        bytes.get(at + 8..)?.get(..length)
    };
    if bytes.get(4) != Some(&2) {
        bail!("it is not GLB version 2, which is the version that withy reads");
    }
    let Some(text) = chunk(12) else { bail!("the file is cut short inside its JSON") };
    match chunk(20 + text.len()) {
        None if bytes.len() >= 28 + text.len() => bail!("the file is cut short inside its binary data"),
        binary => Ok((text, binary)),
    }
}

//! A glTF's JSON with its buffers: opening it, adding to it, and packing it into one file.

use super::container::{Container, Resource, from_base64};
use crate::error::bail;
use crate::{Error, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

/// Extensions that a file may require. Those that only refine the look are carried along unread.
const UNDERSTOOD: [&str; 9] = [
    "KHR_mesh_quantization",
    "KHR_texture_",
    "KHR_materials_",
    "KHR_lights_",
    "EXT_texture_",
    INSTANCING,
    DRACO,
    MESHOPT[0],
    MESHOPT[1],
];
pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub const DRACO: &str = "KHR_draco_mesh_compression";
pub const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

pub struct Document {
    pub json: Value,
    /// The bytes of its files, before anything was unpacked.
    pub size: usize,
    pub was_compressed: bool,
    buffers: Vec<Arc<Vec<u8>>>,
}

/// A list in the JSON; a missing one is empty.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn index(value: &Value) -> Option<usize> {
    value.as_f64().filter(|number| *number >= 0.0).map(|number| number as usize)
}

pub fn doubles<const N: usize>(value: &Value) -> Option<[f64; N]> {
    list(value).iter().map(Value::as_f64).collect::<Option<Vec<_>>>()?.try_into().ok()
}

pub fn float(value: &Value) -> Option<f32> {
    Some(value.as_f64()? as f32).filter(|number| number.is_finite())
}

pub fn floats<const N: usize>(value: &Value) -> Option<[f32; N]> {
    list(value).iter().map(float).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// Takes an extension off a node, a primitive or the like.
pub fn take_extension(value: &mut Value, name: &str) -> Option<Value> {
    let extension = take(value.get_mut("extensions")?, name)?;
    if value["extensions"].as_object().is_some_and(|others| others.is_empty()) {
        take(value, "extensions");
    }
    Some(extension)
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

impl Document {
    pub fn empty() -> Self {
        Self {
            json: json!({ "asset": { "version": "2.0" }, "scene": 0, "scenes": [{ "nodes": [] }] }),
            size: 0,
            was_compressed: false,
            buffers: Vec::new(),
        }
    }

    /// `fetch` gives the buffers that are files. Whatever is compressed is unpacked.
    pub fn open(bytes: &[u8], mut fetch: impl FnMut(&str) -> Result<Vec<u8>>) -> Result<Self> {
        let Container { json, mut binary } = Container::open(bytes)?;
        if !json["asset"]["version"].as_str().is_some_and(|version| version.starts_with('2')) {
            bail!("it is not glTF 2.0, which is the version that withy reads");
        }
        let mut required = list(&json["extensionsRequired"]).iter().filter_map(Value::as_str);
        if let Some(name) = required.find(|name| !UNDERSTOOD.iter().any(|known| name.starts_with(known))) {
            bail!(
                "it requires the extension {name}, which withy does not read; export it again without that"
            );
        }
        for (kind, items) in
            ["accessors", "bufferViews", "images", "materials", "meshes", "nodes", "scenes", "textures"]
                .map(|kind| (kind, &json[kind]))
        {
            if !(items.is_null() || items.is_array()) || !list(items).iter().all(Value::is_object) {
                bail!("its {kind} are not a list of objects");
            }
        }
        let mut files = BTreeMap::new();
        let mut buffers = Vec::new();
        for buffer in list(&json["buffers"]) {
            // This kind is only room for what meshopt has packed elsewhere.
            let is_fallback = MESHOPT.iter().any(|name| buffer["extensions"][name]["fallback"] == true);
            buffers.push(match buffer["uri"].as_str().map(Resource::at) {
                _ if is_fallback => Arc::default(),
                Some(Resource::Data(data)) => Arc::new(from_base64(data)?),
                Some(Resource::File(path)) => match files.get(&path) {
                    Some(known) => Arc::clone(known),
                    None => files.entry(path.clone()).or_insert(Arc::new(fetch(&path)?)).clone(),
                },
                None => Arc::new(binary.take().unwrap_or_default().to_vec()),
            });
        }
        let size = bytes.len() + files.values().map(|file| file.len()).sum::<usize>();
        let mut document = Self { json, size, was_compressed: false, buffers };
        document.unpack()?;
        document.ensure_scene();
        Ok(document)
    }

    /// Takes an extension off the lists of those that it uses and requires.
    pub fn forget_extension(&mut self, name: &str) {
        for kind in ["extensionsUsed", "extensionsRequired"] {
            let names = take(&mut self.json, kind).unwrap_or_default();
            list(&names)
                .iter()
                .filter(|other| *other != name)
                .for_each(|other| _ = self.push(kind, other.clone()));
        }
    }

    pub fn uses_extension(&self, name: &str) -> bool {
        list(&self.json["extensionsUsed"]).iter().any(|used| used == name)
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
        let bytes = self.stretch(view).ok_or_else(|| {
            Error::new("it runs past the end of its buffer").at(format_args!("bufferViews[{reference}]"))
        })?;
        Ok((bytes, index(&view["byteStride"]).filter(|&stride| stride > 0)))
    }

    /// The bytes that something with a `buffer`, a `byteOffset` and a `byteLength` names.
    pub fn stretch(&self, place: &Value) -> Option<&[u8]> {
        let buffer = self.buffers.get(index(&place["buffer"])?)?;
        buffer.get(index(&place["byteOffset"]).unwrap_or(0)..)?.get(..index(&place["byteLength"])?)
    }

    /// Adds a buffer and returns its number.
    pub fn push_buffer(&mut self, bytes: Vec<u8>) -> usize {
        self.buffers.push(Arc::new(bytes));
        self.buffers.len() - 1
    }

    /// Appends to the list `kind`, and returns the new item's number.
    pub fn push(&mut self, kind: &str, item: Value) -> usize {
        append(&mut self.json[kind], item)
    }

    pub fn push_view(&mut self, bytes: Vec<u8>, target: Option<u32>) -> usize {
        let mut view = json!({ "byteLength": bytes.len(), "buffer": self.push_buffer(bytes) });
        target.into_iter().for_each(|target| view["target"] = target.into());
        self.push("bufferViews", view)
    }

    /// Which scene is shown.
    pub fn scene(&self) -> usize {
        index(&self.json["scene"]).unwrap_or(0).min(list(&self.json["scenes"]).len().saturating_sub(1))
    }

    /// Adds a node under `parent`, or else at the top of the scene.
    pub fn push_node(&mut self, parent: Option<usize>, node: Value) -> usize {
        let node = self.push("nodes", node);
        let scene = self.scene();
        let siblings = match parent {
            Some(parent) => &mut self.json["nodes"][parent]["children"],
            None => &mut self.json["scenes"][scene]["nodes"],
        };
        append(siblings, node.into());
        node
    }

    /// A vendor's extension may name accessors and views by their numbers, which must then stay as they are.
    fn knows_all_references(&self) -> bool {
        let mut used = list(&self.json["extensionsUsed"]).iter().filter_map(Value::as_str);
        used.all(|name| name.starts_with("KHR_") || UNDERSTOOD.iter().any(|known| name.starts_with(known)))
    }

    /// Gives each accessor that is in use a view of its own, so that no other's data goes along with it.
    pub fn separate_accessors(&mut self) -> Result<()> {
        if self.knows_all_references() {
            self.keep_used("accessors", accessor_references);
            (0..list(&self.json["accessors"]).len()).try_for_each(|accessor| self.separate(accessor))?;
        }
        Ok(())
    }

    /// Writes one self-contained file, without the data that nothing uses any more.
    pub fn pack(mut self, binary: bool, out: &mut impl Write) -> Result<()> {
        if self.knows_all_references() {
            self.keep_used("accessors", accessor_references);
            self.keep_used("bufferViews", view_references);
        }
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
                format!("data:application/octet-stream;base64,{}", STANDARD.encode(&data)).into();
        }
        Container { json: self.json, binary: binary.then_some(&data) }.write(out)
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

//! An object as new nodes and meshes of a glTF.

use super::accessor::{F32, INDEX_DATA, U16, U32, VERTEX_DATA};
use super::write::{Shape, Writer};
use crate::Result;
use crate::format::export::{Placing, part_name};
use crate::mesh::{Mapping, Material, Mesh, NamedPart, linear_from_bytes, picked};
use crate::rig::Rig;
use crate::scene::Object;
use foldhash::HashMap;
use glam::{DVec3, Vec2};
use serde_json::{Value, json};
use std::sync::Arc;

/// The triangles of a node that share a material.
struct Batch<'a> {
    material: &'a Material,
    indices: Vec<u32>,
}

impl Writer<'_> {
    /// Each named part of a model gets a node. A plant or a fractal is one thing, so one node.
    pub(super) fn add_object(&mut self, object: &Object, rig: &Arc<Rig>) -> Result<()> {
        let mut shape = self.shape(object, rig)?;
        let Placing { file_from_model, origin } = self.export.placing(object);
        shape.vertices.transform(file_from_model);
        let mesh = &rig.mesh;
        let named_parts = match object.model() {
            Some(_) => mesh.named_parts(),
            None => vec![NamedPart { name: "", parts: mesh.shown_parts().collect() }],
        };
        let is_alone = named_parts.len() == 1;
        let place = |mut node: Value| {
            if origin != DVec3::ZERO {
                node["translation"] = json!(origin);
            }
            node
        };
        // A skinned mesh is placed by its bones, and has to be at the top of the scene.
        let is_grouped = origin != DVec3::ZERO || self.export.stage.visible().nth(1).is_some();
        let needs_holder = is_grouped && !is_alone && shape.skin.is_none();
        let holder =
            needs_holder.then(|| self.document.push_node(None, place(json!({ "name": object.name }))));
        let mut numbers = Renumbering::new(mesh);
        for named in &named_parts {
            let mut primitives = Vec::new();
            for Batch { material, mut indices } in batches(mesh, named) {
                let is_everything = indices.len() == 3 * rig.whole().triangles.len();
                let vertices = if is_everything { numbers.all() } else { numbers.renumber(&mut indices) };
                primitives.push(json!({
                    "attributes": self.attributes(mesh, &shape, material, &vertices),
                    "material": self.materials.add(&mut self.document, material)?,
                    "indices": self.document.push_accessor(&indices, U32, "SCALAR", INDEX_DATA),
                }));
            }
            if mesh.is_cloud() {
                let attributes = self.attributes(mesh, &shape, &Material::default(), &numbers.all());
                primitives.push(json!({ "attributes": attributes, "mode": 0 }));
            }
            let name = part_name(object, named.name, is_alone);
            let number = self.document.push("meshes", json!({ "name": name, "primitives": primitives }));
            let mut node = json!({ "name": name, "mesh": number });
            match &shape.skin {
                Some(skin) => node["skin"] = skin.number.into(),
                None if holder.is_none() => node = place(node),
                None => {}
            }
            self.document.push_node(holder, node);
        }
        Ok(())
    }

    fn attributes(&mut self, mesh: &Mesh, shape: &Shape, material: &Material, vertices: &[u32]) -> Value {
        let document = &mut self.document;
        let mut attributes =
            json!({ "POSITION": document.push_positions(&picked(&shape.vertices.positions, vertices)) });
        if !mesh.is_cloud() {
            attributes["NORMAL"] = document
                .push_accessor(&picked(&shape.vertices.normals, vertices), F32, "VEC3", VERTEX_DATA)
                .into();
        }
        let maps = || material.maps().into_iter().flatten();
        let sets = [
            ("TEXCOORD_0", false, !mesh.uvs.is_empty() || maps().next().is_some()),
            ("TEXCOORD_1", true, !mesh.second_uvs.is_empty() || maps().any(|map| map.mapping.second_uvs)),
        ];
        for (name, second_uvs, _) in sets.into_iter().filter(|set| set.2) {
            let uv =
                |&vertex: &u32| mesh.place_in_image(Mapping { second_uvs, ..Mapping::default() }, vertex);
            attributes[name] = document
                .push_accessor(&vertices.iter().map(uv).collect::<Vec<Vec2>>(), F32, "VEC2", VERTEX_DATA)
                .into();
        }
        let colors = picked(&mesh.colors, vertices);
        if colors.iter().any(|color| *color != [255; 4]) {
            let wide = |color| {
                (linear_from_bytes(color) * 65_535.0).round().to_array().map(|channel| channel as u16)
            };
            let accessor = document.push_accessor(
                &colors.into_iter().map(wide).collect::<Vec<_>>(),
                U16,
                "VEC4",
                VERTEX_DATA,
            );
            document.json["accessors"][accessor]["normalized"] = true.into();
            attributes["COLOR_0"] = accessor.into();
        }
        if let Some(skin) = &shape.skin {
            self.add_weights(&mut attributes, &skin.weights, vertices);
        }
        attributes
    }
}

/// One a material, as each is a draw call in an engine.
fn batches<'a>(mesh: &Mesh, named: &NamedPart<'a>) -> Vec<Batch<'a>> {
    let mut batches = Vec::new();
    let mut number_of = HashMap::default();
    for part in &named.parts {
        let number = *number_of.entry(&part.material).or_insert_with(|| {
            batches.push(Batch { material: &part.material, indices: Vec::new() });
            batches.len() - 1
        });
        batches[number].indices.extend(mesh.triangles[part.triangles.clone()].as_flattened());
    }
    batches
}

/// Gives each primitive only the vertices that it uses, in time that goes with its own size.
struct Renumbering(Vec<u32>);

impl Renumbering {
    const UNUSED: u32 = u32::MAX;

    fn new(mesh: &Mesh) -> Self {
        Self(vec![Self::UNUSED; mesh.positions.len()])
    }

    fn all(&self) -> Vec<u32> {
        (0..self.0.len() as u32).collect()
    }

    /// Returns the vertices, in their order, and makes `indices` count among them.
    fn renumber(&mut self, indices: &mut [u32]) -> Vec<u32> {
        let is_new = |vertex: &u32| std::mem::replace(&mut self.0[*vertex as usize], 0) == Self::UNUSED;
        let mut vertices: Vec<u32> = indices.iter().copied().filter(is_new).collect();
        vertices.sort_unstable();
        vertices.iter().zip(0..).for_each(|(&vertex, number)| self.0[vertex as usize] = number);
        indices.iter_mut().for_each(|index| *index = self.0[*index as usize]);
        vertices.iter().for_each(|&vertex| self.0[vertex as usize] = Self::UNUSED);
        vertices
    }
}

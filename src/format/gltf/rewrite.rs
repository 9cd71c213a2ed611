//! Writing a glTF source again: its vertices are posed and the parts that were left out go. All else stays.

use super::accessor::{F32, INDEX_DATA, U32, VERTEX_DATA};
use super::document::{Document, index, list, members, take};
use super::placed::{Placed, is_surface, normal_matrix};
use super::write::{Shape, Writer};
use crate::Result;
use crate::error::bail;
use crate::format::export::Placing;
use crate::mesh::{Mesh, Part, Vertices};
use crate::rig::Rig;
use crate::scene::{Model, Object};
use foldhash::{HashMap, HashSet};
use glam::{DMat4, Mat4, Quat, Vec3, Vec4};
use serde_json::{Value, json};
use std::cell::LazyCell;
use std::sync::Arc;

/// A source's document, with its images taken inside.
pub fn reopened(model: &Model) -> Result<Document> {
    let companions: HashMap<&str, &[u8]> =
        model.source.companions.iter().map(|found| (found.reference.as_str(), &found.bytes[..])).collect();
    let buffer = |path: &str| match companions.get(path) {
        Some(bytes) => Ok(bytes.to_vec()),
        None => bail!("the buffer {path:?} is missing"),
    };
    let mut document = Document::open(&model.source.bytes, buffer)?;
    if !model.source.is_read_by_primitive {
        document.expand_instances()?;
    }
    document.embed_images(&companions);
    Ok(document)
}

/// A primitive of the source, and the part of the mesh that stands for it.
type Paired<'a> = (&'a Placed, &'a Part);

impl Writer<'_> {
    pub(super) fn update_source(&mut self, model: &Model, object: &Object, rig: &Arc<Rig>) -> Result<()> {
        let placed = self.document.placed(model.source.is_read_by_primitive)?;
        let vertices = placed.iter().map(|placed| placed.vertices.end).max();
        if placed.len() != rig.mesh.parts.len() || vertices != Some(rig.mesh.original_count()) {
            bail!("the mesh of {:?} does not match the file that it was read from", object.name);
        }
        let (left_out, kept): (Vec<Paired>, Vec<Paired>) = placed
            .iter()
            .zip(&rig.mesh.parts)
            .partition(|(_, part)| rig.leaves_out_parts() && object.omitted.contains(&part.name));
        self.move_scene(model, object);
        if self.export.keeps_sources_rig(object, rig) {
            self.mend_weights(&kept)?;
            if let Some(own) = object.own_rig() {
                self.update_own_rig(own, object, rig, &placed)?;
            }
            if left_out.is_empty() && object.pose.pulls.is_empty() {
                return Ok(());
            }
        } else {
            self.pose(model, object, rig, &kept)?;
        }
        self.remove_meshes(left_out.iter().map(|(placed, _)| placed.node).collect());
        self.document.drop_unused_meshes();
        if left_out.is_empty() { Ok(()) } else { self.document.separate_accessors() }
    }

    /// Puts the scene under one more node, if it has to be turned, scaled or moved.
    fn move_scene(&mut self, model: &Model, object: &Object) {
        let Placing { file_from_model, origin } = self.export.placing(object);
        let moved = DMat4::from_translation(origin)
            * Mat4::from(file_from_model).as_dmat4()
            * DMat4::from_translation(-model.origin);
        if moved != DMat4::IDENTITY {
            let scene = self.document.scene();
            let roots = take(&mut self.document.json["scenes"][scene], "nodes");
            self.document.push_node(None, json!({ "name": object.name, "matrix": moved, "children": roots }));
        }
    }

    fn remove_meshes(&mut self, nodes: HashSet<usize>) {
        for &node in &nodes {
            ["mesh", "skin", "weights"]
                .into_iter()
                .for_each(|key| drop(take(&mut self.document.json["nodes"][node], key)));
        }
        let morphs_one = |channel: &Value| {
            channel["target"]["path"] == "weights"
                && index(&channel["target"]["node"]).is_some_and(|node| nodes.contains(&node))
        };
        let Some(Value::Array(mut clips)) = take(&mut self.document.json, "animations") else { return };
        for channels in clips.iter_mut().filter_map(|clip| clip.get_mut("channels")?.as_array_mut()) {
            channels.retain(|channel| !morphs_one(channel));
        }
        clips.retain(|clip| !list(&clip["channels"]).is_empty());
        clips.into_iter().for_each(|clip| _ = self.document.push("animations", clip));
    }

    /// Gives each node a mesh of its own with the posed vertices, and takes the source's rig away.
    fn pose(&mut self, model: &Model, object: &Object, rig: &Arc<Rig>, kept: &[Paired]) -> Result<()> {
        ["skins", "animations"].into_iter().for_each(|kind| drop(take(&mut self.document.json, kind)));
        for node in members(&mut self.document.json, "/nodes") {
            take(node, "skin");
            take(node, "weights");
        }
        let Shape { vertices, skin } = self.shape(object, rig)?;
        let turns = LazyCell::new(|| surface_turns(&rig.mesh, &vertices));
        let surface = Posed { mesh: &rig.mesh, vertices: &vertices, turns: &|vertex| turns[vertex] };
        let file_from_model = Mat4::from(self.export.placing(object).file_from_model).as_dmat4();
        for of_node in kept.chunk_by(|a, b| a.0.node == b.0.node) {
            let first = of_node[0].0;
            let mut mesh =
                self.document.item("meshes", &self.document.json["nodes"][first.node]["mesh"])?.clone();
            take(&mut mesh, "weights");
            // A skinned mesh is not placed by its node, so its vertices go in the scene's own space.
            let space = match skin {
                Some(_) => file_from_model,
                None => first.scene_from_node.inverse() * DMat4::from_translation(model.origin),
            };
            let mut attributes_at: HashMap<_, Value> = HashMap::default();
            let mut skinned = Vec::new();
            for &(placed, part) in of_node {
                if !attributes_at.contains_key(&placed.vertices) {
                    let mut attributes =
                        surface.attributes(&mut self.document, placed, space, skin.is_none())?;
                    if let Some(skin) = &skin {
                        let vertices: Vec<u32> =
                            placed.vertices.clone().map(|vertex| vertex as u32).collect();
                        self.add_weights(&mut attributes, &skin.weights, &vertices);
                    }
                    attributes_at.insert(&placed.vertices, attributes);
                }
                let primitive = &mut mesh["primitives"][placed.nth];
                take(primitive, "targets");
                primitive["attributes"] = attributes_at[&placed.vertices].clone();
                if skin.is_some() && !part.triangles.is_empty() {
                    let corners = rig.mesh.triangles[part.triangles.clone()].as_flattened().iter();
                    let indices: Vec<u32> = corners
                        .map(|&vertex| rig.mesh.original(vertex) - placed.vertices.start as u32)
                        .collect();
                    primitive["indices"] =
                        self.document.push_accessor(&indices, U32, "SCALAR", INDEX_DATA).into();
                    primitive["mode"] = 4.into();
                    skinned.push(primitive.take());
                }
            }
            if let Some(skin) = &skin {
                // Lines and points stay where they were.
                let others =
                    list(&mesh["primitives"]).iter().filter(|other| other.is_object() && !is_surface(other));
                mesh["primitives"] = others.cloned().collect();
                if !skinned.is_empty() {
                    let skinned =
                        self.document.push("meshes", json!({ "name": first.name, "primitives": skinned }));
                    self.document
                        .push_node(None, json!({ "name": first.name, "mesh": skinned, "skin": skin.number }));
                }
            }
            let node = &mut self.document.json["nodes"][first.node];
            if list(&mesh["primitives"]).is_empty() {
                take(node, "mesh");
                // The name has gone to the skinned node, and importers would number one of the two.
                take(node, "name");
            } else {
                self.document.json["nodes"][first.node]["mesh"] = self.document.push("meshes", mesh).into();
            }
        }
        Ok(())
    }

    /// Exporters leave weights that do not sum to 1, which glTF forbids.
    fn mend_weights(&mut self, kept: &[Paired]) -> Result<()> {
        let mut mended: HashMap<&Value, Option<usize>> = HashMap::default();
        for (placed, _) in kept {
            let attributes = &placed.primitive["attributes"];
            let Some(old) = attributes.get("WEIGHTS_0").filter(|_| attributes.get("WEIGHTS_1").is_none())
            else {
                continue;
            };
            if !mended.contains_key(old) {
                let weights: Vec<Vec4> =
                    self.document.floats::<4>(old)?.into_iter().map(Vec4::from).collect();
                let is_off = weights.iter().any(|weights| (weights.element_sum() - 1.0).abs() > 2e-7);
                let whole = |&weights: &Vec4| {
                    Some(weights / weights.element_sum()).filter(|whole| whole.is_finite()).unwrap_or(Vec4::X)
                };
                let push = || {
                    self.document.push_accessor(
                        &weights.iter().map(whole).collect::<Vec<_>>(),
                        F32,
                        "VEC4",
                        VERTEX_DATA,
                    )
                };
                mended.insert(old, is_off.then(push));
            }
            if let Some((new, mesh)) =
                mended[old].zip(index(&self.document.json["nodes"][placed.node]["mesh"]))
            {
                self.document.json["meshes"][mesh]["primitives"][placed.nth]["attributes"]["WEIGHTS_0"] =
                    new.into();
            }
        }
        Ok(())
    }
}

/// A mesh in its pose.
struct Posed<'a> {
    mesh: &'a Mesh,
    vertices: &'a Vertices,
    /// How the surface has turned at a vertex.
    turns: &'a dyn Fn(usize) -> Quat,
}

impl Posed<'_> {
    /// A primitive's attributes, posed and taken into `space`. If that is its node's own, what did not move keeps its bits.
    fn attributes(
        &self,
        document: &mut Document,
        placed: &Placed,
        space: DMat4,
        in_node: bool,
    ) -> Result<Value> {
        let Self { mesh, vertices: posed, .. } = self;
        let mut attributes = placed.primitive["attributes"].clone();
        if let Some(attributes) = attributes.as_object_mut() {
            attributes.retain(|name, _| !name.starts_with("JOINTS_") && !name.starts_with("WEIGHTS_"));
        }
        let first = placed.vertices.start;
        let keeps_bits = in_node && !placed.is_deformed();
        let stays = |nth: usize| {
            let at = first + nth;
            keeps_bits && posed.positions[at] == mesh.positions[at] && posed.normals[at] == mesh.normals[at]
        };
        if (0..placed.vertices.len()).all(stays) || !space.is_finite() {
            return Ok(attributes);
        }
        let changed = |values: Vec<[f32; 3]>, moved: &dyn Fn(usize) -> Vec3| -> Vec<Vec3> {
            let value =
                |(nth, value): (usize, [f32; 3])| if stays(nth) { value.into() } else { moved(first + nth) };
            values.into_iter().enumerate().map(value).collect()
        };
        let positions = placed.attribute(document, "POSITION")?.unwrap_or_default();
        let positions =
            changed(positions, &|at| space.transform_point3(posed.positions[at].into()).as_vec3());
        attributes["POSITION"] = document.push_positions(&positions).into();
        if let Some(normals) = placed.attribute(document, "NORMAL")? {
            let turn = normal_matrix(space);
            let mut normals =
                changed(normals, &|at| (turn * posed.normals[at].as_dvec3()).normalize_or_zero().as_vec3());
            let long = normals.iter_mut().filter(|normal| !normal.is_normalized());
            long.for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
            attributes["NORMAL"] = document.push_accessor(&normals, F32, "VEC3", VERTEX_DATA).into();
        }
        if let Some(tangents) = placed.attribute::<4>(document, "TANGENT")? {
            let matrix = placed.matrices(document)?;
            let hand = if placed.is_mirrored() && !in_node { -1.0 } else { 1.0 };
            let turned = |(nth, tangent): (usize, Vec4)| {
                let at_rest = matrix(nth).as_mat4().transform_vector3(tangent.truncate());
                let moved = space.as_mat4().transform_vector3((self.turns)(first + nth) * at_rest);
                if stays(nth) { tangent } else { moved.normalize_or(Vec3::X).extend(hand * tangent.w) }
            };
            let tangents: Vec<Vec4> = tangents.into_iter().map(Vec4::from).enumerate().map(turned).collect();
            attributes["TANGENT"] = document.push_accessor(&tangents, F32, "VEC4", VERTEX_DATA).into();
        }
        Ok(attributes)
    }
}

/// How the surface has turned at each vertex: its normal, and an edge that leaves it.
fn surface_turns(mesh: &Mesh, posed: &Vertices) -> Vec<Quat> {
    let mut turns = vec![Quat::IDENTITY; mesh.positions.len()];
    for [at, next] in mesh
        .triangles
        .iter()
        .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]])
        .map(|edge| edge.map(|vertex| vertex as usize))
    {
        let frame = |positions: &[Vec3], normal: Vec3| {
            let along = (positions[next] - positions[at]).reject_from_normalized(normal).try_normalize()?;
            Some(Quat::from_mat3(&glam::Mat3::from_cols(along, normal.cross(along), normal)))
        };
        if let Some((rest, now)) =
            frame(&mesh.positions, mesh.normals[at]).zip(frame(&posed.positions, posed.normals[at]))
        {
            turns[at] = now * rest.conjugate();
        }
    }
    turns
}

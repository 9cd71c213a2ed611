//! Writing glTF: a glTF source with only its vertices changed, or a new file.

use super::accessor::{F32, INDEX_DATA, U16, U32, VERTEX_DATA};
use super::armature::Nodes;
use super::bones::FileBones;
use super::document::{Document, append, index, list, members, resolve, take};
use super::placed::{Placed, normal_matrix};
use super::skin::Skin;
use crate::Result;
use crate::format::{Export, Report};
use crate::mesh::{Material, Mesh, Texture, Vertices, linear_from_bytes};
use crate::rig::{Deformer, Pose, Rig};
use crate::scene::{Format, Model, Object};
use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use serde_json::{Value, json};
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

pub fn write(export: &Export, out: &mut impl Write) -> Result<Report> {
    let source = export.sole_source();
    let document = source.map_or(Ok(Document::empty()), reopened)?;
    let mut writer = Writer {
        export,
        document,
        clip: json!({ "name": "withy" }),
        report: Report::default(),
        textures: Vec::new(),
    };
    for (object, rig) in export.stage.visible() {
        if source.is_some() { writer.update_source(object, rig) } else { writer.add_object(object, rig) }?;
    }
    if writer.clip.get("channels").is_some() {
        writer.document.push("animations", writer.clip);
    }
    writer.document.pack(export.format == Format::Glb, out)?;
    Ok(writer.report)
}

/// A source's document, with its images taken inside.
fn reopened(model: &Model) -> Result<Document> {
    let fetch = |path: &str| {
        model.source.companions.iter().find(|found| found.reference == path).map(|found| found.bytes.clone())
    };
    let mut document = Document::open(&model.source.bytes, fetch)?;
    document.ensure_scene();
    for at in 0..list(&document.json["images"]).len() {
        let Some(Ok(bytes)) = document.json["images"][at]["uri"].as_str().map(|uri| resolve(uri, fetch))
        else {
            continue;
        };
        let kind = image::guess_format(&bytes).map_or("image/ktx2", |format| format.to_mime_type());
        let view = document.push_view(bytes, None);
        let image = &mut document.json["images"][at];
        (image["bufferView"], image["mimeType"]) = (view.into(), kind.into());
        take(image, "uri");
    }
    Ok(document)
}

struct Writer<'a> {
    export: &'a Export<'a>,
    document: Document,
    clip: Value,
    report: Report,
    textures: Vec<Arc<Texture>>,
}

impl Writer<'_> {
    /// The vertices to write, in the model's coordinates, and the skin that poses them if there is one.
    fn shape(&mut self, object: &Object, rig: &Arc<Rig>) -> Result<(Vertices, Option<(Skin, usize)>)> {
        let posed = self.export.posed(object, rig)?;
        if self.export.options.bake || rig.limbs.is_empty() {
            return Ok((posed, None));
        }
        let rest = rig.posed(&Pose { pulls: object.pose.pulls.clone(), ..Pose::default() });
        let even =
            (0..8).filter(|_| object.duration() > 0.0).map(|step| object.duration() * step as f32 / 8.0);
        let keyed =
            object.animation.keys.iter().step_by(object.animation.keys.len() / 16 + 1).map(|key| key.seconds);
        let poses: Vec<Pose> =
            even.chain(keyed).map(|time| object.pose_at(time)).chain([object.pose.clone()]).collect();
        let bones = FileBones::new(object, rig, &poses, self.export.options.bones)?;
        let nodes = Nodes::new(rig, &bones, self.export.file_from_model(object));
        let skin = Skin::new(rig, &bones);
        let mut deformer = Deformer::new(rig.clone());
        for pose in &poses {
            let error = skin.error(&rest.positions, &nodes.motions(pose), &deformer.set_pose(pose).positions);
            self.report.skin_error = self.report.skin_error.max(error / rig.bounds().size());
        }
        self.report.bones += bones.list.len();
        let number = nodes.add(&mut self.document, object, &mut self.clip);
        Ok((rest, Some((skin, number))))
    }

    fn add_weights(&mut self, attributes: &mut Value, skin: &Skin, vertices: Range<usize>) {
        attributes["JOINTS_0"] =
            self.document.push_accessor(&skin.bones[vertices.clone()], U16, "VEC4", VERTEX_DATA).into();
        attributes["WEIGHTS_0"] =
            self.document.push_accessor(&skin.weights[vertices], F32, "VEC4", VERTEX_DATA).into();
    }

    fn add_object(&mut self, object: &Object, rig: &Arc<Rig>) -> Result<()> {
        let (mut vertices, skin) = self.shape(object, rig)?;
        vertices.transform(self.export.file_from_model(object));
        let (mesh, document) = (&rig.mesh, &mut self.document);
        let mut attributes = json!({ "POSITION": document.push_positions(&vertices.positions) });
        if !mesh.is_cloud() {
            attributes["NORMAL"] = document.push_accessor(&vertices.normals, F32, "VEC3", VERTEX_DATA).into();
        }
        if !mesh.uvs.is_empty()
            || mesh.parts.iter().any(|part| part.material.maps().iter().any(Option::is_some))
        {
            let uv = |vertex| {
                mesh.uvs.get(vertex).copied().filter(|uv: &glam::Vec2| uv.is_finite()).unwrap_or_default()
            };
            attributes["TEXCOORD_0"] = document
                .push_accessor(
                    &(0..mesh.positions.len()).map(uv).collect::<Vec<_>>(),
                    F32,
                    "VEC2",
                    VERTEX_DATA,
                )
                .into();
        }
        if !mesh.colors.is_empty() {
            let colors: Vec<[u16; 4]> = mesh
                .colors
                .iter()
                .map(|&color| (linear_from_bytes(color) * 65_535.0).to_array().map(|channel| channel as u16))
                .collect();
            let accessor = document.push_accessor(&colors, U16, "VEC4", VERTEX_DATA);
            document.json["accessors"][accessor]["normalized"] = true.into();
            attributes["COLOR_0"] = accessor.into();
        }
        let mut node = json!({ "name": object.name });
        if let Some((skin, number)) = &skin {
            self.add_weights(&mut attributes, skin, 0..mesh.positions.len());
            node["skin"] = (*number).into();
        }
        // One primitive a material, as each is a draw call in an engine.
        let mut groups: std::collections::BTreeMap<usize, Vec<[u32; 3]>> = Default::default();
        for part in mesh.parts.iter().filter(|part| !part.triangles.is_empty()) {
            groups
                .entry(self.material(&part.material)?)
                .or_default()
                .extend(&mesh.triangles[part.triangles.clone()]);
        }
        let primitive = |(material, triangles): (usize, Vec<[u32; 3]>)| json!({ "attributes": attributes, "material": material, "indices": self.document.push_accessor(triangles.as_flattened(), U32, "SCALAR", INDEX_DATA) });
        let primitives: Vec<Value> = groups
            .into_iter()
            .map(primitive)
            .chain(mesh.is_cloud().then(|| json!({ "attributes": attributes, "mode": 0 })))
            .collect();
        node["mesh"] =
            self.document.push("meshes", json!({ "name": object.name, "primitives": primitives })).into();
        self.document.push_root(node);
        Ok(())
    }

    fn material(&mut self, material: &Material) -> Result<usize> {
        let surface = json!({ "baseColorFactor": material.color, "metallicFactor": material.metallic, "roughnessFactor": material.roughness });
        // Both sides, since scans are open or inside out and leaves are sheets.
        let mut described =
            json!({ "name": material.name, "doubleSided": true, "pbrMetallicRoughness": surface });
        for (map, name) in
            material.maps().into_iter().zip(["baseColorTexture", "normalTexture", "metallicRoughnessTexture"])
        {
            let Some(texture) = map else { continue };
            if !self.textures.iter().any(|known| Arc::ptr_eq(known, texture)) {
                let (format, bytes) = texture.encode()?;
                let view = self.document.push_view(bytes, None);
                let image = self
                    .document
                    .push("images", json!({ "bufferView": view, "mimeType": format.to_mime_type() }));
                self.document.push("textures", json!({ "source": image }));
                self.textures.push(texture.clone());
            }
            let holder =
                if name == "normalTexture" { &mut described } else { &mut described["pbrMetallicRoughness"] };
            holder[name] =
                json!({ "index": self.textures.iter().position(|known| Arc::ptr_eq(known, texture)) });
        }
        if material.unlit {
            described["extensions"] = json!({ "KHR_materials_unlit": {} });
            self.document.json["extensionsUsed"] = json!(["KHR_materials_unlit"]);
        }
        if material.cutout {
            described["alphaMode"] = "MASK".into();
        }
        if material.translucency > 0.0 {
            described["extras"] = json!({ "translucency": material.translucency });
        }
        let known = list(&self.document.json["materials"]).iter().position(|known| *known == described);
        Ok(known.unwrap_or_else(|| self.document.push("materials", described)))
    }

    /// Gives each node of the source a mesh of its own with the posed vertices. All else stays.
    fn update_source(&mut self, object: &Object, rig: &Arc<Rig>) -> Result<()> {
        let (placed, file_from_model) = (self.document.placed()?, self.export.file_from_model(object));
        if file_from_model != Affine3A::IDENTITY {
            let scene = self.document.scene();
            let roots = take(&mut self.document.json["scenes"][scene], "nodes");
            self.document.push_root(
                json!({ "name": object.name, "matrix": Mat4::from(file_from_model), "children": roots }),
            );
        }
        if self.export.leaves_untouched(object, rig) {
            return placed.iter().try_for_each(|placed| self.mend_weights(placed));
        }
        ["skins", "animations"].into_iter().for_each(|kind| drop(take(&mut self.document.json, kind)));
        members(&mut self.document.json, "/nodes")
            .into_iter()
            .for_each(|node| drop((take(node, "skin"), take(node, "weights"))));
        let (vertices, skin) = self.shape(object, rig)?;
        let mut parts = rig.mesh.parts.iter();
        for of_node in placed.chunk_by(|a, b| a.node == b.node) {
            let node = of_node[0].node;
            let mut mesh = self.document.item("meshes", &self.document.json["nodes"][node]["mesh"])?.clone();
            take(&mut mesh, "weights");
            let mut skinned = json!({ "name": of_node[0].name });
            for (placed, part) in of_node.iter().zip(&mut parts) {
                // A skinned mesh is not placed by its node, so its vertices go in the scene's own space.
                let space =
                    if skin.is_some() { file_from_model.into() } else { placed.model_from_node.inverse() };
                let mut primitive =
                    self.posed_primitive(placed, &rig.mesh, &vertices, space, skin.is_none())?;
                if let Some((skin, _)) = skin.as_ref().filter(|_| !part.triangles.is_empty()) {
                    self.add_weights(&mut primitive["attributes"], skin, placed.vertices.clone());
                    let corners = rig.mesh.triangles[part.triangles.clone()].as_flattened().iter();
                    let indices: Vec<u32> = corners
                        .map(|&vertex| rig.mesh.original(vertex) - placed.vertices.start as u32)
                        .collect();
                    (primitive["indices"], primitive["mode"]) =
                        (self.document.push_accessor(&indices, U32, "SCALAR", INDEX_DATA).into(), 4.into());
                    append(&mut skinned["primitives"], primitive);
                } else {
                    mesh["primitives"][placed.nth] = primitive;
                }
            }
            if let Some((_, number)) = &skin {
                take(&mut self.document.json["nodes"][node], "mesh");
                if skinned.get("primitives").is_some() {
                    let mesh = self.document.push("meshes", skinned);
                    self.document.push_root(json!({ "name": of_node[0].name, "mesh": mesh, "skin": number }));
                }
            } else {
                self.document.json["nodes"][node]["mesh"] = self.document.push("meshes", mesh).into();
            }
        }
        self.document.keep_used("meshes", |json, visit| {
            members(json, "/nodes").into_iter().filter_map(|node| node.get_mut("mesh")).for_each(visit)
        });
        Ok(())
    }

    /// Exporters leave weights that do not sum to 1, which glTF forbids.
    fn mend_weights(&mut self, placed: &Placed) -> Result<()> {
        let weights = placed
            .attribute::<4>(&self.document, "WEIGHTS_0")?
            .filter(|_| placed.primitive["attributes"].get("WEIGHTS_1").is_none());
        let weights: Vec<Vec4> = weights.into_iter().flatten().map(Vec4::from).collect();
        if weights.iter().any(|weights| (weights.element_sum() - 1.0).abs() > 2e-7) {
            let mended: Vec<Vec4> = weights
                .iter()
                .map(|&weights| {
                    Some(weights / weights.element_sum())
                        .filter(|mended| mended.is_finite())
                        .unwrap_or(Vec4::X)
                })
                .collect();
            let (accessor, mesh) = (
                self.document.push_accessor(&mended, F32, "VEC4", VERTEX_DATA),
                index(&self.document.json["nodes"][placed.node]["mesh"]),
            );
            self.document.json["meshes"][mesh.unwrap_or_default()]["primitives"][placed.nth]["attributes"]
                ["WEIGHTS_0"] = accessor.into();
        }
        Ok(())
    }

    /// The primitive with `posed` taken into `space`. If that is its node's own, what did not move keeps its bits.
    fn posed_primitive(
        &mut self,
        placed: &Placed,
        mesh: &Mesh,
        posed: &Vertices,
        space: Mat4,
        in_node: bool,
    ) -> Result<Value> {
        let mut primitive = placed.primitive.clone();
        take(&mut primitive, "targets");
        if let Some(attributes) = primitive["attributes"].as_object_mut() {
            attributes.retain(|name, _| !name.starts_with("JOINTS_") && !name.starts_with("WEIGHTS_"));
        }
        let first = placed.vertices.start;
        let stays = |nth: usize| {
            let at = first + nth;
            in_node
                && !placed.is_deformed()
                && (posed.positions[at], posed.normals[at]) == (mesh.positions[at], mesh.normals[at])
        };
        if (0..placed.vertices.len()).all(stays) || !space.is_finite() {
            return Ok(primitive);
        }
        let (document, attributes) = (&mut self.document, &mut primitive["attributes"]);
        let changed = |values: Vec<[f32; 3]>, moved: &dyn Fn(usize) -> Vec3| -> Vec<Vec3> {
            values
                .into_iter()
                .enumerate()
                .map(|(nth, value)| if stays(nth) { value.into() } else { moved(first + nth) })
                .collect()
        };
        let positions = changed(placed.attribute(document, "POSITION")?.unwrap_or_default(), &|at| {
            space.transform_point3(posed.positions[at])
        });
        attributes["POSITION"] = document.push_positions(&positions).into();
        if let Some(normals) = placed.attribute(document, "NORMAL")? {
            let mut normals = changed(normals, &|at| normal_matrix(space) * posed.normals[at]);
            normals
                .iter_mut()
                .filter(|normal| !normal.is_normalized())
                .for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
            attributes["NORMAL"] = document.push_accessor(&normals, F32, "VEC3", VERTEX_DATA).into();
        }
        if let Some(tangents) = placed.attribute::<4>(document, "TANGENT")? {
            let (matrix, turns) = (placed.matrices(document)?, surface_turns(mesh, posed));
            let turned = |(nth, tangent): (usize, Vec4)| {
                let moved = space
                    .transform_vector3(turns[first + nth] * matrix(nth).transform_vector3(tangent.truncate()))
                    .normalize_or(Vec3::X);
                if stays(nth) {
                    tangent
                } else {
                    moved.extend(if placed.is_mirrored() && !in_node { -tangent.w } else { tangent.w })
                }
            };
            let tangents: Vec<Vec4> = tangents.into_iter().map(Vec4::from).enumerate().map(turned).collect();
            attributes["TANGENT"] = document.push_accessor(&tangents, F32, "VEC4", VERTEX_DATA).into();
        }
        Ok(primitive)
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

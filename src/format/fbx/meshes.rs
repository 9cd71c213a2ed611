//! An FBX's meshes as a glTF's, with their skins and blend shapes.

use super::{affine, number, vector};
use crate::Result;
use crate::format::gltf::accessor::{F32, INDEX_DATA, U16, U32, VERTEX_DATA};
use crate::format::gltf::document::Document;
use crate::format::limits::check_placed;
use crate::rig::Skin;
use foldhash::HashMap;
use glam::{DMat4, Mat4, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

/// A node of the glTF whose mesh has morph targets, and the channel behind each of those.
pub struct Morphed<'a> {
    pub node: usize,
    pub channels: Vec<&'a ufbx::BlendChannel>,
}

pub fn add_all<'a>(document: &mut Document, scene: &'a ufbx::Scene) -> Result<Vec<Morphed<'a>>> {
    let mut morphed = Vec::new();
    let mut placed = 0;
    for node in scene.nodes.iter().filter(|node| node.visible) {
        let Some(mesh) = node.mesh.as_deref().filter(|mesh| mesh.num_triangles > 0) else { continue };
        let channels = mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels);
        let channels: Vec<&ufbx::BlendChannel> =
            channels.filter(|channel| channel.target_shape.is_some()).collect();
        placed += mesh.num_indices + mesh.num_vertices * channels.len();
        check_placed(placed, "vertices", document.size)?;
        let named = node.parent.as_deref().filter(|_| node.is_geometry_transform_helper).unwrap_or(node);
        let name = &*named.element.name;
        let vertices = Vertices::of(mesh);
        let mut attributes = vertices.attributes(document);
        let skin = mesh.skin_deformers.first().filter(|skin| !skin.clusters.is_empty());
        let skin = skin.map(|skin| vertices.add_skin(document, node, skin, &mut attributes));
        let mut described = json!({ "name": name, "primitives": vertices.primitives(document, node, &attributes, &channels) });
        if !channels.is_empty() {
            described["weights"] = channels.iter().map(|channel| channel.weight).collect();
            described["extras"]["targetNames"] =
                channels.iter().map(|channel| &*channel.element.name).collect();
        }
        let described = document.push("meshes", described);
        let holder = match skin {
            // A skinned mesh is placed by its bones, and has to be at the top of the scene.
            Some(skin) => {
                document.json["nodes"][number(node)]["name"] = format!("{name} origin").into();
                document.push_node(None, json!({ "name": name, "skin": skin }))
            }
            None => number(node),
        };
        document.json["nodes"][holder]["mesh"] = described.into();
        morphed.extend((!channels.is_empty()).then_some(Morphed { node: holder, channels }));
    }
    Ok(morphed)
}

/// FBX gives each corner its own normal and UV. Here corners that agree in all are one vertex.
struct Vertices<'a> {
    mesh: &'a ufbx::Mesh,
    /// For each vertex, a corner that it stands for.
    corners: Vec<usize>,
    /// For each corner, its vertex.
    numbers: Vec<u32>,
}

fn normal(mesh: &ufbx::Mesh, corner: usize) -> Vec3 {
    let own = mesh.vertex_normal.exists.then(|| vector(mesh.vertex_normal[corner]).as_vec3());
    own.unwrap_or_default().normalize_or(Vec3::Y)
}

fn uv(mesh: &ufbx::Mesh, corner: usize) -> Vec2 {
    let own = if mesh.vertex_uv.exists { mesh.vertex_uv[corner] } else { Default::default() };
    Some(Vec2::new(own.x as f32, 1.0 - own.y as f32)).filter(|uv| uv.is_finite()).unwrap_or_default()
}

/// FBX has them in sRGB.
fn color(mesh: &ufbx::Mesh, corner: usize) -> [u8; 4] {
    let own = mesh.vertex_color.exists.then(|| mesh.vertex_color[corner]);
    own.map_or([255; 4], |own| [own.x, own.y, own.z, own.w].map(|part| (part * 255.0).round() as u8))
}

impl<'a> Vertices<'a> {
    fn of(mesh: &'a ufbx::Mesh) -> Self {
        let mut known = HashMap::default();
        let mut corners = Vec::new();
        let vertex = |corner: usize| {
            let bits = (
                normal(mesh, corner).to_array().map(f32::to_bits),
                uv(mesh, corner).to_array().map(f32::to_bits),
            );
            *known.entry((mesh.vertex_indices[corner], bits, color(mesh, corner))).or_insert_with(|| {
                corners.push(corner);
                corners.len() as u32 - 1
            })
        };
        let numbers = (0..mesh.num_indices).map(vertex).collect();
        Self { mesh, corners, numbers }
    }

    fn each<T>(&self, value: impl Fn(&ufbx::Mesh, usize) -> T) -> Vec<T> {
        self.corners.iter().map(|&corner| value(self.mesh, corner)).collect()
    }

    fn attributes(&self, document: &mut Document) -> Value {
        let mut attributes = json!({
            "POSITION": document.push_positions(&self.each(|mesh, corner| vector(mesh.vertex_position[corner]).as_vec3())),
            "NORMAL": document.push_accessor(&self.each(normal), F32, "VEC3", VERTEX_DATA),
            "TEXCOORD_0": document.push_accessor(&self.each(uv), F32, "VEC2", VERTEX_DATA),
        });
        if self.mesh.vertex_color.exists {
            let colors: Vec<Vec4> =
                self.each(|mesh, corner| crate::mesh::linear_from_bytes(color(mesh, corner)));
            attributes["COLOR_0"] = document.push_accessor(&colors, F32, "VEC4", VERTEX_DATA).into();
        }
        attributes
    }

    /// One for each material.
    fn primitives(
        &self,
        document: &mut Document,
        node: &ufbx::Node,
        attributes: &Value,
        channels: &[&ufbx::BlendChannel],
    ) -> Vec<Value> {
        let shapes = channels.iter().filter_map(|channel| channel.target_shape.as_deref());
        let target = |shape: &ufbx::BlendShape| {
            let offset = |mesh: &ufbx::Mesh, corner: usize| {
                vector(ufbx::get_blend_shape_vertex_offset(shape, mesh.vertex_indices[corner] as usize))
                    .as_vec3()
            };
            json!({ "POSITION": document.push_positions(&self.each(offset)) })
        };
        let targets: Vec<Value> = shapes.map(target).collect();
        let mut corners = Vec::new();
        let mut primitives = Vec::new();
        for part in self.mesh.material_parts.iter().filter(|part| part.num_triangles > 0) {
            let mut indices: Vec<u32> = Vec::new();
            for face in part
                .face_indices
                .iter()
                .map(|&face| self.mesh.faces[face as usize])
                .filter(|face| face.num_indices > 2)
            {
                ufbx::triangulate_face_vec(&mut corners, self.mesh, face);
                indices.extend(corners.iter().map(|&corner| self.numbers[corner as usize]));
            }
            let mut primitive = json!({ "attributes": attributes, "indices": document.push_accessor(&indices, U32, "SCALAR", INDEX_DATA) });
            if let Some(material) = node.materials.get(part.index as usize) {
                primitive["material"] = material.element.typed_id.into();
            }
            if !targets.is_empty() {
                primitive["targets"] = targets.clone().into();
            }
            primitives.push(primitive);
        }
        primitives
    }

    /// Adds the weights to `attributes`, and returns the skin's number.
    fn add_skin(
        &self,
        document: &mut Document,
        node: &ufbx::Node,
        skin: &ufbx::SkinDeformer,
        attributes: &mut Value,
    ) -> usize {
        let mut joints: Vec<usize> = Vec::new();
        let mut inverses: Vec<Mat4> = Vec::new();
        let mut joint_of = |bone: usize, inverse: Mat4| {
            joints.iter().position(|&known| known == bone).unwrap_or_else(|| {
                joints.push(bone);
                inverses.push(inverse);
                joints.len() - 1
            }) as u16
        };
        let of_cluster = |cluster: &ufbx::SkinCluster| {
            Some(joint_of(
                number(cluster.bone_node.as_ref()?),
                DMat4::from(affine(&cluster.geometry_to_bone)).as_mat4(),
            ))
        };
        let slots: Vec<Option<u16>> = (&skin.clusters).into_iter().map(of_cluster).collect();
        let mut lists: Vec<Vec<(u16, f32)>> = self.each(|mesh, corner| {
            let own = skin.vertices.get(mesh.vertex_indices[corner] as usize);
            let weights = own.map_or(&[][..], |own| {
                &skin.weights.as_ref()[own.weight_begin as usize..][..own.num_weights as usize]
            });
            // ufbx lists the heaviest first.
            let weights = weights
                .iter()
                .filter_map(|own| Some((slots[own.cluster_index as usize]?, own.weight as f32)));
            weights
                .filter(|(_, weight)| weight.is_normal() && *weight > 0.0)
                .take(Skin::MOST_INFLUENCES)
                .collect()
        });
        // What no bone holds stays with the mesh's own node.
        for list in lists.iter_mut().filter(|list| list.is_empty()) {
            list.push((joint_of(number(node), Mat4::IDENTITY), 1.0));
        }
        for set in 0..lists.iter().map(Vec::len).max().unwrap_or(0).div_ceil(4) {
            let four = |list: &Vec<(u16, f32)>| {
                let total: f32 = list.iter().map(|own| own.1).sum();
                let four: [(u16, f32); 4] =
                    std::array::from_fn(|slot| list.get(4 * set + slot).copied().unwrap_or_default());
                (four.map(|own| own.0), four.map(|own| own.1 / total))
            };
            let (joints, weights): (Vec<[u16; 4]>, Vec<[f32; 4]>) = lists.iter().map(four).unzip();
            attributes[format!("JOINTS_{set}")] =
                document.push_accessor(&joints, U16, "VEC4", VERTEX_DATA).into();
            attributes[format!("WEIGHTS_{set}")] =
                document.push_accessor(&weights, F32, "VEC4", VERTEX_DATA).into();
        }
        let inverses = document.push_accessor(&inverses, F32, "MAT4", None);
        document.push("skins", json!({ "joints": joints, "inverseBindMatrices": inverses }))
    }
}

//! The triangle primitives of a glTF's scene, each where its nodes and skin put it.

use super::document::{Document, floats, index, list};
use crate::error::bail;
use crate::format::check_count;
use crate::{Error, Result};
use glam::{Mat3, Mat4, Quat, Vec3, Vec4};
use serde_json::{Value, json};
use std::ops::Range;

/// One primitive of one node.
pub struct Placed {
    pub node: usize,
    /// Its number in the node's mesh.
    pub nth: usize,
    pub primitive: Value,
    pub name: String,
    pub model_from_node: Mat4,
    /// Its vertices in the mesh that withy makes of the file.
    pub vertices: Range<usize>,
    /// The matrix of each joint of its skin; empty if it has none.
    joints: std::sync::Arc<[Mat4]>,
    morph_weights: Vec<f32>,
}

impl Document {
    /// Gives a file that is a mere library of meshes or nodes a scene that shows them.
    pub fn ensure_scene(&mut self) {
        if !list(&self.json["scenes"]).is_empty() {
            return;
        }
        if list(&self.json["nodes"]).is_empty() {
            self.json["nodes"] =
                (0..list(&self.json["meshes"]).len()).map(|mesh| json!({ "mesh": mesh })).collect();
        }
        let nodes = list(&self.json["nodes"]);
        let children: foldhash::HashSet<usize> =
            nodes.iter().flat_map(|node| list(&node["children"])).filter_map(index).collect();
        self.json["scenes"] = json!([{ "nodes": (0..nodes.len()).filter(|node| !children.contains(node)).collect::<Vec<_>>() }]);
    }

    /// The nodes of the scene in order, and the matrix of each node that is in it.
    fn node_matrices(&self) -> Result<(Vec<usize>, Vec<Option<Mat4>>)> {
        let (mut order, mut matrices) = (Vec::new(), vec![None; list(&self.json["nodes"]).len()]);
        let mut stack: Vec<_> = list(&self.json["scenes"][self.scene()]["nodes"])
            .iter()
            .rev()
            .map(|root| (root, Mat4::IDENTITY))
            .collect();
        while let Some((reference, above)) = stack.pop() {
            let (node, at) = (self.item("nodes", reference)?, index(reference).unwrap_or_default());
            let matrix = above * local_matrix(node);
            if matrices[at].replace(matrix).is_some() {
                return Err(Error::new("this node is its own ancestor, or has two parents")
                    .at(format_args!("nodes[{at}]")));
            }
            order.push(at);
            stack.extend(list(&node["children"]).iter().rev().map(|child| (child, matrix)));
        }
        Ok((order, matrices))
    }

    pub fn placed(&self) -> Result<Vec<Placed>> {
        let (order, matrices) = self.node_matrices()?;
        let (mut placed, mut vertices, mut corners) = (Vec::new(), 0usize, 0usize);
        for at in order {
            let node = &self.json["nodes"][at];
            let Some(mesh) = node.get("mesh").map(|mesh| self.item("meshes", mesh)).transpose()? else {
                continue;
            };
            let joints: std::sync::Arc<[Mat4]> =
                node.get("skin").map_or(Ok(Vec::new()), |skin| self.joint_matrices(skin, &matrices))?.into();
            let weights = list(node.get("weights").unwrap_or(&mesh["weights"]))
                .iter()
                .map(|weight| weight.as_f64().unwrap_or(0.0) as f32);
            for (nth, primitive) in list(&mesh["primitives"]).iter().enumerate() {
                let Some(positions) = primitive["attributes"]
                    .get("POSITION")
                    .filter(|_| (4..=6).contains(&index(&primitive["mode"]).unwrap_or(4)))
                else {
                    continue;
                };
                let start = vertices;
                vertices = vertices.saturating_add(self.count(positions)?);
                corners = corners.saturating_add(self.count(primitive.get("indices").unwrap_or(positions))?);
                check_count(vertices, "vertices")?;
                check_count(corners / 3, "triangles")?;
                if placed.len() >= 1 << 20 {
                    bail!("it places over a million primitives, which is the limit");
                }
                placed.push(Placed {
                    node: at,
                    nth,
                    primitive: primitive.clone(),
                    name: node["name"].as_str().or(mesh["name"].as_str()).unwrap_or_default().to_owned(),
                    model_from_node: matrices[at].unwrap_or_default(),
                    vertices: start..vertices,
                    joints: if primitive["attributes"].get("JOINTS_0").is_some() {
                        joints.clone()
                    } else {
                        [].into()
                    },
                    morph_weights: weights.clone().collect(),
                });
            }
        }
        Ok(placed)
    }

    fn joint_matrices(&self, skin: &Value, matrices: &[Option<Mat4>]) -> Result<Vec<Mat4>> {
        let skin = self.item("skins", skin)?;
        let inverses =
            skin.get("inverseBindMatrices").map_or(Ok(Vec::new()), |accessor| self.floats::<16>(accessor))?;
        let joint = |(nth, node): (usize, &Value)| {
            let own = local_matrix(self.item("nodes", node)?);
            Ok(matrices[index(node).unwrap_or_default()].unwrap_or(own)
                * inverses.get(nth).map_or(Mat4::IDENTITY, Mat4::from_cols_array))
        };
        list(&skin["joints"]).iter().enumerate().map(joint).collect()
    }
}

fn local_matrix(node: &Value) -> Mat4 {
    floats(&node["matrix"]).map(|matrix| Mat4::from_cols_array(&matrix)).unwrap_or_else(|| {
        Mat4::from_scale_rotation_translation(
            floats(&node["scale"]).map_or(Vec3::ONE, Vec3::from),
            floats(&node["rotation"]).map_or(Quat::IDENTITY, |rotation| {
                Quat::from_vec4(Vec4::from(rotation).normalize_or(Vec4::W))
            }),
            floats(&node["translation"]).map_or(Vec3::ZERO, Vec3::from),
        )
    })
}

/// The matrix that takes normals along with `matrix`, up to their length.
pub fn normal_matrix(matrix: Mat4) -> Mat3 {
    let Mat3 { x_axis: x, y_axis: y, z_axis: z } = Mat3::from_mat4(matrix);
    Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * x.dot(y.cross(z)).signum()
}

impl Placed {
    /// Whether its stored vertices are not where its node alone would put them.
    pub fn is_deformed(&self) -> bool {
        !self.joints.is_empty() || self.morph_weights.iter().any(|&weight| weight != 0.0)
    }

    pub fn is_mirrored(&self) -> bool {
        self.model_from_node.determinant() < 0.0
    }

    /// An attribute's values, if it has that attribute.
    pub fn attribute<const N: usize>(
        &self,
        document: &Document,
        name: &str,
    ) -> Result<Option<Vec<[f32; N]>>> {
        let Some(accessor) = self.primitive["attributes"].get(name) else { return Ok(None) };
        let mut values = document.floats::<N>(accessor)?;
        if values.len() != self.vertices.len() {
            return Err(Error::new(format_args!(
                "{name} has {} values for {} vertices",
                values.len(),
                self.vertices.len()
            ))
            .at(format_args!("accessors[{accessor}]")));
        }
        for (target, &weight) in
            list(&self.primitive["targets"]).iter().zip(&self.morph_weights).filter(|morph| *morph.1 != 0.0)
        {
            let changes =
                target.get(name).map_or(Ok(Vec::new()), |accessor| document.floats::<N>(accessor))?;
            values
                .iter_mut()
                .zip(changes)
                .for_each(|(value, change)| (0..N.min(3)).for_each(|i| value[i] += weight * change[i]));
        }
        Ok(Some(values))
    }

    /// The matrix that places each vertex. A skinned one ignores its own node.
    pub fn matrices(&self, document: &Document) -> Result<impl Fn(usize) -> Mat4 + use<>> {
        let mut blends =
            vec![(Mat4::ZERO, 0.0); if self.joints.is_empty() { 0 } else { self.vertices.len() }];
        for set in (0..).take_while(|_| !self.joints.is_empty()) {
            let (joints, weights) = (
                self.attribute::<4>(document, &format!("JOINTS_{set}"))?,
                self.attribute::<4>(document, &format!("WEIGHTS_{set}"))?,
            );
            let Some((joints, weights)) = joints.zip(weights) else { break };
            for (blend, (joints, weights)) in blends.iter_mut().zip(joints.into_iter().zip(weights)) {
                for (joint, weight) in joints.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0) {
                    let Some(&matrix) = self.joints.get(joint as usize) else {
                        bail!("a vertex names joint {joint}, which its skin does not have")
                    };
                    *blend = (blend.0 + matrix * weight, blend.1 + weight);
                }
            }
        }
        let own = self.model_from_node;
        Ok(move |vertex: usize| {
            blends.get(vertex).filter(|blend| blend.1 > 0.0).map_or(own, |&(sum, weight)| sum / weight)
        })
    }
}

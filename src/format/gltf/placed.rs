//! The triangle primitives of a glTF's scene, each where its nodes and skin put it.

use super::document::{Document, INSTANCING, doubles, float, index, list, take, take_extension};
use crate::error::bail;
use crate::format::limits::{MAX_INSTANCES, check_placed};
use crate::format::text::UniqueNames;
use crate::motion::own::Local;
use crate::{Error, Result};
use foldhash::HashMap;
use glam::{DMat3, DMat4, DQuat, DVec3, DVec4, Mat4};
use serde_json::{Value, json};
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

/// One primitive of one node.
pub struct Placed {
    pub node: usize,
    /// Its number in the node's mesh.
    pub nth: usize,
    pub primitive: Arc<Value>,
    /// The same for all primitives of a node, and for no other's.
    pub name: String,
    /// In doubles, as a survey's nodes are far from the origin.
    pub scene_from_node: DMat4,
    /// Its vertices in the mesh that withy makes of the file. Other primitives of its node may share them.
    pub vertices: Range<usize>,
    /// The matrix of each joint of its skin; empty if it has none.
    pub joints: Arc<[DMat4]>,
    pub morph_weights: Arc<[f32]>,
}

/// A node of the scene.
#[derive(Clone, Copy)]
pub struct Reached {
    pub node: usize,
    pub parent: Option<usize>,
}

/// How a primitive joins its vertices: 4 to 6 are triangles, a strip and a fan.
pub fn mode_of(primitive: &Value) -> usize {
    index(&primitive["mode"]).unwrap_or(4)
}

/// Whether a primitive has a surface, and is not points or lines.
pub fn is_surface(primitive: &Value) -> bool {
    primitive["attributes"].get("POSITION").is_some() && (4..=6).contains(&mode_of(primitive))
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

    /// Gives each GPU instance a node of its own.
    pub fn expand_instances(&mut self) -> Result<()> {
        for at in 0..list(&self.json["nodes"]).len() {
            let node = &mut self.json["nodes"][at];
            let Some(instancing) = take_extension(node, INSTANCING) else { continue };
            let Some(mesh) = take(node, "mesh") else { continue };
            let mut instances: Vec<Value> = Vec::new();
            for (attribute, key, width) in
                [("TRANSLATION", "translation", 3), ("ROTATION", "rotation", 4), ("SCALE", "scale", 3)]
            {
                let Some(accessor) = instancing["attributes"].get(attribute) else { continue };
                if self.count(accessor)?.saturating_add(list(&self.json["nodes"]).len()) > MAX_INSTANCES {
                    return Err(too_many().at(format_args!("nodes[{at}]")));
                }
                let values = self.floats::<4>(accessor)?;
                instances.resize(values.len().max(instances.len()), json!({ "mesh": mesh }));
                instances
                    .iter_mut()
                    .zip(values)
                    .for_each(|(instance, value)| instance[key] = json!(value[..width]));
            }
            instances.into_iter().for_each(|instance| _ = self.push_node(Some(at), instance));
        }
        self.forget_extension(INSTANCING);
        Ok(())
    }

    /// The nodes of the scene in order, and the matrix of each node that is in it.
    pub fn node_matrices(&self) -> Result<(Vec<Reached>, Vec<Option<DMat4>>)> {
        let mut order = Vec::new();
        let mut matrices: Vec<Option<DMat4>> = vec![None; list(&self.json["nodes"]).len()];
        let roots = list(&self.json["scenes"][self.scene()]["nodes"]);
        let mut stack: Vec<(&Value, Option<usize>)> = roots.iter().rev().map(|root| (root, None)).collect();
        while let Some((reference, parent)) = stack.pop() {
            let node = self.item("nodes", reference)?;
            let at = index(reference).unwrap_or_default();
            let above = parent.and_then(|parent| matrices[parent]).unwrap_or_default();
            if matrices[at].replace(above * local_matrix(node)).is_some() {
                return Err(Error::new("this node is its own ancestor, or has two parents")
                    .at(format_args!("nodes[{at}]")));
            }
            order.push(Reached { node: at, parent });
            stack.extend(list(&node["children"]).iter().rev().map(|child| (child, Some(at))));
        }
        Ok((order, matrices))
    }

    /// The name of each node, which all have meshes. Unnamed copies of a mesh under one parent share one.
    fn part_names(&self, nodes: &[Reached]) -> Vec<String> {
        let mut unique = UniqueNames::default();
        let mut shared = HashMap::default();
        let fallback = if nodes.len() > 1 { "part" } else { "" };
        let name_of =
            |item: &'_ Value| item["name"].as_str().filter(|name| !name.is_empty()).map(str::to_owned);
        let name = |&Reached { node, parent }: &Reached| {
            let node = &self.json["nodes"][node];
            if let Some(own) = name_of(node) {
                return unique.take(&own);
            }
            let of_mesh = || name_of(self.item("meshes", &node["mesh"]).ok()?);
            let inherited =
                || of_mesh().or_else(|| name_of(&self.json["nodes"][parent?])).unwrap_or(fallback.into());
            shared.entry((parent, index(&node["mesh"]))).or_insert_with(|| unique.take(&inherited())).clone()
        };
        nodes.iter().map(name).collect()
    }

    /// See [`crate::scene::Source::is_read_by_primitive`].
    pub fn placed(&self, by_primitive: bool) -> Result<Vec<Placed>> {
        let (mut nodes, matrices) = self.node_matrices()?;
        nodes.retain(|reached| self.json["nodes"][reached.node].get("mesh").is_some());
        let mut layouts: HashMap<Option<usize>, Layout> = HashMap::default();
        let mut skins: HashMap<Option<usize>, Arc<[DMat4]>> = HashMap::from_iter([(None, [].into())]);
        let mut placed = Vec::new();
        let mut vertices = 0;
        let mut triangles = 0;
        for (Reached { node: at, .. }, name) in nodes.iter().copied().zip(self.part_names(&nodes)) {
            let node = &self.json["nodes"][at];
            let mesh = self.item("meshes", &node["mesh"])?;
            let layout = match layouts.entry(index(&node["mesh"])) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.layout(mesh, by_primitive)?),
            };
            let joints = match skins.entry(index(&node["skin"])) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.joint_matrices(&node["skin"], &matrices)?.into()),
            };
            let morph_weights = node.get("weights").map_or_else(|| layout.morph_weights.clone(), weights_of);
            if placed.len() + layout.primitives.len() > MAX_INSTANCES {
                return Err(too_many());
            }
            placed.extend(layout.primitives.iter().map(|own| Placed {
                node: at,
                nth: own.nth,
                primitive: own.json.clone(),
                name: name.clone(),
                scene_from_node: matrices[at].unwrap_or_default(),
                vertices: vertices + own.vertices.start..vertices + own.vertices.end,
                joints: if own.json["attributes"].get("JOINTS_0").is_some() {
                    joints.clone()
                } else {
                    Arc::default()
                },
                morph_weights: morph_weights.clone(),
            }));
            vertices += layout.vertices;
            triangles += layout.triangles;
            check_placed(vertices, "vertices", self.size)?;
            check_placed(triangles, "triangles", self.size)?;
        }
        Ok(placed)
    }

    /// How many triangles a primitive can have, by what its accessors state.
    pub fn most_triangles(&self, primitive: &Value) -> Result<usize> {
        let corners = self.count(primitive.get("indices").unwrap_or(&primitive["attributes"]["POSITION"]))?;
        Ok(if mode_of(primitive) == 4 { corners / 3 } else { corners })
    }

    fn layout(&self, mesh: &Value, by_primitive: bool) -> Result<Layout> {
        let mut layout = Layout { morph_weights: weights_of(&mesh["weights"]), ..Layout::default() };
        let mut starts = HashMap::default();
        for (nth, primitive) in
            list(&mesh["primitives"]).iter().enumerate().filter(|(_, own)| is_surface(own))
        {
            let count = self.count(&primitive["attributes"]["POSITION"])?;
            let triangles = self.most_triangles(primitive)?;
            check_placed(count.saturating_add(layout.vertices), "vertices", self.size)?;
            check_placed(triangles.saturating_add(layout.triangles), "triangles", self.size)?;
            let key = (&primitive["attributes"], &primitive["targets"], by_primitive.then_some(nth));
            let start = *starts.entry(key).or_insert(layout.vertices);
            layout.vertices = layout.vertices.max(start + count);
            layout.triangles += triangles;
            layout.primitives.push(Primitive {
                nth,
                json: Arc::new(primitive.clone()),
                vertices: start..start + count,
            });
        }
        Ok(layout)
    }

    fn joint_matrices(&self, skin: &Value, matrices: &[Option<DMat4>]) -> Result<Vec<DMat4>> {
        let skin = self.item("skins", skin)?;
        let inverses =
            skin.get("inverseBindMatrices").map_or(Ok(Vec::new()), |accessor| self.floats::<16>(accessor))?;
        let joint = |(nth, node): (usize, &Value)| {
            let own = local_matrix(self.item("nodes", node)?);
            Ok(matrices[index(node).unwrap_or_default()].unwrap_or(own)
                * inverses.get(nth).map_or(Mat4::IDENTITY, Mat4::from_cols_array).as_dmat4())
        };
        list(&skin["joints"]).iter().enumerate().map(joint).collect()
    }
}

/// What each node that has a mesh adds.
#[derive(Default)]
struct Layout {
    primitives: Vec<Primitive>,
    morph_weights: Arc<[f32]>,
    vertices: usize,
    triangles: usize,
}

struct Primitive {
    nth: usize,
    json: Arc<Value>,
    vertices: Range<usize>,
}

fn too_many() -> Error {
    Error::new("it places over a million primitives, which is the limit")
}

fn weights_of(weights: &Value) -> Arc<[f32]> {
    list(weights).iter().map(|weight| float(weight).unwrap_or(0.0)).collect()
}

pub fn stated_matrix(node: &Value) -> Option<DMat4> {
    doubles(&node["matrix"]).map(|matrix| DMat4::from_cols_array(&matrix))
}

/// The transform of a node that has no matrix.
pub fn stated_parts(node: &Value) -> Local {
    Local {
        translation: doubles(&node["translation"]).map_or(DVec3::ZERO, DVec3::from),
        rotation: DQuat::from_vec4(
            doubles(&node["rotation"]).map_or(DVec4::W, DVec4::from).normalize_or(DVec4::W),
        ),
        scale: doubles(&node["scale"]).map_or(DVec3::ONE, DVec3::from),
    }
}

fn local_matrix(node: &Value) -> DMat4 {
    stated_matrix(node).unwrap_or_else(|| {
        let Local { translation, rotation, scale } = stated_parts(node);
        DMat4::from_scale_rotation_translation(scale, rotation, translation)
    })
}

/// The matrix that takes normals along with `matrix`, up to their length.
#[inline]
pub fn normal_matrix(matrix: DMat4) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = DMat3::from_mat4(matrix);
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * x.dot(y.cross(z)).signum()
}

impl Placed {
    /// Whether its stored vertices are not where its node alone would put them.
    pub fn is_deformed(&self) -> bool {
        !self.joints.is_empty() || self.morph_weights.iter().any(|&weight| weight != 0.0)
    }

    pub fn is_mirrored(&self) -> bool {
        self.scene_from_node.determinant() < 0.0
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
            list(&self.primitive["targets"]).iter().zip(&*self.morph_weights).filter(|morph| *morph.1 != 0.0)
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

    /// Visits each weight above zero, with its vertex and its joint's place in the skin.
    pub fn each_weight(&self, document: &Document, mut visit: impl FnMut(usize, usize, f32)) -> Result<()> {
        for set in (0..).take_while(|_| !self.joints.is_empty()) {
            let joints = self.attribute::<4>(document, &format!("JOINTS_{set}"))?;
            let weights = self.attribute::<4>(document, &format!("WEIGHTS_{set}"))?;
            let Some((joints, weights)) = joints.zip(weights) else { break };
            for (vertex, (joints, weights)) in joints.into_iter().zip(weights).enumerate() {
                for (joint, weight) in joints.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0) {
                    if joint as usize >= self.joints.len() {
                        bail!("a vertex names joint {joint}, which its skin does not have");
                    }
                    visit(vertex, joint as usize, weight);
                }
            }
        }
        Ok(())
    }

    /// The matrix that places each vertex. A skinned one ignores its own node.
    pub fn matrices(&self, document: &Document) -> Result<impl Fn(usize) -> DMat4 + use<>> {
        let mut blends =
            vec![(DMat4::ZERO, 0.0); if self.joints.is_empty() { 0 } else { self.vertices.len() }];
        self.each_weight(document, |vertex, joint, weight| {
            let (sum, total) = &mut blends[vertex];
            *sum += self.joints[joint] * f64::from(weight);
            *total += f64::from(weight);
        })?;
        let own = self.scene_from_node;
        Ok(move |vertex: usize| {
            blends.get(vertex).filter(|blend| blend.1 > 0.0).map_or(own, |&(sum, weight)| sum / weight)
        })
    }
}

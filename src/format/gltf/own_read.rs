//! A glTF's own rig: its nodes, which of them move each vertex, and its morph targets.

use super::document::{Document, index, list};
use super::own_clips;
use super::placed::{Placed, normal_matrix, stated_matrix, stated_parts};
use super::rewrite::reopened;
use crate::format::limits::check_placed;
use crate::format::text::UniqueNames;
use crate::motion::own::{Local, MorphLink, Node, NodeTree, NodeWeight, RigParts};
use crate::rig::{Morph, MorphChange, Skin};
use crate::scene::Model;
use crate::{Error, Result};
use glam::{DAffine3, DVec3, Vec3};
use serde_json::Value;

/// The warning for a rig that cannot be used.
pub fn unusable_rig(error: &Error) -> String {
    format!("its own rig is not used, and stays as it is in saves: {error}")
}

/// Those of a model whose mesh was read before.
pub fn rig_parts_of(model: &Model) -> Result<RigParts> {
    let document = reopened(model)?;
    let parts = document.rig_parts(&document.placed(false)?, model.origin, &mut Vec::new())?;
    parts.ok_or_else(|| Error::new("its file has no rig"))
}

fn rest_of(node: &Value) -> Local {
    match stated_matrix(node) {
        Some(matrix) => Local::nearest(DAffine3::from_mat4(matrix), DVec3::ONE),
        None => stated_parts(node),
    }
}

impl Document {
    /// Its nodes and clips, if it has no mesh.
    pub fn bones_alone(&self, warnings: &mut Vec<String>) -> Result<Option<NodeTree>> {
        self.placed(false)?.is_empty().then(|| self.node_tree(DVec3::ZERO, warnings)).transpose()
    }

    fn node_tree(&self, origin: DVec3, warnings: &mut Vec<String>) -> Result<NodeTree> {
        let node = |node: &Value| Node {
            name: node["name"].as_str().unwrap_or_default().into(),
            parent: None,
            rest: rest_of(node),
        };
        let mut nodes: Vec<Node> = list(&self.json["nodes"]).iter().map(node).collect();
        let reached = self.node_matrices()?.0;
        reached.iter().for_each(|reached| nodes[reached.node].parent = reached.parent);
        let order = reached.iter().map(|reached| reached.node).collect();
        Ok(NodeTree { nodes, order, origin, clips: own_clips::read(self, warnings) })
    }

    /// None if nothing in it can move. `origin` is what was taken off the mesh's coordinates.
    pub fn rig_parts(
        &self,
        placed: &[Placed],
        origin: DVec3,
        warnings: &mut Vec<String>,
    ) -> Result<Option<RigParts>> {
        let can_deform =
            |placed: &Placed| !placed.joints.is_empty() || !list(&placed.primitive["targets"]).is_empty();
        if list(&self.json["animations"]).is_empty() && !placed.iter().any(can_deform) {
            return Ok(None);
        }
        let tree = self.node_tree(origin, warnings)?;
        let mut reader = Reader {
            document: self,
            movers: self.movers(&tree),
            parts: RigParts { tree, ..RigParts::default() },
            names: UniqueNames::default(),
            morph_changes: 0,
        };
        for placed in placed {
            if placed.vertices.start == reader.parts.weights.vertex_count() {
                reader.add_weights(placed)?;
                reader.add_morphs(placed)?;
            }
        }
        let moves = placed.iter().any(|placed| can_deform(placed) || reader.movers[placed.node].is_some());
        Ok(moves.then_some(reader.parts))
    }

    /// For each node, the nearest at or above it that is a joint or that a clip moves.
    fn movers(&self, tree: &NodeTree) -> Vec<Option<u32>> {
        let mut can_move = tree.animated();
        for joint in list(&self.json["skins"]).iter().flat_map(|skin| list(&skin["joints"])).filter_map(index)
        {
            can_move.get_mut(joint).into_iter().for_each(|can_move| *can_move = true);
        }
        let mut movers = vec![None; tree.nodes.len()];
        for &node in &tree.order {
            movers[node] = if can_move[node] {
                Some(node as u32)
            } else {
                tree.nodes[node].parent.and_then(|parent| movers[parent])
            };
        }
        movers
    }
}

struct Reader<'a> {
    document: &'a Document,
    movers: Vec<Option<u32>>,
    parts: RigParts,
    names: UniqueNames,
    morph_changes: usize,
}

/// A vertex's heaviest joints, each by its place in the skin and with its weight.
#[derive(Clone, Copy, Default)]
struct Heaviest([(u32, f32); Skin::MOST_INFLUENCES]);

impl Heaviest {
    fn add(&mut self, joint: u32, weight: f32) {
        if let Some(known) = self.0.iter_mut().find(|known| known.0 == joint && known.1 > 0.0) {
            known.1 += weight;
        } else if let Some(lightest) =
            self.0.iter_mut().min_by(|a, b| a.1.total_cmp(&b.1)).filter(|own| own.1 < weight)
        {
            *lightest = (joint, weight);
        }
    }

    /// With weights that sum to 1.
    fn shares(&self) -> impl Iterator<Item = (usize, f32)> {
        let total: f32 = self.0.iter().map(|own| own.1).sum();
        self.0.iter().filter(|own| own.1 > 0.0).map(move |&(joint, weight)| (joint as usize, weight / total))
    }
}

impl Reader<'_> {
    fn add_weights(&mut self, placed: &Placed) -> Result<()> {
        /// A displacement under this share of the way from the origin is only rounding.
        const ROUNDING: f64 = 1e-5;
        let document = self.document;
        let rigid = NodeWeight { node: self.movers[placed.node], weight: 1.0, displacement: Vec3::ZERO };
        if placed.joints.is_empty() {
            placed.vertices.clone().for_each(|_| self.parts.weights.push([rigid], false));
            return Ok(());
        }
        let skin = document.item("skins", &document.json["nodes"][placed.node]["skin"])?;
        let nodes: Vec<Option<u32>> =
            list(&skin["joints"]).iter().map(|joint| self.movers[index(joint)?]).collect();
        let mut lists = vec![Heaviest::default(); placed.vertices.len()];
        placed.each_weight(document, |vertex, joint, weight| lists[vertex].add(joint as u32, weight))?;
        for (list, position) in
            lists.iter().zip(placed.attribute::<3>(document, "POSITION")?.unwrap_or_default())
        {
            // A file may rest in another pose than it was bound in. Then each bone puts the vertex elsewhere.
            let place = |joint: usize| placed.joints[joint].transform_point3(Vec3::from(position).into());
            let blended: DVec3 = list.shares().map(|(joint, weight)| place(joint) * f64::from(weight)).sum();
            let rounding = ROUNDING * blended.distance(self.parts.tree.origin);
            let weight = |(joint, weight): (usize, f32)| {
                let displacement = Some(place(joint) - blended).filter(|way| way.length() > rounding);
                NodeWeight {
                    node: nodes[joint],
                    weight,
                    displacement: displacement.unwrap_or_default().as_vec3(),
                }
            };
            match list.shares().next() {
                Some(_) => self.parts.weights.push(list.shares().map(weight), true),
                None => self.parts.weights.push([rigid], false),
            }
        }
        Ok(())
    }

    fn add_morphs(&mut self, placed: &Placed) -> Result<()> {
        let (document, targets) = (self.document, list(&placed.primitive["targets"]));
        if targets.is_empty() {
            return Ok(());
        }
        self.morph_changes =
            self.morph_changes.saturating_add(targets.len().saturating_mul(placed.vertices.len()));
        check_placed(self.morph_changes, "morphed vertices", document.size)?;
        let matrix = placed.matrices(document)?;
        let normals = placed.attribute::<3>(document, "NORMAL")?.unwrap_or_default();
        for (nth, target) in targets.iter().enumerate() {
            let changes = |name: &str| {
                target.get(name).map_or(Ok(Vec::new()), |accessor| document.floats::<3>(accessor))
            };
            let (moves, turns) = (changes("POSITION")?, changes("NORMAL")?);
            let change = |vertex: usize| {
                let at = |values: &[[f32; 3]]| {
                    values.get(vertex).map_or(DVec3::ZERO, |&value| Vec3::from(value).into())
                };
                let (position, normal) =
                    Some((at(&moves), at(&turns))).filter(|both| *both != Default::default())?;
                let turn = normal_matrix(matrix(vertex));
                let change = MorphChange {
                    vertex: (placed.vertices.start + vertex) as u32,
                    position: matrix(vertex).transform_vector3(position).as_vec3(),
                    normal: (turn * normal * (turn * at(&normals)).length_recip()).as_vec3(),
                };
                let normal = if change.normal.is_finite() { change.normal } else { Vec3::ZERO };
                change.position.is_finite().then_some(MorphChange { normal, ..change })
            };
            let number = self.morph_number(placed, nth)?;
            self.parts.morphs[number].changes.extend((0..placed.vertices.len()).filter_map(change));
        }
        Ok(())
    }

    /// The primitives of a node share their morphs.
    fn morph_number(&mut self, placed: &Placed, target: usize) -> Result<usize> {
        let mesh = self.document.item("meshes", &self.document.json["nodes"][placed.node]["mesh"])?;
        let RigParts { morphs, morph_links, .. } = &mut self.parts;
        let link = morph_links.entry((placed.node, target)).or_insert_with(|| {
            let own = mesh["extras"]["targetNames"][target].as_str().filter(|name| !name.is_empty());
            let name = self.names.take(&own.map_or(format!("morph {}", target + 1), String::from));
            let rest = placed.morph_weights.get(target).copied().unwrap_or(0.0);
            morphs.push(Morph { name, rest, changes: Vec::new() });
            MorphLink { number: morphs.len() - 1, rest }
        });
        Ok(link.number)
    }
}

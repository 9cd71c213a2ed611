//! Saving a source with its own rig. Its skins and weights stay as they are, and so does each clip that the user
//! has left alone. The pose goes into its nodes, and other clips become tracks on those.

use super::accessor::{F32, VERTEX_DATA};
use super::channels::{Baked, ClipWriter, each_playing, set_transform};
use super::document::{Document, index, list, members, take};
use super::placed::{Placed, normal_matrix};
use super::write::Writer;
use crate::Result;
use crate::motion::OwnRig;
use crate::motion::own::{Follower, Local, MorphLink, NodeClip, NodeTree, Property};
use crate::rig::{Pose, Rig};
use crate::scene::Object;
use foldhash::{HashMap, HashSet};
use glam::Vec3;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::Arc;

impl Writer<'_> {
    pub(super) fn update_own_rig(
        &mut self,
        own: &OwnRig,
        object: &Object,
        rig: &Arc<Rig>,
        placed: &[Placed],
    ) -> Result<()> {
        if !object.pose.pulls.is_empty() {
            write_pulls(&mut self.document, object, rig, placed)?;
        }
        let nodes = Nodes::new(&own.follower, object.still_pose());
        nodes.write_still(&mut self.document);
        mend_skeleton_roots(&mut self.document, &own.follower.tree);
        let old = take(&mut self.document.json, "animations").unwrap_or_default();
        for playing in each_playing(object) {
            let clip = &playing.animation;
            let written = match clip.own().map(|own| own.clip()) {
                Some(own) if clip.keys.is_empty() => {
                    nodes.kept(&mut self.document, own, &old[own.number], &clip.name)
                }
                own => nodes.baked(&mut self.document, &playing, own.map(|own| &old[own.number])),
            };
            if written.get("channels").is_some() {
                self.document.push("animations", written);
            }
        }
        // Those that withy does not play, such as of a light's colour.
        let played: HashSet<usize> = own.follower.tree.clips.iter().map(|clip| clip.number).collect();
        for (_, clip) in list(&old).iter().enumerate().filter(|(number, _)| !played.contains(number)) {
            self.document.push("animations", clip.clone());
        }
        Ok(())
    }
}

/// A file's nodes, as it had them and as it gets them.
struct Nodes<'a> {
    follower: &'a Follower,
    pose: Pose,
    rest: Vec<Local>,
    still: Vec<Local>,
    /// For each node that has morph targets, those in order.
    morphed: BTreeMap<usize, Vec<MorphLink>>,
    /// What any of the file's own clips change.
    animated: HashSet<(usize, Property)>,
}

fn weights_in<'a>(pose: &'a Pose, links: &'a [MorphLink]) -> impl Iterator<Item = f32> {
    links.iter().map(|link| link.rest + pose.morphs.get(&link.number).unwrap_or(&0.0))
}

fn is_morphed(pose: &Pose, links: &[MorphLink]) -> bool {
    links.iter().any(|link| pose.morphs.contains_key(&link.number))
}

impl<'a> Nodes<'a> {
    fn new(follower: &'a Follower, pose: Pose) -> Self {
        let rest = follower.tree.rest();
        let mut morphed: BTreeMap<usize, Vec<MorphLink>> = BTreeMap::new();
        for ((node, _), &link) in follower.morphs.iter().collect::<BTreeMap<_, _>>() {
            morphed.entry(*node).or_default().push(link);
        }
        let tracks = follower.tree.clips.iter().flat_map(|clip| &clip.tracks);
        let animated = tracks.map(|track| (track.node, track.property)).collect();
        Self { still: follower.locals(&pose, rest.clone()), follower, pose, rest, morphed, animated }
    }

    fn write_still(&self, document: &mut Document) {
        for node in (0..self.rest.len()).filter(|&node| self.still[node] != self.rest[node]) {
            set_transform(&mut document.json["nodes"][node], self.still[node]);
        }
        for (&node, links) in self.morphed.iter().filter(|(_, links)| is_morphed(&self.pose, links)) {
            document.json["nodes"][node]["weights"] = weights_in(&self.pose, links).collect();
        }
    }

    /// One of the file's clips. What it left at rest and is now posed gets a channel that holds it at rest.
    fn kept(&self, document: &mut Document, own: &NodeClip, old: &Value, name: &str) -> Value {
        let mut written = old.clone();
        if name != own.name {
            written["name"] = name.into();
        }
        let moved: HashSet<(usize, Property)> =
            own.tracks.iter().map(|track| (track.node, track.property)).collect();
        let mut clip = ClipWriter::new(document, &mut written);
        for (node, (rest, still)) in self.rest.iter().zip(&self.still).enumerate() {
            for property in Property::OF_TRANSFORM {
                if rest.part(property) != still.part(property) && !moved.contains(&(node, property)) {
                    clip.add(node, property, &[0.0], &[rest.part(property)]);
                }
            }
        }
        for (&node, links) in &self.morphed {
            if is_morphed(&self.pose, links) && !moved.contains(&(node, Property::Morph(0))) {
                clip.add_weights(node, &[0.0], &links.iter().map(|link| link.rest).collect::<Vec<f32>>());
            }
        }
        written
    }

    /// The clip that an object shows, frame by frame. `old` is the file's animation that it adds keys to.
    fn baked(&self, document: &mut Document, playing: &Object, old: Option<&Value>) -> Value {
        let tree = &self.follower.tree;
        let own = playing.animation.own().map(|own| own.clip());
        let under = |seconds: f32| own.map_or_else(|| self.rest.clone(), |own| tree.sample(own, seconds));
        let baked = Baked::new(playing, |pose, seconds| self.follower.locals(pose, under(seconds)));
        // An engine leaves a bone as the last clip had it, unless this one has a channel too.
        let is_needed = |&(node, property): &(usize, Property)| {
            baked.leaves(node, property, self.still[node]) || self.animated.contains(&(node, property))
        };
        let all = tree.order.iter().flat_map(|&node| Property::OF_TRANSFORM.map(|property| (node, property)));
        let mut needed: Vec<(usize, Property)> = all.filter(is_needed).collect();
        needed
            .extend(tree.order.first().filter(|_| needed.is_empty()).map(|&node| (node, Property::Rotation)));
        for &(node, _) in &needed {
            if document.json["nodes"][node].get("matrix").is_some() {
                set_transform(&mut document.json["nodes"][node], self.still[node]);
            }
        }

        let mut written = json!({ "name": playing.animation.title() });
        let others = old
            .into_iter()
            .flat_map(|old| list(&old["channels"]))
            .filter(|own| index(&own["target"]["node"]).is_none());
        if let Some((old, others)) =
            old.zip(Some(others.cloned().collect::<Vec<Value>>())).filter(|both| !both.1.is_empty())
        {
            written["samplers"] = old["samplers"].clone();
            written["channels"] = others.into();
        }
        let mut clip = ClipWriter::new(document, &mut written);
        needed.into_iter().for_each(|(node, property)| baked.write(&mut clip, node, node, property));
        let morphs = |&seconds: &f32| Pose { morphs: playing.pose_at(seconds).morphs, ..Pose::default() };
        let poses: Vec<Pose> = baked.times.iter().filter(|_| !self.morphed.is_empty()).map(morphs).collect();
        for (&node, links) in &self.morphed {
            if poses.iter().chain([&self.pose]).any(|pose| is_morphed(pose, links)) {
                clip.add_weights(
                    node,
                    &baked.times,
                    &poses.iter().flat_map(|pose| weights_in(pose, links)).collect::<Vec<f32>>(),
                );
            }
        }
        written
    }
}

/// Exporters name a skin's root that not all of its joints hang on, which glTF forbids. It needs none.
fn mend_skeleton_roots(document: &mut Document, tree: &NodeTree) {
    for skin in members(&mut document.json, "/skins") {
        let Some(root) = index(&skin["skeleton"]) else { continue };
        let hangs_on_it = |joint: usize| {
            std::iter::successors(Some(joint), |&node| tree.nodes.get(node)?.parent).any(|node| node == root)
        };
        if !list(&skin["joints"]).iter().filter_map(index).all(hangs_on_it) {
            take(skin, "skeleton");
        }
    }
}

/// Moves the stored vertices, so that at rest they lie where the pulls have them.
fn write_pulls(document: &mut Document, object: &Object, rig: &Arc<Rig>, placed: &[Placed]) -> Result<()> {
    let pulled = rig.posed(&Pose { pulls: object.pose.pulls.clone(), ..Pose::default() });
    let is_pulled = |placed: &Placed| {
        pulled.positions[placed.vertices.clone()] != rig.mesh.positions[placed.vertices.clone()]
    };
    for of_node in placed.chunk_by(|a, b| a.node == b.node).filter(|of_node| of_node.iter().any(is_pulled)) {
        let mut mesh = document.item("meshes", &document.json["nodes"][of_node[0].node]["mesh"])?.clone();
        let mut written: HashMap<(usize, &str), usize> = HashMap::default();
        for placed in of_node.iter().filter(|placed| is_pulled(placed)) {
            let matrix = placed.matrices(document)?;
            let first = placed.vertices.start;
            for name in ["POSITION", "NORMAL"] {
                let Some(old) = placed.primitive["attributes"].get(name) else { continue };
                let moved = |(nth, stored): (usize, [f32; 3])| {
                    let (stored, back) = (Vec3::from(stored), matrix(nth).inverse());
                    let way = pulled.positions[first + nth] - rig.mesh.positions[first + nth];
                    let new = match name {
                        "POSITION" => stored + back.transform_vector3(way.into()).as_vec3(),
                        _ => (normal_matrix(back) * pulled.normals[first + nth].as_dvec3())
                            .normalize()
                            .as_vec3(),
                    };
                    if way == Vec3::ZERO || !new.is_finite() { stored } else { new }
                };
                let values: Vec<Vec3> =
                    document.floats::<3>(old)?.into_iter().enumerate().map(moved).collect();
                let accessor = written.entry((first, name)).or_insert_with(|| match name {
                    "POSITION" => document.push_positions(&values),
                    _ => document.push_accessor(&values, F32, "VEC3", VERTEX_DATA),
                });
                mesh["primitives"][placed.nth]["attributes"][name] = (*accessor).into();
            }
        }
        document.json["nodes"][of_node[0].node]["mesh"] = document.push("meshes", mesh).into();
    }
    Ok(())
}

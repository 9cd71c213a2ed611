//! From a file's nodes to limbs: by the shape of the tree first, and by names second.
//!
//! | File | Finds |
//! |---|---|
//! | `bones` | The nodes that move flesh. Helpers are dropped, and loose feet go on their legs |
//! | `sides` | Pairs, legs, up and left |
//! | `trunk`, `legless` | Forward; the pelvis, spine, neck and tail |
//! | `limbs` | The joints of legs, arms and fingers |
//!
//! Those get the names that found limbs have. Each bone that is left becomes a minor limb, under its own name.

mod bones;
mod legless;
mod limbs;
mod names;
mod sides;
mod trunk;

pub(super) use names::Words;

use super::own::NodeTree;
use crate::Result;
use crate::error::bail;
use crate::mesh::Bounds;
use crate::rig::{Body, LimbId, MAX_JOINTS, MAX_LIMBS, OwnBones, OwnLimb, Role, Skeleton};
use bones::Bones;
use glam::{DVec4, Vec3};
use limbs::Limbs;
use sides::Sides;
use trunk::Trunk;

/// The most nodes that may move a mesh, with those that they hang on.
const MOST_BONES: usize = 4096;

/// The skin that one node moves.
#[derive(Clone, Copy, Default)]
pub struct Flesh {
    /// The weighted sum of its vertices, with the sum of the weights.
    sum: DVec4,
    is_body: bool,
    moves_any: bool,
}

impl Flesh {
    /// For a bone of a file that has no mesh.
    pub const UNSEEN: Self = Self { sum: DVec4::ZERO, is_body: true, moves_any: true };

    /// Adds a vertex, which may be of the body or of a prop.
    pub fn add(&mut self, position: Vec3, weight: f32, is_body: bool) {
        if is_body && !self.is_body {
            self.sum = DVec4::ZERO;
        }
        if is_body || !self.is_body {
            self.sum += position.as_dvec3().extend(1.0) * f64::from(weight * weight);
        }
        self.is_body |= is_body;
        self.moves_any = true;
    }

    fn moves_any(&self) -> bool {
        self.moves_any
    }

    fn is_body(&self) -> bool {
        self.is_body
    }

    fn mass(&self) -> f32 {
        self.sum.w as f32
    }

    fn center(&self) -> Option<Vec3> {
        (self.sum.w > 0.0).then(|| (self.sum.truncate() / self.sum.w).as_vec3())
    }
}

/// Nodes that hang on each other, and make one limb.
struct Chain {
    name: String,
    nodes: Vec<usize>,
    tip: Vec3,
    is_minor: bool,
}

impl Chain {
    fn new(name: &str, nodes: Vec<usize>, tip: Vec3) -> Self {
        Self { name: name.into(), nodes, tip, is_minor: false }
    }
}

/// The limbs of the nodes that have `flesh`. What is within `unmoved`, no node moves.
pub fn skeleton(tree: &NodeTree, flesh: &[Flesh], unmoved: Bounds) -> Result<Skeleton> {
    let mut depths = vec![0; flesh.len()];
    tree.order
        .iter()
        .for_each(|&node| depths[node] = tree.nodes[node].parent.map_or(1, |parent| depths[parent] + 1));
    let moving = || (0..flesh.len()).filter(|&node| flesh[node].moves_any);
    if moving().count().max(moving().map(|node| depths[node]).max().unwrap_or(0)) > MOST_BONES {
        bail!("its bones are more than the limit of {MOST_BONES}");
    }
    let bones = Bones::new(tree, flesh);
    let (body, pelvis, mut chains) = match legged(&bones).or_else(|| legless::read(&bones)) {
        Some((body, pelvis, chains)) => (Some(body), Some(pelvis), chains),
        None => (None, None, Vec::new()),
    };
    let mut is_taken = vec![false; flesh.len()];
    let is_sound = |chain: &Chain| {
        chain.nodes.len() < MAX_JOINTS
            && chain.nodes.iter().all(|&node| !std::mem::replace(&mut is_taken[node], true))
    };
    chains.retain(is_sound);
    chains.extend(minor_chains(tree, &bones, &chains, pelvis));
    if chains.len() >= MAX_LIMBS {
        bail!("its bones make more limbs than the limit of {MAX_LIMBS}");
    }
    let (mut skeleton, own) = assembled(&bones, &chains, pelvis);
    if !unmoved.is_empty() && !chains.is_empty() {
        let base =
            skeleton.add_limb("base", vec![unmoved.center(), unmoved.center() + Vec3::Y * 0.1 * bones.size]);
        skeleton.limb_mut(base).into_iter().for_each(|base| base.parent = Some(LimbId::FLOOR));
    }
    let skeleton = Skeleton { body, own: Some(own), ..skeleton };
    skeleton.check_apart_from_mesh().map(|()| skeleton)
}

fn legged(bones: &Bones) -> Option<(Body, usize, Vec<Chain>)> {
    let sides = Sides::of(bones)?;
    let trunk = Trunk::of(bones, &sides)?;
    let limbs = Limbs { bones, sides: &sides, body: trunk.body };
    let (arms, legs) = (limbs.arms(), limbs.legs());
    let shoulders = arms.first().or(legs.first().filter(|_| legs.len() > 2)).map(|limb| limb.nodes[0]);
    let mut chains = trunk.chains(bones, &sides, shoulders);
    chains.extend(legs.into_iter().chain(arms));
    Some((trunk.body, trunk.pelvis, chains))
}

/// Chains for the nodes that move flesh and are in none of `taken`. The pelvis gets one of its own.
fn minor_chains(tree: &NodeTree, bones: &Bones, taken: &[Chain], pelvis: Option<usize>) -> Vec<Chain> {
    let mut is_free: Vec<bool> = bones.flesh.iter().map(Flesh::moves_any).collect();
    pelvis.into_iter().for_each(|pelvis| is_free[pelvis] = true);
    taken.iter().flat_map(|chain| &chain.nodes).for_each(|&node| is_free[node] = false);
    let mut chains = Vec::new();
    for &first in &bones.order {
        let is_next = |node: usize, child: usize| {
            is_free[child]
                && ![node, child].map(Some).contains(&pelvis)
                && bones.are_apart(bones.places[node], bones.places[child])
        };
        let next =
            |&node: &usize| bones.children[node].first().copied().filter(|&child| is_next(node, child));
        let nodes: Vec<usize> = std::iter::successors(Some(first).filter(|_| is_free[first]), next)
            .take(MAX_JOINTS - 1)
            .collect();
        let Some(&last) = nodes.last() else { continue };
        nodes.iter().for_each(|&node| is_free[node] = false);
        let name = Some(tree.nodes[first].name.clone())
            .filter(|name| !name.is_empty())
            .unwrap_or(format!("bone {first}"));
        chains.push(Chain { name, nodes, tip: bones.tail_of(last), is_minor: true });
    }
    chains
}

/// Each limb hangs on the nearest bone above it, and those on the pelvis hang on the root.
fn assembled(bones: &Bones, chains: &[Chain], pelvis: Option<usize>) -> (Skeleton, OwnBones) {
    let mut skeleton = Skeleton::default();
    let mut bone_of = vec![None; bones.places.len()];
    for chain in chains {
        let mut joints: Vec<Vec3> = chain.nodes.iter().map(|&node| bones.places[node]).collect();
        let last = chain.nodes[chain.nodes.len() - 1];
        joints.push(if bones.are_apart(chain.tip, bones.places[last]) {
            chain.tip
        } else {
            bones.tail_of(last)
        });
        let id = skeleton.add_limb(&chain.name, joints);
        chain.nodes.iter().enumerate().for_each(|(joint, &node)| bone_of[node] = Some((id, joint)));
    }
    let mut own = OwnBones { root: pelvis, ..OwnBones::default() };
    for (limb, chain) in skeleton.limbs.iter_mut().zip(chains) {
        // A finger hangs on its arm, whatever bones the palm has.
        let is_digit = !chain.is_minor && Role::named(&chain.name).is_some_and(Role::is_digit);
        let above = bones.lineage(chain.nodes[0]).take_while(|&node| Some(node) != pelvis).skip(1);
        let seat = above
            .filter_map(|node| bone_of[node])
            .find(|&(id, _)| !is_digit || !chains[id.0 as usize].is_minor);
        limb.parent = seat.map(|(parent, _)| parent);
        let only_aids = |&node: &usize| !bones.flesh[node].is_body() || bones.words[node].is_corrective();
        let is_aide = chain.is_minor && chain.nodes.iter().all(only_aids);
        let seat = seat.map_or(0, |(_, joint)| joint);
        own.limbs
            .insert(limb.id, OwnLimb { nodes: chain.nodes.clone(), seat, is_minor: chain.is_minor, is_aide });
    }
    (skeleton, own)
}

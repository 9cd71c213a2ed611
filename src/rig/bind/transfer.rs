//! From the proxy's nodes to the mesh's points, smoothly.
//!
//! A point that took its node's heats would show the cells as steps. So each node fits a plane to each heat
//! around it, and a point blends the planes of the nodes near it (a modified Shepard's method). Heats become
//! weights only then, so the ends of a ramp are not smeared.

use super::heat;
use super::proxy::Proxy;
use super::vicinity::{Near, Vicinities, reach};
use super::weights::{Hold, MOST_BONES, Sample, Sloped, Weights};
use glam::{Mat3, Vec3, Vec3A, Vec4};
use rayon::prelude::*;

/// A plane is fitted to the nodes within this many times a node's reach.
const FITTING_REACHES: f32 = 2.0;
/// On a coarse mesh, neighbours beyond that still count this much, so that the plane has a slope.
const DISTANT: f32 = 1e-3;
/// Slopes are damped by this share of the spread of the nodes, which lie nearly in a plane.
const DAMPING: f32 = 0.01;
/// A bone is left out of a patch if none of its nodes gives it this share of the heat that a weight takes.
const NEGLIGIBLE: f32 = 0.4;

/// What is fitted: a bone's heat, or one coordinate of the way to the anchor.
#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Bone(u32),
    Anchor(u8),
}

/// A channel about one node.
type Fit = (Channel, Sloped);

/// How the mesh follows the bones, anywhere on it.
pub struct Transfer<'a> {
    proxy: &'a Proxy,
    /// One for each node.
    patches: Vec<Patch>,
}

/// All that is needed at the points of one node.
enum Patch {
    /// One bone has it all.
    Even(u32),
    Rigid {
        bone: u32,
        anchor: Vec3,
    },
    /// Positions are from the node's. For each source in turn there is a plane a channel.
    Varied {
        channels: Vec<Channel>,
        sources: Vec<Source>,
        planes: Vec<Sloped>,
    },
}

/// A node that is felt.
struct Source {
    offset: Vec3A,
    detour: f32,
    /// One over the square of its reach.
    falloff: f32,
}

/// Room to work in.
#[derive(Default)]
pub struct Scratch {
    counts: Vec<f32>,
    heats: Vec<(u32, Sloped)>,
}

impl<'a> Transfer<'a> {
    /// `at_nodes` has heats for weights.
    pub fn new(proxy: &'a Proxy, vicinities: &Vicinities, at_nodes: &[Hold], is_rigid: &[bool]) -> Self {
        let nodes = || proxy.graph.nodes().into_par_iter();
        let fits: Vec<Vec<Fit>> =
            nodes().map(|node| fit(proxy, at_nodes, node, vicinities.of(node))).collect();
        let patch = |node: u32| {
            let Hold { weights, to_anchor } = at_nodes[node as usize];
            match is_rigid[node as usize] {
                true => Patch::Rigid { bone: weights.bones[0], anchor: proxy.position(node) + to_anchor },
                false => Patch::new(proxy, &fits, node, vicinities.of(node)),
            }
        };
        Self { proxy, patches: nodes().map(patch).collect() }
    }

    /// At a `point` of the mesh, which is at `position`. One that no triangle uses follows the root.
    #[inline]
    pub fn at(&self, point: u32, position: Vec3, scratch: &mut Scratch) -> Sample {
        let alone = |bone: u32, to_anchor: Vec3, anchor_gradients: Mat3| Sample {
            hold: Hold { weights: Weights::alone(bone), to_anchor },
            weight_gradients: [Vec3::ZERO; MOST_BONES],
            anchor_gradients,
        };
        let node = self.proxy.node_of[point as usize];
        let (channels, sources, planes) = match self.patches.get(node as usize) {
            None => return alone(crate::rig::Bone::ROOT, Vec3::ZERO, Mat3::IDENTITY),
            Some(&Patch::Even(bone)) => return alone(bone, Vec3::ZERO, Mat3::IDENTITY),
            Some(&Patch::Rigid { bone, anchor }) => return alone(bone, anchor - position, Mat3::ZERO),
            Some(Patch::Varied { channels, sources, planes }) => (channels, sources, planes),
        };
        let offset = Vec3A::from(position - self.proxy.position(node));
        let Scratch { counts, heats } = scratch;
        counts.clear();
        counts.extend(
            sources.iter().map(|source| {
                kernel((source.offset.distance_squared(offset) + source.detour) * source.falloff)
            }),
        );
        let scale = 1.0 / (counts.iter().sum::<f32>() + f32::MIN_POSITIVE);

        let mut to_anchor = Vec3::ZERO;
        let mut anchor_gradients = Mat3::IDENTITY;
        heats.clear();
        for (&channel, planes) in channels.iter().zip(planes.chunks_exact(sources.len())) {
            let plane =
                planes.iter().zip(&*counts).map(|(&plane, &count)| plane * count).sum::<Vec4>() * scale;
            let here = plane.with_w(plane.dot(offset.extend(1.0)));
            match channel {
                Channel::Bone(bone) => heats.push((bone, here)),
                Channel::Anchor(axis) => {
                    to_anchor[axis.into()] = here.w;
                    *anchor_gradients.col_mut(axis.into()) += here.truncate();
                }
            }
        }
        let (weights, weight_gradients) = heat::weights_from(heats);
        Sample { hold: Hold { weights, to_anchor }, weight_gradients, anchor_gradients }
    }
}

/// How much a node counts at a distance whose square is `share` of that of its reach.
#[inline]
fn kernel(share: f32) -> f32 {
    (1.0 - share).max(0.0).powi(2)
}

/// Adds `factor` times each value of `hold` to its channel.
#[inline]
fn add(fits: &mut Vec<Fit>, hold: &Hold, factor: Vec4) {
    let mut add = |channel: Channel, value: f32| match fits.iter_mut().find(|fit| fit.0 == channel) {
        Some(fit) => fit.1 += factor * value,
        None => fits.push((channel, factor * value)),
    };
    hold.weights.iter().for_each(|(bone, heat)| add(Channel::Bone(bone), heat));
    if hold.to_anchor != Vec3::ZERO {
        (0..3).for_each(|axis| add(Channel::Anchor(axis), hold.to_anchor[axis.into()]));
    }
}

/// The planes that fit best around a node, by weighted least squares.
fn fit(proxy: &Proxy, holds: &[Hold], node: u32, vicinity: &[Near]) -> Vec<Fit> {
    let mut fits: Vec<Fit> = Vec::new();
    if vicinity.iter().all(|other| holds[other.node as usize] == holds[node as usize]) {
        add(&mut fits, &holds[node as usize], Vec4::W);
        return fits;
    }
    let scale = 1.0 / (FITTING_REACHES * reach(proxy, node));
    let sample = |other: &Near| {
        let offset = (proxy.position(other.node) - proxy.position(node)) * scale;
        let share = offset.length_squared() + other.detour * scale * scale;
        (offset, kernel(share) + if other.detour > 0.0 { 0.0 } else { DISTANT / share.max(1.0) })
    };
    let sum: Vec4 = vicinity.iter().map(sample).map(|(offset, count)| offset.extend(1.0) * count).sum();
    let mean = sum.truncate() / sum.w;
    let mut spread = Mat3::ZERO;
    for other in vicinity {
        let (offset, count) = sample(other);
        let from_mean = offset - mean;
        let lever = from_mean * count;
        spread += Mat3::from_cols(lever * from_mean.x, lever * from_mean.y, lever * from_mean.z);
        add(&mut fits, &holds[other.node as usize], lever.extend(count));
    }
    let damping = DAMPING * (spread.x_axis.x + spread.y_axis.y + spread.z_axis.z) + 1e-9;
    let inverse = (spread + Mat3::from_diagonal(Vec3::splat(damping))).inverse();
    for (_, moments) in &mut fits {
        let gradient = inverse * moments.truncate();
        *moments = (gradient * scale).extend(moments.w / sum.w - gradient.dot(mean));
    }
    fits
}

impl Patch {
    fn new(proxy: &Proxy, fits: &[Vec<Fit>], node: u32, vicinity: &[Near]) -> Self {
        let felt = || vicinity.iter().filter(|other| other.is_felt);
        let negligible = NEGLIGIBLE * heat::coldest();
        let mut channels: Vec<Channel> = Vec::new();
        for other in felt() {
            for &(channel, plane) in &fits[other.node as usize] {
                if (plane.w > negligible || matches!(channel, Channel::Anchor(_)))
                    && !channels.contains(&channel)
                {
                    channels.push(channel);
                }
            }
        }
        if let [Channel::Bone(bone)] = channels[..] {
            return Self::Even(bone);
        }
        let source = |other: &Near| Source {
            offset: (proxy.position(other.node) - proxy.position(node)).into(),
            detour: other.detour,
            falloff: reach(proxy, other.node).powi(-2),
        };
        let mut sources = Vec::with_capacity(vicinity.len());
        sources.extend(felt().map(source));
        let mut planes = vec![Vec4::ZERO; channels.len() * sources.len()];
        for (nth, (other, source)) in felt().zip(&sources).enumerate() {
            for &(channel, plane) in &fits[other.node as usize] {
                if let Some(row) = channels.iter().position(|&known| known == channel) {
                    planes[row * sources.len() + nth] = plane.with_w(plane.dot((-source.offset).extend(1.0)));
                }
            }
        }
        Self::Varied { channels, sources, planes }
    }
}

//! A file's tree of nodes, and the clips that move it.

use super::track::{NodeClip, Property};
use glam::{DAffine3, DMat3, DQuat, DVec3, Vec4};

/// A transform in the three parts that clips change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Local {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Default for Local {
    fn default() -> Self {
        Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE }
    }
}

impl Local {
    /// The nearest to `transform` that is mirrored along the same axes as the scale `like`.
    pub fn nearest(transform: DAffine3, like: DVec3) -> Self {
        let DMat3 { x_axis, y_axis, z_axis } = transform.matrix3;
        let y = (y_axis * like.y.signum()).normalize_or(DVec3::Y);
        let x = (x_axis * like.x.signum()).reject_from_normalized(y).normalize_or(y.any_orthonormal_vector());
        Self {
            translation: transform.translation,
            rotation: DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))).normalize(),
            scale: DVec3::new(x.dot(x_axis), y.dot(y_axis), x.cross(y).dot(z_axis)),
        }
    }

    /// One of its three parts, as a track has it.
    pub fn part(self, property: Property) -> Vec4 {
        match property {
            Property::Rotation => self.rotation.as_quat().into(),
            Property::Scale => self.scale.as_vec3().extend(0.0),
            _ => self.translation.as_vec3().extend(0.0),
        }
    }

    pub fn affine(self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// May be empty.
    pub name: String,
    pub parent: Option<usize>,
    pub rest: Local,
}

/// Nodes, by their numbers in their file.
#[derive(Clone, Debug, Default)]
pub struct NodeTree {
    pub nodes: Vec<Node>,
    /// Those that are in the scene, parents first.
    pub order: Vec<usize>,
    /// What is taken off the scene's coordinates; it is the model's `origin`.
    pub origin: DVec3,
    pub clips: Vec<NodeClip>,
}

impl NodeTree {
    pub fn rest(&self) -> Vec<Local> {
        self.nodes.iter().map(|node| node.rest).collect()
    }

    /// Each node's transform from its parent, at a moment of a clip.
    pub fn sample(&self, clip: &NodeClip, seconds: f32) -> Vec<Local> {
        let mut locals = self.rest();
        for track in &clip.tracks {
            let local = &mut locals[track.node];
            match track.property {
                Property::Translation => local.translation = track.value_at(seconds).truncate().into(),
                Property::Rotation => local.rotation = DQuat::from_vec4(track.value_at(seconds).as_dvec4()),
                Property::Scale => local.scale = track.value_at(seconds).truncate().into(),
                Property::Morph(_) => {}
            }
        }
        locals
    }

    /// The transform that a node's own follows, given those of the nodes before it.
    pub fn above(&self, node: usize, placed: &[DAffine3]) -> DAffine3 {
        self.nodes[node].parent.map_or(DAffine3::from_translation(-self.origin), |parent| placed[parent])
    }

    /// From each node's coordinates to the model's.
    pub fn placed(&self, locals: &[Local]) -> Vec<DAffine3> {
        let mut placed = vec![DAffine3::IDENTITY; self.nodes.len()];
        for &node in &self.order {
            placed[node] = self.above(node, &placed) * locals[node].affine();
        }
        placed
    }

    /// For each node, whether some clip moves it against its parent.
    pub fn animated(&self) -> Vec<bool> {
        let mut is_animated = vec![false; self.nodes.len()];
        for track in self.clips.iter().flat_map(|clip| &clip.tracks) {
            is_animated[track.node] |= !matches!(track.property, Property::Morph(_));
        }
        is_animated
    }
}

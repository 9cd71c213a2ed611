//! The pose in which an FBX's bones rest.
//!
//! A file with clips stands as the last frame that its maker looked at, so its bones go where they were bound.
//! One with none keeps its pose.

use super::{affine, local, number};
use crate::motion::own::Local;
use glam::{DAffine3, DVec3};

/// A model that was bound lying down, or otherwise tilted by over this many radians, keeps its pose too.
const WIDEST_TILT: f64 = 0.7;

/// Each node's transform from its parent.
pub fn of(scene: &ufbx::Scene) -> Vec<Local> {
    let bound = Some(bound(scene)).filter(|bound| is_upright(scene, bound)).unwrap_or_default();
    let mut placed = vec![DAffine3::IDENTITY; scene.nodes.len()];
    // ufbx lists parents first.
    let rest = |node: &ufbx::Node| {
        let above = node.parent.as_ref().map_or(DAffine3::IDENTITY, |parent| placed[number(parent)]);
        let wanted = bound.get(number(node)).copied().flatten().map(|place| above.inverse() * place);
        let rest = wanted
            .filter(DAffine3::is_finite)
            .map_or(local(node), |wanted| Local::nearest(wanted, local(node).scale));
        placed[number(node)] = above * rest.affine();
        rest
    };
    (&scene.nodes).into_iter().map(rest).collect()
}

/// For each node that moves skin, where in the world it was bound.
fn bound(scene: &ufbx::Scene) -> Vec<Option<DAffine3>> {
    let mut bound = vec![None; scene.nodes.len()];
    for node in scene.nodes.iter().filter(|_| !scene.anim_curves.is_empty()) {
        let skin = node.mesh.as_ref().and_then(|mesh| mesh.skin_deformers.first());
        for cluster in
            skin.into_iter().flat_map(|skin| &skin.clusters).filter(|cluster| cluster.num_weights > 0)
        {
            let Some(bone) = &cluster.bone_node else { continue };
            let place = affine(&node.geometry_to_world) * affine(&cluster.geometry_to_bone).inverse();
            bound[number(bone)] = bound[number(bone)].or(Some(place).filter(DAffine3::is_finite));
        }
    }
    bound
}

/// Whether the bones were on the whole bound with the same side up as they have now.
fn is_upright(scene: &ufbx::Scene, bound: &[Option<DAffine3>]) -> bool {
    let up = |(node, bound): (&ufbx::Node, &Option<DAffine3>)| {
        ((*bound)? * affine(&node.node_to_world).inverse()).transform_vector3(DVec3::Y).try_normalize()
    };
    let up: DVec3 = (&scene.nodes).into_iter().zip(bound).filter_map(up).sum();
    up.angle_between(DVec3::Y) < WIDEST_TILT
}

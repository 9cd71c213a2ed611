//! How much each joint has to swell or slim in a turn, to keep its volume.
//!
//! Dual quaternions keep volume only if the seam is centred on the joint. Otherwise a turn by the rotation
//! vector ω adds ω · ∮ s r × n, with s the share of the turn and r the way from the joint. By Stokes's
//! theorem that is ω · ∮ r²/2 n × ∇s, which needs only the ramp and no closed surface.

use super::Figure;
use super::heat;
use super::weights::{Hold, Weights};
use crate::mesh::corners;
use glam::Vec3;

/// For each bone, see [`crate::rig::Bone::lopsidedness`].
pub fn lopsidedness(figure: &Figure, holds: &[Hold]) -> Vec<Vec3> {
    let proxy = figure.proxy;
    let weights: Vec<Weights> = holds.iter().map(|hold| heat::weights_of(hold.weights)).collect();
    let size = figure.surface.size();
    // For each bone, the volume that a turn adds, and that which a unit of swelling adds.
    let mut sums = vec![(Vec3::ZERO, 0.0); figure.segments.len()];
    let mut bones = Vec::new();
    for &nodes in &proxy.surface.mesh.triangles {
        let weights = corners(&weights, nodes);
        if weights[0] == weights[1] && weights[1] == weights[2] {
            continue;
        }
        bones.clear();
        bones.extend(weights.iter().flat_map(|weights| weights.iter()).map(|(bone, _)| bone));
        bones.sort_unstable();
        bones.dedup();
        let outward: Vec3 = nodes.iter().map(|&node| proxy.nodes[node as usize].normal).sum();
        for &bone in &bones {
            let [a, b, c] =
                nodes.map(|node| (proxy.position(node) - figure.segments[bone as usize].start) / size);
            let doubled_area = (b - a).cross(c - a);
            let side = doubled_area.dot(outward).signum();
            let shares = weights.map(|weights| figure.share_of_turn(weights, bone));
            // Twice the area, times n × ∇s.
            let swirl = (b - c) * shares[0] + (c - a) * shares[1] + (a - b) * shares[2];
            let mean_square =
                ((a + b).length_squared() + (b + c).length_squared() + (c + a).length_squared()) / 12.0;
            let swelling = |corner: usize| 4.0 * weights[corner].of(bone) * (1.0 - shares[corner]);
            sums[bone as usize].0 += swirl * (side * mean_square / 4.0);
            sums[bone as usize].1 += side * a.dot(doubled_area) / 6.0 * (0..3).map(swelling).sum::<f32>();
        }
    }
    sums.into_iter()
        .map(|(turning, swelling)| if swelling > 0.0 { turning / swelling } else { Vec3::ZERO })
        .collect()
}

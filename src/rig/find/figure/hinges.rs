//! Where along a centre line its joints are: at bends and narrowings, and failing those where anatomy has them.

use super::line::Line;
use super::solid::Solid;
use crate::mesh::Segment;
use glam::Vec3;

const STATIONS: usize = 40;
/// A line that strays from its bones by this share of its length, or of a cell, costs as much as a joint that
/// is one spread astray.
const STRAYING: f32 = 0.01;
const STRAYING_CELLS: f32 = 0.6;
/// The same gain comes of a joint where the limb is this much thinner than it is so many stations to each side.
const NARROWING: f32 = 0.08;
const NARROWING_SPAN: usize = 4;
const MOST_NARROWING_GAIN: f32 = 1.0;

/// Where a joint usually is, and by how much that varies, as shares of the limb's length.
#[derive(Clone, Copy)]
pub struct Usual {
    pub share: f32,
    pub spread: f32,
}

pub const fn usual(share: f32, spread: f32) -> Usual {
    Usual { share, spread }
}

/// The arc length of each of the inner joints.
pub fn arcs(solid: &Solid, line: &Line, joints: &[Usual]) -> Vec<f32> {
    let points = line.divided(STATIONS);
    let girth = |arc: f32| solid.section(line.at(arc), line.direction(arc)).girth();
    let girths: Vec<f32> = line.stations(STATIONS).map(girth).collect();
    let joint_cost = |joint: Usual, at: usize| {
        let astray = (at as f32 / STATIONS as f32 - joint.share) / joint.spread;
        let beside =
            girths[at.saturating_sub(NARROWING_SPAN)].min(girths[(at + NARROWING_SPAN).min(STATIONS)]);
        astray * astray - ((beside / girths[at] - 1.0) / NARROWING).clamp(0.0, MOST_NARROWING_GAIN)
    };
    let straying = (STRAYING * line.length()).max(STRAYING_CELLS * solid.grid.cell);
    let bone_cost = |from: usize, to: usize| {
        let bone = Segment::new(points[from], points[to]);
        let squares: f32 = points[from..to].iter().map(|&point| bone.distance(point).powi(2)).sum();
        squares / (STATIONS as f32 * straying * straying)
    };
    // For each station, the cheapest joints that end there.
    let mut chains: Vec<(f32, Vec<usize>)> = vec![(0.0, vec![0])];
    let extended = |chains: &[(f32, Vec<usize>)], to: usize| {
        let offers = chains.iter().filter_map(|(cost, chain)| {
            let &from = chain.last().filter(|&&from| from + 2 <= to)?;
            Some((cost + bone_cost(from, to), chain))
        });
        offers.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(cost, chain)| (cost, [&chain[..], &[to]].concat()))
    };
    for &joint in joints {
        let with_joint =
            |at| extended(&chains, at).map(|(cost, chain)| (cost + joint_cost(joint, at), chain));
        chains = (1..STATIONS).filter_map(with_joint).collect();
    }
    let chain = extended(&chains, STATIONS).map(|(_, chain)| chain).unwrap_or_default();
    chain.iter().skip(1).take(joints.len()).map(|&at| line.length() * at as f32 / STATIONS as f32).collect()
}

/// Those joints, with both ends of the line.
pub fn chain(solid: &Solid, line: &Line, joints: &[Usual]) -> Vec<Vec3> {
    let inner = arcs(solid, line, joints).into_iter().map(|arc| line.at(arc));
    [line.start()].into_iter().chain(inner).chain([line.end()]).collect()
}

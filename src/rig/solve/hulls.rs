//! Simple shapes that stand for a rig's flesh: capsules against other flesh, and outermost points against the floor.

use crate::mesh::{Hit, Ray, Segment};
use crate::rig::{Bone, Rig};
use glam::{IVec3, Vec3};
use rayon::prelude::*;

/// Flesh gives a little, so capsules are this share of its thickness.
const FIRMNESS: f32 = 0.94;
/// A bone is measured at these shares of its length, along so many chords.
const STATIONS: [f32; 2] = [0.25, 0.75];
const CHORDS: usize = 4;
/// Skin that is further than this many of the joint's radii from a bone is a cape or a weapon.
const FARTHEST_RADII: f32 = 2.6;
/// A bone's flesh is at most this many times as thick as that at the joint before.
const MOST_FLARE: f32 = 3.0;
/// A section that is this many times as wide as thick gets capsules side by side.
const FLAT: f32 = 1.25;
/// The outermost points are looked for among about this many vertices, and a boneless body's balls from this many.
const VERTICES: usize = 30_000;
const BODY_PROBES: usize = 96;

#[derive(Clone, Copy, Debug)]
pub struct Capsule {
    pub bone: usize,
    pub ends: [Vec3; 2],
    pub radii: [f32; 2],
}

/// In rest coordinates.
#[derive(Debug, Default)]
pub struct Hulls {
    pub capsules: Vec<Capsule>,
    /// For each bone, the outermost points of its skin.
    pub extremes: Vec<Vec<Vec3>>,
}

impl Hulls {
    pub fn new(rig: &Rig) -> Self {
        if rig.limbs.is_empty() {
            return Self::default();
        }
        // Another thread may be making the surface. If the pool's threads waited for that, none would be left for it.
        rig.surface();
        let of_limb =
            |limb: usize| (0..rig.limbs[limb].bones.len()).flat_map(move |nth| capsules(rig, limb, nth));
        let limbs = (0..rig.limbs.len()).into_par_iter().filter(|&limb| !rig.limbs[limb].is_fixed);
        let (mut capsules, (extremes, balls)): (Vec<Capsule>, _) =
            rayon::join(|| limbs.flat_map_iter(of_limb).collect(), || (extremes(rig), body_balls(rig)));
        capsules.extend(balls);
        Self { capsules, extremes }
    }
}

/// The bone that weighs most on a vertex.
fn owner(rig: &Rig, vertex: usize) -> Option<usize> {
    let heaviest = rig.skin.influences_of(vertex).iter().max_by(|a, b| a.weight().total_cmp(&b.weight()));
    heaviest.map(|influence| influence.bone() as usize)
}

fn hits(rig: &Rig, origin: Vec3, direction: Vec3) -> Vec<Hit> {
    rig.surface().bvh.cast(&rig.mesh.positions, Ray { origin, direction })
}

struct Section {
    center: Vec3,
    radius: f32,
    /// From the centre to where the outer capsules lie.
    spread: Vec3,
}

/// The section of a bone's own skin and clothes at a share of its length.
fn section(rig: &Rig, limb: usize, nth: usize, share: f32) -> Section {
    let own = &rig.limbs[limb];
    let [head, tail] = [nth, nth + 1].map(|joint| rig.center_line(limb).0[joint]);
    let place = own.root + head.offset.lerp(tail.offset, share);
    // A hand's radius may take in a shield.
    let usual =
        head.radius.max(tail.radius).min(MOST_FLARE * rig.center_line(limb).0[nth.saturating_sub(1)].radius);
    let run = |direction: Vec3| {
        let mut hits = hits(rig, place, direction);
        hits.retain(|hit| hit.distance < FARTHEST_RADII * usual);
        let is_own = |hit: &&Hit| {
            owner(rig, hit.nearest_vertex() as usize).is_some_and(|bone| own.bones.contains(&bone))
        };
        let first = hits.first().map_or(usual, |hit| hit.distance);
        let outermost = hits.iter().filter(is_own).rfind(|hit| hit.distance < first + 0.6 * usual);
        outermost.map_or(first.min(usual), |hit| hit.distance)
    };
    let mut section = Section { center: place, radius: f32::MAX, spread: Vec3::ZERO };
    for chord in 0..CHORDS {
        let direction = head.frame
            * glam::Vec2::from_angle(chord as f32 * std::f32::consts::PI / CHORDS as f32).extend(0.0);
        let [ahead, behind] = [direction, -direction].map(run);
        section.center += direction * (ahead - behind) / CHORDS as f32;
        section.radius = section.radius.min(ahead.midpoint(behind));
        if ahead.midpoint(behind) > section.spread.length() {
            section.spread = direction * ahead.midpoint(behind);
        }
    }
    section.spread -= section.spread.normalize_or_zero() * section.radius;
    section
}

fn capsules(rig: &Rig, limb: usize, nth: usize) -> Vec<Capsule> {
    let own = &rig.limbs[limb];
    let [near, far] = STATIONS.map(|share| section(rig, limb, nth, share));
    let bone = rig.center_line(limb).0[nth + 1].offset - rig.center_line(limb).0[nth].offset;
    // A limb's first capsule leaves out its root, which is in the body, and its last one ends with its tip.
    let short_of_tip = if nth + 1 == own.bones.len() { (far.radius / bone.length()).min(0.6) } else { 0.0 };
    let start = near.center + bone * (if nth == 0 { 0.35 } else { 0.0 } - STATIONS[0]);
    let end = far.center + bone * (1.0 - short_of_tip - STATIONS[1]);
    let spread = near.spread.midpoint(far.spread * far.spread.dot(near.spread).signum());
    let flatness = 1.0 + spread.length() / near.radius.midpoint(far.radius);
    let offsets: &[f32] = match flatness {
        ..FLAT => &[0.0],
        FLAT..1.6 => &[-1.0, 1.0],
        _ => &[-1.0, 0.0, 1.0],
    };
    let capsule = |&offset: &f32| Capsule {
        bone: own.bones.start + nth,
        ends: [start, end].map(|end| end + spread * offset),
        radii: [near.radius, far.radius].map(|radius| FIRMNESS * radius),
    };
    offsets.iter().map(capsule).collect()
}

/// The vertices that are drawn, or an even choice of them.
fn some_vertices(rig: &Rig, about: usize) -> impl Iterator<Item = usize> {
    let corners = rig.mesh.triangles.as_flattened();
    corners.iter().step_by((corners.len() / about) | 1).map(|&vertex| vertex as usize)
}

fn extremes(rig: &Rig) -> Vec<Vec<Vec3>> {
    let ways =
        (0..27).map(|nth| IVec3::new(nth % 3, nth / 3 % 3, nth / 9) - 1).filter(|&way| way != IVec3::ZERO);
    let ways: Vec<Vec3> = ways.map(IVec3::as_vec3).collect();
    let mut extremes: Vec<Vec<Vec3>> = vec![Vec::new(); rig.bones.len()];
    for vertex in some_vertices(rig, VERTICES) {
        let Some((bone, limb)) = owner(rig, vertex).and_then(|bone| Some((bone, rig.bones[bone].limb()?)))
        else {
            continue;
        };
        let own = &rig.limbs[limb];
        let [head, tail] = [0, 1].map(|next| rig.center_line(limb).0[bone - own.bones.start + next]);
        let position = rig.mesh.positions[vertex];
        let away = Segment::new(head.offset, tail.offset).distance(position - own.root);
        if away > FARTHEST_RADII * head.radius.max(tail.radius) {
            continue;
        }
        extremes[bone].resize(ways.len(), position);
        for (best, way) in extremes[bone].iter_mut().zip(&ways) {
            *best = if (position - *best).dot(*way) > 0.0 { position } else { *best };
        }
    }
    for points in &mut extremes {
        points.sort_by(|a, b| a.to_array().partial_cmp(&b.to_array()).unwrap_or(std::cmp::Ordering::Equal));
        points.dedup();
    }
    extremes
}

/// Balls that fill whatever of the body has no bones, largest first.
fn body_balls(rig: &Rig) -> Vec<Capsule> {
    let root = Bone::ROOT as usize;
    let ball_under = |vertex: usize| {
        let inward = -*rig.mesh.normals.get(vertex)?;
        let origin = rig.mesh.positions[vertex];
        let across =
            hits(rig, origin, inward).into_iter().find(|hit| hit.distance > 1e-3 * rig.bounds().size())?;
        let center = origin + inward * across.distance / 2.0;
        let radius = FIRMNESS * rig.surface().bvh.nearest(&rig.mesh.positions, center)?.distance;
        Some(Capsule { bone: root, ends: [center; 2], radii: [radius; 2] })
    };
    let probes = some_vertices(rig, BODY_PROBES)
        .take(2 * BODY_PROBES)
        .filter(|&vertex| owner(rig, vertex) == Some(root));
    let mut offers: Vec<Capsule> = probes.filter_map(ball_under).collect();
    offers.sort_by(|a, b| b.radii[0].total_cmp(&a.radii[0]));
    let mut balls: Vec<Capsule> = Vec::new();
    for offer in offers {
        let adds_little =
            |ball: &Capsule| ball.ends[0].distance(offer.ends[0]) + offer.radii[0] < 1.25 * ball.radii[0];
        if !balls.iter().any(adds_little) {
            balls.push(offer);
        }
    }
    balls
}

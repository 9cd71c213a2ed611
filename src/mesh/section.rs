//! Cross-sections: the rings in which a plane meets the surface.

use super::surface::{flatten, unite};
use super::{Surface, corners, median};
use foldhash::HashMap;
use glam::{Vec2, Vec3};
use std::f32::consts::TAU;

const SPOKES: usize = 16;

/// One connected curve of a section, as seen from the section's centre.
#[derive(Clone, Debug)]
pub struct Ring {
    /// The edges that it crosses, as points: behind the plane, then ahead of it.
    pub edges: Vec<[u32; 2]>,
    /// Its middle.
    pub centroid: Vec3,
    /// How near it comes to the centre.
    pub nearest: f32,
    /// How far it goes from the centre.
    pub farthest: f32,
    /// About its greatest diameter, wherever the centre is.
    pub width: f32,
    /// Whether it has no ends.
    pub closed: bool,
    /// For evenly spread directions, how far off the ring is first met, and how often it is crossed.
    spokes: [(f32, u32); SPOKES],
}

impl Ring {
    /// Its typical distance from the centre.
    pub fn radius(&self) -> f32 {
        let met = self.spokes.iter().map(|spoke| spoke.0).filter(|distance| distance.is_finite());
        median(met).unwrap_or(self.farthest)
    }

    /// Whether the centre is inside it. A ring broken by a hole must still go most of the way round.
    pub fn surrounds(&self) -> bool {
        self.spokes.iter().filter(|spoke| spoke.1 % 2 == 1).count() > SPOKES * 2 / 3
    }
}

impl Surface {
    /// Where an edge meets the plane through `center`, along the plane's axes `u` and `v`.
    #[inline]
    fn crossing(&self, edge: [u32; 2], center: Vec3, [u, v, normal]: [Vec3; 3]) -> Vec2 {
        let [behind, ahead] = edge.map(|point| self.position(point) - center);
        let offset = behind.lerp(ahead, normal.dot(behind) / (normal.dot(behind) - normal.dot(ahead)));
        Vec2::new(u.dot(offset), v.dot(offset))
    }

    /// The pairs of border edges that face each other across a slit, as at a T-junction. `ends` has
    /// each border edge that a plane meets, and where.
    fn slits(&self, mut ends: Vec<(Vec2, [u32; 2])>) -> Vec<[[u32; 2]; 2]> {
        ends.sort_by(|a, b| a.0.x.total_cmp(&b.0.x).then(a.1.cmp(&b.1)));
        let facing = |&(at, edge): &(Vec2, [u32; 2])| {
            let widest = 0.25 * self.position(edge[0]).distance(self.position(edge[1]));
            let near = ends[ends.partition_point(|end| end.0.x < at.x - widest)..].iter();
            let near = near.take_while(|end| end.0.x <= at.x + widest).filter(|(there, other)| {
                let shell = |edge: [u32; 2]| self.shell_of[edge[0] as usize];
                *other != edge && shell(*other) == shell(edge) && there.distance(at) <= widest
            });
            near.min_by(|a, b| a.0.distance(at).total_cmp(&b.0.distance(at))).map(|other| [edge, other.1])
        };
        ends.iter().filter_map(facing).collect()
    }

    /// The middle of a `ring` of the section at `center`. That is its centroid, unless a leg or an
    /// ear in the outline draws that away from the deepest place nearby.
    pub(crate) fn core(&self, ring: &Ring, center: Vec3, normal: Vec3) -> Vec3 {
        if !ring.closed || !ring.surrounds() {
            return ring.centroid;
        }
        let (u, v) = normal.any_orthonormal_pair();
        let crossings: Vec<Vec2> =
            ring.edges.iter().map(|&edge| self.crossing(edge, center, [u, v, normal])).collect();
        let depth = |at: Vec2| {
            crossings
                .as_chunks()
                .0
                .iter()
                .map(|&segment| distance_to(segment, at))
                .fold(f32::INFINITY, f32::min)
        };
        // A step is shorter than the depth, so it never leaves the ring.
        let (mut at, mut deepest, mut share) = (Vec2::ZERO, ring.nearest, 0.9);
        for _ in 0..16 {
            let step = share * deepest;
            let around = (0..8).map(|nth| at + Vec2::from_angle(0.1 + TAU * nth as f32 / 8.0) * step);
            match around.map(|next| (next, depth(next))).max_by(|a, b| a.1.total_cmp(&b.1)) {
                // A slight gain would lead along a flat section, away from its middle.
                Some(best) if best.1 > deepest + 0.15 * step => (at, deepest) = best,
                _ => share /= 2.0,
            }
        }
        let centroid = Vec2::new(u.dot(ring.centroid - center), v.dot(ring.centroid - center));
        // Beyond a waist, the centroid is in something else.
        if depth(centroid).min(depth(centroid.midpoint(at))) < 0.9 * deepest {
            center + u * at.x + v * at.y
        } else {
            ring.centroid
        }
    }

    /// The rings that the plane through `center` makes within about `reach` of it.
    pub(crate) fn rings(&self, center: Vec3, normal: Vec3, reach: f32) -> Vec<Ring> {
        let height = |point: u32| normal.dot(self.position(point) - center);
        let mut segments: Vec<[[u32; 2]; 2]> = Vec::new();
        self.bvh.visit(
            |bounds| {
                let slack = normal.abs().dot(bounds.max - bounds.min) * 0.501;
                normal.dot(bounds.center() - center).abs() <= slack && bounds.distance(center) <= reach
            },
            |triangle| {
                let points = corners(&self.point_of, triangle);
                let ahead = points.map(|point| height(point) > 0.0);
                if let Some(lone) =
                    (0..3).find(|&i| ahead[i] != ahead[(i + 1) % 3] && ahead[i] != ahead[(i + 2) % 3])
                {
                    let edge =
                        |other: u32| if ahead[lone] { [other, points[lone]] } else { [points[lone], other] };
                    segments.push([edge(points[(lone + 1) % 3]), edge(points[(lone + 2) % 3])]);
                }
            },
        );
        let mut ring_of: Vec<u32> = (0..segments.len() as u32).collect();
        let mut uses: HashMap<[u32; 2], (u32, u32)> = HashMap::default();
        uses.reserve(segments.len());
        for (segment, ends) in (0..).zip(&segments) {
            for &edge in ends {
                let (first, count) = uses.entry(edge).or_insert((segment, 0));
                *count += 1;
                unite(&mut ring_of, segment, *first);
            }
        }
        let (u, v) = normal.any_orthonormal_pair();
        let crossing = |edge: [u32; 2]| self.crossing(edge, center, [u, v, normal]);
        let ends = uses.iter().filter(|(_, (_, count))| *count == 1).map(|(&edge, _)| (crossing(edge), edge));
        for [a, b] in self.slits(ends.collect()) {
            unite(&mut ring_of, uses[&a].0, uses[&b].0);
            [a, b].into_iter().for_each(|edge| _ = uses.entry(edge).and_modify(|(_, count)| *count += 1));
        }
        flatten(&mut ring_of);
        let mut grouped: Vec<_> = ring_of.into_iter().zip(segments).collect();
        grouped.sort_by_key(|&(ring, _)| ring);

        // Turned a little, so that spokes do not run exactly through a regular mesh's vertices.
        let directions: [Vec2; SPOKES] =
            std::array::from_fn(|i| Vec2::from_angle(0.1 + TAU * i as f32 / SPOKES as f32));
        let ring = |segments: &[(u32, [[u32; 2]; 2])]| {
            let edges: Vec<[u32; 2]> = segments.iter().flat_map(|segment| segment.1).collect();
            let closed = edges.iter().all(|edge| uses[edge].1 > 1);
            let mut ring = Ring {
                edges,
                centroid: center,
                nearest: f32::INFINITY,
                farthest: 0.0,
                width: 0.0,
                closed,
                spokes: [(f32::INFINITY, 0); SPOKES],
            };
            let (mut moment, mut length) = (Vec2::ZERO, f32::MIN_POSITIVE);
            for [a, b] in segments.iter().map(|segment| segment.1.map(crossing)) {
                ring.nearest = ring.nearest.min(distance_to([a, b], Vec2::ZERO));
                ring.farthest = ring.farthest.max(a.length()).max(b.length());
                (moment, length) = (moment + a.midpoint(b) * a.distance(b), length + a.distance(b));
                for (direction, spoke) in directions.iter().zip(&mut ring.spokes) {
                    let (side_a, side_b) = (direction.perp_dot(a), direction.perp_dot(b));
                    if (side_a > 0.0) != (side_b > 0.0) {
                        let distance = direction.dot(a.lerp(b, side_a / (side_a - side_b)));
                        *spoke = if distance > 0.0 { (spoke.0.min(distance), spoke.1 + 1) } else { *spoke };
                    }
                }
            }
            ring.width = 2.0
                * ring.edges.iter().map(|&edge| crossing(edge).distance(moment / length)).fold(0.0, f32::max);
            ring.centroid += (u * moment.x + v * moment.y) / length;
            ring
        };
        grouped.chunk_by(|a, b| a.0 == b.0).map(ring).collect()
    }

    /// The rings of the solid that `center` is in or beside, innermost first: a limb's skin, with
    /// the cavity of a hollow print and any sleeve around it. Empty if there is none within `reach`.
    pub fn section(&self, center: Vec3, normal: Vec3, reach: f32) -> Vec<Ring> {
        let mut rings = self.rings(center, normal, reach);
        rings.sort_by(|a, b| a.farthest.total_cmp(&b.farthest));
        let closest = |rings: &[Ring]| rings.iter().map(|ring| ring.nearest).fold(f32::INFINITY, f32::min);
        if let Some((size, radius, whole)) =
            rings.iter().find(|ring| ring.surrounds()).map(|ring| (ring.farthest, ring.radius(), ring.closed))
        {
            let completes = |ring: &Ring| !whole && !ring.closed && ring.nearest < 1.2 * radius;
            rings.retain(|ring| (ring.surrounds() || completes(ring)) && ring.farthest <= 1.8 * size);
        } else {
            // The centre is just outside a thin part, or the ring is in pieces.
            rings
                .retain(|ring| ring.nearest <= reach && (!ring.closed || ring.nearest < 0.4 * ring.farthest));
            let gap = closest(&rings);
            rings.retain(|ring| ring.nearest <= if ring.closed { gap } else { 2.5 * gap });
        }
        rings
    }
}

#[inline]
fn distance_to([a, b]: [Vec2; 2], point: Vec2) -> f32 {
    let share = (point - a).dot(b - a) / a.distance_squared(b).max(f32::MIN_POSITIVE);
    a.lerp(b, share.clamp(0.0, 1.0)).distance(point)
}

#[test]
fn a_section_finds_the_tube_around_its_centre() {
    let surface = Surface::new(super::shapes::tube(&[Vec3::ZERO, Vec3::Z * 4.0], 1.0, 64).into());
    let rings = surface.section(Vec3::new(0.2, 0.0, 1.0), Vec3::Z, 9.0);
    assert!(rings.len() == 1 && rings[0].closed && rings[0].surrounds());
    assert!(rings[0].centroid.distance(Vec3::Z) < 1e-4 && (rings[0].farthest - 1.2).abs() < 1e-3);
    assert!(surface.section(Vec3::new(5.0, 0.0, 1.0), Vec3::Z, 9.0).is_empty());
}

//! Which points of the connected surface belong to a limb.
//!
//! The surface is cut on the ring where the limb leaves the body, and flooded from the far side.
//! Nothing is judged by distance through the air, so a limb never takes its neighbour.

use super::profile::Profile;

/// Skin hugs a limb out to this many radii, or this many girths.
const HUGGING_RADII: f32 = 1.5;
const HUGGING_GIRTHS: f32 = 1.15;

/// All that lies beyond the place where a limb leaves the body.
#[derive(Default)]
pub struct Extent {
    /// The arc length of that place.
    pub cut: f32,
    /// The points beyond it.
    pub points: Vec<u32>,
    /// Those of them at which the limb is fused to the body, away from the cut.
    pub bridge: Vec<u32>,
}

impl Profile<'_> {
    pub fn extent(&self) -> Extent {
        let surface = self.surface;
        let (cut, rings) = self.cut();
        let (center, normal) = self.plane(cut);
        let side = |side: usize| rings.iter().flat_map(|ring| &ring.edges).map(move |edge| edge[side]);
        let behind: Vec<u32> = side(0).collect();
        let ahead: Vec<u32> = side(1).collect();
        let marked = |points: &[u32]| {
            let mut marks = vec![false; surface.point_of.len()];
            points.iter().for_each(|&point| marks[point as usize] = true);
            marks
        };
        let flood = |seeds: &[u32], barred: &[u32], passes: &dyn Fn(u32) -> bool| {
            surface.flood(seeds.iter().copied(), &mut marked(barred), |_, to| passes(to))
        };

        let points = flood(&ahead, &behind, &|_| true);
        let flooded = marked(&points);
        let is_behind = |point: u32| normal.dot(surface.position(point) - center) <= 0.0;
        let mut by_the_cut = behind.iter().flat_map(|&point| surface.neighbours(point));
        if !by_the_cut.any(|point| flooded[point as usize] && is_behind(point)) {
            return Extent { cut, points, bridge: Vec::new() };
        }

        // The flood came round to the back of the cut. Keep what hugs the bones, and what hangs on that alone.
        let hugging = flood(&ahead, &behind, &|point| {
            let (arc, distance) = self.nearest(point);
            let size = self.size_at(arc, cut);
            arc > cut && distance < (HUGGING_RADII * size.radius).max(HUGGING_GIRTHS * size.girth)
        });
        let body = flood(&behind, &hugging, &|_| true);
        let is_body = marked(&body);
        let clear_of_cut = cut + self.size_at(cut, cut).radius;
        let is_fused = |&point: &u32| {
            self.nearest(point).0 > clear_of_cut && surface.neighbours(point).any(|n| is_body[n as usize])
        };
        let bridge = hugging.into_iter().filter(is_fused).collect();
        Extent { cut, points: flood(&ahead, &body, &|_| true), bridge }
    }
}

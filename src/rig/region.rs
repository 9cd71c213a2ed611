//! Which points of the connected surface belong to a limb.
//!
//! The surface is cut on the ring where the limb leaves the body, and flooded from the far side.
//! Nothing is judged by distance through the air, so a limb never takes its neighbour.

use super::profile::Profile;
use super::{Region, RegionStart, Stroke};

/// A limb's points.
pub struct Selection {
    /// One flag for each vertex of the mesh.
    pub inside: Vec<bool>,
    /// The arc length of the cut, or of what was added behind it.
    pub rim: f32,
    /// The points just beyond the cut, with their distance from it.
    pub at_cut: Vec<(u32, f32)>,
    /// The same for the points just behind it.
    pub behind_cut: Vec<(u32, f32)>,
    /// The points at which the limb is fused to the body, apart from the cut.
    pub bridge: Vec<u32>,
    /// The points that the user took out.
    pub refused: Vec<u32>,
}

pub fn select(profile: &Profile, region: &Region) -> Selection {
    let surface = profile.surface;
    let inside = vec![false; surface.point_of.len()];
    let mut selection = Selection {
        inside,
        rim: 0.0,
        at_cut: Vec::new(),
        behind_cut: Vec::new(),
        bridge: Vec::new(),
        refused: Vec::new(),
    };
    match region.start {
        RegionStart::Auto => flood_from_cut(profile, &mut selection),
        RegionStart::All => surface.points().for_each(|point| selection.inside[point as usize] = true),
        RegionStart::None => {}
    }
    for stroke in &region.strokes {
        let (Stroke::Add(area) | Stroke::Subtract(area)) = stroke;
        let (points, adds) = (area.points(surface), matches!(stroke, Stroke::Add(_)));
        points.iter().for_each(|&point| selection.inside[point as usize] = adds);
        if !adds {
            selection.refused.extend(points);
        }
    }
    if region.strokes.iter().any(|stroke| matches!(stroke, Stroke::Add(_))) {
        drop_strays(profile, &mut selection);
    }
    // A haunch that is added behind the cut can only move if the weights start further back.
    if selection.behind_cut.iter().any(|&(point, _)| selection.inside[point as usize]) {
        let taken = surface.points().filter(|&point| selection.inside[point as usize]);
        let arcs = taken.map(|point| profile.nearest(point).0);
        selection.rim = arcs.fold(selection.rim, f32::min).max(0.0);
        selection.at_cut.clear();
    }
    selection
}

fn flood_from_cut(profile: &Profile, selection: &mut Selection) {
    let surface = profile.surface;
    let (rim, rings) = profile.cut();
    let (center, normal) = profile.plane(rim);
    let height = |point: u32| normal.dot(surface.position(point) - center);
    let side = |side: usize| rings.iter().flat_map(|ring| &ring.edges).map(move |edge| edge[side]);
    let (behind, ahead) = (|| side(0), || side(1));

    let inside = &mut selection.inside;
    let mut flood = |passes: &dyn Fn(u32) -> bool| {
        inside.fill(false);
        behind().for_each(|point| inside[point as usize] = true);
        let found = surface.flood(ahead(), inside, |_, to| passes(to));
        behind().for_each(|point| inside[point as usize] = false);
        let came_round = behind()
            .flat_map(|point| surface.neighbours(point))
            .any(|n| inside[n as usize] && height(n) <= 0.0);
        (found, came_round)
    };
    if flood(&|_| true).1 {
        // The flood came round to the back of the cut. Keep what hugs the spine, and what hangs on that alone.
        let hugs = |point: u32| {
            let (arc, distance) = profile.nearest(point);
            let (radius, girth) = profile.size_at(arc, rim);
            arc > rim && distance < (1.5 * radius).max(1.15 * girth)
        };
        flood(&hugs);
        let mut taken = inside.clone();
        let body = surface.flood(behind(), &mut taken, |_, _| true);
        let far_from_cut =
            |&point: &u32| profile.place(surface.position(point), rim).0 > rim + profile.size_at(rim, rim).0;
        selection.bridge = body
            .iter()
            .flat_map(|&point| surface.neighbours(point))
            .filter(|&n| inside[n as usize])
            .filter(far_from_cut)
            .collect();
        selection.bridge.sort_unstable();
        selection.bridge.dedup();
        inside.fill(false);
        body.iter().for_each(|&point| inside[point as usize] = true);
        surface.flood(ahead(), inside, |_, _| true);
        body.iter().for_each(|&point| inside[point as usize] = false);
    }
    selection.rim = rim;
    selection.behind_cut = behind().map(|point| (point, -height(point))).collect();
    selection.at_cut = ahead().map(|point| (point, height(point))).collect();
}

/// An outline goes right through the model. Pieces of the far side that it caught are let go.
fn drop_strays(profile: &Profile, selection: &mut Selection) {
    let surface = profile.surface;
    let mut seen: Vec<bool> = selection.inside.iter().map(|&inside| !inside).collect();
    for start in surface.points() {
        let piece = surface.flood([start], &mut seen, |_, _| true);
        let is_cut_out =
            piece.iter().flat_map(|&point| surface.neighbours(point)).any(|n| !selection.inside[n as usize]);
        let on_limb = |&point: &u32| profile.place(surface.position(point), selection.rim).1 < 1.05;
        if is_cut_out && !piece.iter().any(on_limb) {
            piece.iter().for_each(|&point| selection.inside[point as usize] = false);
        }
    }
}

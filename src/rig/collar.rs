//! The body's skin behind a limb's cut, which shares in its motion.

use super::potential::ramp;
use super::profile::Profile;
use super::region::Selection;

/// The widest collar, in radii of the limb.
const COLLAR_RADII: f32 = 0.7;
/// A socket goes this many radii behind the root, but is no wider than the second figure.
const SOCKET_RADII: [f32; 2] = [1.8, 2.8];
/// A limb has no socket up to the first length, in radii, and a whole one from the second on.
/// A stout one bends well without, and would take much of the body with it.
const SLENDER: [f32; 2] = [4.0, 7.0];

/// Two bands behind the cut.
#[derive(Default)]
pub struct Collar {
    /// Where the cut had to slide, as past an armpit, this much of what was lost is given back.
    pub width: f32,
    /// Behind that, see [`super::Limb::socket`].
    pub socket: f32,
}

impl Collar {
    pub fn behind(profile: &Profile, cut: f32) -> Self {
        let radius = profile.size_at(cut, cut).0;
        let width = cut.min(COLLAR_RADII * radius);
        let socket = (cut - width + SOCKET_RADII[0] * radius).min(SOCKET_RADII[1] * radius);
        Self { width, socket: socket * ramp(profile.spine.length() / radius, SLENDER[0], SLENDER[1]) }
    }

    /// Its points, each with how far behind the cut it counts as lying.
    pub fn points(&self, profile: &Profile, selection: &Selection) -> Vec<(u32, f32)> {
        let (surface, cut, whole) = (profile.surface, selection.rim, self.width + self.socket);
        let girth = profile.size_at(cut, cut).1;
        let reached =
            surface.march(selection.behind_cut.clone(), whole, |point| !selection.inside[point as usize]);
        let placed = reached.into_iter().map(|reached| {
            // Skin that is ahead of the cut or beside the limb is a flank's or a neighbour's, so it drops out soon.
            let (arc, distance) = profile.nearest(reached.point);
            let beside = (distance.powi(2) - arc.min(0.0).powi(2)).max(0.0).sqrt() - girth;
            let astray = (arc - cut).max(0.0) + beside.max(0.0);
            (reached.point, reached.distance + 1.5 * astray.min(reached.distance - self.width).max(0.0))
        });
        placed.filter(|&(_, behind)| behind < whole).collect()
    }
}

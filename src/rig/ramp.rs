//! How a turn is spread along a limb.
//!
//! Skin stretches by the angle, times the weight's slope, times its distance from the pivot. So a
//! ramp widens with the angle; and where it cannot, it keeps its steepest slope down in other ways.

use super::{Joint, Limb, Spine, potential};
use bytemuck::{Pod, Zeroable};

/// A ramp's half width is this many girths for each radian turned, within these many radii.
const GIRTHS_PER_RADIAN: f32 = 1.75;
const NARROWEST: f32 = 1.5;
const WIDEST: f32 = 3.6;
/// Skin this many radii from a joint is rigid, or a knee would look like a hose.
const RIGID_BEYOND: f32 = 4.0;
/// Distance from the pivot along the limb only shears the skin, and counts for this much.
const SHEAR: f32 = 0.5;
/// Any flatter, and a ramp would be steeper near its ends than in its middle.
const FLATTEST: f32 = 0.55;

/// Between these angles, in radians, a turn at the root sinks into its socket.
const SINKING: [f32; 2] = [0.8, 1.2];

/// A weight that rises from 0 to 1 along a limb. `shaders/deform.wgsl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Ramp {
    pub start: f32,
    pub end: f32,
    /// Below 0 the weight rises early, and above 0 late.
    lean: f32,
    /// Above 0 it rises more evenly than the potential does.
    flatness: f32,
}

impl Ramp {
    /// The potential itself.
    pub fn plain(start: f32, end: f32) -> Self {
        Self { start, end, lean: 0.0, flatness: 0.0 }
    }

    /// The ramp of a turn of `radians` at `joint`, in a region that starts at `rim`.
    pub fn of_turn(spine: Spine, joint: usize, rim: f32, radians: f32) -> Self {
        let Joint { arc, radius, girth, softness, spread, .. } = spine.0[joint];
        let (widest, room) = (WIDEST * radius * softness, spine.length() - rim);
        let span = |lever: f32, scale: f32, farthest: f32| {
            let half = (GIRTHS_PER_RADIAN * radians * lever).max(NARROWEST * radius) * scale;
            let last = spine.length() - 0.05 * room;
            // What one side has no room for, the other takes.
            let start =
                (arc - half).min(last - 2.0 * half).max(arc - widest).max(rim).min(last - 0.02 * room);
            Self::plain(start, (start + 2.0 * half).min(farthest).min(last).max(start + 0.01 * room))
        };
        if spread == 0.0 {
            return span(girth, softness, arc.max(rim) + widest * if joint == 0 { 1.15 } else { 1.0 });
        }
        // A root's ramp lies all to one side and bows the limb, so it is kept shorter.
        let scale = softness * if joint == 0 { 0.8 } else { 1.0 };
        // A joint that is buried in the body swings the rim from afar.
        let Self { start, end, .. } = span(girth.hypot((rim - arc).max(0.0)), scale, arc + spread);
        let [near, middle, far] = [start, start.midpoint(end), end].map(|at| girth.hypot(SHEAR * (at - arc)));
        let shortfall = 1.0 - (end - start) / (2.0 * GIRTHS_PER_RADIAN * radians * middle);
        let lean = 0.6 * (near - far) / (near + far);
        Self { start, end, lean, flatness: (3.0 * shortfall).clamp(0.0, FLATTEST) }
    }

    #[inline]
    pub fn weight(&self, arc: f32) -> f32 {
        let t = ((self.end - arc) / (self.end - self.start)).clamp(0.0, 1.0);
        potential(t + t * (1.0 - t) * (self.lean + self.flatness * (1.0 - 2.0 * t)))
    }
}

impl Limb {
    /// The ramp of a turn at `joint`, and how far it has sunk into the socket, from 0 to 1.
    ///
    /// A ramp that starts at the root spares the body and the skin. But the limb lags behind its bone
    /// there, and past an eighth of a turn it would hang like a rope, so the ramp moves to lie about the root.
    pub(super) fn ramp(&self, spine: Spine, joint: usize, radians: f32) -> (Ramp, f32) {
        let free = Ramp::of_turn(spine, joint, self.rim, radians);
        if joint > 0 || self.socket == 0.0 {
            return (free, 0.0);
        }
        let Joint { radius, softness, .. } = spine.0[0];
        let back = self.socket * potential::ramp(radians, SINKING[0], SINKING[1]);
        let sunk = back / self.socket.max(NARROWEST * radius);
        let end = free.end.min(self.rim + 1.7 * radius * softness);
        let (start, end) = (free.start - back, free.end + sunk * (end - free.end));
        (Ramp { start, end, lean: free.lean * (1.0 - sunk), ..free }, sunk)
    }
}

/// See [`Joint::spread`]. `thickness` is the radius of what the joint is in, which may be the body.
pub fn spread(spine: Spine, joint: usize, rim: f32, thickness: f32) -> f32 {
    let Joint { arc, radius, girth, softness, .. } = spine.0[joint];
    let rigid_from =
        ((RIGID_BEYOND * thickness.max(radius)).powi(2) - girth * girth).max(radius * radius).sqrt();
    let (buried, room) = ((rim - arc).max(0.0), spine.length() - rim);
    // However stout the body is, the limb's far part stays straight.
    let straight_from = buried + (0.6 * room).max(5.0 * radius * softness);
    (rigid_from * softness).max(buried + 2.0 * NARROWEST * radius * softness).min(straight_from)
}

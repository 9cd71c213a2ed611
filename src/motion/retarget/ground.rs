//! Where the performer's floor is, and when each foot is on it.
//!
//! Lengths are in legs, and speeds in legs a second.

use super::take::Take;
use crate::motion::signal::{mean, percentile, runs};
use crate::rig::BodyKind;
use glam::{FloatExt, Vec3};
use rayon::prelude::*;

/// From a person's ankle to the toe. Blender makes up the length of a last bone, which may then reach under the floor.
const LONGEST_FOOT: f32 = 0.22;
/// A point is down if it is within these heights of where it stands on the floor.
const DOWN: std::ops::Range<f32> = -0.2..0.04;
/// It is surely so under this height.
const PRESSED: f32 = 0.015;
/// A point that never comes down, but comes within this of it, stands at its lowest.
const HOVERING: f32 = 0.1;
/// It is planted if it is also slower than this over the ground, plus this share of a treadmill's speed.
const STILL: f32 = 0.45;
const TREADMILL_SLACK: f32 = 0.5;
/// Or if it is pressed down, and goes back at this share of that speed.
const PUSHING: f32 = 0.15;
/// Feet that are down and go back at this speed or more are on a treadmill.
const SLOWEST_TREADMILL: f32 = 0.12;
/// Speeds are measured over about this many seconds to either side.
const SPEED_SECONDS: f32 = 0.02;
/// A shorter time off the floor than this is only noise, in seconds.
const SHORTEST_STEP: f32 = 0.06;
/// A foot that creeps this far is set down anew, in a step of this many seconds.
const FARTHEST_CREEP: f32 = 0.2;
const CREEPING_STEP: f32 = 0.15;

pub struct Ground {
    /// How far above the floor of the rest pose it is.
    pub level: f32,
    /// The velocity at which a clip that stays in place would travel, in the performer's units. Else zero.
    pub pace: Vec3,
    /// For each leg and frame.
    pub is_planted: Vec<Vec<bool>>,
}

/// A heel or a toe, frame by frame.
struct Point {
    leg: usize,
    /// Above where it is at rest.
    heights: Vec<f32>,
    /// Over the floor.
    velocities: Vec<Vec3>,
}

impl Point {
    fn new(take: &Take, leg: usize, joint: usize) -> Self {
        let index = take.legs[leg];
        let ankle = take.ankle(index);
        let foot = take.rest(index, ankle).distance(take.rest(index, joint)) / take.leg_length;
        let is_guess = take.motion.centroid.is_none() && take.body.kind == BodyKind::Person;
        let share = if is_guess { (LONGEST_FOOT / foot).min(1.0) } else { 1.0 };
        let place = |frame| take.joint(frame, index, ankle).lerp(take.joint(frame, index, joint), share);
        let places: Vec<Vec3> = (0..take.count).map(|frame| place(frame) / take.leg_length).collect();
        let radius = ((SPEED_SECONDS / take.seconds_apart).round() as usize).max(1);
        let velocity = |frame: usize| {
            let [before, after] = [frame.saturating_sub(radius), (frame + radius).min(take.count - 1)];
            (places[after] - places[before]).with_y(0.0) / take.seconds_at(after - before)
        };
        let at_rest =
            take.rest_height(index, ankle).lerp(take.rest_height(index, joint), share) / take.leg_length;
        Self {
            leg,
            heights: places.iter().map(|place| place.y - at_rest).collect(),
            velocities: (0..take.count).map(velocity).collect(),
        }
    }

    fn frames(&self) -> impl Iterator<Item = (f32, Vec3)> {
        self.heights.iter().copied().zip(self.velocities.iter().copied())
    }
}

impl Ground {
    pub fn under(take: &Take) -> Self {
        let joints = |leg: usize| {
            (take.ankle(take.legs[leg])..=take.armature.limbs[take.legs[leg]].bones.len())
                .map(move |joint| (leg, joint))
        };
        let joints: Vec<(usize, usize)> = (0..take.legs.len()).flat_map(joints).collect();
        let mut points: Vec<Point> =
            joints.into_par_iter().map(|(leg, joint)| Point::new(take, leg, joint)).collect();
        let level = level(take, &points);
        for point in &mut points {
            let lowest = percentile(point.heights.iter().copied(), 0.05).unwrap_or(0.0) - level;
            let own = level + if (0.0..HOVERING).contains(&lowest) { lowest } else { 0.0 };
            point.heights.iter_mut().for_each(|height| *height -= own);
        }
        let pace = pace(&points);
        let is_planted = (0..take.legs.len()).map(|leg| {
            let own: Vec<&Point> = points.iter().filter(|point| point.leg == leg).collect();
            planted(take, &own, pace)
        });
        Self {
            is_planted: is_planted.collect(),
            level: level * take.leg_length,
            pace: pace * take.leg_length,
        }
    }
}

/// A model rests on its floor. Bones alone may rest anywhere, so their floor is where they mostly stand.
fn level(take: &Take, points: &[Point]) -> f32 {
    if take.motion.centroid.is_some() {
        return 0.0;
    }
    let lowest = |frame: usize| points.iter().map(|point| point.heights[frame]).reduce(f32::min);
    let by_feet = percentile((0..take.count).filter_map(lowest), 0.2);
    by_feet.unwrap_or((take.middle(0).y - take.rest_middle().y) / take.leg_length)
}

/// How fast the ground goes by under the feet, turned round.
fn pace(points: &[Point]) -> Vec3 {
    let pressed = points.iter().flat_map(Point::frames).filter(|(height, _)| *height < PRESSED);
    let velocities: Vec<Vec3> = pressed.map(|(_, velocity)| velocity).collect();
    let middle =
        |axis: usize| percentile(velocities.iter().map(|velocity| velocity[axis]), 0.5).unwrap_or(0.0);
    let usual = Vec3::new(middle(0), 0.0, middle(2));
    let alike = velocities
        .iter()
        .copied()
        .filter(|velocity| velocity.distance(usual) < TREADMILL_SLACK * usual.length());
    let pace = -mean(alike).filter(|_| usual.length() > SLOWEST_TREADMILL).unwrap_or_default();
    // A clip that was made to go straight ahead should not drift aside.
    let axis = Vec3::AXES[pace.abs().max_position()];
    if pace.normalize_or_zero().dot(axis).abs() > 0.97 { pace.project_onto_normalized(axis) } else { pace }
}

/// For each frame, whether a foot with these points is planted.
fn planted(take: &Take, points: &[&Point], pace: Vec3) -> Vec<bool> {
    let fastest = if pace == Vec3::ZERO { STILL } else { 0.25 * STILL + TREADMILL_SLACK * pace.length() };
    let slip = |frame: usize| {
        let stands = |point: &&&Point| {
            let (height, velocity) = (point.heights[frame], point.velocities[frame]);
            // An artist's foot goes back along the floor at no even speed.
            let pushes = height < PRESSED && velocity.dot(pace) < -PUSHING * pace.length_squared();
            DOWN.contains(&height) && (pushes || (velocity + pace).length() < fastest)
        };
        let slips = points.iter().filter(stands).map(|point| point.velocities[frame] + pace);
        slips.min_by(|a, b| a.length().total_cmp(&b.length()))
    };
    let slips: Vec<Option<Vec3>> = (0..take.count).map(slip).collect();
    let mut is_planted: Vec<bool> = slips.iter().map(Option::is_some).collect();
    let is_off: Vec<bool> = is_planted.iter().map(|is_planted| !is_planted).collect();
    for gap in runs(&is_off) {
        if take.seconds_at(gap.len()) < SHORTEST_STEP && gap.start > 0 && gap.end < take.count {
            is_planted[gap].fill(true);
        }
    }
    for stance in runs(&is_planted) {
        let is_a_touch = stance.len() < 2 && stance.start > 0 && stance.end < take.count;
        is_planted[stance.clone()].fill(!is_a_touch);
        let mut crept = Vec3::ZERO;
        for frame in stance.clone() {
            crept += slips[frame].filter(|_| is_planted[frame]).unwrap_or_default() * take.seconds_apart;
            if crept.length() > FARTHEST_CREEP {
                is_planted[frame..stance.end.min(frame + (CREEPING_STEP / take.seconds_apart) as usize)]
                    .fill(false);
                crept = Vec3::ZERO;
            }
        }
    }
    is_planted
}

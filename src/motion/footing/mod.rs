//! From a draft of a motion to one whose feet neither slide nor sink.
//!
//! The body is first set at the height at which its planted feet meet the floor. Each of those is then held there,
//! rolling on its sole (`planting`); the body comes down as far as the legs need to reach them; and the legs bend
//! to do so (`reaching`). That changes how the skin of the soles lies, so it is done a few times over. Last,
//! a tail or a head is lifted out of the floor (`clearing`).

mod clearing;
mod planting;
mod reaching;

use super::Frames;
use super::figure::{Figure, Placed, ROOT};
use super::signal::{bridged, envelope, mean, smoothed};
use glam::{Quat, Vec3};
use planting::Touch;
use rayon::prelude::*;

/// The body's height is evened out over about this many seconds to either side, and its dips over this many.
const LEVELING_SECONDS: f32 = 0.06;
const DIPPING_SECONDS: f32 = 0.035;
/// It dips by at most this share of a leg's length.
const DEEPEST_DIP: f32 = 0.3;

const ROUNDS: usize = 3;

/// A motion whose feet are only near their places.
pub struct Draft {
    pub seconds_apart: f32,
    /// Frame by frame, the turn at each bone's head.
    pub turns: Vec<Quat>,
    /// For each frame, the root's shift with all its travel.
    pub shifts: Vec<Vec3>,
    /// For each frame, the part of that which a figure that stays in place leaves out.
    pub travel: Vec<Vec3>,
    /// For each leg.
    pub steps: Vec<Steps>,
    /// Whether the last frame is the first again, but for the travel.
    pub looped: bool,
    /// Whether it is only a guess when the feet are planted.
    pub guesses_stances: bool,
}

/// What one foot does, frame by frame.
pub struct Steps {
    pub ankles: Vec<Placed>,
    pub is_planted: Vec<bool>,
    /// The foot's rotation when it lies flat and points ahead.
    pub flat: Quat,
}

impl Draft {
    fn frames_in(&self, seconds: f32) -> usize {
        (seconds / self.seconds_apart).round() as usize
    }

    /// Three rounds of a loop. The middle one is then finished with no seam, as each round is like the next.
    fn tripled(self, bones: usize) -> Self {
        let count = self.shifts.len() - 1;
        let way = self.travel[count] - self.travel[0];
        let frames =
            || (0..=3 * count).map(move |frame| (frame % count, way * ((frame / count) as f32 - 1.0)));
        let moved = |places: &[Vec3]| frames().map(|(frame, by)| places[frame] + by).collect();
        let steps = |steps: &Steps| Steps {
            ankles: frames()
                .map(|(frame, by)| Placed { head: steps.ankles[frame].head + by, ..steps.ankles[frame] })
                .collect(),
            is_planted: frames().map(|(frame, _)| steps.is_planted[frame]).collect(),
            flat: steps.flat,
        };
        Self {
            turns: frames().flat_map(|(frame, _)| &self.turns[frame * bones..][..bones]).copied().collect(),
            shifts: moved(&self.shifts),
            travel: moved(&self.travel),
            steps: self.steps.iter().map(steps).collect(),
            ..self
        }
    }

    pub fn finished(mut self, figure: &Figure) -> Frames {
        let bones = figure.heads.len();
        let count = self.shifts.len();
        let first = if self.looped { count - 1 } else { 0 };
        if self.looped {
            self = self.tripled(bones);
        }
        let fade = self.frames_in(planting::FADING_SECONDS);
        self.steps.iter_mut().for_each(|steps| planting::steady(figure, steps, fade));
        let folds: Vec<Vec<Vec3>> =
            figure.legs.iter().map(|leg| reaching::folds(leg, self.turns.chunks(bones))).collect();
        let drafted: Vec<Vec<Placed>> = self.steps.iter().map(|steps| steps.ankles.clone()).collect();
        let mut turns = self.reaching(figure, &folds, &self.shifts, &drafted);
        let mut shifts = Vec::new();
        for round in 0..ROUNDS {
            let touches: Vec<Vec<Touch>> =
                figure.legs.iter().map(|leg| Touch::all(figure, leg, &turns)).collect();
            if round == 0 {
                self.level(figure, &touches);
            }
            if round == 0 && self.guesses_stances {
                for ((leg, steps), touches) in figure.legs.iter().zip(&mut self.steps).zip(&touches) {
                    planting::release(figure, leg, steps, touches);
                }
            }
            let planted = |nth: usize| {
                planting::planted(figure, &figure.legs[nth], &self.steps[nth], &touches[nth], fade)
            };
            let ankles: Vec<Vec<Placed>> = (0..touches.len()).into_par_iter().map(planted).collect();
            shifts = self.dipped(figure, &ankles);
            turns = self.reaching(figure, &folds, &shifts, &ankles);
        }

        let kept = first..first + count;
        let turns = &mut turns[first * bones..][..count * bones];
        turns
            .par_chunks_mut(bones)
            .zip(&shifts[kept.clone()])
            .for_each(|(turns, &shift)| clearing::lift_ends(figure, turns, shift));
        let is_turned = |&bone: &usize| {
            bone == ROOT || turns.chunks(bones).any(|turns| turns[bone].xyz().length() > 1e-5)
        };
        let turned: Vec<usize> = (0..bones).filter(is_turned).collect();
        Frames {
            seconds_apart: self.seconds_apart,
            joints: turned.iter().map(|&bone| figure.joint_of(bone)).collect(),
            turns: turns
                .chunks(bones)
                .flat_map(|turns| turned.iter().map(|&bone| turns[bone].normalize()))
                .collect(),
            shifts: kept.clone().map(|frame| shifts[frame] - self.travel[frame]).collect(),
            travel: self.travel[kept].to_vec(),
        }
    }

    /// The turns, with each leg bent to its `ankles`.
    fn reaching(
        &self,
        figure: &Figure,
        folds: &[Vec<Vec3>],
        shifts: &[Vec3],
        ankles: &[Vec<Placed>],
    ) -> Vec<Quat> {
        let mut turns = self.turns.clone();
        turns.par_chunks_mut(figure.heads.len()).enumerate().for_each(|(frame, turns)| {
            for ((leg, ankles), folds) in figure.legs.iter().zip(ankles).zip(folds) {
                reaching::reach(figure, leg, folds, turns, shifts[frame], ankles[frame]);
            }
        });
        turns
    }

    /// Raises or lowers the body, so that planted feet meet the floor with the knees bent as they are.
    /// A body that lies on the floor stays on top of it.
    fn level(&mut self, figure: &Figure, touches: &[Vec<Touch>]) {
        let gap = |frame: usize| {
            let planted = touches.iter().zip(&self.steps).filter(|(_, steps)| steps.is_planted[frame]);
            mean(planted.map(|(touches, steps)| touches[frame].clearance(figure, steps.ankles[frame].head)))
        };
        let gaps: Vec<Option<f32>> = (0..self.shifts.len()).into_par_iter().map(gap).collect();
        let radius = self.frames_in(LEVELING_SECONDS);
        let gaps = smoothed(&bridged(&gaps), radius);
        let turns = self.turns.par_chunks(figure.heads.len());
        let depth = |(turns, (&shift, &gap)): (&[Quat], (&Vec3, &f32))| {
            clearing::trunk_depth(figure, turns, shift - figure.up * gap)
        };
        let lifts = envelope(
            &turns.zip(self.shifts.par_iter().zip(&gaps)).map(depth).collect::<Vec<f32>>(),
            radius / 2,
        );
        for (frame, (gap, lift)) in gaps.into_iter().zip(lifts).enumerate() {
            let by = figure.up * (lift - gap);
            self.shifts[frame] += by;
            self.steps.iter_mut().for_each(|steps| steps.ankles[frame].head += by);
        }
    }

    /// The shifts, with the body lowered where a leg could not reach its planted foot.
    fn dipped(&self, figure: &Figure, ankles: &[Vec<Placed>]) -> Vec<Vec3> {
        let need = |(frame, turns): (usize, &[Quat])| {
            let of_leg = |nth: usize| {
                let leg = &figure.legs[nth];
                let hip = figure.placed(leg.bones.start, turns, self.shifts[frame]).head;
                let way = hip - ankles[nth][frame].head;
                let reach =
                    reaching::longest(leg, hip.distance(figure.ankle(leg, turns, self.shifts[frame]).head));
                let height = way.dot(figure.up);
                let level = way.length_squared() - height * height;
                (height - (reach * reach - level).max(0.0).sqrt()).min(DEEPEST_DIP * leg.length)
            };
            (0..ankles.len()).filter(|&nth| self.steps[nth].is_planted[frame]).map(of_leg).fold(0.0, f32::max)
        };
        let needs: Vec<f32> = self.turns.par_chunks(figure.heads.len()).enumerate().map(need).collect();
        let dips = envelope(&needs, self.frames_in(DIPPING_SECONDS));
        self.shifts.iter().zip(dips).map(|(&shift, dip)| shift - figure.up * dip).collect()
    }
}

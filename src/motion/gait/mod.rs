//! Gaits that are worked out from the rig alone.
//!
//! | File | Has |
//! |---|---|
//! | `style` | The numbers of each pace, for each kind of body |
//! | `feet` | Where each foot is, and how it rolls |
//! | `carriage` | The bob and sway of the body, and what follows through |

mod carriage;
mod feet;
mod style;

use super::figure::Figure;
use super::footing::Draft;
use super::{Animation, Base};
use crate::Result;
use crate::error::bail;
use crate::rig::Puppet;
use carriage::Carriage;
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use std::sync::Arc;
use style::Style;

/// Frames a second, and the fewest in a cycle: with fewer, a planted foot strays between two of them.
const FRAME_RATE: f32 = 30.0;
const FEWEST_FRAMES: f32 = 60.0;

/// What a figure does on its legs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Pace {
    /// It stands, breathes and looks about.
    Idle,
    /// It always has a foot on the floor.
    Walk,
    /// On four legs, a gallop, or a trot if they are short.
    Run,
}

impl Pace {
    /// Every pace.
    pub const ALL: [Self; 3] = [Self::Idle, Self::Walk, Self::Run];

    /// What its clip is called.
    pub fn name(self) -> &'static str {
        ["Idle", "Walk", "Run"][self as usize]
    }
}

/// A pace, and how it differs from the usual one. Each number is a factor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gait {
    /// Which.
    pub pace: Pace,
    /// On the steps a second.
    pub speed: f32,
    /// On their length.
    pub stride: f32,
    /// On the bob and sway of the body.
    pub bounce: f32,
}

impl Gait {
    /// What [`Self::speed`] may be.
    pub const SPEEDS: RangeInclusive<f32> = 0.25..=3.0;
    /// What [`Self::stride`] may be.
    pub const STRIDES: RangeInclusive<f32> = 0.3..=1.4;
    /// What [`Self::bounce`] may be.
    pub const BOUNCES: RangeInclusive<f32> = 0.0..=3.0;

    /// The usual one.
    pub fn new(pace: Pace) -> Self {
        Self { pace, speed: 1.0, stride: 1.0, bounce: 1.0 }
    }

    /// One cycle of it as a loop, which stays in place. It fails unless `puppet` has legs to stand on.
    pub fn clip(self, puppet: &Puppet) -> Result<Animation> {
        let numbers = [
            ("speed", self.speed, Self::SPEEDS),
            ("stride", self.stride, Self::STRIDES),
            ("bounce", self.bounce, Self::BOUNCES),
        ];
        if let Some((name, value, range)) =
            numbers.into_iter().find(|(_, value, range)| !range.contains(value))
        {
            bail!("the {name} is {value}, and must be from {} to {}", range.start(), range.end());
        }
        let figure = Figure::new(puppet)?;
        if figure.legs.len() < 2 {
            bail!("a gait needs two legs or more, and this is {}", figure.body.kind.noun());
        }
        let frames = Arc::new(self.draft(&figure).finished(&figure));
        let base = Base::Fitted { frames, travels: false, gait: Some(self) };
        Ok(Animation {
            name: self.pace.name().into(),
            looped: true,
            base: Some(base),
            ..Animation::default()
        })
    }

    fn draft(self, figure: &Figure) -> Draft {
        let style = Style::new(figure, self);
        let count = (style.seconds * FRAME_RATE).max(FEWEST_FRAMES).round() as usize;
        let phases: Vec<f32> = (0..=count).map(|frame| frame as f32 / count as f32).collect();
        let travel: Vec<Vec3> =
            phases.iter().map(|phase| figure.axes * Vec3::Z * style.stride * *phase).collect();
        let carriage = Carriage::new(figure, &style);
        let turns: Vec<Vec<Quat>> = phases.iter().map(|&phase| carriage.turns(phase)).collect();
        Draft {
            seconds_apart: style.seconds / count as f32,
            turns: turns.concat(),
            shifts: (0..=count)
                .map(|frame| carriage.shift(phases[frame], &turns[frame]) + travel[frame])
                .collect(),
            steps: figure.legs.iter().map(|leg| feet::steps(figure, &style, leg, &phases)).collect(),
            travel,
            looped: true,
            guesses_stances: false,
        }
    }
}

//! Things that move: clips, a file's own rig, motion that is carried over from another body, and gaits.
//!
//! | In | Has |
//! |---|---|
//! | `clip` | An [`Animation`]: keys, alone or over a [`Base`] |
//! | `own`, `reading` | A file's nodes, weights and clips, and which limbs those nodes make |
//! | `retarget`, `gait` | Two ways to a draft of a motion: from a [`Motion`] of another body, or from the rig alone |
//! | `figure`, `sole`, `footing` | What finishes a draft: it plants the feet, and bends the legs to reach them |
//! | `signal` | Smoothing values over frames |

mod clip;
mod figure;
mod footing;
mod gait;
pub(crate) mod own;
mod reading;
mod retarget;
mod signal;
mod sole;

pub use clip::{Animation, Base, Ease, Frames, Key, OwnClip, find_clip};
pub use gait::{Gait, Pace};
pub use own::OwnRig;
pub use retarget::Motion;

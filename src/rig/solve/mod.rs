//! From where a joint should be to the turns that put it there.
//!
//! `reach` solves one chain in closed form, and knows nothing of bodies; branches and pose files use it.
//! A [`Puppet`] moves a whole figure:
//!
//! | File | Has |
//! |---|---|
//! | `anatomy` | What each limb is, and how each joint may move |
//! | `hulls`, `contact` | Capsules for the flesh, and where they touch |
//! | `linkage`, `freedoms` | The bones as rigid links, and the ways in which they are let move |
//! | `system`, `problem` | Wishes and constraints as damped least squares |
//! | `stays`, `tug` | Planted feet and pins; one drag, from grasp to release |
//! | `standing`, `fist` | Poses that fit any figure |

mod anatomy;
mod contact;
mod fist;
mod freedoms;
mod hulls;
mod linkage;
mod problem;
pub mod reach;
mod standing;
mod stays;
mod system;
mod tug;

pub use anatomy::{Hinge, Puppet};
pub use hulls::Hulls;
pub(crate) use standing::rotation_between;
pub use stays::{Pin, Rules};
pub use tug::{Grasp, Tug};

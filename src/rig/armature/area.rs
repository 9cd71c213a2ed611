//! Parts of the surface that the user selects, kept as geometry in rest coordinates.

use crate::Result;
use crate::error::bail;
use crate::mesh::{Surface, polygon_contains};
use glam::{Vec2, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// A selection on a surface.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "an area: `from` and `to`, or `outline` and `view` with an optional `eye`")]
pub enum Area {
    /// All that is as near to `from`, over the surface, as `to` is.
    Search {
        /// Where the search starts.
        from: Vec3,
        /// Where it stops.
        to: Vec3,
    },
    /// All that is seen inside a closed outline, right through the model.
    Outline {
        /// Its corners, in a plane across the view.
        outline: Vec<Vec3>,
        /// The direction of the view.
        view: Vec3,
        /// Where it was seen from; none for a parallel view.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        eye: Option<Vec3>,
    },
}

impl Area {
    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::Search { from, to } if (from + to).is_finite() => Ok(()),
            Self::Outline { outline, view, eye }
                if (3..=4096).contains(&outline.len())
                    && view.try_normalize().is_some()
                    && outline.iter().chain(eye).all(|point| point.is_finite()) =>
            {
                Ok(())
            }
            _ => bail!(
                "an area needs finite points; an outline needs 3 to 4096 of them, and a view that is not zero"
            ),
        }
    }

    /// Moves each point that defines it.
    pub fn map_points(&mut self, map: impl Fn(Vec3) -> Vec3) {
        match self {
            Self::Search { from, to } => (*from, *to) = (map(*from), map(*to)),
            Self::Outline { outline, eye, .. } => {
                outline.iter_mut().chain(eye).for_each(|point| *point = map(*point))
            }
        }
    }

    /// The points of `surface` in the area.
    pub fn points(&self, surface: &Surface) -> Vec<u32> {
        match self {
            &Self::Search { from, to } => {
                let reached = surface.march(
                    surface.nearest_point(from).map(|start| (start, 0.0)),
                    f32::INFINITY,
                    |_| true,
                );
                let stop = surface.nearest_point(to);
                // If the two are on different shells, the first shell is taken whole.
                let count =
                    reached.iter().position(|r| Some(r.point) == stop).map_or(reached.len(), |at| at + 1);
                reached[..count].iter().map(|r| r.point).collect()
            }
            Self::Outline { outline, view, eye } => {
                let view = view.normalize();
                let (u, v) = view.any_orthonormal_pair();
                let seen = |position: Vec3| {
                    let offset = position - eye.unwrap_or(outline[0]);
                    let depth = if eye.is_some() { offset.dot(view) } else { 1.0 };
                    (depth > 0.0).then(|| Vec2::new(offset.dot(u), offset.dot(v)) / depth)
                };
                let flat: Vec<Vec2> = outline.iter().filter_map(|&corner| seen(corner)).collect();
                let mut points: Vec<u32> = surface.points().collect();
                let inside = |&point: &u32| {
                    seen(surface.position(point)).is_some_and(|at| polygon_contains(&flat, at))
                };
                points = points.into_par_iter().filter(inside).collect();
                points
            }
        }
    }
}

//! Which coordinates a saved file gets.

use crate::scene::{Axis, Convention, Format, Object, Stage};
use glam::{Affine3A, DMat3, DVec3};

/// What a file's coordinates mean, and how much larger than in the world the scene is there.
#[derive(Clone, Copy)]
pub struct Space {
    pub convention: Convention,
    pub scale: f64,
}

/// From an object's coordinates to a file's.
#[derive(Clone, Copy)]
pub struct Placing {
    pub file_from_model: Affine3A,
    /// To be added after that. It is apart because it may need more digits than a float has.
    pub origin: DVec3,
}

impl Space {
    /// glTF and 3MF fix the axis and the unit, and slicers fix STL's. OBJ and PLY fix neither, so they keep their
    /// coordinates among themselves. Where nothing says how long a model's unit is, the numbers stay as they are.
    pub fn of(stage: &Stage, first: &Object, format: Format) -> Self {
        let is_free = |format: Format| matches!(format, Format::Obj | Format::Ply);
        let all = |holds: &dyn Fn(&Object) -> bool| stage.visible().all(|(object, _)| holds(object));
        let keeps_coordinates = all(&|object| {
            let model = object.model().filter(|model| !model.is_built_in());
            object.convention == first.convention && model.is_some_and(|model| is_free(model.source.format))
        });
        let metres_per_unit = first.convention.metres_per_unit;
        let keeps_numbers =
            all(&|object| !object.has_known_unit() && object.convention.metres_per_unit == metres_per_unit);
        let own = format.convention();
        match format {
            Format::Obj | Format::Ply if keeps_coordinates => {
                Self { convention: first.convention, scale: 1.0 }
            }
            Format::Obj | Format::Ply if keeps_numbers => {
                Self { convention: Convention { up: Axis::Y, metres_per_unit }, scale: 1.0 }
            }
            Format::Stl if keeps_numbers => Self {
                convention: own,
                scale: own.conversion_to(Convention { metres_per_unit, ..own }).x_axis.x,
            },
            _ => Self { convention: own, scale: 1.0 },
        }
    }

    pub fn place(self, stage: &Stage, object: &Object) -> Placing {
        let upright = Convention { up: self.convention.up, ..Convention::WORLD };
        let file_axes_from_world = Convention::WORLD.conversion_to(upright);
        let placed =
            DMat3::from_quat(object.placement.rotation.as_dquat()) * f64::from(object.placement.scale);
        // In the file's axes, so that an object that is not turned keeps every bit.
        let placed = file_axes_from_world * placed * file_axes_from_world.transpose();
        let linear = placed * object.convention.conversion_to(self.convention) * self.scale;
        let position =
            Convention::WORLD.conversion_to(self.convention) * object.placement.position.as_dvec3();
        Placing {
            file_from_model: Affine3A::from_mat3_translation(
                linear.as_mat3(),
                (position * self.scale).as_vec3(),
            ),
            origin: stage.scene().origin_in(self.convention) * self.scale + linear * object.offset,
        }
    }
}

//! A mesh that was read from a file, and what is remembered of that file.

use crate::mesh::Mesh;
use crate::rig::Rig;
use glam::{Affine3A, DVec3, Mat3, Vec3};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A loaded mesh.
#[derive(Debug)]
pub struct Model {
    /// The file's name without its extension.
    pub name: String,
    /// The mesh, with no limbs. [`Rig::bind`] gives it some.
    pub rig: Arc<Rig>,
    /// What its format takes its coordinates to mean.
    pub convention: Convention,
    /// Taken off the file's coordinates, so that a scan in map coordinates keeps its detail in
    /// 32-bit floats. Zero unless the model is very far from the origin for its size.
    pub origin: DVec3,
    /// The file itself.
    pub source: Source,
    /// What was amiss in it, though it could be read.
    pub warnings: Vec<String>,
}

impl Model {
    /// Whether it is part of withy, and not a file of the user's.
    pub fn is_built_in(&self) -> bool {
        self.source.path.as_os_str().is_empty()
    }

    /// The mesh at rest.
    pub fn mesh(&self) -> &Arc<Mesh> {
        &self.rig.mesh
    }
}

/// A file as it was read, so that it can be written back with only the moved vertices changed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// Where it was; empty for a model that is built in.
    pub path: PathBuf,
    /// What kind it is.
    pub format: Format,
    /// Its contents.
    #[serde(skip)]
    pub bytes: Vec<u8>,
    /// The files that it refers to.
    pub companions: Vec<Companion>,
    /// The bones of its own skins.
    pub bones: usize,
    /// Its own animation clips.
    pub clips: usize,
}

impl Source {
    /// What is known about the file, without its bytes or those of its companions.
    pub fn without_contents(&self) -> Self {
        // A path that is not text could not be written down.
        let text = |path: &Path| PathBuf::from(path.to_string_lossy().as_ref());
        let companion = |found: &Companion| Companion {
            reference: found.reference.clone(),
            path: text(&found.path),
            bytes: Vec::new(),
        };
        Self {
            path: text(&self.path),
            bytes: Vec::new(),
            companions: self.companions.iter().map(companion).collect(),
            ..*self
        }
    }
}

/// A material library, texture or buffer that a model's file refers to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Companion {
    /// How it was referred to.
    pub reference: String,
    /// Where it was found.
    pub path: PathBuf,
    /// Its contents.
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

/// A kind of model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Wavefront OBJ, with MTL.
    Obj,
    /// STL, binary or text.
    Stl,
    /// Stanford PLY, binary or text.
    Ply,
    /// Binary glTF.
    Glb,
    /// glTF as JSON.
    Gltf,
    /// 3MF, which is written and not read.
    ThreeMf,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 6] = [Self::Obj, Self::Stl, Self::Ply, Self::Glb, Self::Gltf, Self::ThreeMf];

    /// The format that a path's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|format| path.extension().is_some_and(|e| e.eq_ignore_ascii_case(format.extension())))
    }

    /// Its extension, in lower case.
    pub fn extension(self) -> &'static str {
        ["obj", "stl", "ply", "glb", "gltf", "3mf"][self as usize]
    }

    /// Whether it is one of the two forms of glTF.
    pub fn is_gltf(self) -> bool {
        matches!(self, Self::Glb | Self::Gltf)
    }

    /// What its coordinates mean, by its specification or by custom.
    pub fn convention(self) -> Convention {
        match self {
            Self::Stl | Self::ThreeMf => Convention { up: Axis::Z, metres_per_unit: 0.001 },
            Self::Obj | Self::Ply | Self::Glb | Self::Gltf => Convention::WORLD,
        }
    }
}

/// A coordinate axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// Which way is up in some coordinates, and how long their unit is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Convention {
    /// The axis that points to the sky.
    pub up: Axis,
    /// The unit.
    pub metres_per_unit: f32,
}

impl Convention {
    /// Y up, in metres.
    pub const WORLD: Self = Self { up: Axis::Y, metres_per_unit: 1.0 };
    /// The units that have names, with their lengths in metres.
    pub const UNITS: [(&str, f32); 5] =
        [("mm", 0.001), ("cm", 0.01), ("m", 1.0), ("in", 0.0254), ("ft", 0.3048)];

    /// From such coordinates to the world's.
    pub fn world_from_model(self) -> Affine3A {
        let upright = match self.up {
            Axis::X => Mat3::from_cols(Vec3::Y, -Vec3::X, Vec3::Z),
            Axis::Y => Mat3::IDENTITY,
            Axis::Z => Mat3::from_cols(Vec3::X, -Vec3::Z, Vec3::Y),
        };
        Affine3A::from_mat3(upright * self.metres_per_unit)
    }

    /// The name of its unit.
    pub fn unit_name(self) -> &'static str {
        Self::UNITS.iter().find(|unit| unit.1 == self.metres_per_unit).map_or("units", |unit| unit.0)
    }
}

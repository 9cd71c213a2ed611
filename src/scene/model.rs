//! A mesh that was read from a file, and what is remembered of that file.

use super::{Axis, Convention};
use crate::mesh::Mesh;
use crate::motion::OwnRig;
use crate::rig::Rig;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A loaded mesh.
#[derive(Debug)]
pub struct Model {
    /// The file's name without its extension.
    pub name: String,
    /// The mesh, with no limbs. [`Rig::bind`] gives it some.
    pub rig: Arc<Rig>,
    /// The bones, weights, morph targets and clips that its file has.
    pub own: Option<Arc<OwnRig>>,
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
    /// Where it was; only its name if it came in a project, and empty for a model that is built in.
    pub path: PathBuf,
    /// What kind it is.
    pub format: Format,
    /// Its contents. Those of an FBX are the GLB that was made of it.
    #[serde(skip)]
    pub bytes: Vec<u8>,
    /// The files that it refers to.
    pub companions: Vec<Companion>,
    /// The bones of its own skins.
    pub bones: usize,
    /// Its own animation clips.
    pub clips: usize,
    /// What else it has that the mesh does not.
    #[serde(default)]
    pub extras: BTreeSet<Extra>,
    /// The separate solids of a 3MF.
    #[serde(default)]
    pub bodies: Vec<Body>,
    /// Checksums of its path and its companions', by which a project knows its inputs without naming them.
    #[serde(default)]
    pub path_marks: Vec<u32>,
    /// Whether each primitive of a glTF has vertices of its own in the mesh, even if it shares them in the
    /// file, and each set of GPU instances is one instance. Projects of versions 1 and 2 hold such meshes.
    #[serde(default)]
    pub is_read_by_primitive: bool,
}

impl Source {
    /// Its file and its companions, as far as it is known where they are.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let all = self.companions.iter().map(|companion| &companion.path).chain([&self.path]);
        all.filter(|path| path.is_absolute())
    }

    /// Whether the file at this canonical path is one of those that it was read from.
    pub fn was_read_from(&self, path: &Path) -> bool {
        self.paths().any(|own| own == path) || self.path_marks.contains(&Self::mark_of(path))
    }

    /// One of [`Self::path_marks`].
    pub(crate) fn mark_of(path: &Path) -> u32 {
        crc32fast::hash(path.as_os_str().as_encoded_bytes())
    }
}

/// Something in a model's file that withy does not hold, and so can keep only by changing that file in place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extra {
    /// Shapes to blend between.
    MorphTargets,
    /// Faces of more than three corners.
    Polygons,
    /// Normals of the file's own.
    Normals,
    /// Draco's or meshopt's.
    Compression,
    /// Anything else, in words for the user.
    Other(String),
}

impl From<&str> for Extra {
    fn from(words: &str) -> Self {
        Self::Other(words.chars().filter(|c| !c.is_control()).take(80).collect())
    }
}

/// One mesh of a 3MF, where its build puts it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Body {
    /// The build item that it belongs to. A slicer moves each item as one.
    pub item: usize,
    /// May be empty.
    pub name: String,
    /// The names of its parts.
    pub parts: Vec<String>,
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
    /// The 3D Manufacturing Format.
    ThreeMf,
    /// Autodesk FBX, binary or text. It is only read.
    Fbx,
}

impl Format {
    /// Every format that is written.
    pub const ALL: [Self; 6] = [Self::Obj, Self::Stl, Self::Ply, Self::Glb, Self::Gltf, Self::ThreeMf];

    /// The format that a path's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        Self::ALL
            .into_iter()
            .chain([Self::Fbx])
            .find(|format| path.extension().is_some_and(|e| e.eq_ignore_ascii_case(format.extension())))
    }

    /// Its extension, in lower case.
    pub fn extension(self) -> &'static str {
        ["obj", "stl", "ply", "glb", "gltf", "3mf", "fbx"][self as usize]
    }

    /// Whether it is one of the two forms of glTF.
    pub fn is_gltf(self) -> bool {
        matches!(self, Self::Glb | Self::Gltf)
    }

    /// Whether a [`Source`] of this format holds a glTF.
    pub fn is_kept_as_gltf(self) -> bool {
        self.is_gltf() || self == Self::Fbx
    }

    /// Whether it is meant for a printer.
    pub fn is_for_printing(self) -> bool {
        matches!(self, Self::Stl | Self::ThreeMf)
    }

    /// Whether its specification says how long its unit is.
    pub fn states_unit(self) -> bool {
        self.is_kept_as_gltf() || self == Self::ThreeMf
    }

    /// What its coordinates mean, by its specification or by custom.
    pub fn convention(self) -> Convention {
        match self {
            Self::Stl | Self::ThreeMf => Convention { up: Axis::Z, metres_per_unit: 0.001 },
            Self::Obj | Self::Ply | Self::Glb | Self::Gltf | Self::Fbx => Convention::WORLD,
        }
    }
}

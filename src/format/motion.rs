//! Files as motions to put on another model: BVH, and glTF or FBX with or without a mesh.

use super::companions::Companions;
use super::{bvh, files, gltf, model_of, source_bytes};
use crate::Result;
use crate::error::bail;
use crate::motion::Motion;
use crate::scene::{Format, Model};
use std::path::Path;

/// The extensions of the files that may hold one.
pub const EXTENSIONS: [&str; 4] = ["bvh", "glb", "gltf", "fbx"];

/// What a file with one of those extensions holds.
pub enum Found {
    /// Bones and clips, and no mesh.
    Motion(Motion),
    /// A mesh, with or without clips.
    Model(Box<Model>),
}

/// Whether `path` names a BVH file.
pub fn is_bvh(path: &Path) -> bool {
    files::has_extension(path, &["bvh"])
}

/// Reads the clips of a BVH, glTF or FBX file. There is at least one.
pub fn load(path: impl AsRef<Path>) -> Result<Motion> {
    let path = path.as_ref();
    match find(path)? {
        Found::Motion(motion) => Ok(motion),
        Found::Model(model) => of_model(&model).map_err(|error| error.in_file(path)),
    }
}

/// The clips of a model's own rig.
pub fn of_model(model: &Model) -> Result<Motion> {
    match model.own.as_ref().filter(|own| own.clips().next().is_some()) {
        Some(own) => Ok(Motion::of_model(own, model.mesh()).named_after(&model.name)),
        None => bail!("{}", no_clips(&model.warnings)),
    }
}

fn no_clips(warnings: &[String]) -> String {
    ["it has no clips to play"]
        .into_iter()
        .chain(warnings.first().map(String::as_str))
        .collect::<Vec<_>>()
        .join("; ")
}

/// Reads a file that may be a motion or a model.
pub fn find(path: &Path) -> Result<Found> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let read = || {
        let bytes = files::read(path)?;
        if is_bvh(path) {
            return Ok(Found::Motion(Motion::of_bones(bvh::read(&bytes, &name)?)?));
        }
        let Some(format) = Format::of(path).filter(|format| format.is_kept_as_gltf()) else {
            bail!("a motion comes from a bvh, glb, gltf or fbx file");
        };
        let mut companions = Companions::beside(path);
        let bytes = source_bytes(bytes, format, &mut companions)?;
        let document = gltf::open(&bytes, &mut companions)?;
        match document.bones_alone(&mut companions.warnings)? {
            Some(tree) if tree.clips.is_empty() => {
                bail!("it holds no faces, and {}", no_clips(&companions.warnings))
            }
            Some(tree) => Ok(Found::Motion(Motion::of_bones(tree)?.named_after(&name))),
            None => {
                let contents = gltf::read(document, &mut companions)?;
                Ok(Found::Model(Box::new(model_of(contents, bytes, format, companions)?)))
            }
        }
    };
    read().map_err(|error| error.in_file(path))
}

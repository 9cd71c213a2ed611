//! Files in and out: one module a format, and the rules that they share.

mod archive;
mod baker;
mod bvh;
mod companions;
mod export;
mod fbx;
mod files;
pub mod generated;
mod gltf;
mod limits;
mod links;
pub mod motion;
mod obj;
pub mod picture;
mod ply;
pub mod pose_file;
pub mod project;
mod sidecars;
mod splitter;
mod stl;
mod text;
mod threemf;

pub use export::{Export, ExportOptions, Report};
pub(crate) use files::{check_writable, has_extension, refuse_overwriting_scene};
pub use files::{read_text, refuse_overwriting, write_atomically};
pub use limits::MAX_ELEMENTS;
pub(crate) use text::{listed, plain_name};

use crate::Result;
use crate::error::bail;
use crate::mesh::{Bounds, Mesh};
use crate::motion::OwnRig;
use crate::motion::own::RigParts;
use crate::rig::Rig;
use crate::scene::{Body, Camera, Extra, Format, Model, Object, Source, Stage};
use companions::Companions;
use glam::DVec3;
use limits::check_count;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const ONLY_A_MOTION: &str =
    "this is a motion and has no model; open a model, and put this on it with --motion";

/// What a format's reader finds in a file.
#[derive(Default)]
struct Contents {
    /// Normals and materials may be missing; indices are in range.
    mesh: Mesh,
    origin: DVec3,
    bones: usize,
    clips: usize,
    extras: BTreeSet<Extra>,
    bodies: Vec<Body>,
    rig_parts: Option<RigParts>,
}

/// Opens a model, a grammar, a Fractint file's first entry, or a project with its camera.
pub fn open(path: &Path) -> Result<(Stage, Option<Camera>)> {
    if project::is_project(path) {
        project::load(path).map(|(stage, camera)| (stage, Some(camera)))
    } else if generated::is_grammar(path) {
        Ok((Stage::of(generated::grammar(path)?).map_err(|error| error.in_file(path))?, None))
    } else if generated::is_fractint(path) {
        Ok((Stage::of(generated::entries(path)?.swap_remove(0)).map_err(|error| error.in_file(path))?, None))
    } else {
        Ok((Stage::of(load(path)?)?, None))
    }
}

/// Opens several files as one scene, each where its own coordinates put it. With none, the built-in creature.
pub fn open_all(paths: &[PathBuf]) -> Result<(Stage, Option<Camera>)> {
    open_all_as(paths, |_| ())
}

/// The same, but `reinterpret` may first change what each object's coordinates mean.
pub(crate) fn open_all_as(
    paths: &[PathBuf],
    reinterpret: impl Fn(&mut Object),
) -> Result<(Stage, Option<Camera>)> {
    let reinterpreted = |stage: Stage| {
        let mut scene = stage.scene().clone();
        scene.objects.iter_mut().for_each(&reinterpret);
        stage.rebuilt(scene)
    };
    let (first, camera) = match paths.first() {
        Some(path) => open(path)?,
        None => (creature()?, None),
    };
    let mut stage = reinterpreted(first)?;
    for path in paths.iter().skip(1) {
        stage = stage.joined_in_place(reinterpreted(open(path)?.0)?);
    }
    Ok((stage, camera.filter(|_| paths.len() == 1)))
}

/// The built-in creature, rigged.
pub fn creature() -> Result<Stage> {
    let model = built_in("creature", include_bytes!("../../models/creature.ply"))?;
    pose_file::apply(&model, 0, include_str!("../../models/creature.toml"))
}

/// The built-in person, rigged.
pub fn person() -> Result<Stage> {
    let model = built_in("person", include_bytes!("../../models/person.ply"))?;
    pose_file::apply(&model, 0, include_str!("../../models/person.toml"))
}

fn built_in(name: &str, ply: &[u8]) -> Result<Stage> {
    Stage::of(Model { name: name.into(), ..parse(ply.to_vec(), Format::Ply, Path::new(""))? })
}

/// Reads an OBJ, STL, PLY, glTF, GLB, FBX or 3MF file, with the materials and textures that it names.
pub fn load(path: impl AsRef<Path>) -> Result<Model> {
    let path = path.as_ref();
    let read = || {
        let bytes = files::read(path)?;
        if motion::is_bvh(path) {
            bail!("{ONLY_A_MOTION}");
        }
        let Some(format) = Format::of(path) else {
            bail!(
                "withy cannot tell what this is from its extension; it opens obj, stl, ply, glb, gltf, fbx, 3mf and withy"
            );
        };
        parse(bytes, format, path)
    };
    read().map_err(|error| error.in_file(path))
}

/// Reads a model that is already in memory. Files that it names are looked for beside `path`.
pub fn parse(bytes: Vec<u8>, format: Format, path: &Path) -> Result<Model> {
    let mut companions = Companions::beside(path);
    let bytes = source_bytes(bytes, format, &mut companions)?;
    let contents = match format {
        Format::Obj => obj::read(&bytes, &mut companions),
        Format::Stl => stl::read(&bytes),
        Format::Ply => ply::read(&bytes, &mut companions),
        Format::Glb | Format::Gltf | Format::Fbx => {
            gltf::read(gltf::open(&bytes, &mut companions)?, &mut companions)
        }
        Format::ThreeMf => threemf::read(&bytes, &mut companions),
    }?;
    model_of(contents, bytes, format, companions)
}

/// What a [`Source`] keeps of a file.
fn source_bytes(bytes: Vec<u8>, format: Format, companions: &mut Companions) -> Result<Vec<u8>> {
    if bytes.is_empty() {
        bail!("the file is empty");
    }
    if bytes.starts_with(b"version https://git-lfs") {
        bail!("this is a Git LFS pointer and not the model; `git lfs pull` fetches the model");
    }
    if format == Format::Fbx { fbx::to_glb(&bytes, companions) } else { Ok(bytes) }
}

fn model_of(contents: Contents, bytes: Vec<u8>, format: Format, mut companions: Companions) -> Result<Model> {
    let path = &companions.model().to_owned();
    let Contents { mesh, origin, bones, clips, extras, bodies, rig_parts } = contents;
    if mesh.triangles.is_empty() && clips > 0 {
        bail!("{ONLY_A_MOTION}");
    }
    if mesh.triangles.is_empty() {
        bail!("it holds no faces ({} vertices); withy needs a surface", mesh.positions.len());
    }
    let rig = Rig::new(Arc::new(mesh.completed()));
    if !(1e-12..=1e12).contains(&rig.bounds().size()) {
        bail!("its size of {:e} units is not between 1e-12 and 1e12", rig.bounds().size());
    }
    if let Some(name) = blurred_part(&rig) {
        companions.warn(format!(
            "{name:?} is so far from the other parts that it loses detail; a file of its own keeps that"
        ));
    }
    let own = rig_parts.map(|parts| OwnRig::new(parts, &rig.mesh, None)).transpose();
    let own = own.unwrap_or_else(|error| {
        companions.warn(gltf::unusable_rig(&error));
        None
    });
    Ok(Model {
        own: own.map(Arc::new),
        name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        rig: Arc::new(rig),
        convention: format.convention(),
        origin,
        source: Source {
            path: path.canonicalize().unwrap_or_else(|_| path.to_owned()),
            format,
            bytes,
            companions: companions.found,
            bones,
            clips,
            extras,
            bodies,
            path_marks: Vec::new(),
            is_read_by_primitive: false,
        },
        warnings: companions.warnings,
    })
}

/// A part whose detail a float cannot hold. One origin serves a whole file, so it cannot be near them all.
fn blurred_part(rig: &Rig) -> Option<&str> {
    const FAR: f32 = 1e4;
    const VISIBLE_ROUNDING: f32 = 1e-3;
    let reach = |bounds: Bounds| bounds.min.abs().max(bounds.max.abs()).max_element();
    let mut parts = rig.mesh.shown_parts().filter(|_| reach(rig.bounds()) > FAR && rig.mesh.parts.len() > 1);
    let blurred = parts.find(|part| {
        let bounds = rig.mesh.bounds_of(rig.mesh.triangles[part.triangles.clone()].as_flattened());
        reach(bounds) > FAR && reach(bounds) * f32::EPSILON > VISIBLE_ROUNDING * bounds.size()
    });
    blurred.map(|part| part.name.as_str())
}

/// Positions as floats, and the origin that was taken off them to keep their detail.
fn recentered(positions: &[DVec3]) -> (Vec<glam::Vec3>, DVec3) {
    let (min, max) =
        positions.iter().fold((DVec3::MAX, DVec3::MIN), |(min, max), &p| (min.min(p), max.max(p)));
    let size = min.distance(max);
    let step = 2f64.powf(size.log2().ceil());
    let far = size > 0.0 && size.is_finite() && min.length() > 100.0 * size;
    let origin = if far { (min / step).round() * step } else { DVec3::ZERO };
    (positions.iter().map(|&position| (position - origin).as_vec3()).collect(), origin)
}

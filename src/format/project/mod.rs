//! Projects: a zip of `project.json` and binary arrays, as `docs/formats.md` describes.
//!
//! A project holds each mesh as it was, and not only the recipe for it, so it opens with the same shapes when
//! the source files are gone or a later release grows differently. It holds no weights: limbs are bound anew.

mod clips;
mod meshes;
mod old;
mod plants;

use super::archive::{Archive, write_archive};
use super::files::{self, MAX_FILE_BYTES};
use super::links::portable;
use super::write_atomically;
use crate::error::bail;
use crate::mesh::{Mesh, Texture};
use crate::motion::{Frames, OwnRig};
use crate::recipe::Recipe;
use crate::rig::{Pin, Pose, Rig, Skeleton};
use crate::scene::{Camera, Convention, Model, Object, Omitted, Placement, Scene, Shape, Source, Stage};
use crate::{Error, Result};
use bytemuck::Pod;
use clips::{ClipEntry, ShelfEntry};
use foldhash::HashMap;
use glam::DVec3;
use meshes::MeshEntry;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::path::Path;
use std::sync::Arc;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// The version that is written. Every earlier one must go on opening.
const VERSION: u32 = 3;
/// The extension of a project.
pub const EXTENSION: &str = "withy";
/// A project may unpack to this many times its own size, or to 64 MiB.
const MAX_EXPANSION: u64 = 50;

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    camera: Camera,
    shapes: Vec<ShapeEntry>,
    objects: Vec<ObjectEntry>,
}

#[derive(Serialize, Deserialize)]
struct ShapeEntry {
    made: Made,
    mesh: MeshEntry,
    /// The mesh that a recipe is made on or from.
    source: Option<MeshEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Made {
    Model { name: String, origin: DVec3, source: Source },
    Plant(Recipe),
    Fractal(Recipe),
}

#[derive(Serialize, Deserialize)]
struct ObjectEntry {
    name: String,
    visible: bool,
    shape: usize,
    convention: Convention,
    #[serde(default)]
    unit_is_stated: bool,
    #[serde(default)]
    offset: DVec3,
    #[serde(default)]
    omitted: Arc<Omitted>,
    placement: Placement,
    skeleton: Arc<Skeleton>,
    pose: Pose,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pins: BTreeSet<Pin>,
    /// The clip that is shown.
    animation: ClipEntry,
    #[serde(default)]
    shelf: ShelfEntry,
    /// In versions 1 and 2, the object under whose number the rig is stored.
    #[serde(default, skip_serializing)]
    rig: usize,
}

/// Whether `path` names a project.
pub fn is_project(path: &Path) -> bool {
    files::has_extension(path, &[EXTENSION])
}

/// Writes everything on `stage`, and the camera.
pub fn save(stage: &Stage, camera: &Camera, path: &Path) -> Result<()> {
    write_atomically(path, |out| {
        write_archive(out, |zip| {
            Packer { zip, textures: HashMap::default(), frames: HashMap::default() }.project(stage, camera)
        })
    })
}

/// Reads a project.
pub fn load(path: &Path) -> Result<(Stage, Camera)> {
    let read = || {
        let bytes = files::read(path)?;
        let room = (bytes.len() as u64 * MAX_EXPANSION).clamp(64 << 20, 2 * MAX_FILE_BYTES);
        let zip = Archive::open(&bytes, room)
            .map_err(|error| Error::new(format_args!("this is not a withy project: {error}")))?;
        Unpacker { zip, is_old: false, textures: HashMap::default() }.project()
    };
    read().map_err(|error| error.in_file(path))
}

struct Packer<'a, W: Write + Seek> {
    zip: &'a mut ZipWriter<W>,
    /// The number of each that has been written.
    textures: HashMap<*const Texture, usize>,
    frames: HashMap<*const Frames, usize>,
}

impl<W: Write + Seek> Packer<'_, W> {
    fn project(mut self, stage: &Stage, camera: &Camera) -> Result<()> {
        let mut manifest =
            Manifest { version: VERSION, camera: *camera, shapes: Vec::new(), objects: Vec::new() };
        let mut shape_of: HashMap<*const Mesh, usize> = HashMap::default();
        for (object, rig) in stage.objects() {
            let shape = *shape_of.entry(Arc::as_ptr(rig.whole())).or_insert(manifest.shapes.len());
            if shape == manifest.shapes.len() {
                let folder = format!("shapes/{shape}");
                manifest.shapes.push(self.shape(&folder, &object.shape, rig.whole())?);
                if object.brings_limbs() {
                    self.plant(&folder, rig)?;
                }
            }
            let Object {
                id: _,
                shape: _,
                name,
                visible,
                convention,
                unit_is_stated,
                offset,
                omitted,
                placement,
                skeleton,
                pose,
                pins,
                animation,
                shelf,
            } = object.clone();
            let animation = self.clip(&animation)?;
            let shelf = self.shelf(&shelf)?;
            manifest.objects.push(ObjectEntry {
                name,
                visible,
                shape,
                convention,
                unit_is_stated,
                offset,
                omitted,
                placement,
                skeleton,
                pose,
                pins,
                animation,
                shelf,
                rig: 0,
            });
        }
        self.put("project.json", &serde_json::to_vec_pretty(&manifest).map_err(Error::new)?)
    }

    /// Entries are stored as they are: floats hardly shrink, and autosave has to be quick.
    fn put<T: Pod>(&mut self, name: &str, values: &[T]) -> Result<()> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .large_file(size_of_val(values) > 1 << 31);
        self.zip.start_file(name, options).map_err(Error::new)?;
        Ok(self.zip.write_all(bytemuck::cast_slice(values))?)
    }

    fn shape(&mut self, folder: &str, shape: &Shape, mesh: &Mesh) -> Result<ShapeEntry> {
        let made = match shape {
            Shape::Plant(recipe) => Made::Plant(Recipe::clone(recipe)),
            Shape::Fractal(recipe) => Made::Fractal(Recipe::clone(recipe)),
            Shape::Model(model) => {
                let (bytes, source) = portable(&model.source)?;
                self.put(&format!("{folder}/source"), &bytes)?;
                for (number, companion) in source.companions.iter().enumerate() {
                    self.put(&format!("{folder}/companion{number}"), &companion.bytes)?;
                }
                Made::Model { name: model.name.clone(), origin: model.origin, source }
            }
        };
        let source = if let Made::Fractal(recipe) = &made { recipe.source.as_ref() } else { None };
        let source = source.map(|source| self.mesh(&format!("{folder}/made_from"), source)).transpose()?;
        Ok(ShapeEntry { made, mesh: self.mesh(folder, mesh)?, source })
    }

    fn plant(&mut self, folder: &str, rig: &Rig) -> Result<()> {
        let (branches, places) = rig.growth();
        self.put(&format!("{folder}/branches.json"), &serde_json::to_vec(&branches).map_err(Error::new)?)?;
        self.put(&format!("{folder}/places"), &places)
    }
}

struct Unpacker<'a> {
    zip: Archive<'a>,
    /// Whether it is of version 1 or 2.
    is_old: bool,
    textures: HashMap<usize, Arc<Texture>>,
}

impl Unpacker<'_> {
    fn get<T: Pod>(&mut self, name: &str) -> Result<Vec<T>> {
        let bytes = self.zip.get(name)?;
        if !bytes.len().is_multiple_of(size_of::<T>()) {
            return Err(Error::new("it is not of the right size").at(name));
        }
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }

    fn json<T: serde::de::DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        serde_json::from_slice(&self.get::<u8>(name)?).map_err(|error| Error::new(error).at(name))
    }

    fn project(mut self) -> Result<(Stage, Camera)> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let Versioned { version } = self.json("project.json")?;
        if version > VERSION.into() {
            bail!(
                "a newer withy saved it, in project version {version}; this one reads up to {VERSION}, so update withy"
            );
        }
        self.is_old = version < old::FIRST_NEW_VERSION;
        let manifest: Manifest = match self.is_old {
            true => serde_json::from_value(old::migrated(self.json("project.json")?))
                .map_err(|error| Error::new(error).at("project.json"))?,
            false => self.json("project.json")?,
        };
        let own_skeleton = |shape: usize| {
            let object =
                manifest.objects.iter().find(|object| object.shape == shape && object.skeleton.own.is_some());
            object.map(|object| object.skeleton.clone())
        };
        let shapes = manifest.shapes.into_iter().enumerate();
        let shapes = shapes
            .map(|(number, entry)| self.shape(&format!("shapes/{number}"), entry, own_skeleton(number)));
        let shapes: Vec<(Shape, Arc<Rig>)> = shapes.collect::<Result<_>>()?;
        let mut scene = Scene::default();
        let mut rigs: Vec<Arc<Rig>> = Vec::new();
        for entry in manifest.objects {
            let ObjectEntry {
                name,
                visible,
                shape: number,
                convention,
                unit_is_stated,
                offset,
                omitted,
                placement,
                skeleton,
                pose,
                pins,
                animation,
                shelf,
                rig,
            } = entry;
            let Some((shape, bare)) = shapes.get(number) else { bail!("the object {name:?} has no shape") };
            let mut object = Object {
                visible,
                unit_is_stated,
                offset,
                omitted,
                placement,
                skeleton,
                pose,
                pins,
                ..Object::new(name, convention, shape.clone())
            };
            self.restore_clips(&mut object, animation, shelf)?;
            let is_alike = |(other, rig): &(&Object, &Arc<Rig>)| {
                Arc::ptr_eq(rig.whole(), &bare.mesh)
                    && other.skeleton == object.skeleton
                    && other.omitted == object.omitted
            };
            let shared = scene.objects.iter().zip(&rigs).find(is_alike).map(|(_, rig)| rig.clone());
            rigs.push(shared.map_or_else(|| self.rig(&object, bare, number, rig), Ok)?);
            scene.add(object);
        }
        if self.is_old {
            old::restore_places(&mut scene);
        }
        if !scene.objects.iter().all(|object| object.world_from_model().inverse().is_finite()) {
            bail!("an object's placement is damaged");
        }
        let Camera { target, distance, azimuth, elevation, .. } = manifest.camera;
        if !(distance > 0.0 && (target.element_sum() + distance + azimuth + elevation).is_finite()) {
            bail!("its camera is damaged");
        }
        Ok((Stage::restored(scene, rigs), manifest.camera))
    }

    /// The rig of an object whose shape has this number. Versions 1 and 2 keep a plant's under `old_number`.
    fn rig(
        &mut self,
        object: &Object,
        bare: &Arc<Rig>,
        number: usize,
        old_number: usize,
    ) -> Result<Arc<Rig>> {
        let rig = if object.brings_limbs() {
            Arc::new(self.plant(&format!("shapes/{number}"), &format!("rigs/{old_number}"), bare)?)
        } else if let Some(own) = object.own_rig() {
            Arc::new(own.bind(bare, &object.skeleton)?)
        } else if object.takes_limbs() && !bare.mesh.is_cloud() {
            Arc::new(
                bare.without(|name| object.omitted.deleted.contains(name))
                    .bind_as_stored(&object.skeleton)?,
            )
        } else {
            bare.clone()
        };
        Ok(if object.omitted.is_empty() {
            rig
        } else {
            Arc::new(rig.without(|name| object.omitted.contains(name)))
        })
    }

    /// `own_skeleton` is that of the objects which go by their file's own rig.
    fn shape(
        &mut self,
        folder: &str,
        ShapeEntry { made, mesh, source }: ShapeEntry,
        own_skeleton: Option<Arc<Skeleton>>,
    ) -> Result<(Shape, Arc<Rig>)> {
        let rig = Arc::new(Rig::new(self.mesh(folder, mesh)?));
        let source = source.map(|source| self.mesh(&format!("{folder}/made_from"), source)).transpose()?;
        let shape = match made {
            Made::Plant(recipe) => Shape::Plant(Arc::new(recipe)),
            Made::Fractal(recipe) => Shape::Fractal(Arc::new(Recipe { source, ..recipe })),
            Made::Model { name, origin, mut source } => {
                source.bytes = self.get(&format!("{folder}/source"))?;
                for (number, companion) in source.companions.iter_mut().enumerate() {
                    companion.bytes = self.get(&format!("{folder}/companion{number}"))?;
                }
                let mut model = Model {
                    own: None,
                    name,
                    rig: rig.clone(),
                    convention: source.format.convention(),
                    origin,
                    source,
                    warnings: Vec::new(),
                };
                if own_skeleton.is_some() {
                    let own = super::gltf::rig_parts_of(&model)
                        .and_then(|parts| OwnRig::new(parts, &rig.mesh, own_skeleton));
                    model.own = Some(Arc::new(own.map_err(|error| error.at(folder))?));
                }
                Shape::Model(Arc::new(model))
            }
        };
        Ok((shape, rig))
    }
}

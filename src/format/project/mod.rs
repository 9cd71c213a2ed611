//! Projects: a zip of `project.json` and binary arrays, as `docs/formats.md` describes.
//!
//! A project holds each mesh as it was, and not only the recipe for it, so it opens with the same shapes when
//! the source files are gone or a later release grows differently. It holds no weights: limbs are bound anew.

mod plants;

use super::files::{self, MAX_FILE_BYTES};
use super::write_atomically;
use crate::error::bail;
use crate::mesh::{Mesh, Part, Texture};
use crate::recipe::Recipe;
use crate::rig::{Pose, Rig, Skeleton};
use crate::scene::{Animation, Camera, Convention, Model, Object, Placement, Scene, Shape, Source, Stage};
use crate::{Error, Result};
use bytemuck::Pod;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::io::{Cursor, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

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
struct MeshEntry {
    parts: Vec<Part>,
    /// For each part, the numbers of its base-colour image, normal map and finish map.
    maps: Vec<[Option<usize>; 3]>,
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
    placement: Placement,
    skeleton: Arc<Skeleton>,
    pose: Pose,
    animation: Arc<Animation>,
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
        let mut packer = Packer { zip: ZipWriter::new(out), textures: Vec::new() };
        let mut manifest =
            Manifest { version: VERSION, camera: *camera, shapes: Vec::new(), objects: Vec::new() };
        let mut meshes: Vec<&Arc<Mesh>> = Vec::new();
        for (object, rig) in stage.objects() {
            let shape = meshes.iter().position(|mesh| Arc::ptr_eq(mesh, &rig.mesh)).unwrap_or(meshes.len());
            if shape == meshes.len() {
                meshes.push(&rig.mesh);
                let folder = format!("shapes/{shape}");
                manifest.shapes.push(packer.shape(&folder, &object.shape, &rig.mesh)?);
                if object.brings_limbs() {
                    packer.plant(&folder, rig)?;
                }
            }
            let Object { name, visible, convention, placement, skeleton, pose, animation, .. } =
                object.clone();
            manifest.objects.push(ObjectEntry {
                name,
                visible,
                shape,
                convention,
                placement,
                skeleton,
                pose,
                animation,
                rig: 0,
            });
        }
        packer.put("project.json", &serde_json::to_vec_pretty(&manifest).map_err(Error::new)?)?;
        packer.zip.finish().map(drop).map_err(Error::new)
    })
}

/// Reads a project.
pub fn load(path: &Path) -> Result<(Stage, Camera)> {
    let read = || {
        let bytes = files::read(path)?;
        let room = (bytes.len() as u64 * MAX_EXPANSION).clamp(64 << 20, 2 * MAX_FILE_BYTES);
        let zip = ZipArchive::new(Cursor::new(bytes))
            .map_err(|error| Error::new(format_args!("this is not a withy project: {error}")))?;
        Unpacker { zip, version: VERSION, room, textures: Default::default() }.project()
    };
    read().map_err(|error| error.in_file(path))
}

struct Packer<W: Write + Seek> {
    zip: ZipWriter<W>,
    textures: Vec<Arc<Texture>>,
}

impl<W: Write + Seek> Packer<W> {
    /// Entries are stored as they are: floats hardly shrink, and autosave has to be quick.
    fn put<T: Pod>(&mut self, name: &str, values: &[T]) -> Result<()> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .large_file(size_of_val(values) > 1 << 31);
        self.zip.start_file(name, options).map_err(Error::new)?;
        Ok(self.zip.write_all(bytemuck::cast_slice(values))?)
    }

    fn mesh(&mut self, folder: &str, mesh: &Mesh) -> Result<MeshEntry> {
        self.put(&format!("{folder}/positions"), &mesh.positions)?;
        self.put(&format!("{folder}/normals"), &mesh.normals)?;
        self.put(&format!("{folder}/uvs"), &mesh.uvs)?;
        self.put(&format!("{folder}/colors"), &mesh.colors)?;
        self.put(&format!("{folder}/triangles"), &mesh.triangles)?;
        self.put(&format!("{folder}/copied_from"), &mesh.copied_from)?;
        let mut maps = vec![[None; 3]; mesh.parts.len()];
        for (number, map) in
            maps.as_flattened_mut().iter_mut().zip(mesh.parts.iter().flat_map(|part| part.material.maps()))
        {
            *number = map.map(|map| self.texture(map)).transpose()?;
        }
        Ok(MeshEntry { parts: mesh.parts.clone(), maps })
    }

    fn shape(&mut self, folder: &str, shape: &Shape, mesh: &Mesh) -> Result<ShapeEntry> {
        let made = match shape {
            Shape::Plant(recipe) => Made::Plant(Recipe::clone(recipe)),
            Shape::Fractal(recipe) => Made::Fractal(Recipe::clone(recipe)),
            Shape::Model(model) => {
                self.put(&format!("{folder}/source"), &model.source.bytes)?;
                for (number, companion) in model.source.companions.iter().enumerate() {
                    self.put(&format!("{folder}/companion{number}"), &companion.bytes)?;
                }
                Made::Model {
                    name: model.name.clone(),
                    origin: model.origin,
                    source: model.source.without_contents(),
                }
            }
        };
        let source = if let Made::Fractal(recipe) = &made { recipe.source.as_ref() } else { None };
        let source = source.map(|source| self.mesh(&format!("{folder}/made_from"), source)).transpose()?;
        Ok(ShapeEntry { made, mesh: self.mesh(folder, mesh)?, source })
    }

    fn texture(&mut self, texture: &Arc<Texture>) -> Result<usize> {
        let number =
            self.textures.iter().position(|known| Arc::ptr_eq(known, texture)).unwrap_or(self.textures.len());
        if number == self.textures.len() {
            self.textures.push(texture.clone());
            self.put(&format!("textures/{number}"), &texture.encode()?.1)?;
        }
        Ok(number)
    }

    fn plant(&mut self, folder: &str, rig: &Rig) -> Result<()> {
        let (branches, places) = rig.growth();
        self.put(&format!("{folder}/branches.json"), &serde_json::to_vec(&branches).map_err(Error::new)?)?;
        self.put(&format!("{folder}/places"), &places)
    }
}

struct Unpacker {
    zip: ZipArchive<Cursor<Vec<u8>>>,
    version: u32,
    /// How many more bytes may be unpacked.
    room: u64,
    textures: foldhash::HashMap<usize, Arc<Texture>>,
}

impl Unpacker {
    fn get<T: Pod>(&mut self, name: &str) -> Result<Vec<T>> {
        let mut read = || {
            let entry = self.zip.by_name(name).map_err(Error::new)?;
            let (size, mut bytes) = (entry.size(), Vec::new());
            let Some(room) = self.room.checked_sub(size) else {
                bail!("it unpacks to over {MAX_EXPANSION} times the project's size, which is the limit")
            };
            self.room = room;
            entry.take(size + 1).read_to_end(&mut bytes)?;
            if bytes.len() as u64 != size || !bytes.len().is_multiple_of(size_of::<T>()) {
                bail!("it is not of the right size");
            }
            Ok(bytemuck::pod_collect_to_vec(&bytes))
        };
        read().map_err(|error| error.at(name))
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
        let manifest: Manifest = self.json("project.json")?;
        self.version = manifest.version;
        let shapes = manifest
            .shapes
            .into_iter()
            .enumerate()
            .map(|(number, entry)| self.shape(&format!("shapes/{number}"), entry));
        let shapes: Vec<(Shape, Arc<Rig>)> = shapes.collect::<Result<_>>()?;
        let (mut scene, mut rigs) = (Scene::default(), Vec::<Arc<Rig>>::new());
        for ObjectEntry { name, visible, shape, convention, placement, skeleton, pose, animation, rig } in
            manifest.objects
        {
            let number = shape;
            let Some((shape, bare)) = shapes.get(number) else { bail!("the object {name:?} has no shape") };
            let shape = shape.clone();
            let object = Object {
                id: Default::default(),
                name,
                visible,
                shape,
                convention,
                placement,
                skeleton,
                pose,
                animation,
            };
            let is_alike = |(other, rig): &(&Object, &Arc<Rig>)| {
                Arc::ptr_eq(&rig.mesh, &bare.mesh) && other.skeleton == object.skeleton
            };
            let shared = scene.objects.iter().zip(&rigs).find(is_alike).map(|(_, rig)| rig.clone());
            rigs.push(match shared {
                Some(rig) => rig,
                None if object.brings_limbs() => {
                    Arc::new(self.plant(&format!("shapes/{number}"), &format!("rigs/{rig}"), bare)?)
                }
                None if object.takes_limbs() && !bare.mesh.is_cloud() => {
                    Arc::new(bare.bind_as_stored(&object.skeleton)?)
                }
                None => bare.clone(),
            });
            scene.add(object);
        }
        if !scene.objects.iter().all(|object| {
            object.world_from_model().inverse().is_finite() && object.duration() <= 2.0 * Animation::LONGEST
        }) {
            bail!("an object's placement or keys are damaged");
        }
        let Camera { target, distance, azimuth, elevation, .. } = manifest.camera;
        if !(distance > 0.0 && (target.element_sum() + distance + azimuth + elevation).is_finite()) {
            bail!("its camera is damaged");
        }
        Ok((Stage::restored(scene, rigs), manifest.camera))
    }

    fn mesh(&mut self, folder: &str, MeshEntry { mut parts, maps }: MeshEntry) -> Result<Arc<Mesh>> {
        for (Part { material, .. }, numbers) in parts.iter_mut().zip(maps) {
            for (map, number) in [&mut material.texture, &mut material.normal_map, &mut material.finish_map]
                .into_iter()
                .zip(numbers)
            {
                *map = number.map(|number| self.texture(number)).transpose()?;
            }
        }
        let mesh = Mesh {
            positions: self.get(&format!("{folder}/positions"))?,
            normals: self.get(&format!("{folder}/normals"))?,
            uvs: self.get(&format!("{folder}/uvs"))?,
            colors: self.get(&format!("{folder}/colors"))?,
            triangles: self.get(&format!("{folder}/triangles"))?,
            copied_from: self.get(&format!("{folder}/copied_from"))?,
            parts,
        };
        if !mesh.is_sound() {
            return Err(Error::new("the mesh is damaged").at(folder));
        }
        Ok(Arc::new(mesh))
    }

    fn shape(
        &mut self,
        folder: &str,
        ShapeEntry { made, mesh, source }: ShapeEntry,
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
                Shape::Model(Arc::new(Model {
                    name,
                    rig: rig.clone(),
                    convention: source.format.convention(),
                    origin,
                    source,
                    warnings: Vec::new(),
                }))
            }
        };
        Ok((shape, rig))
    }

    fn texture(&mut self, number: usize) -> Result<Arc<Texture>> {
        if !self.textures.contains_key(&number) {
            let texture = Texture::decode(self.get(&format!("textures/{number}"))?)?;
            self.textures.insert(number, Arc::new(texture));
        }
        Ok(self.textures[&number].clone())
    }
}

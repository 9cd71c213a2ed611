//! Saving a scene as a model: which coordinates it gets, what would be lost, and which writer runs.

use super::companions::Folder;
use super::{gltf, obj, ply, refuse_overwriting, stl, threemf, write_atomically};
use crate::error::bail;
use crate::mesh::{Bounds, Material, Mesh, Part, Vertices, bytes_from_linear, linear_from_bytes};
use crate::rig::{Pose, Rig};
use crate::scene::{Convention, Format, Model, Object, Placement, Stage};
use crate::{Error, Result};
use glam::{Affine3A, DVec3, Vec3};
use std::path::Path;
use std::sync::Arc;

/// Choices in saving a model. The defaults lose nothing and replace no input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExportOptions {
    /// In glTF, write the posed surface with no skin.
    pub bake: bool,
    /// In glTF, let withy's limbs take the place of the source's own skin and clips.
    pub replace_rig: bool,
    /// Allow writing over a file that the scene was read from.
    pub overwrite: bool,
    /// Scale the result to this height, in the units of the file written.
    pub height: Option<f32>,
    /// The most bones in an object's skin. By default a root and one a segment, and more where a limb curves.
    pub bones: Option<usize>,
}

/// What a save did.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The bones written.
    pub bones: usize,
    /// How far the skin strays from withy's own result at worst, as a share of the model's size.
    pub skin_error: f32,
}

impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "the skin has {} bones; it differs from withy's own by at most {:.2}% of the model's size",
            self.bones,
            100.0 * self.skin_error
        )
    }
}

/// A scene on its way into a file.
pub struct Export<'a> {
    pub(super) stage: &'a Stage,
    pub(super) format: Format,
    pub(super) options: &'a ExportOptions,
    /// What the file's coordinates mean.
    pub convention: Convention,
    /// What poses the vertices; by default the CPU deformer.
    pub deform: &'a dyn Fn(&Arc<Rig>, &Pose) -> Result<Vertices>,
    keeps_coordinates: bool,
    scale: f32,
}

impl<'a> Export<'a> {
    /// Plans to save the visible objects of `stage`.
    pub fn new(stage: &'a Stage, format: Format, options: &'a ExportOptions) -> Result<Self> {
        let Some((first, _)) = stage.visible().next() else {
            bail!("there is nothing to save: no object is visible")
        };
        let is_bare = |format: Format| matches!(format, Format::Obj | Format::Ply | Format::Stl);
        let keeps_coordinates = stage.visible().all(|(object, _)| {
            let akin =
                |source: Format| is_bare(source) && is_bare(format) || source.is_gltf() && format.is_gltf();
            object.convention == first.convention
                && object.model().is_some_and(|model| akin(model.source.format) && !model.is_built_in())
        });
        let convention = if keeps_coordinates { first.convention } else { format.convention() };
        let mut export = Self {
            stage,
            format,
            options,
            convention,
            deform: &|rig, pose| Ok(rig.posed(pose)),
            keeps_coordinates,
            scale: 1.0,
        };
        if let Some(height) = options.height {
            export.scale = height / export.size().y;
            if !(1e-12..1e12).contains(&export.scale) {
                bail!("the model cannot be scaled to a height of {height}");
            }
        }
        Ok(export)
    }

    /// Width, height and depth in the file's units.
    pub fn size(&self) -> Vec3 {
        let Bounds { min, max } = self.stage.posed_bounds();
        (max - min) * self.scale / self.convention.metres_per_unit
    }

    /// What the scene has and the file will not, in words for the user.
    pub fn losses(&self) -> Vec<String> {
        let name = self.format.extension().to_uppercase();
        let any =
            |has: &dyn Fn(&Object, &Rig) -> bool| self.stage.visible().any(|(object, rig)| has(object, rig));
        let material = |has: &dyn Fn(&Material) -> bool| {
            any(&|_, rig| rig.mesh.parts.iter().any(|part| has(&part.material)))
        };
        let (textured, flat) =
            (material(&|material| material.texture.is_some()), !self.format.is_gltf() || self.options.bake);
        let drops_own_rig =
            any(&|object, rig| has_own_rig(object) && (flat || !self.leaves_untouched(object, rig)));
        let colored = textured || any(&|_, rig| has_colors(&rig.mesh));
        let rebuilt = |object: &Object, _: &Rig| {
            self.sole_source().is_none() && object.model().is_some_and(|model| model.source.format.is_gltf())
        };
        let losses = [
            (
                any(&|object, _| object.has_particles()),
                "moving particles are left out; a GIF or a project keeps them".to_owned(),
            ),
            (
                !flat
                    && any(&|object, rig| {
                        object.animation.keys.iter().any(|key| key.pose.pulls != object.pose.pulls)
                            || rig.limbs.is_empty() && object.animation.duration() > 0.0
                    }),
                "a skin cannot vary pulls from key to key, so they stay as they are now".to_owned(),
            ),
            (drops_own_rig, "the source's own skin and animation clips are left out".to_owned()),
            (
                flat && any(&|object, _| object.duration() > 0.0 && !object.has_particles()),
                "keys and wind are left out; a GLB with a skin keeps them".to_owned(),
            ),
            (
                self.format == Format::Stl && colored && self.sole_source().is_none(),
                "STL holds no colours or textures".to_owned(),
            ),
            (self.format == Format::ThreeMf && textured, "textures become vertex colours in 3MF".to_owned()),
            (
                self.format == Format::Ply && material(&|material| material.cutout),
                "PLY cannot mark a texture's clear parts as holes, so other programs may fill them in"
                    .to_owned(),
            ),
            (
                textured && self.format != Format::Stl && any(&rebuilt),
                format!("only the main maps of a glTF's materials go into this {name}"),
            ),
            (
                self.format == Format::Stl
                    && self.sole_source().is_none()
                    && any(&|object, _| self.origin(object) != DVec3::ZERO),
                "STL has too few digits for a model so far from the origin; OBJ and PLY keep its detail"
                    .to_owned(),
            ),
        ];
        losses.into_iter().filter(|loss| loss.0).map(|loss| loss.1).collect()
    }

    /// Whether saving would put withy's rig in the place of one that the source brought.
    pub fn replaces_own_rig(&self) -> bool {
        self.format.is_gltf()
            && self
                .stage
                .visible()
                .any(|(object, rig)| has_own_rig(object) && !self.leaves_untouched(object, rig))
    }

    /// Fails if saving to `path` would destroy something that the options do not give up.
    pub fn check(&self, path: &Path) -> Result<()> {
        if let Some((object, _)) = self
            .stage
            .visible()
            .find(|(_, rig)| rig.mesh.is_cloud() && matches!(self.format, Format::Stl | Format::ThreeMf))
        {
            return Err(Error::new(format_args!(
                "{:?} is points with no surface; PLY, OBJ and glTF can hold those",
                object.name
            ))
            .in_file(path));
        }
        if self.replaces_own_rig() && !self.options.bake && !self.options.replace_rig {
            let cause = "saving this would drop the model's own skin and animation clips; pass --bake to write the posed surface alone, or --replace-rig to write withy's limbs in their place";
            return Err(Error::new(cause).in_file(path));
        }
        refuse_overwriting(path, self.stage.scene().inputs().filter(|_| !self.options.overwrite))
    }

    /// Writes the file, and beside it any textures that it needs.
    pub fn save(&self, path: &Path) -> Result<Report> {
        self.check(path)?;
        let (folder, mut report) = (Folder { out: path }, Report::default());
        write_atomically(path, |out| {
            if self.format.is_gltf() {
                report = gltf::write(self, out)?;
                return Ok(());
            }
            let pieces = self
                .stage
                .visible()
                .map(|(object, rig)| self.piece(object, rig))
                .collect::<Result<Vec<_>>>()?;
            let moved = self.sole_source().map(|model| Moved {
                model,
                vertices: &pieces[0].vertices,
                origin: pieces[0].origin,
            });
            match (self.format, moved) {
                (Format::Obj, Some(moved)) => obj::rewrite(&moved, &folder, out),
                (Format::Obj, None) => obj::write(&pieces, &folder, out),
                (Format::Ply, Some(moved)) => ply::rewrite(&moved, &folder, out),
                (Format::Ply, None) => ply::write(&pieces, &folder, out),
                (Format::Stl, Some(moved)) => stl::rewrite(&moved, out),
                (Format::Stl, None) => stl::write(&pieces, out),
                _ => threemf::write(&pieces, out),
            }
        })?;
        Ok(report)
    }

    /// The model, if the scene is one model that is saved in its own format.
    pub(super) fn sole_source(&self) -> Option<&'a Model> {
        let mut visible = self.stage.visible();
        let model = visible.next()?.0.model().filter(|model| {
            model.source.format == self.format || model.source.format.is_gltf() && self.format.is_gltf()
        });
        model.filter(|_| visible.next().is_none())
    }

    /// Whether a glTF source can go out as it came in.
    pub(super) fn leaves_untouched(&self, object: &Object, rig: &Rig) -> bool {
        rig.limbs.is_empty()
            && object.pose.pulls.is_empty()
            && !self.options.bake
            && self.sole_source().is_some()
    }

    pub(super) fn file_from_model(&self, object: &Object) -> Affine3A {
        if object.convention == self.convention && object.placement == Placement::default() {
            return Affine3A::from_scale(Vec3::splat(self.scale));
        }
        let file_from_world =
            Convention { metres_per_unit: self.scale / self.convention.metres_per_unit, ..self.convention };
        Affine3A::from_mat3(glam::Mat3::from(file_from_world.world_from_model().matrix3).transpose())
            * object.world_from_model()
    }

    /// What has to be added to an object's coordinates to give the file's.
    pub(super) fn origin(&self, object: &Object) -> DVec3 {
        if self.keeps_coordinates { object.origin() * f64::from(self.scale) } else { DVec3::ZERO }
    }

    pub(super) fn posed(&self, object: &Object, rig: &Arc<Rig>) -> Result<Vertices> {
        let vertices = (self.deform)(rig, &object.pose)?;
        if !vertices.positions.iter().all(|position| position.is_finite()) {
            bail!("the pose of {:?} takes vertices beyond the range of numbers", object.name);
        }
        Ok(vertices)
    }

    fn piece(&self, object: &Object, rig: &Arc<Rig>) -> Result<Piece> {
        let (mut vertices, transform) = (self.posed(object, rig)?, self.file_from_model(object));
        if transform != Affine3A::IDENTITY {
            vertices.transform(transform);
        }
        Ok(Piece { name: object.name.clone(), mesh: rig.mesh.clone(), vertices, origin: self.origin(object) })
    }
}

fn has_own_rig(object: &Object) -> bool {
    object.model().is_some_and(|model| model.source.bones + model.source.clips > 0)
}

fn has_colors(mesh: &Mesh) -> bool {
    !mesh.colors.is_empty() || mesh.parts.iter().any(|part| part.material.color != Material::clay().color)
}

/// A loaded model, and where its vertices are now.
pub struct Moved<'a> {
    pub model: &'a Model,
    pub vertices: &'a Vertices,
    origin: DVec3,
}

impl Moved<'_> {
    /// A vertex's position in the file's coordinates, unless it is where it was.
    pub fn position(&self, vertex: u32) -> Option<DVec3> {
        let position = self.vertices.positions[vertex as usize];
        (position != self.model.mesh().positions[vertex as usize] || self.origin != self.model.origin)
            .then(|| position.as_dvec3() + self.origin)
    }

    /// A vertex's normal, unless it is as it was.
    pub fn normal(&self, vertex: u32) -> Option<DVec3> {
        let normal = self.vertices.normals[vertex as usize];
        (normal != self.model.mesh().normals[vertex as usize]).then(|| normal.as_dvec3())
    }
}

/// An object as it goes into a new file.
pub struct Piece {
    pub name: String,
    pub mesh: Arc<Mesh>,
    pub vertices: Vertices,
    pub origin: DVec3,
}

impl Piece {
    pub fn position(&self, vertex: u32) -> DVec3 {
        self.vertices.positions[vertex as usize].as_dvec3() + self.origin
    }

    pub fn has_colors(&self) -> bool {
        has_colors(&self.mesh)
    }

    /// The sRGB colour seen at each vertex, for formats that have no materials.
    pub fn flat_colors(&self) -> Vec<[u8; 4]> {
        if self.mesh.is_cloud() {
            return self.mesh.colors.clone();
        }
        let mut colors = vec![None; self.mesh.positions.len()];
        for part in &self.mesh.parts {
            for &vertex in self.mesh.triangles[part.triangles.clone()].as_flattened() {
                colors[vertex as usize].get_or_insert_with(|| {
                    let uv = self.mesh.uvs.get(vertex as usize).copied().unwrap_or_default();
                    let texel = part
                        .material
                        .texture
                        .as_ref()
                        .map_or(Vec3::ONE, |texture| texture.sample(uv).truncate());
                    bytes_from_linear(
                        (part.material.color.truncate() * self.vertex_color(vertex) * texel).extend(1.0),
                    )
                });
            }
        }
        colors.into_iter().map(|color| color.unwrap_or([255; 4])).collect()
    }

    /// A part's linear colour with its vertex colours averaged in, for programs that do not read those.
    pub fn mean_color(&self, part: &Part) -> Vec3 {
        let samples =
            self.mesh.triangles[part.triangles.clone()].iter().step_by(part.triangles.len() / 500 + 1);
        let count = samples.len().max(1) as f32;
        part.material.color.truncate() * samples.map(|triangle| self.vertex_color(triangle[0])).sum::<Vec3>()
            / count
    }

    fn vertex_color(&self, vertex: u32) -> Vec3 {
        self.mesh.colors.get(vertex as usize).map_or(Vec3::ONE, |&color| linear_from_bytes(color).truncate())
    }
}

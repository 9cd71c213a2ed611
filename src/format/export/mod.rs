//! Saving a scene as a model: which coordinates it gets, what would be lost, and which writer runs.

mod features;
mod losses;
mod piece;
mod space;

pub(super) use piece::{Moved, Piece, mean_vertex_color, part_name};
pub(super) use space::Placing;

use super::files::Draft;
use super::sidecars::Sidecars;
use super::text::listed;
use super::{check_writable, gltf, obj, ply, refuse_overwriting_scene, stl, threemf};
use crate::error::bail;
use crate::mesh::{Bounds, Vertices, picked};
use crate::rig::{Pose, Rig};
use crate::scene::{Convention, Format, Model, Object, Stage};
use crate::{Error, Result};
use glam::{Affine3A, Vec3};
use space::Space;
use std::cell::OnceCell;
use std::io::{Seek, Write};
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
    /// For a printer's file, its width, depth and height in millimetres.
    pub print_size: Option<Vec3>,
}

impl Report {
    /// Whether it has nothing to say.
    pub fn is_empty(&self) -> bool {
        self.bones == 0 && self.print_size.is_none()
    }
}

impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if let Some(Vec3 { x, y, z }) = self.print_size {
            let decimals = (2.0 - x.max(y).max(z).log10().floor()).max(1.0) as usize;
            return write!(
                f,
                "it is {x:.decimals$} mm wide, {y:.decimals$} mm deep and {z:.decimals$} mm tall"
            );
        }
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
    scale: f64,
    /// Finding it may pose every vertex.
    bounds: OnceCell<Bounds>,
}

impl<'a> Export<'a> {
    /// Plans to save the visible objects of `stage`.
    pub fn new(stage: &'a Stage, format: Format, options: &'a ExportOptions) -> Result<Self> {
        let Some((first, _)) = stage.visible().next() else {
            bail!("there is nothing to save: no object is visible")
        };
        if format == Format::Fbx {
            bail!("withy reads FBX and does not write it; a GLB holds the same, and engines take that");
        }
        let Space { convention, scale } = Space::of(stage, first, format);
        let mut export = Self {
            stage,
            format,
            options,
            convention,
            deform: &|rig, pose| Ok(rig.posed(pose)),
            scale,
            bounds: OnceCell::new(),
        };
        if let Some(height) = options.height {
            export.scale *= f64::from(height / export.size().y);
            if !(1e-12..1e12).contains(&export.scale) {
                bail!("the model cannot be scaled to a height of {height}");
            }
        }
        Ok(export)
    }

    /// Width, height and depth in the file's units.
    pub fn size(&self) -> Vec3 {
        let Bounds { min, max } = *self.bounds.get_or_init(|| self.stage.posed_bounds());
        (max - min) * self.scale as f32 / self.convention.metres_per_unit
    }

    /// Whether saving would put withy's rig in the place of one that the source brought.
    pub fn replaces_own_rig(&self) -> bool {
        self.format.is_gltf() && !self.lost_rig().is_empty()
    }

    /// Fails if saving to `path` would destroy something that the options do not give up.
    pub fn check(&self, path: &Path) -> Result<()> {
        if let Some((object, _)) =
            self.stage.visible().find(|(_, rig)| rig.mesh.is_cloud() && self.format.is_for_printing())
        {
            return Err(Error::new(format_args!(
                "{:?} is points with no surface; PLY, OBJ and glTF can hold those",
                object.name
            ))
            .in_file(path));
        }
        if self.replaces_own_rig() && !self.options.bake && !self.options.replace_rig {
            let cause = format!(
                "saving this would drop the model's own {}; pass --bake to write the posed surface alone, or --replace-rig to write withy's limbs in their place",
                listed(&self.lost_rig(), "and")
            );
            return Err(Error::new(cause).in_file(path));
        }
        if !self.options.overwrite {
            refuse_overwriting_scene(path, self.stage.scene())?;
        }
        check_writable(path).map(drop)
    }

    /// Writes the file, and beside it any textures that it needs.
    pub fn save(&self, path: &Path) -> Result<Report> {
        self.check(path)?;
        // Through a link, the companions go with the file that is really written.
        let target = check_writable(path)?;
        let mut sidecars = Sidecars::beside(&target, self.stage.scene());
        let mut report = Report::default();
        let draft = Draft::write(path, |out| match self.format.is_gltf() {
            true => gltf::write(self, out).map(|written| report = written),
            false => self.write_pieces(&mut sidecars, out),
        })?;
        sidecars.commit(draft)?;
        report.print_size = self.format.is_for_printing().then(|| glam::Vec3Swizzles::xzy(self.size()));
        Ok(report)
    }

    fn write_pieces(&self, sidecars: &mut Sidecars, out: &mut (impl Write + Seek)) -> Result<()> {
        let pieces = self.stage.visible().map(|(object, rig)| self.piece(object, rig));
        let pieces = pieces.collect::<Result<Vec<_>>>()?;
        let moved = self.sole_source().map(|model| Moved {
            model,
            vertices: &pieces[0].vertices,
            origin: pieces[0].origin,
        });
        match (self.format, moved) {
            (Format::Obj, Some(moved)) => obj::rewrite(&moved, sidecars, out),
            (Format::Obj, None) => obj::write(&pieces, sidecars, out),
            (Format::Ply, Some(moved)) => ply::rewrite(&moved, sidecars, out),
            (Format::Ply, None) => ply::write(&pieces, sidecars, out),
            (Format::Stl, Some(moved)) => stl::rewrite(&moved, out),
            (Format::Stl, None) => stl::write(&pieces, out),
            _ => threemf::write(&pieces, out),
        }
    }

    /// The model, if the scene is one model whose own file can be changed into the one that is asked for.
    pub(super) fn sole_source(&self) -> Option<&'a Model> {
        let mut visible = self.stage.visible();
        let (object, rig) = visible.next()?;
        let model = object.model().filter(|_| visible.next().is_none())?;
        let can_be_changed = match self.format {
            Format::Glb | Format::Gltf => model.source.format.is_kept_as_gltf(),
            Format::ThreeMf | Format::Fbx => false,
            Format::Obj | Format::Ply | Format::Stl => {
                model.source.format == self.format && !rig.leaves_out_parts()
            }
        };
        can_be_changed.then_some(model)
    }

    /// Whether a source goes out with the skins, morph targets and clips that it came with, if any.
    pub(super) fn keeps_sources_rig(&self, object: &Object, rig: &Rig) -> bool {
        let has_no_other = object.has_own_rig() || rig.limbs.is_empty() && object.pose.pulls.is_empty();
        has_no_other && !self.options.bake && self.sole_source().is_some()
    }

    pub(super) fn placing(&self, object: &Object) -> Placing {
        Space { convention: self.convention, scale: self.scale }.place(self.stage, object)
    }

    pub(super) fn posed(&self, object: &Object, rig: &Arc<Rig>) -> Result<Vertices> {
        let vertices = (self.deform)(rig, &object.pose)?;
        if !vertices.positions.iter().all(|position| position.is_finite()) {
            bail!("the pose of {:?} takes vertices beyond the range of numbers", object.name);
        }
        Ok(vertices)
    }

    fn piece(&self, object: &'a Object, rig: &Arc<Rig>) -> Result<Piece<'a>> {
        let mut vertices = self.posed(object, rig)?;
        let Placing { file_from_model, origin } = self.placing(object);
        if file_from_model != Affine3A::IDENTITY {
            vertices.transform(file_from_model);
        }
        if !rig.leaves_out_parts() {
            return Ok(Piece { object, mesh: rig.mesh.clone(), vertices, origin });
        }
        let (mesh, kept) = rig.mesh.without_unused_vertices();
        let vertices = Vertices {
            positions: picked(&vertices.positions, &kept),
            normals: picked(&vertices.normals, &kept),
        };
        Ok(Piece { object, mesh: Arc::new(mesh), vertices, origin })
    }
}

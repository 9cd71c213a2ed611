//! Puts the meshes that a 3MF's build places together, as named parts with materials.

use super::model::{Model, Object};
use super::properties::{Finish, WHITE};
use super::slicer::Notes;
use crate::Result;
use crate::error::bail;
use crate::format::limits::MAX_INSTANCES;
use crate::format::recentered;
use crate::format::text::UniqueNames;
use crate::mesh::{Map, Material, Mesh, Part, Texture, linear_from_bytes};
use crate::scene::Body;
use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use std::sync::Arc;

/// A mesh where the build puts it.
pub struct Placed<'a> {
    pub item: usize,
    pub name: &'a str,
    pub model: &'a Model,
    pub object: &'a Object,
    /// A slicer's notes on its triangles.
    pub notes: Option<&'a Notes>,
    pub transform: DAffine3,
}

pub struct Joiner<'a> {
    textures: &'a HashMap<&'a str, Arc<Texture>>,
    pub mesh: Mesh,
    pub origin: DVec3,
    pub bodies: Vec<Body>,
    names: UniqueNames,
    /// What a mesh with no name is called.
    unnamed: &'static str,
    /// Where the next mesh's vertices start.
    first: u32,
    /// How many volumes were passed over as not for printing.
    pub helpers: usize,
}

/// Some triangles of a mesh that go by one name.
struct Subset<'a> {
    name: &'a str,
    is_helper: bool,
}

impl<'a> Joiner<'a> {
    pub fn new(placed: &[Placed], textures: &'a HashMap<&'a str, Arc<Texture>>) -> Result<Self> {
        let mut exact = Vec::new();
        for own in placed {
            exact.extend(
                own.object.positions.iter().map(|&position| own.transform.transform_point3(position)),
            );
        }
        if !exact.iter().all(|position| position.as_vec3().is_finite()) {
            bail!("a transform takes a coordinate beyond the range of numbers");
        }
        let (positions, origin) = recentered(&exact);
        let is_painted = placed.iter().any(|placed| placed.object.paints.is_some());
        let colors = vec![WHITE; if is_painted { positions.len() } else { 0 }];
        let uvs =
            vec![glam::Vec2::ZERO; if is_painted && !textures.is_empty() { positions.len() } else { 0 }];
        Ok(Self {
            textures,
            mesh: Mesh { positions, colors, uvs, ..Mesh::default() },
            origin,
            bodies: Vec::new(),
            names: UniqueNames::default(),
            unnamed: if placed.len() > 1 { "part" } else { "" },
            first: 0,
            helpers: 0,
        })
    }

    pub fn add(&mut self, placed: &Placed) -> Result<()> {
        let object = placed.object;
        let vertices = self.add_paints(object);
        let (subsets, subset_of) = subsets(placed);
        self.helpers += subsets.iter().filter(|subset| subset.is_helper).count();
        let kind = |&triangle: &usize| (subset_of[triangle], object.finishes[triangle]);
        let mut order: Vec<usize> =
            (0..object.triangles.len()).filter(|&at| !subsets[subset_of[at] as usize].is_helper).collect();
        order.sort_by_key(kind);
        let is_mirrored = placed.transform.matrix3.determinant() < 0.0;
        let mut body = Body { item: placed.item, name: placed.name.to_owned(), parts: Vec::new() };
        for of_subset in order.chunk_by(|&a, &b| subset_of[a] == subset_of[b]) {
            let wishes = [subsets[subset_of[of_subset[0]] as usize].name, placed.name, self.unnamed];
            let name = self.names.take(wishes.into_iter().find(|name| !name.is_empty()).unwrap_or_default());
            for alike in of_subset.chunk_by(|a, b| kind(a) == kind(b)) {
                let start = self.mesh.triangles.len();
                self.mesh.triangles.extend(alike.iter().map(|&at| {
                    let [a, b, c] = object.triangles[at].map(|vertex| vertices[vertex as usize]);
                    if is_mirrored { [a, c, b] } else { [a, b, c] }
                }));
                let material = self.material(placed.model, object.finishes[alike[0]]);
                self.mesh.parts.push(Part {
                    name: name.clone(),
                    triangles: start..self.mesh.triangles.len(),
                    material,
                });
            }
            if self.mesh.parts.len() > MAX_INSTANCES {
                bail!("it has over a million parts, which is the limit");
            }
            body.parts.push(name);
        }
        self.bodies.push(body);
        Ok(())
    }

    /// Colours an object's vertices and adds its copies. Returns the mesh's vertex for each of those.
    fn add_paints(&mut self, object: &Object) -> Vec<u32> {
        let first = self.first;
        self.first += object.positions.len() as u32;
        let mut vertices: Vec<u32> = (first..self.first).collect();
        if let Some(paints) = &object.paints {
            vertices.extend(paints.copied_from.iter().map(|&vertex| self.mesh.copy_vertex(first + vertex)));
            for (&vertex, (color, uv)) in
                vertices.iter().zip(&paints.values).filter_map(|(vertex, paint)| Some((vertex, (*paint)?)))
            {
                self.mesh.colors[vertex as usize] = color;
                self.mesh.uvs.get_mut(vertex as usize).into_iter().for_each(|own| *own = bytemuck::cast(uv));
            }
        }
        vertices
    }

    fn material(&self, model: &Model, finish: Finish) -> Material {
        match finish {
            Finish::Bare => Material::clay(),
            Finish::Painted => Material::default(),
            Finish::Base(number) => {
                let (name, color) = &model.properties.bases[number as usize];
                Material { name: name.clone(), color: linear_from_bytes(*color), ..Material::default() }
            }
            Finish::Textured(id) => {
                let texture = model.properties.images.get(&id).and_then(|image| {
                    Some(Map {
                        sampler: image.sampler,
                        ..self.textures.get(image.path.as_str())?.clone().into()
                    })
                });
                Material { texture, ..Material::default() }
            }
        }
    }
}

/// The triangle sets or a slicer's volumes, after one for the rest; and which of them each triangle is in.
fn subsets<'a>(placed: &Placed<'a>) -> (Vec<Subset<'a>>, Vec<u32>) {
    let count = placed.object.triangles.len();
    let volumes = placed.notes.map_or(&[][..], |notes| &notes.volumes);
    let from_slicer = volumes.iter().filter(|_| volumes.len() > 1).map(|volume| {
        (Subset { name: &volume.name, is_helper: volume.is_helper }, volume.triangles.as_slice())
    });
    let sets = placed.object.sets.iter().map(|(name, spans)| (Subset { name, is_helper: false }, &spans[..]));
    let mut subsets = vec![Subset { name: "", is_helper: false }];
    let mut spans = Vec::new();
    for (subset, own) in from_slicer.chain(sets).take(count) {
        spans.extend(
            own.iter().take(count).map(|span| (span.start, span.end.min(count), subsets.len() as u32)),
        );
        subsets.push(subset);
    }
    // Sets may overlap. A triangle goes to the stretch that starts first, so each is visited once.
    spans.sort_unstable();
    let mut subset_of = vec![0; count];
    let mut done = 0;
    for (start, end, subset) in spans {
        subset_of.get_mut(start.max(done)..end).into_iter().for_each(|free| free.fill(subset));
        done = done.max(end);
    }
    (subsets, subset_of)
}

//! Joins the blocks of an OBJ file into a mesh.

use super::block::{Block, Event};
use super::mtl;
use super::statements::{end_of_statement, index};
use crate::format::companions::Companions;
use crate::format::text::{UniqueNames, without_mark};
use crate::format::{Contents, check_count, recentered};
use crate::mesh::{Material, Mesh, Part, triangulate};
use crate::scene::Extra;
use crate::{Error, Result};
use foldhash::{HashMap, HashSet};
use glam::{DVec2, DVec3, Vec2, Vec3};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

const BLOCK_BYTES: usize = 1 << 18;
const NONE: u32 = u32::MAX;

pub fn read(bytes: &[u8], companions: &mut Companions) -> Result<Contents> {
    let text = without_mark(bytes);
    let (Builder { mut mesh, origin, mut runs, mut extras, .. }, libraries) = Builder::run(&text)?;
    let ends: Vec<usize> =
        runs.iter().skip(1).map(|run| run.triangles.start).chain([mesh.triangles.len()]).collect();
    runs.iter_mut().zip(ends).for_each(|(run, end)| run.triangles.end = end);
    runs.retain(|run| !run.triangles.is_empty());
    let used = runs.iter().map(|run| &*run.material).collect();
    let library = mtl::read(&libraries, &used, companions, &mut extras);
    let plain = Material::stand_in(!mesh.colors.is_empty());
    for (run, name) in runs.iter().zip(part_names(&runs, &mut extras)) {
        let mut part = Part { name, triangles: run.triangles.clone(), material: plain.clone() };
        match library.get(&*run.material) {
            Some(described) => part.material = described.on(&mesh, &part),
            None if run.material.is_empty() => {}
            None => part.material.name = run.material.to_string(),
        }
        mesh.parts.push(part);
    }
    Ok(Contents { mesh, origin, extras, ..Contents::default() })
}

/// A name for each run: its object's, or its group's where that tells it from the rest of the object.
fn part_names(runs: &[Run], extras: &mut BTreeSet<Extra>) -> Vec<String> {
    let mut groups: HashMap<&str, HashSet<&str>> = HashMap::default();
    runs.iter().for_each(|run| _ = groups.entry(&run.object).or_default().insert(&run.group));
    if groups.len() > 1 && groups.iter().any(|(object, own)| !object.is_empty() && own.len() > 1) {
        extras.insert("names of objects that have several groups".into());
    }
    let mut unique = UniqueNames::default();
    let mut names: HashMap<(&str, &str), String> = HashMap::default();
    let mut all = Vec::new();
    for run in runs {
        let is_by_group = run.object.is_empty() || !run.group.is_empty() && groups[&*run.object].len() > 1;
        let wish = if is_by_group { &run.group } else { &run.object };
        all.push(names.entry((&run.object, &run.group)).or_insert_with(|| unique.take(wish)).clone());
    }
    all
}

/// For each (position, normal) that a face corner names, the vertex of the mesh that stands for it.
pub fn vertices_by_normal(text: &[u8]) -> Result<HashMap<(u32, u32), u32>> {
    let (Builder { mesh, claims, .. }, _) = Builder::run(text)?;
    let with_normals = claims
        .iter()
        .zip(0..)
        .filter_map(|(claim, vertex)| Some((claim.filter(|claim| claim[1] != NONE)?[1], vertex)));
    Ok(with_normals.map(|(normal, vertex)| ((mesh.original(vertex), normal), vertex)).collect())
}

/// Faces of one object, group and material.
#[derive(Clone, Default)]
struct Run {
    triangles: Range<usize>,
    object: Rc<str>,
    group: Rc<str>,
    material: Rc<str>,
}

struct Builder {
    mesh: Mesh,
    origin: DVec3,
    uvs: Vec<DVec2>,
    normals: Vec<DVec3>,
    /// For each vertex that a face uses, its UV and normal.
    claims: Vec<Option<[u32; 2]>>,
    /// The copies made for positions that have more than one such pair.
    copies: HashMap<[u32; 3], u32>,
    runs: Vec<Run>,
    extras: BTreeSet<Extra>,
}

impl Builder {
    /// Also returns the material libraries that the file names.
    fn run(text: &[u8]) -> Result<(Self, Vec<String>)> {
        let next = |&start: &usize| {
            (start < text.len()).then(|| end_of_statement(text, (start + BLOCK_BYTES).min(text.len())))
        };
        let cuts: Vec<usize> = std::iter::successors(Some(0), next).collect();
        let blocks: Vec<Result<Block>> =
            cuts.par_windows(2).map(|cut| Block::parse(text, cut[0]..cut[1])).collect();
        let blocks = blocks.into_iter().collect::<Result<Vec<_>>>()?;
        let (mut builder, mut libraries) = (Self::new(&blocks), Vec::new());
        check_count(builder.mesh.positions.len(), "vertices")?;
        let mut earlier = [0; 3];
        for block in blocks {
            builder
                .add_faces(&block, earlier, &mut libraries)
                .map_err(|(face, error)| block.blame_face(text, face, error))?;
            earlier = [
                earlier[0] + block.positions.len(),
                earlier[1] + block.uvs.len(),
                earlier[2] + block.normals.len(),
            ];
        }
        check_count(builder.mesh.triangles.len(), "triangles")?;
        Ok((builder, libraries))
    }

    fn new(blocks: &[Block]) -> Self {
        let (positions, origin) =
            recentered(&blocks.iter().map(|block| &block.positions[..]).collect::<Vec<_>>().concat());
        let count = positions.len();
        let uvs: Vec<DVec2> = blocks.iter().flat_map(|block| &block.uvs).copied().collect();
        let normals: Vec<DVec3> = blocks.iter().flat_map(|block| &block.normals).copied().collect();
        let mut mesh = Mesh { positions, ..Mesh::default() };
        mesh.uvs = vec![Vec2::ZERO; if uvs.is_empty() { 0 } else { count }];
        mesh.normals = vec![Vec3::ZERO; if normals.is_empty() { 0 } else { count }];
        mesh.triangles.reserve(
            blocks.iter().map(|block| block.corners.len().saturating_sub(2 * block.face_sizes.len())).sum(),
        );
        if let Some(brightest) =
            blocks.iter().flat_map(|block| &block.colors).map(|color| color.1.max_element()).reduce(f64::max)
        {
            mesh.colors = vec![[255; 4]; count];
            let (mut first, scale) = (0, if brightest > 2.0 { 1.0 } else { 255.0 });
            for block in blocks {
                for &(vertex, color) in &block.colors {
                    mesh.colors[first + vertex] =
                        (color * scale).extend(255.0).to_array().map(|channel| channel.round() as u8);
                }
                first += block.positions.len();
            }
        }
        let extras = [
            (!normals.is_empty()).then_some(Extra::Normals),
            blocks
                .iter()
                .any(|block| block.face_sizes.iter().any(|&size| size > 3))
                .then_some(Extra::Polygons),
            blocks.iter().any(|block| block.has_other_shapes).then(|| "lines, points or curves".into()),
        ];
        Self {
            extras: extras.into_iter().flatten().collect(),
            mesh,
            origin,
            uvs,
            normals,
            claims: vec![None; count],
            copies: HashMap::default(),
            runs: vec![Run::default()],
        }
    }

    /// `earlier` counts the positions, UVs and normals before the block. An error comes with its face.
    fn add_faces(
        &mut self,
        block: &Block,
        earlier: [usize; 3],
        libraries: &mut Vec<String>,
    ) -> Result<(), (usize, Error)> {
        let (mut events, mut corners, mut before) =
            (block.events.iter().peekable(), block.corners.iter(), earlier);
        let (mut polygon, mut points, count) = (Vec::new(), Vec::new(), self.mesh.original_count());
        // One round more than there are faces takes in the events after the last.
        for (face, size) in block.face_sizes.iter().copied().chain([0]).enumerate() {
            while let Some((_, event)) = events.next_if(|event| event.0 <= face) {
                let run = || Run {
                    triangles: self.mesh.triangles.len()..0,
                    ..self.runs[self.runs.len() - 1].clone()
                };
                match event {
                    Event::Library(name) => libraries.push(name.clone()),
                    Event::Material(name) => self.runs.push(Run { material: name[..].into(), ..run() }),
                    Event::Object(name) => {
                        self.runs.push(Run { object: name[..].into(), group: "".into(), ..run() })
                    }
                    Event::Group(name) => self.runs.push(Run { group: name[..].into(), ..run() }),
                    Event::Counts(counts) => before = [0, 1, 2].map(|kind| earlier[kind] + counts[kind]),
                }
            }
            polygon.clear();
            for numbers in corners.by_ref().take(size as usize) {
                let [position, uv, normal] = [0, 1, 2].map(|kind| index(numbers[kind], before[kind]));
                if position >= count {
                    return Err((
                        face,
                        Error::new(format_args!(
                            "a face names vertex {}, but there are {count}, counted from 1",
                            numbers[0]
                        )),
                    ));
                }
                // Exporters often name UVs and normals that they did not write. The shape is still good.
                let known = |index: usize, count: usize| if index < count { index as u32 } else { NONE };
                polygon.push(
                    self.vertex(
                        position as u32,
                        [known(uv, self.uvs.len()), known(normal, self.normals.len())],
                    ),
                );
            }
            if let [a, b, c] = polygon[..] {
                self.mesh.triangles.push([a, b, c]);
            } else {
                points.clear();
                points.extend(polygon.iter().map(|&vertex| self.mesh.positions[vertex as usize]));
                triangulate(&points, |triangle| {
                    self.mesh.triangles.push(triangle.map(|corner| polygon[corner]))
                });
            }
        }
        Ok(())
    }

    /// The vertex for a position with this UV and normal: the position's own if it is free, else a copy.
    #[inline]
    fn vertex(&mut self, position: u32, claim @ [uv, normal]: [u32; 2]) -> u32 {
        let vertex = match self.claims[position as usize] {
            Some(existing) if existing == claim => return position,
            None => position,
            Some(_) => *self.copies.entry([position, uv, normal]).or_insert_with(|| {
                self.claims.push(None);
                self.mesh.copy_vertex(position)
            }),
        };
        self.claims[vertex as usize] = Some(claim);
        if let Some(own) = self.mesh.uvs.get_mut(vertex as usize) {
            *own =
                self.uvs.get(uv as usize).map_or(Vec2::ZERO, |uv| Vec2::new(uv.x as f32, 1.0 - uv.y as f32));
        }
        if let Some(own) = self.mesh.normals.get_mut(vertex as usize) {
            *own = self.normals.get(normal as usize).map_or(Vec3::ZERO, |normal| normal.as_vec3());
        }
        vertex
    }
}

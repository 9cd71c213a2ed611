//! From a 3MF's build to one mesh, in millimetres.

use super::model::{Instance, Model, Object};
use super::package::{Package, key};
use super::properties::{Finish, WHITE};
use super::slicer::{Notes, read_notes};
use crate::error::bail;
use crate::format::companions::{Companions, ImageFile};
use crate::format::limits::{MAX_INSTANCES, check_placed};
use crate::format::text::UniqueNames;
use crate::format::{Contents, recentered};
use crate::mesh::{Map, Material, Mesh, Part, Texture, linear_from_bytes};
use crate::scene::{Body, Extra};
use crate::{Error, Result};
use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Components nest at most this deep. One that holds itself would go on for ever.
const MAX_DEPTH: usize = 64;

/// A mesh where the build puts it.
struct Placed<'a> {
    item: usize,
    name: &'a str,
    model: &'a Model,
    object: &'a Object,
    /// A slicer's notes on its triangles.
    notes: Option<&'a Notes>,
    transform: DAffine3,
}

pub fn read(bytes: &[u8], companions: &mut Companions) -> Result<Contents> {
    let mut package = Package::open(bytes)?;
    let root = package.root()?;
    let models = read_models(&mut package, &root)?;
    let notes = read_notes(&mut package).unwrap_or_else(|error| {
        companions.warn(format!("the slicer's names for its objects cannot be read: {error}"));
        HashMap::default()
    });
    let mut build = Build { models: &models, placed: Vec::new(), visits: 0, helpers: 0 };
    for (item, instance) in models[&key(&root)].items.iter().enumerate() {
        let notes = notes.get(&instance.object).filter(|_| instance.file == key(&root));
        let scale = DAffine3::from_scale(DVec3::splat(models[&key(&root)].millimetres_per_unit));
        build.place(instance, Above { item, name: "", notes, transform: scale, depth: 0 })?;
    }
    let vertices = |placed: &Placed| {
        placed.object.paints.as_ref().map_or(placed.object.positions.len(), |paints| paints.values.len())
    };
    check_placed(build.placed.iter().map(vertices).sum(), "vertices", bytes.len())?;
    check_placed(
        build.placed.iter().map(|placed| placed.object.triangles.len()).sum(),
        "triangles",
        bytes.len(),
    )?;

    let textures = read_textures(&mut package, &models, companions);
    let mut joiner = Joiner::new(&build.placed, &textures)?;
    build.placed.iter().try_for_each(|placed| joiner.add(placed))?;
    let mut extras: BTreeSet<Extra> =
        models.values().flat_map(|model| model.extras.iter().cloned()).collect();
    extras.extend(package.has_slicer_files().then(|| "slicer settings".into()));
    if build.helpers + joiner.helpers > 0 {
        companions.warn(
            "a slicer's modifiers, blockers and negative volumes are not shown, and cut nothing away".into(),
        );
        extras.insert("modifiers and negative volumes".into());
    }
    let Joiner { mut mesh, origin, bodies, .. } = joiner;
    if mesh.colors.iter().all(|color| *color == WHITE) {
        mesh.colors = Vec::new();
    }
    Ok(Contents { mesh, origin, extras, bodies, ..Contents::default() })
}

/// The root and each file that it leads to, by their keys.
fn read_models(package: &mut Package, root: &str) -> Result<BTreeMap<String, Model>> {
    let mut models = BTreeMap::new();
    let mut waiting = vec![root.to_owned()];
    while let Some(path) = waiting.pop() {
        if let Entry::Vacant(new) = models.entry(key(&path)) {
            let model = Model::read(package, &path)?;
            let instances = model.objects.values().flat_map(|object| &object.components).chain(&model.items);
            waiting.extend(
                instances.map(|instance| &instance.file).collect::<BTreeSet<_>>().into_iter().cloned(),
            );
            new.insert(model);
        }
    }
    Ok(models)
}

/// By their paths.
fn read_textures<'a>(
    package: &mut Package,
    models: &'a BTreeMap<String, Model>,
    companions: &mut Companions,
) -> HashMap<&'a str, Arc<Texture>> {
    let images = models.values().flat_map(|model| model.properties.images.values());
    let mut paths = Vec::new();
    let mut files = Vec::new();
    for path in images.map(|image| image.path.as_str()).collect::<BTreeSet<_>>() {
        match package.get(path) {
            Ok(bytes) => {
                paths.push(path);
                files.push(ImageFile { name: path.into(), bytes });
            }
            Err(error) => companions.warn(format!("the texture {path:?} cannot be read: {error}")),
        }
    }
    paths
        .into_iter()
        .zip(companions.decode(files))
        .filter_map(|(path, texture)| Some((path, texture?)))
        .collect()
}

/// What an instance gets from those that hold it.
#[derive(Clone, Copy)]
struct Above<'a> {
    item: usize,
    name: &'a str,
    /// Those on the item's object.
    notes: Option<&'a Notes>,
    transform: DAffine3,
    depth: usize,
}

struct Build<'a> {
    models: &'a BTreeMap<String, Model>,
    placed: Vec<Placed<'a>>,
    visits: usize,
    /// How many objects were passed over as not for printing.
    helpers: usize,
}

impl<'a> Build<'a> {
    fn place(&mut self, instance: &Instance, above: Above<'a>) -> Result<()> {
        self.visits += 1;
        if above.depth > MAX_DEPTH {
            bail!("its components hold themselves, or nest over {MAX_DEPTH} deep, which is the limit");
        }
        if self.visits > MAX_INSTANCES {
            bail!("it places over a million components, which is the limit");
        }
        let found = self
            .models
            .get(&instance.file)
            .and_then(|model| Some((model, model.objects.get(&instance.object)?)));
        let Some((model, object)) = found else {
            return Err(Error::new(format_args!(
                "it refers to the object {}, which it does not have",
                instance.object
            ))
            .at(&instance.file));
        };
        let own_notes = above.notes.filter(|_| above.depth == 0);
        let volumes = above.notes.filter(|_| above.depth == 1).map_or(&[][..], |notes| &notes.volumes);
        let volume = volumes.iter().take(1000).find(|volume| volume.component == Some(instance.object));
        if object.is_helper && above.depth > 0 || volume.is_some_and(|volume| volume.is_helper) {
            self.helpers += 1;
            return Ok(());
        }
        let names = [
            own_notes.map_or("", |notes| &notes.name),
            volume.filter(|_| volumes.len() > 1).map_or("", |volume| &volume.name),
            &object.name,
            above.name,
        ];
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
        let transform = above.transform * instance.transform;
        if !object.triangles.is_empty() {
            self.placed.push(Placed { item: above.item, name, model, object, notes: own_notes, transform });
        }
        let below = Above { name, transform, depth: above.depth + 1, ..above };
        object.components.iter().try_for_each(|component| self.place(component, below))
    }
}

/// Puts placed meshes together.
struct Joiner<'a> {
    textures: &'a HashMap<&'a str, Arc<Texture>>,
    mesh: Mesh,
    origin: DVec3,
    bodies: Vec<Body>,
    names: UniqueNames,
    /// What a mesh with no name is called.
    unnamed: &'static str,
    /// Where the next mesh's vertices start.
    first: u32,
    /// How many volumes were passed over as not for printing.
    helpers: usize,
}

/// Some triangles of a mesh that go by one name.
struct Subset<'a> {
    name: &'a str,
    is_helper: bool,
}

impl<'a> Joiner<'a> {
    fn new(placed: &[Placed], textures: &'a HashMap<&'a str, Arc<Texture>>) -> Result<Self> {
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

    fn add(&mut self, placed: &Placed) -> Result<()> {
        let object = placed.object;
        let vertices = self.add_paints(object);
        let (subsets, subset_of) = subsets(placed);
        self.helpers += subsets.iter().filter(|subset| subset.is_helper).count();
        let kind = |&triangle: &usize| (subset_of[triangle], object.finishes[triangle]);
        let mut order: Vec<usize> =
            (0..object.triangles.len()).filter(|&at| !subsets[subset_of[at] as usize].is_helper).collect();
        order.sort_by_key(kind);
        let is_mirrored = placed.transform.matrix3.determinant() < 0.0;
        let mut body = Body { item: placed.item, parts: Vec::new() };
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

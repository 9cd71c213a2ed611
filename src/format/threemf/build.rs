//! From a 3MF's build to one mesh, in millimetres.

use super::join::{Joiner, Placed};
use super::model::{Instance, Model};
use super::package::{Package, key};
use super::properties::WHITE;
use super::slicer::{Notes, read_notes};
use crate::error::bail;
use crate::format::Contents;
use crate::format::companions::{Companions, ImageFile};
use crate::format::limits::{MAX_INSTANCES, check_placed};
use crate::mesh::Texture;
use crate::scene::Extra;
use crate::{Error, Result};
use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Components nest at most this deep. One that holds itself would go on for ever.
const MAX_DEPTH: usize = 64;

pub fn read(bytes: &[u8], companions: &mut Companions) -> Result<Contents> {
    let mut package = Package::open(bytes)?;
    let root = package.root()?;
    let models = read_models(&mut package, &root)?;
    let notes = read_notes(&mut package).unwrap_or_else(|error| {
        companions.warn(format!("the slicer's names for its objects cannot be read: {error}"));
        HashMap::default()
    });
    let mut build = Build { models: &models, placed: Vec::new(), visits: 0, helpers: 0 };
    let root = key(&root);
    let scale = DAffine3::from_scale(DVec3::splat(models[&root].millimetres_per_unit));
    for (item, instance) in models[&root].items.iter().enumerate() {
        let notes = notes.get(&instance.object).filter(|_| instance.file == root);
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

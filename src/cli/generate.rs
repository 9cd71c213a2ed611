//! `withy grow` and `withy fractal`.

use super::args::{Generate, Output};
use super::{finish, output, print};
use crate::error::bail;
use crate::format::{self, generated};
use crate::scene::{Object, Scene, Shape, Stage};
use crate::{Error, Result, fractal, plant};
use serde_json::json;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

pub fn grow(options: &Generate, triangles: Option<u32>) -> Result<()> {
    let Some(name) = options.name.as_ref().filter(|_| !options.list) else {
        plant::SPECIES.iter().for_each(|species| print(species.0));
        return Ok(());
    };
    let (object, file) = match name.to_str().and_then(plant::species) {
        Some(recipe) => (Object::generated(Shape::Plant(Arc::new(recipe))), None),
        None if name.exists() || name.extension().is_some() => (generated::grammar(name)?, Some(name)),
        None => {
            bail!("{name:?} is neither a species nor a grammar file; `withy grow --list` names the species")
        }
    };
    let more = triangles.map(|count| format!("triangles={count}"));
    make(object, options, more, file, |error| error.in_file(name))
}

pub fn fractal(
    options: &Generate,
    entry: Option<&str>,
    level: Option<u32>,
    source: Option<&PathBuf>,
) -> Result<()> {
    let (file, level) = (
        options.name.as_ref().filter(|name| generated::is_fractint(name)),
        level.map(|level| format!("level={level}")),
    );
    if let Some(path) = file {
        let entries = generated::entries(path)?;
        if options.list {
            entries.iter().for_each(|entry| print(&entry.name));
            return Ok(());
        }
        let fitting = entries
            .into_iter()
            .filter(|found| entry.is_none_or(|name| found.name.to_lowercase() == name.to_lowercase()));
        let Some(found) = fitting.min_by_key(|found| entry.is_some_and(|name| found.name != name)) else {
            return Err(Error::new(format_args!(
                "it has no entry {:?}; --list names them",
                entry.unwrap_or_default()
            ))
            .in_file(path));
        };
        let place = format!("{} (from line {})", found.name, found.line);
        return make(found.into(), options, level, file, |error| Error::new(error).at(&place).in_file(path));
    }
    let Some(name) = options.name.as_ref().filter(|_| !options.list) else {
        fractal::KINDS.iter().for_each(|kind| print(kind.name));
        return Ok(());
    };
    if entry.is_some() {
        bail!("--entry would do nothing here: it picks from a Fractint .l or .ifs file");
    }
    let Some(mut recipe) = name.to_str().and_then(fractal::named) else {
        bail!(
            "{name:?} is neither a fractal nor a .l or .ifs file; `withy fractal --list` names the fractals"
        )
    };
    if source.is_some()
        && !["dissolve", "grass"].contains(&recipe.kind.as_str())
        && fractal::family(&recipe) != Some(fractal::Family::Escape)
    {
        bail!("{} takes no --source; dissolve, grass and the escape-time sets do", recipe.kind);
    }
    if source.is_some() || recipe.kind == "dissolve" {
        let files = source.map_or(&[][..], std::slice::from_ref);
        let (stage, _) = format::open_all_as(files, |object| super::reinterpret(object, &options.output))?;
        stage.scene().warnings().for_each(|warning| super::tell(format_args!("warning: {warning}")));
        recipe.source = stage.objects().next().map(|_| Arc::new(stage.world_mesh(0)));
    }
    make(Object::generated(Shape::Fractal(Arc::new(recipe))), options, level, source, |error| {
        error.in_file(name)
    })
}

fn make(
    mut object: Object,
    options: &Generate,
    more: Option<String>,
    file: Option<&PathBuf>,
    blame: impl Fn(Error) -> Error,
) -> Result<()> {
    let (files, out) = (file.map_or(&[][..], std::slice::from_ref), &options.output);
    output::check(out, files)?;
    let params = object.shape.params().map_err(&blame)?;
    let mut recipe = object.recipe().cloned().unwrap_or_default();
    recipe.seed = options.seed;
    options.set.iter().chain(&more).try_for_each(|assignment| params.assign(&mut recipe, assignment))?;
    if let Some((name, value)) =
        recipe.settings.keys().find_map(|name| fractal::Escape::implied(&recipe.kind, name))
    {
        recipe.settings.entry(name).or_insert(value);
    }
    object.change_recipe(|own| *own = recipe.clone());
    object.pose.wind.strength = options.wind;
    if options.wind > 0.0 && !object.brings_limbs() {
        bail!("--wind would do nothing here: only plants, grass and what a grammar draws can sway");
    }
    if options.params {
        object.shape.params().map_err(&blame)?.0.iter().for_each(print);
        return Ok(());
    }
    let is_flat = object.is_explorable()
        && !recipe.settings.contains_key("relief")
        && out.azimuth.or(out.elevation).is_none();
    if let Some(path) = out.out.as_deref().filter(|path| is_flat && format::has_extension(path, &["png"])) {
        let start = Instant::now();
        let picture =
            fractal::Escape::new(&recipe).map_err(&blame)?.picture(out.resolution.unwrap_or([1280, 720]))?;
        options.json.then(|| print(json!({ "build_ms": milliseconds(start) })));
        return format::picture::save_png(&picture, path);
    }
    let start = Instant::now();
    let (rig, leaves) = match object.shape {
        Shape::Plant(_) => plant::grow(&recipe).map(|plant| (plant.rig, Some(plant.leaves))),
        _ => fractal::build(&recipe).map(|rig| (rig, None)),
    }
    .map_err(blame)?;
    let (took, triangles) = (milliseconds(start), rig.mesh.triangles.len());
    let report = options.json.then(|| match leaves {
        Some(leaves) => json!({ "triangles": triangles, "built_triangles": triangles, "leaves": leaves, "limbs": rig.limbs.len(), "grow_ms": took }),
        None => json!({
            "triangles": triangles, "vertices": rig.mesh.original_count(), "build_ms": took,
            "similarity_dimension": fractal::similarity_dimension(&recipe), "box_dimension": fractal::box_dimension(&rig.mesh),
        }),
    });
    let stage = Stage::restored(Scene { objects: vec![object] }, vec![Arc::new(rig)]);
    let facing = stage.rest_bounds().faces_front().then_some(0.0);
    finish(
        stage,
        None,
        &Output {
            // These describe a source, and what is made from it is upright already.
            up: out.up.filter(|_| recipe.source.is_none()),
            units: out.units.filter(|_| recipe.source.is_none()),
            azimuth: out.azimuth.or(facing),
            elevation: out.elevation.or(facing),
            ..out.clone()
        },
        &[],
    )?;
    report.into_iter().for_each(print);
    Ok(())
}

fn milliseconds(start: Instant) -> f64 {
    (start.elapsed().as_secs_f64() * 1e6).round() / 1e3
}

//! `withy info`.

use super::{print, tell};
use crate::Result;
use crate::format::motion::{self, Found};
use crate::motion::Motion;
use crate::scene::Stage;
use crate::{format, fractal};
use foldhash::HashSet;
use glam::DVec3;
use serde::Serialize;
use std::path::Path;
use std::sync::Arc;

#[derive(Default, Serialize)]
struct Info {
    triangles: usize,
    vertices: usize,
    area: f64,
    volume: f64,
    min: DVec3,
    max: DVec3,
    textures: usize,
    bones: usize,
    limbs: Vec<String>,
    clips: Vec<String>,
    morphs: Vec<String>,
    parts: Vec<String>,
    box_dimension: Option<f64>,
    similarity_dimension: Option<f64>,
    warnings: Vec<String>,
}

pub fn run(path: &Path, json: bool) -> Result<()> {
    let stage =
        match format::has_extension(path, &motion::EXTENSIONS).then(|| motion::find(path)).transpose()? {
            Some(Found::Motion(motion)) => return describe_motion(&motion, json),
            Some(Found::Model(model)) => Stage::of(*model)?,
            None => format::open(path)?.0,
        };
    let mut info = Info {
        min: DVec3::MAX,
        max: DVec3::MIN,
        warnings: stage.scene().warnings().collect(),
        ..Info::default()
    };
    let mut textures = HashSet::default();
    for (object, rig) in stage.objects() {
        let (mesh, (area, volume)) = (&rig.mesh, rig.mesh.area_and_volume());
        (info.triangles, info.vertices) =
            (info.triangles + mesh.triangles.len(), info.vertices + mesh.original_count());
        (info.area, info.volume) = (info.area + area, info.volume + volume);
        info.min = info.min.min(rig.bounds().min.as_dvec3() + object.origin());
        info.max = info.max.max(rig.bounds().max.as_dvec3() + object.origin());
        info.bones += object.model().map_or(0, |model| model.source.bones);
        info.limbs.extend(object.skeleton.limbs.iter().map(|limb| limb.name.clone()));
        info.clips.extend(object.clips().map(|clip| clip.title().to_owned()));
        info.morphs.extend(rig.morphs.iter().map(|morph| morph.name.clone()));
        textures.extend(
            mesh.shown_parts()
                .filter_map(|part| part.material.texture.as_ref())
                .map(|map| Arc::as_ptr(&map.texture)),
        );
        info.parts.extend(
            mesh.named_parts().iter().map(|named| named.name.to_owned()).filter(|name| !name.is_empty()),
        );
    }
    info.textures = textures.len();
    if let Some((object, rig)) = stage.objects().next().filter(|_| stage.scene().objects.len() == 1) {
        info.box_dimension = Some((fractal::box_dimension(&rig.mesh) * 1e3).round() / 1e3);
        info.similarity_dimension = object.recipe().and_then(fractal::similarity_dimension);
    }
    info.warnings.iter().for_each(|warning| tell(format_args!("warning: {warning}")));
    if json {
        print(serde_json::json!(info));
        return Ok(());
    }
    let Info { triangles, vertices, area, volume, min, max, textures, bones, .. } = info;
    let (area, volume, size, min, max) =
        (area as f32, volume as f32, (max - min).as_vec3(), min.as_vec3(), max.as_vec3());
    print(format_args!(
        "triangles  {triangles}\nvertices   {vertices}\narea       {area}\nvolume     {volume}"
    ));
    print(format_args!(
        "min        {min}\nmax        {max}\nsize       {size}\ntextures   {textures}\nbones      {bones}"
    ));
    for (label, names) in
        [("limbs", &info.limbs), ("clips", &info.clips), ("morphs", &info.morphs), ("parts", &info.parts)]
    {
        if !names.is_empty() {
            print(format_args!("{label:11}{}", super::some_of(names)));
        }
    }
    info.box_dimension
        .inspect(|dimension| print(format_args!("dimension  {dimension:.2} by counting boxes")));
    info.similarity_dimension
        .inspect(|dimension| print(format_args!("dimension  {dimension:.7} by similarity")));
    Ok(())
}

fn describe_motion(motion: &Motion, json: bool) -> Result<()> {
    let clips: Vec<String> = motion.clips().map(String::from).collect();
    let limbs: Vec<String> = motion.skeleton().limbs.iter().map(|limb| limb.name.clone()).collect();
    let kind = motion.kind().map_or("neither a person nor an animal", |kind| kind.noun());
    match json {
        true => print(
            serde_json::json!({ "triangles": 0, "kind": motion.kind(), "limbs": limbs, "clips": clips }),
        ),
        false => print(format_args!(
            "motion of  {kind}\nlimbs      {}\nclips      {}",
            super::some_of(&limbs),
            super::some_of(&clips)
        )),
    }
    Ok(())
}

//! What slicers keep beside a model: its objects' names, and which of their volumes are not to be printed.

use super::package::Package;
use super::xml::Step;
use crate::Result;
use foldhash::HashMap;
use std::ops::Range;

/// PrusaSlicer's file, and that of Bambu Studio and OrcaSlicer.
const FILES: [&str; 2] = ["Metadata/Slic3r_PE_model.config", "Metadata/model_settings.config"];

/// What is known of an object of the root model.
#[derive(Default)]
pub struct Notes {
    pub name: String,
    pub volumes: Vec<Volume>,
}

#[derive(Default)]
pub struct Volume {
    pub name: String,
    /// A modifier, a support blocker or a negative volume.
    pub is_helper: bool,
    /// In PrusaSlicer, a stretch of the object's triangles.
    pub triangles: Option<Range<usize>>,
    /// In the others, the id of one of its components.
    pub component: Option<u32>,
}

/// By the objects' ids.
pub fn read_notes(package: &mut Package) -> Result<HashMap<u32, Notes>> {
    let mut all = HashMap::default();
    let Some(path) = FILES.into_iter().find(|path| package.has(path)) else { return Ok(all) };
    let mut object: Option<(u32, Notes)> = None;
    let mut volume: Option<Volume> = None;
    package.walk(path, |step| {
        match step {
            Step::Start(element) => match element.name() {
                "object" => object = element.index("id")?.map(|id| (id, Notes::default())),
                "volume" | "part" => {
                    let span = element.index("firstid")?.zip(element.index("lastid")?);
                    volume = Some(Volume {
                        is_helper: element.text("subtype").is_some_and(|kind| kind != "normal_part"),
                        triangles: span.map(|(first, last)| first as usize..last as usize + 1),
                        component: element.index("id")?,
                        ..Volume::default()
                    });
                }
                "metadata" => {
                    let value = element.text("value").unwrap_or_default();
                    match (element.text("key").as_deref(), &mut volume, &mut object) {
                        (Some("name"), Some(Volume { name, .. }), _)
                        | (Some("name"), None, Some((_, Notes { name, .. }))) => *name = value,
                        (Some("volume_type"), Some(volume), _) => volume.is_helper = value != "ModelPart",
                        _ => {}
                    }
                }
                _ => {}
            },
            Step::End("volume" | "part") => {
                object.iter_mut().for_each(|(_, notes)| notes.volumes.extend(volume.take()))
            }
            Step::End("object") => all.extend(object.take()),
            Step::End(_) => {}
        }
        Ok(())
    })?;
    Ok(all)
}

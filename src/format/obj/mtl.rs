//! Material libraries.

use super::statements::{Statement, statements};
use crate::Result;
use crate::format::companions::{Companions, Folder};
use crate::format::text::{Splicer, number, without_mark};
use crate::mesh::{Material, linear_from_srgb, srgb_from_linear};
use crate::scene::Source;
use foldhash::HashMap;
use glam::{DVec3, Vec3};
use std::fmt::Write as _;
use std::io::Write as _;

/// The materials of the libraries that `mtllib` statements name.
pub fn read(references: &[String], is_used: bool, companions: &mut Companions) -> HashMap<String, Material> {
    let mut texts = Vec::new();
    let mut find =
        |reference: &str| companions.find(reference).map(|found| texts.push(found.bytes.clone())).is_some();
    // A statement names one file with blanks in its name, or else several.
    let mut missing: Vec<&String> = references
        .iter()
        .filter(|all| !find(all) && all.split_whitespace().filter(|one| find(one)).count() == 0)
        .collect();
    let namesake = companions
        .model()
        .with_extension("mtl")
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    // People rename an OBJ and its MTL together, and leave the statement as it was.
    if texts.is_empty()
        && is_used
        && let Some(found) = companions.find(&namesake)
    {
        texts.push(found.bytes.clone());
        missing.clear();
    }
    missing
        .into_iter()
        .for_each(|reference| companions.warn(format!("the material library {reference:?} is missing")));

    let mut materials = HashMap::default();
    for text in texts {
        let tidy = tidy(&without_mark(&text), companions);
        for parsed in tobj::load_mtl_buf(&mut tidy.as_bytes()).map_or(Vec::new(), |(parsed, _)| parsed) {
            materials.insert(parsed.name.clone(), material(parsed, companions));
        }
    }
    materials
}

/// The statements that withy shows, in the one form that tobj reads without failing.
fn tidy(text: &[u8], companions: &mut Companions) -> String {
    let mut tidy = String::new();
    for statement in statements(text, 0..text.len()) {
        let numbers: Vec<f64> = statement
            .words()
            .map_while(|word| number(word).ok().filter(|number| number.is_finite()))
            .collect();
        let image = image_name_start(&statement)
            .map(|skip| statement.name(skip))
            .filter(|name| !name.trim().is_empty());
        if let Some(image) = &image {
            // Maps that withy does not show still travel with the model.
            companions.find(image);
        }
        let _ = match (&statement.keyword.to_ascii_lowercase()[..], &numbers[..], image) {
            (b"newmtl", ..) if !statement.name(0).trim().is_empty() => {
                writeln!(tidy, "newmtl {}", statement.name(0).replace(['\r', '\n'], " "))
            }
            (b"kd", [r, g, b, ..], _) | (b"kd", [r @ g @ b], _) => writeln!(tidy, "Kd {r} {g} {b}"),
            (b"ns", [exponent, ..], _) => writeln!(tidy, "Ns {exponent}"),
            (b"map_kd", _, Some(image)) => writeln!(tidy, "map_Kd {}", image.replace(['\r', '\n'], " ")),
            (b"norm", _, Some(image)) => writeln!(tidy, "bump {}", image.replace(['\r', '\n'], " ")),
            (b"map_d", _, Some(_)) => writeln!(tidy, "map_d given"),
            _ => Ok(()),
        };
    }
    tidy
}

/// If the statement names an image, how many words of options come before the name.
fn image_name_start(statement: &Statement) -> Option<usize> {
    let keyword = statement.keyword.to_ascii_lowercase();
    if !keyword.starts_with(b"map_")
        && !matches!(&keyword[..], b"bump" | b"disp" | b"decal" | b"refl" | b"norm")
    {
        return None;
    }
    let (words, mut skip): (Vec<&[u8]>, usize) = (statement.words().collect(), 0);
    while skip + 2 < words.len() && words[skip].starts_with(b"-") {
        let most = match words[skip] {
            b"-o" | b"-s" | b"-t" => 2,
            b"-mm" => 1,
            _ => 0,
        };
        skip += 2 + words[skip + 2..words.len() - 1]
            .iter()
            .take(most)
            .take_while(|word| number(word).is_ok())
            .count();
    }
    Some(skip)
}

fn material(parsed: tobj::Material, companions: &mut Companions) -> Material {
    let texture = parsed.diffuse_texture.and_then(|name| companions.texture(&name));
    // Exporters leave any old colour, often black or grey, beside a texture, and mean the texture alone.
    let color = parsed
        .diffuse
        .filter(|_| texture.is_none())
        .map(|color| linear_from_srgb(DVec3::from(color).as_vec3().clamp(Vec3::ZERO, Vec3::ONE)));
    let plain = if texture.is_some() { Material::default() } else { Material::clay() };
    Material {
        name: parsed.name,
        color: color.map_or(plain.color, |color| color.extend(1.0)),
        roughness: parsed
            .shininess
            .map_or(plain.roughness, |exponent| 1.0 - (exponent as f32 / 1000.0).clamp(0.0, 0.6).sqrt()),
        normal_map: parsed.normal_texture.and_then(|name| companions.texture(&name)),
        cutout: parsed.dissolve_texture.is_some(),
        texture,
        ..plain
    }
}

/// Takes a library and its images along to `folder`, and returns the reference to write.
pub fn carry(reference: &str, library: &[u8], source: &Source, folder: &Folder) -> Result<String> {
    let (text, mut bytes) = (without_mark(library), Vec::new());
    let mut splicer = Splicer::new(&text, &mut bytes);
    for statement in statements(&text, 0..text.len()) {
        let Some(skip) = image_name_start(&statement) else { continue };
        if let Some(image) = source.companions.iter().find(|image| image.reference == statement.name(skip)) {
            splicer
                .replace(statement.name_place(skip))?
                .write_all(folder.put(&image.reference, &image.bytes)?.as_bytes())?;
        }
    }
    splicer.finish()?;
    // Its images now lie beside the saved model, so it must too.
    folder.put(reference.rsplit(['/', '\\']).next().unwrap_or(reference), &bytes)
}

/// One material as MTL text, with its image put in `folder`.
pub fn describe(name: &str, material: &Material, color: Vec3, folder: &Folder) -> Result<String> {
    let Vec3 { x: r, y: g, z: b } =
        srgb_from_linear(if material.texture.is_some() { material.color.truncate() } else { color });
    let mut text = format!(
        "newmtl {name}\nKd {r:.4} {g:.4} {b:.4}\nKs 0.04 0.04 0.04\nNs {:.1}\n",
        1000.0 * (1.0 - material.roughness).powi(2)
    );
    if let Some(texture) = &material.texture {
        let image = folder.put_texture(texture, &material.name)?;
        text += &format!("map_Kd {image}\n");
        if material.cutout {
            text += &format!("map_d {image}\n");
        }
    }
    if let Some(map) = &material.normal_map {
        text += &format!("norm {}\n", folder.put_texture(map, &format!("{}-normal", material.name))?);
    }
    Ok(text)
}

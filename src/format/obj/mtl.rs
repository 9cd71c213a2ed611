//! From the statements of material libraries to materials.

use super::libraries::{Exporter, Library, find_libraries, from_model};
use super::maps::{Derived, MapStatement};
use super::statements::statements;
use crate::format::companions::Companions;
use crate::format::export::mean_vertex_color;
use crate::format::text::{number, without_mark};
use crate::mesh::{Alpha, Material, Mesh, Part, Texture, srgb_from_linear};
use crate::scene::Extra;
use foldhash::{HashMap, HashSet};
use glam::{DVec3, Vec3};
use std::collections::BTreeSet;
use std::sync::Arc;

const ANY_MAP: &str = "image";
/// Two sRGB colours, or one colour's channels, are alike within this.
const ALIKE: f32 = 0.12;
/// The most that a channel of `Ke` counts for.
const BRIGHTEST: f32 = 100.0;
/// What exporters select for faces that have no material.
const NO_MATERIAL: [&str; 5] = ["", "none", "(null)", "default", "off"];
/// A material as its library has it.
pub struct Described(Material);

impl Described {
    /// The material of a part, whose vertices may have colours.
    pub fn on(&self, mesh: &Mesh, part: &Part) -> Material {
        let mut material = self.0.clone();
        let mean = mean_vertex_color(mesh, part);
        let own = srgb_from_linear(material.color.truncate());
        let is_white = mean.min_element() > 0.99;
        let is_clay = material.color.truncate() == Material::CLAY.truncate();
        let is_painted = !mesh.colors.is_empty() && material.texture.is_none();
        if is_painted && (is_clay || !is_white && stands_in(own, srgb_from_linear(mean))) {
            material.color = Vec3::ONE.extend(material.color.w);
        }
        material
    }
}

/// The format has `Kd` multiply a texture or vertex colours. But exporters leave a default grey there, or the mean
/// of those for programs that do not show them, and do not mean it to darken anything.
fn stands_in(diffuse: Vec3, mean: Vec3) -> bool {
    diffuse.max_element() - diffuse.min_element() < ALIKE || diffuse.abs_diff_eq(mean, ALIKE)
}

/// The materials that are `used`, from the libraries that `mtllib` statements name. Faces that select none
/// use the empty name.
pub fn read(
    references: &[String],
    used: &HashSet<&str>,
    companions: &mut Companions,
    extras: &mut BTreeSet<Extra>,
) -> HashMap<String, Described> {
    let mut entries: Vec<Entry> = Vec::new();
    for Library { reference, text } in
        find_libraries(references, used.iter().any(|name| !name.is_empty()), companions)
    {
        let text = without_mark(&text);
        let parsed = tobj::load_mtl_buf(&mut tidy(&text).as_bytes()).map_or(Vec::new(), |(parsed, _)| parsed);
        entries.extend(parsed.into_iter().map(|parsed| Entry::new(parsed, &reference, Exporter::of(&text))));
    }
    let has_library = !entries.is_empty();
    // Some exporters name the library and never select its only material.
    let is_implied = entries.len() == 1 && used.iter().all(|name| name.is_empty());
    entries.retain(|entry| is_implied || used.contains(entry.parsed.name.as_str()));
    let described: HashSet<&str> = entries.iter().map(|entry| entry.parsed.name.as_str()).collect();
    let is_lacking = |name: &&&str| {
        has_library && !described.contains(**name) && !NO_MATERIAL.contains(&name.to_lowercase().as_str())
    };
    if let Some(name) = used.iter().filter(is_lacking).min() {
        companions.warn(format!("its material library does not have {name:?}"));
    }
    entries.iter().for_each(|entry| entry.note_extras(companions, extras));
    let textures = companions.textures(entries.iter().flat_map(Entry::shown).map(|map| map.image.as_str()));
    // Others write 0 for opaque.
    let is_all_clear = entries.iter().all(|entry| entry.dissolve() == 0.0);
    let mut derived = Derived::default();
    let described = |entry: &Entry| {
        let dissolve =
            Some(entry.dissolve()).filter(|&given| given > 0.0 || !is_all_clear && entry.opacity.is_none());
        let name = if is_implied { String::new() } else { entry.parsed.name.clone() };
        (name, Described(entry.material(dissolve.unwrap_or(1.0), &textures, &mut derived)))
    };
    entries.iter().map(described).collect()
}

/// The statements that withy reads, in the one form that tobj takes without failing.
fn tidy(text: &[u8]) -> String {
    let mut tidy = String::new();
    for (nth, statement) in statements(text, 0..text.len()).enumerate() {
        let numbers = statement
            .words()
            .map_while(|word| number(word).ok().filter(|&number| (number as f32).is_finite()));
        let numbers: Vec<f64> = numbers.collect();
        let keyword = String::from_utf8_lossy(statement.keyword).to_ascii_lowercase();
        let rest = statement.name(0).replace(['\r', '\n'], " ");
        tidy += &match (keyword.as_str(), &numbers[..]) {
            ("newmtl", _) if !rest.trim().is_empty() => format!("newmtl {rest}\n"),
            ("ka" | "kd" | "ke" | "ks", [r, g, b, ..] | [r @ g @ b]) => {
                format!("K{} {r} {g} {b}\n", &keyword[1..])
            }
            ("illum", [model, ..]) => format!("illum {}\n", *model as u8),
            ("ns", [exponent, ..]) => format!("Ns {exponent}\n"),
            ("d" | "tr" | "pr" | "pm", [share, ..]) => format!("{keyword} {}\n", share.clamp(0.0, 1.0)),
            _ if MapStatement::of(&statement).is_none() || rest.trim().is_empty() => continue,
            // tobj keeps one statement a keyword, so each map comes again under a keyword of its own.
            ("map_kd", _) => format!("map_Kd {rest}\n{ANY_MAP}{nth} {keyword} {rest}\n"),
            _ => format!("{keyword} {rest}\n{ANY_MAP}{nth} {keyword} {rest}\n"),
        };
    }
    tidy
}

/// One material of a library, with the maps that withy shows taken out of it.
struct Entry {
    parsed: tobj::Material,
    exporter: Exporter,
    color: Option<MapStatement>,
    opacity: Option<MapStatement>,
    bump: Option<MapStatement>,
    emission: Option<MapStatement>,
    /// The keyword and the image of every map, shown or not.
    images: BTreeSet<(String, String)>,
}

impl Entry {
    fn new(mut parsed: tobj::Material, library: &str, exporter: Exporter) -> Self {
        let map = |rest: Option<String>| {
            MapStatement::parse(&rest?)
                .map(|map| MapStatement { image: from_model(library, &map.image), ..map })
        };
        let maps = parsed
            .unknown_param
            .iter()
            .filter(|(key, _)| key.starts_with(ANY_MAP))
            .filter_map(|(_, line)| line.split_once(' '));
        let images = maps
            .filter_map(|(keyword, rest)| Some((keyword.to_owned(), map(Some(rest.to_owned()))?.image)))
            .collect();
        let normals = map(parsed.unknown_param.remove("norm"));
        let bump = map(parsed.normal_texture.take());
        let strength = bump
            .as_ref()
            .filter(|bump| normals.as_ref().is_some_and(|normals| normals.image == bump.image))
            .map(|bump| bump.strength);
        Self {
            color: map(parsed.diffuse_texture.take()),
            opacity: map(parsed.dissolve_texture.take()),
            bump: normals
                .map(|normals| MapStatement { strength: strength.unwrap_or(normals.strength), ..normals })
                .or(bump),
            emission: map(parsed.unknown_param.remove("map_ke")),
            images,
            parsed,
            exporter,
        }
    }

    fn shown(&self) -> impl Iterator<Item = &MapStatement> {
        [&self.color, &self.opacity, &self.bump, &self.emission].into_iter().flatten()
    }

    /// Maps that withy does not show still travel with the model.
    fn note_extras(&self, companions: &mut Companions, extras: &mut BTreeSet<Extra>) {
        let is_shown = |image: &String| self.shown().any(|map| map.image == *image);
        for (keyword, image) in self.images.iter().filter(|(_, image)| !is_shown(image)) {
            if companions.image(image).is_some() {
                extras.insert(format!("{keyword} images").as_str().into());
            }
        }
        let specular = self.parsed.specular.map(|color| DVec3::from(color).as_vec3());
        if specular.is_some_and(|color| color.max_element() - color.min_element() > ALIKE) {
            extras.insert("specular colours".into());
        }
    }

    fn share(&self, keyword: &str) -> Option<f32> {
        self.parsed.unknown_param.get(keyword)?.parse().ok()
    }

    /// `Tr` is 1 − `d`, but MeshLab and others write 1 for opaque.
    fn dissolve(&self) -> f32 {
        let from_transparency = || self.share("tr").filter(|&share| share < 1.0).map(|share| 1.0 - share);
        self.parsed.dissolve.map(|share| share as f32).or_else(from_transparency).unwrap_or(1.0)
    }

    fn roughness(&self) -> f32 {
        // Other programs write 1000 for any gloss, which is no mirror.
        let glossiest = if self.exporter == Exporter::Blender { 1.0 } else { 0.6 };
        let from_exponent = |exponent: f64| 1.0 - (exponent as f32 / 1000.0).clamp(0.0, glossiest).sqrt();
        self.share("pr").or(self.parsed.shininess.map(from_exponent)).unwrap_or(Material::PLAIN_ROUGHNESS)
    }

    fn metallic(&self) -> f32 {
        let reflects =
            self.exporter == Exporter::Blender && matches!(self.parsed.illumination_model, Some(3 | 6));
        let from_ambient =
            self.parsed.ambient.filter(|_| reflects).map(|[share, ..]| share.clamp(0.0, 1.0) as f32);
        self.share("pm").or(from_ambient).unwrap_or(0.0)
    }

    fn material(
        &self,
        dissolve: f32,
        textures: &HashMap<&str, Arc<Texture>>,
        derived: &mut Derived,
    ) -> Material {
        let map = |statement: &Option<MapStatement>,
                   meaning: &mut dyn FnMut(&Arc<Texture>) -> Arc<Texture>| {
            let statement = statement.as_ref()?;
            Some(statement.map(meaning(textures.get(statement.image.as_str())?)))
        };
        let clamped =
            |color: [f64; 3], most: f32| DVec3::from(color).as_vec3().clamp(Vec3::ZERO, Vec3::splat(most));
        let texture = map(&self.color, &mut Arc::clone);
        let is_meant = |diffuse: &Vec3| match &texture {
            Some(_) if self.exporter == Exporter::Blender => false,
            Some(map) if self.exporter == Exporter::Other => !stands_in(*diffuse, derived.mean(&map.texture)),
            _ => true,
        };
        let diffuse = self.parsed.diffuse.map(|color| clamped(color, 1.0)).filter(is_meant);
        let color = diffuse.map_or(Material::stand_in(texture.is_some()).color.truncate(), |color| {
            self.exporter.linear(color)
        });

        // A colour map that is named again is meant for its alpha alone, and may have none.
        let is_repeat = self
            .opacity
            .as_ref()
            .zip(self.color.as_ref())
            .is_some_and(|(opacity, color)| opacity.image == color.image);
        let opacity_map =
            if is_repeat { None } else { map(&self.opacity, &mut |image| derived.opacity(image)) };
        let alpha = match opacity_map.as_ref().or(texture.as_ref().filter(|_| is_repeat)) {
            _ if dissolve < 1.0 => Alpha::Blend,
            // withy writes `d` for what blends, and for nothing else.
            Some(_) if self.exporter == Exporter::Withy && self.parsed.dissolve.is_some() => Alpha::Blend,
            Some(map) if self.exporter != Exporter::Withy && derived.is_see_through(&map.texture) => {
                Alpha::Blend
            }
            Some(_) => Alpha::CUTOUT,
            None => Alpha::Opaque,
        };

        let emission_map = map(&self.emission, &mut Arc::clone);
        let emission =
            self.parsed.emissive.map_or(Vec3::ZERO, |color| self.exporter.linear(clamped(color, BRIGHTEST)));
        Material {
            name: self.parsed.name.clone(),
            color: color.extend(dissolve),
            alpha,
            emission: if emission_map.is_some() && emission == Vec3::ZERO { Vec3::ONE } else { emission },
            roughness: self.roughness(),
            metallic: self.metallic(),
            normal_map: map(&self.bump, &mut |image| derived.normals(image)),
            normal_strength: self.bump.as_ref().map_or(1.0, |bump| bump.strength),
            texture,
            opacity_map,
            emission_map,
            ..Material::default()
        }
    }
}

//! The groups of materials, colours and texture coordinates that a 3MF's triangles pick from.

use super::xml::{Element, index};
use crate::error::bail;
use crate::format::splitter::flipped;
use crate::format::text::{coordinate, quoted};
use crate::mesh::{Sampler, Wrap, bytes_from_linear, linear_from_bytes};
use crate::{Error, Result};
use foldhash::HashMap;
use glam::{Vec2, Vec4};

pub const WHITE: [u8; 4] = [255; 4];

/// What decides a triangle's material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Finish {
    Bare,
    /// One of [`Properties::bases`].
    Base(u32),
    /// Its corners have colours.
    Painted,
    /// The image with this id.
    Textured(u32),
}

/// One entry of a group: what it gives a corner.
#[derive(Clone, Copy)]
pub struct Property {
    pub finish: Finish,
    pub color: [u8; 4],
    pub uv: Vec2,
}

impl Property {
    pub const BARE: Self = Self { finish: Finish::Bare, color: WHITE, uv: Vec2::ZERO };

    fn painted(color: Vec4) -> Self {
        Self { finish: Finish::Painted, color: bytes_from_linear(color), uv: Vec2::ZERO }
    }
}

pub struct Image {
    pub path: String,
    pub sampler: Sampler,
}

/// The group that is being read.
#[derive(Default)]
struct Open {
    id: u32,
    /// The groups that it mixes or layers, or its image.
    sources: Vec<u32>,
    /// For a mixture, which of the base materials.
    ingredients: Vec<u32>,
    /// For each layer after the first, whether it multiplies what is under it.
    multiplies: Vec<bool>,
}

#[derive(Default)]
pub struct Properties {
    /// The name of each base material.
    pub bases: Vec<(String, [u8; 4])>,
    pub images: HashMap<u32, Image>,
    groups: HashMap<u32, Vec<Property>>,
    open: Open,
}

impl Properties {
    /// Takes in an element, if it is one of those that describe properties.
    pub fn read(&mut self, element: Element) -> Result<()> {
        let words = |name: &str| {
            element.text(name).unwrap_or_default().split_whitespace().map(String::from).collect::<Vec<_>>()
        };
        let indices = |name: &str| words(name).iter().map(|word| index(word)).collect::<Result<Vec<_>>>();
        let property = match element.name() {
            "basematerials" | "colorgroup" | "texture2dgroup" | "compositematerials" | "multiproperties" => {
                self.open = Open {
                    id: element.required_index("id")?,
                    sources: [indices("texid")?, indices("matid")?, indices("pids")?].concat(),
                    ingredients: indices("matindices")?,
                    multiplies: words("blendmethods").iter().map(|method| method == "multiply").collect(),
                };
                return Ok(());
            }
            "texture2d" => {
                self.images.insert(element.required_index("id")?, image(element)?);
                return Ok(());
            }
            "base" => {
                self.bases.push((
                    element.text("name").unwrap_or_default(),
                    opaque(color(element, "displaycolor")?),
                ));
                Property { finish: Finish::Base(self.bases.len() as u32 - 1), ..Property::BARE }
            }
            "color" => Property { finish: Finish::Painted, color: color(element, "color")?, uv: Vec2::ZERO },
            "tex2coord" => {
                let number = |name: &str| {
                    coordinate(element.text(name).ok_or_else(|| element.lacks(name))?.trim().as_bytes())
                };
                let finish = self.open.sources.first().map_or(Finish::Bare, |&image| Finish::Textured(image));
                Property {
                    finish,
                    color: WHITE,
                    uv: flipped(Vec2::new(number("u")? as f32, number("v")? as f32)),
                }
            }
            "composite" => self.mixture(&words("values"))?,
            "multi" => self.layered(&indices("pindices")?)?,
            _ => return Ok(()),
        };
        self.groups.entry(self.open.id).or_default().push(property);
        Ok(())
    }

    /// A group that an unknown extension defines leaves the surface bare.
    #[inline]
    pub fn get(&self, group: u32, entry: u32) -> Result<Property> {
        let Some(entries) = self.groups.get(&group) else { return Ok(Property::BARE) };
        entries.get(entry as usize).copied().ok_or_else(|| {
            Error::new(format_args!(
                "it names entry {entry} of the group {group}, which has {}, counted from 0",
                entries.len()
            ))
        })
    }

    fn linear_color(&self, property: Property) -> Vec4 {
        linear_from_bytes(match property.finish {
            Finish::Base(base) => self.bases[base as usize].1,
            _ => property.color,
        })
    }

    fn mixture(&self, shares: &[String]) -> Result<Property> {
        let mut sum = Vec4::ZERO;
        for (share, &ingredient) in shares.iter().zip(&self.open.ingredients) {
            let base = self.get(self.open.sources.first().copied().unwrap_or_default(), ingredient)?;
            sum += self.linear_color(base) * coordinate(share.as_bytes())?.clamp(0.0, 1.0) as f32;
        }
        Ok(if sum.w > 0.0 { Property::painted(sum / sum.w) } else { Property::BARE })
    }

    /// Colours are laid over each other. Of several textures, the top one is kept.
    fn layered(&self, entries: &[u32]) -> Result<Property> {
        const MOST_LAYERS: usize = 16;
        let mut color = Vec4::ONE;
        let mut textured = None;
        for (nth, &group) in self.open.sources.iter().take(MOST_LAYERS).enumerate() {
            let layer = self.get(group, entries.get(nth).copied().unwrap_or(0))?;
            let own = self.linear_color(layer);
            color = match nth.checked_sub(1).map(|above| self.open.multiplies.get(above)) {
                None => own,
                Some(Some(true)) => color * own,
                Some(_) => color.lerp(own, own.w),
            };
            textured = Some(layer).filter(|layer| matches!(layer.finish, Finish::Textured(_))).or(textured);
        }
        let painted = Property::painted(color);
        Ok(textured.map_or(painted, |textured| Property { color: painted.color, ..textured }))
    }
}

/// The specification has a colour's alpha count only between layers.
pub fn opaque([r, g, b, _]: [u8; 4]) -> [u8; 4] {
    [r, g, b, 255]
}

fn color(element: Element, name: &str) -> Result<[u8; 4]> {
    let text = element.text(name).ok_or_else(|| element.lacks(name))?;
    let digits = text.trim().trim_start_matches('#');
    match (digits.len(), u32::from_str_radix(digits, 16)) {
        (6, Ok(rgb)) => Ok((rgb << 8 | 0xff).to_be_bytes()),
        (8, Ok(rgba)) => Ok(rgba.to_be_bytes()),
        _ => bail!("{} is not a colour such as #FF8000", quoted(text.as_bytes())),
    }
}

fn image(element: Element) -> Result<Image> {
    let wrap = |name: &str| match element.text(name).as_deref() {
        Some("mirror") => Wrap::Mirror,
        Some("clamp" | "none") => Wrap::Clamp,
        _ => Wrap::Repeat,
    };
    let nearest = element.text("filter").is_some_and(|filter| filter == "nearest");
    let path = element.text("path").ok_or_else(|| element.lacks("path"))?;
    Ok(Image { path, sampler: Sampler { wrap: ["tilestyleu", "tilestylev"].map(wrap), nearest } })
}

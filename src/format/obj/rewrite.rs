//! Writing an OBJ source again, with only what moved changed.

use super::libraries::{from_model, is_library};
use super::maps::MapStatement;
use super::read::vertices_by_normal;
use super::statements::{corner, index, statements};
use crate::Result;
use crate::format::export::Moved;
use crate::format::links::{Relinker, file_name, harmless};
use crate::format::sidecars::Sidecars;
use crate::format::text::{Splicer, with_replacements, without_mark, write_number, write_triple};
use crate::scene::{Companion, Source};
use foldhash::HashMap;
use glam::DVec3;
use std::borrow::Cow;
use std::io::Write;

/// The source with the names of its libraries changed, and in those the names of their images.
pub fn relink<'a>(source: &'a Source, relinker: &mut Relinker) -> Result<Cow<'a, [u8]>> {
    let text = without_mark(&source.bytes);
    let newline = newline_of(&text);
    let libraries = source.companions.iter().filter(|found| is_library(&found.bytes));
    let names = libraries.map(|library| relink_library(library, relinker)).collect::<Result<Vec<_>>>()?;
    // The first statement takes them all, whichever named them, and even if they were found by the model's name.
    let mut all = (!names.is_empty()).then(|| names.join(&format!("{newline}mtllib ")));
    let mut changes = Vec::new();
    let end = memchr::memmem::rfind(&text, b"mtllib").map_or(0, |last| last + "mtllib".len());
    for statement in statements(&text, 0..end).filter(|statement| statement.keyword == b"mtllib") {
        let place = statement.name_place(0);
        changes.push(match all.take() {
            Some(all) => (place, all),
            None if names.is_empty() => (place, harmless(&statement.name(0)).to_owned()),
            None => (statement.rest.start - "mtllib".len()..statement.rest.end, String::new()),
        });
    }
    changes.extend(all.map(|all| (0..0, format!("mtllib {all}{newline}"))));
    with_replacements(text, changes)
}

fn relink_library(library: &Companion, relinker: &mut Relinker) -> Result<String> {
    let text = without_mark(&library.bytes);
    let maps = statements(&text, 0..text.len()).filter_map(|statement| MapStatement::of(&statement));
    let renamed = |map: MapStatement| {
        let reference =
            Some(from_model(&library.reference, &map.image)).filter(|reference| relinker.has(reference));
        (map.place, relinker.image(&reference.unwrap_or(map.image)))
    };
    let changes = maps.map(renamed).collect();
    // Its images now lie beside the saved model, so it must too.
    Ok(relinker.changed(file_name(&library.reference), &with_replacements(text, changes)?))
}

fn newline_of(text: &[u8]) -> &'static str {
    if memchr::memmem::find(&text[..text.len().min(4096)], b"\r\n").is_some() { "\r\n" } else { "\n" }
}

pub fn rewrite(moved: &Moved, sidecars: &mut Sidecars, out: &mut impl Write) -> Result<()> {
    let source = &moved.model.source;
    let text =
        relink(source, &mut Relinker::new(source, &mut |reference, bytes| sidecars.carry(reference, bytes)))?;
    let count = statements(&text, 0..text.len()).filter(|statement| statement.keyword == b"vn").count();
    let normals = if count > 0 { Normals::plan(moved, &text, count)? } else { Normals::default() };
    let newline = newline_of(&text);
    sidecars.write_list("#", newline, out)?;
    let mut splicer = Splicer::new(&text, out);
    let (mut position, mut normal) = (0, 0);
    for statement in statements(&text, 0..text.len()) {
        let mut overwrite = |triple: Option<DVec3>| {
            let mut numbers = triple.iter().flat_map(DVec3::to_array).zip(statement.places());
            numbers.try_for_each(|(value, place)| write_number(splicer.replace(place)?, value))
        };
        match statement.keyword {
            b"v" => {
                overwrite(moved.position(position as u32))?;
                position += 1;
            }
            b"vn" => {
                overwrite(normals.variants[normal].first().copied().flatten())?;
                for &extra in normals.variants[normal].iter().skip(1).flatten() {
                    let out = splicer.replace(statement.rest.end..statement.rest.end)?;
                    write!(out, "{newline}vn")?;
                    write_triple(out, extra)?;
                }
                normal += 1;
            }
            b"f" if normals.renumbers => {
                for place in statement.places() {
                    let [at, _, facing] = corner(&text[place.clone()])?;
                    if let Some(number) =
                        normals.numbers.get(&(index(at, position) as u32, index(facing, normal) as u32))
                    {
                        let slash = memchr::memrchr(b'/', &text[place.clone()]).unwrap_or_default();
                        write!(splicer.replace(place.start + slash + 1..place.end)?, "{number}")?;
                    }
                }
            }
            _ => {}
        }
    }
    splicer.finish()
}

/// Exporters share one `vn` among far-apart corners, which a pose turns differently. Each further
/// direction gets a line of its own after the first.
#[derive(Default)]
struct Normals {
    /// For each `vn`, the directions that it becomes; none stands for the one that it has.
    variants: Vec<Vec<Option<DVec3>>>,
    /// The new number of the normal of each (position, normal).
    numbers: HashMap<(u32, u32), usize>,
    renumbers: bool,
}

impl Normals {
    fn plan(moved: &Moved, text: &[u8], count: usize) -> Result<Self> {
        let uses = vertices_by_normal(text)?
            .into_iter()
            .map(|((position, normal), vertex)| (normal, moved.normal(vertex), position));
        let key = |direction: Option<DVec3>| {
            direction.map(|direction| (direction * 1e5).round().as_ivec3().to_array())
        };
        let mut uses: Vec<_> = uses.collect();
        uses.sort_unstable_by_key(|&(normal, direction, position)| (normal, key(direction), position));
        let mut plan = Self { variants: vec![Vec::new(); count], ..Self::default() };
        let mut added = 0;
        for alike in uses.chunk_by(|a, b| (a.0, key(a.1)) == (b.0, key(b.1))) {
            let (normal, direction, _) = alike[0];
            added += usize::from(!plan.variants[normal as usize].is_empty());
            plan.variants[normal as usize].push(direction);
            plan.numbers.extend(
                alike.iter().map(|&(_, _, position)| ((position, normal), normal as usize + added + 1)),
            );
        }
        plan.renumbers = added > 0;
        Ok(plan)
    }
}

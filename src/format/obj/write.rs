//! Writing OBJ: a source again with only what moved changed, or a new file.

use super::mtl;
use super::read::vertices_by_normal;
use super::statements::{corner, index, statements};
use crate::Result;
use crate::format::companions::Folder;
use crate::format::export::{Moved, Piece};
use crate::format::text::{Splicer, plain_name, without_mark, write_number, write_triple};
use foldhash::HashMap;
use glam::DVec3;
use rayon::prelude::*;
use std::io::Write;

pub fn rewrite(moved: &Moved, folder: &Folder, out: &mut impl Write) -> Result<()> {
    let source = &moved.model.source;
    let text = without_mark(&source.bytes);
    let count = statements(&text, 0..text.len()).filter(|statement| statement.keyword == b"vn").count();
    let normals = if count > 0 { Normals::plan(moved, &text, count)? } else { Normals::default() };
    let newline =
        if memchr::memmem::find(&text[..text.len().min(4096)], b"\r\n").is_some() { "\r\n" } else { "\n" };
    let mut libraries = source
        .companions
        .iter()
        .filter(|found| found.reference.to_lowercase().trim_matches('"').ends_with(".mtl"));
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
            b"mtllib" => {
                let carried = libraries
                    .by_ref()
                    .map(|library| mtl::carry(&library.reference, &library.bytes, source, folder));
                let names = carried.collect::<Result<Vec<_>>>()?;
                if !names.is_empty() {
                    splicer
                        .replace(statement.name_place(0))?
                        .write_all(names.join(&format!("{newline}mtllib ")).as_bytes())?;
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

pub fn write(pieces: &[Piece], folder: &Folder, out: &mut impl Write) -> Result<()> {
    writeln!(out, "# Written by withy")?;
    let (mut library, mut names) = (String::new(), Vec::new());
    if pieces.iter().any(|piece| {
        piece.has_colors() || piece.mesh.parts.iter().any(|part| part.material.texture.is_some())
    }) {
        let mut known: HashMap<String, String> = HashMap::default();
        for (piece, part) in
            pieces.iter().flat_map(|piece| piece.mesh.parts.iter().map(move |part| (piece, part)))
        {
            let describe = |name: &str| mtl::describe(name, &part.material, piece.mean_color(part), folder);
            let (wish, count) = (plain_name(&part.material.name), known.len());
            let taken = names.contains(&wish);
            let name = known
                .entry(describe(&wish)?)
                .or_insert_with(|| if taken { format!("{wish}-{count}") } else { wish })
                .clone();
            if known.len() > count {
                library += &describe(&name)?;
            }
            names.push(name);
        }
        writeln!(out, "mtllib {}", folder.put(&format!("{}.mtl", folder.stem()), library.as_bytes())?)?;
    }
    let (mut before, mut names) = ([0u32; 3], names.iter());
    for piece in pieces {
        let (mesh, count) = (&piece.mesh, piece.mesh.normals.len());
        // Beside a texture, vertex colours multiply it; alone, they are the whole colour.
        let is_textured = mesh.parts.iter().any(|part| part.material.texture.is_some());
        let colors =
            if mesh.colors.is_empty() || is_textured { mesh.colors.clone() } else { piece.flat_colors() };
        writeln!(out, "o {}", plain_name(&piece.name))?;
        write_lines(out, "v", mesh.original_count(), |line, vertex| {
            write_triple(line, piece.position(vertex as u32))?;
            colors.get(vertex).map_or(Ok(()), |color| {
                color[..3].iter().try_for_each(|&channel| write!(line, " {:.3}", f32::from(channel) / 255.0))
            })
        })?;
        write_lines(out, "vt", mesh.uvs.len(), |line, vertex| {
            write!(line, " {} {}", mesh.uvs[vertex].x, 1.0 - mesh.uvs[vertex].y)
        })?;
        write_lines(out, "vn", count, |line, vertex| {
            write_triple(line, piece.vertices.normals[vertex].as_dvec3())
        })?;
        for part in &mesh.parts {
            if !part.name.is_empty() {
                writeln!(out, "g {}", plain_name(&part.name))?;
            }
            names.next().map_or(Ok(()), |name| writeln!(out, "usemtl {name}"))?;
            write_lines(out, "f", part.triangles.len(), |line, nth| {
                for vertex in mesh.triangles[part.triangles.start + nth] {
                    let uv = (!mesh.uvs.is_empty()).then_some(before[1] + vertex);
                    for (mark, index) in [
                        (b' ', Some(before[0] + mesh.original(vertex))),
                        (b'/', uv),
                        (b'/', Some(before[2] + vertex)),
                    ] {
                        line.push(mark);
                        index
                            .into_iter()
                            .for_each(|index| line.extend(itoa::Buffer::new().format(index + 1).as_bytes()));
                    }
                }
                Ok(())
            })?;
        }
        before = [
            before[0] + mesh.original_count() as u32,
            before[1] + mesh.uvs.len() as u32,
            before[2] + count as u32,
        ];
    }
    Ok(())
}

/// Writes `count` statements. Turning numbers into text is the slow part, so batches run in parallel.
fn write_lines(
    out: &mut impl Write,
    keyword: &str,
    count: usize,
    rest: impl Fn(&mut Vec<u8>, usize) -> std::io::Result<()> + Sync,
) -> Result<()> {
    const BATCH: usize = 4096;
    let batch = |&first: &usize| {
        let mut text = Vec::new();
        for nth in first..count.min(first + BATCH) {
            text.extend(keyword.as_bytes());
            rest(&mut text, nth)?;
            text.push(b'\n');
        }
        Ok(text)
    };
    for firsts in (0..count).step_by(BATCH).collect::<Vec<_>>().chunks(32) {
        firsts
            .par_iter()
            .map(batch)
            .collect::<Result<Vec<_>>>()?
            .iter()
            .try_for_each(|text| out.write_all(text))?;
    }
    Ok(())
}

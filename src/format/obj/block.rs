//! One stretch of an OBJ file, parsed without regard to the rest.

use super::statements::{Statement, corner, statements};
use crate::error::bail;
use crate::format::text::{coordinate, number};
use crate::{Error, Result};
use glam::{DVec2, DVec3};
use std::ops::Range;

#[derive(Default)]
pub struct Block {
    pub span: Range<usize>,
    pub positions: Vec<DVec3>,
    pub uvs: Vec<DVec2>,
    pub normals: Vec<DVec3>,
    /// For each position that has one: its number in the block, and its colour.
    pub colors: Vec<(usize, DVec3)>,
    pub face_sizes: Vec<u32>,
    pub corners: Vec<[i32; 3]>,
    /// Whether it has lines, points or free-form shapes.
    pub has_other_shapes: bool,
    /// The statements that bear on later faces, each with the number of faces before it.
    pub events: Vec<(usize, Event)>,
}

pub enum Event {
    Library(String),
    Material(String),
    Object(String),
    Group(String),
    /// So many positions, UVs and normals have come in this block.
    Counts([usize; 3]),
}

impl Block {
    pub fn parse(text: &[u8], span: Range<usize>) -> Result<Self> {
        let mut block = Self { span: span.clone(), ..Self::default() };
        // tobj lists nothing without a position, so one is put first.
        let (mut tidy, mut counts, mut counted) = (b"v 0 0 0\n".to_vec(), [0; 3], [0; 3]);
        for statement in statements(text, span.clone()) {
            let event = match statement.keyword {
                b"v" | b"vt" | b"vn" => {
                    block
                        .tidy_vertex(&statement, &mut tidy, &mut counts)
                        .map_err(|error| statement.blame(error))?;
                    continue;
                }
                b"f" => {
                    if std::mem::replace(&mut counted, counts) != counts {
                        block.events.push((block.face_sizes.len(), Event::Counts(counts)));
                    }
                    let before = block.corners.len();
                    for word in statement.words() {
                        block.corners.push(corner(word).map_err(|error| statement.blame(error))?);
                    }
                    block.face_sizes.push((block.corners.len() - before) as u32);
                    continue;
                }
                b"mtllib" => Event::Library(statement.name(0)),
                b"usemtl" => Event::Material(statement.name(0)),
                b"o" => Event::Object(statement.name(0)),
                b"g" => Event::Group(statement.name(0)),
                b"l" | b"p" | b"curv" | b"surf" => {
                    block.has_other_shapes = true;
                    continue;
                }
                _ => continue,
            };
            block.events.push((block.face_sizes.len(), event));
        }
        if counts != [0; 3] && !block.read_vertex_data(tidy, counts) {
            let mut data =
                statements(text, span).filter(|statement| matches!(statement.keyword, b"v" | b"vt"));
            data.try_for_each(|data| {
                data.words()
                    .take(3)
                    .try_for_each(|word| coordinate(word).map(drop))
                    .map_err(|error| data.blame(error))
            })?;
            bail!("its vertex data cannot be read");
        }
        Ok(block)
    }

    fn tidy_vertex(
        &mut self,
        statement: &Statement,
        tidy: &mut Vec<u8>,
        counts: &mut [usize; 3],
    ) -> Result<()> {
        let (kind, wanted) = match statement.keyword {
            b"v" => (0, 3),
            b"vt" => (1, 2),
            _ => (2, 3),
        };
        tidy.extend(statement.keyword);
        let mut words = statement.words();
        for given in 0..wanted {
            let word = match words.next() {
                None if kind == 0 => bail!("a vertex needs three coordinates, and this has {given}"),
                // Windows programs print a bad normal as "-1.#IND". Such a one is computed anew.
                Some(word)
                    if kind == 0
                        || word.iter().all(|byte| b"0123456789.,+-eE".contains(byte))
                            && (kind == 1 || number(word).is_ok()) =>
                {
                    word
                }
                _ => b"0",
            };
            tidy.push(b' ');
            tidy.extend(word.iter().map(|&byte| if byte == b',' { b'.' } else { byte }));
        }
        tidy.push(b'\n');
        if let (0, Some(r), Some(g), Some(b)) = (kind, words.next(), words.next(), words.next()) {
            self.colors.push((counts[0], DVec3::new(number(r)?, number(g)?, number(b)?)));
        }
        counts[kind] += 1;
        Ok(())
    }

    /// tobj returns only what faces use, in the order of first use, so it gets one face that lists everything.
    fn read_vertex_data(&mut self, mut tidy: Vec<u8>, [positions, uvs, normals]: [usize; 3]) -> bool {
        tidy.push(b'f');
        let mut digits = itoa::Buffer::new();
        for nth in 1..=positions.max(uvs).max(normals).max(3) {
            for (mark, number) in
                [(b' ', nth.min(positions) + 1), (b'/', nth.min(uvs)), (b'/', nth.min(normals))]
            {
                tidy.push(mark);
                tidy.extend(if number > 0 { digits.format(number).as_bytes() } else { b"" });
            }
        }
        let options = tobj::LoadOptions { single_index: true, ..Default::default() };
        let loaded = tobj::load_obj_buf(&mut &tidy[..], &options, |_| Err(tobj::LoadError::OpenFileFailed));
        let Some(tobj::Model { mesh, .. }) = loaded.ok().and_then(|(mut models, _)| models.pop()) else {
            return false;
        };
        self.positions = bytemuck::cast_slice(&mesh.positions[..3 * positions]).to_vec();
        self.uvs = bytemuck::cast_slice(&mesh.texcoords[..2 * uvs]).to_vec();
        self.normals = bytemuck::cast_slice(&mesh.normals[..3 * normals]).to_vec();
        self.positions.iter().all(|position| position.as_vec3().is_finite())
    }

    /// An error at the block's `face`th face.
    pub fn blame_face(&self, text: &[u8], face: usize, error: Error) -> Error {
        match statements(text, self.span.clone()).filter(|statement| statement.keyword == b"f").nth(face) {
            Some(statement) => statement.blame(error),
            None => error,
        }
    }
}

//! One model file of a 3MF: its objects, and its build if it is the root.

use super::package::{Package, key};
use super::properties::{Finish, Properties, Property, WHITE, opaque};
use super::xml::{Element, Step, index};
use crate::error::bail;
use crate::format::splitter::{Splitter, uv_bits};
use crate::format::text::{coordinate, quoted, words};
use crate::scene::Extra;
use crate::{Error, Result};
use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use std::collections::BTreeSet;
use std::ops::Range;

const UNITS_IN_MILLIMETRES: [(&str, f64); 6] = [
    ("micron", 0.001),
    ("millimeter", 1.0),
    ("centimeter", 10.0),
    ("inch", 25.4),
    ("foot", 304.8),
    ("meter", 1000.0),
];
/// Parts of the namespaces that a file may require.
const UNDERSTOOD: [&str; 4] = ["/core/", "/material/", "/production/", "/trianglesets/"];

/// A place that an object is put in, by a build item or a component.
pub struct Instance {
    /// The [`key`] of the object's file.
    pub file: String,
    pub object: u32,
    pub transform: DAffine3,
}

/// A corner's colour and the bits of its UV.
pub type Paint = ([u8; 4], [u32; 2]);

#[derive(Default)]
pub struct Object {
    pub name: String,
    /// Whether it is of the type `other`, which slicers give to what is not printed.
    pub is_helper: bool,
    pub components: Vec<Instance>,
    pub positions: Vec<DVec3>,
    /// Over the positions and the copies that `paints` has made of them.
    pub triangles: Vec<[u32; 3]>,
    /// One a triangle.
    pub finishes: Vec<Finish>,
    /// None while no corner has a colour or a UV.
    pub paints: Option<Splitter<Paint>>,
    /// Named stretches of triangles.
    pub sets: Vec<(String, Vec<Range<usize>>)>,
}

#[derive(Default)]
pub struct Model {
    pub millimetres_per_unit: f64,
    pub objects: HashMap<u32, Object>,
    pub items: Vec<Instance>,
    pub properties: Properties,
    pub extras: BTreeSet<Extra>,
}

struct Reader<'a> {
    file: &'a str,
    model: Model,
    id: u32,
    object: Object,
    /// The group and entry for those of the object's triangles that name none.
    default: (Option<u32>, Option<u32>),
}

impl Model {
    pub fn read(package: &mut Package, path: &str) -> Result<Self> {
        let model = Self { millimetres_per_unit: 1.0, ..Self::default() };
        let mut reader =
            Reader { file: &key(path), model, id: 0, object: Object::default(), default: (None, None) };
        package.walk(path, |step| match step {
            Step::Start(element) => reader.start(element),
            Step::End("object") => reader.end_object(),
            Step::End(_) => Ok(()),
        })?;
        Ok(reader.model)
    }
}

impl Reader<'_> {
    fn start(&mut self, element: Element) -> Result<()> {
        match element.name() {
            "vertex" => self.vertex(element)?,
            "triangle" => self.triangle(element)?,
            "model" => self.header(element)?,
            "object" => {
                self.id = element.required_index("id")?;
                self.default = (element.index("pid")?, element.index("pindex")?);
                self.object.name = element.text("name").unwrap_or_default();
                self.object.is_helper = element.text("type").is_some_and(|kind| kind == "other");
            }
            "component" => self.object.components.push(self.instance(element)?),
            "item" => self.model.items.push(self.instance(element)?),
            "triangleset" => self.object.sets.push((element.text("name").unwrap_or_default(), Vec::new())),
            "ref" => self.add_to_set(element.required_index("index")?, element.required_index("index")?),
            "refrange" => {
                self.add_to_set(element.required_index("startindex")?, element.required_index("endindex")?)
            }
            "metadata" if element.text("name").is_some_and(|name| name == "Application") => {}
            "metadata" => _ = self.model.extras.insert("metadata".into()),
            "beamlattice" => _ = self.model.extras.insert("beam lattices".into()),
            "slicestack" => _ = self.model.extras.insert("slices".into()),
            name if name.ends_with("displayproperties") => {
                _ = self.model.extras.insert("display properties".into())
            }
            _ => self.model.properties.read(element)?,
        }
        Ok(())
    }

    fn add_to_set(&mut self, first: u32, last: u32) {
        let Some((_, spans)) = self.object.sets.last_mut() else { return };
        let new = first as usize..last as usize + 1;
        match spans.last_mut().filter(|span| span.end == new.start) {
            Some(span) => span.end = new.end,
            None => spans.push(new),
        }
    }

    fn header(&mut self, element: Element) -> Result<()> {
        let unit = element.text("unit").unwrap_or("millimeter".into());
        let Some(&(_, length)) =
            UNITS_IN_MILLIMETRES.iter().find(|known| known.0.eq_ignore_ascii_case(unit.trim()))
        else {
            bail!("{} is not a 3MF unit", quoted(unit.as_bytes()))
        };
        self.model.millimetres_per_unit = length;
        for prefix in element.text("requiredextensions").unwrap_or_default().split_whitespace() {
            let declared = element.attributes().find(|(name, _)| name.strip_prefix("xmlns:") == Some(prefix));
            let namespace = declared.map_or(prefix.into(), |(_, namespace)| namespace);
            if !UNDERSTOOD.iter().any(|known| namespace.contains(known)) {
                bail!(
                    "it requires the extension {namespace}, which withy does not read; export it again as a plain mesh"
                );
            }
        }
        Ok(())
    }

    fn instance(&self, element: Element) -> Result<Instance> {
        let numbers = words(element.text("transform").unwrap_or_default().as_bytes())
            .map(coordinate)
            .collect::<Result<Vec<_>>>()?;
        let transform = match numbers.len() {
            0 => DAffine3::IDENTITY,
            12 => DAffine3::from_cols_slice(&numbers),
            count => bail!("a transform needs 12 numbers, and this has {count}"),
        };
        let file = element.text("path").map_or(self.file.to_owned(), |path| key(&path));
        Ok(Instance { file, object: element.required_index("objectid")?, transform })
    }

    fn vertex(&mut self, element: Element) -> Result<()> {
        let mut position = DVec3::NAN;
        for (name, value) in element.attributes() {
            if let &[axis @ b'x'..=b'z'] = name.as_bytes() {
                position[usize::from(axis - b'x')] = coordinate(value.trim_ascii().as_bytes())?;
            }
        }
        if position.is_nan() {
            bail!("a vertex needs x, y and z");
        }
        if !self.object.triangles.is_empty() {
            bail!("a vertex comes after the triangles");
        }
        self.object.positions.push(position);
        Ok(())
    }

    fn triangle(&mut self, element: Element) -> Result<()> {
        let mut vertices = [None; 3];
        let mut entries = [None; 3];
        let mut group = self.default.0;
        for (name, value) in element.attributes() {
            match *name.as_bytes() {
                [b'v', nth @ b'1'..=b'3'] => vertices[usize::from(nth - b'1')] = Some(index(&value)?),
                [b'p', nth @ b'1'..=b'3'] => entries[usize::from(nth - b'1')] = Some(index(&value)?),
                [b'p', b'i', b'd'] => group = Some(index(&value)?),
                _ => self.model.extras.extend(["what was painted on it in a slicer".into()]),
            }
        }
        let [Some(a), Some(b), Some(c)] = vertices else { bail!("a triangle needs v1, v2 and v3") };
        let count = self.object.positions.len();
        if a.max(b).max(c) as usize >= count {
            bail!("a triangle names vertex {}, but there are {count}, counted from 0", a.max(b).max(c));
        }
        let mut corners = [Property::BARE; 3];
        if let Some((group, first)) = group.zip(entries[0].or(self.default.1)) {
            for (corner, entry) in corners.iter_mut().zip(entries) {
                *corner = self.model.properties.get(group, entry.unwrap_or(first))?;
            }
        }
        self.object.add_triangle([a, b, c], corners);
        Ok(())
    }

    fn end_object(&mut self) -> Result<()> {
        match self.model.objects.insert(self.id, std::mem::take(&mut self.object)) {
            Some(_) => Err(Error::new(format_args!("two objects have the id {}", self.id))),
            None => Ok(()),
        }
    }
}

impl Object {
    fn add_triangle(&mut self, mut triangle: [u32; 3], corners: [Property; 3]) {
        let finish = corners[0].finish;
        if self.paints.is_none() && matches!(finish, Finish::Painted | Finish::Textured(_)) {
            let mut paints = Splitter::new(self.positions.len());
            self.triangles
                .as_flattened()
                .iter()
                .for_each(|&vertex| _ = paints.corner(vertex, (WHITE, [0; 2])));
            self.paints = Some(paints);
        }
        if let Some(paints) = &mut self.paints {
            for (vertex, corner) in triangle.iter_mut().zip(corners) {
                *vertex = paints.corner(*vertex, (opaque(corner.color), uv_bits(corner.uv)));
            }
        }
        self.triangles.push(triangle);
        self.finishes.push(finish);
    }
}

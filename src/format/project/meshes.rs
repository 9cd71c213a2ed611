//! Meshes and their textures in a project.

use super::{Packer, Unpacker};
use crate::mesh::{Map, Mapping, Material, Mesh, Part, Sampler, Texture};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::io::{Seek, Write};
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct MeshEntry {
    parts: Vec<Part>,
    /// For each part, its maps in the order of [`Material::maps`].
    maps: Vec<Vec<Option<MapEntry>>>,
    #[serde(default)]
    has_second_uvs: bool,
}

#[derive(Serialize, Deserialize)]
struct MapEntry {
    texture: usize,
    #[serde(default)]
    sampler: Sampler,
    #[serde(default)]
    mapping: Mapping,
}

impl<W: Write + Seek> Packer<'_, W> {
    pub(super) fn mesh(&mut self, folder: &str, mesh: &Mesh) -> Result<MeshEntry> {
        let Mesh { positions, normals, uvs, second_uvs, colors, triangles, parts, copied_from } = mesh;
        self.put(&format!("{folder}/positions"), positions)?;
        self.put(&format!("{folder}/normals"), normals)?;
        self.put(&format!("{folder}/uvs"), uvs)?;
        self.put(&format!("{folder}/second_uvs"), second_uvs)?;
        self.put(&format!("{folder}/colors"), colors)?;
        self.put(&format!("{folder}/triangles"), triangles)?;
        self.put(&format!("{folder}/copied_from"), copied_from)?;
        let maps = parts.iter().map(|part| self.maps(&part.material)).collect::<Result<_>>()?;
        Ok(MeshEntry { parts: parts.clone(), maps, has_second_uvs: !second_uvs.is_empty() })
    }

    fn maps(&mut self, material: &Material) -> Result<Vec<Option<MapEntry>>> {
        let mut entry = |Map { texture, sampler, mapping }: &Map| {
            Ok(MapEntry { texture: self.texture(texture)?, sampler: *sampler, mapping: *mapping })
        };
        material.maps().into_iter().map(|map| map.map(&mut entry).transpose()).collect()
    }

    fn texture(&mut self, texture: &Arc<Texture>) -> Result<usize> {
        let count = self.textures.len();
        let number = *self.textures.entry(Arc::as_ptr(texture)).or_insert(count);
        if number == count {
            self.put(&format!("textures/{number}"), &texture.file()?)?;
        }
        Ok(number)
    }
}

impl Unpacker<'_> {
    pub(super) fn mesh(
        &mut self,
        folder: &str,
        MeshEntry { mut parts, maps, has_second_uvs }: MeshEntry,
    ) -> Result<Arc<Mesh>> {
        for (part, entries) in parts.iter_mut().zip(maps) {
            for (map, entry) in part.material.maps_mut().into_iter().zip(entries) {
                if let Some(MapEntry { texture, sampler, mapping }) = entry {
                    *map = Some(Map { texture: self.texture(texture)?, sampler, mapping });
                }
            }
        }
        let mesh = Mesh {
            positions: self.get(&format!("{folder}/positions"))?,
            normals: self.get(&format!("{folder}/normals"))?,
            uvs: self.get(&format!("{folder}/uvs"))?,
            second_uvs: if has_second_uvs { self.get(&format!("{folder}/second_uvs"))? } else { Vec::new() },
            colors: self.get(&format!("{folder}/colors"))?,
            triangles: self.get(&format!("{folder}/triangles"))?,
            copied_from: self.get(&format!("{folder}/copied_from"))?,
            parts,
        };
        if !mesh.is_sound() {
            return Err(Error::new("the mesh is damaged").at(folder));
        }
        Ok(Arc::new(mesh))
    }

    fn texture(&mut self, number: usize) -> Result<Arc<Texture>> {
        if !self.textures.contains_key(&number) {
            let texture = Texture::decode(self.zip.get(&format!("textures/{number}"))?)?;
            self.textures.insert(number, Arc::new(texture));
        }
        Ok(self.textures[&number].clone())
    }
}

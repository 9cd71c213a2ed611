//! Selecting, hiding and deleting an object's named parts.

use super::pick::Picked;
use super::{Editor, Level, Selection};
use crate::mesh::Mesh;
use crate::scene::{ObjectId, Omitted};
use std::sync::Arc;

/// A named part, as the list shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct ListedPart {
    /// It may be empty.
    pub name: String,
    /// If not, it is neither drawn nor exported.
    pub is_shown: bool,
}

impl Editor {
    /// The selected object's named parts that are not deleted. A model that was always one piece has none,
    /// and nor has a plant, whose wood and leaves are one thing.
    pub fn parts(&self) -> Vec<ListedPart> {
        let Some((object, rig)) = self.selected_object().zip(self.selected_rig()) else { return Vec::new() };
        let named_parts =
            object.model().map(|_| rig.whole().named_parts()).filter(|all| all.len() > 1).unwrap_or_default();
        let names =
            named_parts.iter().map(|named| named.name).filter(|&name| !object.omitted.deleted.contains(name));
        names
            .map(|name| ListedPart { name: name.to_owned(), is_shown: !object.omitted.hidden.contains(name) })
            .collect()
    }

    /// The name of the selected part. A selected limb comes first.
    pub fn selected_part(&self) -> Option<&str> {
        let object = self.selected_object().filter(|_| self.selection.limb.is_none())?;
        let (owner, name) = self.part.as_ref()?;
        (*owner == object.id && !object.omitted.deleted.contains(name)).then_some(name)
    }

    /// Selects one of the selected object's parts.
    pub fn select_part(&mut self, name: &str) {
        if let Some(object) = self.selected_object().map(|object| object.id) {
            self.select(Selection { object, limb: None, joint: None });
            self.part = Some((object, name.to_owned()));
        }
    }

    /// Shows or hides one of them.
    pub fn show_part(&mut self, name: &str, is_shown: bool) {
        if is_shown {
            self.change_omitted(|omitted| _ = omitted.hidden.remove(name));
        } else if self.may_leave_out(name) {
            self.change_omitted(|omitted| _ = omitted.hidden.insert(name.to_owned()));
        }
    }

    /// Hides the selected part, or shows it again.
    pub(super) fn toggle_part(&mut self) {
        let Some(name) = self.selected_part().map(str::to_owned) else { return };
        let is_hidden = self.selected_object().is_some_and(|object| object.omitted.hidden.contains(&name));
        self.show_part(&name, is_hidden);
    }

    pub(super) fn delete_part(&mut self) {
        if let Some(name) = self.selected_part().map(str::to_owned).filter(|name| self.may_leave_out(name)) {
            self.change_omitted(|omitted| {
                omitted.hidden.remove(&name);
                omitted.deleted.insert(name);
            });
        }
    }

    pub(super) fn show_all_parts(&mut self) {
        self.change_omitted(|omitted| omitted.hidden.clear());
    }

    /// The part that a pick has hit, in a model that has several.
    pub(super) fn part_at(&self, picked: Picked) -> Option<(ObjectId, String)> {
        let index = self.stage.scene().index_of(picked.object)?;
        self.stage.scene().objects[index].model()?;
        let rig = self.stage.rig(index);
        let is_hit = |triangle: &[u32; 3]| picked.hit.vertices.iter().all(|vertex| triangle.contains(vertex));
        let has_several = rig.whole().parts.iter().any(|part| part.name != rig.whole().parts[0].name);
        let triangle = has_several.then(|| rig.mesh.triangles.iter().position(is_hit))??;
        Some((picked.object, rig.mesh.part_of(triangle).name.clone()))
    }

    fn may_leave_out(&mut self, name: &str) -> bool {
        let has_other = self.parts().iter().any(|part| part.is_shown && part.name != name);
        if !has_other {
            self.tell(
                Level::Warning,
                "That is the last part in sight. Hide or delete the whole object instead.",
            );
        }
        has_other
    }

    fn change_omitted(&mut self, change: impl FnOnce(&mut Omitted)) {
        self.change_object(|object| change(Arc::make_mut(&mut object.omitted)));
    }
}

/// A tint's marks that pick out the part of this name.
pub(super) fn marks(mesh: &Mesh, name: &str) -> Vec<[u8; 4]> {
    /// The orange of a full weight, laid on thinly enough for the part's own look to show.
    const SELECTED: [u8; 4] = [225, 210, 0, 0];
    let mut marks = vec![[0; 4]; mesh.positions.len()];
    for part in mesh.parts.iter().filter(|part| part.name == name) {
        mesh.triangles[part.triangles.clone()]
            .as_flattened()
            .iter()
            .for_each(|&vertex| marks[vertex as usize] = SELECTED);
    }
    marks
}

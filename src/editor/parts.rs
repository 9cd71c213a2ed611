//! Selecting, hiding and deleting an object's named parts.

use super::pick::Picked;
use super::{Editor, Level, Selection};
use crate::mesh::Mesh;
use crate::scene::{ObjectId, Omitted};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A named part, as the list shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct ListedPart {
    /// It may be empty.
    pub name: String,
    /// If not, it is neither drawn nor exported.
    pub is_shown: bool,
}

/// The parts that were selected last, and whose they are.
#[derive(Default)]
pub struct SelectedParts {
    owner: ObjectId,
    names: BTreeSet<String>,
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

    /// The names of the selected parts. There are none while a limb is selected.
    pub fn selected_parts(&self) -> BTreeSet<String> {
        let owner = self
            .selected_object()
            .filter(|object| object.id == self.parts.owner && self.selection.limb.is_none());
        owner.map(|object| &self.parts.names - &object.omitted.deleted).unwrap_or_default()
    }

    /// Selects some of the selected object's parts.
    pub fn select_parts(&mut self, names: BTreeSet<String>) {
        if let Some(owner) = self.selected_object().map(|object| object.id) {
            self.select(Selection { object: owner, limb: None, joint: None });
            self.parts = SelectedParts { owner, names };
        }
    }

    /// Selects a part as a click on it does: alone, or else it joins or leaves the others.
    pub fn click_part(&mut self, name: &str, keeps_others: bool) {
        let others = if keeps_others { self.selected_parts() } else { BTreeSet::new() };
        self.select_parts(&others ^ &BTreeSet::from([name.to_owned()]));
    }

    /// Shows or hides some of the selected object's parts.
    pub fn show_parts(&mut self, names: BTreeSet<String>, is_shown: bool) {
        if is_shown {
            self.change_omitted(|omitted| omitted.hidden = &omitted.hidden - &names);
        } else if self.may_leave_out(&names) {
            self.change_omitted(|omitted| omitted.hidden.extend(names));
        }
    }

    /// Whether the selected parts are all hidden.
    pub fn are_selected_parts_hidden(&self) -> bool {
        let names = self.selected_parts();
        !names.is_empty()
            && self.selected_object().is_some_and(|object| names.is_subset(&object.omitted.hidden))
    }

    pub(super) fn delete_parts(&mut self) {
        let names = self.selected_parts();
        if self.may_leave_out(&names) {
            self.change_omitted(|omitted| {
                omitted.hidden = &omitted.hidden - &names;
                omitted.deleted.extend(names);
            });
        }
    }

    pub(super) fn show_only_selected_parts(&mut self) {
        let all: BTreeSet<String> = self.parts().into_iter().map(|part| part.name).collect();
        let others = &all - &self.selected_parts();
        self.change_omitted(|omitted| omitted.hidden = others);
    }

    pub(super) fn show_all_parts(&mut self) {
        self.change_omitted(|omitted| omitted.hidden.clear());
    }

    /// The name of the part that a pick has hit, in a model that has several.
    pub(super) fn part_at(&self, picked: Picked) -> Option<String> {
        let index = self.stage.scene().index_of(picked.object)?;
        self.stage.scene().objects[index].model()?;
        let rig = self.stage.rig(index);
        let is_hit = |triangle: &[u32; 3]| picked.hit.vertices.iter().all(|vertex| triangle.contains(vertex));
        let has_several = rig.whole().parts.iter().any(|part| part.name != rig.whole().parts[0].name);
        let triangle = has_several.then(|| rig.mesh.triangles.iter().position(is_hit))??;
        Some(rig.mesh.part_of(triangle).name.clone())
    }

    fn may_leave_out(&mut self, names: &BTreeSet<String>) -> bool {
        let has_other = self.parts().iter().any(|part| part.is_shown && !names.contains(&part.name));
        if !has_other {
            self.tell(
                Level::Warning,
                "That would leave no part in sight. Hide or delete the whole object instead.",
            );
        }
        has_other
    }

    fn change_omitted(&mut self, change: impl FnOnce(&mut Omitted)) {
        self.change_object(|object| change(Arc::make_mut(&mut object.omitted)));
    }
}

/// A tint's marks that pick out the parts of these names.
pub(super) fn marks(mesh: &Mesh, names: &BTreeSet<String>) -> Vec<[u8; 4]> {
    /// The blue of no weight, which few models have.
    const SELECTED: [u8; 4] = [0, 235, 0, 0];
    let mut marks = vec![[0; 4]; mesh.positions.len()];
    for part in mesh.parts.iter().filter(|part| names.contains(&part.name)) {
        mesh.triangles[part.triangles.clone()]
            .as_flattened()
            .iter()
            .for_each(|&vertex| marks[vertex as usize] = SELECTED);
    }
    marks
}

//! Undo, as copies of the scene. Those share their meshes, so a step costs a few hundred bytes.

use crate::scene::Scene;

#[derive(Default)]
pub struct History {
    undo: Vec<Scene>,
    redo: Vec<Scene>,
    /// The scene before the step that is being made.
    open: Option<Scene>,
    /// How many steps there were when the scene was last known to be buildable.
    proven: usize,
}

impl History {
    pub fn begin(&mut self, scene: &Scene) {
        self.open.get_or_insert_with(|| scene.clone());
    }

    pub fn end(&mut self, scene: &Scene) {
        if let Some(before) = self.open.take().filter(|before| before != scene) {
            self.undo.push(before);
            self.redo.clear();
        }
    }

    pub fn cancel(&mut self, scene: &mut Scene) {
        if let Some(before) = self.open.take() {
            *scene = before;
        }
    }

    pub fn undo(&mut self, scene: &mut Scene) {
        self.end(scene);
        self.redo.extend(self.undo.pop().map(|before| std::mem::replace(scene, before)));
    }

    pub fn redo(&mut self, scene: &mut Scene) {
        self.end(scene);
        self.undo.extend(self.redo.pop().map(|after| std::mem::replace(scene, after)));
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    pub fn mark_proven(&mut self) {
        self.proven = self.undo.len();
    }

    /// Forgets the steps that led from `good` to a scene that could not be built.
    pub fn fall_back_to(&mut self, good: &Scene) {
        if let Some(step) = (self.proven..self.undo.len()).find(|&step| self.undo[step] == *good) {
            self.undo.truncate(step);
            self.open = None;
        }
    }
}

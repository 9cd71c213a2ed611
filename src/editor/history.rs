//! Undo, as copies of the scene. Those share their meshes, so a step costs a few hundred bytes.

use crate::scene::Scene;

/// A scene, and where the play head was: its poses are those of that moment.
#[derive(Clone)]
pub struct State {
    pub scene: Scene,
    pub seconds: f32,
}

#[derive(Default)]
pub struct History {
    undo: Vec<State>,
    redo: Vec<State>,
    /// The state before the step that is being made.
    open: Option<State>,
    /// How many steps there were when the scene was last known to be buildable.
    proven: usize,
}

impl History {
    pub fn begin(&mut self, scene: &Scene, seconds: f32) {
        self.open.get_or_insert_with(|| State { scene: scene.clone(), seconds });
    }

    /// The scene before the step that is being made, if one is.
    pub fn before(&self) -> Option<&Scene> {
        self.open.as_ref().map(|state| &state.scene)
    }

    pub fn end(&mut self, scene: &Scene) {
        if let Some(before) = self.open.take().filter(|before| !before.scene.is_same_work(scene)) {
            self.undo.push(before);
            self.redo.clear();
        }
    }

    /// This and the next two return the state to go to.
    pub fn cancel(&mut self) -> Option<State> {
        self.open.take()
    }

    pub fn undo(&mut self, now: State) -> Option<State> {
        self.undo.pop().inspect(|_| self.redo.push(now))
    }

    pub fn redo(&mut self, now: State) -> Option<State> {
        self.redo.pop().inspect(|_| self.undo.push(now))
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
        if let Some(step) =
            (self.proven..self.undo.len()).find(|&step| self.undo[step].scene.is_same_work(good))
        {
            self.undo.truncate(step);
            self.open = None;
        }
    }
}

//! The pointer, as a state machine: a press becomes a click, an orbit, a pan, a drag or an outline.

use super::drag::Drag;
use super::handles::{Figure, Grip, Handle, Ink, share_along};
use super::{Editor, Outline, Selection, Tool};
use crate::rig::{LimbId, Pull};
use glam::{Vec2, Vec3};

/// A press that moves less than this many points is a click.
const CLICK_SLACK: f32 = 4.0;
const DEGREES_PER_POINT: f32 = 0.35;
/// A click on foliage selects the first branch above it that is this many points long.
const SHORTEST_BRANCH: f32 = 70.0;

/// A mouse button.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Button {
    /// Edits, or orbits.
    Left,
    /// The right or the middle one, which pan.
    Other,
}

/// The modifier keys that are held.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Keys {
    /// Pans.
    pub shift: bool,
    /// Snaps angles, and adds to the selected parts.
    pub ctrl: bool,
    /// Orbits, whatever is under the pointer.
    pub alt: bool,
}

pub enum Gesture {
    Pressed {
        place: Vec2,
        keys: Keys,
        handle: Option<Handle>,
    },
    /// About this point.
    Orbit(Vec3),
    /// Holding this point.
    Pan(Vec3),
    Drag(Box<Drag>),
    /// Within an escape-time picture.
    Slide,
    Outline(Vec<Vec2>),
}

impl Editor {
    /// Whether a handle is being dragged.
    pub fn is_dragging(&self) -> bool {
        matches!(self.gesture, Some(Gesture::Drag(_)))
    }

    /// Whether a button is held in the viewport.
    pub fn is_pressed(&self) -> bool {
        self.gesture.is_some()
    }

    /// Whether, of several moves in a row, only the last matters.
    pub fn skips_moves(&self) -> bool {
        !matches!(self.gesture, Some(Gesture::Outline(_)))
    }

    /// A button goes down at `place`.
    pub fn press(&mut self, place: Vec2, button: Button, keys: Keys) {
        if self.gesture.is_some() {
            return;
        }
        self.end_step();
        self.pointer = Some(place);
        self.gesture = Some(match button == Button::Other || keys.shift {
            true => Gesture::Pan(self.point_under(place)),
            false => Gesture::Pressed { place, keys, handle: self.handle_at(place).filter(|_| !keys.alt) },
        });
    }

    /// The pointer moves to `place`, or leaves the viewport.
    pub fn point_at(&mut self, place: Option<Vec2>, keys: Keys) {
        let (Some(mut last), Some(place)) = (std::mem::replace(&mut self.pointer, place), place) else {
            return;
        };
        let mut gesture = match self.gesture.take() {
            Some(Gesture::Pressed { place: start, keys, handle }) if start.distance(place) > CLICK_SLACK => {
                last = start;
                Some(self.begin(start, keys, handle))
            }
            gesture => gesture,
        };
        match &mut gesture {
            Some(Gesture::Orbit(pivot)) => {
                self.view.camera.orbit((place - last) * Vec2::new(-1.0, 1.0) * DEGREES_PER_POINT, *pivot)
            }
            Some(Gesture::Pan(held)) => {
                self.view.camera.target +=
                    self.view.unproject(last, *held) - self.view.unproject(place, *held)
            }
            Some(Gesture::Drag(drag)) => self.drag_to(drag, place, self.snap != keys.ctrl),
            Some(Gesture::Slide) => self.pan_plane(last, place),
            Some(Gesture::Outline(path)) if place != last => path.push(place),
            _ => {}
        }
        self.gesture = gesture;
    }

    /// The button comes up.
    pub fn release(&mut self) {
        match self.gesture.take() {
            Some(Gesture::Pressed { handle: Some(handle), place, .. }) => self.click_handle(&handle, place),
            Some(Gesture::Pressed { place, keys, .. }) => match self.tool {
                Tool::AddLimb => self.add_joint(place),
                Tool::Region => self.click_region(place),
                Tool::Explore if self.is_on_explored(place) => self.show_julia(place),
                _ => self.select_at(place, keys),
            },
            Some(Gesture::Outline(path)) => self.mark_outline(&self.outline_of(&path)),
            Some(Gesture::Drag(_)) => self.prepare_picking(),
            _ => {}
        }
        self.end_step();
    }

    /// Finishes a limb or a polygon, or pins a joint; or else orbits around the point under `place` from now on.
    pub fn double_click(&mut self, place: Vec2) {
        let is_on_joint =
            self.handle_at(place).is_some_and(|handle| matches!(handle.grip, Grip::Joint(..) | Grip::Root));
        if self.tool == Tool::Pose && is_on_joint && self.can(super::Command::TogglePin) {
            self.run(super::Command::TogglePin);
        } else if self.clicks.is_empty() {
            self.pivot = self.pick(place).map(|picked| picked.world);
        } else {
            self.run(super::Command::Confirm);
        }
    }

    /// Magnifies the picture about `place`.
    pub fn zoom(&mut self, factor: f32, place: Vec2) {
        if self.zoom_plane(factor, place) {
            return;
        }
        let (bounds, camera) = (self.stage.rest_bounds(), self.view.camera);
        let size = if bounds.is_empty() { 5.0 } else { bounds.size() };
        let point = self.point_under(place);
        let depth = self.view.forward().dot(point - camera.eye());
        if !camera.orthographic && depth > 1e-4 * size {
            // The target slides to the depth of the point, so that zooming slows down as it nears that.
            (self.view.camera.target, self.view.camera.distance) =
                (camera.eye() + self.view.forward() * depth, depth);
        }
        let distance = self.view.camera.distance;
        self.view.camera.zoom(distance / (distance / factor).clamp(1e-3 * size, 200.0 * size), point);
    }

    fn point_under(&self, place: Vec2) -> Vec3 {
        self.pick(place).map_or(self.view.unproject(place, self.view.camera.target), |picked| picked.world)
    }

    fn begin(&mut self, place: Vec2, keys: Keys, handle: Option<Handle>) -> Gesture {
        if self.is_on_explored(place) && !keys.alt {
            return Gesture::Slide;
        }
        let draws = matches!(self.marking.outline, Outline::Lasso | Outline::Rectangle);
        if self.tool == Tool::Region && draws && !keys.alt {
            return Gesture::Outline(vec![place]);
        }
        if let Some(handle) =
            handle.as_ref().filter(|handle| matches!(handle.grip, Grip::Joint(..) | Grip::Root))
        {
            self.click_handle(handle, place);
        }
        let handle =
            handle.or_else(|| (self.tool == Tool::Pull && !keys.alt).then(|| self.start_pull(place))?);
        match handle.and_then(|handle| self.grab(handle, place)) {
            Some(drag) => Gesture::Drag(Box::new(drag)),
            None => Gesture::Orbit(self.pivot.unwrap_or(self.view.camera.target)),
        }
    }

    fn start_pull(&mut self, place: Vec2) -> Option<Handle> {
        self.stop_playing();
        let picked = self.pick(place)?;
        self.selection.object = picked.object;
        let (object, rig) = self.shown_selection()?;
        let scale = object.world_from_model().matrix3.x_axis.length();
        let pull = Pull::new(
            picked.hit.on(&rig.mesh.positions),
            self.pull_radius * self.view.scale_at(picked.world) / scale,
        );
        self.change_object(|object| object.pose.pulls.push(pull));
        let figure = Figure::Dot(place, 6.5);
        Some(Handle {
            grip: Grip::Center,
            center: picked.world,
            axis: Vec3::ZERO,
            figure,
            ink: Ink::Selected,
        })
    }

    fn click_handle(&mut self, handle: &Handle, place: Vec2) {
        match (handle.grip, &handle.figure) {
            (Grip::Joint(limb, joint), _) => {
                (self.selection.limb, self.selection.joint) = (Some(limb), Some(joint))
            }
            (Grip::Root, _) => (self.selection.limb, self.selection.joint) = (Some(LimbId::ROOT), None),
            (Grip::Bone(limb, after), Figure::Line(ends)) => {
                (self.selection.limb, self.selection.joint) = (Some(limb), None);
                if self.tool == Tool::EditJoints {
                    self.insert_joint(after, share_along(ends[0], ends[1], place).clamp(0.1, 0.9));
                }
            }
            _ => {}
        }
    }

    /// Selects the object, and the limb or else the part, that are seen at `place`.
    pub(super) fn select_at(&mut self, place: Vec2, keys: Keys) {
        let (picked, before) = (self.pick(place), self.selection);
        self.selection = Selection {
            object: picked.map_or(before.object, |picked| picked.object),
            limb: None,
            joint: None,
        };
        let limb = picked.filter(|_| !matches!(self.tool, Tool::Pull | Tool::Place)).and_then(|picked| {
            let (object, rig) = self.shown_selection()?;
            let points_per_unit =
                object.world_from_model().matrix3.x_axis.length() / self.view.scale_at(picked.world);
            let is_handy = |limb: usize| {
                !object.brings_limbs() || rig.center_line(limb).length() * points_per_unit > SHORTEST_BRANCH
            };
            let clicked = rig.limb_at(picked.hit.nearest_vertex())?;
            let handy = std::iter::successors(Some(clicked), |&limb| {
                rig.limbs[limb].parent.filter(|_| !is_handy(limb))
            })
            .last()?;
            Some(rig.limbs[handy].id)
        });
        self.selection.limb = limb
            .or(before.limb.filter(|_| self.tool == Tool::Region && before.object == self.selection.object));
        match picked
            .filter(|_| self.tool == Tool::Pose && limb.is_none())
            .and_then(|picked| self.part_at(picked))
        {
            Some(name) => self.click_part(&name, keys.ctrl),
            None => self.parts = Default::default(),
        }
    }
}

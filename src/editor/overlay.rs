//! What is drawn over the picture: handles, and the clicks and outlines of a gesture under way.

use super::handles::{Figure, Grip, Handle, Ink};
use super::pointer::Gesture;
use super::{Editor, Tool, chain};
use crate::rig::{BodyKind, Pin};
use glam::{Vec2, Vec3};

/// One figure to draw. They come back to front.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// Its shape.
    pub figure: Figure,
    /// Its colour.
    pub ink: Ink,
    /// Whether it is under the pointer or in hand.
    pub lit: bool,
}

impl Editor {
    /// The figures to draw over [`Self::shown`].
    pub fn overlay(&self) -> Vec<Mark> {
        let held = match &self.gesture {
            Some(Gesture::Drag(drag)) => Some(drag.handle.clone()),
            Some(Gesture::Pressed { handle, .. }) => handle.clone(),
            Some(_) => None,
            None => self.pointer.and_then(|place| self.handle_at(place)),
        };
        let mut marks = self.figure_marks();
        let mut handles = self.handles();
        // The nearest is drawn last, as it is the one that a press takes.
        let depth = |handle: &Handle| self.view.forward().dot(handle.center);
        handles.sort_by(|a, b| depth(b).total_cmp(&depth(a)));
        for handle in handles {
            let lit = held.as_ref().is_some_and(|held| {
                held.grip == handle.grip && (held.ink == handle.ink || handle.axis == glam::Vec3::ZERO)
            });
            if lit || !self.is_dragging() || matches!(handle.grip, Grip::Joint(..) | Grip::Bone(..)) {
                marks.push(Mark { figure: handle.figure, ink: handle.ink, lit });
            }
        }
        let mut add = |figure, ink| marks.push(Mark { figure, ink, lit: false });
        let hovering = self.pointer.filter(|_| self.gesture.is_none());
        match (&self.gesture, self.tool, hovering) {
            (Some(Gesture::Outline(path)), ..) => {
                let corners = self.outline_of(path);
                add(Figure::Line([&corners[..], &corners[..1]].concat()), Ink::Guide);
            }
            (_, Tool::Pull, Some(place)) => {
                let circle = (0..=48).map(|step| {
                    place + Vec2::from_angle(step as f32 * std::f32::consts::TAU / 48.0) * self.pull_radius
                });
                add(Figure::Line(circle.collect()), Ink::Guide);
            }
            (_, Tool::AddLimb | Tool::Region, _) => {
                let places = self.clicked_places();
                let next = hovering.filter(|&place| {
                    self.tool == Tool::Region && !places.is_empty()
                        || self.tool == Tool::AddLimb && self.click_at(place).is_some()
                });
                add(Figure::Line(places.last().copied().into_iter().chain(next).collect()), Ink::Guide);
                add(Figure::Line(places.clone()), Ink::Selected);
                places.into_iter().for_each(|place| add(Figure::Dot(place, 5.0), Ink::Selected));
                next.into_iter().for_each(|place| add(Figure::Dot(place, 4.0), Ink::Guide));
            }
            _ => {}
        }
        marks.sort_by_key(|mark| !matches!(mark.figure, Figure::Line(_)));
        marks
    }

    /// Pins, planted feet, and an arrow on the floor for the way that the figure faces.
    fn figure_marks(&self) -> Vec<Mark> {
        let is_shown =
            matches!(self.tool, Tool::Pose | Tool::EditJoints) && !self.comparing && !self.timeline.playing;
        let Some((object, rig)) =
            self.shown_selection().filter(|(object, _)| is_shown && object.takes_limbs())
        else {
            return Vec::new();
        };
        let seen = |point: Vec3| self.view.project(object.world_from_model().transform_point3(point));
        let puppet = object.puppet(&rig);
        let mut marks = Vec::new();
        let mut add =
            |figure: Option<Figure>, ink| marks.extend(figure.map(|figure| Mark { figure, ink, lit: false }));
        if self.tool == Tool::Pose {
            for &pin in &object.pins {
                let root = (pin == Pin::ROOT).then(|| rig.root() + object.pose.root.shift);
                let place = root.or_else(|| puppet.joint_place(&object.pose, pin.limb, pin.joint));
                add(
                    place
                        .and_then(seen)
                        .map(|place| Figure::Dot(place, if root.is_some() { 15.0 } else { 10.0 })),
                    Ink::Pin,
                );
            }
            for leg in puppet.planted_legs(&object.pose).into_iter().filter(|_| self.rules.planted_feet) {
                let ankle =
                    puppet.end_joint(leg).and_then(|joint| puppet.joint_place(&object.pose, leg, joint));
                let bar = |place: Vec2| {
                    Figure::Line(vec![place + Vec2::new(-9.0, 9.0), place + Vec2::new(9.0, 9.0)])
                };
                add(ankle.and_then(seen).map(bar), Ink::Pin);
            }
        }
        if let Some(body) =
            object.skeleton.body.filter(|body| body.kind != BodyKind::Hand && self.selection.limb.is_none())
        {
            let farthest = |way: Vec3| {
                rig.bounds().corners().map(|corner| (corner - body.center).dot(way)).fold(f32::MIN, f32::max)
            };
            let start = body.center - body.up * farthest(-body.up) + body.forward * farthest(body.forward);
            let [from, to] =
                [0.03, 0.11].map(|sizes| seen(start + body.forward * sizes * rig.bounds().size()));
            add(from.zip(to).map(|(from, to)| Figure::Arrow(from, to)), Ink::Guide);
        }
        marks
    }

    /// The degrees through which the ring in hand has been dragged.
    pub fn dragged_degrees(&self) -> Option<f32> {
        match &self.gesture {
            Some(Gesture::Drag(drag)) if drag.applied != 0.0 => Some(drag.applied.to_degrees()),
            _ => None,
        }
    }

    /// Where a joint of the selected object is seen, if it has a handle.
    pub fn joint_place(&self, limb: crate::rig::LimbId, joint: usize) -> Option<Vec2> {
        let handle = self.handles().into_iter().find(|handle| handle.grip == Grip::Joint(limb, joint))?;
        self.view.project(handle.center)
    }

    fn clicked_places(&self) -> Vec<Vec2> {
        let (joints, Some(object)) = (chain::joints(&self.clicks), self.selected_object()) else {
            return Vec::new();
        };
        if self.tool == Tool::Region {
            return self.clicks.iter().map(|click| click.place).collect();
        }
        joints
            .into_iter()
            .filter_map(|(_, posed)| self.view.project(object.world_from_model().transform_point3(posed)))
            .collect()
    }
}

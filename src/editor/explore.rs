//! Panning and zooming within an escape-time picture.

use super::{Editor, Level, Tool};
use crate::fractal::{self, Escape};
use crate::scene::{Object, Shape};
use glam::{DVec2, Vec2};
use std::sync::Arc;

impl Editor {
    /// The selected picture's view, and where `place` is in it, from −0.5 to 0.5; if the tool explores and that is on it.
    fn explored(&self, place: Vec2, anywhere: bool) -> Option<(Escape, DVec2)> {
        let object =
            self.selected_object().filter(|object| self.tool == Tool::Explore && object.is_explorable())?;
        let ray = self.ray(place).transformed(object.world_from_model().inverse());
        let within = ((ray.at(-ray.origin.z / ray.direction.z).truncate() - Vec2::Y) / 2.0).as_dvec2();
        (within.abs().max_element() <= if anywhere { 1e3 } else { 0.5 })
            .then_some((Escape::new(object.recipe()?).ok()?, within))
    }

    pub(super) fn is_on_explored(&self, place: Vec2) -> bool {
        self.explored(place, false).is_some()
    }

    fn show_plane(&mut self, center: DVec2, zoom: f64) {
        let DVec2 { x, y } = center.clamp(DVec2::splat(-8.0), DVec2::splat(8.0));
        // These values are in range, so it cannot fail.
        let _ = self.change_recipe(|recipe| {
            recipe.settings.extend([("x".into(), x), ("y".into(), y), ("zoom".into(), zoom)])
        });
    }

    pub(super) fn pan_plane(&mut self, from: Vec2, to: Vec2) {
        if let Some(((view, from), (_, to))) = self.explored(from, true).zip(self.explored(to, true)) {
            self.show_plane(view.center + (from - to) * view.span, view.zoom());
        }
    }

    /// Returns whether `place` is on the picture.
    pub(super) fn zoom_plane(&mut self, factor: f32, place: Vec2) -> bool {
        let Some((view, within)) = self.explored(place, false) else { return false };
        let zoom = (view.zoom() * f64::from(factor).powi(2)).clamp(0.1, Escape::DEEPEST_ZOOM);
        if zoom == Escape::DEEPEST_ZOOM {
            self.tell(
                Level::Warning,
                "The zoom stops at 100,000 times, where the shader's single precision ends.",
            );
        }
        self.show_plane(view.center + within * view.span * (1.0 - view.zoom() / zoom), zoom);
        true
    }

    /// In the Mandelbrot set, shows the Julia set of the point under `place`.
    pub(super) fn show_julia(&mut self, place: Vec2) {
        let is_kind = |object: &Object, kind: &str| {
            object.is_explorable() && object.recipe().is_some_and(|recipe| recipe.kind == kind)
        };
        let clicked = self
            .explored(place, false)
            .zip(self.selected_object().filter(|object| is_kind(object, "mandelbrot")));
        let (Some(((view, within), mandelbrot)), Some(mut recipe)) = (clicked, fractal::named("julia"))
        else {
            return;
        };
        let DVec2 { x, y } = (view.center + within * view.span).clamp(DVec2::splat(-2.0), DVec2::splat(2.0));
        recipe = recipe.with("c", Escape::CUSTOM_CONSTANT).with("cx", x).with("cy", y);
        let mut julia =
            Object { placement: mandelbrot.placement, ..Object::generated(Shape::Fractal(Arc::new(recipe))) };
        julia.placement.position = mandelbrot.world_from_model().transform_point3(glam::Vec3::X * 2.1);
        match self.scene.objects.iter().position(|object| is_kind(object, "julia")) {
            Some(index) => self.change(|scene| scene.objects[index].shape = julia.shape),
            None => {
                let frame = [(-1.0, 0.0), (3.1, 2.0)]
                    .map(|(x, y)| mandelbrot.world_from_model().transform_point3(glam::vec3(x, y, 0.0)));
                self.view.camera.frame(&frame, self.view.size.x / self.view.size.y);
                self.change(|scene| _ = scene.add(julia));
            }
        }
    }
}

//! A scene together with the rigs that follow from it.

use super::{Object, Scene, Shape};
use crate::mesh::{Bounds, Mesh, Vertices};
use crate::rig::{Flaw, FlawKind, Pose, Rig};
use crate::{Result, fractal, plant};
use glam::Vec3;
use std::sync::Arc;

/// A scene that is ready to draw and to save.
#[derive(Clone, Debug, Default)]
pub struct Stage {
    scene: Scene,
    rigs: Vec<Arc<Rig>>,
    /// The moment that particles are shown at.
    seconds: f32,
    /// Rigs that came from a project. They stand in for a new growth, which may differ, or a bind that may fail.
    stored: Vec<(Arc<Object>, Arc<Rig>)>,
}

impl PartialEq for Stage {
    fn eq(&self, other: &Self) -> bool {
        let same_rigs = self.rigs.iter().zip(&other.rigs).all(|(a, b)| Arc::ptr_eq(a, b));
        same_rigs && self.seconds == other.seconds && self.scene == other.scene
    }
}

impl Stage {
    /// Grows and binds all that `scene` holds.
    pub fn new(scene: Scene) -> Result<Self> {
        Self::default().rebuilt(scene)
    }

    /// A stage of one object.
    pub fn of(object: impl Into<Object>) -> Result<Self> {
        Self::new(Scene { objects: vec![object.into()] })
    }

    /// A stage whose rigs, one an object, are already made.
    pub fn restored(scene: Scene, rigs: Vec<Arc<Rig>>) -> Self {
        let stored =
            scene.objects.iter().zip(&rigs).map(|(object, rig)| (Arc::new(object.clone()), rig.clone()));
        Self { stored: stored.collect(), scene, rigs, seconds: 0.0 }
    }

    /// The scene.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The rig of the object at `index`.
    pub fn rig(&self, index: usize) -> &Arc<Rig> {
        &self.rigs[index]
    }

    /// Each object with its rig.
    pub fn objects(&self) -> impl Iterator<Item = (&Object, &Arc<Rig>)> + Clone {
        self.scene.objects.iter().zip(&self.rigs)
    }

    /// The same, without the hidden ones.
    pub fn visible(&self) -> impl Iterator<Item = (&Object, &Arc<Rig>)> + Clone {
        self.objects().filter(|(object, _)| object.visible)
    }

    /// A stage for `scene`, if that needs no rig which this one lacks. It takes no time to speak of.
    pub fn reused(&self, scene: &Scene) -> Option<Self> {
        let rigs = scene.objects.iter().map(|object| self.rig_for(object)).collect::<Option<_>>()?;
        Some(Self { scene: scene.clone(), rigs, stored: self.stored.clone(), seconds: self.seconds })
    }

    /// A stage for `scene`, making only the rigs that this one lacks.
    pub fn rebuilt(&self, scene: Scene) -> Result<Self> {
        let mut next = Self { stored: self.stored.clone(), ..Self::default() };
        for mut object in scene.objects {
            // A file's clips are poses of its own bones, and mean nothing on others.
            if !object.has_own_rig() && object.clips().any(|clip| clip.own().is_some()) {
                object.retain_clips(|clip| clip.own().is_none());
            }
            let rig = match self.rig_for(&object).or_else(|| next.rig_for(&object)) {
                Some(rig) => rig,
                None => Arc::new(self.make_rig(&object)?),
            };
            next.rigs.push(rig);
            next.scene.objects.push(object);
        }
        Ok(next)
    }

    /// The stage as its keys and wind have it at a moment.
    pub fn at(&self, seconds: f32) -> Self {
        self.reposed(seconds, |object| object.pose_at(seconds))
    }

    /// The stage at a moment, with each object in the pose that `pose` gives it.
    pub fn reposed(&self, seconds: f32, pose: impl Fn(&Object) -> Pose) -> Self {
        let mut stage = Self { seconds, ..self.clone() };
        stage.scene.objects.iter_mut().for_each(|object| object.pose = pose(object));
        stage
    }

    /// The moment that it shows, in seconds.
    pub fn seconds(&self) -> f32 {
        self.seconds
    }

    /// This stage's objects, and those of `other` after them.
    pub fn joined(mut self, other: Self) -> Self {
        for object in other.scene.objects {
            self.scene.add(object);
        }
        self.rigs.extend(other.rigs);
        self.stored.extend(other.stored);
        self
    }

    /// The same, with each of those where its file's coordinates put it among these.
    pub fn joined_in_place(self, mut other: Self) -> Self {
        let theirs = other.scene.clone();
        for object in &mut other.scene.objects {
            object.offset += theirs.origin_in(object.convention) - self.scene.origin_in(object.convention);
        }
        self.joined(other)
    }

    /// The height at which the floor is drawn. No pose moves it.
    pub fn floor(&self) -> f32 {
        let levels = self.visible().map(|(object, rig)| object.rest_level(rig));
        levels.filter(|level| level.is_finite()).reduce(f32::min).unwrap_or(0.0)
    }

    /// The box, in the world, around the visible objects as they are posed.
    pub fn posed_bounds(&self) -> Bounds {
        self.visible().map(|(object, rig)| object.posed_bounds(rig)).fold(Bounds::EMPTY, Bounds::union)
    }

    /// Enough points of the posed objects, in the world, to frame them by.
    pub fn outline(&self) -> Vec<Vec3> {
        let mut points = Vec::new();
        for (object, rig) in self.visible() {
            let posed = (!object.pose.is_rest()).then(|| rig.posed(&object.pose));
            let world_from_model = object.world_from_model();
            let positions = posed.as_ref().map_or(&rig.mesh.positions, |posed| &posed.positions);
            let some = rig.mesh.triangles.iter().step_by(rig.mesh.triangles.len() / 20_000 + 1).flatten();
            let dots = positions.iter().filter(|_| rig.mesh.is_cloud()).step_by(positions.len() / 60_000 + 1);
            let particles = object
                .emitter(rig)
                .map(|emitter| emitter.reach(rig.bounds()))
                .filter(|reach| *reach != rig.bounds());
            let all = some
                .map(|&vertex| positions[vertex as usize])
                .chain(dots.copied())
                .chain(particles.into_iter().flat_map(Bounds::corners));
            points.extend(all.map(|point| world_from_model.transform_point3(point)));
        }
        points
    }

    /// The mesh of the object at `index`, as it is posed and placed.
    pub fn world_mesh(&self, index: usize) -> Mesh {
        let (object, rig) = (&self.scene.objects[index], &self.rigs[index]);
        let mut posed = rig.posed(&object.pose);
        posed.transform(object.world_from_model());
        let Vertices { positions, normals } = posed;
        Mesh { positions, normals, ..Mesh::clone(&rig.mesh) }
    }

    /// The box at rest, which is known without deforming anything.
    pub fn rest_bounds(&self) -> Bounds {
        self.visible()
            .map(|(object, rig)| rig.bounds().transformed(object.world_from_model()))
            .fold(Bounds::EMPTY, Bounds::union)
    }

    /// A sentence for each limb that is fused to the body, or has another flaw.
    pub fn bridge_warnings(&self) -> impl Iterator<Item = String> {
        self.objects().flat_map(|(object, rig)| {
            // With its feet in one base, every limb between them is joined to itself the long way round.
            let is_on_base = |flaw: &&Flaw| {
                matches!(flaw.kind, FlawKind::Fused(_)) && rig.limbs.iter().any(|limb| limb.is_fixed)
            };
            let based = rig
                .flaws
                .iter()
                .find(is_on_base)
                .map(|_| "the feet are fused to the base, and will stretch if they leave it".into());
            let others = rig.flaws.iter().filter(move |flaw| !is_on_base(flaw));
            based.into_iter().chain(others.map(move |flaw| {
                let what = match &flaw.kind {
                    FlawKind::Fused(points) => {
                        let place = rig.mesh.bounds_of(points).center().as_dvec3() + object.origin();
                        format!("is fused to the body near {place:.3}; it will stretch there")
                    }
                    FlawKind::Outside => "runs mostly through the air; move its joints into the mesh".into(),
                    FlawKind::Adrift | FlawKind::Skinless => "moves no part of the mesh".into(),
                };
                format!("limb {:?} {what}", object.limb_name(flaw.limb))
            }))
        })
    }

    /// The rigs at hand, each with the object that it was made for.
    fn known(&self) -> impl Iterator<Item = (&Object, &Arc<Rig>)> {
        self.objects().chain(self.stored.iter().map(|(object, rig)| (&**object, rig)))
    }

    fn make_rig(&self, object: &Object) -> Result<Rig> {
        let is_omitted = |name: &str| object.omitted.contains(name);
        if let Some((_, rig)) = self.known().find(|(other, _)| binds_alike(other, object)) {
            return Ok(rig.without(is_omitted));
        }
        let known = self.objects().find(|(other, _)| other.shape == object.shape && object.takes_limbs());
        let mut rig = match (&object.shape, known) {
            (Shape::Model(model), _) => model.rig.bare(),
            (_, Some((_, rig))) => rig.bare(),
            (Shape::Plant(recipe), None) => plant::grow(recipe)?.rig,
            (Shape::Fractal(recipe), None) => fractal::build(recipe)?,
        };
        if let Some(own) = object.own_rig() {
            rig = own.bind(&rig, &object.skeleton)?;
        } else if is_bound(object) {
            rig = rig.without(|name| object.omitted.deleted.contains(name));
            // Deleting all that a limb moves is no mistake, so it is not refused.
            rig = match rig.leaves_out_parts() {
                true => rig.bind_as_stored(&object.skeleton)?,
                false => rig.bind(&object.skeleton)?,
            };
        }
        Ok(if object.omitted.is_empty() && !rig.leaves_out_parts() { rig } else { rig.without(is_omitted) })
    }

    fn rig_for(&self, object: &Object) -> Option<Arc<Rig>> {
        let is_bare = object.skeleton.limbs.is_empty() && !object.has_own_rig();
        if let Some(model) = object.model().filter(|_| is_bare && object.omitted.is_empty()) {
            return Some(model.rig.clone());
        }
        let found =
            self.known().find(|(other, _)| binds_alike(other, object) && other.omitted == object.omitted);
        found.map(|(_, rig)| rig.clone())
    }
}

fn is_bound(object: &Object) -> bool {
    object.takes_limbs() && !object.skeleton.limbs.is_empty() && !object.has_own_rig()
}

/// Whether one rig's bones and skin serve both.
fn binds_alike(a: &Object, b: &Object) -> bool {
    a.shape == b.shape && a.skeleton == b.skeleton && (a.omitted.deleted == b.omitted.deleted || !is_bound(a))
}

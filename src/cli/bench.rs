//! `withy bench`: wall-clock timings, each around work that has really finished.

use super::{print, tell};
use crate::Result;
use crate::error::bail;
use crate::format::{self, pose_file};
use crate::mesh::median;
use crate::render::{Backdrop, Device, Gpu, GpuDeformer, Look, Quality, Renderer, raster};
use crate::rig::{Deformer, Grasp, Influence, Pose, Rig, Rules, find_limbs};
use crate::scene::{Animation, Camera, Object, Stage, View};
use glam::{Vec2, Vec3};
use serde_json::{Value, json};
use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

const RUNS: usize = 20;

pub fn run(model: &Path, pose: &Path, device: Device) -> Result<()> {
    let (load_ms, loaded) = repeated(3, |_| format::load(model))?;
    let stage = pose_file::load(&Stage::of(loaded)?, 0, pose)?;
    let (object, rig) = (&stage.scene().objects[0], stage.rig(0));
    if object.has_own_rig() {
        bail!("{} has no limbs to bind; leave it out to time the model's own rig", pose.display());
    }
    if object.pose == Pose::default() {
        bail!("{} moves nothing, so there is no pose to time", pose.display());
    }
    // A new rig has no welding, adjacency or hierarchy yet, so each run pays for them.
    let (bind_ms, _) = repeated(9, |_| Rig::new(rig.mesh.clone()).bind(&object.skeleton))?;

    let (rebind_ms, _) = repeated(5, |_| Ok(Arc::new(rig.bind(&object.skeleton)?).posed(&object.pose)))?;

    let found_and_bound = |_| {
        let bare = Rig::new(rig.mesh.clone());
        bare.bind(&find_limbs(bare.surface(), &object.hints())?)
    };
    let auto_rig_ms = repeated(3, found_and_bound).ok().map(|(milliseconds, _)| milliseconds);
    let drag_ms = drag_times(object, rig)?;

    let mut view = View { camera: Camera::default(), size: Vec2::new(1280.0, 720.0) };
    view.camera.frame(&stage.outline(), view.size.x / view.size.y);
    let (pick_ms, _) = repeated(200, |run| {
        let aim = rig.mesh.positions[rig.mesh.triangles[run * rig.mesh.triangles.len() / 200][0] as usize];
        let place = view.project(object.world_from_model().transform_point3(aim)).unwrap_or_default();
        let ray = view.ray(place, stage.rest_bounds()).transformed(object.world_from_model().inverse());
        Ok(rig.surface().bvh.cast(&rig.mesh.positions, ray))
    })?;

    // Each run is a new pose, further on the way from rest to the file's.
    let mut way = Animation::default();
    way.set_key(0.0, &Pose::default());
    way.set_key(RUNS as f32, &object.pose);
    let poses: Vec<Pose> = (1..=RUNS).filter_map(|run| way.sample(run as f32)).collect();
    let mut deformer = Deformer::new(rig.clone());
    let (pose_cpu_ms, _) = repeated(RUNS, |run| Ok(deformer.set_pose(&poses[run]).positions[0]))?;
    let orbited = |run: usize| View { camera: Camera { azimuth: 6.0 * run as f32, ..view.camera }, ..view };
    let (frame_cpu_ms, _) = repeated(RUNS, |run| Ok(raster::draw(&stage, &orbited(run), Backdrop::Light)))?;

    let mut report = json!({
        "adapter": null, "pose_gpu_ms": null, "frame_gpu_ms": null, "frame_ms": frame_cpu_ms,
        "triangles": rig.mesh.triangles.len(), "posed_vertices": stale_vertices(rig, &object.pose).count(),
        "load_ms": load_ms, "bind_ms": bind_ms, "rebind_ms": rebind_ms,
        "auto_rig_ms": auto_rig_ms, "drag_ms": drag_ms.map(|times| times[0]), "slowest_drag_ms": drag_ms.map(|times| times[1]),
        "pick_ms": pick_ms, "pose_cpu_ms": pose_cpu_ms, "frame_cpu_ms": frame_cpu_ms,
    });
    match (device != Device::Cpu).then(Gpu::new) {
        Some(Ok(gpu)) => {
            on_adapter(&gpu, &stage, &poses, orbited, &mut report)?;
            // The frame that the window would draw.
            if device == Device::Gpu || !raster::is_sooner(&gpu, &stage) {
                report["frame_ms"] = report["frame_gpu_ms"].clone();
            }
        }
        Some(Err(error)) if device == Device::Gpu => return Err(error),
        Some(Err(_)) => tell("no graphics adapter was found, so frame_ms is the CPU rasterizer's"),
        None => {}
    }
    print(format_args!("{report:#}"));
    Ok(())
}

pub fn run_own_clip(model: &Path) -> Result<()> {
    let (load_ms, loaded) = repeated(3, |_| format::load(model))?;
    let object = Object::from(loaded).showing(Some(0));
    if object.duration() == 0.0 {
        bail!("{} has no clip of its own to time; give it a pose file", model.display());
    }
    let (bind_ms, stage) = repeated(5, |_| Stage::of(object.clone()))?;
    let mut deformer = Deformer::new(stage.rig(0).clone());
    let (clip_frame_ms, _) = repeated(RUNS, |run| {
        Ok(deformer.set_pose(&object.pose_at(object.duration() * run as f32 / RUNS as f32)).positions[0])
    })?;
    let triangles = stage.rig(0).mesh.triangles.len();
    let report = json!({ "triangles": triangles, "load_ms": load_ms, "bind_ms": bind_ms, "clip_frame_ms": clip_frame_ms });
    print(format_args!("{report:#}"));
    Ok(())
}

/// The median time to solve one move of a drag, over the root and each limb's tip going round a circle; and
/// the median of the drag in which that is longest. None for what is not posed as a puppet.
fn drag_times(object: &Object, rig: &Rig) -> Result<Option<[f64; 2]>> {
    let puppet = object.puppet(rig);
    let tips = rig.limbs.iter().map(|limb| Grasp::Joint(limb.id, limb.bones.len()));
    let grasps = tips.chain([Grasp::Root]).filter(|_| object.takes_limbs());
    let mut times = Vec::new();
    for mut tug in grasps.filter_map(|grasp| puppet.grasp(&object.pose, grasp, Rules::default(), &[])) {
        let origin = tug.origin();
        let (milliseconds, _) = repeated(2 * RUNS, |run| {
            let (sin, cos) = (run as f32 * std::f32::consts::PI / RUNS as f32).sin_cos();
            Ok(tug.to(&puppet, origin + Vec3::new(sin, cos - 1.0, sin) * 0.1 * rig.bounds().size()))
        })?;
        times.push(milliseconds);
    }
    times.sort_by(f64::total_cmp);
    Ok(times.last().map(|&slowest| [times[times.len() / 2], slowest]))
}

fn on_adapter(
    gpu: &Gpu,
    stage: &Stage,
    poses: &[Pose],
    orbited: impl Fn(usize) -> View,
    report: &mut Value,
) -> Result<()> {
    let (rig, mut renderer) = (stage.rig(0), Renderer::new(gpu));
    let mut deformer = GpuDeformer::new(gpu, Arc::clone(rig))?;
    let (pose_ms, _) = repeated(RUNS, |run| deformer.set_pose(&poses[run]).and_then(|_| gpu.finish()))?;
    let (frame_ms, _) = repeated(RUNS, |run| {
        renderer.draw(stage, &orbited(run), &Look::new(Quality::Plain)).map(drop).and_then(|()| gpu.finish())
    })?;

    // A vertex's influences are read, and its position and normal are read and written. A copy moves as many bytes.
    let bytes_of = |vertex: usize| {
        size_of::<u32>() + size_of_val(rig.skin.influences_of(vertex)) + 2 * size_of::<[f32; 6]>()
    };
    let bytes = rig.stale(&Pose::default(), &poses[0]).vertices.map(bytes_of).sum::<usize>().max(8);
    let [from, to] = [(); 2]
        .map(|()| gpu.blank_buffer((bytes as u64 / 2).next_multiple_of(4), wgpu::BufferUsages::COPY_SRC));
    let (copy_ms, _) = repeated(RUNS, |_| {
        gpu.submit(|encoder| encoder.copy_buffer_to_buffer(&from, 0, &to, 0, None));
        gpu.finish()
    })?;
    let rate = |milliseconds: f64| (bytes as f64 / milliseconds / 1e4).round() / 100.0;
    (report["adapter"], report["pose_gpu_ms"], report["frame_gpu_ms"]) =
        (gpu.name().into(), pose_ms.into(), frame_ms.into());
    (report["deform_gb_per_s"], report["copy_gb_per_s"]) = (rate(pose_ms).into(), rate(copy_ms).into());
    Ok(())
}

/// The vertices that have to be deformed to go from rest to `pose`.
fn stale_vertices(rig: &Rig, pose: &Pose) -> impl Iterator<Item = usize> {
    let stale = rig.stale(&Pose::default(), pose);
    let is_stale = move |influence: &Influence| stale.bones.contains(&(influence.bone() as usize));
    stale.vertices.filter(move |&vertex| rig.skin.influences_of(vertex).iter().any(&is_stale))
}

/// The median time of `runs` runs in milliseconds, and the last result.
fn repeated<T>(runs: usize, mut work: impl FnMut(usize) -> Result<T>) -> Result<(f64, T)> {
    let mut times = Vec::new();
    loop {
        let start = Instant::now();
        let result = black_box(work(times.len())?);
        times.push(start.elapsed().as_secs_f32());
        if times.len() >= runs {
            return Ok(((f64::from(median(times).unwrap_or(0.0)) * 1e7).round() / 1e4, result));
        }
    }
}

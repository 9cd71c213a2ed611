// What every drawing shader knows of the frame; it is put before each of them.
// Positions are in stage space: the world, centred on the scene and scaled so that its size is 1.

struct Frame {
    clip_from_stage: mat4x4f,
    stage_from_clip: mat4x4f,
    shadow_from_stage: mat4x4f,
    // w is 1 for a point, 0 for the direction of a parallel view.
    eye: vec4f,
    to_sun: vec3f,
    ground_height: f32,
    to_headlight: vec3f,
    grid_step: f32,
    sun: vec3f,
    headlight: f32,
    sky: vec3f,
    // How far from a point other surfaces still hide the sky from it.
    occlusion_radius: f32,
    bounce: vec3f,
    // The width that the shadow map covers, and (below) its depth.
    shadow_width: f32,
    // Gamma-encoded; alpha is 0 for a clear background.
    backdrop: vec4f,
    backdrop_top: vec4f,
    grid_origin: vec2f,
    size: vec2f,
    shadow_depth: f32,
}

@group(0) @binding(0) var<uniform> frame: Frame;

fn to_viewer(position: vec3f) -> vec3f {
    return normalize(frame.eye.xyz - position * frame.eye.w);
}

fn encoded(linear: vec3f) -> vec3f {
    return select(1.055 * pow(linear, vec3f(1.0 / 2.4)) - 0.055, linear * 12.92, linear <= vec3f(0.0031308));
}

fn decoded(srgb: vec3f) -> vec3f {
    return select(pow((srgb + 0.055) / 1.055, vec3f(2.4)), srgb / 12.92, srgb <= vec3f(0.04045));
}

fn unproject(pixel: vec2f, depth: f32) -> vec3f {
    let position = frame.stage_from_clip * vec4f((pixel / frame.size * 2.0 - 1.0) * vec2f(1, -1), depth, 1);
    return position.xyz / position.w;
}

// Where the line of sight through a pixel meets the ground from above; w is 0 if it does not.
fn ground_at(pixel: vec2f) -> vec4f {
    let start = unproject(pixel, select(0.5, 0.02, frame.eye.w > 0.0));
    let direction = -to_viewer(start);
    let meets = direction.y < -1e-3 && (frame.eye.w == 0.0 || frame.eye.y > frame.ground_height);
    return vec4f(start + direction * (frame.ground_height - start.y) / min(direction.y, -1e-3), f32(meets));
}

@vertex
fn whole_screen(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0, 1);
}

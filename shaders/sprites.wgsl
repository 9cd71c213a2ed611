// Particles, as discs that face the viewer and are drawn out along their paths.

struct Object {
    stage_from_model: mat4x4f,
    // As in the emitter.
    streak: f32,
    glow: f32,
}

@group(1) @binding(0) var<uniform> object: Object;

// Solid ones hide each other; the others blend.
override solid: bool;

struct Sprite {
    @builtin(position) pixel: vec4f,
    @location(0) within: vec2f,
    @location(1) color: vec4f,
}

// The position comes with the seconds since it held, and the velocity with the radius.
@vertex
fn sprite(@builtin(vertex_index) corner: u32, @location(0) position: vec4f, @location(1) velocity: vec4f, @location(2) color: vec4f) -> Sprite {
    let center = (object.stage_from_model * vec4f(position.xyz + velocity.xyz * position.w, 1)).xyz;
    let radius = velocity.w * length(object.stage_from_model[0].xyz);
    let path = (object.stage_from_model * vec4f(velocity.xyz, 0)).xyz * object.streak;
    let to_eye = to_viewer(center);
    let across = normalize(cross(path + vec3f(1e-7, 2e-7, 0), to_eye));
    let along = cross(to_eye, across);
    let within = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 2.0 - 1.0;
    let offset = across * (within.x * radius) + along * (within.y * (radius + dot(path, along)));
    return Sprite(frame.clip_from_stage * vec4f(center + offset, 1), within, color);
}

@fragment
fn disc(sprite: Sprite) -> @location(0) vec4f {
    let inside = saturate(1.0 - dot(sprite.within, sprite.within));
    if solid {
        if inside == 0.0 {
            discard;
        }
        return vec4f(sprite.color.rgb, 1);
    }
    return vec4f(sprite.color.rgb, 1.0 - object.glow) * (sprite.color.a * inside * inside);
}

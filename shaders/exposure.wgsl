// How much of the sky and of the sun each pixel sees: ambient occlusion and soft shadows.
// Both take a few samples in a pattern that turns from pixel to pixel, and share one blur.

@group(1) @binding(0) var depths: texture_2d<f32>;
@group(1) @binding(1) var normals: texture_2d<f32>;
// The shadow map, or for `blur` the noisy result.
@group(1) @binding(2) var source: texture_2d<f32>;

const GOLDEN_ANGLE = 2.39996323;
const SKY_SAMPLES = 14;
const BLOCKER_SAMPLES = 8;
const SUN_SAMPLES = 10;
// The tangent of the sun's radius: far larger than life, as a studio lamp is.
const SUN_SIZE = 0.06;

fn clamped(pixel: vec2f) -> vec2u {
    return vec2u(clamp(pixel, vec2f(), frame.size - 1.0));
}

// What is seen at a pixel; w is 0 for the sky, 1 for the ground and 2 for a mesh.
fn position_at(pixel: vec2f) -> vec4f {
    let center = vec2f(clamped(pixel)) + 0.5;
    let depth = textureLoad(depths, vec2u(center), 0).r;
    if depth > 0.0 {
        return vec4f(unproject(center, depth), 2);
    }
    return ground_at(center);
}

// Point `nth` of `count` spread evenly over the unit disc.
fn disc(nth: i32, count: i32, phase: f32) -> vec2f {
    let angle = f32(nth) * GOLDEN_ANGLE + phase * 6.2831853;
    return vec2f(cos(angle), sin(angle)) * sqrt((f32(nth) + fract(phase * 4.0 + 0.1)) / f32(count));
}

fn pixel_width(position: vec3f) -> f32 {
    let up = vec3f(frame.clip_from_stage[0].y, frame.clip_from_stage[1].y, frame.clip_from_stage[2].y);
    return 2.0 * (frame.clip_from_stage * vec4f(position, 1)).w / (length(up) * frame.size.y);
}

fn sky_seen(pixel: vec2f, position: vec3f, normal: vec3f, phase: f32) -> f32 {
    let reach = frame.occlusion_radius / pixel_width(position);
    var hidden = 0.0;
    for (var nth = 0; nth < SKY_SAMPLES; nth++) {
        // Samples crowd toward the middle, so that small creases show as well as large hollows.
        let offset = disc(nth, SKY_SAMPLES, phase);
        let other = position_at(pixel + offset * (length(offset) * reach + 2.0));
        let toward = other.xyz - position;
        let distance = length(toward) + 1e-9;
        hidden += min(other.w, 1.0) * saturate(dot(normal, toward) / distance - 0.1) * (1.0 - smoothstep(0.6, 2.0, distance / frame.occlusion_radius));
    }
    return saturate(1.0 - 2.1 * hidden / f32(SKY_SAMPLES));
}

// How far toward the sun a caster is, at an offset across the sun's rays; below 0 if there is none.
fn caster_height(place: vec3f, offset: vec2f) -> f32 {
    let uv = (place.xy + 2.0 * offset / frame.shadow_width) * vec2f(0.5, -0.5) + 0.5;
    let depth = textureLoad(source, vec2u(clamp(uv, vec2f(), vec2f(0.9999)) * vec2f(textureDimensions(source))), 0).r;
    return select(-1.0, (depth - place.z) * frame.shadow_depth, depth > 0.0 && all(uv == saturate(uv)));
}

fn sun_seen(position: vec3f, normal: vec3f, phase: f32) -> f32 {
    let texel = frame.shadow_width / f32(textureDimensions(source).x);
    let place = (frame.shadow_from_stage * vec4f(position + normal * 2.0 * texel, 1)).xyz;
    let facing = select(clamp(dot(normal, frame.to_sun), 0.2, 1.0), 0.7, dot(normal, normal) == 0.0);
    let slope = sqrt(1.0 - facing * facing) / facing;
    var heights = 0.0;
    var casters = 0.0;
    for (var nth = 0; nth < BLOCKER_SAMPLES; nth++) {
        let offset = disc(nth, BLOCKER_SAMPLES, phase) * SUN_SIZE * 0.3 * f32(nth) / f32(BLOCKER_SAMPLES - 1);
        let height = caster_height(place, offset);
        let casts = f32(height > texel + slope * length(offset));
        heights += casts * height;
        casters += casts;
    }
    let penumbra = clamp(SUN_SIZE * heights / max(casters, 1.0), 1.5 * texel, SUN_SIZE * 0.3);
    var lit = 0.0;
    for (var nth = 0; nth < SUN_SAMPLES; nth++) {
        let offset = disc(nth, SUN_SAMPLES, phase) * penumbra;
        lit += f32(caster_height(place, offset) <= texel + slope * length(offset));
    }
    return lit / f32(SUN_SAMPLES);
}

@fragment
fn measure(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let seen = position_at(pixel.xy);
    if seen.w == 0.0 || length(seen.xyz) > 3.0 {
        return vec4f(1);
    }
    let stored = textureLoad(normals, vec2u(pixel.xy), 0);
    let normal = select(vec3f(0, 1, 0), normalize(stored.xyz - 0.5), seen.w > 1.0);
    let is_sheet = seen.w > 1.0 && stored.a == 0.0;
    let cell = vec2u(pixel.xy) % 4u;
    let phase = f32((cell.x * 4u + cell.y) * 7u % 16u) / 16.0;
    let sky = sky_seen(pixel.xy, seen.xyz, normal, phase);
    return vec4f(select(sky, 0.45 + 0.55 * sky, is_sheet), sun_seen(seen.xyz, select(normal, vec3f(), is_sheet), phase), 0, 1);
}

// Averages one whole repeat of the pattern, but not across an edge.
@fragment
fn blur(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let here = position_at(pixel.xy);
    let tolerance = 14.0 * pixel_width(here.xyz);
    var sum = vec3f();
    for (var nth = 0; nth < 16; nth++) {
        let other = pixel.xy + vec2f(f32(nth % 4 - 2), f32(nth / 4 - 2));
        let depth = textureLoad(depths, clamped(other), 0).r;
        let alike = select(here.w < 2.0, here.w == 2.0 && distance(unproject(other, depth), here.xyz) <= tolerance, depth > 0.0);
        sum += f32(alike || nth == 10) * vec3f(textureLoad(source, clamped(other), 0).rg, 1);
    }
    return vec4f(sum.xy / sum.z, 0, 1);
}

// Meshes. `plain` is the twin of src/render/raster.rs.

struct Material {
    color: vec4f,
    roughness: f32,
    translucency: f32,
    metallic: f32,
}

struct Object {
    stage_from_model: mat4x4f,
}

// For each pixel: how much of the sky, and of the sun, it sees.
@group(0) @binding(1) var exposure: texture_2d<f32>;
@group(1) @binding(0) var<uniform> object: Object;
@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var base_color: texture_2d<f32>;
@group(2) @binding(2) var smooth_sampler: sampler;
@group(2) @binding(3) var normal_map: texture_2d<f32>;
@group(2) @binding(4) var finish_map: texture_2d<f32>;

override colored: bool;
override textured: bool;
override cutout: bool;
override tinted: bool;
override sheet: bool;
override detailed: bool;
override unlit: bool;
override mipmapped: bool;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    // x is the weight, y marks the region, z marks what is rigid and w a bridge.
    @location(4) tint: vec4f,
}

struct Fragment {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec3f,
}

fn placed(vertex: Vertex, clip_from_stage: mat4x4f) -> Fragment {
    let position = object.stage_from_model * vec4f(vertex.position, 1);
    var color = vec3f(1);
    if colored {
        color = decoded(vertex.color.rgb);
    }
    if tinted {
        let weight = vertex.tint.x;
        var tint = mix(mix(vec3f(0.1, 0.35, 0.95), vec3f(0.95, 0.75, 0.2), saturate(2.0 * weight)), vec3f(1.0, 0.25, 0.05), saturate(2.0 * weight - 1.0));
        tint = mix(mix(tint, vec3f(0.45, 0.2, 0.8), vertex.tint.z), vec3f(1.0, 0.0, 0.35), vertex.tint.w);
        color = mix(color, tint / max(material.color.rgb, vec3f(0.05)), 0.7 * max(vertex.tint.y, max(vertex.tint.z, vertex.tint.w)));
    }
    let normal = (object.stage_from_model * vec4f(vertex.normal, 0)).xyz;
    return Fragment(clip_from_stage * position, position.xyz, normal, select(vec2f(), vertex.uv, textured || detailed), color);
}

@vertex
fn seen(vertex: Vertex) -> Fragment {
    return placed(vertex, frame.clip_from_stage);
}

@vertex
fn sunlit(vertex: Vertex) -> Fragment {
    return placed(vertex, frame.shadow_from_stage);
}

@vertex
fn lifted(vertex: Vertex) -> Fragment {
    // An edge comes a little toward the eye, so that its own faces do not hide it.
    var fragment = placed(vertex, frame.clip_from_stage);
    fragment.pixel = frame.clip_from_stage * vec4f(fragment.position + to_viewer(fragment.position) * 0.03 * frame.occlusion_radius, 1);
    return fragment;
}

fn texel(uv: vec2f) -> vec4f {
    if !textured {
        return vec4f(1);
    }
    if mipmapped {
        return textureSampleBias(base_color, smooth_sampler, uv, -0.5);
    }
    return textureSampleLevel(base_color, smooth_sampler, uv, 0.0);
}

fn albedo(fragment: Fragment) -> vec3f {
    let sampled = texel(fragment.uv);
    if cutout && sampled.a < 0.5 {
        discard;
    }
    if colored || tinted {
        return sampled.rgb * fragment.color * material.color.rgb;
    }
    return sampled.rgb * material.color.rgb;
}

// The triangle's own normal on the side that is seen, whatever its winding.
fn seen_side(fragment: Fragment) -> vec3f {
    return cross(dpdy(fragment.position) * 1e3, dpdx(fragment.position) * 1e3);
}

fn shading_normal(fragment: Fragment, side: vec3f) -> vec3f {
    let normal = normalize(fragment.normal);
    return select(normal, -normal, !sheet && dot(normal, side) < 0.0);
}

fn sky_light(normal: vec3f) -> vec3f {
    return mix(frame.bounce, frame.sky, 0.5 + 0.5 * normal.y) + frame.headlight * max(dot(normal, frame.to_headlight), 0.0);
}

@fragment
fn plain(fragment: Fragment) -> @location(0) vec4f {
    let normal = shading_normal(fragment, seen_side(fragment));
    let light = sky_light(normal) + frame.sun * max(dot(normal, frame.to_sun), 0.0);
    return vec4f(encoded(saturate(albedo(fragment) * select(light, vec3f(1), unlit))), 1);
}

@fragment
fn shadow(fragment: Fragment) {
    _ = albedo(fragment);
}

// The normal for the exposure pass; alpha is 0 on a sheet.
@fragment
fn normals(fragment: Fragment) -> @location(0) vec4f {
    let normal = shading_normal(fragment, seen_side(fragment));
    _ = albedo(fragment);
    return vec4f(0.5 + 0.5 * normal, f32(!sheet));
}

@fragment
fn wire(fragment: Fragment) -> @location(0) vec4f {
    return vec4f(0.02, 0.03, 0.05, 0.45);
}

// Clear where it faces the eye, and denser toward its outline.
@fragment
fn xray(fragment: Fragment) -> @location(0) vec4f {
    let slant = 1.0 - abs(dot(normalize(fragment.normal), to_viewer(fragment.position)));
    return vec4f(encoded(albedo(fragment) * vec3f(0.45, 0.6, 0.95)), 1) * (0.13 + 0.5 * slant * slant);
}

// The tangents come from how position and UV change across the pixel, so they are right in any pose.
fn mapped_normal(fragment: Fragment, normal: vec3f) -> vec3f {
    let stored = textureSample(normal_map, smooth_sampler, fragment.uv).xyz * 2.0 - 1.0;
    let across = cross(dpdy(fragment.position) * 1e3, normal);
    let down = cross(normal, dpdx(fragment.position) * 1e3);
    let hand = sign(dot(across, dpdx(fragment.position)));
    let u = across * dpdx(fragment.uv.x) + down * dpdy(fragment.uv.x);
    let v = across * dpdx(fragment.uv.y) + down * dpdy(fragment.uv.y);
    let slope = u * inverseSqrt(dot(u, u) + 1e-30) * stored.x - v * inverseSqrt(dot(v, v) + 1e-30) * stored.y;
    return normalize(hand * slope + normal * max(stored.z, 0.05));
}

// The GGX lobe with Schlick's Fresnel term, times the cosine. `mirrored` is what comes back head-on.
fn highlight(normal: vec3f, to_light: vec3f, to_eye: vec3f, roughness: f32, mirrored: vec3f) -> vec3f {
    let half = normalize(to_light + to_eye);
    let width = pow(max(roughness, 0.2), 4.0);
    let spread = pow(saturate(dot(normal, half)), 2.0) * (width - 1.0) + 1.0;
    let grazing = max(dot(half, to_eye), 0.3);
    return width / (4.0 * spread * spread * grazing * grazing) * mix(mirrored, vec3f(1), pow(1.0 - saturate(grazing), 5.0)) * saturate(dot(normal, to_light));
}

// Leaves colours alone up to a knee, then rolls off toward white without changing their hue.
fn tone_mapped(color: vec3f) -> vec3f {
    let peak = max(max(color.r, color.g), max(color.b, 1e-6));
    let over = max(peak - 0.7, 0.0);
    let rolled = min(peak, 0.7) + 0.3 * over / (over + 0.3);
    return mix(color * rolled / peak, vec3f(rolled), 0.15 * over / (over + 1.0));
}

@fragment
fn full(fragment: Fragment) -> @location(0) vec4f {
    let side = seen_side(fragment);
    var normal = shading_normal(fragment, side);
    var finish = vec2f(material.roughness, material.metallic);
    if detailed {
        normal = mapped_normal(fragment, normal);
        finish *= textureSample(finish_map, smooth_sampler, fragment.uv).gb;
    }
    let color = albedo(fragment);
    let to_eye = to_viewer(fragment.position);
    let open = textureLoad(exposure, vec2u(fragment.pixel.xy), 0).rg;
    if unlit {
        return vec4f(encoded(color * select(1.0, open.r, sheet)), 1);
    }
    // Light bounces about in a hollow, so a bright surface darkens less there, and keeps its hue.
    var ambient = open.r / (1.0 - 0.6 * min(color, vec3f(1)) * (1.0 - open.r));
    var direct = vec3f(max(dot(normal, frame.to_sun), 0.0));
    var facet = normal;
    if sheet {
        facet = normalize(side + 1e-12 * to_eye);
        // Even in deep shade, a leaf that faces the sky stands out from one that hangs.
        ambient *= 0.8 + 0.45 * abs(facet.y) + 0.1 * facet.y;
        let facing = dot(facet, frame.to_sun);
        let through = material.translucency * vec3f(1.5, 1.5, 0.7) * max(-facing, 0.0);
        direct = 0.2 + 0.5 * direct + 0.5 * max(facing, 0.0) + through;
    }
    let rim = (0.04 + 0.25 * (1.0 - finish.x) * pow(1.0 - saturate(dot(normal, to_eye)), 4.0)) * (1.0 - finish.x) * f32(!sheet);
    let reflected = mix(reflect(-to_eye, normal), normal, finish.x * finish.x);
    // A metal shows its surroundings, so they need a horizon to show.
    let surroundings = sky_light(reflected) * mix(1.0, 1.4 + 0.9 * smoothstep(-0.1 - finish.x, 0.1 + finish.x, reflected.y), finish.y);
    let gloss = frame.sun * highlight(facet, frame.to_sun, to_eye, finish.x, mix(vec3f(0.04), color, finish.y)) * open.g
        + mix(vec3f(rim), color, finish.y) * surroundings * open.r;
    return vec4f(encoded(tone_mapped(color * (1.0 - finish.y) * (sky_light(normal) * ambient + frame.sun * direct * open.g) + gloss)), 1);
}

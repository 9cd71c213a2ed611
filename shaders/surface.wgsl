// Meshes. `plain` is the twin of src/render/raster.

// The rows of a map's transform. `u.w` is 1 if it starts from the second UVs.
struct Mapping {
    u: vec4f,
    v: vec4f,
}

struct Material {
    color: vec4f,
    emission: vec3f,
    // Where alpha is at least this, the surface is solid.
    cutoff: f32,
    roughness: f32,
    translucency: f32,
    metallic: f32,
    normal_strength: f32,
    occlusion_strength: f32,
    @align(16) mappings: array<Mapping, 6>,
}

const COLOR = 0;
const NORMAL = 1;
const FINISH = 2;
const OPACITY = 3;
const EMISSION = 4;
const OCCLUSION = 5;

struct Object {
    stage_from_model: mat4x4f,
}

// For each pixel: how much of the sky, and of the sun, it sees.
@group(0) @binding(1) var exposure: texture_2d<f32>;
@group(1) @binding(0) var<uniform> object: Object;
@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var color_map: texture_2d<f32>;
@group(2) @binding(2) var color_sampler: sampler;
@group(2) @binding(3) var normal_map: texture_2d<f32>;
@group(2) @binding(4) var normal_sampler: sampler;
@group(2) @binding(5) var finish_map: texture_2d<f32>;
@group(2) @binding(6) var finish_sampler: sampler;
@group(2) @binding(7) var opacity_map: texture_2d<f32>;
@group(2) @binding(8) var opacity_sampler: sampler;
@group(2) @binding(9) var emission_map: texture_2d<f32>;
@group(2) @binding(10) var emission_sampler: sampler;
@group(2) @binding(11) var occlusion_map: texture_2d<f32>;
@group(2) @binding(12) var occlusion_sampler: sampler;

override colored: bool;
override textured: bool;
override cutout: bool;
// What is drawn is the rest of a blended surface, whose solid places came with the opaque ones.
override blended: bool;
// A map has a transform, or the second UVs.
override remapped: bool;
// It has a map of opacity, emission or occlusion.
override layered: bool;
override glows: bool;
override tinted: bool;
override sheet: bool;
override detailed: bool;
override unlit: bool;
override mipmapped: bool;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    // The first set, and the second if the mesh has one.
    @location(2) uvs: vec4f,
    @location(3) color: vec4f,
    // x is the weight, y marks the region, z marks what is rigid and w a bridge.
    @location(4) tint: vec4f,
}

struct Fragment {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uvs: vec4f,
    @location(3) color: vec4f,
    // Multiplied by its alpha.
    @location(4) tint: vec4f,
}

fn placed(vertex: Vertex, clip_from_stage: mat4x4f) -> Fragment {
    let position = object.stage_from_model * vec4f(vertex.position, 1);
    var color = vec3f(1);
    if colored {
        color = decoded(vertex.color.rgb);
    }
    var wash = vec4f();
    if tinted {
        let weight = vertex.tint.x;
        var tint = mix(mix(vec3f(0.1, 0.35, 0.95), vec3f(0.95, 0.75, 0.2), saturate(2.0 * weight)), vec3f(1.0, 0.25, 0.05), saturate(2.0 * weight - 1.0));
        tint = mix(mix(tint, vec3f(0.45, 0.2, 0.8), vertex.tint.z), vec3f(1.0, 0.0, 0.35), vertex.tint.w);
        wash = vec4f(tint, 1) * 0.7 * max(vertex.tint.y, max(vertex.tint.z, vertex.tint.w));
    }
    let normal = (object.stage_from_model * vec4f(vertex.normal, 0)).xyz;
    let uvs = select(vec4f(), vertex.uvs, textured || detailed || layered);
    return Fragment(clip_from_stage * position, position.xyz, normal, uvs, vec4f(color, select(1.0, vertex.color.a, colored)), wash);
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

fn place_in_map(fragment: Fragment, map: i32) -> vec2f {
    if !remapped {
        return fragment.uvs.xy;
    }
    let mapping = material.mappings[map];
    let uv = vec3f(mix(fragment.uvs.xy, fragment.uvs.zw, mapping.u.w), 1);
    return vec2f(dot(mapping.u.xyz, uv), dot(mapping.v.xyz, uv));
}

fn texel(image: texture_2d<f32>, reader: sampler, place: vec2f) -> vec4f {
    if mipmapped {
        return textureSampleBias(image, reader, place, -0.5);
    }
    return textureSampleLevel(image, reader, place, 0.0);
}

// The colour, and how much of what is behind it covers.
fn albedo(fragment: Fragment) -> vec4f {
    var color = material.color;
    if textured {
        color *= texel(color_map, color_sampler, place_in_map(fragment, COLOR));
    }
    if layered {
        color.a *= texel(opacity_map, opacity_sampler, place_in_map(fragment, OPACITY)).a;
    }
    if colored {
        color *= fragment.color;
    }
    if tinted {
        color = vec4f(color.rgb * (1.0 - fragment.tint.a) + fragment.tint.rgb, color.a);
    }
    if (cutout && color.a < material.cutoff) || (blended && color.a >= material.cutoff) {
        discard;
    }
    return vec4f(color.rgb, select(1.0, color.a, blended));
}

fn emission(fragment: Fragment) -> vec3f {
    if !glows {
        return vec3f();
    }
    if layered {
        return material.emission * texel(emission_map, emission_sampler, place_in_map(fragment, EMISSION)).rgb;
    }
    return material.emission;
}

// The share of the sky's light that the occlusion map lets arrive.
fn openness(fragment: Fragment) -> f32 {
    if layered {
        return mix(1.0, texel(occlusion_map, occlusion_sampler, place_in_map(fragment, OCCLUSION)).r, material.occlusion_strength);
    }
    return 1.0;
}

// As the target holds it: gamma-encoded, and multiplied by its alpha.
fn stored(linear: vec3f, alpha: f32) -> vec4f {
    return vec4f(encoded(linear), 1) * alpha;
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
    let light = sky_light(normal) * openness(fragment) + frame.sun * max(dot(normal, frame.to_sun), 0.0);
    let glow = emission(fragment);
    let color = albedo(fragment);
    return stored(saturate(select(color.rgb * light + glow, color.rgb, unlit)), color.a);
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
    return vec4f(encoded(albedo(fragment).rgb * vec3f(0.45, 0.6, 0.95)), 1) * (0.13 + 0.5 * slant * slant);
}

// The tangents come from how position and UV change across the pixel, so they are right in any pose.
fn mapped_normal(fragment: Fragment, normal: vec3f) -> vec3f {
    let place = place_in_map(fragment, NORMAL);
    let tilted = textureSample(normal_map, normal_sampler, place).xyz * 2.0 - 1.0;
    let across = cross(dpdy(fragment.position) * 1e3, normal);
    let down = cross(normal, dpdx(fragment.position) * 1e3);
    let hand = sign(dot(across, dpdx(fragment.position)));
    let u = across * dpdx(place.x) + down * dpdy(place.x);
    let v = across * dpdx(place.y) + down * dpdy(place.y);
    let slope = u * inverseSqrt(dot(u, u) + 1e-30) * tilted.x - v * inverseSqrt(dot(v, v) + 1e-30) * tilted.y;
    return normalize(hand * material.normal_strength * slope + normal * max(tilted.z, 0.05));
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
    // A lamp that is several times too bright burns out to white.
    return mix(color * rolled / peak, vec3f(rolled), 0.15 * over / (over + 1.0) + 0.6 * smoothstep(1.0, 6.0, over));
}

@fragment
fn full(fragment: Fragment) -> @location(0) vec4f {
    let side = seen_side(fragment);
    var normal = shading_normal(fragment, side);
    var finish = vec2f(material.roughness, material.metallic);
    if detailed {
        normal = mapped_normal(fragment, normal);
        finish *= textureSample(finish_map, finish_sampler, place_in_map(fragment, FINISH)).gb;
    }
    let glow = emission(fragment);
    var open = vec2f(openness(fragment), 1);
    let surface = albedo(fragment);
    let color = surface.rgb;
    let to_eye = to_viewer(fragment.position);
    // The exposure that was measured at a clear surface's pixel is that of what lies behind it.
    if !blended {
        open *= textureLoad(exposure, vec2u(fragment.pixel.xy), 0).rg;
    }
    if unlit {
        return stored(color * select(1.0, open.r, sheet), surface.a);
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
    let diffuse = color * (1.0 - finish.y) * (sky_light(normal) * ambient + frame.sun * direct * open.g);
    if blended {
        // Polished glass shows its highlights and its rim in full, however clear it is. A hole in a card has none.
        let polish = pow(1.0 - finish.x, 2.0) * saturate(12.0 * surface.a);
        let mirrored = polish * saturate(max(gloss.r, gloss.b) + 0.6 * pow(1.0 - saturate(dot(normal, to_eye)), 3.0));
        return stored(tone_mapped(diffuse + gloss + glow), mix(surface.a, 1.0, mirrored));
    }
    return stored(tone_mapped(diffuse + gloss + glow), 1.0);
}

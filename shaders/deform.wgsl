// The deformer. A vertex weights each of its few bones by the potential, and blends their quaternions,
// translations and scales. src/rig/deform is its twin, and explains the method.

struct Vertex {
    position: array<f32, 3>,
    normal: array<f32, 3>,
}

struct Joint {
    offset: vec3f,
    arc: f32,
    frame: vec4f,
    radius: f32,
    rounding: f32,
}

struct Bone {
    motion: u32,
    is_turned: u32,
}

struct Flesh {
    center: vec3f,
    swelling: f32,
    across: vec3f,
    radius: f32,
    inward: vec3f,
    opening: f32,
}

struct Motion {
    axes: mat3x3f,
    rotation: vec4f,
    origin: vec3f,
    place: vec3f,
    turn: vec4f,
    turn_shift: vec3f,
    curve: u32,
    flesh: Flesh,
}

struct Curve {
    scale: vec3f,
    twist: f32,
    bend: vec3f,
    rim: f32,
    rotate: vec3f,
    length: f32,
    shift: vec3f,
    first_station: u32,
    first_joint: u32,
    joint_count: u32,
    follows_line: u32,
}

struct Station {
    drift: vec4f,
    slope: vec4f,
}

struct Grabbed {
    offset: vec3f,
    vertex: u32,
    normal: vec3f,
    distance: f32,
    gradient: vec3f,
}

// Which vertices or grabbed vertices to do, and the pull that holds the latter.
struct Batch {
    pivot: vec3f,
    first: u32,
    by: vec3f,
    count: u32,
    rotation: vec3f,
    factor: f32,
    roundness: f32,
}

@group(0) @binding(0) var<uniform> batch: Batch;
@group(0) @binding(1) var<storage, read_write> posed: array<Vertex>;
@group(0) @binding(2) var<storage> shape: array<Vertex>;
// For each vertex, the word at which its influences start; and after those, the influences.
@group(0) @binding(3) var<storage> skin: array<u32>;
@group(0) @binding(4) var<storage> joints: array<Joint>;
@group(0) @binding(5) var<storage> bones: array<Bone>;
@group(0) @binding(6) var<storage> motions: array<Motion>;
@group(0) @binding(7) var<storage> curves: array<Curve>;
@group(0) @binding(8) var<storage> stations: array<Station>;
@group(0) @binding(9) var<storage, read_write> pulled: array<Vertex>;
@group(0) @binding(10) var<storage> grabbed: array<Grabbed>;

const STILL = 0u;
const STRAIGHT = 0xffffffffu;
const INFLUENCE_WORDS = 6u;
const BONE_BITS = 0x00ffffffu;
const STATIONS = 32u;
const STEP = 1e-3;
const LEAST_FORWARD = 0.1;
const CREASE_BEGINS = 0.1;
const CREASE_IS_WHOLE = 0.8;
const CREASE_SQUASH = 0.5;
const CREASE_GAP = 0.12;
const CREASE_ROUNDING = 0.25;
const CREASE_STEP = 0.01;
const PI = 3.14159265;
const NO_ROTATION = vec4f(0, 0, 0, 1);

// A pipeline is made without the parts that a pose does not use, since adapters with no real
// branching pay for them all.
override any_curve: bool = true;
override any_line: bool = true;

fn potential(distance: f32) -> f32 {
    let t = saturate(distance);
    let rest = 1.0 - t * t;
    return rest * rest * (1.0 - t * t * (4.0 / 9.0));
}

fn ramp(arc: f32, start: f32, end: f32) -> f32 {
    return potential((end - arc) / (end - start));
}

fn ramp_slope(arc: f32, start: f32, end: f32) -> f32 {
    let t = saturate((end - arc) / (end - start));
    return t * (1.0 - t * t) * (44.0 - 24.0 * t * t) / (9.0 * (end - start));
}

fn vector(components: array<f32, 3>) -> vec3f {
    return vec3f(components[0], components[1], components[2]);
}

fn outer(column: vec3f, row: vec3f) -> mat3x3f {
    return mat3x3f(column * row.x, column * row.y, column * row.z);
}

fn product(a: vec4f, b: vec4f) -> vec4f {
    return vec4f(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

fn rotated(q: vec4f, v: vec3f) -> vec3f {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

fn matrix_of(q: vec4f) -> mat3x3f {
    return mat3x3f(rotated(q, vec3f(1, 0, 0)), rotated(q, vec3f(0, 1, 0)), rotated(q, vec3f(0, 0, 1)));
}

fn tangent_of(axes: vec4f) -> vec3f {
    return rotated(axes, vec3f(0, 0, 1));
}

fn partial_rotation(rotation: vec3f, share: f32) -> vec4f {
    let angle = max(length(rotation), 1e-20);
    let half = 0.5 * share * angle;
    let circles = u32(half / PI + 0.5);
    let x = half - PI * f32(circles);
    let s = x * x;
    let sine = x * (1.0 - s * (1.0 / 6.0 - s * (1.0 / 120.0 - s * (1.0 / 5040.0 - s * (1.0 / 362880.0 - s / 39916800.0)))));
    let cosine = 1.0 - s * (0.5 - s * (1.0 / 24.0 - s * (1.0 / 720.0 - s * (1.0 / 40320.0 - s * (1.0 / 3628800.0 - s / 479001600.0)))));
    return vec4f(rotation * (sine / angle), cosine) * select(-1.0, 1.0, circles % 2u == 0u);
}

// The curved ops.

// Takes a point p to place + rotation * stretch * (p - center), the stretch being along `axes`.
struct Frame {
    center: vec3f,
    place: vec3f,
    rotation: vec4f,
    axes: vec4f,
    factors: vec3f,
}

fn frame_matrix(frame: Frame) -> mat3x3f {
    if !any_line {
        return matrix_of(frame.rotation);
    }
    let axes = matrix_of(frame.axes);
    let stretched = mat3x3f(axes[0] * frame.factors.x, axes[1] * frame.factors.y, axes[2] * frame.factors.z);
    return matrix_of(frame.rotation) * stretched * transpose(axes);
}

fn followed(frame: Frame, rotation: vec4f, shift: vec3f) -> Frame {
    return Frame(frame.center, rotated(rotation, frame.place) + shift, product(rotation, frame.rotation), frame.axes, frame.factors);
}

fn drift(curve: Curve, arc: f32) -> vec3f {
    let at = max((arc - curve.rim) / (curve.length - curve.rim), 0.0) * f32(STATIONS);
    let station = min(u32(at), STATIONS - 1u);
    let a = stations[curve.first_station + station];
    let b = stations[curve.first_station + station + 1u];
    let u = at - f32(station);
    let v = 1.0 - u;
    return ((a.drift * (1.0 + 2.0 * u) + a.slope * u) * (v * v) + (b.drift * (1.0 + 2.0 * v) - b.slope * v) * (u * u)).xyz;
}

// The section at `arc` after scale, twist and bend.
fn shaped(curve: Curve, arc: f32) -> Frame {
    if !any_line || curve.follows_line == 0u {
        return Frame(vec3f(), vec3f(), NO_ROTATION, NO_ROTATION, vec3f(1));
    }
    var at = curve.first_joint;
    while at + 2u < curve.first_joint + curve.joint_count && arc > joints[at + 1u].arc - joints[at + 1u].rounding {
        at++;
    }
    let joint = joints[at];
    let past = arc - joint.arc;
    var center = joint.offset + tangent_of(joint.frame) * past;
    var axes = joint.frame;
    if at > curve.first_joint && past < joint.rounding {
        let before = joints[at - 1u].frame;
        let u = 0.5 + 0.5 * past / joint.rounding;
        center = joint.offset + (tangent_of(joint.frame) * (u * u) - tangent_of(before) * ((1.0 - u) * (1.0 - u))) * joint.rounding;
        axes = normalize(mix(before, joint.frame, u));
    }
    let weight = ramp(arc, curve.rim, curve.length);
    let factors = mix(vec3f(1), curve.scale, weight);
    var frame = Frame(center, center * factors.z, partial_rotation(tangent_of(axes) * curve.twist, weight), axes, factors);
    if any(curve.bend != vec3f()) {
        frame.place += drift(curve, arc);
        frame.rotation = product(partial_rotation(curve.bend, weight), frame.rotation);
    }
    return frame;
}

// The paper's rotation, and its translation with the rotation correction.
fn displaced(before: Frame, curve: Curve, arc: f32) -> Frame {
    let weight = ramp(arc, curve.rim, curve.length);
    var frame = followed(before, partial_rotation(curve.rotate, weight), vec3f());
    if any_line && any(curve.shift != vec3f()) {
        frame.place += curve.shift * weight;
        let old = rotated(frame.rotation, tangent_of(frame.axes));
        let lean = curve.shift * ramp_slope(arc, curve.rim, curve.length);
        let fresh = normalize(lean + old * max(LEAST_FORWARD - dot(old, lean), 1.0));
        frame.rotation = product(normalize(vec4f(cross(old, fresh), 1.0 + dot(old, fresh))), frame.rotation);
    }
    return frame;
}

// One bone.

// What has become of a vertex: where it is, the derivative of that, and how it has turned.
struct Carried {
    position: vec3f,
    axes: mat3x3f,
    rotation: vec4f,
}

struct Influence {
    bone: u32,
    arc: f32,
    weight: f32,
    give: f32,
    crease: f32,
    weight_gradient: vec3f,
    arc_gradient: vec3f,
}

// The gradients are the upper halves of floats.
fn influence_at(word: u32) -> Influence {
    let packed = vec3u(skin[word + 3u], skin[word + 4u], skin[word + 5u]);
    let low = bitcast<vec3f>(packed << vec3u(16));
    let high = bitcast<vec3f>(packed & vec3u(0xffff0000u));
    let small = skin[word + 2u];
    let weight = potential(f32(small & 0xffffu) / 65535.0);
    let give = f32(small >> 24u) / 255.0;
    let crease = f32(bitcast<i32>(small << 8u) >> 24u) / 127.0;
    let arc = bitcast<f32>(skin[word + 1u]);
    return Influence(skin[word] & BONE_BITS, arc, weight, give, crease, vec3f(low.x, high.x, low.y), vec3f(high.y, low.z, high.z));
}

// What a curved limb does at `arc` to the point at `offset` from its root, before the limb is carried.
fn curved(motion: Motion, curve: Curve, arc: f32, offset: vec3f) -> Carried {
    let at = min(arc, curve.length);
    let frame = displaced(followed(shaped(curve, at), motion.turn, motion.turn_shift), curve, at);
    let axes = frame_matrix(frame);
    return Carried(frame.place + axes * (offset - frame.center), axes, frame.rotation);
}

fn carry(motion: Motion, influence: Influence, point: vec3f) -> Carried {
    let offset = point - motion.origin;
    if !any_curve || motion.curve == STRAIGHT {
        return Carried(motion.place + motion.axes * offset, motion.axes, motion.rotation);
    }
    let curve = curves[motion.curve];
    let step = STEP * curve.length;
    let here = curved(motion, curve, influence.arc, offset);
    let slip = curved(motion, curve, influence.arc + step, offset).position - here.position;
    let axes = here.axes + outer(slip / step, influence.arc_gradient);
    return Carried(motion.place + motion.axes * here.position, motion.axes * axes, product(motion.rotation, here.rotation));
}

// The bone whose head is the hinge that an influence creases at, if it is turned there.
fn hinge_of(influence: Influence) -> Bone {
    let bone = bones[influence.bone + u32(influence.crease < 0.0)];
    return Bone(bone.motion, select(bone.is_turned, 0u, influence.crease == 0.0));
}

// How far to push skin at three places, each `along` the limb from the joint and `closing` on the plane, in radii.
fn pushes(flesh: Flesh, along: vec3f, closing: vec3f, side: f32) -> vec3f {
    let squashed = abs(along) * (CREASE_SQUASH / flesh.opening);
    let least = squashed * CREASE_GAP / (squashed + CREASE_GAP);
    let rigid = abs(along) - closing;
    let rounding = clamp(closing, vec3f(CREASE_BEGINS), vec3f(CREASE_ROUNDING));
    let overlap = max(rounding - abs(rigid - least), vec3f());
    let wanted = (max(rigid, least) + overlap * overlap / (rounding * 4.0)) * sign(along);
    return (wanted - (along - closing * side)) * smoothstep(vec3f(CREASE_BEGINS), vec3f(CREASE_IS_WHOLE), closing);
}

// What an influence's bone does to `point`, after the flesh at its joints has swollen and creased.
// It adds to `creased` as far as the point lies in a crease.
fn part(influence: Influence, point: vec3f, creased: ptr<function, f32>) -> Carried {
    let bone = bones[influence.bone];
    var position = point;
    var axes = matrix_of(NO_ROTATION);
    if bone.is_turned != 0u {
        let flesh = motions[bone.motion].flesh;
        let share = flesh.swelling * influence.give;
        position += (point - flesh.center) * share;
        let falling = -share / max(max(1.0 - influence.weight, influence.give), 1e-6);
        axes = axes * (1.0 + share) + outer(point - flesh.center, influence.weight_gradient * falling);
    }
    let hinge = hinge_of(influence);
    if hinge.is_turned != 0u {
        let flesh = motions[hinge.motion].flesh;
        let from_center = (position - flesh.center) / flesh.radius;
        let along = dot(from_center, flesh.across) + vec3f(0, CREASE_STEP, 0);
        let closing = dot(from_center, flesh.inward) + vec3f(0, 0, CREASE_STEP);
        let push = pushes(flesh, along, closing, sign(influence.crease));
        let slope = (flesh.across * (push.y - push.x) + flesh.inward * (push.z - push.x)) / CREASE_STEP;
        let normal = (flesh.across - flesh.inward * sign(influence.crease)) * abs(influence.crease);
        *creased += influence.weight * abs(influence.crease) * smoothstep(CREASE_BEGINS, CREASE_IS_WHOLE, closing.x);
        position += normal * (push.x * flesh.radius);
        axes += outer(normal, slope * axes);
    }
    let carried = carry(motions[bone.motion], influence, position);
    return Carried(carried.position, carried.axes * axes, carried.rotation);
}

// The blend.

// Weighted sums over a vertex's bones, with their derivatives: first those of matrices, then of dual quaternions.
// The CPU keeps a list and goes over it twice, which comes to the same.
struct Sums {
    weight: f32,
    position: vec3f,
    axes: mat3x3f,
    weight_gradient: vec3f,
    quaternion: vec4f,
    dual: vec4f,
    dual_axes: mat3x4f,
    quaternion_gradient: mat3x4f,
}

fn times(v: vec3f, q: vec4f) -> vec4f {
    return vec4f(q.w * v + cross(v, q.xyz), -dot(v, q.xyz));
}

fn add(sums: ptr<function, Sums>, influence: Influence, carried: Carried, first: Carried) {
    let q = carried.rotation;
    let apart = carried.position - first.position;
    let gradient = influence.weight_gradient;
    let axes = carried.axes * influence.weight + outer(apart, gradient);
    (*sums).weight += influence.weight;
    (*sums).position += apart * influence.weight;
    (*sums).axes += axes;
    (*sums).weight_gradient += gradient;
    (*sums).quaternion += q * influence.weight;
    (*sums).dual += times(apart * influence.weight, q);
    (*sums).dual_axes += mat3x4f(times(axes[0], q), times(axes[1], q), times(axes[2], q));
    (*sums).quaternion_gradient += mat3x4f(q * gradient.x, q * gradient.y, q * gradient.z);
}

fn blended(sums: Sums, first: Carried, roundness: f32) -> Carried {
    let round = vec4f(-sums.quaternion.xyz, sums.quaternion.w) * (roundness / max(dot(sums.quaternion, sums.quaternion), 1e-6));
    let linear = (1.0 - roundness) / sums.weight;
    let offset = product(sums.dual, round).xyz + sums.position * linear;
    let round_axes = mat3x3f(
        product(sums.dual_axes[0] - times(offset, sums.quaternion_gradient[0]), round).xyz,
        product(sums.dual_axes[1] - times(offset, sums.quaternion_gradient[1]), round).xyz,
        product(sums.dual_axes[2] - times(offset, sums.quaternion_gradient[2]), round).xyz,
    );
    let axes = round_axes + (sums.axes - outer(offset, sums.weight_gradient)) * linear;
    return Carried(first.position + offset, axes, first.rotation);
}

// The normal goes by the cofactors, and so stays true under stretch and shear.
fn finished(carried: Carried, rest_normal: vec3f) -> Vertex {
    let axes = carried.axes;
    let across = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1])) * rest_normal;
    let normal = select(rest_normal, normalize(across), dot(across, across) > 1e-30);
    return Vertex(array(carried.position.x, carried.position.y, carried.position.z), array(normal.x, normal.y, normal.z));
}

@compute @workgroup_size(64)
fn deform(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= batch.count {
        return;
    }
    let vertex = batch.first + id.x;
    let rest = shape[vertex];
    let start = skin[vertex];
    let end = start + (skin[start] >> 24u) * INFLUENCE_WORDS;
    let lead = bones[skin[start] & BONE_BITS].motion;
    var moves_as_one = true;
    var may_crease = false;
    for (var word = start; word < end; word += INFLUENCE_WORDS) {
        let influence = influence_at(word);
        moves_as_one = moves_as_one && bones[influence.bone].motion == lead;
        may_crease = may_crease || hinge_of(influence).is_turned != 0u;
    }
    let is_plain = moves_as_one && !may_crease;
    var creased = 0.0;
    var first: Carried;
    var sums: Sums;
    for (var word = start; word < select(end, start + 1u, is_plain); word += INFLUENCE_WORDS) {
        var influence = influence_at(word);
        if is_plain {
            influence.weight = 1.0;
            influence.weight_gradient = vec3f();
        }
        var point = vector(rest.position);
        // A linear skin has a displacement in place of the weight's gradient.
        if batch.roundness == 0.0 {
            point += influence.weight_gradient;
            influence.weight_gradient = vec3f();
        }
        let carried = part(influence, point, &creased);
        if word == start {
            first = carried;
        }
        add(&sums, influence, carried, first);
    }
    let result = blended(sums, first, batch.roundness * (1.0 - creased / sums.weight));
    // What is still keeps its exact bits.
    if moves_as_one && lead == STILL && all(result.position == vector(rest.position)) {
        posed[vertex] = rest;
    } else {
        posed[vertex] = finished(result, vector(rest.normal));
    }
}

// Pulls.

fn pull_carry(offset: vec3f, distance: f32) -> Carried {
    let weight = potential(distance);
    let rotation = partial_rotation(batch.rotation, weight);
    let axes = matrix_of(rotation) * mix(1.0, batch.factor, weight);
    return Carried(axes * offset + batch.by * weight, axes, rotation);
}

@compute @workgroup_size(64)
fn pull(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= batch.count {
        return;
    }
    let held = grabbed[id.x];
    var carried = pull_carry(held.offset, held.distance);
    let slip = pull_carry(held.offset, held.distance + STEP).position - carried.position;
    carried.axes += outer(slip / STEP, held.gradient);
    carried.position += batch.pivot;
    let result = finished(carried, held.normal);
    pulled[held.vertex] = result;
    posed[held.vertex] = result;
}

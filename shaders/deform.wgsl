// The deformer. Each vertex reads its limb and arc length, evaluates the potential, and applies a
// quaternion, a translation and a scale. src/rig/frame.rs, ramp.rs, deform.rs and pull.rs are its
// twin, and explain the method.

struct Vertex {
    position: array<f32, 3>,
    normal: array<f32, 3>,
}

struct Link {
    gradient: array<f32, 3>,
    arc: f32,
    limb: u32,
    vertex: u32,
    next: u32,
}

struct Joint {
    offset: vec3f,
    arc: f32,
    frame: vec4f,
    radius: f32,
    girth: f32,
    softness: f32,
    rounding: f32,
    lopsidedness: vec3f,
}

struct Limb {
    root: vec3f,
    rim: f32,
    carried_root: vec3f,
    length: f32,
    carried_x: vec3f,
    twist: f32,
    carried_y: vec3f,
    first_joint: u32,
    carried_z: vec3f,
    joint_count: u32,
    scale: vec3f,
    first_turn: u32,
    bend: vec3f,
    turn_count: u32,
    rotate: vec3f,
    first_station: u32,
    shift: vec3f,
    flags: u32,
    still_until: f32,
}

struct Ramp {
    start: f32,
    end: f32,
    lean: f32,
    flatness: f32,
}

struct Turn {
    ramp: Ramp,
    pivot: vec3f,
    joint: u32,
    rotation: vec3f,
    swell: f32,
    settled: vec4f,
    settled_shift: vec3f,
    settled_from: f32,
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

// Which links or grabbed vertices to do, and the pull that holds the latter.
struct Batch {
    pivot: vec3f,
    first: u32,
    by: vec3f,
    count: u32,
    rotation: vec3f,
    factor: f32,
    // The limb of the first link, and the first turn. A software adapter reads these far faster from here.
    limb: Limb,
    turn: Turn,
}

@group(0) @binding(0) var<uniform> batch: Batch;
@group(0) @binding(1) var<storage, read_write> posed: array<Vertex>;
@group(0) @binding(2) var<storage> shape: array<Vertex>;
@group(0) @binding(3) var<storage> links: array<Link>;
@group(0) @binding(4) var<storage> joints: array<Joint>;
@group(0) @binding(5) var<storage> limbs: array<Limb>;
@group(0) @binding(6) var<storage> turns: array<Turn>;
@group(0) @binding(7) var<storage> stations: array<Station>;
@group(0) @binding(8) var<storage, read_write> pulled: array<Vertex>;
@group(0) @binding(9) var<storage> grabbed: array<Grabbed>;

const LAST = 0xffffffffu;
const CARRIED = 1u;
const USES_SPINE = 2u;
const STATIONS = 32u;
const STEP = 1e-3;
const PI = 3.14159265;
const NO_ROTATION = vec4f(0, 0, 0, 1);

// A pipeline is made without the parts that a pose does not use, since adapters with no real
// branching pay for them all.
override any_spine: bool = true;
override any_bend: bool = true;
override any_turn: bool = true;
override any_rotate: bool = true;
override many_limbs: bool = true;
override many_turns: bool = true;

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

fn turn_weight(spread: Ramp, arc: f32) -> f32 {
    let t = saturate((spread.end - arc) / (spread.end - spread.start));
    return potential(t + t * (1.0 - t) * (spread.lean + spread.flatness * (1.0 - 2.0 * t)));
}

fn product(a: vec4f, b: vec4f) -> vec4f {
    return vec4f(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

fn rotated(q: vec4f, v: vec3f) -> vec3f {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

fn partial_rotation(rotation: vec3f, share: f32) -> vec4f {
    let angle = max(length(rotation), 1e-20);
    let half = 0.5 * share * angle;
    let x = half - PI * floor(half / PI + 0.5);
    let s = x * x;
    let sine = x * (1.0 - s * (1.0 / 6.0 - s * (1.0 / 120.0 - s * (1.0 / 5040.0 - s * (1.0 / 362880.0 - s / 39916800.0)))));
    let cosine = 1.0 - s * (0.5 - s * (1.0 / 24.0 - s * (1.0 / 720.0 - s * (1.0 / 40320.0 - s * (1.0 / 3628800.0 - s / 479001600.0)))));
    return vec4f(rotation * (sine / angle), cosine);
}

// Takes a point p to place + rotation * stretch * (p - center), the stretch being along `axes`.
struct Frame {
    center: vec3f,
    place: vec3f,
    rotation: vec4f,
    axes: vec4f,
    factors: vec3f,
}

fn still() -> Frame {
    return Frame(vec3f(), vec3f(), NO_ROTATION, NO_ROTATION, vec3f(1));
}

fn frame_vector(frame: Frame, v: vec3f) -> vec3f {
    let stretched = rotated(frame.axes, rotated(vec4f(-frame.axes.xyz, frame.axes.w), v) * frame.factors);
    return rotated(frame.rotation, stretched);
}

fn frame_point(frame: Frame, p: vec3f) -> vec3f {
    return frame.place + frame_vector(frame, p - frame.center);
}

fn followed(frame: Frame, rotation: vec4f, shift: vec3f) -> Frame {
    return Frame(frame.center, rotated(rotation, frame.place) + shift, product(rotation, frame.rotation), frame.axes, frame.factors);
}

fn tangent_of(axes: vec4f) -> vec3f {
    return rotated(axes, vec3f(0, 0, 1));
}

// The part of a spine about one arc length: a joint, and the frame of the segment before it.
struct Corner {
    joint: Joint,
    before: vec4f,
}

fn corner_at(limb: Limb, arc: f32) -> Corner {
    var at = limb.first_joint;
    while at + 2u < limb.first_joint + limb.joint_count && arc > joints[at + 1u].arc - joints[at + 1u].rounding {
        at++;
    }
    return Corner(joints[at], joints[max(at, limb.first_joint + 1u) - 1u].frame);
}

fn drift(limb: Limb, arc: f32) -> vec3f {
    let at = max((arc - limb.rim) / (limb.length - limb.rim), 0.0) * f32(STATIONS);
    let station = min(u32(at), STATIONS - 1u);
    let a = stations[limb.first_station + station];
    let b = stations[limb.first_station + station + 1u];
    let u = at - f32(station);
    let v = 1.0 - u;
    return ((a.drift * (1.0 + 2.0 * u) + a.slope * u) * (v * v) + (b.drift * (1.0 + 2.0 * v) - b.slope * v) * (u * u)).xyz;
}

// The section at `arc` after scale, twist and bend.
fn shaped(limb: Limb, corner: Corner, arc: f32, swell: f32) -> Frame {
    let joint = corner.joint;
    let past = arc - joint.arc;
    var center = joint.offset + tangent_of(joint.frame) * past;
    var axes = joint.frame;
    if joint.rounding > 0.0 && past < joint.rounding {
        let u = 0.5 + 0.5 * past / joint.rounding;
        center = joint.offset + (tangent_of(joint.frame) * (u * u) - tangent_of(corner.before) * ((1.0 - u) * (1.0 - u))) * joint.rounding;
        axes = normalize(mix(corner.before, joint.frame, u));
    }
    let weight = ramp(arc, limb.rim, limb.length);
    let factors = mix(vec3f(1), limb.scale, weight) * vec3f(swell, swell, 1);
    var frame = Frame(center, center * factors.z, partial_rotation(tangent_of(axes) * limb.twist, weight), axes, factors);
    if any_bend && any(limb.bend != vec3f()) {
        frame.place += drift(limb, arc);
        frame.rotation = product(partial_rotation(limb.bend, weight), frame.rotation);
    }
    return frame;
}

fn turn_at(index: u32) -> Turn {
    if many_turns {
        return turns[index];
    }
    return batch.turn;
}

fn turned(before: Frame, turn: Turn, arc: f32) -> Frame {
    let rotation = partial_rotation(turn.rotation, turn_weight(turn.ramp, arc));
    return followed(before, rotation, turn.pivot - rotated(rotation, turn.pivot));
}

// The paper's rotation, and its translation with the rotation correction.
fn displaced(before: Frame, limb: Limb, arc: f32) -> Frame {
    let weight = ramp(arc, limb.rim, limb.length);
    var frame = before;
    if any_rotate {
        frame = followed(frame, partial_rotation(limb.rotate, weight), vec3f());
    }
    if any_spine && any(limb.shift != vec3f()) {
        frame.place += limb.shift * weight;
        let old = rotated(frame.rotation, tangent_of(frame.axes));
        let lean = limb.shift * ramp_slope(arc, limb.rim, limb.length);
        let fresh = normalize(lean + old * (1.0 + max(-0.9 - dot(old, lean), 0.0)));
        frame.rotation = product(normalize(vec4f(cross(old, fresh), 1.0 + dot(old, fresh))), frame.rotation);
    }
    return frame;
}

// The frames at two arc lengths a small step apart. They are found together, to read the joint data once.
fn limb_frames(limb: Limb, arcs: vec2f) -> array<Frame, 2> {
    var here = still();
    var ahead = still();
    var swell = vec2f(1);
    for (var nth = 0u; any_spine && any_turn && nth < limb.turn_count; nth++) {
        let turn = turn_at(limb.first_turn + nth);
        let shares = vec2f(turn_weight(turn.ramp, arcs.x), turn_weight(turn.ramp, arcs.y));
        swell += turn.swell * 4.0 * shares * (1.0 - shares);
    }
    if any_spine && ((limb.flags & USES_SPINE) != 0u || any(swell != vec2f(1))) {
        let corner = corner_at(limb, arcs.x);
        here = shaped(limb, corner, arcs.x, swell.x);
        ahead = shaped(limb, corner, arcs.y, swell.y);
    }
    for (var left = limb.turn_count; any_turn && left > 0u; left--) {
        let turn = turn_at(limb.first_turn + left - 1u);
        if arcs.x >= turn.settled_from {
            here = followed(here, turn.settled, turn.settled_shift);
            ahead = followed(ahead, turn.settled, turn.settled_shift);
            break;
        }
        here = turned(here, turn, arcs.x);
        ahead = turned(ahead, turn, arcs.y);
    }
    return array(displaced(here, limb, arcs.x), displaced(ahead, limb, arcs.y));
}

// A vertex with two tangents, and those tangents at rest.
struct Spot {
    position: vec3f,
    tangents: mat2x3f,
    rest_tangents: mat2x3f,
}

fn spot_at(position: vec3f, n: vec3f) -> Spot {
    let side = select(-1.0, 1.0, n.z >= 0.0);
    let a = -1.0 / (side + n.z);
    let b = n.x * n.y * a;
    let tangents = mat2x3f(vec3f(1.0 + side * n.x * n.x * a, side * b, -side * n.x), vec3f(b, side + n.y * n.y * a, -n.y));
    return Spot(position, tangents, tangents);
}

fn carry(spot: ptr<function, Spot>, frame: Frame, ahead: Frame, gradient: vec3f) {
    let position = frame_point(frame, (*spot).position);
    let slip = frame_point(ahead, (*spot).position) - position;
    let slopes = gradient * (*spot).rest_tangents;
    (*spot).tangents = mat2x3f(
        frame_vector(frame, (*spot).tangents[0]) + slip * slopes.x,
        frame_vector(frame, (*spot).tangents[1]) + slip * slopes.y,
    );
    (*spot).position = position;
}

fn finished(spot: Spot, rest_normal: vec3f) -> Vertex {
    let across = cross(spot.tangents[0], spot.tangents[1]);
    let normal = select(rest_normal, normalize(across), dot(across, across) > 1e-30);
    return Vertex(array(spot.position.x, spot.position.y, spot.position.z), array(normal.x, normal.y, normal.z));
}

fn vector(components: array<f32, 3>) -> vec3f {
    return vec3f(components[0], components[1], components[2]);
}

@compute @workgroup_size(64)
fn deform(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= batch.count {
        return;
    }
    var link = links[batch.first + id.x];
    let vertex = link.vertex;
    let rest = shape[vertex];
    var spot = spot_at(vector(rest.position), vector(rest.normal));
    var moved = false;
    loop {
        var limb = batch.limb;
        if many_limbs {
            limb = limbs[link.limb];
        }
        let carried = link.next == LAST && (limb.flags & CARRIED) != 0u;
        if link.arc > limb.still_until || carried {
            moved = true;
            spot.position -= limb.root;
            if link.arc > limb.still_until {
                let step = STEP * limb.length;
                let frames = limb_frames(limb, min(link.arc + vec2f(0, step), vec2f(limb.length)));
                carry(&spot, frames[0], frames[1], vector(link.gradient) / step);
            }
            if carried {
                let axes = mat3x3f(limb.carried_x, limb.carried_y, limb.carried_z);
                spot.tangents = axes * spot.tangents;
                spot.position = limb.carried_root + axes * spot.position;
            } else {
                spot.position += limb.root;
            }
        }
        if !many_limbs || link.next == LAST {
            break;
        }
        link = links[link.next];
    }
    var result = rest;
    if moved {
        result = finished(spot, vector(rest.normal));
    }
    posed[vertex] = result;
}

fn pull_frame(distance: f32) -> Frame {
    let weight = potential(distance);
    return Frame(vec3f(), batch.by * weight, partial_rotation(batch.rotation, weight), NO_ROTATION, vec3f(mix(1.0, batch.factor, weight)));
}

@compute @workgroup_size(64)
fn pull(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= batch.count {
        return;
    }
    let held = grabbed[id.x];
    var spot = spot_at(held.offset, held.normal);
    carry(&spot, pull_frame(held.distance), pull_frame(held.distance + STEP), held.gradient / STEP);
    spot.position += batch.pivot;
    let result = finished(spot, held.normal);
    pulled[held.vertex] = result;
    posed[held.vertex] = result;
}

// One particle system: spawn, give attributes, retire the old, move.
//
// A slot is reborn a whole number of times in a loop, and all that is random about a life is keyed on
// the slot and the birth. So a particle can be brought to any moment, and one step a frame is the usual cost.

// Each attribute is its mean plus its spread times a random number from −1 to 1.
struct Emitter {
    // Particles start in the ellipsoid with this centre and (below) these radii.
    center: vec3f,
    slots: u32,
    extent: vec3f,
    // Births of a slot in one loop; with 0, all are born together, once.
    cycles: u32,
    velocity: vec3f,
    life: f32,
    velocity_spread: vec3f,
    life_spread: f32,
    gravity: vec3f,
    // The strength of eddies about as large as the emitter.
    swirl: f32,
    // A ball; w is its radius.
    obstacle: vec4f,
    // Gamma-encoded, at birth and at death; or, with a ground, before and after a knock.
    colors: array<vec4f, 2>,
    sizes: vec2f,
    // The share of its speed with which one leaves the ball. With 0 there is no ball and no ground.
    bounce: f32,
    // How strongly they are drawn to the emitter's upright axis.
    gather: f32,
    // If not 0, one waits at its start until the second dot(sweep, (start, 1)).
    sweep: vec4f,
    seed: u32,
    // If not 0, they start at so many given points, and take their colours.
    points: u32,
    // For drawing: the seconds of its path that one covers, and how much it adds light and does not hide.
    streak: f32,
    glow: f32,
}

struct Particle {
    position: vec3f,
    lead: f32,
    velocity: vec3f,
    size: f32,
    color: u32,
    steps: u32,
    birth: u32,
    knocks: u32,
}

struct Clock {
    seconds: f32,
    period: f32,
}

@group(0) @binding(0) var<uniform> emitter: Emitter;
@group(0) @binding(1) var<uniform> clock: Clock;
// A position's bits, and a colour.
@group(0) @binding(2) var<storage, read> starts: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> particles: array<Particle>;

const STEP = 1.0 / 60.0;
const TAU = 6.2831853;

fn mixed(value: u32) -> u32 {
    var bits = (value ^ (value >> 16u)) * 0x7feb352du;
    bits = (bits ^ (bits >> 15u)) * 0x846ca68bu;
    return bits ^ (bits >> 16u);
}

// Three numbers from −1 to 1.
fn random(key: u32, nth: u32) -> vec3f {
    return (vec3f((vec3u(mixed(key + nth * 0x9e3779b9u)) >> vec3u(0, 11, 22)) & vec3u(1023)) + 0.5) / 512.0 - 1.0;
}

fn eddy(position: vec3f, seconds: f32) -> vec3f {
    let at = position * 2.4 / emitter.extent.x;
    let phase = TAU * seconds / clock.period * vec3f(7, 5, 9);
    return sin(at.yzx + phase + 1.7 * sin(at.zxy * 0.8 - phase.yzx));
}

fn moved(before: Particle, key: u32, seconds: f32) -> Particle {
    var now = before;
    var force = emitter.gravity - emitter.gather * (now.position - emitter.center + 0.35 * now.velocity) * vec3f(1, 0, 1);
    if emitter.swirl > 0.0 {
        force += emitter.swirl * eddy(now.position, seconds);
    }
    now.position += (now.velocity + 0.5 * STEP * force) * STEP;
    now.velocity += force * STEP;
    now.steps++;
    if emitter.bounce > 0.0 {
        let away = now.position - emitter.obstacle.xyz;
        let is_on_ball = length(away) < emitter.obstacle.w;
        let normal = select(vec3f(0, 1, 0), normalize(away), is_on_ball);
        let impact = -dot(now.velocity, normal);
        if (is_on_ball || now.position.y < 0.01) && impact > 0.0 {
            now.position = select(vec3f(now.position.x, 0.01, now.position.z), emitter.obstacle.xyz + normal * emitter.obstacle.w, is_on_ball);
            let splash = random(key, 8u + now.knocks);
            // Water loses most of its speed in a knock, and much of the rest goes sideways.
            now.velocity = (now.velocity + normal * impact) * select(0.985, 0.55, impact > 1.0)
                + impact * emitter.bounce * (normal * (0.6 + 0.55 * splash.y) + 0.55 * splash * vec3f(1, 0, 1));
            now.knocks += u32(impact > 1.0);
        }
    }
    return now;
}

@compute @workgroup_size(64)
fn advance(@builtin(global_invocation_id) id: vec3u) {
    let slot = id.x;
    if slot >= emitter.slots {
        return;
    }
    var birth = 0u;
    var age = clock.seconds;
    if emitter.cycles > 0u {
        let lives = clock.seconds / clock.period * f32(emitter.cycles) + (f32(slot) + 0.5) / f32(emitter.slots);
        birth = u32(lives) % emitter.cycles;
        age = fract(lives) * clock.period / f32(emitter.cycles);
    }
    let key = mixed(mixed(slot + mixed(emitter.seed)) + birth);
    let traits = random(key, 0u);
    var start = emitter.center + emitter.extent * normalize(random(key, 1u)) * pow(0.5 + 0.5 * traits.x, 1.0 / 3.0);
    var tint = vec4f(1);
    if emitter.points > 0u {
        let given = starts[slot % arrayLength(&starts)];
        let waits = any(emitter.sweep != vec4f());
        start = bitcast<vec3f>(given.xyz) + select(start, vec3f(), waits);
        tint = unpack4x8unorm(given.w);
        if waits {
            // The loop starts midway, so that a still picture shows what happens.
            age = max((age + 1.9) % clock.period - dot(emitter.sweep, vec4f(start, 1)) + 0.15 * traits.z, 0.0);
        }
    }
    var life = emitter.life + emitter.life_spread * traits.y;
    if emitter.gather > 0.0 {
        // The outside of a flame cools first, which gives it its point.
        life *= 1.0 - 0.6 * length((start - emitter.center).xz) / emitter.extent.x;
    }
    var particle = particles[slot];
    let steps = u32(min(age, life) / STEP + 1e-3);
    if particle.birth != birth + 1u || particle.steps > steps {
        particle = Particle(start, 0.0, emitter.velocity + emitter.velocity_spread * random(key, 2u), 0.0, 0u, 0u, birth + 1u, 0u);
    }
    while particle.steps < steps {
        particle = moved(particle, key, clock.seconds - age + f32(particle.steps) * STEP);
    }
    let worn = saturate(age / life);
    let fade = select(1.0, saturate(4.0 - 4.0 * worn), emitter.points == 0u);
    let share = select(worn, saturate(0.3 * traits.z + 0.5 * age + 0.6 * f32(particle.knocks)), emitter.bounce > 0.0);
    particle.lead = max(age - f32(steps) * STEP, 0.0);
    particle.size = mix(emitter.sizes.x, emitter.sizes.y, worn) * f32(age < life);
    particle.color = pack4x8unorm(mix(emitter.colors[0], emitter.colors[1], share) * tint * vec4f(1, 1, 1, fade));
    particles[slot] = particle;
}

// Escape-time sets, with smooth colouring.

struct Band {
    center: vec2f,
    constant: vec2f,
    size: vec2u,
    first_row: u32,
    // The width of a pixel in the complex plane.
    pixel: f32,
    iterations: u32,
    power: u32,
    hue: f32,
}

struct Pixel {
    color: u32,
    steps: u32,
    smooth_steps: f32,
    root: u32,
}

const MANDELBROT = 0u;
const MULTIBROT = 1u;
const JULIA = 2u;
const SINE_JULIA = 3u;
const TEXTURE = 4u;
const NEWTON = 5u;
const NOVA = 6u;
const TAU = 6.2831853;
// The squared step under which Newton's method has arrived.
const ARRIVED = 1e-6;

override formula: u32;

@group(0) @binding(0) var<uniform> band: Band;
@group(0) @binding(1) var<storage, read_write> pixels: array<Pixel>;

fn times(a: vec2f, b: vec2f) -> vec2f {
    return vec2f(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

fn next(z: vec2f, c: vec2f) -> vec2f {
    let square = times(z, z);
    if formula == MULTIBROT {
        var raised = square;
        for (var power = 2u; power < band.power; power++) {
            raised = times(raised, z);
        }
        return raised + c;
    }
    if formula == SINE_JULIA {
        return times(c, vec2f(sin(z.x) * cosh(z.y), cos(z.x) * sinh(z.y)));
    }
    if formula >= NEWTON {
        // z − (z³ − 1) / 3z² is (2z + 1/z²) / 3.
        return (2.0 * z + square * vec2f(1, -1) / max(dot(square, square), 1e-30)) / 3.0 + c;
    }
    if formula == TEXTURE {
        return square - 0.5 * z + c;
    }
    return square + c;
}

// Most of the Mandelbrot set's area is its cardioid and its largest bulb, which need no iterating.
fn is_plainly_inside(c: vec2f) -> bool {
    let from_cusp = c - vec2f(0.25, 0);
    let q = dot(from_cusp, from_cusp);
    return q * (q + from_cusp.x) < 0.25 * c.y * c.y || distance(c, vec2f(-1, 0)) < 0.25;
}

fn iterated(point: vec2f) -> Pixel {
    let varies_start = formula == JULIA || formula == SINE_JULIA || formula == NEWTON;
    let c = select(point, band.constant, varies_start);
    var z = select(vec2f(0.25 * f32(formula == TEXTURE) + f32(formula == NOVA), 0), point, varies_start);
    var steps = select(0u, band.iterations, formula == MANDELBROT && is_plainly_inside(c));
    var stride = 1.0;
    var is_done = false;
    while steps < band.iterations && !is_done {
        let before = z;
        z = next(z, c);
        steps++;
        if formula >= NEWTON {
            stride = dot(z - before, z - before);
            is_done = stride < ARRIVED;
        } else if formula == SINE_JULIA {
            is_done = abs(z.y) > 50.0;
        } else {
            let offset = z - vec2f(0.25 * f32(formula == TEXTURE), 0);
            is_done = dot(offset, offset) > 4.0;
        }
    }
    if !is_done {
        return Pixel(0u, 0u, 0.0, 0u);
    }
    var overshoot = 0.0;
    if formula == NEWTON {
        overshoot = log2(log(max(stride, 1e-13)) / log(ARRIVED));
    } else if formula == NOVA {
        let after = next(z, c) - z;
        overshoot = saturate(log(stride / ARRIVED) / log(clamp(dot(after, after) / stride, 1e-6, 0.999)));
    } else if formula == SINE_JULIA {
        overshoot = log(log(abs(z.y)) / log(50.0)) / log(50.0 / log(50.0));
    } else {
        // The farther out z is, the better its size says what share of a step ago it left.
        var further = 0.0;
        for (; further < 6.0 && dot(z, z) < select(1e4, 20.0, band.power > 4u); further += 1.0) {
            z = next(z, c);
        }
        overshoot = log2(max(log2(length(z)), 1e-3)) / log2(f32(max(band.power, 2u))) - further;
    }
    let root = u32(round(atan2(z.y, z.x) * 3.0 / TAU) + 3.0) % 3u;
    return Pixel(0u, steps, max(f32(steps) + 1.0 - overshoot, 0.0), root);
}

// Night blue, sky, cream, amber and back.
fn palette(phase: f32) -> vec3f {
    var stops = array(vec3f(0.02, 0.05, 0.2), vec3f(0.12, 0.42, 0.78), vec3f(0.95, 0.98, 0.95), vec3f(1.0, 0.66, 0.1), vec3f(0.45, 0.1, 0.12));
    if formula == TEXTURE {
        stops = array(vec3f(0.13, 0.2, 0.08), vec3f(0.4, 0.5, 0.2), vec3f(0.88, 0.83, 0.62), vec3f(0.62, 0.42, 0.2), vec3f(0.25, 0.15, 0.08));
    }
    let at = fract(phase + band.hue) * 5.0;
    return mix(stops[u32(at) % 5u], stops[(u32(at) + 1u) % 5u], smoothstep(0.0, 1.0, fract(at)));
}

@compute @workgroup_size(8, 8)
fn paint(@builtin(global_invocation_id) id: vec3u) {
    let at = id.y * band.size.x + id.x;
    if id.x >= band.size.x || at >= arrayLength(&pixels) {
        return;
    }
    let offset = vec2f(vec2u(id.x, id.y + band.first_row)) + 0.5 - 0.5 * vec2f(band.size);
    var pixel = iterated(band.center + offset * vec2f(band.pixel, -band.pixel));
    var color = palette(0.36 * log2(1.0 + pixel.smooth_steps / 6.0) * select(1.0, 2.0, formula == TEXTURE) - 0.08);
    if formula == NEWTON {
        let tone = 0.56 + 0.36 * cos(TAU * (f32(pixel.root) / 3.0 + band.hue + vec3f(0.03, 0.8, 0.55)));
        color = tone * (0.15 + 1.15 * exp(-0.07 * pixel.smooth_steps));
    }
    pixel.color = pack4x8unorm(vec4f(select(color, vec3f(0.01, 0.01, 0.03), pixel.steps == 0u), 1));
    pixels[at] = pixel;
}

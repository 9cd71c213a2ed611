// The sky, and a ground that shows only its grid and the shadows that fall on it.

@group(0) @binding(1) var exposure: texture_2d<f32>;

override shadowed: bool;

fn grid_lines(place: vec2f) -> f32 {
    let width = fwidth(place) + 1e-6;
    let gap = abs(fract(place + 0.5) - 0.5) / width;
    // Lines fade before they crowd into a grey haze.
    return saturate(1.0 - min(gap.x, gap.y)) * saturate(1.0 - 4.0 * max(width.x, width.y));
}

@fragment
fn backdrop(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let ground = ground_at(pixel.xy);
    var color = mix(frame.backdrop_top, frame.backdrop, smoothstep(0.0, 0.85, pixel.y / frame.size.y));
    let place = (ground.xz + frame.grid_origin) / max(frame.grid_step, 1e-6);
    let lines = 0.05 * grid_lines(place) + 0.06 * grid_lines(place / 5.0);
    let ink = vec3f(f32(color.g < 0.5));
    let near = ground.w * (1.0 - smoothstep(0.3, 1.1, length(ground.xz)));
    color = vec4f(mix(color.rgb, ink, lines * near * color.a * f32(frame.grid_step > 0.0)), color.a);
    if shadowed {
        let open = textureLoad(exposure, vec2u(pixel.xy), 0).rg;
        let shade = ground.w * (1.0 - (0.45 + 0.55 * open.r) * (0.72 + 0.28 * open.g));
        color = vec4f(color.rgb * (1.0 - shade * vec3f(1.0, 0.98, 0.92)), mix(color.a, 1.0, shade));
    }
    return color;
}

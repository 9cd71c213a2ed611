//! Weights that are fitted to a figure's motion.
//!
//! In a crotch or an armpit withy blends more than four bones, and rounds the blend. Keeping the heaviest four leaves
//! that skin behind in a gallop. So where it shows, the weights are those that come nearest by least squares, as in
//! the weight step of Le and Deng's skinning decomposition (2012). They are held near the bound ones, which serve
//! the poses that were not seen.

/// Against the mean square of how far each bone alone misses, straying from the bound weights costs this much.
const LOYALTY: f32 = 0.01;
const ROUNDS: usize = 12;

/// Changes the weights of `bones`, leaving at most four. `misses` has, pose by pose, how far each of those alone
/// would miss. `freedom` goes from 0, for no change, to 1.
pub fn refit(bones: &mut [(usize, f32)], misses: &[glam::Vec3], freedom: f32) {
    let count = bones.len();
    let product =
        |at: usize| misses.chunks(count).map(|pose| pose[at / count].dot(pose[at % count])).sum::<f32>();
    let products: Vec<f32> = (0..count * count).map(product).collect();
    let loyalty =
        LOYALTY / freedom.max(1e-4) * products.iter().step_by(count + 1).sum::<f32>() / count as f32;
    if !loyalty.is_normal() {
        return;
    }
    let bound: Vec<f32> = bones.iter().map(|bone| bone.1).collect();
    let mut weights = bound.clone();
    let mut kept: Vec<usize> = (0..count).collect();
    loop {
        let pairs =
            kept.iter().enumerate().flat_map(|(nth, &a)| kept[nth + 1..].iter().map(move |&b| (a, b)));
        // Moving weight between two bones keeps the sum, and the best amount has a closed form.
        for (a, b) in std::iter::repeat_n(pairs, ROUNDS).flatten() {
            let slope = |own: usize| {
                let of_misses: f32 = products[own * count..][..count]
                    .iter()
                    .zip(&weights)
                    .map(|(product, weight)| product * weight)
                    .sum();
                of_misses + loyalty * (weights[own] - bound[own])
            };
            let curvature = products[a * count + a] + products[b * count + b] - 2.0 * products[a * count + b];
            let moved =
                ((slope(b) - slope(a)) / (curvature.max(0.0) + 2.0 * loyalty)).clamp(-weights[a], weights[b]);
            weights[a] += moved;
            weights[b] -= moved;
        }
        kept.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        let Some(lightest) = (kept.len() > 4).then(|| kept.pop()).flatten() else { break };
        weights[kept[0]] += std::mem::take(&mut weights[lightest]);
    }
    bones.iter_mut().zip(weights).for_each(|(bone, weight)| bone.1 = weight);
}

#[test]
fn the_bones_that_cancel_each_others_misses_get_the_weight() {
    let mut bones: Vec<(usize, f32)> = (0..5).map(|bone| (bone, 0.2)).collect();
    refit(&mut bones, &[1.0, 1.0, 1.0, 1.0, -3.0].map(|miss| glam::Vec3::X * miss), 1.0);
    assert_eq!(bones.iter().filter(|bone| bone.1 > 0.0).count(), 4);
    assert!((bones[4].1 - 0.25).abs() < 0.01, "{bones:?}");
}

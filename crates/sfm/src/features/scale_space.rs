//! Ever more blurred copies of a photo, in 16-bit fixed point.

use hairline_kernels::Isa;
use hairline_photo::{Grey, Raster};

/// The brightest pixel becomes this, so that a dark photo loses nothing to rounding and two pixels still add up.
pub const WHITE: u16 = 32_000;
pub const STEPS_PER_OCTAVE: usize = 3;
/// The blur of each octave's first level, in its own pixels.
const BASE_SIGMA: f32 = 1.3;
const LANES: usize = 64;
const SMALLEST_SIDE: usize = 24;

pub type Plane = Raster<u16>;

/// Levels whose blur doubles every [`STEPS_PER_OCTAVE`]. Each octave has half the size of the last.
pub type Octave = [Plane; STEPS_PER_OCTAVE + 3];

/// The blur at a level, which may be fractional, in the octave's pixels.
pub fn sigma_at(level: f32) -> f32 {
    BASE_SIGMA * (level / STEPS_PER_OCTAVE as f32).exp2()
}

pub fn octaves(photo: &Grey) -> Vec<Octave> {
    let gain = WHITE / u16::from(photo.pixels.iter().fold(1, |brightest, &pixel| pixel.max(brightest)));
    let mut octaves: Vec<Octave> = Vec::new();
    if photo.width.min(photo.height) < SMALLEST_SIDE {
        return octaves;
    }
    // A sharp photo counts as blurred by half a pixel already.
    let mut base = blurred(&photo.map(|pixel| u16::from(pixel) * gain), (BASE_SIGMA.powi(2) - 0.25).sqrt());
    while base.width.min(base.height) >= SMALLEST_SIDE {
        let mut levels = vec![base];
        for level in 0..STEPS_PER_OCTAVE + 2 {
            let [from, to] = [level, level + 1].map(|level| sigma_at(level as f32));
            levels.push(blurred(&levels[level], (to * to - from * from).sqrt()));
        }
        let twice = &levels[STEPS_PER_OCTAVE];
        base = Plane::from_fn(twice.width / 2, twice.height / 2, |x, y| twice[(2 * x, 2 * y)]);
        octaves.extend(Octave::try_from(levels));
    }
    octaves
}

/// Half of a Gaussian, in 65536ths that add up exactly. The middle one is halved, since it is used twice.
fn weights(sigma: f32) -> Vec<u16> {
    let bell = (0..=(3.2 * sigma).round() as usize).map(|i| (-0.5 * (i as f32 / sigma).powi(2)).exp());
    let total = 2.0 * bell.clone().sum::<f32>() - 1.0;
    let mut weights: Vec<u16> = bell.map(|height| (height / total * 65536.0).round() as u16).collect();
    weights[0] = 32768 - weights[1..].iter().sum::<u16>();
    weights
}

fn blurred(plane: &Plane, sigma: f32) -> Plane {
    let weights = weights(sigma);
    let (width, height, reach) = (plane.width, plane.height, weights.len() - 1);
    let mut pixels = Vec::with_capacity(width * height);
    let (mut padded, mut finished) = (vec![0; width + 2 * reach], vec![0; width]);
    for y in 0..height {
        let rows = (0..=reach).map(|i| [plane.row(y.saturating_sub(i)), plane.row((y + i).min(height - 1))]);
        weigh(&weights, &rows.collect::<Vec<_>>(), &mut padded[reach..][..width]);
        let (left, right) = (padded[reach], padded[reach + width - 1]);
        padded[..reach].fill(left);
        padded[reach + width..].fill(right);
        let shifted = (0..=reach).map(|i| [&padded[reach - i..], &padded[reach + i..]]);
        weigh(&weights, &shifted.collect::<Vec<_>>(), &mut finished);
        pixels.extend_from_slice(&finished);
    }
    Plane::new(width, height, pixels)
}

/// Sums pairs of rows, each pair with its weight.
fn weigh(weights: &[u16], pairs: &[[&[u16]; 2]], sums: &mut [u16]) {
    #[inline(always)]
    fn run<const N: usize>(weights: &[u16], pairs: &[[&[u16]; 2]], sums: &mut [u16]) {
        for start in (0..sums.len()).step_by(N) {
            let start = start.min(sums.len() - N);
            // Each product is rounded down, by a half on average.
            let mut lanes = [weights.len() as u16 / 2; N];
            for (&weight, [a, b]) in weights.iter().zip(pairs) {
                let (a, b) = (&a[start..start + N], &b[start..start + N]);
                for i in 0..N {
                    lanes[i] += ((u32::from(a[i] + b[i]) * u32::from(weight)) >> 16) as u16;
                }
            }
            sums[start..start + N].copy_from_slice(&lanes);
        }
    }
    Isa::best().vectorise(
        #[inline(always)]
        || {
            if sums.len() >= LANES {
                run::<LANES>(weights, pairs, sums)
            } else {
                run::<1>(weights, pairs, sums)
            }
        },
    );
}

//! The papers' widths, which are chords of the mask.

use hairline_photo::Grey;

use crate::line::Point;
use crate::mask::Mask;

/// Along the normal, from outline to outline.
pub(crate) fn orthogonal(mask: &Grey, at: Point, normal: Point) -> Option<f32> {
    const STEP_PX: f32 = 0.1;
    let inside =
        |at: Point| mask.get(at.x.floor() as isize, at.y.floor() as isize).is_some_and(|value| value > 0);
    let reach = |way: Point| (0..).take_while(|&i| inside(at + way * ((i as f32 + 0.5) * STEP_PX))).count();
    inside(at).then(|| (reach(normal) + reach(-normal)) as f32 * STEP_PX)
}

/// The shortest of the horizontal, vertical and two diagonal chords through a pixel.
pub(crate) fn eight_direction(mask: &Grey, at: Point) -> Option<f32> {
    let inside = |dx: isize, dy: isize| {
        mask.get(at.x as isize + dx, at.y as isize + dy).is_some_and(|value| value > 0)
    };
    let reach = |dx: isize, dy: isize| (1..).take_while(|i| inside(i * dx, i * dy)).count();
    let chord = |(dx, dy): (isize, isize)| {
        (reach(dx, dy) + reach(-dx, -dy) + 1) as f32 * (dx as f32).hypot(dy as f32)
    };
    inside(0, 0).then(|| [(1, 0), (0, 1), (1, 1), (1, -1)].map(chord).into_iter().fold(f32::MAX, f32::min))
}

/// A 5 × 5 Gaussian blur, then Otsu's threshold.
pub(crate) fn cleaned(mask: &Mask) -> Mask {
    const TAPS: [u32; 5] = [1, 4, 6, 4, 1];
    let grey = mask.to_grey();
    let blurred = |(x, y): (usize, usize)| {
        let tap = |i: usize| u32::from(grey.clamped((x + i % 5) as isize - 2, (y + i / 5) as isize - 2));
        ((0..25).map(|i| TAPS[i % 5] * TAPS[i / 5] * tap(i)).sum::<u32>() / 256) as usize
    };
    let levels: Vec<_> = mask.dilated(2.9).pixels().map(|pixel| (pixel, blurred(pixel))).collect();
    let mut histogram = [0.0; 256];
    histogram[0] = (mask.width * mask.height - levels.len()) as f64;
    levels.iter().for_each(|&(_, level)| histogram[level] += 1.0);
    let threshold = otsu(&histogram);
    mask.with_pixels(levels.into_iter().filter(|&(_, level)| level > threshold).map(|(pixel, _)| pixel))
}

/// The level up to which the lower class reaches, for the largest variance between classes.
fn otsu(histogram: &[f64; 256]) -> usize {
    let class = |levels: std::ops::Range<usize>| {
        let (count, sum) =
            levels.fold((0.0, 0.0), |(n, sum), i| (n + histogram[i], sum + histogram[i] * i as f64));
        (count, sum / f64::max(count, 1.0))
    };
    let between = |threshold: usize| {
        let (low, high) = (class(0..threshold + 1), class(threshold + 1..256));
        low.0 * high.0 * (low.1 - high.1).powi(2)
    };
    (0..255).map(|level| (between(level), level)).fold((0.0, 0), |a, b| if b.0 > a.0 { b } else { a }).1
}

//! Both days' pictures of one spot, laid over each other.

use std::sync::Arc;

use hairline_geometry::{apply_homography, fit_homography, median};
use hairline_photo::Raster;
use nalgebra::{Matrix3, Point2, Point3, Vector2, Vector3};

use crate::Picture;
use crate::dots::Dot;
use crate::link::Link;

/// In samples, which are as large as the coarser picture's pixels. The search starts on patches reduced by `COARSE`.
const SIDE: usize = 108;
const COARSE: usize = 3;
const COARSE_SEARCH: usize = 7;
const FINE_SIDE: usize = 52;
const FINE_SEARCH: usize = 3;
/// Unrelated patches of concrete stay under this at their best shift.
const LEAST_CORRELATION: f32 = 0.25;
const LEAST_COARSE_CORRELATION: f32 = 0.55;
const BLANK_CONTRAST: f32 = 0.01;

/// The plane that touches the surface at a point of the common frame.
#[derive(Clone, Copy)]
pub(crate) struct Spot {
    pub at: Point3<f64>,
    pub normal: Vector3<f64>,
    /// Right and down, as seen from outside.
    pub axes: [Vector3<f64>; 2],
    /// About the size of a pixel.
    pub pixel: f64,
}

impl Spot {
    /// Down is down the wall or, on a level surface and in a photo, along y.
    pub fn at(dot: &Dot) -> Spot {
        let level = Vector3::y() * -dot.normal.z.signum();
        let down = if dot.normal.z.abs() > 0.9 { level } else { -Vector3::z() };
        let down = (down - dot.normal * dot.normal.dot(&down)).normalize();
        Spot { at: dot.at, normal: dot.normal, axes: [dot.normal.cross(&down), down], pixel: dot.pixel }
    }

    pub fn flat(&self, way: &Vector3<f64>) -> Vector2<f64> {
        Vector2::new(way.dot(&self.axes[0]), way.dot(&self.axes[1]))
    }

    pub fn solid(&self, way: &Vector2<f64>) -> Vector3<f64> {
        self.axes[0] * way.x + self.axes[1] * way.y
    }
}

/// A day's best picture of a spot.
pub(crate) struct Window {
    pub photo: usize,
    pub picture: Arc<Picture>,
    pixel_from_spot: Matrix3<f64>,
    /// The side of the photo's pixel here, in the most foreshortened direction.
    pub pixel: f64,
    pub blur_px: f64,
}

impl Window {
    /// `None` if no photo of that day shows the spot. The map is exact at `reach` from it.
    pub fn new(link: &Link, day: usize, spot: &Spot, reach: f64) -> Option<Window> {
        let side = &link.sides[day];
        let photo = link.best_photo(day, &spot.at, &spot.normal)?;
        let pixel = |offset: &Point2<f64>| {
            side.pixel(photo, &link.own(day, &(spot.at + spot.solid(&offset.coords)))?)
        };
        let fitted = |reach: f64| {
            let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
                .map(|corner| Point2::from(corner) * reach);
            fit_homography(&corners, &corners.iter().map(pixel).collect::<Option<Vec<_>>>()?)
        };
        let homography = fitted(reach).or_else(|| fitted(10.0 * spot.pixel))?;
        let middle = apply_homography(&homography, &Point2::origin());
        let step = |way: Vector2<f64>| {
            (apply_homography(&homography, &(way * spot.pixel).into()) - middle) / spot.pixel
        };
        let least = nalgebra::Matrix2::from_columns(&[step(Vector2::x()), step(Vector2::y())])
            .singular_values()
            .min();
        Some(Window {
            photo,
            picture: side.visit.picture(photo).filter(|_| least.is_normal())?,
            pixel_from_spot: Matrix3::new_translation(&(pixel(&Point2::origin())? - middle)) * homography,
            pixel: least.recip(),
            blur_px: side.visit.blur_px(photo),
        })
    }

    pub fn pixel_at(&self, offset: &Vector2<f64>) -> Point2<f64> {
        apply_homography(&self.pixel_from_spot, &(*offset).into())
    }

    pub fn level(&self, offset: &Vector2<f64>) -> Option<f32> {
        self.picture.level(&self.pixel_at(offset))
    }

    /// The side of a stored pixel.
    pub fn grain(&self, offset: &Vector2<f64>) -> f64 {
        self.pixel * self.picture.reduction_at(&self.pixel_at(offset))
    }

    /// What lay at `shift` now lies in the middle.
    pub fn slide(&mut self, shift: &Vector2<f64>) {
        self.pixel_from_spot *= Matrix3::new_translation(shift);
    }

    /// Logarithms of the levels, so that light and shade look alike. NaN outside the photo.
    fn patch(&self, centre: &Vector2<f64>, step: f64) -> Raster<f32> {
        let parts = if step > 1.8 * self.grain(&Vector2::zeros()) { 2 } else { 1 };
        Raster::from_fn(SIDE, SIDE, |x, y| {
            let part = |index: usize| {
                let within =
                    Vector2::new((index % parts) as f64 + 0.5, (index / parts) as f64 + 0.5) / parts as f64;
                let offset = (Vector2::new(x as f64, y as f64) + within).add_scalar(-(SIDE as f64) / 2.0);
                self.level(&(centre + offset * step)).unwrap_or(f32::NAN)
            };
            ((0..parts * parts).map(part).sum::<f32>() / (parts * parts) as f32 + 8.0).ln()
        })
    }
}

/// How the later picture of a spot lies on the earlier one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overlay {
    /// Where the later window shows what the earlier one has in its middle. `None` if they do not look alike.
    pub shift: Option<Vector2<f64>>,
    pub correlation: f32,
    /// For each day, the usual relative difference from the surface around: of the mottling, and of the fine grain.
    pub contrast: [[f32; 2]; 2],
}

impl Overlay {
    /// Neither day has more than noise to match.
    pub fn is_blank(&self) -> bool {
        self.contrast.iter().all(|&[mottling, grain]| mottling < BLANK_CONTRAST.max(0.7 * grain))
    }
}

/// Around `centre`, which is an offset from the spot.
pub(crate) fn overlay(windows: [&Window; 2], centre: Vector2<f64>) -> Overlay {
    let resolved =
        |window: &&Window| window.grain(&Vector2::zeros()).max(0.7 * window.pixel * window.blur_px);
    let step = windows.iter().map(resolved).fold(0.0, f64::max);
    let patches = windows.map(|window| window.patch(&centre, step));
    let coarse = patches.each_ref().map(|patch| grain_of(&shrunk(patch), 3));
    let fine = patches.each_ref().map(|patch| grain_of(patch, 3));

    let rough =
        best_shift([&coarse[0].0, &coarse[1].0], SIDE / COARSE - 2 * COARSE_SEARCH, [0; 2], COARSE_SEARCH);
    let rough = rough.map(|(shift, correlation)| (shift * COARSE as f64, correlation));
    let near = |start: [isize; 2]| best_shift([&fine[0].0, &fine[1].0], FINE_SIDE, start, FINE_SEARCH);
    // Shadows and stains can mislead the coarse search, so no shift at all gets a try too.
    let start = rough
        .map(|(shift, _)| shift.map(|value| value.round() as isize).into())
        .filter(|&start| start != [0; 2]);
    let found = start.into_iter().chain([[0; 2]]).filter_map(near).max_by(|a, b| a.1.total_cmp(&b.1));
    let found = found
        .filter(|found| found.1 >= LEAST_CORRELATION)
        .or(rough.filter(|rough| rough.1 >= LEAST_COARSE_CORRELATION));
    Overlay {
        shift: found.map(|(shift, _)| shift * step),
        correlation: found.map_or(0.0, |(_, correlation)| correlation),
        contrast: [0, 1].map(|day| [coarse[day].1, fine[day].1]),
    }
}

/// How the two days' pictures of the surface usually compare.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Likeness {
    pub correlation: f64,
    /// As in an overlay.
    pub contrast: [[f64; 2]; 2],
}

impl Likeness {
    /// `None` if too few spots look alike.
    pub fn of(overlays: &[Overlay]) -> Option<Likeness> {
        let alike: Vec<_> = overlays.iter().filter(|overlay| overlay.shift.is_some()).collect();
        let usual = |of: &dyn Fn(&Overlay) -> f32| {
            median(alike.iter().map(|overlay| of(overlay).into())).unwrap_or(0.0)
        };
        let contrast = [0, 1].map(|day| [0, 1].map(|scale| usual(&|overlay| overlay.contrast[day][scale])));
        (alike.len() >= 4).then(|| Likeness { correlation: usual(&|overlay| overlay.correlation), contrast })
    }

    /// Whether the surface matches so clearly that a spot which does not must be something else.
    pub fn is_clear(&self) -> bool {
        self.correlation >= 0.45
    }

    /// How far the days' cameras and light may be apart, as a share of what any two may. A tone curve shows in the
    /// mottling's contrast, and blur and sharpening in the grain's.
    pub fn cameras_apart(&self) -> f64 {
        let [mottling, grain] = [0, 1].map(|scale| (self.contrast[1][scale] / self.contrast[0][scale]).ln());
        (mottling / 0.25).hypot((grain - mottling) / 0.2).hypot(0.45).min(1.0)
    }
}

fn shrunk(patch: &Raster<f32>) -> Raster<f32> {
    Raster::from_fn(SIDE / COARSE, SIDE / COARSE, |x, y| {
        let block = (0..COARSE).flat_map(|row| &patch.row(COARSE * y + row)[COARSE * x..][..COARSE]);
        block.sum::<f32>() / (COARSE * COARSE) as f32
    })
}

/// What stands out from the mean within `radius`, and by how much it usually does. It is clipped, so that a crack,
/// a joint or a shadow's edge counts no more than the grain. Zero outside the photo.
fn grain_of(patch: &Raster<f32>, radius: usize) -> (Raster<f32>, f32) {
    // Each pass also exchanges rows and columns.
    let smoothed = |image: &Raster<f32>| {
        Raster::from_fn(image.height, image.width, |y, x| {
            let span = &image.row(y)[x.saturating_sub(radius)..(x + radius + 1).min(image.width)];
            span.iter().sum::<f32>() / span.len() as f32
        })
    };
    let mut grain = smoothed(&smoothed(patch));
    grain.pixels.iter_mut().zip(&patch.pixels).for_each(|(mean, level)| *mean = level - *mean);
    let sizes = grain.pixels.iter().step_by(5).filter(|value| !value.is_nan()).map(|value| value.abs());
    // The lower quartile, scaled to a median, is that of the surface even where much of the patch is edge or crack.
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_unstable_by(f32::total_cmp);
    let usual = 2.1 * sizes.get(sizes.len() / 4).unwrap_or(&0.0);
    let limit = (2.5 * usual).max(1e-3);
    (grain.map(|value| if value.is_nan() { 0.0 } else { value.clamp(-limit, limit) }), usual)
}

/// The shift, within `search` of `start`, at which the second looks most like the middle of the first, and the
/// correlation there. `None` if that is at the edge of the search.
fn best_shift(
    [first, second]: [&Raster<f32>; 2],
    side: usize,
    start: [isize; 2],
    search: usize,
) -> Option<(Vector2<f64>, f32)> {
    let corner = (first.width - side) / 2;
    let product = |a: &Raster<f32>, [ax, ay]: [usize; 2], b: &Raster<f32>, [bx, by]: [usize; 2]| {
        let mut sums = [0.0; SIDE];
        for row in 0..side {
            let (a, b) = (&a.row(ay + row)[ax..][..side], &b.row(by + row)[bx..][..side]);
            sums.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, (a, b))| *sum += a * b);
        }
        sums.iter().sum::<f32>()
    };
    let own = product(first, [corner; 2], first, [corner; 2]);
    let scores = Raster::from_fn(2 * search + 1, 2 * search + 1, |x, y| {
        let other = [(x, start[0]), (y, start[1])]
            .map(|(at, start)| (corner + at - search).saturating_add_signed(start));
        product(first, [corner; 2], second, other)
            / (own * product(second, other, second, other)).sqrt().max(1e-12)
    });
    let peak = (0..scores.pixels.len()).max_by(|&a, &b| scores.pixels[a].total_cmp(&scores.pixels[b]))?;
    let (x, y) = ((peak % scores.width) as isize, (peak / scores.width) as isize);
    let vertex = |before: f32, after: f32| {
        f64::from(0.5 * (after - before) / (2.0 * scores.pixels[peak] - before - after).max(1e-9))
    };
    let within = Vector2::new(
        vertex(scores.get(x - 1, y)?, scores.get(x + 1, y)?),
        vertex(scores.get(x, y - 1)?, scores.get(x, y + 1)?),
    );
    let whole = Vector2::new(x + start[0], y + start[1]).cast::<f64>().add_scalar(-(search as f64));
    Some((whole + within, scores.pixels[peak]))
}

//! The cracks of one side as closely spaced points.

use hairline_geometry::median;
use hairline_survey::{Crack, Sighting};
use nalgebra::{Point2, Point3, Vector3};
use rayon::prelude::*;

use crate::nearby::Nearby;
use crate::visit::{Part, Side};

/// A drawn line has few corners, and is filled in to this spacing.
const SPACING_PX: f64 = 2.0;
const MOST_FILLED_IN: f64 = 50_000.0;
/// Dots that share one look at the mesh.
const STRIDE: usize = 8;

/// Sizes are in the unit of the frame that it is in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dot {
    pub crack: usize,
    /// Within the crack. The dots of a branch follow each other.
    pub branch: usize,
    pub at: Point3<f64>,
    pub normal: Vector3<f64>,
    pub along: Vector3<f64>,
    /// Of the line that it stands for.
    pub length: f64,
    pub width: Option<f64>,
    /// The size of a pixel across the crack.
    pub pixel: f64,
    /// Millimetres in one unit, along the crack and across it. `None` without a scale.
    pub mm: Option<[f64; 2]>,
    /// False beyond a tip, where the comparison has followed the line itself.
    pub is_traced: bool,
}

impl Dot {
    pub fn across(&self) -> Vector3<f64> {
        self.normal.cross(&self.along)
    }

    pub fn continues(&self, other: &Dot) -> bool {
        (self.crack, self.branch) == (other.crack, other.branch)
    }
}

/// In the side's own frame, in the order of the cracks. Those from `crack_count` on are left out.
pub(crate) fn dots(side: &Side, crack_count: usize) -> Vec<Dot> {
    match side.part {
        Part::Photo(photo) => {
            let shown = side.visit.sightings[photo].iter().filter(|(crack, _)| *crack < crack_count);
            let (mut dots, mut branches) = (Vec::new(), 0);
            for &(index, sighting) in shown {
                dots.extend(in_photo(index, side.visit.cracks[index], sighting, branches));
                branches += sighting.branches.len();
            }
            dots
        }
        Part::Model(model) => (0..crack_count)
            .into_par_iter()
            .filter(|&index| side.visit.cracks[index].model == Some(model + 1))
            .flat_map_iter(|index| on_model(side, model, index))
            .collect(),
    }
}

/// Adds dots where a line's are far apart, and gives each its length and direction.
fn along_line(points: impl Iterator<Item = Dot>, spacing: f64) -> Vec<Dot> {
    let mut dots: Vec<Dot> = Vec::new();
    for dot in points.filter(|dot| dot.at.iter().all(|value| value.abs() < 1e9)) {
        if let Some(&last) = dots.last() {
            let parts = ((dot.at - last.at).norm() / spacing).round().min(MOST_FILLED_IN) as usize;
            dots.extend(
                (1..parts).map(|part| Dot { at: last.at.lerp(&dot.at, part as f64 / parts as f64), ..last }),
            );
        }
        dots.push(dot);
    }
    for index in 0..dots.len() {
        let at = |step: isize| dots[index.saturating_add_signed(step).min(dots.len() - 1)].at;
        let length = ((at(1) - at(0)).norm() + (at(0) - at(-1)).norm()) / 2.0;
        let along = (at(2) - at(-2)).try_normalize(0.0).unwrap_or(Vector3::x());
        (dots[index].length, dots[index].along) = (length, along);
    }
    dots
}

/// In a photo, and with nothing measured.
pub(crate) fn blank(crack: usize, branch: usize, at: Point3<f64>) -> Dot {
    let (normal, along) = (-Vector3::z(), Vector3::x());
    Dot { crack, branch, at, normal, along, length: 0.0, width: None, pixel: 1.0, mm: None, is_traced: true }
}

fn in_photo(index: usize, crack: &Crack, sighting: &Sighting, first_branch: usize) -> Vec<Dot> {
    let whole = crack.length_mm.filter(|_| crack.model.is_none() && sighting.length_px > 0.0);
    let mm_along = whole.map(|length| length / sighting.length_px).or(sighting.mm_per_px);
    let branch = |(branch, number): (&hairline_survey::SightingBranch, usize)| {
        let dot = |(point, &[x, y]): (usize, &[f32; 2])| {
            let [width, width_mm] = [&branch.widths_px, &branch.widths_mm]
                .map(|widths| widths.get(point).and_then(|width| Some(f64::from((*width)?))));
            let mm_across = width_mm.zip(width).filter(|&(_, px)| px > 0.0).map(|(mm, px)| mm / px);
            let mm = mm_along.map(|along| [along, mm_across.unwrap_or(along)]);
            Dot { width, mm, ..blank(index, number, Point3::new(x.into(), y.into(), 0.0)) }
        };
        along_line(branch.points.iter().enumerate().map(dot), SPACING_PX)
    };
    sighting.branches.iter().zip(first_branch..).flat_map(branch).collect()
}

fn on_model(side: &Side, model: usize, index: usize) -> Vec<Dot> {
    let (visit, crack) = (side.visit, side.visit.cracks[index]);
    let has_scale =
        visit.day.inspection.models[model].scale.as_ref().is_some_and(|scale| scale.gives_millimetres);
    let placed = |sighting: &Sighting| {
        let photo = *visit.photo_named.get(sighting.photo.as_str())?;
        (visit.part_of(photo) == side.part).then(|| (photo, in_photo(index, crack, sighting, 0)))
    };
    let witnesses: Vec<_> = crack.sightings.iter().filter_map(placed).collect();
    // The photos that show it come first, since any other may see it through the structure.
    let others = visit.day.models[model].model.views.iter().map(|view| view.photo);
    let photos: Vec<_> = witnesses.iter().map(|(photo, _)| *photo).chain(others).collect();
    let surface_at = |at: &Point3<f64>| photos.iter().find_map(|&photo| surface_seen(side, photo, at));

    let mut dots = Vec::new();
    for (number, branch) in crack.branches.iter().enumerate() {
        let points = || branch.points.iter().map(|&point| Point3::from(point));
        let from_camera = |at: Point3<f64>| {
            let (_, eye) = visit.eyes[*photos.first()?]?;
            Some(((eye.model.views[eye.view].centre() - at).try_normalize(0.0)?, eye.pixel_size(&at).abs()))
        };
        let Some(mut surface) =
            points().find_map(|at| surface_at(&at)).or_else(|| from_camera(points().next()?))
        else {
            continue;
        };
        let dot = |(point, at)| {
            let width = branch.widths_mm.get(point).copied().flatten().map(|mm: f64| mm / 1e3);
            Dot { width, mm: has_scale.then_some([1e3; 2]), ..blank(index, number, at) }
        };
        let mut line = along_line(points().enumerate().map(dot), SPACING_PX * surface.1);
        for stretch in line.chunks_mut(STRIDE) {
            surface = surface_at(&stretch[stretch.len() / 2].at).unwrap_or(surface);
            for dot in stretch {
                (dot.normal, dot.pixel) = surface;
                let level = dot.along - dot.normal * dot.normal.dot(&dot.along);
                dot.along = level.try_normalize(1e-6).unwrap_or(dot.along);
            }
        }
        dots.extend(line);
    }
    take_from_photos(side, &mut dots, &witnesses);
    dots
}

/// The normal and the size of a pixel at a point, if a photo sees the mesh there.
fn surface_seen(side: &Side, photo: usize, at: &Point3<f64>) -> Option<(Vector3<f64>, f64)> {
    let (pixel, size) = (side.pixel(photo, at)?, side.visit.day.inspection.photos[photo].size_px?);
    if !(0..2).all(|axis| (0.0..size[axis] as f64).contains(&pixel[axis])) {
        return None;
    }
    // The crack itself may dent the mesh.
    let hits: Vec<_> = [[-8.0, -8.0], [8.0, -8.0], [-8.0, 8.0], [8.0, 8.0]]
        .into_iter()
        .filter_map(|[x, y]| side.lift(photo, &Point2::new(pixel.x + x, pixel.y + y)))
        .filter(|(hit, _, size)| (hit - at).norm() < 30.0 * size)
        .collect();
    let normal = hits.iter().map(|hit| hit.1).sum::<Vector3<f64>>().try_normalize(1e-3)?;
    Some((normal, median(hits.iter().map(|hit| hit.2))?))
}

/// The pixel size of the photos that measured each dot and, on a model without a scale, its width. The photos count
/// as they do for the model's own widths.
fn take_from_photos(side: &Side, dots: &mut [Dot], witnesses: &[(usize, Vec<Dot>)]) {
    let mut sums = vec![[0.0; 4]; dots.len()];
    for (photo, seen) in witnesses {
        let nearby = Nearby::new(seen.iter().map(|dot| dot.at));
        let witness = |dot: &Dot| {
            let pixel = side.pixel(*photo, &dot.at)?;
            let (_, nearest) =
                nearby.nearest(&pixel.coords.push(0.0).into()).filter(|found| found.0 < 4.0)?;
            let [along, across] =
                [dot.along, dot.across()].map(|way| side.pixel(*photo, &(dot.at + way * dot.pixel)));
            let size = dot.pixel / (along? - pixel).normalize().perp(&(across? - pixel)).abs();
            size.is_finite().then_some((size, seen[nearest].width))
        };
        for (dot, [weights, sizes, measured, widths]) in dots.iter().zip(&mut sums) {
            let Some((size, width)) = witness(dot) else { continue };
            let weight = (size / dot.pixel * side.visit.blur_px(*photo)).powi(-4);
            (*weights, *sizes) = (*weights + weight, *sizes + weight * size);
            if let Some(width) = width {
                (*measured, *widths) = (*measured + weight, *widths + weight * width * size);
            }
        }
    }
    for (dot, [weights, sizes, measured, widths]) in dots.iter_mut().zip(sums) {
        if weights > 0.0 {
            dot.pixel = sizes / weights;
        }
        if dot.mm.is_none() && measured > 0.0 {
            dot.width = Some(widths / measured);
        }
    }
}

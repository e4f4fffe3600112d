//! Lines of varying width, and the exact share of each pixel that they cover.

use nalgebra::{Point2, Vector2};

use crate::Bounds;
use crate::tile::{Layer, PIXELS, SIDE, Tile};

/// Segments that share one bounding box.
const RUN: usize = 16;
/// Side of the squares of pixels that share a list of nearby segments.
const CELL: usize = 8;

/// A polyline on a surface with a width at every point, and round ends.
#[derive(Clone, Debug)]
pub struct Stroke {
    points_mm: Vec<Point2<f64>>,
    widths_mm: Vec<f64>,
    runs: Vec<Bounds>,
    bounds: Bounds,
}

struct Segment {
    from: Point2<f64>,
    to: Point2<f64>,
    radii: [f64; 2],
}

impl Segment {
    fn bounds(&self) -> Bounds {
        Bounds::around([&self.from, &self.to]).grown(self.radii[0].max(self.radii[1]))
    }

    /// The step from the nearest point of the centreline, and the half width there.
    fn offset_and_radius(&self, point: &Point2<f64>) -> (Vector2<f64>, f64) {
        let along = share_along(&self.from, &self.to, point);
        (point - self.from.lerp(&self.to, along), self.radii[0] + (self.radii[1] - self.radii[0]) * along)
    }

    /// From the rim; negative inside.
    fn gap(&self, point: &Point2<f64>) -> f64 {
        let (offset, radius) = self.offset_and_radius(point);
        offset.norm() - radius
    }

    /// Exact for a straight band, whatever its width and angle and the view's slant.
    fn coverage(&self, point: &Point2<f64>, tile: &Tile) -> f64 {
        let (offset, radius) = self.offset_and_radius(point);
        let run = self.to - self.from;
        let across = [offset, Vector2::new(-run.y, run.x)].iter().find_map(|v| v.try_normalize(1e-9));
        let extents = tile.extents_along(&across.unwrap_or(Vector2::x()));
        let distance = offset.norm();
        let band = share_below(radius - distance, &extents) - share_below(-radius - distance, &extents);
        let is_dot = run == Vector2::zeros();
        if is_dot { band.min(band * 1.57 * radius / tile.pixel_mm()) } else { band }
    }
}

/// Where the point of a segment nearest to `point` lies, from 0 at `from` to 1 at `to`.
pub(crate) fn share_along(from: &Point2<f64>, to: &Point2<f64>, point: &Point2<f64>) -> f64 {
    let run = to - from;
    ((point - from).dot(&run) / run.norm_squared().max(1e-18)).clamp(0.0, 1.0)
}

/// The share of a pixel on the near side of a line that passes `offset` from its middle.
///
/// Seen along the line's normal a pixel is a trapezoid: the convolution of its two sides' `extents`.
fn share_below(offset: f64, extents: &Vector2<f64>) -> f64 {
    let (long, short) = (extents.max(), extents.min().max(1e-12));
    let to_tip = (long + short) / 2.0 - offset.abs();
    let beyond = match to_tip {
        ..=0.0 => 0.0,
        _ if to_tip < short => to_tip * to_tip / (2.0 * long * short),
        _ => (to_tip - short / 2.0) / long,
    };
    if offset < 0.0 { beyond } else { 1.0 - beyond }
}

impl Stroke {
    /// # Panics
    /// Unless there are two points or more, each with a width.
    pub fn new(points_mm: Vec<Point2<f64>>, widths_mm: Vec<f64>) -> Stroke {
        assert!(points_mm.len() >= 2 && points_mm.len() == widths_mm.len(), "a stroke needs a width a point");
        let radius = widths_mm.iter().copied().fold(0.0, f64::max) / 2.0;
        let runs = (0..points_mm.len() - 1)
            .step_by(RUN)
            .map(|start| Bounds::around(points_mm[start..].iter().take(RUN + 1)).grown(radius))
            .collect();
        Stroke { bounds: Bounds::around(&points_mm).grown(radius), points_mm, widths_mm, runs }
    }

    pub fn straight(from_mm: Point2<f64>, to_mm: Point2<f64>, width_mm: f64) -> Stroke {
        Stroke::new(vec![from_mm, to_mm], vec![width_mm; 2])
    }

    pub fn dot(centre_mm: Point2<f64>, diameter_mm: f64) -> Stroke {
        Stroke::straight(centre_mm, centre_mm, diameter_mm)
    }

    pub fn points_mm(&self) -> &[Point2<f64>] {
        &self.points_mm
    }

    pub fn widths_mm(&self) -> &[f64] {
        &self.widths_mm
    }

    pub fn length_mm(&self) -> f64 {
        self.points_mm.windows(2).map(|pair| (pair[1] - pair[0]).norm()).sum()
    }

    /// Width summed along the centreline; the round ends do not count.
    pub fn area_mm2(&self) -> f64 {
        self.segments_near(self.bounds)
            .map(|segment| (segment.to - segment.from).norm() * (segment.radii[0] + segment.radii[1]))
            .sum()
    }

    /// Whether a point lies on the stroke or within `margin_mm` of its rim.
    pub fn is_near(&self, point_mm: &Point2<f64>, margin_mm: f64) -> bool {
        self.segments_near(Bounds::around([point_mm]).grown(margin_mm))
            .any(|segment| segment.gap(point_mm) <= margin_mm)
    }

    /// Whether a pixel belongs to a thin, connected drawing of the centreline.
    pub(crate) fn passes_through(&self, pixel_mm: &Point2<f64>, tile: &Tile) -> bool {
        self.segments_near(Bounds::around([pixel_mm]).grown(tile.reach_mm())).any(|segment| {
            let (offset, _) = segment.offset_and_radius(pixel_mm);
            // The slack closes the gaps that a bend between two pixels would leave.
            offset.norm_squared() <= 0.6 * tile.extents_along(&offset).max()
        })
    }

    fn segments_near(&self, region: Bounds) -> impl Iterator<Item = Segment> {
        let runs = if self.bounds.overlaps(&region) { &self.runs[..] } else { &[] };
        let near = runs.iter().enumerate().filter(move |(_, run)| run.overlaps(&region));
        near.flat_map(|(run, _)| run * RUN..((run + 1) * RUN).min(self.points_mm.len() - 1))
            .map(|index| Segment {
                from: self.points_mm[index],
                to: self.points_mm[index + 1],
                radii: [self.widths_mm[index] / 2.0, self.widths_mm[index + 1] / 2.0],
            })
            .filter(move |segment| segment.bounds().overlaps(&region))
    }
}

/// The share of each pixel that the strokes cover together, or `None` if none comes near the tile.
pub(crate) fn coverage(strokes: &[Stroke], tile: &Tile) -> Option<Box<Layer>> {
    if !strokes.iter().any(|stroke| stroke.bounds.overlaps(&tile.bounds)) {
        return None;
    }
    let segments: Vec<Segment> =
        strokes.iter().flat_map(|stroke| stroke.segments_near(tile.bounds)).collect();
    if segments.is_empty() {
        return None;
    }
    let mut layer = Box::new([0.0; PIXELS]);
    let reach = tile.reach_mm();
    let mut near = Vec::new();
    for cell in 0..PIXELS / (CELL * CELL) {
        let first = cell / (SIDE / CELL) * CELL * SIDE + cell % (SIDE / CELL) * CELL;
        let pixels = (0..CELL * CELL).map(|index| first + index / CELL * SIDE + index % CELL);
        let region = Bounds::around(pixels.clone().map(|pixel| &tile.at_mm[pixel])).grown(reach);
        near.clear();
        near.extend(segments.iter().filter(|segment| segment.bounds().overlaps(&region)));
        if near.is_empty() {
            continue;
        }
        for pixel in pixels {
            let at = &tile.at_mm[pixel];
            let gaps = near.iter().map(|segment| (segment.gap(at), segment));
            if let Some((_, nearest)) =
                gaps.filter(|(gap, _)| *gap < reach).min_by(|a, b| a.0.total_cmp(&b.0))
            {
                layer[pixel] = nearest.coverage(at, tile) as f32;
            }
        }
    }
    Some(layer)
}

//! Cuts rectangles out of the photos, and lays them out on pages.

use glam::Vec2;
use hairline_geometry::Groups;

/// The side of a page, which every graphics card takes.
pub(super) const PAGE: usize = 4096;
/// Texels around each chart, so that filtering does not reach into the next.
const PADDING: f32 = 3.0;
/// Charts are cut along a grid of this many texels, since a large one is mostly waste.
const TILE: f32 = 640.0;

/// Where a triangle lies in the photo that it takes its colours from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Footprint {
    pub view: u32,
    pub corners: [Vec2; 3],
}

/// A rectangle of one reduced photo.
#[derive(Clone, Debug)]
pub(super) struct Chart {
    pub view: u32,
    pub triangles: Vec<u32>,
    /// Its top left corner in the reduced photo.
    pub from: Vec2,
    pub size: [usize; 2],
    pub page: usize,
    /// Its top left corner on the page.
    pub to: [usize; 2],
}

pub(super) struct Layout {
    /// Photos are copied at one over this of their size.
    pub reduction: usize,
    pub charts: Vec<Chart>,
    /// The height of each page.
    pub heights: Vec<usize>,
}

impl Layout {
    /// The square of `reserved` texels at the start of the first page is left free.
    pub fn new(
        footprints: &[Option<Footprint>],
        neighbours: &[[u32; 3]],
        max_texels: f64,
        reserved: usize,
    ) -> Layout {
        let area = |footprint: &Footprint| {
            let [a, b, c] = footprint.corners;
            f64::from((b - a).perp_dot(c - a).abs()) / 2.0
        };
        let least = (footprints.iter().flatten().map(area).sum::<f64>() / max_texels).sqrt().ceil() as usize;
        let mut reduction = least.clamp(1, 256);
        let mut charts = loop {
            let charts = cut(footprints, neighbours, reduction as f32);
            let texels: usize = charts.iter().map(|chart| chart.size[0] * chart.size[1]).sum();
            let fits = charts.iter().all(|chart| chart.size[0].max(chart.size[1]) <= PAGE - reserved);
            // The padding of many small charts does not shrink with the photos.
            if fits && (texels as f64 <= max_texels || reduction > 2 * least + 2) || reduction == 256 {
                break charts;
            }
            reduction += 1;
        };
        charts.sort_by_key(|chart| std::cmp::Reverse(chart.size[1]));
        let (mut heights, mut left, mut top) = (vec![reserved], reserved, 0);
        for chart in &mut charts {
            if left + chart.size[0] > PAGE {
                (left, top) = (0, heights[heights.len() - 1]);
            }
            if top + chart.size[1] > PAGE {
                heights.push(0);
                (left, top) = (0, 0);
            }
            (chart.page, chart.to) = (heights.len() - 1, [left, top]);
            heights[chart.page] = heights[chart.page].max(top + chart.size[1]);
            left += chart.size[0];
        }
        Layout { reduction, charts, heights }
    }
}

impl Chart {
    /// Where a pixel of the full photo lies on the page.
    pub fn on_page(&self, pixel: Vec2, reduction: usize) -> Vec2 {
        pixel / reduction as f32 - self.from + Vec2::from_array(self.to.map(|at| at as f32))
    }
}

fn cut(footprints: &[Option<Footprint>], neighbours: &[[u32; 3]], reduction: f32) -> Vec<Chart> {
    let tile = |triangle: u32| {
        footprints[triangle as usize].map(|at| (at.view, (at.corners[0] / (TILE * reduction)).as_ivec2()))
    };
    let mut groups = Groups::new(footprints.len());
    for (around, triangle) in neighbours.iter().zip(0..) {
        around
            .iter()
            .filter(|&&other| tile(other) == tile(triangle))
            .for_each(|&other| groups.join(triangle as usize, other as usize));
    }
    let seen = (0..footprints.len()).filter(|&triangle| footprints[triangle].is_some());
    let members = groups.gather(seen.map(|triangle| (triangle, triangle as u32)));
    let chart = |triangles: Vec<u32>| {
        let own = triangles.iter().filter_map(|&triangle| footprints[triangle as usize]);
        let bounds = (Vec2::INFINITY, Vec2::NEG_INFINITY);
        let (min, max) =
            own.clone().flat_map(|at| at.corners).fold(bounds, |(min, max), at| (min.min(at), max.max(at)));
        let (view, from) = (own.clone().next()?.view, (min / reduction - PADDING).floor());
        let size = ((max / reduction + PADDING).ceil() - from).to_array().map(|side| side as usize);
        Some(Chart { view, triangles, from, size, page: 0, to: [0; 2] })
    };
    members.into_iter().filter_map(chart).collect()
}

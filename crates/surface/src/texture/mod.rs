//! Colours a mesh with parts of the photos.

mod charts;
mod exposure;
mod labels;

use glam::Vec2;
use hairline_geometry::Model;
use hairline_photo::{JpegTags, Photo, Raster, Rgb, encode_jpeg};
use nalgebra::Point3;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use self::charts::{Chart, Footprint, Layout, PAGE};
use self::exposure::Touch;
use self::labels::Choices;
use crate::topology::Fans;
use crate::{CloudPoint, Detail, Mesh, RayCaster};

/// Of triangles that no photo shows. It fills a square at the start of the first page.
const UNSEEN: [u8; 3] = [120; 3];
const UNSEEN_SIDE: usize = 32;
/// Exposures are compared on about this many triangles.
const PROBES: usize = 60_000;
const JPEG_QUALITY: u8 = 85;

/// The colours of a [`Mesh`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    /// JPEG files.
    pub pages: Vec<ByteBuf>,
    /// One for each of the mesh's triangles.
    pub patches: Vec<Patch>,
}

/// Where a triangle lies in a [`Texture`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    pub page: u16,
    /// From the page's top left corner, in 65,535ths of its width and height.
    pub corners: [[u16; 2]; 3],
}

/// The triangles of one page, with vertices split where the texture is.
#[derive(Clone, Debug, Default)]
pub struct Part {
    pub positions: Vec<[f32; 3]>,
    pub texels: Vec<[u16; 2]>,
    /// Indices into the two lists above.
    pub triangles: Vec<[u32; 3]>,
    /// Each triangle's index in the mesh.
    pub sources: Vec<u32>,
}

impl Texture {
    /// A point in the middle of each triangle, for a mesh that comes without a cloud.
    pub fn cloud(&self, mesh: &Mesh) -> Vec<CloudPoint> {
        let pages: Vec<Option<Rgb>> =
            self.pages.par_iter().map(|page| Some(Photo::decode(page).ok()?.image)).collect();
        let point = |(triangle, patch): (usize, &Patch)| {
            let page = pages[usize::from(patch.page)].as_ref()?;
            let [x, y] = [(0, page.width), (1, page.height)].map(|(axis, side)| {
                patch.corners.iter().map(|at| usize::from(at[axis])).sum::<usize>() * side / (3 << 16)
            });
            let normal = mesh.normal(triangle).try_normalize(0.5)?.cast().into();
            Some(CloudPoint { position: mesh.centroid(triangle).cast().into(), normal, colour: page[(x, y)] })
        };
        self.patches.iter().enumerate().filter_map(point).collect()
    }

    /// One for each page, as a graphics card wants them.
    pub fn parts(&self, mesh: &Mesh) -> Vec<Part> {
        let (mut parts, mut numbers) = (vec![Part::default(); self.pages.len()], FxHashMap::default());
        for ((triangle, patch), source) in mesh.triangles.iter().zip(&self.patches).zip(0..) {
            let part = &mut parts[usize::from(patch.page)];
            let corners = [0, 1, 2].map(|corner| {
                *numbers.entry((patch.page, triangle[corner], patch.corners[corner])).or_insert_with(|| {
                    part.positions.push(mesh.vertices[triangle[corner] as usize]);
                    part.texels.push(patch.corners[corner]);
                    part.texels.len() as u32 - 1
                })
            });
            part.triangles.push(corners);
            part.sources.push(source);
        }
        parts
    }
}

/// Which part of which photo goes where. [`TexturePlan::cut`] each of its views, then [`TexturePlan::finish`].
pub struct TexturePlan<'a> {
    model: &'a Model,
    mesh: &'a Mesh,
    footprints: Vec<Option<Footprint>>,
    neighbours: Vec<[u32; 3]>,
    layout: Layout,
    /// For each view, the triangles on which its exposure is compared.
    probes: Vec<Vec<u32>>,
    /// For each view, indices into the layout's charts.
    charts: Vec<Vec<usize>>,
}

/// What a texture needs of one photo.
pub struct Cuttings {
    view: usize,
    charts: Vec<(Rgb, Vec<Touch>)>,
    probes: Vec<[u8; 3]>,
}

impl<'a> TexturePlan<'a> {
    /// Takes colours from `views` only.
    pub fn new(model: &'a Model, views: &[usize], caster: &'a RayCaster, detail: Detail) -> TexturePlan<'a> {
        let mesh = caster.mesh();
        let fans = Fans::new(mesh.vertices.len(), &mesh.triangles);
        let neighbours: Vec<[u32; 3]> = (0..mesh.triangles.len() as u32)
            .into_par_iter()
            .map(|own| fans.neighbours(&mesh.triangles, own))
            .collect();
        let choices: Vec<Choices> = labels::choices(model, views, caster);
        let footprint = |(triangle, label): (usize, Option<u32>)| {
            let [a, b, c] = mesh.corners(triangle).map(|corner| pixel(model, label? as usize, &corner));
            Some(Footprint { view: label?, corners: [a?, b?, c?] })
        };
        let footprints: Vec<_> =
            labels::labels(&choices, &neighbours).into_par_iter().enumerate().map(footprint).collect();
        let layout = Layout::new(&footprints, &neighbours, detail.max_texels(), UNSEEN_SIDE);
        let (mut probes, mut charts) =
            (vec![Vec::new(); model.views.len()], vec![Vec::new(); model.views.len()]);
        for (choices, triangle) in choices.iter().zip(0..).step_by(choices.len() / PROBES + 1) {
            choices.iter().flatten().for_each(|choice| probes[choice.view as usize].push(triangle));
        }
        layout.charts.iter().enumerate().for_each(|(number, chart)| charts[chart.view as usize].push(number));
        TexturePlan { model, mesh, footprints, neighbours, layout, probes, charts }
    }

    /// The views whose photos are needed.
    pub fn views(&self) -> Vec<usize> {
        (0..self.charts.len()).filter(|&view| !self.charts[view].is_empty()).collect()
    }

    /// `photo` is the view's, in sensor pixels.
    pub fn cut(&self, view: usize, photo: &Rgb) -> Cuttings {
        let reduction = self.layout.reduction;
        let reduced = (reduction > 1).then(|| photo.reduced(reduction));
        let reduced = reduced.as_ref().unwrap_or(photo);
        // Colours are compared blurred, so that a small misfit between photos changes nothing.
        let blur = (reduced.width / 300).clamp(2, 16);
        let blurred = reduced.reduced(blur);
        let colour_at = |pixel: Vec2| {
            let at = (pixel / (reduction * blur) as f32 - 0.5).floor().as_ivec2();
            let around = [(0, 0), (1, 0), (0, 1), (1, 1)]
                .map(|(x, y)| blurred.clamped((at.x + x) as isize, (at.y + y) as isize));
            [0, 1, 2].map(|channel| {
                (around.iter().map(|colour| u16::from(colour[channel])).sum::<u16>() / 4) as u8
            })
        };
        let cut = |&chart: &usize| {
            let chart = &self.layout.charts[chart];
            let (left, top) = (chart.from.x as isize, chart.from.y as isize);
            let cutting = Raster::from_fn(chart.size[0], chart.size[1], |x, y| {
                reduced.clamped(left + x as isize, top + y as isize)
            });
            let touch = |(vertex, pixel): (u32, Vec2)| Touch {
                vertex,
                at: pixel / reduction as f32 - chart.from,
                colour: colour_at(pixel),
            };
            (cutting, self.rim(chart).into_iter().map(touch).collect())
        };
        let probe = |&triangle: &u32| {
            pixel(self.model, view, &self.mesh.centroid(triangle as usize)).map_or([0; 3], colour_at)
        };
        Cuttings {
            view,
            charts: self.charts[view].iter().map(cut).collect(),
            probes: self.probes[view].iter().map(probe).collect(),
        }
    }

    /// The vertices that a chart shares with others, and their pixels.
    fn rim(&self, chart: &Chart) -> Vec<(u32, Vec2)> {
        let (mut seen, mut rim) = (FxHashSet::default(), Vec::new());
        for &triangle in &chart.triangles {
            let Some(footprint) = self.footprints[triangle as usize] else { continue };
            let is_seam = self.neighbours[triangle as usize]
                .map(|other| chart.triangles.binary_search(&other).is_err());
            for (corner, vertex) in self.mesh.triangles[triangle as usize].into_iter().enumerate() {
                if (is_seam[corner] || is_seam[(corner + 2) % 3]) && seen.insert(vertex) {
                    rim.push((vertex, footprint.corners[corner]));
                }
            }
        }
        rim
    }

    /// The parts of a view that has no cuttings stay grey.
    pub fn finish(self, cuttings: Vec<Cuttings>) -> Texture {
        let mut probed: Vec<(u32, u32, [u8; 3])> = Vec::new();
        for Cuttings { view, probes, .. } in &cuttings {
            probed.extend(
                self.probes[*view]
                    .iter()
                    .zip(probes)
                    .map(|(&triangle, &colour)| (triangle, *view as u32, colour)),
            );
        }
        probed.par_sort_unstable();
        let shared = probed.chunk_by(|a, b| a.0 == b.0).flat_map(|place| {
            let pairs = (0..place.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
            pairs.map(|pair| pair.map(|at| (place[at].1, place[at].2)))
        });
        let gains = exposure::gains(self.model.views.len(), shared);

        let Layout { reduction, charts, heights } = &self.layout;
        let (mut images, mut touches): (Vec<Rgb>, Vec<Vec<Touch>>) =
            charts.iter().map(|_| (Rgb::filled(0, 0, UNSEEN), Vec::new())).unzip();
        for Cuttings { view, charts, .. } in cuttings {
            self.charts[view]
                .iter()
                .zip(charts)
                .for_each(|(&chart, cut)| (images[chart], touches[chart]) = cut);
        }
        let corrections = exposure::seam_corrections(charts, &touches, &gains);
        images.par_iter_mut().zip(charts).zip(corrections).for_each(|((image, chart), corrections)| {
            exposure::correct(image, gains[chart.view as usize], &corrections);
        });
        let pages = heights.par_iter().enumerate().map(|(number, &height)| {
            let mut page = Rgb::filled(PAGE, height, UNSEEN);
            for (chart, image) in charts.iter().zip(&images).filter(|(chart, _)| chart.page == number) {
                for y in 0..image.height {
                    page.row_mut(chart.to[1] + y)[chart.to[0]..][..image.width].copy_from_slice(image.row(y));
                }
            }
            ByteBuf::from(encode_jpeg(&page, JPEG_QUALITY, JpegTags::default()))
        });

        let share = |page: usize, texel: Vec2| {
            (texel / Vec2::new(PAGE as f32, heights[page] as f32) * 65535.0)
                .round()
                .to_array()
                .map(|part| part as u16)
        };
        let unseen = Patch { page: 0, corners: [share(0, Vec2::splat(UNSEEN_SIDE as f32 / 2.0)); 3] };
        let mut patches = vec![unseen; self.footprints.len()];
        for (chart, &triangle) in
            charts.iter().flat_map(|chart| chart.triangles.iter().map(move |triangle| (chart, triangle)))
        {
            if let Some(Footprint { corners, .. }) = self.footprints[triangle as usize] {
                let corners = corners.map(|pixel| share(chart.page, chart.on_page(pixel, *reduction)));
                patches[triangle as usize] = Patch { page: chart.page as u16, corners };
            }
        }
        Texture { pages: pages.collect(), patches }
    }
}

fn pixel(model: &Model, view: usize, point: &Point3<f64>) -> Option<Vec2> {
    model.project(view, point).map(|pixel| Vec2::new(pixel.x as f32, pixel.y as f32))
}

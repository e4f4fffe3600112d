//! The scaled drawing of each face: a page, an image and a DXF.

mod dxf;
mod layout;
mod ortho;
mod scene;
mod sheet;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hairline_photo::encode_jpeg;
use hairline_survey::{Branch, Coverage, Crack, Face, Modelled, width_class};
use nalgebra::Point3;
use rayon::prelude::*;

use self::layout::Layout;
use self::ortho::{CoverageMap, Ortho};
pub use self::ortho::{FaceCoverage, NOT_INSPECTED};
use self::scene::{Scene, is_on};
use crate::Job;
use crate::paper::{Colour, Mark, Page, Pen, Picture, Typesetter, WHITE, rasterise};
use crate::wording::CLASSES;

/// Each takes about 80 MB while it is drawn.
const AT_ONCE: usize = 4;
const THUMBNAIL_PX: usize = 400;
/// A cosine that takes in the flanks of a round pier, but not what lies just behind a square corner.
const LEAST_FACING: f64 = 0.3;
/// For each class of size, from fine to coarse. Red is kept for cracks.
pub const MAP_COLOURS: [Colour; CLASSES] = [
    [8, 62, 92],
    [14, 100, 120],
    [32, 140, 136],
    [96, 180, 140],
    [172, 214, 146],
    [238, 230, 150],
    [240, 190, 120],
];

pub struct DrawingFile {
    /// Made of the face's name, and safe on any file system.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// What the report shows of a face.
pub struct Drawing<'a> {
    pub face: &'a Face,
    pub page: Page,
    pub scale: u32,
    pub cracks: usize,
    pub thumbnail: Picture,
    /// `None` if it is not known. The maps are of the detection limit and of the pixel size.
    pub coverage: Option<(FaceCoverage, [Picture; 2])>,
}

impl Drawing<'_> {
    /// In metres, and never zero.
    pub fn size(&self) -> [f32; 2] {
        self.face.size_m.map(|side| side.max(1e-3) as f32)
    }
}

/// All that is drawn of a face.
struct View<'a> {
    face: &'a Face,
    layout: Layout,
    ortho: Ortho,
    map: CoverageMap,
    /// The orthophoto's pixels along one of the map's.
    map_step: usize,
    has_coverage: bool,
    /// The worst first, each with its lines in metres right and up.
    cracks: Vec<(&'a Crack, Vec<Vec<[f64; 2]>>)>,
}

impl<'a> View<'a> {
    fn new(job: &Job, face: &'a Face, scene: &Scene<'a>) -> Self {
        let model = scene.model;
        let layout = Layout::new(face.size_m, job.inspection.project.units, job.inspection.faces.len());
        let ortho = Ortho::new(face, scene, layout.m_per_px());
        let coverage = model.map_or(&[][..], |model| &model.coverage);
        let (map, map_step) = ortho.coverage_map(coverage);
        let with_lines = |crack: &'a Crack| {
            Some((crack, lines_on(face, model, &ortho, crack))).filter(|(_, lines)| !lines.is_empty())
        };
        let cracks = scene.cracks_near(face).filter_map(with_lines).collect();
        View { face, layout, ortho, map, map_step, has_coverage: !coverage.is_empty(), cracks }
    }

    fn maps(&self) -> [Picture; 2] {
        let map = |size: fn(Coverage) -> Option<f32>| {
            let colour = |mm: f32| MAP_COLOURS[width_class(mm.into())];
            Picture::Pixels(Arc::new(
                self.map.map(|at| at.map_or(WHITE, |at| size(at).map_or(NOT_INSPECTED, colour))),
            ))
        };
        [map(|at| at.detection_limit_mm), map(|at| at.detection_limit_mm.and(at.best_mm_per_px))]
    }
}

/// All of a crack that belongs to the face, and of another one the stretches that come round a corner.
fn lines_on(face: &Face, model: Option<&Modelled>, ortho: &Ortho, crack: &Crack) -> Vec<Vec<[f64; 2]>> {
    let is_own = is_on(crack, face);
    let local = |point: &[f64; 3]| face.local(&Point3::from(*point));
    let faces_us = |point: &[f64; 3]| {
        let normal = model.and_then(|model| model.normal_at(&Point3::from(*point)));
        normal.is_some_and(|normal| normal.dot(&face.outward()) > LEAST_FACING)
    };
    let lies_on_it = |stretch: &&[[f64; 3]]| {
        let mut samples = stretch.iter().step_by(stretch.len().div_ceil(5));
        let reach_m = (local(&stretch[stretch.len() - 1]) - local(&stretch[0])).xy().norm();
        reach_m > 0.04 && samples.any(faces_us)
    };
    let flat = |points: &[[f64; 3]]| points.iter().map(|point| local(point).xy().into()).collect();
    let mut lines = Vec::new();
    for Branch { points, .. } in &crack.branches {
        if is_own {
            lines.push(flat(points));
        } else if points.iter().step_by(8).any(|point| ortho.shows(local(point))) {
            let stretches =
                points.split(|point| !ortho.shows(local(point))).filter(|stretch| stretch.len() > 1);
            lines.extend(stretches.filter(lies_on_it).map(flat));
        }
    }
    lines
}

/// In the order of the inspection's faces.
pub fn draw_faces<'a>(
    job: &Job<'a>,
    findings: &[&'a Crack],
    typesetter: &mut Typesetter,
) -> (Vec<Drawing<'a>>, Vec<DrawingFile>) {
    let faces = &job.inspection.faces;
    let mut by_model: Vec<_> = faces.iter().zip(file_stems(faces)).enumerate().collect();
    by_model.sort_by_key(|(_, (face, _))| face.model);
    let (mut drawings, mut files) = (HashMap::new(), Vec::new());
    for on_model in by_model.chunk_by(|(_, (a, _)), (_, (b, _))| a.model == b.model) {
        let (_, (first, _)) = &on_model[0];
        let scene = Scene::new(first.model, job.models, findings);
        for batch in on_model.chunks(AT_ONCE) {
            let views: Vec<_> = batch.par_iter().map(|(_, (face, _))| View::new(job, face, &scene)).collect();
            let sheets: Vec<_> = views.iter().map(|view| sheets(job, view, typesetter)).collect();
            let finished: Vec<_> =
                views.par_iter().zip(sheets).map(|(view, sheets)| finish(job, view, sheets)).collect();
            for ((index, (_, stem)), (drawing, contents)) in batch.iter().zip(finished) {
                drawings.insert(*index, drawing);
                files.extend(
                    contents.map(|(kind, bytes)| DrawingFile { name: format!("{stem}.{kind}"), bytes }),
                );
            }
        }
    }
    ((0..faces.len()).filter_map(|index| drawings.remove(&index)).collect(), files)
}

/// The sheet, and what its image has in place of the report's running head.
fn sheets(job: &Job, view: &View, typesetter: &mut Typesetter) -> [Page; 2] {
    let [mut sheet, mut head] = [(); 2].map(|()| Page::new(view.layout.paper));
    sheet::draw(&mut Pen { page: &mut sheet, typesetter }, job, view);
    let mut pen = Pen { page: &mut head, typesetter };
    pen.running_head(&job.head(), !job.inspection.review.signed_off);
    [sheet, head]
}

fn finish<'a>(
    job: &Job,
    view: &View<'a>,
    [mut page, head]: [Page; 2],
) -> (Drawing<'a>, [(&'static str, Vec<u8>); 2]) {
    let own = page.marks.len();
    page.marks.extend(head.marks);
    let image = encode_jpeg(&rasterise(&page, view.layout.pixels_per_point()), 90, Default::default());
    page.marks.truncate(own);
    for mark in &mut page.marks {
        if let Mark::Picture(_, picture) = mark
            && let Picture::Pixels(pixels) = &*picture
        {
            *picture = Picture::jpeg(pixels, 75);
        }
    }
    let photo = &view.ortho.photo;
    let drawing = Drawing {
        face: view.face,
        page,
        scale: view.layout.scale,
        cracks: view.cracks.len(),
        thumbnail: Picture::jpeg(&photo.reduced(photo.width.max(photo.height).div_ceil(THUMBNAIL_PX)), 75),
        coverage: view.has_coverage.then(|| (FaceCoverage::new(&view.ortho, &view.map), view.maps())),
    };
    (drawing, [("jpg", image), ("dxf", dxf::face_dxf(job, view))])
}

/// They differ even where letter case does not count.
fn file_stems(faces: &[Face]) -> Vec<String> {
    let mut taken = HashSet::new();
    let stem = |face: &Face| {
        let name = face.name.to_lowercase();
        let name = name.strip_prefix("face ").unwrap_or(&name);
        let words: Vec<_> =
            name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let stem: String = "face-".chars().chain(words.join("-").chars().take(50)).collect();
        let stem = stem.trim_end_matches('-');
        let mut names =
            std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}-{number}")));
        names.find(|name| taken.insert(name.clone())).expect("numbers do not run out")
    };
    faces.iter().map(stem).collect()
}

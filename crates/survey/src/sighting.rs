//! The figures of one trace in one photo.

use hairline_crack::{Branch, Joint, Trace};
use nalgebra::{Point2, Point3, Vector2};

use crate::figures::{Figures, Line, Measured, WINDOW_MM, WINDOW_PX};
use crate::scale::{MOST_UNCERTAIN, PhotoScale, Plane};
use crate::{Crack, Sighting, SightingBranch, rounded};

/// A detection that is shorter, or that is less of a dark line, is left for review.
const SHORTEST_PX: f64 = 25.0;
const LEAST_MEASURED_SHARE: f64 = 0.3;
/// How far a tip may be off. On a model, any one of many photos can draw it out.
const TIP_PX: f64 = 4.0;
const TIP_ON_A_MODEL_PX: f64 = 14.0;

pub(crate) const FOLLOWS_A_JOINT: &str = "it is as straight as a ruler, like a form line or a joint";
pub(crate) const MEETS_A_JOINT: &str = "it meets a joint or a form line, so it may be longer";

/// Who says that there is a crack. A user's mask is not second-guessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Network,
    GivenMask,
    /// By an engineer, who may also draw along an edge or at a slant.
    Drawn,
}

pub(crate) fn pixel([x, y]: [f32; 2]) -> Point2<f64> {
    Point2::new(x.into(), y.into())
}

/// The unit direction of a branch at one of its points.
pub(crate) fn tangent(branch: &Branch, index: usize) -> Vector2<f64> {
    let [before, after] =
        [index.saturating_sub(1), (index + 1).min(branch.points.len() - 1)].map(|i| pixel(branch.points[i]));
    (after - before).try_normalize(1e-9).unwrap_or(Vector2::x())
}

/// Millimetres per pixel across the crack, for each point of each branch.
pub(crate) type ScalesAcross = Vec<Vec<Option<f64>>>;

/// A trace in its photo, with the figures behind it.
pub(crate) struct Seen {
    pub sighting: Sighting,
    pub lines_px: Vec<Line>,
    pub figures_px: Figures,
}

impl Seen {
    pub fn new(photo: &str, trace: &Trace, across: &ScalesAcross) -> Seen {
        let line = |(branch, across): (&Branch, &Vec<Option<f64>>)| Line {
            points: branch.points.iter().map(|&[x, y]| Point3::new(x.into(), y.into(), 0.0)).collect(),
            widths: (branch.widths.iter().zip(across))
                .map(|(width, mm_per_px)| {
                    let width = width.filter(|width| !width.is_on_a_joint)?;
                    let mm_per_px = mm_per_px.map(|mm| mm as f32);
                    let (value, uncertainty) =
                        (width.px(mm_per_px).into(), width.uncertainty_px(mm_per_px).into());
                    Some(Measured { value, uncertainty, inferred: width.is_inferred() })
                })
                .collect(),
        };
        Seen::of_lines(photo, trace.branches.iter().zip(across).map(line).collect(), across)
    }

    pub fn of_lines(photo: &str, lines_px: Vec<Line>, across: &ScalesAcross) -> Seen {
        let any_scale = across.iter().flatten().find_map(|&mm_per_px| mm_per_px);
        let figures = Figures::of(
            &lines_px,
            any_scale.map_or(WINDOW_PX, |mm_per_px| WINDOW_PX.max(WINDOW_MM / mm_per_px)),
        );

        let short = |value: f64, decimals| rounded(value, decimals) as f32;
        let branch = |(line, across): (&Line, &Vec<Option<f64>>)| {
            let in_mm = line
                .widths
                .iter()
                .zip(across)
                .map(|(width, mm_per_px)| Some(short((*width)?.value * (*mm_per_px)?, 4)));
            SightingBranch {
                points: line.points.iter().map(|point| [short(point.x, 2), short(point.y, 2)]).collect(),
                widths_px: line.widths.iter().map(|width| width.map(|width| short(width.value, 3))).collect(),
                widths_mm: if any_scale.is_some() { in_mm.collect() } else { Vec::new() },
            }
        };
        let place = |point: Point3<f64>| [rounded(point.x, 2), rounded(point.y, 2)];
        let widest = figures.widest;
        let sighting = Sighting {
            photo: photo.into(),
            mm_per_px: widest
                .and_then(|widest| across[widest.line][widest.point])
                .or(any_scale)
                .map(|mm| rounded(mm, 6)),
            length_px: rounded(figures.length, 2),
            longest_path_px: rounded(figures.longest_path, 2),
            mean_width_px: figures.mean_width.map(|width| rounded(width, 3)),
            max_width_px: widest.map(|widest| rounded(widest.width.value, 3)),
            width_uncertainty_px: widest.map(|widest| rounded(widest.width.uncertainty, 3)),
            widest_at_px: widest.map(|widest| place(lines_px[widest.line].points[widest.point])),
            area_px2: figures.area().map(|area| rounded(area, 1)),
            centroid_px: place(figures.centroid),
            direction_deg: rounded((-figures.axis.y).atan2(figures.axis.x).to_degrees(), 1)
                .rem_euclid(180.0)
                .abs(),
            branches: lines_px.iter().zip(across).map(branch).collect(),
        };
        Seen { sighting, lines_px, figures_px: figures }
    }

    /// Why a detection that nothing else supports should be left for review.
    pub fn doubt(&self, joint: Joint, origin: Origin) -> Option<String> {
        let reason = if joint == Joint::Follows {
            FOLLOWS_A_JOINT.into()
        } else if self.figures_px.length < SHORTEST_PX {
            format!("shorter than {SHORTEST_PX} px")
        } else if self.figures_px.measured_share < LEAST_MEASURED_SHARE {
            "the photo shows no dark line along most of it".into()
        } else {
            return None;
        };
        (origin == Origin::Network).then_some(reason)
    }
}

impl Crack {
    /// Left unconfirmed as a joint or a form line.
    pub fn is_a_joint(&self) -> bool {
        self.reason.as_deref() == Some(FOLLOWS_A_JOINT)
    }

    /// One on a model, from lines in thousandths of its unit. It gets millimetres if there is a `relative_scale`.
    pub(crate) fn along(lines: &[Line], figures: &Figures, pixel: f64, relative_scale: Option<f64>) -> Crack {
        let metres = |point: &Point3<f64>| point.coords.map(|value| rounded(value / 1e3, 6)).into();
        let width_mm =
            |width: &Option<Measured>| relative_scale.and(*width).map(|width| rounded(width.value, 4));
        let branch = |line: &Line| crate::Branch {
            points: line.points.iter().map(metres).collect(),
            widths_mm: line.widths.iter().map(width_mm).collect(),
        };
        let axis = if figures.axis.z < 0.0 { -figures.axis } else { figures.axis };
        let mut crack = Crack {
            branches: lines.iter().map(branch).collect(),
            centroid: Some(metres(&figures.centroid)),
            direction: Some(axis.map(|value| rounded(value, 4)).into()),
            widest_at: figures.widest.map(|widest| metres(&lines[widest.line].points[widest.point])),
            ..Crack::default()
        };
        if let Some(relative_scale) = relative_scale {
            crack.set_figures(figures, TIP_ON_A_MODEL_PX * pixel, relative_scale);
        }
        crack
    }

    /// `relative_scale` is the scale's uncertainty, and `of_a_tip_mm` that of where a branch ends.
    fn set_figures(&mut self, figures_mm: &Figures, of_a_tip_mm: f64, relative_scale: f64) {
        let width = figures_mm.widest.map(|widest| widest.width);
        self.length_mm = Some(rounded(figures_mm.length, 2));
        self.length_uncertainty_mm =
            Some(rounded(figures_mm.length_uncertainty(of_a_tip_mm, relative_scale), 2));
        self.longest_path_mm = Some(rounded(figures_mm.longest_path, 2));
        self.mean_width_mm = figures_mm.mean_width.map(|width| rounded(width, 4));
        self.max_width_mm = width.map(|width| rounded(width.value, 4));
        self.width_uncertainty_mm =
            width.map(|width| rounded(width.uncertainty.hypot(relative_scale * width.value), 4));
        self.area_mm2 = figures_mm.area().map(|area| rounded(area, 3));
    }

    pub(crate) fn note_widths(&mut self, figures: &Figures) {
        self.width_inferred = figures.widest.is_some_and(|widest| widest.width.inferred);
        if figures.widest.is_none() {
            self.notes
                .push("no width, because no dark line with clear surface on both sides was found".into());
        } else if figures.measured_share < 0.5 {
            self.notes.push(format!(
                "width could be measured along only {:.0} % of it",
                100.0 * figures.measured_share
            ));
        }
    }
}

/// A crack that only this photo speaks for. It has a `reason` if it is unconfirmed.
pub fn single_photo_crack(
    photo: &str,
    size: [usize; 2],
    trace: &Trace,
    scale: Option<&PhotoScale>,
    origin: Origin,
) -> Crack {
    let points: Vec<_> =
        trace.branches.iter().flat_map(|branch| &branch.points).map(|&point| pixel(point)).collect();
    let found = scale.and_then(|scale| plane_under(&points, scale));
    let plane =
        found.as_ref().filter(|(_, uncertainty)| *uncertainty <= MOST_UNCERTAIN).map(|(plane, _)| plane);
    let across = |branch: &Branch| {
        let at = |i: usize| Some(plane?.mm_per_px_across(&pixel(branch.points[i]), &tangent(branch, i)));
        (0..branch.points.len()).map(at).collect()
    };
    let across: ScalesAcross = trace.branches.iter().map(across).collect();
    let seen = Seen::new(photo, trace, &across);
    let mut crack = Crack { reason: seen.doubt(trace.joint, origin), ..measured_flat(seen, &across, scale) };
    if trace.joint == Joint::Meets {
        crack.notes.push(MEETS_A_JOINT.into());
    }
    let near_border =
        |point: &Point2<f64>| (0..2).any(|axis| point[axis].min(size[axis] as f64 - point[axis]) < 6.0);
    if points.iter().any(near_border) {
        crack.notes.push("runs out of the photo, so it may be longer".into());
    }
    crack
}

fn middle(points: &[Point2<f64>]) -> Point2<f64> {
    Point2::from(points.iter().map(|point| point.coords).sum::<Vector2<f64>>() / points.len() as f64)
}

/// With its scale's worst uncertainty at the points.
fn plane_under(points: &[Point2<f64>], scale: &PhotoScale) -> Option<(Plane, f64)> {
    let plane = scale.plane_at(&middle(points))?;
    let uncertainty = points.iter().step_by(16).map(|point| plane.uncertainty_at(point)).fold(0.0, f64::max);
    Some((plane, uncertainty))
}

/// The crack of one sighting, on the plane that its photo's scale describes.
pub(crate) fn measured_flat(seen: Seen, across: &ScalesAcross, scale: Option<&PhotoScale>) -> Crack {
    let mut crack = Crack::default();
    let points: Vec<_> = seen.lines_px.iter().flat_map(|line| &line.points).map(|point| point.xy()).collect();
    match scale.and_then(|scale| plane_under(&points, scale)) {
        Some((_, uncertainty)) if uncertainty > MOST_UNCERTAIN => crack.notes.push(format!(
            "no millimetres, because this far from the tag the scale is uncertain by {:.0} %",
            100.0 * uncertainty
        )),
        Some((plane, uncertainty)) => {
            let in_mm = |(line, across): (&Line, &Vec<Option<f64>>)| Line {
                points: line
                    .points
                    .iter()
                    .map(|point| plane.mm(&point.xy()).coords.push(0.0).into())
                    .collect(),
                widths: (line.widths.iter().zip(across))
                    .map(|(width, mm_per_px)| Some((*width)?.times((*mm_per_px)?)))
                    .collect(),
            };
            let lines: Vec<_> = seen.lines_px.iter().zip(across).map(in_mm).collect();
            let mm_per_px = plane.mm_per_px(&middle(&points));
            let figures = Figures::of(&lines, WINDOW_MM.max(WINDOW_PX * mm_per_px));
            crack.set_figures(&figures, TIP_PX * mm_per_px, uncertainty.hypot(plane.slant_allowance));
        }
        None => {}
    }
    crack.note_widths(&seen.figures_px);
    Crack { sightings: vec![seen.sighting], ..crack }
}

//! The cameras, tie points and control of a model, from above and from the side.

use hairline_survey::{ControlStatus, ModelRecord, rounded};

use crate::html::escaped;
use crate::round_below;

const SIZE: [f64; 2] = [560.0, 420.0];
const MARGIN: f64 = 36.0;
const MOST_POINTS: usize = 6000;
/// The length of the stroke that shows where a camera looks.
const GAZE: f64 = 14.0;

/// Two of the world's axes on the page, at one scale.
struct Paper {
    axes: [usize; 2],
    middle: [f64; 2],
    px_per_unit: f64,
}

impl Paper {
    /// Holds all cameras and control, and the tie points that are not far beyond them.
    fn fitted(axes: [usize; 2], model: &ModelRecord, cloud: &[[f64; 3]]) -> Paper {
        let fixed = model
            .views
            .iter()
            .map(|view| view.position)
            .chain(model.control_points.iter().filter_map(|point| point.position));
        let ranges = axes.map(|axis| {
            let mut values: Vec<f64> = cloud.iter().map(|point| point[axis]).collect();
            values.sort_by(f64::total_cmp);
            let bulk =
                [5, 95].into_iter().filter_map(|percent| values.get(values.len() * percent / 100).copied());
            let all = fixed.clone().map(|point| point[axis]).chain(bulk);
            all.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| {
                [low.min(value), high.max(value)]
            })
        });
        let [across, down] =
            [0, 1].map(|side| (SIZE[side] - 2.0 * MARGIN) / (ranges[side][1] - ranges[side][0]).max(1e-6));
        Paper { axes, middle: ranges.map(|[low, high]| low.midpoint(high)), px_per_unit: across.min(down) }
    }

    fn place(&self, point: &[f64; 3]) -> [f64; 2] {
        let [right, up] = [0, 1].map(|side| (point[self.axes[side]] - self.middle[side]) * self.px_per_unit);
        [SIZE[0] / 2.0 + right, SIZE[1] / 2.0 - up]
    }

    fn scale_bar(&self) -> String {
        let (length_m, y) = (rounded(round_below(120.0 / self.px_per_unit), 9), SIZE[1] - 12.0);
        let px = length_m * self.px_per_unit;
        format!(
            "<path class=\"ruler\" d=\"M12 {y}v4h{px:.1}v-4\"/><text x=\"{:.1}\" y=\"{}\">{length_m} m</text>",
            px + 18.0,
            y + 5.0
        )
    }
}

/// `is_doubtful` goes by a photo's name.
pub(super) fn plots(model: &ModelRecord, cloud: &[[f64; 3]], is_doubtful: &dyn Fn(&str) -> bool) -> String {
    let cloud: Vec<[f64; 3]> =
        cloud.iter().copied().step_by(cloud.len().div_ceil(MOST_POINTS).max(1)).collect();
    let extent = |axis: usize| {
        let values = model.views.iter().map(|view| view.position[axis]);
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    };
    let long_axis = usize::from(extent(1) > 1.2 * extent(0));
    let captions = match model.frame.crs {
        Some(_) => ["From above, north up", ["From the south", "From the east"][long_axis]],
        None => ["From above", "From the side"],
    };
    let figure = |(axes, caption)| {
        let drawing = drawing(&Paper::fitted(axes, model, &cloud), model, &cloud, is_doubtful);
        let [width, height] = SIZE;
        format!(
            "<div><h3>{caption}</h3>\
             <svg viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{caption}\">{drawing}</svg></div>"
        )
    };
    let figures: String = [[0, 1], [long_axis, 2]].into_iter().zip(captions).map(figure).collect();
    let has = |status| model.control_points.iter().any(|point| point.status == status);
    let keys = [
        (true, "camera", "camera, with where it looks"),
        (model.views.iter().any(|view| is_doubtful(&view.photo)), "doubtful", "doubtful camera"),
        (!cloud.is_empty(), "ties", "tie point"),
        (has(ControlStatus::Control), "control", "control point"),
        (has(ControlStatus::Check), "check", "check point"),
        (has(ControlStatus::Blunder), "blunder", "blunder"),
    ];
    let keys: String = keys
        .iter()
        .filter(|key| key.0)
        .map(|(_, class, text)| format!("<span class=\"{class}\">{text}</span>"))
        .collect();
    format!(
        "<div class=\"card\"><div class=\"split even\">{figures}</div>\n<p class=\"legend\">{keys}</p></div>\n"
    )
}

fn drawing(
    paper: &Paper,
    model: &ModelRecord,
    cloud: &[[f64; 3]],
    is_doubtful: &dyn Fn(&str) -> bool,
) -> String {
    let on_paper = |at: &[f64; 2]| (0..2).all(|side| (0.0..SIZE[side]).contains(&at[side]));
    let dots = cloud
        .iter()
        .map(|point| paper.place(point))
        .filter(on_paper)
        .map(|[x, y]| format!("M{x:.1} {y:.1}h0"));
    let mut svg = format!("<path class=\"ties\" d=\"{}\"/>", dots.collect::<String>());
    for view in &model.views {
        let ([x, y], [dx, dy]) =
            (paper.place(&view.position), paper.axes.map(|axis| GAZE * view.direction[axis]));
        let (class, name) =
            (if is_doubtful(&view.photo) { "doubtful" } else { "camera" }, escaped(&view.photo));
        svg += &format!(
            "<g class=\"{class}\"><title>{name}</title><path d=\"M{x:.1} {y:.1}l{dx:.1} {:.1}\"/>\
             <circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\"/></g>",
            -dy
        );
    }
    let mut labelled: Vec<[f64; 2]> = Vec::new();
    for (point, [x, y]) in
        model.control_points.iter().filter_map(|point| Some((point, paper.place(&point.position?))))
    {
        let class = match point.status {
            ControlStatus::Control => "control",
            ControlStatus::Check => "check",
            _ => "blunder",
        };
        let name = escaped(&point.name);
        svg += &format!(
            "<g class=\"{class}\"><title>{name}</title><path d=\"M{x:.1} {y:.1}m0-6l6 10h-12z\"/></g>"
        );
        if labelled.iter().all(|other| (other[0] - x).abs() > 50.0 || (other[1] - y).abs() > 12.0) {
            svg += &format!("<text x=\"{:.1}\" y=\"{:.1}\">{name}</text>", x + 7.0, y - 5.0);
            labelled.push([x, y]);
        }
    }
    if model.scale.is_some() {
        svg += &paper.scale_bar();
    }
    svg
}

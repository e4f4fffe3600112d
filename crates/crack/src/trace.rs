//! From a mask to one record for each connected crack.

use hairline_geometry::Groups;
use hairline_photo::Grey;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::canvas::Canvas;
use crate::centre::{Centreline, centreline};
use crate::graph::{Graph, skeleton_graph};
use crate::line::{Point, pixels_under};
use crate::mask::Mask;
use crate::profile::valleys;
use crate::ruled::ruled_spans;
use crate::sever::severed;
use crate::width::{Width, WidthModel};
use crate::{bridge, chord, junction};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum WidthMethod {
    /// From the grey levels across the crack; the mask only says where.
    #[default]
    Profile,
    /// The mask's chord along the normal, after a Gaussian blur and Otsu's threshold.
    Orthogonal,
    /// The mask's shortest chord of four.
    EightDirection,
}

/// One connected crack. Branches that meet share an end point exactly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub branches: Vec<Branch>,
    pub joint: Joint,
}

/// How a trace lies to the joints and form lines that the mask took in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Joint {
    Apart,
    /// It ends where it was cut off one.
    Meets,
    Follows,
}

impl Trace {
    pub fn of(branches: Vec<Branch>) -> Trace {
        Trace { branches, joint: Joint::Apart }
    }
}

/// At least two points, about 2 px apart, or more for a wide crack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    pub points: Vec<[f32; 2]>,
    /// `None` where the photo shows no valley, or another branch or the border is in the way.
    pub widths: Vec<Option<Width>>,
}

/// The cracks of a mask that someone vouches for, from the top of the photo down.
pub fn trace(mask: &Mask, grey: &Grey, method: WidthMethod) -> Vec<Trace> {
    traces(mask, grey, method, false)
}

/// The same for a network's mask. Whatever follows a joint or a form line becomes a trace of its own.
pub fn trace_detected(mask: &Mask, grey: &Grey, method: WidthMethod) -> Vec<Trace> {
    traces(mask, grey, method, true)
}

fn traces(mask: &Mask, grey: &Grey, method: WidthMethod, sever: bool) -> Vec<Trace> {
    assert_eq!([mask.width, mask.height], [grey.width, grey.height]);
    let cleaned = (method == WidthMethod::Orthogonal).then(|| chord::cleaned(mask));
    let mask = cleaned.as_ref().unwrap_or(mask).without_holes(grey);
    let graph = bridged_graph(&mask);
    let incident = graph.incident();

    let size = Point::new(mask.width as f32, mask.height as f32);
    let followed = (method == WidthMethod::Profile).then_some(grey);
    let tips = |nodes: [usize; 2]| nodes.map(|node| incident[node].len() == 1);
    let mut lines: Vec<_> =
        graph.edges.par_iter().map(|edge| centreline(edge, tips(edge.nodes), size, followed)).collect();
    let junctions = || incident.iter().filter(|ends| ends.len() > 1);
    junctions().for_each(|ends| junction::join(&mut lines, ends));
    let mut crowded = vec![[0; 2]; lines.len()];
    for ends in junctions() {
        ends.iter()
            .zip(junction::crowded(&lines, ends))
            .for_each(|(&(line, end), count)| crowded[line][end] = count);
    }

    let outline = followed.is_none().then(|| mask.to_grey());
    let image = outline.as_ref().unwrap_or(grey);
    let probed = |(line, crowded)| {
        let branch = measure(line, crowded, image, method);
        let spans = ruled_spans(&branch, &mask, grey);
        (branch, spans)
    };
    let branches: Vec<_> = lines.par_iter().zip(crowded).map(probed).collect();
    let mut cracks = Groups::new(graph.node_count);
    graph.edges.iter().for_each(|edge| cracks.join(edge.nodes[0], edge.nodes[1]));
    let cracks = cracks.gather(graph.edges.iter().map(|edge| edge.nodes[0]).zip(branches));
    cracks.into_iter().flat_map(|branches| severed(branches, sever)).collect()
}

fn bridged_graph(mask: &Mask) -> Graph {
    let mut canvas = Canvas::new(mask);
    let (graph, radii) = skeleton_graph(&mut canvas);
    let bridges = bridge::bridges(&graph);
    if bridges.is_empty() {
        return graph;
    }
    canvas.add(&mask.with_pixels(bridges.into_iter().flat_map(|[from, to]| pixels_under(from, to))));
    canvas.thin();
    Graph::new(&canvas, &radii)
}

/// `image` is the photo for the profile method and the mask for the others.
fn measure(line: &Centreline, crowded: [usize; 2], image: &Grey, method: WidthMethod) -> Branch {
    let (points, normals) = (&line.points, line.normals());
    let last = points.len() - 1;
    let kept = || (0..last).step_by(2).chain([last]);
    let mut widths: Vec<_> = match method {
        WidthMethod::Profile => {
            let found = valleys(image, (points, &normals), line.half_width, 2, kept());
            found.iter().map(|valley| valley.map(|valley| WidthModel::FITTED.width(&valley))).collect()
        }
        WidthMethod::Orthogonal => {
            kept().map(|i| chord::orthogonal(image, points[i], normals[i]).map(Width::of_mask)).collect()
        }
        WidthMethod::EightDirection => {
            kept().map(|i| chord::eight_direction(image, points[i]).map(Width::of_mask)).collect()
        }
    };
    for (width, i) in widths.iter_mut().zip(kept()) {
        width.take_if(|_| i < crowded[0] || last - i < crowded[1]);
    }
    let within =
        |point: Point| [point.x.clamp(0.0, image.width as f32), point.y.clamp(0.0, image.height as f32)];
    Branch { points: kept().map(|i| within(points[i])).collect(), widths }
}

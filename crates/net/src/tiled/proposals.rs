//! From a YOLO's maps to the instances of one tile: boxes, non-maximum suppression and masks.

use hairline_photo::Raster;

use super::layout::{Patch, Tile};
use super::statistics::softmax;
use super::tensor::Tensor;
use crate::graph::{BoxCoding, DISTANCE_BINS, Graph, Level, Outputs};

/// A box that overlaps a better one by more than this IoU is dropped.
const SUPPRESSING_IOU: f32 = 0.7;
const MOST_PER_TILE: usize = 100;

#[derive(Clone, Debug)]
pub struct Proposal<'a> {
    /// The box's left, top, right and bottom, in the image's pixels.
    pub edges: [f32; 4],
    /// From 0 to 1.
    pub score: f32,
    pub coefficients: &'a [f32],
}

/// Those with the `least` score, level by level in reading order.
pub(super) fn above<'a>(
    graph: &'a Graph,
    outputs: &'a [Tensor],
    least: f32,
) -> impl Iterator<Item = Proposal<'a>> {
    let levels = match &graph.outputs {
        Outputs::Instances { levels, .. } => &levels[..],
        Outputs::Logits(_) => &[],
    };
    levels.iter().zip(outputs.as_chunks().0).flat_map(move |(level, [boxes, scores, coefficients])| {
        scores.values.iter().enumerate().filter_map(move |(pixel, &logit)| {
            let (x, y, score) = (pixel % scores.dims[2], pixel / scores.dims[2], sigmoid(logit));
            (score >= least).then(|| Proposal {
                edges: edges(level, [x, y], boxes.pixel(x, y)),
                score,
                coefficients: coefficients.pixel(x, y),
            })
        })
    })
}

/// Those with the `least` score that no better one suppresses, best first.
pub(super) fn best<'a>(
    graph: &'a Graph,
    outputs: &'a [Tensor],
    least: f32,
) -> impl Iterator<Item = Proposal<'a>> {
    unsuppressed(above(graph, outputs, least).collect()).into_iter()
}

fn unsuppressed(mut proposals: Vec<Proposal>) -> Vec<Proposal> {
    proposals.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept: Vec<Proposal> = Vec::new();
    for proposal in proposals {
        if kept.len() < MOST_PER_TILE
            && kept.iter().all(|better| box_iou(better.edges, proposal.edges) <= SUPPRESSING_IOU)
        {
            kept.push(proposal);
        }
    }
    kept
}

fn sigmoid(logit: f32) -> f32 {
    (1.0 + (-logit).exp()).recip()
}

fn edges(level: &Level, pixel: [usize; 2], code: &[f32]) -> [f32; 4] {
    let stride = level.stride as f32;
    std::array::from_fn(|side| {
        let (axis, outwards) = (side % 2, if side < 2 { -1.0 } else { 1.0 });
        let centre = (pixel[axis] as f32 + 0.5) * stride;
        match level.coding {
            BoxCoding::Distances => {
                let mut shares = code.as_chunks::<DISTANCE_BINS>().0[side];
                softmax(&mut shares);
                let distance: f32 = shares.iter().enumerate().map(|(bin, share)| bin as f32 * share).sum();
                centre + outwards * distance * stride
            }
            BoxCoding::Anchor(anchor) => {
                let [shift, root] = [axis, 2 + axis].map(|channel| 2.0 * sigmoid(code[channel]));
                centre + (shift - 1.0) * stride + outwards * root * root * anchor[axis] / 2.0
            }
        }
    })
}

/// Intersection over union of two boxes, each given by its left, top, right and bottom.
pub fn box_iou(a: [f32; 4], b: [f32; 4]) -> f32 {
    let area = |[left, top, right, bottom]: [f32; 4]| (right - left).max(0.0) * (bottom - top).max(0.0);
    let shared = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    shared / (area(a) + area(b) - shared).max(f32::MIN_POSITIVE)
}

impl Proposal<'_> {
    /// The logits of the tile's pixels whose centres lie in the box.
    pub(super) fn patch(&self, graph: &Graph, outputs: &[Tensor], tile: &Tile) -> Patch {
        let Outputs::Instances { prototypes, .. } = graph.outputs else { unreachable!("it has proposals") };
        let (factor, prototypes) = (graph.nodes[prototypes].reduction, &outputs[outputs.len() - 1]);
        let [(columns, coarse_columns), (rows, coarse_rows)] = [0, 1].map(|axis| {
            let [start, end] = [axis, 2 + axis]
                .map(|side| (self.edges[side].round() as usize).min([tile.width, tile.height][axis]));
            let end = end.max(start);
            // Enlarging reads one coarse pixel further.
            (
                start..end,
                (start / factor).saturating_sub(1)..(end / factor + 2).min(prototypes.dims[2 - axis]),
            )
        });
        let coarse = Tensor::from_rows([1, coarse_rows.len(), coarse_columns.len(), 1], |row, to| {
            for (to, x) in to.iter_mut().zip(coarse_columns.clone()) {
                *to = dot(prototypes.pixel(x, coarse_rows.start + row), self.coefficients);
            }
        });
        let fine = coarse.bilinear(factor);
        let (left, top) =
            (columns.start - factor * coarse_columns.start, rows.start - factor * coarse_rows.start);
        let logits =
            Raster::new(fine.dims[2], fine.dims[1], fine.values).crop(left, top, columns.len(), rows.len());
        Patch { left: tile.left + columns.start, top: tile.top + rows.start, logits }
    }
}

/// In eight lanes, so that it vectorises. Prototypes come in multiples of eight.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let lanes = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
    lanes.fold([0.0; 8], |sums, (a, b)| std::array::from_fn(|i| sums[i] + a[i] * b[i])).iter().sum()
}

#[cfg(test)]
mod tests {
    use super::super::layout::Layout;
    use super::*;

    #[test]
    fn only_a_box_that_overlaps_a_kept_one_is_suppressed() {
        let at =
            |left: f32, score| Proposal { edges: [left, 0.0, left + 100.0, 50.0], score, coefficients: &[] };
        let kept = unsuppressed(vec![at(30.0, 0.5), at(15.0, 0.8), at(0.0, 0.9), at(300.0, 0.6)]);
        assert_eq!(Vec::from_iter(kept.iter().map(|kept| kept.edges[0])), [0.0, 300.0, 30.0]);
    }

    #[test]
    fn a_patch_is_the_enlarged_mask_cut_to_the_box_and_the_tile() {
        let graph = "yolov8n-seg".parse::<crate::Architecture>().unwrap().graph();
        let values = (0..16 * 16 * 32).map(|i| (i * 37 % 101) as f32 - 50.0).collect();
        let (outputs, mut coefficients) = ([Tensor { dims: [1, 16, 16, 32], values }], [0.0; 32]);
        coefficients[9] = 2.0;
        let (whole, layout) = (outputs[0].slice(9, 1).bilinear(4), Layout::new([100, 61], 64, 32));
        let patch = |edges| {
            Proposal { edges, score: 1.0, coefficients: &coefficients }.patch(
                &graph,
                &outputs,
                &layout.tile(1),
            )
        };
        for (edges, [left, top, width, height]) in
            [([9.4, 20.6, 31.6, 40.0], [9, 21, 23, 19]), ([-5.0, 8.0, 90.0, 90.0], [0, 8, 64, 53])]
        {
            let patch = patch(edges);
            assert_eq!([patch.left, patch.top], [36 + left, top]);
            assert_eq!(
                patch.logits,
                Raster::from_fn(width, height, |x, y| 2.0 * whole.pixel(left + x, top + y)[0])
            );
        }
        for outside in [[70.0, 70.0, 90.0, 90.0], [-9.0, -9.0, -1.0, -1.0], [f32::NAN; 4]] {
            assert_eq!(patch(outside).mask([100, 61]).area(), 0);
        }
    }
}

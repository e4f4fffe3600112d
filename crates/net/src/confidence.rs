//! Sets how readily a YOLO calls an instance a crack.

use std::collections::BTreeSet;

use hairline_crack::{Counts, Mask};
use hairline_kernels::Isa;
use hairline_photo::Rgb;

use crate::graph::{NodeId, Op, Outputs, ParameterId};
use crate::network::Network;
use crate::tiled::{CONFIDENT, Tiled};

/// In the order of preference: no change, and then the most cautious.
const THRESHOLDS: [f32; 10] = [CONFIDENT, 0.5, 0.35, 0.18, 0.125, 0.09, 0.06, 0.04, 0.025, LOWEST];
const LOWEST: f32 = 0.015;
/// A preferred threshold gives way only to a centreline IoU that is better by more.
const NOISE: f64 = 0.02;

impl Network {
    /// Shifts a YOLO's score logits so that [`CONFIDENT`] is the threshold that suits these labelled images, and
    /// gives their centreline IoU at it, before filtering.
    ///
    /// A score learns its box's overlap with the label's. That stays low for a crack, so a briefly trained
    /// network can have the right masks and no confident instance.
    ///
    /// `None`, with nothing changed, for other networks or if no image has a crack.
    pub fn calibrate_confidence<'a>(
        &mut self,
        labelled: impl IntoIterator<Item = (&'a Rgb, &'a Mask)>,
    ) -> Option<f64> {
        if !self.architecture.finds_instances() {
            return None;
        }
        let (tiled, mut counts, mut has_cracks) = (Tiled::new(self, Isa::best()), Vec::new(), false);
        for (image, truth) in labelled {
            has_cracks |= truth.area() > 0;
            let instances = rayon::scope(|_| tiled.unjoined_instances(image, LOWEST));
            counts.push(THRESHOLDS.map(|threshold| {
                let kept = instances.iter().filter(|instance| instance.score >= threshold);
                let spans = kept.flat_map(|instance| instance.mask.spans());
                Counts::new(&Mask::of_spans(image.width, image.height, spans), truth)
            }));
        }
        let score = |index: usize| counts.iter().map(|counts| counts[index]).sum::<Counts>().centreline_iou();
        let scores = Vec::from_iter((0..THRESHOLDS.len()).map(|index| score(index).unwrap_or(0.0)));
        let best = scores.iter().copied().fold(0.0, f64::max);
        let chosen = scores.iter().position(|&score| score >= best - NOISE).filter(|_| has_cracks)?;

        let logit = |probability: f32| (probability / (1.0 - probability)).ln();
        self.shift_scores(logit(CONFIDENT) - logit(THRESHOLDS[chosen]));
        Some(scores[chosen])
    }

    /// Adds to the logit of every proposal's score. Only a YOLO has any.
    pub fn shift_scores(&mut self, shift: f32) {
        let Outputs::Instances { levels, .. } = &self.graph.outputs else { return };
        // YOLOv5's anchors share a convolution.
        let biases: BTreeSet<_> = levels.iter().map(|level| self.bias_of(level.scores)).collect();
        biases.into_iter().for_each(|bias| self.values[bias].iter_mut().for_each(|value| *value += shift));
    }

    /// Of the convolution that makes this node, or the channels that it is a slice of.
    fn bias_of(&self, node: NodeId) -> ParameterId {
        match &self.graph.nodes[node].op {
            Op::Conv(conv) => conv.bias.expect("a head ends in a plain convolution"),
            _ => self.bias_of(self.graph.nodes[node].inputs[0]),
        }
    }
}

//! The executor for any graph. It cuts a photo into overlapping tiles of the size that the network was trained
//! on, because pooling over the whole input, and YOLO's boxes, only mean the same at that size.

mod dilated;
mod filter;
mod instances;
mod layout;
mod pass;
mod proposals;
mod statistics;
mod tensor;

use hairline_kernels::Isa;
use hairline_photo::{Raster, Rgb};
use rayon::prelude::*;

use crate::graph::Outputs;
use crate::network::Network;
pub use instances::{CONFIDENT, Instance};
use layout::{Band, Layout, Tile};
use pass::Layers;
pub use proposals::{Proposal, box_iou};
pub use tensor::Tensor;

/// The logit of a pixel that no instance covers.
const UNCOVERED: f32 = -8.0;
/// Small layers keep few threads busy, so tiles also run side by side, as many as fit in this.
const SIDE_BY_SIDE_BYTES: usize = 512 << 20;

pub(crate) struct Tiled {
    layers: Layers,
    tile: usize,
    side_by_side: usize,
}

impl Tiled {
    pub fn new(network: &Network, isa: Isa) -> Tiled {
        Tiled {
            layers: Layers::new(network, isa),
            tile: network.tile,
            side_by_side: network.tiles_side_by_side(),
        }
    }

    /// The logits, and any instances with the `least` score if one is given. Tiles' logits are blended; of
    /// the confident instances that cover a pixel, the highest logit counts.
    pub fn run<T>(
        &self,
        image: &Rgb,
        least: Option<f32>,
        convert: impl Fn(f32) -> T,
    ) -> (Raster<T>, Option<Vec<Instance>>)
    where
        T: Copy,
    {
        let graph = &self.layers.graph;
        let layout = Layout::new([image.width, image.height], self.tile, graph.grid);
        let finds_instances = matches!(graph.outputs, Outputs::Instances { .. });
        let mut band = Band::new(&layout, if finds_instances { UNCOVERED } else { 0.0 });
        let (mut logits, mut seen) = (Vec::with_capacity(image.pixels.len()), Vec::new());
        for (tile, outputs) in self.passes(&layout, image) {
            band.advance_to(tile.top, |logit| logits.push(convert(logit)));
            if !finds_instances {
                band.blend(&tile, &outputs[0]);
                continue;
            }
            let mut parts = Vec::new();
            for proposal in proposals::best(graph, &outputs, least.unwrap_or(CONFIDENT)) {
                let patch = proposal.patch(graph, &outputs, &tile);
                if proposal.score >= CONFIDENT {
                    band.raise(&patch);
                }
                if least.is_some() {
                    parts.push(Instance { mask: patch.mask(layout.size), score: proposal.score });
                }
            }
            seen.push(parts);
        }
        band.advance_to(image.height, |logit| logits.push(convert(logit)));
        let instances = (finds_instances && least.is_some()).then(|| instances::joined(&layout, seen));
        (Raster::new(image.width, image.height, logits), instances)
    }

    /// Each tile's own instances with the `least` score.
    pub fn unjoined_instances(&self, image: &Rgb, least: f32) -> Vec<Instance> {
        let graph = &self.layers.graph;
        let layout = Layout::new([image.width, image.height], self.tile, graph.grid);
        let of_tile = |(tile, outputs): (Tile, Vec<Tensor>)| {
            let instance = |proposal: Proposal| Instance {
                mask: proposal.patch(graph, &outputs, &tile).mask(layout.size),
                score: proposal.score,
            };
            Vec::from_iter(proposals::best(graph, &outputs, least).map(instance))
        };
        self.passes(&layout, image).flat_map(of_tile).collect()
    }

    /// Each tile with the network's outputs, in reading order.
    fn passes<'a>(
        &'a self,
        layout: &'a Layout,
        image: &'a Rgb,
    ) -> impl Iterator<Item = (Tile<'a>, Vec<Tensor>)> {
        let mut tiles = layout.tiles();
        let side_by_side = move || {
            let some = Vec::from_iter(tiles.by_ref().take(self.side_by_side));
            let outputs: Vec<_> =
                some.par_iter().map(|tile| self.layers.run(&layout.cut(image, tile))).collect();
            (!some.is_empty()).then(|| some.into_iter().zip(outputs))
        };
        std::iter::from_fn(side_by_side).flatten()
    }
}

impl Network {
    /// The values of [`Graph::output_nodes`](crate::Graph::output_nodes) for one pass over a whole image.
    ///
    /// # Panics
    /// If the image's sides are not multiples of the graph's grid.
    pub fn forward(&self, image: &Rgb, isa: Isa) -> Vec<Tensor> {
        assert!(image.width.is_multiple_of(self.graph.grid) && image.height.is_multiple_of(self.graph.grid));
        rayon::scope(|_| Layers::new(self, isa).run(image))
    }

    /// What each pixel of each level proposes, given what [`Network::forward`] gave.
    pub fn proposals<'a>(&'a self, outputs: &'a [Tensor]) -> Vec<Proposal<'a>> {
        proposals::above(&self.graph, outputs, 0.0).collect()
    }

    /// What the tiled executor holds while it works on a photo of this width, its weights included.
    pub(crate) fn tiled_bytes(&self, width: usize) -> usize {
        // The network keeps the weights as they were read, and the executor has them in its own order.
        let values = self.tile * width + 2 * self.graph.parameter_count();
        size_of::<f32>() * values + self.tiles_side_by_side() * self.tile_bytes()
    }

    fn tiles_side_by_side(&self) -> usize {
        (SIDE_BY_SIDE_BYTES / self.tile_bytes()).clamp(1, rayon::current_num_threads())
    }

    /// The most that is alive at once, as much again for copies and what the allocator keeps, and the kernels'
    /// scratch space.
    fn tile_bytes(&self) -> usize {
        let (nodes, last_readers) = (&self.graph.nodes, self.graph.last_readers());
        let size = |id: usize| nodes[id].channels * (self.tile / nodes[id].reduction).pow(2);
        let alive = |at: usize| (0..=at).filter(|&id| last_readers[id] >= at).map(size).sum::<usize>();
        size_of::<f32>() * (2 * (0..nodes.len()).map(alive).max().unwrap_or(0) + 8 * filter::MOST_WEIGHTS)
    }
}

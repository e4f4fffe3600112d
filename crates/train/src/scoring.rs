//! Scores of a network as `hairline eval` gives them: from our executor, after all filtering.

use hairline_kernels::Isa;
use hairline_labels::{Item, Picture, Prediction, Sample, Scores};
use hairline_net::{Executor, Network, Precision};

/// Of the crops that are scored during training.
const CHECK_SIDE: usize = 512;
const CHECK_PIXELS: usize = 1 << 21;

pub(crate) struct Scorer(Executor);

impl Scorer {
    pub fn new(network: &Network) -> Scorer {
        Scorer(Executor::new(network, Precision::Int8, Isa::best()))
    }

    pub fn score(&self, sample: &Sample) -> Scores {
        let finding = self.0.find(&sample.image, &sample.image.grey());
        Scores::new(&Prediction::of_finding(finding), &sample.truth)
    }

    pub fn centreline_iou(&self, samples: &[Sample]) -> f64 {
        let counts = |sample: &Sample| {
            hairline_labels::Counts::new(
                &self.0.mask(&sample.image, &sample.image.grey()),
                &sample.truth.mask,
            )
        };
        samples.iter().map(counts).sum::<hairline_labels::Counts>().centreline_iou().unwrap_or(1.0)
    }

    pub fn picture(&self, title: &str, sample: &Sample) -> Picture {
        Picture::new(
            title,
            &sample.image,
            &self.0.mask(&sample.image, &sample.image.grey()),
            &sample.truth.mask,
        )
    }
}

/// A few megapixels from all over the `items`, with their names. Of a large photo, the crops with most crack.
pub(crate) fn excerpts(items: &[&Item]) -> (Vec<String>, Vec<Sample>) {
    // Reversing an index's bits visits the list evenly, wherever the visit ends.
    let mut order = Vec::from_iter(0..items.len());
    order.sort_by_key(|index| index.reverse_bits());
    let (each, mut pixels) = ((CHECK_PIXELS / CHECK_SIDE.pow(2) / items.len().max(1)).max(1), 0);
    let loaded = order.into_iter().filter_map(|index| Some((&items[index].name, items[index].load().ok()?)));
    let named =
        loaded.flat_map(|(name, sample)| crops(&sample, each).into_iter().map(|crop| (name.clone(), crop)));
    let fits = |(_, crop): &(String, Sample)| {
        pixels += crop.image.pixels.len();
        pixels <= CHECK_PIXELS
    };
    named.take_while(fits).unzip()
}

fn crops(Sample { image, truth }: &Sample, most: usize) -> Vec<Sample> {
    let [width, height] = [image.width, image.height].map(|side| side.min(CHECK_SIDE));
    let starts =
        |side: usize, crop: usize| (0..side.div_ceil(crop)).map(move |index| (index * crop).min(side - crop));
    let mut places = Vec::from_iter(
        starts(image.height, height).flat_map(|top| starts(image.width, width).map(move |left| (left, top))),
    );
    places.sort_by_cached_key(|&(left, top)| {
        std::cmp::Reverse(truth.mask.crop(left, top, width, height).area())
    });
    let cut = |(left, top)| Sample {
        image: image.crop(left, top, width, height),
        truth: truth.crop(left, top, width, height),
    };
    places.into_iter().take(most).map(cut).collect()
}

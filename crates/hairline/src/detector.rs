//! The chosen network, ready to turn a photo into a mask.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use hairline_crack::Mask;
use hairline_kernels::Isa;
use hairline_net::{BUILT_IN, Executor, Finding, Network, Precision, weights_bytes};
use hairline_photo::{Grey, Header, Rgb};
use hairline_survey::NetworkRecord;

use crate::cache::{Cache, Key, Stage};
use crate::source::{Source, Stop};

const MASK: Stage = Stage { name: "mask", version: 3 };

#[derive(Clone, Debug)]
pub struct ModelChoice {
    /// A weights file, or the name of built-in weights. `None` is the default network.
    pub weights: Option<PathBuf>,
    /// Int8 falls back to f32 where the weights or the CPU do not allow it.
    pub precision: Precision,
}

impl Default for ModelChoice {
    fn default() -> ModelChoice {
        ModelChoice { weights: None, precision: Precision::Int8 }
    }
}

pub struct Detector {
    pub network: Network,
    /// Of the weights file.
    hash: blake3::Hash,
    precision: Precision,
    /// Not made if every mask is in the cache.
    executor: OnceLock<Executor>,
}

impl Detector {
    pub fn load(choice: &ModelChoice) -> Result<Detector> {
        let path = choice.weights.clone().unwrap_or(BUILT_IN[0].0.into());
        let open = |bytes: &[u8]| Ok((Network::read(bytes)?, blake3::hash(bytes)));
        let read = || -> Result<_> { open(&weights_bytes(&path)?) };
        let (network, hash) = read().with_context(|| format!("cannot use the weights {}", path.display()))?;
        Ok(Detector {
            precision: network.precision(choice.precision, Isa::best()),
            network,
            hash,
            executor: OnceLock::new(),
        })
    }

    pub fn mask(&self, image: &Rgb, grey: &Grey) -> Mask {
        self.executor().mask(image, grey)
    }

    /// The mask, and a YOLO's instances with their scores.
    pub fn find(&self, image: &Rgb, grey: &Grey) -> Finding {
        self.executor().find(image, grey)
    }

    fn executor(&self) -> &Executor {
        if let Some(executor) = self.executor.get() {
            return executor;
        }
        // Building uses rayon, which must not happen while other threads wait on the cell.
        let executor = Executor::new(&self.network, self.precision, Isa::best());
        self.executor.get_or_init(|| executor)
    }

    pub(crate) fn record(&self) -> NetworkRecord {
        let precision = if self.precision == Precision::Int8 { "int8" } else { "f32" };
        NetworkRecord {
            name: self.network.architecture.to_string(),
            blake3: self.hash.to_string(),
            precision: precision.into(),
        }
    }

    /// The detection limit was measured for the default weights only.
    pub(crate) fn is_default(&self) -> bool {
        blake3::hash(BUILT_IN[0].1) == self.hash
    }

    /// The grey levels, the logits, tracing's canvases, and what the network holds.
    pub(crate) fn working_bytes(&self, header: &Header) -> usize {
        3 * header.width * header.height
            + self.network.working_bytes(self.precision, header.width.max(header.height))
    }

    pub(crate) fn key(&self, source: &Source) -> Key {
        MASK.key(&(&source.hash, self.record()))
    }

    pub(crate) fn cached_mask(&self, source: &Source, cache: &Cache) -> Result<Mask, Stop> {
        cache.get_or_compute(&self.key(source), || {
            source.upright().map(|photo| self.mask(&photo.image, &photo.grey))
        })
    }
}

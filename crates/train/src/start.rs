//! The weights that training starts from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hairline_net::{Architecture, Network, built_in_weights, weights_bytes};

use crate::recipe::{Preset, Recipe, Settings};

#[derive(Clone, Debug, Default)]
pub struct Start {
    pub network: Option<Architecture>,
    /// A weights file, or the name of built-in weights.
    pub init: Option<PathBuf>,
    /// Leaves built-in weights unused.
    pub from_scratch: bool,
}

pub(crate) struct Started {
    pub network: Network,
    /// All of its weights were trained together.
    pub is_trained: bool,
    pub origin: String,
}

impl Start {
    pub(crate) fn load(&self, settings: &Settings) -> Result<Started> {
        let random = |architecture| {
            let recipe =
                Recipe::of(settings.preset.unwrap_or(Preset::from_scratch(architecture)), architecture);
            random_weights(architecture, settings.side.unwrap_or(recipe.crops.side), settings.seed)
        };
        let wanted = self.network.or(settings.preset.and_then(Preset::network));
        let default = wanted.unwrap_or(Architecture::LeanBase);
        let built_in = (default.is_lean() && !self.from_scratch).then(|| PathBuf::from(default.to_string()));
        let Some(path) = self.init.as_ref().or(built_in.as_ref()) else {
            let network = random(default);
            return Ok(Started { network, is_trained: false, origin: "random weights".into() });
        };
        let (given, file) = (read_weights(path)?, path.file_name().unwrap_or_default().display());
        let Some(wanted) = wanted.filter(|&wanted| wanted != given.architecture) else {
            let origin = if built_in_weights(path).is_some() {
                "the built-in weights".into()
            } else {
                file.to_string()
            };
            return Ok(Started { network: given, is_trained: true, origin });
        };
        let (mut network, mut taken) = (random(wanted), 0);
        for (parameter, values) in network.graph.parameters.iter().zip(&mut network.values) {
            let mut offered = given.graph.parameters.iter();
            if let Some(at) =
                offered.position(|own| own.name == parameter.name && own.shape == parameter.shape)
            {
                values.clone_from(&given.values[at]);
                taken += values.len();
            }
        }
        let share = 100 * taken / network.values.iter().map(Vec::len).sum::<usize>();
        ensure!(
            share > 0,
            "{} holds {}, whose layers do not fit {wanted}",
            path.display(),
            given.architecture
        );
        Ok(Started { network, is_trained: false, origin: format!("{file} ({share} % of the weights)") })
    }
}

/// For crops of this `side`. A YOLO expects a few instances in a crop, so the smaller the crop, the higher its
/// scores start. From those for its default tile, they would take hundreds of steps to rise.
pub fn random_weights(architecture: Architecture, side: usize, seed: u64) -> Network {
    let mut network = Network::seeded(architecture, seed);
    network.shift_scores(2.0 * (network.tile as f32 / side as f32).ln());
    Network { tile: side, ..network }
}

pub(crate) fn read_weights(path: &Path) -> Result<Network> {
    let read = || anyhow::Ok(Network::read(&weights_bytes(path)?)?);
    read().with_context(|| format!("cannot use the weights {}", path.display()))
}

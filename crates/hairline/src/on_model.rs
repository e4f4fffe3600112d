//! Measuring on a model: its scale from the photos where it has no better, its cracks and its coverage.

use anyhow::Result;
use hairline_control::{Notice, Scale};
use hairline_geometry::median;
use hairline_survey::{
    Coverage, Crack, Eye, Origin, PhotoRecord, PlacedPhoto, ScaleRecord, ScaleSource, Site, Status, Warning,
    WarningKind, coverage,
};
use nalgebra::{Similarity3, Vector3};

use crate::cache::{Cache, Stage};
use crate::discover::PhotoFile;
use crate::place::PlacedModel;
use crate::sight::Sight;
use crate::surface::Surface;

const MEASURED: Stage = Stage { name: "measured", version: 3 };
/// Photos whose own scales differ by more than this cannot all have been taken as the user said.
const UNEVEN: f64 = 0.08;
const DISAGREEMENT: f64 = 0.05;

impl PlacedModel {
    /// Of the scale, if that is good enough for millimetres.
    pub fn relative_uncertainty(&self) -> Option<f64> {
        self.georeference.scale.filter(Scale::gives_millimetres).map(|scale| scale.uncertainty)
    }

    /// For each view, in thousandths of the model's unit, at the usual depth of what it shows.
    pub fn pixel_sizes(&self) -> Vec<f64> {
        let size = |(view, depth): (&hairline_geometry::View, f64)| {
            1e3 * depth / self.model.cameras[view.camera].focal_px()
        };
        self.model.views.iter().zip(self.model.median_depths()).map(size).collect()
    }

    /// Takes the scale of the photos, as `--gsd` or `--distance` gives it, unless the model's own is better.
    pub fn adopt_photo_scale(&mut self, photos: &[PhotoRecord]) -> Option<Warning> {
        let scales = self.model.views.iter().zip(self.pixel_sizes());
        let scales: Vec<_> =
            scales.filter_map(|(view, size)| photos[view.photo].scale.map(|scale| (scale, size))).collect();
        let factors = || scales.iter().map(|(scale, size)| scale.mm_per_px / size);
        let factor = median(factors())?;
        let mut deviations: Vec<_> = factors().map(|other| (other / factor - 1.0).abs()).collect();
        deviations.sort_by(f64::total_cmp);
        // The given value may be that of any of the photos, though a typical one is likelier.
        let scatter = deviations[deviations.len() * 9 / 10];
        let uncertainty =
            median(scales.iter().map(|(scale, _)| scale.relative_uncertainty))?.hypot(scatter / 2.0);
        if let Some(own) = self.relative_uncertainty() {
            if (factor - 1.0).abs() > DISAGREEMENT.max(own + uncertainty) {
                return Some(WarningKind::ScalesDisagree.because(format!(
                    "the given pixel size or distance is {factor:.2} times what the model shows; the model's scale was used"
                )));
            } else if own < uncertainty {
                return None;
            }
        }
        let middle = self.model.views.iter().map(|view| view.centre().coords).sum::<Vector3<f64>>()
            / self.model.views.len() as f64;
        self.model.transform(&Similarity3::new(middle * (1.0 - factor), Vector3::zeros(), factor));
        let scale = Scale { source: hairline_control::ScaleSource::Photos, uncertainty };
        self.georeference.scale = Some(scale);
        self.georeference
            .notices
            .retain(|notice| !matches!(notice, Notice::NoScale | Notice::ScaleTooUncertain(_)));
        let outcome = if scale.gives_millimetres() { "the median was used" } else { "sizes are in pixels" };
        (scatter > UNEVEN).then(|| {
            WarningKind::ScalesDisagree.because(format!(
                "the photos' distances differ by up to {:.0} %, so one pixel size or distance does not fit them all, and {outcome}; \
                 a tag or a scale bar gives a true scale",
                100.0 * scatter
            ))
        })
    }

    /// Puts the model's scale in place of each of its photos' own.
    pub fn lend_scale(&self, photos: &mut [PhotoRecord]) {
        for (view, mm_per_px) in self.model.views.iter().zip(self.pixel_sizes()) {
            let (photo, source) = (&mut photos[view.photo], ScaleSource::Model);
            if photo.status == Status::Skipped {
                continue;
            }
            // A model that took its scale from laser ranges is no better than they are.
            let is_own = self
                .georeference
                .scale
                .is_none_or(|scale| scale.source != hairline_control::ScaleSource::Photos);
            let source = photo
                .scale
                .map(|own| own.source)
                .filter(|&own| !is_own && own == ScaleSource::LaserRange)
                .unwrap_or(source);
            let record = |relative_uncertainty| ScaleRecord { source, mm_per_px, relative_uncertainty };
            photo.set_scale(self.relative_uncertainty().map(record));
        }
    }
}

/// A job's photos, each known by its index.
pub(crate) struct Inspected<'a> {
    pub files: &'a [PhotoFile],
    pub sights: &'a [Result<Sight, String>],
    pub records: &'a [PhotoRecord],
    pub origin: Origin,
    pub cache: &'a Cache,
}

impl Inspected<'_> {
    /// The cracks are in the model's frame. The coverage is empty without millimetres or a detection limit.
    pub fn measure_on(
        &self,
        placed: &PlacedModel,
        surface: &Surface,
        limit_known: bool,
    ) -> Result<(Vec<Crack>, Vec<Coverage>)> {
        let photo = |(view, photo): (usize, usize)| {
            let Sight { look, traces, .. } = self.sights[photo].as_ref().ok()?;
            let eye = Eye {
                model: &placed.model,
                view,
                orientation: look.metadata.orientation,
                blur_px: look.quality.blur_px,
                detection_limit_px: self.records[photo].detection_limit_px,
            };
            Some(PlacedPhoto { name: &self.files[photo].name, eye, traces })
        };
        let photos: Vec<_> =
            placed.model.views.iter().map(|view| view.photo).enumerate().filter_map(photo).collect();
        let relative_uncertainty = placed.relative_uncertainty();
        let site =
            Site { photos: &photos, surface: &surface.caster, relative_uncertainty, origin: self.origin };
        let eyes: Vec<_> = photos.iter().map(|photo| photo.eye).collect();
        let covered = limit_known && relative_uncertainty.is_some();
        let inputs = |PlacedPhoto { name, eye, .. }: &PlacedPhoto| {
            let traces =
                self.sights[placed.model.views[eye.view].photo].as_ref().map(|sight| &sight.traces_key);
            (name.to_string(), traces.ok(), eye.orientation, eye.blur_px, eye.detection_limit_px)
        };
        let inputs = Vec::from_iter(photos.iter().map(inputs));
        let key = MEASURED.key(&(&surface.key, inputs, relative_uncertainty, self.origin as u8, covered));
        // As JSON, since a crack leaves out fields, which the cache's own format cannot read back.
        let (cracks, coverage): (String, _) = self.cache.get_or_compute(&key, || {
            let coverage = if covered { coverage(&surface.caster, &eyes) } else { Vec::new() };
            anyhow::Ok((serde_json::to_string(&site.cracks())?, coverage))
        })?;
        Ok((serde_json::from_str(&cracks)?, coverage))
    }
}

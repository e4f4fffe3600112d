//! The surface of a model: depth maps, cloud, mesh and texture.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use hairline_geometry::Model;
use hairline_photo::{Header, Rgb};
use hairline_surface::{
    CloudPoint, DepthMap, Depths, Detail, Mesh, Plate, RayCaster, StereoPlan, Task, Texture, TexturePlan,
};
use hairline_survey::{Warning, WarningKind};
use rayon::prelude::*;

use crate::cache::{Cache, Key, Stage};
use crate::discover::PhotoFile;
use crate::job::Job;
use crate::place::PlacedModel;
use crate::progress::{announce, counted_stage, stage};
use crate::source::{Source, Stop};
use crate::surface_files::GivenMesh;
use crate::workers::for_each_photo;

const DEPTH: Stage = Stage { name: "depth", version: 2 };
const MESH: Stage = Stage { name: "mesh", version: 1 };
const TEXTURE: Stage = Stage { name: "texture", version: 1 };

#[derive(Clone, Debug, Default)]
pub struct SurfaceOptions {
    pub detail: Detail,
    /// A PLY, OBJ or GLB file to use instead of stereo.
    pub mesh: Option<PathBuf>,
}

impl SurfaceOptions {
    pub(crate) fn meshing_bytes(&self) -> usize {
        if self.mesh.is_some() { 0 } else { self.detail.meshing_bytes() }
    }
}

/// In the model's frame. It is empty if no photos could be matched densely.
pub(crate) struct Surface {
    /// Of the mesh, and so of the model.
    pub key: Key,
    /// Holds the mesh.
    pub caster: RayCaster,
    pub texture: Texture,
    pub cloud: Vec<CloudPoint>,
}

impl Surface {
    /// For the model's record, if there is nothing to show.
    pub fn warning(&self) -> Option<Warning> {
        let message = "No surface was found: the photos overlap too little, or show too little texture";
        self.caster.mesh().triangles.is_empty().then(|| WarningKind::NoSurface.because(message))
    }
}

/// Make this before any long work, so that a bad `--mesh` stops the run at once.
pub(crate) struct SurfaceStage {
    detail: Detail,
    given: Option<GivenMesh>,
}

impl SurfaceStage {
    pub fn new(options: &SurfaceOptions) -> Result<SurfaceStage> {
        Ok(SurfaceStage {
            detail: options.detail,
            given: options.mesh.as_deref().map(GivenMesh::read).transpose()?,
        })
    }

    /// One surface for each model. A given mesh serves the models that lie on it, and must suit one.
    pub fn build(
        self,
        job: &Job,
        photos: &[PhotoFile],
        cache: &Cache,
        models: &[PlacedModel],
    ) -> Result<Vec<Surface>> {
        let meshes =
            self.given.map_or_else(|| Ok(vec![None; models.len()]), |given| given.placed_in(models))?;
        let build = |(PlacedModel { model, .. }, mesh): (&PlacedModel, _)| {
            SurfaceJob { model, photos, cache, memory: job.memory, detail: self.detail }.build(mesh)
        };
        models.iter().zip(meshes).map(build).collect()
    }
}

/// A model and the means to read its photos.
struct SurfaceJob<'a> {
    model: &'a Model,
    /// All of the job's, as the model's views number them.
    photos: &'a [PhotoFile],
    cache: &'a Cache,
    memory: usize,
    detail: Detail,
}

impl SurfaceJob<'_> {
    /// Textures `given`, or else the mesh that stereo finds.
    fn build(&self, given: Option<Mesh>) -> Result<Surface> {
        let all: Vec<usize> = (0..self.model.views.len()).collect();
        let hashes =
            self.for_each_view("Checking photos", &all, self.memory, |_, source| Ok(source.hash.clone()))?;
        let key = MESH.key(&(DEPTH.version, self.model, hashes, self.detail, &given));
        let (mesh, cloud, views) = self.cache.get_or_compute(&key, || match given {
            Some(mesh) => Ok((mesh.fitted_to(self.model), None, all)),
            None => self.stereo(&key).map(|(mesh, cloud, views)| (mesh, Some(cloud), views)),
        })?;
        let caster = RayCaster::new(mesh);
        let texture: Texture =
            self.cache.get_or_compute(&TEXTURE.key(&key), || self.texture(&caster, &views))?;
        let cloud = cloud.unwrap_or_else(|| texture.cloud(caster.mesh()));
        Ok(Surface { key, caster, texture, cloud })
    }

    /// Also gives the views that have depth maps. These are cached until the mesh is made, for a run that
    /// is interrupted.
    fn stereo(&self, key: &Key) -> Result<(Mesh, Vec<CloudPoint>, Vec<usize>)> {
        let plan = StereoPlan::new(self.model, self.detail);
        let key_of = |task: &Task| DEPTH.key(&(key, task.view));
        let missing: Vec<&Task> = plan
            .tasks
            .par_iter()
            .filter(|task| self.cache.get::<DepthMap>(&key_of(task)).is_none())
            .collect();
        // Half of the memory holds plates, and the other half is worked in.
        let half = self.memory / 2;
        let (mut plates, bar) = (BTreeMap::<usize, Plate>::new(), counted_stage("Depth maps", missing.len()));
        for batch in plan.batches(&missing, half) {
            let needed: BTreeSet<usize> = batch.iter().flat_map(|task| task.views()).collect();
            plates.retain(|view, _| needed.contains(view));
            let new: Vec<usize> = needed.into_iter().filter(|view| !plates.contains_key(view)).collect();
            let plate = |view, source: &Source| Ok(plan.plate(view, &self.decode(view, source)?));
            plates.extend(bar.suspend(|| self.for_each_view("Reducing photos", &new, half, plate))?);
            announce("Depth maps");
            let working_bytes = batch.iter().map(|task| plan.working_bytes(task)).max().unwrap_or(1);
            let at_once = (half / working_bytes).max(1);
            batch.par_iter().with_min_len(batch.len().div_ceil(at_once)).try_for_each(|task| {
                let map = plan.depth_map(task, |view| plates.get(&view));
                bar.inc(1);
                map.map_or(Ok(()), |map| self.cache.put(&key_of(task), &map))
            })?;
        }
        drop((plates, bar));
        let _stage = stage("Meshing");
        let depths =
            Depths::new(plan.tasks.par_iter().filter_map(|task| self.cache.get(&key_of(task))).collect());
        let mesh = depths.mesh(self.detail);
        let cloud = depths.cloud();
        plan.tasks.iter().for_each(|task| self.cache.remove(&key_of(task)));
        Ok((mesh, cloud, plan.tasks.iter().map(|task| task.view).collect()))
    }

    fn texture(&self, caster: &RayCaster, views: &[usize]) -> Result<Texture> {
        let plan = TexturePlan::new(self.model, views, caster, self.detail);
        let cut = |view, source: &Source| Ok(plan.cut(view, &self.decode(view, source)?));
        let cuttings = self.for_each_view("Texture", &plan.views(), self.memory / 2, cut)?;
        Ok(plan.finish(cuttings.into_iter().map(|(_, cuttings)| cuttings).collect()))
    }

    fn decode(&self, view: usize, source: &Source) -> Result<Rgb, Stop> {
        let (image, camera) = (source.decode()?.image, &self.model.cameras[self.model.views[view].camera]);
        let fits = [image.width, image.height] == [camera.width, camera.height].map(|side| side as usize);
        if fits { Ok(image) } else { Err(Stop::Skip("its size is not that of its camera".into())) }
    }

    /// A photo that can no longer be read is left out, and the others stand in for it.
    fn for_each_view<T: Send>(
        &self,
        label: &str,
        views: &[usize],
        memory: usize,
        work: impl Fn(usize, &Source) -> Result<T, Stop> + Sync,
    ) -> Result<Vec<(usize, T)>> {
        let files: Vec<PhotoFile> =
            views.iter().map(|&view| self.photos[self.model.views[view].photo].clone()).collect();
        let working_bytes = |header: &Header| 2 * header.width * header.height;
        let results =
            for_each_photo(label, &files, memory, working_bytes, |index, source| work(views[index], source))?;
        Ok(views.iter().zip(results).filter_map(|(&view, result)| Some((view, result.ok()?))).collect())
    }
}

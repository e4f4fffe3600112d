//! A surface's files, which are in the coordinates that users see, and a mesh that a user brings.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hairline_control::Frame;
use hairline_geometry::{Model, median};
use hairline_surface::files::{self, ForeignMesh, MAX_MESH_BYTES, MeshError};
use hairline_surface::{CloudPoint, Mesh, RayCaster};
use nalgebra::{Matrix3, Point3, Vector3};
use rayon::prelude::*;

use crate::output::Output;
use crate::place::PlacedModel;
use crate::surface::Surface;

pub(crate) const GEOJSON: &str = "cracks.geojson";
pub(crate) const DXF: &str = "cracks.dxf";
pub(crate) const COVERAGE: &str = "coverage.ply";
const PLY: &str = "dense.ply";
const LAS: &str = "dense.las";
pub(crate) const GLB: &str = "model.glb";

/// A tie point lies on a mesh if it is this close along its line of sight, as a share of its distance.
const ON_MESH: f64 = 0.02;
/// Of the tie points whose line of sight meets a mesh, at least this share must lie on it.
const MIN_AGREEMENT: f64 = 0.5;
const MIN_TIES: usize = 10;
const PROBES: usize = 2000;

/// [`Frame::written`], which holds for any point near a model, and its inverse.
struct Written<'a> {
    frame: &'a Frame,
    axes: Matrix3<f64>,
}

impl Written<'_> {
    fn of(frame: &Frame) -> Result<Written<'_>> {
        let [x, y, z] = [0, 1, 2].map(|axis| frame.written(&Vector3::ith(axis, 10.0).into()));
        Ok(Written { frame, axes: Matrix3::from_columns(&[x?.coords, y?.coords, z?.coords]) / 10.0 })
    }

    fn point(&self, point: &Point3<f64>) -> Point3<f64> {
        self.frame.written(point).unwrap_or_else(|_| self.axes * point)
    }

    fn position(&self, position: [f32; 3]) -> [f32; 3] {
        self.point(&Point3::from(position).cast()).cast().into()
    }

    fn undone(&self, written: &Point3<f64>) -> Point3<f64> {
        let inverse = self.axes.try_inverse().unwrap_or_else(Matrix3::identity);
        let guess = inverse * written;
        guess + inverse * (written - self.point(&guess))
    }
}

/// Moves each model's cloud into `dense.ply` and `dense.las`, and removes the files of an earlier run's further models.
pub(crate) fn write_clouds(output: &Output, models: &[PlacedModel], surfaces: &mut [Surface]) -> Result<()> {
    for (index, (placed, surface)) in models.iter().zip(&mut *surfaces).enumerate() {
        write_cloud(
            output,
            &model_folder(index),
            &placed.georeference.frame,
            std::mem::take(&mut surface.cloud),
        )?;
    }
    for stale in (surfaces.len()..)
        .map(|index| output.root.join(model_folder(index)))
        .take_while(|folder| folder.is_dir())
    {
        for name in [PLY, LAS, GLB, GEOJSON, DXF, COVERAGE] {
            let _ = std::fs::remove_file(stale.join(name));
        }
        // This fails, as it should, on the output itself and wherever others have put files.
        let _ = std::fs::remove_dir(stale);
    }
    Ok(())
}

fn write_cloud(output: &Output, folder: &Path, frame: &Frame, mut cloud: Vec<CloudPoint>) -> Result<()> {
    let written = Written::of(frame)?;
    cloud.par_iter_mut().for_each(|point| {
        point.normal = (written.axes.cast() * Vector3::from(point.normal)).normalize().into();
        point.position = written.position(point.position);
    });
    output.write_with(folder.join(PLY), |file| Ok(files::write_ply(&cloud, &mut BufWriter::new(file))?))?;
    let system = files::LasSystem {
        origin: frame.origin.into(),
        unit_m: unit_m(frame),
        epsg: frame.crs().and_then(|crs| crs.name().strip_prefix("EPSG:")?.parse().ok()),
    };
    output.write_with(folder.join(LAS), |file| {
        Ok(files::write_las(&cloud, system, BufWriter::new(file.try_clone()?))?.flush()?)
    })
}

pub(crate) fn written_mesh(frame: &Frame, surface: &Surface) -> Result<Mesh> {
    let (written, Mesh { vertices, triangles }) = (Written::of(frame)?, surface.caster.mesh());
    Ok(Mesh {
        vertices: vertices.par_iter().map(|&at| written.position(at)).collect(),
        triangles: triangles.clone(),
    })
}

fn unit_m(frame: &Frame) -> f64 {
    frame.crs().map_or(1.0, |crs| crs.unit_m())
}

/// The file of `--mesh`.
pub(crate) struct GivenMesh {
    path: PathBuf,
    mesh: ForeignMesh,
}

impl GivenMesh {
    pub fn read(path: &Path) -> Result<GivenMesh> {
        let read = || -> Result<ForeignMesh> {
            if path.metadata()?.len() > MAX_MESH_BYTES {
                bail!(MeshError::TooLarge);
            }
            Ok(ForeignMesh::read(&std::fs::read(path)?)?)
        };
        let mesh = read().with_context(|| format!("cannot read the mesh {}", path.display()))?;
        Ok(GivenMesh { path: path.into(), mesh })
    }

    /// The mesh for each model that lies on it; an error if there are models and none does.
    pub fn placed_in(&self, models: &[PlacedModel]) -> Result<Vec<Option<Mesh>>> {
        let meshes = models.iter().map(|placed| self.placed(&placed.model, &placed.georeference.frame));
        let meshes: Vec<Option<Mesh>> = meshes.collect::<Result<_>>()?;
        if !models.is_empty() && meshes.iter().all(Option::is_none) {
            bail!(
                "the mesh {} does not lie where the photos show the surface; it must be in the coordinates \
                 of the cameras (--cameras), the control points (--gcp) or these photos' model.glb",
                self.path.display()
            );
        }
        Ok(meshes)
    }

    /// The mesh in a model's frame. It may be in whole coordinates or in offsets from the origin, and with z
    /// or y up; the tie points tell which. `None` if they lie on it in no way.
    fn placed(&self, model: &Model, frame: &Frame) -> Result<Option<Mesh>> {
        let written = Written::of(frame)?;
        type Turn = fn(&Point3<f64>) -> Point3<f64>;
        let turns: [Turn; 3] =
            [|at| *at, |at| Point3::new(at.x, -at.z, at.y), |at| Point3::new(at.x, at.z, -at.y)];
        let centre =
            [0, 1, 2].map(|axis| median(model.points.iter().map(|tie| tie.position[axis])).unwrap_or(0.0));
        let middle = self.mesh.vertices[self.mesh.vertices.len() / 2];
        let mut best: Option<(f64, Mesh)> = None;
        for (turn, is_whole) in turns.into_iter().flat_map(|turn| [(turn, true), (turn, false)]) {
            let offset = |at: &Point3<f64>| {
                if is_whole { ((turn(at) - frame.origin) * unit_m(frame)).into() } else { turn(at) }
            };
            // A map cannot be asked about places far outside it.
            if frame.crs().is_some() && (offset(&middle) - Point3::from(centre)).norm() > 50e3 {
                continue;
            }
            let caster = RayCaster::new(self.mesh.placed(|at| written.undone(&offset(at))));
            let Some(error) = misfit(&caster, model) else { continue };
            // An earlier reading is the likelier one, unless a later one fits far better.
            if best.as_ref().is_none_or(|(least, _)| error < least / 2.0) {
                best = Some((error, caster.into_mesh()));
            }
            if error < ON_MESH / 20.0 {
                break;
            }
        }
        Ok(best.map(|(_, mesh)| mesh))
    }
}

/// The median distance from tie points to a mesh, as a share of their depth; `None` unless they lie on it.
fn misfit(caster: &RayCaster, model: &Model) -> Option<f64> {
    let errors = model.points.iter().step_by(model.points.len() / PROBES + 1).filter_map(|tie| {
        let eye = model.views[tie.observations.first()?.view].centre();
        let sight = tie.position - eye;
        let beyond = caster.cast(&eye, &sight)?.distance / sight.norm() - 1.0;
        // A point far in front of the mesh is on something that the mesh leaves out.
        (beyond < 0.25).then_some(beyond.abs())
    });
    let errors: Vec<f64> = errors.collect();
    let agreeing = errors.iter().filter(|&&error| error < ON_MESH).count();
    median(errors.iter().copied())
        .filter(|_| agreeing >= MIN_TIES && agreeing as f64 >= MIN_AGREEMENT * errors.len() as f64)
}

/// The largest model's files lie in the output folder itself.
pub(crate) fn model_folder(index: usize) -> PathBuf {
    if index == 0 { PathBuf::new() } else { format!("model-{}", index + 1).into() }
}

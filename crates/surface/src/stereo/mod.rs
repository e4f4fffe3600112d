//! A depth map from one photo and a few others, by PatchMatch from coarse to fine.
//!
//! A map has one plane for each cell of 4 by 4 pixels. Planes spread between neighbouring cells, and every
//! comparison also gives a Gauss-Newton step in depth, so that a cell settles in two or three tries.

mod blanks;
mod field;
mod judge;
mod plate;
mod search;
mod window;

use glam::Vec3A;
use hairline_geometry::median;
use hairline_kernels::Isa;
use hairline_photo::Raster;
use rand::SeedableRng;
use rand_pcg::Pcg32;

use self::field::{Field, State};
use self::judge::Source;
pub use self::plate::Plate;
use self::search::Search;
use self::window::Quads;
use crate::DepthMap;
use crate::depth_map::Sample;

pub(crate) const MAX_SOURCES: usize = 5;
/// The side of a cell in pixels.
const CELL: usize = 4;
const MAX_LEVELS: usize = 4;
/// A plate's sides are multiples of this, so that every level has whole cells.
pub(crate) const SIDE_STEP: usize = CELL << (MAX_LEVELS - 1);
/// The coarsest level is at least this wide, in pixels.
const MIN_WIDTH: usize = 96;

/// In the camera's frame. Its dot product with a ray whose z is one is the inverse depth.
type Plane = Vec3A;

/// `ties` are points of the world that the reference shows.
pub(crate) fn depth_map(
    view: usize,
    reference: &Plate,
    sources: &[&Plate],
    ties: &[Vec3A],
) -> Option<DepthMap> {
    let camera = reference.camera;
    let baseline =
        median(sources.iter().map(|source| f64::from(source.camera.eye.distance(camera.eye))))? as f32;
    let ties: Vec<Vec3A> = ties.iter().map(|&tie| camera.to_camera(tie)).filter(|tie| tie.z > 0.0).collect();
    let mut inverse_depths: Vec<f32> = ties.iter().map(|tie| tie.z.recip()).collect();
    inverse_depths.sort_by(f32::total_cmp);
    let quantile = |share: f32| inverse_depths.get((share * inverse_depths.len() as f32) as usize).copied();
    let range = (0.6 * quantile(0.02)?).max(0.1 * quantile(0.5)?)..=1.7 * quantile(0.98)?;

    let levels =
        (1..MAX_LEVELS).filter(|level| camera.width.max(camera.height) >> level >= MIN_WIDTH).count() + 1;
    let images = reference.pyramid(levels);
    let pyramids: Vec<_> = sources.iter().map(|source| source.pyramid(levels)).collect();
    let mut random = Pcg32::seed_from_u64(0);
    let mut coarser: Option<Field> = None;
    for level in (0..levels).rev() {
        let camera = camera.reduced(1 << level);
        let sources = sources.iter().zip(&pyramids).map(|(source, pyramid)| {
            let quads = Isa::best().vectorise(
                #[inline(always)]
                || Quads::new(&pyramid[level]),
            );
            Source::new(&camera, &source.camera.reduced(1 << level), quads)
        });
        let search =
            Search { image: &images[level], sources: sources.collect(), range: range.clone(), level };
        let mut field = Field::new(camera.reduced(CELL), camera.focal * baseline);
        search.run(&mut field, coarser.as_ref(), &ties, &mut random);
        field.drop_specks();
        if let Some(coarser) = &coarser {
            field.inherit_blanks(coarser);
        }
        if level == 0 {
            field.sharpen_creases();
        }
        field.fill_enclosed_blanks();
        coarser = Some(field);
    }
    let field = coarser?;
    let samples = Raster::from_fn(field.grid.width, field.grid.height, |x, y| {
        let cell = &field.cells[(x, y)];
        let support = match cell.state {
            State::Matched => cell.verdict.support,
            State::Filled => 0,
            State::Blank | State::Unmatched => return Sample::default(),
        };
        let depth = cell.plane.dot(field.grid.ray_of_pixel(x, y)).recip();
        let normal = -field.grid.cam_from_world.transpose_mul_vec3a(cell.plane.normalize());
        let sigma_cells = depth * field.grid.focal / cell.verdict.information.sqrt();
        Sample::new(depth, normal, sigma_cells, reference.colours[(x, y)], support)
    });
    Some(DepthMap { view, camera: field.grid, samples: samples.pixels })
}

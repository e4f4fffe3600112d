//! Finds the place that each pixel of a tile shows, with few rays where the surface is smooth.

use nalgebra::{Matrix2, Point2, Point3, Vector2};

use crate::scene::first_hit;
use crate::tile::{PIXELS, SIDE};
use crate::{Bounds, Face, Place, Scene, Shape, View};

/// The face index of a pixel that shows no face.
pub(crate) const SKY: usize = usize::MAX;

/// A square is interpolated if its nine rays bend less than this; what is then left is under 0.02 px.
const BEND_PX: f64 = 0.4;

pub(crate) struct Hits {
    pub faces: [usize; PIXELS],
    pub at_mm: [Point2<f64>; PIXELS],
}

pub(crate) struct Caster<'a> {
    view: &'a View,
    /// The faces that are turned towards the camera, each with points whose hull holds it.
    faces: Vec<(usize, &'a Face, Vec<Point3<f64>>)>,
    /// Pixels of the faces' corners, which can poke into a square between its rays.
    corners: Vec<Point2<f64>>,
}

/// What may show in one tile.
struct TileCaster<'a> {
    view: &'a View,
    faces: Vec<(usize, &'a Face)>,
    corners: Vec<Point2<f64>>,
}

impl<'a> Caster<'a> {
    pub fn new(scene: &'a Scene, view: &'a View) -> Caster<'a> {
        let faces_camera = |face: &Face, hull: &[Point3<f64>]| {
            let height = (view.centre() - hull[0]).dot(&face.normal(&Point2::origin()));
            matches!(face.shape, Shape::Round { .. }) || height > -view.motion.translation.norm()
        };
        let faces: Vec<_> = (scene.faces.iter().enumerate())
            .map(|(index, face)| (index, face, face.hull(view.time_s)))
            .filter(|(_, face, hull)| faces_camera(face, hull))
            .collect();
        let corners = faces.iter().flat_map(|(_, _, hull)| hull).filter_map(|at| view.project(at)).collect();
        Caster { view, faces, corners }
    }

    /// Fills `hits` for the tile whose top left corner is `origin`.
    pub fn cast(&self, origin: &Point2<f64>, hits: &mut Hits) {
        let tile = Bounds { min: *origin, max: origin + Vector2::repeat(SIDE as f64) };
        // The margin allows for distortion and shutter motion, which bend the sides of the tile's pyramid.
        let rays = tile.grown(4.0).corners().map(|corner| self.view.ray(&corner));
        let sides = [0, 1, 2, 3]
            .map(|side| (rays[side].origin, rays[side].direction.cross(&rays[(side + 1) % 4].direction)));
        let is_outside = |hull: &[Point3<f64>]| {
            sides.iter().any(|(apex, inward)| hull.iter().all(|point| (point - apex).dot(inward) < 0.0))
        };
        let faces =
            self.faces.iter().filter(|(_, _, hull)| !is_outside(hull)).map(|&(index, face, _)| (index, face));
        let corners = self.corners.iter().filter(|corner| tile.grown(SIDE as f64).contains(corner));
        let caster =
            TileCaster { view: self.view, faces: faces.collect(), corners: corners.copied().collect() };
        caster.cast_square(origin, [0, 0], SIDE, hits);
    }

    /// The steps on a face from a pixel to its neighbours across and down.
    pub fn mm_from_px(&self, face: &Face, pixel: &Point2<f64>) -> Option<Matrix2<f64>> {
        const STEP: f64 = 1e-3;
        let at = |offset: Vector2<f64>| Some(face.meet(&self.view.ray(&(pixel + offset * STEP)))?.1);
        let here = at(Vector2::zeros())?;
        Some(Matrix2::from_columns(&[at(Vector2::x())? - here, at(Vector2::y())? - here]) / STEP)
    }
}

impl TileCaster<'_> {
    fn place(&self, pixel: Point2<f64>) -> Place {
        first_hit(self.faces.iter().copied(), &self.view.ray(&pixel))
            .unwrap_or(Place { face: SKY, at_mm: Point2::origin() })
    }

    fn cast_square(&self, origin: &Point2<f64>, [left, top]: [usize; 2], side: usize, hits: &mut Hits) {
        let (corner, half) = (origin + Vector2::new(left as f64, top as f64), side as f64 / 2.0);
        let middle = corner + Vector2::repeat(half);
        if side == 1 {
            let place = self.place(middle);
            (hits.faces[top * SIDE + left], hits.at_mm[top * SIDE + left]) = (place.face, place.at_mm);
            return;
        }
        let must_split = side == 2 || self.corners.iter().any(|at| (at - middle).amax() < 2.0 * half);
        let Some((face, grid)) = (!must_split).then(|| self.smooth_grid(&corner, half)).flatten() else {
            for (x, y) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
                self.cast_square(origin, [left + x * side / 2, top + y * side / 2], side / 2, hits);
            }
            return;
        };
        let scale = half.recip();
        let from_middle = |index: usize| (index as f64 + 0.5) * scale - 1.0;
        let columns = [0, 1, 2].map(|x| Parabola::through(grid.map(|row| row[x])));
        for y in 0..side {
            let row = Parabola::through(columns.each_ref().map(|column| column.at(from_middle(y))));
            let first = (top + y) * SIDE + left;
            hits.faces[first..first + side].fill(face);
            for (x, at_mm) in hits.at_mm[first..first + side].iter_mut().enumerate() {
                *at_mm = row.at(from_middle(x));
            }
        }
    }

    /// The places at a square's corners, edges and middle, if they lie evenly on one face.
    fn smooth_grid(&self, corner: &Point2<f64>, half: f64) -> Option<(usize, [[Point2<f64>; 3]; 3])> {
        let (mut face, mut grid) = (None, [[Point2::origin(); 3]; 3]);
        for (x, y) in [(0, 0), (2, 2), (2, 0), (0, 2), (1, 0), (0, 1), (1, 1), (2, 1), (1, 2)] {
            let place = self.place(corner + Vector2::new(x as f64, y as f64) * half);
            if *face.get_or_insert(place.face) != place.face {
                return None;
            }
            grid[y][x] = place.at_mm;
        }
        let mut lines =
            grid.into_iter().chain([0, 1, 2].map(|x| grid.map(|row| row[x]))).map(Parabola::through);
        let is_even = lines.all(|line| line.bend.norm() * half <= BEND_PX * line.slope.norm());
        is_even.then_some((face?, grid))
    }
}

struct Parabola {
    middle: Point2<f64>,
    slope: Vector2<f64>,
    bend: Vector2<f64>,
}

impl Parabola {
    /// Through the points at -1, 0 and 1.
    fn through([first, middle, last]: [Point2<f64>; 3]) -> Parabola {
        Parabola { middle, slope: (last - first) / 2.0, bend: nalgebra::center(&first, &last) - middle }
    }

    fn at(&self, t: f64) -> Point2<f64> {
        self.middle + (self.slope + self.bend * t) * t
    }
}

//! Finds the place that each pixel of a tile shows, with few rays where the surface is smooth.

use nalgebra::{Matrix2, Point2, Vector2};

use crate::scene::first_hit;
use crate::tile::{PIXELS, SIDE};
use crate::{Face, Place, Scene, Shape, View};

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
    /// Those that are turned towards the camera.
    faces: Vec<(usize, &'a Face)>,
    /// Pixels of the faces' corners, which can poke into a square between its rays.
    corners: Vec<Point2<f64>>,
}

impl<'a> Caster<'a> {
    pub fn new(scene: &'a Scene, view: &'a View) -> Caster<'a> {
        let shift = |face: &Face| face.velocity_m_s * view.time_s;
        let faces_camera = |face: &Face| match face.shape {
            Shape::Flat { origin, .. } => {
                let height = (view.centre() - origin - shift(face)).dot(&face.normal(&Point2::origin()));
                height > -view.motion.translation.norm()
            }
            Shape::Round { .. } => true,
        };
        let faces: Vec<_> = scene.faces.iter().enumerate().filter(|(_, face)| faces_camera(face)).collect();
        let corners = faces
            .iter()
            .flat_map(|(_, face)| face.bounds_mm.corners().map(|corner| face.point(&corner) + shift(face)))
            .filter_map(|corner| view.project(&corner).filter(|pixel| view.camera.contains(pixel)))
            .collect();
        Caster { view, faces, corners }
    }

    /// Fills `hits` for the tile whose top left corner is `origin`.
    pub fn cast(&self, origin: &Point2<f64>, hits: &mut Hits) {
        self.cast_square(origin, [0, 0], SIDE, hits);
    }

    /// The steps on a face from a pixel to its neighbours across and down.
    pub fn mm_from_px(&self, face: &Face, pixel: &Point2<f64>) -> Option<Matrix2<f64>> {
        const STEP: f64 = 1e-3;
        let at = |offset: Vector2<f64>| Some(face.meet(&self.view.ray(&(pixel + offset * STEP)))?.1);
        let here = at(Vector2::zeros())?;
        Some(Matrix2::from_columns(&[at(Vector2::x())? - here, at(Vector2::y())? - here]) / STEP)
    }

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

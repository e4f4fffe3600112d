//! One photo of a flat wall.

use hairline_geometry::Camera;
use hairline_photo::{Grey, Rgb};
use nalgebra::{Point2, Point3, Vector3};

use crate::{Bounds, CameraEffects, Clutter, Concrete, Crack, CrackSpec, Face, Scatter, Scene, Skin, View};

#[derive(Clone, Copy, Debug)]
pub struct WallOptions {
    pub width_px: u32,
    pub height_px: u32,
    /// In the middle of the photo, and at right angles to any slant.
    pub mm_per_px: f64,
    /// How far the camera has swung to the right about the photo's middle.
    pub yaw_deg: f64,
    /// How far the camera has swung upwards about the photo's middle.
    pub pitch_deg: f64,
    /// As for 35 mm film, going by the longer side.
    pub focal_35mm: f64,
    /// The first radial term of the lens's distortion; -0.1 is a visible barrel.
    pub distortion_k1: f64,
    /// Its seed also lays out the clutter.
    pub concrete: Concrete,
    pub clutter: Clutter,
}

impl Default for WallOptions {
    fn default() -> WallOptions {
        WallOptions {
            width_px: 1536,
            height_px: 1024,
            mm_per_px: 0.25,
            yaw_deg: 0.0,
            pitch_deg: 0.0,
            focal_35mm: 50.0,
            distortion_k1: 0.0,
            concrete: Concrete::default(),
            clutter: Clutter::default(),
        }
    }
}

/// A wall and the view of it. Seen square-on without distortion, a place in millimetres is its pixel times
/// `mm_per_px`.
#[derive(Clone, Debug)]
pub struct Wall {
    pub scene: Scene,
    pub view: View,
    /// What a square-on view would show.
    area_mm: Bounds,
}

impl Wall {
    pub fn new(options: &WallOptions) -> Wall {
        let (width, height) = (f64::from(options.width_px), f64::from(options.height_px));
        let area_mm = Bounds::of_size(width * options.mm_per_px, height * options.mm_per_px);
        let mut skin = Skin::of(options.concrete);
        options.clutter.add_to(&mut skin, &area_mm);
        let mut face = Face::flat("wall", Point3::origin(), Vector3::x(), -Vector3::z(), skin);
        face.bounds_mm = area_mm.grown(50.0 * area_mm.size().max());

        let focal_px = options.focal_35mm / 36.0 * width.max(height);
        let camera = Camera::pinhole(options.width_px, options.height_px, focal_px);
        let (yaw, pitch) = (options.yaw_deg.to_radians(), options.pitch_deg.to_radians());
        let backwards = Vector3::new(yaw.sin() * pitch.cos(), -yaw.cos() * pitch.cos(), pitch.sin());
        let target = face.point(&area_mm.centre());
        let eye = target + backwards * focal_px * options.mm_per_px * 1e-3;
        let view = View::looking_at(Camera { k1: options.distortion_k1, ..camera }, eye, target);
        Wall { scene: Scene { faces: vec![face] }, view, area_mm }
    }

    /// For adding stickers, marks or ready-made cracks.
    pub fn skin_mut(&mut self) -> &mut Skin {
        &mut self.scene.faces[0].skin
    }

    pub fn cracks(&self) -> &[Crack] {
        &self.scene.faces[0].skin.cracks
    }

    pub fn add_crack(&mut self, spec: &CrackSpec) {
        self.skin_mut().cracks.push(Crack::grow(spec));
    }

    /// Adds random cracks that lie wholly inside the photo, clear of other cracks and of stickers.
    pub fn scatter_cracks(&mut self, scatter: &Scatter) {
        let (skin, camera) = (&self.scene.faces[0].skin, &self.view.camera);
        let frame = Bounds::of_size(camera.width.into(), camera.height.into()).grown(-8.0);
        let allowed = |at_mm: &Point2<f64>| frame.contains(&self.pixel(at_mm)) && !skin.has_sticker_at(at_mm);
        let cracks = scatter.place(&self.area_mm, &skin.cracks, allowed);
        self.skin_mut().cracks.extend(cracks);
    }

    /// The pixel of a place on the wall, which may lie outside the photo; NaN behind the camera.
    pub fn pixel(&self, at_mm: &Point2<f64>) -> Point2<f64> {
        self.view.project(&self.scene.faces[0].point(at_mm)).unwrap_or(Point2::new(f64::NAN, f64::NAN))
    }

    /// The centreline of each branch of a crack, in pixels.
    pub fn crack_pixels(&self, crack: &Crack) -> Vec<Vec<Point2<f64>>> {
        crack
            .branches
            .iter()
            .map(|branch| branch.points_mm().iter().map(|at| self.pixel(at)).collect())
            .collect()
    }

    /// From the camera to the middle of the photo.
    pub fn distance_m(&self) -> f64 {
        (self.view.centre() - self.scene.faces[0].point(&self.area_mm.centre())).norm()
    }

    /// The photo before JPEG compression.
    pub fn photo(&self, effects: &CameraEffects) -> Rgb {
        self.scene.photo(&self.view, effects)
    }

    /// The photo as a JPEG file without metadata.
    pub fn jpeg(&self, effects: &CameraEffects) -> Vec<u8> {
        self.scene.jpeg(&self.view, effects)
    }

    /// See [`Scene::crack_mask`].
    pub fn mask(&self) -> Grey {
        self.scene.crack_mask(&self.view)
    }
}

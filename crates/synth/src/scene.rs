//! Faces in the world, and what a view sees of them.

use hairline_photo::Rgb;
use nalgebra::{Point2, Point3};

use crate::face::Ray;
use crate::{CameraEffects, Crack, Face, Scatter, View};

#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub faces: Vec<Face>,
}

/// A place on one of a scene's faces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// Index into [`Scene::faces`].
    pub face: usize,
    pub at_mm: Point2<f64>,
}

/// The first of the faces that a ray meets.
pub(crate) fn first_hit<'a>(faces: impl Iterator<Item = (usize, &'a Face)>, ray: &Ray) -> Option<Place> {
    let hits = faces.filter_map(|(index, face)| {
        let (distance, at_mm) = face.meet(ray).filter(|(_, at_mm)| face.bounds_mm.contains(at_mm))?;
        Some((distance, Place { face: index, at_mm }))
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, place)| place)
}

impl Scene {
    /// The index of the face with this name.
    pub fn face_named(&self, name: &str) -> Option<usize> {
        self.faces.iter().position(|face| face.name == name)
    }

    /// Every crack, with the face that it lies on.
    pub fn cracks(&self) -> impl Iterator<Item = (&Face, &Crack)> {
        self.faces.iter().flat_map(|face| face.skin.cracks.iter().map(move |crack| (face, crack)))
    }

    /// Adds random cracks to one face, clear of its other cracks and its stickers.
    pub fn scatter_cracks(&mut self, face: usize, scatter: &Scatter) {
        let Face { bounds_mm, skin, .. } = &mut self.faces[face];
        let cracks = scatter.place(bounds_mm, &skin.cracks, |at| !skin.has_sticker_at(at));
        skin.cracks.extend(cracks);
    }

    /// What a pixel shows; `None` for the sky.
    pub fn place_at(&self, view: &View, pixel: &Point2<f64>) -> Option<Place> {
        first_hit(self.faces.iter().enumerate(), &view.ray(pixel))
    }

    /// Where a place is in the world.
    pub fn point(&self, place: &Place) -> Point3<f64> {
        self.faces[place.face].point(&place.at_mm)
    }

    /// The pixel that shows a place, unless it is hidden or outside the image.
    pub fn pixel_of(&self, view: &View, place: &Place) -> Option<Point2<f64>> {
        let point = self.point(place) + self.faces[place.face].velocity_m_s * view.time_s;
        let pixel = view.project(&point).filter(|pixel| view.camera.contains(pixel))?;
        let seen = self.place_at(view, &pixel)?;
        (seen.face == place.face && (seen.at_mm - place.at_mm).norm() < 5.0).then_some(pixel)
    }

    /// The photo before JPEG compression.
    pub fn photo(&self, view: &View, effects: &CameraEffects) -> Rgb {
        effects.develop(&crate::render::render(self, view))
    }

    /// The photo as a JPEG file without metadata.
    pub fn jpeg(&self, view: &View, effects: &CameraEffects) -> Vec<u8> {
        effects.compress(&self.photo(view, effects))
    }
}

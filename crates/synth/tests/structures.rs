//! Photos of 3D scenes agree with their cameras and their metadata.

use hairline_geodesy::Geodetic;
use hairline_geometry::Camera;
use hairline_photo::{Photo, Rgb};
use hairline_synth::*;
use nalgebra::{Point2, Point3, Vector2, Vector3};

/// The middle of the bright spot around a pixel, by its light above the darkest pixel there.
fn centroid(photo: &Rgb, near: &Point2<f64>) -> Point2<f64> {
    let (left, top) = (near.x as usize - 8, near.y as usize - 8);
    let light =
        photo.crop(left, top, 17, 17).map(|pixel| ((f64::from(pixel[1]) / 255.0 + 0.055) / 1.055).powf(2.4));
    let weights = light.pixels.iter().map(|value| value - light.pixels[0]);
    let sum =
        weights.enumerate().map(|(i, weight)| Vector3::new((i % 17) as f64, (i / 17) as f64, 1.0) * weight);
    let sum: Vector3<f64> = sum.sum();
    Point2::new(left as f64 + 0.5, top as f64 + 0.5) + sum.xy() / sum.z
}

#[test]
fn a_spot_is_drawn_where_the_camera_projects_it() {
    let concrete = Concrete { roughness: 0.0, pores_per_m2: 0.0, albedo: 0.05, ..Concrete::default() };
    let build = Structures { concrete, clutter: Clutter::NONE };
    let lens = Flight::with_drone_camera(640, 480).camera;
    let flight =
        Flight::new(Camera { fy: 1.02 * lens.fx, ..lens }).ring(Point3::new(0.0, 0.0, 2.0), 3.0, 0.5, 12);
    let views = flight.rolling_shutter(0.05).views;
    for (mut scene, name, x_mm) in
        [(build.square_pier(), "pier south", 400.0), (build.round_pier(), "pier", 3500.0)]
    {
        let place = Place { face: scene.face_named(name).unwrap(), at_mm: Point2::new(x_mm, 2300.0) };
        let cells = Rgb::filled(1, 1, [255; 3]);
        scene.faces[place.face].skin.stickers.push(Sticker {
            cells,
            cell_mm: 30.0,
            centre_mm: place.at_mm,
            turn_rad: 0.4,
        });
        for view in [&views[11], &views[0], &views[1]] {
            let pixel = scene.pixel_of(view, &place).unwrap();
            let error: Vector2<f64> = centroid(&scene.photo(view, &CameraEffects::NONE), &pixel) - pixel;
            assert!(error.norm() < 0.05, "{name}: {error}");
            let still = View { motion: Default::default(), ..*view };
            assert!((scene.pixel_of(&still, &place).unwrap() - pixel).norm() > 0.5);
        }
        assert_eq!(scene.pixel_of(&views[6], &place), None, "the far side is hidden");
    }
}

#[test]
fn opposite_faces_of_the_look_alike_pier_show_the_same_picture() {
    let views = Flight::with_drone_camera(200, 150).ring(Point3::new(0.0, 0.0, 2.5), 1.5, 0.0, 4).views;
    let scene = Structures::default().look_alike_pier();
    let [south, east, north] = [0, 1, 2].map(|index| scene.photo(&views[index], &CameraEffects::NONE).grey());
    let spread = |other: &hairline_photo::Grey| {
        let ratios = south.pixels.iter().zip(&other.pixels).map(|(&a, &b)| f64::from(a) / f64::from(b));
        nalgebra::DVector::from_iterator(200 * 150, ratios).variance().sqrt()
    };
    assert!(spread(&north) < 0.015 && spread(&east) > 0.05, "{} {}", spread(&north), spread(&east));
}

#[test]
fn the_bridge_survey_has_600_photos_and_never_flies_into_the_bridge() {
    let (scene, views) =
        (Structures::default().bridge(), Flight::with_drone_camera(400, 300).bridge_survey().views);
    assert_eq!(views.len(), 600);
    for (index, view) in views.iter().enumerate() {
        let place = scene.place_at(view, &Point2::new(200.0, 150.0)).unwrap();
        assert!((scene.point(&place) - view.centre()).norm() > 1.5, "photo {index}");
    }
}

#[test]
fn a_drones_photo_carries_its_focal_length_position_and_gimbal_angles() {
    let eye = Point3::new(-4.0, -4.0, 6.0);
    let flight = Flight::with_drone_camera(400, 300).shot(eye, eye + Vector3::new(1.0, 0.0, -1.0));
    let drone = Drone { positioning: Positioning::Rtk, ..Drone::default() };
    let folder = tempfile::tempdir().unwrap();
    let files =
        drone.write_photos(&Structures::default().square_pier(), &flight.views, folder.path()).unwrap();
    let metadata = Photo::decode(&std::fs::read(&files[0]).unwrap()).unwrap().metadata;
    assert!((metadata.focal([400, 300]).unwrap().px / 300.0 - 1.0).abs() < 0.02);
    let (tag, gimbal) = (metadata.geotag.unwrap(), metadata.dji.gimbal.unwrap());
    let height_m = tag.altitude_m.unwrap();
    let position = Geodetic { latitude_deg: tag.latitude_deg, longitude_deg: tag.longitude_deg, height_m };
    assert!((drone.frame().to_local(&position) - eye).norm() < 0.07);
    assert_eq!(metadata.dji.rtk_flag, Some(50));
    assert!((gimbal.yaw_deg - 90.0).abs() < 5.0 && (gimbal.pitch_deg + 45.0).abs() < 1.0, "{gimbal:?}");
}

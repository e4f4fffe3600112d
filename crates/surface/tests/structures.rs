//! Small rendered structures, from photos to a textured mesh.

mod truth;

use hairline_geometry::{Model, Observation, TiePoint};
use hairline_photo::{Photo, Rgb};
use hairline_surface::{Detail, Mesh, RayCaster, StereoPlan, Texture, TexturePlan};
use hairline_synth::{CameraEffects, Flight, Place, Scene, Structures, View};
use nalgebra::{Point2, Point3, Vector3};

struct Survey {
    scene: Scene,
    views: Vec<View>,
    model: Model,
}

impl Survey {
    /// Ties the views at a coarse grid of true points.
    fn new(scene: Scene, flight: Flight) -> Survey {
        let views = flight.views;
        let mut model = truth::cameras(&views);
        for (view, index) in views.iter().flat_map(|view| (0..48).map(move |index| (view, index))) {
            let pixel = Point2::new(f64::from(index % 8) * 60.0 + 30.0, f64::from(index / 8) * 60.0 + 30.0);
            let Some(place) = scene.place_at(view, &pixel) else { continue };
            let seen = |(view, from)| {
                Some(Observation { view, pixel: scene.pixel_of(from, &place)?, sigma_px: 0.5 })
            };
            let observations = views.iter().enumerate().filter_map(seen).collect();
            model.points.push(TiePoint { position: scene.point(&place), colour: [0; 3], observations });
        }
        Survey { scene, views, model }
    }

    /// Six photos along the south face of a block, which fills them.
    fn wall() -> Survey {
        let ends = [Point3::new(-3.5, -2.0, 1.8), Point3::new(-2.5, -2.0, 1.8)];
        Survey::new(
            Structures::default().corner(),
            flight().sweep(ends, Vector3::z() * 0.4, Vector3::y(), [2, 3]),
        )
    }

    fn photo(&self, view: usize) -> Rgb {
        self.scene.photo(&self.views[view], &CameraEffects { seed: view as u64, ..CameraEffects::default() })
    }

    /// With one flat colour on every place that `is_painted` picks.
    fn painted(
        &self,
        view: usize,
        colour: impl Fn([u8; 3]) -> [u8; 3],
        is_painted: impl Fn(&Point3<f64>) -> bool,
    ) -> Rgb {
        let photo = self.photo(view);
        let paint = colour(photo.reduced(120)[(1, 1)]);
        Rgb::from_fn(photo.width, photo.height, |x, y| {
            let place = self.scene.place_at(&self.views[view], &Point2::new(x as f64 + 0.5, y as f64 + 0.5));
            if place.is_some_and(|place| is_painted(&self.scene.point(&place))) {
                paint
            } else {
                photo[(x, y)]
            }
        })
    }

    fn mesh(&self, photo: impl Fn(usize) -> Rgb + Sync) -> Mesh {
        truth::depths(&self.model, Detail::Normal, photo).mesh(Detail::Normal)
    }

    fn share_within_two_pixels(&self, mesh: Mesh, counts: impl Fn(&Place) -> bool) -> f64 {
        let mut errors = truth::errors_px(&self.scene, &self.views, &RayCaster::new(mesh), 200_000);
        errors.retain(|(place, _)| counts(place));
        assert!(errors.len() > 30);
        errors.iter().filter(|(_, error)| *error <= 2.0).count() as f64 / errors.len() as f64
    }

    fn texture(&self, caster: &RayCaster, photo: impl Fn(usize) -> Rgb) -> Texture {
        let plan =
            TexturePlan::new(&self.model, &Vec::from_iter(0..self.views.len()), caster, Detail::Normal);
        let cuttings = plan.views().into_iter().map(|view| plan.cut(view, &photo(view))).collect();
        plan.finish(cuttings)
    }
}

fn flight() -> Flight {
    Flight::with_drone_camera(480, 360)
}

fn is_in_patch(point: &Point3<f64>) -> bool {
    (point.x + 3.0).abs() < 0.15 && (point.z - 2.0).abs() < 0.15
}

#[test]
fn a_pier_against_the_sky_is_accurate_outward_and_no_larger_than_it_is() {
    let survey = Survey::new(
        Structures::default().square_pier(),
        flight().ring(Point3::new(0.0, 0.0, 4.2), 3.2, 0.0, 16),
    );
    let depths = truth::depths(&survey.model, Detail::Normal, |view| survey.photo(view));
    let (mesh, cloud) = (depths.mesh(Detail::Normal), depths.cloud());
    assert!(truth::invented_share(&survey.scene, &survey.views, &mesh, 6.0) < 0.01);
    let outward = |point: Point3<f64>, normal: Vector3<f64>| {
        point.z < 0.1 || point.coords.xy().norm() > 2.0 || normal.xy().dot(&point.coords.xy()) > 0.0
    };
    let inward = (0..mesh.triangles.len()).filter(|&at| !outward(mesh.centroid(at), mesh.normal(at)));
    assert!(inward.map(|at| mesh.area(at)).sum::<f64>() < 0.05);
    let good = cloud
        .iter()
        .filter(|point| outward(Point3::from(point.position).cast(), Vector3::from(point.normal).cast()));
    assert!(cloud.len() > 5000 && good.count() as f64 > 0.99 * cloud.len() as f64);
    assert!(survey.share_within_two_pixels(mesh, |_| true) > 0.95);
}

#[test]
fn a_blank_patch_is_filled_from_its_rim_but_a_bright_opening_is_not() {
    let survey = Survey::wall();
    let share = |colour: fn([u8; 3]) -> [u8; 3]| {
        let mesh = survey.mesh(|view| survey.painted(view, colour, is_in_patch));
        survey.share_within_two_pixels(mesh, |place| is_in_patch(&survey.scene.point(place)))
    };
    assert!(share(|wall| wall) > 0.95);
    assert!(share(|_| [250; 3]) < 0.5);
}

#[test]
fn a_tie_point_ten_kilometres_away_changes_nothing_that_matters() {
    let mut survey = Survey::wall();
    let far = TiePoint { position: Point3::new(-3.0, 1e4, 2.0), ..survey.model.points[20].clone() };
    survey.model.points.push(far);
    let mesh = survey.mesh(|view| survey.photo(view));
    assert!(mesh.vertices.iter().all(|vertex| vertex[1].abs() < 0.1));
    assert!(survey.share_within_two_pixels(mesh, |_| true) > 0.95);
}

#[test]
fn blank_photos_give_no_surface() {
    let survey = Survey::wall();
    let caster = RayCaster::new(survey.mesh(|_| Rgb::filled(480, 360, [128; 3])));
    assert_eq!(caster.mesh(), &Mesh::default());
    assert!(survey.texture(&caster, |_| unreachable!()).patches.is_empty());
}

#[test]
fn exposure_is_evened_out_and_threads_change_nothing() {
    let survey = Survey::wall();
    let build = |threads: usize| {
        let work = || {
            let caster = RayCaster::new(survey.mesh(|view| survey.photo(view)));
            let texture = survey.texture(&caster, |view| Rgb::filled(480, 360, [[100, 150][view % 2]; 3]));
            (caster.into_mesh(), texture)
        };
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
    };
    let (mesh, texture) = build(1);
    let page = Photo::decode(&texture.pages[0]).unwrap().image;
    let brightness = |patch: &hairline_surface::Patch| {
        let [x, y] = patch.corners[0].map(usize::from);
        page[(x * page.width / 65536, y * page.height / 65536)][1]
    };
    let values: Vec<u8> =
        texture.patches.iter().filter(|patch| patch.corners[0] != patch.corners[1]).map(brightness).collect();
    assert!(values.len() > mesh.triangles.len() * 9 / 10);
    assert!(values.iter().max().unwrap() - values.iter().min().unwrap() <= 5);
    assert!((mesh, texture) == build(3));
}

#[test]
fn a_long_flight_gets_fewer_depth_maps_than_photos_in_batches_that_fit() {
    let ends = [Point3::new(-5.0, -2.0, 2.0), Point3::new(-1.0, -2.0, 2.0)];
    let survey =
        Survey::new(Structures::default().corner(), flight().line(ends[0], ends[1], Vector3::y(), 40));
    let plan = StereoPlan::new(&survey.model, Detail::Normal);
    assert!((5..=20).contains(&plan.tasks.len()), "{}", plan.tasks.len());
    let batches = plan.batches(&Vec::from_iter(&plan.tasks), 15 * 512 * 384 * 19 / 16);
    assert_eq!(batches.concat().len(), plan.tasks.len());
    for batch in &batches {
        assert!(
            batch.iter().flat_map(|task| task.views()).collect::<std::collections::HashSet<_>>().len() <= 15
        );
    }
}

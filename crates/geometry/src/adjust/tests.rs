use nalgebra::{Isometry3, Point3, Similarity3};
use rand::SeedableRng;
use rand_pcg::Pcg32;

use super::*;
use crate::testing::random_vector;
use crate::{Camera, Observation, ShutterMotion, TiePoint, View};

const LOOSE: LensSigmas =
    LensSigmas { focal: 1.0, aspect: 1.0, centre_px: 1e3, radial: [10.0; 3], tangential: 1.0 };
const MOTION: MotionSigmas =
    MotionSigmas { rotation: Vector3::new(0.1, 0.1, 0.1), translation: Vector3::new(0.1, 0.1, 0.1) };

/// Eight rolled views around the corner of two walls, seen without noise.
fn corner(shake: f64) -> Model {
    let rng = &mut Pcg32::seed_from_u64(7);
    let lens = Camera::pinhole(4000, 3000, 3000.0);
    let camera =
        Camera { fy: 3006.0, cx: 2020.0, k1: -0.1, k2: 0.04, k3: -0.01, p1: 1e-3, p2: -5e-4, ..lens };
    let views = (0..8).map(|i| {
        let eye = Point3::new(i as f64 - 3.5, 0.0, -5.0) + random_vector(rng);
        let pose =
            Isometry3::face_towards(&eye, &random_vector(rng).into(), &random_vector(rng).xy().push(0.0));
        let motion =
            ShutterMotion { rotation: random_vector(rng) * shake, translation: random_vector(rng) * shake };
        View { motion, ..View::new(i, 0, pose.inverse()) }
    });
    let mut model = Model { cameras: vec![camera], views: views.collect(), points: Vec::new() };
    while model.points.len() < 1200 {
        let spot = random_vector(rng) * 3.0;
        let position = Point3::new(spot.x, spot.y, spot.x.abs() * 0.7);
        let pixels = (0..8).filter_map(|view| Some((view, model.project(view, &position)?)));
        let inside = pixels.filter(|(_, pixel)| camera.contains(pixel));
        let observations: Vec<_> =
            inside.map(|(view, pixel)| Observation { view, pixel, sigma_px: 0.5 }).collect();
        if observations.len() >= 4 {
            model.points.push(TiePoint { position, colour: [0; 3], observations });
        }
    }
    model
}

fn disturbed(truth: &Model) -> Model {
    let rng = &mut Pcg32::seed_from_u64(8);
    let mut model = truth.clone();
    model.cameras[0] = Camera::pinhole(4000, 3000, 3100.0);
    for view in &mut model.views {
        view.cam_from_world *= Isometry3::new(random_vector(rng) * 0.02, random_vector(rng) * 0.005);
        view.motion = ShutterMotion::default();
    }
    model.points.iter_mut().for_each(|point| point.position += random_vector(rng) * 0.02);
    model
}

fn self_calibrating(model: &Model) -> Freedom {
    Freedom { lenses: vec![LensPrior { camera: model.cameras[0], sigmas: LOOSE }], ..Freedom::default() }
}

fn control_points(truth: &Model) -> Vec<SurveyedPoint> {
    let surveyed = |point: usize| SurveyedPoint {
        point,
        position: truth.points[point].position,
        sigma: Vector3::repeat(1e-3),
    };
    (0..5).map(surveyed).collect()
}

fn worst_camera_error(model: &Model, truth: &Model) -> f64 {
    model.views.iter().zip(&truth.views).map(|(a, b)| (a.centre() - b.centre()).norm()).fold(0.0, f64::max)
}

fn every_kind_of_constraint(truth: &Model) -> Constraints {
    let (in_world, sigma) = (Vector3::new(0.6, 0.0, 0.8), Vector3::new(0.1, 0.2, 0.3));
    Constraints {
        positions: vec![PositionPrior { view: 2, centre: truth.views[2].centre(), sigma }],
        shared_offset_sigma: sigma,
        directions: vec![DirectionPrior { view: 3, in_world, in_cam: Vector3::y(), sigma_rad: 0.1 }],
        surveyed: control_points(truth),
        distances: vec![Distance { points: [0, 9], length: 1.0, sigma: 0.01 }],
    }
}

#[test]
fn analytic_jacobians_match_central_differences() {
    let model = corner(0.02);
    let freedom = Freedom { motion: Some(MOTION), ..self_calibrating(&model) };
    let constraints = every_kind_of_constraint(&model);
    let problem = Problem::new(&model, &freedom, &constraints, Effort::default());
    let (state, blocks) = (State::of(&model), &problem.blocks);
    let check = |analytic: f64, ahead: f64, behind: f64| {
        let numerical = (ahead - behind) / 2e-6;
        assert!(
            (analytic - numerical).abs() < 1e-5 * (1.0 + analytic.abs()),
            "{analytic} against {numerical}"
        );
    };
    let projectors = Projector::all(&state, blocks);
    let point = &model.points[20];
    for (block, place) in (0..blocks.free.len()).flat_map(|block| (0..6).map(move |place| (block, place))) {
        let nudged = [1e-6, -1e-6].map(|nudge| {
            let mut step = vec![[0.0; 6]; blocks.free.len()];
            step[block][place] = nudge;
            state.stepped(blocks, &step)
        });
        let [ahead, behind] = nudged.each_ref().map(|state| problem.equations(state));
        for (i, equation) in problem.equations(&state).iter().enumerate() {
            let slope =
                equation.slopes.iter().find(|slope| slope.0 == block).map_or(0.0, |slope| slope.1[place]);
            check(slope, ahead[i].error, behind[i].error);
        }
        let nudged = nudged.map(|state| Projector::all(&state, blocks));
        for seen in &point.observations {
            let linear = projectors[seen.view].linearise(&point.position, seen).unwrap();
            let which = projectors[seen.view].blocks.iter().position(|&own| own == Some(block));
            let [ahead, behind] =
                nudged.each_ref().map(|all| all[seen.view].error(&point.position, seen).unwrap());
            for i in 0..2 {
                check(which.map_or(0.0, |which| linear.by_block[which][i][place]), ahead[i], behind[i]);
            }
        }
    }
    for (seen, axis) in point.observations.iter().flat_map(|seen| [(seen, 0), (seen, 1), (seen, 2)]) {
        let projector = &projectors[seen.view];
        let by_point = projector.linearise(&point.position, seen).unwrap().by_point;
        let [ahead, behind] = [1e-6, -1e-6]
            .map(|nudge| projector.error(&(point.position + Vector3::ith(axis, nudge)), seen).unwrap());
        (0..2).for_each(|i| check(by_point[(i, axis)], ahead[i], behind[i]));
    }
}

#[test]
fn control_points_and_self_calibration_recover_the_truth_despite_blunders() {
    let truth = corner(0.0);
    let mut model = disturbed(&truth);
    for (i, point) in model.points.iter_mut().enumerate().skip(10).step_by(10) {
        point.observations[i % 3].pixel.y += 40.0;
    }
    let (freedom, constraints) = (
        self_calibrating(&model),
        Constraints { surveyed: control_points(&truth), ..Constraints::default() },
    );
    adjust(&mut model, &freedom, &constraints, Effort::default());
    assert!(worst_camera_error(&model, &truth) < 1e-4, "{}", worst_camera_error(&model, &truth));
    let camera = model.cameras[0];
    assert!(
        (camera.fy - 3006.0).abs() < 0.1
            && (camera.cx - 2020.0).abs() < 0.1
            && (camera.p1 - 1e-3).abs() < 1e-5
    );
}

#[test]
fn a_rolling_shutter_is_recovered() {
    let truth = corner(0.005);
    let mut model = disturbed(&truth);
    let freedom = Freedom { motion: Some(MOTION), ..self_calibrating(&model) };
    let constraints = Constraints { surveyed: control_points(&truth), ..Constraints::default() };
    adjust(&mut model, &freedom, &constraints, Effort::default());
    assert!(worst_camera_error(&model, &truth) < 1e-4, "{}", worst_camera_error(&model, &truth));
    assert!((model.views[4].motion.rotation - truth.views[4].motion.rotation).norm() < 1e-5);
}

#[test]
fn geotags_give_up_their_shared_offset_to_control_points() {
    let truth = corner(0.0);
    let (offset, sigma) = (Vector3::new(0.0, 0.0, 0.4), Vector3::repeat(0.02));
    let tag = |view: usize| PositionPrior { view, centre: truth.views[view].centre() + offset, sigma };
    let constraints = Constraints {
        positions: (0..8).map(tag).collect(),
        shared_offset_sigma: Vector3::new(0.0, 0.0, 10.0),
        surveyed: control_points(&truth),
        ..Constraints::default()
    };
    let mut model = disturbed(&truth);
    let freedom = self_calibrating(&model);
    let adjusted = adjust(&mut model, &freedom, &constraints, Effort::default());
    assert!((adjusted.shared_offset - offset).norm() < 1e-4, "{}", adjusted.shared_offset);
}

#[test]
fn one_distance_sets_the_scale() {
    let truth = corner(0.0);
    let length =
        |model: &Model, a: usize, b: usize| (model.points[a].position - model.points[b].position).norm();
    let distances = vec![Distance { points: [0, 1], length: length(&truth, 0, 1), sigma: 1e-3 }];
    let mut model = truth.clone();
    model.transform(&Similarity3::from_scaling(1.02));
    adjust(
        &mut model,
        &Freedom::default(),
        &Constraints { distances, ..Constraints::default() },
        Effort::default(),
    );
    assert!((length(&model, 2, 3) / length(&truth, 2, 3) - 1.0).abs() < 1e-6);
}

#[test]
fn fixed_views_stay_and_any_number_of_threads_gives_the_same_bits() {
    let start = disturbed(&corner(0.0));
    let freedom = Freedom { fixed_views: vec![true, true], ..self_calibrating(&start) };
    let [one, three] = [1, 3].map(|threads| {
        let mut model = start.clone();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| adjust(&mut model, &freedom, &Constraints::default(), Effort::default()));
        model
    });
    assert!(one == three);
    assert_eq!(one.views[..2], start.views[..2]);
    assert_ne!(one.views[2], start.views[2]);
}

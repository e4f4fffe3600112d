//! Ways to fly a camera past the ready-made scenes.

use std::f64::consts::TAU;

use hairline_geometry::Camera;
use nalgebra::{Point3, Vector3};

use crate::View;
use crate::random::Dice;
use crate::structures::{
    BRIDGE_LENGTH_M, BRIDGE_PIERS_X_M, BRIDGE_WIDTH_M, GIRDER_HALF_WIDTH_M, GIRDER_Z_M, PIER_HEIGHT_M,
    PIER_SIDE_M, ROAD_Z_M, SECTION_M, SECTION_PIERS_X_M,
};

/// From one photo to the next.
const INTERVAL_S: f64 = 2.0;

/// Views in the order of capture. Each method appends a leg.
#[derive(Clone, Debug)]
pub struct Flight {
    /// Takes the legs that are added from now on.
    pub camera: Camera,
    pub views: Vec<View>,
}

impl Flight {
    pub fn new(camera: Camera) -> Flight {
        Flight { camera, views: Vec::new() }
    }

    /// With a drone's 26 mm lens, which has some distortion and is slightly off centre.
    pub fn with_drone_camera(width: u32, height: u32) -> Flight {
        let perfect = Camera::pinhole(width, height, 0.75 * f64::from(width));
        let (cx, cy) = (1.006 * perfect.cx, 0.992 * perfect.cy);
        Flight::new(Camera { cx, cy, k1: -0.08, k2: 0.03, p1: 3e-4, p2: -2e-4, ..perfect })
    }

    pub fn shot(mut self, eye: Point3<f64>, target: Point3<f64>) -> Flight {
        let time_s = self.views.len() as f64 * INTERVAL_S;
        self.views.push(View { time_s, ..View::looking_at(self.camera, eye, target) });
        self
    }

    /// A circle that starts south of `target` and runs anticlockwise, `rise_m` above it.
    pub fn ring(self, target: Point3<f64>, radius_m: f64, rise_m: f64, count: usize) -> Flight {
        (0..count).fold(self, |flight, index| {
            let (sin, cos) = (TAU * index as f64 / count as f64).sin_cos();
            flight.shot(target + Vector3::new(radius_m * sin, -radius_m * cos, rise_m), target)
        })
    }

    /// A straight line with the camera always facing along `gaze`.
    pub fn line(self, from: Point3<f64>, to: Point3<f64>, gaze: Vector3<f64>, count: usize) -> Flight {
        (0..count).fold(self, |flight, index| {
            let eye = from.lerp(&to, index as f64 / (count.max(2) - 1) as f64);
            flight.shot(eye, eye + gaze)
        })
    }

    /// Lines to and fro, each shifted by `step` from the last.
    pub fn sweep(
        self,
        [from, to]: [Point3<f64>; 2],
        step: Vector3<f64>,
        gaze: Vector3<f64>,
        [lines, count]: [usize; 2],
    ) -> Flight {
        (0..lines).fold(self, |flight, index| {
            let (from, to) = if index % 2 == 0 { (from, to) } else { (to, from) };
            flight.line(from + step * index as f64, to + step * index as f64, gaze, count)
        })
    }

    /// A pier from 15 m in 12 photos, then from 2 m in two rings of 18, with nothing in between.
    pub fn overview_and_close_ups(self) -> Flight {
        let (on_axis, close_m) = (|z: f64| Point3::new(0.0, 0.0, z), 2.0 + PIER_SIDE_M / 2.0);
        self.ring(on_axis(PIER_HEIGHT_M / 2.0), 15.0, 2.0, 12).ring(on_axis(3.0), close_m, 0.0, 18).ring(
            on_axis(1.6),
            close_m,
            0.4,
            18,
        )
    }

    /// 600 photos of the bridge: the road and both sides from 15 m, then the sides, the underside and the
    /// piers from 7 m down to 2 m.
    pub fn bridge_survey(self) -> Flight {
        let (end, edge) = (BRIDGE_LENGTH_M / 2.0 - 1.5, BRIDGE_WIDTH_M / 2.0);
        let ends = |y: f64, z: f64| [Point3::new(-end, y, z), Point3::new(end, y, z)];
        let mut flight = self.sweep(ends(-4.0, ROAD_Z_M + 15.0), Vector3::y() * 4.0, -Vector3::z(), [3, 20]);
        // Distance outside the deck's edge, height, the gaze's slope, and the number of photos.
        let passes =
            [(11.0, 17.0, -0.85, 30), (7.0, 6.5, -0.25, 40), (2.0, 6.2, 0.0, 50), (2.0, 2.8, 0.9, 30)];
        for side in [-1.0, 1.0] {
            for (index, (outside, z, slope, count)) in passes.into_iter().enumerate() {
                let [mut from, mut to] = ends(side * (edge + outside), z);
                if index % 2 == 0 {
                    std::mem::swap(&mut from, &mut to);
                }
                flight = flight.line(from, to, Vector3::new(0.0, -side, slope), count);
            }
            let [from, to] = ends(side * 2.0, 2.4);
            flight = flight.line(to, from, Vector3::new(0.0, -side * 0.2, 1.0), 50);
        }
        BRIDGE_PIERS_X_M.into_iter().fold(flight, |flight, x| {
            let on_axis = |z: f64| Point3::new(x, 0.0, z);
            flight.ring(on_axis(3.0), 6.0, 0.0, 22).ring(on_axis(3.6), 2.8, -0.3, 24).ring(
                on_axis(1.6),
                2.8,
                0.4,
                24,
            )
        })
    }

    /// 616 photos of one section of the viaduct from about 2.2 m: 16 lines round the girder, and four rings
    /// round each pier.
    pub fn viaduct_section(mut self, section: usize) -> Flight {
        const AWAY_M: f64 = 2.2;
        const PER_LINE: usize = 32;
        let (start, edge, [soffit, road]) = (section as f64 * SECTION_M, GIRDER_HALF_WIDTH_M, GIRDER_Z_M);
        // Down the north side: the y and z of the eye, and of the gaze.
        let north = [
            [0.55, road + AWAY_M, 0.0, -1.0],
            [1.65, road + AWAY_M, 0.0, -1.0],
            [edge + 1.3, road + 1.3, -1.0, -1.0],
            [edge + AWAY_M, road - 0.1, -1.0, -0.2],
            [edge + AWAY_M, soffit + 0.1, -1.0, 0.2],
            [edge + 1.3, soffit - 1.3, -1.0, 1.0],
            [1.65, soffit - AWAY_M, 0.0, 1.0],
            [0.75, soffit - AWAY_M, -0.12, 1.0],
        ];
        let south = north.map(|[y, z, across, up]| [-y, z, -across, up]);
        // Closer together at the ends, where no photo from beyond can help.
        let inner =
            (0..PER_LINE - 4).map(|step| 1.3 + (SECTION_M - 2.6) * step as f64 / (PER_LINE - 5) as f64);
        let mut stations: Vec<f64> =
            [0.2, 0.7].into_iter().chain(inner).chain([0.7, 0.2].map(|m| SECTION_M - m)).collect();
        for [y, z, across, up] in north.into_iter().chain(south.into_iter().rev()) {
            for eye in stations.iter().map(|x| Point3::new(start + x, y, z)) {
                self = self.shot(eye, eye + Vector3::new(0.0, across, up));
            }
            stations.reverse();
        }
        for x in SECTION_PIERS_X_M {
            for z in [0.5, 1.4, 2.6, 3.5] {
                self = self.ring(Point3::new(start + x, 0.0, z), 2.5, 0.0, 13);
            }
        }
        self
    }

    /// Disturbs every view so far, by these standard deviations along and about each axis.
    pub fn unsteady(mut self, drift_m: f64, turn_deg: f64, seed: u64) -> Flight {
        let mut dice = Dice::new(seed, "unsteady");
        for view in &mut self.views {
            let [drift, turn] =
                [drift_m, turn_deg.to_radians()].map(|sigma| Vector3::from_fn(|_, _| sigma * dice.normal()));
            view.cam_from_world = nalgebra::Isometry3::new(drift, turn) * view.cam_from_world;
        }
        self
    }

    /// Gives every view so far a shutter that takes `readout_s` while the camera flies towards its nearest
    /// neighbour in the order of capture, at the speed that the photos' spacing implies.
    pub fn rolling_shutter(mut self, readout_s: f64) -> Flight {
        let steps: Vec<Vector3<f64>> =
            self.views.windows(2).map(|pair| pair[1].centre() - pair[0].centre()).collect();
        for (index, view) in self.views.iter_mut().enumerate() {
            let around = steps.iter().skip(index.saturating_sub(1)).take(index.min(1) + 1);
            let step = around.min_by(|a, b| a.norm().total_cmp(&b.norm())).copied().unwrap_or_default();
            view.motion.translation = -(view.cam_from_world * step) * readout_s / INTERVAL_S;
        }
        self
    }
}

//! Renders a survey: `survey SCENE FOLDER [WIDTH_PX] [EVERY_NTH_PHOTO]`.
//!
//! Photos go to `FOLDER/images`. `FOLDER/centres.txt` lists each one's true position in metres.

use std::error::Error;
use std::path::Path;

use hairline_synth::{Drone, Flight, Scatter, Structures};
use nalgebra::{Point3, Vector3};

const USAGE: &str =
    "usage: survey bridge|pier|look-alike|round|close-ups|corner|line FOLDER [WIDTH_PX] [EVERY_NTH_PHOTO]";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, folder, numbers @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let number = |index: usize, default: u32| numbers.get(index).map_or(Ok(default), |text| text.parse());
    let (width, every) = (number(0, 4000)?, number(1, 1)?.max(1));

    let (build, flight) = (Structures::default(), Flight::with_drone_camera(width, width * 3 / 4));
    let ring = |flight: Flight, count| flight.ring(Point3::new(0.0, 0.0, 2.0), 5.0, 0.8, count);
    let at = Point3::new;
    let (mut scene, flight) = match name.as_str() {
        "bridge" => (build.bridge_with_traffic(120.0), flight.bridge_survey()),
        "pier" => (build.square_pier(), ring(flight, 24)),
        "look-alike" => (build.look_alike_pier(), ring(flight, 16)),
        "round" => (build.round_pier(), ring(flight, 24)),
        "close-ups" => (build.square_pier(), flight.overview_and_close_ups()),
        "corner" => {
            let gaze = Vector3::new(-1.0, 1.0, 0.0);
            (
                build.corner(),
                flight.sweep([at(0.0, -4.0, 1.5), at(4.0, 0.0, 1.5)], Vector3::z(), gaze, [2, 6]),
            )
        }
        "line" => {
            let flight = flight.line(at(0.0, 0.0, 20.0), at(55.0, 0.0, 20.0), -Vector3::z(), 12);
            (build.ground(), flight.rolling_shutter(0.03))
        }
        _ => return Err(USAGE.into()),
    };
    if name != "look-alike" {
        let is_concrete = |face: &usize| !scene.faces[*face].name.starts_with("car");
        for face in (1..scene.faces.len()).filter(is_concrete).collect::<Vec<_>>() {
            scene.scatter_cracks(
                face,
                &Scatter { count: 3, seed: face as u64, ..Scatter::at_resolution(1.0) },
            );
        }
    }

    let views: Vec<_> = flight.unsteady(0.05, 0.5, 0).views.into_iter().step_by(every as usize).collect();
    Drone::default().write_photos(&scene, &views, &Path::new(folder).join("images"))?;
    let lines = views.iter().enumerate().map(|(index, view)| {
        let centre = view.centre();
        format!("{} {} {} {}\n", Drone::file_name(index), centre.x, centre.y, centre.z)
    });
    Ok(std::fs::write(Path::new(folder).join("centres.txt"), lines.collect::<String>())?)
}

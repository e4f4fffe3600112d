//! Prints what a file is read as: `show cameras PATH`, `show mrk FILE` or `show control FILE [PHOTO_NAME...]`.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use hairline_exchange::{PhotoEntry, Photos, read_cameras, read_control, read_mrk};
use hairline_geometry::camera_centre;

fn show(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let [kind, path, names @ ..] = arguments else {
        return Err("usage: show cameras|mrk|control PATH".into());
    };
    let path = PathBuf::from(path);
    match kind.as_str() {
        "cameras" => {
            for model in read_cameras(&path)? {
                println!("{:?}", model.lenses);
                for (name, _, cam_from_world) in &model.shots {
                    let centre = camera_centre(cam_from_world);
                    println!("{name} {centre:.6} {:?}", model.frame.map(|frame| frame.to_geodetic(&centre)));
                }
            }
        }
        "mrk" => read_mrk(&path)?.iter().for_each(|entry| println!("{entry:?}")),
        _ => {
            let entry = |name: &String| PhotoEntry {
                name: name.clone(),
                size: [10_000; 2],
                orientation: Default::default(),
            };
            let read = read_control(&[path], None, &Photos::new(names.iter().map(entry).collect()))?;
            println!("{:?}, unknown photos: {:?}", read.control.crs, read.unknown_photos);
            read.control.points.iter().for_each(|point| println!("{point:?}"));
            read.control.bars.iter().for_each(|bar| println!("{bar:?}"));
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    show(&arguments)
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

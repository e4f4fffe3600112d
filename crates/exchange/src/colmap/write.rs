//! A model as COLMAP's text files.

use hairline_geometry::{Camera, Model};

/// A photo's name as `images.txt` holds it, on one line.
pub fn colmap_name(name: &str) -> String {
    name.replace(['\n', '\r'], " ")
}

/// The names and contents of `cameras.txt`, `images.txt` and `points3D.txt`.
///
/// COLMAP knows no rolling shutter, so each observation is moved to where a global one would have put it.
pub fn colmap_text<'a>(
    model: &Model,
    name_of_photo: impl Fn(usize) -> &'a str,
) -> [(&'static str, String); 3] {
    let mut cameras = String::from("# CAMERA_ID, MODEL, WIDTH, HEIGHT, PARAMS[]\n");
    for (&Camera { width, height, fx, fy, cx, cy, k1, k2, k3, p1, p2 }, id) in model.cameras.iter().zip(1..) {
        let (kind, more) =
            if k3 == 0.0 { ("OPENCV", String::new()) } else { ("FULL_OPENCV", format!(" {k3} 0 0 0")) };
        cameras += &format!("{id} {kind} {width} {height} {fx} {fy} {cx} {cy} {k1} {k2} {p1} {p2}{more}\n");
    }

    // For each view, its line of features and their count.
    let mut features = vec![(String::new(), 0usize); model.views.len()];
    let mut points =
        String::from("# POINT3D_ID, X, Y, Z, R, G, B, ERROR, TRACK[] as (IMAGE_ID, POINT2D_IDX)\n");
    for (point, id) in model.points.iter().zip(1..) {
        let (mut track, mut error_px) = (String::new(), 0.0);
        for seen in &point.observations {
            let view = &model.views[seen.view];
            let still = model.cameras[view.camera].project(&(view.cam_from_world * point.position));
            let shift =
                still.zip(model.project(seen.view, &point.position)).map(|(still, moving)| still - moving);
            let pixel = seen.pixel + shift.unwrap_or_default();
            error_px += still.map_or(0.0, |still| (still - pixel).norm()) / point.observations.len() as f64;
            let (line, count) = &mut features[seen.view];
            track += &format!(" {} {count}", seen.view + 1);
            *line += &format!("{:.3} {:.3} {id} ", pixel.x, pixel.y);
            *count += 1;
        }
        let ([x, y, z], [red, green, blue]) = (point.position.into(), point.colour);
        points += &format!("{id} {x:.7} {y:.7} {z:.7} {red} {green} {blue} {error_px:.3}{track}\n");
    }

    let mut images = String::from(
        "# IMAGE_ID, QW, QX, QY, QZ, TX, TY, TZ, CAMERA_ID, NAME\n# POINTS2D[] as (X, Y, POINT3D_ID)\n",
    );
    for ((view, (line, _)), id) in model.views.iter().zip(features).zip(1..) {
        let ([i, j, k, w], [x, y, z]) =
            (view.cam_from_world.rotation.coords.into(), view.cam_from_world.translation.into());
        let name = colmap_name(name_of_photo(view.photo));
        images +=
            &format!("{id} {w} {i} {j} {k} {x} {y} {z} {} {name}\n{}\n", view.camera + 1, line.trim_end());
    }
    [("cameras.txt", cameras), ("images.txt", images), ("points3D.txt", points)]
}

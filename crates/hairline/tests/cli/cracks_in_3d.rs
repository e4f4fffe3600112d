//! `hairline inspect` on a plain rendered pier, through the command line. The example `cracks_in_3d` scores
//! piers with form lines and stains.

use std::fs;

use hairline::Inspection;
use hairline_survey::Status;
use hairline_synth::{CameraEffects, Clutter, Scatter, Wall, WallOptions};

use crate::folder::Folder;
use crate::pier::render_pier;

fn on_model(inspection: &Inspection) -> Vec<(&str, Option<f64>)> {
    let cracks = inspection.cracks.iter().flatten().filter(|crack| crack.model.is_some());
    let mut lengths: Vec<_> = cracks.map(|crack| (crack.id.as_str(), crack.length_mm)).collect();
    lengths.sort_by_key(|(id, _)| *id);
    lengths
}

#[test]
fn every_crack_of_a_pier_is_reported_once_in_millimetres() {
    let folder = Folder::new();
    let pier = render_pier(&folder.path(""), 0, Clutter::NONE);
    let surveyed = folder.results("inspect photos -o out --gcp gcp_list.txt").inspection;
    let (scores, invented) = pier.score(&surveyed);
    assert_eq!(invented, [""; 0]);
    for score in &scores {
        assert!(score.reported.len() == 1 && score.within_2_mm >= 0.95, "{score:?}");
        assert!(score.length_error.abs() <= 0.02 && score.length_inside, "{score:?}");
        assert!(score.mean_width_error.abs() <= 1.0, "{score:?}");
    }
    assert!(10 * scores.iter().filter(|score| score.max_width_inside).count() >= 9 * scores.len());

    // The pier is inspected finely; the underside of the beam, which is seen only aslant, is not.
    let coverage = surveyed.models[0].coverage.as_ref().unwrap();
    assert!(
        coverage.inspected_m2[..4].iter().sum::<f64>() > 1.2 && coverage.inspected_m2[0] == 0.0,
        "{coverage:?}"
    );
    let geojson: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path("out/cracks.geojson")).unwrap()).unwrap();
    assert_eq!(geojson["features"].as_array().unwrap().len(), scores.len());
    assert!(
        (geojson["features"][0]["geometry"]["coordinates"][0][0][0].as_f64().unwrap() - 14.063).abs() < 1e-4
    );
    assert_eq!(
        fs::read_to_string(folder.path("out/cracks.dxf")).unwrap().matches("\nTEXT\n").count(),
        scores.len()
    );

    // A photo of something else is reported apart, --gsd stands in for the control, and the ids stay.
    let mut wall = Wall::new(&WallOptions { width_px: 800, height_px: 600, ..WallOptions::default() });
    wall.scatter_cracks(&Scatter { count: 1, width_mm: 0.4..=0.5, ..Scatter::at_resolution(0.25) });
    fs::write(folder.path("photos/A other.jpg"), wall.jpeg(&CameraEffects::default())).unwrap();
    let given = folder.results("inspect photos -o out --gsd 0.57mm").inspection;
    assert!(given.photos[0].status == Status::Single && given.photos[0].reason.is_some());
    let apart: Vec<_> = given.cracks.iter().flatten().filter(|crack| crack.model.is_none()).collect();
    assert!(apart.len() == 1 && apart[0].branches.is_empty() && apart[0].length_mm.is_some());
    assert_eq!(on_model(&given).len(), scores.len());
    for ((id, length), (earlier_id, earlier_length)) in on_model(&given).into_iter().zip(on_model(&surveyed))
    {
        assert!(
            id == earlier_id && (length.unwrap() / earlier_length.unwrap() - 1.0).abs() < 0.1,
            "{id}: {length:?}"
        );
    }
}

use hairline_sfm::Doubt;
use hairline_synth::{Positioning, Scene, Structures, View};
use nalgebra::{Translation3, Vector3};

use crate::job::*;

/// Without the ground, nothing in the photos tells opposite faces apart.
fn look_alike_pier() -> Scene {
    Scene { faces: Structures::default().look_alike_pier().faces.split_off(1) }
}

fn ring() -> Vec<View> {
    flight().ring(at(0.0, 0.0, 2.5), 3.0, 0.2, 16).unsteady(0.05, 2.0, 1).views
}

#[test]
fn capture_order_closes_the_ring_and_the_look_alikes_are_flagged() {
    let mapping = all_placed(&without_exif(&look_alike_pier(), &ring()), 5.0);
    let look_alikes = mapping.doubts.iter().filter_map(|&(photo, doubt)| match doubt {
        Doubt::LooksLike { photo: other } => Some(photo.abs_diff(other)),
        Doubt::FewTiePoints { .. } => None,
    });
    let steps_apart: Vec<usize> = look_alikes.collect();
    assert!(
        steps_apart.len() == 16 && steps_apart.iter().all(|steps| (6..=10).contains(steps)),
        "{steps_apart:?}"
    );
}

#[test]
fn geotags_close_the_ring_when_the_order_is_lost() {
    let shots = shoot(&look_alike_pier(), &ring(), Positioning::Gps);
    let mut shuffled: Vec<_> = (0..16).map(|i| shots[i * 7 % 16].clone()).collect();
    for shot in &mut shuffled {
        (shot.capture.metadata.taken, shot.capture.metadata.dji.gimbal) = (None, None);
    }
    all_placed(&shuffled, 5.0);
}

#[test]
fn geotags_keep_two_identical_walls_apart_but_one_stray_tag_does_not() {
    let views = along_wall(flight(), 5);
    let mut shots = shoot(&flat_wall(1), &views, Positioning::Gps);
    let shift = Translation3::from(Vector3::x() * 0.3);
    let again = views.iter().map(|view| View {
        cam_from_world: view.cam_from_world * shift,
        time_s: view.time_s + 60.0,
        ..*view
    });
    shots.extend(shoot(&flat_wall(1), &again.collect::<Vec<_>>(), Positioning::Gps));
    let mut move_north = |photo: usize, metres: f64| {
        shots[photo].capture.metadata.geotag.as_mut().unwrap().latitude_deg += metres / 111_200.0;
    };
    (5..10).for_each(|photo| move_north(photo, 40.0));
    move_north(1, 500.0);
    let mut groups: Vec<_> = run(&shots).groups.iter().map(photos_of).collect();
    // Nothing says to which wall the stray photo belongs.
    assert!(groups.concat().contains(&1));
    groups.iter_mut().for_each(|photos| photos.retain(|&photo| photo != 1));
    groups.sort();
    assert_eq!(groups, [vec![0, 2, 3, 4], vec![5, 6, 7, 8, 9]]);
}

//! Crack ids, which follow a crack's position from one run to the next.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::{Crack, Inspection};

const CELL_PX: f32 = 6.0;
/// The share of a crack's cells that its earlier self must also have.
const LEAST_SHARE: f64 = 0.3;

/// The places that a crack covers, in photos known by their content.
fn cells<'a>(crack: &Crack, hashes: &HashMap<&str, &'a str>) -> HashSet<(&'a str, [i32; 2])> {
    let mut cells = HashSet::new();
    for sighting in &crack.sightings {
        let Some(&photo) = hashes.get(sighting.photo.as_str()) else { continue };
        let points = sighting.branches.iter().flat_map(|branch| &branch.points);
        cells.extend(points.map(|point| (photo, point.map(|value| (value / CELL_PX) as i32))));
    }
    cells
}

fn hashes(inspection: &Inspection) -> HashMap<&str, &str> {
    inspection
        .photos
        .iter()
        .filter_map(|photo| Some((photo.file.as_str(), photo.blake3.as_deref()?)))
        .collect()
}

/// Gives each crack the id of the `earlier` one in its place, or else a number never used before.
pub fn assign_ids(inspection: &mut Inspection, earlier: Option<&Inspection>) {
    let mut ids = vec![None; inspection.all_cracks().count()];
    if let Some(earlier) = earlier {
        inspection.last_id = earlier.last_id;
        let (old_hashes, new_hashes) = (hashes(earlier), hashes(inspection));
        let old: Vec<_> = earlier.all_cracks().map(|crack| (&crack.id, cells(crack, &old_hashes))).collect();
        let mut owners: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, (_, cells)) in old.iter().enumerate() {
            cells.iter().for_each(|cell| owners.entry(*cell).or_default().push(index));
        }
        let mut matches = Vec::new();
        for (index, crack) in inspection.all_cracks().enumerate() {
            let (cells, mut shared) = (cells(crack, &new_hashes), BTreeMap::<usize, usize>::new());
            cells
                .iter()
                .filter_map(|cell| owners.get(cell))
                .flatten()
                .for_each(|&owner| *shared.entry(owner).or_default() += 1);
            let enough = |&(owner, count): &(usize, usize)| {
                count as f64 >= LEAST_SHARE * cells.len().min(old[owner].1.len()) as f64
            };
            matches.extend(
                shared
                    .into_iter()
                    .filter(enough)
                    .map(|(owner, count)| (std::cmp::Reverse(count), index, owner)),
            );
        }
        matches.sort();
        let mut taken = vec![false; old.len()];
        for (_, index, owner) in matches {
            if ids[index].is_none() && !std::mem::replace(&mut taken[owner], true) {
                ids[index] = Some(old[owner].0.clone());
            }
        }
    }
    for (crack, id) in inspection.cracks.iter_mut().flatten().chain(&mut inspection.unconfirmed).zip(ids) {
        crack.id = id.unwrap_or_else(|| {
            inspection.last_id += 1;
            format!("C{:03}", inspection.last_id)
        });
    }
}

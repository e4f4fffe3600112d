//! Task-aligned assignment: an instance is given to the proposals that are already both sure of it and close.

use hairline_net::box_iou;

/// Left, top, right and bottom, in the image's pixels.
pub type Bounds = [f32; 4];

const PROPOSALS_PER_INSTANCE: usize = 10;
const SCORE_POWER: f32 = 0.5;
const OVERLAP_POWER: i32 = 6;
/// A crack's box can be so narrow that it holds no proposal's centre; it counts as at least this wide.
const LEAST_SIDE: f32 = 8.0;

#[derive(Clone, Copy, Debug)]
pub struct Proposal {
    pub centre: [f32; 2],
    pub bounds: Bounds,
    pub logit: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    pub proposal: usize,
    pub instance: usize,
    /// The score to learn: an instance's best proposal gets its best overlap.
    pub quality: f32,
}

/// For one image, in the order of the proposals.
pub fn assign(proposals: &[Proposal], instances: &[Bounds]) -> Vec<Match> {
    let mut claims = Vec::new();
    for (instance, bounds) in instances.iter().enumerate() {
        let inside = |centre: [f32; 2]| {
            (0..2).all(|axis| {
                let (low, high) = (bounds[axis], bounds[axis + 2]);
                (2.0 * centre[axis] - low - high).abs() <= (high - low).max(LEAST_SIDE)
            })
        };
        let candidates = proposals.iter().enumerate().filter(|(_, proposal)| inside(proposal.centre));
        let mut candidates: Vec<_> = candidates
            .map(|(index, proposal)| {
                let (overlap, score) =
                    (box_iou(proposal.bounds, *bounds), 1.0 / (1.0 + (-proposal.logit).exp()));
                let alignment = f64::from(score.powf(SCORE_POWER)) * f64::from(overlap).powi(OVERLAP_POWER);
                Claim { proposal: index, instance, overlap, alignment }
            })
            .collect();
        candidates.sort_by(|a, b| b.alignment.total_cmp(&a.alignment));
        claims.extend(candidates.into_iter().take(PROPOSALS_PER_INSTANCE));
    }
    // A proposal that several instances claim goes to the one that it overlaps most.
    claims.sort_by(|a, b| a.proposal.cmp(&b.proposal).then(b.overlap.total_cmp(&a.overlap)));
    claims.dedup_by_key(|claim| claim.proposal);
    let mut best = vec![(f64::MIN_POSITIVE, 0f32); instances.len()];
    for claim in &claims {
        let (alignment, overlap) = &mut best[claim.instance];
        (*alignment, *overlap) = (alignment.max(claim.alignment), overlap.max(claim.overlap));
    }
    let matched = |Claim { proposal, instance, alignment, .. }| {
        let (best_alignment, best_overlap) = best[instance];
        Match { proposal, instance, quality: (alignment / best_alignment) as f32 * best_overlap }
    };
    claims.into_iter().map(matched).collect()
}

struct Claim {
    proposal: usize,
    instance: usize,
    overlap: f32,
    alignment: f64,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proposal(centre: [f32; 2], bounds: Bounds, logit: f32) -> Proposal {
        Proposal { centre, bounds, logit }
    }

    #[test]
    fn an_instance_takes_its_ten_best_aligned_proposals_from_inside_its_box() {
        let truth = [0.0, 0.0, 100.0, 100.0];
        let mut proposals: Vec<_> =
            (0..12).map(|i| proposal([50.0; 2], [0.0, 0.0, 100.0, 25.0 + 5.0 * i as f32], 0.0)).collect();
        proposals.push(proposal([120.0, 50.0], truth, 9.0));
        let matches = assign(&proposals, &[truth]);
        assert_eq!(matches.iter().map(|m| m.proposal).collect::<Vec<_>>(), (2..12).collect::<Vec<_>>());
        assert!((matches[9].quality - 0.8).abs() < 1e-6);
        assert!((matches[1].quality - 0.8 * 0.5f32.powi(6)).abs() < 1e-6);
    }

    #[test]
    fn a_contested_proposal_goes_to_the_closer_instance_and_a_thin_box_is_not_left_out() {
        let instances = [[0.0, 0.0, 40.0, 40.0], [0.0, 0.0, 20.0, 20.0], [47.0, 0.0, 49.0, 64.0]];
        let proposals = [
            proposal([12.0, 12.0], [0.0, 0.0, 22.0, 22.0], 0.0),
            proposal([44.0, 12.0], [30.0, 0.0, 60.0, 30.0], 0.0),
        ];
        assert_eq!(assign(&proposals, &instances).iter().map(|m| m.instance).collect::<Vec<_>>(), [1, 2]);
    }
}

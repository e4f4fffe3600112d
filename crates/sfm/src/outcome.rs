//! What mapping found, and what it could not do.

use std::fmt;

use hairline_geometry::{Freedom, Model};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mapping {
    /// The largest first. No photo is in two.
    pub groups: Vec<Group>,
    /// Every other photo, by its index.
    pub unplaced: Vec<(usize, Unplaced)>,
    /// Placed photos that someone should look at, by their index.
    pub doubts: Vec<(usize, Doubt)>,
}

/// Photos that overlap, in an arbitrary frame and scale.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub model: Model,
    /// What its self-calibration left free. A later adjustment, as with control points, takes the same.
    pub freedom: Freedom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unplaced {
    TooLittleTexture,
    NoOverlap,
    RotationOnly,
    OnlyOnePartner,
    NoConsistentPose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Doubt {
    /// It also matches this photo well, although the two cannot show the same thing from where they stand.
    LooksLike {
        photo: usize,
    },
    FewTiePoints {
        count: usize,
    },
}

impl fmt::Display for Unplaced {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Unplaced::TooLittleTexture => {
                "it has too little texture to match: it is blank, blurred or badly exposed"
            }
            Unplaced::NoOverlap => "it overlaps no other photo",
            Unplaced::RotationOnly => {
                "it and the photos it overlaps were taken from one spot (rotation only), which gives no depth"
            }
            Unplaced::OnlyOnePartner => "it overlaps only one other photo, and a model needs three",
            Unplaced::NoConsistentPose => {
                "too few of its matches are seen in two other photos and agree on one position"
            }
        })
    }
}

impl Doubt {
    /// `name_of` gives a photo's name from its index.
    pub fn explain(&self, name_of: impl Fn(usize) -> String) -> String {
        match *self {
            Doubt::LooksLike { photo } => {
                format!(
                    "it also matches {}, which is placed elsewhere: two surfaces look alike",
                    name_of(photo)
                )
            }
            Doubt::FewTiePoints { count } => format!("only {count} tie points hold it"),
        }
    }
}

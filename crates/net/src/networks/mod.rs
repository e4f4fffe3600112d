//! The networks, by name.

mod builder;
mod resnet;
mod unet;
mod yolo;

use std::fmt;
use std::str::FromStr;

use crate::graph::Graph;

/// The name of the convolution that gives crack logits.
pub(crate) const LOGITS_HEAD: &str = "head";

/// Parses from and prints as a name: `lean-base`, `cbam-unet`, `yolov8m-seg+p2+ema`, `dbe-yolo-n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Architecture {
    LeanBase,
    LeanSmall,
    Unet,
    CbamUnet,
    Fcn,
    DeepLabV3Plus,
    YoloV5(Size),
    /// With [`Additions::ALL`], DBE-YOLO.
    YoloV8(Size, Additions),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Nano,
    Medium,
}

/// DBE-YOLO's changes to YOLOv8-seg.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Additions {
    /// A head at stride 4, and prototypes at stride 2.
    pub p2: bool,
    /// EMA attention before each head.
    pub ema: bool,
    /// A weighted BiFPN as the neck.
    pub bifpn: bool,
    /// C2f_DCNv3 in the backbone.
    pub dcn: bool,
}

impl Additions {
    pub const NONE: Additions = Additions::from_switches([false; 4]);
    pub const ALL: Additions = Additions::from_switches([true; 4]);
    const NAMES: [&str; 4] = ["p2", "ema", "bifpn", "dcn"];

    const fn from_switches([p2, ema, bifpn, dcn]: [bool; 4]) -> Additions {
        Additions { p2, ema, bifpn, dcn }
    }

    /// From the highest of four: P2, EMA, BiFPN, DCNv3.
    fn from_bits(bits: u8) -> Additions {
        Additions::from_switches([8, 4, 2, 1].map(|bit| bits & bit != 0))
    }

    fn switches(self) -> [bool; 4] {
        [self.p2, self.ema, self.bifpn, self.dcn]
    }
}

impl Architecture {
    /// Those whose name has no `+`.
    pub const NAMED: [Architecture; 12] = [
        Architecture::LeanBase,
        Architecture::LeanSmall,
        Architecture::Unet,
        Architecture::CbamUnet,
        Architecture::Fcn,
        Architecture::DeepLabV3Plus,
        Architecture::YoloV5(Size::Nano),
        Architecture::YoloV5(Size::Medium),
        Architecture::YoloV8(Size::Nano, Additions::NONE),
        Architecture::YoloV8(Size::Medium, Additions::NONE),
        Architecture::YoloV8(Size::Nano, Additions::ALL),
        Architecture::YoloV8(Size::Medium, Additions::ALL),
    ];

    /// The rows of DBE-YOLO's ablation, in the paper's order.
    pub fn ablation(size: Size) -> [Architecture; 9] {
        [0b0000, 0b1000, 0b1100, 0b1010, 0b1001, 0b1110, 0b1101, 0b1011, 0b1111]
            .map(|bits| Architecture::YoloV8(size, Additions::from_bits(bits)))
    }

    /// Every architecture that can be built.
    pub fn all() -> impl Iterator<Item = Architecture> {
        let partial = (1..15).map(Additions::from_bits);
        let sized = |with| [Size::Nano, Size::Medium].map(|size| Architecture::YoloV8(size, with));
        Architecture::NAMED.into_iter().chain(partial.flat_map(sized))
    }

    pub fn graph(self) -> Graph {
        match self {
            Architecture::LeanBase => unet::lean([32, 48, 96, 128, 192]),
            Architecture::LeanSmall => unet::lean([16, 32, 64, 96, 128]),
            Architecture::Unet => unet::published(false),
            Architecture::CbamUnet => unet::published(true),
            Architecture::Fcn => resnet::fcn(),
            Architecture::DeepLabV3Plus => resnet::deeplab_v3_plus(),
            Architecture::YoloV5(size) => yolo::v5(size),
            Architecture::YoloV8(size, with) => yolo::v8(size, with),
        }
    }

    /// The lean networks stream whole photos, and can do so in int8. The others run in tiles, in `f32`.
    pub fn is_lean(self) -> bool {
        matches!(self, Architecture::LeanBase | Architecture::LeanSmall)
    }

    pub fn finds_instances(self) -> bool {
        matches!(self, Architecture::YoloV5(_) | Architecture::YoloV8(..))
    }

    /// The side of the training tiles of weights that do not state theirs.
    pub fn default_tile(self) -> usize {
        if self.finds_instances() { 640 } else { 256 }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str(if *self == Size::Nano { "n" } else { "m" })
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.pad(&match *self {
            Architecture::LeanBase => "lean-base".into(),
            Architecture::LeanSmall => "lean-small".into(),
            Architecture::Unet => "unet".into(),
            Architecture::CbamUnet => "cbam-unet".into(),
            Architecture::Fcn => "fcn".into(),
            Architecture::DeepLabV3Plus => "deeplabv3plus".into(),
            Architecture::YoloV5(size) => format!("yolov5{size}-seg"),
            Architecture::YoloV8(size, Additions::ALL) => format!("dbe-yolo-{size}"),
            Architecture::YoloV8(size, with) => {
                let chosen = Additions::NAMES.iter().zip(with.switches()).filter(|(_, on)| *on);
                chosen.fold(format!("yolov8{size}-seg"), |name, (addition, _)| name + "+" + addition)
            }
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "no network is called {0:?}; there are {names}, and yolov8 takes any of +{additions}",
    names = Architecture::NAMED.map(|named| named.to_string()).join(", "),
    additions = Additions::NAMES.join(" +")
)]
pub struct UnknownArchitecture(String);

impl FromStr for Architecture {
    type Err = UnknownArchitecture;

    /// Letter case and the order of the additions do not matter.
    fn from_str(name: &str) -> Result<Architecture, UnknownArchitecture> {
        let unknown = || UnknownArchitecture(name.chars().take(60).collect());
        let lower = name.to_lowercase().replace("deeplabv3+", "deeplabv3plus").replace("dcnv3", "dcn");
        let mut parts = lower.split('+').map(str::trim);
        let first = parts.next().unwrap_or_default();
        let mut found =
            Architecture::NAMED.into_iter().find(|named| named.to_string() == first).ok_or_else(unknown)?;
        for part in parts {
            let Architecture::YoloV8(_, with) = &mut found else { return Err(unknown()) };
            let mut switches = with.switches();
            switches[Additions::NAMES.iter().position(|&name| name == part).ok_or_else(unknown)?] = true;
            *with = Additions::from_switches(switches);
        }
        Ok(found)
    }
}

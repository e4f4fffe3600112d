use std::path::PathBuf;

use clap::{Args, ValueEnum};
use hairline::{Detail, SurfaceOptions};

#[derive(Args)]
pub(super) struct SurfaceFlags {
    /// How fine the surface is; finer takes longer [default: normal]
    #[arg(long)]
    detail: Option<DetailFlag>,
    /// A ready surface in the model's coordinates, as PLY, OBJ or GLB, to use instead of building one
    #[arg(long, value_name = "FILE")]
    mesh: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum DetailFlag {
    Low,
    Normal,
    High,
}

impl From<SurfaceFlags> for SurfaceOptions {
    fn from(SurfaceFlags { detail, mesh }: SurfaceFlags) -> SurfaceOptions {
        let detail = match detail {
            Some(DetailFlag::Low) => Detail::Low,
            Some(DetailFlag::Normal) | None => Detail::Normal,
            Some(DetailFlag::High) => Detail::High,
        };
        SurfaceOptions { detail, mesh }
    }
}

//! The report and the tables of an inspection, as bytes to write.

mod dxf;
mod exports;
pub mod html;
mod model_view;
mod page;
mod palette;
mod pictures;
mod quality;
mod table;
mod wording;

pub use dxf::{Dxf, DxfLayer};
pub use exports::{coverage_ply, cracks_dxf, cracks_geojson, read_coverage_ply};
pub use model_view::{Layer, Legend, ModelView, model_views_html};
pub use page::{Page, ReportFile};
pub use palette::{class_label, coloured_lines, coverage_colour, legends, width_colour};
pub use pictures::{PictureLayout, Pictures};
pub use quality::{control_role, quality_page};
pub use table::{cracks_csv, number as csv_number, text as csv_text};
pub use wording::{capitalised, counted, element_beside, round_below, sentence};

/// The folder beside `index.html` that holds what the page loads on demand.
pub const ASSETS: &str = "report";

/// The style that every page shares.
pub const STYLE: &str = include_str!("../assets/report.css");

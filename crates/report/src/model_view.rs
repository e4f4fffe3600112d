//! Packs a model for the 3D view, as a script that a page opened from disk may load.

use base64::prelude::{BASE64_STANDARD, Engine};
use hairline_geometry::{Model, median};
use hairline_surface::files::Lines;
use hairline_surface::{Mesh, Texture};
use nalgebra::{Point2, Point3, Vector3};
use serde::Serialize;
use serde_json::{Value, json};

use crate::ReportFile;

/// What a page needs for the class `ModelView`.
pub(crate) const MODEL_VIEW_STYLE: &str = include_str!("../assets/model-view.css");
pub(crate) const MODEL_VIEW_SCRIPT: &str =
    concat!(include_str!("../assets/model-draw.js"), include_str!("../assets/model-view.js"));

const CAMERA_COLOUR: [u8; 3] = [110, 190, 255];

/// What the 3D view shows, all in one frame with z up. `assets/model-view.js` describes the page's side.
pub struct ModelView<'a> {
    /// Gives the cameras, and the tie points by which the first view is framed.
    pub model: &'a Model,
    pub mesh: &'a Mesh,
    pub texture: &'a Texture,
    /// A colour for each of the mesh's triangles; without any there is no such layer.
    pub coverage: &'a [[u8; 3]],
    /// Each is named by its id.
    pub cracks: &'a [Lines],
    pub legends: &'a [Legend],
}

/// Explains a layer's colours while that is shown.
#[derive(Clone, Debug, Serialize)]
pub struct Legend {
    pub layer: Layer,
    pub title: String,
    pub entries: Vec<([u8; 3], String)>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Cracks,
    Coverage,
}

/// A part of a page that shows models and nothing else, from the paths of their [`ModelView::script`]s.
pub fn model_views_html(scripts: &[String]) -> String {
    if scripts.is_empty() {
        return String::new();
    }
    let view = |path: &String| {
        format!(
            "<div class=\"model-view\" style=\"height: 70vh; margin-bottom: 20px\"></div>\n<script src=\"{path}\"></script>\n"
        )
    };
    let (views, start): (String, _) =
        (scripts.iter().map(view).collect(), include_str!("../assets/model-page.js"));
    format!(
        "<style>\n{MODEL_VIEW_STYLE}</style>\n{views}<script>\n\"use strict\";\n{MODEL_VIEW_SCRIPT}{start}</script>\n"
    )
}

fn packed<T: bytemuck::Pod>(values: &[T]) -> String {
    BASE64_STANDARD.encode(bytemuck::cast_slice::<T, u8>(values))
}

/// Both ends of every segment, and the run of segments that each name covers.
pub(crate) fn segments(lines: &[Lines]) -> Value {
    let (mut ends, mut colours, mut runs) = (Vec::<[f32; 3]>::new(), Vec::<[u8; 3]>::new(), Vec::new());
    for Lines { name, branches } in lines {
        let first = ends.len() / 2;
        for &(position, colour) in branches.iter().flat_map(|branch| branch.windows(2)).flatten() {
            ends.push(position);
            colours.push(colour);
        }
        runs.push((name, first, ends.len() / 2));
    }
    json!({ "ends": packed(&ends), "colours": packed(&colours), "runs": runs })
}

impl ModelView<'_> {
    /// A script that appends this model to the page's `hairlineModels`.
    pub fn script(&self) -> ReportFile {
        let parts = self.texture.parts(self.mesh).into_iter().zip(&self.texture.pages).map(|(part, page)| {
            let coverage =
                part.sources.iter().filter_map(|&triangle| self.coverage.get(triangle as usize).copied());
            json!({
                "positions": packed(&part.positions),
                "texels": packed(&part.texels),
                "triangles": packed(&part.triangles),
                "coverage": packed(&coverage.collect::<Vec<_>>()),
                "page": packed(page),
            })
        });
        let depths = self.model.median_depths();
        let depth = median(depths.iter().copied()).unwrap_or(1.0);
        let mut data = json!({
            "cracks": segments(self.cracks),
            "cameras": segments(&[self.camera_outlines(&depths)]),
            "eyes": self.model.views.iter().map(|view| view.centre()).collect::<Vec<_>>(),
            "legends": self.legends,
            "home": self.home(depth),
            // About half a voxel of the mesh.
            "lift": 0.002 * depth,
        });
        data["parts"] = parts.collect();
        ReportFile::asset("js", format!("(globalThis.hairlineModels ??= []).push({data});\n").into_bytes())
    }

    /// A small pyramid for each photo.
    fn camera_outlines(&self, depths: &[f64]) -> Lines {
        let outline = |(view, depth): (&hairline_geometry::View, &f64)| {
            let camera = &self.model.cameras[view.camera];
            let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(x, y)| {
                let ray = camera.unproject(&Point2::new(x * camera.width, y * camera.height).cast());
                view.cam_from_world.inverse_transform_point(&(ray * 0.05 * *depth).into())
            });
            let eye = view.centre();
            [vec![a, b, c, d, a, eye, c], vec![b, eye, d]]
                .map(|path| path.iter().map(|point| (point.cast().into(), CAMERA_COLOUR)).collect())
        };
        Lines {
            name: String::new(),
            branches: self.model.views.iter().zip(depths).flat_map(outline).collect(),
        }
    }

    /// The ball that holds most tie points, seen as the photos see it on the whole.
    fn home(&self, depth: f64) -> Value {
        let points = || self.model.points.iter().map(|point| point.position);
        let quantile = |mut values: Vec<f64>, share: f64| {
            values.sort_by(f64::total_cmp);
            values.get((share * values.len() as f64) as usize).copied()
        };
        let centre = Point3::from([0, 1, 2].map(|axis| {
            let along = |share| quantile(points().map(|point| point[axis]).collect(), share).unwrap_or(0.0);
            (along(0.1) + along(0.9)) / 2.0
        }));
        let radius = quantile(points().map(|point| (point - centre).norm()).collect(), 0.85).unwrap_or(depth);
        let gazes =
            self.model.views.iter().map(|view| view.cam_from_world.inverse_transform_vector(&Vector3::z()));
        let mean = gazes.sum::<Vector3<f64>>() / self.model.views.len().max(1) as f64;
        // Photos from all round cancel out, and then the view is from the south-west.
        let mut direction = mean + Vector3::new(0.1, 0.22, 0.0);
        // It is from a little above, unless the photos are of an underside.
        if mean.z < 0.4 {
            direction.z = direction.z.min(-0.3 * direction.xy().norm());
        }
        json!({ "centre": centre, "radius": radius, "direction": direction })
    }
}

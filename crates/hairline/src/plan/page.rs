//! A plan's preview: the route and the predicted coverage in the 3D view, with its figures and files.

use hairline_flight::{Access, Flight, Outlook, Plan, Scan, Shot};
use hairline_geometry::{Model, TiePoint, View};
use hairline_photo::{JpegTags, Rgb, encode_jpeg};
use hairline_report::html::{document, escaped, facts, warnings};
use hairline_report::{Layer, Legend, ModelView, ReportFile, model_views_html};
use hairline_surface::files::Lines;
use hairline_surface::{Mesh, Patch, Texture};
use nalgebra::{Point3, Vector3};

type Colour = [u8; 3];

const OUTLOOKS: [(Outlook, Colour, &str); 5] = [
    (Outlook::Done, [120, 170, 200], "covered already"),
    (Outlook::Waypoints, [60, 190, 100], "from waypoints"),
    (Outlook::ByHand, [250, 170, 40], "by hand"),
    (Outlook::Missed, [240, 40, 50], "missed"),
    (Outlook::OutOfReach, [150, 80, 170], "out of reach"),
];
const NOT_ASKED_FOR: Colour = [130, 130, 130];
const FLIGHTS: [Colour; 4] = [[255, 255, 255], [90, 200, 255], [170, 255, 200], [200, 190, 255]];
const BY_HAND: Colour = [250, 170, 40];
const UNSEEN: Colour = [255, 100, 60];
const CONTROL: Colour = [255, 80, 220];

/// The route is drawn as the view's layer of lines, which is elsewhere that of the cracks. It is never
/// first seen from straight above, which would hide its heights.
const START: &str = r#"<script>
{
  const element = document.querySelector(".model-view");
  const home = globalThis.hairlineModels[0].home;
  const [x, y, z] = home.direction;
  Object.assign(home, { direction: [x, y, Math.max(z, -0.6 * Math.hypot(x, y))], radius: 1.2 * home.radius });
  element.view.reset();
  element.view.show("coverage", true);
  element.querySelector("[name=cracks]")?.nextSibling.replaceWith("Route");
}
</script>"#;

pub(super) fn page(plan: &Plan, script: &str, files: &[String]) -> String {
    let link = |name: &String| format!("<a href=\"{name}\" download>{name}</a>");
    let links = |start: String| {
        files.iter().filter(|name| name.starts_with(&start)).map(link).collect::<Vec<_>>().join(" &nbsp; ")
    };
    let row = |(flight, number): (&Flight, usize)| {
        format!(
            "<tr><td>{number}</td><td class=\"number\">{}</td><td class=\"number\">{:.0} min</td>\
             <td class=\"number\">{:.0} m</td><td>{}</td></tr>\n",
            flight.shots().count(),
            (flight.seconds / 60.0).ceil(),
            flight.length_m,
            links(format!("flight-{number}."))
        )
    };
    let mut flights: String = plan.flights().iter().zip(1..).map(row).collect();
    if !flights.is_empty() {
        flights = format!(
            "<table><thead><tr><th>Flight</th><th class=\"number\">Photos</th><th class=\"number\">Time</th>\
             <th class=\"number\">Length</th><th>Files</th></tr></thead><tbody>\n{flights}</tbody></table>\n"
        );
    }
    let others: Vec<String> = files.iter().filter(|name| !name.starts_with("flight-")).map(link).collect();
    let (figures, cautions) = (plan.figures(), plan.cautions());
    let (first, rest) = figures.split_at(4);
    let main = format!(
        "{}{}{START}\n<h2>Before flying</h2>\n{}{}<h2>Files</h2>\n<div class=\"card\">{flights}<p>{}</p></div>\n",
        facts(first),
        model_views_html(&[script.into()]),
        warnings(cautions.iter().map(String::as_str)),
        facts(rest),
        others.join(" &nbsp; "),
    );
    document(
        &format!("Flight plan: {}", plan.title),
        "",
        &format!("<span>{}</span>", escaped(&plan.rig.name)),
        &main,
        None,
    )
}

pub(super) fn view(plan: &Plan, scan: Option<&Scan>) -> ReportFile {
    let (mesh, texture, coverage) = surface(plan, scan);
    let outlooks = OUTLOOKS.iter().filter(|(outlook, ..)| plan.forecast.area_m2(*outlook) > 0.0);
    let outlooks = outlooks.map(|(outlook, colour, words)| {
        (*colour, format!("{words}: {:.1} m²", plan.forecast.area_m2(*outlook)))
    });
    let has = |colour| plan.manual.iter().any(|manual| colour_of(manual.why) == colour);
    let lines = [
        (!plan.flights().is_empty(), FLIGHTS[0], "flights, each in its colour"),
        (has(BY_HAND), BY_HAND, "photo by hand"),
        (has(UNSEEN), UNSEEN, "photo by hand, near unseen air"),
        (!plan.control.is_empty(), CONTROL, "place for a control point"),
    ];
    let lines = lines.into_iter().filter(|line| line.0).map(|(_, colour, words)| (colour, words.into()));
    let legends = [
        Legend { layer: Layer::Cracks, title: "Route".into(), entries: lines.collect() },
        Legend { layer: Layer::Coverage, title: "Predicted coverage".into(), entries: outlooks.collect() },
    ];
    let (model, route) = (cameras(plan), [route(plan)]);
    ModelView {
        model: &model,
        mesh: &mesh,
        texture: &texture,
        coverage: &coverage,
        cracks: &route,
        legends: &legends,
    }
    .script()
}

fn colour_of(why: Access) -> Colour {
    if why == Access::Unseen { UNSEEN } else { BY_HAND }
}

/// The model in shaded grey, and just in front of it the surface that was asked for.
fn surface(plan: &Plan, scan: Option<&Scan>) -> (Mesh, Texture, Vec<Colour>) {
    let mut mesh = scan.map(|scan| scan.surface.mesh().clone()).unwrap_or_default();
    let mut colours = vec![NOT_ASKED_FOR; mesh.triangles.len()];
    for ([a, b, c], outlook) in &plan.forecast.pieces {
        let lift = (b - a).cross(&(c - a)).normalize() * 0.004 * plan.optics.stand_off_m;
        let first = mesh.vertices.len() as u32;
        mesh.vertices.extend([a, b, c].map(|corner| <[f32; 3]>::from((corner + lift).cast())));
        mesh.triangles.push([first, first + 1, first + 2]);
        colours.extend(OUTLOOKS.iter().find(|known| known.0 == *outlook).map(|known| known.1));
    }
    let (greys, sun) = (Rgb::from_fn(256, 8, |x, _| [x as u8; 3]), Vector3::new(-0.35, -0.55, 0.76));
    let patch = |triangle| {
        let level = (128.0 + 95.0 * mesh.normal(triangle).dot(&sun)) as u16;
        Patch { page: 0, corners: [[256 * level, u16::MAX / 2]; 3] }
    };
    let patches = (0..mesh.triangles.len()).map(patch).collect();
    let texture = Texture { pages: vec![encode_jpeg(&greys, 95, JpegTags::default()).into()], patches };
    (mesh, texture, colours)
}

/// The planned photos. The view frames the points, and sizes each camera by the depth of those that it sees.
fn cameras(plan: &Plan) -> Model {
    let tie = |position, view: Option<usize>| {
        let seen = view.map(|view| hairline_geometry::Observation {
            view,
            pixel: Default::default(),
            sigma_px: 1.0,
        });
        TiePoint { position, colour: [0; 3], observations: seen.into_iter().collect() }
    };
    let of_shot = |(view, shot): (usize, &Shot)| [tie(shot.aim(), Some(view)), tie(shot.position, None)];
    let mut points: Vec<TiePoint> = plan.shots().enumerate().flat_map(of_shot).collect();
    if points.is_empty() {
        points.extend(plan.forecast.pieces.iter().map(|(corners, _)| tie(corners[0], None)));
    }
    let views = plan.shots().enumerate().map(|(photo, shot)| View::new(photo, 0, shot.cam_from_world()));
    Model { cameras: vec![plan.rig.camera()], views: views.collect(), points }
}

fn route(plan: &Plan) -> Lines {
    let line =
        |points: Vec<Point3<f64>>, colour| points.iter().map(|point| (point.cast().into(), colour)).collect();
    let size_m = 0.06 * plan.optics.stand_off_m;
    let tick =
        |shot: &Shot, colour| line(vec![shot.position, shot.position + shot.gaze() * 1.5 * size_m], colour);
    let pad = plan.airborne.as_ref().map(|airborne| airborne.take_off);
    let mut branches = Vec::new();
    for (flight, &colour) in plan.flights().iter().zip(FLIGHTS.iter().cycle()) {
        let stops = flight.stops.iter().map(|stop| stop.position);
        branches.push(line(pad.into_iter().chain(stops).collect(), colour));
        branches.extend(flight.shots().map(|shot| tick(shot, colour)));
    }
    branches.extend(plan.manual.iter().map(|manual| tick(&manual.shot, colour_of(manual.why))));
    for point in &plan.control {
        let arms = [0, 1, 2].map(|axis| Vector3::ith(axis, size_m));
        branches.extend(arms.map(|arm| line(vec![point - arm, point + arm], CONTROL)));
    }
    Lines { name: String::new(), branches }
}

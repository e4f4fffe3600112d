//! Scores the three width methods on rendered walls, with joints, holes, stains and shadows:
//! `rendered_cracks FIRST_SEED WALLS`

use hairline::{Detector, ModelChoice, WidthMethod};
use hairline_crack::trace_detected;
use hairline_photo::Photo;
use hairline_survey::{Crack, GivenScale, Origin, PhotoScale, ScaleOptions, single_photo_crack};
use hairline_synth::{CameraEffects, Scatter, Wall, WallOptions};

const MM_PER_PX: f64 = 0.25;
const METHODS: [WidthMethod; 3] =
    [WidthMethod::Profile, WidthMethod::Orthogonal, WidthMethod::EightDirection];

#[derive(Default)]
struct Tally {
    cracks: usize,
    invented: usize,
    /// For each crack that was found as one: the errors of its length and mean width, in units of their
    /// tolerances, and that of its mean width in pixels.
    errors: Vec<[f64; 3]>,
}

impl Tally {
    fn add(&mut self, wall: &Wall, found: &[Crack]) {
        let mut is_true = vec![false; found.len()];
        for truth in wall.cracks() {
            let (line, width_px) = (wall.crack_pixels(truth).concat(), truth.mean_width_mm() / MM_PER_PX);
            let near = |[x, y]: &&[f32; 2]| {
                line.iter()
                    .any(|at| (at.x - f64::from(*x)).hypot(at.y - f64::from(*y)) < 4.0 + width_px / 2.0)
            };
            let lies_on_it = |index: &usize| {
                let points = || found[*index].sightings[0].branches.iter().flat_map(|branch| &branch.points);
                4 * points().filter(near).count() > points().count()
            };
            let own: Vec<_> = (0..found.len()).filter(lies_on_it).collect();
            own.iter().for_each(|&index| is_true[index] = true);
            if let [index] = own[..] {
                let length = found[index].length_mm.unwrap_or(0.0) / truth.length_mm() - 1.0;
                let width = found[index].mean_width_mm.unwrap_or(0.0) / MM_PER_PX - width_px;
                self.errors.push([length / 0.02, width / (0.04 * width_px).max(0.3), width].map(f64::abs));
            }
        }
        self.cracks += wall.cracks().len();
        self.invented += is_true.iter().filter(|&&is_true| !is_true).count();
    }
}

fn main() -> anyhow::Result<()> {
    let numbers: Vec<u64> = std::env::args().skip(1).map(|text| text.parse()).collect::<Result<_, _>>()?;
    let [first, count] = numbers[..] else { anyhow::bail!("usage: rendered_cracks FIRST_SEED WALLS") };
    let (detector, mut tallies) =
        (Detector::load(&ModelChoice::default())?, METHODS.map(|_| Tally::default()));
    let given = ScaleOptions { given: Some(GivenScale::GsdMm(MM_PER_PX)), ..ScaleOptions::default() };
    for seed in first..first + count {
        let mut options = WallOptions { mm_per_px: MM_PER_PX, ..WallOptions::default() };
        options.concrete.seed = seed;
        let mut wall = Wall::new(&options);
        wall.scatter_cracks(&Scatter { seed, ..Scatter::at_resolution(MM_PER_PX) });
        let Photo { image, metadata } = Photo::decode(&wall.jpeg(&CameraEffects::random(seed)))?;
        let (grey, size) = (image.grey(), [image.width, image.height]);
        let (mask, (scale, _)) =
            (detector.mask(&image, &grey), PhotoScale::find(&given, &metadata, size, &[]));
        for (method, tally) in METHODS.into_iter().zip(&mut tallies) {
            let traces = trace_detected(&mask, &grey, method);
            let found = traces
                .iter()
                .map(|trace| single_photo_crack("", size, trace, scale.as_ref(), Origin::Network));
            tally.add(&wall, &found.filter(|crack| crack.reason.is_none()).collect::<Vec<_>>());
        }
    }
    for (method, Tally { cracks, invented, errors }) in METHODS.iter().zip(tallies) {
        let within = |kind: usize, limit: f64| {
            100.0 * errors.iter().filter(|error| error[kind] <= limit).count() as f64 / errors.len() as f64
        };
        println!(
            "{method:?}: {} of {cracks} found as one, {invented} invented; length within 2 % for {:.0} % and 4 % for {:.0} %; \
             mean width within 0.3 px or 4 % for {:.0} % and twice that for {:.0} %, off by {:.2} px on average",
            errors.len(),
            within(0, 1.0),
            within(0, 2.0),
            within(1, 1.0),
            within(1, 2.0),
            errors.iter().map(|error| error[2]).sum::<f64>() / errors.len() as f64,
        );
    }
    Ok(())
}

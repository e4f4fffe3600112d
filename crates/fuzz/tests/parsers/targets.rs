//! Each parser, with a file that it accepts. What is read is then used as the pipeline would use it.

use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::sync::LazyLock;

use hairline_exchange::{
    PhotoEntry, Photos, read_cameras, read_control, read_mrk, read_outline, read_tie_points,
};
use hairline_geodesy::Crs;
use hairline_grade::{Brief, BriefOptions, Project, RuleSet};
use hairline_kernels::Isa;
use hairline_labels::{DataSet, ReadOptions, Results, Scores};
use hairline_net::{Executor, Network, Precision};
use hairline_photo::{Grey, Header, JpegTags, Photo, Rgb, decode_labels, encode_jpeg, encode_png};
use hairline_review::{Bench, Log, Request, replay};
use hairline_surface::files::{ForeignMesh, glb, textured_glb};
use hairline_surface::{Mesh, Patch, Texture};
use hairline_survey::units::{LENGTHS_MM, crack_width_mm, quantity};
use hairline_survey::{Inspection, PhotoScale};
use hairline_synth::Dice;
use tempfile::TempDir;

use crate::{mutate, stored};

/// The `tiff` crate reserves up to this for the values that a tag claims to have, and touches none of it.
const TIFF_BYTES: usize = 256 << 20;

pub type Outcome = Result<(), String>;
type Parser = dyn Fn(&[u8]) -> Outcome;

pub struct Target {
    pub name: String,
    pub sample: Vec<u8>,
    pub read: Box<Parser>,
    /// A slow target gets so many times fewer inputs.
    pub cost: u64,
    /// The memory that it may take beyond the usual cap.
    pub more_bytes: usize,
    pub mutated: fn(&[u8], &mut Dice) -> Vec<u8>,
}

pub fn target(name: &str, sample: impl Into<Vec<u8>>, read: impl Fn(&[u8]) -> Outcome + 'static) -> Target {
    Target {
        name: name.into(),
        sample: sample.into(),
        read: Box::new(read),
        cost: 1,
        more_bytes: 0,
        mutated: mutate::mutated,
    }
}

pub fn text(error: impl ToString) -> String {
    error.to_string()
}

pub fn sample(name: &str) -> (&str, Vec<u8>) {
    (name, fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("samples").join(name)).expect(name))
}

/// One target for each file of a folder; the other files stay whole. `read` gets the first file's path.
fn in_folder(files: &[(&str, Vec<u8>)], photos: &[&str], read: fn(&Path) -> Outcome) -> Vec<Target> {
    let of_file = |(name, bytes): &(&str, Vec<u8>)| {
        let (folder, own, first) = (TempDir::new().unwrap(), name.to_string(), files[0].0.to_owned());
        for (name, bytes) in photos
            .iter()
            .map(|name| (name, &[][..]))
            .chain(files.iter().map(|(name, bytes)| (name, &bytes[..])))
        {
            fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
            fs::write(folder.path().join(name), bytes).unwrap();
        }
        target(&name.replace('/', "-"), bytes.clone(), move |bytes| {
            crate::overwrite(&folder.path().join(&own), bytes);
            read(&folder.path().join(&first))
        })
    };
    files.iter().map(of_file).collect()
}

fn photos() -> Photos {
    let entry =
        |name: &str| PhotoEntry { name: name.into(), size: [4000, 3000], orientation: Default::default() };
    Photos::new(["a.jpg", "pier 2/b 1.JPG"].map(entry).into())
}

fn cameras(path: &Path) -> Outcome {
    read_cameras(path).map_err(text)?.iter().try_for_each(|model| model.for_photos(&photos()).map(drop))
}

fn exchange() -> Vec<Target> {
    let floats = |values: &[f64]| Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    let (long, short) =
        (|value: u64| value.to_le_bytes().to_vec(), |value: u32| value.to_le_bytes().to_vec());
    let lens = [long(1), short(5), short(2), long(4000), long(3000), floats(&[3000.0, 2010.0, 1490.0, -0.1])];
    let pose = floats(&[0.0, 0.0, 0.0, 1.0, 1.0, 2.0, 10.0]);
    let shot = [long(1), short(9), pose, short(5), b"a.jpg\0".into(), long(1), vec![0; 24]];
    let mut targets =
        in_folder(&[("cameras.bin", lens.concat()), ("images.bin", shot.concat())], &[], cameras);
    for names in [&["cameras.txt", "images.txt"][..], &["metashape.xml"], &["reconstruction.json"]] {
        targets.extend(in_folder(&Vec::from_iter(names.iter().map(|name| sample(name))), &[], cameras));
    }
    let control = |path: &Path| read_control(&[path.into()], None, &photos()).map(drop).map_err(text);
    for name in ["gcp_list.txt", "points.csv", "bars.csv", "markers.xml"] {
        targets.extend(in_folder(&[sample(name)], &[], control));
    }
    targets.extend(in_folder(&[sample("Timestamp.MRK")], &[], |path| read_mrk(path).map(drop).map_err(text)));
    for name in ["outline.kml", "outline.kmz", "outline.geojson", "outline.csv"] {
        targets.extend(in_folder(&[sample(name)], &[], |path| read_outline(path).map(drop).map_err(text)));
    }
    let tie_points = |path: &Path| read_tie_points(path.parent().unwrap(), 2).map(drop).map_err(text);
    targets.extend(in_folder(&[sample("points3D.txt")], &[], tie_points));
    targets
}

fn coordinate_systems() -> Vec<Target> {
    let read = |bytes: &[u8]| {
        let crs: Crs = String::from_utf8_lossy(bytes).parse().map_err(text)?;
        let place = crs.to_geodetic(&[500_000.0, 540_000.0, 300.0].into()).map_err(text)?;
        crs.coordinates_of(&place).and(Crs::utm_at(&place).coordinates_of(&place)).map(drop).map_err(text)
    };
    let systems = [
        "EPSG:25833+7837",
        "WGS84 UTM 33N",
        "+proj=utm +zone=33 +south +datum=WGS84 +units=m +no_defs",
        "+proj=lcc +lat_1=49 +lat_2=44d30'N +lat_0=46.5 +lon_0=3 +x_0=7e5 +a=6378137 +rf=298.3 +to_meter=0.3048",
        "+proj=tmerc +lon_0=9 +k=0.9996 +x_0=500000 +ellps=bessel +towgs84=598,73,418,0.2,0.04,-2.4,6.7 +axis=enu",
    ];
    (1..).zip(systems).map(|(number, system)| target(&format!("crs-{number}"), system, read)).collect()
}

/// Every length and size on the command line is read by these two.
fn quantities() -> Vec<Target> {
    let size = |bytes: &[u8]| {
        let value = quantity(&String::from_utf8_lossy(bytes), &LENGTHS_MM, "2m")?;
        assert!(value >= 0.0, "{value}");
        Ok(())
    };
    let length = |bytes: &[u8]| {
        let width_mm = crack_width_mm(&String::from_utf8_lossy(bytes))?;
        assert!((0.005..=200.0).contains(&width_mm), "{width_mm}");
        Ok(())
    };
    vec![target("quantity", "2,5 µm", size), target("length", "0.25MM", length)]
}

fn decode(bytes: &[u8]) -> Outcome {
    let header = Header::read(Cursor::new(bytes)).map_err(text)?;
    // The pipeline budgets memory by the header, so a large picture may take its size.
    if header.width * header.height > 1 << 20 {
        return Err("large".into());
    }
    let photo = Photo::decode(bytes).map_err(text)?;
    photo.metadata.focal([4000, 3000]);
    photo.upright();
    decode_labels(bytes).map(drop).map_err(text)
}

fn pictures() -> Vec<Target> {
    let image = || Rgb::from_fn(24, 16, |x, y| [10 * x as u8, 15 * y as u8, 200]);
    let tagged = move |exif: Option<&[u8]>, xmp: Option<&[u8]>| {
        let xmp = xmp.map(|xmp| String::from_utf8_lossy(&xmp[..xmp.len().min(20_000)]));
        encode_jpeg(
            &image(),
            80,
            JpegTags { exif: exif.map(|exif| &exif[..exif.len().min(60_000)]), xmp: xmp.as_deref() },
        )
    };
    let [exif, xmp, tiff] = ["exif.bin", "dji.xmp", "photo.tif"].map(|name| sample(name).1);
    vec![
        target("photo.jpg", tagged(None, None), decode),
        target("photo.png", encode_png(&Grey::from_fn(24, 16, |x, y| 255 * u8::from(x == y))), decode),
        Target { more_bytes: TIFF_BYTES, ..target("photo.tif", tiff, decode) },
        target("exif.bin", exif, move |exif| decode(&tagged(Some(exif), None))),
        target("dji.xmp", xmp, move |xmp| decode(&tagged(None, Some(xmp)))),
    ]
}

/// As a GLB, whose texture cannot be decoded.
pub fn rectangle(vertices: [[f32; 3]; 4]) -> Vec<u8> {
    let mesh = Mesh { vertices: vertices.into(), triangles: vec![[0, 1, 2], [0, 2, 3]] };
    let texture =
        Texture { pages: vec![vec![0; 8].into()], patches: vec![Patch { page: 0, corners: [[0, 0]; 3] }; 2] };
    glb(&mesh, &texture, &[])
}

fn meshes() -> Vec<Target> {
    let read = |bytes: &[u8]| {
        let _ = textured_glb(bytes);
        ForeignMesh::read(bytes).map(|mesh| drop(mesh.placed(|point| *point))).map_err(text)
    };
    let whole = rectangle([[0.0; 3], [2.0, 0.0, 0.0], [2.0, 1.0, 0.0], [0.0, 1.0, 0.0]]);
    let (json, rest) = whole[20..].split_at(u32::from_le_bytes(whole[12..16].try_into().unwrap()) as usize);
    let (start, rest) = (whole[..12].to_vec(), rest.to_vec());
    let ply = String::from_utf8(sample("mesh.ply").1).unwrap();
    let header =
        ply[..ply.find("end_header").unwrap()].replace("ascii", "binary_little_endian") + "end_header\n";
    let face = [&[4][..], [0, 1, 2, 3].map(i32::to_le_bytes).as_flattened()].concat();
    vec![
        target("mesh.obj", sample("mesh.obj").1, read),
        target("binary.ply", [header.as_bytes(), &[0; 4 * 17], &face].concat(), read),
        target("mesh.ply", ply, read),
        target("mesh.glb", &whole[..], read),
        target("glb.json", json, move |json| {
            read(&[&start[..], &(json.len() as u32).to_le_bytes(), b"JSON", json, &rest].concat())
        }),
    ]
}

fn weights() -> Vec<Target> {
    let (length, rest) = hairline_net::BUILT_IN[1].1.split_first_chunk().unwrap();
    let (header, values) = rest.split_at(u64::from_le_bytes(*length) as usize);
    let read = move |header: &[u8]| {
        let network =
            Network::read(&[&(header.len() as u64).to_le_bytes(), header, values].concat()).map_err(text)?;
        Executor::new(&network, Precision::Int8, Isa::best())
            .logits(&Rgb::filled(8, 8, [99; 3]), |logit| logit);
        Ok(())
    };
    let whole: serde_json::Value = serde_json::from_slice(header).unwrap();
    let of_key = |(key, sample): (&'static str, &str)| {
        let whole = whole.clone();
        let read = move |value: &[u8]| {
            let mut whole = whole.clone();
            whole["__metadata__"][key] = String::from_utf8_lossy(value).into();
            read(whole.to_string().as_bytes())
        };
        Target { cost: 8, ..target(&format!("weights-{key}"), sample, read) }
    };
    let ranges = whole["__metadata__"]["activation_ranges"].as_str().unwrap();
    let entries = [("activation_ranges", ranges), ("tile", "256"), ("network", "lean-small")].map(of_key);
    entries.into_iter().chain([Target { cost: 2, ..target("weights.json", header, read) }]).collect()
}

fn labels() -> Vec<Target> {
    fn read(first: &Path) -> Outcome {
        let folder = first.parent().unwrap();
        let (data, results) =
            (DataSet::open(folder, &ReadOptions::default()).map_err(text)?, folder.join("results.json"));
        let results = results.exists().then(|| Results::read(&results, &data)).transpose().map_err(text)?;
        for item in &data.items {
            let truth = item.truth([40, 20])?;
            if let Some(results) = &results {
                Scores::new(&results.prediction(item, [40, 20], 0.25)?, &truth).figures();
            }
        }
        Ok(())
    }
    let folders =
        [&["labelme.json"][..], &["coco.json", "results.json"], &["a.txt", "data.yaml", "split.tsv"]];
    let of_folder = |names: &[&str]| {
        in_folder(&Vec::from_iter(names.iter().map(|name| sample(name))), &["images/a.png"], read)
    };
    folders
        .into_iter()
        .flat_map(of_folder)
        .chain(in_folder(&[sample("mix.json")], &["set/images/a.png"], read))
        .collect()
}

fn grading() -> Vec<Target> {
    let project = |bytes: &[u8]| Project::parse(&String::from_utf8_lossy(bytes)).map(drop);
    let rules = |bytes: &[u8]| RuleSet::parse(&String::from_utf8_lossy(bytes)).map(drop);
    let standards = hairline_grade::BUILT_IN
        .iter()
        .map(|(name, file)| Target { cost: 3, ..target(&format!("{name}.toml"), *file, rules) });
    standards.chain([target("project.toml", sample("project.toml").1, project)]).collect()
}

fn review() -> Vec<Target> {
    static MEASURED: LazyLock<Inspection> =
        LazyLock::new(|| serde_json::from_slice(&sample("inspection.json").1).unwrap());
    static BRIEF: LazyLock<Brief> = LazyLock::new(|| {
        let options = BriefOptions { standard: Some("aashto-rc".into()), ..Default::default() };
        Brief::load(&options, &mut |_| Err("no files".into())).unwrap()
    });
    fn shown(log: &Log) -> Inspection {
        let scales = [("a.png".into(), PhotoScale::from_bar(20.0, 100.0).unwrap().0)].into();
        let (measured, brief, scales) = (&*MEASURED, &*BRIEF, &scales);
        let bench = Bench {
            measured,
            models: &[],
            scales,
            brief,
            edits_placed: 0,
            trace: &|_, _| Err("no photo".into()),
        };
        replay(log, &bench).inspection
    }
    /// The log that the page's requests leave.
    fn logged(requests: &[u8]) -> Result<Vec<u8>, String> {
        let (mut log, mut file) = (Log::default(), Vec::new());
        for line in requests.trim_ascii().split(|&byte| byte == b'\n').take(20) {
            let request: Request = serde_json::from_slice(line).map_err(text)?;
            let (longer, bytes) = log.with(request.edit("2024-05-31".into(), &log, &shown(&log), &[])?);
            file.extend(bytes);
            log = longer;
        }
        Ok(file)
    }
    let requests = sample("requests.jsonl").1;
    let read_log = |bytes: &[u8]| serde_json::to_vec(&shown(&Log::parse(bytes))).map(drop).map_err(text);
    let log = target("edits.jsonl", logged(&requests).unwrap(), read_log);
    vec![
        log,
        Target { cost: 3, ..target("requests.jsonl", requests, move |bytes| read_log(&logged(bytes)?)) },
    ]
}

pub fn all() -> Vec<Target> {
    [
        exchange(),
        coordinate_systems(),
        quantities(),
        pictures(),
        meshes(),
        weights(),
        labels(),
        grading(),
        review(),
        stored::targets(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

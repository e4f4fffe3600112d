//! A scratch folder in which the binary runs.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use hairline_photo::{Grey, decode_labels, encode_png};
use hairline_survey::{Crack, Inspection, PhotoRecord, Sighting, WarningKind};
use tempfile::TempDir;

pub struct Folder(PathBuf, Option<TempDir>);

impl Folder {
    pub fn new() -> Folder {
        let scratch = TempDir::new().unwrap();
        Folder(scratch.path().into(), Some(scratch))
    }

    /// Under `target/tmp`, where a benchmark's files stay to be looked at.
    pub fn kept(name: &str) -> Folder {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::create_dir_all(&path).unwrap();
        Folder(path, None)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn mask(&self, name: &str) -> Grey {
        decode_labels(&self.read(name)).unwrap()
    }

    /// Writes `photos/NAME` and its mask in `masks`.
    pub fn add_masked(&self, name: &str, photo: impl AsRef<[u8]>, mask: &Grey) {
        self.write(&format!("photos/{name}"), photo);
        self.write(&format!("masks/{}.png", name.rsplit_once('.').unwrap().0), encode_png(mask));
    }

    /// `arguments` are split at blanks.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hairline"));
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command
    }

    /// What a run that must succeed wrote to stdout and stderr.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> (String, String) {
        self.run_on(arguments, &[])
    }

    /// `paths` come last, and may hold blanks.
    #[track_caller]
    pub fn run_on(&self, arguments: &str, paths: &[&str]) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(arguments).args(paths).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "hairline {arguments}: {stderr}");
        (stdout, stderr)
    }

    /// The run must fail, and say `why`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, why: &str) {
        let output = self.command(arguments).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && stderr.contains(why), "hairline {arguments}: {stderr}");
    }

    /// Inspects each of `photos` on its own, into `out`.
    #[track_caller]
    pub fn inspect(&self, flags: &str) -> Results {
        self.results(&format!("inspect photos --no-3d -o out {flags}"))
    }

    /// Of a run that writes `out/inspection.json`.
    #[track_caller]
    pub fn results(&self, arguments: &str) -> Results {
        let (stdout, stderr) = self.run(arguments);
        Results {
            inspection: serde_json::from_slice(&self.read("out/inspection.json")).unwrap(),
            stdout,
            stderr,
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.1.iter_mut().for_each(|scratch| scratch.disable_cleanup(true));
            println!("the files are kept in {}", self.0.display());
        }
    }
}

pub struct Results {
    pub inspection: Inspection,
    pub stdout: String,
    pub stderr: String,
}

impl Results {
    #[track_caller]
    pub fn photo(&self, name: &str) -> &PhotoRecord {
        self.inspection.photos.iter().find(|photo| photo.file == name).expect(name)
    }

    #[track_caller]
    pub fn warnings(&self, name: &str) -> Vec<WarningKind> {
        self.photo(name).warnings.iter().map(|warning| warning.kind).collect()
    }

    /// The confirmed cracks of a photo.
    pub fn cracks(&self, name: &str) -> Vec<&Crack> {
        self.inspection.cracks.iter().flatten().filter(|crack| crack.sightings[0].photo == name).collect()
    }

    /// The photo must have exactly one.
    #[track_caller]
    pub fn crack(&self, name: &str) -> &Crack {
        let cracks = self.cracks(name);
        assert_eq!(cracks.len(), 1, "cracks in {name}; {}", self.stderr);
        cracks[0]
    }

    #[track_caller]
    pub fn seen(&self, name: &str) -> &Sighting {
        &self.crack(name).sightings[0]
    }
}

#[track_caller]
pub fn assert_near(what: &str, found: impl Into<Option<f64>>, expected: f64, tolerance: f64) {
    let found = found.into().unwrap_or(f64::NAN);
    assert!((found - expected).abs() <= tolerance, "{what}: {found}, not {expected} ± {tolerance}");
}

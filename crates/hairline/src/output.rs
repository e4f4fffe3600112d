//! The output folder: ours alone, used by one run at a time, and written atomically.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result, bail};
use hairline_report::ASSETS;
use hairline_survey::Inspection;
use tempfile::{NamedTempFile, TempPath};
use walkdir::WalkDir;

use crate::cache::Cache;
use crate::stored::{INSPECTION, read_inspection};

/// Marks a folder that we made, and is the lock.
pub(crate) const MARKER: &str = ".hairline";
pub(crate) const CACHE: &str = ".cache";
/// The start of a temporary file's name, and how many random characters follow.
const TEMPORARY: (&str, usize) = (".writing", 6);

pub(crate) struct Output {
    pub root: PathBuf,
    pub cache: Cache,
    /// What waits for `commit`, while results are held back.
    held: Mutex<Option<Vec<Step>>>,
    _lock: File,
}

enum Step {
    Replace(TempPath, PathBuf),
    Remove(PathBuf),
}

/// Results that are written, but not in place yet. Dropping it discards them.
#[must_use]
pub(crate) struct Held<'a>(&'a Output);

impl Output {
    /// Refuses a folder that holds anything but our own results.
    pub fn open(root: &Path) -> Result<Output> {
        let (output, is_alone) = Output::locked(root, File::try_lock)?;
        if is_alone {
            remove_leftovers(root);
        }
        Ok(output)
    }

    /// For runs that only add to the cache and the pictures. Any number of those may work together.
    pub fn open_shared(root: &Path) -> Result<Output> {
        Ok(Output::locked(root, File::try_lock_shared)?.0)
    }

    fn locked(root: &Path, lock: fn(&File) -> Result<(), TryLockError>) -> Result<(Output, bool)> {
        let (marker, shown) = (root.join(MARKER), root.display());
        fs::create_dir_all(root).with_context(|| format!("cannot make the folder {shown}"))?;
        // In this order, since another run that starts now makes the marker before anything else.
        if fs::read_dir(root)?.next().is_some() && !marker.exists() {
            bail!("{shown} is not empty and hairline did not make it; choose a new or empty folder");
        }
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(marker)
            .with_context(|| format!("cannot write in {shown}"))?;
        // Some network file systems have no locks; atomic writes still keep every file whole there.
        let locked = lock(&file);
        if let Err(TryLockError::WouldBlock) = locked {
            bail!("another hairline is working in {shown}; wait for it or choose another folder");
        }
        let cache = Cache::new(root.join(CACHE));
        Ok((Output { root: root.into(), cache, held: Mutex::default(), _lock: file }, locked.is_ok()))
    }

    /// From here to the commit no result changes, so a run that fails or is killed leaves the last ones as a set.
    pub fn hold(&self) -> Held<'_> {
        *self.steps() = Some(Vec::new());
        Held(self)
    }

    fn steps(&self) -> MutexGuard<'_, Option<Vec<Step>>> {
        self.held.lock().expect("nothing panics under the lock")
    }

    fn take_or_hold(&self, step: Step) -> Result<()> {
        let mut steps = self.steps();
        let Some(steps) = steps.as_mut() else { return step.take(&self.root) };
        steps.push(step);
        Ok(())
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
        // These are named by their content, so they replace nothing, and a lost one is made again.
        if path.as_ref().starts_with(ASSETS) {
            return write_atomically(&self.root.join(path), bytes);
        }
        self.write_with(path, |mut file| Ok(file.write_all(bytes)?))
    }

    /// For a file that is too large to build in memory first.
    pub fn write_with(&self, path: impl AsRef<Path>, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
        let path = self.root.join(path);
        let file = written_beside(&path, fill)?;
        // Otherwise a power cut could leave an empty file in place of the last good one.
        file.as_file().sync_data().with_context(|| cannot_write(&path))?;
        self.take_or_hold(Step::Replace(file.into_temp_path(), path))
    }

    /// For a file of an earlier run, if it is there.
    pub fn remove(&self, path: impl AsRef<Path>) {
        let _ = self.take_or_hold(Step::Remove(self.root.join(path)));
    }

    /// The last run's results. One that cannot be read is not overwritten, since its ids would be lost.
    pub fn earlier_inspection(&self) -> Result<Option<Inspection>> {
        read_inspection(&self.root.join(INSPECTION)).context(
            "cannot go on from the last run; choose another folder, or remove the file to start the ids anew",
        )
    }

    pub fn write_inspection(&self, inspection: &Inspection) -> Result<()> {
        self.write(INSPECTION, &serde_json::to_vec(inspection)?)
    }

    /// Removes the files of a subfolder that are named by a hash and are not in `keep`.
    pub fn remove_stale(&self, folder: &str, keep: &HashSet<String>) {
        for entry in fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.bytes().take_while(u8::is_ascii_hexdigit).count() == 32
                && !keep.contains(&format!("{folder}/{name}"))
            {
                self.remove(Path::new(folder).join(name));
            }
        }
    }
}

impl Held<'_> {
    /// Only renames and removes, which take no time and no space.
    pub fn commit(self) -> Result<()> {
        let steps = self.0.steps().take();
        steps.into_iter().flatten().try_for_each(|step| step.take(&self.0.root))
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        *self.0.steps() = None;
    }
}

impl Step {
    fn take(self, root: &Path) -> Result<()> {
        match self {
            Step::Replace(file, path) => file.persist(&path).with_context(|| cannot_write(&path)),
            // A leftover file does no harm, and a folder goes only if it is empty.
            Step::Remove(path) => {
                if let (Ok(()), Some(folder)) =
                    (fs::remove_file(&path), path.parent().filter(|&folder| folder != root))
                {
                    let _ = fs::remove_dir(folder);
                }
                Ok(())
            }
        }
    }
}

/// The temporary files of a run that was killed.
fn remove_leftovers(root: &Path) {
    for entry in WalkDir::new(root).into_iter().flatten() {
        let rest = entry.file_name().to_str().and_then(|name| name.strip_prefix(TEMPORARY.0));
        if rest.is_some_and(|rest| rest.len() == TEMPORARY.1) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn written_beside(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<NamedTempFile> {
    let write = || -> Result<_> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // Unlike the usual temporary file, this one gets the user's ordinary permissions.
        let mut builder = tempfile::Builder::new();
        let file = builder
            .prefix(TEMPORARY.0)
            .rand_bytes(TEMPORARY.1)
            .make_in(folder, |path| File::create_new(path))?;
        fill(file.as_file())?;
        Ok(file)
    };
    write().with_context(|| cannot_write(path))
}

/// A reader sees the old file or the new one, never a part.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let file = written_beside(path, |mut file| Ok(file.write_all(bytes)?))?;
    file.into_temp_path().persist(path).with_context(|| cannot_write(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn held_results_appear_together_or_not_at_all() {
        let folder = tempfile::tempdir().unwrap();
        let output = Output::open(folder.path()).unwrap();
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap_or_default();
        ["a", "b"].into_iter().for_each(|name| output.write(name, b"old").unwrap());
        for commits in [false, true] {
            let held = output.hold();
            output.write("a", b"new").unwrap();
            output.remove("b");
            assert_eq!(["a", "b"].map(read), ["old", "old"]);
            if commits {
                held.commit().unwrap();
            }
        }
        assert_eq!(["a", "b"].map(read), ["new", ""]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}

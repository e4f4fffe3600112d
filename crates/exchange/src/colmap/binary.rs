//! `cameras.bin` and `images.bin`, which are little-endian.

use std::path::Path;

use super::{MODELS, Reading, unsupported};
use crate::text::{MAX_MODEL_MIB, read_bytes};
use crate::{ImportedModel, ReadError};

const CUT_SHORT: &str = "it ends too early";
/// Two coordinates and a point's id.
const BYTES_PER_FEATURE: u64 = 24;

pub(super) fn read(folder: &Path) -> Result<ImportedModel, ReadError> {
    let mut reading = Reading::default();
    for (name, read_record) in
        [("cameras.bin", camera as fn(&mut Reading, &mut &[u8]) -> _), ("images.bin", image)]
    {
        let file = folder.join(name);
        let bytes = read_bytes(&file, MAX_MODEL_MIB)?;
        let mut rest = &bytes[..];
        let records = take(&mut rest)
            .map(u64::from_le_bytes)
            .and_then(|count| (0..count).try_for_each(|_| read_record(&mut reading, &mut rest)));
        records.map_err(|cause| ReadError::new(&file, None, cause))?;
    }
    Ok(reading.model)
}

fn take<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], String> {
    let (bytes, after) = rest.split_first_chunk().ok_or(CUT_SHORT)?;
    *rest = after;
    Ok(*bytes)
}

fn camera(reading: &mut Reading, rest: &mut &[u8]) -> Result<(), String> {
    let [id, model] = [take(rest)?, take(rest)?].map(u32::from_le_bytes);
    let size = [take(rest)?, take(rest)?].map(|bytes| u32::try_from(u64::from_le_bytes(bytes)).unwrap_or(0));
    let &(_, _, count) = MODELS.iter().find(|known| known.0 == model).ok_or_else(|| unsupported(model))?;
    let parameters: Vec<f64> =
        (0..count).map(|_| take(rest).map(f64::from_le_bytes)).collect::<Result<_, _>>()?;
    reading.add_camera(id, model, size, &parameters)
}

fn image(reading: &mut Reading, rest: &mut &[u8]) -> Result<(), String> {
    take::<4>(rest)?;
    let mut pose = [0.0; 7];
    for value in &mut pose {
        *value = f64::from_le_bytes(take(rest)?);
    }
    let camera = u32::from_le_bytes(take(rest)?);
    let name = std::ffi::CStr::from_bytes_until_nul(rest).map_err(|_| CUT_SHORT)?;
    *rest = &rest[name.count_bytes() + 1..];
    let features = u64::from_le_bytes(take(rest)?).saturating_mul(BYTES_PER_FEATURE);
    *rest = usize::try_from(features).ok().and_then(|bytes| rest.get(bytes..)).ok_or(CUT_SHORT)?;
    reading.add_image(&name.to_string_lossy(), camera, pose)
}

//! The weights that a user names: built-in ones, or a file.

use std::borrow::Cow;
use std::path::Path;

use crate::{Architecture, BUILT_IN};

const MOST_BYTES: u64 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error(
        "there is no such file, and only lean-base and lean-small are built in; `hairline-train fit` makes \
         weights for the other networks"
    )]
    NotBuiltIn,
    #[error("it is over the limit of 1 GiB")]
    TooLarge,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub fn built_in_weights(name: &Path) -> Option<&'static [u8]> {
    BUILT_IN.iter().find(|(own, _)| name.as_os_str() == *own).map(|&(_, bytes)| bytes)
}

/// For [`Network::read`](crate::Network::read): the built-in weights of this name, or else the file.
pub fn weights_bytes(path: &Path) -> Result<Cow<'static, [u8]>, SourceError> {
    match built_in_weights(path) {
        Some(bytes) => Ok(bytes.into()),
        None if !path.exists() && path.to_string_lossy().parse::<Architecture>().is_ok() => {
            Err(SourceError::NotBuiltIn)
        }
        None if path.metadata()?.len() > MOST_BYTES => Err(SourceError::TooLarge),
        None => Ok(std::fs::read(path)?.into()),
    }
}

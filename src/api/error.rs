//! The error that other programs see.

use std::fmt;

/// Why something could not be done. It shows the file and line where there is one, the cause, and a remedy.
///
/// ```
/// let error = tagcast::Surrogate::open("particlenet-tpo").unwrap_err();
/// assert!(error.to_string().contains("particlenet-top"));
/// ```
pub struct Error(crate::base::error::Error);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

/// As `Display`, since this is what a `main` that returns an error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

pub(super) fn public<T>(work: impl FnOnce() -> crate::base::error::Result<T>) -> Result<T, Error> {
    work().map_err(Error)
}

//! The one error type: a cause, the place that it concerns, and a remedy.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::text::{nearest, printable, shorten};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A file, and if known a line of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    pub file: Arc<str>,
    /// From 1; 0 stands for the whole file.
    pub line: u64,
    pub excerpt: Option<Arc<str>>,
}

impl Place {
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self { file: path.as_ref().to_string_lossy().into(), ..Self::default() }
    }

    pub fn at_line(&self, line: u64) -> Self {
        Self { file: self.file.clone(), line, excerpt: None }
    }

    pub fn showing(mut self, text: &str) -> Self {
        self.excerpt = Some(shorten(text.trim_end(), 160).into());
        self
    }

    pub fn error(&self, message: impl fmt::Display) -> Error {
        Error::new(message).at(self)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            0 => write!(f, "{}", self.file),
            line => write!(f, "{}, line {line}", self.file),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Error(Box<Detail>);

#[derive(Clone, Debug)]
struct Detail {
    message: String,
    place: Option<Place>,
    help: Option<String>,
    is_absence: bool,
}

impl Error {
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Detail { message: message.to_string(), place: None, help: None, is_absence: false }))
    }

    /// A name that is not among `known`, with the nearest one as the remedy.
    pub fn unknown<S: AsRef<str>>(kind: &str, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        let error = Self::new(format!("unknown {kind} `{}`", shorten(name, 80)));
        match nearest(name, &known) {
            Some(near) => error.help(format!("did you mean `{near}`?")),
            None if known.is_empty() => error.help(format!("no {kind} is defined here")),
            None => error.help(format!("choose from: {}", shorten(&known.join(", "), 400))),
        }
    }

    pub fn io(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Place::file(path).error(format!("cannot {action} it: {cause}"))
    }

    /// The first place given wins, because it is the most precise.
    pub fn at(mut self, place: &Place) -> Self {
        if !place.file.is_empty() {
            self.0.place.get_or_insert_with(|| place.clone());
        }
        self
    }

    pub fn help(mut self, remedy: impl fmt::Display) -> Self {
        self.0.help = Some(remedy.to_string());
        self
    }

    pub fn during(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Marks it as being about a file that is not distributed with tagcast, and that the user has not fetched.
    pub fn absence(mut self) -> Self {
        self.0.is_absence = true;
        self
    }

    pub fn is_absence(&self) -> bool {
        self.0.is_absence
    }

    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// Without its place, which may name a private path.
    pub fn cause(&self) -> &str {
        &self.0.message
    }

    /// The error as one line, for tables and warnings.
    pub fn brief(&self) -> String {
        let place = self.0.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
        let help = self.0.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        printable(&format!("{place}{}{help}", self.0.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(place) = &self.0.place {
            write!(f, "{}: ", printable(&place.to_string()))?;
        }
        write!(f, "{}", printable(&self.0.message))?;
        if let Some(Place { line, excerpt: Some(excerpt), .. }) = &self.0.place {
            write!(f, "\n{line:>6} | {}", printable(excerpt))?;
        }
        if let Some(help) = &self.0.help {
            write!(f, "\n  help: {}", printable(help))?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// Builds an [`Error`] from a format string, with an optional `; help` after it.
macro_rules! error {
    ($message:literal $(, $argument:expr)* ; $($help:tt)+) => {
        $crate::base::error::Error::new(format!($message $(, $argument)*)).help(format!($($help)+))
    };
    ($message:literal $(, $argument:expr)* $(,)?) => {
        $crate::base::error::Error::new(format!($message $(, $argument)*))
    };
}

/// Returns an [`error!`], optionally `at` a place.
macro_rules! bail {
    (at $place:expr, $($rest:tt)+) => { return Err($crate::base::error::error!($($rest)+).at(&$place)) };
    ($($rest:tt)+) => { return Err($crate::base::error::error!($($rest)+)) };
}

pub(crate) use {bail, error};

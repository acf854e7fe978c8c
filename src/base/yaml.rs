//! Typed YAML whose values remember their file and line.

use std::borrow::Borrow;
#[cfg(test)]
use std::borrow::Cow;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::io::Read;
use std::ops::Deref;
use std::path::Path;

#[cfg(test)]
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_saphyr::granit_parser::Parser;
use serde_saphyr::{Error as YamlError, NonFiniteFloatPolicy, Spanned, UserMessageFormatter};

use super::error::{Error, Place, Result, bail, error};
use super::text::shorten;
use super::{files, limits};

thread_local! {
    /// The lines of the file being parsed. Serde has no other way to hand context to a value.
    static LINES: RefCell<Vec<Place>> = const { RefCell::new(Vec::new()) };
}

/// A value and where it was written. The place takes no part in comparing or serialising.
#[derive(Clone, Debug, Default)]
pub(crate) struct Located<T> {
    pub value: T,
    pub place: Place,
}

impl<T> From<T> for Located<T> {
    fn from(value: T) -> Self {
        Self { value, place: Place::default() }
    }
}

impl<T> Deref for Located<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for Located<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Located<T> {}

impl<T: Hash> Hash for Located<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}

impl Borrow<str> for Located<String> {
    fn borrow(&self) -> &str {
        &self.value
    }
}

impl AsRef<str> for Located<String> {
    fn as_ref(&self) -> &str {
        &self.value
    }
}

impl std::fmt::Display for Located<String> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.value)
    }
}

impl<T: Serialize> Serialize for Located<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        if LINES.with_borrow(Vec::is_empty) {
            return T::deserialize(deserializer).map(Self::from);
        }
        let Spanned { value, defined, .. } = Spanned::deserialize(deserializer)?;
        Ok(Self { value, place: LINES.with_borrow(|lines| line(lines, defined.line())) })
    }
}

#[cfg(test)]
impl<T: JsonSchema> JsonSchema for Located<T> {
    fn inline_schema() -> bool {
        true
    }
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }
    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

pub(crate) type Text = Located<String>;

pub(crate) type Named<T> = indexmap::IndexMap<Text, T>;

fn line(lines: &[Place], number: u64) -> Place {
    lines.get(number as usize).cloned().unwrap_or_else(|| lines[0].at_line(number))
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark, with plain line ends, and plain spaces for the
/// non-breaking ones that come with text copied from a paper.
pub(crate) fn read_text(reader: impl Read, path: &Path) -> Result<String> {
    let bytes =
        files::read_limited(encoding_rs_io::DecodeReaderBytes::new(reader), path, limits::YAML_BYTES)?;
    let text = String::from_utf8(bytes).map_err(|cause| {
        let before = &cause.as_bytes()[..cause.utf8_error().valid_up_to()];
        let place = Place::file(path).at_line(1 + memchr::memchr_iter(b'\n', before).count() as u64);
        error!("this is not UTF-8 text"; "a YAML file belongs here, so check the order of the arguments; if it is one, save it as UTF-8")
            .at(&place)
    })?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "))
}

/// Reads and [`parse`]s a file.
pub(crate) fn read<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<T> {
    parse(&read_text(files::open(path)?, path)?, path, newest)
}

/// Parses a document that starts with `format: N`, for an N up to `newest`.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, path: &Path, newest: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: Option<Located<u32>>,
    }
    // The version comes first, or a newer file would be blamed for its new keys.
    let format = deserialize::<Versioned>(text, path)?.format;
    if let Some(format) = format.as_ref().filter(|format| !(1..=newest).contains(&format.value)) {
        bail!(at format.place, "this is format {}, and this tagcast reads formats up to {newest}",
            format.value;
            "upgrade tagcast, or correct the number");
    }
    deserialize(text, path)
}

fn deserialize<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    let file = Place::file(path);
    if text.lines().count() > limits::YAML_NODES {
        bail!(at file, "more lines than the limit of {}", limits::YAML_NODES);
    }
    let numbered = text.lines().zip(1..).map(|(content, number)| file.at_line(number).showing(content));
    LINES.set(std::iter::once(file.clone()).chain(numbered).collect());
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: limits::YAML_DEPTH,
            max_nodes: limits::YAML_NODES,
            max_total_scalar_bytes: 2 * limits::YAML_BYTES,
        },
        strict_booleans: true,
        with_snippet: false,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
    };
    let parsed = serde_saphyr::from_str_with_options(text, options);
    let lines = LINES.take();
    // A document past its limits is not gone through again.
    if !parsed.as_ref().is_err_and(|cause| matches!(cause.original_error(), YamlError::Budget { .. })) {
        refuse_tags(text, &lines)?;
    }
    parsed.map_err(|cause| explain(&cause, &lines))
}

/// YAML takes a leading `!` for a tag and drops it, which would turn a veto into its opposite.
/// YAML's own tags, such as `!!str`, are harmless.
fn refuse_tags(text: &str, lines: &[Place]) -> Result<()> {
    for (event, span) in Parser::new_from_str(text).map_while(|parsed| parsed.ok()) {
        if let Some(tag) = event.tag()
            && tag.original_handle() != "!!"
        {
            bail!(at line(lines, span.start.line() as u64),
                "YAML reads the `{}` before this value as a tag, and would drop it", shorten(&tag.original(), 40);
                "write `not` to negate a condition, and put quotes around text that starts with `!`");
        }
    }
    Ok(())
}

fn explain(cause: &YamlError, lines: &[Place]) -> Error {
    let place = line(lines, cause.location().map_or(0, |location| location.line()));
    let error = match cause.original_error() {
        YamlError::SerdeUnknownField { field, expected, .. } => Error::unknown("key", field, expected),
        YamlError::SerdeUnknownVariant { variant, expected, .. } => {
            Error::unknown("value", variant, expected)
        }
        YamlError::SerdeMissingField { field: "format", .. } => {
            error!("the key `format` is missing"; "start the file with `format: 1`")
        }
        YamlError::SerdeMissingField { field, .. } => {
            error!("the key `{field}` is missing"; "add it to this block")
        }
        YamlError::Budget { breach, .. } => error!("the YAML is past a limit: {breach:?}";
            "stay within {} levels and {} values, with aliases expanded", limits::YAML_DEPTH, limits::YAML_NODES),
        other => {
            let indented_by_tab = |place: &&Place| {
                let text = place.excerpt.as_deref().unwrap_or_default();
                place.line > 0 && text.chars().take_while(|c| c.is_whitespace()).any(|c| c == '\t')
            };
            if let Some(tabbed) = lines.iter().take(place.line as usize + 2).find(indented_by_tab) {
                return error!("this line is indented with a tab, which YAML forbids"; "indent with spaces")
                    .at(tabbed);
            }
            let message = other.render_with_formatter(&UserMessageFormatter);
            let message = message.lines().next().unwrap_or_default();
            let error = Error::new(message.rsplit_once(" at line ").map_or(message, |(start, _)| start));
            let text = place.excerpt.as_deref().unwrap_or_default();
            let has_leading_mark = text.contains(": !") || text.contains("- !");
            match other {
                YamlError::ExternalMessage { .. } if message.contains("tag") || has_leading_mark => error.help(
                    "YAML reads a leading `!` as a tag: write `not` to negate a condition, or quote the text",
                ),
                YamlError::ExternalMessage { .. } => error.help(
                    "check the indentation, and put quotes around text that holds `: ` or ` #`, \
                        or that holds brackets or commas inside `{…}`",
                ),
                _ if message.starts_with("invalid") && message.contains("%\"") => error.help(
                    "this takes a plain number; a background's relative error is its `normalisation_error`",
                ),
                _ if message.starts_with("null is not") => error.help("give this key a value, or remove it"),
                _ if message.contains("expected sequence") => {
                    error.help("this takes a list: start each entry with `- `, or write [a, b]")
                }
                _ if message.starts_with("invalid") => {
                    error.help("write a plain number or value here, without quotes")
                }
                _ => error,
            }
        }
    };
    error.at(&place)
}

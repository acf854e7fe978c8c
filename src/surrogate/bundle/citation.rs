//! Who made a bundle, and its `CITATION.cff`.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::error::{Result, bail};
use crate::base::files;
use crate::base::shorthand::Either;
use crate::base::yaml::{Located, Text};

pub(crate) const FILE_NAME: &str = "CITATION.cff";
/// The format takes only SPDX identifiers. These are the usual ones.
const LICENCES: [&str; 7] =
    ["CC0-1.0", "CC-BY-4.0", "CC-BY-SA-4.0", "MIT", "Apache-2.0", "BSD-3-Clause", "GPL-3.0-or-later"];

/// The name of a collaboration, or a person.
pub(crate) type Author = Located<Either<String, Person>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Person {
    pub given: String,
    pub family: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub affiliation: Option<String>,
    /// Such as 0000-0000-0000-0000.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub orcid: Option<String>,
}

/// What is cited.
pub(crate) struct Work<'a> {
    pub title: &'a str,
    pub version: &'a str,
    pub description: &'a str,
    pub authors: &'a [Author],
    pub doi: Option<&'a Text>,
    /// What else to cite.
    pub citation: &'a str,
    pub licence: &'a str,
    pub digest: &'a str,
}

/// Without the address of its resolver.
pub(crate) fn bare_doi(doi: &str) -> &str {
    doi.find("10.").map_or(doi, |start| &doi[start..]).trim()
}

fn bare_orcid(orcid: &str) -> &str {
    orcid.rsplit('/').next().unwrap_or(orcid).trim()
}

pub(crate) fn check(authors: &[Author], doi: Option<&Text>) -> Result<()> {
    if let Some(doi) = doi.filter(|doi| !bare_doi(doi).starts_with("10.") || !bare_doi(doi).contains('/')) {
        bail!(at doi.place, "`{doi}` is no DOI"; "write it as 10.PREFIX/SUFFIX");
    }
    for author in authors {
        if let Either::Long(Person { orcid: Some(orcid), .. }) = &author.value
            && !bare_orcid(orcid).split('-').map(str::len).eq([4; 4])
        {
            bail!(at author.place, "`{orcid}` is no ORCID"; "write it as four groups of four, with hyphens");
        }
    }
    Ok(())
}

pub(crate) fn names(authors: &[Author]) -> String {
    let name = |author: &Author| match &author.value {
        Either::Short(name) => name.clone(),
        Either::Long(person) => format!("{} {}", person.given, person.family),
    };
    Vec::from_iter(authors.iter().map(name)).join(", ")
}

/// The first line has a digest of the others, by which a file that the publisher has edited is known as theirs.
fn with_header(body: &str) -> String {
    format!("# Made from bundle.yaml by tagcast ({}).\n{body}", &files::sha256(body.as_bytes())[..8])
}

pub(super) fn is_made_by_tagcast(content: &[u8]) -> bool {
    let text = String::from_utf8_lossy(content);
    text.split_once('\n').is_some_and(|(_, body)| with_header(body) == text)
}

/// Each value is written as JSON, which is YAML too, so that no text can pass for anything else.
pub(super) fn cff(work: &Work) -> String {
    let mut authors = Vec::new();
    for author in work.authors {
        authors.push(match &author.value {
            Either::Short(name) => json!({"name": name}),
            Either::Long(Person { given, family, affiliation, orcid }) => {
                let mut person = json!({"given-names": given, "family-names": family});
                if let Some(affiliation) = affiliation {
                    person["affiliation"] = json!(affiliation);
                }
                if let Some(orcid) = orcid {
                    person["orcid"] = json!(format!("https://orcid.org/{}", bare_orcid(orcid)));
                }
                person
            }
        });
    }
    if authors.is_empty() {
        // The format asks for an author, and has this one for work that names none.
        authors.push(json!({"name": "anonymous"}));
    }
    let also = if work.citation.is_empty() {
        String::new()
    } else {
        format!(" Also cite: {}", work.citation.trim())
    };
    let digest = json!({"type": "other", "value": work.digest, "description": "The bundle's digest"});
    let mut entries = vec![
        ("cff-version", json!("1.2.0")),
        ("message", json!(format!("Please cite this bundle if you use it.{also}"))),
        ("type", json!("dataset")),
        ("title", json!(work.title)),
        ("version", json!(work.version)),
        ("authors", json!(authors)),
        ("identifiers", json!([digest])),
    ];
    if let Some(doi) = work.doi {
        entries.push(("doi", json!(bare_doi(doi))));
    }
    if !work.description.trim().is_empty() {
        entries.push(("abstract", json!(work.description.trim())));
    }
    if LICENCES.contains(&work.licence) {
        entries.push(("license", json!(work.licence)));
    }
    with_header(&String::from_iter(entries.iter().map(|(key, value)| format!("{key}: {value}\n"))))
}

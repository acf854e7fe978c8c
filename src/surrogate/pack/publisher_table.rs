//! Reads the publisher's test vectors: a table of objects, with what their own framework made of each.

use std::path::Path;

use super::probes::check_jets;
use crate::base::error::{Result, bail, error};
use crate::base::limits;
use crate::base::yaml::Located;
use crate::physics::attribute::Attribute;
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::bundle::test_vectors::PublisherVector;
use crate::surrogate::list_table::{EVENT, ListedJets};
use crate::table::Table;

/// Fewer could agree by chance, and would not tell one mistake from another.
const MIN_VECTORS: usize = 5;
/// In GeV. Nothing at the LHC has more.
const MAX_ENERGY: f64 = 14_000.0;

/// An empty cell that is allowed is never read, but JSON cannot hold NaN.
pub(super) fn filled(value: &f64) -> f64 {
    if value.is_nan() { 0.0 } else { *value }
}

/// By output, the column for the members' mean.
fn result_columns(manifest: &Manifest) -> Vec<String> {
    let ending = |is_discrete| match (manifest.is_plain(), is_discrete) {
        (true, _) => "",
        (false, true) => "_probability",
        (false, false) => "_above",
    };
    manifest.outputs.iter().map(|output| format!("{}{}", output.name, ending(output.is_discrete()))).collect()
}

/// A table in the network's unit would agree with a description that forgets to convert.
fn check_units(bundle: &Bundle, vectors: &[PublisherVector]) -> Result<()> {
    for name in bundle.attributes() {
        let word = name.rsplit('_').next().unwrap_or(name);
        let is_energy = Attribute::named(word).is_some_and(Attribute::is_energy)
            || ["met", "ht", "meff", "mt"].contains(&word);
        let too_large = vectors.iter().filter(|vector| vector.attributes[name].abs() > MAX_ENERGY).count();
        if is_energy && 2 * too_large > vectors.len() {
            bail!("most values of `{name}` are above {MAX_ENERGY}, so their unit seems to be MeV, and cards give GeV";
                "write the table in GeV, and convert in the input's `expression`");
        }
    }
    Ok(())
}

/// With a warning that names the columns which are the same in all rows, and so are not tested.
pub(crate) fn read(path: &Path, bundle: &Bundle) -> Result<(Located<Vec<PublisherVector>>, Option<String>)> {
    let (manifest, attributes) = (&bundle.manifest, bundle.attributes());
    let table = Table::open(path, &Vec::from_iter(attributes.iter().map(String::as_str)))?;
    check_jets(manifest.jets.as_ref(), &table)?;
    let mut results = result_columns(manifest);
    if results.iter().all(|name| table.has(&format!("{name}_0"))) {
        let of_member = |member| results.iter().map(move |name| format!("{name}_{member}"));
        results = (0..manifest.member_count()).flat_map(of_member).collect();
    }
    let at = Vec::from_iter(
        manifest.outputs.iter().filter(|_| !manifest.is_plain()).map(|output| output.name.value.clone()),
    );
    let mut names = Vec::from_iter(attributes.iter().chain(&at).chain(&results).map(String::as_str));
    let of_outputs = if manifest.discrete().is_empty() { &[] } else { &names[attributes.len()..] };
    let table = table.with_gaps(&[of_outputs, &bundle.list_entries()].concat());
    if manifest.fold_count() > 1 {
        names.push(EVENT);
    }
    let mut lists =
        bundle.encoding.as_ref().map(|encoding| ListedJets::open(&table, encoding)).transpose()?;
    let (mut rows, mut row, mut vectors) = (table.rows(&names)?, vec![0.0; names.len()], Vec::new());
    while vectors.len() < limits::TEST_VECTORS && rows.next(&mut row)? {
        let (values, rest) = row.split_at(attributes.len());
        let (mut at, mut expected) = (rest[..at.len()].to_vec(), rest[at.len()..][..results.len()].to_vec());
        if !manifest.is_plain() {
            manifest.tidy_outputs(&mut at).map_err(|error| rows.blame(error))?;
        }
        for (expected, at) in expected.iter_mut().zip(at.iter().cycle()) {
            if at.is_nan() {
                *expected = 0.0;
            }
        }
        if expected.iter().any(|value| value.is_nan()) {
            return Err(
                rows.blame(error!("a probability is missing"; "only an unmatched object may lack some"))
            );
        }
        if bundle.encoding.is_none() {
            bundle.input_values(values).map_err(|error| rows.blame(error))?;
        }
        vectors.push(PublisherVector {
            attributes: attributes.iter().cloned().zip(values.iter().map(filled)).collect(),
            jet: lists.as_mut().map(ListedJets::next).transpose()?.flatten(),
            fold: manifest.fold_of(row[row.len() - 1] as i64),
            at: at.iter().map(filled).collect(),
            expected: expected.chunks(manifest.outputs.len()).map(<[f64]>::to_vec).collect(),
        });
    }
    if vectors.len() < MIN_VECTORS || vectors.iter().all(|vector| vector.expected == vectors[0].expected) {
        bail!(at table.place, "these {} rows cannot show a mistake", vectors.len();
            "give {MIN_VECTORS} or more objects like those in training, whose outputs differ");
    }
    check_units(bundle, &vectors).map_err(|error| error.at(&table.place))?;
    let is_constant = |name: &&String| {
        vectors.iter().all(|vector| vector.attributes[*name] == vectors[0].attributes[*name])
    };
    let constant = Vec::from_iter(attributes.iter().filter(is_constant).map(String::as_str));
    let warning = (!constant.is_empty()).then(|| {
        format!(
            "`{}` is the same in all of the publisher's rows, so a mistake there may go unnoticed",
            constant.join("`, `")
        )
    });
    Ok((Located { value: vectors, place: table.place.clone() }, warning))
}

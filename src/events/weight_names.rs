//! What a weight's name and declaration say about it.

use super::header::WeightName;

/// Generators mark with these the weights that are not meant as variations.
const BOOKKEEPING_STARTS: [&str; 3] = ["extra", "irreg", "aux"];
const BOOKKEEPING_NAMES: [&str; 3] = ["meweight", "ntrials", "weightnormalisation"];
/// Smaller numbers after `PDF` are parts of names, as in NNPDF31, or count the members.
pub(super) const MIN_LHAPDF_ID: f64 = 10_000.0;

/// Whether a wildcard pattern passes over this weight, as one of the bookkeeping numbers that generators store
/// among the variations. A pattern that spells out their mark, such as `AUX_MUR*`, means them.
pub(super) fn is_hidden_from(pattern: &str, weight: &WeightName) -> bool {
    let (pattern, name) = (pattern.to_lowercase(), weight.name.trim().to_lowercase());
    BOOKKEEPING_STARTS.iter().any(|start| name.starts_with(start) && !pattern.contains(start))
        || BOOKKEEPING_NAMES.contains(&name.as_str())
}

/// The numbers after `key` in text such as `muR=0.10000E+01`, `MUR="1.0"` or `MUR1_MUF1`.
fn numbers_after(text: &str, key: &str) -> impl Iterator<Item = f64> {
    text.split(key).skip(1).filter_map(|rest| {
        let value = rest.trim_start_matches([' ', '=', '"', '\'']).replacen("d0", "e0", 1);
        fast_float2::parse_partial(value).ok().map(|(value, _)| value)
    })
}

fn number_after(weight: &WeightName, keys: &[&str]) -> Option<f64> {
    let text = text_of(weight);
    keys.iter().find_map(|key| numbers_after(&text, key).next())
}

pub(super) fn text_of(weight: &WeightName) -> String {
    format!("{} {}", weight.name, weight.description).to_lowercase()
}

/// The LHAPDF id that a weight's name or declaration gives, or failing that any number after `PDF`.
pub(super) fn pdf_id(weight: &WeightName) -> Option<f64> {
    let text = text_of(weight);
    let numbers = Vec::from_iter(numbers_after(&text, "pdfset").chain(numbers_after(&text, "pdf")));
    numbers.iter().find(|&&number| number >= MIN_LHAPDF_ID).or(numbers.first()).copied()
}

/// Its place in its PDF set, where a name or declaration gives that.
pub(super) fn member_number(weight: &WeightName) -> Option<f64> {
    number_after(weight, &["memberid", "member", "member_"]).or(pdf_id(weight))
}

/// The factors on μR and μF.
pub(super) fn scale_factors(weight: &WeightName) -> Option<(f64, f64)> {
    number_after(weight, &["mur", "renscfact"]).zip(number_after(weight, &["muf", "facscfact"]))
}

pub(super) fn has_other_scale_choice(weight: &WeightName) -> bool {
    text_of(weight).contains("dyn_scale")
}

pub(super) fn varies_scales(weight: &WeightName) -> bool {
    scale_factors(weight).is_some_and(|factors| factors != (1.0, 1.0)) || has_other_scale_choice(weight)
}

//! What the makers of a PDF set mean by its members, so that their spread gives one standard deviation.
//!
//! LHAPDF keeps this in a set's own files. An event file has only the set's name or its members' ids, and
//! perhaps its error type, so the sets that need more than the plain formulae are listed here.

use std::ops::Range;

use super::header::{PdfErrors, WeightName};
use super::weight_names::{MIN_LHAPDF_ID, member_number, pdf_id, text_of, varies_scales};

/// The half-width of a normal distribution's central 90%, in standard deviations.
const SIGMAS_AT_90_PERCENT: f64 = 1.644_853_626_951_472_2;
/// CTEQ's sets, from CTEQ6 to CT18, have their eigenvectors at 90% confidence.
const CTEQ_IDS: [Range<u64>; 2] = [10_000..12_000, 13_000..16_000];
const NAMES_AT_90_PERCENT: [&str; 4] = ["cteq6", "ct10", "ct14", "ct18"];
/// Member 0 of each of MSTW's `90cl` sets.
const MSTW_90_IDS: [u64; 20] = [
    21050, 21150, 21250, 22300, 22350, 22400, 22450, 22800, 22850, 22900, 22950, 23050, 23150, 23250, 23350,
    23550, 23650, 23950, 24050, 24150,
];
const MSTW_MEMBERS: u64 = 41;
/// The `pdfas` sets of PDF4LHC and NNPDF end with two members that vary αs. These are the ids of member 0,
/// by the number of the last member.
const SETS_WITH_ALPHA_S: [(u64, &[u64]); 4] = [
    (32, &[90400, 91400]),
    (42, &[93300, 93700]),
    (52, &[331600]),
    (
        102,
        &[
            90000, 90200, 91000, 91200, 93200, 93600, 292000, 292200, 292400, 292600, 305000, 305200, 305400,
            305600, 305800, 306000, 306200, 306400, 325300, 331300, 335500, 335700, 337100, 337300,
        ],
    ),
];

fn lhapdf_id(weight: &WeightName) -> Option<u64> {
    pdf_id(weight).filter(|&id| id >= MIN_LHAPDF_ID).map(|id| id as u64)
}

fn lhapdf_ids(names: &[WeightName], members: &[usize]) -> Option<Vec<u64>> {
    members.iter().map(|&member| lhapdf_id(&names[member])).collect()
}

/// Whether it is a set's central member. LHAPDF starts its sets at round numbers.
pub(super) fn is_member_zero(weight: &WeightName) -> bool {
    match lhapdf_id(weight) {
        Some(id) => id % 10 == 0,
        None => member_number(weight) == Some(0.0),
    }
}

/// Sorts by number, since HepMC 2 writers sort names as text, which puts member 10 before member 2.
pub(super) fn sort_by_number(names: &[WeightName], members: &mut [usize]) {
    let split = |member: usize| {
        let name = names[member].name.trim();
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        (stem, name[stem.len()..].parse::<u64>().ok())
    };
    if members.iter().all(|&member| split(member).0 == split(members[0]).0) {
        members.sort_by_key(|&member| split(member).1);
    }
}

pub(super) fn sort_by_id(names: &[WeightName], members: &mut [usize]) {
    if lhapdf_ids(names, members).is_some() {
        members.sort_by_cached_key(|&member| lhapdf_id(&names[member]));
    }
}

/// A pattern for a PDF set also matches the scale variations that were made with its central member.
/// Removes those, and gives their number.
pub(super) fn drop_scale_variations(names: &[WeightName], members: &mut Vec<usize>) -> usize {
    let unvaried = Vec::from_iter(members.iter().copied().filter(|&member| !varies_scales(&names[member])));
    if lhapdf_ids(names, &unvaried).is_none_or(|ids| ids.first() == ids.last()) {
        return 0;
    }
    let dropped = members.len() - unvaried.len();
    *members = unvaried;
    dropped
}

/// False if the ids show members of several sets, or that some are missing.
pub(super) fn are_consecutive(names: &[WeightName], members: &[usize], in_pairs: bool) -> bool {
    let Some(ids) = lhapdf_ids(names, members) else { return true };
    if ids.first() == ids.last() {
        return true;
    }
    // Each pair ends on an even member.
    ids.windows(2).all(|pair| pair[1] == pair[0] + 1) && (!in_pairs || ids[ids.len() - 1] % 2 == 0)
}

pub(super) fn is_at_90_percent(weight: &WeightName) -> bool {
    let text = format!("{} {}", weight.group.to_lowercase(), text_of(weight));
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    let is_named =
        |word: &str| word.contains("90cl") || NAMES_AT_90_PERCENT.iter().any(|name| word.starts_with(name));
    match lhapdf_id(weight) {
        Some(id) => {
            CTEQ_IDS.iter().any(|ids| ids.contains(&id))
                || MSTW_90_IDS.iter().any(|&first| (first..first + MSTW_MEMBERS).contains(&id))
        }
        None => words.any(is_named),
    }
}

fn parameter_members(names: &[WeightName], members: &[usize]) -> usize {
    let [.., next_to_last, last] = *members else { return 0 };
    if let Some(id) = lhapdf_id(&names[last])
        && lhapdf_id(&names[next_to_last]) == Some(id - 1)
        && SETS_WITH_ALPHA_S.iter().any(|(last_member, sets)| sets.contains(&(id - last_member)))
    {
        return 2;
    }
    // An error type such as `hessian+as` has a pair for each `+`, at the end of its group.
    let group = &names[last].group;
    let mut pairs = names[last].error_type.matches('+').count();
    if pairs == 0 && group.to_lowercase().contains("pdfas") {
        pairs = 1;
    }
    let in_group = (0..names.len()).rev().filter(|&index| names[index].group == *group);
    let at_end = Vec::from_iter(in_group.take(2 * pairs));
    let selected = members.iter().rev().take_while(|member| at_end.contains(member)).count();
    selected / 2 * 2
}

impl PdfErrors {
    /// `members` are positions in `names`, in the order of the set.
    pub(super) fn of(names: &[WeightName], members: &[usize], are_pairs: bool) -> Self {
        let is_wide = are_pairs && members.iter().all(|&member| is_at_90_percent(&names[member]));
        let sigmas = if is_wide { SIGMAS_AT_90_PERCENT } else { 1.0 };
        Self { sigmas, parameter_members: parameter_members(names, members) }
    }
}

//! Which bin of a card each label of a covariance matrix means.

/// The first number in a label: a bin's index or its lower edge. Either rises with the bins.
fn number(label: &str) -> Option<f64> {
    let start = label.find(|c: char| c.is_ascii_digit())?;
    let digits = label[start..].split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let is_negative = matches!(&label[..start], "-" | "[-" | "(-");
    digits.parse().ok().map(|value: f64| if is_negative { -value } else { value })
}

/// The region with the longest name that starts the label, and what follows the name.
fn region_of<'a>(label: &'a str, regions: &[(&str, usize)]) -> Option<(usize, &'a str)> {
    let matches = regions.iter().enumerate().filter_map(|(region, &(name, _))| {
        let (start, rest) = label.split_at_checked(name.len())?;
        (start.eq_ignore_ascii_case(name) && !rest.starts_with(char::is_alphanumeric))
            .then_some((region, rest))
    });
    matches.min_by_key(|(_, rest)| rest.len())
}

/// The rows in the order of their labels' numbers, if each has another.
fn by_number(rows: &[(usize, &str)]) -> Option<Vec<(usize, f64)>> {
    let mut numbered: Vec<(usize, f64)> =
        rows.iter().map(|&(row, label)| Some((row, number(label)?))).collect::<Option<_>>()?;
    numbered.sort_by(|a, b| a.1.total_cmp(&b.1));
    numbered.windows(2).all(|pair| pair[0].1 < pair[1].1).then_some(numbered)
}

fn by_region(labels: &[String], regions: &[(&str, usize)]) -> Option<Vec<usize>> {
    let mut rows_of = vec![Vec::new(); regions.len()];
    for (row, label) in labels.iter().enumerate() {
        let (region, rest) = region_of(label, regions)?;
        rows_of[region].push((row, rest));
    }
    let mut order = Vec::new();
    for (rows, &(_, bins)) in rows_of.iter().zip(regions) {
        match rows[..] {
            _ if rows.len() != bins => return None,
            [(only, _)] => order.push(only),
            _ => order.extend(by_number(rows)?.into_iter().map(|(row, _)| row)),
        }
    }
    Some(order)
}

/// For each of the cells' `names`, the position of the label that is that name.
pub(super) fn by_name(labels: &[String], names: &[&str]) -> Option<Vec<usize>> {
    let order: Vec<usize> =
        names.iter().map(|name| labels.iter().position(|label| label == name)).collect::<Option<_>>()?;
    (0..labels.len()).all(|position| order.contains(&position)).then_some(order)
}

/// For each bin of `regions`, which are names with numbers of bins, the position of its label. `None` if the
/// labels do not tell.
pub(super) fn order(labels: &[String], regions: &[(&str, usize)]) -> Option<Vec<usize>> {
    if let Some(order) = by_region(labels, regions) {
        return Some(order);
    }
    let numbered = by_number(&Vec::from_iter(labels.iter().map(String::as_str).enumerate()))?;
    let word = |label: &String| label.matches(char::is_alphabetic).collect::<String>();
    let have_one_word = labels.iter().all(|label| word(label) == word(&labels[0]));
    // Edges start anew in each region, so across regions only a count tells the order.
    let is_count = numbered.windows(2).all(|pair| pair[1].1 == pair[0].1 + 1.0);
    (have_one_word && (is_count || regions.len() == 1))
        .then(|| numbered.iter().map(|&(row, _)| row).collect())
}

/// A label that names one of the regions, and stands in the rows of another.
pub(super) fn misplaced<'a>(labels: &'a [String], regions: &[(&str, usize)]) -> Option<&'a String> {
    let owners =
        regions.iter().enumerate().flat_map(|(region, &(_, bins))| std::iter::repeat_n(region, bins));
    let is_misplaced = |&(label, owner): &(&String, usize)| {
        region_of(label, regions).is_some_and(|(named, _)| named != owner)
    };
    labels.iter().zip(owners).find(is_misplaced).map(|(label, _)| label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_names_counts_or_edges() {
        let (one, two) = (&[("SR", 3)][..], &[("SR", 2), ("SR_1", 1)][..]);
        for (labels, regions, expected) in [
            ("sr_1 SR_300 SR_50", two, Some(vec![2, 1, 0])),
            ("Bin3 Bin1 Bin2", two, Some(vec![1, 2, 0])),
            ("200-300 50-100 100-200", one, Some(vec![1, 2, 0])),
            ("-1 -2 0.5", one, Some(vec![1, 0, 2])),
            ("300 400 100", two, None),
            ("a b c", one, None),
        ] {
            assert_eq!(
                order(&Vec::from_iter(labels.split(' ').map(String::from)), regions),
                expected,
                "{labels}"
            );
        }
    }
}

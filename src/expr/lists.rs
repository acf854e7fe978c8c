//! Lists made from lists: unions, differences, groups and reclustered jets.

use smallvec::SmallVec;

use super::object::{List, Object, sort_by_pt};
use crate::base::error::{Result, bail};
use crate::base::limits;
use crate::physics::cluster::Node;
use crate::physics::jet_definition::JetDefinition;

/// Lists up to this long are worked on without asking for memory.
pub(super) const USUAL_LENGTH: usize = 16;

/// `first`, and then those of `second` that are not in it.
pub(super) fn concatenated(first: &[Object], second: &[Object]) -> Vec<Object> {
    first.iter().chain(second.iter().filter(|object| !first.contains(object))).cloned().collect()
}

/// Those of `list` for which `is_kept` holds. Most cuts keep all, and then no new list is made.
pub(super) fn filtered(list: &List, mut is_kept: impl FnMut(&Object) -> bool) -> List {
    let kept = SmallVec::<[&Object; USUAL_LENGTH]>::from_iter(list.iter().filter(|object| is_kept(object)));
    if kept.len() == list.len() { list.clone() } else { kept.iter().copied().cloned().collect() }
}

pub(super) fn union(first: &[Object], second: &[Object]) -> List {
    let mut all = concatenated(first, second);
    sort_by_pt(&mut all);
    all.into()
}

/// Without the objects of `taken`, and without the parts of its groups.
pub(super) fn difference(list: &[Object], taken: &[Object]) -> List {
    list.iter().filter(|object| !taken.iter().any(|other| other.holds(object))).cloned().collect()
}

fn check_count(count: f64, what: &str, objects: usize) -> Result<()> {
    if count > limits::GROUPS as f64 {
        bail!("{objects} objects make {count:.0} {what}, past the limit of {}", limits::GROUPS;
            "cut on the objects first, or take the leading ones with [:n]");
    }
    Ok(())
}

fn choices(objects: usize, size: usize) -> f64 {
    (0..size).map(|taken| objects.saturating_sub(taken) as f64 / (taken + 1) as f64).product::<f64>().round()
}

fn choose(list: &[Object], size: usize) -> Vec<Vec<Object>> {
    if size == 0 {
        return vec![Vec::new()];
    }
    let starting = |first: usize| {
        choose(&list[first + 1..], size - 1)
            .into_iter()
            .map(move |rest| [&list[first..=first], &rest].concat())
    };
    (0..(list.len() + 1).saturating_sub(size)).flat_map(starting).collect()
}

pub(super) fn combinations(list: &[Object], size: usize) -> Result<List> {
    check_count(choices(list.len(), size), "combinations", list.len())?;
    Ok(choose(list, size).into_iter().map(Object::group).collect())
}

/// Every group of up to `largest` objects, the smaller ones first.
pub(super) fn subsets(list: &[Object], largest: usize) -> Result<List> {
    let sizes = 1..=largest.min(list.len());
    let count =
        sizes.clone().take(limits::GROUPS.ilog2() as usize + 1).map(|size| choices(list.len(), size)).sum();
    check_count(count, "or more subsets", list.len())?;
    Ok(sizes.flat_map(|size| choose(list, size)).map(Object::group).collect())
}

/// Two different objects, one from each list, with each pair once.
pub(super) fn crossed(first: &[Object], second: &[Object]) -> Result<List> {
    check_count(first.len() as f64 * second.len() as f64, "pairs", first.len() + second.len())?;
    let mut pairs = Vec::new();
    for (index, a) in first.iter().enumerate() {
        let is_new = |b: &&Object| a != *b && !(first[..index].contains(b) && second.contains(a));
        pairs.extend(second.iter().filter(is_new).map(|b| Object::group(vec![a.clone(), b.clone()])));
    }
    Ok(pairs.into())
}

fn split(list: &[Object], size: usize) -> Vec<Vec<Object>> {
    let Some((first, others)) = list.split_first() else { return vec![Vec::new()] };
    let with = |mut partners: Vec<Object>| {
        let rest = Vec::from_iter(others.iter().filter(|object| !partners.contains(object)).cloned());
        partners.push(first.clone());
        let group = [Object::group(partners)];
        split(&rest, size).into_iter().map(move |groups| [&group[..], &groups].concat())
    };
    choose(others, size - 1).into_iter().flat_map(with).collect()
}

/// Every way to split the whole list into groups of `size`; none if it does not divide.
pub(super) fn partitions(list: &[Object], size: usize) -> Result<List> {
    if list.is_empty() || !list.len().is_multiple_of(size) {
        return Ok([].into());
    }
    let count = (1..=list.len() / size).map(|groups| choices(groups * size - 1, size - 1)).product();
    check_count(count, "partitions", list.len())?;
    Ok(split(list, size).into_iter().map(Object::group).collect())
}

pub(super) fn reclustered(list: &[Object], definition: &JetDefinition) -> Result<List> {
    let input =
        |object: &Object| Node { momentum: *object.momentum(), direction: object.direction(), parents: None };
    let jets = definition.cluster(list.iter().map(input).collect(), 0.0)?;
    Ok(jets
        .iter()
        .map(|(_, members)| Object::group(members.iter().map(|&member| list[member].clone()).collect()))
        .collect())
}

//! Joins the tallies of shards, and of independent runs of the same processes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::sums::{RunTally, Tallied, merge_blocks};
use crate::base::error::{Place, Result, bail};
use crate::base::files::to_json;
use crate::base::text::shorten;
use crate::events::options::Shard;

/// The first place at which two values differ, and what each has there.
fn difference(a: &Value, b: &Value, path: &str) -> Option<String> {
    let shown = |value: &Value| shorten(&value.to_string(), 80);
    let within = match (a, b) {
        (Value::Object(a), Value::Object(b)) => a.keys().chain(b.keys()).find_map(|key| {
            let [a, b] = [a, b].map(|side| side.get(key).unwrap_or(&Value::Null));
            difference(a, b, &format!("{path}.{key}"))
        }),
        (Value::Array(a), Value::Array(b)) => {
            a.iter().zip(b).zip(0..).find_map(|((a, b), index)| difference(a, b, &format!("{path}[{index}]")))
        }
        _ => None,
    };
    // Comparing the text also notices another order, on which the tally's slots depend.
    within.or_else(|| {
        (to_json(a) != to_json(b)).then(|| format!("{path} is {} here and {} there", shown(a), shown(b)))
    })
}

fn check_same(
    name: &str,
    of: fn(&Tallied) -> Value,
    part: &(PathBuf, Tallied),
    first: &(PathBuf, Tallied),
) -> Result<()> {
    match difference(&of(&part.1), &of(&first.1), name) {
        Some(difference) => {
            bail!(at Place::file(&part.0), "this and {} have different {name}: {difference}",
                first.0.display();
            "join only runs of one card, with the same bundles and options")
        }
        None => Ok(()),
    }
}

/// Whether the sums of two results mean the same. Each comes with its file.
pub(crate) fn check_same_analysis(part: &(PathBuf, Tallied), first: &(PathBuf, Tallied)) -> Result<()> {
    let bundles = |tallied: &Tallied| {
        tallied
            .tally
            .bundles
            .iter()
            .map(|bundle| json!([bundle.name, bundle.digest, bundle.members]))
            .collect()
    };
    check_same("card", |tallied| json!(tallied.card), part, first)?;
    check_same("bundles", bundles, part, first)?;
    check_same(
        "backgrounds",
        |tallied| tallied.tally.backgrounds.iter().flatten().map(|run| json!(run.info.fingerprint)).collect(),
        part,
        first,
    )
}

/// A run, and the shards of it that have been added.
struct Joined<'a> {
    run: RunTally,
    from: &'a Path,
    count: u64,
    shards: BTreeSet<u64>,
}

fn join_runs<'a>(parts: impl Iterator<Item = (&'a Path, Shard, &'a [RunTally])>) -> Result<Vec<RunTally>> {
    // A file may repeat a run, so a run is known by its fingerprint and how often that came before.
    let mut joined: IndexMap<(&str, usize), Joined> = IndexMap::new();
    for (from, shard, runs) in parts {
        for (index, run) in runs.iter().enumerate().filter(|(_, run)| run.info.events_read > 0) {
            let repeats = runs[..index]
                .iter()
                .filter(|earlier| earlier.info.fingerprint == run.info.fingerprint)
                .count();
            let empty = || Joined {
                run: RunTally { info: run.info.clone(), blocks: Default::default() },
                from,
                count: shard.count,
                shards: BTreeSet::new(),
            };
            let entry = joined.entry((&run.info.fingerprint, repeats)).or_insert_with(empty);
            if entry.count != shard.count
                || entry.run.info.events_read != run.info.events_read
                || !entry.shards.insert(shard.index)
            {
                bail!(at Place::file(from), "the same input twice: events of {} (shard {shard}) are in {} or another part too",
                    run.info.file, entry.from.display();
                    "give each shard once, all with one shard count, and generate each run with a seed of its own");
            }
            if entry.run.info.cross_section != run.info.cross_section {
                bail!(at Place::file(from), "this and {} normalise {} differently",
                    entry.from.display(), run.info.file;
                    "run all shards with the same options");
            }
            merge_blocks(&mut entry.run.blocks, &run.blocks);
        }
    }
    for Joined { run, count, shards, .. } in joined.values() {
        let missing: Vec<String> = (1..=*count)
            .filter(|index| !shards.contains(index))
            .take(10)
            .map(|index| format!("{index}/{count}"))
            .collect();
        if !missing.is_empty() {
            bail!("missing shard {} of {}", missing.join(", "), run.info.file;
                "run it, and merge all {count} at once");
        }
    }
    Ok(joined.into_values().map(|entry| entry.run).collect())
}

/// `parts` are results and their files; there must be at least one.
pub(crate) fn merge(mut parts: Vec<(PathBuf, Tallied)>) -> Result<Tallied> {
    for part in &parts {
        check_same_analysis(part, &parts[0])?;
        check_same("settings", |tallied| json!(tallied.settings.comparable()), part, &parts[0])?;
    }
    parts.sort_by_key(|(_, tallied)| tallied.tally.shard.index);
    let mut merged = parts[0].1.clone();
    merged.tally.shard = Shard::WHOLE;
    merged.tally.engines = parts.iter().flat_map(|(_, part)| part.tally.engines.iter().cloned()).collect();
    merged.settings.read.allow_truncated = parts.iter().any(|(_, part)| part.settings.read.allow_truncated);
    for (index, runs) in merged.tally.processes.iter_mut().enumerate() {
        *runs = join_runs(
            parts.iter().map(|(path, part)| (&**path, part.tally.shard, &part.tally.processes[index][..])),
        )?;
    }
    // Independent runs have each read the same backgrounds, so one set of their shards is enough.
    let count = parts[0].1.tally.shard.count;
    parts.retain(|(_, part)| part.tally.shard.count == count);
    parts.dedup_by_key(|(_, part)| part.tally.shard);
    for (index, runs) in merged.tally.backgrounds.iter_mut().enumerate() {
        *runs = join_runs(
            parts.iter().map(|(path, part)| (&**path, part.tally.shard, &part.tally.backgrounds[index][..])),
        )?;
    }
    Ok(merged)
}

/// `parts` are tallies of one card, each on one process. There must be at least one.
pub(crate) fn join_processes(mut parts: Vec<Tallied>) -> Result<Tallied> {
    let mut joined = parts.remove(0);
    for part in parts {
        for run in part.tally.processes.iter().flatten() {
            let mut earlier = joined.tally.processes.iter().flatten();
            if let Some(same) = earlier.find(|other| other.info.fingerprint == run.info.fingerprint) {
                bail!(at Place::file(&run.info.file), "the same input is given twice: it starts with the events of {}", same.info.file;
                    "give each process its own events");
            }
        }
        joined.settings.processes.extend(part.settings.processes);
        joined.tally.processes.extend(part.tally.processes);
        joined.tally.engines.extend(part.tally.engines);
    }
    Ok(joined)
}

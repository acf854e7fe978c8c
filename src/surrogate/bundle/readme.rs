//! The README that describes a bundle to its users.

use super::manifest::Manifest;

pub(crate) fn readme(manifest: &Manifest) -> String {
    let inputs = manifest.inputs.iter().map(|input| {
        let range = manifest.domain.as_ref().and_then(|domain| domain.ranges.get(&input.name));
        let range = match input.nuisance {
            Some(ends) => format!("a nuisance: {}, and {} to {} at 1σ", ends.nominal, ends.down, ends.up),
            None => range.map_or("any".into(), |[low, high]| format!("{low:.4} to {high:.4}")),
        };
        format!("| `{}` | `{}` | {range} |\n", input.name, input.expression.as_ref().unwrap_or(&input.name))
    });
    let outputs: Vec<String> = manifest.outputs.iter().map(|output| format!("`{}`", output.name)).collect();
    let facts = [
        ("Outputs", outputs.join(", ")),
        ("Jets", manifest.jets.as_ref().map(|jets| format!("`{}`", jets.value)).unwrap_or_default()),
        (
            "Long-lived hadrons that count as stable",
            manifest.stable.as_ref().map(|stable| stable.label()).unwrap_or_default(),
        ),
        (
            "Particles",
            manifest
                .particles
                .as_ref()
                .map(|list| format!("the {} hardest of each jet", list.most))
                .unwrap_or_default(),
        ),
        (
            "Encoder",
            manifest.encoder.as_ref().map(|encoder| format!("`{}`", encoder.file)).unwrap_or_default(),
        ),
        ("Members", manifest.member_count().to_string()),
        ("Network files, which are not part of this bundle", manifest.source.clone().unwrap_or_default()),
        ("Posterior", manifest.posterior.clone()),
        ("Provenance", manifest.provenance.clone()),
        ("Cite", manifest.citation.clone()),
        ("Licence", manifest.licence.clone()),
    ];
    let plain = |text: &str| text.trim().replace('<', "&lt;");
    let facts = facts
        .iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(key, text)| format!("- {key}: {}\n", plain(text)));
    let (facts, inputs): (String, String) = (facts.collect(), inputs.collect());
    let title = plain(&format!("{} {}", manifest.name, manifest.version));
    format!(
        "# {title}\n\n{}\n\n{facts}\n| input | expression | valid for |\n|---|---|---|\n{inputs}",
        plain(&manifest.description)
    )
}

/// Whether somebody has written in `text`. Its title does not count, since that changes with the version.
pub(super) fn is_edited(text: &[u8], manifest: &Manifest) -> bool {
    !String::from_utf8_lossy(text).lines().skip(1).eq(readme(manifest).lines().skip(1))
}

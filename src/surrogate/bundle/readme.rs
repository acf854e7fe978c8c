//! The README that describes a bundle to its users.

use super::citation;
use super::manifest::Manifest;
use super::variables::Output;
use crate::base::text::markdown;

/// The unit and the description, in brackets, if there is either.
fn gloss(unit: &str, description: &str) -> String {
    let parts = Vec::from_iter([unit, description].into_iter().filter(|part| !part.is_empty()).map(markdown));
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join("; ")) }
}

fn output(output: &Output) -> String {
    let values = if output.is_discrete() { format!(" in {:?}", output.values) } else { String::new() };
    format!("`{}`{values}{}", output.name, gloss(&output.unit, &output.description))
}

pub(crate) fn readme(manifest: &Manifest) -> String {
    let inputs = manifest.inputs.iter().map(|input| {
        let range = manifest.domain.as_ref().and_then(|domain| domain.ranges.get(&input.name));
        let range = match input.nuisance {
            Some(ends) => format!("a nuisance: {}, and {} to {} at 1σ", ends.nominal, ends.down, ends.up),
            None => range.map_or("any".into(), |[low, high]| format!("{low:.4} to {high:.4}")),
        };
        let (name, gloss) = (&input.name, gloss(&input.unit, &input.description));
        format!("| `{name}`{gloss} | `{}` | {range} |\n", input.expression.as_ref().unwrap_or(name))
    });
    let outputs: Vec<String> = manifest.outputs.iter().map(output).collect();
    let facts = [
        ("Authors", citation::names(&manifest.authors)),
        ("DOI", manifest.doi.as_ref().map(|doi| citation::bare_doi(doi).to_owned()).unwrap_or_default()),
        ("Outputs", outputs.join(", ")),
        ("Objects", manifest.objects.map(|objects| objects.to_string()).unwrap_or_default()),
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

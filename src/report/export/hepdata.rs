//! A HEPData submission, as the zip archive that is uploaded.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use super::portable;
use crate::base::error::{Result, error};
use crate::base::files;
use crate::recast::distribution::{Bins, Distribution};
use crate::recast::result::{RunResult, WORKSPACE_NAME};
use crate::recast::verdict::Verdict;
use crate::report::summary;

/// Flow-style YAML. HEPData reads YAML 1.1, where a number with an exponent needs a point and a sign.
fn yaml(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => {
            let text = format!("{:?}", number.as_f64().unwrap_or_default());
            let Some((digits, exponent)) = text.split_once('e') else { return text };
            format!(
                "{digits}{}e{}{exponent}",
                if digits.contains('.') { "" } else { ".0" },
                if exponent.starts_with('-') { "" } else { "+" }
            )
        }
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(yaml)).join(",\n ")),
        // JSON has no infinity, so an open edge comes as null.
        Value::Object(entries) => {
            let entry = |(key, value): (&String, &Value)| match (key.as_str(), value) {
                ("low", Value::Null) => "low: -.inf".into(),
                ("high", Value::Null) => "high: .inf".into(),
                _ => format!("{key}: {}", yaml(value)),
            };
            format!("{{{}}}", Vec::from_iter(entries.iter().map(entry)).join(", "))
        }
        Value::String(text) => json!(crate::base::text::fit_for_xml(text)).to_string(),
        other => other.to_string(),
    }
}

/// HEPData refuses errors that are all zero, so those are left out.
fn column(name: &str, values: &[f64], errors: &[(&str, &[[f64; 2]])], qualifiers: &Value) -> Value {
    let entry = |(bin, value): (usize, &f64)| {
        let own = errors.iter().filter_map(|(label, shifts)| match shifts[bin] {
            [0.0, 0.0] => None,
            [up, down] if up == -down && up > 0.0 => Some(json!({"symerror": up, "label": label})),
            [up, down] => Some(json!({"asymerror": {"plus": up, "minus": down}, "label": label})),
        });
        match Vec::from_iter(own) {
            own if own.is_empty() => json!({"value": value}),
            own => json!({"value": value, "errors": own}),
        }
    };
    json!({"header": {"name": name}, "qualifiers": qualifiers, "values": Vec::from_iter(values.iter().enumerate().map(entry))})
}

/// HEPData refuses a label that reads as a range of numbers, such as 1-2, so that gets quotation marks.
fn labelled(labels: impl IntoIterator<Item = String>) -> Vec<Value> {
    let is_number = |text: &str| text.trim().parse::<f64>().is_ok();
    let is_range = |label: &str| {
        label.match_indices('-').any(|(dash, _)| is_number(&label[..dash]) && is_number(&label[dash + 1..]))
    };
    let quoted = |label: String| if is_range(&label) { format!("\"{label}\"") } else { label };
    labels.into_iter().map(|label| json!({"value": quoted(label)})).collect()
}

fn yields(own: &Distribution, qualifiers: &Value) -> Value {
    let bins = match portable(&own.bins) {
        Bins::Named(labels) => labelled(labels),
        Bins::Edges(edges) => edges.windows(2).map(|ends| json!({"low": ends[0], "high": ends[1]})).collect(),
    };
    let mut header = json!({"name": own.variable});
    own.unit.iter().for_each(|unit| header["units"] = json!(unit));
    let signal = format!("Signal {}", own.quantity().to_lowercase());
    let mut columns = vec![column(&signal, &own.signal, &own.sources(), qualifiers)];
    columns.extend(
        own.any_out_of_domain()
            .map(|parts| column(&format!("{signal} out of domain"), parts, &[], qualifiers)),
    );
    columns.extend(
        own.background.iter().map(|own| column("Background events", &own.values, &own.sources(), qualifiers)),
    );
    columns.extend(own.observed.iter().map(|counts| column("Observed events", counts, &[], qualifiers)));
    json!({"independent_variables": [{"header": header, "values": bins}], "dependent_variables": columns})
}

fn limits(verdict: &Verdict, qualifiers: &Value) -> Value {
    let curves = ["Observed", "Expected −2σ", "Expected −1σ", "Expected", "Expected +1σ", "Expected +2σ"];
    let values = [verdict.cross_section_up_obs_pb].into_iter().chain(verdict.cross_section_up_exp_pb);
    let values = Vec::from_iter(values.map(|pb| json!({"value": pb.map_or(json!("-"), |pb| json!(pb))})));
    let header = json!({"name": "Upper limit on the cross-section at 95% CL", "units": "pb"});
    json!({
        "independent_variables": [{"header": {"name": "Limit"}, "values": labelled(curves.map(String::from))}],
        "dependent_variables": [{"header": header, "qualifiers": qualifiers, "values": values}],
    })
}

pub(crate) fn submission(result: &RunResult) -> Result<Vec<u8>> {
    let sqrt_s = result.tallied.card.sqrt_s.map(|energy| energy.0);
    let conditions = [("SQRT(S)", sqrt_s, "GeV"), ("LUMINOSITY", result.luminosity_per_fb, "fb$^{-1}$")];
    let qualifiers =
        json!(Vec::from_iter(conditions.iter().filter_map(|(name, value, unit)| Some(
            json!({"name": name, "value": (*value)?, "units": unit})
        ))));
    let keywords = Vec::from_iter(sqrt_s.map(|gev| json!({"name": "cmenergies", "values": [gev]})));
    let described = |own: &Distribution| {
        (
            own.stem.clone(),
            format!("The {} {} of {}.", own.kind.name(), own.name, result.name),
            yields(own, &qualifiers),
        )
    };
    let verdict = result.limits.iter().map(|own| {
        (
            "limits".to_owned(),
            format!("CLs limits from {}.", own.regions.join(", ")),
            limits(own, &qualifiers),
        )
    });
    let comment = [
        summary::heading(result),
        result.warnings.clone(),
        vec![format!("Made with tagcast {}", result.provenance.tagcast)],
    ]
    .concat();
    let (mut record, mut contents) = (json!({"comment": comment.join(". ")}), Vec::new());
    if let Some(model) = &result.model {
        record["additional_resources"] =
            json!([{"location": WORKSPACE_NAME, "description": "The pyhf workspace", "type": "HistFactory"}]);
        contents.push((WORKSPACE_NAME.to_owned(), files::to_json(&model.workspace)));
    }
    let mut documents = vec![record];
    for (stem, description, table) in verdict.chain(result.distributions.iter().map(described)) {
        let file = format!("{stem}.yaml");
        documents
            .push(json!({"name": stem, "description": description, "keywords": keywords, "data_file": file}));
        contents.push((file, (yaml(&table) + "\n").into_bytes()));
    }
    contents.push((
        "submission.yaml".into(),
        String::from_iter(documents.iter().map(|own| format!("---\n{}\n", yaml(own)))).into_bytes(),
    ));
    let pack = || -> zip::result::ZipResult<Vec<u8>> {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in &contents {
            archive.start_file(name, zip::write::SimpleFileOptions::default())?;
            archive.write_all(bytes)?;
        }
        Ok(archive.finish()?.into_inner())
    };
    pack().map_err(|cause| error!("cannot make the archive: {cause}"))
}

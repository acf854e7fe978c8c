//! What to cite for a result.

use indexmap::IndexSet;

use crate::recast::result::RunResult;
use crate::run::cross_sections::TABLES_CITATION;

const METHOD: &str =
    "Bieringer, Kasieczka, Kieseler and Trabs, EPJC 84 (2024) 972, for classifier surrogates";
const STATISTICS: [&str; 2] = [
    "Cowan, Cranmer, Gross and Vitells, EPJC 71 (2011) 1554, for the limits",
    "Read, J. Phys. G 28 (2002) 2693, for CLs",
];

pub(super) fn citations<'a>(results: impl IntoIterator<Item = &'a RunResult>) -> IndexSet<String> {
    let (mut citations, mut methods) = (IndexSet::new(), IndexSet::new());
    for result in results {
        let (card, bundles) = (&result.tallied.card, &result.tallied.tally.bundles);
        citations.insert(card.citation.clone());
        citations.extend(card.published_files().into_iter().map(|(_, source)| source.to_owned()));
        citations.extend(bundles.iter().map(|bundle| bundle.citation.clone()));
        let cites_method = bundles.iter().any(|bundle| bundle.citation.contains("EPJC 84 (2024) 972"));
        if bundles.iter().any(|bundle| !bundle.is_network) && !cites_method {
            methods.insert(METHOD.to_owned());
        }
        if result.tallied.settings.processes.iter().any(|process| process.table.is_some()) {
            methods.insert(TABLES_CITATION.to_owned());
        }
        if result.limits.is_some() {
            methods.extend(STATISTICS.map(String::from));
        }
    }
    citations.extend(methods);
    citations.insert(format!("tagcast {}", env!("CARGO_PKG_VERSION")));
    citations.retain(|citation| !citation.is_empty());
    citations
}

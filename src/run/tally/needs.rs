//! What a card needs of the event record.

use serde::{Deserialize, Serialize};

use crate::card::plan::Plan;
use crate::expr::Expr;
use crate::physics::attribute::Attribute;
use crate::physics::jet_definition::Without;
use crate::physics::particles::Species;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Needs {
    /// The card means nothing on parton-level events.
    pub needs_hadrons: bool,
    /// The card reads flavours, truth labels or promptness.
    #[serde(default)]
    pub needs_decays: bool,
    /// The card or a surrogate reads `label`.
    #[serde(default)]
    pub needs_labels: bool,
    /// The card or a surrogate reads `flavour` or `n_b`.
    #[serde(default)]
    pub needs_b_hadrons: bool,
    /// The card has a list of `resonances`.
    #[serde(default)]
    pub needs_resonances: bool,
    /// The card has a list of `taus`.
    #[serde(default)]
    pub needs_taus: bool,
}

impl Needs {
    pub fn of(plan: &Plan) -> Self {
        let attributes = plan.attributes(true);
        let mut species = Vec::new();
        for definition in &plan.definitions {
            definition.expr.visit(&mut |expr| {
                if let Expr::Particles(particles) = expr {
                    species.push(particles.species);
                }
            });
        }
        let drops_prompt_leptons = plan
            .collections
            .iter()
            .any(|(_, jets)| matches!(jets.without, Some(Without::PromptMuons | Without::PromptLeptons)));
        Self {
            needs_hadrons: plan.needs_hadrons(),
            needs_decays: drops_prompt_leptons || attributes.iter().any(|attribute| attribute.needs_decays()),
            needs_labels: attributes.contains(&Attribute::Label),
            needs_b_hadrons: attributes.contains(&Attribute::Flavour)
                || attributes.contains(&Attribute::BHadrons),
            needs_resonances: species.contains(&Species::Resonances),
            needs_taus: species.contains(&Species::Taus),
        }
    }
}

//! Values that an event lacks where the card's author would not expect it.

use crate::base::text::shorten;
use crate::run::graph::LinkedCard;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::run) enum Gap {
    /// Something in this node was undefined, as 0/0 is.
    Undefined(usize),
    /// This definition of the card, a veto or a weight, had no value.
    Cut(usize),
    /// A column that this bundle of the graph reads.
    Input { bundle: usize, column: usize },
    /// A jet that could not be brought to this bundle's convention of what is stable.
    Convention(usize),
}

impl Gap {
    /// The words that follow "in 12 events". Results count by them, so they hold no path.
    pub fn describe(self, card: &LinkedCard) -> String {
        let plan = card.plan;
        let find =
            |places: &[usize], place| places.iter().position(|&other| other == place).unwrap_or_default();
        let written = |definition: usize| shorten(plan.definitions[definition].written.trim(), 200);
        match self {
            Self::Undefined(node) => format!(
                "`{}` was undefined, as 0/0 is, and counted as missing; guard it with if(…)",
                written(find(&card.nodes, node))
            ),
            Self::Cut(definition) => format!(
                "`{}` had no value, for lack of an object, so they failed it; if they should pass, use default(…), any(…) or all(…), and if not, cut on the count first",
                written(definition)
            ),
            Self::Convention(bundle) => format!(
                "a jet's stable particles were not those that {} was trained on (as when K0S and Λ are kept whole), so its count of constituents and its tags may be off; generate the events as the bundle's `stable` says, or use a bundle that reads particles",
                plan.taggers[find(&card.bundles, bundle)].bundle.manifest.name
            ),
            Self::Input { bundle, column } => {
                let bundle = &plan.taggers[find(&card.bundles, bundle)].bundle;
                format!(
                    "the input `{}` of {} was missing, so it gave no output; pad it with default(…) as the network expects, or cut first",
                    bundle.inputs.columns[column], bundle.manifest.name
                )
            }
        }
    }
}

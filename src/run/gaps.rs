//! Values that an event lacks where the card's author would not expect it.

use crate::base::text::shorten;
use crate::card::plan::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    /// Something in this definition was undefined, as 0/0 is.
    Undefined(usize),
    /// This definition, a veto or a weight, had no value.
    Cut(usize),
    Input {
        tagger: usize,
        column: usize,
    },
}

impl Gap {
    /// The words that follow "in 12 events". Results count by them, so they hold no path.
    pub fn describe(self, plan: &Plan) -> String {
        let written = |definition: usize| shorten(plan.definitions[definition].written.trim(), 200);
        match self {
            Self::Undefined(definition) => format!(
                "`{}` was undefined, as 0/0 is, and counted as missing; guard it with if(…)",
                written(definition)
            ),
            Self::Cut(definition) => format!(
                "`{}` had no value, for lack of an object, so they failed it; if they should pass, use default(…), any(…) or all(…), and if not, cut on the count first",
                written(definition)
            ),
            Self::Input { tagger, column } => {
                let bundle = &plan.taggers[tagger].bundle;
                format!(
                    "the input `{}` of {} was missing, so it gave no output; pad it with default(…) as the network expects, or cut first",
                    bundle.inputs.columns[column], bundle.manifest.name
                )
            }
        }
    }
}

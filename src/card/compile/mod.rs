//! Compiles a card to a [`Plan`]. Definitions may come in any order.

mod attributes;
mod bounds;
mod bundles;
mod cells;
mod compiler;
mod doubts;
mod entries;
mod objects;
mod surrogates;

use std::sync::Arc;

use super::layout::{Layout, SelectionKind};
use super::plan::{Plan, Steps};
use super::types::Card;
use crate::base::error::Result;
use crate::base::yaml::Text;
use crate::expr::{Expr, Type};
use crate::surrogate::bundle::Bundle;
pub(super) use bundles::bundle_columns;
use compiler::Compiler;

impl Plan {
    pub fn compile(card: Card) -> Result<Self> {
        let mut bundles = Vec::new();
        let mut plan = Self::compile_with(card, &mut bundles)?;
        for (words, card) in plan.card.variations()? {
            let varied = Self::compile_with(card, &mut bundles).map_err(|error| error.during(words))?;
            plan.variations.push(Self { exclusive: Vec::new(), ..varied });
        }
        Ok(plan)
    }

    /// `bundles` are those of the card's surrogates. It finds the ones that are not there yet.
    fn compile_with(card: Card, bundles: &mut Vec<Arc<Bundle>>) -> Result<Self> {
        let layout = Layout::of(&card)?;
        let mut compiler = Compiler::new(&card)?;
        for (position, (name, surrogate)) in card.surrogates.iter().enumerate() {
            if position == bundles.len() {
                let (bundle, warning) = bundles::find(surrogate)?;
                compiler.doubts.extend(warning);
                bundles.push(bundle.into());
            }
            compiler.attach(name, surrogate, &bundles[position])?;
        }
        for entry in 0..compiler.entries.len() {
            compiler.define(entry)?;
        }
        let steps = layout.selections.iter().map(|selection| {
            let cuts = selection
                .cuts
                .iter()
                .map(|(_, text)| compiler.step(text, Type::Bool))
                .collect::<Result<_>>()?;
            if let Some(cells) = &selection.cells {
                return Ok(Steps {
                    cuts,
                    binned: Some(compiler.cell(&selection.name, cells)?),
                    dimension: None,
                });
            }
            let binned = selection.of.as_ref().map(|of| compiler.step(of, Type::Number(None))).transpose()?;
            let kind = selection.of.as_ref().map(|of| &compiler.unnamed[of.as_str()].kind);
            Ok(Steps {
                cuts,
                binned,
                dimension: if let Some(&Type::Number(power)) = kind { power } else { None },
            })
        });
        let steps = steps.collect::<Result<_>>()?;
        compiler.check_unused_attributes()?;
        compiler.note_idle_settings();
        let regions = |group: &Vec<&Text>| {
            group.iter().map(|name| layout.position(SelectionKind::Region, name)).collect()
        };
        let exclusive = card.likelihood.exclusive_sets().iter().map(regions).collect::<Result<_>>()?;
        let objects = card.objects.keys().map(|name| compiler.named[name.as_str()].clone()).collect();
        let variable_types = card.variables.keys().map(|name| compiler.named[name.as_str()].kind).collect();
        let Compiler { collections, clustered, definitions, taggers, outputs, sources, doubts, .. } =
            compiler;
        let doubts =
            card.import_doubts.iter().cloned().chain(doubts).chain(card.likelihood.unfitted(&card)).collect();
        let sources = sources.into_iter().collect();
        let plan = Self {
            card,
            layout,
            collections,
            clustered,
            definitions,
            objects,
            variable_types,
            taggers,
            outputs,
            sources,
            steps,
            exclusive,
            doubts,
            reads_decay_points: false,
            variations: Vec::new(),
        };
        let mut reads_decay_points =
            plan.attributes(false).iter().any(|attribute| attribute.needs_vertices());
        for definition in &plan.definitions {
            definition.expr.visit(&mut |expr| reads_decay_points |= matches!(expr, Expr::Relatives(..)));
        }
        Ok(Self { reads_decay_points, ..plan })
    }
}

//! A card's selections with their inherited cuts, and the slot of each row and bin in the tally.
//!
//! It needs no bundle, so results can be merged and shown from the card that they embed.

use std::ops::Range;

use super::bins::{Binning, NamedCells};
use super::fits;
use super::types::{Card, Cut, Histogram};
use crate::base::error::{Error, Result, bail};
use crate::base::limits;
use crate::base::shorthand::Either;
use crate::base::yaml::{Located, Text};

/// The slot that every event fills.
pub(crate) const ALL_EVENTS: usize = 0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SelectionKind {
    Cutflow,
    Region,
    Histogram,
}

impl SelectionKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cutflow => "cutflow",
            Self::Region => "region",
            Self::Histogram => "histogram",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Selection {
    pub kind: SelectionKind,
    pub name: Text,
    /// Labels and conditions, the inherited ones first.
    pub cuts: Vec<(String, Text)>,
    pub of: Option<Text>,
    /// What plots call `of`.
    pub label: Option<String>,
    /// Empty without binning.
    pub edges: Vec<f64>,
    /// If it is binned in several variables.
    pub cells: Option<NamedCells>,
    pub rows: Range<usize>,
    /// Without binning, one bin.
    pub bins: Range<usize>,
    /// The sum of the bins. It has a slot of its own because one event feeds several bins.
    pub total: usize,
    /// The events that read a surrogate's output, and those that read one out of its domain.
    pub reading: [usize; 2],
}

impl Selection {
    /// The label and slot of each row of its cut flow, from that of all events.
    pub fn labelled_rows(&self) -> impl Iterator<Item = (&str, usize)> {
        let cuts = self.cuts.iter().map(|(label, _)| label.as_str()).zip(self.rows.clone());
        [("all", ALL_EVENTS)].into_iter().chain(cuts)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub selections: Vec<Selection>,
    pub slots: usize,
}

fn labelled(cut: &Cut) -> Result<(String, Text)> {
    match &cut.value {
        Either::Short(text) => Ok((text.clone(), Located { value: text.clone(), place: cut.place.clone() })),
        Either::Long(entry) => match entry.first() {
            Some((label, text)) if entry.len() == 1 => Ok((label.value.clone(), text.clone())),
            _ => {
                bail!(at cut.place, "a cut has {} entries", entry.len();
                    "start each cut with a dash: `- label: condition`")
            }
        },
    }
}

fn inherited<'a>(card: &'a Card, mut after: Option<&'a Text>, own: &'a [Cut]) -> Result<Vec<(String, Text)>> {
    let mut chain = vec![own];
    while let Some(name) = after {
        if chain.len() > card.cutflows.len() + card.regions.len() + 1 {
            bail!(at name.place, "`{name}` comes after itself"; "break the cycle of `after` keys");
        }
        let (cuts, parent) = match (card.cutflows.get(name), card.regions.get(name)) {
            (Some(cutflow), _) => (cutflow.cuts(), cutflow.after()),
            (_, Some(region)) => (&region.cuts[..], region.after.as_ref()),
            _ => {
                return Err(Error::unknown(
                    "cut flow",
                    name,
                    card.cutflows.keys().chain(card.regions.keys()),
                )
                .at(&name.place));
            }
        };
        chain.push(cuts);
        after = parent;
    }
    chain.into_iter().rev().flatten().take(limits::BINS + 1).map(labelled).collect()
}

impl Layout {
    pub fn of(card: &Card) -> Result<Self> {
        let mut written = Vec::new();
        for (name, cutflow) in &card.cutflows {
            written.push((SelectionKind::Cutflow, name, cutflow.after(), cutflow.cuts(), None));
        }
        for (name, region) in &card.regions {
            let binning = region.bins.as_ref().map(|bins| bins.binning(&bins.place)).transpose()?;
            written.push((SelectionKind::Region, name, region.after.as_ref(), &region.cuts, binning));
        }
        for (name, Histogram { after, cuts, of, label, edges }) in &card.histograms {
            let binning = Binning::in_one_variable(of, label.as_ref(), edges)?;
            written.push((SelectionKind::Histogram, name, after.as_ref(), cuts, Some(binning)));
        }
        let (mut layout, mut size) = (Self { selections: Vec::new(), slots: ALL_EVENTS + 1 }, 0);
        for (kind, name, after, cuts, binning) in written {
            let cuts = inherited(card, after, cuts)?;
            let (of, label, edges, cells) = match binning {
                Some(Binning { of, label, edges, cells }) => (Some(of), label, edges, cells),
                None => Default::default(),
            };
            let rows = layout.slots..layout.slots + cuts.len();
            let total = rows.end + edges.len().saturating_sub(1).max(1);
            size += total - rows.start;
            if size > limits::BINS {
                bail!(at name.place, "the card has more bins and cut-flow rows than the limit of {}",
                    limits::BINS;
                    "split the card");
            }
            layout.slots = total + 3;
            let (name, bins) = (name.clone(), rows.end..total);
            layout.selections.push(Selection {
                kind,
                name,
                cuts,
                of,
                label,
                edges,
                cells,
                rows,
                bins,
                total,
                reading: [total + 1, total + 2],
            });
        }
        fits::check(card)?;
        layout.check_systematics(card)?;
        Ok(layout)
    }

    /// The regions and histograms.
    pub fn binned(&self) -> impl Iterator<Item = &Selection> {
        self.selections.iter().filter(|selection| selection.kind != SelectionKind::Cutflow)
    }

    fn check_systematics(&self, card: &Card) -> Result<()> {
        for (name, written) in &card.systematics {
            let systematic = written.in_full();
            systematic.check(name)?;
            for (region, sizes) in &systematic.regions {
                let Some(selection) = self.binned().find(|selection| selection.name == *region) else {
                    let known = self.binned().map(|selection| &selection.name);
                    return Err(Error::unknown("region", region, known).at(&region.place));
                };
                if sizes.len() != 1 && sizes.len() != selection.bins.len() {
                    bail!(at region.place, "`{name}` has {} sizes for `{region}`, which has {} bins", sizes.len(), selection.bins.len();
                        "give one for each bin, or one for all");
                }
            }
        }
        Ok(())
    }

    pub fn of_kind(&self, kind: SelectionKind) -> impl Iterator<Item = &Selection> {
        self.selections.iter().filter(move |selection| selection.kind == kind)
    }

    pub fn position(&self, kind: SelectionKind, name: &Text) -> Result<usize> {
        self.selections
            .iter()
            .position(|selection| selection.kind == kind && selection.name == *name)
            .ok_or_else(|| {
                let known = self.of_kind(kind).map(|selection| &selection.name);
                Error::unknown(kind.name(), name, known).at(&name.place)
            })
    }

    pub fn get(&self, kind: SelectionKind, name: &Text) -> Result<&Selection> {
        Ok(&self.selections[self.position(kind, name)?])
    }
}

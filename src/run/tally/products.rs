//! The sums of products between bins, from which the covariance of their Monte Carlo errors follows.
//!
//! One event can fill several bins: with a probability for each, or through its counter-events. Their errors
//! are then shared, and do not average away when the bins are fitted together.

use std::collections::BTreeMap;

use super::sums::Sums;
use crate::base::limits;
use crate::card::layout::{Layout, SelectionKind};
use crate::card::likelihood::Fit;
use crate::card::types::Card;

/// Which pairs of slots have their products kept: bins that are fitted together.
pub(super) struct FittedBins {
    /// By slot, the fits that it is in.
    fits: Vec<Vec<usize>>,
    /// By slot. Upper limits take the whole yield of a control region, and not only that in domain.
    is_control: Vec<bool>,
    /// Some fit is too large to have its products kept.
    pub is_incomplete: bool,
}

impl FittedBins {
    pub fn new(card: &Card, layout: &Layout) -> Self {
        let mut bins = Self {
            fits: vec![Vec::new(); layout.slots],
            is_control: vec![false; layout.slots],
            is_incomplete: false,
        };
        let mut pairs = 0;
        for (index, Fit { regions, .. }) in card.likelihood.fits(card).iter().enumerate() {
            let size: usize = regions.iter().map(|name| card.regions[*name].bin_count()).sum();
            let more = size * size.saturating_sub(1) / 2;
            if pairs + more > limits::BIN_PAIRS {
                bins.is_incomplete = true;
            } else if more > 0 {
                pairs += more;
                for region in
                    layout.of_kind(SelectionKind::Region).filter(|region| regions.contains(&&region.name))
                {
                    for slot in region.bins.clone() {
                        bins.fits[slot].push(index);
                        bins.is_control[slot] = card.regions[&region.name].control;
                    }
                }
            }
        }
        bins
    }

    /// `contributions` are what one event or NLO group adds to each slot, anywhere and in the domain.
    pub fn add_products(&self, slots: &mut [Sums], contributions: &BTreeMap<usize, [f64; 2]>, copies: f64) {
        let mut earlier: Vec<(usize, f64, f64)> = Vec::new();
        for (&slot, &[all, in_domain]) in contributions {
            if self.fits[slot].is_empty() {
                continue;
            }
            let in_limits = if self.is_control[slot] { all } else { in_domain };
            let sums = &mut slots[slot];
            for &(other, other_all, other_in_limits) in &earlier {
                if self.fits[slot].iter().any(|fit| self.fits[other].contains(fit)) {
                    *sums.all.products.entry(other).or_default() += copies * all * other_all;
                    *sums.in_domain.products.entry(other).or_default() +=
                        copies * in_limits * other_in_limits;
                }
            }
            earlier.push((slot, all, in_limits));
        }
    }
}

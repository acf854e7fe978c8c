//! Where each bundle's variants lie among a slot's sums, and the shifts that they give.

use super::bundle_info::BundleInfo;
use super::sums::Tally;

impl Tally {
    /// The length of `Part::members`.
    pub fn variants(&self) -> usize {
        self.bundles.iter().map(BundleInfo::variants).sum()
    }

    fn split<'a, T>(&'a self, mut variants: &'a [T]) -> impl Iterator<Item = (&'a BundleInfo, &'a [T])> {
        self.bundles.iter().map(move |bundle| {
            let of_bundle;
            (of_bundle, variants) = variants.split_at(bundle.variants());
            (bundle, of_bundle)
        })
    }

    /// Each bundle with its members at the nominal settings, from a list like `Part::members`.
    pub fn by_bundle<'a, T>(&'a self, variants: &'a [T]) -> impl Iterator<Item = (&'a BundleInfo, &'a [T])> {
        self.split(variants).map(|(bundle, of_bundle)| (bundle, &of_bundle[..bundle.members]))
    }

    /// Unique to each bundle's nuisance inputs.
    pub fn nuisance_names(&self) -> Vec<String> {
        self.bundles
            .iter()
            .flat_map(|bundle| bundle.nuisances.iter().map(|name| format!("{}_{name}", bundle.label())))
            .collect()
    }

    /// Unique to each output of each bundle that has a non-closure.
    pub fn non_closure_names(&self) -> Vec<String> {
        let names = |bundle: &BundleInfo| {
            Vec::from_iter(bundle.non_closure.keys().map(|name| format!("{}_{name}", bundle.label())))
        };
        self.bundles.iter().flat_map(names).collect()
    }

    /// For each of them, half of the change from shifting the output down to shifting it up.
    pub fn non_closure_shifts(&self, variants: &[f64]) -> Vec<f64> {
        let pairs = self
            .split(variants)
            .flat_map(|(bundle, of_bundle)| of_bundle[bundle.solved_variants()..].chunks(2));
        pairs.map(|ends| (ends[0] - ends[1]) / 2.0).collect()
    }

    /// For each nuisance, how far +1σ raises the ensemble's mean, and how far −1σ lowers it.
    pub fn nuisance_shifts(&self, variants: &[f64]) -> Vec<[f64; 2]> {
        let shifts = self.split(variants).flat_map(|(bundle, of_bundle)| {
            let means: Vec<f64> = of_bundle[..bundle.solved_variants()]
                .chunks(bundle.members)
                .map(|members| members.iter().sum::<f64>() / members.len() as f64)
                .collect();
            Vec::from_iter(means[1..].chunks(2).map(|ends| [ends[0] - means[0], means[0] - ends[1]]))
        });
        shifts.collect()
    }
}

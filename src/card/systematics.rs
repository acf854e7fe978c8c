//! How a card writes a systematic uncertainty on the signal.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::base::error::{Result, bail};
use crate::base::shorthand::{Either, List, Scalar};
use crate::base::units::Fraction;
use crate::base::yaml::{Located, Named, Text};

/// A relative change at +1σ, such as `5%` or `-0.05`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Scalar")]
#[cfg_attr(test, schemars(inline, with = "Scalar"))]
pub(crate) struct Size(pub f64);

impl TryFrom<Scalar> for Size {
    type Error = String;

    fn try_from(Scalar(text): Scalar) -> std::result::Result<Self, String> {
        let unsigned = text.trim().strip_prefix(['-', '−']);
        match unsigned.unwrap_or(&text).parse::<Fraction>() {
            Ok(Fraction(size)) if size <= 1.0 => Ok(Self(if unsigned.is_some() { -size } else { size })),
            _ => Err(format!(
                "expected a relative size of at most 100%, such as `5%` or `0.05`, and found `{text}`"
            )),
        }
    }
}

/// It has `size`, `size` with `of`, `regions`, or `up` and perhaps `down`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Systematic {
    /// Of every yield, or of what `of` names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Size>,
    /// The fall at −1σ, if it differs from `size`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_down: Option<Size>,
    /// Maps, efficiencies, smearings, parameters, variables or attributes, which are multiplied by 1 ± size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<Located<List<String>>>,
    /// By region or histogram, one size for all its bins, or one for each.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub regions: Named<List<Size>>,
    /// What some of those definitions are at +1σ. A map is replaced by another map.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[cfg_attr(test, schemars(with = "IndexMap<String, Scalar>"))]
    pub up: Named<Text>,
    /// Likewise at −1σ. Without it, the yields move as far the other way.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[cfg_attr(test, schemars(with = "IndexMap<String, Scalar>"))]
    pub down: Named<Text>,
}

/// A flat size alone, or in full.
pub(crate) type WrittenSystematic = Either<Size, Systematic>;

impl WrittenSystematic {
    pub fn in_full(&self) -> Cow<'_, Systematic> {
        match self {
            Self::Short(size) => Cow::Owned(Systematic { size: Some(*size), ..Systematic::default() }),
            Self::Long(systematic) => Cow::Borrowed(systematic),
        }
    }
}

impl Systematic {
    /// The rise at +1σ and the fall at −1σ, if it has a `size`.
    pub fn sizes(&self) -> Option<[f64; 2]> {
        let up = self.size?;
        Some([up.0, self.size_down.unwrap_or(up).0])
    }

    /// Likewise, if they are those of every yield.
    pub fn flat(&self) -> Option<[f64; 2]> {
        self.sizes().filter(|_| self.of.is_none())
    }

    /// How often the events go through a varied card for it: not at all, for +1σ, or for both sides.
    pub fn varied_sides(&self) -> usize {
        if self.of.is_some() || !self.down.is_empty() { 2 } else { usize::from(!self.up.is_empty()) }
    }

    pub(super) fn check(&self, name: &Text) -> Result<()> {
        let forms = [self.size.is_some(), !self.regions.is_empty(), !self.up.is_empty()];
        let needs_size = self.of.is_some() || self.size_down.is_some();
        if forms.iter().filter(|&&is_given| is_given).count() != 1
            || needs_size && self.size.is_none()
            || !self.down.is_empty() && self.up.is_empty()
        {
            bail!(at name.place, "the systematic `{name}` has keys that do not go together";
                "give a `size`, a `size` and what it is `of`, sizes by `regions`, or `up` and `down`");
        }
        // The name is that of a parameter of the likelihood.
        if name.trim().is_empty() || name.starts_with("surrogate_") {
            bail!(at name.place, "a systematic cannot be called `{name}`"; "choose another name");
        }
        Ok(())
    }
}

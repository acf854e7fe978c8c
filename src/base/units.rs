//! Quantities as people write them: `13 TeV`, `139 fb^-1`, `1.2pb`, `20%`.

#[cfg(test)]
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

#[cfg(test)]
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::text::shorten;

/// The size of an energy unit in GeV.
pub(crate) fn energy_unit(name: &str) -> Option<f64> {
    [("keV", 1e-6), ("MeV", 1e-3), ("GeV", 1.0), ("TeV", 1e3)]
        .iter()
        .find(|(unit, _)| unit.eq_ignore_ascii_case(name))
        .map(|&(_, gev)| gev)
}

/// The size of an area unit in pb, as a power of ten.
fn barn_exponent(name: &str) -> Option<i32> {
    Some(match name.to_lowercase().as_str() {
        "ab" => -6,
        "fb" => -3,
        "pb" => 0,
        "nb" => 3,
        "ub" | "µb" | "μb" => 6,
        "mb" => 9,
        _ => return None,
    })
}

/// Dividing keeps `1200 fb` exactly equal to `1.2 pb`.
fn shift(value: f64, exponent: i32) -> f64 {
    if exponent < 0 { value / 10f64.powi(-exponent) } else { value * 10f64.powi(exponent) }
}

/// The leading number, and the rest without its spaces.
fn split(text: &str) -> Option<(f64, String)> {
    let text = text.trim().replace('−', "-").replace(".inf", "inf").replace(".Inf", "inf");
    let (value, used) = fast_float2::parse_partial::<f64, _>(&text).ok()?;
    (!value.is_nan()).then(|| (value, text[used..].split_whitespace().collect()))
}

fn positive(value: f64) -> Option<f64> {
    (value > 0.0 && value.is_finite()).then_some(value)
}

/// What a quantity type must say about itself; parsing and serde follow from it.
trait Unit: Sized {
    const EXPECTED: &str;
    fn from_parts(value: f64, unit: &str) -> Option<Self>;
}

fn parse<T: Unit>(text: &str) -> Result<T, String> {
    split(text)
        .and_then(|(value, unit)| T::from_parts(value, &unit))
        .ok_or_else(|| format!("`{}` is not {}", shorten(text, 60), T::EXPECTED))
}

struct Visitor<T>(PhantomData<T>);

impl<T: Unit> de::Visitor<'_> for Visitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(T::EXPECTED)
    }
    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        parse(text).map_err(E::custom)
    }
    fn visit_f64<E: de::Error>(self, value: f64) -> Result<T, E> {
        self.visit_str(&value.to_string())
    }
    fn visit_i64<E: de::Error>(self, value: i64) -> Result<T, E> {
        self.visit_str(&value.to_string())
    }
    fn visit_u64<E: de::Error>(self, value: u64) -> Result<T, E> {
        self.visit_str(&value.to_string())
    }
}

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident, $suffix:literal, $expected:literal, $from_parts:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub(crate) struct $name(pub f64);

        impl Unit for $name {
            const EXPECTED: &str = $expected;
            fn from_parts(value: f64, unit: &str) -> Option<Self> {
                let convert: fn(f64, &str) -> Option<f64> = $from_parts;
                convert(value, unit).map(Self)
            }
        }

        impl FromStr for $name {
            type Err = String;
            fn from_str(text: &str) -> Result<Self, String> {
                parse(text)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(Visitor(PhantomData))
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match Self::from_parts(self.0, "") {
                    Some(_) if self.0.is_finite() => serializer.serialize_f64(self.0),
                    None if $suffix.is_empty() => serializer.serialize_str(&format!("{}%", 100.0 * self.0)),
                    _ => serializer.serialize_str(&format!("{}{}", self.0, $suffix)),
                }
            }
        }

        #[cfg(test)]
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }
            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                let types: &[&str] = if $suffix.is_empty() { &["number", "string"] } else { &["string"] };
                json_schema!({"description": $expected, "type": types})
            }
        }
    };
}

quantity!(
    /// In GeV.
    Energy, "", "a positive energy such as `13 TeV`",
    |value, unit| positive(Number::from_parts(value, unit)?.0)
);
quantity!(
    /// A plain number, or an energy in GeV. It may be infinite.
    Number, "", "a number such as `500`, `1.5 TeV` or `.inf`",
    |value, unit| if unit.is_empty() { Some(value) } else { Some(value * energy_unit(unit)?) }
);
quantity!(
    /// In pb.
    CrossSection, " pb", "a positive cross-section with its unit, such as `1.2pb` or `35 fb`",
    |value, unit| positive(shift(value, barn_exponent(unit)?))
);
quantity!(
    /// In 1/fb.
    Luminosity, " /fb", "a positive luminosity with its unit, such as `139 /fb` or `139 fb^-1`",
    |value, unit| {
        let inverse = ["^-1", "^{-1}", "^(-1)", "**-1", "-1", "⁻¹"].iter().find_map(|end| unit.strip_suffix(end));
        let area = inverse.or_else(|| ["/", "inv", "i"].iter().find_map(|start| unit.strip_prefix(start)))?;
        positive(shift(value, -3 - barn_exponent(area)?))
    }
);
quantity!(
    /// A share. A bare number above one is refused, since `20` could mean 20% or 2000%.
    Fraction, "", "a share such as `20%` or `0.2`",
    |value, unit| match unit {
        "%" if value >= 0.0 && value.is_finite() => Some(value / 100.0),
        "" if (0.0..=1.0).contains(&value) => Some(value),
        _ => None,
    }
);

impl Luminosity {
    pub fn per_pb(self) -> f64 {
        self.0 * 1e3
    }
}

/// Fit to multiply every yield by, as a K-factor or a cross-section is.
pub(crate) fn is_scale(value: f64) -> bool {
    value > 0.0 && value < 1e30
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn luminosity_in_every_spelling() {
        for text in
            ["139 /fb", "139/fb", "139 fb^-1", "139 fb⁻¹", "139fb-1", "139 ifb", "1.39e5 /pb", "139 fb^{-1}"]
        {
            assert_eq!(text.parse(), Ok(Luminosity(139.0)), "{text}");
        }
        for text in ["139", "139 fb", "-1 /fb", "nan /fb", "inf /fb", "1,39 /fb"] {
            assert!(text.parse::<Luminosity>().is_err(), "{text}");
        }
    }

    #[test]
    fn other_quantities() {
        assert_eq!("1200 fb".parse(), Ok(CrossSection(1.2)));
        assert_eq!("1.5 TeV".parse(), Ok(Number(1500.0)));
        assert_eq!("-.inf".parse(), Ok(Number(f64::NEG_INFINITY)));
        assert_eq!("20 %".parse(), Ok(Fraction(0.2)));
        assert!("1.2".parse::<CrossSection>().is_err() && "20".parse::<Fraction>().is_err());
    }
}

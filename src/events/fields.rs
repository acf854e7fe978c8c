//! The blank-separated numbers of a line, as C++ and Fortran write them.

use super::decimal::{Printed, short_integer};
use crate::base::error::{Error, Result, bail, error};
use crate::base::text::shorten;
use crate::physics::momentum::Momentum;

/// Far above any collider in either GeV or MeV, and far below where squares overflow.
const MAX_MOMENTUM: f64 = 1e15;
/// Sums of squared weights must stay finite.
const MAX_WEIGHT: f64 = 1e140;

pub(super) struct Fields<'a>(pub &'a [u8]);

pub(super) fn quote(token: &[u8]) -> String {
    shorten(&String::from_utf8_lossy(token.trim_ascii()), 40)
}

/// Also reads `1.5D+03`, and `0.375-103` with its missing exponent letter.
pub(super) fn parse_float(token: &[u8]) -> Option<f64> {
    let (value, used) = fast_float2::parse_partial::<f64, _>(token).ok()?;
    let exponent = match &token[used..] {
        [] => return Some(value),
        [b'D' | b'd', exponent @ ..] => exponent,
        exponent @ [b'+' | b'-', _, _, _] => exponent,
        _ => return None,
    };
    fast_float2::parse([&token[..used], b"e", exponent].concat()).ok()
}

pub(super) fn parse_integer(token: &[u8]) -> Option<i64> {
    let (sign, digits) = match token {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    let add_digit = |value: i64, &digit: &u8| {
        value.checked_mul(10)?.checked_add(digit.is_ascii_digit().then(|| i64::from(digit - b'0'))?)
    };
    if digits.is_empty() { None } else { Some(sign * digits.iter().try_fold(0, add_digit)?) }
}

#[inline(always)]
fn is_usable(momentum: &Momentum) -> bool {
    momentum.px.abs() + momentum.py.abs() + momentum.pz.abs() + momentum.energy.abs() <= MAX_MOMENTUM
}

#[inline]
pub(super) fn check_momentum(momentum: Momentum) -> Result<Momentum> {
    if !is_usable(&momentum) {
        bail!("the momentum is beyond {MAX_MOMENTUM:e}, or no number"; "regenerate the file, or remove the event");
    }
    Ok(momentum)
}

pub(super) fn check_weight(weight: f64, name: &str) -> Result<f64> {
    if weight.abs() < MAX_WEIGHT {
        return Ok(weight);
    }
    bail!("{name} is {weight:e}, not a finite number of usable size";
        "regenerate the file, or remove the event")
}

#[cold]
fn malformed(what: &str, token: &[u8], expected: &str) -> Error {
    error!("{what} is `{}`, not {expected}", quote(token); "regenerate the file, or remove the event")
}

impl<'a> Fields<'a> {
    pub fn rest(&self) -> &'a [u8] {
        self.0.trim_ascii()
    }

    #[inline]
    pub fn token(&mut self, what: &str) -> Result<&'a [u8]> {
        self.next().ok_or_else(|| error!("the line ends before {what}"; "the file is damaged or truncated"))
    }

    pub fn pass(&mut self, count: usize, what: &str) -> Result<()> {
        (0..count).try_for_each(|_| self.token(what).map(drop))
    }

    #[inline]
    pub fn integer<T: TryFrom<i64>>(&mut self, what: &str) -> Result<T> {
        let token = self.token(what)?;
        let value = parse_integer(token).and_then(|value| T::try_from(value).ok());
        value.ok_or_else(|| malformed(what, token, "a whole number in its range"))
    }

    pub fn bounded(&mut self, what: &str, limit: usize) -> Result<usize> {
        match self.integer(what)? {
            count if count > limit => {
                bail!("{what} is {count}, past the limit of {limit}"; "check that the file is sound")
            }
            count => Ok(count),
        }
    }

    #[inline]
    pub fn float(&mut self, what: &str) -> Result<f64> {
        // Most numbers are plain, and parsing them in place saves a pass to find their end.
        let text = self.0.trim_ascii_start();
        if let Ok((value, used)) = fast_float2::parse_partial::<f64, _>(text)
            && value.is_finite()
            && text.get(used).is_none_or(u8::is_ascii_whitespace)
        {
            self.0 = &text[used..];
            return Ok(value);
        }
        let token = self.token(what)?;
        parse_float(token)
            .filter(|value| value.is_finite())
            .ok_or_else(|| malformed(what, token, "a finite number"))
    }

    /// This and the next two take only the usual spelling, and leave all else to the slower methods.
    #[inline(always)]
    pub fn plain_integer(&mut self) -> Option<i32> {
        let number;
        (number, self.0) = short_integer(self.0)?;
        Some(number)
    }

    #[inline(always)]
    pub fn printed(&mut self) -> Option<Printed<'a>> {
        let number;
        (number, self.0) = Printed::split(self.0)?;
        Some(number)
    }

    #[inline(always)]
    pub fn printed_components(&mut self) -> Option<[Printed<'a>; 4]> {
        Some([self.printed()?, self.printed()?, self.printed()?, self.printed()?])
    }

    #[inline]
    pub fn momentum(&mut self) -> Result<Momentum> {
        let mut ahead = Fields(self.0);
        if let Some(momentum) = ahead.printed_components().and_then(printed_momentum) {
            self.0 = ahead.0;
            return Ok(momentum);
        }
        let (px, py) = (self.float("the momentum px")?, self.float("the momentum py")?);
        let (pz, energy) = (self.float("the momentum pz")?, self.float("the energy")?);
        check_momentum(Momentum { px, py, pz, energy })
    }
}

#[inline(always)]
pub(super) fn printed_momentum([px, py, pz, energy]: [Printed; 4]) -> Option<Momentum> {
    let (px, py, pz, energy) = (px.value()?, py.value()?, pz.value()?, energy.value()?);
    Some(Momentum { px, py, pz, energy }).filter(is_usable)
}

/// A weight that is no number becomes NaN, which is refused only if that weight is used.
pub(super) fn lenient_weight(token: &[u8]) -> f64 {
    parse_float(token).unwrap_or(f64::NAN)
}

impl<'a> Iterator for Fields<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let text = self.0.trim_ascii_start();
        let (token, rest) =
            text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
        self.0 = rest;
        Some(token).filter(|token| !token.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fortran_numbers() {
        let numbers = ["0.68D+04", "-.325d2", "0.375-103", "+7.5e+08", "1.0-2", "1,5"];
        let expected = [Some(6800.0), Some(-32.5), Some(3.75e-104), Some(7.5e8), None, None];
        assert_eq!(numbers.map(|text| parse_float(text.as_bytes())), expected);
    }
}

//! A plot's axis: its range, its ticks, and where values lie along it.

use std::ops::Range;

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

const MAX_TICKS: usize = 8;

#[derive(Clone)]
pub(super) struct Axis<'a> {
    pub label: &'a str,
    pub is_log: bool,
    /// These two are chosen from the data, unless they are given.
    pub range: Option<Range<f64>>,
    pub ticks: Option<Vec<(f64, String)>>,
}

/// An axis with its range settled.
pub(super) struct Scale<'a> {
    pub axis: &'a Axis<'a>,
    range: Range<f64>,
    pub pixels: Range<i32>,
}

/// Never empty.
fn bounds(values: impl Iterator<Item = f64>) -> Range<f64> {
    match values
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
    {
        (low, high) if high - low > 1e-12 * high.abs() => low..high,
        (only, _) if only.is_finite() => only - 0.5 * only.abs().max(1.0)..only + 0.5 * only.abs().max(1.0),
        _ => 0.0..1.0,
    }
}

/// Without the digits that only rounding gave it.
pub(super) fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    match rounded {
        _ if value.is_infinite() => if value > 0.0 { "∞" } else { "−∞" }.into(),
        _ if rounded == 0.0 || (1e-3..1e5).contains(&rounded.abs()) => (rounded + 0.0).to_string(),
        _ => format!("{rounded:e}"),
    }
    .replace('-', "−")
}

fn power_of_ten(exponent: i32) -> String {
    let raised =
        |c: char| c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻');
    match exponent {
        0 | 1 => 10i32.pow(exponent as u32).to_string(),
        _ => format!("10{}", String::from_iter(exponent.to_string().chars().map(raised))),
    }
}

impl<'a> Axis<'a> {
    pub fn linear(label: &'a str) -> Self {
        Self { label, is_log: false, range: None, ticks: None }
    }

    pub fn log(label: &'a str) -> Self {
        Self { is_log: true, ..Self::linear(label) }
    }

    pub fn over(self, range: Range<f64>) -> Self {
        Self { range: Some(range), ..self }
    }

    pub fn can_show(&self, value: f64) -> bool {
        value.abs() < 1e100 && (value > 1e-100 || !self.is_log)
    }

    pub fn scale(&'a self, values: impl Iterator<Item = f64>, pixels: Range<i32>) -> Scale<'a> {
        let warp = |value: f64| if self.is_log { value.log10() } else { value };
        let range = match (&self.range, bounds(values.filter(|&value| self.can_show(value)).map(warp))) {
            (Some(given), _) => bounds([given.start, given.end].into_iter().map(warp)),
            (None, Range { start, end }) if self.is_log => start.floor()..end.ceil(),
            (None, Range { start, end }) => start - 0.05 * (end - start)..end + 0.05 * (end - start),
        };
        Scale { axis: self, range, pixels }
    }
}

impl Scale<'_> {
    /// From 0 to 1 within the range.
    fn share(&self, value: f64) -> f64 {
        let warped = if self.axis.is_log { value.max(0.0).log10() } else { value };
        (warped - self.range.start) / (self.range.end - self.range.start)
    }

    pub fn holds(&self, value: f64) -> bool {
        (-1e-9..=1.0 + 1e-9).contains(&self.share(value))
    }

    /// What lies beyond an end is put on it.
    pub fn pixel(&self, value: f64) -> i32 {
        let Range { start, end } = self.pixels;
        start + (self.share(value).clamp(0.0, 1.0) * f64::from(end - start)).round() as i32
    }

    /// In pixels: the multiples of each power of ten, on a logarithmic axis that has room for them.
    pub fn minor_ticks(&self) -> Vec<i32> {
        let Range { start, end } = self.range;
        if !self.axis.is_log || f64::from(self.pixels.end.abs_diff(self.pixels.start)) < 45.0 * (end - start)
        {
            return Vec::new();
        }
        let decades = (start.floor() as i32..=end.floor() as i32).map(|exponent| 10f64.powi(exponent));
        let values = decades.flat_map(|decade| (2..10).map(move |multiple| f64::from(multiple) * decade));
        values.filter(|&value| self.holds(value)).map(|value| self.pixel(value)).collect()
    }

    pub fn ticks(&self) -> Vec<(f64, String)> {
        let Range { start, end } = self.range;
        let most = (self.pixels.end.abs_diff(self.pixels.start) as usize / 28).clamp(3, MAX_TICKS);
        match &self.axis.ticks {
            Some(ticks) => ticks.clone(),
            None if self.axis.is_log => {
                let exponents =
                    (start.ceil() as i32..=end.floor() as i32).step_by(1 + (end - start) as usize / most);
                exponents.map(|exponent| (10f64.powi(exponent), power_of_ten(exponent))).collect()
            }
            None => {
                let tick = |value: f64| {
                    (value, number(if value.abs() < 1e-9 * (end - start) { 0.0 } else { value }))
                };
                RangedCoordf64::from(start..end).key_points(most).into_iter().map(tick).collect()
            }
        }
    }
}

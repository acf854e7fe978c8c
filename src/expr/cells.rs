//! Bins in several variables, each of which is a box in some of them.

/// The values of one variable that a cell takes.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    Any,
    Exactly(f64),
    /// It holds its lower end.
    Between(f64, f64),
}

impl Side {
    /// A missing value is NaN, and only [`Self::Any`] takes that.
    fn holds(self, value: f64) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(only) => value == only,
            Self::Between(low, high) => {
                low <= value && (value < high || value == f64::INFINITY && value == high)
            }
        }
    }

    fn meets(self, other: Self) -> bool {
        match (self, other) {
            (Self::Any, _) | (_, Self::Any) => true,
            (Self::Exactly(value), side) | (side, Self::Exactly(value)) => side.holds(value),
            (Self::Between(low, high), Self::Between(other_low, other_high)) => {
                low < other_high && other_low < high
            }
        }
    }
}

/// By cell and variable.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Cells(Vec<Vec<Side>>);

impl Cells {
    /// `sides` has, for each variable, no number, one value, or two edges. Gives an earlier cell that overlaps it.
    pub fn push(&mut self, sides: &[Vec<f64>]) -> Option<usize> {
        let side = |numbers: &Vec<f64>| match numbers[..] {
            [only] => Side::Exactly(only),
            [low, high] => Side::Between(low, high),
            _ => Side::Any,
        };
        let sides = Vec::from_iter(sides.iter().map(side));
        let overlapping = self.0.iter().position(|cell| cell.iter().zip(&sides).all(|(a, &b)| a.meets(b)));
        self.0.push(sides);
        overlapping
    }

    pub(super) fn position(&self, values: &[f64]) -> Option<usize> {
        self.0.iter().position(|cell| cell.iter().zip(values).all(|(side, &value)| side.holds(value)))
    }
}

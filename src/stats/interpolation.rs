//! pyhf's default interpolations between a modifier's −1σ, nominal and +1σ.
//!
//! Each gives its value and first two derivatives, all continuous.

/// `normsys`, code 4: exponential beyond ±1, and a sixth-order polynomial between.
#[derive(Clone, Debug)]
pub(super) struct Exponential {
    /// ln(hi) and −ln(lo).
    slopes: [f64; 2],
    /// Of α to α⁶.
    coefficients: [f64; 6],
}

impl Exponential {
    pub fn new(hi: f64, lo: f64) -> Self {
        let slopes = [hi.ln(), -lo.ln()];
        // The even and odd parts of the two exponentials, and of their derivatives, at α = 1.
        let derivative =
            |order: i32, sign: f64| (hi * slopes[0].powi(order) + sign * lo * (-slopes[1]).powi(order)) / 2.0;
        let ([e0, e1, e2], [o0, o1, o2]) =
            ([0, 1, 2].map(|n| derivative(n, 1.0)), [0, 1, 2].map(|n| derivative(n, -1.0)));
        let e0 = e0 - 1.0;
        let coefficients = [
            (15.0 * o0 - 7.0 * o1 + o2) / 8.0,
            (24.0 * e0 - 9.0 * e1 + e2) / 8.0,
            (-5.0 * o0 + 5.0 * o1 - o2) / 4.0,
            (-12.0 * e0 + 7.0 * e1 - e2) / 4.0,
            (3.0 * o0 - 3.0 * o1 + o2) / 8.0,
            (8.0 * e0 - 5.0 * e1 + e2) / 8.0,
        ];
        Self { slopes, coefficients }
    }

    pub fn at(&self, alpha: f64) -> [f64; 3] {
        if alpha.abs() >= 1.0 {
            let slope = self.slopes[usize::from(alpha < 0.0)];
            let value = (slope * alpha).exp();
            return [value, slope * value, slope * slope * value];
        }
        let horner = |[value, first, second]: [f64; 3], c: &f64| {
            [value * alpha + c, first * alpha + value, second * alpha + 2.0 * first]
        };
        self.coefficients.iter().rev().chain([&1.0]).fold([0.0; 3], horner)
    }
}

/// `histosys`, code 4p: a bin shifts by α · (up + down) / 2 plus this times (up − down) / 2. It is |α|
/// beyond ±1, and rounded between.
pub(super) fn rounded_abs(alpha: f64) -> [f64; 3] {
    if alpha.abs() >= 1.0 {
        return [alpha.abs(), alpha.signum(), 0.0];
    }
    let a2 = alpha * alpha;
    [
        a2 * (15.0 + a2 * (3.0 * a2 - 10.0)),
        alpha * (30.0 + a2 * (18.0 * a2 - 40.0)),
        30.0 + a2 * (90.0 * a2 - 120.0),
    ]
    .map(|x| x / 8.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_are_smooth_where_their_pieces_meet() {
        let exponential = Exponential::new(1.4, 0.9);
        for end in [-1.0, 1.0] {
            for function in [&|alpha| exponential.at(alpha), &rounded_abs as &dyn Fn(f64) -> [f64; 3]] {
                let (outside, inside) = (function(end), function(end * (1.0 - 1e-10)));
                assert!(
                    outside.iter().zip(inside).all(|(a, b)| (a - b).abs() < 1e-8),
                    "{outside:?} {inside:?}"
                );
            }
        }
        assert!(
            (exponential.at(1.0)[0] - 1.4).abs() < 1e-14 && (exponential.at(-1.0)[0] - 0.9).abs() < 1e-14
        );
    }
}

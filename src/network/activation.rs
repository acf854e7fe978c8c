//! Functions applied to each value on its own.

use pulp::Simd;

use super::kernel::{Lanes, TILE};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Activation {
    Identity,
    /// `scale · (x if x > 0, else alpha · (eˣ − 1))`, which is also SELU.
    Elu {
        alpha: f32,
        scale: f32,
    },
    /// With a slope of 0, ReLU.
    LeakyRelu(f32),
    Sigmoid,
    Tanh,
    /// The rest are rare enough to need no vector form.
    Softplus,
    Gelu,
    GeluTanh,
    Erf,
    Sin,
    Cos,
    Exp,
    Log,
    Abs,
    Power(f32),
    Clip(f32, f32),
    Truncate,
    /// These two give 0 or 1.
    IsZero,
    IsPositive,
}

/// Adding 1.5 · 2²³ rounds to a whole number, and leaves it, biased as an exponent, in the low bits.
const ROUNDER: f32 = 12_582_912.0 + 127.0;

/// `height · (eˣ − 1)` for x < 0, to 2e-7 of `height`. Only the absolute error matters, which saves a third of [`exp`].
#[inline(always)]
fn scaled_exp_m1<S: Simd>(simd: S, x: S::f32s, height: f32) -> S::f32s {
    // A minimax fit of 2ʳ for |r| ≤ ½.
    #[expect(clippy::approx_constant, reason = "a fitted coefficient, which only lies near ln 2")]
    const SERIES: [f32; 6] = [0.001_326_472_7, 0.009_671_513, 0.055_507_336, 0.240_222_42, 0.693_147, 1.0];
    let (x, log2_e) = (simd.max_f32s(x, simd.splat_f32s(-30.0)), simd.splat_f32s(std::f32::consts::LOG2_E));
    let shifted = simd.mul_add_e_f32s(x, log2_e, simd.splat_f32s(ROUNDER));
    let rest = simd.mul_add_e_f32s(x, log2_e, simd.sub_f32s(simd.splat_f32s(ROUNDER), shifted));
    let mut series = simd.splat_f32s(height * SERIES[0]);
    for coefficient in &SERIES[1..] {
        series = simd.mul_add_e_f32s(series, rest, simd.splat_f32s(height * coefficient));
    }
    let power = simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(shifted), simd.splat_u32s(23));
    simd.mul_add_e_f32s(series, simd.transmute_f32s_u32s(power), simd.splat_f32s(-height))
}

/// eˣ to about one unit in the last place, with x clamped to where the result is a normal number.
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;
    let x = simd.min_f32s(simd.max_f32s(x, simd.splat_f32s(-87.0)), simd.splat_f32s(87.0));
    let shifted = simd.mul_add_e_f32s(x, simd.splat_f32s(std::f32::consts::LOG2_E), simd.splat_f32s(ROUNDER));
    let twos = simd.sub_f32s(shifted, simd.splat_f32s(ROUNDER));
    let rest = simd.mul_add_e_f32s(twos, simd.splat_f32s(-LN_2_HIGH), x);
    let rest = simd.mul_add_e_f32s(twos, simd.splat_f32s(-LN_2_LOW), rest);
    let mut series = simd.splat_f32s(1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = simd.mul_add_e_f32s(series, rest, simd.splat_f32s(coefficient));
    }
    let power = simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(shifted), simd.splat_u32s(23));
    simd.mul_f32s(series, simd.transmute_f32s_u32s(power))
}

#[inline(always)]
fn sigmoid<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let one = simd.splat_f32s(1.0);
    simd.div_f32s(one, simd.add_f32s(one, exp(simd, simd.sub_f32s(simd.splat_f32s(0.0), x))))
}

impl Activation {
    #[inline(always)]
    pub fn apply<S: Simd>(self, simd: S, features: &mut [Lanes], rows: usize) {
        // A macro, because a closure might not be inlined and would then lose the SIMD instructions.
        macro_rules! each {
            ($x:ident => $value:expr) => {
                for part in 0..rows.min(TILE).div_ceil(S::F32_LANES) {
                    for lanes in &mut *features {
                        let slot = &mut S::as_mut_simd_f32s(&mut lanes.0).0[part];
                        let $x = *slot;
                        *slot = $value;
                    }
                }
            };
        }
        let (zero, one) = (simd.splat_f32s(0.0), simd.splat_f32s(1.0));
        match self {
            Self::Identity => {}
            Self::Elu { alpha, scale } => {
                let (height, scale) = (alpha * scale, simd.splat_f32s(scale));
                each!(x => simd.select_f32s(simd.less_than_f32s(x, zero), scaled_exp_m1(simd, x, height), simd.mul_f32s(x, scale)));
            }
            Self::LeakyRelu(slope) => {
                each!(x => simd.select_f32s(simd.less_than_f32s(x, zero), simd.mul_f32s(x, simd.splat_f32s(slope)), x));
            }
            Self::Sigmoid => each!(x => sigmoid(simd, x)),
            Self::Tanh => each!(x => {
                let half = sigmoid(simd, simd.add_f32s(x, x));
                simd.sub_f32s(simd.add_f32s(half, half), one)
            }),
            _ => self.apply_scalar(features, rows),
        }
    }

    fn apply_scalar(self, features: &mut [Lanes], rows: usize) {
        // The time is the same in every row, so one call often serves all.
        for Lanes(values) in features {
            if values[..rows].iter().fold(true, |same, &x| same & (x == values[0])) {
                *values = [self.of(values[0]); TILE];
            } else {
                *values = values.map(|x| self.of(x));
            }
        }
    }

    fn of(self, x: f32) -> f32 {
        match self {
            Self::Identity => x,
            Self::Elu { alpha, scale } => scale * if x < 0.0 { alpha * x.exp_m1() } else { x },
            Self::LeakyRelu(slope) => x * if x < 0.0 { slope } else { 1.0 },
            Self::Sigmoid => 1.0 / (1.0 + (-x).exp()),
            Self::Tanh => x.tanh(),
            Self::Softplus => x.max(0.0) + (-x.abs()).exp().ln_1p(),
            Self::Gelu => 0.5 * x * (1.0 + libm::erff(x * std::f32::consts::FRAC_1_SQRT_2)),
            Self::GeluTanh => {
                0.5 * x * (1.0 + (std::f32::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x * x * x)).tanh())
            }
            Self::Erf => libm::erff(x),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Exp => x.exp(),
            Self::Log => x.ln(),
            Self::Abs => x.abs(),
            Self::Power(exponent) => x.powf(exponent),
            Self::Clip(low, high) => x.max(low).min(high),
            Self::Truncate => x.trunc(),
            Self::IsZero => (x == 0.0).into(),
            Self::IsPositive => (x > 0.0).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Apply<'a>(Activation, &'a mut [Lanes]);

    impl pulp::WithSimd for Apply<'_> {
        type Output = ();
        fn with_simd<S: Simd>(self, simd: S) {
            self.0.apply(simd, self.1, TILE);
        }
    }

    #[test]
    fn vector_forms_match_the_standard_library() {
        let inputs: Vec<f32> = (-1024..1024).map(|step| (step as f32 / 200.0).powi(3)).collect();
        let elu = Activation::Elu { alpha: 1.5, scale: 1.1 };
        for arch in [pulp::Arch::new(), pulp::Arch::Scalar] {
            for activation in [elu, Activation::LeakyRelu(0.1), Activation::Sigmoid, Activation::Tanh] {
                let mut values: Vec<Lanes> = inputs.as_chunks().0.iter().map(|&tile| Lanes(tile)).collect();
                arch.dispatch(Apply(activation, &mut values));
                for (&x, y) in inputs.iter().zip(values.iter().flat_map(|lanes| lanes.0)) {
                    assert!((y - activation.of(x)).abs() < 5e-7, "{activation:?}({x}) = {y}");
                }
            }
        }
    }
}

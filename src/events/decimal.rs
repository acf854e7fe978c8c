//! Numbers as HepMC prints them, read eight digits at a time.
//!
//! The seventeen digits of a double are multiplied by a truncated power of ten (Lemire, arXiv:2101.11408). Whatever is not of this
//! shape, or is too near a tie to be rounded for certain, is left to the general parser.

use wide::u8x16;

/// `1.2345678901234567e+01` and the blank after it.
pub(super) const LENGTH: usize = 23;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// For each k, 10⁻ᵏ as 64 leading bits and the power of two to divide them by.
const POWERS: [(u64, u32); 28] = {
    let (mut powers, mut k) = ([(0, 0); 28], 0);
    while k < 28 {
        let fives = 5u128.pow(k);
        let bits = 63 + fives.next_power_of_two().ilog2();
        powers[k as usize] = (((1 << bits) / fives) as u64, bits + k);
        k += 1;
    }
    powers
};

/// Zero if all eight bytes are digits; otherwise its lowest bit is in the first that is not.
#[inline(always)]
fn strays(bytes: u64) -> u64 {
    (bytes.wrapping_add(0x4646_4646_4646_4646) | bytes.wrapping_sub(ZEROS)) & 0x8080_8080_8080_8080
}

#[inline(always)]
fn eight_digits(bytes: u64) -> u64 {
    let twos = ((bytes & 0x0f0f_0f0f_0f0f_0f0f).wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(1 + (10_000 << 32)) >> 32
}

/// A whole number of at most seven digits after the blank at the start of `text`, and what follows it.
#[inline(always)]
pub(super) fn short_integer(text: &[u8]) -> Option<(i32, &[u8])> {
    let &[b' ', sign] = text.first_chunk()? else { return None };
    let unsigned = &text[1 + usize::from(sign == b'-')..];
    let bytes = u64::from_le_bytes(*unsigned.first_chunk()?);
    let count = Some(strays(bytes).trailing_zeros() as usize / 8).filter(|count| (1..8).contains(count))?;
    let size = eight_digits(bytes << (64 - 8 * count)) as i32;
    Some((std::hint::select_unpredictable(sign == b'-', -size, size), &unsigned[count..]))
}

/// Zero in each byte that lies between those of the lowest and the highest spelling.
#[inline(always)]
fn excess(text: &[u8; LENGTH], start: usize) -> u8x16 {
    #[inline(always)]
    fn sixteen(text: &[u8; LENGTH], start: usize) -> u8x16 {
        text[start..].first_chunk().map_or(u8x16::ZERO, |&bytes| u8x16::from(bytes))
    }
    let (lowest, highest) =
        (sixteen(b"0.0000000000000000e+00 ", start), sixteen(b"9.9999999999999999e-99 ", start));
    (sixteen(text, start) - lowest).saturating_sub(highest - lowest)
}

/// The whole number in the first `count` of eight bytes. `None` unless those are one to seven digits.
#[inline(always)]
pub(super) fn leading_digits(bytes: [u8; 8], count: u8) -> Option<i32> {
    let digits = (u64::from_le_bytes(bytes) ^ ZEROS).wrapping_shl(64u32.wrapping_sub(8 * u32::from(count)));
    ((strays(digits ^ ZEROS) == 0) & (1..8).contains(&count)).then_some(eight_digits(digits) as i32)
}

#[derive(Clone, Copy)]
pub(super) struct Printed<'a> {
    pub is_negative: bool,
    /// After the sign.
    pub text: &'a [u8; LENGTH],
}

impl<'a> Printed<'a> {
    /// The number after the blank at the start of `text`, and the text from the blank that follows it.
    #[inline(always)]
    pub fn split(text: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let &[b' ', sign] = text.first_chunk()? else { return None };
        let unsigned = &text[1 + usize::from(sign == b'-')..];
        let number = Self { is_negative: sign == b'-', text: unsigned.first_chunk()? };
        (number.faults() == u8x16::ZERO).then(|| (number, &unsigned[LENGTH - 1..]))
    }

    /// Zero if it has the form. Those of several numbers can be joined, and tested at once.
    #[inline(always)]
    pub fn faults(&self) -> u8x16 {
        // The comma lies between the two signs.
        let last_sixteen = self.text.last_chunk().map_or(u8x16::ZERO, |&bytes| u8x16::from(bytes));
        excess(self.text, 0) | excess(self.text, LENGTH - 16) | last_sixteen.simd_eq(u8x16::splat(b','))
    }

    #[inline(always)]
    fn eight(&self, start: usize) -> u64 {
        self.text[start..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes))
    }

    #[inline(always)]
    pub fn value(&self) -> Option<f64> {
        let digit = |position: usize| self.text[position] - b'0';
        let digits = (u64::from(digit(0)) * 100_000_000 + eight_digits(self.eight(2))) * 100_000_000
            + eight_digits(self.eight(10));
        let sign = u64::from(self.is_negative) << 63;
        if digits == 0 {
            return Some(f64::from_bits(sign));
        }
        let exponent = (10 * digit(20) + digit(21)) as isize * (b',' as isize - self.text[19] as isize);
        let &(power, twos) = POWERS.get((16 - exponent) as usize)?;
        let zeros = digits.leading_zeros();
        // It is less than two below the exact product.
        let product = ((u128::from(digits << zeros) * u128::from(power)) >> 64) as u64;
        let dropped = 10 + (product >> 63) as u32;
        let (rest, half) = (product & ((1 << dropped) - 1), 1u64 << (dropped - 1));
        let binary_exponent = u64::from(1022 + 52 + 64 + dropped - zeros - twos);
        let bits = (binary_exponent << 52) + (product >> dropped) + u64::from(rest > half);
        (half.wrapping_sub(rest) > 2).then_some(f64::from_bits(sign | bits))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn read(text: &str) -> Option<f64> {
        Printed::split(format!(" {text} ").as_bytes())?.0.value()
    }

    #[test]
    fn gives_the_bits_of_the_standard_library() {
        let (mut random, mut taken) = (rand_chacha::ChaCha8Rng::seed_from_u64(1), 0);
        for _ in 0..200_000 {
            let (first, rest) = (random.random_range(-9..10), random.random_range(0..10u64.pow(16)));
            let text = format!("{first}.{rest:016}e{:+03}", random.random_range(-11..17));
            if let Some(value) = read(&text) {
                assert_eq!(value.to_bits(), text.parse::<f64>().unwrap().to_bits(), "{text}");
                taken += 1;
            }
        }
        assert!(taken > 190_000, "{taken}");
    }

    #[test]
    fn short_integers_end_at_the_first_other_byte() {
        assert_eq!(short_integer(b" -1000022 1.5"), Some((-1_000_022, &b" 1.5"[..])));
        assert_eq!(short_integer(b" 4\nP 2 0 22"), Some((4, &b"\nP 2 0 22"[..])));
        for text in [" 10000220 1", " - 1234567", "  1 234567", " 1\n", "1 2345678"] {
            assert_eq!(short_integer(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn leaves_ties_and_other_shapes_alone() {
        assert_eq!(read("-0.0000000000000000e+00").map(f64::to_bits), Some(1 << 63));
        for text in ["9.0071992547409930e+15", "1.0000000000000000e+17", "1.0000000000000000e-12"] {
            assert_eq!(read(text), None, "{text}");
        }
        let sound = "1.2345678901234567e+01";
        for position in 0..sound.len() {
            for stray in ["/", ":", " ", ","] {
                assert_eq!(read(&[&sound[..position], stray, &sound[position + 1..]].concat()), None);
            }
        }
    }
}

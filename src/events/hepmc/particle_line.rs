//! A particle's line exactly as the HepMC 3 library prints it. These lines are most of the time that reading takes.
//!
//! It is read from a window of fixed size with offsets of one byte, so that no access needs a check.

use wide::u8x16;

use crate::events::decimal::{Printed, leading_digits};

/// Room for the largest offset, and a number after it.
type Window = [u8; 256 + 32];

pub(super) struct ParticleLine<'a> {
    pub number: i32,
    pub origin: i32,
    pub id: i32,
    pub components: [Printed<'a>; 4],
    pub status: i32,
    /// With its line feed.
    pub length: usize,
}

#[inline(always)]
fn at<const N: usize>(window: &Window, offset: u8) -> &[u8; N] {
    window[usize::from(offset)..].first_chunk().expect("the window has room")
}

/// A bit for each of the sixteen bytes from `offset` that is `wanted`.
#[inline(always)]
fn find(window: &Window, offset: u8, wanted: u8) -> u32 {
    u8x16::from(*at(window, offset)).simd_eq(u8x16::splat(wanted)).to_bitmask()
}

#[inline(always)]
fn integer(window: &Window, start: u8, end: u8) -> Option<i32> {
    let is_negative = window[usize::from(start)] == b'-';
    let start = start.wrapping_add(is_negative.into());
    let size = leading_digits(*at(window, start), end.wrapping_sub(start))?;
    Some(std::hint::select_unpredictable(is_negative, -size, size))
}

/// Moves `offset` past the number and its blank, and adds to `faults`.
#[inline(always)]
fn printed<'a>(window: &'a Window, offset: &mut u8, faults: &mut u8x16) -> Printed<'a> {
    let is_negative = window[usize::from(*offset)] == b'-';
    let number = Printed { is_negative, text: at(window, offset.wrapping_add(is_negative.into())) };
    *offset = offset.wrapping_add(u8::from(is_negative) + number.text.len() as u8);
    *faults |= number.faults();
    number
}

impl<'a> ParticleLine<'a> {
    /// `None` for any other spelling, and for the last lines of `text`.
    #[inline(always)]
    pub fn read(text: &'a [u8]) -> Option<Self> {
        let window: &Window = text.first_chunk().filter(|window| window.starts_with(b"P "))?;
        // Finding the three blanks at once lets the integers be read side by side.
        let first_three = find(window, 2, b' ') | find(window, 18, b' ') << 16;
        let last_two = first_three & first_three.wrapping_sub(1);
        let third = last_two & last_two.wrapping_sub(1);
        let end = |blanks: u32| 2 + blanks.trailing_zeros() as u8;
        let number = integer(window, 2, end(first_three))?;
        let origin = integer(window, end(first_three) + 1, end(last_two))?;
        let id = integer(window, end(last_two) + 1, end(third))?;

        let (offset, faults) = (&mut (end(third) + 1), &mut u8x16::default());
        let (px, py) = (printed(window, offset, faults), printed(window, offset, faults));
        let (pz, energy) = (printed(window, offset, faults), printed(window, offset, faults));
        let _mass = printed(window, offset, faults);
        let feed = offset.wrapping_add(find(window, *offset, b'\n').trailing_zeros() as u8);
        let (status, length) = (integer(window, *offset, feed)?, usize::from(feed) + 1);
        (*faults == u8x16::ZERO).then_some(Self {
            number,
            origin,
            id,
            components: [px, py, pz, energy],
            status,
            length,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = "P 1139 -676 -1000022 -4.0302017752188052e-01 3.9000127924253652e-01 -2.0071423893806566e+00 \
        2.0840217927241733e+00 0.0000000000000000e+00 62\n";

    #[test]
    fn reads_each_field() {
        let text = LINE.repeat(3);
        let line = ParticleLine::read(text.as_bytes()).unwrap();
        assert_eq!([line.number, line.origin, line.id, line.status], [1139, -676, -1_000_022, 62]);
        let expected = LINE.split(' ').skip(4).take(4).map(|field| field.parse().ok());
        assert!(line.components.iter().map(Printed::value).eq(expected));
        assert_eq!(line.length, LINE.len());
    }

    #[test]
    fn a_stray_byte_anywhere_leaves_the_line_to_the_general_reader() {
        for position in 0..LINE.len() {
            for stray in *b"/:, \t\r\nx\xb0\xff" {
                let mut text = LINE.repeat(3).into_bytes();
                // A line feed in the status makes a sound line, and a faulty one after it.
                let is_change = text[position] != stray && (stray, position) != (b'\n', LINE.len() - 2);
                text[position] = stray;
                assert!(!is_change || ParticleLine::read(&text).is_none(), "{position} {stray}");
            }
        }
    }
}

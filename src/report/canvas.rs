//! What every plot is drawn on, in pixels, and how it becomes SVG and PNG.

use std::sync::{Arc, LazyLock};

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use resvg::{tiny_skia, usvg};

use crate::base::error::{Result, error};
use crate::base::text::{fit_for_xml, shorten};

/// Okabe and Ito's, which suit colour-blind readers.
pub(super) const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    BLACK,
];
pub(super) const WARNING: RGBColor = PALETTE[1];
pub(super) const WIDTH: i32 = 1100;
pub(super) const FONT: i32 = 22;
/// A whole number, or seams would show between neighbouring bins.
const PNG_SCALE: f32 = 2.0;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// How a text lies against its point.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
    /// These two read upwards.
    UprightMiddle,
    UprightEnd,
}

const SMALLEST_FONT: i32 = 9;

/// An estimate, since the reader's font is not known.
pub(super) fn text_width(text: &str, size: i32) -> i32 {
    text.chars().count() as i32 * size / 2
}

/// Users' text that is wider than `room` pixels is set smaller, and shortened only if it would be too small to read.
pub(super) fn write(area: &Area, text: &str, at: (i32, i32), anchor: Anchor, size: i32, room: i32) -> Drawn {
    let text = fit_for_xml(text);
    let size = (SMALLEST_FONT..=size)
        .rfind(|&size| text_width(&text, size) <= room)
        .unwrap_or(SMALLEST_FONT.min(size));
    let text = if text_width(&text, size) > room {
        shorten(&text, (2 * room / size - 1).max(1) as usize)
    } else {
        text
    };
    let (side, turn) = match anchor {
        Anchor::Start => (HPos::Left, FontTransform::None),
        Anchor::Middle => (HPos::Center, FontTransform::None),
        Anchor::End => (HPos::Right, FontTransform::None),
        Anchor::UprightMiddle => (HPos::Center, FontTransform::Rotate270),
        Anchor::UprightEnd => (HPos::Right, FontTransform::Rotate270),
    };
    let font = ("sans-serif", size).into_font().transform(turn);
    area.draw(&Text::new(text, at, TextStyle::from(font).pos(Pos::new(side, VPos::Center))))
}

/// A white sheet with a title, on which `paint` draws.
pub(super) fn svg(title: &str, height: i32, paint: impl FnOnce(&Area) -> Drawn) -> Result<String> {
    let mut svg = String::new();
    let render = |area: Area| {
        area.fill(&WHITE)?;
        write(&area, title, (WIDTH / 2, 30), Anchor::Middle, 26, WIDTH - 20)?;
        paint(&area)?;
        area.present()
    };
    render(SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)).into_drawing_area())
        .map_err(|cause| error!("cannot draw `{title}`: {cause}"))?;
    Ok(svg)
}

/// The font is built in, since a cluster's nodes often have none.
pub(crate) fn png(svg: &str) -> Result<Vec<u8>> {
    static FONTS: LazyLock<usvg::FontdbResolver> = LazyLock::new(|| {
        usvg::FontdbResolver::new(|| {
            let mut fonts = usvg::fontdb::Database::new();
            fonts.load_font_source(usvg::fontdb::Source::Binary(Arc::new(dejavu::sans::regular())));
            fonts.set_sans_serif_family("DejaVu Sans");
            fonts
        })
    });
    let failed = |cause: &dyn std::fmt::Display| error!("cannot draw a PNG: {cause}");
    let resolvers = usvg::Resolvers { font: &*FONTS, ..usvg::Resolvers::default() };
    let tree =
        usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers).map_err(|cause| failed(&cause))?;
    let [width, height] = [tree.size().width(), tree.size().height()].map(|side| (side * PNG_SCALE) as u32);
    let mut picture = tiny_skia::Pixmap::new(width, height).ok_or_else(|| failed(&"it is too large"))?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE), &mut picture.as_mut());
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    // The sheet is opaque, so its premultiplied colours are the plain ones.
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(picture.data()))
        .map_err(|cause| failed(&cause))?;
    Ok(bytes)
}

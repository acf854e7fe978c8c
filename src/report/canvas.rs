//! What every plot is drawn on, in pixels, and how it becomes SVG, PNG and PDF.

use std::sync::{Arc, LazyLock};

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use resvg::{tiny_skia, usvg};

use super::typesetting::Label;
use crate::base::error::{Result, error};
use crate::base::replace::Contents;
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
/// A plot is then about as wide as a journal's page.
const PDF_DPI: f32 = 160.0;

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

const SMALLEST_FONT: i32 = 12;

/// The drawing library takes a size for the height of a line, which is this many times the font's.
const LINE_HEIGHT: f64 = 1.24;
const FONT_FAMILY: &str = "DejaVu Sans, sans-serif";

pub(super) fn text_width(text: &str, size: i32) -> i32 {
    (Label::new(text).width * f64::from(size) / LINE_HEIGHT).ceil() as i32
}

/// Users' text that is wider than `room` pixels is set smaller, and shortened only if it would be too small to read.
pub(super) fn write(area: &Area, text: &str, at: (i32, i32), anchor: Anchor, size: i32, room: i32) -> Drawn {
    let mut text = shorten(&fit_for_xml(text), WIDTH as usize);
    let size = (size * room / text_width(&text, size).max(1)).clamp(SMALLEST_FONT.min(size), size);
    // Long names mostly differ at their ends, so it is the middle that goes.
    let whole = Vec::from_iter(text.chars());
    let mut kept = whole.len() / 2;
    while text_width(&text, size) > room + 1 && kept > 0 {
        kept = kept * 19 / 20;
        text = whole[..kept].iter().chain(&['…']).chain(&whole[whole.len() - kept..]).collect();
    }
    let (side, turn) = match anchor {
        Anchor::Start => (HPos::Left, FontTransform::None),
        Anchor::Middle => (HPos::Center, FontTransform::None),
        Anchor::End => (HPos::Right, FontTransform::None),
        Anchor::UprightMiddle => (HPos::Center, FontTransform::Rotate270),
        Anchor::UprightEnd => (HPos::Right, FontTransform::Rotate270),
    };
    let draw = |text: &str, at: (i32, i32), size: f64, side: HPos| {
        let font = (FONT_FAMILY, size).into_font().transform(turn.clone());
        area.draw(&Text::new(text, at, TextStyle::from(font).pos(Pos::new(side, VPos::Center))))
    };
    let (label, size) = (Label::new(&text), f64::from(size));
    if let [only] = &label.pieces[..] {
        return draw(&only.text, at, size, side);
    }
    let before = match side {
        HPos::Left => 0.0,
        HPos::Center => label.width / 2.0,
        HPos::Right => label.width,
    };
    for piece in &label.pieces {
        let [along, up] =
            [piece.start - before, piece.rise].map(|length| (length * size / LINE_HEIGHT).round() as i32);
        let (right, down) = turn.transform(along, -up);
        draw(&piece.text, (at.0 + right, at.1 + down), piece.size * size, HPos::Left)?;
    }
    Ok(())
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
fn parse(svg: &str) -> Result<usvg::Tree> {
    static FONTS: LazyLock<Arc<usvg::fontdb::Database>> = LazyLock::new(|| {
        let mut fonts = usvg::fontdb::Database::new();
        fonts.load_font_source(usvg::fontdb::Source::Binary(Arc::new(dejavu::sans::regular())));
        fonts.set_sans_serif_family("DejaVu Sans");
        fonts.into()
    });
    let options = usvg::Options { fontdb: FONTS.clone(), ..usvg::Options::default() };
    usvg::Tree::from_str(svg, &options).map_err(|cause| error!("cannot read a plot back: {cause}"))
}

/// The files `STEM.svg`, `STEM.png` and `STEM.pdf`. Without a plot, they have no content.
pub(crate) fn files(stem: &str, svg: Option<&str>) -> Result<Contents> {
    let mut contents = [None, None, None];
    if let Some(svg) = svg {
        let tree = parse(svg)?;
        let pdf = svg2pdf::to_pdf(&tree, Default::default(), svg2pdf::PageOptions { dpi: PDF_DPI });
        contents =
            [svg.into(), png(&tree)?, pdf.map_err(|cause| error!("cannot draw a PDF: {cause}"))?].map(Some);
    }
    Ok(["svg", "png", "pdf"].map(|ending| format!("{stem}.{ending}")).into_iter().zip(contents).collect())
}

fn png(tree: &usvg::Tree) -> Result<Vec<u8>> {
    let failed = |cause: &dyn std::fmt::Display| error!("cannot draw a PNG: {cause}");
    let [width, height] = [tree.size().width(), tree.size().height()].map(|side| (side * PNG_SCALE) as u32);
    let mut picture = tiny_skia::Pixmap::new(width, height).ok_or_else(|| failed(&"it is too large"))?;
    resvg::render(tree, tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE), &mut picture.as_mut());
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

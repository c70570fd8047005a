//! An RGB picture to draw on, with a built-in font.

use std::io;

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

pub(crate) type Rgb = [u8; 3];

/// A size of the font, in which all characters are equally wide.
#[derive(Clone, Copy)]
pub(crate) struct Font(RasterHeight);

impl Font {
    pub(crate) const SMALL: Self = Self(RasterHeight::Size16);
    pub(crate) const LARGE: Self = Self(RasterHeight::Size20);

    pub(crate) fn height(self) -> usize {
        self.0.val()
    }

    pub(crate) fn advance(self) -> usize {
        get_raster_width(FontWeight::Regular, self.0)
    }
}

pub(crate) struct Canvas {
    pixels: Vec<Rgb>,
    width: usize,
}

impl Canvas {
    pub(crate) fn new(width: usize, height: usize, background: Rgb) -> Self {
        Self {
            pixels: vec![background; width * height],
            width,
        }
    }

    /// Row `y` from `x` onwards.
    pub(crate) fn row(&mut self, x: usize, y: usize) -> &mut [Rgb] {
        &mut self.pixels[y * self.width..][x..self.width]
    }

    /// Writes one line, which is cut off at the right edge.
    pub(crate) fn write(&mut self, left: usize, top: usize, text: &str, font: Font, ink: Rgb) {
        let glyph = |character| get_raster(character, FontWeight::Regular, font.0);
        let glyphs = text
            .chars()
            .filter_map(|character| glyph(character).or_else(|| glyph('?')));
        for (x, glyph) in (left..self.width).step_by(font.advance()).zip(glyphs) {
            for (y, coverage) in (top..).zip(glyph.rows()) {
                for (pixel, &cover) in self.row(x, y).iter_mut().zip(coverage) {
                    for (channel, ink) in pixel.iter_mut().zip(ink) {
                        let blend = u16::from(ink) * u16::from(cover)
                            + u16::from(*channel) * u16::from(255 - cover);
                        *channel = (blend / 255) as u8;
                    }
                }
            }
        }
    }

    pub(crate) fn png(&self) -> io::Result<Vec<u8>> {
        let mut file = Vec::new();
        let height = self.pixels.len() / self.width;
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(file)
    }
}

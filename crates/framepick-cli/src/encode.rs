//! The file formats that frames are saved in.

use std::io;

use clap::ValueEnum;
use framepick::{ArrayType, Dtype, Format, Layout};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum ImageKind {
    Png,
    #[value(alias = "jpg")]
    Jpeg,
}

impl ImageKind {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
        }
    }

    /// The file of one frame. Only JPEG has a `quality`.
    pub(crate) fn encode(
        self,
        pixels: &[u8],
        array: &ArrayType,
        quality: u8,
    ) -> io::Result<Vec<u8>> {
        match self {
            Self::Png => png(pixels, array),
            Self::Jpeg => jpeg(pixels, array, quality),
        }
    }

    /// The option, if any, that asks for something such a file cannot hold.
    pub(crate) fn unsuitable_option(self, array: &ArrayType) -> Option<&'static str> {
        match (self, array.layout, array.format, array.dtype) {
            (.., Dtype::F16) => Some("--dtype float16"),
            (_, Layout::Nchw, ..) => Some("--layout NCHW"),
            (_, _, Format::Bgr, _) => Some("--format bgr"),
            (.., Dtype::F32) => Some("--dtype float32"),
            (Self::Jpeg, _, Format::Rgba, _) => Some("--format rgba"),
            (Self::Jpeg, .., Dtype::U16) => Some("--dtype uint16"),
            _ => None,
        }
    }
}

/// The height, width and channels of an array of one frame.
pub(crate) fn frame_shape(array: &ArrayType) -> [usize; 3] {
    [1, 2, 3].map(|axis| array.shape[axis])
}

fn png(pixels: &[u8], array: &ArrayType) -> io::Result<Vec<u8>> {
    let [height, width, channels] = frame_shape(array);
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_color(match channels {
        1 => png::ColorType::Grayscale,
        3 => png::ColorType::Rgb,
        _ => png::ColorType::Rgba,
    });
    // The file counts pixels to a length, so wide pixels have the lower count across.
    let (yppu, xppu) = array.pixel_aspect;
    let unit = png::Unit::Unspecified;
    encoder.set_pixel_dims((xppu != yppu).then_some(png::PixelDimensions { xppu, yppu, unit }));
    let big_endian: Vec<u8>;
    let mut pixels = pixels;
    if array.dtype == Dtype::U16 {
        encoder.set_depth(png::BitDepth::Sixteen);
        big_endian = pixels
            .as_chunks()
            .0
            .iter()
            .flat_map(|&pair| u16::from_ne_bytes(pair).to_be_bytes())
            .collect();
        pixels = &big_endian;
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(file)
}

fn jpeg(pixels: &[u8], array: &ArrayType, quality: u8) -> io::Result<Vec<u8>> {
    let [height, width, channels] = frame_shape(array);
    let (Ok(width), Ok(height)) = (u16::try_from(width), u16::try_from(height)) else {
        return Err(io::Error::other(
            "JPEG cannot hold more than 65535 pixels a side",
        ));
    };
    let color = if channels == 1 {
        jpeg_encoder::ColorType::Luma
    } else {
        jpeg_encoder::ColorType::Rgb
    };
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, quality);
    // As in PNG, but in 16 bits.
    let (across, down) = array.pixel_aspect;
    let divisor = across.max(down).div_ceil(u16::MAX.into()).max(1);
    let density = [down, across]
        .map(|count| (count / divisor).max(1) as u16)
        .into();
    let unit = jpeg_encoder::PixelDensityUnit::PixelAspectRatio;
    encoder.set_density(jpeg_encoder::PixelDensity { density, unit });
    encoder
        .encode(pixels, width, height, color)
        .map_err(io::Error::other)?;
    Ok(file)
}

/// What precedes the values in a NumPy file of version 1.0.
pub(crate) fn npy_header(shape: &[usize], dtype: Dtype) -> Vec<u8> {
    let (bytes, is_float) = (dtype.bytes(), dtype.is_float());
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    const ALIGNMENT: usize = 64;
    let order = match bytes {
        1 => '|',
        _ if cfg!(target_endian = "little") => '<',
        _ => '>',
    };
    let descr = format!("{order}{}{bytes}", if is_float { 'f' } else { 'u' });
    let shape: String = shape.iter().map(|length| format!("{length}, ")).collect();
    let fields = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
    let before = MAGIC.len() + size_of::<u16>();
    let width = (before + fields.len() + 1).next_multiple_of(ALIGNMENT) - before - 1;
    let text = format!("{fields:width$}\n");
    [MAGIC, &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}

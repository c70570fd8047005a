//! What a caller asks for. It is plain data, and knows nothing of the stages that serve it.

mod audio;
mod limits;
mod normalize;
mod options;
mod output;
mod selection;
mod setters;
mod slice;
mod spelling;

pub use audio::AudioOptions;
pub use limits::Limits;
pub(crate) use normalize::Formula;
pub use normalize::Normalize;
pub use options::{GeometryMode, OnDamage, Options, Seek};
pub(crate) use output::Window;
pub use output::{
    Crop, Dtype, Fit, Format, Interpolation, Layout, Output, Patches, Resampler, Size,
};
pub use selection::{Clips, Rule, Sample, Selection, Short, Times};
pub(crate) use selection::{Spread, Step};
pub(crate) use setters::setters;
pub use slice::Slice;
pub use spelling::Spelled;
pub(crate) use spelling::{parse, spelled};

//! Contact sheets and timelines of framepick's results.
//!
//! ```no_run
//! use framepick::{Output, Sample, Size, Video};
//!
//! let video = Video::open("talk.mp4")?;
//! let selection = Sample::count(12);
//! let output = Output::new().size(Size::ShortSide(180));
//! let frames = video.read(selection.clone(), &output)?;
//! std::fs::write("sheet.png", framepick_draw::contact_sheet(&frames, video.name(), None)?)?;
//! std::fs::write("plan.svg", framepick_draw::plan_svg(&video.plan(selection)?, video.name()))?;
//! # Ok::<(), framepick::Error>(())
//! ```
#![forbid(unsafe_code)]

mod canvas;
mod sheet;
mod text;
mod timeline;

pub use sheet::{Sheet, contact_sheet};
pub use text::{clock_time, counted, readable_bytes};
pub use timeline::{plan_svg, plan_svg_with_reasons};

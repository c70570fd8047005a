//! A plan as a timeline.

use std::ops::Range;

use framepick::Plan;

use crate::text::{counted, readable_bytes, shortened};

const WIDTH: usize = 960;
const MARGIN: usize = 20;
/// The lanes' names fill the space to their left.
const LANE_LEFT: usize = 110;
const LANE_WIDTH: usize = 816;
const LANE_HEIGHT: usize = 16;
const LANE_PITCH: usize = 22;
/// Up to this many frames, each is drawn apart from its neighbours.
const DISTINCT_FRAMES: usize = LANE_WIDTH / 4;
const DETAIL_FRAMES: usize = 120;
const SHOWN_FALLBACKS: usize = 3;

struct Lane {
    name: &'static str,
    meaning: &'static str,
    /// From Okabe and Ito's set, which colour-blind readers can tell apart.
    color: &'static str,
    frames: Vec<usize>,
}

/// Draws which frames are keyframes, wanted, decoded and skipped. Returns an SVG file.
///
/// Its size is bounded whatever the length of the video, and `title` is always plain text.
pub fn plan_svg(plan: &Plan, title: &str) -> String {
    let reasons = Vec::from_iter(plan.fallbacks.iter().map(ToString::to_string));
    plan_svg_with_reasons(plan, title, &reasons)
}

/// Like [`plan_svg`], for a plan whose fallbacks were kept as text.
pub fn plan_svg_with_reasons(plan: &Plan, title: &str, fallbacks: &[String]) -> String {
    let lanes = lanes(plan);
    let mut page = Page {
        body: String::new(),
        y: MARGIN,
    };
    page.line(
        r#"font-size="17" font-weight="bold""#,
        &shortened(title, 84),
    );
    page.line(
        "",
        &format!(
            "{} of {}: {} decoded in {}, reading {}. A serial decode takes {}.",
            plan.wanted.len(),
            counted(plan.num_frames, "frame"),
            counted(plan.pictures, "picture"),
            counted(plan.runs.len(), "run"),
            readable_bytes(plan.bytes),
            plan.serial_pictures,
        ),
    );
    for reason in fallbacks.iter().take(SHOWN_FALLBACKS) {
        page.line(
            r##"fill="#a33""##,
            &format!("Fallback: {}", shortened(reason, 120)),
        );
    }
    page.panel(&lanes, 0..plan.num_frames.max(1));
    if let Some(frames) = detail(plan) {
        page.line(
            "",
            &format!(
                "Frames {} to {}, where the costliest run ends:",
                frames.start,
                frames.end - 1
            ),
        );
        page.panel(&lanes, frames);
    }
    page.legend(&lanes);
    let (height, title) = (page.y + MARGIN, escaped(&shortened(title, 500)));
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img" font-family="sans-serif" font-size="13" fill="#222">
<title>{title}</title>
<rect width="{WIDTH}" height="{height}" fill="#fff"/>
{}</svg>
"##,
        page.body
    )
}

fn lanes(plan: &Plan) -> [Lane; 4] {
    let lane = |name, meaning, color, mut frames: Vec<usize>| {
        frames.sort_unstable();
        frames.dedup();
        Lane {
            name,
            meaning,
            color,
            frames,
        }
    };
    let decoded = plan.runs.iter().flat_map(|run| run.decoded.iter().copied());
    let skipped = plan.runs.iter().flat_map(|run| run.skipped.iter().copied());
    [
        lane(
            "keyframes",
            "decoding can start here",
            "#222",
            plan.keyframes.clone(),
        ),
        lane(
            "wanted",
            "returned to the caller",
            "#d55e00",
            plan.wanted.clone(),
        ),
        lane(
            "decoded",
            "needed for a wanted frame",
            "#0072b2",
            decoded.collect(),
        ),
        lane(
            "skipped",
            "within a run, but not needed",
            "#009e73",
            skipped.collect(),
        ),
    ]
}

/// The frames to show magnified, if single frames are too thin to see in the whole.
fn detail(plan: &Plan) -> Option<Range<usize>> {
    let run = plan.runs.iter().rev().max_by_key(|run| run.pictures)?;
    let end = run
        .decoded
        .iter()
        .chain(&run.wanted)
        .max()?
        .saturating_add(6)
        .max(DETAIL_FRAMES)
        .min(plan.num_frames);
    (plan.num_frames > DISTINCT_FRAMES).then(|| end - DETAIL_FRAMES..end)
}

/// Filled from the top down.
struct Page {
    body: String,
    y: usize,
}

impl Page {
    fn text(&mut self, x: usize, y: usize, style: &str, text: &str) {
        self.body += &format!(
            "<text x=\"{x}\" y=\"{y}\" {style}>{}</text>\n",
            escaped(text)
        );
    }

    fn rectangle(&mut self, x: usize, y: usize, width: usize, height: usize, color: &str) {
        self.body += &format!(
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" fill=\"{color}\"/>\n"
        );
    }

    fn line(&mut self, style: &str, text: &str) {
        self.text(MARGIN, self.y + 14, style, text);
        self.y += 24;
    }

    fn panel(&mut self, lanes: &[Lane], frames: Range<usize>) {
        self.y += 4;
        for lane in lanes {
            let y = self.y;
            self.text(MARGIN, y + 13, "", lane.name);
            self.rectangle(LANE_LEFT, y, LANE_WIDTH, LANE_HEIGHT, "#f0f1f3");
            let bar = |span: Range<usize>| {
                format!(
                    "M{} {y}h{}v{LANE_HEIGHT}H{0}z",
                    LANE_LEFT + span.start,
                    span.len()
                )
            };
            let path: String = spans(&lane.frames, &frames).into_iter().map(bar).collect();
            self.body += &format!(
                "<path class=\"{}\" fill=\"{}\" d=\"{path}\"/>\n",
                lane.name, lane.color
            );
            self.y += LANE_PITCH;
        }
        let muted = r##"font-size="11" fill="#555""##;
        self.text(MARGIN, self.y + 13, muted, "frame number");
        let step = tick_step(frames.len());
        for frame in (frames.start.next_multiple_of(step)..frames.end).step_by(step) {
            let x = LANE_LEFT + (position(frame, &frames) + position(frame + 1, &frames)) / 2;
            self.rectangle(x, self.y - 4, 1, 5, "#555");
            self.text(
                x,
                self.y + 13,
                &format!(r#"{muted} text-anchor="middle""#),
                &frame.to_string(),
            );
        }
        self.y += 30;
    }

    fn legend(&mut self, lanes: &[Lane]) {
        for pair in lanes.chunks(2) {
            for (lane, x) in pair.iter().zip([LANE_LEFT, LANE_LEFT + LANE_WIDTH / 2]) {
                self.rectangle(x, self.y + 2, 12, 12, lane.color);
                let count = counted(lane.frames.len(), "frame");
                let entry = format!("{}: {} ({count})", lane.name, lane.meaning);
                self.text(x + 18, self.y + 13, "", &entry);
            }
            self.y += 20;
        }
    }
}

/// Where a frame begins along a lane, in pixels.
fn position(frame: usize, shown: &Range<usize>) -> usize {
    ((frame - shown.start) as u128 * LANE_WIDTH as u128 / shown.len() as u128) as usize
}

/// The pixels that ascending frames cover. Touching spans are joined, which bounds their number.
fn spans(frames: &[usize], shown: &Range<usize>) -> Vec<Range<usize>> {
    let gap = usize::from(shown.len() <= DISTINCT_FRAMES);
    let mut spans: Vec<Range<usize>> = Vec::new();
    for &frame in frames.iter().filter(|frame| shown.contains(frame)) {
        let start = position(frame, shown);
        let end = (position(frame + 1, shown) - gap).max(start + 1);
        match spans.last_mut() {
            Some(last) if last.end >= start => last.end = end,
            _ => spans.push(start..end),
        }
    }
    spans
}

/// 1, 2 or 5 times a power of ten, for at most ten ticks.
fn tick_step(frames: usize) -> usize {
    let steps = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    steps
        .into_iter()
        .find(|step| frames.div_ceil(*step) <= 10)
        .unwrap_or(frames)
}

fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '&' => "&amp;".to_owned(),
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '"' => "&quot;".to_owned(),
        // XML has no way to write these.
        _ if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') => {
            "\u{fffd}".to_owned()
        }
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_frames_make_few_spans_and_lose_none() {
        let shown = 0..1_000_000;
        for step in [1, 7, 2451, 999_999] {
            let frames: Vec<usize> = shown.clone().step_by(step).collect();
            let spans = spans(&frames, &shown);
            assert!(spans.len() <= LANE_WIDTH / 2);
            let is_drawn = |&frame: &usize| {
                spans
                    .iter()
                    .any(|span| span.contains(&position(frame, &shown)))
            };
            assert!(frames.iter().all(is_drawn));
        }
    }

    #[test]
    fn few_frames_are_drawn_apart() {
        assert_eq!(spans(&[9, 10, 11, 18], &(10..18)), [0..101, 102..203]);
    }
}

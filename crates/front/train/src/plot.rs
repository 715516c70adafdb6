//! Accuracy against cells, as SVG.

use itertools::Itertools;
use nngen_fit::{Point, Score};

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 400.0;
const MARGIN: f64 = 64.0;

/// The models of a front, on a logarithmic axis of cells that reaches the budget. The last one is marked.
pub fn front_svg(front: &[Point], budget: usize) -> String {
    let percent = |point: &Point| match point.score {
        Score::Accuracy(share) | Score::Error { explained: share, .. } => 100.0 * share,
    };
    let measure = match front.first().map(|point| point.score) {
        Some(Score::Error { .. }) => "variance explained",
        Some(Score::Accuracy(_)) | None => "accuracy",
    };
    let (worst, best) = front.iter().map(percent).minmax().into_option().unwrap_or((0.0, 100.0));
    let unit = [0.5, 1.0, 2.0, 5.0, 10.0].into_iter().find(|unit| best - worst <= 6.0 * unit).unwrap_or(20.0);
    let [bottom, top] = [((worst - 1e-9) / unit).floor() as i32, (best / unit).ceil() as i32];
    let [left, right] = [front.first().map_or(1, |point| point.cells.max(1)) as f64 / 1.3, budget as f64 * 1.15];
    let x = |cells: usize| MARGIN + (cells.max(1) as f64 / left).ln() / (right / left).ln() * (WIDTH - 1.5 * MARGIN);
    let y = |percent: f64| {
        HEIGHT - MARGIN - (percent / unit - f64::from(bottom)) / f64::from(top - bottom) * (HEIGHT - 1.5 * MARGIN)
    };
    let [low, high] = [bottom, top].map(|tick| y(f64::from(tick) * unit));

    let mut parts = vec![format!(r#"<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>"#)];
    for percent in (bottom..=top).map(|tick| f64::from(tick) * unit) {
        parts.push(line((MARGIN, y(percent)), (WIDTH - MARGIN / 2.0, y(percent)), r##"stroke="#ddd""##));
        parts.push(text((MARGIN - 8.0, y(percent) + 4.0), "end", &format!("{percent}%")));
    }
    let round_cells = (0..8).cartesian_product([1, 2, 5]).map(|(power, digit)| digit * 10usize.pow(power));
    for cells in round_cells.filter(|&cells| (left..right).contains(&(cells as f64))) {
        parts.push(line((x(cells), low), (x(cells), high), r##"stroke="#ddd""##));
        parts.push(text((x(cells), low + 18.0), "middle", &cells.to_string()));
    }
    parts.push(line((x(budget), low), (x(budget), high), r##"stroke="#555" stroke-dasharray="4 4""##));
    parts.push(text((x(budget), high - 8.0), "middle", "budget"));
    parts.push(text((WIDTH / 2.0, HEIGHT - 20.0), "middle", "cells"));
    parts.push(text((MARGIN, high - 12.0), "start", &format!("{measure} on held-out rows")));

    let path = front.iter().map(|point| format!("{:.1},{:.1}", x(point.cells), y(percent(point)))).join(" ");
    parts.push(format!(r##"<polyline points="{path}" fill="none" stroke="#2166ac" stroke-width="2"/>"##));
    for (place, point) in front.iter().enumerate() {
        let (radius, colour) = if place + 1 == front.len() { (6, "#b2182b") } else { (4, "#2166ac") };
        let (cx, cy, model) =
            (x(point.cells), y(percent(point)), point.model.replace('&', "&amp;").replace('<', "&lt;"));
        let title = format!("<title>{:.1}% in {} cells: {model}</title>", percent(point), point.cells);
        parts.push(format!(r#"<circle cx="{cx:.1}" cy="{cy:.1}" r="{radius}" fill="{colour}">{title}</circle>"#));
    }
    let start = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13">"#
    );
    format!("{start}\n{}\n</svg>\n", parts.join("\n"))
}

fn line((x1, y1): (f64, f64), (x2, y2): (f64, f64), style: &str) -> String {
    format!(r#"<line x1="{x1:.1}" y1="{y1:.1}" x2="{x2:.1}" y2="{y2:.1}" {style}/>"#)
}

fn text((x, y): (f64, f64), anchor: &str, words: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{words}</text>"#)
}

//! The error surface over two shifts, as SVG.

use itertools::{Itertools, iproduct};
use nngen_spec::Discrete;

use super::landscape::Landscape;
use crate::learn::lesson::Lesson;

const CELL: usize = 36;
const MARGIN: usize = 64;
/// The most cells on each side of the chosen shift.
const REACH: i32 = 7;

/// The rows that are wrong as two shifts vary around the chosen ones, with everything else held.
/// Only signal names appear, and those need no escaping.
pub fn svg(lesson: &Lesson, landscape: &mut Landscape, neuron: &Discrete, chosen: &[i32], axes: [usize; 2]) -> String {
    let [across, up] = axes.map(|input| {
        let bounds = landscape.bounds(input);
        (chosen[input] - REACH..=chosen[input] + REACH).filter(|shift| bounds.contains(shift)).collect_vec()
    });
    let threshold = neuron.threshold[0].to_f64().value();
    let errors = |(x, y): (usize, usize)| {
        let mut shifts = chosen.to_vec();
        (shifts[axes[0]], shifts[axes[1]]) = (across[x], up[y]);
        let fired =
            landscape.values(&shifts).into_iter().map(|value| neuron.fires.accepts(value.total_cmp(&threshold)));
        let wrong = fired.zip(landscape.examples).filter(|(fired, example)| *fired != example.fires);
        (x, y, wrong.map(|(_, example)| example.weight).sum::<usize>())
    };
    let cells = iproduct!(0..across.len(), 0..up.len()).map(errors).collect_vec();
    let worst = cells.iter().map(|&(.., errors)| errors).max().unwrap_or(0).max(1);

    let (width, bottom) = ((across.len() * CELL + 2 * MARGIN).max(460), up.len() * CELL + MARGIN);
    let left = (width - across.len() * CELL) / 2;
    let corner = |x: usize, y: usize| (left + x * CELL, bottom - (y + 1) * CELL);
    let text = |x: usize, y: usize, style: &str, text: &dyn std::fmt::Display| {
        format!(r#"<text x="{x}" y="{y}"{style}>{text}</text>"#)
    };
    let square = |(x, y): (usize, usize), style: &str| {
        format!(r#"<rect x="{x}" y="{y}" width="{CELL}" height="{CELL}" {style}/>"#)
    };
    let [x_name, y_name] = axes.map(|input| format!("shift of {}", lesson.network.ref_name(lesson.inputs[input])));
    let fires = neuron.fires.to_string().replace('<', "&lt;").replace('>', "&gt;");
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{}" font-family="sans-serif" font-size="12" text-anchor="middle">"#,
            bottom + MARGIN
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        text(width / 2, 26, r#" font-size="15""#, &format!("Rows wrong for {}", lesson.name)),
        text(
            width / 2,
            46,
            "",
            &format!("fires when {} {fires} {threshold}; the chosen shifts are framed", neuron.statistic.word()),
        ),
        text(width / 2, bottom + 42, "", &x_name),
        text(0, 0, &format!(r#" transform="translate({} {}) rotate(-90)""#, left - 44, (bottom + MARGIN) / 2), &y_name),
    ];
    for (x, y, errors) in cells {
        let (share, (left, top)) = (errors * 100 / worst, corner(x, y));
        let [red, green, blue] = [235, 185, 120].map(|fall| 250 - fall * share / 100);
        parts.push(square((left, top), &format!(r#"fill="rgb({red},{green},{blue})" stroke="white""#)));
        parts.push(text(
            left + CELL / 2,
            top + CELL / 2 + 4,
            if share > 55 { r#" fill="white""# } else { "" },
            &errors,
        ));
    }
    parts.extend(across.iter().enumerate().map(|(x, shift)| text(corner(x, 0).0 + CELL / 2, bottom + 18, "", shift)));
    parts.extend(up.iter().enumerate().map(|(y, shift)| text(left - 18, corner(0, y).1 + CELL / 2 + 4, "", shift)));
    let found = corner((chosen[axes[0]] - across[0]) as usize, (chosen[axes[1]] - up[0]) as usize);
    parts.push(square(found, r#"fill="none" stroke="darkorange" stroke-width="3""#));
    parts.join("\n") + "\n</svg>\n"
}

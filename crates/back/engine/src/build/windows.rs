//! Where each step's taps are, and whether they lie on the padding.

use nngen_rtl::{Expr, Module, when};

use super::sequencer::Control;
use super::stages::carried;
use crate::plan::Plan;

pub struct Taps {
    /// The first one's, in bytes, in stage 1.
    pub address: Expr,
    /// For both taps, in stage 2.
    pub is_padding: [Expr; 2],
    /// Whether there is no second tap, in stage 2.
    pub is_single: Expr,
}

/// The place of the window along one axis.
struct Place {
    is_last: Expr,
    /// How many windows come before it, and after it, as far as any tap cares. They are in stage 1.
    distances: [Expr; 2],
}

pub fn build(module: &mut Module, plan: &Plan, control: &Control) -> Taps {
    let (Control { job, fetched, .. }, bits) = (control, plan.word_address_bits() + plan.lane_bits());
    let (advances, starts, ends) = (control.advances.at(0), control.loads_header.at(1), control.ends_window.at(0));
    let margin_bits = |names: &[&str]| {
        let used = names.iter().map(|name| &fetched[name]).filter(|margin| margin.as_constant() != Some(0.into()));
        used.map(Expr::width).max().unwrap_or(0)
    };
    let (row_bits, column_bits) =
        (margin_bits(&["top", "bottom"]), margin_bits(&["left", "right", "left_2", "right_2"]));

    module.comment("The window slides along each row, then down, and then starts again for the next group.");
    let column = place(module, "column", &job["last_column"], column_bits, &starts, &ends);
    let row = place(module, "row", &job["last_row"], row_bits, &starts, &(&ends & &column.is_last));
    let [across, down, next] =
        ["column_stride", "row_stride", "group_stride"].map(|name| job[name].resize(bits).unsigned());
    let stride = module.delayed("window_stride", column.is_last.select(row.is_last.select(next, down), across));
    let (origin, offset) = (module.register("window_origin", bits), module.register("tap_offset", bits));
    module.clocked([
        when(&starts | ends, [origin.load(starts.select(0, &origin + stride))]),
        offset.load(advances.select(fetched["address"].resize(bits), &offset + job["step_stride"].resize(bits))),
    ]);
    let address = module.delayed("tap_address", offset + origin);

    module.comment("A tap lies on the padding if the window is nearer to an edge than the tap's margin.");
    let issued = |module: &mut Module, name: &str| {
        if fetched[name].as_constant().is_some() {
            return fetched[name].clone();
        }
        let held = module.register(&format!("tap_{name}"), fetched[name].width());
        module.clocked([when(&advances, [held.load(&fetched[name])])]);
        carried(module, &format!("tap_{name}"), held, [0, 1])
    };
    let outside = |module: &mut Module, place: &Place, names: [&str; 2]| {
        let [before, after] = [0, 1].map(|side| match &place.distances[side] {
            distance if distance.width() == 0 => Expr::truth(false),
            distance => distance.is_below(issued(module, names[side]).resize(distance.width())),
        });
        before | after
    };
    let mut is_above_or_below = outside(module, &row, ["top", "bottom"]);
    if job["ages"] != Expr::truth(false) {
        let (reset, is_first) = (module.reset(), module.register("is_first_sample", 1));
        module.note(&is_first, "the past is all padding, which has its initial value");
        module.clocked([is_first.load(reset | (&is_first & !&control.done))]);
        is_above_or_below = is_above_or_below | module.delayed("has_no_past", is_first & &job["ages"]);
    }
    let is_above_or_below = module.delayed("is_above_or_below", is_above_or_below);
    let is_padding = [("first", ["left", "right"]), ("second", ["left_2", "right_2"])].map(|(tap, names)| {
        let is_beside = outside(module, &column, names);
        module.delayed(&format!("{tap}_is_beside"), is_beside) | &is_above_or_below
    });
    let is_single = issued(module, "is_single");
    Taps { address, is_padding, is_single: carried(module, "tap_is_single", is_single, [1, 2]) }
}

fn place(module: &mut Module, name: &str, last: &Expr, margin_bits: usize, starts: &Expr, moves: &Expr) -> Place {
    if last.as_constant() == Some(0.into()) {
        return Place { is_last: Expr::truth(true), distances: [Expr::zeros(margin_bits), Expr::zeros(margin_bits)] };
    }
    let after = module.register(&format!("{name}s_after"), last.width().max(margin_bits));
    let is_last = module.delayed(&format!("is_last_{name}"), after.equals(0));
    let (changes, wraps) = (starts | moves, starts | &is_last);
    module.clocked([when(&changes, [after.load(wraps.select(last.resize(after.width()), &after - 1))])]);
    if margin_bits == 0 {
        return Place { is_last, distances: [Expr::zeros(0), Expr::zeros(0)] };
    }
    let before = module.register(&format!("{name}s_before"), margin_bits);
    module.note(&before, "it stops at its greatest value");
    module.clocked([when(changes, [before.load(wraps.select(0, before.all().select(&before, &before + 1)))])]);
    let near = after.resize(margin_bits) | after.above(margin_bits).any().repeat(margin_bits);
    let distances = [("before", before), ("after", near)]
        .map(|(side, count)| carried(module, &format!("{name}s_{side}"), count, [0, 1]));
    Place { is_last, distances }
}

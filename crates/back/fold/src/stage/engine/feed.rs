//! How an engine gets the operands of each step, one cycle after that step.

use itertools::Itertools;
use nngen_blocks::{Count, Counter, Table};
use nngen_rtl::{Bits, Expr, Memory, Module, index_bits, when};
use nngen_target::Family;

use super::shape::{Feed, Shape};
use crate::candidate::Matrix;
use crate::stage::built::Built;
use crate::stage::stream::Stream;

/// The cycles from a stream's last beat until a [`buffer`] has it.
pub const BUFFER_DELAY: i64 = 3;

/// A register that rotates by a chunk on each step.
pub fn register(module: &mut Module, matrix: &Matrix, shape: Shape, operands: &Expr, is_busy: &Expr) -> Expr {
    module.comment(
        "While the engine is idle this follows its inputs, so it holds the sample after the edge that starts it.",
    );
    let chunk_bits = shape.slots * matrix.operand_bits;
    let held = module.register("held", shape.chunks * chunk_bits);
    let padded = Expr::concat([Expr::zeros(held.width() - operands.width()), operands.clone()]);
    module.clocked([held.load(is_busy.select(held.shifted_down(&held.slice(0, chunk_bits)), padded))]);
    held.slice(0, chunk_bits)
}

/// The terms that the stored patterns pick from the literals.
pub fn terms(
    module: &mut Module,
    matrix: &Matrix,
    shape: Shape,
    operands: &Expr,
    is_busy: &Expr,
    patterns: &Expr,
) -> Expr {
    module.comment("The literals, and the terms of this step.");
    let (held, index) = (module.register("held", operands.width()), index_bits(matrix.literals() + 1));
    module.clocked([when(!is_busy, [held.load(operands)])]);
    let patterns = (0..shape.slots).map(|slot| patterns.field(slot, shape.pattern_bits(matrix)));
    let terms = match shape.feed {
        Feed::Indices { degree } => {
            let literals = Expr::concat([held.clone(), Expr::truth(true).repeat((1 << index) - held.width())]);
            let literals = module.wire("literals", literals);
            patterns
                .map(|pattern| Expr::concat((0..degree).map(|at| literals.pick(&pattern.field(at, index)))).all())
                .collect_vec()
        }
        Feed::Masks | Feed::Register | Feed::Buffer | Feed::Windows => {
            patterns.map(|mask| (&held | !mask).all()).collect()
        }
    };
    module.wire("terms", Expr::concat(terms))
}

/// A double buffer: one half fills, an element at a time, while the other is read. `kept` says which of the elements
/// that go by have weights.
pub fn buffer(
    built: &mut Built,
    (matrix, shape, family): (&Matrix, Shape, &'static Family),
    stream: Stream,
    kept: &[bool],
    (step, chunk): (&Count, &Count),
) -> Expr {
    let (module, padding, chunk_bits) = (&mut built.module, shape.padding(matrix), shape.slots * matrix.operand_bits);
    module.comment(format!("Elements gather into chunks, of which the first starts with {padding} empty slots."));
    let reset = module.reset();
    let (mut gathers, arrival) =
        (module.delayed("arrived", !&reset & &stream.valid), module.delayed("arrival", stream.data));
    if kept.contains(&false) {
        let position = Counter(kept.len()).build(module, "position", &stream.valid).value;
        let table = Table {
            width: 1,
            words: kept.iter().map(|&is_kept| Bits::from(is_kept)).collect(),
            notes: Vec::new(),
            family,
            price: shape.price,
        };
        built.cost += table.cost() + Counter(kept.len()).cost();
        let is_kept = table.build(module, "has_weights", &position);
        gathers = module.wire("gathers", gathers & is_kept);
    }
    let (gathered, slot) =
        (module.register("gathered", chunk_bits), module.register("next_slot", index_bits(shape.slots)));
    let fills_chunk = module.wire("fills_chunk", slot.equals(shape.slots - 1));
    let writes = module.wire("ends_chunk", &gathers & &fills_chunk);
    let next_chunk = Counter(shape.chunks).build(module, "next_chunk", &writes);
    let fills_half = module.wire("fills_half", &fills_chunk & next_chunk.is_last);
    let mut earlier = gathered.above(matrix.operand_bits);
    if padding > 0 {
        let is_first = module.register("is_first", 1);
        module.clocked([when(&reset | &gathers, [is_first.load(&reset | &fills_half)])]);
        earlier = is_first.select(0, earlier);
    }
    let next_slot = (&reset | &fills_half).select(padding, fills_chunk.select(0, &slot + 1));
    let (write_half, read_half) = (module.register("write_half", 1), module.register("read_half", 1));
    module.clocked([
        when(&gathers, [gathered.load(Expr::concat([earlier, arrival]))]),
        when(&reset | &gathers, [slot.load(next_slot)]),
        write_half.load(!&reset & (&write_half ^ (gathers & fills_half))),
        read_half.load(!reset & (&read_half ^ &step.is_last)),
    ]);

    module.comment("One half of the buffer fills while the other is read.");
    let (writes, address) = (
        module.delayed("writes", writes),
        module.delayed("write_address", Expr::concat([next_chunk.value, write_half])),
    );
    let depth = 1 << address.width();
    built.buffer_bits += depth * chunk_bits;
    let buffer = module.memory(Memory { name: "halves".to_owned(), width: chunk_bits, depth, ..Memory::default() });
    module.clocked([when(writes, [buffer.write(address, gathered)])]);
    module.delayed("operands", buffer.read(Expr::concat([chunk.value.clone(), read_half])))
}

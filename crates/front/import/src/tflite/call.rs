//! One operator being run. It notes which operands and options are read, so that any other can be refused.

use std::cell::Cell;

use super::schema::{Declared, Operator, Subgraph};
use super::table::Table;
use crate::trace::Tensor;

/// More fields than any table of options has.
const SLOTS: u16 = 32;

pub struct Call<'a> {
    operator: &'a Operator<'a>,
    graph: &'a Subgraph<'a>,
    /// `None` where an optional one is left out.
    operands: Vec<Option<Tensor>>,
    operands_read: Vec<Cell<bool>>,
    /// A bit for each field.
    options_read: Cell<u32>,
}

/// An operator's options. Each is its number among the fields of its table.
pub struct Options<'a> {
    table: Option<Table<'a>>,
    read: &'a Cell<u32>,
}

impl<'a> Call<'a> {
    pub fn new(operator: &'a Operator, graph: &'a Subgraph, operands: Vec<Option<Tensor>>) -> Self {
        let operands_read = operands.iter().map(|operand| operand.is_none().into()).collect();
        Self { operator, graph, operands, operands_read, options_read: 0.into() }
    }

    /// Refuses what the operator's code has not asked for.
    pub fn check_all_read(&self) -> Result<(), String> {
        for slot in (0..SLOTS).filter(|slot| self.options_read.get() >> slot & 1 == 0) {
            if self.operator.options.map_or(Ok(false), |(_, table)| table.has(slot))? {
                return Err(format!("field {slot} of its options is not supported"));
            }
        }
        let unread = self.operands_read.iter().position(|read| !read.get());
        unread.map_or(Ok(()), |index| Err(format!("its input {index} is not supported")))
    }

    pub fn operand_count(&self) -> usize {
        self.operands.len()
    }

    pub fn result_count(&self) -> usize {
        self.operator.outputs.len()
    }

    pub fn optional(&self, index: usize) -> Option<Tensor> {
        self.operands_read.get(index)?.set(true);
        self.operands[index].clone()
    }

    pub fn tensor(&self, index: usize) -> Result<Tensor, String> {
        self.optional(index).ok_or_else(|| format!("its input {index} is missing"))
    }

    pub fn input(&self, index: usize) -> Result<Declared, String> {
        self.tensor(index)?;
        self.graph.declared(self.operator.inputs[index])
    }

    /// Its first.
    pub fn output(&self) -> Result<Declared, String> {
        self.graph.declared(*self.operator.outputs.first().ok_or("it has no output")?)
    }

    /// `kind` is the number that they must have in the union `BuiltinOptions`.
    pub fn options(&self, kind: u8) -> Result<Options<'_>, String> {
        match self.operator.options {
            Some((other, _)) if other != kind => Err("its options are those of another operator".into()),
            found => Ok(Options { table: found.map(|(_, table)| table), read: &self.options_read }),
        }
    }
}

impl Options<'_> {
    /// Accepts a field that has no effect on what is supported.
    pub fn pass_over(&self, slot: u16) {
        self.read.set(self.read.get() | 1 << slot);
    }

    fn scalar<const N: usize>(&self, slot: u16) -> Result<Option<[u8; N]>, String> {
        self.pass_over(slot);
        Ok(self.table.map_or(Ok(None), |table| table.scalar(slot))?)
    }

    pub fn byte(&self, slot: u16) -> Result<u8, String> {
        Ok(self.scalar(slot)?.map_or(0, u8::from_le_bytes))
    }

    pub fn int(&self, slot: u16, default: i32) -> Result<i64, String> {
        Ok(self.scalar(slot)?.map_or(default, i32::from_le_bytes).into())
    }

    pub fn length(&self, slot: u16, default: i32) -> Result<usize, String> {
        self.int(slot, default)?.try_into().map_err(|_| format!("field {slot} of its options is negative"))
    }

    pub fn float(&self, slot: u16) -> Result<f32, String> {
        Ok(self.scalar(slot)?.map_or(0.0, f32::from_le_bytes))
    }
}

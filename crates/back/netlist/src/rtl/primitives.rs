//! The vendors' primitives, each with a model of all that its parameters can make it do.

use std::sync::Arc;

use nngen_rtl::{Expr, Module};

/// Gowin's `ALU_MODE` that adds if `I3` is high, and subtracts if it is low.
pub const ADD_OR_SUBTRACT: u8 = 2;

/// A primitive with its parameters. Its ports are its outputs and then its inputs, in the order given here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// `Z`; `A` to `D`.
    Ecp5Lut(u16),
    /// `COUT`, `S0`, `S1`; `CIN`, `A0` to `D0`, `A1` to `D1`. A half that is `injected` ignores its carry-in.
    Ccu2c { tables: [u16; 2], injected: [bool; 2] },
    /// `F`; `I0` and up.
    GowinLut { inputs: usize, table: u64 },
    /// `COUT`, `SUM`; `CIN`, `I0`, `I1`, `I3`.
    Alu { mode: u8 },
    /// `O`; `I0` and up.
    XilinxLut { inputs: usize, table: u64 },
    /// `O6`, `O5`; `I0` to `I5`.
    DualLut(u64),
    /// `CO`, `O`; `CI`, `CYINIT`, `DI`, `S`.
    Carry4,
}

impl Primitive {
    /// What a design has instances of.
    pub fn module(self) -> Module {
        match self {
            Primitive::Ccu2c { tables: [low, high], .. } => {
                enclosed(&format!("ccu2c_{low:04x}_{high:04x}"), self.model())
            }
            Primitive::Carry4 => enclosed("carry4", self.model()),
            _ => self.model(),
        }
    }

    fn model(self) -> Module {
        let numbered = &["I0", "I1", "I2", "I3", "I4", "I5"];
        match self {
            Primitive::Ecp5Lut(table) => lut("Z", &["A", "B", "C", "D"], table.into()),
            Primitive::Ccu2c { tables, injected } => ccu2c(tables, injected),
            Primitive::GowinLut { inputs, table } => lut("F", &numbered[..inputs], table),
            Primitive::Alu { mode } => alu(mode),
            Primitive::XilinxLut { inputs, table } => lut("O", &numbered[..inputs], table),
            Primitive::DualLut(table) => dual_lut(numbered, table),
            Primitive::Carry4 => carry4(),
        }
    }
}

fn primitive(name: &str, description: &str) -> Module {
    let mut module = Module::new(name).described(description);
    module.primitive = Some(Vec::new());
    module
}

/// One place's sum may go on to another place of the same primitive. Yosys's abc9 takes that for a loop and stops,
/// unless the primitive is in a module that it does not look into.
fn enclosed(name: &str, primitive: Module) -> Module {
    let description = format!("A {} that synthesis sees apart from the logic around it.", primitive.name);
    let mut module = Module::new(name).described(description);
    module.keeps_hierarchy = true;
    let port =
        |(name, ty, _, is_input)| if is_input { module.input(name, ty) } else { module.declare_output(name, ty) };
    let pins = primitive.ports().map(port).collect();
    module.cell("places".to_owned(), &Arc::new(primitive), pins);
    module
}

fn lut(output: &str, inputs: &[&str], table: u64) -> Module {
    let rows = 1 << inputs.len();
    let mut module = primitive(&format!("LUT{}", inputs.len()), "The bit of INIT that the inputs number.");
    let init = module.parameter("INIT", Expr::constant(table & u64::MAX >> (64 - rows), rows));
    let output = module.declare_output(output, 1);
    let row = Expr::concat(inputs.iter().map(|name| module.input(name, 1)));
    let row = module.wire("row", row);
    module.assign(&output, init.pick(&row));
    module
}

fn dual_lut(inputs: &[&str; 6], table: u64) -> Module {
    let mut module = primitive("LUT6_2", "O6 is a LUT of six inputs, and O5 its lower half.");
    let init = module.parameter("INIT", Expr::constant(table, 64));
    let [whole, lower] = ["O6", "O5"].map(|name| module.declare_output(name, 1));
    let row = Expr::concat(inputs.map(|name| module.input(name, 1)));
    let row = module.wire("row", row);
    let lower_row = module.wire("lower_row", row.slice(0, 5).resize(6));
    module.assign(&whole, init.pick(&row));
    module.assign(&lower, init.pick(&lower_row));
    module
}

fn ccu2c(tables: [u16; 2], injected: [bool; 2]) -> Module {
    let description =
        "Two cells of a chain. Each passes its carry on if its LUT is 1, and else takes the LUT's first four bits.";
    let mut module = primitive("CCU2C", description);
    let [carry_out, sums @ ..] = ["COUT", "S0", "S1"].map(|name| module.declare_output(name, 1));
    let mut carry = module.input("CIN", 1);
    for half in 0..2 {
        let init = module.parameter(&format!("INIT{half}"), Expr::constant(tables[half], 16));
        let is_injected = module.setting(&format!("INJECT1_{half}"), "YES", if injected[half] { "YES" } else { "NO" });
        let row = Expr::concat(["A", "B", "C", "D"].map(|pin| module.input(&format!("{pin}{half}"), 1)));
        let row = module.wire(&format!("row{half}"), row);
        let lower_row = module.wire(&format!("lower_row{half}"), row.slice(0, 2).resize(4));
        let passes = module.wire(&format!("passes{half}"), init.pick(&row));
        module.assign(&sums[half], &passes ^ (!&is_injected & &carry));
        carry = module.wire(&format!("carry{half}"), passes.select(carry, !is_injected & init.pick(&lower_row)));
    }
    module.assign(&carry_out, carry);
    module
}

fn alu(mode: u8) -> Module {
    let mut module = primitive(
        "ALU",
        "One cell of a chain. Its mode decides when it passes its carry on, and what it gives if not.",
    );
    let mode = module.parameter("ALU_MODE", Expr::constant(mode, 32));
    let [carry_out, sum] = ["COUT", "SUM"].map(|name| module.declare_output(name, 1));
    let [carry, a, b, control] = &["CIN", "I0", "I1", "I3"].map(|name| module.input(name, 1));
    let (zero, one) = (Expr::truth(false), Expr::truth(true));
    // Add, subtract, either; differ, at least, at most; count up, down, either; multiply.
    let modes = [
        (a ^ b, a.clone()),
        (a ^ !b, a.clone()),
        (a ^ b ^ !control, a.clone()),
        (a ^ !b, one.clone()),
        (a ^ !b, a.clone()),
        (a ^ !b, b.clone()),
        (a.clone(), zero),
        (!a, one),
        (a ^ !control, a.clone()),
        (a & b ^ control, a & b),
    ];
    let (passes, gives): (Vec<Expr>, Vec<Expr>) = modes.into_iter().unzip();
    let (passes, gives) = (module.wire("passes", mode.choose(&passes)), module.wire("gives", mode.choose(&gives)));
    module.assign(&sum, &passes ^ carry);
    module.assign(&carry_out, passes.select(carry, gives));
    module
}

fn carry4() -> Module {
    let mut module =
        primitive("CARRY4", "Four cells of a chain. Each passes its carry on if S is 1, and else takes DI.");
    let [carry_outs, sums] = ["CO", "O"].map(|name| module.declare_output(name, 4));
    let carry_in = module.input("CI", 1) | module.input("CYINIT", 1);
    let [gives, passes] = ["DI", "S"].map(|name| module.input(name, 4));
    let mut carry = module.wire("carry_in", carry_in);
    for at in 0..4 {
        module.assign(&sums.bit(at), passes.bit(at) ^ &carry);
        carry = module.wire(&format!("carry{at}"), passes.bit(at).select(carry, gives.bit(at)));
        module.assign(&carry_outs.bit(at), &carry);
    }
    module
}

//! The simulator, Icarus and GHDL must agree on random modules.

use std::fmt::Write;
use std::sync::Arc;

use fastrand::Rng;
use nngen_tools::{Job, Scratch};

use crate::{Bits, Expr, Language, Memory, Module, Simulator, Storage, Type, when};

const INPUT_BITS: usize = 40;
const CYCLES: usize = 30;

struct Draw {
    rng: Rng,
    module: Module,
    signals: Vec<Expr>,
}

impl Draw {
    /// A signal, cut or extended.
    fn leaf(&mut self, ty: Type) -> Expr {
        let signal = self.rng.choice(&self.signals).unwrap();
        let low = self.rng.usize(..signal.width());
        let part = if self.rng.bool() { signal.clone() } else { signal.above(low).cast(self.rng.bool()) };
        part.resize(ty.width).cast(ty.is_signed)
    }

    fn ty(&mut self) -> Type {
        Type { width: self.rng.choice([1, 1, 2, 3, 5, 8, 33, 70]).unwrap(), is_signed: self.rng.bool() }
    }

    fn expr(&mut self, ty: Type, depth: u32) -> Expr {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let (left, other) = (self.expr(ty, depth), self.ty());
        let right = if self.rng.u8(..4) == 0 { Expr::constant(self.rng.i128(..), ty) } else { self.expr(ty, depth) };
        let value = match self.rng.u8(..14) {
            0 => left + right,
            1 => left - right,
            2 => left * right,
            3 => left & right,
            4 => left | !right,
            5 => left ^ right,
            6 => -left,
            7 => self.expr(Type::BIT, depth).select(left, right),
            8 => left.shift_right(&self.leaf(2.into())),
            9 => left.shift_left(&self.leaf(2.into())),
            10 => {
                let (left, right) = (self.expr(other, depth), self.leaf(other));
                let tests =
                    [left.is_below(&right), left.is_at_least(&right), left.is_above(&right), left.equals(&right)];
                self.rng.choice(tests).unwrap().repeat(ty.width)
            }
            11 => Expr::concat([left.all(), right.any(), self.leaf(other)]).resize(ty.width),
            12 => self.leaf(3.into()).choose(&[left.clone(), right, !left]),
            _ => self.expr(Type { is_signed: !ty.is_signed, ..ty }, depth),
        };
        value.cast(ty.is_signed)
    }
}

fn random_module(seed: u64, inner: Option<Arc<Module>>) -> Module {
    let mut module = Module::new(if inner.is_some() { "top" } else { "inner" });
    let (reset, input) = (module.reset(), module.input("x", INPUT_BITS));
    let mut draw = Draw { rng: Rng::with_seed(seed), module, signals: vec![input] };
    for _ in 0..60 {
        let ty = draw.ty();
        let value = draw.expr(ty, 2);
        let signal = if draw.rng.u8(..4) == 0 {
            let (register, enable) = (draw.module.register("held", ty), draw.expr(Type::BIT, 1));
            draw.module.clocked([when(&reset, [register.load(0)]).or_when(enable, [register.load(value)])]);
            register
        } else {
            draw.module.wire("value", value)
        };
        draw.signals.push(signal);
    }
    let contents = (0..4_u8).map(|word| Bits::from(word * 7 + 1)).collect();
    let memory = Memory { name: "words".into(), width: 5, depth: 4, storage: Storage::Logic, contents, notes: vec![] };
    let memory = draw.module.memory(memory);
    let write = memory.write(draw.expr(2.into(), 1), draw.expr(5.into(), 1));
    draw.module.clocked([when(!&reset, [write])]);
    let word = memory.read(draw.expr(2.into(), 1));
    let (eight, index) = (draw.leaf(8.into()), draw.leaf(3.into()));
    let eight = draw.module.delayed("eight", reset.select(0, eight));
    draw.signals.extend([draw.module.wire("word", word), eight.pick(&index)]);
    if let Some(inner) = inner {
        let input = draw.signals[0].clone() + 1;
        draw.signals.push(draw.module.instance("inner", &inner, [("x", input)])["y"].clone());
    }
    draw.module.output("y", Expr::concat(draw.signals));
    draw.module
}

#[test]
fn both_languages_mean_what_the_simulator_does() {
    for seed in 0..6 {
        let module = random_module(seed, Some(Arc::new(random_module(seed + 100, None))));
        let width = module.signals.iter().find(|signal| signal.name == "y").unwrap().ty.width;
        let (mut simulator, mut rng) = (Simulator::new(&module, seed), Rng::with_seed(seed));
        simulator.reset();
        let (mut verilog, mut vhdl) = (String::new(), String::new());
        for _ in 0..CYCLES {
            let x = rng.u64(..1 << INPUT_BITS);
            simulator.set("x", x);
            let y = simulator.get("y");
            writeln!(
                verilog,
                "x = 40'h{x:x}; #1 if (y !== {width}'h{y:x}) $display(\"%h\", y ^ {width}'h{y:x}); clk = 1; #1 clk = 0;"
            )
            .unwrap();
            writeln!(vhdl, "x <= 40x\"{x:x}\"; wait for 1 ns; assert y = {width}x\"{y:x}\" severity failure; tick;")
                .unwrap();
            simulator.tick();
        }
        let scratch = Scratch::new().unwrap();
        let run = |program, args: &[&str]| {
            let text = Job::new(program).args(args).inside(scratch.path()).run();
            text.unwrap_or_else(|error| panic!("seed {seed}: {error}"))
        };
        let bench = format!(
            "module bench; reg clk = 0, rst = 1; reg [39:0] x = 0; wire [{width}-1:0] y; top top(clk, rst, x, y);
            initial begin #1 clk = 1; #1 clk = 0; rst = 0;\n{verilog} $display(\"done\"); end endmodule\n"
        );
        scratch.write("top.v", &(Language::Verilog.print(&module, "") + &bench)).unwrap();
        run("iverilog", &["-g2005", "-o", "sim", "top.v"]);
        assert_eq!(run("vvp", &["sim"]), "done\n", "seed {seed}");
        let bench = format!(
            "library ieee; use ieee.std_logic_1164.all; entity bench is end; architecture test of bench is
            signal clk : std_logic := '0'; signal rst : std_logic := '1';
            signal x : std_logic_vector(39 downto 0) := (others => '0'); signal y : std_logic_vector({width}-1 downto 0);
            begin core : entity work.top port map (clk, rst, x, y);
            process procedure tick is begin clk <= '1'; wait for 1 ns; clk <= '0'; end;
            begin wait for 1 ns; tick; rst <= '0';\n{vhdl} report \"done\"; wait; end process; end;\n"
        );
        scratch.write("top.vhd", &(Language::Vhdl.print(&module, "") + &bench)).unwrap();
        let log = run("ghdl", &["-c", "--std=08", "top.vhd", "-r", "bench", "--ieee-asserts=disable"]);
        assert!(log.contains("done"), "seed {seed}: {log}");
    }
}

#[test]
fn a_comment_is_never_an_order_to_a_tool() {
    let mut module = Module::new("m");
    module.comment("verilator lint_off\nsynthesis translate_off\rendmodule");
    let text = Language::Verilog.print(&module, "");
    assert!(text.contains("// ... verilator lint_off\n    // ... synthesis translate_off endmodule\n"), "{text}");
}

#[test]
#[should_panic(expected = "`open` is not driven")]
fn a_wire_without_a_driver_is_found() {
    let mut module = Module::new("m");
    module.declare_output("open", 2);
    Simulator::new(&module, 0);
}

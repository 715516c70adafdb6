//! The models of the primitives against those that Yosys installs.

use std::process::Command;

use fastrand::Rng;
use nngen_rtl::{Expr, Language, Module};
use rustc_hash::FxHashMap;

use super::primitives::Primitive;
use super::wiring::Wiring;

/// A primitive, with the width of each of its outputs and inputs.
type Case = (Primitive, Vec<usize>, Vec<usize>);

/// Whether Yosys proves a module of these instances the same with our models as with its own library.
fn agrees(cases: &[Case], library: &str, tamper: impl Fn(String) -> String) -> bool {
    let mut wiring = Wiring {
        module: Module::new("top"),
        wires: FxHashMap::default(),
        prefix: String::new(),
        primitives: FxHashMap::default(),
    };
    let inputs = wiring.module.input("x", 10);
    for (at, (primitive, outputs, widths)) in cases.iter().enumerate() {
        let output = |(pin, &width): (usize, &usize)| wiring.module.declare_output(&format!("y{at}_{pin}"), width);
        let mut pins: Vec<Expr> = outputs.iter().enumerate().map(output).collect();
        pins.extend(
            widths.iter().scan(0, |low, &width| Some(inputs.slice(std::mem::replace(low, *low + width), width))),
        );
        wiring.primitive(*primitive, pins);
    }
    let folder = tempfile::tempdir().unwrap();
    let models = Language::Verilog.print_models(&wiring.module, "").unwrap();
    std::fs::write(folder.path().join("models.v"), tamper(models)).unwrap();
    std::fs::write(folder.path().join("top.v"), Language::Verilog.print(&wiring.module, "")).unwrap();
    let flat = |file: &str, name: &str| {
        format!(
            "read_verilog -nowb -defer {file}; read_verilog top.v; hierarchy -top top; proc; \
             setattr -mod -unset keep_hierarchy; flatten; design -stash {name}; "
        )
    };
    let script = flat("models.v", "ours")
        + &flat(library, "theirs")
        + "design -copy-from ours -as ours top; design -copy-from theirs -as theirs top; \
           miter -equiv -flatten -make_assert ours theirs miter; sat -prove-asserts miter";
    let run = Command::new("yosys").args(["-p", &script]).current_dir(&folder).output().expect("Yosys is installed");
    let log = String::from_utf8_lossy(&run.stdout);
    assert!(run.status.success(), "{log}{}", String::from_utf8_lossy(&run.stderr));
    log.contains("no model found: SUCCESS")
}

#[test]
fn the_ecp5_models_are_yosys_s() {
    let mut rng = Rng::with_seed(0);
    let mut cases = vec![(Primitive::Ecp5Lut(rng.u16(..)), vec![1], vec![1; 4])];
    for round in 0..8 {
        let (tables, injected) = ([rng.u16(..), rng.u16(..)], [round & 1 == 1, round & 2 == 2]);
        cases.push((Primitive::Ccu2c { tables, injected }, vec![1; 3], vec![1; 9]));
    }
    assert!(agrees(&cases, "+/ecp5/cells_sim.v", |models| models));
    assert!(!agrees(&cases, "+/ecp5/cells_sim.v", |models| models.replace("INIT1[row1]", "INIT0[row1]")));
}

#[test]
fn the_gowin_models_are_yosys_s() {
    // Versions of Yosys disagree on mode 9, which multiplies. No circuit uses it.
    let mut rng = Rng::with_seed(0);
    let luts = (1..=4).map(|inputs| (Primitive::GowinLut { inputs, table: rng.u64(..) }, vec![1], vec![1; inputs]));
    let cases: Vec<Case> = luts.chain((0..9).map(|mode| (Primitive::Alu { mode }, vec![1; 2], vec![1; 4]))).collect();
    assert!(agrees(&cases, "+/gowin/cells_sim.v", |models| models));
}

#[test]
fn the_xilinx_models_are_yosys_s() {
    let mut rng = Rng::with_seed(0);
    let others =
        [(Primitive::DualLut(rng.u64(..)), vec![1; 2], vec![1; 6]), (Primitive::Carry4, vec![4; 2], vec![1, 1, 4, 4])];
    let luts = (1..=6).map(|inputs| (Primitive::XilinxLut { inputs, table: rng.u64(..) }, vec![1], vec![1; inputs]));
    assert!(agrees(&luts.chain(others).collect::<Vec<_>>(), "+/xilinx/cells_sim.v", |models| models));
}

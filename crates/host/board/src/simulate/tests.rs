//! The shell's Verilog and the host's code, tested together through the serial pins.

use std::sync::LazyLock;

use nngen_design::{Design, Image, Interface, Options, Ports, Shape, Timing};
use nngen_link::protocol::{self, Checksum, FILL, Greeting, HELLO, ROW};
use nngen_link::{Error as LinkError, Session};
use nngen_reference::Reference;
use nngen_spec::{Int, Spec};

use super::*;
use crate::top::loader;
use crate::{Board, Choice, Clocking, Wiring};

/// A sum that remembers every row, so that a row that is lost or repeated shows in all later ones.
const TOTAL: &str = "outputs = ['total']
inputs = { x = 'i6[2]', y = 'u3' }
neurons.total = { kind = 'dense', inputs = ['x', 'y', 'prev(total)'], weights = [7, -8, 1, 1], output = 'i18' }";

const WINDOW: &str = "outputs = ['sum']
inputs = { x = 'u8' }
neurons.sum = { kind = 'dense', inputs = ['prev(x, 0..4)'], weights = [[1, 2, 4, 8], [-9, 1, 1, 1], [5, 5, 5, 3]] }";

/// `TOTAL` an element at a time, and so slowly that it needs a gap.
const SLOW_SERIAL_TOTAL: &str = "
module t (input clk, rst, in_valid, input [5:0] in_data, output in_ready, out_valid, output [17:0] total);
    reg [17:0] sum;
    reg [1:0] beat;
    reg [9:0] busy;
    wire [17:0] x = {{12{in_data[5]}}, in_data};
    assign in_ready = busy == 0, out_valid = busy == 1, total = out_valid ? sum : ~sum;
    always @(posedge clk)
        if (rst) {sum, beat, busy} <= 0;
        else if (busy != 0) busy <= busy - 1;
        else if (in_valid) begin
            sum <= sum + (beat == 0 ? 7 * x : beat == 1 ? -8 * x : in_data[2:0]);
            beat <= beat == 2 ? 0 : beat + 1;
            if (beat == 2) busy <= 700;
        end
endmodule
";

struct Rig {
    spec: Spec,
    model: Model,
    baud: u32,
}

static LOOP: LazyLock<Rig> = LazyLock::new(|| Rig::new(TOTAL, 1, 1_000_000, |_| {}));
/// On a divided clock, at the fewest cycles a bit, and with replies longer than its requests.
static FAST: LazyLock<Rig> = LazyLock::new(|| Rig::new(WINDOW, 3, 1_000_000, |_| {}));
static SERIAL: LazyLock<Rig> = LazyLock::new(|| {
    Rig::new(TOTAL, 1, 2_000_000, |design| {
        design.verilog = SLOW_SERIAL_TOTAL.into();
        let manifest = &mut design.manifest;
        (manifest.options.interface, manifest.latency, manifest.interval) = (Interface::Serial, 700, 703);
    })
});

impl Rig {
    fn new(text: &str, divider: u32, baud: u32, change: impl FnOnce(&mut Design)) -> Self {
        let spec = nngen_spec::parse(text, "t.toml").unwrap();
        let board = Board::find("icestick").unwrap();
        let mut design =
            nngen_driver::compile(&spec, &Options { timing: Timing::Latency(2), ..Options::default() }).unwrap();
        change(&mut design);
        let choice = Choice { design, clocking: Clocking { divider, ..Clocking::plain(&board) } };
        let top = Wiring::Serial { baud: Some(baud) }.top(&board, &choice, protocol::design_id(&spec)).unwrap();
        let buffer = "module SB_GB (input USER_SIGNAL_TO_GLOBAL_BUFFER, output GLOBAL_BUFFER_OUTPUT);
            assign GLOBAL_BUFFER_OUTPUT = USER_SIGNAL_TO_GLOBAL_BUFFER; endmodule";
        let verilog = top.verilog + &choice.design.verilog;
        let mut model =
            Model::of_verilog(&verilog, buffer, &board, &choice.design.manifest, choice.clocking, baud).unwrap();
        let Design { manifest, image, .. } = &choice.design;
        model.flash = (loader::flash_image(manifest, image, protocol::design_id(&spec)), board.flash.unwrap().offset);
        Self { spec, model, baud }
    }

    fn rows(&self, count: usize) -> Vec<Vec<Int>> {
        let (ports, mut random) = (Ports::of(&self.spec), fastrand::Rng::with_seed(1));
        (0..count).map(|_| ports.unpack_inputs(&random.u64(..).to_le_bytes())).collect()
    }

    /// Streams rows, checks every answer that comes, and gives the number of recoveries.
    fn stream(&self, count: usize, faults: &[Fault]) -> Result<usize, LinkError> {
        let (_simulation, line) = Simulation::start(&self.model, faults).unwrap();
        let mut session = Session::open(line, &self.spec, &[self.baud])?;
        let (rows, mut reference) = (self.rows(count), Reference::new(&self.spec));
        rows.iter().for_each(|row| session.push(row));
        for row in &rows {
            assert_eq!(session.answer()?, Some(reference.step(row)), "{faults:?}");
        }
        assert_eq!(session.answer()?, None);
        Ok(session.recoveries())
    }

    /// What a board that has just been configured answers to these bytes, sent without a pause.
    fn replies(&self, bytes: &[u8]) -> Vec<u8> {
        let (mut fpga, mut bridge) = (self.model.power_on(&[]).unwrap(), Bridge::new(self.model.mhz, &[]));
        bridge.accept(&[bytes, &[FILL; 40]].concat(), self.baud);
        let mut replies = Vec::new();
        while !bridge.is_idle() {
            let mut cycles = [(); 4096].map(|()| bridge.drive());
            fpga.play(&mut cycles).unwrap();
            replies.extend(cycles.iter().filter_map(|&level| bridge.listen(level != 0)));
        }
        replies
    }

    /// A hello and some rows, as the host's bytes and the board's, with `gap` after each row.
    fn dialogue(&self, count: usize, gap: impl Fn(u32) -> u32) -> [Vec<u8>; 2] {
        let hello = [&[FILL; 8][..], b"Ncc", &[FILL; 20]].concat();
        let (mut sent, mut received) = (Checksum::START, Checksum::START);
        let mut replies = self.replies(&hello);
        let greeting = received.open(HELLO, &replies).and_then(Greeting::from_bytes).unwrap();
        let (ports, mut reference, mut requests) = (Ports::of(&self.spec), Reference::new(&self.spec), hello);
        for row in self.rows(count) {
            requests.extend(sent.frame(ROW, &protocol::spread(&ports, greeting.stride, &ports.pack_inputs(&row))));
            requests.extend((0..gap(greeting.gap)).map(|_| FILL));
            replies.extend(received.frame(ROW, &ports.pack_outputs(&reference.step(&row))));
        }
        [requests, replies]
    }
}

#[test]
fn a_full_line_needs_no_recovery_with_gaps_or_a_clock_two_percent_off() {
    for rig in [&LOOP, &FAST, &SERIAL] {
        for faults in [&[][..], &[Fault::Drift(2.0)], &[Fault::Drift(-2.0)], &[Fault::Gaps(25), Fault::Drift(-2.0)]] {
            assert_eq!(rig.stream(300, faults).unwrap(), 0, "{faults:?}");
        }
    }
}

#[test]
fn every_kind_of_fault_is_recovered_from_with_the_state_intact() {
    let kinds = [Fault::LoseRequest, Fault::CorruptRequest, Fault::LoseReply, Fault::CorruptReply, Fault::Reset];
    std::thread::scope(|scope| {
        for (rig, kind) in itertools::iproduct!([&LOOP, &FAST, &SERIAL], kinds) {
            // Steps of 251 land on different bytes of a frame.
            let faults: Vec<Fault> = (0..5).map(|step| kind(24 + 251 * step)).collect();
            scope.spawn(move || assert!(rig.stream(250, &faults).unwrap() > 0, "{faults:?}"));
        }
    });
}

#[test]
fn no_flipped_bit_lost_byte_or_lost_frame_brings_a_wrong_reply() {
    for rig in [&LOOP, &SERIAL] {
        let [requests, replies] = rig.dialogue(4, |gap| gap);
        assert_eq!(rig.replies(&requests), replies);
        let (frame, reply) = ((requests.len() - 31) / 4, (replies.len() - 19) / 4);
        let second = 31 + frame;
        let flips = (0..40).map(|bit| {
            let mut damaged = requests.clone();
            damaged[second + bit / 8] ^= 1 << (bit % 8);
            damaged
        });
        let cuts = (second..second + 5).map(|at| (at, 1)).chain([(second, frame)]);
        for damaged in flips.chain(cuts.map(|(at, lost)| [&requests[..at], &requests[at + lost..]].concat())) {
            assert_eq!(rig.replies(&damaged), replies[..19 + reply]);
        }
    }
}

#[test]
fn a_host_that_leaves_out_the_gap_gets_silence_and_no_wrong_reply() {
    for rig in [&FAST, &SERIAL] {
        let [requests, replies] = rig.dialogue(20, |_| 0);
        let got = rig.replies(&requests);
        assert!(got.len() < replies.len() && replies.starts_with(&got));
    }
}

#[test]
fn nothing_reaches_the_core_while_block_ram_still_reads_zero() {
    let [requests, replies] = SERIAL.dialogue(3, |gap| gap);
    assert_eq!(SERIAL.replies(&requests), replies);
    // On the first cycle, a hello falls within the power-on reset, and rows without one are never taken.
    assert_eq!(SERIAL.replies(&requests[8..]), [0; 0]);
    assert_eq!(SERIAL.replies(&requests[31..]), [0; 0]);
}

#[test]
fn a_line_that_cannot_be_mended_is_a_clear_error() {
    let unplugged = LOOP.stream(100, &[Fault::Unplug(200)]).unwrap_err();
    assert!(unplugged.to_string().contains("was the cable unplugged?"), "{unplugged}");
    let noise: Vec<Fault> = (1..200).map(|step| Fault::CorruptReply(47 * step)).collect();
    let noisy = LOOP.stream(30, &noise).unwrap_err();
    assert!(matches!(noisy, LinkError::Unreliable { .. }), "{noisy}");
}

#[test]
fn the_rate_is_found_and_a_stale_design_is_reported() {
    let open = |spec, bauds| {
        let (_simulation, line) = Simulation::start(&LOOP.model, &[]).unwrap();
        Session::open(line, spec, bauds)
    };
    assert_eq!(open(&LOOP.spec, &[115_200, 1_000_000]).unwrap().baud(), 1_000_000);
    let retrained = nngen_spec::parse(&TOTAL.replace("[7,", "[6,"), "t.toml").unwrap();
    assert!(matches!(open(&retrained, &[1_000_000]), Err(LinkError::Stale { .. })));
}

#[test]
fn a_board_that_computes_wrongly_is_reported_and_not_believed() {
    let rig = Rig::new(TOTAL, 1, 2_000_000, |design| {
        design.verilog = SLOW_SERIAL_TOTAL.replace("in_data[2:0]", "in_data[1:0]").replace("700", "1");
        design.manifest.options.interface = Interface::Serial;
    });
    let first_wrong = rig.rows(50).iter().position(|row| row[2] > Int::from(3)).unwrap() + 1;
    assert!(matches!(rig.stream(50, &[]), Err(LinkError::Mismatch { row, .. }) if row == first_wrong));
}

#[test]
fn weights_come_from_the_flash_and_any_damage_to_them_is_reported() {
    let rig = Rig::new(TOTAL, 1, 2_000_000, |design| {
        let port = "(input load, load_valid, input [7:0] load_data, input clk,";
        let weights = "reg [15:0] w; always @(posedge clk) if (rst && load && load_valid) w <= {load_data, w[15:8]};";
        let core = SLOW_SERIAL_TOTAL
            .replace("(input clk,", port)
            .replace("reg [1:0] beat;", &format!("reg [1:0] beat; {weights}"));
        design.verilog = core.replace("7 * x", "w[7:0] * x").replace("-8 * x", "-(w[15:8] * x)").replace("700", "1");
        design.manifest.options.interface = Interface::Serial;
        design.manifest.image = Some(Image { bytes: 2, is_preloaded: false, shape: Shape(Vec::new()) });
        design.image = vec![7, 8];
    });
    assert_eq!(rig.stream(20, &[]).unwrap(), 0);
    assert!(rig.stream(20, &[Fault::Reset(80)]).unwrap() > 0);
    for fault in (1..=6).map(Fault::CorruptWeights).chain([Fault::EraseWeights(1), Fault::EraseWeights(2)]) {
        assert!(matches!(rig.stream(5, &[fault]), Err(LinkError::DamagedWeights)), "{fault:?}");
    }
    assert!(matches!(rig.stream(5, &[Fault::CorruptWeights(8)]), Err(LinkError::StaleWeights)));
}

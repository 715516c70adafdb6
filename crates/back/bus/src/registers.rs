//! The register map, for any bus.
//!
//! An access takes two steps. When it opens, it is granted or refused, and what it reads is fixed. Only when it
//! commits does it change anything, so one that is abandoned in between leaves no trace.

use nngen_design::{Control, Register, RegisterMap, Status};
use nngen_rtl::{Expr, Module, when};

/// What a protocol asks of the registers.
pub struct Access {
    /// These four matter only while `opens` is high.
    pub is_write: Expr,
    pub read_address: Expr,
    pub write_address: Expr,
    /// Whether a write has every byte of the word.
    pub is_whole: Expr,
    pub opens: Expr,
    /// High for at most one cycle after each opening.
    pub commits: Expr,
    /// It matters only while `commits` is high.
    pub write_data: Expr,
    /// Which word of the identity is read, where a word is narrower than that.
    pub lane: Expr,
}

/// What the registers answer, from the cycle after an access opens until it commits.
pub struct Reply {
    pub read_data: Expr,
    pub is_refused: Expr,
    /// Low for a few cycles after some writes, in which no access may open.
    pub may_open: Expr,
}

/// What accesses do to the core, each for one cycle.
pub struct Commands {
    pub write_input: Expr,
    pub read_output: Expr,
    pub restart: Expr,
}

/// The state of the core.
pub struct Flags {
    pub is_ready: Expr,
    pub is_busy: Expr,
    pub is_done: Expr,
    pub is_partial: Expr,
    pub is_feeding: Expr,
}

pub struct Registers {
    map: RegisterMap,
    pub reply: Reply,
    /// What the open access was granted.
    reads_identity: Expr,
    reads_output: Expr,
    writes_control: Expr,
    writes_input: Expr,
    restart: Expr,
}

impl Registers {
    pub fn declare(module: &mut Module, map: RegisterMap) -> Self {
        module.comment("What the open access was granted, and what it is answered.");
        let [reads_identity, reads_output, writes_control, writes_input, is_refused, restart] =
            ["reads_identity", "reads_output", "writes_control", "writes_input", "is_refused", "restart"]
                .map(|name| module.register(name, 1));
        let read_data = module.declare_wire("read_data", map.bus.word_bits());
        let reply = Reply { read_data, is_refused, may_open: module.declare_wire("may_open", 1) };
        Self { map, reply, reads_identity, reads_output, writes_control, writes_input, restart }
    }

    pub fn commands(&self, module: &mut Module, access: &Access) -> Commands {
        Commands {
            write_input: module.wire("write_input", &access.commits & &self.writes_input),
            read_output: module.wire("read_output", &access.commits & &self.reads_output),
            restart: self.restart.clone(),
        }
    }

    /// Gives the interrupt.
    pub fn build(self, module: &mut Module, access: &Access, flags: &Flags, output_word: &Expr) -> Expr {
        let Reply { read_data, is_refused, may_open } = &self.reply;
        let reset = module.reset();

        module.comment("CONTROL, and the ERROR of STATUS.");
        let [interrupts, has_error] = ["interrupts", "has_error"].map(|name| module.register(name, 1));
        let write_control = module.wire("write_control", &access.commits & &self.writes_control);
        let sets = |bit: Control| access.write_data.bit(bit as usize);
        let clears_error = &write_control & (sets(Control::ClearError) | sets(Control::Restart));
        module.clocked([
            when(&reset | &write_control, [interrupts.load(!&reset & sets(Control::Interrupt))]),
            self.restart.load(!&reset & &write_control & sets(Control::Restart)),
            has_error.load(!&reset & ((&access.commits & is_refused) | (&has_error & !clears_error))),
        ]);
        module.assign(may_open, !&flags.is_feeding & !&self.restart);

        module.comment("An access opens. STATUS and CONTROL are copied, so that they hold still while they are read.");
        let mut status = vec![Expr::zeros(1); Status::TABLE.len()];
        for (bit, flag) in [
            (Status::Ready, &flags.is_ready),
            (Status::Busy, &flags.is_busy),
            (Status::Done, &flags.is_done),
            (Status::Partial, &flags.is_partial),
            (Status::Error, &has_error),
        ] {
            status[bit as usize] = flag.clone();
        }
        let status = module.wire("status", Expr::concat(status));
        let reads = |register: Register| !&access.is_write & access.read_address.equals(register as usize);
        let writes =
            |register: Register| &access.is_write & &access.is_whole & access.write_address.equals(register as usize);
        let granted = [
            ("asks_identity", reads(Register::Identity)),
            ("asks_status", reads(Register::Status)),
            ("asks_control", reads(Register::Control)),
            ("asks_output", reads(Register::Output) & &flags.is_done),
            ("sets_control", writes(Register::Control)),
            ("sets_input", writes(Register::Input) & &flags.is_ready),
        ]
        .map(|(name, is_granted)| module.wire(name, is_granted));
        let [identity, status_read, control_read, output, control, input] = &granted;
        let copy = module.register("copied_bits", status.width());
        let copied = status_read.select(&status, (control_read & &interrupts).resize(status.width()));
        let loads = [
            (&self.reads_identity, identity.clone()),
            (&self.reads_output, output.clone()),
            (&self.writes_control, control.clone()),
            (&self.writes_input, input.clone()),
            (is_refused, !Expr::concat(granted.clone()).any()),
            (&copy, copied),
        ];
        module.clocked([when(
            &reset | &access.opens,
            loads.map(|(register, value)| register.load(reset.select(0, value))),
        )]);

        let (word_bits, identity) = (read_data.width(), Expr::constant(self.map.identity, 32));
        let identity =
            access.lane.choose(&(0..32 / word_bits).map(|lane| identity.field(lane, word_bits)).collect::<Vec<_>>());
        let data =
            self.reads_identity.select(identity, 0) | self.reads_output.select(output_word, 0) | copy.resize(word_bits);
        module.assign(read_data, data);
        &flags.is_done & interrupts
    }
}

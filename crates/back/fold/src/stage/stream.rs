//! Streams of values. Nothing ever stalls one: when each beat comes is known in advance.

use nngen_blocks::Counter;
use nngen_rtl::{Expr, Module, when};
use nngen_target::Cost;

/// The wires of a stream.
#[derive(Clone, Debug)]
pub struct Stream {
    pub valid: Expr,
    pub data: Expr,
}

/// When a sample's beats come, in cycles from the sample's start. Beats that follow from a serial input, which comes
/// before the start and may have gaps, can be earlier than this; but never earlier than those of a sample that follows
/// the last at full speed.
#[derive(Clone, Debug)]
pub struct Beats {
    /// The values in each.
    pub lanes: usize,
    pub times: Vec<i64>,
}

impl Beats {
    /// One beat a cycle.
    pub fn from(first: i64, count: usize, lanes: usize) -> Self {
        Self { lanes, times: (first..).take(count).collect() }
    }

    pub fn first(&self) -> i64 {
        self.times[0]
    }

    pub fn last(&self) -> i64 {
        self.times[self.times.len() - 1]
    }
}

impl Stream {
    /// The ports of a stage's `index`th stream.
    pub fn input(module: &mut Module, index: usize, width: usize) -> Self {
        let [valid, data] = Self::input_names(index);
        Self { valid: module.input(&valid, 1), data: module.input(&data, width) }
    }

    pub fn input_names(index: usize) -> [String; 2] {
        ["in_valid", "in_data"].map(|port| if index == 0 { port.to_owned() } else { format!("{port}_{}", index + 1) })
    }

    pub fn output(self, module: &mut Module) {
        module.output("out_valid", self.valid);
        module.output("out_data", self.data);
    }
}

/// Packs the beats of a stream into fewer and wider ones.
#[derive(Clone, Copy, Debug)]
pub struct Packer {
    pub from: usize,
    /// A multiple of `from`.
    pub to: usize,
    pub element_bits: usize,
}

impl Packer {
    fn ratio(self) -> usize {
        self.to / self.from
    }

    pub fn cost(self) -> Cost {
        if self.ratio() == 1 {
            Cost::default()
        } else {
            Cost::cells(self.to * self.element_bits + 1) + Counter(self.ratio()).cost()
        }
    }

    pub fn beats(self, beats: &Beats) -> Beats {
        let delay = i64::from(self.ratio() > 1);
        Beats {
            lanes: self.to,
            times: beats.times.chunks(self.ratio()).map(|part| part[part.len() - 1] + delay).collect(),
        }
    }

    pub fn build(self, module: &mut Module, name: &str, stream: Stream) -> Stream {
        if self.ratio() == 1 {
            return stream;
        }
        module.comment(format!("Every {} beats are packed into one.", self.ratio()));
        let part = Counter(self.ratio()).build(module, &format!("{name}_part"), &stream.valid);
        let (reset, data) = (module.reset(), module.register(name, self.to * self.element_bits));
        module.clocked([when(&stream.valid, [data.load(data.shifted_down(&stream.data))])]);
        Stream { valid: module.delayed(&format!("{name}_valid"), !reset & stream.valid & part.is_last), data }
    }
}

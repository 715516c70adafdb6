//! Drops the results of the samples that end no window.

use nngen_design::{Block, Interface};
use nngen_rtl::{index_bits, when};
use nngen_spec::Window;
use nngen_target::Cost;

/// A circuit without a clock cannot count, and stays as it is.
pub fn only_whole_windows(mut block: Block, window: Window, interface: Interface) -> Block {
    let longest = window.length.max(window.stride);
    if longest == 1 || block.latency == 0 {
        return block;
    }
    let module = &mut block.module;
    module.comment(format!("Only sample {} gives a result, and then one in every {}.", window.length, window.stride));
    let (reset, to_drop) = (module.reset(), module.register("results_to_drop", index_bits(longest)));
    let is_due = module.wire("result_is_due", to_drop.equals(0));
    let (has_result, offers) = module.splice(match interface {
        Interface::Parallel | Interface::Serial => "out_valid",
        Interface::Axis => "m_axis_tvalid",
    });
    module.assign(&offers, &has_result & &is_due);
    let leaves = match interface {
        Interface::Parallel | Interface::Serial => has_result,
        Interface::Axis => {
            let (is_taken, is_ready) = module.splice("m_axis_tready");
            module.assign(&is_taken, is_ready | !&is_due);
            has_result & is_taken
        }
    };
    let next = is_due.select(window.stride - 1, &to_drop - 1);
    module.clocked([when(reset, [to_drop.load(window.length - 1)]).or_when(leaves, [to_drop.load(next)])]);
    block.cost += Cost::counter(to_drop.width()) + Cost::cells(to_drop.width() + 2);
    block
}

#[cfg(test)]
mod tests {
    use nngen_design::{Boundary, Options, Ports};
    use nngen_rtl::Simulator;

    use super::*;

    #[test]
    fn results_come_at_the_end_of_each_window() {
        let text = "outputs = ['y']\ninputs.x = 'u2'\nneurons.y = { kind = 'dense', inputs = ['x'], weights = [1] }";
        let (spec, window) = (nngen_spec::parse(text, "net.toml").unwrap(), Window { length: 5, stride: 3 });
        let graph = nngen_graph::lower(&nngen_layers::Network::of(&spec), nngen_graph::Detail::Merged).unwrap();
        let block =
            nngen_unrolled::compile(&graph, &Ports::of(&spec), Boundary::Handshake, &Options::default()).unwrap();
        let block = only_whole_windows(block, window, Interface::Parallel);
        let mut simulator = Simulator::new(&block.module, 0);
        simulator.reset();
        simulator.set("in_valid", true);
        for sample in 0..20 {
            simulator.tick();
            assert_eq!(simulator.is_high("out_valid"), window.gives_result(sample), "sample {sample}");
        }
    }
}

//! Layers whose elements share weights, as loops: convolutions and dense layers, pools, and additions.

use dashu_int::ops::Abs;
use itertools::{Itertools, izip};
use nngen_graph::{Builder, Graph};
use nngen_layers::{Add, Network, Pool, Range, Response, Weighted};
use nngen_spec::{Axis, Int, Pooling, Ref, SignalId, Windows};

use crate::code::{Code, Counter, Integer, index, literal, magnitude};
use crate::error::Fault;
use crate::memory::{Gathered, Memory};
use crate::routine::{Routine, skeleton, variable};

/// Writes the functions of one layer, of which `layerN` computes it.
pub struct Sums<'a, 'n> {
    pub code: &'a mut Code,
    pub memory: &'a mut Memory<'n>,
    pub network: &'n Network,
    pub id: SignalId,
}

impl Sums<'_, '_> {
    /// The layer's function. `body` is given each list of references as `input0`, `input1` and so on.
    pub fn function(
        &mut self,
        lists: &[&[Ref]],
        body: impl FnOnce(&mut Code, &mut Memory, &[Gathered]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (layer, memory) = (&self.network[self.id], &mut *self.memory);
        let signature = format!("layer{}({}_state *state)", self.id.0, self.code.prefix);
        self.code.function(&format!("{} ({})", layer.name, layer.kind), "void", &signature, |code| {
            let inputs: Vec<Gathered> =
                lists.iter().map(|reads| memory.gather(code, reads)).collect::<Result<_, _>>()?;
            for (at, Gathered { pointer, ty, .. }) in inputs.iter().enumerate() {
                code.line(format!("const {ty} *const input{at} = {pointer};"));
            }
            body(code, memory, &inputs)?;
            inputs.iter().filter_map(|input| input.copy).for_each(|copy| memory.release(copy));
            Ok(())
        })
    }

    pub fn weighted(&mut self, layer: &Weighted) -> Result<(), Fault> {
        let Weighted { windows, weights, pad_value, .. } = layer;
        let channels = self.ranges(&windows.inputs, windows.channels, Some(pad_value).filter(|_| windows.is_padded()));
        let terms = |filter: usize| izip!(&weights[filter], channels[layer.channels_of(filter)].iter().cycle());
        let sums = (0..layer.filters()).map(|filter| Range::of_sum(terms(filter))).collect_vec();
        let ty =
            Integer::computing(&(0..layer.filters()).map(|filter| reach(terms(filter))).max().unwrap_or_default())?;
        let (respond, id) = (self.responses("value", &layer.responses, &sums)?, self.id);
        let (depth, own_filters) = (windows.channels / layer.groups, layer.filters() / layer.groups);
        self.function(&[&windows.inputs], |code, memory, _| {
            let table = code.integers("weights", &weights.iter().flatten().collect_vec())?;
            each_window(code, windows, |code, window| {
                code.each("group", layer.groups, |code, group| {
                    code.each("member", own_filters, |code, member| {
                        code.line(format!(
                            "const int32_t channel = {};",
                            index(&[(group, own_filters), (member, 1)], 0)
                        ));
                        code.line(format!("{ty} sum = 0;"));
                        each_tap(code, windows, window, |code, [tap_row, tap_column], place| {
                            code.each("depth", depth, |code, at| {
                                let tap = [(tap_row, windows.plane()[1].kernel * depth), (tap_column, depth), (at, 1)];
                                let weight = index(&[&[(CHANNEL, weights[0].len())], &tap[..]].concat(), 0);
                                let input = format!(
                                    "({ty})input0[{}]",
                                    index(&[place, &[(group, depth), (at, 1)]].concat(), 0)
                                );
                                let padded = || format!("(is_inside ? {input} : ({ty}){})", literal(pad_value));
                                let input = if windows.is_padded() { padded() } else { input.clone() };
                                code.line(format!("sum += ({ty}){table}[{weight}] * {input};"));
                            });
                        });
                        code.line(memory.assignment(
                            id,
                            element(windows, window, layer.filters()),
                            format!("{respond}(channel, sum)"),
                        ));
                    });
                });
            });
            Ok(())
        })
    }

    pub fn pool(&mut self, pool: &Pool) -> Result<(), Fault> {
        let Pool { windows, pooling, parts, .. } = pool;
        let pad_value = match pooling {
            Pooling::Max => None,
            Pooling::Average { pad_value } => pad_value.as_ref().filter(|_| windows.is_padded()),
        };
        let values = self.ranges(&windows.inputs, windows.channels, pad_value);
        let sums = values.iter().map(|range| Range::of_sum([(parts, range)])).collect_vec();
        let ty = Integer::computing(&sums.iter().map(magnitude).fold(parts.clone(), Int::max))?;
        let (respond, id) = (self.responses("value", &pool.responses, &sums)?, self.id);
        self.function(&[&windows.inputs], |code, memory, _| {
            each_window(code, windows, |code, window| {
                code.block(format!("for (int32_t channel = 0; channel < {}; channel++)", windows.channels), |code| {
                    code.line(format!("{ty} sum = 0, count = 0;"));
                    each_tap(code, windows, window, |code, _, place| {
                        let input = format!("({ty})input0[{}]", index(&[place, &[(CHANNEL, 1)]].concat(), 0));
                        let condition = if has_edges(windows) { "if (is_inside) " } else { "" };
                        code.line(match pooling {
                            Pooling::Max => format!("{condition}sum = count++ && sum > {input} ? sum : {input};"),
                            Pooling::Average { .. } => format!("{condition}{{ sum += {input}; count++; }}"),
                        });
                        if let Some(value) = pad_value {
                            let [rows, columns] = windows.plane().map(|axis| axis.size + axis.padding[1]);
                            code.line(format!(
                                "else if (y < {rows} && x < {columns}) {{ sum += {}; count++; }}",
                                literal(value)
                            ));
                        }
                    });
                    let sum = if *pooling == Pooling::Max { "sum".into() } else { format!("sum * ({parts} / count)") };
                    code.line(memory.assignment(
                        id,
                        element(windows, window, windows.channels),
                        format!("{respond}(channel, {sum})"),
                    ));
                });
            });
            Ok(())
        })
    }

    pub fn add(&mut self, add: &Add) -> Result<(), Fault> {
        let channels = add.responses.len();
        let (mut operands, mut rescales) = (Vec::new(), Vec::new());
        for (at, term) in add.terms.iter().enumerate() {
            let inputs = self.ranges(&term.inputs, channels, None);
            let Some(responses) = &term.rescale else {
                operands.push(inputs);
                rescales.push(None);
                continue;
            };
            let graphs = graphs(responses, &inputs)?;
            operands.push(graphs.iter().map(result_range).collect());
            rescales.push(Some(self.routines(&format!("operand{at}"), &graphs)?));
        }
        let terms = |channel: usize| {
            izip!(&add.terms, &operands).map(move |(term, ranges)| (&term.weights[channel], &ranges[channel]))
        };
        let sums = (0..channels).map(|channel| Range::of_sum(terms(channel))).collect_vec();
        let ty = Integer::computing(&(0..channels).map(|channel| reach(terms(channel))).max().unwrap_or_default())?;
        let (respond, id) = (self.responses("value", &add.responses, &sums)?, self.id);
        let places = self.network[id].len() / channels;
        self.function(&add.terms.iter().map(|term| &term.inputs[..]).collect_vec(), |code, memory, _| {
            code.each("place", places, |code, place| {
                code.each("channel", channels, |code, channel| {
                    let element = index(&[(place, channels), (channel, 1)], 0);
                    code.line(format!("{ty} sum = 0;"));
                    for (at, (term, rescale)) in izip!(&add.terms, &rescales).enumerate() {
                        let input = format!("input{at}[{element}]");
                        let input =
                            rescale.as_ref().map_or(input.clone(), |rescale| format!("{rescale}({channel}, {input})"));
                        let weight = code.lookup("weight", &term.weights.iter().collect_vec(), channel)?;
                        code.line(format!("sum += ({ty}){weight} * ({ty}){input};"));
                    }
                    code.line(memory.assignment(id, element, format!("{respond}({channel}, sum)")));
                    Ok(())
                })
            })
        })
    }

    /// The range of each channel of a feature map.
    fn ranges(&self, inputs: &[Ref], channels: usize, pad_value: Option<&Int>) -> Vec<Range> {
        let of_channel = |channel: usize| {
            let ranges = inputs[channel..].iter().step_by(channels).map(|&read| self.network.range(read));
            ranges.chain(pad_value.cloned().map(Range::only)).reduce(Range::union)
        };
        (0..channels).filter_map(of_channel).collect()
    }

    fn responses(&mut self, name: &str, responses: &[Response], sums: &[Range]) -> Result<String, Fault> {
        self.routines(name, &graphs(responses, sums)?)
    }

    /// Writes a function of a channel and its sum, and gives its name.
    fn routines(&mut self, name: &str, graphs: &[Graph]) -> Result<String, Fault> {
        let groups = (0..graphs.len()).into_group_map_by(|&channel| skeleton(&graphs[channel]));
        let groups = groups.into_values().sorted().collect_vec();
        let (name, comment) =
            (format!("layer{}_{name}", self.id.0), format!("{}: the {name} of a channel", self.network[self.id].name));
        self.code.function(&comment, "int64_t", &format!("{name}(int32_t channel, int64_t sum)"), |code| {
            let (mut group_of, mut member_of) = (vec![Int::ZERO; graphs.len()], vec![Int::ZERO; graphs.len()]);
            for (group, channels) in groups.iter().enumerate() {
                for (member, &channel) in channels.iter().enumerate() {
                    (group_of[channel], member_of[channel]) = (group.into(), member.into());
                }
            }
            let group = code.lookup("groups", &group_of.iter().collect_vec(), CHANNEL)?;
            let member = if groups.len() == 1 {
                CHANNEL.to_string()
            } else {
                code.lookup("members", &member_of.iter().collect_vec(), CHANNEL)?
            };
            code.line(format!("const int32_t member = {member};\n(void)channel, (void)member, (void)sum;"));
            for (number, channels) in groups.iter().enumerate() {
                let graphs = channels.iter().map(|&channel| &graphs[channel]).collect_vec();
                let body = |code: &mut Code| {
                    Routine { graphs: &graphs, member: Counter::named("member") }.write(code, |_| "sum".into())?;
                    code.line(format!("return {};", variable(graphs[0].outputs[0].1[0])));
                    Ok(())
                };
                if number + 1 < groups.len() {
                    code.block(format!("if ({group} == {number})"), body)
                } else {
                    body(code)
                }?;
            }
            Ok(())
        })?;
        Ok(format!("{}_{name}", self.code.prefix))
    }
}

const CHANNEL: Counter = Counter::named("channel");

/// No factor and no partial sum is further from zero than this.
fn reach<'a>(terms: impl Iterator<Item = (&'a Int, &'a Range)>) -> Int {
    terms.map(|(weight, range)| weight.abs().max(Int::ONE) * magnitude(range).max(Int::ONE)).sum()
}

/// The graph from each channel's sum to its value.
fn graphs(responses: &[Response], sums: &[Range]) -> Result<Vec<Graph>, Fault> {
    let graph = |(response, sums): (&Response, &Range)| {
        let mut builder = Builder::new();
        let sum = builder.input("sum", sums.ty(), std::slice::from_ref(sums)).remove(0);
        builder.begin("value", "response", 1);
        let value = builder.respond(response, &sum, responses.len()).map_err(Fault::TooLarge)?;
        builder.output(&[value], false);
        Ok(builder.finish())
    };
    izip!(responses, sums).map(graph).collect()
}

fn result_range(graph: &Graph) -> Range {
    let node = &graph[graph.outputs[0].1[0]];
    Range::new(node.low.clone(), node.high.clone())
}

fn each_window(code: &mut Code, windows: &Windows, body: impl FnOnce(&mut Code, [Counter; 2])) {
    let [rows, columns] = windows.plane().map(|axis| axis.windows());
    code.each("row", rows, |code, row| code.each("column", columns, |code, column| body(code, [row, column])));
}

/// The index of `channel` in a window's place of the result.
fn element(windows: &Windows, [row, column]: [Counter; 2], channels: usize) -> String {
    index(&[(row, windows.plane()[1].windows() * channels), (column, channels), (CHANNEL, 1)], 0)
}

fn has_edges(windows: &Windows) -> bool {
    let overhangs = |axis: &Axis| (axis.windows() - 1) * axis.stride + axis.span() > axis.padded_size();
    windows.is_padded() || windows.axes.iter().any(overhangs)
}

/// Gives `body` each tap, and the terms of the index of its first channel. Where the map [`has_edges`], `is_inside`
/// says whether the tap at `y`, `x` lies on it.
fn each_tap(
    code: &mut Code,
    windows: &Windows,
    [row, column]: [Counter; 2],
    body: impl FnOnce(&mut Code, [Counter; 2], &[(Counter, usize)]),
) {
    let [down, across] = windows.plane();
    code.each("tap_row", down.kernel, |code, tap_row| {
        code.each("tap_column", across.kernel, |code, tap_column| {
            if windows.axes.is_empty() {
                return body(code, [tap_row, tap_column], &[]);
            }
            let along = |axis: Axis, window, tap| {
                index(&[(window, axis.stride), (tap, axis.dilation)], -(axis.padding[0] as isize))
            };
            code.line(format!(
                "const int32_t y = {}, x = {};",
                along(down, row, tap_row),
                along(across, column, tap_column)
            ));
            if has_edges(windows) {
                code.line(format!(
                    "const bool is_inside = y >= 0 && y < {} && x >= 0 && x < {};",
                    down.size, across.size
                ));
            }
            let place =
                [(Counter::named("y"), across.size * windows.channels), (Counter::named("x"), windows.channels)];
            body(code, [tap_row, tap_column], &place);
        });
    });
}

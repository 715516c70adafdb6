//! The keys of convolutions, pools and additions.

use itertools::{Itertools, izip};

use super::Result;
use super::finish::{finish, round};
use super::matrix::{Folder, Matrix};
use super::node::{Node, Table};
use super::reference::Scope;
use super::types::check_shape;
use crate::layers::elements;
use crate::phrase::counted;
use crate::{Add, Axis, Conv, Int, Number, Operand, Pool, Pooling, Ref, Rescale, SignalId, Windows, transposed};

pub(crate) const OPERAND_KEYS: &[&str] = &["inputs", "channels_first", "weight", "zero_point", "scale", "round"];

/// The references that a layer reads as one feature map.
pub(super) struct Map<'a> {
    /// The list, or a lone reference.
    node: Node<'a>,
    references: Vec<Node<'a>>,
    channels_first: bool,
}

impl<'a> Map<'a> {
    pub fn of(table: &Table<'a>) -> Result<Self> {
        let node = table.require("inputs")?;
        let channels_first = table.optional("channels_first", Node::boolean)?.unwrap_or(false);
        Ok(Self { node, references: node.list()?.collect(), channels_first })
    }

    fn of_operand(node: Node<'a>) -> Result<Self> {
        match node.as_table() {
            Some(table) => table.allow(OPERAND_KEYS).and_then(|()| Self::of(&table)),
            None => Ok(Self { node, references: vec![node], channels_first: false }),
        }
    }

    pub fn of_first_operand(table: &Table<'a>) -> Result<Self> {
        let operands = table.require("operands")?;
        Self::of_operand(operands.list()?.next().ok_or_else(|| operands.error("`operands` is empty"))?)
    }

    fn lone_reference(&self) -> Result<Node<'a>> {
        self.references.iter().copied().exactly_one().map_err(|_| {
            let error = self.node.error("the key `shape` is missing, and only a single reference implies one");
            error.help("say how the inputs are laid out, as in `shape = [height, width, channels]`")
        })
    }

    /// The signal whose shape the layer takes, unless it has a `shape` of its own.
    pub fn shape_source(&self, table: &Table, scope: &Scope) -> Result<Option<SignalId>> {
        if table.get("shape").is_some() { Ok(None) } else { scope.target(self.lone_reference()?).map(Some) }
    }

    /// With channels last.
    pub fn shape(&self, table: &Table, scope: &Scope) -> Result<Vec<usize>> {
        if let Some(node) = table.get("shape") {
            let shape = node.list_of(Node::count)?;
            return check_shape(node, &shape).map(|()| shape);
        }
        let mut shape = scope.shape_of(self.lone_reference()?)?;
        if self.channels_first && !shape.is_empty() {
            shape.rotate_left(1);
        }
        Ok(shape)
    }

    /// With channels last. A list of the wrong length is left for the checks to refuse.
    fn inputs(&self, scope: &Scope, channels: usize) -> Result<Vec<Ref>> {
        let inputs = scope.refs(self.references.iter().copied())?;
        let is_transposed = self.channels_first && inputs.len().is_multiple_of(channels);
        Ok(if is_transposed { transposed(&inputs, channels) } else { inputs })
    }
}

/// The windows of a convolution or a pool, as yet without their inputs.
pub(super) fn geometry(table: &Table, scope: &Scope, is_pool: bool) -> Result<Windows> {
    let map = Map::of(table)?;
    let (sizes, channels) = match map.shape(table, scope)?[..] {
        [length] => (vec![length], 1),
        [length, channels] => (vec![length], channels),
        [height, width, channels] => (vec![height, width], channels),
        ref shape => {
            let error =
                table.get("shape").unwrap_or(map.node).error(format!("no window slides over the shape {shape:?}"));
            return Err(error.help("give `shape = [length, channels]` or `shape = [height, width, channels]`"));
        }
    };
    let each_axis = |key, default: Vec<usize>| match table.get(key) {
        Some(node) => node.each_axis(sizes.len(), Node::positive),
        None => Ok(default),
    };
    if !is_pool {
        table.require("kernel").map_err(|error| error.help("give its size, as in `kernel = [3, 3]`"))?;
    }
    let (kernel, ones) = (each_axis("kernel", sizes.clone())?, vec![1; sizes.len()]);
    let stride = each_axis("stride", if is_pool { kernel.clone() } else { ones.clone() })?;
    let ceil_mode = table.optional("ceil_mode", |node| node.each_axis(sizes.len(), Node::boolean))?;
    let ceil_mode = ceil_mode.unwrap_or_else(|| vec![false; sizes.len()]);
    let axes = izip!(&sizes, kernel, stride, each_axis("dilation", ones)?, ceil_mode)
        .map(|(&size, kernel, stride, dilation, ceil_mode)| Axis {
            size,
            kernel,
            stride,
            dilation,
            padding: [0, 0],
            ceil_mode,
        })
        .collect_vec();
    let axes = match table.get("padding") {
        Some(node) => padded(node, axes)?,
        None => axes,
    };
    let windows = Windows { inputs: Vec::new(), axes, channels };
    windows.check_axes().map_err(|message| table.get("kernel").unwrap_or(map.node).error(message))?;
    Ok(windows)
}

fn padded(node: Node, axes: Vec<Axis>) -> Result<Vec<Axis>> {
    if node.as_str().is_some() {
        let is_same = node.word("padding", &["same", "valid"])? == "same";
        return Ok(if is_same { axes.into_iter().map(Axis::padded_same).collect() } else { axes });
    }
    let sides = |node: Node| match node.as_list() {
        None => node.count().map(|places| [places; 2]),
        Some(_) => node.list_of(Node::count)?.try_into().map_err(|_| node.error("an axis has `[before, after]`")),
    };
    let paddings = node.each_axis(axes.len(), sides).map_err(|error| {
        error.help("write `\"same\"`, one number for all sides, or one `[before, after]` an axis, as in `[[2, 0]]`")
    })?;
    Ok(izip!(axes, paddings).map(|(axis, padding)| Axis { padding, ..axis }).collect())
}

/// Reads the rest of a layer whose shape is known.
pub(super) struct LayerReader<'a> {
    pub table: &'a Table<'a>,
    pub scope: &'a Scope<'a>,
    pub folder: &'a Folder<'a>,
}

impl LayerReader<'_> {
    pub fn conv(&self, weights: Matrix) -> Result<Conv> {
        let (windows, filters) = (self.windows(false)?, weights.rows.len());
        let groups = self.table.optional("groups", Node::positive)?.unwrap_or(1);
        if windows.channels.is_multiple_of(groups) {
            self.check_filter_shape(&weights.row_shape, &windows, windows.channels / groups)?;
        }
        Ok(Conv {
            windows,
            groups,
            weights: weights.rows,
            bias: self.bias(filters)?,
            pad_value: self.table.optional("pad_value", Node::integer)?.unwrap_or(Int::ZERO),
            finish: finish(self.table, self.folder, filters)?,
        })
    }

    /// A filter that is not flat shows the order of its axes, which catches most that are transposed.
    fn check_filter_shape(&self, found: &[usize], windows: &Windows, depth: usize) -> Result<()> {
        let wanted = windows.axes.iter().map(|axis| axis.kernel).chain([depth]).collect_vec();
        let without_ones = |shape: &[usize]| shape.iter().copied().filter(|&size| size != 1).collect_vec();
        if found.len() < 2 || without_ones(found) == without_ones(&wanted) {
            return Ok(());
        }
        let message = format!("each filter has the shape {found:?}, but the kernel and its channels need {wanted:?}");
        let help = "`weights` is [filters, height, width, channels]; from PyTorch, save `weight.permute(0, 2, 3, 1)`";
        Err(self.table.require("weights")?.error(message).help(help))
    }

    pub fn max_pool(&self) -> Result<Pool> {
        self.pool(Pooling::Max)
    }

    pub fn average_pool(&self) -> Result<Pool> {
        self.pool(Pooling::Average { pad_value: self.table.optional("pad_value", Node::integer)? })
    }

    fn pool(&self, pooling: Pooling) -> Result<Pool> {
        let windows = self.windows(true)?;
        let (bias, finish) = (self.bias(windows.channels)?, finish(self.table, self.folder, windows.channels)?);
        Ok(Pool { windows, pooling, bias, finish })
    }

    pub fn add(&self, shape: Vec<usize>) -> Result<Add> {
        let channels = shape.last().copied().unwrap_or(1);
        let operands = self.table.require("operands")?.list_of(|node| self.operand(node, &shape, channels))?;
        Ok(Add { shape, operands, bias: self.bias(channels)?, finish: finish(self.table, self.folder, channels)? })
    }

    fn operand(&self, node: Node, shape: &[usize], channels: usize) -> Result<Operand> {
        let inputs = Map::of_operand(node)?.inputs(self.scope, channels)?;
        if inputs.len() != elements(shape.iter().copied()) {
            let message = format!("this operand has {}, but the shape is {shape:?}", counted(inputs.len(), "value"));
            return Err(node.error(message).help("all operands have one shape"));
        }
        let Some(table) = node.as_table() else {
            return Ok(Operand { inputs, weight: vec![Number::ONE; channels], rescale: None });
        };
        let rescale = match table.get("round") {
            None => table.forbid(&["zero_point", "scale"], "applies only with `round`").map(|()| None)?,
            Some(_) => Some(Rescale {
                zero_point: table.optional("zero_point", Node::integer)?.unwrap_or(Int::ZERO),
                scale: table.optional("scale", Node::number)?.unwrap_or(Number::ONE),
                round: round(&table)?,
            }),
        };
        Ok(Operand { inputs, weight: self.folder.numbers(&table, "weight", channels, Number::ONE)?, rescale })
    }

    fn windows(&self, is_pool: bool) -> Result<Windows> {
        let geometry = geometry(self.table, self.scope, is_pool)?;
        Ok(Windows { inputs: Map::of(self.table)?.inputs(self.scope, geometry.channels)?, ..geometry })
    }

    fn bias(&self, channels: usize) -> Result<Vec<Number>> {
        self.folder.numbers(self.table, "bias", channels, Number::ZERO)
    }
}

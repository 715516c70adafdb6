//! Convolutions, pools and reductions. Feature maps have the shape `[1, channels, places...]` here.

use std::sync::Arc;

use itertools::Itertools;
use nngen_spec::{Axis, transposed};

use super::shape::{MAX_ELEMENTS, size};
use super::{Tensor, Tracer, same_type};
use crate::flow::{Cell, DataType, Filter, Kind, NodeId, Pooling, Window};

/// The most values that the windows of one layer may cover, each as often as it is covered.
const MAX_TAPS: usize = 1 << 25;

pub struct Convolution {
    /// `[filters, channels of a group, kernel...]`.
    pub weights: Tensor,
    pub bias: Option<Tensor>,
    pub groups: usize,
    pub axes: Vec<Axis>,
}

impl Tensor {
    /// The lengths of a feature map's axes, but for its channels.
    pub fn map_shape(&self) -> Result<&[usize], String> {
        match &self.shape[..] {
            [1, _, places @ ..] if (1..=2).contains(&places.len()) && !self.cells.is_empty() => Ok(places),
            _ => Err(format!("the shape {:?} is not that of one sample's feature map of one or two axes", self.shape)),
        }
    }

    /// From channels last.
    pub fn channels_first(&self) -> Result<Tensor, String> {
        self.move_axis(self.shape.len().saturating_sub(1), 1)
    }

    /// Applies a function of feature maps to one that has its channels last.
    pub fn with_channels_first(
        &self,
        function: impl FnOnce(&Tensor) -> Result<Tensor, String>,
    ) -> Result<Tensor, String> {
        let result = function(&self.channels_first()?)?;
        result.move_axis(1, result.shape.len().saturating_sub(1))
    }

    /// Takes off a border of this value, as a Pad leaves it, and adds it to the padding of the axes.
    fn without_border(&self, axes: &mut [Axis], value: f64) -> Result<Tensor, String> {
        let mut x = self.clone();
        for (i, axis) in axes.iter_mut().enumerate() {
            let inner: usize = x.shape[i + 3..].iter().product();
            let content = x.cells.iter().positions(|&cell| cell != Cell::Known(value));
            let Some((first, last)) = content.map(|flat| flat / inner % axis.size).minmax().into_option() else {
                break;
            };
            x = x.pick(i + 2, &(first..=last).collect_vec())?;
            axis.padding = [axis.padding[0] + first, axis.padding[1] + axis.size - 1 - last];
            axis.size = last + 1 - first;
        }
        Ok(x)
    }

    /// The value at a corner, where a border would be.
    fn corner(&self) -> Option<f64> {
        let known = |cell: &Cell| if let Cell::Known(value) = *cell { Some(value) } else { None };
        self.cells.first().and_then(known).or(self.cells.last().and_then(known))
    }
}

fn checked(x: &Tensor, axes: Vec<Axis>) -> Result<Window, String> {
    let sizes = axes.iter().flat_map(|axis| [axis.kernel, axis.stride, axis.dilation, axis.padded_size()]);
    if sizes.into_iter().any(|size| !(1..=MAX_ELEMENTS).contains(&size)) {
        return Err(format!("a kernel, stride, dilation or padded length is not from 1 to {MAX_ELEMENTS}"));
    }
    let window = Window { axes };
    if x.map_shape()? != window.input_shape() || window.count() == 0 {
        return Err(format!("its window does not fit the shape {:?}", x.shape));
    }
    if window.count().saturating_mul(window.area()).saturating_mul(x.shape[1]) > MAX_TAPS {
        return Err(format!("its windows are past the limit of {MAX_TAPS} values in all"));
    }
    Ok(window)
}

impl Tracer {
    fn channels(&mut self, x: &Tensor) -> Result<Vec<NodeId>, String> {
        let shape = x.map_shape()?;
        self.spend(x.cells.len())?;
        x.cells.chunks(shape.iter().product()).map(|cells| self.channel(cells, shape, x.ty)).collect()
    }

    fn feature_map(&mut self, kinds: Vec<Kind>, window: &Window, ty: DataType) -> Result<Tensor, String> {
        let shape = [vec![1, kinds.len()], window.output_shape()].concat();
        let mut cells = Vec::with_capacity(size(&shape)?);
        for kind in kinds {
            let id = self.push(kind, ty)?;
            cells.extend((0..window.count() as u32).map(|at| Cell::Live(id, at)));
        }
        Ok(Tensor { shape, cells: cells.into(), ty })
    }

    /// Padding reads zero.
    pub fn convolve(&mut self, x: &Tensor, convolution: Convolution) -> Result<Tensor, String> {
        let Convolution { weights, bias, groups, axes } = convolution;
        same_type(x, &weights)?;
        let mut window = checked(x, axes)?;
        let (filters, depth) = match weights.shape[..] {
            [filters, depth, ref kernel @ ..]
                if filters > 0
                    && depth.checked_mul(groups) == Some(x.shape[1])
                    && filters % groups == 0
                    && kernel.iter().eq(window.axes.iter().map(|axis| &axis.kernel)) =>
            {
                (filters, depth)
            }
            _ => {
                let (weights, x) = (&weights.shape, &x.shape);
                return Err(format!("weights of shape {weights:?} in {groups} groups do not fit the shape {x:?}"));
            }
        };
        let bias = bias.map_or(Ok(vec![0.0; filters]), |bias| bias.reshape(vec![filters])?.numbers())?;
        let weights = weights.numbers()?;
        self.spend(weights.len())?;

        let pad = x.corner().filter(|_| !window.is_padded()).unwrap_or(0.0);
        if weights.iter().chain(&bias).chain([&pad]).any(|value| !value.is_finite()) {
            return Err("a weight or the padding is infinite".into());
        }
        let inner = x.without_border(&mut window.axes, pad)?;
        let (runs, window) = (self.channels(&inner)?.chunks(depth).map(Arc::from).collect_vec(), Arc::new(window));
        let filter = |(i, weights): (usize, &[f64])| {
            let (channels, window) = (Arc::clone(&runs[i / (filters / groups)]), window.clone());
            Kind::Filter(Box::new(Filter { channels, window, pad, weights: transposed(weights, depth), bias: bias[i] }))
        };
        let kinds = weights.chunks(weights.len() / filters).enumerate().map(filter).collect();
        self.feature_map(kinds, &window, x.ty)
    }

    pub fn pool(&mut self, x: &Tensor, axes: Vec<Axis>, mut pooling: Pooling) -> Result<Tensor, String> {
        let (mut window, mut x) = (checked(x, axes)?, x.clone());
        if window.divisors(false).contains(&0) {
            return Err("a window lies wholly on the padding".into());
        }
        if let (Pooling::Mean(_), false) = (pooling, window.is_padded()) {
            let mut inner = Window { axes: window.axes.clone() };
            let pad = x.corner().filter(|_| inner.axes.iter().all(|axis| !axis.ceil_mode));
            let bare = pad.map(|pad| x.without_border(&mut inner.axes, pad)).transpose()?;
            pooling = Pooling::Mean(None);
            if let (Some(bare), true) = (bare, inner.is_padded() && !inner.divisors(false).contains(&0)) {
                (x, window, pooling) = (bare, inner, Pooling::Mean(pad));
            }
        }
        let window = Arc::new(window);
        let kinds = self.channels(&x)?.into_iter().map(|id| Kind::Pool(id, window.clone(), pooling)).collect();
        self.feature_map(kinds, &window, x.ty)
    }

    /// Pools over whole axes, which keep a length of 1.
    pub fn reduce(&mut self, x: &Tensor, axes: &[usize], pooling: Pooling) -> Result<Tensor, String> {
        let (reduced, kept): (Vec<usize>, Vec<usize>) = (0..x.shape.len()).partition(|axis| axes.contains(axis));
        let lengths = |axes: &[usize]| axes.iter().map(|&axis| x.shape[axis]).collect_vec();
        let mut places = lengths(&reduced);
        if places.len() != 2 {
            places = vec![places.iter().product()];
        }
        let shape = [vec![1, lengths(&kept).iter().product()], places.clone()].concat();
        let map = x.transpose(&[kept, reduced].concat())?.reshape(shape)?;
        let pooled = self.pool(&map, places.iter().map(|&size| Axis::new(size, size)).collect(), pooling)?;
        pooled.reshape((0..x.shape.len()).map(|axis| if axes.contains(&axis) { 1 } else { x.shape[axis] }).collect())
    }
}

//! Trees, forests and boosted trees, as scikit-learn, XGBoost and LightGBM export them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::{Itertools, izip};

use super::classical::{labels, named, post_transform, untransformed};
use super::{Operator, Results};
use crate::flow::{Cell, DataType, Forest, Kind, Op, Question, Tree};
use crate::onnx::call::{Call, Value, unsupported};
use crate::trace::shape::position;
use crate::trace::{Tensor, Tracer};

const MAX_DEPTH: usize = 500;

/// The numbers of a tree, and of a node within it.
type Key = (i64, i64);

struct Branch {
    feature: usize,
    /// It asks whether the feature meets or exceeds this, or whether it is this.
    bound: f64,
    exactly: bool,
    /// The nodes for yes and for no.
    sides: [i64; 2],
}

/// The nodes as the attributes list them.
struct Ensemble {
    roots: Vec<Key>,
    /// `None` for a leaf.
    nodes: HashMap<Key, Option<Branch>>,
    /// What each leaf adds to which score.
    votes: HashMap<Key, Vec<(usize, f64)>>,
    /// The bounds for each feature, in ascending order.
    bounds: BTreeMap<usize, Vec<f64>>,
}

pub fn find(name: &str) -> Option<Operator> {
    match name {
        "TreeEnsembleClassifier" => Some(Operator::General(classifier)),
        "TreeEnsembleRegressor" => Some(Operator::Plain(regressor)),
        _ => None,
    }
}

fn classifier(call: &Call, tracer: &mut Tracer) -> Result<Results, String> {
    let (names, transform) = (labels(call, "classlabels_int64s")?, call.text("post_transform", "NONE"));
    let (mut ensemble, mut base) =
        (Ensemble::read(call, tracer, "class", names.len())?, numbers(call, tracer, "base_values")?);
    let votes = || ensemble.votes.values().flatten();
    let is_binary = names.len() == 2 && votes().map(|&(class, _)| class).all_equal();
    if is_binary {
        // The one score is the second class's: a probability, unless it is yet to become one or can be negative.
        let cut = if transform == "NONE" && votes().all(|&(_, weight)| weight >= 0.0) { 0.5 } else { 0.0 };
        let start =
            base.iter().all_equal_value().or_else(|other| other.map_or(Ok(&0.0), |_| Err("its base values differ")))?;
        base = vec![cut, *start];
        ensemble.votes.values_mut().flatten().for_each(|(class, _)| *class = 1);
    }
    let scores = ensemble.scores(call, tracer, base, names.len())?;
    let shown = match is_binary {
        true => Err("only the label of two classes is supported, and not their probabilities".into()),
        false => post_transform(tracer, &scores, &transform).map(Value::Tensor),
    };
    Ok(vec![Ok(named(tracer, &scores, names)?), shown])
}

fn regressor(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    untransformed(call)?;
    let count = usize::try_from(call.int("n_targets", 1)).ok().filter(|&count| count > 0).ok_or("it has no targets")?;
    let (mut ensemble, base) = (Ensemble::read(call, tracer, "target", count)?, numbers(call, tracer, "base_values")?);
    let divisor = match call.text("aggregate_function", "SUM").as_str() {
        "SUM" => 1.0,
        "AVERAGE" => ensemble.roots.len() as f64,
        other => return Err(unsupported("aggregate_function", other)),
    };
    ensemble.votes.values_mut().flatten().for_each(|(_, weight)| *weight /= divisor);
    ensemble.scores(call, tracer, base, count)
}

/// A list of floats, which may be given as a tensor of doubles instead.
fn numbers(call: &Call, tracer: &mut Tracer, name: &str) -> Result<Vec<f64>, String> {
    let numbers = match call.constant(&format!("{name}_as_tensor"), tracer)? {
        Some(Value::Tensor(tensor)) => tensor.numbers()?,
        Some(Value::Names(_) | Value::Class(_)) => return Err(format!("its attribute {name:?} holds no numbers")),
        None => call.floats(name).map_or(Ok(Vec::new()), |list| list.numbers())?,
    };
    match numbers.iter().any(|number| number.is_nan() || (number.is_infinite() && name != "nodes_values")) {
        true => Err(format!("its attribute {name:?} holds a number that is not finite")),
        false => Ok(numbers),
    }
}

impl Ensemble {
    /// `prefix` starts the names of the attributes that give the leaves' votes, for so many scores.
    fn read(call: &Call, tracer: &mut Tracer, prefix: &str, scores: usize) -> Result<Self, String> {
        // These are hints for speed. Where a missing value goes does not matter, since no port can hold one.
        call.pass_over(&["nodes_hitrates", "nodes_hitrates_as_tensor", "nodes_missing_value_tracks_true"]);
        let ints = |name: &str| call.ints(name).unwrap_or_default();
        let lists = ["treeids", "nodeids", "featureids", "truenodeids", "falsenodeids"]
            .map(|name| ints(&format!("nodes_{name}")));
        let (modes, values) = (call.texts("nodes_modes").unwrap_or_default(), numbers(call, tracer, "nodes_values")?);
        let voters = ["treeids", "nodeids", "ids"].map(|name| ints(&format!("{prefix}_{name}")));
        let weights = numbers(call, tracer, &format!("{prefix}_weights"))?;
        if lists.iter().any(|list| [list.len(); 2] != [modes.len(), values.len()])
            || voters.iter().any(|list| list.len() != weights.len())
        {
            return Err("its lists of nodes differ in length".into());
        }
        tracer.spend(modes.len().max(1).saturating_mul(scores))?;

        let (width, [trees, ids, features, trues, falses]) = (call.tensor(0)?.cells.len(), lists);
        let roots = trees.iter().copied().zip(ids.iter().copied()).unique_by(|&(tree, _)| tree).collect();
        let mut ensemble = Ensemble { roots, nodes: HashMap::new(), votes: HashMap::new(), bounds: BTreeMap::new() };
        for (&tree, &id, &feature, &yes, &no, mode, value) in izip!(trees, ids, features, trues, falses, modes, values)
        {
            let question = match mode.as_str() {
                "LEAF" => None,
                "BRANCH_GTE" => Some((value, false, [yes, no])),
                "BRANCH_LT" => Some((value, false, [no, yes])),
                "BRANCH_GT" => Some((value.next_up(), false, [yes, no])),
                "BRANCH_LEQ" => Some((value.next_up(), false, [no, yes])),
                "BRANCH_EQ" => Some((value, true, [yes, no])),
                "BRANCH_NEQ" => Some((value, true, [no, yes])),
                other => return Err(unsupported("nodes_modes", other)),
            };
            let branch = |(bound, exactly, sides): (f64, bool, _)| {
                let feature = position(feature, width)?;
                ensemble
                    .bounds
                    .entry(feature)
                    .or_default()
                    .extend([bound].into_iter().chain(exactly.then(|| bound.next_up())));
                Ok::<_, String>(Branch { feature, bound, exactly, sides })
            };
            let branch = question.map(branch).transpose()?;
            if ensemble.nodes.insert((tree, id), branch).is_some() {
                return Err(format!("tree {tree} has two nodes numbered {id}"));
            }
        }
        for bounds in ensemble.bounds.values_mut() {
            bounds.sort_by(f64::total_cmp);
            bounds.dedup();
        }
        for (&tree, &id, &score, weight) in izip!(voters[0], voters[1], voters[2], weights) {
            ensemble.votes.entry((tree, id)).or_default().push((position(score, scores)?, weight));
        }
        Ok(ensemble)
    }

    fn scores(&self, call: &Call, tracer: &mut Tracer, mut base: Vec<f64>, count: usize) -> Result<Tensor, String> {
        let x = call.tensor(0)?;
        if base.is_empty() {
            base = vec![0.0; count];
        }
        if base.len() != count || x.shape.last() != Some(&x.cells.len()) {
            return Err(format!("its base values or the shape {:?} do not fit one sample's {count} scores", x.shape));
        }
        let rank = |(&feature, bounds): (&usize, &Vec<f64>)| {
            let feature = tracer.single(x.cells[feature], x.ty)?;
            tracer.apply(feature, Op::Count(bounds[..].into()), DataType::Double)
        };
        let (ranks, features) =
            (self.bounds.iter().map(rank).try_collect()?, self.bounds.keys().copied().collect_vec());
        let trees = self.roots.iter().map(|&root| self.tree(root, &features, count, 0, tracer)).try_collect()?;
        let forest = Arc::new(Forest { ranks, trees, base });
        let score = |index| Ok(Cell::Live(tracer.push(Kind::Forest(forest.clone(), index), DataType::Float)?, 0));
        Ok(Tensor {
            shape: vec![1, count],
            cells: (0..count).map(score).collect::<Result<_, String>>()?,
            ty: DataType::Float,
        })
    }

    fn tree(
        &self,
        key: Key,
        features: &[usize],
        scores: usize,
        depth: usize,
        tracer: &mut Tracer,
    ) -> Result<Tree, String> {
        // Branches may share a node, and each gets a copy.
        tracer.spend(scores + 16)?;
        if depth > MAX_DEPTH {
            return Err(format!("tree {} has a loop, or is past the limit of {MAX_DEPTH} levels", key.0));
        }
        let Some(branch) = self.nodes.get(&key).ok_or_else(|| format!("tree {} has no node {}", key.0, key.1))? else {
            let mut leaf = vec![0.0; scores];
            self.votes.get(&key).into_iter().flatten().for_each(|&(score, weight)| leaf[score] += weight);
            return Ok(Tree::Leaf(leaf));
        };
        let feature = features.partition_point(|&other| other < branch.feature);
        let rank = self.bounds[&branch.feature].partition_point(|&other| other <= branch.bound);
        let mut side = |id: i64| self.tree((key.0, id), features, scores, depth + 1, tracer).map(Box::new);
        let test = Question { feature, rank, exactly: branch.exactly };
        Ok(Tree::Split { test, yes: side(branch.sides[0])?, no: side(branch.sides[1])? })
    }
}

//! Proves the model equal to the spec, one neuron at a time.
//!
//! Each element of the spec has a value, a linear form over bits. A neuron is worked out from the values that it reads,
//! and the result is held to the value that the certificate claims. From then on the claim stands for the neuron, so
//! no step needs to look behind the `boundary` of bits that it was given.

mod activation;
mod algebra;
mod argmax;
mod cases;
mod discrete;
mod layers;
mod level;
mod monomials;
mod past;
mod rounding;
mod statistics;
mod sums;
mod sweep;

use itertools::{Itertools, izip};
use nngen_spec::{Fires, Neuron, Number, Ref, SignalId, Spec, Term, Type};
use rustc_hash::FxHashMap;

use self::activation::{Threshold, Value};
use self::algebra::Algebra;
pub use self::sums::Sums;
use crate::Failure;
use crate::logic::{Form, Lit, Logic, Node, Nodes, Word};
use crate::model::Model;
use crate::solve::{Answer, Effort, solve};

/// Why a step failed.
enum Doubt {
    /// The literal is true where the step is wrong, and was not shown to be false.
    Wrong(Lit),
    TooLarge,
}

struct Prover<'a> {
    spec: &'a Spec,
    model: &'a Model<'a>,
    logic: &'a mut Logic,
    claims: FxHashMap<Ref, Form>,
    values: FxHashMap<Ref, Form>,
    algebra: Algebra,
    sums: Sums,
    /// The bits of inputs, of state, and of the neurons that are done.
    boundary: Nodes,
    /// For bits of the boundary: literals that are always true, which say that their word is in its range.
    limits: FxHashMap<Node, Vec<Lit>>,
}

/// Returns how many adders were checked.
pub fn check(logic: &mut Logic, spec: &Spec, model: &Model, outputs: &[Lit]) -> Result<usize, Failure> {
    let mut prover = Prover {
        spec,
        model,
        sums: Sums::check(logic, model),
        logic,
        claims: model.certificate.values.iter().map(|(element, value)| (*element, model.form(value))).collect(),
        values: FxHashMap::default(),
        algebra: Algebra::default(),
        boundary: Nodes::default(),
        limits: FxHashMap::default(),
    };
    let name = |element: Ref| format!("`{}`", spec.ref_name(element));
    for (element, form) in on_ports(spec, spec.inputs(), &model.inputs) {
        prover.define(element, Value { span: form.span(|_| None), form });
    }
    let needed = spec.needed();
    for &id in spec.order().iter().filter(|id| needed[id.0]) {
        let neuron = spec.signal(id).as_neuron().expect("the order lists neurons");
        neuron.refs().for_each(|read| prover.assume_past(read));
        for element in spec.elements(id) {
            prover.neuron(neuron, element).map_err(|doubt| doubt.about(name(element)))?;
        }
    }
    prover.check_past().map_err(|(element, doubt)| doubt.about(name(element)))?;
    for (element, form) in on_ports(spec, &spec.outputs, outputs) {
        let value = prover.values[&element].clone();
        prover.equal(&form, &value).map_err(|doubt| doubt.about(format!("the output {}", name(element))))?;
    }
    Ok(prover.sums.adders())
}

/// The value of each element of some ports, given their wires.
fn on_ports(spec: &Spec, ports: &[SignalId], mut wires: &[Lit]) -> Vec<(Ref, Form)> {
    let value = |element: Ref| {
        let ty = spec.port_type(element.signal).expect("a port has a type");
        let mut bits = wires.split_off(..ty.bits() as usize).expect("the ports have these wires").to_vec();
        if let (Type::Signed(_), Some(sign)) = (ty, bits.last_mut()) {
            *sign = !*sign;
        }
        let step = Number::from(if ty == Type::Bipolar { 2 } else { 1 });
        (element, Word { bits, step, base: ty.low().into() }.form())
    };
    ports.iter().flat_map(|&id| spec.elements(id)).map(value).collect()
}

impl Doubt {
    fn about(self, part: String) -> Failure {
        match self {
            Doubt::Wrong(lit) => Failure::new(part, "the solvers could not show that it equals the spec", vec![lit]),
            Doubt::TooLarge => {
                Failure::new(part, "it has too many cases for the checker; `nngen verify` simulates it", Vec::new())
            }
        }
    }
}

impl Prover<'_> {
    fn neuron(&mut self, neuron: &Neuron, element: Ref) -> Result<(), Doubt> {
        let (row, claim) = (element.index, self.claims.get(&element).cloned());
        let claim = claim.as_ref();
        if let Some(value) = claim.and_then(|claim| self.by_cases(neuron, claim)) {
            self.define(element, value);
            return Ok(());
        }
        let value = match neuron {
            Neuron::Tlu(tlu) => {
                let threshold = Threshold { is_bipolar: tlu.bipolar, ..Threshold::new(tlu.fires, &tlu.threshold[row]) };
                self.activate(&self.sum(&tlu.sums, row), &threshold, claim)?
            }
            Neuron::McCullochPitts(cell) => {
                let free = cell.inhibitory.iter().map(|&read| self.bit(!read)).collect_vec();
                let activation =
                    Threshold { enable: self.logic.all(free), ..Threshold::new(Fires::AtLeast, &cell.threshold) };
                let excitation = Form::count(cell.excitatory.iter().map(|&read| self.bit(read)));
                self.activate(&self.value(excitation), &activation, claim)?
            }
            Neuron::KobylarzBradley(cell) => {
                let sum = self.polynomial(&cell.terms, claim);
                self.activate(&sum, &Threshold::new(cell.fires, &cell.threshold), claim)?
            }
            Neuron::Score(score) => {
                let sum = self.polynomial(&score.terms, claim);
                return self.finish_sum(element, sum, &score.finish);
            }
            Neuron::Discrete(layer) => self.discrete(layer, row, claim)?,
            Neuron::Dense(dense) => return self.finish_sum(element, self.sum(&dense.sums, row), &dense.finish),
            Neuron::Conv(conv) => return self.finish_sum(element, self.affine(&conv.sum(row)), &conv.finish),
            Neuron::Pool(pool) => return self.pool(element, pool),
            Neuron::Add(add) => return self.add(element, add),
            Neuron::Argmax(scores) => self.argmax(&scores.iter().map(|&read| self.read(read)).collect_vec(), claim)?,
        };
        self.define(element, value);
        Ok(())
    }

    fn read(&self, read: Ref) -> Form {
        let value = &self.values[&Ref { inverted: false, ..read }];
        if read.inverted { Form::constant(1).minus(value) } else { value.clone() }
    }

    fn bit(&mut self, read: Ref) -> Lit {
        self.read(read).fires(self.logic, Fires::Equal, &Number::ONE)
    }

    fn value(&self, form: Form) -> Value {
        Value { span: self.algebra.span(&form), form }
    }

    fn sum(&self, sums: &nngen_spec::Sums, row: usize) -> Value {
        self.weighted(izip!(&sums.inputs, &sums.weights[row]), &sums.bias[row])
    }

    fn polynomial(&mut self, terms: &[Term], claim: Option<&Form>) -> Value {
        let product = |term: &Term| {
            let bits = term.bits.iter().map(|&read| self.bit(read)).sorted().collect_vec();
            self.logic.all(bits)
        };
        let products = terms.iter().map(product).collect_vec();
        let weights = terms.iter().map(|term| term.weight.clone());
        let sum = Form::weighted(izip!(self.sweep(&products, claim).0, weights));
        self.value(sum)
    }

    fn weighted<'t>(&self, terms: impl Iterator<Item = (&'t Ref, &'t Number)>, constant: &Number) -> Value {
        let mut sum = Form::constant(constant.clone());
        for (&read, weight) in terms.filter(|(_, weight)| !weight.is_zero()) {
            sum.add(&self.read(read), weight);
        }
        self.value(sum)
    }

    fn define(&mut self, element: Ref, Value { form, span }: Value) {
        if self.algebra.define(self.logic, &form, &span) {
            self.boundary.extend(form.nodes());
            let reach = form.span(|_| None);
            if reach.low < span.low || reach.high > span.high {
                let limit = Word::of(self.logic, &form).is_within(self.logic, &span);
                form.nodes().for_each(|node| self.limits.entry(node).or_default().push(limit));
            }
        }
        self.values.insert(element, form);
    }

    /// The sums between the form and the boundary. The algebra then knows those that cannot overflow.
    fn sums_behind(&mut self, form: &Form) -> Vec<usize> {
        let is_cut = |node: Node| self.boundary.contains(&node) && !form.terms.contains_key(&node);
        let gates = self.logic.cone(form.nodes(), is_cut).gates;
        let sums = gates.iter().flat_map(|&(node, _)| self.sums.makers(node)).sorted().dedup().collect_vec();
        self.sums.settle(&mut self.algebra, &sums, &self.boundary);
        sums
    }

    /// True where the form is not zero.
    fn is_nonzero(&mut self, form: &Form) -> Lit {
        !form.fires(self.logic, Fires::Equal, &Number::ZERO)
    }

    fn equal(&mut self, a: &Form, b: &Form) -> Result<(), Doubt> {
        let difference = a.minus(b);
        self.sums_behind(&difference);
        if self.algebra.reduce(&difference).is_zero() {
            return Ok(());
        }
        let wrong = self.is_nonzero(&difference);
        self.exclude(wrong)
    }

    /// Shows that the literal is false: from the boundary on, or else from the inputs on.
    fn exclude(&mut self, wrong: Lit) -> Result<(), Doubt> {
        let is_excluded = match self.solve(wrong, Some(&Nodes::default()), Effort::Most) {
            Some(Answer::When(_)) => self.solve(wrong, None, Effort::Most) == Some(Answer::Never),
            answer => answer.is_some(),
        };
        if is_excluded { Ok(()) } else { Err(Doubt::Wrong(wrong)) }
    }

    /// Whether the literal is false whatever the boundary and these other nodes are.
    fn never_beyond(&mut self, wrong: Lit, cut: &Nodes, effort: Effort) -> bool {
        self.solve(wrong, Some(cut), effort) == Some(Answer::Never)
    }

    /// Looks for a case of the literal with every word in its range. A cut is in addition to the boundary.
    fn solve(&mut self, wrong: Lit, cut: Option<&Nodes>, effort: Effort) -> Option<Answer<FxHashMap<Node, bool>>> {
        let is_cut = |node: Node| cut.is_some_and(|cut| cut.contains(&node) || self.boundary.contains(&node));
        let cone = self.logic.cone([wrong.node()], is_cut);
        let limits = cone.nodes().filter_map(|node| self.limits.get(&node)).flatten().copied().sorted().dedup();
        let possible = self.logic.all(limits.chain([wrong]));
        solve(self.logic, possible, is_cut, effort)
    }
}

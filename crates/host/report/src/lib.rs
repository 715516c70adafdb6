//! A spec and its circuits as one HTML page.

mod chart;
mod drawing;
mod formula;
mod liveness;
mod signals;
mod text;
mod ways;

use nngen_driver::{Error, Search, Ways};
use nngen_spec::Spec;
use nngen_table::{Accuracy, Deviation, Score};
use serde::Serialize;
use tera::{Context, Tera};

use chart::Chart;
use drawing::Drawing;
use liveness::Liveness;
use signals::{Finding, SignalFacts};
use ways::{BoardFit, Way};

/// What there is to say about a spec. Serialized, it is the page's facts without its pictures.
#[derive(Serialize)]
pub struct Report {
    name: String,
    input_elements: usize,
    neurons: usize,
    /// The weights, terms and shifts that act on something.
    connections: usize,
    /// On the rows that the user gave, for classes and integers, and for quantities.
    accuracy: Option<Accuracy>,
    deviation: Option<Deviation>,
    findings: Vec<Finding>,
    ways: Vec<Way>,
    /// Set if ways of more cells than this were left out.
    most_cells: Option<usize>,
    boards: Vec<BoardFit>,
    inputs: Vec<SignalFacts>,
    layers: Vec<SignalFacts>,
    #[serde(skip)]
    drawing: Drawing,
}

impl Report {
    /// Compiles the spec in several ways, and for every built-in board.
    pub fn of(spec: &Spec) -> Result<Self, Error> {
        let search = Search::new(spec);
        let (found, (boards, liveness)) =
            rayon::join(|| search.ways(), || (ways::boards(&search), Liveness::of(&search)));
        let found = found?;
        let (inputs, layers) =
            signals::facts(spec, &liveness, found.plain.as_ref().map_or(&[], |plain| &plain.cells_by_signal));
        let elements = |ids: &[_]| ids.iter().map(|&id| spec.signal(id).len()).sum();
        let all = spec.order().iter().flat_map(|&id| spec.elements(id));
        Ok(Self {
            name: spec.name.clone(),
            input_elements: elements(spec.inputs()),
            neurons: elements(spec.order()),
            connections: all.map(|element| liveness::connections(spec, element).len()).sum(),
            findings: signals::findings(spec, &liveness),
            drawing: Drawing::of(spec, &liveness),
            most_cells: found.is_cut_short().then_some(Ways::MOST_CELLS),
            ways: ways::ways(&found),
            accuracy: None,
            deviation: None,
            boards,
            inputs,
            layers,
        })
    }

    /// Adds how well the spec does on some rows.
    pub fn with_score(self, score: &Score) -> Self {
        Self { accuracy: score.accuracy(), deviation: score.deviation(), ..self }
    }

    /// One page that needs no other file, no network and no scripts.
    pub fn to_html(&self) -> String {
        let mut tera = Tera::new();
        tera.register_filter("short", |number: f64, _: tera::Kwargs, _: &tera::State| text::short(number));
        tera.register_filter("grouped", |count: usize, _: tera::Kwargs, _: &tera::State| text::grouped(count));
        tera.register_filter("percent", |share: f64, _: tera::Kwargs, _: &tera::State| {
            format!("{:.0}%", 100.0 * share)
        });
        let mut context = Context::from_serialize(self).expect("a report is plain data");
        context.insert("drawing", &self.drawing);
        let accuracy = self.accuracy.iter().map(|accuracy| format!("Accuracy: {accuracy}."));
        let deviation = self.deviation.iter().map(|deviation| format!("Off by {deviation}."));
        context.insert("scores", &accuracy.chain(deviation).collect::<Vec<_>>());
        context.insert("charts", &[Chart::of_rates(&self.ways), Chart::of_delays(&self.ways)]);
        context.insert("style", include_str!("../templates/report.css"));
        let escape = true;
        tera.render_str(include_str!("../templates/report.html.tera"), &context, escape)
            .unwrap_or_else(|error| panic!("the built-in template is broken: {error}"))
    }
}

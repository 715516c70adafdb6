use std::io::Cursor;

use nngen_reference::Reference;
use nngen_spec::{ColumnSource, Int, Spec, Type, Window, parse_number};
use nngen_table::{Inputs, Options, Table, Writer};

use crate::*;

fn table(text: impl Into<Vec<u8>>) -> Table {
    Table::new("rows.csv", Cursor::new(text.into()), &Options::default()).unwrap()
}

fn evaluated(spec: &Spec, mut rows: Table) -> String {
    let values = Inputs::bind(spec, &mut rows, false).unwrap().read_all(&mut rows).unwrap().concat();
    String::from_utf8(Writer::new(spec, false).rows(&Reference::new(spec).run::<Int>(&values))).unwrap()
}

/// Each of its six inputs is a digit of the output.
fn model(shape: &str, scale: &str) -> Spec {
    let neuron = "{ kind = 'dense', inputs = ['x'], weights = [100000, 10000, 1000, 100, 10, 1] }";
    let text = format!("outputs = ['y']\ninputs.x = 'u4[{shape}]'\nneurons.y = {neuron}\ncolumns.x.scale = {scale}");
    nngen_spec::parse(&text, "model.toml").unwrap()
}

#[test]
fn a_windowed_spec_gives_on_a_recording_what_the_model_gives_on_its_windows() {
    const RECORDING: &str = "left;right\n0,1;0,6\n0,2;0,7\n0,3;0,8\n0,4;0,9\n0,5;0\n0,6;0,1\n";
    let sources = ["left", "right"].map(ColumnSource::named);
    for (shape, wanted) in [("6", "162738\n384950\n"), ("3,2", "162738\n384950\n"), ("2,3", "123678\n345890\n")] {
        let (model, window) = (model(shape, "10"), Window { length: 3, stride: 2 });
        let layout = Layout::new(&model.signals[0].shape(), 3).unwrap();
        assert_eq!(evaluated(&model, table(unroll(&mut table(RECORDING), &[0, 1], None, &layout, 2).unwrap())), wanted);
        for sources in [None, Some(&sources[..])] {
            let text = windowed(model.clone(), window, sources).unwrap().to_toml();
            assert_eq!(evaluated(&nngen_spec::parse(&text, "stream.toml").unwrap(), table(RECORDING)), wanted);
        }
    }
}

#[test]
fn a_model_that_is_no_window_is_refused() {
    let refusal = |model, length| windowed(model, Window { length, stride: 1 }, None).unwrap_err();
    assert!(matches!(refusal(model("6", "1"), 4), Error::NoTimeAxis { .. }));
    assert!(matches!(refusal(model("6", "[1, 2, 1, 2, 1, 3]"), 3), Error::Uneven));
}

#[test]
fn sensors_go_to_the_columns_that_they_name() {
    let sensors = |texts: &[&str]| {
        let sensors = Sensors(texts.iter().map(|text| text.parse().unwrap()).collect());
        sensors.for_names(&["a", "b=c", "t"].map(String::from))
    };
    let found = sensors(&["u8:1/2:-40", "a,b=c=i12"]).unwrap();
    assert_eq!(
        found.iter().flatten().map(|sensor| sensor.ty).collect::<Vec<_>>(),
        [Type::Signed(12), Type::Signed(12), Type::Unsigned(8)]
    );
    let thermometer = found[2].as_ref().unwrap();
    assert_eq!(thermometer.encoding().apply(&parse_number("21.4").unwrap(), thermometer.ty), Some(123.into()));
    assert!(sensors(&["a=u8", "1=u4"]).is_err() && sensors(&["d=u8"]).is_err() && sensors(&["u8", "u4"]).is_err());
    assert!(["u8:0", "u8:x", "u64", "a="].iter().all(|text| text.parse::<Assignment>().is_err()));
}

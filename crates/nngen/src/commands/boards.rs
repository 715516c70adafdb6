//! `nngen boards`.

use nngen_board::{Board, PinGroup};

#[derive(clap::Args)]
pub struct Args {
    /// Show this board's pins: a name, or a TOML file
    board: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    match (args.board.as_deref().map(Board::find).transpose()?, args.json) {
        (Some(board), true) => println!("{}", serde_json::to_string_pretty(&describe(&board))?),
        (None, true) => {
            println!("{}", serde_json::to_string_pretty(&Board::built_in().iter().map(describe).collect::<Vec<_>>())?);
        }
        (Some(board), false) => show(&board),
        (None, false) => list(),
    }
    Ok(())
}

fn describe(board: &Board) -> serde_json::Value {
    let mut value = serde_json::json!(board);
    value["cells"] = board.part.cells().into();
    value["rams"] = board.part.rams().into();
    value
}

fn list() {
    println!("name           part       cells  RAMs  MHz  PLL  board");
    for board in Board::built_in() {
        let Board { name, title, part, clock, .. } = &board;
        let (cells, rams, mhz, pll) = (part.cells(), part.rams(), clock.mhz, clock.pll.map_or("no", |_| "yes"));
        println!("{name:14} {:9}  {cells:5}  {rams:4}  {mhz:3}  {pll:3}  {title}", board.part_name());
    }
}

fn show(board: &Board) {
    let Board { name, title, part, package, clock, .. } = board;
    let group = |group: &PinGroup| {
        let pins: Vec<String> = group.pins.iter().map(ToString::to_string).collect();
        pins.join(" ") + if group.active_low { " (active low)" } else { "" }
    };
    let source = if clock.is_internal() { "internal".to_owned() } else { format!("on pin {}", clock.pin) };
    let lines = [
        ("name", name.clone()),
        ("board", title.clone()),
        ("part", format!("{} {package}, {} cells, {} block RAMs", board.part_name(), part.cells(), part.rams())),
        ("clock", format!("{} MHz {source}, {}", clock.mhz, clock.pll.map_or("no PLL", |_| "with a PLL"))),
        ("serial", board.serial.as_ref().map(|pins| format!("RX {}, TX {}", pins.rx, pins.tx)).unwrap_or_default()),
        ("SPI", board.spi.as_ref().map(ToString::to_string).unwrap_or_default()),
        ("LEDs", group(&board.leds)),
        ("buttons", group(&board.buttons)),
        ("flash", board.flash.as_ref().map(|flash| format!("weights at address {}", flash.offset)).unwrap_or_default()),
        ("programmer", board.programmer.join(" ")),
        ("note", board.note.clone().unwrap_or_default()),
    ];
    for (label, text) in lines.iter().filter(|(_, text)| !text.is_empty()) {
        println!("{label:11} {text}");
    }
}

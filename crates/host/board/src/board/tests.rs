use super::*;

#[test]
fn every_file_in_constraints_is_built_in() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/constraints")).unwrap();
    assert_eq!(files.count(), BUILT_IN.len());
    for flash in Board::built_in().into_iter().filter_map(|board| board.flash) {
        assert_eq!(flash.programmer.last(), Some(&flash.offset.to_string()));
    }
}

#[test]
fn a_file_from_windows_is_the_same_board() {
    let (name, text) = BUILT_IN[0];
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(Board::parse(&saved, name.as_ref()).unwrap(), Board::find("iCEBreaker").unwrap());
}

#[test]
fn mistakes_are_named() {
    for (from, to, message) in [
        ("mhz = 12", "mhz = 12000000", "in MHz"),
        ("mhz = 12", "mhz = nan", "in MHz"),
        ("rx = 6", "rx = 35", "pin 35 is used twice"),
        ("rx = 6", "rx = \"6 7\"", "my.toml:7:"),
        ("sg48", "sg48; ls", "my.toml:3:"),
        ("up5k", "up6k", "lfe5u-25f"),
        ("up5k", "xc7a35t", "writes its Verilog"),
        ("serial", "uart", "unknown field `uart`"),
        ("pin = 35, mhz = 12", "pin = \"internal\", mhz = 10", "48, 24, 12 or 6"),
    ] {
        let error = Board::parse(&BUILT_IN[0].1.replace(from, to), "my.toml".as_ref()).unwrap_err().to_string();
        let names_the_file = error.starts_with("my.toml: ") || error.contains("\n --> my.toml:");
        assert!(names_the_file && error.contains(message), "{error}");
    }
}

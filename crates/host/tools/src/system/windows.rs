//! Windows.

use std::fs::File;
use std::io::{self, Write};
use std::os::windows::io::AsHandle;
use std::os::windows::process::CommandExt;
use std::process::Command;

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const STATUS_CONTROL_C_EXIT: u32 = 0xc000_013a;

/// A file's name alone says whether it runs.
pub fn make_executable(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn start_group(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

pub fn kill_group(leader: u32) {
    // This fails if the process has ended.
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()]).output();
}

pub fn before_interrupt(action: fn()) -> io::Result<()> {
    let handler = move || {
        action();
        std::process::exit(STATUS_CONTROL_C_EXIT.cast_signed());
    };
    ctrlc::set_handler(handler).map_err(io::Error::other)
}

/// Whether the reader of the standard output has gone, as `head` does.
pub fn stdout_is_closed() -> bool {
    let unbuffered = io::stdout().as_handle().try_clone_to_owned().map(File::from);
    unbuffered.and_then(|mut stdout| stdout.write(&[])).is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

//! Ctrl-C and its kin leave no temporary file.

use std::io;

/// From now on, a signal that ends the program first removes its unfinished outputs. One that is
/// ignored, as SIGINT is in a script's background job, stays so.
#[cfg(unix)]
pub fn clean_up_on_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

    // Where the system does not tell, `nohup` must still work.
    let ignored = ignored_signals().unwrap_or(bit(SIGHUP));
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&signal| ignored & bit(signal) == 0);
    let mut signals = signal_hook::iterator::Signals::new(fatal.chain([SIGXFSZ]))?;
    std::thread::Builder::new().spawn(move || {
        // With SIGXFSZ caught, a write past the limit on file size fails as on a full disk.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            ndpress::format::abandon_outputs();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            std::process::exit(128 + signal);
        }
    })?;
    Ok(())
}

/// A [`bit`] for each signal that is ignored. Only Linux tells safe code.
#[cfg(unix)]
fn ignored_signals() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok())
}

#[cfg(unix)]
fn bit(signal: i32) -> u64 {
    1 << (signal - 1)
}

#[cfg(not(unix))]
pub fn clean_up_on_signals() -> io::Result<()> {
    Ok(())
}

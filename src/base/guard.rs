//! Turns a library's panic on bad input into a message.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static EXPECTING: Cell<bool> = const { Cell::new(false) };
}

/// Keeps a caught panic from being printed. The hook belongs to the process, so the library never calls this.
pub(crate) fn silence_caught_panics() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !EXPECTING.get() {
            report(info);
        }
    }));
}

/// Runs `work`, and gives the message of its panic.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let before = EXPECTING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    EXPECTING.set(before);
    outcome.map_err(|payload| {
        let text = payload.downcast_ref::<&str>().map(|text| (*text).to_owned());
        text.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap_or_default()
    })
}

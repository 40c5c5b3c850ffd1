//! The libraries for binary formats panic on some damaged files. Here that becomes an error.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow};

/// Runs a decoder. It may panic on threads of its own, so no panic is printed while any decoder runs.
pub(super) fn decode<T>(decoder: impl FnOnce() -> Result<T>) -> Result<T> {
    static RUNNING: AtomicUsize = AtomicUsize::new(0);
    static HOOKED: Once = Once::new();
    HOOKED.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if RUNNING.load(Ordering::SeqCst) == 0 {
                print(info);
            }
        }));
    });
    RUNNING.fetch_add(1, Ordering::SeqCst);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decoder));
    RUNNING.fetch_sub(1, Ordering::SeqCst);
    outcome.unwrap_or_else(|_| Err(anyhow!("it is damaged, and cannot be decoded")))
}

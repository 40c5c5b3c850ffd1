//! What a command says on standard error while it works.

use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

/// Writes a warning to standard error.
pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

/// A bar for `steps` steps. It is drawn on a terminal only, and vanishes when dropped.
pub fn progress_bar(label: &str, steps: u64) -> ProgressBar {
    styled(ProgressBar::new(steps), label, "{msg} {wide_bar} {pos}/{len}, {eta} left")
}

/// Like [`progress_bar`], for work of unknown length.
pub fn spinner(label: &str) -> ProgressBar {
    let spinner = styled(ProgressBar::new_spinner(), label, "{spinner} {msg} {elapsed}");
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    spinner
}

fn styled(bar: ProgressBar, label: &str, template: &str) -> ProgressBar {
    bar.with_style(ProgressStyle::with_template(template).expect("the templates above are valid"))
        .with_message(label.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

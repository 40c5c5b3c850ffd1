//! What holds for every subcommand.

use crate::sandbox::Sandbox;

#[test]
fn prints_its_version() {
    let run = Sandbox::new().run("--version").succeeds();
    assert_eq!(run.stdout.trim(), concat!("dynid ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_wrong_call_ends_with_status_2() {
    Sandbox::new().run("--no-such-flag").fails(2, &["--no-such-flag"]);
}

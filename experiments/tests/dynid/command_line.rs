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

#[test]
fn bash_completes_commands_and_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("dynid.bash", sandbox.run("completions bash").succeeds().stdout);
    let script = "source dynid.bash; COMP_WORDS=(dynid run --sh); COMP_CWORD=2; _dynid dynid --sh run; echo $COMPREPLY";
    let mut bash = std::process::Command::new("bash");
    let output = bash.args(["-c", script]).current_dir(sandbox.path("")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "--shard\n");
}

//! Tests that run the `dynid` binary as a user does.

mod command_line;
mod sandbox;

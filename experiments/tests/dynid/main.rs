//! Tests that run the `dynid` binary as a user does.

mod cases;
mod command_line;
mod formats;
mod model_file;
mod modelling;
mod plant;
mod reading;
mod reproduce;
mod sandbox;
mod time_columns;
mod tutorial;

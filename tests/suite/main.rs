//! The integration tests, in one binary because linking is slow.

mod cli;
mod command;
mod golden;
mod verify;

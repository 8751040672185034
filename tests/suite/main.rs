//! The integration tests, in one binary because linking is slow.

mod cli;
mod command;
mod explore;
mod examples;
mod golden;
mod verify;

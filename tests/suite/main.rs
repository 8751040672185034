//! The integration tests, in one binary because linking is slow.

mod cli;
mod command;
mod examples;
mod explore;
mod golden;
mod verify;

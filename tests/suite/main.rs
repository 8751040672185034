//! The integration tests, in one binary because linking is slow.

mod check;
mod cli;
mod command;
mod docs;
mod examples;
mod explore;
mod golden;
mod limits;
mod models;
mod programs;
mod properties;
mod reading;
mod verify;

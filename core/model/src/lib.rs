//! Reads, explains, runs, translates and compares layers of nine frameworks.

pub mod dialect;
pub mod syntax;

pub mod edit;
pub mod program;

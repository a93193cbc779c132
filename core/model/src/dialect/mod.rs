//! Each framework's words and rules, read into a program.

pub mod binder;

//! Diagrams of sliding windows, as SVG, PNG and GIF.

pub mod address;
pub mod memory;
pub mod network;

//! The rules and messages of TensorFlow, JAX, ONNX and the MLIR dialects.

mod graphdef;
mod jax;
mod mlir;
mod onnx;
mod robustness;
mod stablehlo;
#[path = "../support/mod.rs"]
mod support;
mod tensorflow;
mod tflite;

use support::*;

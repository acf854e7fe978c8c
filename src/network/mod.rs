//! Neural networks in ONNX files, run by built-in SIMD kernels or by ONNX Runtime.

pub(crate) mod activation;
mod affine;
mod compose;
pub(crate) mod deep_set;
pub(crate) mod deep_set_file;
pub(crate) mod kernel;
mod locate;
pub(crate) mod lower;
pub(crate) mod matrix;
pub(crate) mod onnx;
pub(crate) mod program;
pub(crate) mod runtime;
pub(crate) mod shared_session;
pub(crate) mod stacking;
mod trees;

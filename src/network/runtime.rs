//! Loads ONNX Runtime at run time, and opens sessions on the device asked for.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::OnceLock;

use ndarray::ArrayD;
use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::builder::GraphOptimizationLevel;
use ort::session::{Session as OrtSession, SessionInputValue};
use ort::value::Tensor;
use prost::Message;

use super::locate::find_library;
use super::onnx::{FLOAT, Graph, OnnxFile, ValueInfo};
use crate::base::error::{Error, Result, bail, error};

pub(crate) const HOW_TO_INSTALL: &str = "install ONNX Runtime with `pip install onnxruntime` (onnxruntime-gpu for CUDA), or set ORT_DYLIB_PATH to its library";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Device {
    #[default]
    Cpu,
    Cuda(u16),
}

impl FromStr for Device {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        match text {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            _ => text
                .strip_prefix("cuda:")
                .and_then(|n| n.parse().ok())
                .map(Self::Cuda)
                .ok_or("write cpu, cuda or cuda:N"),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cpu => write!(f, "cpu"),
            Self::Cuda(number) => write!(f, "cuda:{number}"),
        }
    }
}

pub(crate) struct Runtime {
    environment: Environment,
    pub library: PathBuf,
}

impl Runtime {
    pub fn get() -> Result<&'static Self> {
        static RUNTIME: OnceLock<Result<Runtime>> = OnceLock::new();
        let load = || {
            let library = find_library();
            let unusable = |cause: String| error!("cannot load ONNX Runtime: {cause}"; "{HOW_TO_INSTALL}");
            let builder = ort::init_from(&library).map_err(|cause| unusable(cause.to_string()))?;
            let environment =
                builder.with_telemetry(false).build().map_err(|cause| unusable(cause.to_string()))?;
            Ok(Self { environment, library })
        };
        RUNTIME.get_or_init(load).as_ref().map_err(Error::clone)
    }

    /// The library's file name, which holds its version.
    pub fn name(&self) -> String {
        self.library.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether `device` can add.
    pub fn probe(&self, device: Device) -> Result<()> {
        let mut graph =
            Graph { name: "probe".into(), inputs: vec![ValueInfo::rows("x", 1)], ..Graph::default() };
        let sum = graph.operator("Add", &["x", "x"]);
        graph.outputs.push(ValueInfo::of_any_shape(&sum, FLOAT));
        self.session(&OnnxFile::of(graph).encode_to_vec(), device)?
            .run(vec![("x", ArrayD::ones(vec![1, 1]))], &sum, 1)
            .map(drop)
    }

    pub fn session(&self, model: &[u8], device: Device) -> Result<Session> {
        // The runner has its own threads.
        let mut builder = OrtSession::builder(&self.environment).map_err(failed)?;
        builder = builder.with_intra_threads(1).map_err(failed)?;
        // Errors come back as values, and one from a full GPU is handled.
        builder = builder.with_log_level(LogLevel::Fatal).map_err(failed)?;
        builder = builder.with_optimization_level(GraphOptimizationLevel::All).map_err(failed)?;
        if let Device::Cuda(number) = device {
            // TF32 is too coarse for probabilities in the tail, and a failure must not fall back to the CPU.
            let cuda = ort::ep::CUDA::default()
                .with_device_id(number.into())
                .with_tf32(false)
                .build()
                .error_on_failure();
            builder = builder.with_execution_providers([cuda]).map_err(|cause| {
                error!("the GPU {device} cannot be used with {}: {cause}", self.name();
                    "install onnxruntime-gpu and the CUDA libraries that it needs, or pass --device cpu")
            })?;
        }
        Ok(Session(builder.commit_from_memory(model).map_err(failed)?))
    }
}

/// ONNX Runtime has no code for this, only the words of its allocators and of CUDA's libraries.
pub(crate) fn is_out_of_memory(error: &Error) -> bool {
    let message = error.to_string();
    [
        "Failed to allocate",
        "allocation failed",
        "out of memory",
        "ALLOC_FAILED",
        "bad_alloc",
        "smaller than requested bytes",
    ]
    .iter()
    .any(|words| message.contains(words))
}

pub(super) fn failed(cause: impl fmt::Display) -> Error {
    let error = error!("ONNX Runtime failed: {cause}");
    let remedy = if is_out_of_memory(&error) {
        "free the device's memory, or choose another --device"
    } else {
        "check the description's tensors against the network's, and export it with a dynamic batch axis"
    };
    error.help(remedy)
}

pub(crate) struct Session(pub(super) OrtSession);

impl Session {
    /// Gives the values of `output`, of which there must be `count`.
    pub fn run(&mut self, inputs: Vec<(&str, ArrayD<f32>)>, output: &str, count: usize) -> Result<Vec<f32>> {
        let mut feed: Vec<(&str, SessionInputValue)> = Vec::new();
        for (name, values) in inputs {
            let tensor = Tensor::from_array((values.shape().to_vec(), values.into_raw_vec_and_offset().0));
            feed.push((name, tensor.map_err(failed)?.into()));
        }
        let outputs = self.0.run(feed).map_err(failed)?;
        let Some(tensor) = outputs.get(output) else { bail!("the network has no output `{output}`") };
        let (_, values) = tensor.try_extract_tensor::<f32>().map_err(failed)?;
        if values.len() != count {
            bail!("the output `{output}` has {} values where {count} are expected", values.len();
                "list one entry under `outputs` for each of its columns");
        }
        Ok(values.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_too_full_for_cublas_is_out_of_memory() {
        let full = failed("CUBLAS failure 3: the resource allocation failed ; GPU=0");
        assert!(is_out_of_memory(&full));
        assert!(full.brief().contains("free the device's memory"));
        assert!(!is_out_of_memory(&failed("CUBLAS failure 7: an unsupported value")));
    }
}

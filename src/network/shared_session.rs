//! A graph on ONNX Runtime that threads share, fed and read in double precision whatever its tensors' types.

use std::fmt::Debug;
use std::sync::Mutex;

use half::{bf16, f16};
use ndarray::ArrayD;
use ort::value::{DynValue, PrimitiveTensorElementType, Tensor, TensorElementType};

use super::runtime::{Device, Runtime, Session, failed};
use crate::base::error::{Result, bail};
use crate::base::parallel::lock;

pub(crate) struct SharedSession {
    runtime: &'static Runtime,
    onnx: Vec<u8>,
    device: Device,
    /// One for every thread that has needed its own.
    idle: Mutex<Vec<Session>>,
    /// Threads take turns on a GPU, so that it holds one batch.
    turn: Mutex<()>,
}

fn narrowed<T>(values: &ArrayD<f64>, narrow: fn(f64) -> T) -> Result<DynValue>
where
    T: PrimitiveTensorElementType + Debug + Clone + 'static,
{
    let narrow_values = Vec::from_iter(values.iter().map(|&value| narrow(value)));
    Ok(Tensor::from_array((values.shape().to_vec(), narrow_values)).map_err(failed)?.into_dyn())
}

fn widened<T: PrimitiveTensorElementType + Copy>(tensor: &DynValue, widen: fn(T) -> f64) -> Result<Vec<f64>> {
    Ok(tensor.try_extract_tensor::<T>().map_err(failed)?.1.iter().map(|&value| widen(value)).collect())
}

fn to_tensor(name: &str, values: &ArrayD<f64>, element: Option<TensorElementType>) -> Result<DynValue> {
    match element {
        Some(TensorElementType::Float16) => narrowed(values, f16::from_f64),
        Some(TensorElementType::Bfloat16) => narrowed(values, bf16::from_f64),
        Some(TensorElementType::Float32) => narrowed(values, |value| value as f32),
        Some(TensorElementType::Float64) => narrowed(values, |value| value),
        Some(TensorElementType::Bool) => narrowed(values, |value| value != 0.0),
        Some(TensorElementType::Int8) => narrowed(values, |value| value as i8),
        Some(TensorElementType::Int16) => narrowed(values, |value| value as i16),
        Some(TensorElementType::Int32) => narrowed(values, |value| value as i32),
        Some(TensorElementType::Int64) => narrowed(values, |value| value as i64),
        Some(TensorElementType::Uint8) => narrowed(values, |value| value as u8),
        Some(TensorElementType::Uint16) => narrowed(values, |value| value as u16),
        Some(TensorElementType::Uint32) => narrowed(values, |value| value as u32),
        Some(TensorElementType::Uint64) => narrowed(values, |value| value as u64),
        _ => {
            bail!("the input `{name}` is no tensor of real numbers"; "export the network with one in its place")
        }
    }
}

fn from_tensor(name: &str, tensor: &DynValue) -> Result<Vec<f64>> {
    match tensor.dtype().tensor_type() {
        Some(TensorElementType::Float16) => widened(tensor, f16::to_f64),
        Some(TensorElementType::Bfloat16) => widened(tensor, bf16::to_f64),
        Some(TensorElementType::Float32) => widened::<f32>(tensor, f64::from),
        Some(TensorElementType::Float64) => widened::<f64>(tensor, f64::from),
        Some(TensorElementType::Bool) => widened::<bool>(tensor, f64::from),
        Some(TensorElementType::Int8) => widened::<i8>(tensor, f64::from),
        Some(TensorElementType::Int16) => widened::<i16>(tensor, f64::from),
        Some(TensorElementType::Int32) => widened::<i32>(tensor, f64::from),
        Some(TensorElementType::Int64) => widened::<i64>(tensor, |value| value as f64),
        Some(TensorElementType::Uint8) => widened::<u8>(tensor, f64::from),
        Some(TensorElementType::Uint16) => widened::<u16>(tensor, f64::from),
        Some(TensorElementType::Uint32) => widened::<u32>(tensor, f64::from),
        Some(TensorElementType::Uint64) => widened::<u64>(tensor, |value| value as f64),
        _ => bail!("the output `{name}` is no tensor of real numbers"; "choose another output"),
    }
}

impl SharedSession {
    pub fn open(runtime: &'static Runtime, onnx: Vec<u8>, device: Device) -> Result<Self> {
        let idle = Mutex::new(vec![runtime.session(&onnx, device)?]);
        Ok(Self { runtime, onnx, device, idle, turn: Mutex::default() })
    }

    pub fn describe(&self) -> String {
        format!("ort ({}, {})", self.runtime.name(), self.device)
    }

    /// The values of each of `outputs`. An input of whole numbers must hold no others.
    pub fn run(&self, inputs: &[(&str, ArrayD<f64>)], outputs: &[String]) -> Result<Vec<Vec<f64>>> {
        let _turn = (self.device != Device::Cpu).then(|| lock(&self.turn));
        let idle = lock(&self.idle).pop();
        let mut session = idle.map_or_else(|| self.runtime.session(&self.onnx, self.device), Ok)?;
        let values = Self::run_in(&mut session, inputs, outputs);
        lock(&self.idle).push(session);
        values
    }

    fn run_in(
        session: &mut Session,
        inputs: &[(&str, ArrayD<f64>)],
        outputs: &[String],
    ) -> Result<Vec<Vec<f64>>> {
        let mut feed = Vec::new();
        for (name, values) in inputs {
            let declared = session.0.inputs().iter().find(|input| input.name() == *name);
            feed.push((
                *name,
                to_tensor(name, values, declared.and_then(|input| input.dtype().tensor_type()))?,
            ));
        }
        let (results, mut values) = (session.0.run(feed).map_err(failed)?, Vec::new());
        for name in outputs {
            let Some(tensor) = results.get(name) else { bail!("the network has no output `{name}`") };
            values.push(from_tensor(name, tensor)?);
        }
        Ok(values)
    }
}

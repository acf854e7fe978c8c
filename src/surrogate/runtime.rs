//! The engine that runs each member in an ONNX Runtime session.

use std::sync::{Mutex, PoisonError};

use super::bundle::Bundle;
use super::engine::{Engine, Solve};
use super::manifest::Tensors;
use crate::base::error::Result;
use crate::network::runtime::{Device, Runtime, Session};

pub(super) struct RuntimeEngine {
    /// Threads pass through the members one behind the other, so they seldom wait for a lock.
    sessions: Vec<Mutex<Session>>,
    /// Of each member's time, state and conditions.
    ranks: Vec<[usize; 3]>,
    tensors: Tensors,
    description: String,
}

impl RuntimeEngine {
    pub fn new(runtime: &Runtime, bundle: &Bundle, ranks: Vec<[usize; 3]>, device: Device) -> Result<Self> {
        let sessions = bundle.members.iter().map(|member| {
            runtime.session(&member.onnx, device).map(Mutex::new).map_err(|error| error.at(&member.place))
        });
        let description = format!("ort ({}, {device})", runtime.name());
        Ok(Self {
            sessions: sessions.collect::<Result<_>>()?,
            ranks,
            tensors: bundle.manifest.tensors.value.clone(),
            description,
        })
    }
}

impl Engine for RuntimeEngine {
    fn solve(&self, job: &Solve) -> Result<Vec<f32>> {
        let mut ends = job.start.repeat(self.sessions.len());
        let shape = |rank: usize, values: usize| [job.rows, values / job.rows][..rank.min(2)].to_vec();
        for ((session, ranks), state) in
            self.sessions.iter().zip(&self.ranks).zip(ends.chunks_mut(job.start.len()))
        {
            let mut session = session.lock().unwrap_or_else(PoisonError::into_inner);
            job.path.follow(state, |t, x, velocity| {
                let times = vec![t; if ranks[0] == 0 { 1 } else { job.rows }];
                let inputs = [
                    (&*self.tensors.time, shape(ranks[0], job.rows), &times[..]),
                    (&*self.tensors.state, shape(ranks[1], x.len()), x),
                    (&*self.tensors.conditions, shape(ranks[2], job.conditions.len()), job.conditions),
                ];
                session.run(&inputs, &self.tensors.velocity, velocity)
            })?;
        }
        Ok(ends)
    }

    fn describe(&self) -> String {
        self.description.clone()
    }
}

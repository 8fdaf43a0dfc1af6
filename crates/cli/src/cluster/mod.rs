//! Reads a cluster into plain data, which the commands then judge.

pub mod access;
pub mod api;
pub mod evidence;
pub mod pods;
pub mod resource;
pub mod survey;
pub mod workloads;

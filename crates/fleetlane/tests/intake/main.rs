//! How tasks get into the graph, from outside: `plan`, `import`, `export`, and files as people save them.
#![allow(clippy::unwrap_used)]

mod beads;
mod export;
mod files;
mod interrupts;
mod plan;
mod planners;
mod replan;
mod rework;
#[allow(dead_code, unused_imports)]
#[path = "../cli/support.rs"]
mod support;

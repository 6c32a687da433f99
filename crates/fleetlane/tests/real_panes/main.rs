//! Workers in real tmux panes, and their steering, with only the model scripted. Run with `cargo xtask real panes`.
#![allow(clippy::unwrap_used)]

mod accidents;
mod board;
mod claude;
mod codex;
mod dispatcher;
mod guard;
mod herdr;
mod models;
mod opencode;
mod support;
mod tmux;

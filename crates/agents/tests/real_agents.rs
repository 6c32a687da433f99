//! The real Claude Code and Codex, with only the model scripted. Run with `cargo xtask real agents`.
#![cfg(test)]

mod real {
    mod branch;
    mod review;
    mod trouble;
    mod work;
    mod world;
}

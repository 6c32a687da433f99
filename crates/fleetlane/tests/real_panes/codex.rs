//! Codex in a pane.

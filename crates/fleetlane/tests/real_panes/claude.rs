//! Claude Code in a pane.

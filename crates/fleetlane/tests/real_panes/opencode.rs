//! OpenCode in a pane.

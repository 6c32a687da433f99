//! Any program in a pane.

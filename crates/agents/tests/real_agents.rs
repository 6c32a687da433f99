//! The real Claude Code and Codex, with only the model scripted. Run with `cargo xtask real agents`.
#![cfg(test)]

/// Runs each of these functions as two tests, one for each CLI.
macro_rules! for_both {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn claude() {
                super::$test("claude");
            }

            #[test]
            fn codex() {
                super::$test("codex");
            }
        }
    )+};
}

mod real {
    mod branch;
    mod review;
    mod trouble;
    mod work;
    mod world;
}

//! For tests: a scratch repository, a scripted model, and an environment from which real agents reach nothing else.

mod gitea;
mod model;
mod sealed;
mod world;

pub use gitea::Gitea;
#[cfg(feature = "real")]
pub use jsonschema;
pub use model::{Model, Request, Step};
pub use sealed::{API_KEY, fleetlane_binary, sealed_environment};
pub use world::{Ran, World, until, write, write_script};

/// Runs each of these functions as two tests, one with the name of each real CLI.
#[macro_export]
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

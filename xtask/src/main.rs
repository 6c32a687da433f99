//! Development tasks, run as `cargo xtask`.

mod bench;
mod lint;
mod package;
mod pictures;
mod real;
mod run;
mod simulate;

use anyhow::Result;
use clap::Parser;

use crate::run::{Run, cargo};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time the release binary, on a machine that is otherwise idle
    Bench {
        /// The part to time [default: all]
        part: Option<bench::Part>,
        /// Time this binary instead, such as an older one
        #[arg(long)]
        binary: Option<std::path::PathBuf>,
    },
    /// Install the pinned programs that `real` needs, as it would itself
    Install,
    /// Check formatting, Clippy's lints, the shell scripts and the agents' plugins
    Lint,
    /// Write target/dist/fleetlane-VERSION-TARGET.tar.gz, and run the demo from it
    Package,
    /// Make the README's pictures from the demo. Needs tmux and Chromium
    Pictures,
    /// Write the generated pages of the docs
    Reference,
    /// Test against the real programs that Fleetlane drives, cut off from the network (Linux only)
    Real {
        /// The part to test [default: all]
        part: Option<real::Part>,
        /// Arguments for the tests, such as a name to filter by
        #[arg(last = true)]
        arguments: Vec<String>,
    },
    /// Run the core and the store through random backlogs and faults: --seeds N [--from SEED], or --seed SEED
    #[command(disable_help_flag = true)]
    Simulate {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
}

fn main() -> Result<()> {
    let task = Task::parse();
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))?;
    match task {
        Task::Bench { part, binary } => bench::run(part, binary.as_deref()),
        Task::Install => real::install_all(),
        Task::Lint => lint::run(),
        Task::Package => package::archive("release"),
        Task::Pictures => pictures::run(),
        Task::Reference => {
            let tests = ["test", "--workspace", "--test=cli", "--", "reference::that_of", "abilities::"];
            cargo().args(tests).env("INSTA_UPDATE", "always").run()
        }
        Task::Real { part, arguments } => real::run(part, &arguments),
        Task::Simulate { arguments } => simulate::run(&arguments),
    }
}

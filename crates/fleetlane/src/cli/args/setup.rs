//! The flags of `init`.

use clap::{Args, ValueEnum};
use fleetlane_conductor::init::Init;
use fleetlane_core::config::{Forge, Until};

#[derive(Args)]
pub struct InitArgs {
    /// The branch that lanes start from and land on
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// Where lanes land; by default, the remote `origin` tells
    #[arg(long)]
    forge: Option<ForgeName>,
    /// Where a lane ends on a hosted forge; a terminal asks, and the default is pr-open-green
    #[arg(long)]
    until: Option<End>,
    /// Replace an existing fleetlane.toml
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum ForgeName {
    Local,
    Github,
    #[value(alias = "forgejo")]
    Gitea,
}

#[derive(Clone, Copy, ValueEnum)]
enum End {
    /// A person merges
    PrOpenGreen,
    /// Fleetlane merges
    Merged,
}

impl From<InitArgs> for Init {
    fn from(InitArgs { base, forge, until, force }: InitArgs) -> Self {
        let forge = forge.map(|name| match name {
            ForgeName::Local => Forge::Local,
            ForgeName::Github => Forge::GitHub,
            ForgeName::Gitea => Forge::Gitea,
        });
        let until = until.map(|end| match end {
            End::PrOpenGreen => Until::PrOpenGreen,
            End::Merged => Until::Merged,
        });
        Self { base, forge, until, force }
    }
}

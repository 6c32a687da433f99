//! `man` and `schema`: references that are generated from the code that they describe.

use std::path::Path;

use clap::CommandFactory;
use fleetlane_conductor::{Error, Result};
use fleetlane_core::config::Config;
use serde_json::json;

use super::args::Cli;
use crate::render::{Exit, Output};

pub fn man(out: Output, folder: &Path) -> Result<Exit> {
    std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder)).map_err(
        |error| Error::usage(format!("{}: {error}", folder.display()), "name a folder that you can write to"),
    )?;
    out.print(&json!({"folder": folder.to_string_lossy()}), |page| {
        page.line(format!("Wrote the man pages to {}.", folder.display()));
    })
}

pub fn schema(out: Output) -> Result<Exit> {
    let schema = Config::schema();
    out.print(&schema, |page| page.paragraph(0, &format!("{schema:#}")))
}

//! `edit`, and the operator's editor.

use std::io::{IsTerminal, Write};
use std::process::Command;

use fleetlane_conductor::ops::{self, Added, Fields, Revision};
use fleetlane_conductor::{Error, Home, Result};

use super::args::EditArgs;
use crate::render::{Exit, Output, Tasks};

pub fn edit(out: Output, home: &mut Home, arguments: EditArgs) -> Result<Exit> {
    let EditArgs {
        id,
        file,
        title,
        goal,
        criteria,
        needs,
        parent,
        writes,
        must_not_touch,
        checks,
        priority,
        role,
        workflow,
        ticket,
        repo,
        contracts,
        qa,
    } = arguments;
    let fields = Fields {
        title,
        goal,
        criteria,
        needs,
        parent,
        writes,
        must_not_touch,
        checks,
        priority,
        role,
        workflow,
        ticket,
        repo,
        contracts,
        qa,
    };
    let edited = match (file, fields == Fields::default()) {
        (Some(_), false) => return Err(Error::usage("--file is the whole task", "leave out the other options")),
        (Some(path), true) => ops::edit(home, &id, &Revision::File { path, since: None })?,
        (None, false) => ops::edit(home, &id, &Revision::Fields(fields.into()))?,
        (None, true) => in_editor(home, &id)?,
    };
    out.print(&Tasks { tasks: &edited }, |page| page.added(&edited))
}

fn in_editor(home: &mut Home, id: &str) -> Result<Vec<Added>> {
    let text = ops::task_file(home, id)?;
    let chosen = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok()).find(|it| !it.is_empty());
    let hint = "set EDITOR, or say what to change: `fleetlane edit --help` lists the options";
    let editor = chosen.or_else(|| std::io::stdin().is_terminal().then(|| "vi".to_owned()));
    let editor = editor.ok_or_else(|| Error::usage("there is no editor, and no terminal for one", hint))?;
    let mut file = tempfile::Builder::new().prefix(&format!("{id}-")).suffix(".md").tempfile()?;
    file.write_all(text.as_bytes())?;
    // As for git, the editor is a shell command that may have arguments of its own.
    let status = Command::new("sh").args(["-c", &format!("{editor} \"$@\""), &editor]).arg(file.path()).status()?;
    let edited = if status.success() {
        ops::edit(home, id, &Revision::File { path: file.path().to_owned(), since: Some(text.clone()) })
    } else {
        Err(Error::usage(format!("nothing was changed: the editor ended with {status}"), hint))
    };
    edited.map_err(|error| {
        let has_work = std::fs::read(file.path()).is_ok_and(|now| now != text.as_bytes());
        file.disable_cleanup(has_work);
        let kept = format!("{}; your text is kept: fleetlane edit {id} --file {}", error.hint, file.path().display());
        if has_work { Error { hint: kept, ..error } } else { error }
    })
}

//! Workflow files, which are written like task files.

use super::sections::{Body, Section};
use super::{TaskFileError, clean, front_matter, join};
use crate::workflow::Template;

const SECTIONS: &[Section] = &[Section::Instructions, Section::Output, Section::Release];

/// Text that belongs to no section is instructions.
pub fn parse_template(text: &str) -> Result<Template, TaskFileError> {
    let text = clean(text)?;
    let mut template = Template::default();
    let (front_matter, markdown) = front_matter::split(&text)?;
    front_matter.read("until and role", |key, value| {
        match key {
            "until" => template.reports = value.one()?.map(|Reports(reports)| reports),
            "role" => template.role = value.one()?,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    let body = Body::read(markdown, SECTIONS);
    let instructions = join([body.goal, body.instructions].concat());
    Ok(Template { instructions, output: join(body.output), release: join(body.release), ..template })
}

struct Reports(bool);

impl std::str::FromStr for Reports {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "merged" => Ok(Self(false)),
            "reported" => Ok(Self(true)),
            _ => Err(format!("{text:?} is neither merged nor reported")),
        }
    }
}

//! Joins the executor to the state. An object is JSON with the fields that are known; the rest are looked up on demand.

use std::cell::RefCell;

use apollo_compiler::resolvers::{FieldError, ObjectValue, ResolveInfo, ResolvedValue};
use serde_json::{Value, json};

use super::survey::Survey;
use super::{checks, connection, issue, mutation, pull, repository};
use crate::{Fault, State};

pub struct Context<'a> {
    pub state: RefCell<&'a mut State>,
    pub survey: &'a Survey,
    pub fault: Option<&'a Fault>,
}

pub struct Object<'a, 'b> {
    pub context: &'a Context<'b>,
    pub kind: String,
    pub known: Value,
}

pub struct Ask<'a> {
    /// What is known of the object, which is enough to find it in the state.
    pub of: &'a Value,
    pub field: &'a str,
    pub arguments: &'a Value,
}

pub enum Failure {
    /// As GitHub would: the error's type, and its message.
    Intended(&'static str, String),
    NotModelled,
}

pub type Found = Result<Value, Failure>;

/// An executor's error has only a message, so the type travels within it.
const MARK: char = '\u{1f}';

pub fn intended(message: &str) -> Option<(&str, &str)> {
    message.split_once(MARK)?.1.split_once(MARK)
}

impl Ask<'_> {
    pub fn number(&self) -> u64 {
        self.of["number"].as_u64().unwrap()
    }

    /// Whether a list argument has this word, or was left out.
    pub fn admits(&self, argument: &str, word: &str) -> bool {
        match &self.arguments[argument] {
            Value::Array(words) => words.iter().any(|it| it == word),
            other => other.is_null() || other == word,
        }
    }
}

impl Object<'_, '_> {
    fn find(&self, field: &str, arguments: &Value) -> Found {
        if let Some(Fault::FieldError(name, kind)) = self.context.fault
            && name.split_once('.') == Some((&self.kind, field))
        {
            return Err(Failure::Intended(kind, "Something went wrong while executing your query.".into()));
        }
        if let Some(known) = self.known.get(field) {
            return Ok(known.clone());
        }
        let (state, ask) = (&mut **self.context.state.borrow_mut(), &Ask { of: &self.known, field, arguments });
        match self.kind.as_str() {
            "Query" => repository::root(state, ask, self.context.survey),
            "Mutation" => mutation::field(state, ask),
            "Repository" => repository::field(state, ask),
            "Ref" => repository::ref_field(state, ask),
            "Issue" => issue::field(state, ask),
            "PullRequest" => pull::field(state, ask),
            "Commit" => checks::commit_field(state, ask),
            "CheckRun" | "StatusContext" => checks::check_field(state, ask),
            _ => Err(Failure::NotModelled),
        }
    }

    fn wrap(&self, value: Value, declared: &str) -> ResolvedValue<'_> {
        match value {
            Value::Array(items) => {
                ResolvedValue::list(items.into_iter().map(|item| self.wrap(item, declared)).collect::<Vec<_>>())
            }
            Value::Object(_) => {
                let kind = value["__typename"].as_str().unwrap_or(declared).to_owned();
                ResolvedValue::object(Object { context: self.context, kind, known: value })
            }
            leaf => ResolvedValue::leaf(leaf),
        }
    }
}

impl ObjectValue for Object<'_, '_> {
    fn type_name(&self) -> &str {
        &self.kind
    }

    fn resolve_field<'a>(&'a self, info: &'a ResolveInfo<'a>) -> Result<ResolvedValue<'a>, FieldError> {
        let (field, arguments) = (info.field_name(), json!(info.arguments()));
        let declared = info.field_definition().ty.inner_named_type();
        let found = self.find(field, &arguments).and_then(|value| match value {
            Value::Array(items) if declared.ends_with("Connection") => connection::page(&items, &arguments),
            other => Ok(other),
        });
        let message = match found {
            Ok(value) => return Ok(self.wrap(value, declared)),
            Err(Failure::Intended(kind, message)) => format!("{MARK}{kind}{MARK}{message}"),
            Err(Failure::NotModelled) => format!("the double lacks {}.{field} with {arguments}", self.kind),
        };
        Err(FieldError { message })
    }
}

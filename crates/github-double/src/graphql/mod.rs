//! The GraphQL API: each operation is validated against GitHub's schema, and executed on it.

mod checks;
mod connection;
mod issue;
mod mutation;
mod object;
mod pull;
mod repository;
mod survey;

use std::cell::RefCell;
use std::sync::LazyLock;

use apollo_compiler::request::coerce_variable_values;
use apollo_compiler::resolvers::Execution;
use apollo_compiler::response::JsonMap;
use apollo_compiler::schema::ExtendedType;
use apollo_compiler::validation::Valid;
use apollo_compiler::{ExecutableDocument, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use self::object::{Context, Object};
use self::survey::Survey;
use crate::http::Request;
use crate::{Fault, State, UNKNOWN_CONCLUSION};

static SCHEMA: LazyLock<Valid<Schema>> = LazyLock::new(|| {
    let published = crate::specification("graphql-schema/schema.graphql");
    let text = format!("{published}\nextend enum CheckConclusionState {{ {UNKNOWN_CONCLUSION} }}");
    // Whether GitHub's schema obeys every rule for schemas is not ours to test.
    Valid::assume_valid(Schema::parse(text, "schema.graphql").map_err(|it| it.errors.to_string()).unwrap())
});

pub fn load() {
    LazyLock::force(&SCHEMA);
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Posted {
    query: String,
    variables: Option<JsonMap>,
    operation_name: Option<String>,
}

pub struct Query {
    document: Valid<ExecutableDocument>,
    name: Option<String>,
    variables: Valid<JsonMap>,
    pub survey: Survey,
}

impl Query {
    pub fn parse(request: &Request) -> Result<Self, String> {
        let posted: Posted = serde_json::from_slice(&request.body).map_err(|error| error.to_string())?;
        let document = ExecutableDocument::parse_and_validate(&SCHEMA, posted.query, "query.graphql");
        let (document, name) = (document.map_err(|invalid| invalid.errors.to_string())?, posted.operation_name);
        let operation = document.operations.get(name.as_deref()).map_err(|error| error.message().to_string())?;
        let variables = coerce_variable_values(&SCHEMA, operation, &posted.variables.unwrap_or_default());
        let variables = variables.map_err(|error| error.message().to_string())?;
        let survey = Survey::of(&document, operation, &variables)?;
        Ok(Self { document, name, variables, survey })
    }

    pub fn execute(&self, state: &mut State, fault: Option<&Fault>) -> Value {
        let lacking: Vec<_> = self.survey.names.iter().filter(|name| state.lacks.contains(name.as_str())).collect();
        if !lacking.is_empty() {
            return json!({ "errors": lacking.into_iter().map(|name| undefined(name)).collect::<Value>() });
        }
        let older = (!state.lacks.is_empty()).then(|| without(state.lacks.iter().copied()));
        let operation = self.document.operations.get(self.name.as_deref()).unwrap();
        let context = Context { state: RefCell::new(state), survey: &self.survey, fault };
        let execution = Execution::new(older.as_ref().unwrap_or(&SCHEMA), &self.document).operation(operation);
        let execution = execution.coerced_variable_values(&self.variables).enable_schema_introspection(true);
        let root = Object { context: &context, kind: operation.object_type().to_string(), known: json!({}) };
        let mut reply = json!(execution.execute_sync(&root).unwrap());
        for error in reply.get_mut("errors").and_then(Value::as_array_mut).into_iter().flatten() {
            let text = error["message"].as_str().unwrap().to_owned();
            match object::intended(&text) {
                Some((kind, message)) => (error["type"], error["message"]) = (kind.into(), message.into()),
                None => context.state.borrow_mut().violations.push(format!("GraphQL at {}: {text}", error["path"])),
            }
        }
        reply
    }
}

fn undefined(name: &str) -> Value {
    let (kind, field) = name.split_once('.').unwrap();
    json!({
        "message": format!("Field '{field}' doesn't exist on type '{kind}'"),
        "extensions": { "code": "undefinedField", "typeName": kind, "fieldName": field },
    })
}

/// The schema of an older server, as introspection shows it.
fn without<'a>(names: impl Iterator<Item = &'a str>) -> Valid<Schema> {
    let mut schema = SCHEMA.clone().into_inner();
    for (kind, field) in names.filter_map(|name| name.split_once('.')) {
        if let Some(ExtendedType::Object(object)) = schema.types.get_mut(kind) {
            object.make_mut().fields.shift_remove(field);
        }
    }
    Valid::assume_valid(schema)
}

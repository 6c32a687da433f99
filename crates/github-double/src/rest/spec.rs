//! GitHub's OpenAPI description. Only the parts that are used are ever parsed.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex};

use jsonschema::Validator;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::http::decode;

type Table = HashMap<String, HashMap<String, Box<RawValue>>>;

#[derive(Deserialize)]
pub struct Description {
    paths: Table,
    components: Table,
}

pub static DESCRIPTION: LazyLock<Description> =
    LazyLock::new(|| serde_json::from_str(&crate::specification("openapi/generated/api.github.com.json")).unwrap());

pub struct Operation {
    pub id: String,
    /// Each with the place where it goes: `path` or `query`.
    pub parameters: HashMap<String, (String, Shape)>,
    pub body: Option<Shape>,
    pub needs_body: bool,
    /// By status. Some have no body.
    pub replies: HashMap<u16, Option<Shape>>,
}

pub struct Shape {
    pub schema: Value,
    validator: Validator,
}

pub static BASIC_ERROR: LazyLock<Shape> =
    LazyLock::new(|| Shape::new(&resolve(json!({ "$ref": "#/components/schemas/basic-error" }))));

impl Shape {
    fn new(schema: &Value) -> Self {
        Self { validator: jsonschema::draft4::new(&with_nulls(schema)).unwrap(), schema: schema.clone() }
    }

    pub fn check(&self, value: &Value) -> Result<(), String> {
        self.validator.validate(value).map_err(|error| format!("at `{}`: {error}", error.instance_path()))
    }
}

/// The operation for a request, and the values in its path.
pub fn find(method: &str, path: &str) -> Option<(Arc<Operation>, BTreeMap<String, String>)> {
    static COMPILED: Mutex<BTreeMap<(String, &str), Arc<Operation>>> = Mutex::new(BTreeMap::new());
    let (method, given) = (method.to_lowercase(), path.split('/').collect::<Vec<_>>());
    let fitting = DESCRIPTION.paths.iter().filter_map(|(template, methods)| {
        Some((template, methods.get(&method)?, fit(&template.split('/').collect::<Vec<_>>(), &given)?))
    });
    let literals = |template: &str| template.split('/').filter(|part| !part.starts_with('{')).count();
    let (template, text, values) = fitting.max_by_key(|(template, ..)| literals(template))?;
    let mut compiled = COMPILED.lock().unwrap();
    let operation = compiled.entry((method, template)).or_insert_with(|| Arc::new(compile(text)));
    Some((Arc::clone(operation), values))
}

fn fit(template: &[&str], given: &[&str]) -> Option<BTreeMap<String, String>> {
    let Some((first, rest)) = template.split_first() else { return given.is_empty().then(BTreeMap::new) };
    let Some(name) = first.strip_prefix('{').and_then(|name| name.strip_suffix('}')) else {
        return fit(rest, given.strip_prefix(&[*first])?);
    };
    // A branch's name may have slashes.
    let taken = if matches!(name, "branch" | "ref") { given.len().checked_sub(rest.len())?.max(1) } else { 1 };
    let mut values = fit(rest, given.get(taken..)?)?;
    values.insert(name.into(), decode(&given[..taken].join("/")));
    Some(values)
}

fn compile(text: &RawValue) -> Operation {
    let mut operation = resolve(serde_json::from_str(text.get()).unwrap());
    // GitHub ignores a key that it does not know, which would hide a client's mistake.
    if let Some(body) = operation.pointer_mut("/requestBody/content/application~1json/schema") {
        body["additionalProperties"] = false.into();
    }
    let shape = |holder: &Value| holder["content"]["application/json"].get("schema").map(Shape::new);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let parameters = operation["parameters"].as_array().into_iter().flatten();
    let replies = operation["responses"].as_object().unwrap().iter();
    Operation {
        id: text(&operation["operationId"]),
        parameters: parameters.map(|it| (text(&it["name"]), (text(&it["in"]), Shape::new(&it["schema"])))).collect(),
        body: shape(&operation["requestBody"]),
        needs_body: operation["requestBody"]["required"] == true,
        replies: replies.map(|(status, reply)| (status.parse().unwrap(), shape(reply))).collect(),
    }
}

/// With every reference replaced by its target, and without examples.
fn resolve(value: Value) -> Value {
    if let Some(reference) = value["$ref"].as_str() {
        let (kind, name) = reference.trim_start_matches("#/components/").split_once('/').unwrap();
        return resolve(serde_json::from_str(DESCRIPTION.components[kind][name].get()).unwrap());
    }
    match value {
        Value::Array(items) => items.into_iter().map(resolve).collect(),
        Value::Object(map) => {
            let kept = map.into_iter().filter(|(key, _)| !matches!(key.as_str(), "example" | "examples"));
            kept.map(|(key, value)| (key, resolve(value))).collect()
        }
        other => other,
    }
}

/// JSON Schema does not know OpenAPI's `nullable`.
fn with_nulls(schema: &Value) -> Value {
    match schema {
        Value::Array(items) => items.iter().map(with_nulls).collect(),
        Value::Object(map) => {
            let inner: Value = map.iter().map(|(key, value)| (key, with_nulls(value))).collect();
            if schema["nullable"] == true { json!({ "anyOf": [{ "type": "null" }, inner] }) } else { inner }
        }
        other => other.clone(),
    }
}

/// Adds the links and node ids that a schema requires and a reply leaves out. They are many, and lead nowhere.
pub fn add_links(schema: &Value, value: &mut Value) {
    for part in schema["allOf"].as_array().into_iter().flatten() {
        add_links(part, value);
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| add_links(&schema["items"], item)),
        Value::Object(map) => {
            for key in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
                let inner = &schema["properties"][key];
                if key.ends_with("url")
                    || matches!(key, "href" | "html" | "self" | "node_id") && inner["type"] == "string"
                {
                    map.entry(key).or_insert("http://127.0.0.1/unused".into());
                } else if key == "_links" || inner["properties"].get("href").is_some() {
                    map.entry(key).or_insert(json!({}));
                }
            }
            map.iter_mut().for_each(|(key, inner)| add_links(&schema["properties"][key], inner));
        }
        _ => {}
    }
}

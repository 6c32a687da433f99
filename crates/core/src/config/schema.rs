//! The JSON Schema of `fleetlane.toml`. The comments on the keys are its descriptions.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use super::{Config, FILE_NAME};

impl Config {
    pub fn schema() -> Value {
        // Draft 7 is the one that editors know best.
        let settings = SchemaSettings::draft07().with(|it| it.inline_subschemas = true);
        let generator = settings.with_transform(RecursiveTransform(for_toml)).into_generator();
        let mut schema = generator.into_root_schema_for::<Self>().to_value();
        schema["title"] = json!(FILE_NAME);
        // `reviewers` is required at home, and another repository may take home's.
        schema["required"] = json!(["checks"]);
        schema
    }
}

/// TOML has no null, and a table's default is that of its keys.
fn for_toml(schema: &mut Schema) {
    let Some(keys) = schema.as_object_mut() else { return };
    keys.retain(|key, value| key != "default" || !(value.is_null() || value.is_object()));
    for key in ["type", "enum", "anyOf"] {
        if let Some(Value::Array(choices)) = keys.get_mut(key) {
            choices.retain(|choice| !choice.is_null() && choice != "null" && choice["type"] != "null");
        }
    }
    if let Some(Value::String(text)) = keys.get_mut("description") {
        *text = text.replace('\n', " ");
    }
}

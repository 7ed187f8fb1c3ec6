//! Validating a job's final message against a JSON Schema.

use serde_json::Value;

use crate::limits::MAX_SCHEMA_BYTES;
use crate::model::{ApiError, JobError};
use crate::text::truncate_line;

/// The compiler identifies each schema by a URI. This one is arbitrary.
const SCHEMA_URI: &str = "urn:schema";
const MAX_VIOLATION_CHARACTERS: usize = 1000;

pub struct Schema {
    schemas: boon::Schemas,
    root_index: boon::SchemaIndex,
}

pub fn build_schema_prompt(schema: &Value) -> String {
    format!("Your final message must be only JSON that fits this JSON Schema: {schema}")
}

pub fn build_retry_prompt(schema: &Value, violation: &str) -> String {
    format!("That final message was refused: {violation}. {}", build_schema_prompt(schema))
}

impl Schema {
    pub fn compile(schema: &Value) -> Result<Self, ApiError> {
        if schema.to_string().len() > MAX_SCHEMA_BYTES {
            return Err(JobError::SchemaTooLarge { max_kibibytes: MAX_SCHEMA_BYTES >> 10 }.into());
        }
        let mut schemas = boon::Schemas::new();
        let mut compiler = boon::Compiler::new();
        // With no loaders, a `$ref` reaches neither files nor the network.
        compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
        let convert_error = |error| ApiError::from(JobError::InvalidSchema { cause: format!("{error:#}") });
        compiler.add_resource(SCHEMA_URI, schema.clone()).map_err(convert_error)?;
        let root_index = compiler.compile(SCHEMA_URI, &mut schemas).map_err(convert_error)?;
        Ok(Self { schemas, root_index })
    }

    /// Returns `message` as JSON, or a description of the violation. A Markdown code fence around it is ignored.
    pub fn validate_message(&self, message: &str) -> Result<Value, String> {
        let fenced_code = message.trim().strip_circumfix("```", "```");
        let json = fenced_code.map_or(message, |code| code.trim_start_matches("json"));
        let value = serde_json::from_str(json).map_err(|error| format!("it is not JSON: {error}"))?;
        if let Err(error) = self.schemas.validate(&value, self.root_index) {
            let causes: Vec<_> = error.causes.iter().map(|cause| format!("{cause:#}")).collect();
            return Err(truncate_line(&causes.join("; "), MAX_VIOLATION_CHARACTERS));
        }
        Ok(value)
    }
}

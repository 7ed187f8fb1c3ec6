//! Adds `Routes`, the page's map from method and path to request and response types, to `types.ts`.

use std::path::PathBuf;

use ts_rs::{Config, TS};

use super::table::build_route_table;

struct Routes;

impl TS for Routes {
    type WithoutGenerics = Self;
    type OptionInnerType = Self;

    fn name(_config: &Config) -> String {
        "Routes".to_owned()
    }

    fn inline(config: &Config) -> String {
        let entries: Vec<_> =
            build_route_table().iter().map(|route| route.format_typescript_entry(config)).collect();
        format!("{{\n{}\n}}", entries.join("\n"))
    }

    fn decl(config: &Config) -> String {
        format!("type {} = {};", Self::name(config), Self::inline(config))
    }

    fn output_path() -> Option<PathBuf> {
        Some("types.ts".into())
    }
}

#[test]
fn export_bindings_routes() {
    Routes::export_all(&Config::from_env()).unwrap();
}

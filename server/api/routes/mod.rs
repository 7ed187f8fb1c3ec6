//! The JSON API.

mod activity;
mod batch;
pub mod devices;
mod hosts;
mod response;
mod sessions;
mod table;
#[cfg(test)]
mod typescript;
mod work;

pub use self::table::build_route_table;

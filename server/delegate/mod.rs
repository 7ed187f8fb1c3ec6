//! Jobs: sessions that the server supervises until they finish, and then reports on without involving a model.

mod outcome;
mod report;
mod schema;
mod service;
mod supervisor;
mod validator;

pub use self::report::ReportBuilder;
pub use self::service::JobService;
pub use self::supervisor::start_job_supervisors;
pub use self::validator::run_validator;

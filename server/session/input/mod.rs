//! Input to a live session that does not come from a terminal view: answers, prompts and uploaded files.

mod answer;
mod controller;
mod delivery;
mod prompt_queue;
mod prompt_text;
mod screen_change;
mod upload;

pub use answer::answer_request;
pub use controller::InputController;
pub(super) use controller::PromptOutcome;
pub use delivery::send_raw_input;
pub(super) use prompt_queue::spawn_queued_prompt_delivery;
pub(super) use prompt_text::{normalize_prompt, reject_shell_escape};
pub use upload::save_upload;

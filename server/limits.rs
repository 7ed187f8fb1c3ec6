//! Every limit that a user can reach. `docs/configuration.md` lists them.

const MIB: usize = 1024 * 1024;

pub const MAX_LIVE_SESSIONS: usize = 256;
pub const DEFAULT_HISTORY_LINES: usize = 10_000;
/// The maximum of the `history_lines` setting. A browser uses about 2 kB for each line that it has loaded.
pub const MAX_HISTORY_LINES: usize = 100_000;
pub const MAX_PROMPT_BYTES: usize = MIB;
pub const MAX_UPLOAD_BYTES: usize = 100 * MIB;
/// The total size of one session's uploads.
pub const MAX_SESSION_UPLOADS_BYTES: usize = 1024 * MIB;
/// The size at which the server log is rotated. One previous log is kept.
pub const MAX_SERVER_LOG_BYTES: usize = MIB;
pub const MAX_HOOK_PAYLOAD_BYTES: usize = 16 * MIB;
pub const MAX_TRANSCRIPT_LINE_BYTES: usize = 64 * MIB;
pub const MAX_COLUMNS: u16 = 1000;
pub const MAX_ROWS: u16 = 500;
/// The length of a session's or a device's name.
pub const MAX_NAME_CHARACTERS: usize = 80;
/// The length of the one-line summary of a request or a tool call.
pub const MAX_SUBJECT_CHARACTERS: usize = 200;
/// The input that a keeper buffers until its program reads it. Several prompts of `MAX_PROMPT_BYTES` fit.
pub const MAX_UNREAD_INPUT_BYTES: usize = 8 * MIB;
/// What a timeline shows of one message, and of one tool call's input or output.
pub const MAX_SHOWN_MESSAGE_BYTES: usize = 32 * 1024;
pub const MAX_SHOWN_TOOL_BYTES: usize = 8 * 1024;
pub const MAX_SEARCH_CHARACTERS: usize = 200;
pub const DEFAULT_SEARCH_HITS: usize = 50;
pub const MAX_SEARCH_HITS: usize = 1000;
/// A larger file is listed among a session's changes, but not compared.
pub const MAX_DIFF_FILE_BYTES: u64 = 8 * MIB as u64;
/// Once this many bytes of uncommitted files have been read, the remaining files are listed but not compared.
pub const MAX_DIFF_TOTAL_BYTES: u64 = 128 * MIB as u64;
/// A git command or hook that prints more is terminated.
pub const MAX_COMMAND_STDERR_BYTES: u64 = 64 * MIB as u64;
pub const MAX_SETUP_SCRIPT_BYTES: usize = 64 * 1024;
pub const MAX_SCHEMA_BYTES: usize = 64 * 1024;
/// For compiling a schema and validating one message against it.
pub const MAX_VALIDATION_SECONDS: u64 = 30;
/// The memory limit of that validation.
pub const MAX_VALIDATION_BYTES: u64 = 1024 * MIB as u64;
pub const MAX_DEVICES: usize = 256;
pub const PAIRING_CODE_LIFETIME_SECONDS: u32 = 5 * 60;
pub const MAX_PUSH_ENDPOINT_BYTES: usize = 4096;
/// One response or stream message from a remote host, other than a file.
pub const MAX_HOST_MESSAGE_BYTES: usize = 32 * MIB;
pub const MAX_HOST_FILE_BYTES: usize = 1024 * MIB;
/// The sessions of one remote host, including stopped ones.
pub const MAX_HOST_SESSIONS: usize = 4096;

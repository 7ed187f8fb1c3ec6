//! Every route under `/api`: who may call it from a session's tile, which machines serve it, and its handler.
//! The handler's signature gives the request and response types. `docs/cli.md` lists the routes.

use axum::http::Method;

use super::{activity, batch, devices, hosts, sessions, work};
use crate::api::forward::Scope::{Device, FirstFound, Local, Machine, Mirrored, Removed, Session};
use crate::api::forward::merge::{concatenate, merge_delegations, merge_removed_sessions, merge_search_hits};
use crate::api::route::Permission::{self, Any, Human};
use crate::api::route::Route;
use crate::api::{operations, stream};
use crate::model::{MARK_READ_PATH, REMOVED_SESSIONS_PATH};

const GET: Method = Method::GET;
const POST: Method = Method::POST;
const PUT: Method = Method::PUT;
const PATCH: Method = Method::PATCH;
const DELETE: Method = Method::DELETE;

// `Human` routes reject requests from agents. Each text completes the error message "an agent cannot …".
const SIGN_IN: Permission = Human("sign a browser in");
const MANAGE_PUSH: Permission = Human("manage push subscriptions");
const LAND: Permission = Human("land work, which runs git outside its sandbox");
const SEND_KEYS: Permission = Human("send raw keys");

#[rustfmt::skip]
pub fn build_route_table() -> Vec<Route> {
    vec![
        // These handlers also compare the permission modes of the caller and the target.
        Route::new(POST, "/sessions", Any, Machine, sessions::create_session),
        Route::new(POST, "/session-batches", Any, Machine, batch::create_batch),
        Route::new(POST, "/sessions/{id}/prompt", Any, Session, sessions::send_prompt),
        Route::new(POST, "/sessions/{id}/resume", Any, Session, sessions::resume_session),
        Route::new(POST, "/jobs", Any, Machine, activity::create_job),

        Route::new(GET, "/caller", Any, Machine, sessions::get_caller_permissions),
        Route::new(GET, "/launch-options", Any, Machine, sessions::get_launch_options),
        Route::new(GET, "/folder", Any, Machine, sessions::get_directory_info),
        Route::new(GET, "/conversations", Any, Machine, sessions::list_conversations),
        Route::new(PUT, "/order", Any, Machine, sessions::reorder_sessions),
        Route::merged(POST, "/resume", Human("resume all sessions"), concatenate, sessions::resume_lost_sessions),
        Route::new(GET, "/sessions", Any, Machine, sessions::list_sessions),
        Route::new(GET, "/sessions/{id}", Any, Mirrored, sessions::get_session),
        Route::new(PATCH, "/sessions/{id}", Any, Session, sessions::rename_session),
        Route::new(DELETE, "/sessions/{id}", Any, Session, sessions::remove_session),
        Route::new(POST, "/sessions/{id}/stop", Any, Session, sessions::stop_session),
        Route::new(POST, "/sessions/{id}/sleep", Any, Session, sessions::suspend_session),
        Route::new(POST, MARK_READ_PATH, Any, Session, sessions::mark_read),
        Route::new(GET, "/sessions/{id}/screen", Any, Session, sessions::get_screen),
        Route::new(GET, "/sessions/{id}/commands", Any, Session, sessions::list_commands),
        Route::new(GET, "/sessions/{id}/wait", Any, Mirrored, sessions::wait_for_state),
        Route::new(GET, "/sessions/{id}/explain", Any, Session, sessions::explain_state),
        Route::new(POST, "/sessions/{id}/answer", Human("answer dialogs"), Session, sessions::answer_request),
        Route::new(DELETE, "/sessions/{id}/prompt", Any, Session, sessions::clear_queued_prompt),
        Route::new(POST, "/sessions/{id}/input", SEND_KEYS, Session, sessions::send_input),
        Route::new(POST, "/sessions/{id}/uploads", Any, Session, sessions::save_upload),
        Route::new(GET, "/stream", SEND_KEYS, Local, stream::upgrade_to_websocket).without_token_header(),

        Route::new(GET, "/setup", Any, Machine, work::preview_setup),
        Route::new(GET, "/sessions/{id}/setup", Any, Session, work::preview_session_setup),
        Route::merged(GET, "/conflicts", Any, concatenate, work::list_conflicts),
        Route::merged(GET, "/disk", Any, concatenate, work::measure_disk_usage),
        Route::merged(POST, "/tidy", Any, concatenate, work::remove_merged_sessions),
        Route::merged(GET, REMOVED_SESSIONS_PATH, Any, merge_removed_sessions, work::list_removed_sessions),
        Route::new(GET, "/removed/{id}", Any, Removed, work::plan_purge),
        Route::new(DELETE, "/removed/{id}", Human("purge saved work"), Removed, work::purge_session),
        Route::new(POST, "/removed/{id}/restore", Any, Removed, work::restore_session),
        Route::new(GET, "/sessions/{id}/changes", Any, Session, work::list_changes),
        Route::new(GET, "/sessions/{id}/changes/patch", Any, Session, work::get_patch),
        Route::new(GET, "/sessions/{id}/changes/diff", Any, Session, work::get_file_diff),
        Route::new(GET, "/sessions/{id}/changes/content", Any, Session, work::get_file_content),
        Route::new(POST, "/sessions/{id}/land", LAND, Session, work::land_changes),
        Route::new(GET, "/sessions/{id}/removal", Any, Session, work::plan_removal),
        Route::new(POST, "/sessions/{id}/land/plan", LAND, Session, work::plan_landing),
        Route::new(POST, "/sessions/{id}/cancel", Any, Session, work::cancel_operations),
        Route::new(GET, "/operations/{key}", Any, Machine, operations::get_progress),
        Route::new(DELETE, "/operations/{key}", Any, Machine, operations::cancel_operation),

        Route::merged(GET, "/search", Any, merge_search_hits, activity::search_transcripts),
        Route::merged(GET, "/delegations", Any, merge_delegations, activity::list_delegations),
        Route::new(GET, "/delegations/{agent}", Any, FirstFound, activity::find_subagent_trace),
        Route::new(GET, "/sessions/{id}/timeline", Any, Session, activity::get_timeline),
        Route::new(GET, "/sessions/{id}/delegations", Any, Session, activity::list_session_delegations),
        Route::new(GET, "/sessions/{id}/delegations/{agent}", Any, Session, activity::get_subagent_trace),
        Route::new(POST, "/sessions/{id}/diagnostics", Any, Session, activity::save_diagnostics),
        Route::new(GET, "/sessions/{id}/report", Any, Session, activity::get_job_report),

        Route::new(POST, "/sign-in", SIGN_IN, Local, devices::sign_in).without_token_header(),
        Route::new(POST, "/sign-in-links", SIGN_IN, Machine, devices::create_sign_in_link),
        Route::new(POST, "/pairings", Human("pair a device"), Machine, devices::create_pairing),
        Route::new(GET, "/devices", Human("list devices"), Machine, devices::list_devices),
        Route::new(DELETE, "/devices/{id}", Human("sign a device out"), Device, devices::revoke_device),
        Route::new(POST, "/token", Human("replace the token"), Machine, devices::rotate_token),
        Route::new(GET, "/push", MANAGE_PUSH, Machine, devices::get_push_key),
        Route::new(PUT, "/push", MANAGE_PUSH, Machine, devices::subscribe_to_push),
        Route::new(DELETE, "/push", MANAGE_PUSH, Machine, devices::unsubscribe_from_push),

        Route::new(GET, "/about", Any, Machine, hosts::get_server_info),
        Route::new(GET, "/hosts", Any, Machine, hosts::list_hosts),
        Route::new(POST, "/hosts/{name}/connect", Any, Machine, hosts::connect_host),
    ]
}

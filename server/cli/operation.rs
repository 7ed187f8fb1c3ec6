//! Requests that may run slow external commands. Their progress goes to standard error, and Ctrl-C cancels them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use signal_hook::consts::{SIGINT, SIGTERM};
use ureq::http::Method;

use super::client::Client;
use crate::model::{HostStatus, Progress};
use crate::text::{escape_controls, generate_random_hex};
use crate::time::Time;

/// The length of the random key by which progress and cancel requests name an operation.
const OPERATION_KEY_BYTES: usize = 8;
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// A request that ends sooner prints no progress.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);

/// Set by SIGINT and SIGTERM. While it is set, they have their default effect.
static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, flag.clone())
            .expect("the signal can be handled");
        signal_hook::flag::register(signal, flag.clone()).expect("the signal can be handled");
    }
    flag
});

/// The first Ctrl-C cancels the request and waits for its response. The second one exits at once.
pub fn run_operation<T: DeserializeOwned + Send + 'static>(
    client: &Client,
    method: Method,
    path: &str,
    body: &impl Serialize,
) -> Result<T> {
    let key = generate_random_hex(OPERATION_KEY_BYTES);
    let request_path = format!("{path}?operation={key}");
    let body = serde_json::to_vec(body)?;
    let thread_client = client.clone();
    let (sender, receiver) = mpsc::channel();
    IS_INTERRUPTED.store(false, Ordering::SeqCst);
    std::thread::spawn(move || sender.send(thread_client.send(method, &request_path, body)).ok());

    let path = format!("/operations/{key}");
    let mut printer = ProgressPrinter::default();
    let progress_start = Time::now().plus(PROGRESS_DELAY);
    let response = loop {
        match receiver.recv_timeout(POLL_INTERVAL) {
            Err(RecvTimeoutError::Timeout) => {}
            response => break response,
        }
        if IS_INTERRUPTED.load(Ordering::SeqCst) {
            send_to_machines::<()>(client, Method::DELETE, &path);
        } else if Time::now() > progress_start {
            let progresses = send_to_machines::<Option<Progress>>(client, Method::GET, &path);
            if let Some(progress) = progresses.into_iter().flatten().next() {
                printer.print(progress);
            }
        }
    };
    IS_INTERRUPTED.store(true, Ordering::SeqCst);
    response?
}

/// Returns the successful responses of this server and its connected hosts, any of which may run the operation.
fn send_to_machines<T: DeserializeOwned>(client: &Client, method: Method, path: &str) -> Vec<T> {
    let hub = Client { host: None, ..client.clone() };
    let hosts: Vec<HostStatus> = hub.get("/hosts").unwrap_or_default();
    let connected_hosts =
        hosts.into_iter().filter(|host| host.connection_error.is_none()).map(|host| Some(host.name));
    let send = |host| Client { host, ..client.clone() }.send(method.clone(), path, Vec::new()).ok();
    std::iter::once(None).chain(connected_hosts).filter_map(send).collect()
}

#[derive(Default)]
struct ProgressPrinter {
    last_progress: Option<Progress>,
}

impl ProgressPrinter {
    fn print(&mut self, progress: Progress) {
        let previous = self.last_progress.take().filter(|previous| previous.started == progress.started);
        if previous.is_none() {
            eprintln!("{}… (Ctrl-C cancels)", escape_controls(&progress.description));
        }
        let previous_output = previous.map_or_default(|previous| previous.output);
        for line in list_new_lines(&previous_output, &progress.output) {
            eprintln!("  {}", escape_controls(line));
        }
        self.last_progress = Some(progress);
    }
}

/// Returns the lines of `current` after the last line of `previous`. Both are tails of the same output.
fn list_new_lines<'a>(previous: &str, current: &'a str) -> Vec<&'a str> {
    let lines: Vec<_> = current.lines().collect();
    let previous_lines: Vec<_> = previous.lines().collect();
    // The last line may have been incomplete, or overwritten by a progress meter.
    let find_end = |line: &&str| lines.iter().rposition(|candidate| candidate == line).map(|index| index + 1);
    let start = previous_lines.iter().rev().take(2).find_map(find_end).unwrap_or(0);
    lines[start..].to_vec()
}

#[cfg(test)]
mod tests {
    use super::list_new_lines;

    #[test]
    fn each_line_of_a_growing_output_is_printed_once() {
        assert_eq!(list_new_lines("", "a\nb"), ["a", "b"]);
        assert_eq!(list_new_lines("a\nb", "a\nb"), [""; 0]);
        assert_eq!(list_new_lines("a\nb", "b\nc\nd"), ["c", "d"]);
        assert_eq!(list_new_lines("a\n10%", "a\n50%"), ["50%"]);
    }
}

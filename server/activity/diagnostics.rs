//! An archive of a running session's screen, processes, state, events and transcripts.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::service::ActivityService;
use super::session_transcripts::SessionTranscripts;
use crate::fs_util;
use crate::model::{ApiError, Diagnostics};
use crate::paths::StatePaths;
use crate::session::SessionHandle;
use crate::session::processes::{ProcessInfo, ProcessTree};
use crate::store::create_private_directory;
use crate::terminal::SnapshotScope;
use crate::threads::run_blocking;

pub async fn save_diagnostics(
    paths: StatePaths,
    service: &ActivityService,
    handle: &SessionHandle,
) -> Result<Diagnostics, ApiError> {
    let screen = handle.read_screen(SnapshotScope::ScreenAndHistory).await?.lines.join("\n");
    let session = handle.get_session();
    let explanation = handle.explain_state().await?;
    let transcript_paths =
        service.query_transcripts(handle, |transcripts| Ok(list_transcript_paths(transcripts))).await?;
    let handle = handle.clone();
    run_blocking(move || {
        let texts = [
            ("screen.txt", screen),
            ("processes.txt", format_process_tree(&ProcessTree::new(&paths, &session.id)?.list_processes())),
            ("session.json", serde_json::to_string_pretty(&session)?),
            ("state.json", serde_json::to_string_pretty(&explanation)?),
        ];
        let payloads = fs_util::list_entries(&handle.directory.payloads());
        let files = [("", handle.directory.events())].into_iter();
        let files = files
            .chain(payloads.map(|entry| ("payloads", entry.path())))
            .chain(transcript_paths.into_iter().map(|path| ("transcripts", path)));

        let directory = paths.diagnostics();
        let name = format!("{}-{}", session.id, jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ"));
        let path = directory.join(format!("{name}.tar.gz"));
        create_private_directory(&directory)?;
        write_archive(&path, name.as_ref(), &texts, files)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Diagnostics { path: path.display().to_string() })
    })
    .await
}

fn list_transcript_paths(transcripts: &SessionTranscripts) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for thread in transcripts.threads() {
        paths.extend(thread.format.get_sidecar_path(&thread.path));
        paths.push(thread.path.clone());
    }
    paths
}

/// Writes a gzipped tar file with the directory `root`. `texts` holds pairs of a name and its content, and `files`
/// pairs of a subdirectory and a file to copy there.
fn write_archive(
    path: &Path,
    root: &Path,
    texts: &[(&str, String)],
    files: impl Iterator<Item = (&'static str, PathBuf)>,
) -> Result<()> {
    let temporary_file = tempfile::NamedTempFile::new_in(path.parent().context("not a file's path")?)?;
    let mut archive = tar::Builder::new(GzEncoder::new(temporary_file, Compression::fast()));
    let mut append_entry = |name: PathBuf, length: u64, content: &mut dyn Read| {
        let mut header = tar::Header::new_gnu();
        header.set_size(length);
        header.set_mode(0o600);
        header.set_mtime(jiff::Timestamp::now().as_second().unsigned_abs());
        // The file may change while it is read, so `content` is padded or truncated to the header's `length`.
        archive.append_data(&mut header, root.join(name), content.chain(io::repeat(b'\n')).take(length))
    };
    for (name, text) in texts {
        append_entry(name.into(), text.len() as u64, &mut text.as_bytes())?;
    }
    for (directory, source) in files {
        if let (Ok(mut file), Some(name)) = (File::open(&source), source.file_name()) {
            append_entry(Path::new(directory).join(name), file.metadata()?.len(), &mut file)?;
        }
    }
    archive.into_inner()?.finish()?.persist(path)?;
    Ok(())
}

fn format_process_tree(processes: &[ProcessInfo]) -> String {
    let is_root =
        |process: &&ProcessInfo| processes.iter().all(|other| Some(other.pid) != process.parent_pid);
    let mut stack: Vec<_> = processes.iter().rev().filter(is_root).map(|root| (root, 0)).collect();
    let mut text = format!("{:>8} {:<10} {:>9}  COMMAND\n", "PID", "STATE", "CPU");
    while let Some((process, depth)) = stack.pop() {
        let ProcessInfo { pid, state, cpu_ms, command, .. } = process;
        text += &format!("{pid:>8} {state:<10} {cpu_ms:>7}ms  {}{command}\n", "  ".repeat(depth));
        stack.extend(
            processes
                .iter()
                .rev()
                .filter(|child| child.parent_pid == Some(*pid))
                .map(|child| (child, depth + 1)),
        );
    }
    text
}

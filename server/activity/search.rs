//! Finding prompts, replies and commands in the transcripts of all sessions, removed ones too.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use unicode_normalization::{UnicodeNormalization, is_nfkc};

use super::parallel;
use super::transcript_index::TranscriptIndex;
use crate::agent;
use crate::limits::{MAX_SEARCH_CHARACTERS, MAX_SEARCH_HITS};
use crate::model::{EntryKind, Millis, RequestError, SearchHit, SessionId};
use crate::paths::StatePaths;
use crate::time::Time;
use crate::transcript::{Action, TranscriptEvent};

/// Files are read this many at a time, newest first, until older ones cannot change the result.
const FILES_PER_BATCH: usize = 16;
const EXCERPT_PREFIX_CHARACTERS: usize = 24;
const EXCERPT_SUFFIX_CHARACTERS: usize = 100;

/// For each file, its length and the terms of the last search that did not match it. The command palette searches
/// on every keystroke, and a file without a term cannot contain an extension of that term.
#[derive(Default)]
pub struct NegativeCache(Mutex<HashMap<PathBuf, (u64, Vec<String>)>>);

impl NegativeCache {
    fn excludes(&self, file: &TranscriptFile, terms: &[String]) -> bool {
        let is_in_query = |missing_term: &String| terms.iter().any(|term| term.contains(missing_term));
        let negative_cache = self.0.lock().unwrap();
        negative_cache.get(file.path).is_some_and(|(length, missing_terms)| {
            *length == file.length && missing_terms.iter().all(is_in_query)
        })
    }

    fn record_miss(&self, file: &TranscriptFile, terms: &[String]) {
        self.0.lock().unwrap().insert(file.path.to_owned(), (file.length, terms.to_vec()));
    }
}

struct TranscriptFile<'a> {
    path: &'a Path,
    transcript_index: &'a TranscriptIndex,
    modified_at: Millis,
    length: u64,
}

impl<'a> TranscriptFile<'a> {
    fn from_path(path: &'a Path, transcript_index: &'a TranscriptIndex) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let modified_at = Time::from_modification_time(&metadata)?.millis();
        Some(Self { path, transcript_index, modified_at, length: metadata.len() })
    }
}

/// Returns the newest `limit` texts that contain every term of `query`. The caller sets each hit's `removed`.
pub fn search_indexed_transcripts(
    paths: &StatePaths,
    negative_cache: &NegativeCache,
    query: &str,
    limit: usize,
) -> Result<Vec<SearchHit>> {
    let terms: Vec<_> = query.split_whitespace().map(|term| to_lowercase(&normalize(term))).collect();
    if terms.is_empty()
        || query.chars().count() > MAX_SEARCH_CHARACTERS
        || !(1..=MAX_SEARCH_HITS).contains(&limit)
    {
        return Err(RequestError::InvalidSearch {
            max_characters: MAX_SEARCH_CHARACTERS,
            max_hits: MAX_SEARCH_HITS,
        }
        .into());
    }
    let indexes = TranscriptIndex::load_all(paths);
    let mut files = Vec::new();
    for transcript_index in &indexes {
        let transcript_paths = transcript_index.transcripts.iter().chain(&transcript_index.subagents);
        files.extend(transcript_paths.filter_map(|path| TranscriptFile::from_path(path, transcript_index)));
    }
    files.retain(|file| !negative_cache.excludes(file, &terms));
    files.sort_by_key(|file| Reverse(file.modified_at));

    let mut hits = Vec::<SearchHit>::new();
    let creation_times: HashMap<_, _> = indexes.iter().map(|index| (&index.id, index.created)).collect();
    for batch in files.chunks(FILES_PER_BATCH) {
        if hits.get(limit - 1).is_some_and(|oldest| oldest.at > batch[0].modified_at) {
            break;
        }
        let file_hits = parallel::map_unordered(Vec::from_iter(batch), |file| {
            let file_hits = search_file(file, &terms, limit)?;
            if file_hits.is_empty() {
                negative_cache.record_miss(file, &terms);
            }
            Some(file_hits)
        });
        hits.extend(file_hits.into_iter().flatten().flatten());
        remove_duplicates(&mut hits, &creation_times);
        hits.sort_by_key(|hit| Reverse((hit.at, hit.entry_ref.entry)));
        hits.truncate(limit);
    }
    Ok(hits)
}

/// A session that forks or continues a conversation also has its earlier messages. Keeps each message's hit in the
/// last session that was created before it, or else in the first that was created after it.
fn remove_duplicates(hits: &mut Vec<SearchHit>, creation_times: &HashMap<&SessionId, Millis>) {
    hits.sort_by_cached_key(|hit| {
        let created = creation_times[&hit.session];
        (hit.at, hit.excerpt.clone(), created > hit.at, created.abs_diff(hit.at))
    });
    hits.dedup_by(|later, earlier| later.at == earlier.at && later.excerpt == earlier.excerpt);
}

fn search_file(
    &TranscriptFile { path, transcript_index, .. }: &TranscriptFile,
    terms: &[String],
    limit: usize,
) -> Option<VecDeque<SearchHit>> {
    let thread = agent::open_transcript(path).ok()??;
    let mut hits = VecDeque::<SearchHit>::new();
    let replay_result = thread.replay(0..u64::MAX, |position, event| {
        let (kind, text, entry) = match event {
            TranscriptEvent::Prompt(text) => (EntryKind::Prompt, text.decode(), position.entry),
            TranscriptEvent::Reply(text) => (EntryKind::Reply, text.decode(), position.entry),
            TranscriptEvent::Call { call, .. } if call.action == Action::Command => {
                (EntryKind::Call, Cow::from(&call.subject), position.entry)
            }
            TranscriptEvent::Effect(effect) if effect.action == Action::Command => {
                (EntryKind::Call, effect.target.into(), effect.entry)
            }
            _ => return,
        };
        let Some(excerpt) =
            build_excerpt(&text, terms).filter(|_| hits.iter().all(|hit| hit.entry_ref.entry != entry))
        else {
            return;
        };
        if hits.len() == limit {
            hits.pop_front();
        }
        hits.push_back(SearchHit {
            session: transcript_index.id.clone(),
            name: transcript_index.name.clone(),
            removed: false,
            at: position.at,
            kind,
            excerpt,
            entry_ref: thread.get_entry_ref(entry),
        });
    });
    replay_result.ok().map(|()| hits)
}

/// Applies NFKC, since an IME types full-width letters, and may type half-width kana.
fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfkc(text) { text.into() } else { text.nfkc().collect::<String>().into() }
}

/// Maps each character to exactly one, so that character indices are the same in the result and in `text`.
fn to_lowercase(text: &str) -> String {
    match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => text.chars().map(|character| character.to_lowercase().next().unwrap_or(character)).collect(),
    }
}

/// If `text` contains all `terms`, returns the first one with the text before and after it.
fn build_excerpt(text: &str, terms: &[String]) -> Option<[String; 3]> {
    let normalized = normalize(text);
    let lowercase_text = to_lowercase(&normalized);
    let match_offset = lowercase_text
        .find(&terms[0])
        .filter(|_| terms[1..].iter().all(|term| lowercase_text.contains(term)))?;
    let start = lowercase_text[..match_offset].chars().count();
    let displayed_text = if normalized.chars().count() == text.chars().count() { text } else { &normalized };
    let skipped_count = start.saturating_sub(EXCERPT_PREFIX_CHARACTERS);
    let mut characters = displayed_text
        .chars()
        .skip(skipped_count)
        .map(|character| if character.is_whitespace() { ' ' } else { character });
    let [before, term, after] = [start - skipped_count, terms[0].chars().count(), EXCERPT_SUFFIX_CHARACTERS]
        .map(|count| characters.by_ref().take(count).collect::<String>());
    let trim_partial_word =
        || before.trim_start_matches(|character: char| character.is_ascii_alphanumeric()).trim_start();
    let before = if skipped_count > 0 { format!("…{}", trim_partial_word()) } else { before };
    Some([before, term, after + if characters.next().is_some() { "…" } else { "" }])
}

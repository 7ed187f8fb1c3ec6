//! The results of screen parsing, and the helpers that the adapters' parsers share.

use std::ops::Range;

use crate::events::Dialog;
use crate::model::RequestKind;

const SELECTION_MARKERS: [char; 3] = ['›', '❯', '>'];

pub struct DialogOnScreen {
    pub dialog: Dialog,
    /// The rows that must not change between reading the dialog and answering it.
    pub rows: Range<usize>,
    /// The keys that expand it, if it is collapsed.
    pub expand_keys: Option<&'static str>,
}

impl DialogOnScreen {
    pub fn new(dialog: Dialog, rows: Range<usize>) -> Self {
        Self { dialog, rows, expand_keys: None }
    }
}

/// The state of an agent's prompt editor. `row` is the index of its first screen row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputBox {
    Absent,
    Empty { row: usize },
    Draft { row: usize },
}

/// The lowest numbered list on a screen.
pub struct Menu {
    /// The screen row of the first option.
    pub row: usize,
    /// The first line of each option; none unless one is selected, which shows that it takes keys.
    pub options: Vec<String>,
    /// The index of the selected option.
    pub selected: Option<usize>,
}

impl Menu {
    pub fn find(lines: &[String]) -> Option<Self> {
        let row = lines.iter().rposition(|line| parse_option(line, 1).is_some())?;
        let mut options = Vec::new();
        let mut selected = None;
        for line in &lines[row..] {
            if let Some(label) = parse_option(line, options.len() + 1) {
                if line.trim_start().starts_with(SELECTION_MARKERS) {
                    selected = Some(options.len());
                }
                // A description may follow in a column of its own.
                options.push(label.split("  ").next().unwrap_or_default().to_owned());
            }
        }
        if selected.is_none() {
            options.clear();
        }
        Some(Self { row, options, selected })
    }
}

fn parse_option(line: &str, number: usize) -> Option<&str> {
    line.trim_start().trim_start_matches(SELECTION_MARKERS).trim_start().strip_prefix(&format!("{number}. "))
}

/// The kind of the first heading that begins a line.
pub fn find_kind_by_heading(lines: &[String], headings: &[(&str, RequestKind)]) -> Option<RequestKind> {
    let is_shown = |heading: &str| lines.iter().any(|line| line.trim_start().starts_with(heading));
    headings.iter().find(|(heading, _)| is_shown(heading)).map(|&(_, kind)| kind)
}

/// Joins `lines` without their indentation and quote bars.
pub fn join_rows(lines: &[String]) -> String {
    let trimmed = lines.iter().map(|line| line.trim().trim_start_matches('│').trim_start());
    trimmed.collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// The paragraph that ends above `row`.
pub fn find_paragraph_above(lines: &[String], row: usize) -> Range<usize> {
    let end = lines[..row].iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1);
    lines[..end].iter().rposition(String::is_empty).map_or(0, |blank| blank + 1)..end
}

/// Wrapping moves and drops spaces, so texts are compared without them.
pub fn strip_whitespace(text: &str) -> String {
    text.split_whitespace().collect()
}

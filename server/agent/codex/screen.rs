//! Codex's dialogs and input box.

use crate::agent::screen::{
    DialogOnScreen, InputBox, Menu, find_kind_by_heading, find_paragraph_above, join_rows, strip_whitespace,
};
use crate::events::Dialog;
use crate::model::{Choice, RequestKind};
use crate::terminal::Terminal;

/// The start of each dialog's heading, short enough to fit in one row of a phone's terminal.
const HEADINGS: [(&str, RequestKind); 3] = [
    ("Would you like to run the", RequestKind::Command),
    ("Would you like to make the", RequestKind::Edit),
    ("Implement this plan?", RequestKind::Plan),
];
const START_UP_HEADINGS: [(&str, RequestKind); 4] = [
    ("Trust this folder?", RequestKind::Trust),
    ("Hooks need review", RequestKind::HookReview),
    ("Update available", RequestKind::Update),
    ("Welcome to Codex", RequestKind::Login),
];
/// In the footer of a question that blocks, and of one that does not.
const QUESTION_HINTS: [&str; 2] = ["submit", "enter send"];
const PROMPT_MARKER: char = '›';
const SHIFT_LEFT: &str = "\x1b[1;2D";
const ESCAPE: &str = "\x1b";

pub fn parse_dialog(terminal: &Terminal) -> Option<DialogOnScreen> {
    let lines = terminal.get_screen_lines();
    // A dialog replaces the input box, so conversation text above an input box is never parsed as one.
    if let InputBox::Empty { row } | InputBox::Draft { row } = parse_input_box(terminal) {
        return parse_collapsed_question(&lines, row);
    }
    let Some(menu) = Menu::find(&lines).filter(|menu| !menu.options.is_empty()) else {
        // Signing in continues on pages that have no menu.
        return find_kind_by_heading(&lines[..1], &START_UP_HEADINGS)
            .map(|kind| DialogOnScreen::new(Dialog::without_content(kind), 0..0));
    };
    let footer = join_rows(&lines[find_paragraph_above(&lines, lines.len())]);
    if QUESTION_HINTS.iter().any(|hint| footer.contains(hint)) {
        if let Some(call) = parse_mcp_dialog(&lines, &menu) {
            return Some(call);
        }
        let rows = find_paragraph_above(&lines, menu.row);
        let question_rows =
            rows.start + usize::from(lines[rows.start].trim_start().starts_with("Question "))..rows.end;
        let text = join_rows(lines.get(question_rows).unwrap_or_default());
        // The cursor shows in the field for notes, which takes digits as text.
        let options = if terminal.cursor().visible { Vec::new() } else { menu.options };
        let dialog = Dialog { kind: RequestKind::Question, text, is_truncated: false, options };
        return Some(DialogOnScreen::new(dialog, rows.start..lines.len()));
    }
    let heading = |row: usize| Some((row, find_kind_by_heading(&lines[row..=row], &HEADINGS)?));
    let Some((top, kind)) = (0..menu.row).rev().find_map(heading) else {
        let kind = find_kind_by_heading(&lines, &START_UP_HEADINGS).unwrap_or(RequestKind::Dialog);
        return Some(DialogOnScreen::new(Dialog::without_content(kind), 0..0));
    };
    let (text, is_truncated) = match kind {
        RequestKind::Command => parse_command(&lines[top..menu.row]),
        RequestKind::Edit => (parse_files(&lines[top..menu.row]), true),
        _ => (String::new(), true),
    };
    Some(DialogOnScreen::new(Dialog { kind, text, is_truncated, options: menu.options }, top..lines.len()))
}

/// An MCP tool is approved in a form, like a question.
fn parse_mcp_dialog(lines: &[String], menu: &Menu) -> Option<DialogOnScreen> {
    let top = lines[..menu.row].iter().rposition(|line| line.starts_with("  Field 1/1"))?;
    let text = join_rows(&lines[top + 1..menu.row]);
    let is_call = text.starts_with("Allow the ") && strip_whitespace(&text).contains("MCPservertoruntool");
    let dialog = Dialog { kind: RequestKind::Tool, text, is_truncated: true, options: menu.options.clone() };
    is_call.then(|| DialogOnScreen::new(dialog, top..lines.len()))
}

fn find_truncation_row(lines: &[String]) -> Option<usize> {
    lines.iter().position(|line| line.trim_start().starts_with("[… "))
}

/// The files that an edit names in full, one on each line.
fn parse_files(lines: &[String]) -> String {
    let truncation_row = find_truncation_row(lines);
    let unwrapped = join_rows(&lines[..truncation_row.unwrap_or(lines.len())]).replace('\n', "");
    let mut files: Vec<_> = unwrapped.split("Destination:").skip(1).map(str::trim).collect();
    files.truncate(files.len().saturating_sub(truncation_row.is_some().into()));
    files.join("\n")
}

/// Returns the command in a dialog's `lines`, and whether it is truncated.
fn parse_command(lines: &[String]) -> (String, bool) {
    let truncation_row = find_truncation_row(lines);
    let lines = &lines[..truncation_row.unwrap_or(lines.len())];
    let start =
        lines.iter().position(|line| line.starts_with("  $ ") || line == "  $").unwrap_or(lines.len());
    (join_rows(&lines[start..]).replacen('$', "", 1).trim().to_owned(), truncation_row.is_some())
}

/// A question that does not block is collapsed just above the input box.
fn parse_collapsed_question(lines: &[String], input_row: usize) -> Option<DialogOnScreen> {
    let hint = (input_row.saturating_sub(4)..input_row)
        .find(|&row| lines[row].trim().starts_with("shift+← to answer"))?;
    let collapsed = DialogOnScreen::new(Dialog::without_content(RequestKind::Question), hint..hint + 1);
    Some(DialogOnScreen { expand_keys: Some(SHIFT_LEFT), ..collapsed })
}

pub fn parse_input_box(terminal: &Terminal) -> InputBox {
    let (lines, cursor) = (terminal.get_screen_lines_without_dim(), terminal.cursor());
    let cursor_row = usize::from(cursor.row);
    // The rows of a draft after its first are indented.
    let row = lines[..=cursor_row]
        .iter()
        .rposition(|line| line.starts_with(|first| first != ' ' && !is_braille(first)));
    let Some(row) = row.filter(|&row| cursor.visible && lines[row].starts_with([PROMPT_MARKER, '!'])) else {
        return InputBox::Absent;
    };
    let is_blank = |line: &str| line.chars().all(|character| character == ' ' || is_braille(character));
    let is_empty = lines[row].strip_prefix(PROMPT_MARKER).is_some_and(is_blank)
        && (cursor_row, cursor.col) == (row, 2)
        && lines.get(row + 1).is_none_or(|below| is_blank(below));
    if is_empty { InputBox::Empty { row } } else { InputBox::Draft { row } }
}

/// A new conversation's input box is animated with Braille dots.
fn is_braille(character: char) -> bool {
    ('\u{2800}'..='\u{28ff}').contains(&character)
}

pub fn get_answer_keys(dialog: &Dialog, choice: &Choice) -> Option<String> {
    match (dialog.kind, choice) {
        (RequestKind::Command | RequestKind::Edit, Choice::Approve) => {
            dialog.find_option_digit(|label| label == "Yes, proceed (y)").map(|_| "y".to_owned())
        }
        (RequestKind::Tool, Choice::Approve) => dialog.find_option_digit(|label| label == "Allow"),
        (RequestKind::Tool, Choice::Deny) => dialog.find_option_digit(|label| label == "Cancel"),
        (RequestKind::Plan, Choice::Approve) => {
            dialog.find_option_digit(|label| label == "Yes, implement this plan")
        }
        (RequestKind::Command | RequestKind::Edit | RequestKind::Plan, Choice::Deny) => {
            Some(ESCAPE.to_owned())
        }
        (RequestKind::Question, Choice::Option { label }) => dialog.find_answer_digit(label),
        _ => None,
    }
}

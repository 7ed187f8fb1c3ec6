//! Claude Code's dialogs and input box.

use crate::agent::screen::{
    DialogOnScreen, InputBox, Menu, find_kind_by_heading, find_paragraph_above, join_rows,
};
use crate::events::Dialog;
use crate::model::{Choice, RequestKind};
use crate::terminal::Terminal;

const START_UP_HEADINGS: [(&str, RequestKind); 3] = [
    ("Trust this ", RequestKind::Trust),
    ("Detected a custom API key", RequestKind::Login),
    ("Select login method", RequestKind::Login),
];
const EDIT_QUESTIONS: [&str; 3] =
    ["Do you want to make this edit to ", "Do you want to create ", "Do you want to overwrite "];
const MODE_LABELS: [(&str, &str); 6] = [
    ("plan mode on", "plan"),
    ("don't ask on", "dontAsk"),
    ("manual mode on", "manual"),
    ("accept edits on", "acceptEdits"),
    ("auto mode on", "auto"),
    ("bypass permissions on", "bypassPermissions"),
];
const DRAFT_HINT: &str = "Send or clear your message to answer";
/// Placeholders of the empty input box after a failed request. They are not dim, so they resemble a draft.
const RETRY_HINTS: [&str; 2] = ["Send a message to try again", "Once fixed, send a message"];
const SUSPENDED_MESSAGE: &str = "Claude Code is suspended.";
const PROMPT_MARKER: char = '❯';
const ESCAPE: &str = "\x1b";

pub fn parse_dialog(terminal: &Terminal) -> Option<DialogOnScreen> {
    let mut lines = terminal.get_screen_lines();
    // A dialog replaces the input box, unless a draft keeps that open below it.
    match parse_input_box(terminal) {
        InputBox::Empty { .. } => return None,
        InputBox::Draft { row } => {
            lines.truncate(lines[..row].iter().rposition(|line| line.contains(DRAFT_HINT))?)
        }
        InputBox::Absent => {}
    }
    let request_dialog = Menu::find(&lines).and_then(|menu| parse_request(&lines, menu));
    request_dialog.or_else(|| {
        let has_selection =
            lines.iter().any(|line| line.starts_with(' ') && line.trim_start().starts_with(PROMPT_MARKER));
        let kind = find_kind_by_heading(&lines, &START_UP_HEADINGS).unwrap_or(RequestKind::Dialog);
        has_selection.then(|| DialogOnScreen::new(Dialog::without_content(kind), 0..0))
    })
}

fn parse_request(lines: &[String], mut menu: Menu) -> Option<DialogOnScreen> {
    // Agents' text is always indented, so a rule that starts a row is the dialog's own.
    let top = lines[..menu.row].iter().rposition(|line| line.starts_with(['─', '▔']));
    let body = &lines[top.map_or(0, |top| top + 1)..menu.row];
    let title = body.first().filter(|_| top.is_some()).map(|title| title.trim());
    let dashed_rule_rows: Vec<_> = (0..body.len()).filter(|&row| body[row].starts_with('╌')).collect();
    let question = join_rows(&body[dashed_rule_rows.last().map_or(0, |last| last + 1)..]).replace('\n', " ");
    let edited_file = EDIT_QUESTIONS.iter().find_map(|start| question.split_once(start)?.1.strip_suffix('?'));

    let (kind, text, is_truncated) = if question.ends_with("Would you like to proceed?") {
        (RequestKind::Plan, String::new(), true)
    } else if let Some(file) = edited_file {
        (RequestKind::Edit, file.to_owned(), true)
    } else if dashed_rule_rows.is_empty() && body.iter().any(|line| line.trim_start().starts_with("Ask · "))
    {
        (RequestKind::Question, join_rows(&body[find_paragraph_above(body, body.len())]), false)
    } else if !question.contains("Do you want to ") {
        return None;
    } else {
        // With its title scrolled away, only a tool's dialog says what it is.
        let is_command =
            title.map_or(!question.contains("This tool: "), |title| title.starts_with("Bash command"));
        match dashed_rule_rows[..] {
            [.., start, end] if is_command => (RequestKind::Command, join_rows(&body[start + 1..end]), false),
            [end] if is_command => (RequestKind::Command, join_rows(&body[..end]), true),
            [] if is_command => return None,
            _ => {
                let description = body.iter().take_while(|line| !line.starts_with(" Do you want to "));
                let description_lines: Vec<_> =
                    description.filter(|line| !line.starts_with('╌')).cloned().collect();
                (RequestKind::Tool, join_rows(&description_lines), true)
            }
        }
    };
    // Unless it is a plain no, the last option is a text field, and takes digits as text while selected.
    if menu
        .selected
        .is_some_and(|selected| selected + 1 == menu.options.len() && menu.options[selected] != "No")
    {
        menu.options.clear();
    }
    Some(DialogOnScreen::new(
        Dialog { kind, text, is_truncated, options: menu.options },
        top.unwrap_or(0)..lines.len(),
    ))
}

/// The input box is between the two lowest rules.
pub fn parse_input_box(terminal: &Terminal) -> InputBox {
    let lines = terminal.get_screen_lines();
    let mut rules = (0..lines.len()).rev().filter(|&row| lines[row].starts_with('─'));
    let Some((bottom, row)) = rules.next().zip(rules.next().map(|top| top + 1)) else {
        return InputBox::Absent;
    };
    let is_scrolled = lines[row - 1].contains('↑');
    if !is_scrolled && !lines[row].starts_with([PROMPT_MARKER, '!']) {
        return InputBox::Absent;
    }
    let input = terminal.get_screen_lines_without_dim()[row..bottom].concat();
    let is_hint = RETRY_HINTS.contains(&lines[row..bottom].concat().trim_start_matches(PROMPT_MARKER).trim());
    let is_blank = is_hint || input.trim_start_matches(PROMPT_MARKER).trim().is_empty();
    let is_empty = lines[row].starts_with(PROMPT_MARKER) && is_blank;
    if is_empty { InputBox::Empty { row } } else { InputBox::Draft { row } }
}

/// The footer below the input box names the permission mode.
pub fn parse_displayed_mode(terminal: &Terminal) -> Option<&'static str> {
    if parse_input_box(terminal) == InputBox::Absent {
        return None;
    }
    let lines = terminal.get_screen_lines();
    let mut footer = lines.iter().rev().take_while(|line| !line.starts_with('─'));
    footer.find_map(|line| {
        let text = line.trim_start_matches(|character: char| !character.is_ascii_alphabetic());
        MODE_LABELS.iter().find(|(label, _)| text.starts_with(label)).map(|&(_, mode)| mode)
    })
}

pub fn is_suspended(terminal: &Terminal) -> bool {
    let lines = terminal.get_screen_lines();
    let mut since_input_box = lines.iter().rev().take_while(|line| !line.starts_with('─'));
    since_input_box.any(|line| line.starts_with(SUSPENDED_MESSAGE))
}

pub fn get_answer_keys(dialog: &Dialog, choice: &Choice) -> Option<String> {
    match (dialog.kind, choice) {
        // The other ways to say yes also switch to auto mode or add a rule.
        (RequestKind::Plan, Choice::Approve) => {
            dialog.find_option_digit(|label| label == "Yes, manually approve edits")
        }
        (RequestKind::Question, Choice::Option { label }) => dialog.find_answer_digit(label),
        (RequestKind::Question, _) | (_, Choice::Option { .. }) => None,
        (_, Choice::Approve) => dialog.find_option_digit(|label| label == "Yes"),
        (_, Choice::Deny) => (!dialog.options.is_empty()).then(|| ESCAPE.to_owned()),
    }
}

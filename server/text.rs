//! Truncation, escaping and formatting of text.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

/// Joins `text` into one line of at most `max_characters`, plus an ellipsis if it was truncated.
pub fn truncate_line(text: &str, max_characters: usize) -> String {
    let mut rest = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut line: String = rest.by_ref().take(max_characters).collect();
    if rest.next().is_some() {
        line.push('…');
    }
    line
}

/// Escapes the control characters in `text`, except newline and tab, so that a terminal does not execute them.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Joins the words of `text`, in any script, with hyphens and in lower case, for a branch or directory name.
pub fn slugify(text: &str, max_characters: usize) -> String {
    let mut slug = String::new();
    for word in text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if slug.is_empty() {
            slug = word.chars().take(max_characters).collect();
        } else if slug.chars().count() + word.chars().count() < max_characters {
            slug = format!("{slug}-{word}");
        } else {
            break;
        }
    }
    slug.to_lowercase()
}

/// `stem`, `stem-2`, `stem-3` and so on.
pub fn generate_numbered_names(stem: &str) -> impl Iterator<Item = String> {
    std::iter::once(stem.to_owned()).chain((2..).map(move |number| format!("{stem}-{number}")))
}

/// Returns the first name from [`generate_numbered_names`] that satisfies `is_free`.
pub fn find_unused_name(stem: &str, is_free: impl Fn(&str) -> bool) -> String {
    generate_numbered_names(stem).find(|name| is_free(name)).expect("the numbers do not run out")
}

/// The first few of `names`, and how many more there are.
pub fn format_list(names: &[impl AsRef<str>]) -> String {
    const MAX_LISTED_NAMES: usize = 20;
    let listed_names = names.iter().take(MAX_LISTED_NAMES).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > MAX_LISTED_NAMES {
        format!("{listed_names} and {} more", names.len() - MAX_LISTED_NAMES)
    } else {
        listed_names
    }
}

/// Returns the components of the first version number in `text`, such as `[3, 3]` for "tmux 3.3a".
pub fn parse_version(text: &str) -> Vec<u32> {
    let mut words = text.split(|character: char| !character.is_ascii_digit() && character != '.');
    let version = words.find(|word| word.trim_matches('.').contains('.')).unwrap_or_default();
    version.split('.').filter_map(|number| number.parse().ok()).collect()
}

pub fn generate_random_hex(byte_count: usize) -> String {
    let mut random = vec![0; byte_count];
    getrandom::fill(&mut random).expect("the system has a source of randomness");
    hex::encode(random)
}

/// Percent-encodes `text` as one path segment or query value.
pub fn encode_url_component(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

/// Keeps `max_bytes` of `text`, half from its start and half from its end, where an error usually is.
pub fn truncate_middle(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let (start, end) =
        (text.floor_char_boundary(max_bytes / 2), text.ceil_char_boundary(text.len() - max_bytes / 2));
    format!("{}\n[… {} characters cut …]\n{}", &text[..start], text[start..end].chars().count(), &text[end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slugs_keep_whole_words_in_any_script() {
        assert_eq!(slugify("Fix the ../parser, then: ship it", 20), "fix-the-parser-then");
        assert_eq!(slugify("パーサーを直す", 20), "パーサーを直す");
        assert_eq!(slugify("--- 🎉 ---", 20), "");
    }

    #[test]
    fn excerpts_are_one_line() {
        assert_eq!(truncate_line(" one\r\n two ", 7), "one two");
        assert_eq!(truncate_line("日本語の文", 3), "日本語…");
    }
}

//! Finding conflict markers among the lines that a step adds.

use anyhow::Result;
use git2::{AttrCheckFlags, AttrValue, Oid};

use super::LandContext;
use crate::git::trees::{Paths, SUBMODULE_MODE, SYMLINK_MODE, TreeEntry};
use crate::git::{as_path, as_text};

const DEFAULT_MARKER_LENGTH: usize = 7;
/// git treats a file as binary if it has a NUL among this many leading bytes.
const BINARY_PROBE_BYTES: usize = 8000;
/// A larger file is not read into memory to be searched.
const MAX_SEARCHED_BYTES: usize = 256 << 20;

/// Returns those of `paths` that have more marker lines in `tree_id` than in any of `earlier_commits`.
pub fn find_marker_files(
    context: &LandContext,
    tree_id: Oid,
    paths: &Paths,
    earlier_commits: &[Oid],
) -> Result<Vec<String>> {
    let memory_repository = context.open_memory_repository()?;
    let objects = memory_repository.0.odb()?;
    let attributes = context.get_checkout().open_with_config(context.get_config())?;
    let tree = memory_repository.0.find_tree(tree_id)?;
    let earlier_trees: Vec<_> = earlier_commits
        .iter()
        .filter_map(|commit| memory_repository.find_commit_tree(*commit).ok())
        .collect();
    let mut marker_files = Vec::new();
    for path in paths {
        let Some(entry) = TreeEntry::find(&tree, path)
            .filter(|entry| ![SUBMODULE_MODE, SYMLINK_MODE].contains(&entry.mode))
        else {
            continue;
        };
        let get_attribute =
            |name| match attributes.get_attr_bytes(as_path(path), name, AttrCheckFlags::default()) {
                Ok(value) if matches!(AttrValue::always_bytes(value), AttrValue::Bytes(_)) => {
                    value.map(as_text)
                }
                _ => None,
            };
        let length = get_attribute("conflict-marker-size").and_then(|size| size.parse().ok());
        let count_in = |content: &[u8]| count_markers(content, length.unwrap_or(DEFAULT_MARKER_LENGTH));
        let count_in_blob = |id| match objects.read_header(id) {
            Ok((size, _)) if size <= MAX_SEARCHED_BYTES => {
                objects.read(id).map_or(0, |blob| count_in(blob.data()))
            }
            _ => 0,
        };
        // The blob of a filtered file may be encrypted or a pointer.
        let count = if get_attribute("filter").is_some() {
            let file = context.get_checkout().path.join(as_path(path));
            let is_small = file.metadata().is_ok_and(|metadata| metadata.len() <= MAX_SEARCHED_BYTES as u64);
            if is_small { count_in(&std::fs::read(file)?) } else { 0 }
        } else {
            count_in_blob(entry.id)
        };
        if count == 0 {
            continue;
        }

        let renamed_file = context.change_set.files.iter().find(|file| file.path == *path);
        let earlier_paths = std::iter::once(path).chain(renamed_file.and_then(|file| file.old_path.as_ref()));
        let mut earlier_entries = earlier_paths
            .flat_map(|path| earlier_trees.iter().filter_map(|tree| TreeEntry::find(tree, path)));
        if !earlier_entries.any(|earlier| earlier.id == entry.id || count_in_blob(earlier.id) >= count) {
            marker_files.push(as_text(path));
        }
    }
    Ok(marker_files)
}

/// Counts the lines that open or close a conflict. `=======` also underlines headings, so it does not count.
fn count_markers(content: &[u8], marker_length: usize) -> usize {
    if content.iter().take(BINARY_PROBE_BYTES).any(|&byte| byte == 0) {
        return 0;
    }
    let is_marker = |line: &&[u8]| {
        let Some(symbol) = line.first().filter(|symbol| b"<>".contains(symbol)) else { return false };
        let length = line.iter().take_while(|byte| *byte == symbol).count();
        // git lengthens the markers of a conflict that is nested in another.
        (marker_length..=marker_length + 2).contains(&length)
            && matches!(line.get(length), None | Some(b' ' | b'\r'))
    };
    content.trim_prefix("\u{feff}".as_bytes()).split(|&byte| byte == b'\n').filter(is_marker).count()
}

#[cfg(test)]
mod tests {
    use super::count_markers;

    #[test]
    fn only_the_opening_and_closing_lines_of_a_conflict_count() {
        let cases: [(&str, usize); 7] = [
            ("<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n", 2),
            ("\u{feff}<<<<<<<\r\na\r\n>>>>>>>\r\n", 2),
            ("<<<<<<<<< Temporary merge branch 1\n", 1),
            ("Heading\n=======\n", 0),
            (">>>>>>>>>>>>>>>>>>>> banner\n>>> prompt\n", 0),
            ("    <<<<<<< indented\n", 0),
            ("\0\n<<<<<<< binary\n", 0),
        ];
        for (content, expected_count) in cases {
            assert_eq!(count_markers(content.as_bytes(), 7), expected_count, "{content:?}");
        }
        assert_eq!(count_markers(b"<<<< ours\n", 4), 1);
    }
}

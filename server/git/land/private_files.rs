//! Finding the user's untracked files, such as keys, among what a step would land.

use std::collections::HashSet;

use anyhow::Result;
use git2::Oid;

use super::LandContext;
use crate::git::checkout_lookup::find_user_checkout;
use crate::git::trees::{Paths, TreeEntry};
use crate::git::worktree::ignored::select_ignored;
use crate::git::{RawPath, as_path, as_text};

/// Returns the files that the session changes, in `head` or in any of its own commits among `history`, to what the
/// user has not committed: copied and inherited files under any name, and files that the user's checkout has and
/// ignores. `destination` has the files before the step.
pub fn find_private_files(
    context: &LandContext,
    head: Oid,
    history: &[Oid],
    destination: Oid,
) -> Result<Vec<String>> {
    let change_set = &context.change_set;
    let local_files = &change_set.snapshot.local_files;
    let private_blobs = local_files.list_private_blobs();
    let memory_repository = context.open_memory_repository()?;
    let own_commits: HashSet<_> = change_set.own_commits.iter().collect();
    let mut ranges = vec![(change_set.merge_base, head)];
    for commit in history.iter().filter(|commit| own_commits.contains(commit)) {
        ranges.extend(
            memory_repository.0.find_commit(*commit)?.parent_id(0).ok().map(|parent| (parent, *commit)),
        );
    }
    let known_trees: Vec<_> = [change_set.merge_base, destination]
        .into_iter()
        .filter_map(|commit| memory_repository.find_commit_tree(commit).ok())
        .collect();

    let mut private_paths = Paths::new();
    let mut added_paths = Paths::new();
    for (parent, commit) in ranges {
        // A partial clone may lack the trees of commits that came from its remote.
        for path in memory_repository.list_changed_paths(parent, commit).unwrap_or_default() {
            let Some(entry) = TreeEntry::find(&memory_repository.find_commit_tree(commit)?, &path) else {
                continue;
            };
            let known_entries: Vec<_> =
                known_trees.iter().filter_map(|tree| TreeEntry::find(tree, &path)).collect();
            // Once the base tracks a copied file, it is an ordinary one.
            if known_entries.contains(&entry) || (!known_entries.is_empty() && local_files.is_copied(&path)) {
                continue;
            }
            if local_files.is_private_path(context.get_checkout(), &path) || private_blobs.contains(&entry.id)
            {
                private_paths.insert(path);
            } else if known_entries.is_empty() {
                added_paths.insert(path);
            }
        }
    }
    private_paths.extend(select_ignored_by_user(context, &added_paths)?);
    Ok(private_paths.iter().map(|path| as_text(path)).collect())
}

/// A set-up script or an agent may have copied such a file, and a change to `.gitignore` then exposes it.
fn select_ignored_by_user(context: &LandContext, paths: &Paths) -> Result<Paths> {
    let common_dir = &context.get_checkout().common_dir;
    let Some(checkout) = find_user_checkout(&context.git, common_dir, &context.main_directory, &context.base)
    else {
        return Ok(Paths::new());
    };
    // git refuses a path that leads through a link.
    let is_user_file = |path: &&RawPath| {
        let file = checkout.path.join(as_path(path));
        file.is_file()
            && file.parent().is_some_and(|parent| parent.canonicalize().is_ok_and(|real| real == parent))
    };
    select_ignored(&context.git, &checkout, &paths.iter().filter(is_user_file).cloned().collect())
}

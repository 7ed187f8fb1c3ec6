//! A checkout's current files: its last commit, and what `git status` says differs from that.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use anyhow::Result;
use git2::Oid;

use crate::git::config::GitConfig;
use crate::git::local_files::LocalFiles;
use crate::git::submodule_checkout::{SubmoduleState, classify_submodule};
use crate::git::trees::{Paths, SUBMODULE_MODE, TreeEntry};
use crate::git::{Checkout, Git, RawPath, as_path, as_text, parse_oid, split_nul_terminated};
use crate::limits::{MAX_DIFF_FILE_BYTES, MAX_DIFF_TOTAL_BYTES};

/// A path that `git status` lists.
#[derive(Clone, Debug)]
pub struct DirtyFile {
    pub head_entry: Option<TreeEntry>,
    pub index_entry: Option<TreeEntry>,
    /// Whether the index differs from `HEAD` at this path.
    pub is_staged: bool,
    pub is_unmerged: bool,
    pub content: ContentSource,
}

/// Where the current content of a path is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ContentSource {
    /// In [`DirtyFile::index_entry`].
    Index,
    Deleted,
    /// `mode` is the one that git would record, if `git status` printed one.
    Disk {
        mode: Option<u32>,
        stat: FileStat,
    },
}

/// The part of a file's metadata that changes with every write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileStat {
    pub size: u64,
    pub is_directory: bool,
    inode: u64,
    ctime: (i64, i64),
}

impl From<Metadata> for FileStat {
    fn from(metadata: Metadata) -> Self {
        let ctime = (metadata.ctime(), metadata.ctime_nsec());
        Self { size: metadata.len(), is_directory: metadata.is_dir(), inode: metadata.ino(), ctime }
    }
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub checkout: Checkout,
    pub config: Arc<GitConfig>,
    pub local_files: Arc<LocalFiles>,
    pub head: Oid,
    pub branch: Option<String>,
    /// The other parent of a merge that is not committed yet.
    pub merge_head: Option<Oid>,
    /// The paths at which the session's work may differ from `head`.
    pub dirty: BTreeMap<RawPath, DirtyFile>,
    /// The paths that differ from `head` but are not the session's work. They count as unchanged.
    pub excluded: BTreeMap<RawPath, DirtyFile>,
    /// The submodules whose checkout was changed on top of an outdated pointer.
    pub diverged_submodules: Paths,
    /// The dirty files that are too large to compare, each by itself or all together.
    pub oversized: Paths,
}

impl Snapshot {
    /// `None` before the first commit.
    pub fn capture(git: &Git, checkout: &Checkout) -> Result<Option<Self>> {
        let config = git.read_config(&checkout.git_dir)?;
        let mut command = git.build_read_only_command_with_config(checkout, &config)?;
        command.args(["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"]);
        // Checking a submodule's files would run the programs that its own config names.
        let listing = command.args(["--untracked-files=all", "--ignore-submodules=dirty"]).run()?;

        let find_header = |name: &[u8]| {
            split_nul_terminated(&listing).find_map(|entry| entry.strip_prefix(name).map(as_text))
        };
        let Some(head) = find_header(b"# branch.oid ").and_then(|id| parse_oid(&id).ok()) else {
            return Ok(None);
        };
        let merge_heads = std::fs::read_to_string(checkout.git_dir.join("MERGE_HEAD")).unwrap_or_default();
        let mut snapshot = Self {
            checkout: checkout.clone(),
            config: Arc::new(config),
            local_files: Arc::new(LocalFiles::load(checkout)?),
            head,
            branch: find_header(b"# branch.head ").filter(|name| name != "(detached)"),
            merge_head: merge_heads.lines().next().and_then(|id| parse_oid(id).ok()),
            dirty: BTreeMap::new(),
            excluded: BTreeMap::new(),
            diverged_submodules: Paths::new(),
            oversized: Paths::new(),
        };
        for entry in split_nul_terminated(&listing) {
            snapshot.add_status_entry(entry)?;
        }
        snapshot.exclude_outdated_submodules();
        snapshot.exclude_local_files();
        snapshot.oversized = snapshot.find_oversized_files();
        Ok(Some(snapshot))
    }

    /// Parses one entry of `git status --porcelain=v2`.
    fn add_status_entry(&mut self, entry: &[u8]) -> Result<()> {
        let split_fields = |count| entry.splitn(count, |&byte| byte == b' ').collect::<Vec<_>>();
        let untracked = DirtyFile {
            head_entry: None,
            index_entry: None,
            is_staged: false,
            is_unmerged: false,
            content: ContentSource::Deleted,
        };
        let (path, file) = match entry[0] {
            b'1' => {
                let [_, status, _, head_mode, index_mode, disk_mode, head_id, index_id, path] =
                    split_fields(9)[..]
                else {
                    anyhow::bail!("cannot parse the status entry `{}`", as_text(entry));
                };
                let content = match status[1] {
                    b'.' => ContentSource::Index,
                    b'D' => ContentSource::Deleted,
                    _ => self.stat_file(path, Some(parse_mode(disk_mode)?)),
                };
                let head_entry = parse_entry(head_mode, head_id)?;
                let index_entry = parse_entry(index_mode, index_id)?;
                // `.A` is a file that was added with `--intent-to-add`.
                let is_staged = status[0] != b'.' || status[1] == b'A';
                (path, DirtyFile { head_entry, index_entry, is_staged, is_unmerged: false, content })
            }
            b'u' => {
                let path = split_fields(11)[10];
                let content = self.stat_file(path, None);
                (path, DirtyFile { is_staged: true, is_unmerged: true, content, ..untracked })
            }
            b'?' => {
                let path = entry[2..].trim_suffix(b"/");
                // After `git rm --cached`, the path is listed twice.
                let earlier = self.dirty.remove(path).unwrap_or(untracked);
                (path, DirtyFile { content: self.stat_file(path, None), ..earlier })
            }
            _ => return Ok(()),
        };
        self.dirty.insert(path.to_owned(), file);
        Ok(())
    }

    pub fn stat_file(&self, path: &[u8], mode: Option<u32>) -> ContentSource {
        match self.checkout.path.join(as_path(path)).symlink_metadata() {
            Ok(metadata) => ContentSource::Disk { mode, stat: metadata.into() },
            Err(_) => ContentSource::Deleted,
        }
    }

    /// Treats a submodule whose checkout is at an earlier pointer as unchanged.
    fn exclude_outdated_submodules(&mut self) {
        let mut unchanged_paths = Vec::new();
        for (path, file) in &mut self.dirty {
            let is_repository = matches!(file.content, ContentSource::Disk { stat, .. } if stat.is_directory);
            if !is_repository || file.is_unmerged {
                continue;
            }
            let pointer = file.index_entry.filter(|entry| entry.mode == SUBMODULE_MODE).map(|entry| entry.id);
            match classify_submodule(&self.checkout, path, pointer) {
                SubmoduleState::Outdated if file.is_staged => file.content = ContentSource::Index,
                SubmoduleState::Outdated => unchanged_paths.push(path.clone()),
                SubmoduleState::Diverged => {
                    self.diverged_submodules.insert(path.clone());
                }
                SubmoduleState::Changed => {}
            }
        }
        self.excluded.extend(unchanged_paths.iter().filter_map(|path| self.dirty.remove_entry(path)));
    }

    fn exclude_local_files(&mut self) {
        let is_local = |path: &RawPath, file: &mut DirtyFile| {
            let is_copied = file.head_entry.is_none() && self.local_files.is_copied(path);
            let is_inherited = self.local_files.is_unmodified_inherited(&self.checkout, path)
                && self.local_files.has_initial_head_entry(path, file.head_entry);
            !file.is_unmerged && (is_copied || is_inherited)
        };
        self.excluded.extend(self.dirty.extract_if(.., is_local));
    }

    /// Tracked files and then small ones get the budget first, so that bulk data cannot crowd out a source edit.
    fn find_oversized_files(&self) -> Paths {
        let mut files = Vec::new();
        for (path, file) in &self.dirty {
            if let ContentSource::Disk { stat, .. } = file.content {
                files.push((file.head_entry.is_none(), stat.size, path));
            }
        }
        files.sort();
        let mut total_size = 0;
        let mut oversized = Paths::new();
        for (_, size, path) in files {
            if size > MAX_DIFF_FILE_BYTES || total_size + size > MAX_DIFF_TOTAL_BYTES {
                oversized.insert(path.clone());
            } else {
                total_size += size;
            }
        }
        oversized
    }

    /// Returns `dirty` and `excluded` together: every path that `git status` lists.
    pub fn list_all_changes(&self) -> impl Iterator<Item = (&RawPath, &DirtyFile)> {
        self.dirty.iter().chain(&self.excluded)
    }

    pub fn list_unmerged_paths(&self) -> Paths {
        self.dirty.iter().filter(|(_, file)| file.is_unmerged).map(|(path, _)| path.clone()).collect()
    }

    /// Returns `head`, and `merge_head` during a merge.
    pub fn list_parents(&self) -> Vec<Oid> {
        std::iter::once(self.head).chain(self.merge_head).collect()
    }
}

fn parse_mode(octal: &[u8]) -> Result<u32> {
    Ok(u32::from_str_radix(&as_text(octal), 8)?)
}

fn parse_entry(mode: &[u8], id: &[u8]) -> Result<Option<TreeEntry>> {
    let entry = TreeEntry { mode: parse_mode(mode)?, id: parse_oid(&as_text(id))? };
    Ok((entry.mode != 0).then_some(entry))
}

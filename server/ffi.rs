//! Process-wide settings of glibc and libgit2. They have no safe API, so only this module uses `unsafe`.
#![allow(unsafe_code)]

/// Enough for a directory of a million files. The cache is freed with its repository handle.
const MAX_CACHED_TREE_BYTES: usize = 64 << 20;

/// Must be called before any thread is started.
pub fn configure_native_libraries() -> anyhow::Result<()> {
    // By default each thread gets its own arena, which stays at its peak size.
    // SAFETY: `mallopt` takes two integers, and sets a value under the allocator's lock.
    #[cfg(target_env = "gnu")]
    unsafe {
        nix::libc::mallopt(nix::libc::M_ARENA_MAX, 1);
    }
    // git checks a repository's owner and extensions when it is discovered, with settings that libgit2 may not see.
    // None of these extensions changes how objects and refs are read.
    // SAFETY: no other thread exists that could read these options.
    unsafe {
        git2::opts::set_verify_owner_validation(false)?;
        git2::opts::set_extensions(&[
            "partialclone",
            "noop-v1",
            "compatobjectformat",
            "submodulepathconfig",
        ])?;
    }
    // By default, a tree of more than about 100 entries is read again for each path lookup.
    // SAFETY: no other thread exists that could read the limit.
    Ok(unsafe { git2::opts::set_cache_object_limit(git2::ObjectType::Tree, MAX_CACHED_TREE_BYTES) }?)
}

/// Without this call, glibc returns only the free memory at the end of its heap to the system.
pub fn release_freed_memory() {
    // SAFETY: `malloc_trim` takes an integer, and touches only free memory, under the allocator's lock.

    #[cfg(target_env = "gnu")]
    unsafe {
        nix::libc::malloc_trim(0);
    }
}

//! The download and build caches in the user's home, without which a sandboxed worker cannot run the project's tests.

use std::env;
use std::path::PathBuf;

/// A variable that moves the folder, the folder's usual place below the home, and the cache in it.
const CACHES: &[(&str, &str, &str)] = &[
    ("XDG_CACHE_HOME", ".cache", ""),
    ("", "Library/Caches", ""),
    ("CARGO_HOME", ".cargo", "registry"),
    ("CARGO_HOME", ".cargo", "git"),
    ("GOPATH", "go", "pkg"),
    ("npm_config_cache", ".npm", ""),
    ("XDG_DATA_HOME", ".local/share", "pnpm/store"),
    ("", ".yarn/berry", "cache"),
];

/// Those that exist.
pub(crate) fn caches() -> impl Iterator<Item = PathBuf> {
    let folder = |(variable, usual, cache): &(&str, &str, &str)| {
        let moved = env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
        moved.or_else(|| Some(env::home_dir()?.join(usual)))?.join(cache).canonicalize().ok()
    };
    CACHES.iter().filter_map(folder)
}

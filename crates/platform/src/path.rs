//! Where a path leads, and how one is stored.

mod named;

use std::{
    fs, io,
    path::{Component, Path, PathBuf, Prefix},
};

pub use self::named::{expand_home, find};

/// More than any system follows.
const MAX_LINKS: u32 = 64;

/// Whether this system's usual file system takes `A` and `a` for one name.
pub const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// [`fs::canonicalize`], without the `\\?\` that Windows adds and its own shell refuses.
pub fn real(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// Where `path` lands from `directory`, with every `..` and symbolic link followed. Neither the
/// file nor a link's target need exist. `~` is a name like any other.
pub fn resolve(directory: &Path, path: &Path) -> io::Result<PathBuf> {
    // A share is refused. Resolving it would send the user's credentials to its server, and
    // unresolved it may be another name for a file that a rule denies.
    if is_share_or_device(path) && !path.starts_with(directory) {
        return Err(io::Error::other("it names a share or a device; give a drive letter"));
    }
    let mut resolved = directory.to_owned();
    follow(&mut resolved, path, &mut 0)?;
    Ok(if IGNORES_CASE { as_on_disk(resolved) } else { resolved })
}

/// Like [`resolve`], but from the text alone.
pub fn as_written(directory: &Path, path: &Path) -> PathBuf {
    let mut here = directory.to_owned();
    path.components().for_each(|component| step(&mut here, component));
    here
}

fn follow(here: &mut PathBuf, path: &Path, links: &mut u32) -> io::Result<()> {
    for component in path.components() {
        step(here, component);
        if let Component::Normal(_) = component
            && let Ok(target) = fs::read_link(&here)
        {
            *links += 1;
            if *links > MAX_LINKS {
                return Err(io::Error::other("its symbolic links form a loop"));
            }
            here.pop();
            follow(here, &target, links)?;
        }
    }
    Ok(())
}

fn step(here: &mut PathBuf, component: Component<'_>) {
    match component {
        Component::CurDir => {}
        Component::ParentDir => _ = here.pop(),
        Component::Normal(name) if cfg!(windows) => {
            here.push(name.to_str().map_or(name, |name| as_windows_reads(name).as_ref()));
        }
        _ => here.push(component),
    }
}

/// To Windows, `.env.` and `.env::$DATA` are `.env`.
fn as_windows_reads(name: &str) -> &str {
    name.split_once(':').map_or(name, |(file, _stream)| file).trim_end_matches(['.', ' '])
}

/// Gives the part that exists its own letter case, and its long names for short ones.
fn as_on_disk(path: PathBuf) -> PathBuf {
    let respell = |part: &Path| {
        let mut spelled = real(part).ok()?;
        spelled.extend(path.strip_prefix(part).ok()?);
        Some(spelled)
    };
    path.ancestors().find_map(respell).unwrap_or(path)
}

fn is_share_or_device(path: &Path) -> bool {
    matches!(path.components().next(), Some(Component::Prefix(prefix))
        if !matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_)))
}

/// A path's own bytes on Unix, and UTF-8 on Windows.
pub fn to_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

#[cfg(unix)]
pub fn from_bytes(bytes: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()
}

#[cfg(windows)]
pub fn from_bytes(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// Whether it is the root of a git repository or of one of its worktrees.
pub fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// The root of the nearest repository, from `folder` upwards.
pub fn repository_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_repository(folder))
}

/// Whether it is a socket that its server has left behind.
pub fn is_dead_socket(path: &Path) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::{fs::FileTypeExt, net::UnixStream};
        path.metadata().is_ok_and(|it| it.file_type().is_socket())
            && UnixStream::connect(path)
                .is_err_and(|it| it.kind() == io::ErrorKind::ConnectionRefused)
    }
    #[cfg(not(unix))]
    {
        let _ = path;
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_has_several_ways_to_write_a_name() {
        for name in [".env", ".env.", ".env . ", ".env::$DATA", ".env.:stream"] {
            assert_eq!(as_windows_reads(name), ".env");
        }
    }

    #[test]
    fn the_part_that_does_not_exist_keeps_its_spelling() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = real(scratch.path()).unwrap();
        fs::create_dir(folder.join("Docs")).unwrap();
        let written = if IGNORES_CASE { "DOCS" } else { "Docs" };
        assert_eq!(as_on_disk(folder.join(written).join("New")), folder.join("Docs").join("New"));
    }
}

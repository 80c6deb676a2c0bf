//! A sandbox as the mounts and namespaces that bubblewrap makes.

use std::{
    collections::BTreeMap,
    env::split_paths,
    fs,
    io::ErrorKind,
    ops::Bound::{Excluded, Unbounded},
    os::{fd::AsRawFd, unix::fs::FileTypeExt},
    path::{Path, PathBuf},
    process::Command,
};

use super::{Sandbox, landlock};
use crate::{
    Variables, Workplace,
    path::{from_bytes, real, resolve},
};

/// It is replaced with the sandbox's own folder, since many commands write there by name.
const TEMPORARY: &str = "/tmp";
/// It is emptied, since most servers keep their sockets there.
const RUNTIME: &str = "/run";

/// A frozen path that no mount can hold: a symbolic link with its target, or one that is missing.
pub type Loose = (PathBuf, Option<PathBuf>);

#[derive(Clone, Copy, PartialEq)]
enum Mount<'a> {
    Writable,
    ReadOnly,
    Temporary,
    /// A folder that cannot be listed, and holds only the mounts below it.
    Closed,
    /// Another file, read-only.
    Covered(&'a Path),
}

/// In the order of mounting, as a folder sorts before what is in it.
#[derive(Default)]
struct Mounts<'a> {
    by_path: BTreeMap<PathBuf, Mount<'a>>,
    loose: Vec<Loose>,
}

/// Bubblewrap with its options, to which the caller adds the command. It keeps `held` open for as
/// long as anything runs inside.
pub fn command(
    sandbox: &Sandbox,
    workplace: &Workplace,
    held: &impl AsRawFd,
) -> (Command, Vec<Loose>) {
    let mounts = Mounts::of(sandbox, &workplace.variables);
    let mut command = Command::new(&sandbox.program);
    // There is no `--new-session`, as the command has one with no terminal already, and no
    // `--die-with-parent`, which would turn SIGTERM into a kill with no grace.
    command.args(["--unshare-all", "--cap-drop", "ALL", "--setenv", "TMPDIR", TEMPORARY]);
    command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
    for (path, mount) in &mounts.by_path {
        match mount {
            Mount::Writable => command.arg("--bind").arg(path),
            Mount::ReadOnly => command.arg("--ro-bind").arg(path),
            Mount::Temporary => command.arg("--bind").arg(&sandbox.temporary),
            // Git would take a file for deleted if it could enter the folder to look for it.
            Mount::Closed if path != RUNTIME && !mounts.has_any_below(path) => {
                command.args(["--perms", "0000", "--tmpfs"])
            }
            Mount::Closed => command.args(["--perms", "0111", "--tmpfs"]),
            Mount::Covered(cover) => command.arg("--ro-bind").arg(cover),
        }
        .arg(path);
    }
    let restrictor = landlock::program();
    if let Some(program) = &restrictor {
        command.arg("--ro-bind").arg(program).arg(landlock::INSIDE);
    }
    for (path, _) in mounts.by_path.iter().filter(|(_, mount)| **mount == Mount::Closed) {
        command.arg("--remount-ro").arg(path);
    }
    command.arg("--sync-fd").arg(held.as_raw_fd().to_string());
    command.arg("--chdir").arg(&workplace.directory).arg("--");
    command.args(restrictor.map(|_| landlock::INSIDE));
    (command, mounts.loose)
}

impl<'a> Mounts<'a> {
    fn of(sandbox: &'a Sandbox, variables: &Variables) -> Self {
        let mut mounts = Self::default();
        mounts.by_path.insert(TEMPORARY.into(), Mount::Temporary);
        mounts.by_path.extend(real(RUNTIME).map(|path| (path, Mount::Closed)));
        let named = ["HOME", "PATH"].into_iter().filter_map(|name| variables.get(name));
        let needed = named.flat_map(split_paths).chain(sandbox.writable.iter().cloned());
        needed.for_each(|path| mounts.bring_back(&path));
        mounts.by_path.extend(sandbox.readable.iter().map(|it| (it.clone(), Mount::ReadOnly)));
        mounts.by_path.extend(sandbox.writable.iter().map(|it| (it.clone(), Mount::Writable)));

        let mut hidden: Vec<_> = sandbox.hidden.iter().cloned().chain(sockets()).collect();
        hidden.sort();
        // No device can be opened through such a mount.
        hidden.iter().for_each(|path| mounts.hide(path, Path::new("/dev/null")));
        sandbox.stand_ins.iter().for_each(|(path, cover)| mounts.hide(path, cover));
        sandbox.frozen.iter().for_each(|path| mounts.freeze(path));
        mounts
    }

    fn at(&self, path: &Path) -> Mount<'a> {
        *path.ancestors().find_map(|up| self.by_path.get(up)).unwrap_or(&Mount::ReadOnly)
    }

    fn has_any_below(&self, folder: &Path) -> bool {
        let mut later = self.by_path.range::<Path, _>((Excluded(folder), Unbounded));
        later.next().is_some_and(|(path, _)| path.starts_with(folder))
    }

    /// Shows a folder that replacing `/tmp` or `/run` took away. In `/tmp` its surroundings come
    /// too, so that a write beside the project fails there as it does anywhere else.
    fn bring_back(&mut self, path: &Path) {
        let in_temporary = path.ancestors().find(|up| up.parent() == Some(TEMPORARY.as_ref()));
        let shown = in_temporary.or(path.starts_with(RUNTIME).then_some(path));
        if let Some(shown) = shown.filter(|it| it.is_dir()) {
            self.by_path.insert(shown.to_owned(), Mount::ReadOnly);
        }
    }

    fn hide(&mut self, path: &Path, cover: &'a Path) {
        self.close_if_barred(path);
        if matches!(self.at(path), Mount::Writable | Mount::ReadOnly)
            && let Ok(found) = path.symlink_metadata()
        {
            let mount = if found.is_dir() { Mount::Closed } else { Mount::Covered(cover) };
            self.pin_folders_of(path);
            self.by_path.insert(path.to_owned(), mount);
        }
    }

    /// Holds each step of the way to it, through any symbolic links.
    fn freeze(&mut self, path: &Path) {
        let Ok(end) = resolve(Path::new("/"), path) else { return };
        self.close_if_barred(&end);
        for link in path.ancestors().filter(|_| end != path) {
            if let (Ok(target), Some(folder), Some(name)) =
                (link.read_link(), link.parent().and_then(|it| real(it).ok()), link.file_name())
            {
                self.watch(&folder.join(name), Some(target));
            }
        }
        if let Some(missing) = end.ancestors().take_while(|up| !up.exists()).last() {
            self.watch(missing, None);
        } else if self.at(&end) == Mount::Writable {
            self.pin_folders_of(&end);
            self.by_path.insert(end, Mount::ReadOnly);
        }
    }

    /// A command could bar a folder with `chmod`, for the next one to open it with nothing held.
    fn close_if_barred(&mut self, path: &Path) {
        let is_barred = |path: &&Path| {
            path.symlink_metadata().is_err_and(|it| it.kind() == ErrorKind::PermissionDenied)
        };
        if let Some(folder) = path.ancestors().take_while(is_barred).last().and_then(Path::parent)
            && self.at(folder) == Mount::Writable
        {
            self.pin_folders_of(folder);
            self.by_path.insert(folder.to_owned(), Mount::Closed);
        }
    }

    fn watch(&mut self, path: &Path, target: Option<PathBuf>) {
        if self.at(path) == Mount::Writable {
            self.pin_folders_of(path);
            self.loose.push((path.to_owned(), target));
        }
    }

    /// A folder could be renamed with the mounts in it, and made anew. A mount point cannot.
    fn pin_folders_of(&mut self, path: &Path) {
        for folder in path.ancestors().skip(1) {
            if self.at(folder) == Mount::Writable {
                self.by_path.insert(folder.to_owned(), Mount::Writable);
            }
        }
    }
}

/// The sockets that servers outside have in the file system. A read-only mount does not keep a
/// command from connecting to one, and not every kernel has [`landlock`] for that.
fn sockets() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let path_in = |row: &[u8]| {
        let start = row.windows(2).position(|pair| pair == b" /")?;
        Some(from_bytes(row[start + 1..].to_vec()))
    };
    let mut paths: Vec<_> = table.split(|&byte| byte == b'\n').filter_map(path_in).collect();
    paths.sort();
    paths.dedup();
    let is_socket = |path: &PathBuf| path.metadata().is_ok_and(|it| it.file_type().is_socket());
    paths.into_iter().filter(is_socket).filter_map(|path| real(path).ok()).collect()
}

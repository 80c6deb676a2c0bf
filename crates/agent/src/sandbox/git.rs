//! Lets a confined command commit, and keeps it from all that would make git run a program later.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Mutex, PoisonError},
    time::SystemTime,
};

use platform::{Sandbox, Variables, Workplace, file, path, set_in};

use super::scratch::Scratch;
use crate::repository::Repository;

/// In a git folder. `commondir` would make git take the others from elsewhere.
const CONTROLS: [&str; 4] = ["hooks", "config", "config.worktree", "commondir"];
const STAND_IN: &[u8] = b"# The sandbox hides this file.\n";
const LARGEST_LIST: u64 = 1 << 20;

/// A setting of git's: its name and its value.
type Setting = (&'static str, String);

/// The repository that a project is in.
pub struct Git<'a> {
    repository: Repository,
    workplace: &'a Workplace,
    user: Option<&'a Path>,
}

/// What would make git take `project` for another repository, if that is written there.
pub fn entrances(project: &Path) -> impl Iterator<Item = PathBuf> {
    // With `HEAD` and a few more, any folder is a bare repository.
    let is_folder = |path: &PathBuf| path.symlink_metadata().is_ok_and(|it| it.is_dir());
    [".git", "HEAD"].map(|name| project.join(name)).into_iter().filter(move |it| !is_folder(it))
}

/// For a submodule or another repository inside the project.
pub fn freeze_nested(
    root: &Path,
    workplace: &Workplace,
    user: Option<&Path>,
    sandbox: &mut Sandbox,
) {
    let Some(repository) = Repository::at(root) else {
        return sandbox.frozen.push(root.join(".git"));
    };
    let git = Git { repository, workplace, user };
    git.freeze_folders(sandbox);
    git.freeze_named(&git.configuration(), sandbox);
}

/// Adds settings to those that the environment gives git already.
pub fn configure(variables: &mut Variables, settings: Vec<Setting>) {
    let mut count =
        set_in(variables, "GIT_CONFIG_COUNT").and_then(|it| it.parse().ok()).unwrap_or(0);
    for (name, value) in settings {
        variables.insert(format!("GIT_CONFIG_KEY_{count}"), name.to_owned());
        variables.insert(format!("GIT_CONFIG_VALUE_{count}"), value);
        count += 1_u64;
    }
    variables.insert("GIT_CONFIG_COUNT".to_owned(), count.to_string());
}

/// One line of git's configuration.
#[derive(Clone)]
struct Configured {
    file: PathBuf,
    name: String,
    value: String,
}

impl<'a> Git<'a> {
    pub fn of(workplace: &'a Workplace, user: Option<&'a Path>) -> Option<Self> {
        let repository = Repository::at(path::repository_of(&workplace.directory)?)?;
        Some(Self { repository, workplace, user })
    }

    /// Its own files, and for a worktree the checkout's.
    pub fn checkouts(&self) -> impl Iterator<Item = PathBuf> + use<> {
        self.repository.checkout().into_iter().chain([self.repository.root.clone()])
    }

    /// Makes the repository writable but for its controls. Git needs the settings that it returns.
    pub fn admit(&self, sandbox: &mut Sandbox, scratch: &Scratch) -> io::Result<Vec<Setting>> {
        let Repository { own, common, .. } = &self.repository;
        sandbox.writable.push(common.clone());
        if own != common {
            sandbox.frozen.extend(["HEAD", "index"].map(|name| common.join(name)));
        }
        // A folder that is there can be held by a mount.
        let _ = fs::create_dir(common.join("hooks"));
        self.freeze_folders(sandbox);
        let configuration = self.configuration();
        self.freeze_named(&configuration, sandbox);

        // It would go on in the background, and leave its locks when the sandbox ends.
        let mut settings = vec![("maintenance.auto", "false".into()), ("gc.auto", "0".into())];
        let (hidden, bounds) = (self.hidden_files(sandbox), sandbox.hidden.clone());
        let tracked = self.tracked(&hidden);
        let list = |setting, default, files: &[PathBuf], suffix| {
            let own = self.users_list(&configuration, setting, default, &bounds);
            let lines = files.iter().map(|file| format!("\n/{}{suffix}", as_pattern(file)));
            let list = scratch.show((own + &lines.collect::<String>()).as_bytes())?;
            io::Result::Ok((setting, list.display().to_string()))
        };
        // `git add -A` fails on a file that it cannot read.
        if !hidden.is_empty() {
            settings.push(list("core.excludesfile", "ignore", &hidden, "")?);
        }
        // A tracked one cannot be ignored. Git gets a file of the same size, and a filter that turns
        // it into what is staged.
        if !tracked.is_empty() {
            settings.push(list("core.attributesfile", "attributes", &tracked, " filter=hidden")?);
            settings.push(("filter.hidden.clean", "git cat-file blob :%f".into()));
            settings.push(("filter.hidden.required", "true".into()));
        }
        for path in tracked.iter().map(|file| self.repository.root.join(file)) {
            let mut stand_in = STAND_IN.to_vec();
            stand_in.resize(path.metadata()?.len().min(LARGEST_LIST) as usize, b'\n');
            sandbox.hidden.retain(|it| *it != path);
            sandbox.stand_ins.push((path, scratch.show(&stand_in)?));
        }
        Ok(settings)
    }

    fn freeze_folders(&self, sandbox: &mut Sandbox) {
        let Repository { root, own, common } = &self.repository;
        let entrance = root.join(".git");
        if entrance.is_file() {
            sandbox.frozen.push(entrance);
        } else {
            // By this way too, in case it is a link.
            sandbox.frozen.push(entrance.join("config"));
        }
        freeze_controls(common, own, &mut sandbox.frozen);
    }

    /// The files and the folder of hooks that the configuration names.
    fn freeze_named(&self, configuration: &[Configured], sandbox: &mut Sandbox) {
        sandbox.frozen.push(self.users_folder().join("config"));
        for Configured { file, name, value } in configuration {
            if !sandbox.frozen.contains(file) {
                sandbox.frozen.push(file.clone());
            }
            if name.starts_with("include") && name.ends_with(".path") {
                sandbox.frozen.push(self.locate(file.parent().unwrap_or(file), value));
            } else if name == "core.hookspath" && !value.is_empty() {
                let hooks = self.locate(&self.repository.root, value);
                // Husky's hooks in `.husky/_` run the scripts beside that folder.
                let scripts = hooks.parent().filter(|_| hooks.ends_with("_"));
                sandbox.frozen.extend(scripts.map(Path::to_owned));
                freeze_hooks(hooks, &mut sandbox.frozen);
            }
        }
    }

    /// It is empty if it names no file. Git is asked only if it may, and if its answer may be new.
    fn configuration(&self) -> Vec<Configured> {
        /// All that an answer rests on: the texts of the usual files, and the variables.
        type Sources = (Vec<String>, Variables);
        static ANSWERS: Mutex<BTreeMap<PathBuf, (Sources, Vec<Configured>)>> =
            Mutex::new(BTreeMap::new());

        let (Repository { root, own, common }, variables) =
            (&self.repository, &self.workplace.variables);
        let files = [
            common.join("config"),
            own.join("config.worktree"),
            self.locate(root, "~/.gitconfig"),
            self.users_folder().join("config"),
            "/etc/gitconfig".into(),
        ];
        let read = |it: &PathBuf| {
            Some(file::read_text_if_present(it, LARGEST_LIST).ok()?.unwrap_or_default())
        };
        let texts: Option<Vec<_>> = files.iter().map(read).collect();
        let is_usual = !variables.keys().any(|name| name.starts_with("GIT_CONFIG"));
        let Some(texts) = texts.filter(|_| is_usual) else { return self.ask_for_configuration() };
        let mentions = |word| texts.iter().any(|text| text.to_lowercase().contains(word));
        if mentions("include") {
            return self.ask_for_configuration();
        }
        if !["hookspath", "excludesfile", "attributesfile"].into_iter().any(mentions) {
            return Vec::new();
        }
        let sources = (texts, variables.clone());
        let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, answer)) = answers().get(root).filter(|(then, _)| *then == sources) {
            return answer.clone();
        }
        let answer = self.ask_for_configuration();
        if !answer.is_empty() {
            answers().insert(root.clone(), (sources, answer.clone()));
        }
        answer
    }

    fn ask_for_configuration(&self) -> Vec<Configured> {
        let output = self.ask(&["config", "-z", "--list", "--show-origin"], &[]);
        let read = |[origin, line]: &[Vec<u8>; 2]| {
            let file = path::from_bytes(origin.strip_prefix(b"file:")?.to_vec());
            let (name, value) = str::from_utf8(line).ok()?.split_once('\n')?;
            let file = path::as_written(&self.repository.root, &file);
            Some(Configured { file, name: name.into(), value: value.into() })
        };
        output.as_chunks().0.iter().filter_map(read).collect()
    }

    /// From the repository's root.
    fn hidden_files(&self, sandbox: &Sandbox) -> Vec<PathBuf> {
        let files = sandbox.hidden.iter().filter(|it| it.is_file());
        files.filter_map(|it| Some(it.strip_prefix(&self.repository.root).ok()?.into())).collect()
    }

    fn tracked(&self, files: &[PathBuf]) -> Vec<PathBuf> {
        /// The last answer, which holds while the index and the files stay the same.
        type Known = (PathBuf, SystemTime, Vec<PathBuf>);
        static LAST: Mutex<Option<(Known, Vec<PathBuf>)>> = Mutex::new(None);

        let index = self.repository.own.join("index");
        let (false, Ok(written)) =
            (files.is_empty(), index.metadata().and_then(|it| it.modified()))
        else {
            return Vec::new();
        };
        let known = (index, written, files.to_vec());
        let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, tracked)) = last().as_ref().filter(|(then, _)| *then == known) {
            return tracked.clone();
        }
        let output = self.ask(&["--literal-pathspecs", "ls-files", "-z", "--"], files);
        let tracked: Vec<_> =
            output.into_iter().map(path::from_bytes).filter(|it| files.contains(it)).collect();
        *last() = Some((known, tracked.clone()));
        tracked
    }

    /// The fields of git's answer, or none if it gives none. This git is not confined.
    fn ask(&self, arguments: &[&str], files: &[PathBuf]) -> Vec<Vec<u8>> {
        let Some(program) = self.workplace.installed("git") else { return Vec::new() };
        let mut git = Command::new(program);
        git.args(["-c", "core.fsmonitor=false"]).args(arguments).args(files);
        git.env_clear().envs(&self.workplace.variables).env("GIT_NO_LAZY_FETCH", "1");
        let output = git.current_dir(&self.repository.root).stdin(Stdio::null()).output();
        let output = output.map(|it| it.stdout).unwrap_or_default();
        output.split(|&byte| byte == 0).map(<[u8]>::to_vec).collect()
    }

    /// The text of the file that `setting` names, whose place ours takes.
    fn users_list(
        &self,
        configuration: &[Configured],
        setting: &str,
        default: &str,
        hidden: &[PathBuf],
    ) -> String {
        let named = configuration.iter().rfind(|it| it.name == setting);
        let named = named.map(|it| self.locate(&self.repository.root, &it.value));
        let path = path::real(named.unwrap_or(self.users_folder().join(default))).ok();
        path.filter(|path| !hidden.iter().any(|it| path.starts_with(it)))
            .and_then(|path| file::read_text_if_present(&path, LARGEST_LIST).ok()?)
            .unwrap_or_default()
    }

    fn users_folder(&self) -> PathBuf {
        let folder = set_in(&self.workplace.variables, "XDG_CONFIG_HOME").unwrap_or("~/.config");
        self.locate(&self.repository.root, folder).join("git")
    }

    fn locate(&self, folder: &Path, value: &str) -> PathBuf {
        match (value.strip_prefix("~/"), self.user) {
            (Some(below), Some(user)) => user.join(below),
            _ => path::as_written(folder, Path::new(value)),
        }
    }
}

/// Those of a git folder, of its worktrees and of its submodules. `own` is the one in use.
fn freeze_controls(folder: &Path, own: &Path, frozen: &mut Vec<PathBuf>) {
    frozen.extend(CONTROLS.map(|name| folder.join(name)));
    freeze_hooks(folder.join("hooks"), frozen);
    for worktree in list_or_freeze(&folder.join("worktrees"), frozen) {
        if worktree == own {
            frozen.extend(["config.worktree", "commondir", "gitdir"].map(|name| own.join(name)));
            freeze_submodules(&own.join("modules"), own, frozen);
        } else {
            frozen.push(worktree);
        }
    }
    freeze_submodules(&folder.join("modules"), own, frozen);
}

/// A submodule's name may hold slashes.
fn freeze_submodules(folder: &Path, own: &Path, frozen: &mut Vec<PathBuf>) {
    for inner in list_or_freeze(folder, frozen).into_iter().filter(|it| !it.is_symlink()) {
        if inner.join("config").is_file() {
            freeze_controls(&inner, own, frozen);
        } else if inner.is_dir() {
            freeze_submodules(&inner, own, frozen);
        }
    }
}

/// A hook is often a link to a script in the project.
fn freeze_hooks(folder: PathBuf, frozen: &mut Vec<PathBuf>) {
    let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_symlink()));
    frozen.push(folder);
    frozen.extend(links.map(|entry| entry.path()));
}

/// A folder that cannot be looked into is frozen whole.
fn list_or_freeze(folder: &Path, frozen: &mut Vec<PathBuf>) -> Vec<PathBuf> {
    match fs::read_dir(folder.join(".")) {
        Ok(entries) => return entries.flatten().map(|it| folder.join(it.file_name())).collect(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(_) => frozen.push(folder.to_owned()),
    }
    Vec::new()
}

/// A character that has a meaning in git's lists becomes a wildcard, which matches it too.
fn as_pattern(file: &Path) -> String {
    file.to_string_lossy().replace(|c: char| c.is_ascii_whitespace() || r"*[\".contains(c), "?")
}

//! A scratch home and project, and an environment that holds nothing of the tester's but `PATH`.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process, setsid};
use tempfile::TempDir;

use crate::{API_KEY, Finished, MODEL, Mock, Process, Wire};

/// Relative paths start in the project. Dropping it kills what was left running inside it.
pub struct Sandbox {
    binary: PathBuf,
    variables: BTreeMap<String, OsString>,
    root: PathBuf,
    _scratch: TempDir,
}

impl Sandbox {
    pub fn new(binary: impl Into<PathBuf>, mock: &Mock, wire: Wire) -> Self {
        let mut sandbox = Self::without_model(binary);
        sandbox.set("CHATCLI_MODEL", MODEL);
        sandbox.connect(mock, wire);
        sandbox
    }

    pub fn without_model(binary: impl Into<PathBuf>) -> Self {
        let scratch = TempDir::new().expect("a scratch folder");
        let root = dunce::canonicalize(scratch.path()).expect("a real path");
        let mut sandbox =
            Self { binary: binary.into(), variables: BTreeMap::new(), root, _scratch: scratch };
        for (name, folder) in [("HOME", "user"), ("TMPDIR", "tmp"), ("PWD", "project")] {
            let folder = sandbox.root.join(folder);
            fs::create_dir(&folder).expect("a new folder");
            sandbox.set(name, folder);
        }
        sandbox.set("CHATCLI_HOME", sandbox.home());
        sandbox.set("PATH", env::var_os("PATH").expect("PATH is set"));
        // Without it, Windows has no sockets.
        sandbox.variables.extend(env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT".into(), root)));
        sandbox
    }

    /// Makes `mock` the provider from now on, speaking `wire`.
    pub fn connect(&mut self, mock: &Mock, wire: Wire) {
        if wire == Wire::Anthropic {
            self.set("CHATCLI_PROVIDER", "anthropic");
            self.set("ANTHROPIC_BASE_URL", mock.url());
            self.set("ANTHROPIC_API_KEY", API_KEY);
        } else {
            self.set("CHATCLI_PROVIDER", "openai");
            self.set("OPENAI_BASE_URL", format!("{}/v1", mock.url()));
            self.set("OPENAI_API_KEY", API_KEY);
            self.set("OPENAI_USE_RESPONSES", (wire == Wire::Responses).to_string());
        }
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    pub fn unset(&mut self, name: &str) {
        self.variables.remove(name);
    }

    /// `CHATCLI_HOME`, which does not exist at first.
    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    pub fn project(&self) -> PathBuf {
        self.root.join("project")
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project().join(path)
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).exists()
    }

    /// Writes a file, and its folders.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().expect("a folder")).expect("the folder is made");
        fs::write(path, content).expect("the file is written");
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Every file in the sandbox, in the project or outside it.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut folders = vec![self.root.clone()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).expect("a readable folder").flatten() {
                let kind = entry.file_type().expect("a file type");
                if kind.is_dir() {
                    folders.push(entry.path());
                } else if kind.is_file() {
                    files.push(entry.path());
                }
            }
        }
        files
    }

    /// The binary with no input, piped output and no controlling terminal. Adjust it, then give it
    /// to [`Process::start`].
    pub fn command(&self, args: &[&str]) -> Command {
        self.command_of(&self.binary, args)
    }

    /// Runs a shell line in which `"$@"` is the binary with `args`, so that it can be given limits.
    pub fn spawn_in_shell(&self, line: &str, args: &[&str]) -> Process {
        let mut shell = self.command_of(Path::new("/bin/sh"), &["-c", line, "sh"]);
        Process::start(shell.arg(&self.binary).args(args))
    }

    fn command_of(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(&self.variables).current_dir(self.project());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // SAFETY: `setsid` is one system call that is safe between fork and exec.
        #[cfg(unix)]
        #[expect(unsafe_code)]
        unsafe {
            use std::os::unix::process::CommandExt;
            command.pre_exec(|| Ok(setsid().map(drop)?));
        }
        command
    }

    pub fn spawn(&self, args: &[&str]) -> Process {
        Process::start(&mut self.command(args))
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Finished {
        self.spawn(args).finish()
    }

    #[track_caller]
    pub fn run_with_input(&self, args: &[&str], input: impl Into<Vec<u8>>) -> Finished {
        let mut process = Process::start(self.command(args).stdin(Stdio::piped()));
        process.feed(input.into());
        process.finish()
    }

    /// The processes that work in the sandbox. Only Linux can tell.
    #[cfg(unix)]
    pub fn residents(&self) -> impl Iterator<Item = Pid> {
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            fs::read_link(entry.path().join("cwd")).ok()?.starts_with(&self.root).then_some(pid)
        })
    }

    /// Plays a full disk until the value is dropped: the processes that run now can write only to
    /// the first 16 KiB of a file. They must ignore SIGXFSZ.
    #[cfg(target_os = "linux")]
    pub fn fill_disk(&self) -> impl Drop {
        use rustix::process::{Resource, Rlimit, prlimit};

        struct Full<'a>(&'a Sandbox);
        impl Full<'_> {
            /// Goes round again after a change, since a process may have forked meanwhile.
            fn limit(&self, current: Option<u64>) {
                let set =
                    |pid| prlimit(Some(pid), Resource::Fsize, Rlimit { current, maximum: None });
                let differed = |pid: &Pid| set(*pid).is_ok_and(|former| former.current != current);
                while self.0.residents().filter(differed).count() > 0 {}
            }
        }
        impl Drop for Full<'_> {
            fn drop(&mut self) {
                self.limit(None);
            }
        }
        let full = Full(self);
        full.limit(Some(16 << 10));
        full
    }

    /// Like [`Self::spawn`], for a process that is to meet a full disk.
    pub fn spawn_ignoring_xfsz(&self, args: &[&str]) -> Process {
        self.spawn_in_shell(r#"trap '' XFSZ; exec "$@""#, args)
    }
}

#[cfg(unix)]
impl Drop for Sandbox {
    fn drop(&mut self) {
        // Several rounds, because one may fork while it is being killed.
        for _ in 0..10 {
            if self.residents().filter_map(|pid| kill_process(pid, Signal::KILL).ok()).count() == 0
            {
                break;
            }
        }
    }
}

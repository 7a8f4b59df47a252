use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use serde_json::Value;
use xhprof_profile::{
    Capture, Cost, Detail, Function, Kind, Metric, Mode, NodeId, Profile, Run, TreeBuilder, calls,
    file, guess,
};

pub const XHPROF: &str = env!("CARGO_BIN_EXE_xhprof");

/// From stacks such as `a;b@src/b.php:3`, each with its calls and self time in microseconds.
pub fn profile(stacks: &[(&str, i64, i64)]) -> Profile {
    let mut functions = xhprof_profile::Functions::default();
    let mut tree = TreeBuilder::default();
    for &(stack, calls, microseconds) in stacks {
        let mut node = NodeId::ROOT;
        for frame in stack.split(';').filter(|frame| !frame.is_empty()) {
            let (name, place) = frame
                .split_once('@')
                .map_or((frame, None), |(name, place)| (name, place.split_once(':')));
            let (name, detail) = name.split_once('#').map_or((name, None), |(name, detail)| {
                (
                    name,
                    Some(Detail {
                        kind: guess::detail_kind(name.as_bytes(), detail.as_bytes()),
                        text: detail.into(),
                    }),
                )
            });
            let (file, line) =
                place.map_or((None, 0), |(file, line)| (Some(file.into()), line.parse().unwrap()));
            let kind = if file.is_some() { Kind::User } else { calls::kind_of(name.as_bytes()) };
            node = tree.child(
                node,
                functions.intern(Function { detail, file, line, ..Function::new(kind, name) }),
            );
        }
        tree.charge(node, Cost::of(Metric::Calls, calls).with(Metric::Wall, microseconds * 1000));
    }
    let metrics = [Metric::Calls, Metric::Wall].into_iter().collect();
    let profile = Profile {
        run: Run { method: Some("GET".into()), url: Some("/cart".into()), ..Run::default() },
        capture: Capture { builtins: Some(true), ..Capture::default() },
        ..Profile::new(Mode::Hierarchical, metrics, functions, tree.into_nodes())
    };
    Profile { io: guess::io(&profile), ..profile }
}

/// 100 ms, with a query in a loop, a recursion and two closures.
pub fn shop() -> Profile {
    let cart = r"App\Cart::total@src/Cart.php:12";
    let find = format!(r"{cart};App\Products::find@src/Products.php:30");
    let layer = format!(r"{find};Db\Link::run@/x/vendor/db/Link.php:5");
    profile(&[
        ("", 1, 2000),
        (cart, 1, 8000),
        (&find, 200, 3000),
        (&layer, 200, 1000),
        (&format!("{layer};PDO::query#SELECT * FROM products WHERE id = ?"), 200, 50_000),
        ("menu@src/menu.php:3", 1, 4000),
        ("menu@src/menu.php:3;menu@src/menu.php:3", 3, 6000),
        ("menu@src/menu.php:3;menu@src/menu.php:3;menu@src/menu.php:3", 9, 11_000),
        ("{closure}@routes.php:7", 1, 10_000),
        ("{closure}@routes.php:21", 2, 5000),
    ])
}

pub fn sampled(mut profile: Profile) -> Profile {
    profile.nodes.iter_mut().for_each(|node| node.cost[Metric::Calls] = 0);
    Profile { mode: Mode::Sampled, metrics: [Metric::Wall].into_iter().collect(), ..profile }
}

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn shows(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        assert!(all.contains(text), "no {text:?} in:\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Exit status 2, one line on stderr and no data.
    #[track_caller]
    pub fn refuses(self, cause: &str) {
        let ran = self.exits(2).shows(cause);
        assert_eq!((ran.stderr.lines().count(), &*ran.stdout), (1, ""), "{}", ran.stderr);
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.exits(0).stdout).unwrap()
    }
}

/// A scratch folder in which commands run.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with_shop() -> Self {
        let sandbox = Self::new();
        sandbox.save("shop.json", &shop());
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn save(&self, name: &str, profile: &Profile) {
        self.write(name, file::encode(profile));
    }

    pub fn command(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(self.0.path()).env("TMPDIR", self.0.path());
        command.env("XDG_CACHE_HOME", self.path(".cache")).env_remove("XHPROF_FOLDER");
        command.env_remove("GITHUB_ACTIONS").env_remove("GITHUB_WORKSPACE");
        command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    pub fn call(&self, program: &str, arguments: &[&str]) -> Ran {
        let output = self.command(program, arguments).output();
        output.unwrap_or_else(|error| panic!("{program} is needed: {error}")).into()
    }

    /// The arguments are split at spaces.
    pub fn xhprof(&self, arguments: &str) -> Ran {
        self.call(XHPROF, &arguments.split(' ').collect::<Vec<_>>())
    }

    /// `$0` is the command under test.
    pub fn shell(&self, script: &str) -> Ran {
        self.call("bash", &["-c", script, XHPROF])
    }
}

/// The one row of `list` with this name.
#[track_caller]
pub fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let rows: Vec<_> = list.as_array().unwrap().iter().filter(|row| row["name"] == name).collect();
    assert_eq!(rows.len(), 1, "{name} in {list}");
    rows[0]
}

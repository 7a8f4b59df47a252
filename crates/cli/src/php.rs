//! Finds the PHP that a command will use, and the extension for it.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io::{self, BufRead, BufReader, Read},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use bstr::ByteSlice;

pub const EXTENSION_FILE: &str = "xhprof.so";

/// Prints NUL-separated facts after a marker, since PHP may print start-up warnings first.
const PROBE: &str = r#"echo "\0xhprof\0", PHP_VERSION, "\0", ini_get('extension_dir'), "\0",
    phpversion('xhprof'), "\0", function_exists('xhprof_save'), "\0";"#;
const MARKER: &[u8] = b"\0xhprof\0";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot start {program}: {cause}; name the PHP to use with --php")]
    NoPhp { program: String, cause: io::Error },
    #[error("{program} did not answer as PHP's command line does{}", said(.output))]
    NotPhp { program: String, output: String },
    #[error(
        "this PHP already loads another extension named xhprof, version {0}; \
         remove its `extension=xhprof` line from the files that `php --ini` lists"
    )]
    Namesake(String),
    #[error("{} does not load into PHP {php_version}: {cause}; build it for this PHP, or name another with --php", .path.display())]
    Unloadable { path: PathBuf, php_version: String, cause: String },
    #[error("no {EXTENSION_FILE} in {}; install the extension, or put it beside this program", list(.0))]
    Missing(Vec<PathBuf>),
}

fn said(output: &str) -> String {
    if output.is_empty() { String::new() } else { format!(": {output}") }
}

fn list(folders: &[PathBuf]) -> String {
    folders.iter().map(|folder| folder.to_string_lossy()).collect::<Vec<_>>().join(" or ")
}

/// A PHP binary, with those of its options that decide which settings it reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Php {
    pub program: OsString,
    pub options: Vec<OsString>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extension {
    /// PHP's own settings load it.
    Loaded,
    /// This file was seen to load.
    File(PathBuf),
}

/// What a PHP says of itself.
#[derive(Clone, Debug)]
pub struct Facts {
    pub version: String,
    pub extension_dir: PathBuf,
    /// The version of whichever extension has the name `xhprof`.
    pub xhprof_version: Option<String>,
    /// That extension is this project's.
    pub is_ours: bool,
    /// What PHP printed at start-up, on one line.
    pub warnings: String,
}

impl Php {
    pub fn new(program: impl Into<OsString>) -> Self {
        Self { program: program.into(), options: Vec::new() }
    }

    /// The PHP that `command` itself names, as `php8.3 -n a.php` does.
    pub fn named_by(command: &[OsString]) -> Option<Self> {
        let (program, arguments) = command.split_first().filter(|(program, _)| is_php(program))?;
        let mut php = Self::new(program);
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            match argument.as_bytes() {
                b"-c" | b"-d" | b"--php-ini" | b"--define" => {
                    php.options.extend([argument].into_iter().chain(arguments.next()).cloned());
                }
                b"--no-php-ini" | b"-n" | [b'-', b'c' | b'd', ..] => {
                    php.options.push(argument.clone())
                }
                [b'-', b'e' | b'q' | b'H'] => {}
                _ => break,
            }
        }
        Some(php)
    }

    /// The PHP that `command` will most likely start, also behind `env`, `timeout` and the like.
    pub fn used_by(command: &[OsString]) -> Self {
        const WRAPPERS: [&str; 5] = ["env", "nice", "nohup", "time", "timeout"];
        let is_wrapped = WRAPPERS.iter().any(|wrapper| command[0] == *wrapper);
        let starts = if is_wrapped { command.len() } else { 1 };
        ((0..starts).find_map(|start| Self::named_by(&command[start..])))
            .or_else(|| Self::interpreting(&command[0]))
            .unwrap_or_else(|| Self::new("php"))
    }

    /// The PHP in the `#!` line of `script`, which is looked up as a shell would.
    fn interpreting(script: &OsStr) -> Option<Self> {
        let file = File::open(which::which(script).ok()?).ok()?;
        let mut line = Vec::new();
        BufReader::new(file.take(256)).read_until(b'\n', &mut line).ok()?;
        let words =
            line.strip_prefix(b"#!")?.fields().map(|word| OsString::from_vec(word.to_vec()));
        Self::named_by(&words.skip_while(|word| !is_php(word)).collect::<Vec<_>>())
    }

    pub fn ignores_ini_files(&self) -> bool {
        self.options.iter().any(|option| option == "-n" || option == "--no-php-ini")
    }

    /// Looks first at what is loaded, then beside this program, then in PHP's extension folder.
    pub fn find_extension(&self) -> Result<Extension, Error> {
        let facts = self.facts(None)?;
        match facts.xhprof_version {
            Some(_) if facts.is_ours => return Ok(Extension::Loaded),
            Some(version) => return Err(Error::Namesake(version)),
            None => {}
        }
        let here =
            std::env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
        let folders: Vec<PathBuf> = here.into_iter().chain([facts.extension_dir]).collect();
        let mut refusal = None;
        let files =
            folders.iter().filter_map(|folder| folder.join(EXTENSION_FILE).canonicalize().ok());
        for path in files {
            let cause = match self.facts(Some(&path)) {
                Ok(Facts { is_ours: true, .. }) => return Ok(Extension::File(path)),
                Ok(Facts { xhprof_version: Some(version), .. }) => {
                    format!("it is another project's xhprof, version {version}")
                }
                Ok(Facts { warnings, .. }) => warnings,
                Err(error) => error.to_string(),
            };
            refusal.get_or_insert(Error::Unloadable {
                path,
                php_version: facts.version.clone(),
                cause,
            });
        }
        Err(refusal.unwrap_or(Error::Missing(folders)))
    }

    /// Starts PHP and asks. With `extension`, it loads that file and reads no settings.
    pub fn facts(&self, extension: Option<&Path>) -> Result<Facts, Error> {
        let mut command = Command::new(&self.program);
        match extension {
            Some(path) => command.args(["-n", "-d"]).arg(ini_line("extension", path)),
            None => command.args(&self.options),
        };
        for setting in [
            "xhprof.auto_start=off",
            "display_errors=1",
            "display_startup_errors=1",
            "log_errors=0",
        ] {
            command.args(["-d", setting]);
        }
        let program = self.program.to_string_lossy().into_owned();
        let output = match command.args(["-r", PROBE]).stdin(Stdio::null()).output() {
            Ok(output) => output,
            Err(cause) => return Err(Error::NoPhp { program, cause }),
        };
        let (warnings, answer) =
            output.stdout.split_once_str(MARKER).unwrap_or((&output.stdout, b""));
        let warnings = one_line(&[warnings, &output.stderr].join(&b' '));
        let fields: Vec<&[u8]> = answer.split_str("\0").collect();
        let [version, extension_dir, xhprof_version, is_ours, _] = fields[..] else {
            return Err(Error::NotPhp { program, output: warnings });
        };
        Ok(Facts {
            version: one_line(version),
            extension_dir: OsStr::from_bytes(extension_dir).into(),
            xhprof_version: Some(one_line(xhprof_version)).filter(|version| !version.is_empty()),
            is_ours: !is_ours.is_empty(),
            warnings,
        })
    }
}

/// `php`, `php8.3` or `php-zts`, but not `phpunit` or `php-fpm`.
fn is_php(program: &OsStr) -> bool {
    let name =
        Path::new(program).file_name().unwrap_or_default().to_string_lossy().replace("zts", "");
    let version = name.trim_start_matches('-').strip_prefix("php");
    version
        .is_some_and(|version| version.chars().all(|character| "0123456789.-".contains(character)))
}

fn one_line(output: &[u8]) -> String {
    const LONGEST: usize = 500;
    let words: Vec<_> = output.fields().map(ByteSlice::to_str_lossy).collect();
    words.join(" ").replace(" in Unknown on line 0", "").chars().take(LONGEST).collect()
}

/// `name='value'`, for an INI file or `-d`. Nothing has a meaning inside single quotes.
pub fn ini_line(name: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut line = format!("{name}=").into_bytes();
    for (index, part) in value.as_ref().as_bytes().split_str("'").enumerate() {
        if index > 0 {
            line.extend_from_slice(b"\"'\"");
        }
        if !part.is_empty() {
            line.extend_from_slice(&[b"'", part, b"'"].concat());
        }
    }
    OsString::from_vec(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(command: &str) -> Option<String> {
        let command: Vec<OsString> = command.split(' ').map(Into::into).collect();
        Some(Php::named_by(&command)?.options.join(OsStr::new(" ")).into_string().unwrap())
    }

    #[test]
    fn php_is_found_behind_a_wrapper_but_not_among_other_arguments() {
        let used = |command: &[&str]| {
            Php::used_by(&command.iter().map(Into::into).collect::<Vec<_>>()).program
        };
        assert_eq!(used(&["env", "A=1", "timeout", "5", "php8.4", "a.php"]), "php8.4");
        assert_eq!(used(&["./no-such-tool", "--filter", "php84"]), "php");
    }

    #[test]
    fn only_options_before_the_script_are_phps() {
        assert_eq!(
            options("/usr/bin/php8.3 -n -d a=1 -db=2 a.php -d c=3").unwrap(),
            "-n -d a=1 -db=2"
        );
        assert_eq!(options("php -r 1; -n").unwrap(), "");
        assert_eq!(
            [options("phpunit -n"), options("php-fpm8.2"), options("php-cs-fixer")],
            [None, None, None]
        );
    }
}

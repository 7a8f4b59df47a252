//! The PHP that a command line will start.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io::{BufRead, BufReader, Read},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::Path,
};

use bstr::ByteSlice;

/// A PHP binary, with those of its options that decide which settings it reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Php {
    pub program: OsString,
    pub options: Vec<OsString>,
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
}

/// `php`, `php8.3` or `php-zts`, but not `phpunit` or `php-fpm`.
fn is_php(program: &OsStr) -> bool {
    let name =
        Path::new(program).file_name().unwrap_or_default().to_string_lossy().replace("zts", "");
    let version = name.trim_start_matches('-').strip_prefix("php");
    version
        .is_some_and(|version| version.chars().all(|character| "0123456789.-".contains(character)))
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

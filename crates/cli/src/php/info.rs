//! What `php -i` says. It is the one question that php-fpm answers too.

use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};

use super::command::Php;

pub struct PhpInfo {
    pub program: PathBuf,
    /// What PHP complained of while it started.
    pub startup_messages: Vec<String>,
    text: String,
}

impl PhpInfo {
    pub fn ask(Php { program, options }: &Php) -> Result<Self> {
        let program = which::which(program).with_context(|| {
            format!("cannot find {}; install PHP or name it with --php", program.display())
        })?;
        let output = Command::new(&program)
            .args(options)
            .args([
                "-d",
                "display_errors=1",
                "-d",
                "display_startup_errors=1",
                "-d",
                "log_errors=0",
            ])
            .arg("-i")
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot run {}", program.display()))?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        let stderr = String::from_utf8_lossy(&output.stderr);
        let Some((before, text)) = stdout.split_once("phpinfo()\n") else {
            let said = stderr.lines().find(|line| !line.is_empty());
            let said = said.unwrap_or("name a php or php-fpm program with --php");
            bail!(
                "{} did not answer as PHP: -i gave no phpinfo() text ({}): {said}",
                program.display(),
                output.status
            );
        };
        let mut startup_messages: Vec<String> =
            before.lines().chain(stderr.lines()).filter_map(tidy_message).collect();
        startup_messages.sort();
        startup_messages.dedup();
        // The rest is the environment, whose rows could pass for settings.
        let text = text.split("\nEnvironment\n").next().unwrap_or(text).to_owned();
        Ok(Self { program, startup_messages, text })
    }

    pub fn version(&self) -> &str {
        self.row("PHP Version").unwrap_or_default()
    }

    /// The value of a `name => value` row. `None` for "no value" too.
    pub fn row(&self, name: &str) -> Option<&str> {
        row_in(&self.text, name)
    }

    pub fn module_row(&self, module: &str, name: &str) -> Option<&str> {
        row_in(self.section(module)?, name)
    }

    pub fn has_module(&self, module: &str) -> bool {
        self.section(module).is_some()
    }

    /// The text from a module's heading on.
    fn section(&self, module: &str) -> Option<&str> {
        Some(self.text.split_once(&format!("\n\n{module}\n"))?.1)
    }
}

fn row_in<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let values = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(" => "))?;
    values.split(" => ").next().filter(|value| !matches!(*value, "" | "no value" | "(none)"))
}

fn tidy_message(line: &str) -> Option<String> {
    let message = line.rsplit("Warning: ").next()?.trim().trim_start_matches("PHP Startup: ");
    let message = message.trim_end_matches(" in Unknown on line 0");
    (!message.is_empty()).then(|| message.to_owned())
}

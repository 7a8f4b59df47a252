use std::{ffi::OsString, io::Write, process::ExitCode};

use crate::{
    doctor::{Finding, Verdict, examine},
    php::{Php, PhpInfo},
    terminal::{BAD, BOLD, CAUTION, GOOD, printable},
};

/// Check that a PHP can be profiled, and say how to fix what is wrong
#[derive(Debug, clap::Args)]
#[command(after_help = "Exits with 1 if something must be fixed.

Examples:
  xhprof doctor
  sudo -u www-data xhprof doctor --php /usr/sbin/php-fpm8.2
  xhprof doctor -- -c /srv/shop/php.ini")]
pub struct Args {
    /// The php or php-fpm program
    #[arg(long, default_value = "php", value_name = "PROGRAM")]
    php: OsString,
    /// Options for it, such as -c or -d
    #[arg(last = true)]
    php_options: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let findings = examine(&PhpInfo::ask(&Php { program: args.php, options: args.php_options })?);
    let mut out = anstream::stdout();
    for Finding { verdict, topic, text } in &findings {
        let (style, mark, fix) = match verdict {
            Verdict::Fine => (GOOD, "ok", None),
            Verdict::Doubtful { fix } => (CAUTION, "warn", Some(fix)),
            Verdict::Broken { fix } => (BAD, "FAIL", Some(fix)),
        };
        writeln!(out, "{style}{mark:<4}{style:#}  {BOLD}{topic:<10}{BOLD:#} {}", printable(text))?;
        if let Some(fix) = fix {
            writeln!(out, "{:17}Fix: {}", "", printable(fix))?;
        }
    }
    let is_broken = |finding: &Finding| matches!(finding.verdict, Verdict::Broken { .. });
    Ok(if findings.iter().any(is_broken) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

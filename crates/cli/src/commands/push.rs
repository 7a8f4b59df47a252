use std::{fs, num::NonZeroUsize, path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use xhprof_profile::quantity;

use crate::{
    push::{self, Sender, Spool, Stop, pyroscope::Pyroscope, viewer::Viewer},
    terminal,
};

/// Watch a folder and send its profiles to Grafana Pyroscope, or to `xhprof serve`
#[derive(Debug, clap::Args)]
#[command(after_help = "The password for --user comes from XHPROF_PASSWORD or --password-file.
The token for --viewer comes from XHPROF_VIEWER_TOKEN or --token-file.
With --once, the exit status is 1 if a profile was not sent.

Examples:
  xhprof push /var/lib/xhprof --pyroscope http://pyroscope:4040 --service shop
  xhprof push profiles --pyroscope https://profiles.example --service shop \\
      --label env=staging --user 123456 --password-file token.txt --once
  xhprof push /var/lib/xhprof --viewer http://profiles.internal:7447 --token-file token")]
pub struct Args {
    /// The folder to watch, with its subfolders
    folder: PathBuf,
    /// Seconds between rounds, or a time such as 1m
    #[arg(long, env = "XHPROF_INTERVAL", default_value = "15s", value_name = "TIME", value_parser = parse_interval)]
    interval: Duration,
    /// Send what is there, and exit
    #[arg(long)]
    once: bool,
    /// Remove each profile that the server has taken
    #[arg(long, env = "XHPROF_REMOVE", value_parser = clap::builder::BoolishValueParser::new())]
    remove: bool,
    #[command(flatten)]
    pyroscope: PyroscopeArgs,
    #[command(flatten)]
    viewer: ViewerArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Viewer")]
struct ViewerArgs {
    /// A viewer that gets each profile whole, such as http://profiles.internal:7447
    #[arg(long, env = "XHPROF_VIEWER_URL", value_name = "URL", hide_env_values = true)]
    viewer: Option<String>,
    /// A file that holds the viewer's token
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Pyroscope")]
struct PyroscopeArgs {
    /// The server, such as http://pyroscope:4040
    #[arg(long = "pyroscope", env = "XHPROF_PYROSCOPE_URL", hide_env_values = true)]
    url: Option<String>,
    /// The service_name label
    #[arg(long, env = "XHPROF_SERVICE", default_value = "php", value_name = "NAME")]
    service: String,
    /// Further labels for every series
    #[arg(long, env = "XHPROF_LABELS", value_name = "NAME=VALUE", value_delimiter = ',')]
    label: Vec<String>,
    /// The most series to keep active; the server allows 5,000 for all senders together
    #[arg(long, env = "XHPROF_MAX_SERIES", default_value = "1000", value_name = "COUNT")]
    max_series: NonZeroUsize,
    /// The X-Scope-OrgID header of a server with several tenants
    #[arg(long, env = "XHPROF_TENANT", value_name = "ID")]
    tenant: Option<String>,
    /// The user for Basic authentication
    #[arg(long, env = "XHPROF_USER", value_name = "NAME")]
    user: Option<String>,
    /// A file that holds the user's password
    #[arg(long, env = "XHPROF_PASSWORD_FILE", value_name = "FILE")]
    password_file: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut sender = choose_sender(&args)?;
    ensure!(args.folder.is_dir(), "{} is not a folder", args.folder.display());
    let stop = Stop::on_signals()?;
    let mut spool = Spool::open(&args.folder, sender.name(), args.remove, stop.clone())?;
    let interval = (!args.once).then_some(args.interval);
    if !args.once {
        terminal::status(format_args!("watching {}", args.folder.display()));
    }
    let is_complete = push::watch(&mut spool, sender.as_mut(), interval, &stop)?;
    Ok(if is_complete || !args.once { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn choose_sender(args: &Args) -> Result<Box<dyn Sender>> {
    match (given(args.pyroscope.url.clone()), given(args.viewer.viewer.clone())) {
        (Some(url), None) => Ok(Box::new(pyroscope(&url, &args.pyroscope)?)),
        (None, Some(url)) => Ok(Box::new(viewer(&url, &args.viewer)?)),
        (Some(_), Some(_)) => bail!("name either --pyroscope or --viewer; run one push for each"),
        (None, None) => {
            bail!("name the server with --pyroscope or XHPROF_PYROSCOPE_URL, or with --viewer")
        }
    }
}

/// A settings file leaves unused variables empty.
fn given(value: Option<String>) -> Option<String> {
    value.filter(|value| !value.is_empty())
}

fn viewer(url: &str, args: &ViewerArgs) -> Result<Viewer> {
    let token = match &args.token_file {
        Some(path) => Some(crate::viewer::read_token(path)?),
        None => given(std::env::var("XHPROF_VIEWER_TOKEN").ok()),
    };
    Viewer::new(url, &token.context("--viewer needs XHPROF_VIEWER_TOKEN or --token-file")?)
}

fn pyroscope(url: &str, args: &PyroscopeArgs) -> Result<Pyroscope> {
    let mut pyroscope = Pyroscope::new(url, &args.service, &args.label, args.max_series.get())?;
    if let Some(tenant) = given(args.tenant.clone()) {
        pyroscope.set_tenant(&tenant)?;
    }
    let password = match &args.password_file {
        Some(path) => {
            let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
            Some(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
        }
        None => std::env::var("XHPROF_PASSWORD").ok(),
    };
    match (given(args.user.clone()), given(password)) {
        (Some(user), Some(password)) => pyroscope.set_login(&user, &password)?,
        (Some(_), None) => bail!("--user needs a password in XHPROF_PASSWORD or --password-file"),
        (None, Some(_)) => bail!("there is a password, but no --user"),
        (None, None) => {}
    }
    Ok(pyroscope)
}

fn parse_interval(text: &str) -> Result<Duration> {
    let interval = quantity::duration(text, Some(Duration::from_secs(1)))?;
    ensure!(!interval.is_zero(), "it must be above zero");
    Ok(interval)
}

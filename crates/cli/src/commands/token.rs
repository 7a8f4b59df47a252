use std::{
    fs::{self, DirBuilder, OpenOptions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    process::ExitCode,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result, bail, ensure};
use xhprof_profile::{
    Flags, Mode, quantity,
    token::{Grant, SecretKey},
};

use crate::terminal;

/// A token cannot be recalled, except by changing the key.
const MAX_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

/// Sign a token that makes a server profile the requests which carry it
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  xhprof token --new-key      once; put the line that it prints in the servers' php.ini
  curl -i -H \"X-Xhprof-Token: $(xhprof token)\" https://shop.example/cart
  xhprof token --expires 8h   for the cookie xhprof_token in a browser")]
pub struct Args {
    /// The secret key [default: ~/.config/xhprof/trigger.key]
    #[arg(long, env = "XHPROF_KEY_FILE", value_name = "FILE")]
    key: Option<PathBuf>,
    /// Create the secret key, and print the INI line with its public key
    #[arg(long, conflicts_with = "public_key")]
    new_key: bool,
    /// Print that INI line again
    #[arg(long)]
    public_key: bool,
    /// How long the token works, up to 30d
    #[arg(long, default_value = "15m", value_name = "TIME", value_parser = |text: &str| quantity::duration(text, None))]
    expires: Duration,
    /// Sample stacks instead of timing every call
    #[arg(long, conflicts_with_all = ["memory", "no_builtins"])]
    sampled: bool,
    /// Measure CPU time too
    #[arg(long)]
    cpu: bool,
    /// Measure memory too
    #[arg(long)]
    memory: bool,
    /// Find what allocates memory, and what holds it
    #[arg(long)]
    heap: bool,
    /// Charge PHP's built-in functions to their callers
    #[arg(long)]
    no_builtins: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let path = args.key.clone().map_or_else(default_key_path, Ok)?;
    let key = if args.new_key { create_key(&path)? } else { read_key(&path)? };
    let line = if args.new_key || args.public_key {
        format!("xhprof.trigger_key={}", key.public_key())
    } else {
        sign(&key, &args)?
    };
    writeln!(io::stdout(), "{line}")?;
    Ok(ExitCode::SUCCESS)
}

fn sign(key: &SecretKey, args: &Args) -> Result<String> {
    ensure!(
        (Duration::from_secs(1)..=MAX_LIFE).contains(&args.expires),
        "--expires must be between 1s and 30d"
    );
    let expires = (SystemTime::now() + args.expires).duration_since(UNIX_EPOCH)?;
    let grant = Grant {
        mode: if args.sampled { Mode::Sampled } else { Mode::Hierarchical },
        flags: Flags {
            no_builtins: args.no_builtins,
            cpu: args.cpu,
            memory: args.memory,
            heap: args.heap,
        },
    };
    Ok(key.sign(grant, expires.as_secs()))
}

fn default_key_path() -> Result<PathBuf> {
    let config = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let config = config.filter(|path| path.is_absolute());
    let config = config.or_else(|| Some(std::env::home_dir()?.join(".config")));
    Ok(config
        .context("there is no home folder; name the key with --key")?
        .join("xhprof/trigger.key"))
}

fn read_key(path: &Path) -> Result<SecretKey> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            bail!("there is no key at {}; create one with: xhprof token --new-key", path.display())
        }
        text => {
            let parse = || anyhow::Ok(SecretKey::parse(&text?)?);
            parse().with_context(|| path.display().to_string())
        }
    }
}

fn create_key(path: &Path) -> Result<SecretKey> {
    ensure!(
        !path.exists(),
        "{} exists already; print its INI line with --public-key, or remove it first",
        path.display()
    );
    let key = SecretKey::generate()?;
    let write = || {
        if let Some(folder) = path.parent() {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        }
        let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?;
        writeln!(file, "{}", key.reveal()).and_then(|()| file.sync_all()).inspect_err(|_| {
            let _ = fs::remove_file(path);
        })
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    terminal::status(format_args!(
        "Wrote the secret key to {}. Servers need only this line:",
        path.display()
    ));
    Ok(key)
}

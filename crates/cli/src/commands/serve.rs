use std::{
    io::{self, Write},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, bail, ensure};
use xhprof_profile::store;

use crate::{
    catalog::Catalog,
    source::SourceFolder,
    terminal,
    viewer::{self, Guard},
};

const PORTS_TRIED: usize = 100;

/// Browse a folder of profiles: flame graphs, queries, routes and comparisons
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  xhprof serve --open
  xhprof serve /var/lib/xhprof
  xhprof serve profiles --listen 0.0.0.0 --allow-host profiles.internal --token-file token")]
pub struct Args {
    /// The profiles, read recursively [default: where the extension saves by default]
    folder: Option<PathBuf>,
    /// If it is busy the next free one is taken, unless the token is fixed
    #[arg(short, long, default_value_t = 7447)]
    port: u16,
    /// The address to listen on; any but loopback opens the viewer to other machines
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    listen: IpAddr,
    /// A host name under which the viewer is reached, besides localhost and IP addresses
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// A file that holds a fixed token, in place of a new random one
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Show the source of PHP files and templates below this folder
    #[arg(long, value_name = "FOLDER")]
    source: Option<PathBuf>,
    /// Open the viewer in the browser
    #[arg(long)]
    open: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let folder = match &args.folder {
        Some(folder) => folder.clone(),
        None => store::output_dir(Path::new(""))?,
    };
    ensure!(
        !folder.is_file(),
        "{} is a file; name its folder, or make a page of it with `xhprof export FILE -o run.html`",
        folder.display()
    );
    let catalog = Catalog::open(&folder)?;
    let token = match &args.token_file {
        Some(path) => viewer::read_token(path)?,
        None => crate::page::secret()?,
    };
    let source = args.source.as_deref().map(SourceFolder::new).transpose()?;
    let listener = bind(&args)?;
    let address = reachable(listener.local_addr()?);

    terminal::status(format_args!("Serving {}. Press Ctrl-C to stop.", catalog.folder.display()));
    if !args.listen.is_loopback() {
        terminal::warning("other machines can connect, over plain HTTP; keep the network private");
    }
    let url = format!("http://{address}/?token={token}");
    // A service's output goes to its log, which is no place for a lasting secret.
    match &args.token_file {
        Some(_) => writeln!(io::stdout(), "http://{address}/?token=YOUR-TOKEN")?,
        None => writeln!(io::stdout(), "{url}")?,
    }
    if args.open {
        viewer::open_in_browser(url.as_ref());
    }
    viewer::serve(listener, catalog, source, Guard::new(token, args.allow_host))?;
    Ok(ExitCode::SUCCESS)
}

fn bind(args: &Args) -> anyhow::Result<TcpListener> {
    // The clients that know a fixed token also know a fixed port.
    let tries = if args.token_file.is_some() { 1 } else { PORTS_TRIED };
    for port in (args.port..=u16::MAX).take(tries) {
        let address = SocketAddr::new(args.listen, port);
        match TcpListener::bind(address) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => {}
            result => return result.with_context(|| format!("cannot listen on {address}")),
        }
    }
    bail!("port {} is busy; choose another with --port", args.port)
}

fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    address
}

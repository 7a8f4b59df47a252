//! Times the work that this crate does for a PHP request: sanitising, saving and checking a token.

use std::{hint::black_box, time::Instant};

use xhprof_profile::{
    Cost, Dialect, Function, Functions, Kind, Metric, Mode, NodeId, Profile, Run, TreeBuilder,
    sanitize, store,
    token::{Grant, SecretKey},
};

fn measure(title: &str, times: usize, mut work: impl FnMut(usize)) {
    let mut milliseconds: Vec<f64> = (0..times)
        .map(|turn| {
            let start = Instant::now();
            work(turn);
            start.elapsed().as_secs_f64() * 1e3
        })
        .collect();
    milliseconds.sort_by(f64::total_cmp);
    let mean = milliseconds.iter().sum::<f64>() / times as f64;
    let (median, worst) = (milliseconds[times / 2], milliseconds[times - 1]);
    println!("| {title} | {median:.3} ms | {mean:.3} ms | {worst:.3} ms |");
}

fn profile_of(paths: usize) -> Profile {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut functions, mut tree) = (Functions::default(), TreeBuilder::default());
    while tree.nodes().len() < paths {
        let number = random.u32(..=paths as u32 / 10);
        let function = functions.intern(Function {
            file: Some(format!("/srv/shop/src/Service/Part{}.php", number / 8).into()),
            line: number % 500,
            ..Function::new(Kind::User, format!("App\\Service\\Part{}::step{number}", number / 8))
        });
        let node = tree.child(NodeId(random.u32(..tree.nodes().len() as u32)), function);
        let (calls, wall) = (random.i64(1..100), random.i64(1..1_000_000));
        tree.charge(node, Cost::of(Metric::Calls, calls).with(Metric::Wall, wall));
    }
    Profile {
        mode: Mode::Hierarchical,
        metrics: [Metric::Calls, Metric::Wall].into_iter().collect(),
        run: Run::default(),
        functions,
        nodes: tree.into_nodes(),
        folded_edges: Vec::new(),
        lines: Vec::new(),
        heap: None,
        io: Default::default(),
        samples: None,
        timeline: None,
        last_seen: None,
        capture: Default::default(),
    }
}

fn main() {
    println!("| Work | Median | Mean | Worst |\n|---|--:|--:|--:|");
    let rows: Vec<_> =
        (0..20_000).map(|n| format!("({n}, 'user{n}@example.test', 'O\\'Hara', 9.5)")).collect();
    let insert = format!("INSERT INTO users VALUES {}", rows.join(", "));
    measure(&format!("The shape of an insert of {} kB", insert.len() / 1000), 21, |_| {
        black_box(sanitize::sql(insert.as_bytes(), Dialect::MySql));
    });
    let queries: Vec<_> = (0..100_000)
        .map(|n| {
            format!("SELECT id, name FROM users WHERE id = {n} AND mail = 'u{n}@example.test'")
        })
        .collect();
    measure("The shapes of 100,000 small queries", 11, |_| {
        for query in &queries {
            black_box(sanitize::sql(query.as_bytes(), Dialect::MySql));
        }
    });

    let folder = tempfile::tempdir().unwrap();
    let large = profile_of(20_000);
    measure("Saving 20,000 call paths", 101, |turn| {
        store::save(&large, &folder.path().join(turn.to_string())).unwrap();
    });
    let mut small = profile_of(20);
    for title in
        ["Saving 20 call paths, until auto/ has 100,000 files", "The same, each evicting one"]
    {
        measure(title, 100_000, |_| {
            small.run.started_us += 1;
            store::save_auto(&small, folder.path(), 100_000 * 4096).unwrap();
        });
    }

    let secret = SecretKey::generate().unwrap();
    let (key, token) = (
        secret.public_key(),
        secret.sign(Grant { mode: Mode::Sampled, flags: Default::default() }, 1),
    );
    measure("Checking a token", 1001, |_| assert!(key.verify(token.as_bytes(), 0).is_some()));
}

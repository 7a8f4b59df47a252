use std::{
    fs::{self, File, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use proptest::{prelude::*, test_runner::RngSeed};
use tempfile::tempdir;
use xhprof_profile::{
    Functions, Metric, Mode, Node, Profile, Run, file,
    store::{evicted_count, file_name, is_file_name, new_run_id, save, save_auto},
};

const BLOCK: u64 = 4096;

/// A profile whose file takes so many blocks.
fn profile(started_us: u64, blocks: u64) -> Profile {
    let script = Some("x".repeat(((blocks - 1) * BLOCK) as usize).into());
    Profile {
        mode: Mode::Sampled,
        metrics: [Metric::Wall].into_iter().collect(),
        run: Run { id: new_run_id(), started_us, script, ..Run::default() },
        functions: Functions::default(),
        nodes: vec![Node::default()],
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

fn profiles_in(output_dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(output_dir.join("auto")).unwrap().map(|item| item.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| !path.ends_with(".ledger")).collect();
    paths.sort();
    paths
}

#[test]
fn names_sort_by_time_and_stay_in_their_folder() {
    let name =
        |started_us, id: &str| file_name(&Run { id: id.into(), started_us, ..Run::default() });
    let id = "0123456789abcdef";
    assert_eq!(name(86_400_000_001, id), format!("19700102T000000.000001Z-{id}.xhprof.json"));
    assert!(name(9, id) < name(10, id));
    assert!(is_file_name(name(u64::MAX, "../../é").as_bytes()));
    assert_ne!(new_run_id(), new_run_id());
}

#[test]
fn saving_replaces_a_file_whole() {
    let temp = tempdir().unwrap();
    let path = temp.path().join("a.xhprof.json");
    for profile in [profile(1, 3), profile(2, 1)] {
        save(&profile, &path).unwrap();
        assert_eq!(file::read(&fs::read(&path).unwrap()).unwrap(), profile);
        assert_eq!(fs::metadata(&path).unwrap().mode() & 0o7777, 0o640);
        assert_eq!(fs::read_dir(temp.path()).unwrap().count(), 1);
    }
}

#[test]
fn a_failure_names_the_path_and_the_cause() {
    let temp = tempdir().unwrap();
    let missing = temp.path().join("missing");
    let message = save(&profile(1, 1), &missing.join("a")).unwrap_err().to_string();
    assert!(message.starts_with(&format!("cannot write {}/a: No such file", missing.display())));
    assert!(save_auto(&profile(1, 1), &missing, 0).is_err());
    assert!(save(&profile(1, 1), temp.path()).unwrap_err().to_string().contains("a folder"));
    assert_eq!(fs::read_dir(temp.path()).unwrap().count(), 0);
}

#[test]
fn auto_inherits_the_mode_of_its_parent() {
    let temp = tempdir().unwrap();
    fs::set_permissions(temp.path(), Permissions::from_mode(0o2770)).unwrap();
    save_auto(&profile(1, 1), temp.path(), 0).unwrap();
    assert_eq!(fs::metadata(temp.path().join("auto")).unwrap().mode() & 0o7777, 0o2770);
}

#[test]
fn the_cap_takes_in_earlier_profiles_and_spares_other_files() {
    let temp = tempdir().unwrap();
    let uncapped: Vec<_> =
        (0..5).map(|time| save_auto(&profile(time, 1), temp.path(), 0).unwrap()).collect();
    let (mine, outside) = (temp.path().join("auto/mine.xhprof.json"), profile(0, 1));
    let outside_path = temp.path().join(file_name(&outside.run));
    save(&outside, &mine).unwrap();
    save(&outside, &outside_path).unwrap();
    let newest = save_auto(&profile(9, 1), temp.path(), 2 * BLOCK).unwrap();
    assert_eq!(profiles_in(temp.path()), [uncapped[4].clone(), newest, mine]);
    assert!(outside_path.exists());
    assert_eq!(evicted_count(&temp.path().join("auto")).unwrap(), 4);

    let error = save_auto(&profile(10, 3), temp.path(), 2 * BLOCK).unwrap_err();
    assert!(error.to_string().contains("exceed xhprof.auto_max_size"));
    assert_eq!(profiles_in(temp.path()).len(), 3);
}

#[test]
fn many_workers_keep_one_cap() {
    let temp = tempdir().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                for time in 0..200 {
                    // A busy machine can stall the holder of the lock.
                    while let Err(error) = save_auto(&profile(time, 1), temp.path(), 50 * BLOCK) {
                        assert_eq!(error.cause.kind(), std::io::ErrorKind::TimedOut);
                    }
                }
            });
        }
    });
    let kept = profiles_in(temp.path()).len() as u64;
    assert!((1..=50).contains(&kept), "{kept}");
    assert_eq!(evicted_count(&temp.path().join("auto")).unwrap(), 1600 - kept);
}

#[test]
fn a_stopped_worker_does_not_hold_the_others() {
    let temp = tempdir().unwrap();
    save_auto(&profile(1, 1), temp.path(), BLOCK).unwrap();
    let ledger = File::open(temp.path().join("auto/.ledger")).unwrap();
    rustix::fs::flock(&ledger, rustix::fs::FlockOperation::LockExclusive).unwrap();
    let error = save_auto(&profile(2, 1), temp.path(), BLOCK).unwrap_err();
    assert!(error.to_string().ends_with("another process holds .ledger"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_newest_profiles_that_fit_remain(
        sizes in prop::collection::vec(1..4u64, 1..400),
        cap in 3..60u64,
        damage in prop::collection::vec(any::<u8>(), 0..200),
        damaged_at in 0..400usize,
    ) {
        let temp = tempdir().unwrap();
        let mut saved = Vec::new();
        for (time, &blocks) in sizes.iter().enumerate() {
            saved.push(save_auto(&profile(time as u64, blocks), temp.path(), cap * BLOCK).unwrap());
            if time == damaged_at {
                fs::write(temp.path().join("auto/.ledger"), &damage).unwrap();
            }
        }
        let first = (0..).find(|&first| sizes[first..].iter().sum::<u64>() <= cap).unwrap();
        prop_assert_eq!(profiles_in(temp.path()), &saved[first..]);
    }
}

#[test]
fn only_the_checkpoint_of_a_process_that_is_gone_is_adopted() {
    use xhprof_profile::store::checkpoint;
    let temp = tempfile::tempdir().unwrap();
    let mut profile =
        xhprof_profile::file::read(include_bytes!("version-2/sampled.xhprof.json")).unwrap();
    let [(running, _held), (killed, lock), (finished, last_lock)] = [1, 2, 3].map(|start| {
        profile.run.started_us = start;
        let (path, lock) = checkpoint::begin(&profile.run, temp.path()).unwrap();
        checkpoint::write(&profile, &path, 0).unwrap();
        (path, lock)
    });
    save_auto(&profile, temp.path(), 0).unwrap();
    drop((lock, last_lock));
    let paths = [&running, &killed, &finished];
    assert_eq!(paths.map(|path| checkpoint::is_orphan(path)), [false, true, false]);

    checkpoint::adopt_orphans(temp.path(), 1 << 20);
    assert_eq!(paths.map(|path| path.exists()), [true, false, false]);
    assert_eq!(
        paths.map(|path| checkpoint::final_path(path).unwrap().exists()),
        [false, true, true]
    );
}

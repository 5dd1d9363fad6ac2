//! Writes that fail, and runs that are killed. Each claim holds whenever the kill comes.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use crate::{RATE_MODEL, Scratch};

const SAMPLED: &str = "model m.toml --method nuts --format json";
const SHARD: &str = "coverage m.toml --true rate=2 --experiments 60 --shard 1/2";

/// Runs `line` as a shell would, with files limited to so many blocks of 512 bytes.
fn limited(scratch: &Scratch, blocks: &str, line: &str) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!(r#"ulimit -f {blocks}; exec "$0" {line}"#));
    command.arg(env!("CARGO_BIN_EXE_bayes")).current_dir(scratch.path("."));
    command
}

#[track_caller]
fn assert_refused(output: &Output, words: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(output.stdout.is_empty() && message.contains(words), "{message}");
}

/// Every file under `folder`, with its bytes.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match fs::read(&path) {
        Ok(bytes) => [(path, bytes)].into(),
        Err(_) => contents(&path),
    };
    paths.flat_map(read).collect()
}

#[test]
fn a_write_that_fails_leaves_every_stored_file_as_it_was() {
    let scratch = Scratch::with(&[("m.toml", RATE_MODEL)]);
    for (line, name) in [
        ("rate --count 3 --report r.html", "r.html"),
        ("rate --count 3 --check --plots plots", ".svg"),
        ("rate --count 3 --draws draws", "chain_1.csv"),
        (&format!("{SHARD} --output shard.json"), "shard.json"),
    ] {
        scratch.run(line, 0);
        let stored = contents(&scratch.path("."));
        let output = limited(&scratch, "1", &format!("{line} --seed 2")).output().unwrap();
        assert_refused(&output, name);
        assert!(contents(&scratch.path(".")) == stored, "{line}");
    }
}

#[test]
fn no_chain_is_replaced_unless_all_can_be() {
    let scratch = Scratch::with(&[]);
    scratch.run("rate --count 3 --draws d", 0);
    fs::remove_file(scratch.path("d/chain_4.csv")).unwrap();
    fs::create_dir(scratch.path("d/chain_4.csv")).unwrap();
    let stored = contents(&scratch.path("d"));
    scratch.refuses("rate --count 30 --draws d", 2, "chain_4.csv");
    assert!(contents(&scratch.path("d")) == stored);
}

#[test]
fn a_place_that_cannot_be_written_is_refused_before_the_work() {
    let scratch = Scratch::with(&[("m.toml", RATE_MODEL), ("file", "")]);
    // The work itself would be refused in other words.
    for option in ["--report file/r.html", "--plots file", "--draws file"] {
        scratch.refuses(&format!("rate --count -1 {option}"), 2, "file/");
    }
    scratch.refuses("coverage m.toml --true rate=-1 --shard 1/2 --output file/s", 2, "file/s");
}

#[test]
fn a_full_standard_output_is_an_error() {
    let scratch = Scratch::with(&[]);
    let output = limited(&scratch, "0", "rate --count 3 > out.txt").output().unwrap();
    assert_refused(&output, "standard output");
}

#[test]
fn a_checkpoint_that_outgrows_its_room_stays_whole_and_resumes() {
    let scratch = Scratch::with(&[("m.toml", RATE_MODEL)]);
    let (whole, line) = (scratch.text(SAMPLED), format!("{SAMPLED} --checkpoint run.json"));
    for blocks in ["8", "200", "600"] {
        // Saves are spaced by the clock, so a quick run may end without another.
        let output = limited(&scratch, blocks, &line).output().unwrap();
        if !output.status.success() {
            assert_refused(&output, "run.json");
        }
        assert_eq!(contents(&scratch.path(".")).len(), 2);
        assert_eq!(scratch.text(&line), whole);
        fs::remove_file(scratch.path("run.json")).unwrap();
    }
}

/// Kills a run once the folder has been seen to change so many times, if it lasts that long.
fn kill_after(scratch: &Scratch, changes: usize, line: &str) {
    let sizes = || -> Vec<_> {
        let entries = scratch.path(".").read_dir().unwrap().flatten();
        entries.map(|entry| (entry.file_name(), entry.metadata().map(|it| it.len()).ok())).collect()
    };
    let (mut seen, mut last) = (0, sizes());
    let mut child = limited(scratch, "unlimited", line).stdout(Stdio::null()).spawn().unwrap();
    while seen < changes && child.try_wait().unwrap().is_none() {
        let now = sizes();
        seen += usize::from(now != last);
        last = now;
    }
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_run_killed_again_and_again_resumes_to_the_same_result() {
    let scratch = Scratch::with(&[("m.toml", RATE_MODEL)]);
    let line = format!("{SAMPLED} --ess 20000");
    (1..=6).for_each(|changes| {
        kill_after(&scratch, changes, &format!("{line} --checkpoint run.json"))
    });
    assert_eq!(scratch.text(&format!("{line} --checkpoint run.json")), scratch.text(&line));
}

#[test]
fn a_shard_killed_as_it_is_written_is_the_old_one_or_the_new() {
    let scratch = Scratch::with(&[("m.toml", RATE_MODEL)]);
    let [old, new] = [1, 2].map(|seed| scratch.text(&format!("{SHARD} --seed {seed}")));
    for changes in 1..=4 {
        fs::write(scratch.path("shard.json"), &old).unwrap();
        kill_after(&scratch, changes, &format!("{SHARD} --seed 2 --output shard.json"));
        let stored = fs::read_to_string(scratch.path("shard.json")).unwrap();
        assert!(stored == old || stored == new);
    }
}

#[test]
fn a_kill_never_leaves_the_chains_of_two_runs() {
    let (scratch, line) = (Scratch::with(&[]), "rate --count 3 --draws .");
    let chains =
        || (1..=4).filter_map(|id| fs::read(scratch.path(&format!("chain_{id}.csv"))).ok());
    scratch.run(&format!("{line} --seed 2"), 0);
    let new: Vec<_> = chains().collect();
    for changes in 1..=20 {
        scratch.run(line, 0);
        let old: Vec<_> = chains().collect();
        kill_after(&scratch, changes, &format!("{line} --seed 2"));
        assert!([&old, &new].iter().any(|run| chains().all(|chain| run.contains(&chain))));
    }
}

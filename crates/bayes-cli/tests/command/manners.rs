//! How the command behaves among pipes, terminals and files.

use std::{
    fs,
    process::{Command, Stdio},
};

use crate::Scratch;

#[test]
fn a_table_can_come_from_standard_input() {
    let output =
        Scratch::with(&[]).command("rate - --format csv").write_stdin("count\n4\n").unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("rate,4.5,"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let scratch = Scratch::with(&[("runs.csv", &format!("count\n{}", "5\n".repeat(2000)))]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_bayes"));
    command.arg("rate").arg(scratch.path("runs.csv")).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn colour_comes_only_when_wanted_and_never_from_a_label() {
    let scratch = Scratch::with(&[("runs.csv", "run,count\n\x1b[31mred,4\nb,5\n")]);
    let coloured = |variables: &[(&str, &str)]| {
        let output =
            scratch.command("rate runs.csv").env_clear().envs(variables.iter().copied()).unwrap();
        output.stdout.contains(&0x1b)
    };
    assert!(!coloured(&[]));
    assert!(coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn no_output_replaces_an_input() {
    let table = "count\n4\n";
    let scratch = Scratch::with(&[("runs.html", table), ("runs.csv", table)]);
    fs::hard_link(scratch.path("runs.csv"), scratch.path("link.html")).unwrap();
    scratch.refuses("rate runs.html --report ./runs.html", 2, "is an input");
    scratch.refuses("rate runs.csv --report link.html", 2, "is an input");
    scratch.refuses("rate --count 4 --report runs.csv", 2, ".html");
    for name in ["runs.html", "runs.csv"] {
        assert_eq!(fs::read_to_string(scratch.path(name)).unwrap(), table);
    }
}

#[test]
fn a_failed_run_leaves_the_old_report_and_no_other_file() {
    let scratch = Scratch::with(&[("old.html", "old")]);
    fs::create_dir(scratch.path("folder.html")).unwrap();
    scratch.refuses("rate --count -1 --report old.html", 2, "count");
    scratch.refuses("rate --count 1 --report folder.html", 2, "folder.html");
    assert_eq!(fs::read_to_string(scratch.path("old.html")).unwrap(), "old");
    assert_eq!(fs::read_dir(scratch.path(".")).unwrap().count(), 2);
}

#[test]
fn completions_know_the_commands_and_their_options() {
    let script = Scratch::with(&[]).text("completions bash");
    assert!(script.contains("efficiency") && script.contains("--passed-squares"));
}

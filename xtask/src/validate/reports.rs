//! Opens a report of each kind in Chromium, and has the browser measure what it drew.

use std::{fmt::Write, fs, path::Path, process::Command};

use serde_json::Value;

use super::Checks;
use crate::{Outcome, workspace};

/// A label that would run as a script if it were not kept as text.
const MARKUP: &str = "<img src=x onerror=document.title='ran'>";

/// Each kind of report: its name, its arguments, and the fewest plots that it must have.
const KINDS: &[(&str, &str, u64)] = &[
    ("one quantity", "rate --count 3 --background 1.2 --predict --check", 6),
    ("several priors", "efficiency --passed 3 --total 7 --prior reference --prior flat", 1),
    ("by row", "efficiency bins.csv", 1),
    ("narrow", "fit normal rows.csv --column narrow --draws draws", 3),
    ("tiny", "fit normal rows.csv --column tiny", 3),
    ("chains", "diagnose draws/chain_1.csv draws/chain_2.csv", 5),
    ("groups", "groups rows.csv --value y --group label", 4),
    ("regression", "regress rows.csv --y y --x x", 4),
    ("spectrum", "unfold bins.csv --counts total --response response.csv", 5),
    ("sky", "anisotropy rows.csv --longitude lon --latitude lat --exposure uniform", 5),
    ("model", "model rate.toml", 1),
    ("prior", "prior rate.toml", 1),
    ("coverage", "coverage rate.toml --true rate=0.123456 --size 900 --experiments 20", 1),
    ("evidence", "evidence narrow.toml wide.toml", 1),
    ("roc", "roc --signal normal(2.8,0.3) --background normal(3.7,0.4)", 1),
];

/// Runs in the page, presses each button, and leaves its findings in the document.
const PROBE: &str = include_str!("reports.js");

pub fn run(checks: &mut Checks) -> Outcome {
    let browser = ["chromium", "chromium-browser", "google-chrome"]
        .into_iter()
        .find(|name| Command::new(name).arg("--version").output().is_ok())
        .ok_or("this suite needs Chromium: apt-get install chromium")?;
    let (bayes, scratch) = (workspace::build_bayes()?, tempfile::tempdir()?);
    let folder = scratch.path();
    write_data(folder)?;
    for &(kind, arguments, least) in KINDS {
        let mut command = Command::new(&bayes);
        command.current_dir(folder).args(arguments.split(' ')).args(["--report", "report.html"]);
        let output = command.output()?;
        if !output.status.success() {
            return Err(
                format!("bayes {arguments}: {}", String::from_utf8_lossy(&output.stderr)).into()
            );
        }
        let found = probe(browser, folder)?;
        let plots = found["plots"].as_u64().unwrap_or(0);
        checks.holds(&format!("{kind}: at least {least} plots, got {plots}"), plots >= least);
        checks
            .holds(&format!("{kind}: each plot saves as well-formed SVG"), found["saved"] == plots);
        for (key, claim) in [
            ("outside", "all text lies inside its plot"),
            ("overlapping", "no text covers other text"),
            ("repeated", "neighbouring ticks differ"),
            ("scrolling", "no table scrolls sideways"),
            ("broken", "no path holds NaN"),
            ("foreign", "nothing is loaded, and labels stay text"),
        ] {
            let faults = found[key].as_array().ok_or("the probe did not finish")?;
            let example =
                faults.first().map_or(String::new(), |fault| format!(", but see {fault}"));
            checks.holds(&format!("{kind}: {claim}{example}"), faults.is_empty());
        }
    }
    Ok(())
}

fn write_data(folder: &Path) -> Outcome {
    let mut rows = String::from("label,x,y,narrow,tiny,lon,lat\n");
    for index in 0..60 {
        let (x, noise) = (f64::from(index), (f64::from(index * index) * 0.7).sin());
        let label =
            ["north", "south", MARKUP, "a rather long name for the west"][index as usize % 4];
        let y = 0.1 * x + f64::from(index % 4) + noise;
        let (narrow, tiny) = (1.000_002_1 + 4e-6 * noise, 3e-9 + 1e-9 * noise);
        writeln!(
            rows,
            "{label},{x},{y},{narrow},{tiny:e},{},{}",
            (x * 137.5) % 360.0,
            70.0 * noise
        )?;
    }
    fs::write(folder.join("rows.csv"), rows)?;
    let model = "parameters.rate.min = 0\nobservations.n = 'poisson(rate)'\ndata.n = [3, 5]";
    fs::write(folder.join("rate.toml"), model)?;
    for (name, prior) in [("narrow.toml", "gamma(40, 10)"), ("wide.toml", "gamma(1, 0.1)")] {
        fs::write(folder.join(name), format!("parameters.rate.prior = '{prior}'\n{model}"))?;
    }
    fs::write(
        folder.join("bins.csv"),
        format!("bin,passed,total\nlow,3,400\n{MARKUP},80,150\nhigh,40,40\n"),
    )?;
    Ok(fs::write(folder.join("response.csv"), "0.7,0.1,0\n0.1,0.7,0.1\n0,0.1,0.7\n")?)
}

fn probe(browser: &str, folder: &Path) -> Outcome<Value> {
    let (report, page) =
        (fs::read_to_string(folder.join("report.html"))?, folder.join("probed.html"));
    fs::write(
        &page,
        report.replace("</body>", &format!("<script id=probe>{PROBE}</script></body>")),
    )?;
    // A browser that finds its profile still held by the last one exits with no output.
    let profile = tempfile::tempdir_in(folder)?;
    // Chromium's sandbox cannot start as root, as in most containers; the page is our own.
    let output = Command::new(browser)
        .args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"])
        .args(["--disable-dev-shm-usage", "--window-size=1000,900", "--dump-dom"])
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(page)
        .output()?;
    let document = String::from_utf8(output.stdout)?;
    let findings =
        document.rsplit_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    let silent = || {
        let said = String::from_utf8_lossy(&output.stderr);
        format!("the page's script did not run; the browser's {}: {said}", output.status)
    };
    Ok(serde_json::from_str(findings.ok_or_else(silent)?.0)?)
}

//! The job-array script, on a private one-node Slurm that listens on loopback only.

use std::{
    fs,
    net::TcpListener,
    path::Path,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use super::Checks;
use crate::{Outcome, workspace};

const SHARDS: usize = 3;
const STUDY: [&str; 7] =
    ["model.toml", "--true", "rate=2.5", "--size", "3", "--experiments", "300"];
const MODEL: &str = "[parameters]\nrate = { min = 0 }\n[observations]\nt = \"exponential(rate)\"\n";
/// Seconds to wait for the node, and for the jobs.
const PATIENCE: u64 = 120;

/// Ends with the suite, however that ends.
struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        // A plain kill would leave slurmctld's helper behind.
        let _ =
            Command::new("kill").arg(self.0.id().to_string()).status().and_then(|_| self.0.wait());
    }
}

pub fn run(checks: &mut Checks) -> Outcome {
    let bayes = workspace::build_bayes()?;
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    fs::write(folder.join("model.toml"), MODEL)?;
    fs::write(folder.join("slurm.conf"), configuration(folder)?)?;
    let command = |program: &str| {
        let mut command = Command::new(program);
        command
            .current_dir(folder)
            .env("SLURM_CONF", folder.join("slurm.conf"))
            .env("BAYES", &bayes);
        command
    };
    let start = |program: &str, arguments: &[&str]| {
        let child =
            command(program).args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        child.map(Daemon).map_err(|error| {
            format!(
                "cannot start {program} ({error}); apt-get install slurmctld slurmd slurm-client"
            )
        })
    };
    let _daemons = [start("slurmctld", &["-D"])?, start("slurmd", &["-D", "-N", "node"])?];
    let is_idle = |_| {
        sleep(Duration::from_secs(1));
        command("sinfo")
            .args(["--noheader", "--format=%T"])
            .output()
            .is_ok_and(|state| state.stdout == b"idle\n")
    };
    if !(0..PATIENCE).any(is_idle) {
        return Err("the node did not come up".into());
    }

    let mut submit = command("timeout");
    submit.args([
        &PATIENCE.to_string(),
        "sbatch",
        "--quiet",
        "--wait",
        &format!("--array=1-{SHARDS}"),
    ]);
    workspace::run(
        submit
            .arg(workspace::root().join("examples/cluster/coverage.sbatch"))
            .arg(SHARDS.to_string())
            .args(STUDY),
    )?;

    let coverage = |arguments: &[&str]| {
        Command::new(&bayes)
            .current_dir(folder)
            .arg("coverage")
            .args(arguments)
            .args(["--format", "json"])
            .output()
    };
    let shards: Vec<String> =
        (1..=SHARDS).map(|number| format!("shards/{number}-of-{SHARDS}.json")).collect();
    let merge: Vec<&str> =
        ["--merge"].into_iter().chain(shards.iter().map(String::as_str)).collect();
    let (whole, merged, short) =
        (coverage(&STUDY)?, coverage(&merge)?, coverage(&merge[..SHARDS])?);
    checks.holds(
        "the shards of a job array merge to the bytes of one run",
        whole.status.success() && merged.stdout == whole.stdout,
    );
    checks.holds(
        "a missing shard is named",
        String::from_utf8_lossy(&short.stderr).contains(&format!("missing: {SHARDS}/{SHARDS}")),
    );
    Ok(())
}

fn configuration(folder: &Path) -> Outcome<String> {
    let ask = |program: &str, option: &str| {
        Ok::<_, std::io::Error>(
            String::from_utf8_lossy(&Command::new(program).arg(option).output()?.stdout)
                .trim()
                .to_owned(),
        )
    };
    let (host, user, folder) = (ask("hostname", "-s")?, ask("id", "-un")?, folder.display());
    let listeners = [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
    let (control_port, node_port) =
        (listeners[0].local_addr()?.port(), listeners[1].local_addr()?.port());
    Ok(format!(
        "ClusterName=validate
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={control_port}
SlurmdPort={node_port}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName=node NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=1
PartitionName=main Nodes=node Default=YES State=UP
"
    ))
}

//! How time and memory grow with threads, rows and dimensions.

use bayes_mcmc::{Sampler, target};
use benches::{Outcome, Table, alternate};

use crate::{input::Input, job::Job};

const CHAINS: usize = 4;
const DRAWS: usize = 1000;

/// Only a library call.
pub const JOBS: &[Job] = &[Job {
    name: "sampler",
    sizes: [2, 400, 4000],
    unit: "dimensions",
    input: |size| Input::default().sized(size),
    arguments: "",
    call: |input| {
        let normal = |x: &[f64], gradient: &mut [f64]| {
            gradient.iter_mut().zip(x).for_each(|(slope, x)| *slope = -x);
            -0.5 * bayes_core::simd::dot(x, x)
        };
        let sampler = Sampler::new(target::with_gradient(input.size, normal));
        Ok(sampler.chains(CHAINS).sample(DRAWS).map(drop)?)
    },
}];

pub fn compare(table: &Table, jobs: &[Job]) -> Outcome {
    let named = |name: &str| jobs.iter().find(|job| job.name == name).ok_or("no such job");
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();

    for (name, size) in [("onoff", 40_000), ("coverage", 4000)] {
        let job = named(name)?;
        job.call_apart(size, folder)?;
        let on = |threads| Ok(job.command(size, folder, &["--threads", threads])?.seconds);
        let times = alternate(3, |_| on("2"), |_| on("1"))?;
        table.row(&format!("{name} on two threads"), "one thread", times, 1.8);
    }

    for name in ["fit normal", "fit gamma", "compare", "correlation", "regress"] {
        let job = named(name)?;
        let bytes = |rows| -> Outcome<f64> {
            job.call_apart(rows, folder)?;
            Ok(job.command(rows, folder, &[])?.bytes)
        };
        let peaks = [bytes(10_000_000)?, bytes(1_000_000)?];
        table.memory(&format!("{name}, 1e7 rows"), "1e6 rows", peaks, 0.8);
    }

    let sampler = named("sampler")?;
    let [least, sizes @ ..] = sampler.sizes;
    let floor = sampler.call_apart(least, folder)?.0.bytes;
    for size in sizes {
        let bytes =
            [sampler.call_apart(size, folder)?.0.bytes - floor, (8 * CHAINS * DRAWS * size) as f64];
        table.memory(&format!("sampler, {size} dimensions"), "its draws", bytes, 0.5);
    }
    Ok(())
}

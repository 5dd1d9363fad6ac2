//! Writing chains as CmdStan does.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
};

use bayes_core::files::{Staged, commit_together};
use rayon::prelude::*;
use serde_json::json;

use super::{NAMES_COMMENT, names};
use crate::{Draws, Error, kernel::MAX_DEPTH};

const FIRST_LINE: &str = "# model = bayes";

/// Readers look for the times. Zeros keep the files of one seed identical.
const TIMES: &str = "# \n#  Elapsed Time: 0 seconds (Warm-up)\n#                0 seconds (Sampling)\n\
                     #                0 seconds (Total)\n# \n";

/// A column's position in the rows, and its heading. `lp__` is written even if there is none.
type Column = (Option<usize>, String);

impl Draws {
    /// Writes `STEM_1.csv`, `STEM_2.csv`, … as Stan CSV into `folder`, which is made if need be, and
    /// returns their paths. Beside each goes the `STEM_N_config.json` that CmdStanPy 2 needs.
    ///
    /// Digits round-trip. Whole arrays are written as `th.1`, and other names are made plain, as
    /// `mean_A` for `mean[A]`; [`read_stan_csv`](Self::read_stan_csv) restores them. No file is
    /// replaced until all are written. Chains left over from an earlier call with more of them are
    /// removed, so that two runs are never read as one.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if a file cannot be written.
    pub fn write_stan_csv(
        &self,
        folder: impl AsRef<Path>,
        stem: &str,
    ) -> Result<Vec<PathBuf>, Error> {
        let folder = folder.as_ref();
        let paths = |id: usize| {
            [".csv", "_config.json"].map(|end| folder.join(format!("{stem}_{id}{end}")))
        };
        let stage = |path: &Path, fill: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            Staged::write(path, fill).map_err(|error| Error::file(path, error))
        };
        let stage_chain = |id: usize| {
            let [csv, config] = paths(id);
            let settings = self.settings(id, &format!("{stem}_{id}.csv"));
            let csv = stage(&csv, &|out| self.write_chain(id, out))?;
            Ok([stage(&config, &|out| writeln!(out, "{settings:#}"))?, csv])
        };
        let staged: Vec<Result<_, Error>> =
            (1..=self.chains()).into_par_iter().map(stage_chain).collect();
        let staged = staged.into_iter().collect::<Result<Vec<_>, _>>()?;
        let stale = (self.chains() + 1..).map(paths).take_while(|[csv, _]| is_ours(csv));
        commit_together(
            staged.into_iter().flatten().collect(),
            &stale.flatten().collect::<Vec<_>>(),
        )
        .map_err(|error| Error::file(folder, error))?;
        Ok((1..=self.chains()).map(|id| paths(id)[0].clone()).collect())
    }

    fn write_chain(&self, id: usize, out: &mut dyn Write) -> io::Result<()> {
        let quantities = names::columns(&self.names);
        let names: Vec<_> = quantities.iter().map(|(at, _)| &self.names[*at]).collect();
        let statistics = (self.names.len()..).zip(self.statistics.iter().cloned());
        let mut columns: Vec<Column> = vec![(None, "lp__".into())];
        for (at, heading) in statistics.chain(quantities) {
            match &*heading {
                "lp__" => columns[0].0 = Some(at),
                _ => columns.push((Some(at), heading)),
            }
        }
        let headings: Vec<&str> = columns.iter().map(|column| &*column.1).collect();
        writeln!(out, "{FIRST_LINE}\n# method = sample\n#   sample")?;
        writeln!(out, "#     num_samples = {}\n#     num_warmup = 0", self.len())?;
        writeln!(out, "#     save_warmup = false\n#     thin = 1")?;
        writeln!(out, "#     algorithm = {}\n# id = {id}", self.algorithm())?;
        // Readers search all comments for phrases such as "inverse mass matrix" and "fixed_param".
        let escaped = json!(names).to_string().replace(' ', "\\u0020").replace("d_p", "d\\u005fp");
        writeln!(out, "{NAMES_COMMENT}{escaped}\n{}", headings.join(","))?;
        if self.algorithm() == "hmc" {
            writeln!(out, "# Adaptation terminated")?;
        }
        let mut digits = zmij::Buffer::new();
        for row in self.table(id - 1).rows() {
            for (index, (at, _)) in columns.iter().enumerate() {
                let value = digits.format(at.map_or(0.0, |at| row[at]));
                out.write_all(value.trim_end_matches(".0").as_bytes())?;
                out.write_all(if index + 1 < columns.len() { b"," } else { b"\n" })?;
            }
        }
        out.write_all(TIMES.as_bytes())
    }

    /// Stan's name for a sampler with these columns.
    fn algorithm(&self) -> &'static str {
        if self.statistics.len() >= 7 { "hmc" } else { "fixed_param" }
    }

    fn settings(&self, id: usize, file: &str) -> serde_json::Value {
        json!({
            "stan_major_version": "2", "stan_minor_version": "39", "stan_patch_version": "0",
            "model_name": "bayes", "id": id, "output": {"file": file, "sig_figs": 17},
            "method": {"value": "sample", "sample": {
                "num_samples": self.len(), "num_warmup": 0, "save_warmup": false, "thin": 1,
                "algorithm": self.algorithm(), "max_depth": MAX_DEPTH, "num_chains": 1,
            }},
        })
    }
}

fn is_ours(path: &Path) -> bool {
    let first_line = File::open(path).ok().and_then(|file| BufReader::new(file).lines().next());
    matches!(first_line, Some(Ok(line)) if line == FIRST_LINE)
}

//! The ready analyses, decisions and diagnostics.

use bayes_core::{Posterior, dist::Family, special::normal_cdf, sufficient::Moments};
use bayes_decision::{LossTable, Scores};
use bayes_mcmc::{Draws, ndarray::Array3};
use bayes_models::{
    anisotropy::{Anisotropy, Exposure},
    counts::{Categories, Efficiency, Rate, Ratio},
    groups::Groups,
    regression::{Errors, Form, Regression},
    samples::{Comparison, Correlation, Fit, Population, Sample},
    sources::{Charge, Fraction, OnOff, TagRate},
    unfolding::{Response, Unfolding},
};
use benches::Outcome;
use rayon::prelude::*;

use crate::{
    input::Input,
    job::{Job, summarise},
};

pub const ROWS: [usize; 3] = [1000, 100_000, 1_000_000];
const GROUPS: [usize; 3] = [10, 1000, 10_000];

const BATCH: Job = Job {
    name: "efficiency",
    sizes: [100, 10_000, 100_000],
    unit: "rows",
    input: counts,
    arguments: "efficiency data.csv --passed on",
    call: |input| each_row(input, |[on, _, _, total]| Efficiency::new(on, total).posterior()),
};
const SAMPLE: Job = Job {
    name: "fit normal",
    sizes: ROWS,
    unit: "rows",
    input: lifetimes,
    arguments: "fit normal data.csv",
    call: |input| fit(input, Population::Normal),
};
const LINE: Job = Job {
    name: "regress",
    input: line,
    arguments: "regress data.csv --x x --y y",
    call: |input| regress::<2>(input, Errors::Unknown),
    ..SAMPLE
};
const GROUPED: Job = Job {
    name: "groups",
    sizes: GROUPS,
    unit: "groups",
    input: grouped,
    arguments: "groups data.csv --value y --group group",
    call: |input| summarise(groups(input).posterior()),
};

pub const JOBS: &[Job] = &[
    BATCH,
    Job {
        name: "rate",
        arguments: "rate data.csv --count on --background alpha",
        call: |input| {
            each_row(input, |[on, _, alpha, _]| Rate::new(on).background(alpha).posterior())
        },
        ..BATCH
    },
    Job {
        name: "ratio",
        arguments: "ratio data.csv --first on --second off",
        call: |input| each_row(input, |[on, off, ..]| Ratio::new(on, off).posterior()),
        ..BATCH
    },
    Job {
        name: "onoff",
        arguments: "onoff data.csv",
        call: |input| each_row(input, |[on, off, alpha, _]| OnOff::new(on, off, alpha).posterior()),
        ..BATCH
    },
    Job {
        name: "fraction",
        arguments: "fraction data.csv --tagged on --tag-rate 0.85 --mistag-rate 0.02",
        call: |input| {
            let [tag, mistag] = [0.85, 0.02].map(TagRate::Fixed);
            each_row(input, |[on, _, _, total]| Fraction::new(on, total, tag, mistag).posterior())
        },
        ..BATCH
    },
    Job {
        name: "charge",
        arguments: "charge data.csv --photons on --yield alpha",
        call: |input| each_row(input, |[on, _, alpha, _]| Charge::new(on, alpha).posterior()),
        ..BATCH
    },
    Job {
        name: "categories",
        sizes: [5, 500, 5000],
        unit: "categories",
        input: |size| {
            let input = counts(size);
            let listed: Vec<String> = input[0].iter().map(f64::to_string).collect();
            input.with_file("counts", listed.join(","))
        },
        arguments: "categories --counts COUNTS",
        call: |input| summarise(Categories::new(&input[0]).posterior()),
    },
    SAMPLE,
    Job {
        name: "fit gamma",
        arguments: "fit gamma data.csv",
        call: |input| fit(input, Population::Gamma(Default::default())),
        ..SAMPLE
    },
    Job {
        name: "fit weibull",
        arguments: "fit weibull data.csv",
        call: |input| fit(input, Population::Weibull),
        ..SAMPLE
    },
    Job {
        name: "compare",
        arguments: "compare data.csv --columns x,y",
        call: |input| {
            let [x, y] = [0, 1].map(|k| input[k].iter().copied().collect());
            summarise(Comparison::new(x, y).posterior())
        },
        ..LINE
    },
    Job {
        name: "correlation",
        arguments: "correlation data.csv --x x --y y",
        call: |input| {
            summarise(Correlation::new(input.rows().map(|[x, y]| (x, y)).collect()).posterior())
        },
        ..LINE
    },
    GROUPED,
    Job {
        name: "groups with a report",
        arguments: "groups data.csv --value y --group group --report report.html",
        ..GROUPED
    },
    Job {
        name: "groups by Gibbs",
        arguments: "groups data.csv --value y --group group --method gibbs",
        call: |input| summarise(groups(input).gibbs(true).posterior()),
        ..GROUPED
    },
    LINE,
    Job {
        name: "regress with y errors",
        arguments: "regress data.csv --x x --y y --y-error dy",
        call: |input| regress::<3>(input, Errors::Y),
        ..LINE
    },
    Job {
        name: "regress with both errors",
        sizes: [100, 10_000, 100_000],
        arguments: "regress data.csv --x x --y y --y-error dy --x-error dx",
        call: |input| regress::<4>(input, Errors::Both),
        ..LINE
    },
    Job {
        name: "unfold",
        sizes: [6, 30, 300],
        unit: "bins",
        input: spectrum,
        arguments: "unfold data.csv --response response.csv",
        call: |input| {
            summarise(
                Unfolding::new(&input[0], Response::from_rows(&response(input.size))?).posterior(),
            )
        },
    },
    Job {
        name: "anisotropy",
        input: |rows| {
            Input::table("l,b", rows, |_, dice| {
                [dice.between(0.0, 360.0), dice.between(-1.0, 1.0).asin().to_degrees()]
            })
        },
        arguments: "anisotropy data.csv --longitude l --latitude b --exposure uniform",
        call: |input| {
            let events = input.rows().map(|[longitude, latitude]| (longitude, latitude));
            summarise(Anisotropy::from_events(events, Exposure::uniform())?.posterior())
        },
        ..SAMPLE
    },
    Job {
        name: "roc",
        input: |rows| {
            Input::table("score,label", rows, |i, dice| {
                [dice.normal() + (i % 2) as f64, (i % 2) as f64]
            })
        },
        arguments: "roc data.csv --score score --label label --positive 1",
        call: |input| {
            let [background, signal] =
                [0, 1].map(|label| input[0][label..].iter().step_by(2).copied().collect());
            Ok(Scores { signal, background }.roc().map(drop)?)
        },
        ..SAMPLE
    },
    Job {
        name: "decide",
        sizes: [10, 1000, 10_000],
        unit: "actions",
        input: |rows| {
            Input::table("action,a,b", rows, |i, dice| {
                [i as f64, dice.between(0.0, 9.0), dice.between(0.0, 9.0)]
            })
        },
        arguments: "decide data.csv --probabilities 0.3,0.7",
        call: |input| {
            let table =
                LossTable::new(input.rows().map(|[name, a, b]| (name.to_string(), [a, b])))?;
            Ok(table.decide(&[0.3, 0.7]).map(drop)?)
        },
    },
    Job {
        name: "diagnose",
        sizes: [10, 100, 1000],
        unit: "columns",
        input: |columns| {
            let names: Vec<String> = (1..=columns).map(|k| format!("m.{k}")).collect();
            Input::table(&names.join(","), 4000, |_, dice| {
                Vec::from_iter((0..columns).map(|_| dice.normal()))
            })
        },
        arguments: "diagnose data.csv",
        call: |input| {
            let values =
                Array3::from_shape_fn((1, input.len(), input.columns.len()), |(_, i, k)| {
                    input[k][i]
                });
            Ok(Draws::new(input.columns.iter().map(|column| &column.0), values.view())?
                .check(400.0)?)
        },
    },
];

/// No two rows are alike, so none can reuse another's result.
fn counts(rows: usize) -> Input {
    Input::table("on,off,alpha,total", rows, |i, dice| {
        let [on, off] = [60.0, 150.0].map(|most| dice.between(0.0, most).floor());
        [on, off, dice.between(0.1, 0.5), (150 + i) as f64]
    })
}

pub fn lifetimes(rows: usize) -> Input {
    Input::table("t", rows, |_, dice| [dice.draw(Family::Weibull, &[1.7, 3.0])])
}

pub fn line(rows: usize) -> Input {
    Input::table("x,y,dy,dx", rows, |_, dice| {
        let (x, dy, dx) = (dice.normal(), dice.between(0.3, 0.7), dice.between(0.1, 0.4));
        [x + dx * dice.normal(), 1.0 + 2.0 * x + dy.hypot(1.0) * dice.normal(), dy, dx]
    })
}

fn grouped(groups: usize) -> Input {
    let (mut group, mut mean) = (-1.0, 0.0);
    let input = Input::table("group,y", 10 * groups, |i, dice| {
        if i == 0 || dice.between(0.0, 10.0) < 1.0 {
            (group, mean) = (group + 1.0, dice.normal());
        }
        [group, mean + 2.0 * dice.normal()]
    });
    input.sized(groups)
}

fn response(bins: usize) -> Vec<Vec<f64>> {
    let below = |edge: usize, bin: usize| normal_cdf((0.75 * edge as f64 - bin as f64 - 0.5) / 0.6);
    (0..bins * 4 / 3)
        .map(|i| (0..bins).map(|j| 0.8 * (below(i + 1, j) - below(i, j))).collect())
        .collect()
}

fn spectrum(bins: usize) -> Input {
    let rows = response(bins);
    let input = Input::table("counts", rows.len(), |i, dice| {
        let truth = |j: usize| 3000.0 * (-3.0 * j as f64 / bins as f64).exp();
        [dice.draw(Family::Poisson, &[rows[i].iter().enumerate().map(|(j, p)| p * truth(j)).sum()])]
    });
    let text = rows.iter().map(|row| format!("{row:?}\n").replace(['[', ']', ' '], ""));
    input.sized(bins).with_file("response.csv", text.collect::<String>())
}

fn each_row(
    input: &Input,
    analyse: impl Fn([f64; 4]) -> Result<Posterior, bayes_models::Error> + Sync,
) -> Outcome {
    input.rows().collect::<Vec<_>>().into_par_iter().try_for_each(|row| summarise(analyse(row)))
}

fn fit(input: &Input, population: Population) -> Outcome {
    summarise(Fit::new(&Sample::from_values(population, input[0].iter().copied())?).posterior())
}

fn regress<const N: usize>(input: &Input, errors: Errors) -> Outcome {
    summarise(
        Regression::from_rows(Form::new(["x"]).errors(errors), input.rows::<N>())?.posterior(),
    )
}

fn groups(input: &Input) -> Groups {
    let mut samples = vec![Moments::default(); input[0][input.len() - 1] as usize + 1];
    input.rows().for_each(|[group, y]| samples[group as usize].push(y));
    Groups::new(samples.into_iter().enumerate().map(|(group, sample)| (group.to_string(), sample)))
}

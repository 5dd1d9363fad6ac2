//! The commands that take a model file.

use bayes_core::{
    dist::Family,
    model::{Data, Design},
    special::logistic,
};
use bayes_formula::ModelFile;
use bayes_models::{
    coverage::{Simulation, Study},
    engine::Fit,
    evidence::Weighing,
};
use bayes_priors::Recipe;
use benches::Outcome;

use crate::{
    analyses::{ROWS, lifetimes, line},
    input::Input,
    job::{Job, summarise},
};

const FILE: &str = "model.toml";
const WEIBULL: &str = "k.min = 0\nl.min = 0\n[observations]\nt = 'weibull(k, l)'";
const FREE_WEIBULL: &str =
    "k.min = 0\nl.min = 0\n[observations]\nt = { density = 't^(k - 1)*exp(-(t/l)^k)', min = 0 }";
const ANGULAR: &str = "a = { min = -0.75, max = 0.75 }\n[observations]
    x = { density = '3/8*(1 + x^2) + a*x', min = -1, max = 1 }";
const PEAK: &str =
    "s.min = 0\nb.min = 0\nm = { min = 3, max = 7 }\nw = { min = 0.1, max = 2 }\nk.min = 0
    [observations.x]\nmin = 0\nmax = 10
    intensity = 's*normal_pdf(x, m, w) + b*k*exp(-k*x)/(1 - exp(-10*k))'";
const ROBUST: &str = "a = {}\nb = {}\ns.min = 0\n[observations]\ny = 'student(4, a + b*x, s)'";

const MODEL: Job = Job {
    name: "model: angular law",
    sizes: ROWS,
    unit: "rows",
    input: angles,
    arguments: "model model.toml --data data.csv",
    call: |input| {
        let (model, data, recipe) = load(input)?;
        summarise(Fit::new(&model, data).recipe(recipe).posterior())
    },
};
const WIDE: Job = Job { sizes: [2, 5, 50], unit: "parameters", ..MODEL };

pub const JOBS: &[Job] = &[
    MODEL,
    Job { name: "model: Weibull", input: |rows| with_model(lifetimes(rows), WEIBULL), ..MODEL },
    Job {
        name: "model: free-form Weibull",
        input: |rows| with_model(lifetimes(rows), FREE_WEIBULL),
        ..MODEL
    },
    Job { name: "model: peak", input: peak, ..MODEL },
    Job { name: "model: linear", input: |rows| regression(rows, 3, Family::Normal, ""), ..MODEL },
    Job { name: "model: robust line", input: |rows| with_model(line(rows), ROBUST), ..MODEL },
    Job {
        name: "model: logistic",
        input: |rows| regression(rows, 3, Family::Bernoulli, ""),
        ..MODEL
    },
    Job {
        name: "model: wide linear",
        input: |size| regression(2000, size, Family::Normal, ""),
        ..WIDE
    },
    Job {
        name: "model: wide logistic",
        input: |size| regression(2000, size, Family::Bernoulli, ""),
        ..WIDE
    },
    Job { name: "model: the same, stated priors", input: stated_logistic, ..WIDE },
    Job {
        name: "evidence",
        input: stated_logistic,
        arguments: "evidence model.toml --data data.csv",
        call: |input| {
            let (model, data, recipe) = load(input)?;
            Ok(Weighing::new(&model, data).recipe(recipe).weight().map(drop)?)
        },
        ..WIDE
    },
    Job {
        name: "prior",
        input: |rows| regression(rows, 2, Family::Bernoulli, ""),
        arguments: "prior model.toml --data data.csv --at b0=0,b1=0 --at b0=1,b1=1",
        call: |input| {
            let (model, data, recipe) = load(input)?;
            let prior = recipe.derive_at(&Design::new(&model, data)?, &[0.0; 2])?;
            Ok(prior.ln_ratio(&[1.0; 2], &[0.0; 2]).map(drop)?)
        },
        ..MODEL
    },
    Job {
        name: "coverage",
        sizes: [100, 1000, 10_000],
        unit: "experiments",
        input: |size| angles(0).sized(size),
        arguments: "coverage model.toml --true a=0.3 --size 100 --experiments SIZE",
        call: |input| {
            let (model, _, recipe) = load(input)?;
            let simulation =
                Simulation::new(Design::sized(&model, Data::new(), 100)?, &[0.3], recipe)?;
            let study = Study::new([("a", 0.3)]).experiments(input.size);
            Ok(study.run(|rng| simulation.experiment(rng)).map(drop)?)
        },
    },
];

fn with_model(input: Input, model: &str) -> Input {
    input.with_file(FILE, format!("[parameters]\n{model}"))
}

fn load(input: &Input) -> Outcome<(ModelFile, Data, Recipe)> {
    let model = ModelFile::parse(FILE, input.file(FILE))?;
    let data = input
        .columns
        .iter()
        .fold(Data::new(), |data, (name, values)| data.column(name, &values[..]));
    let recipe = Recipe::default().stated(model.prior().clone());
    Ok((model, data, recipe))
}

fn angles(rows: usize) -> Input {
    let input = Input::table("x", rows, |_, dice| {
        // An even law, whose sign is then drawn in proportion to the density.
        let x =
            dice.between(0.0, 1.0).powf(if dice.between(0.0, 4.0) < 1.0 { 1.0 / 3.0 } else { 1.0 });
        [if dice.between(-1.0, 1.0) < 0.8 * x / (1.0 + x * x) { x } else { -x }]
    });
    with_model(input, ANGULAR)
}

fn peak(rows: usize) -> Input {
    let input = Input::table("x", rows, |i, dice| match i % 6 {
        0 => [5.0 + 0.4 * dice.normal()],
        _ => [dice.draw(Family::Exponential, &[0.2]) % 10.0],
    });
    with_model(input, PEAK)
}

fn stated_logistic(coefficients: usize) -> Input {
    regression(2000, coefficients, Family::Bernoulli, "prior = 'normal(0, 2)'")
}

/// A regression with an intercept, whose `coefficients` all have this `setting`.
fn regression(rows: usize, coefficients: usize, family: Family, setting: &str) -> Input {
    let each = |part: &dyn Fn(usize) -> String| (1..coefficients).map(part).collect::<String>();
    let input = Input::table(&format!("y{}", each(&|k| format!(",x{k}"))), rows, |_, dice| {
        let mut row: Vec<f64> = (0..coefficients).map(|_| dice.normal()).collect();
        let mean: f64 =
            row.iter().enumerate().skip(1).map(|(k, x)| 0.4 * (k as f64).sin() * x).sum();
        row[0] = if family == Family::Normal {
            mean + row[0]
        } else {
            dice.draw(family, &[logistic(mean)])
        };
        row
    });
    let mean = format!("b0{}", each(&|k| format!(" + b{k}*x{k}")));
    let law = match family {
        Family::Normal => format!("s.min = 0\n[observations]\ny = 'normal({mean}, s)'"),
        _ => format!("[observations]\ny = 'bernoulli(logistic({mean}))'"),
    };
    let parameters: String =
        (0..coefficients).map(|k| format!("b{k} = {{ {setting} }}\n")).collect();
    with_model(input, &(parameters + &law))
}

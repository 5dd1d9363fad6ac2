//! Terms with a named distribution.

use std::ops::Range;

use bayes_core::{
    Interval, Space,
    autodiff::Real,
    dist::Family,
    equations,
    model::{
        Data, Design, Equations, Error, Likelihood, Model, Outputs, Row, Rows, Term, Visit, Weigh,
    },
    random::stream,
};

use crate::{assert_close, assert_likelihood, mean};

/// Each argument is a parameter, and the last is scaled by a covariate.
struct Scaled(Term);

impl Equations for Scaled {
    fn unknowns(&self) -> Space {
        Space::new().vector("argument", self.0.outputs(), Interval::REAL)
    }

    fn observations(&self) -> Vec<Term> {
        vec![self.0.clone().given(["factor"])]
    }

    fn outputs<T: Real>(&self, _: usize, row: Row, theta: &[T]) -> Outputs<T> {
        match *theta {
            [a] => [a * row[1]].into(),
            [_, b] if self.0.law == bayes_core::model::Law::Family(Family::Binomial) => {
                [T::from(9.0), b * row[1]].into()
            }
            [a, b] => [a, b * row[1]].into(),
            _ => [theta[0], theta[1], theta[2] * row[1]].into(),
        }
    }
}

fn arguments_of(family: Family) -> Vec<f64> {
    match family {
        Family::Binomial => vec![9.0, 0.6],
        Family::Uniform => vec![-1.0, 2.5],
        _ => [3.5, 1.7, 0.6][3 - family.arguments().len()..].to_vec(),
    }
}

fn factors(len: usize) -> Data {
    Data::new()
        .column("factor", (0..len).map(|i| 0.5 + (0.37 * i as f64) % 1.0).collect::<Vec<_>>())
}

fn sum_over(data: &Data, theta: &[f64], row: impl Fn(usize, f64, &[f64]) -> f64) -> f64 {
    let rows = data.get("y").unwrap().iter().zip(data.get("factor").unwrap()).enumerate();
    let each = rows.map(|(i, (&y, factor))| {
        let mut arguments = theta.to_vec();
        *arguments.last_mut().unwrap() *= factor;
        row(i, y, &arguments)
    });
    each.sum()
}

#[test]
fn every_family_matches_its_own_density_row_by_row() {
    for family in Family::ALL {
        for len in [1, 300] {
            let (model, theta) = (Scaled(Term::family("y", family)), arguments_of(family));
            let data = Design::new(&model, factors(len))
                .unwrap()
                .simulate(&theta, &mut stream(1, 0))
                .unwrap();
            let want = sum_over(&data, &theta, |_, y, arguments| family.ln_pdf(y, arguments));
            assert_likelihood(&Likelihood::new(&model, data).unwrap(), &theta, want);
        }
    }
}

#[test]
fn rows_of_one_distribution_have_its_likelihood_at_other_arguments_too() {
    for family in Family::ALL {
        let (model, truth) = (Scaled(Term::family("y", family)), arguments_of(family));
        let design = Design::new(&model, Data::new().column("factor", [1.0; 300])).unwrap();
        let data = design.simulate(&truth, &mut stream(1, 0)).unwrap();
        let likelihood = Likelihood::new(&model, &data).unwrap();
        let mut theta = truth.clone();
        theta[0] -= if family == Family::Binomial { 0.0 } else { 0.25 };
        let want = sum_over(&data, &theta, |_, y, arguments| family.ln_pdf(y, arguments));
        assert_likelihood(&likelihood, &theta, want);
        if matches!(family, Family::Uniform | Family::Pareto | Family::Beta) {
            assert_eq!(likelihood.cost(), 2, "{family}");
        }
    }
}

#[test]
fn a_link_gives_the_same_likelihood_and_information() {
    for family in [Family::Poisson, Family::Binomial, Family::Bernoulli] {
        let inverse =
            |x: f64| if family == Family::Poisson { x.exp() } else { 1.0 / (1.0 + (-x).exp()) };
        let unlinked = |arguments: &[f64]| {
            let mut arguments = arguments.to_vec();
            *arguments.last_mut().unwrap() = inverse(*arguments.last().unwrap());
            arguments
        };
        for (len, last) in [(3, 0.8), (300, 0.8), (300, -1.5)] {
            let model = Scaled(Term::family("y", family).linked());
            let mut theta = arguments_of(family);
            *theta.last_mut().unwrap() = last;
            let design = Design::new(&model, factors(len)).unwrap();
            let data = design.simulate(&theta, &mut stream(2, 0)).unwrap();
            let want =
                sum_over(&data, &theta, |_, y, arguments| family.ln_pdf(y, &unlinked(arguments)));
            assert_likelihood(&Likelihood::new(&model, &data).unwrap(), &theta, want);

            let k = theta.len() - 1;
            let want = sum_over(&data, &theta, |_, _, arguments| {
                (arguments[k] / last).powi(2) / family.information(&unlinked(arguments))[k][k]
                    * if family == Family::Binomial { 81.0 } else { 1.0 }
            });
            assert_close(design.information(&theta).unwrap().matrix()[(k, k)], want, 1e-12);
        }
    }
}

equations!(
    Waiting,
    Space::new().positive("failures").real("log_odds"),
    [Term::family("y", Family::NegativeBinomial).linked()],
    |_, _, theta| [theta[0], theta[1]]
);

#[test]
fn the_information_of_a_linked_negative_binomial_is_the_variance_of_its_score() {
    for theta in [[2.5, 0.3], [0.7, -4.0], [40.0, 3.0]] {
        let mut want = [0.0; 3];
        for y in 0..4000 {
            let (one, mut score) = (Likelihood::new(&Waiting, [f64::from(y)]).unwrap(), [0.0; 2]);
            let mass = one.ln_with_gradient(&theta, &mut score).unwrap().exp();
            (0..3).for_each(|k| want[k] += mass * score[k / 2] * score[k.min(1)]);
        }
        let got = Design::new(&Waiting, Data::new()).unwrap().information(&theta).unwrap().matrix();
        (0..3).for_each(|k| assert_close(got[(k / 2, k.min(1))] / want[k], 1.0, 1e-9));
    }
}

#[test]
fn log_odds_keep_their_digits_far_out() {
    let model = Scaled(Term::family("y", Family::Bernoulli).linked());
    let likelihood =
        Likelihood::new(&model, Data::new().number("factor", 1.0).number("y", 0.0)).unwrap();
    assert_likelihood(&likelihood, &[50.0], -50.0);
    assert_likelihood(&likelihood, &[2000.0], -2000.0);
}

#[test]
fn censored_rows_count_by_their_survival() {
    let model = Scaled(Term::family("y", Family::Weibull).censored_by("running"));
    let running = [0.0, 1.0, 0.0, 1.0];
    let data = factors(4).column("y", [0.4, 2.0, 1.1, 0.7]).column("running", running);
    let want = sum_over(&data, &[1.7, 1.2], |i, y, arguments| {
        let hazard = (y / arguments[1]).powf(1.7);
        -hazard + (1.0 - running[i]) * (1.7 * hazard / y).ln()
    });
    assert_likelihood(&Likelihood::new(&model, data).unwrap(), &[1.7, 1.2], want);
}

#[test]
fn a_replicate_of_a_test_that_stopped_at_one_time_stops_there_too() {
    let model = Scaled(Term::family("y", Family::Exponential).censored_by("running"));
    let times: Vec<f64> = (1..=4000).map(|i| f64::from(i.min(2000)) / 2000.0).collect();
    let running: Vec<f64> = times.iter().map(|&time| f64::from(time == 1.0)).collect();
    let data = Data::new().number("factor", 1.0).column("y", times).column("running", running);
    let replicate = Design::new(&model, data).unwrap().simulate(&[1.0], &mut stream(3, 0)).unwrap();
    assert!(replicate.get("y").unwrap().iter().all(|&time| time <= 1.0));
    assert_close(mean(replicate.get("running").unwrap()), (-1.0_f64).exp(), 0.03);
}

equations!(
    OnOff,
    Space::new().positive("signal").positive("background"),
    [
        Term::family("on", Family::Poisson).given(["alpha"]),
        Term::family("off", Family::Poisson).once()
    ],
    |term, row, theta| [if term == 0 { theta[0] + theta[1] * row[1] } else { theta[1] }]
);

#[test]
fn independent_terms_add_their_information() {
    let design = Design::sized(&OnOff, Data::new().number("alpha", 0.5), 3).unwrap();
    let information = design.information(&[3.0, 8.0]).unwrap();
    let want = [3.0 / 7.0, 1.5 / 7.0, 1.5 / 7.0, 0.75 / 7.0 + 1.0 / 8.0];
    information.matrix().iter().zip(want).for_each(|(&got, want)| assert_close(got, want, 1e-14));
    assert_close(information.ln_pivots(&[1, 0]).iter().sum(), 0.5 * (3.0_f64 / 56.0).ln(), 1e-14);

    let replicate = design.simulate(&[3.0, 8.0], &mut stream(4, 0)).unwrap();
    assert_eq!(replicate.get("on").unwrap().len(), 3);
    assert!(replicate.is_number("off"));
}

#[test]
fn faults_name_their_place() {
    let data = Data::new().number("alpha", 0.5).number("off", 2.0);
    let message = |data: Data| Likelihood::new(&OnOff, data).unwrap_err().to_string();
    assert!(message(data.clone()).contains("no `on`"));
    assert_eq!(
        message(data.clone().column("on", [1.0, -2.0])),
        "`on` must be 0 or more, but is -2.0 in row 2"
    );
    assert!(
        message(data.clone().column("on", [1.0]).column("alpha", [1.0, 2.0]))
            .contains("has 2 rows")
    );

    let likelihood = Likelihood::new(&OnOff, data.column("on", [1.0; 20])).unwrap();
    assert!(matches!(
        likelihood.ln(&[-3.0, 2.0]),
        Err(Error::Argument { argument: "mean", value: -2.0, .. })
    ));
    assert_eq!(likelihood.ln(&[1.0, 0.0]), Ok(f64::NEG_INFINITY));
    assert_eq!(likelihood.impossible(&[1.0, 0.0]), Some(("off", 2.0)));
    assert!(likelihood.ln(&[1.0]).is_err());
}

equations!(
    Groups,
    Space::new().vector("mean", 30, Interval::REAL).positive("sd"),
    [Term::family("y", Family::Normal).given(["group"])],
    |_, row, theta| [theta[row[1] as usize], theta[30]]
);

#[test]
fn many_parameters_use_the_tape() {
    let groups: Vec<f64> = (0..300).map(|i| f64::from(i % 30)).collect();
    let mut theta: Vec<f64> = (0..30).map(f64::from).collect();
    theta.push(2.0);
    let y: Vec<f64> = groups.iter().map(|group| group + 1.0).collect();
    let likelihood =
        Likelihood::new(&Groups, Data::new().column("group", groups).column("y", y)).unwrap();
    assert_likelihood(&likelihood, &theta, 300.0 * Family::Normal.ln_pdf(1.0, &[0.0, 2.0]));
    let information = likelihood.design().information(&theta).unwrap().matrix();
    assert_close(information[(7, 7)], 2.5, 1e-13);
    assert_close(information[(30, 30)], 150.0, 1e-13);
}

/// A line through the origin, as an interpreter would give it: the last output is shared by the rows.
struct Interpreted(Family);

impl Model for Interpreted {
    fn space(&self) -> Space {
        Space::new().real("slope").positive("width")
    }

    fn terms(&self) -> Vec<Term> {
        vec![Term::family("y", self.0).given(["factor"])]
    }

    fn values(&self, _: usize, theta: &[f64], rows: &Rows, visit: &mut Visit) {
        let means: Vec<f64> = rows.columns()[1].iter().map(|x| theta[0] * x).collect();
        visit(0..rows.len(), &[&means, &theta[1..]]);
    }

    fn pull_back(
        &self,
        _: usize,
        theta: &[f64],
        rows: &Rows,
        weigh: &mut Weigh,
        gradient: &mut [f64],
    ) {
        let (mut means, mut width) = (vec![f64::NAN; rows.len()], [f64::NAN]);
        self.values(0, theta, rows, &mut |block: Range<usize>, outputs| {
            weigh(block, outputs, &mut [&mut means, &mut width])
        });
        gradient[0] += bayes_core::simd::dot(&means, &rows.columns()[1]);
        gradient[1] += width[0];
    }

    fn jacobian(
        &self,
        _: usize,
        theta: &[f64],
        rows: &Rows,
        values: &mut [f64],
        slopes: &mut [f64],
    ) {
        let n = rows.len();
        for (i, &x) in rows.columns()[1].iter().enumerate() {
            (values[i], values[n + i], slopes[i], slopes[3 * n + i]) =
                (theta[0] * x, theta[1], x, 1.0);
        }
    }
}

#[test]
fn an_output_may_be_shared_by_a_block() {
    for family in [Family::Normal, Family::LogNormal, Family::Cauchy, Family::Gamma] {
        let model = Interpreted(family);
        let data = Design::new(&model, factors(700))
            .unwrap()
            .simulate(&[2.0, 0.7], &mut stream(5, 0))
            .unwrap();
        let want = sum_over(&data, &[2.0], |_, y, mean| family.ln_pdf(y, &[mean[0], 0.7]));
        assert_likelihood(&Likelihood::new(&model, data).unwrap(), &[2.0, 0.7], want);
    }
}

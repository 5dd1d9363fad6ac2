//! The meaning of formulas, and the interpreter against a plain evaluation by dual numbers.

use std::f64::consts::{E, PI};

use bayes_core::{
    autodiff::{Dual, Real},
    dist::Family,
    model::{Model, Rows},
};
use bayes_formula::{MAX_NESTING, ModelFile};
use proptest::prelude::*;

use crate::{assert_gradient, assert_near, model, seeded};

fn deriving(formula: &str) -> String {
    format!("parameters.a = {{}}\nobservations.y = 'normal(a, 1)'\nderived.q = '''{formula}'''")
}

fn value(formula: &str, a: f64) -> f64 {
    model(&deriving(formula)).derived()[0].1.value(&[a])
}

#[test]
fn operators_bind_as_in_mathematics() {
    for (formula, want) in [
        ("-a^2", -4.0),
        ("a^3^2", 512.0),
        ("a^-1", 0.5),
        ("2^-a*3", 0.75),
        ("(-a)^11", -2048.0),
        ("12/a/3", 2.0),
        ("1 - a - 3", -4.0),
        ("1 - -a", 3.0),
        ("a + 1 > 2*a - 2", 1.0),
        ("(a <= 2) + 2*(a >= 3) + 4*(a == 2) + 8*(a != 2) + 16*(a < 2)", 5.0),
        (".5*a + 1.e1 + 2E-1", 11.2),
        ("`a`*pi", 2.0 * PI),
    ] {
        assert_near(value(formula, 2.0), want, 1e-15);
    }
}

#[test]
fn functions_have_their_values_and_slopes() {
    for (formula, want) in [
        ("exp(2*a) + expm1(2*a)", 2.0 * E - 1.0),
        ("log(a) + ln(8*a) + log1p(a)", 3.0_f64.ln()),
        ("log10(200*a) + sqrt(8*a) + abs(-a)", 4.5),
        ("sin(pi*a/3) + cos(2*pi*a) + tan(pi*a/2)", 0.5),
        ("atan(2*a)", PI / 4.0),
        ("tanh(a)", (E - 1.0) / (E + 1.0)),
        ("erf(a)", 0.520_499_877_813_046_5),
        ("logistic(2*a)", E / (1.0 + E)),
        ("lgamma(a)", 0.5 * PI.ln()),
        ("min(3, a, 1) + max(a, 2*a, -1)", 1.5),
        ("if(a > 1, log(-a), a)", 0.5),
    ] {
        let model = model(&deriving(formula));
        let (quantity, mut gradient) = (&model.derived()[0].1, [0.0]);
        assert_near(quantity.evaluate(&[0.5], Some(&mut gradient)), want, 1e-14);
        assert_gradient(|theta| quantity.value(theta), &[0.5], &gradient);
    }
}

#[test]
fn every_distribution_has_a_density() {
    for family in Family::ALL {
        let (x, arguments) = match family {
            Family::Binomial => (2.0, vec![5.0, 0.4]),
            Family::NegativeBinomial => (2.0, vec![3.0, 0.4]),
            _ => (if family.is_discrete() { 1.0 } else { 0.7 }, vec![0.4, 1.3, 2.0]),
        };
        let arguments = &arguments[..family.arguments().len()];
        let (last, rest) = arguments.split_last().unwrap();
        let rest: String = rest.iter().map(|value| format!("{value}, ")).collect();
        let got = value(&format!("{family}_pdf({x}, {rest}a)"), *last);
        assert_near(got.ln(), family.ln_pdf(x, arguments), 1e-14);
    }
    assert!(value("gamma_pdf(1, 2, a)", -1.0).is_nan());
    assert!(value("normal_pdf(1, 2, a)", -1.0).is_nan());
}

#[test]
fn nesting_is_limited_but_length_is_not() {
    for (open, close) in [("(", ")"), ("abs(", ")"), ("--", ""), ("1^", "")] {
        let nested = |depth: usize| {
            let depth = depth / if open == "--" { 2 } else { 1 };
            ModelFile::parse(
                "m",
                &deriving(&format!("{}a{}", open.repeat(depth), close.repeat(depth))),
            )
        };
        assert!(nested(MAX_NESTING).is_ok());
        for depth in [MAX_NESTING + 2, 20_000] {
            assert!(nested(depth).unwrap_err().to_string().contains("nested at most 64"));
        }
    }
    assert_eq!(value(&["a"; 20_000].join(" + "), 0.5), 10_000.0);
}

#[derive(Debug, Clone)]
enum Tree {
    Leaf(usize),
    Branch(usize, Box<[Tree; 2]>),
}

const LEAVES: [&str; 6] = ["a", "b", "x", "w", "0.75", "1"];
const BRANCHES: [&str; 14] = [
    "(L + R)",
    "(L - R)",
    "(L*R)",
    "(L/(2 + R^2))",
    "(-L)",
    "sin(L)",
    "exp(tanh(L))",
    "(L*exp(-R^2))",
    "(1 + L^2)^atan(R)",
    "if(x < a, L, R)",
    "if(w, L, R)",
    "(a*L - R + b*L)",
    "(-2 - L^2)^w",
    "cauchy_pdf(L, R, 2)",
];

impl Tree {
    fn any() -> impl Strategy<Value = Self> {
        (0..LEAVES.len()).prop_map(Self::Leaf).prop_recursive(4, 24, 2, |inner| {
            (0..BRANCHES.len(), inner.clone(), inner)
                .prop_map(|(kind, left, right)| Self::Branch(kind, Box::new([left, right])))
        })
    }

    fn text(&self) -> String {
        match self {
            Self::Leaf(leaf) => LEAVES[*leaf].into(),
            Self::Branch(kind, parts) => {
                format!(
                    "({})",
                    BRANCHES[*kind].replace('L', &parts[0].text()).replace('R', &parts[1].text())
                )
            }
        }
    }

    fn at(&self, [a, b]: [Dual<2>; 2], x: f64, w: f64) -> Dual<2> {
        let (kind, [l, r]) = match self {
            Self::Leaf(leaf) => return [a, b, x.into(), w.into(), 0.75.into(), 1.0.into()][*leaf],
            Self::Branch(kind, parts) => {
                (*kind, parts.each_ref().map(|part| part.at([a, b], x, w)))
            }
        };
        [
            l + r,
            l - r,
            l * r,
            l / (r * r + 2.0),
            -l,
            l.sin(),
            l.tanh().exp(),
            l * (-r * r).exp(),
            (l * l + 1.0).pow(r.atan()),
            if x < a.value { l } else { r },
            if w != 0.0 { l } else { r },
            a * l - r + b * l,
            (-l * l - 2.0).powi(w as i32),
            (((l - r).square() + 4.0) * (PI / 2.0)).recip(),
        ][kind]
    }
}

/// Checks the first output of the only term, in each of the three ways of evaluating it.
fn check_first_output(
    model: &ModelFile,
    theta: [f64; 2],
    n: usize,
    want: impl Fn(f64, f64) -> Dual<2>,
) {
    let x: Vec<f64> = (0..n).map(|i| (0.37 * i as f64).sin()).collect();
    let w: Vec<f64> = (0..n).map(|i| (i % 3) as f64).collect();
    let want: Vec<_> = x.iter().zip(&w).map(|(&x, &w)| want(x, w)).collect();
    let term = &model.terms()[0];
    let names = [term.name()].into_iter().chain(term.covariates.iter().map(String::as_str));
    let rows = Rows::new(
        model,
        0,
        names.map(|name| if name == "w" { w.clone() } else { x.clone() }).collect(),
    );

    let (mut values, mut slopes) =
        (vec![0.0; term.outputs() * n], vec![0.0; 2 * term.outputs() * n]);
    model.jacobian(0, &theta, &rows, &mut values, &mut slopes);
    for (i, want) in want.iter().enumerate() {
        assert_near(values[i], want.value, 1e-9);
        (0..2).for_each(|j| assert_near(slopes[j * n + i], want.slopes[j], 1e-7));
    }
    let mut seen = 0;
    model.values(0, &theta, &rows, &mut |block, outputs| {
        seen += block.len();
        values[block].iter().zip(outputs[0].iter().cycle()).for_each(|(a, b)| assert_eq!(a, b));
    });
    assert_eq!(seen, n);
    let mut gradient = [1.0; 2];
    let mut weigh = |block: std::ops::Range<usize>, _: &[&[f64]], weights: &mut [&mut [f64]]| {
        weights.iter_mut().for_each(|weights| weights.fill(0.0));
        let len = weights[0].len();
        w[block].iter().enumerate().for_each(|(i, w)| weights[0][i % len] += w);
    };
    model.pull_back(0, &theta, &rows, &mut weigh, &mut gradient);
    for (j, &got) in gradient.iter().enumerate() {
        assert_near(got - 1.0, want.iter().zip(&w).map(|(want, w)| w * want.slopes[j]).sum(), 1e-7);
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_interpreter_agrees_with_dual_numbers(
        tree in Tree::any(),
        theta in [-1.0..1.0_f64, -1.0..1.0],
        n in prop::sample::select(vec![1, 7, 257]),
    ) {
        let (formula, variables) = (tree.text(), Dual::variables(&theta));
        let with = |observation| model(&format!("[parameters]\na = {{}}\nb = {{}}\n[observations]\n{observation}"));
        let named = with(format!("y = 'normal({formula}, 1 + b^2)'"));
        check_first_output(&named, theta, n, |x, w| tree.at(variables, x, w));
        // The logarithm is rearranged, and must keep its value.
        let free = with(format!("x.density = '({formula})^2 + exp(b*x)'"));
        check_first_output(&free, theta, n, |x, w| {
            (tree.at(variables, x, w).square() + (variables[1] * x).exp()).ln()
        });
    }

    #[test]
    fn any_text_is_read_or_refused_at_a_place_in_it(
        formula in "(a|θ|y|pi|1|\\.|e|[-+*/^(),<>=!` \n]|if\\(|min\\(|normal_pdf\\(|\\PC){0,12}",
    ) {
        let text = deriving(&formula);
        if let Err(error) = ModelFile::parse("m", &text) {
            prop_assert!(error.to_string().ends_with('^'));
            let is_placed = matches!(&error, bayes_formula::Error::Invalid { at, .. } if at.line >= 3);
            prop_assert!(is_placed, "{error}");
        }
    }
}

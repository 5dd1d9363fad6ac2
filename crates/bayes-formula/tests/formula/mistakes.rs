//! Each mistake is named, and pointed at.

use bayes_core::{Fault, model::Data};
use bayes_formula::{Error, ModelFile};

fn refusal(text: &str) -> Error {
    let columns = Data::new().column("hours", [1.0]).column("n", [1.0]);
    ModelFile::parse("model.toml", text).and_then(|model| model.data(&columns)).unwrap_err()
}

#[test]
fn a_message_has_the_place_a_caret_and_the_nearest_name() {
    let error =
        refusal("[parameters]\r\n\"θ\" = {}\r\n[observations]\r\nn = \"poisson(θ*huors)\"\r\n");
    assert_eq!(error.fault(), Fault::Input);
    let want = "`huors` is neither a parameter nor in the data; did you mean `hours`?
  model.toml, line 4, column 16:
    n = \"poisson(θ*huors)\"
                   ^";
    assert_eq!(error.to_string(), want);
}

#[test]
fn a_long_line_is_cut_around_the_caret() {
    let message =
        refusal(&format!("observations.n = 'poisson({}?)'", "1 + ".repeat(100))).to_string();
    let [.., line, caret] = message.lines().collect::<Vec<_>>()[..] else { panic!("{message}") };
    assert_eq!(line.chars().nth(caret.len() - 1), Some('?'));
    assert!(line.len() < 100);
}

/// `§` marks the place of the caret.
#[test]
fn each_mistake_is_found() {
    let observations = [
        ("n = '§poison(a)'", "did you mean poisson"),
        ("n = 'poisson§(2*(a + 1)'", "never closed"),
        ("n = '§normal(a)'", "takes 2 arguments, but has 1"),
        ("n = 'normal(a, §1 - 2)'", "cannot have sd = -1"),
        ("n = 'poisson(2§a)'", "expected an operator"),
        ("n = 'poisson(a§**2)'", "`^`"),
        ("n = 'poisson(0 < a §< 1)'", "chained"),
        ("n = 'poisson(§sqr(a))'", "did you mean `sqrt`"),
        ("n = 'poisson(§a(1 + a))'", "to multiply"),
        ("n = 'poisson(§normal(a, 1))'", "normal_pdf"),
        ("n = 'poisson(§normal_pdf(a, 1))'", "normal_pdf(x, mean, sd)"),
        ("n = 'poisson(§1e999)'", "too large"),
        ("n = 'poisson(a) §+ 1'", "mixture"),
        ("n = \"\"\"poisson(a \\\n  + §*a)\"\"\"", "expected a number"),
        ("n = §'poisson(a*n)'", "cannot depend on `n`"),
        ("n = §3", "in quotes"),
        ("n = { §densty = 'a' }", "did you mean `density`"),
        ("n = §{ density = 'a', mass = 'a' }", "give one of"),
        ("n = §{ mass = 'a', min = 0.2, max = 0.8 }", "no values"),
        ("n = { density = 'a', max = §'n' }", "cannot depend on `n`"),
        ("n = { distribution = 'poisson(a)', censored = '§hour' }", "did you mean `hours`"),
        ("n = { distribution = §'uniform(0, a)', min = 1 }", "its own limits"),
        ("§n = 'poisson(a*hours)'\nhours = 'exponential(n)'", "no joint distribution"),
        ("§m = 'poisson(a)'", "no observed value"),
        ("§n = 'poisson(a)'\n[data]\nn = 1", "keep one"),
    ];
    let rest = [
        ("[parameters§\n", "not valid TOML"),
        ("version = §2\n[novelty]", "version 1"),
        ("[§parameter]", "did you mean `parameters`"),
        ("parameters.a = §3", "belongs under [data]"),
        ("parameters.a = §{ min = 5, max = 1 }", "`a` has no values"),
        ("parameters.a = §{ min = nan }", "`a` has no values"),
        ("parameters = { a = { min = §'b' }, b = {} }", "cannot depend on a parameter"),
        ("parameters.§n = {}", "two things"),
        ("parameters.a.prior = §'jeffreys'", "leave `prior` out"),
        ("parameters.a.prior = §'poisson(3)'", "whole numbers"),
        ("parameters.a.prior = §'normal(a, 1)'", "itself"),
        ("parameters.a.prior = 'normal(§n, 1)'\ndata.n = 1", "what is observed"),
        ("parameters.a = { max = -1, prior = §'gamma(1, 1)' }", "no mass"),
        ("parameters.rate = {}\nderived.q = '1/§rte'", "did you mean `rate`"),
        ("parameters.a = {}\nderived.q = 'a*§x'\ndata.x = [1]", "for each row"),
        ("parameters.a = {}\nexpectations.'log(§b)' = 1", "not a parameter"),
        ("data.x = [1, §'2']", "finite number"),
        ("data.x = §inf", "finite number"),
    ];
    let observations = observations
        .map(|(text, hint)| (format!("parameters.a = {{}}\n[observations]\n{text}"), hint));
    let rest = rest.map(|(text, hint)| (format!("observations.n = 'poisson(1)'\n{text}"), hint));
    for (marked, hint) in observations.into_iter().chain(rest) {
        let Error::Invalid { message, at } = refusal(&marked.replace('§', "")) else {
            panic!("{marked}")
        };
        assert!(message.contains(hint), "{marked}: {message}");
        let line = marked.lines().nth(at.line - 1).unwrap();
        assert_eq!(line.chars().nth(at.column - 1), Some('§'), "{marked}\n{at}");
    }
    assert!(refusal("").to_string().contains("[observations]"));
}

#[test]
fn a_negative_prior_has_no_trustworthy_answer() {
    let error = refusal(
        "parameters.a = { min = -1, max = 1, prior.density = 'a' }\nobservations.n = 'poisson(1)'",
    );
    assert_eq!(error.fault(), Fault::Untrustworthy);
}

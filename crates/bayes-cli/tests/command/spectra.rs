//! `bayes unfold` and `anisotropy`.

use crate::Scratch;

#[test]
fn a_sparse_response_in_either_order_gives_the_dense_result() {
    let scratch = Scratch::with(&[
        ("counts.csv", "counts\n150\n50\n"),
        ("dense.csv", "0.7,0\n0.15,0.5\n"),
        ("sparse.csv", "true,observed,p\n1,1,0.7\n1,2,0.15\n2,2,0.5\n"),
        ("swapped.csv", "reco_bin,true_bin,p\n1,1,0.7\n2,1,0.15\n2,2,0.5\n"),
        ("measured.csv", "measured,actual,p\n1,1,0.7\n2,1,0.15\n2,2,0.5\n"),
        ("from_zero.csv", "0,0,0.7\n2,1,0.15\n"),
    ]);
    let unfold = |file: &str| {
        scratch.json(&format!("unfold counts.csv --response {file}.csv --ess 500"))[0]["parameters"]
            .clone()
    };
    assert_eq!(["sparse", "swapped", "measured"].map(unfold), ["dense"; 3].map(unfold));
    scratch.refuses("unfold counts.csv --response from_zero.csv", 2, "counted from 1");
}

#[test]
fn an_isotropic_sky_leads_with_a_limit() {
    let command = "anisotropy {examples}/sky.csv --longitude ra --latitude dec";
    assert!(
        Scratch::with(&[])
            .text(&format!("{command} --exposure uniform"))
            .starts_with("The dipole's amplitude is below")
    );
    Scratch::with(&[]).refuses(command, 2, "--exposure");
    Scratch::with(&[]).refuses(&format!("{command} --counts ra,ra"), 2, "`ra` is given twice");
}

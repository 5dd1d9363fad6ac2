//! The distributions, against high-precision tables and against their own laws.

mod families;
mod statrs_faults;
mod table;

#[test]
fn tails_quantiles_and_densities_match_the_table() {
    let rows = table::errors();
    let fails = |row: &&table::Row| !row.errors.iter().all(|&error| error <= table::TOLERANCE);
    let failures: Vec<_> = rows.iter().filter(fails).map(|row| (row.text, row.errors)).collect();
    assert!(rows.len() > 600 && failures.is_empty(), "{} rows; {failures:#?}", rows.len());
}

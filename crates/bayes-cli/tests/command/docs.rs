//! Runs every `console` block of the README and the manual.

#[test]
fn the_examples_in_the_docs_print_what_they_show() {
    // Paths in the examples start from the workspace's root. No other test relies on the folder.
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).unwrap();
    let only = std::env::var("DOCS").ok();
    let cases = trycmd::TestCases::new();
    cases.register_bin("bayes", std::path::Path::new(env!("CARGO_BIN_EXE_bayes")));
    for pages in only.as_deref().map_or(vec!["README*.md", "docs/**/*.md"], |page| vec![page]) {
        cases.case(pages);
    }
    cases.run();
}

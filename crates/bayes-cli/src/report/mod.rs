//! The self-contained page, and its plots as SVG.

mod axis;
mod chart;
mod forest;
mod maps;
mod posterior;
mod svg;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{
    output::{Block, Document, MAX_ROWS, Sheet, first_warnings, printable},
    picture::Picture,
};
pub use posterior::sections;
use svg::Size;

/// Small pictures under one heading.
pub struct Section {
    heading: &'static str,
    note: String,
    pictures: Vec<Picture>,
}

struct Figure {
    title: String,
    file: String,
    svg: Markup,
}

pub struct Report<'a> {
    document: &'a Document,
    /// The command's own pictures.
    leading: Vec<Figure>,
    sections: Vec<(Section, Vec<Figure>)>,
}

impl<'a> Report<'a> {
    pub fn new(document: &'a Document, sections: Vec<Section>) -> Self {
        let mut count = 0;
        let mut draw = |pictures: &[Picture], size: Size| -> Vec<Figure> {
            let figure = |picture: &Picture| {
                let (title, svg) = match picture {
                    Picture::Chart(it) => (&it.title, chart::draw(it, size)),
                    Picture::Forest(it) => (&it.title, forest::draw(it)),
                    Picture::Matrix(it) => (&it.title, maps::matrix(it)),
                    Picture::Sky(it) => (&it.title, maps::sky(it)),
                };
                count += 1;
                let words = title
                    .split(|c: char| !c.is_ascii_alphanumeric())
                    .filter(|word| !word.is_empty());
                let stem: String =
                    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(60).collect();
                Figure { title: title.clone(), file: format!("{count:02}-{stem}.svg"), svg }
            };
            pictures.iter().map(figure).collect()
        };
        let leading = draw(&document.pictures, Size::LARGE);
        let sections =
            sections.into_iter().filter(|section| !section.pictures.is_empty()).map(|section| {
                let figures = draw(
                    &section.pictures,
                    if section.pictures.len() == 1 { Size::LARGE } else { Size::SMALL },
                );
                (section, figures)
            });
        Self { document, leading, sections: sections.collect() }
    }

    /// Returns each plot's file name and text.
    pub fn plots(&self) -> impl Iterator<Item = (&str, String)> {
        let figures =
            self.leading.iter().chain(self.sections.iter().flat_map(|section| &section.1));
        figures.map(|figure| (figure.file.as_str(), format!("{}\n", figure.svg.0)))
    }

    pub fn page(&self, analysis: &str, seed: Option<u64>) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "bayes " (analysis) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { span { "bayes " } (analysis) }
                    @for warning in first_warnings(&self.document.warnings) {
                        p.warning { strong { "Warning: " } (printable(&warning)) }
                    }
                    @for block in &self.document.blocks { (lay_out(block)) }
                    (figures(&self.leading))
                    @for (section, drawn) in &self.sections {
                        h2 { (section.heading) }
                        p.note { (section.note) }
                        (figures(drawn))
                    }
                    footer {
                        pre { (command_line()) }
                        p {
                            "bayes " (env!("CARGO_PKG_VERSION"))
                            @if let Some(seed) = seed { ", seed " (seed) }
                        }
                    }
                    script { (PreEscaped(include_str!("save.js"))) }
                }
            }
        };
        page.into_string()
    }
}

fn lay_out(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Sentence(sentence) => p.lead { (printable(sentence)) },
            Block::Facts(facts) => dl {
                // The page's heading already names the analysis.
                @for (name, value) in facts.iter().filter(|fact| fact.0 != "analysis") {
                    dt { (printable(name)) } dd { (printable(value)) }
                }
            },
            Block::Table(sheet) => (table(sheet)),
        }
    }
}

fn table(sheet: &Sheet) -> Markup {
    let classes: Vec<_> =
        (0..sheet.header.len()).map(|at| sheet.is_numeric(at).then_some("number")).collect();
    html! {
        div.table { table {
            thead { tr {
                @for (name, class) in sheet.header.iter().zip(&classes) { th class=[class] { (printable(name)) } }
            } }
            tbody {
                @for row in sheet.rows.iter().take(MAX_ROWS) { tr {
                    @for (cell, class) in row.iter().zip(&classes) { td class=[class] { (printable(&cell.text)) } }
                } }
            }
        } }
        @if let Some(note) = sheet.abridgement() { p.note { (note) } }
    }
}

fn figures(figures: &[Figure]) -> Markup {
    html! {
        div.figures {
            @for figure in figures {
                figure {
                    figcaption {
                        span { (printable(&figure.title)) }
                        button type="button" data-file=(figure.file) { "Save as SVG" }
                    }
                    (figure.svg)
                }
            }
        }
    }
}

/// The command as a shell would take it.
fn command_line() -> String {
    let quoted = std::env::args_os().skip(1).map(|word| {
        let word = word.to_string_lossy();
        let is_plain = !word.is_empty()
            && word.chars().all(|c| c.is_alphanumeric() || "-_./,=+%:".contains(c));
        if is_plain { format!(" {word}") } else { format!(" '{}'", word.replace('\'', r"'\''")) }
    });
    format!("bayes{}", quoted.collect::<String>())
}

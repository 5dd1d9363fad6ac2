//! Numbers the labels of a column in order of appearance, and compares names as people would.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

#[derive(Default)]
pub struct Labels {
    pub names: Vec<String>,
    indices: HashMap<String, usize>,
    last: usize,
}

impl Labels {
    pub fn index(&mut self, label: &str) -> usize {
        // Rows of one group usually come together.
        if self.names.get(self.last).is_none_or(|last| last != label) {
            self.last = self.indices.get(label).copied().unwrap_or_else(|| self.add(label));
        }
        self.last
    }

    fn add(&mut self, label: &str) -> usize {
        // An accent may be stored in its letter or after it, and a space may be a no-break one.
        let name: String = label.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c }).collect();
        let index = *self.indices.entry(name.clone()).or_insert(self.names.len());
        if index == self.names.len() {
            self.names.push(name);
        }
        self.indices.insert(label.into(), index);
        index
    }

    /// Returns two labels that are likely to be one, typed in two ways.
    pub fn twins(&self) -> Option<(&String, &String)> {
        let mut seen = HashMap::new();
        self.names.iter().find_map(|name| {
            // A whole number gains `.0` in a column that has held a missing value.
            let whole = name.trim_end_matches('0').strip_suffix('.');
            let plain =
                whole.filter(|it| it.parse::<i64>().is_ok()).unwrap_or(name.trim_end_matches('.'));
            Some((seen.insert(fold(plain), name)?, name))
        })
    }
}

/// Tells whether a label is what R, pandas or a spreadsheet writes for a missing one.
pub fn is_absent(label: &str) -> bool {
    matches!(label, "NA" | "N/A" | "n/a" | "NaN" | "nan" | "<NA>" | "#N/A")
}

/// Removes differences of letter case and of character width.
pub fn fold(name: &str) -> String {
    name.trim().nfkc().flat_map(char::to_lowercase).collect()
}

/// Also removes a unit in brackets at the end, and what stands between words.
pub fn fold_loosely(name: &str) -> String {
    let name = fold(name);
    let unit = name.rfind(['[', '(']).filter(|&at| {
        name.ends_with([']', ')']) && (name[..at].ends_with(' ') || name[at..].starts_with('['))
    });
    name[..unit.unwrap_or(name.len())].replace([' ', '_'], "")
}

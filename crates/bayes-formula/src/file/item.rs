//! The entries of a TOML table, with their places in the file.

use std::ops::Range;

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use crate::error::{Mistake, suggestion};

/// A key and its value.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    key: &'a Spanned<std::borrow::Cow<'a, str>>,
    value: &'a Spanned<DeValue<'a>>,
}

/// A string, and the part of the file that spells it.
#[derive(Clone)]
pub(super) struct Text<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
}

impl<'a> Item<'a> {
    pub fn all(table: &'a DeTable<'a>) -> Vec<Self> {
        table.iter().map(|(key, value)| Self { key, value }).collect()
    }

    /// Returns the items that have these `keys`, and refuses any other.
    pub fn pick<const N: usize>(
        items: &[Self],
        keys: [&str; N],
    ) -> Result<[Option<Self>; N], Mistake> {
        if let Some(item) = items.iter().find(|item| !keys.contains(&item.name())) {
            let (name, known, hint) = (item.name(), keys.join(", "), suggestion(item.name(), keys));
            return Err(
                item.refuse_key(format!("`{name}` is not one of the keys here ({known}){hint}"))
            );
        }
        Ok(keys.map(|key| items.iter().copied().find(|item| item.name() == key)))
    }

    pub fn name(self) -> &'a str {
        self.key.get_ref()
    }

    pub fn key(self) -> Text<'a> {
        Text { text: self.name(), span: self.key.span() }
    }

    pub fn table(self) -> Option<Vec<Self>> {
        self.value.get_ref().as_table().map(Self::all)
    }

    pub fn text(self) -> Option<Text<'a>> {
        Some(Text { text: self.value.get_ref().as_str()?, span: self.value.span() })
    }

    pub fn number(self) -> Option<f64> {
        number(self.value.get_ref())
    }

    /// Returns the value, which must be a string. `what` says what it stands for.
    pub fn quoted(self, what: &str) -> Result<Text<'a>, Mistake> {
        self.text()
            .ok_or_else(|| self.refuse(format!("`{}` must be {what}, in quotes", self.name())))
    }

    /// Returns the value, which must be a finite number.
    pub fn finite(self) -> Result<f64, Mistake> {
        self.finite_within(self.value)
    }

    /// Returns the elements of an array, which must be finite numbers.
    pub fn array(self) -> Option<Result<Vec<f64>, Mistake>> {
        Some(
            self.value
                .get_ref()
                .as_array()?
                .iter()
                .map(|element| self.finite_within(element))
                .collect(),
        )
    }

    pub fn refuse(self, message: impl Into<String>) -> Mistake {
        Mistake::at(self.value.span().start, message)
    }

    pub fn refuse_key(self, message: impl Into<String>) -> Mistake {
        Mistake::at(self.key.span().start, message)
    }

    fn finite_within(self, value: &Spanned<DeValue>) -> Result<f64, Mistake> {
        number(value.get_ref()).filter(|number| number.is_finite()).ok_or_else(|| {
            Mistake::at(value.span().start, format!("`{}` needs a finite number here", self.name()))
        })
    }
}

impl Text<'_> {
    /// Returns the offset in the `file` of the string's byte at `offset`. Quotes and escapes put
    /// other characters among those of the string, which are therefore matched one by one.
    pub fn in_file(&self, file: &str, offset: usize) -> usize {
        let mut spelt = file.get(self.span.clone()).unwrap_or_default().char_indices();
        let mut place = 0;
        for (at, wanted) in self.text.char_indices().filter(|it| !it.1.is_whitespace()) {
            let Some((found, _)) = spelt.find(|it| it.1 == wanted) else { break };
            if at >= offset {
                return self.span.start + found;
            }
            place = found + wanted.len_utf8();
        }
        self.span.start + place
    }
}

fn number(value: &DeValue) -> Option<f64> {
    match value {
        DeValue::Integer(whole) => {
            i128::from_str_radix(whole.as_str(), whole.radix()).ok().map(|n| n as f64)
        }
        DeValue::Float(real) => real.as_str().parse().ok(),
        _ => None,
    }
}

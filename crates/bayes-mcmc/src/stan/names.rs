//! Between our names, such as `m[1,2]` and `mean[A]`, and those that readers of Stan CSV accept.

use std::collections::{HashMap, HashSet};

/// Turns `m.1.2` into `m[1,2]`, and leaves any other name alone.
pub(super) fn bracketed(column: &str) -> String {
    match column.split_once('.') {
        Some((base, rest)) if rest.split('.').all(|index| index.parse::<usize>().is_ok()) => {
            format!("{base}[{}]", rest.replace('.', ","))
        }
        _ => column.into(),
    }
}

/// The columns to write, each with the position of its quantity in `names`.
///
/// Readers take a dot for an index, and expect an array to be whole, together and in column-major
/// order. Whatever cannot be such an array becomes scalars: `mean[A]` is written `mean_A`.
pub(super) fn columns(names: &[String]) -> Vec<(usize, String)> {
    let mut families = HashMap::<&str, Vec<_>>::new();
    for (at, name) in names.iter().enumerate() {
        families.entry(base(name)).or_default().push((indices(name), at));
    }
    families.retain(|base, members| plain(base) == *base && is_array(members));
    // Names that need no change keep their claim on it.
    let unchanged = names.iter().filter(|name| plain(name) == **name).cloned();
    let mut taken: HashSet<String> = unchanged.chain(families.keys().map(|&s| s.into())).collect();
    let mut columns = Vec::new();
    for (at, name) in names.iter().enumerate() {
        if let Some(members) = families.get_mut(base(name)) {
            members.sort_by(|a, b| a.0.iter().rev().cmp(b.0.iter().rev()));
            for (indices, at) in members.drain(..) {
                let suffix: String = indices.iter().map(|index| format!(".{index}")).collect();
                columns.push((at, format!("{}{suffix}", base(name))));
            }
        } else {
            let (stem, mut copy) = (plain(name), 1);
            let mut column = stem.clone();
            while column != *name && !taken.insert(column.clone()) {
                copy += 1;
                column = format!("{stem}_{copy}");
            }
            columns.push((at, column));
        }
    }
    columns
}

fn base(name: &str) -> &str {
    name.split_once('[').map_or(name, |(base, _)| base)
}

/// The indices of `m[1,2]`; none unless all are whole numbers from 1, plainly written.
fn indices(name: &str) -> Vec<usize> {
    let inside = name.split_once('[').and_then(|(_, rest)| rest.strip_suffix(']')).unwrap_or("");
    let index = |text: &str| text.parse().ok().filter(|&i: &usize| i > 0 && i.to_string() == text);
    inside.split(',').map(index).collect::<Option<_>>().unwrap_or_default()
}

fn is_array(members: &[(Vec<usize>, usize)]) -> bool {
    let rank = members[0].0.len();
    let extent = |axis: usize| members.iter().map(|member| member.0[axis]).max().unwrap_or(0);
    rank > 0
        && members.iter().all(|member| member.0.len() == rank)
        && (0..rank).map(extent).try_fold(1, usize::checked_mul) == Some(members.len())
}

/// Letters and digits joined by underscores, starting with a letter.
fn plain(name: &str) -> String {
    let signed = name.replace("[-", "[m").replace(",-", ",m");
    let words: Vec<&str> =
        signed.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let joined = words.join("_");
    // ArviZ keeps these two for its axes.
    let fit = joined.starts_with(char::is_alphabetic) && !["chain", "draw"].contains(&&*joined);
    if fit { joined } else { format!("q{joined}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(names: &[&str]) -> String {
        let names: Vec<String> = names.iter().map(|&name| name.into()).collect();
        columns(&names).into_iter().map(|column| column.1).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn whole_arrays_are_gathered_in_column_major_order() {
        let names = ["m[1,1]", "m[1,2]", "s", "m[2,1]", "m[2,2]"];
        assert_eq!(written(&names), "m.1.1 m.2.1 m.1.2 m.2.2 s");
    }

    #[test]
    fn everything_else_becomes_distinct_scalars() {
        assert_eq!(written(&["mean", "mean[1]", "mean[2]"]), "mean mean_1 mean_2");
        assert_eq!(written(&["t[1]", "t[3]", "a[1,-1]", "a[1,1]"]), "t_1 t_3 a_1_m1 a_1_1");
        assert_eq!(written(&["d[A,B]", "d[A B]", "d_A_B"]), "d_A_B_2 d_A_B_3 d_A_B");
        assert_eq!(written(&["=1+1", "chain", "lp__", "x.y", "σ"]), "q1_1 qchain lp x_y σ");
    }

    #[test]
    fn only_numbered_parts_become_indices() {
        assert_eq!(["m.1.2", "z.real", "s"].map(bracketed), ["m[1,2]", "z.real", "s"]);
    }
}

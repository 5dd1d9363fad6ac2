//! Sorting draws, which would otherwise be most of the cost of ranking them.

/// Work on fewer values than this is not worth sharing between threads.
pub(super) const GRAIN: usize = 1 << 15;

/// A draw and its position among the others.
pub(super) type Ranked = (f64, usize);

/// Sorts finite draws by value.
///
/// Two counting passes order them by their place on a fine grid. That leaves few to be compared,
/// unless the tails are very long.
pub(super) fn sort(draws: &mut [Ranked]) {
    let order = |a: &Ranked, b: &Ranked| a.0.total_cmp(&b.0);
    if draws.len() > 4 * GRAIN {
        let (low, _, high) = draws.select_nth_unstable_by(draws.len() / 2, order);
        rayon::join(|| sort(low), || sort(high));
        return;
    }
    let bits = (draws.len().max(1).ilog2() + 8) / 2;
    let (low, high) = draws.iter().fold((f64::MAX, f64::MIN), |(low, high), &(x, _)| {
        (if x < low { x } else { low }, if x > high { x } else { high })
    });
    let (mask, scale) = ((1 << bits) - 1, f64::from((1_u32 << (2 * bits)) - 1) / (high - low));
    let cell = |draw: &Ranked| ((draw.0 - low) * scale) as u32;
    if !scale.is_normal() {
        return draws.sort_unstable_by(order);
    }
    let mut spare = vec![(0.0, 0); draws.len()];
    distribute(draws, &mut spare, 1 << bits, |draw| (cell(draw) & mask) as usize);
    distribute(&spare, draws, 1 << bits, |draw| (cell(draw) >> bits) as usize);
    for run in draws.chunk_by_mut(|a, b| cell(a) == cell(b)).filter(|run| run.len() > 1) {
        run.sort_unstable_by(order);
    }
}

/// A stable counting sort.
fn distribute(from: &[Ranked], to: &mut [Ranked], bins: usize, bin: impl Fn(&Ranked) -> usize) {
    let mut starts = vec![0_u32; bins];
    from.iter().for_each(|draw| starts[bin(draw)] += 1);
    starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));
    for draw in from {
        let next = &mut starts[bin(draw)];
        to[*next as usize] = *draw;
        *next += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_spread_of_values_is_sorted() {
        let spreads: [fn(f64) -> f64; 6] = [
            |u| u,
            |u| u.round(),
            |u| u.recip(),
            |u| 1e6 + 1e-9 * u,
            |u| u * f64::MAX,
            |u| u * 1e-320,
        ];
        for (spread, len) in spreads.into_iter().zip([5 * GRAIN, 100, 9000, 500, 50, 50]) {
            let mut draws: Vec<Ranked> = (1..len).map(|i| (spread((i as f64).sin()), i)).collect();
            sort(&mut draws);
            assert!(draws.is_sorted_by_key(|draw| draw.0));
            assert_eq!(draws.iter().map(|draw| draw.1).sum::<usize>(), len * (len - 1) / 2);
        }
    }
}

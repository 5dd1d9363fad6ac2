//! Replicates of an experiment.

use std::borrow::Cow;

use rand::{Rng, RngExt};

use super::{
    Data, Design, Error, Law,
    design::{Site, observer},
    family::Member,
    free::Curve,
    nodes,
    table::{Group, Table},
};
use crate::{dist::Family, require};

/// The most events that a simulated Poisson process may be expected to have.
const MOST_EVENTS: f64 = 1e8;

impl Design<'_> {
    /// Returns the data with every observed quantity drawn afresh at `theta`.
    ///
    /// A row that was censored keeps its limit. One that was not draws a limit beyond its observed
    /// value from the Kaplan–Meier estimate of the limits' distribution, as in the conditional
    /// bootstrap of Davison and Hinkley (1997). Without observed values, nothing is censored.
    ///
    /// # Errors
    ///
    /// Those of [`Likelihood::ln`](super::Likelihood::ln), and [`Error::Core`] if observations are
    /// each other's covariates.
    pub fn simulate(&self, theta: &[f64], rng: &mut dyn Rng) -> Result<Data, Error> {
        let mut replicate = self.data().clone();
        let mut waiting: Vec<Site> = self.sites(theta)?.collect();
        while let Some(first) = waiting.first() {
            let is_waiting = |name: &String| {
                observer(&self.terms, name)
                    .is_some_and(|index| waiting.iter().any(|site| site.index == index))
            };
            let Some(ready) =
                waiting.iter().position(|site| !site.term().covariates.iter().any(is_waiting))
            else {
                let name = first.term().name();
                let message = format!(
                    "`{name}` cannot be simulated, since observations depend on each other in a circle"
                );
                return Err(crate::Error::Input(message).into());
            };
            replicate = redraw(waiting.remove(ready), replicate, rng)?;
        }
        Ok(replicate)
    }
}

/// Replaces one term's observations in `data`.
fn redraw(site: Site, mut data: Data, rng: &mut dyn Rng) -> Result<Data, Error> {
    let (term, design) = (site.term(), site.design);
    let table = Table::gather(term, &data, design.size)?;
    let groups = || match term.covariates.iter().any(|name| observer(&design.terms, name).is_some())
    {
        true => site.groups_in(&data).map(Cow::Owned),
        false => site.groups().map(Cow::Borrowed),
    };
    let mut columns = match term.law {
        Law::Family(family) => vec![draw_family(site, family, &table, rng)?],
        Law::Free => draw_rows(site, &groups()?, table.len, rng)?,
        Law::Intensity => draw_events(&Curve::new(site, &groups()?[0].covariates)?, rng)?,
    };
    let mut names: Vec<&String> = term.observed.iter().map(|(name, _)| name).collect();
    if let Some(name) = &term.censored {
        let was_observed = data.get(name).is_some()
            && data.get(term.name()).is_some_and(|values| values.len() == table.len);
        let limits = if was_observed {
            let (observed, is_censored) = table.observed(term, &data)?;
            draw_limits(&observed[0], &is_censored, rng)
        } else {
            vec![f64::INFINITY; table.len]
        };
        let flags = columns[0].iter().zip(&limits).map(|(x, limit)| f64::from(x > limit)).collect();
        columns[0].iter_mut().zip(limits).for_each(|(x, limit)| *x = x.min(limit));
        columns.push(flags);
        names.push(name);
    }
    let is_number = table.is_single && term.law != Law::Intensity;
    for (name, column) in names.into_iter().zip(columns) {
        data = if is_number { data.number(name, column[0]) } else { data.column(name, column) };
    }
    Ok(data)
}

fn draw_family(
    site: Site,
    family: Family,
    table: &Table,
    rng: &mut dyn Rng,
) -> Result<Vec<f64>, Error> {
    let outputs = site.outputs(&site.rows(table.unobserved(&Vec::from_iter(0..table.len))));
    let outputs: Vec<&[f64]> = outputs.iter().map(Vec::as_slice).collect();
    let member = |row| Member::at(site, family, &outputs, row).check_strictly(site);
    (0..table.len).map(|row| Ok(member(row)?.draw(rng))).collect()
}

fn draw_rows(
    site: Site,
    groups: &[Group],
    len: usize,
    rng: &mut dyn Rng,
) -> Result<Vec<Vec<f64>>, Error> {
    let mut columns = vec![vec![0.0; len]; site.term().observed.len()];
    for group in groups {
        let drawn = Curve::new(site, &group.covariates)?.draw(group.rows.len(), rng)?;
        for (column, drawn) in columns.iter_mut().zip(drawn) {
            group.rows.iter().zip(drawn).for_each(|(&row, x)| column[row] = x);
        }
    }
    Ok(columns)
}

fn draw_events(curve: &Curve, rng: &mut dyn Rng) -> Result<Vec<Vec<f64>>, Error> {
    let mean = match curve.rule() {
        Err(crate::Error::Vanishes { .. }) => 0.0,
        rule => rule.map_err(|cause| curve.explain(cause))?.ln_total.exp(),
    };
    require::that(mean <= MOST_EVENTS, "the expected number of events", "at most 1e8", mean)?;
    curve.draw(Family::Poisson.draw(&[mean], rng) as usize, rng)
}

impl Curve<'_> {
    /// Returns `count` draws, as a column for each dimension.
    pub(super) fn draw(&self, count: usize, rng: &mut dyn Rng) -> Result<Vec<Vec<f64>>, Error> {
        let Site { design, index, theta } = self.site;
        let mut columns = vec![Vec::with_capacity(count); self.supports.len()];
        for _ in 0..count {
            let Some(point) = design.model.draw(index, theta, self.covariates, rng) else {
                if self.supports.len() > super::term::MOST_DIMENSIONS {
                    let name = self.site.term().name();
                    let message = format!(
                        "`{name}` has too many dimensions to integrate over, so the model must draw it"
                    );
                    return Err(crate::Error::Input(message).into());
                }
                let ln_f = &mut |observed| self.ln_f(observed);
                return nodes::draw(&self.supports, &self.landmarks, ln_f, count, rng)
                    .map_err(|cause| self.explain(cause));
            };
            columns.iter_mut().zip(point).for_each(|(column, x)| column.push(x));
        }
        Ok(columns)
    }
}

/// Returns the value at which each row would have been censored.
fn draw_limits(observed: &[f64], is_censored: &[bool], rng: &mut dyn Rng) -> Vec<f64> {
    let mut order: Vec<usize> = (0..observed.len()).collect();
    order.sort_by(|&a, &b| {
        observed[a].total_cmp(&observed[b]).then(is_censored[a].cmp(&is_censored[b]))
    });
    // The chance that a limit lies beyond each row, in that order.
    let mut chance = 1.0;
    let mut beyond = Vec::new();
    for (rank, &row) in order.iter().enumerate() {
        chance *= 1.0 - f64::from(is_censored[row]) / (order.len() - rank) as f64;
        beyond.push(chance);
    }
    let mut limits = observed.to_vec();
    for (rank, &row) in order.iter().enumerate().filter(|(_, row)| !is_censored[**row]) {
        let level = beyond[rank] * rng.random::<f64>();
        let reached = order.get(beyond.partition_point(|&chance| chance > level));
        limits[row] = reached.map_or(f64::INFINITY, |&other| observed[other]);
    }
    limits
}

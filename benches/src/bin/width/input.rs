//! Generated tables, and the files that hold them.

use std::{
    fs::{self, File},
    hint::black_box,
    io::{BufRead, BufReader, BufWriter, Write},
    ops::Index,
};

use bayes_core::{
    dist::Family,
    random::{Stream, stream},
};
use benches::Outcome;

/// The columns of `data.csv`, and any other files.
#[derive(Default)]
pub struct Input {
    pub columns: Vec<(String, Vec<f64>)>,
    files: Vec<(&'static str, String)>,
    /// The size that the job was given.
    pub size: usize,
}

/// Draws for one row.
pub struct Dice(Stream);

impl Dice {
    pub fn draw(&mut self, family: Family, arguments: &[f64]) -> f64 {
        family.draw(arguments, &mut self.0)
    }

    pub fn normal(&mut self) -> f64 {
        self.draw(Family::Normal, &[0.0, 1.0])
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.draw(Family::Uniform, &[low, high])
    }
}

impl Input {
    /// Makes a table with the columns named in `header`, from each row's number.
    pub fn table<R: AsRef<[f64]>>(
        header: &str,
        rows: usize,
        mut row: impl FnMut(usize, &mut Dice) -> R,
    ) -> Self {
        let column = |name: &str| (name.to_owned(), Vec::with_capacity(rows));
        let mut columns: Vec<_> = header.split(',').map(column).collect();
        let mut dice = Dice(stream(7, rows as u64));
        for number in 0..rows {
            let values = row(number, &mut dice);
            // Seven digits, as an instrument might write.
            let cells = values.as_ref().iter().map(|&value| f64::from(value as f32));
            columns.iter_mut().zip(cells).for_each(|(column, cell)| column.1.push(cell));
        }
        Self { columns, files: Vec::new(), size: rows }
    }

    pub fn sized(self, size: usize) -> Self {
        Self { size, ..self }
    }

    pub fn with_file(mut self, name: &'static str, text: impl Into<String>) -> Self {
        self.files.push((name, text.into()));
        self
    }

    pub fn file(&self, name: &str) -> &str {
        self.files.iter().find(|file| file.0 == name).map_or("", |file| &file.1)
    }

    /// Returns each row of the first `N` columns.
    pub fn rows<const N: usize>(&self) -> impl Iterator<Item = [f64; N]> {
        (0..self.len()).map(|i| std::array::from_fn(|k| self[k][i]))
    }

    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |column| column.1.len())
    }

    /// Writes the files to the current folder.
    pub fn write(&self) -> Outcome {
        self.files.iter().try_for_each(|(name, text)| fs::write(name, text))?;
        let mut file = BufWriter::new(File::create("data.csv")?);
        let names: Vec<&str> = self.columns.iter().map(|column| &*column.0).collect();
        write!(file, "{}", names.join(","))?;
        for i in 0..self.len() {
            for (k, (_, column)) in self.columns.iter().enumerate() {
                write!(file, "{}{}", if k == 0 { '\n' } else { ',' }, column[i] as f32)?;
            }
        }
        Ok(file.flush()?)
    }

    /// Parses every cell of the table that was written, with the standard library on one thread.
    pub fn read_back(&self) -> Outcome {
        let (mut file, mut line) = (BufReader::new(File::open("data.csv")?), String::new());
        while file.read_line(&mut line)? > 0 {
            black_box(line.trim_end().split(',').flat_map(str::parse::<f64>).sum::<f64>());
            line.clear();
        }
        Ok(())
    }
}

impl Index<usize> for Input {
    type Output = [f64];

    fn index(&self, column: usize) -> &[f64] {
        &self.columns[column].1
    }
}

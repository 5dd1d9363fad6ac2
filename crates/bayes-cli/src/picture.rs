//! Pictures as plain data. A command says what to show, and the report decides how it looks.

use bayes_core::{Interval, Level, Marginal};

#[derive(Debug, Clone)]
pub enum Picture {
    Chart(Chart),
    Forest(Forest),
    Matrix(Matrix),
    Sky(Sky),
}

/// Curves, bands and points on two axes: a fit over its data, values by bin, a spectrum, a ROC curve.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Chart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub layers: Vec<Layer>,
}

#[derive(Debug, Clone, Default)]
pub struct Axis {
    pub label: String,
    pub logarithmic: bool,
    /// The range to show; by default, that of the layers.
    pub range: Option<Interval>,
    /// Whether only whole numbers get ticks.
    pub whole: bool,
    /// Names to show in place of the numbers 1, 2, …
    pub names: Vec<String>,
}

/// Layers of one name share a colour and an entry in the legend. An empty name has no entry.
#[derive(Debug, Clone)]
pub struct Layer {
    pub name: String,
    pub mark: Mark,
}

#[derive(Debug, Clone)]
pub enum Mark {
    /// A curve through `[x, y]`, broken where a value is not finite.
    Line(Vec<[f64; 2]>),
    /// A dashed curve, for something to compare with.
    Guide(Vec<[f64; 2]>),
    /// A shaded band through `[x, low, high]`.
    Band(Vec<[f64; 3]>),
    /// A shaded area inside closed loops of `[x, y]`.
    Area(Vec<Vec<[f64; 2]>>),
    /// Dots, with any error bars. Thousands are thinned.
    Points(Vec<Point>),
    /// Bars from zero, each `[left, right, height]`.
    Bars(Vec<[f64; 3]>),
}

#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// An error bar, or a bin.
    pub x_range: Option<Interval>,
    pub y_range: Option<Interval>,
}

impl Chart {
    pub fn new(
        title: impl Into<String>,
        x_label: impl Into<String>,
        y_label: impl Into<String>,
    ) -> Self {
        let axis = |label| Axis { label, ..Axis::default() };
        Self {
            title: title.into(),
            x: axis(x_label.into()),
            y: axis(y_label.into()),
            layers: Vec::new(),
        }
    }

    /// Adds a layer, over those before it.
    pub fn with(mut self, name: impl Into<String>, mark: Mark) -> Self {
        self.layers.push(Layer { name: name.into(), mark });
        self
    }

    /// Chooses which axes are logarithmic.
    pub fn logarithmic(mut self, x: bool, y: bool) -> Self {
        (self.x.logarithmic, self.y.logarithmic) = (x, y);
        self
    }
}

impl Point {
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y, x_range: None, y_range: None }
    }

    /// The median of `marginal` at `x`, with its central 68% as the error bar.
    pub fn of(x: f64, marginal: &Marginal) -> Self {
        let estimate = Estimate::of(marginal);
        Self { y_range: Some(estimate.inner), ..Self::new(x, estimate.centre) }
    }

    /// Adds symmetric error bars.
    pub fn errors(self, x_error: Option<f64>, y_error: Option<f64>) -> Self {
        let around = |centre: f64, error: Option<f64>| {
            error.map(|it| Interval::new(centre - it, centre + it))
        };
        Self { x_range: around(self.x, x_error), y_range: around(self.y, y_error), ..self }
    }
}

/// One row for each group, with its estimate beside what was observed.
#[derive(Debug, Clone)]
pub struct Forest {
    pub title: String,
    /// The label of the axis.
    pub quantity: String,
    pub rows: Vec<ForestRow>,
    /// A band behind all the rows, such as the common mean, with its name.
    pub overall: Option<(String, Estimate)>,
}

#[derive(Debug, Clone)]
pub struct ForestRow {
    pub label: String,
    pub estimate: Option<Estimate>,
    /// A value and its standard error, which may be 0.
    pub observed: Option<(f64, f64)>,
}

/// A median, with the central 68% and 95%.
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub centre: f64,
    pub inner: Interval,
    pub outer: Interval,
}

impl Estimate {
    pub fn of(marginal: &Marginal) -> Self {
        let [inner, outer] = [Level::ONE_SIGMA, Level::NINETY_FIVE].map(|it| marginal.central(it));
        Self { centre: marginal.median(), inner, outer }
    }
}

/// A square matrix of correlations, from −1 to 1.
#[derive(Debug, Clone)]
pub struct Matrix {
    pub title: String,
    pub labels: Vec<String>,
    pub rows: Vec<Vec<f64>>,
}

/// A map of the whole sky. Directions are `[longitude, latitude]`, in degrees.
#[derive(Debug, Clone, Default)]
pub struct Sky {
    pub title: String,
    /// The label of the colour scale.
    pub quantity: String,
    /// Values at the centres of equal cells, or none: rows from latitude −90 up, and in each the
    /// longitudes from 0 to 360. 36 rows of 72 look smooth.
    pub field: Vec<Vec<f64>>,
    pub events: Vec<[f64; 2]>,
    /// Posterior draws of a direction.
    pub draws: Vec<[f64; 2]>,
    /// The best estimate of that direction.
    pub best: Option<[f64; 2]>,
}

macro_rules! picture_from {
    ($($kind:ident),+) => {$(
        impl From<$kind> for Picture {
            fn from(picture: $kind) -> Self {
                Self::$kind(picture)
            }
        }
    )+};
}

picture_from!(Chart, Forest, Matrix, Sky);

//! A small linear least-squares problem, gathered a row at a time into its normal equations.

pub struct System {
    count: usize,
    /// The lower triangle of JᵀJ, in a full square.
    matrix: Vec<f64>,
    /// −Jᵀr: the way downhill.
    downhill: Vec<f64>,
    /// The sum of the squared misses.
    pub cost: f32,
}

impl System {
    pub fn new(unknowns: usize) -> Self {
        Self {
            count: unknowns,
            matrix: vec![0.0; unknowns * unknowns],
            downhill: vec![0.0; unknowns],
            cost: 0.0,
        }
    }

    /// Adds a `miss`, and how fast unknowns change it. An unknown may come more than once.
    pub fn add(&mut self, miss: f32, row: &[(usize, f32)]) {
        self.cost += miss * miss;
        for &(first, rate) in row {
            self.downhill[first] -= f64::from(rate * miss);
            for &(second, other) in row.iter().filter(|other| other.0 <= first) {
                self.matrix[first * self.count + second] += f64::from(rate) * f64::from(other);
            }
        }
    }

    pub fn downhill(&self, unknown: usize) -> f32 {
        self.downhill[unknown] as f32
    }

    /// The step that lowers the cost most when each unknown has a positive `damping`, by Cholesky's method.
    pub fn step(&self, damping: impl Fn(usize) -> f32) -> Vec<f32> {
        let count = self.count;
        let mut lower = self.matrix.clone();
        let mut step = self.downhill.clone();
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        for row in 0..count {
            let (above, own) = lower.split_at_mut(row * count);
            for column in 0..row {
                let other = &above[column * count..][..=column];
                own[column] = (own[column] - dot(&own[..column], other)) / other[column];
            }
            let damping = f64::from(damping(row));
            own[row] = (own[row] + damping - dot(&own[..row], &own[..row])).max(damping).sqrt();
            step[row] = (step[row] - dot(&own[..row], &step)) / own[row];
        }
        for row in (0..count).rev() {
            step[row] /= lower[row * count + row];
            for column in 0..row {
                step[column] -= lower[row * count + column] * step[row];
            }
        }
        step.into_iter().map(|value| value as f32).collect()
    }
}

#[test]
fn it_solves_two_equations() {
    // x + 2y = 5 and 3x − y = 1, from x = y = 0.
    let mut system = System::new(2);
    system.add(-5.0, &[(0, 1.0), (1, 1.0), (1, 1.0)]);
    system.add(-1.0, &[(1, -1.0), (0, 3.0)]);
    let step = system.step(|_| 1e-9);
    assert!((step[0] - 1.0).abs() + (step[1] - 2.0).abs() < 1e-5, "{step:?}");
}

//! A small linear least-squares problem, gathered a row at a time into its normal equations.
//!
//! The root's unknowns come first and bear on everything, while a leg's bear only on each other and on those.
//! So they are eliminated last first, and each equation keeps only its run from the first entry that is not
//! zero. A centipede then costs as much as its legs, and not as their cube.

pub struct System {
    /// The lower triangle of JᵀJ, last unknown first. Each row ends on the diagonal.
    rows: Vec<Vec<f64>>,
    /// −Jᵀr, the way downhill, in the same order.
    downhill: Vec<f64>,
    /// The sum of the squared misses.
    pub cost: f32,
}

impl System {
    pub fn new(unknowns: usize) -> Self {
        Self { rows: vec![Vec::new(); unknowns], downhill: vec![0.0; unknowns], cost: 0.0 }
    }

    /// Adds a `miss`, and how fast unknowns change it. They come in rising order, each once.
    pub fn add(&mut self, miss: f32, rates: &[(usize, f32)]) {
        self.cost += miss * miss;
        let last = rates.last().map_or(0, |&(unknown, _)| unknown);
        for (nth, &(first, rate)) in rates.iter().enumerate() {
            let place = self.rows.len() - 1 - first;
            self.downhill[place] -= f64::from(rate * miss);
            let row = &mut self.rows[place];
            if row.len() <= last - first {
                row.splice(0..0, std::iter::repeat_n(0.0, last - first + 1 - row.len()));
            }
            let diagonal = row.len() - 1;
            for &(second, other) in &rates[nth..] {
                row[diagonal - (second - first)] += f64::from(rate) * f64::from(other);
            }
        }
    }

    pub fn downhill(&self, unknown: usize) -> f32 {
        self.downhill[self.rows.len() - 1 - unknown] as f32
    }

    /// The step that lowers the cost most when each unknown has a positive `damping`, by Cholesky's method.
    pub fn step(&self, damping: impl Fn(usize) -> f32) -> Vec<f32> {
        // Of two runs that end in the same column.
        let dot = |a: &[f64], b: &[f64]| a.iter().rev().zip(b.iter().rev()).map(|(a, b)| a * b).sum::<f64>();
        let mut lower: Vec<Vec<f64>> = Vec::with_capacity(self.rows.len());
        let mut step = self.downhill.clone();
        for (place, row) in self.rows.iter().enumerate() {
            let mut own = if row.is_empty() { vec![0.0] } else { row.clone() };
            let diagonal = own.len() - 1;
            for (nth, other) in lower[place - diagonal..].iter().enumerate() {
                let (before, pivot) = other.split_at(other.len() - 1);
                own[nth] = (own[nth] - dot(&own[..nth], before)) / pivot[0];
            }
            let damping = f64::from(damping(self.rows.len() - 1 - place));
            own[diagonal] =
                (own[diagonal] + damping - dot(&own[..diagonal], &own[..diagonal])).max(damping).sqrt();
            step[place] = (step[place] - dot(&own[..diagonal], &step[..place])) / own[diagonal];
            lower.push(own);
        }
        for (place, own) in lower.iter().enumerate().rev() {
            let diagonal = own.len() - 1;
            step[place] /= own[diagonal];
            let solved = step[place];
            step[place - diagonal..place]
                .iter_mut()
                .zip(own)
                .for_each(|(step, entry)| *step -= entry * solved);
        }
        step.into_iter().rev().map(|value| value as f32).collect()
    }
}

#[test]
fn it_solves_equations_in_which_one_unknown_ties_the_others() {
    // x + 2y = 5, 3x − y = 1 and x + z = 4, from nothing. The fourth unknown is in none.
    let mut system = System::new(4);
    system.add(-5.0, &[(0, 1.0), (1, 2.0)]);
    system.add(-1.0, &[(0, 3.0), (1, -1.0)]);
    system.add(-4.0, &[(0, 1.0), (2, 1.0)]);
    let step = system.step(|_| 1e-9);
    assert!(
        step.iter().zip([1.0, 2.0, 3.0, 0.0]).all(|(found, right)| (found - right).abs() < 1e-5),
        "{step:?}"
    );
}

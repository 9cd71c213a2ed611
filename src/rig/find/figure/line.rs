//! A line through many points, measured along its length.

use crate::mesh::Segment;
use glam::Vec3;

/// Enough passes to take out the steps of a way from cell to cell.
const SMOOTHING_PASSES: usize = 6;

/// At least one point.
#[derive(Clone, Debug)]
pub struct Line {
    points: Vec<Vec3>,
    arcs: Vec<f32>,
}

impl Line {
    pub fn new(points: impl IntoIterator<Item = Vec3>) -> Self {
        let mut points: Vec<Vec3> = points.into_iter().collect();
        points.dedup();
        let steps = points.windows(2).scan(0.0, |arc, pair| {
            *arc += pair[0].distance(pair[1]);
            Some(*arc)
        });
        Self { arcs: std::iter::once(0.0).chain(steps).collect(), points }
    }

    pub fn smoothed(mut self) -> Self {
        for _ in 0..SMOOTHING_PASSES {
            let inner = self.points.windows(3).map(|three| three[0].midpoint(three[2]).midpoint(three[1]));
            self = Self::new([self.start()].into_iter().chain(inner).chain([self.end()]));
        }
        self
    }

    pub fn points(&self) -> &[Vec3] {
        &self.points
    }

    pub fn length(&self) -> f32 {
        self.arcs[self.arcs.len() - 1]
    }

    pub fn start(&self) -> Vec3 {
        self.points[0]
    }

    pub fn end(&self) -> Vec3 {
        self.points[self.points.len() - 1]
    }

    /// The point at an arc length, or the nearer end.
    pub fn at(&self, arc: f32) -> Vec3 {
        match self.arcs.partition_point(|&other| other <= arc) {
            0 => self.start(),
            next if next == self.points.len() => self.end(),
            next => {
                let share = (arc - self.arcs[next - 1]) / (self.arcs[next] - self.arcs[next - 1]);
                self.points[next - 1].lerp(self.points[next], share)
            }
        }
    }

    /// The point at a share of its length.
    pub fn at_share(&self, share: f32) -> Vec3 {
        self.at(share * self.length())
    }

    /// Its direction around an arc length, over a tenth of its length.
    pub fn direction(&self, arc: f32) -> Vec3 {
        let span = 0.05 * self.length();
        (self.at(arc + span) - self.at(arc - span)).normalize_or(Vec3::Y)
    }

    /// The arc lengths that part it into so many equal steps, both ends included.
    pub fn stations(&self, steps: usize) -> impl DoubleEndedIterator<Item = f32> + Clone + use<> {
        let length = self.length();
        (0..=steps).map(move |step| length * step as f32 / steps as f32)
    }

    /// The points at those.
    pub fn divided(&self, steps: usize) -> Vec<Vec3> {
        self.stations(steps).map(|arc| self.at(arc)).collect()
    }

    /// The first arc length, of a fine division, whose point passes a test.
    pub fn first(&self, passes: impl Fn(Vec3) -> bool) -> Option<f32> {
        self.stations(100).find(|&arc| passes(self.at(arc)))
    }

    /// The last such.
    pub fn last(&self, passes: impl Fn(Vec3) -> bool) -> Option<f32> {
        self.stations(100).rfind(|&arc| passes(self.at(arc)))
    }

    /// The arc length of its point that is nearest to `point`.
    pub fn nearest(&self, point: Vec3) -> f32 {
        let offer = |(pair, &arc): (&[Vec3], &f32)| {
            let segment = Segment::new(pair[0], pair[1]);
            (segment.distance(point), arc + segment.along(point).clamp(0.0, segment.length))
        };
        let offers = self.points.windows(2).zip(&self.arcs).map(offer);
        offers.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, arc)| arc)
    }

    pub fn distance(&self, point: Vec3) -> f32 {
        self.at(self.nearest(point)).distance(point)
    }

    /// The part between two arc lengths.
    pub fn part(&self, from: f32, to: f32) -> Self {
        let inner = self.points.iter().zip(&self.arcs).filter(|&(_, &arc)| from < arc && arc < to);
        Self::new([self.at(from)].into_iter().chain(inner.map(|(&point, _)| point)).chain([self.at(to)]))
    }

    /// The part beyond an arc length.
    pub fn beyond(&self, arc: f32) -> Self {
        self.part(arc, self.length())
    }

    /// The same, starting from other points first.
    pub fn after(&self, points: &[Vec3]) -> Self {
        Self::new(points.iter().chain(&self.points).copied())
    }

    pub fn reversed(&self) -> Self {
        Self::new(self.points.iter().rev().copied())
    }
}

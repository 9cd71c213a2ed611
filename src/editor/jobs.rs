//! Slow work on other threads. Rigs are built in one lane; files wait their turn in another.

use super::{Editor, Level};
use crate::progress::Progress;
use crate::scene::{Scene, Stage};
use crate::{Error, Result};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

/// What a job does to the editor when it is done.
type Finish = Box<dyn FnOnce(&mut Editor) + Send>;
type Work = Box<dyn FnOnce() -> Result<Finish> + Send>;
type Waker = Arc<dyn Fn() + Send + Sync>;

#[derive(Default)]
pub struct Jobs {
    /// With the scene that it builds.
    building: Option<(Running<Stage>, Scene)>,
    current: Option<Running<Finish>>,
    waiting: VecDeque<(String, Work)>,
    waker: Option<Waker>,
    /// Each save holds a copy until it ends, however it ends.
    pub(super) saves: Arc<()>,
}

struct Running<T> {
    label: String,
    started: Instant,
    progress: Arc<Progress>,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> Running<T> {
    fn start(label: String, waker: Option<Waker>, work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let ((sender, result), progress) = (channel(), Arc::<Progress>::default());
        let watcher = progress.clone();
        std::thread::spawn(move || {
            let _ = sender.send(watcher.watch(work));
            waker.inspect(|wake| wake());
        });
        Self { label, started: Instant::now(), progress, result }
    }

    fn result(&self, patience: Duration) -> Option<Result<T>> {
        match self.result.recv_timeout(patience) {
            Ok(result) => Some(result),
            Err(RecvTimeoutError::Timeout) => None,
            Err(_) => Some(Err(Error::new(format_args!("{} stopped on a fault in withy", self.label)))),
        }
    }

    fn status(&self) -> (&str, Duration, Option<u32>) {
        (&self.label, self.started.elapsed(), self.progress.percent())
    }
}

impl Editor {
    /// Has `wake` called, from another thread, whenever [`Self::poll`] has something to do.
    pub fn on_job_done(&mut self, wake: impl Fn() + Send + Sync + 'static) {
        self.jobs.waker = Some(Arc::new(wake));
    }

    /// Runs `work` on another thread after earlier jobs, and hands its result to `finish` on this one.
    pub fn spawn<T: Send + 'static>(
        &mut self,
        label: String,
        work: impl FnOnce() -> Result<T> + Send + 'static,
        finish: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        let work = || work().map(|result| Box::new(|editor: &mut Self| finish(editor, result)) as Finish);
        self.jobs.waiting.push_back((label, Box::new(work)));
        self.start_next_job();
    }

    /// What is being done, for how long now, and how many percent of it if that is known.
    pub fn busy_with(&self) -> Option<(&str, Duration, Option<u32>)> {
        let building = || self.jobs.building.as_ref().map(|(running, _)| running.status());
        self.jobs.current.as_ref().map(Running::status).or_else(building)
    }

    /// Takes in the results of jobs that are done.
    pub fn poll(&mut self) {
        self.collect(Duration::ZERO);
    }

    /// Waits for the stage to catch up with the scene, but only until it has been at that for `quick`.
    pub fn await_quick_build(&mut self, quick: Duration) {
        let spent = self.jobs.building.as_ref().map(|(running, _)| running.status().1);
        if let Some(left) = spent.and_then(|spent| quick.checked_sub(spent)) {
            self.collect_build(left);
        }
    }

    /// Waits for every job.
    pub fn settle(&mut self) {
        while self.busy_with().is_some() && (self.jobs.building.is_some() || !self.is_dragging()) {
            self.collect(Duration::from_millis(50));
        }
    }

    /// Stops the job that [`Self::busy_with`] names.
    pub fn cancel_job(&mut self) {
        if let Some(running) = self.jobs.current.take() {
            running.progress.cancel();
            self.start_next_job();
        } else if let Some((running, _)) = self.jobs.building.take() {
            running.progress.cancel();
            self.fall_back();
        }
    }

    /// Stops every job.
    pub fn cancel_all_jobs(&mut self) {
        while self.busy_with().is_some() {
            self.cancel_job();
        }
    }

    /// Whether a file is being written, or waits to be.
    pub fn is_saving(&self) -> bool {
        Arc::strong_count(&self.jobs.saves) > 1
    }

    /// Brings the stage up to the scene, or starts to. `spare` may have rigs that it needs.
    pub(super) fn catch_up(&mut self, spare: Stage) {
        let known = self.stage.clone().joined(spare);
        if let Some(stage) = known.reused(&self.scene) {
            (self.stage, self.jobs.building) = (stage, None);
            self.history.mark_proven();
        } else if self.jobs.building.is_none() {
            let (scene, waker) = (self.scene.clone(), self.jobs.waker.clone());
            let running = Running::start("Building".into(), waker, move || known.rebuilt(scene));
            self.jobs.building = Some((running, self.scene.clone()));
        }
    }

    fn start_next_job(&mut self) {
        let Jobs { current, waiting, waker, .. } = &mut self.jobs;
        if current.is_none() {
            *current = waiting.pop_front().map(|(label, work)| Running::start(label, waker.clone(), work));
        }
    }

    fn collect_build(&mut self, patience: Duration) {
        if let Some(result) = self.jobs.building.as_ref().and_then(|(running, _)| running.result(patience)) {
            let built = self.jobs.building.take().map(|(_, scene)| scene);
            match result {
                Ok(stage) => self.take_built(stage),
                Err(error) if built.as_ref() == Some(&self.scene) => {
                    self.tell(Level::Error, error);
                    self.fall_back();
                }
                Err(_) => {}
            }
            self.catch_up(Stage::default());
        }
    }

    fn collect(&mut self, patience: Duration) {
        self.collect_build(patience);
        // A result may change the scene, which must not happen under a drag.
        let current = self.jobs.current.as_ref().filter(|_| !self.is_dragging());
        if let Some(result) = current.and_then(|running| running.result(patience)) {
            self.jobs.current = None;
            self.end_step();
            match result {
                Ok(finish) => finish(self),
                Err(error) => self.tell(Level::Error, error),
            }
            self.end_step();
            self.start_next_job();
        }
    }

    fn take_built(&mut self, stage: Stage) {
        let known: Vec<String> = self.stage.bridge_warnings().collect();
        self.stage = stage;
        let new: Vec<String> =
            self.stage.bridge_warnings().filter(|warning| !known.contains(warning)).collect();
        self.notices.retain(|notice| notice.level != Level::Error);
        if !self.is_dragging() {
            new.into_iter().for_each(|warning| self.tell(Level::Warning, warning));
        }
    }

    fn fall_back(&mut self) {
        self.scene = self.stage.scene().clone();
        self.history.fall_back_to(&self.scene);
    }
}

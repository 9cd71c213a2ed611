//! How far slow work has come, and a way to stop it.
//!
//! The watcher is found through the thread, so that functions between it and the work need not know of it.

use crate::Result;
use crate::error::bail;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

thread_local! {
    static WATCHER: RefCell<Option<Arc<Progress>>> = const { RefCell::new(None) };
}

/// Shared by some work and whoever waits for it.
#[derive(Debug, Default)]
pub struct Progress {
    percent: AtomicU32,
    cancelled: AtomicBool,
}

impl Progress {
    /// Runs `work` on this thread, and follows what it reports.
    pub fn watch<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> T {
        let outer = WATCHER.replace(Some(self.clone()));
        let result = work();
        WATCHER.set(outer);
        result
    }

    /// From 1 to 99, while the work can tell.
    pub fn percent(&self) -> Option<u32> {
        Some(self.percent.load(Relaxed)).filter(|percent| (1..100).contains(percent))
    }

    /// Makes the work fail at its next report. A file that it was writing stays as it was.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether [`Self::cancel`] was called.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}

/// Says that `done` of `total` steps are done. Fails if the work has been cancelled.
pub(crate) fn report(done: usize, total: usize) -> Result<()> {
    if let Some(watcher) = WATCHER.with_borrow(Clone::clone) {
        watcher.percent.store((100 * done / total.max(1)) as u32, Relaxed);
        if watcher.is_cancelled() {
            bail!("cancelled");
        }
    }
    Ok(())
}

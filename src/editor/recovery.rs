//! Autosave, and finding what a withy that was killed has left.
//!
//! Each running withy holds a lock on a file beside its autosave. The system frees the lock when the
//! process ends, however it ends; so an autosave whose lock is free belongs to no one.

use super::{Editor, Level};
use crate::Result;
use crate::format::project;
use crate::scene::Scene;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

/// The shortest time between autosaves. A slow save stretches it.
const INTERVAL: Duration = Duration::from_secs(5);

/// One withy's autosave file.
pub struct Recovery {
    path: PathBuf,
    lock: Option<File>,
    saved: Option<Scene>,
    due: Instant,
    saving: Option<JoinHandle<Result<Duration>>>,
}

impl Recovery {
    /// Claims a new autosave in `folder`.
    pub fn new(folder: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let path = folder.join(format!("{now}-{}.{}", std::process::id(), project::EXTENSION));
        let lock = File::create(path.with_extension("lock"))?;
        lock.lock()?;
        Ok(Self { path, lock: Some(lock), saved: None, due: Instant::now(), saving: None })
    }

    /// The latest autosave in its folder that no running withy owns.
    pub fn abandoned(&self) -> Option<PathBuf> {
        let is_free = |path: &PathBuf| {
            File::open(path.with_extension("lock")).map_or(true, |lock| lock.try_lock().is_ok())
        };
        let files = std::fs::read_dir(self.path.parent()?).ok()?.filter_map(|entry| Some(entry.ok()?.path()));
        files.filter(|path| project::is_project(path) && is_free(path)).max()
    }

    /// Deletes an autosave.
    pub fn discard(path: &Path) {
        // What is already gone needs no deleting.
        let _ = (std::fs::remove_file(path), std::fs::remove_file(path.with_extension("lock")));
    }

    /// Saves the editor's unsaved work if it is time to. Returns how soon to call again, if at all.
    pub fn follow(&mut self, editor: &mut Editor) -> Option<Duration> {
        if let Some(saving) = self.saving.take_if(|saving| saving.is_finished()) {
            match saving.join() {
                Ok(Ok(took)) => {
                    self.due = Instant::now() + INTERVAL.max(30 * took);
                    editor.recovered.take().inspect(|path| Self::discard(path));
                }
                Ok(Err(error)) => {
                    self.due = Instant::now() + 12 * INTERVAL;
                    editor.tell(Level::Warning, format_args!("Autosave failed: {error}"));
                }
                Err(_) => {}
            }
        }
        if self.saving.is_some() || editor.is_dragging() {
            return Some(Duration::from_millis(500));
        }
        if !editor.has_unsaved_work() {
            if self.saved.take().is_some() {
                let _ = std::fs::remove_file(&self.path);
            }
            return None;
        }
        if self.saved.as_ref() == Some(editor.stage().scene()) {
            return None;
        }
        if Instant::now() >= self.due {
            let (stage, camera, path, start) =
                (editor.stage().clone(), editor.view.camera, self.path.clone(), Instant::now());
            self.saved = Some(stage.scene().clone());
            self.saving = Some(std::thread::spawn(move || {
                project::save(&stage, &camera, &path).map(|()| start.elapsed())
            }));
        }
        Some(self.due.saturating_duration_since(Instant::now()).max(Duration::from_millis(100)))
    }

    /// Ends a run that has failed, and leaves its latest work for the next one to find.
    pub fn leave(mut self, editor: &Editor) -> Result<()> {
        self.saving.take().map(JoinHandle::join);
        if editor.has_unsaved_work() {
            return project::save(editor.stage(), &editor.view.camera, &self.path);
        }
        self.close();
        Ok(())
    }

    /// Ends a run whose work was saved or given up. Dropping it instead leaves the autosave.
    pub fn close(mut self) {
        self.saving.take().map(JoinHandle::join);
        self.lock = None;
        Self::discard(&self.path);
    }
}

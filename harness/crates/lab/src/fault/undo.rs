//! What injecting a fault leaves behind.

use futures::future::LocalBoxFuture;
use muster_core::Result;

use crate::lab::Lab;

/// Work on a lab that can be tried more than once.
pub trait Work {
    fn run<'a>(&'a self, lab: &'a mut Lab) -> LocalBoxFuture<'a, Result<()>>;
}

impl<F: AsyncFn(&mut Lab) -> Result<()>> Work for F {
    fn run<'a>(&'a self, lab: &'a mut Lab) -> LocalBoxFuture<'a, Result<()>> {
        Box::pin(self(lab))
    }
}

pub struct Undo {
    pub revert: Box<dyn Work>,
    pub restart: Restart,
}

/// What the fault's node needs after the revert. It gets that once, however many faults are healed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Restart {
    None,
    PowerCycle,
    Replace,
}

pub struct Applied {
    pub undo: Undo,
    /// The part of the fault that can fail halfway, or be given up. It runs once `undo` is kept.
    pub finish: Option<Box<dyn Work>>,
}

impl Applied {
    pub fn with_undo(revert: impl AsyncFn(&mut Lab) -> Result<()> + 'static) -> Applied {
        Applied {
            undo: Undo {
                revert: Box::new(revert),
                restart: Restart::None,
            },
            finish: None,
        }
    }

    /// For a fault that leaves nothing to heal.
    pub fn without_undo() -> Applied {
        Applied::with_undo(async |_| Ok(()))
    }

    pub fn then_restart(mut self, restart: Restart) -> Applied {
        self.undo.restart = restart;
        self
    }

    pub fn finished_by(self, finish: impl AsyncFn(&mut Lab) -> Result<()> + 'static) -> Applied {
        Applied {
            finish: Some(Box::new(finish)),
            ..self
        }
    }
}

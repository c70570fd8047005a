//! Ctrl-C, SIGTERM and a hangup end the process at once, unless unfinished output must go first.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Once};

use framepick_platform::process::{HANGUP, ignores_signal};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::failure::{Failure, Result};

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static IS_IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static ENDS_AT_ONCE: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// While this lives, a signal only asks the work to stop. A second one still ends the process,
/// unless it is a hangup: both the shell and the system send one when a terminal is closed.
pub(crate) struct Deferral(());

impl Deferral {
    pub(crate) fn new() -> Self {
        static INSTALL: Once = Once::new();
        IS_IDLE.store(false, SeqCst);
        ENDS_AT_ONCE.store(false, SeqCst);
        INSTALL.call_once(|| {
            let signals = [SIGINT, SIGTERM].into_iter().chain(HANGUP);
            for signal in signals.filter(|&signal| !ignores_signal(signal)) {
                let ends = if Some(signal) == HANGUP {
                    &IS_IDLE
                } else {
                    &ENDS_AT_ONCE
                };
                // Should this fail, the signal keeps its usual effect.
                let _ = flag::register_conditional_default(signal, Arc::clone(ends))
                    .and_then(|_| flag::register_usize(signal, RECEIVED.clone(), signal as usize))
                    .and_then(|_| flag::register(signal, ENDS_AT_ONCE.clone()));
            }
        });
        Self(())
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        IS_IDLE.store(true, SeqCst);
        ENDS_AT_ONCE.store(true, SeqCst);
    }
}

pub(crate) fn check() -> Result {
    match RECEIVED.load(SeqCst) {
        0 => Ok(()),
        _ => Err(Failure::Stopped),
    }
}

/// A shell stops its loop only if the command died of the signal, whatever its exit status.
pub(crate) fn die_if_signalled() {
    if check().is_err() {
        let _ = low_level::emulate_default_handler(RECEIVED.load(SeqCst) as i32);
    }
}

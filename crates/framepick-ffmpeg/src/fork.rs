//! Makes a fork wait until no other thread is inside FFmpeg.
//!
//! FFmpeg takes locks that a child would inherit with no thread left to release them: the C
//! library's for character sets (a transport stream's channel names) and for time zones (the dates
//! in most headers), and its own for opening codecs, building tables and recycling buffers.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Waiting is done by polling, since a lock's queue of waiters would not survive the fork either.
const POLL: Duration = Duration::from_micros(100);
/// A fork then goes ahead. Before glibc 2.36, a thread that unloads a character set waits for it.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

static THREADS_INSIDE: AtomicUsize = AtomicUsize::new(0);
static FORKS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Puts this thread back as it was when dropped.
#[must_use]
pub struct ForkGuard {
    was_inside: bool,
    stays_on_its_thread: PhantomData<*const ()>,
}

/// For a call into FFmpeg, or another library, that may take a lock. Guards may nest.
pub fn delay() -> ForkGuard {
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    // Threads that race here register the handlers twice, which does no harm.
    if !IS_REGISTERED.load(SeqCst) {
        let is_registered = framepick_platform::on_fork(before_fork, in_parent, in_child);
        IS_REGISTERED.store(is_registered, SeqCst);
    }
    guard(true)
}

/// For a callback that may wait for a network, or for Python's lock, which a forking thread holds.
pub(crate) fn allow() -> ForkGuard {
    guard(false)
}

fn guard(is_inside: bool) -> ForkGuard {
    ForkGuard {
        was_inside: set_inside(is_inside),
        stays_on_its_thread: PhantomData,
    }
}

impl Drop for ForkGuard {
    fn drop(&mut self) {
        set_inside(self.was_inside);
    }
}

fn set_inside(is_inside: bool) -> bool {
    let was_inside = IS_INSIDE.replace(is_inside);
    match (was_inside, is_inside) {
        (false, true) => enter(),
        (true, false) => leave(),
        _ => {}
    }
    was_inside
}

fn enter() {
    loop {
        THREADS_INSIDE.fetch_add(1, SeqCst);
        if FORKS_UNDER_WAY.load(SeqCst) == 0 {
            return;
        }
        leave();
        while FORKS_UNDER_WAY.load(SeqCst) > 0 {
            sleep(POLL);
        }
    }
}

fn leave() {
    THREADS_INSIDE.fetch_sub(1, SeqCst);
}

extern "C" fn before_fork() {
    FORKS_UNDER_WAY.fetch_add(1, SeqCst);
    let start = Instant::now();
    while THREADS_INSIDE.load(SeqCst) > 0 && start.elapsed() < LONGEST_WAIT {
        sleep(POLL);
    }
}

extern "C" fn in_parent() {
    FORKS_UNDER_WAY.fetch_sub(1, SeqCst);
}

extern "C" fn in_child() {
    FORKS_UNDER_WAY.store(0, SeqCst);
    THREADS_INSIDE.store(0, SeqCst);
}

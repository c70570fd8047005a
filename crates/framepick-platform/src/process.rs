//! What a command needs in order to clear up after itself, however it ends.

pub use system::*;

#[cfg(unix)]
mod system {
    use std::ffi::c_int;
    use std::fs::File;
    use std::io;
    use std::path::Path;

    use rustix::fs::{FlockOperation, flock};

    /// The signal that a process gets when its terminal is closed.
    pub const HANGUP: Option<c_int> = Some(libc::SIGHUP);

    /// Whether the process was told to ignore a signal, as `nohup` does.
    pub fn ignores_signal(signal: c_int) -> bool {
        // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }

    /// This machine's name, or nothing if it has none.
    pub fn host_name() -> String {
        let mut name = [0_u8; 256];
        // SAFETY: the call writes no more than the length that it is given.
        unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
        String::from_utf8_lossy(&name).replace('\0', "")
    }

    /// Holds a file until it is closed or the process dies. Fails if another process holds it.
    pub fn hold(path: &Path) -> io::Result<File> {
        let file = File::options().append(true).create(true).open(path)?;
        flock(&file, FlockOperation::NonBlockingLockExclusive)?;
        Ok(file)
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::c_int;
    use std::fs::File;
    use std::io;
    use std::os::windows::fs::OpenOptionsExt;
    use std::path::Path;

    /// The signal that a process gets when its terminal is closed.
    pub const HANGUP: Option<c_int> = None;

    /// Whether the process was told to ignore a signal. Here it is then never sent one.
    pub fn ignores_signal(_signal: c_int) -> bool {
        false
    }

    /// This machine's name, or nothing if it has none.
    pub fn host_name() -> String {
        std::env::var("COMPUTERNAME").unwrap_or_default()
    }

    /// Holds a file until it is closed or the process dies. Fails if another process holds it.
    pub fn hold(path: &Path) -> io::Result<File> {
        File::options()
            .append(true)
            .create(true)
            .share_mode(0)
            .open(path)
    }
}

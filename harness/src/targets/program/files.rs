//! Where one installation of a program keeps what it writes.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::mock::clock;
use crate::process::access::Paths;
use crate::process::isolation::{self, View};
use crate::process::limits::backstop;

use super::settings::ProgramSettings;

pub enum Files {
    /// With its home, held open.
    Private(View, File),
    /// Only its home is its own.
    Shared(TempDir),
}

impl Files {
    /// `furnish` fills the fresh home. The program will run on the calling thread's clock.
    pub fn new(
        settings: &ProgramSettings,
        paths: &Paths,
        furnish: impl FnOnce(&Path) -> io::Result<()> + Send,
    ) -> io::Result<Files> {
        if !settings.is_isolated {
            let home = tempfile::Builder::new().prefix("synaptest-").tempdir()?;
            return furnish(home.path()).map(|()| Files::Shared(home));
        }
        let mut held = None;
        let view = View::new(paths, backstop(settings.limits.disk), clock::is_virtual(), |home| {
            held = Some(File::open(home)?);
            furnish(home)
        })?;
        Ok(Files::Private(view, held.expect("a view that was made has been furnished")))
    }

    pub fn view(&self) -> Option<&View> {
        if let Files::Private(view, _) = self { Some(view) } else { None }
    }

    /// As the program finds it.
    pub fn home(&self) -> &Path {
        match self {
            Files::Private(..) => isolation::HOME.as_ref(),
            Files::Shared(home) => home.path(),
        }
    }

    /// As we find it. The program may have left links there, which would lead us to the user's own files.
    pub fn home_from_outside(&self) -> PathBuf {
        match self {
            Files::Private(_, home) => format!("/proc/self/fd/{}", home.as_raw_fd()).into(),
            Files::Shared(home) => home.path().into(),
        }
    }
}

//! Where results go. A file is replaced in one step, and only by a complete result.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use crate::source::{Diagnostic, Result};

/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// Sends what `fill` writes to `path`, or to standard output for `None` and `-`. A reader that has gone is no error.
pub(super) fn write(path: Option<&Path>, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    write_from(None, path, fill)
}

/// Like [`write`], for a result that may take the place of its `input`.
pub(super) fn write_from(
    input: Option<&Path>,
    path: Option<&Path>,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let path = path.filter(|path| *path != "-");
    let outcome = match path {
        Some(path) => write_file(input, path, fill),
        None => {
            let mut stdout = io::stdout().lock();
            fill(&mut stdout).and_then(|()| stdout.flush())
        }
    };
    match outcome {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            let name = path.unwrap_or(Path::new("standard output")).display();
            Err(Diagnostic::error(format!("cannot write {name}: {error}")))
        }
        _ => Ok(()),
    }
}

fn write_file(
    input: Option<&Path>,
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let old = match File::options().append(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        opened => Some(opened?),
    };
    let metadata = old.as_ref().map(File::metadata).transpose()?;
    let target = follow_links(path).filter(|_| metadata.as_ref().is_none_or(fs::Metadata::is_file));
    let Some(target) = target else { return fill(&mut old.ok_or(ErrorKind::NotFound)?) };
    let folder = target.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    let (mut file, name) = match unnamed::create(folder) {
        Some(file) => (file, None),
        None => {
            let (file, name) = names().make_in(folder, |name| File::create_new(name))?.into_parts();
            (file, Some(name))
        }
    };
    if let Some(metadata) = metadata {
        file.set_permissions(metadata.permissions())?;
    }
    #[cfg(target_os = "linux")]
    old.iter().for_each(release_cache);
    fill(&mut file)?;
    // Any other result can be made again after a power cut.
    if old.is_some() && input.is_some_and(|input| input.canonicalize().ok() == target.canonicalize().ok()) {
        file.sync_data()?;
    }
    let name: TempPath = name.map_or_else(|| unnamed::link(&file, folder), Ok)?;
    // On ext4, renaming over a file waits while the new one is sent to the disk; a swap does not.
    if old.is_none() || !unnamed::swap(&name, &target) {
        name.persist(target)?;
    }
    Ok(())
}

/// Lets the new file have the memory that caches the `old` one, which is much quicker than finding as much again.
/// One that is not yet on the disk is left alone, or this would write it there.
#[cfg(target_os = "linux")]
fn release_cache(old: &File) {
    use std::os::fd::AsRawFd;

    /// Its number on every architecture but Alpha and MIPS. Before Linux 6.5 it fails.
    const CACHESTAT: libc::c_long = 451;
    const SMALLEST: u64 = 1 << 20;
    if old.metadata().is_ok_and(|metadata| metadata.len() < SMALLEST) {
        return;
    }
    let (whole_file, mut counts) = ([0u64; 2], [0u64; 5]);
    // SAFETY: the call reads two numbers and writes five.
    let status = unsafe { libc::syscall(CACHESTAT, old.as_raw_fd(), whole_file.as_ptr(), counts.as_mut_ptr(), 0) };
    let [_cached, dirty, ..] = counts;
    if status == 0 && dirty == 0 {
        _ = rustix::fs::fadvise(old, 0, None, rustix::fs::Advice::DontNeed);
    }
}

fn names() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".eqopt-");
    builder
}

/// The name that `path` leads to, which need not exist. `None` if it stands for an open descriptor: `/dev/stdout`.
fn follow_links(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            break;
        }
        let Ok(next) = fs::read_link(&path) else { return Some(path) };
        path.pop();
        path.push(next);
    }
    None
}

/// Files that get a name only once they are complete, so that no signal can leave one behind.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, RenameFlags, linkat, open, renameat_with};

    use super::{File, Path, TempPath, io, names};

    const DESCRIPTORS: &str = "/proc/self/fd";

    pub fn create(folder: &Path) -> Option<File> {
        let file = open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from_raw_mode(0o666)).ok()?;
        Path::new(DESCRIPTORS).exists().then(|| file.into())
    }

    pub fn swap(new: &Path, old: &Path) -> bool {
        renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE).is_ok()
    }

    pub fn link(file: &File, folder: &Path) -> io::Result<TempPath> {
        let descriptor = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
        let link = |name: &Path| Ok(linkat(CWD, &descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        Ok(names().make_in(folder, link)?.into_temp_path())
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{ErrorKind, File, Path, TempPath, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn swap(_: &Path, _: &Path) -> bool {
        false
    }

    pub fn link(_: &File, _: &Path) -> io::Result<TempPath> {
        Err(ErrorKind::Unsupported.into())
    }
}

//! Replaces a set of files as one, so that no failure leaves a mix of old and new.

use std::fs;
use std::path::{Path, PathBuf};

use super::error::{Error, Result};
use super::files::{self, AtomicFile};

/// A file's name, and its content; without one, the file is removed.
pub(crate) type Contents = Vec<(String, Option<Vec<u8>>)>;

/// Does all of these renamings, or takes back those that it did.
fn rename_all(moves: &[(PathBuf, PathBuf)]) -> Result<()> {
    for (done, (from, to)) in moves.iter().enumerate() {
        if let Err(cause) = fs::rename(from, to) {
            for (from, to) in moves[..done].iter().rev() {
                // The first failure is the one to report.
                let _ = fs::rename(to, from);
            }
            return Err(Error::io("move", from, cause).help("check that you may write in its folder"));
        }
    }
    Ok(())
}

/// All new files are written under other names first. Then all old ones leave, from the last to the first,
/// before any new one arrives. So even after a kill, the last file is there only if the whole set is.
pub(crate) fn replace_files(folder: &Path, contents: &Contents) -> Result<()> {
    let (mut leaving, mut arriving, mut temporaries) = (Vec::new(), Vec::new(), Vec::new());
    for (name, content) in contents {
        let path = folder.join(name);
        if path.symlink_metadata().is_ok() {
            let aside = AtomicFile::create(&path)?.into_temporary()?;
            leaving.push((path.clone(), aside.to_path_buf()));
            temporaries.push(aside);
        }
        if let Some(content) = content {
            let mut file = AtomicFile::create(&path)?;
            file.append(content)?;
            let staged = file.into_temporary()?;
            arriving.push((staged.to_path_buf(), path));
            temporaries.push(staged);
        }
    }
    leaving.reverse();
    rename_all(&[leaving, arriving].concat())
}

/// Replaces all of `folder` by these files. The caller has made sure that it holds nothing to keep.
pub(crate) fn replace_folder<'a>(
    folder: &Path,
    contents: impl IntoIterator<Item = (&'a String, &'a Vec<u8>)>,
) -> Result<()> {
    // A link stays a link, and `.` has no name to move.
    let folder = &folder.canonicalize().unwrap_or(folder.to_owned());
    files::create_folder(files::parent(folder))?;
    let staging = files::staging(0o777).tempdir_in(files::parent(folder));
    let staging = staging.map_err(|cause| Error::io("write", folder, cause))?;
    let new = staging.path().join("new");
    for (name, content) in contents {
        files::write(&new.join(name), content)?;
    }
    let mut moves = vec![(new, folder.clone())];
    if folder.exists() {
        moves.insert(0, (folder.clone(), staging.path().join("old")));
    }
    rename_all(&moves)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_move_takes_back_those_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::write(path("result"), "old").unwrap();
        fs::write(path("staged"), "new").unwrap();
        let moves = [("result", "aside"), ("staged", "result"), ("absent", "report")];
        assert!(rename_all(&moves.map(|(from, to)| (path(from), path(to)))).is_err());
        assert_eq!(fs::read_to_string(path("result")).unwrap(), "old");
    }
}

//! Each chain's state on disk, so that a training that is killed resumes to the same result.

use std::fs;
use std::path::{Path, PathBuf};

use super::chain::State;
use crate::base::error::{Error, Result};
use crate::base::files;

pub(super) struct Checkpoints {
    pub folder: PathBuf,
    /// The digest of everything that the result depends on. It is in each file's name.
    key: String,
}

impl Checkpoints {
    /// They lie beside the bundle, in a folder named after it.
    pub fn new(bundle: &Path, key: String) -> Self {
        let name = format!("{}.checkpoints", bundle.file_name().unwrap_or_default().to_string_lossy());
        Self { folder: files::parent(bundle).join(name), key }
    }

    fn name(&self, chain: usize) -> String {
        format!("chain_{chain}_{}.json", &self.key[..16])
    }

    pub fn has(&self, chain: usize) -> bool {
        self.folder.join(self.name(chain)).exists()
    }

    pub fn load(&self, chain: usize) -> Result<Option<State>> {
        let path = self.folder.join(self.name(chain));
        let read =
            || files::read_json(&path).map_err(|error| error.help("delete it to start that chain again"));
        path.exists().then(read).transpose()
    }

    pub fn save(&self, chain: usize, state: &State) -> Result<()> {
        files::replace_files(
            &self.folder,
            &[(&self.name(chain), Some(serde_json::to_vec(state).map_err(Error::new)?))],
        )
    }

    /// Those of another configuration stay, and then so does the folder.
    pub fn remove(&self, chains: usize) {
        let is_stale =
            |name: &str| name.starts_with(".tagcast-") || (0..chains).any(|chain| name == self.name(chain));
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if is_stale(&entry.file_name().to_string_lossy()) {
                let _ = fs::remove_file(entry.path());
            }
        }
        let _ = fs::remove_dir(&self.folder);
    }
}

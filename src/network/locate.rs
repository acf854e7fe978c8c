//! Finds ONNX Runtime's library wherever pip, conda or the system put it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn library_in(folder: &Path) -> Option<PathBuf> {
    entries(folder).into_iter().rfind(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name == "onnxruntime.dll"
            || name.starts_with("libonnxruntime.so")
            || name.starts_with("libonnxruntime.") && name.ends_with("dylib")
    })
}

/// In a virtual or conda environment.
fn library_under(prefix: &Path) -> Option<PathBuf> {
    let pythons = entries(&prefix.join("lib")).into_iter().chain([prefix.join("Lib")]);
    let mut packages = pythons.map(|python| python.join("site-packages/onnxruntime/capi"));
    packages.find_map(|folder| library_in(&folder)).or_else(|| library_in(&prefix.join("lib")))
}

fn library_of_python() -> Option<PathBuf> {
    // The current folder is taken off the module path: it may hold a stranger's files.
    let script = "import sys; sys.path = [p for p in sys.path if p]; import importlib.util as u; \
        print(u.find_spec('onnxruntime').submodule_search_locations[0])";
    ["python3", "python"].iter().find_map(|python| {
        let output = Command::new(python).args(["-c", script]).stdin(Stdio::null()).output().ok()?;
        let package = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
        library_in(&Path::new(package.trim()).join("capi"))
    })
}

pub(super) fn find_library() -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(path) = variable("ORT_DYLIB_PATH") {
        return library_in(&path).unwrap_or_else(|| fs::canonicalize(&path).unwrap_or(path));
    }
    let own_prefix = env::current_exe().ok().and_then(|exe| Some(exe.parent()?.parent()?.to_owned()));
    let mut prefixes = [variable("VIRTUAL_ENV"), variable("CONDA_PREFIX"), own_prefix].into_iter().flatten();
    let system = variable("LD_LIBRARY_PATH").unwrap_or_default();
    let standard =
        [format!("/usr/lib/{}-linux-gnu", env::consts::ARCH), "/usr/lib64".into(), "/usr/local/lib".into()];
    let mut system =
        env::split_paths(&system).filter(|folder| folder.is_absolute()).chain(standard.map(PathBuf::from));
    prefixes
        .find_map(|prefix| library_under(&prefix))
        .or_else(library_of_python)
        .or_else(|| system.find_map(|folder| library_in(&folder)))
        .unwrap_or_else(|| {
            format!("{}onnxruntime{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX).into()
        })
}

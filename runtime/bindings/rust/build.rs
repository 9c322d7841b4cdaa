//! Finds libfoveal.a, and links it with the C++ runtime.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, process};

const ARCHIVE: &str = "libfoveal.a";

fn folder_under(prefix: &Path) -> Option<PathBuf> {
    let multiarch = format!("lib/{}-linux-gnu", env::var("CARGO_CFG_TARGET_ARCH").ok()?);
    ["lib", "lib64", &multiarch]
        .iter()
        .map(|name| prefix.join(name))
        .find(|folder| folder.join(ARCHIVE).is_file())
}

/// An installed copy of this crate is PREFIX/share/foveal/rust.
fn folder_beside_this_crate() -> Option<PathBuf> {
    let here = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR")?);
    folder_under(here.ancestors().nth(3).filter(|_| here.ends_with("share/foveal/rust"))?)
}

fn folder_from_pkg_config() -> Option<PathBuf> {
    let answer = Command::new("pkg-config").args(["--variable=libdir", "foveal"]).output().ok()?;
    // pkg-config escapes the spaces in a path.
    let folder = PathBuf::from(String::from_utf8(answer.stdout).ok()?.trim().replace("\\ ", " "));
    (answer.status.success() && folder.join(ARCHIVE).is_file()).then_some(folder)
}

fn library_folder() -> Result<PathBuf, String> {
    match env::var_os("FOVEAL_PREFIX").map(PathBuf::from) {
        Some(prefix) if prefix.is_relative() => {
            Err(format!("FOVEAL_PREFIX is {}, but must be an absolute path", prefix.display()))
        }
        Some(prefix) => folder_under(&prefix).ok_or_else(|| {
            format!("FOVEAL_PREFIX is {}, but that has no lib/{ARCHIVE}", prefix.display())
        }),
        None => folder_beside_this_crate().or_else(folder_from_pkg_config).ok_or_else(|| {
            format!(
                "{ARCHIVE} was not found: set FOVEAL_PREFIX to where foveal is installed or built"
            )
        }),
    }
}

fn main() {
    println!("cargo:rerun-if-env-changed=FOVEAL_PREFIX");
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");
    let folder = library_folder().unwrap_or_else(|reason| {
        eprintln!("{reason}");
        process::exit(1)
    });
    println!("cargo:rerun-if-changed={}", folder.join(ARCHIVE).display());
    println!("cargo:rustc-link-search=native={}", folder.display());
    println!("cargo:rustc-link-lib=static=foveal");
    println!("cargo:rustc-link-lib=dylib=stdc++");
}

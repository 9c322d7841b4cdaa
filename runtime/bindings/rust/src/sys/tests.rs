//! Has the C compiler compare the constants and the structs' layouts with the header.

use std::io::Write;
use std::process::{Command, Stdio};

fn compile(claims: &[String]) -> Result<(), String> {
    // Where the header is in a checkout, and in a prefix.
    let crate_folder = env!("CARGO_MANIFEST_DIR");
    let compiler = Command::new("cc")
        .args(["../../include", "../../../include"].map(|up| format!("-I{crate_folder}/{up}")))
        .args(["-std=c11", "-fsyntax-only", "-include", "foveal/foveal.h", "-xc", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    for claim in claims {
        writeln!(compiler.stdin.as_ref().unwrap(), "_Static_assert({claim}, \"{claim}\");")
            .unwrap();
    }
    let done = compiler.wait_with_output().unwrap();
    done.status.success().then_some(()).ok_or_else(|| String::from_utf8(done.stderr).unwrap())
}

#[test]
fn constants_match_the_header() {
    assert_eq!(compile(&super::claims_about_constants()), Ok(()));
}

#[test]
fn structs_match_the_header() {
    let claims = super::claims_about_structs();
    assert!(claims.contains(&"offsetof(foveal_tensor, dtype) == 20".into()));
    assert_eq!(compile(&claims), Ok(()));
}

#[test]
fn a_false_claim_does_not_compile() {
    let claim = "offsetof(foveal_tensor, dtype) == 16";
    assert!(compile(&[claim.into()]).unwrap_err().contains(claim));
}

//! Writes random models with their flags and outputs, for external tools to check.

use std::fs;
use std::panic::catch_unwind;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use gltfpack_fuzz::Trial;
use gltfpack_testkit::Model;
use rayon::prelude::*;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    /// Valid scenes, which must stay the same
    Exact,
    /// Valid scenes with any flags
    Lossy,
    /// Scenes after random edits, which may be rejected
    Damaged,
}

/// Writes FOLDER/sources/SEED/{scene.glb,flags}, and FOLDER/outputs/SEED.glb with a decompressed copy
#[derive(Parser)]
#[command(bin_name = "cargo samples")]
struct Arguments {
    kind: Kind,
    /// The first seed, and the one after the last
    #[arg(num_args = 2, required = true)]
    seeds: Vec<u64>,
    folder: PathBuf,
}

fn main() -> Result<()> {
    let Arguments { kind, seeds, folder } = Arguments::parse();
    let seeds = seeds[0]..seeds[1];
    let outputs = folder.join("outputs");
    fs::create_dir_all(&outputs)?;
    let passes = |seed: u64| -> Result<bool> {
        let trial = if kind == Kind::Damaged { Trial::damaged(seed) } else { Trial::valid(seed, kind == Kind::Lossy) };
        let source = folder.join(format!("sources/{seed}"));
        fs::create_dir_all(&source)?;
        fs::write(source.join("scene.glb"), &trial.model)?;
        fs::write(source.join("flags"), &trial.flags)?;
        let problem = match catch_unwind(|| trial.run()) {
            // These flags ask to keep what is invalid in the source.
            Ok(Ok((_, report))) if report.warnings().iter().any(|warning| warning.code == "invalid-kept") => {
                let is_asked_for =
                    ["--keep-invalid", "--preset lossless"].iter().any(|flag| trial.flags.contains(flag));
                return Ok(kind == Kind::Damaged && is_asked_for);
            }
            Ok(Ok((output, _))) => {
                fs::write(outputs.join(format!("{seed}.glb")), &output)?;
                fs::write(outputs.join(format!("{seed}.plain.glb")), Model::new(output).decompressed())?;
                return Ok(true);
            }
            Ok(Err(_)) if kind == Kind::Damaged => return Ok(true),
            Ok(Err(error)) if Trial::is_flag_conflict(&error) => return Ok(true),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "panicked".to_owned(),
        };
        println!("{seed}: {}: {problem}", trial.flags);
        Ok(false)
    };
    let failed =
        seeds.into_par_iter().map(passes).collect::<Result<Vec<_>>>()?.iter().filter(|passed| !**passed).count();
    ensure!(failed == 0, "{failed} failed");
    Ok(())
}

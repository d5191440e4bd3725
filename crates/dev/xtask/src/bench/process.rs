//! Measures the time and the memory that a program takes.
//!
//! A child's peak memory starts at its parent's, and the benchmark holds whole models. So each program is started by a
//! fresh copy of xtask, which holds nothing.

use std::ffi::{OsStr, OsString};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) seconds: f64,
    /// The CPU time of all cores together.
    pub(crate) cpu_seconds: f64,
    pub(crate) peak_bytes: f64,
}

impl Cost {
    /// Returns the minimum of each cost.
    pub(crate) fn min(self, other: Self) -> Self {
        Self {
            seconds: self.seconds.min(other.seconds),
            cpu_seconds: self.cpu_seconds.min(other.cpu_seconds),
            peak_bytes: self.peak_bytes.min(other.peak_bytes),
        }
    }
}

/// Runs a command to its end. If it fails, the error is the first line of its standard error.
pub(crate) fn cost_of(command: &Command) -> Result<Cost> {
    let mut meter = Command::new(std::env::current_exe()?);
    let output = meter.args(["measure", "--"]).arg(command.get_program()).args(command.get_args()).output()?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", stderr.lines().next().unwrap_or("it failed"));
    let [seconds, cpu_seconds, peak_bytes] =
        serde_json::from_slice(&output.stdout).context("the measurement is missing")?;
    Ok(Cost { seconds, cpu_seconds, peak_bytes })
}

/// Runs a program and prints its cost. This is the child process of [`cost_of`].
pub(crate) fn report_cost(program: &OsStr, arguments: &[OsString]) -> Result<()> {
    let start = Instant::now();
    let child = Command::new(program).args(arguments).stdout(Stdio::null()).spawn();
    let usage = child.with_context(|| format!("cannot start {}", program.display()))?.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(usage.status.success(), "{} ended with {}", program.display(), usage.status);
    let cpu_seconds = (usage.rusage.utime + usage.rusage.stime).as_secs_f64();
    println!("[{seconds}, {cpu_seconds}, {}]", usage.rusage.maxrss);
    Ok(())
}

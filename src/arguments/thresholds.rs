//! The thresholds of `--fail-above`.

use gltfpack_pipeline::{GpuMemory, Inspection, Report, Statistics};
use indicatif::HumanCount;

const BROTLI: usize = 1;
const GPU_MEMORY: usize = 4;
/// The name of each measure, and the unit that follows its values.
const MEASURES: [(&str, &str); 5] =
    [("size", " bytes"), ("brotli", " bytes"), ("triangles", ""), ("draw-calls", ""), ("gpu-memory", " bytes")];

/// The largest allowed value of each of the [`MEASURES`], if it has one.
#[derive(Clone, Default)]
pub(crate) struct Thresholds([Option<u64>; MEASURES.len()]);

impl Thresholds {
    /// Adds the thresholds in a list such as `size=2MB,triangles=100k`.
    pub(crate) fn add(&mut self, list: &str) -> Result<(), String> {
        for item in list.split(',') {
            let limit = item.split_once('=').and_then(|(name, limit)| {
                let measure = MEASURES.iter().position(|(known, _)| name.trim().eq_ignore_ascii_case(known))?;
                Some((measure, parse_size::parse_size(limit.trim()).ok()?))
            });
            let names = MEASURES.map(|(name, _)| name).join(", ");
            let (measure, limit) =
                limit.ok_or(format!("expected limits such as size=2MB,triangles=100k, on {names}"))?;
            self.0[measure] = Some(limit);
        }
        Ok(())
    }

    pub(crate) fn needs_brotli(&self) -> bool {
        self.0[BROTLI].is_some()
    }

    pub(crate) fn needs_gpu_memory(&self) -> bool {
        self.0[GPU_MEMORY].is_some()
    }

    /// Returns a message for each threshold that an output exceeds. A header's size in flash counts as its GPU memory.
    pub(crate) fn check_output(&self, report: &Report) -> Vec<String> {
        let flash = report.header.as_ref().map(|header| header.geometry_size + header.texture_size);
        self.check(
            [report.output_size, report.brotli_size.unwrap_or(0)],
            &report.output,
            flash.or(report.gpu_memory.map(GpuMemory::total)),
        )
    }

    /// Returns a message for each threshold that an inspected model exceeds.
    pub(crate) fn check_model(&self, model: &Inspection) -> Vec<String> {
        self.check([model.size, model.brotli_size.unwrap_or(0)], &model.statistics, Some(model.gpu_memory.total()))
    }

    fn check(&self, [size, brotli]: [u64; 2], counts: &Statistics, gpu_memory: Option<u64>) -> Vec<String> {
        let values = [size, brotli, counts.triangles, counts.draw_calls, gpu_memory.unwrap_or(0)];
        let describe_excess = |(((name, unit), limit), value): (((&str, &str), Option<u64>), u64)| {
            let limit = limit.filter(|&limit| value > limit)?;
            Some(format!("{name} is {}{unit}, and --fail-above allows {}", HumanCount(value), HumanCount(limit)))
        };
        MEASURES.into_iter().zip(self.0).zip(values).filter_map(describe_excess).collect()
    }
}

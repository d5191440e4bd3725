//! The limits of `--fail-above`.

use gltfpack_pipeline::{GpuMemory, Inspection, Report, Statistics};
use indicatif::HumanCount;

const BROTLI: usize = 1;
const GPU_MEMORY: usize = 4;
/// Each with its unit.
const MEASURES: [(&str, &str); 5] =
    [("size", " bytes"), ("brotli", " bytes"), ("triangles", ""), ("draw-calls", ""), ("gpu-memory", " bytes")];

/// A limit for some of [`MEASURES`].
#[derive(Clone, Default)]
pub(crate) struct Thresholds([Option<u64>; MEASURES.len()]);

impl Thresholds {
    /// Takes a list such as `size=2MB,triangles=100k`.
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

    /// A sentence for each limit that an output passes. What a header takes of flash counts as its GPU memory.
    pub(crate) fn check_output(&self, report: &Report) -> Vec<String> {
        let flash = report.header.as_ref().map(|header| header.geometry_size + header.texture_size);
        self.check(
            [report.output_size, report.brotli_size.unwrap_or(0)],
            &report.output,
            flash.or(report.gpu_memory.map(GpuMemory::total)),
        )
    }

    pub(crate) fn check_model(&self, model: &Inspection) -> Vec<String> {
        self.check([model.size, model.brotli_size.unwrap_or(0)], &model.statistics, Some(model.gpu_memory.total()))
    }

    fn check(&self, [size, brotli]: [u64; 2], counts: &Statistics, gpu_memory: Option<u64>) -> Vec<String> {
        let figures = [size, brotli, counts.triangles, counts.draw_calls, gpu_memory.unwrap_or(0)];
        let breach = |(((name, unit), limit), figure): (((&str, &str), Option<u64>), u64)| {
            let limit = limit.filter(|&limit| figure > limit)?;
            Some(format!("{name} is {}{unit}, and --fail-above allows {}", HumanCount(figure), HumanCount(limit)))
        };
        MEASURES.into_iter().zip(self.0).zip(figures).filter_map(breach).collect()
    }
}

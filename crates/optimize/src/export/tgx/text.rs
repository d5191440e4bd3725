//! Writing the C++ source of a header.

use std::fmt::{Display, Formatter, Result};

use super::grid::Bounds;
use super::material_table::{Emission, Material, to_rgb565};
use super::materials::Phong;
use super::meshlets::Meshlet;
use super::names::{self, line_comment};
use super::{HeaderReport, Model};
use crate::GENERATOR;

/// Every `Mesh3Dv2` has this value in its `id` field.
const VERSION: u32 = 2162;

pub(super) struct Header<'a> {
    pub(super) model: &'a Model,
    pub(super) name: &'a str,
    pub(super) report: &'a HeaderReport,
}

impl Display for Header<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let prefix = &names::prefix(self.name);
        self.preamble(f, prefix)?;
        self.textures(f, prefix)?;
        self.materials(f, prefix)?;
        let has_extras = self.extras(f, prefix)?;
        self.meshlets(f, prefix)?;

        let Model { grid, meshlets, table, .. } = self.model;
        let sides = floats((0..3).flat_map(|axis| [grid.min[axis], grid.max[axis]]));
        writeln!(f, "\nconst tgx::Mesh3Dv2<tgx::RGB565> {} PROGMEM = {{", self.report.symbol)?;
        writeln!(f, "    {VERSION}, {}, {},", meshlets.len(), table.materials.len())?;
        writeln!(f, "    {prefix}_materials, {prefix}_meshlets, {prefix}_payload,")?;
        writeln!(f, "    {{ {sides} }},")?;
        writeln!(f, "    {},", names::literal(self.name))?;
        if has_extras { writeln!(f, "    {prefix}_extras\n}};") } else { writeln!(f, "    nullptr\n}};") }
    }
}

impl Header<'_> {
    fn preamble(&self, f: &mut Formatter, prefix: &str) -> Result {
        let HeaderReport { symbol, meshlets, triangles, geometry_size, texture_size, shaders, .. } = self.report;
        writeln!(f, "// A mesh for the TGX library, written by {GENERATOR}. Draw it with drawMesh(&{symbol}).")?;
        writeln!(f, "// {triangles} triangles in {meshlets} meshlets.")?;
        writeln!(f, "// {geometry_size} bytes of geometry and {texture_size} bytes of textures.")?;
        if let Some(copyright) = &self.model.copyright {
            writeln!(f, "// Copyright: {copyright:?}")?;
        }
        if self.model.needs_wrapping {
            writeln!(f, "// Its textures repeat, so call setTextureWrappingMode(tgx::SHADER_TEXTURE_WRAP_POW2).")?;
        }
        writeln!(f, "\n#pragma once\n\n#include <tgx.h>\n")?;
        writeln!(f, "// What the renderer has to load, besides a projection and a z-buffer.")?;
        writeln!(f, "constexpr tgx::Shader {prefix}_shaders = tgx::{};", shaders.join(" | tgx::"))
    }

    /// Writes the textures. A `tgx::Image` has a constructor that runs at start-up, so only its texels can be in flash.
    fn textures(&self, f: &mut Formatter, prefix: &str) -> Result {
        for (index, texture) in self.model.table.textures.iter().enumerate() {
            let texels = texture.pixels.texels();
            let [width, height] = texture.pixels.size();
            let array = format!("{prefix}_texels_{index}");
            let comment = line_comment(texture.name.as_deref());
            writeln!(f, "\nconst uint16_t {array}[{}] PROGMEM = {{{comment}", texels.len())?;
            rows(f, texels, 16, |f, &texel| write!(f, "{:#06x}", to_rgb565(texel)))?;
            writeln!(f, "}};\nconst tgx::Image<tgx::RGB565> {prefix}_texture_{index}({array}, {width}, {height});")?;
        }
        Ok(())
    }

    fn materials(&self, f: &mut Formatter, prefix: &str) -> Result {
        let entries = &self.model.table.materials;
        writeln!(f, "\n// Texture, colour, ambient, diffuse and specular strength, specular exponent.")?;
        writeln!(f, "const tgx::MeshMaterial3Dv2<tgx::RGB565> {prefix}_materials[{}] PROGMEM = {{", entries.len())?;
        for (Material { texture, color, phong, .. }, name) in entries {
            let Phong { ambient, diffuse, specular, exponent } = *phong;
            let strengths = floats([ambient, diffuse, specular].map(|percent| f32::from(percent) / 100.0));
            let texture = pointer(prefix, *texture);
            let color = rgb(*color);
            let comment = line_comment(name.as_deref());
            writeln!(f, "    {{ {texture}, {color}, {strengths}, {exponent} }},{comment}")?;
        }
        writeln!(f, "}};")
    }

    /// Writes the emissive properties if any material has them, and returns whether it did.
    fn extras(&self, f: &mut Formatter, prefix: &str) -> std::result::Result<bool, std::fmt::Error> {
        let entries = &self.model.table.materials;
        if entries.iter().all(|(material, _)| material.emission.is_none()) {
            return Ok(false);
        }
        writeln!(f, "\n// Emissive colour, strength and texture, flags.")?;
        writeln!(f, "const tgx::MeshMaterialExtra3Dv2<tgx::RGB565> {prefix}_extras[{}] PROGMEM = {{", entries.len())?;
        for (material, _) in entries {
            let Emission { color, strength, texture } = material.emission.unwrap_or_default();
            let color = rgb(color);
            let strength = floats([f32::from_bits(strength)]);
            let texture = pointer(prefix, texture);
            writeln!(f, "    {{ {color}, {strength}, {texture}, 0 }},")?;
        }
        writeln!(f, "}};").map(|()| true)
    }

    fn meshlets(&self, f: &mut Formatter, prefix: &str) -> Result {
        let entries = &self.model.meshlets;
        let mut offset = 0;
        writeln!(f, "\n// Centre, cone direction, radius, cone cosine, offset, positions, normals, UVs, material.")?;
        writeln!(f, "const tgx::Meshlet3Dv2 {prefix}_meshlets[{}] PROGMEM = {{", entries.len())?;
        for Meshlet { bounds, counts, material, payload, .. } in entries {
            let Bounds { centre, radius, direction, cosine } = bounds;
            let [centre, direction] = [centre, direction].map(|[x, y, z]| format!("{{ {x}, {y}, {z} }}"));
            let counts = counts.map(|count| count.to_string()).join(", ");
            writeln!(f, "    {{ {centre}, {direction}, {radius}, {cosine}, {offset}, {counts}, {material} }},")?;
            offset += payload.len();
        }
        writeln!(f, "}};\n\nconst uint32_t {prefix}_payload[{offset}] PROGMEM = {{")?;
        entries.iter().try_for_each(|meshlet| rows(f, &meshlet.payload, 10, |f, word| write!(f, "{word:#010x}")))?;
        writeln!(f, "}};")
    }
}

fn rows<T>(f: &mut Formatter, values: &[T], width: usize, write: impl Fn(&mut Formatter, &T) -> Result) -> Result {
    for row in values.chunks(width) {
        f.write_str("    ")?;
        row.iter().try_for_each(|value| write(f, value).and_then(|()| f.write_str(",")))?;
        f.write_str("\n")?;
    }
    Ok(())
}

/// Formats floats with the fewest digits that parse back to the same values.
fn floats(values: impl IntoIterator<Item = f32>) -> String {
    values.into_iter().map(|value| format!("{value:?}f")).collect::<Vec<_>>().join(", ")
}

fn rgb(color: [u8; 3]) -> String {
    format!("{{ {} }}", floats(color.map(|byte| (f32::from(byte) / 255.0 * 1e3).round() / 1e3)))
}

fn pointer(prefix: &str, texture: Option<usize>) -> String {
    texture.map_or_else(|| "nullptr".to_owned(), |index| format!("&{prefix}_texture_{index}"))
}

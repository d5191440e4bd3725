//! The faces, triangle strips and edges of a PLY.

use glam::Vec3;
use gltfpack_document::{Error, Limits, Result, Warnings};

use super::header::{Element, Header};
use super::table::{Body, Table};
use super::vertices::ColorProperties;
use crate::geometry::{check_face, polygon};

/// These are the names of the elements that connect vertices.
pub(super) const ELEMENTS: [&str; 3] = ["face", "tristrips", "edge"];
const INDICES: &[&str] = &["vertex_indices", "vertex_index", "vertex_list"];

/// The triangles of a file. Each list besides the indices is either complete or empty.
#[derive(Default)]
pub(super) struct Triangles {
    pub(super) indices: Vec<u32>,
    /// There is a UV for each index.
    pub(super) uvs: Vec<[f32; 2]>,
    /// There is a linear colour for each triangle.
    pub(super) colors: Vec<[f32; 4]>,
    /// There is an index into the header's textures for each triangle. A negative one means none.
    pub(super) textures: Vec<i32>,
    /// This counts the faces with fewer than three corners.
    incomplete: usize,
}

/// This reads the elements that refer to a list of positions.
pub(super) struct Topology<'a> {
    pub(super) header: &'a Header,
    pub(super) body: &'a Body,
    pub(super) positions: &'a [[f32; 3]],
    pub(super) limits: &'a Limits,
}

/// This says which properties of a face hold what.
#[derive(Clone, Copy)]
struct FaceProperties {
    indices: usize,
    uvs: Option<usize>,
    color: Option<ColorProperties>,
    texture: Option<usize>,
}

fn warn_of_others(element: &Element, used: &[usize], warnings: &mut Warnings) {
    for (_, property) in element.others(used) {
        warnings.add(
            "unconverted",
            format_args!("the property {:?} of each {} was not converted", property.name, element.name),
        );
    }
}

fn index_property(element: &Element) -> Result<usize> {
    element
        .find_list(INDICES)
        .ok_or_else(|| Error::at("header", format!("the element {:?} has no list `vertex_indices`", element.name)))
}

fn in_record(error: Error, element: &Element, table: &Table, record: usize) -> Error {
    error.with_place(format!("{} {}", element.name, table.first + record as u64))
}

impl Topology<'_> {
    #[inline]
    fn vertex(&self, index: f64) -> Result<u32> {
        let count = self.positions.len();
        match index >= 0.0 && (index as usize) < count {
            true => Ok(index as u32),
            false => Err(Error::input(format!("the index {index} is out of range; the file has {count} vertices"))),
        }
    }

    pub(super) fn triangles(&self, warnings: &mut Warnings) -> Result<Triangles> {
        let mut all = Triangles::default();
        let Some(element) = self.header.element("face") else {
            return Ok(Triangles { indices: self.strips(warnings)?, ..all });
        };
        if self.header.element("tristrips").is_some() {
            warnings.add("unconverted", "the triangle strips beside the faces were not converted");
        }
        let properties @ FaceProperties { indices, uvs, color, texture } = FaceProperties {
            indices: index_property(element)?,
            uvs: element.find_list(&["texcoord"]),
            color: ColorProperties::of(element),
            texture: element.find(&["texnumber"]),
        };
        let used = color.into_iter().flat_map(ColorProperties::all).chain([indices]).chain(uvs).chain(texture);
        warn_of_others(element, &Vec::from_iter(used), warnings);
        self.body.read(
            element,
            |table| self.triangulate(element, &table, properties),
            |later| {
                all.indices.extend(later.indices);
                all.uvs.extend(later.uvs);
                all.colors.extend(later.colors);
                all.textures.extend(later.textures);
                all.incomplete += later.incomplete;
            },
        )?;
        color.into_iter().for_each(|color| color.finish(element, &mut all.colors));
        if all.incomplete > 0 {
            warnings.add(
                "incomplete-element",
                format_args!("{} faces with fewer than three corners were dropped", all.incomplete),
            );
        }
        Ok(all)
    }

    fn triangulate(&self, element: &Element, table: &Table, properties: FaceProperties) -> Result<Triangles> {
        let mut own = Triangles::default();
        let colors = properties.color.map(|color| color.read(table));
        let (mut corners, mut points) = (Vec::new(), Vec::new());
        for record in 0..table.len {
            corners.clear();
            let list = table.list(properties.indices, record);
            check_face(list.len(), self.limits)
                .and_then(|()| list.iter().try_for_each(|&index| self.vertex(index).map(|vertex| corners.push(vertex))))
                .map_err(|error| in_record(error, element, table, record))?;
            let uvs = properties.uvs.map(|uvs| table.list(uvs, record).as_chunks::<2>().0);
            let mut emit = |triangle: [usize; 3]| {
                own.indices.extend(triangle.map(|at| corners[at]));
                if let Some(uvs) = uvs {
                    own.uvs
                        .extend(triangle.map(|at| uvs.get(at).map_or([0.0; 2], |&[u, v]| [u as f32, 1.0 - v as f32])));
                }
                own.colors.extend(colors.as_ref().map(|colors| colors[record]));
                own.textures.extend(properties.texture.map(|texture| table.get([texture], record)[0] as i32));
            };
            match corners.len() {
                ..3 => own.incomplete += 1,
                3 => emit([0, 1, 2]),
                _ => {
                    points.clear();
                    points.extend(corners.iter().map(|&vertex| Vec3::from(self.positions[vertex as usize]).as_dvec3()));
                    polygon::triangulate(&points, polygon::normal(&points), emit);
                }
            }
        }
        Ok(own)
    }

    /// An index of -1 starts a new strip.
    fn strips(&self, warnings: &mut Warnings) -> Result<Vec<u32>> {
        self.indices_of(
            "tristrips",
            warnings,
            |element| Ok([index_property(element)?]),
            |table, [list], record, indices| {
                for strip in table.list(list, record).split(|&index| index == -1.0) {
                    for (number, &[a, b, c]) in
                        strip.array_windows().enumerate().filter(|(_, [a, b, c])| a != b && b != c && c != a)
                    {
                        let [a, b] = if number % 2 == 0 { [a, b] } else { [b, a] };
                        indices.extend([self.vertex(a)?, self.vertex(b)?, self.vertex(c)?]);
                    }
                }
                Ok(())
            },
        )
    }

    pub(super) fn lines(&self, warnings: &mut Warnings) -> Result<Vec<u32>> {
        let ends = |element: &Element| {
            let found = element.find_all([&["vertex1", "vertex_1"], &["vertex2", "vertex_2"]]);
            found.ok_or_else(|| Error::at("header", "the edges lack one of the properties vertex1 and vertex2"))
        };
        self.indices_of("edge", warnings, ends, |table, ends, record, indices| {
            let [from, to] = table.get(ends, record);
            indices.extend([self.vertex(from)?, self.vertex(to)?]);
            Ok(())
        })
    }

    /// Returns the indices that `append` makes of the records of an element, from the properties that `find` selects.
    fn indices_of<const N: usize>(
        &self,
        name: &str,
        warnings: &mut Warnings,
        find: impl Fn(&Element) -> Result<[usize; N]>,
        append: impl Fn(&Table, [usize; N], usize, &mut Vec<u32>) -> Result<()> + Sync,
    ) -> Result<Vec<u32>> {
        let mut all = Vec::new();
        let Some(element) = self.header.element(name) else { return Ok(all) };
        let properties = find(element)?;
        warn_of_others(element, &properties, warnings);
        let convert = |table: Table| {
            let mut own = Vec::new();
            for record in 0..table.len {
                append(&table, properties, record, &mut own)
                    .map_err(|error| in_record(error, element, &table, record))?;
            }
            Ok(own)
        };
        self.body.read(element, convert, |later| all.extend(later))?;
        Ok(all)
    }
}

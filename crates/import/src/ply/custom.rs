//! The properties of a vertex that glTF has no attribute for. Each scalar becomes a custom attribute.

use gltfpack_document::{AccessorType, Attribute, Attributes, Component, Format, Stream, Warnings};

use super::header::{Element, Scalar};
use super::table::Table;

/// A float holds every integer up to this.
const MAX_EXACT: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

/// This has the index of each property, and the values that have been read.
pub(super) struct Custom(Vec<(usize, Vec<f64>)>);

impl Custom {
    /// Takes the properties that are not among `used`.
    pub(super) fn new(element: &Element, used: &[usize], warnings: &mut Warnings) -> Self {
        let (scalars, lists): (Vec<_>, Vec<_>) =
            element.others(used).partition(|(_, property)| property.length.is_none());
        for (_, property) in lists {
            warnings.add("unconverted", format_args!("the list {:?} of each vertex was not converted", property.name));
        }
        Self(scalars.into_iter().map(|(index, _)| (index, Vec::new())).collect())
    }

    pub(super) fn append(&mut self, table: &Table) {
        self.0.iter_mut().for_each(|(property, values)| values.extend(&table.columns[*property].values));
    }

    /// A name such as `scalar_Intensity` becomes `_SCALAR_INTENSITY`.
    pub(super) fn finish(self, element: &Element, warnings: &mut Warnings) -> Attributes {
        let mut attributes = Attributes::new();
        for (index, values) in self.0 {
            let property = &element.properties[index];
            let letter = |letter: char| if letter.is_ascii_alphanumeric() { letter.to_ascii_uppercase() } else { '_' };
            let mut name = String::from_iter(['_'].into_iter().chain(property.name.chars().map(letter)));
            if attributes.contains_key(&Attribute::Custom(name.clone())) {
                name = format!("{name}_{index}");
            }
            let is_large = values.iter().any(|value| value.abs() > MAX_EXACT);
            let integers = |component, word: fn(f64) -> u32| {
                Stream::from_slice(
                    Format::plain(component, AccessorType::Scalar),
                    &Vec::from_iter(values.iter().copied().map(word)),
                )
            };
            // A later repair keeps integers exact that a float would round.
            let stream = match property.scalar {
                Scalar::U32 if is_large => integers(Component::U32, |value| value as u32),
                Scalar::I32 if is_large => integers(Component::I32, |value| (value as i32).cast_unsigned()),
                scalar => {
                    if scalar.size() == 8
                        && values.iter().any(|&value| f64::from(value as f32) != value && !value.is_nan())
                    {
                        warnings.add(
                            "ply-precision",
                            format_args!("{:?} was rounded to floats, since glTF has no 64-bit type", property.name),
                        );
                    }
                    Stream::from_vectors(values.iter().map(|&value| [value as f32]).collect())
                }
            };
            attributes.insert(Attribute::Custom(name), stream);
        }
        attributes
    }
}

//! Unwrapping and packing.

use glam::{Vec2, Vec3};
use gltfpack_core::atlas::{self, Chart, Footprint};

/// Returns a torus, whose charts are curved in two directions.
fn torus(side: u32) -> (Vec<u32>, Vec<[f32; 3]>) {
    let vertex = |x: u32, y: u32| y % side * side + x % side;
    let quad =
        |at: u32| [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)].map(|(x, y)| vertex(at % side + x, at / side + y));
    let position = |at: u32| {
        let [around, tube] =
            [at % side, at / side].map(|step| Vec2::from_angle(step as f32 / side as f32 * std::f32::consts::TAU));
        (around * (3.0 + tube.x)).extend(tube.y).into()
    };
    ((0..side * side).flat_map(quad).collect(), (0..side * side).map(position).collect())
}

fn signed_area(uvs: [[f32; 2]; 3]) -> f32 {
    let [a, b, c] = uvs.map(Vec2::from);
    (b - a).perp_dot(c - a) / 2.0
}

/// Checks that every triangle is in one chart, and that no two charts touch a common texel.
fn check(charts: &[Chart], triangles: usize, side: u32, pages: usize) {
    let mut all = Vec::from_iter(charts.iter().flat_map(|chart| chart.triangles.iter().copied()));
    all.sort_unstable();
    assert!(all.into_iter().eq(0..triangles as u32));
    let mut owners = vec![None; pages * (side * side) as usize];
    for (index, chart) in charts.iter().enumerate() {
        assert!(chart.uvs.as_flattened().as_flattened().iter().all(|value| (0.0..=1.0).contains(value)));
        let spans = chart
            .uvs
            .iter()
            .flat_map(|uvs| atlas::spans(uvs.map(|uv| uv.map(|it| it * side as f32)), 0.4, 0..side, side));
        for texel in spans.flat_map(|(row, columns)| columns.map(move |column| row * side + column)) {
            assert_eq!(*owners[chart.page * (side * side) as usize + texel as usize].get_or_insert(index), index);
        }
    }
}

#[test]
fn charts_keep_their_area_and_fill_the_page_without_overlap() {
    let (indices, positions) = torus(24);
    let mut charts = atlas::unwrap(&indices, &positions);
    assert!(charts.len() < 40, "{}", charts.len());
    for (&triangle, &uvs) in charts.iter().flat_map(|chart| chart.triangles.iter().zip(&chart.uvs)) {
        let [a, b, c] =
            indices.as_chunks::<3>().0[triangle as usize].map(|vertex| Vec3::from(positions[vertex as usize]));
        let stretch = signed_area(uvs) / ((b - a).cross(c - a).length() / 2.0);
        assert!((0.4..2.5).contains(&stretch), "{stretch}");
    }
    assert_eq!(atlas::arrange(&mut charts, 256, 1.0), 1);
    check(&charts, indices.len() / 3, 256, 1);
    assert!(charts.iter().flat_map(|chart| &chart.uvs).all(|&uvs| signed_area(uvs) > 0.0));
    let used: f64 = charts.iter().map(Chart::area).sum();
    assert!(used > 0.45, "{used}");
}

#[test]
fn a_soup_with_degenerate_triangles_gets_as_many_pages_as_it_needs() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut positions = Vec::from_iter((0..600).map(|_| [(); 3].map(|()| random.u8(..8) as f32)));
    positions[0] = [f32::NAN, f32::INFINITY, 0.0];
    let indices = Vec::from_iter((0..15_000).map(|_| random.u32(..600)));
    let mut charts = atlas::unwrap(&indices, &positions);
    let pages = atlas::arrange(&mut charts, 128, 1.0);
    assert!(pages > 1);
    check(&charts, 5000, 128, pages);
}

#[test]
fn nothing_and_a_point_can_be_arranged() {
    assert_eq!(atlas::arrange(&mut atlas::unwrap(&[0u32; 0], &[[0.0; 3]; 0]), 64, 1.0), 0);
    let mut charts = atlas::unwrap(&[0u32; 3], &[[1.0; 3]]);
    assert_eq!(atlas::arrange(&mut charts, 64, 1.0), 1);
    check(&charts, 1, 64, 1);
}

#[test]
fn footprints_are_turned_to_fit_and_spill_onto_pages() {
    let bar = Footprint::new([4, 1], [(0, 0..4)]);
    assert_eq!(atlas::pack(std::slice::from_ref(&bar), [1, 4], 9, false), None);
    let places = atlas::pack(&[bar.clone(), bar], [1, 4], 2, true).unwrap();
    assert_eq!([0, 1].map(|at| (places[at].page, places[at].turns % 2)), [(0, 1), (1, 1)]);
}

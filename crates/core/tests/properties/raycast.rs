//! Rays and nearest points.

use glam::Vec3;
use gltfpack_core::raycast::{Bvh, Hit, Ray};

#[test]
fn the_hierarchy_finds_what_a_linear_search_finds() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut point = || Vec3::from([(); 3].map(|()| random.f32() - 0.5));
    for count in [0u32, 1, 5, 700] {
        let triangle = |_| {
            let centre = point();
            [(); 3].map(|()| (centre + point() * 0.3).to_array())
        };
        let positions = Vec::from_iter((0..count).flat_map(triangle));
        let bvh = Bvh::new(&Vec::from_iter(0..3 * count), &positions);
        let singles = Vec::from_iter(positions.chunks(3).map(|corners| Bvh::new(&[0u16, 1, 2], corners)));
        let least = |query: &dyn Fn(&Bvh) -> Option<Hit>| {
            let hits = singles.iter().step_by(2).filter_map(query);
            hits.map(|hit| hit.distance).reduce(f32::min)
        };
        let is_even = |hit: &Hit| hit.triangle.is_multiple_of(2);
        for (origin, direction) in [(); 100].map(|()| (point(), point())) {
            let ray = Ray::new(origin, direction, 1.5);
            let expected = least(&|single| single.first_hit(&ray, |_| true));
            assert_eq!(bvh.first_hit(&ray, is_even).map(|hit| hit.distance), expected);
            assert_eq!(bvh.is_blocked(&ray, is_even), expected.is_some());
            let expected = least(&|single| single.nearest(origin, 0.2, |_| true));
            assert_eq!(bvh.nearest(origin, 0.2, is_even).map(|hit| hit.distance), expected);
        }
    }
}

#[test]
fn no_ray_slips_between_two_triangles_and_bad_ones_are_left_out() {
    let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0], [f32::NAN; 3]];
    let bvh = Bvh::new(&[0u16, 1, 2, 0, 2, 3, 0, 1, 4, 2, 2, 2, 0, 2, 3].repeat(3), &positions);
    for along in (0..=100).map(|step| step as f32 / 100.0) {
        let hit = bvh.first_hit(&Ray::new([along, along, -1.0], [0.0, 0.0, 1.0], 2.0), |_| true).unwrap();
        assert_eq!((hit.distance, hit.is_front), (1.0, false));
    }
}

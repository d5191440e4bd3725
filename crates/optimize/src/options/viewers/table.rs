//! What each viewer loads, as read from the source of its glTF loader.
//!
//! A row lists only the extensions that a run may write, or may have to work around. An extension counts as loaded if
//! it needs no change to a default installation, even if the viewer then fetches a decoder from its makers' server.

use gltfpack_document::extensions::{
    ANIMATION_POINTER, DRACO, EMISSIVE_STRENGTH, IMAGE_BASED_LIGHTS, INSTANCE_FEATURES, INSTANCING, IOR, LIGHTS, LOD,
    MESHOPT_EXT, MESHOPT_KHR, QUANTIZATION, SPECULAR, SPECULAR_GLOSSINESS, TEXTURE_TRANSFORM, UNLIT, VARIANTS, VOLUME,
};

use super::Limitation::{self, *};
use super::Viewer;

/// One viewer.
pub(super) struct Row {
    /// `--for` takes this name.
    pub(super) name: &'static str,
    /// Messages use this name.
    pub(super) title: &'static str,
    /// The viewer loads the extensions in these lists with no set-up.
    pub(super) extensions: &'static [&'static [&'static str]],
    /// The viewer loads each of these extensions once it has what is named beside it.
    pub(super) with_setup: &'static [(&'static str, &'static str)],
    pub(super) limitations: &'static [Limitation],
}

pub(super) const KTX2: &str = "KHR_texture_basisu";
pub(super) const WEBP: &str = "EXT_texture_webp";
const AVIF: &str = "EXT_texture_avif";
const ANISOTROPY: &str = "KHR_materials_anisotropy";
const BUMP: &str = "EXT_materials_bump";
const CLEARCOAT: &str = "KHR_materials_clearcoat";
const DIFFUSE_TRANSMISSION: &str = "KHR_materials_diffuse_transmission";
const SHEEN: &str = "KHR_materials_sheen";
const SPLATS: &str = gltfpack_document::splats::EXTENSION;
const TRANSMISSION: &str = "KHR_materials_transmission";
const VISIBILITY: &str = "KHR_node_visibility";

const COMMON: &[&str] = &[TEXTURE_TRANSFORM, UNLIT];
const WEB: &[&str] = &[
    QUANTIZATION,
    INSTANCING,
    WEBP,
    LIGHTS,
    ANISOTROPY,
    CLEARCOAT,
    "KHR_materials_dispersion",
    EMISSIVE_STRENGTH,
    IOR,
    "KHR_materials_iridescence",
    SHEEN,
    SPECULAR,
    TRANSMISSION,
    VOLUME,
];

/// This row is from `GLTFLoader.js` of three.js r188.
const THREE: Row = Row {
    name: "three",
    title: "three.js",
    extensions: &[COMMON, WEB, &[AVIF, BUMP]],
    with_setup: &[
        (MESHOPT_EXT, "setMeshoptDecoder"),
        (MESHOPT_KHR, "setMeshoptDecoder"),
        (DRACO, "setDRACOLoader"),
        (KTX2, "setKTX2Loader"),
        (VARIANTS, "a loader plug-in"),
        (ANIMATION_POINTER, "a loader plug-in"),
        (SPLATS, "a loader plug-in"),
    ],
    limitations: &[],
};

/// This row is from the package `@babylonjs/loaders` 9.28.
const BABYLON: Row = Row {
    name: "babylon",
    title: "Babylon.js",
    extensions: &[
        COMMON,
        WEB,
        &[MESHOPT_EXT, DRACO, KTX2, AVIF, SPECULAR_GLOSSINESS, DIFFUSE_TRANSMISSION, VARIANTS],
        &[ANIMATION_POINTER, VISIBILITY, SPLATS, LOD, IMAGE_BASED_LIGHTS, "EXT_lights_ies", "KHR_xmp_json_ld"],
    ],
    with_setup: &[],
    limitations: &[UncommonAttributesInDraco],
};

/// This row is from `glb-parser.js` of PlayCanvas 2.24.
const PLAYCANVAS: Row = Row {
    name: "playcanvas",
    title: "PlayCanvas",
    extensions: &[COMMON, WEB, &[SPECULAR_GLOSSINESS, DIFFUSE_TRANSMISSION, VARIANTS, SPLATS]],
    with_setup: &[
        (MESHOPT_EXT, "meshoptInitialize"),
        (MESHOPT_KHR, "meshoptInitialize"),
        (DRACO, "dracoInitialize"),
        (KTX2, "basisInitialize"),
    ],
    limitations: &[UncommonAttributesInDraco, MorphTargetsWithDraco],
};

/// This row is from `CachingGLTFLoader.ts` of model-viewer 4.4, and the three.js that it bundles.
const MODEL_VIEWER: Row = Row {
    name: "model-viewer",
    title: "model-viewer",
    extensions: &[COMMON, WEB, &[DRACO, KTX2, AVIF, BUMP, VARIANTS]],
    with_setup: &[(MESHOPT_EXT, "meshoptDecoderLocation"), (MESHOPT_KHR, "meshoptDecoderLocation")],
    limitations: &[],
};

/// This row is from `GltfLoader.js` and `ModelUtility.js` of the package `@cesium/engine` 26.7.
const CESIUM: Row = Row {
    name: "cesium",
    title: "CesiumJS",
    extensions: &[
        COMMON,
        &[QUANTIZATION, MESHOPT_EXT, MESHOPT_KHR, DRACO, KTX2, WEBP, INSTANCING, SPLATS],
        &[SPECULAR_GLOSSINESS, SPECULAR, ANISOTROPY, CLEARCOAT, EMISSIVE_STRENGTH],
        &["CESIUM_RTC", "CESIUM_primitive_outline", INSTANCE_FEATURES, "EXT_mesh_features", "EXT_structural_metadata"],
    ],
    with_setup: &[],
    limitations: &[SparseAccessors, IntegerKeyframes, CoarseNormalsInDraco],
};

/// This row is from `gltf_document.cpp` of Godot 4.6.
const GODOT: Row = Row {
    name: "godot",
    title: "Godot",
    extensions: &[
        COMMON,
        &[
            KTX2,
            WEBP,
            LIGHTS,
            SPECULAR_GLOSSINESS,
            EMISSIVE_STRENGTH,
            ANIMATION_POINTER,
            VISIBILITY,
            "GODOT_single_root",
        ],
    ],
    with_setup: &[],
    limitations: &[TextureTransforms],
};

/// This row is from `GltfImport.cs` of glTFast 6.14.
const UNITY: Row = Row {
    name: "unity",
    title: "Unity",
    extensions: &[COMMON, &[QUANTIZATION, INSTANCING, LIGHTS, SPECULAR_GLOSSINESS, CLEARCOAT, TRANSMISSION, VARIANTS]],
    with_setup: &[
        (MESHOPT_EXT, "com.unity.meshopt.decompress"),
        (DRACO, "com.unity.cloud.draco"),
        (KTX2, "com.unity.cloud.ktx"),
    ],
    limitations: &[IntegerInstances],
};

/// This row is from the crate `bevy_gltf` 0.20, with Bevy's default features.
const BEVY: Row = Row {
    name: "bevy",
    title: "Bevy",
    extensions: &[COMMON, &[LIGHTS, EMISSIVE_STRENGTH, IOR, TRANSMISSION]],
    with_setup: &[],
    limitations: &[TextureTransforms, Jpeg],
};

/// This row is from the add-on `io_scene_gltf2` of Blender 5.0.
const BLENDER: Row = Row {
    name: "blender",
    title: "Blender",
    extensions: &[
        COMMON,
        &[QUANTIZATION, DRACO, WEBP, INSTANCING, LIGHTS, VARIANTS, ANIMATION_POINTER],
        &[SPECULAR_GLOSSINESS, SPECULAR, IOR, ANISOTROPY, CLEARCOAT, EMISSIVE_STRENGTH, SHEEN, TRANSMISSION, VOLUME],
    ],
    with_setup: &[],
    limitations: &[QuantizedSkins],
};

const ANY: Row = Row {
    name: "any",
    title: "plain glTF 2.0",
    extensions: &[],
    with_setup: &[],
    limitations: &[SparseAccessors, IntegerKeyframes],
};

pub(super) fn row(viewer: Viewer) -> &'static Row {
    match viewer {
        Viewer::Three => &THREE,
        Viewer::Babylon => &BABYLON,
        Viewer::PlayCanvas => &PLAYCANVAS,
        Viewer::ModelViewer => &MODEL_VIEWER,
        Viewer::Cesium => &CESIUM,
        Viewer::Godot => &GODOT,
        Viewer::Unity => &UNITY,
        Viewer::Bevy => &BEVY,
        Viewer::Blender => &BLENDER,
        Viewer::Any => &ANY,
    }
}

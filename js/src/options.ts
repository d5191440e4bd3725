// `cargo xtask options-type` writes this file from the table of flags.

type Value = string | number;
type Values = Value | Value[] | Record<string, Value>;

/** The keys of the config file that apply to one model. They apply in order, and `preset` first. */
export interface Options {
  /** Start from web, product, full, gltfpack, plain or lossless */
  "preset"?: Values;
  /** Write what viewers load with no set-up, such as three,blender or any */
  "for"?: Values;
  /** Write KHR_draco_mesh_compression, and meshopt only if a -c flag asks */
  "draco"?: boolean;
  /** Write EXT_meshopt_compression (the default) */
  "compress"?: boolean;
  /** Compress more, for the same viewers */
  "compress-more"?: boolean;
  /** As -cc with KHR_meshopt_compression, which needs a recent decoder */
  "compress-most"?: boolean;
  /** Also write a .fallback.bin for viewers without a decoder */
  "compress-fallback"?: boolean;
  /** Choose the meshopt extension (default: ext) */
  "compress-extension"?: Values;
  /** With max, take longer for a smaller download and better KTX2 */
  "effort"?: Values;
  /** Only quantize, so that viewers need no meshopt decoder */
  "no-compress"?: boolean;
  /** Keep floats; without a -c flag, any viewer loads the output */
  "no-quantize"?: boolean;
  /** Find the smallest file whose pictures have this PSNR, such as 40 */
  "target-psnr"?: Values;
  /** Drop detail that a model of N pixels does not show; 0 is close range */
  "screen-size"?: Values;
  /** Find the best look that fits a size, such as 2MB */
  "size-budget"?: Values;
  /** Fit the textures into this GPU memory, with KTX2 and smaller images */
  "gpu-memory-budget"?: Values;
  /** Miss the target PSNR if that would make the file larger than no search does */
  "never-larger"?: boolean;
  /** Use 1 to 16 bits (default: 14, or more where a part needs it) */
  "position-bits"?: Values;
  /** Use 1 to 16 bits (default: 12, or more where a texture needs it) */
  "uv-bits"?: Values;
  /** Use 1 to 16 bits, and at most 8 for tangents (default: 8) */
  "normal-bits"?: Values;
  /** Use 1 to 16 bits (default: 8, or more for dark colours) */
  "color-bits"?: Values;
  /** Store positions as integers (the default) */
  "integer-positions"?: boolean;
  /** Store positions as normalized integers */
  "normalized-positions"?: boolean;
  /** Store positions as rounded floats, which need no transform */
  "float-positions"?: boolean;
  /** Store UVs as rounded floats, which need no transform */
  "float-uvs"?: boolean;
  /** Store normals as rounded floats */
  "float-normals"?: boolean;
  /** Write KTX2 with ETC1S, for the least GPU memory */
  "etc1s"?: boolean | Values;
  /** Write KTX2 with UASTC, which is better but larger */
  "uastc"?: boolean | Values;
  /** Write WebP, which is smaller than JPEG and PNG */
  "webp"?: boolean | Values;
  /** Write JPEG, or PNG where alpha is used */
  "jpeg"?: boolean | Values;
  /** Write losslessly optimized PNG */
  "png"?: boolean | Values;
  /** Set the quality of textures, 1 to 10 (default: 8) */
  "texture-quality"?: Values;
  /** Choose the smallest encoding that has this PSNR */
  "texture-psnr"?: Values;
  /** Scale the width and height by 0 to 1 */
  "texture-scale"?: Values;
  /** Shrink textures to at most N pixels; 0 is no limit */
  "texture-limit"?: Values;
  /** Round the width and height to the nearest power of two */
  "power-of-two"?: boolean | Values;
  /** Flip images vertically, for engines that expect it */
  "flip-textures"?: boolean | Values;
  /** Override by image, material or slot name: 'logo*=webp-lossless,limit=512' */
  "texture-rule"?: Values;
  /** Encode KTX2 with our encoder or with Basis Universal (default: native) */
  "basis-encoder"?: Values;
  /** Keep a PNG or JPEG beside each KTX2 or WebP */
  "texture-fallback"?: boolean;
  /** Convert KTX2 and WebP to PNG */
  "unpack-textures"?: boolean;
  /** Refer to the files of unchanged images, and do not copy them */
  "link-textures"?: boolean;
  /** Merge flat-coloured materials into one with a palette texture */
  "palette"?: boolean;
  /** Keep texels that no mesh samples, for code that moves textures */
  "keep-texels"?: boolean;
  /** Keep images that cannot be decoded, with a warning */
  "keep-bad-images"?: boolean;
  /** Write images to DIR, named by content, so that models share them */
  "texture-dir"?: Values;
  /** Interleave vertex attributes, which makes the file larger */
  "interleave"?: boolean;
  /** Keep vertex attributes that no material uses */
  "keep-attributes"?: boolean;
  /** Generate missing normals, with a crease angle of A degrees */
  "generate-normals"?: Values;
  /** Generate MikkTSpace tangents where a material uses them */
  "generate-tangents"?: boolean;
  /** Weld vertices up to D apart, in the units of their mesh */
  "weld-tolerance"?: Values;
  /** Reduce overdraw, with up to T times the cache misses (default: 1.05) */
  "overdraw"?: boolean | Values;
  /** Order triangles for a FIFO cache of N vertices (default: 16) */
  "fifo"?: boolean | Values;
  /** Keep this ratio of the triangles, points and splats, 0 to 1 */
  "simplify"?: Values;
  /** Simplify until the scene draws at most N triangles */
  "triangle-budget"?: Values;
  /** Simplify as far as -se allows, which then defaults to 0.0001 */
  "simplify-to-error"?: boolean;
  /** Add levels of detail with these ratios, as MSFT_lod */
  "lods"?: Values;
  /** Write each level to its own file, such as scene.lod1.glb */
  "lod-files"?: boolean;
  /** Limit the error, 0 to 1 (default: 0.01 to 0.02; --lods: 0.1) */
  "simplify-error"?: Values;
  /** Move the remaining vertices to where they fit best */
  "simplify-update"?: boolean;
  /** Collapse across normal and colour seams, for faceted models */
  "simplify-permissive"?: boolean;
  /** Reach the ratio whatever the error */
  "simplify-aggressively"?: boolean;
  /** Keep the vertices of open borders */
  "simplify-lock-borders"?: boolean;
  /** Remesh with vertex colours, at 4 to 256 voxels across each scene */
  "remesh"?: Values;
  /** Remove triangles that cannot be seen from outside */
  "remove-hidden"?: boolean;
  /** Keep the harmonics of Gaussian splats up to this degree, 0 to 3 */
  "splat-degree"?: Values;
  /** Override by mesh or node name: 'face=keep', 'tree*=ratio=0.1,error=0.05,bits=10' */
  "mesh-rule"?: Values;
  /** Merge materials into atlases of at most N pixels a side (default: 4096) */
  "atlas"?: boolean | Values;
  /** Bake the look of the source into new maps for the simplified model */
  "bake"?: boolean;
  /** Bake ambient occlusion */
  "bake-occlusion"?: boolean;
  /** Bake maps of N pixels a side (default: by the detail of the source) */
  "bake-size"?: Values;
  /** Write no meshlets, even if the source or --preset full has them */
  "no-meshlets"?: boolean;
  /** Add GPRS_meshlets: raster (the default), raytrace or scan */
  "meshlets"?: boolean | Values;
  /** Limit a meshlet's vertices and triangles (default: 64,124; raytrace: 64,64) */
  "meshlet-limits"?: Values;
  /** Prefer round meshlets at 0, and flat ones at 1 (default: 0.25) */
  "cone-weight"?: Values;
  /** Also add GPRS_cluster_lod, for continuous levels of detail */
  "cluster-lod"?: boolean;
  /** Write triangle strips */
  "strips"?: boolean;
  /** Add GPRS_extra_indices: any of shadow,adjacency,tessellation,provoking */
  "extra-indices"?: Values;
  /** Add GPRS_opacity_maps for MASK materials, with 4 (the default) or 2 states */
  "opacity-maps"?: boolean | Values;
  /** Subdivide opacity maps up to this level, 0 to 12 (default: 6) */
  "opacity-level"?: Values;
  /** Aim for microtriangles that are T texels wide (default: 3) */
  "opacity-edge"?: Values;
  /** Drop the source's meshlets, cluster LOD, extra indices and opacity maps */
  "drop-derived"?: boolean;
  /** Keep only the animations whose names match; can be repeated */
  "animations"?: Values;
  /** Use 1 to 24 bits (default: as many as the model needs) */
  "translation-bits"?: Values;
  /** Use 4 to 16 bits (default: as many as each node needs) */
  "rotation-bits"?: Values;
  /** Use 1 to 24 bits (default: as many as each node needs) */
  "scale-bits"?: Values;
  /** Resample at 1 to 100 keyframes a second; 0 turns resampling off */
  "frame-rate"?: Values;
  /** Keep channels that only repeat the rest pose */
  "keep-constant"?: boolean;
  /** Keep every channel and every keyframe */
  "keep-keys"?: boolean;
  /** Keep named nodes, and the names of meshes */
  "keep-named-nodes"?: boolean;
  /** Keep named materials, and the names of textures */
  "keep-named-materials"?: boolean;
  /** Keep extras, and the objects that have them */
  "keep-extras"?: boolean;
  /** Keep the objects whose names match; can be repeated */
  "keep"?: Values;
  /** Join the copies of a mesh, for fewer draw calls but more bytes */
  "merge-copies"?: boolean;
  /** Draw the copies of a mesh with EXT_mesh_gpu_instancing */
  "instance-copies"?: boolean;
  /** As -mm -vpf, and move the transforms of static meshes into their vertices */
  "apply-transforms"?: boolean;
  /** Keep every node, mesh and material, with its name */
  "keep-scene"?: boolean;
  /** Keep every vertex and keyframe bit for bit, even invalid ones */
  "keep-data"?: boolean;
  /** Keep invalid data that cannot be repaired without loss */
  "keep-invalid"?: boolean;
  /** Drop unknown extensions, and optimize what they may refer to */
  "drop-unknown"?: boolean;
  /** Make one output of all inputs, as nodes (the default) or scenes */
  "merge"?: boolean | Values;
  /** Add the animations of other files, by the names of nodes */
  "add-animations"?: Values;
  /** Write each animation to its own file, such as scene.clip-Walk.glb */
  "split-animations"?: boolean;
  /** Turn the model upright if its x, z, -x, -y or -z axis points up */
  "up-axis"?: Values;
  /** Rotate the model by these degrees about each axis, in that order */
  "rotate"?: Values;
  /** Scale the model by a factor, such as 0.01 for centimetres */
  "scale"?: Values;
  /** Scale the model until its longest side is SIZE metres */
  "fit"?: Values;
  /** Move the center (the default), bottom or top of the model to the origin */
  "center"?: boolean | Values;
  /** Convert specular-glossiness materials to metallic-roughness */
  "metal-rough"?: boolean;
  /** Make every material unlit, and drop what only lighting needs */
  "unlit"?: boolean;
  /** Keep only this material variant */
  "variant"?: Values;
  /** Check that each output looks like its source */
  "verify"?: boolean;
  /** Override --verify, such as that of a config file */
  "no-verify"?: boolean;
  /** Accept surfaces this far apart, as a ratio of the diagonal (default: 0.001) */
  "max-distance"?: Values;
  /** Accept rendered pictures with this PSNR (default: 30) */
  "min-psnr"?: Values;
  /** Let models read files only in DIR (default: the input's folder) */
  "root"?: Values;
  /** Limit the bytes that decoding or -mm adds (default: 2GiB) */
  "max-growth"?: Values;
  /** Limit the objects in the JSON (default: 10000000) */
  "max-objects"?: Values;
  /** Limit the nesting of the JSON, up to 512 (default: 128) */
  "max-depth"?: Values;
  /** Limit the width and height of images, up to 65535 (default: 16384) */
  "max-image-side"?: Values;
  /** Limit the corners of one polygon (default: 10000) */
  "max-face-corners"?: Values;
}

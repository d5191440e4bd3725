#!/usr/bin/env node
// Gives npm's ktx2-encoder the command line of gltfpack, for the texture section of `cargo xtask bench`.

import { Buffer } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { argv } from "node:process";

import { encodeToKTX2 } from "ktx2-encoder";
import sharp from "sharp";

/**
 * @param {string} flag
 * @returns {string}
 */
const valueOf = (flag) => argv[argv.indexOf(flag) + 1] ?? "";

/**
 * @param {Uint8Array} bytes
 * @returns {Promise<{ data: Uint8Array, width: number, height: number }>}
 */
async function imageDecoder(bytes) {
  const { data, info } = await sharp(bytes).ensureAlpha().raw().toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height };
}

// Each sample is a GLB with one material, whose image is a file beside it.
const glb = readFileSync(valueOf("-i"));
const json = glb.toString("utf8", 20, 20 + glb.readUInt32LE(12));
const isColour = /baseColorTexture|emissiveTexture/.test(json);
const image = readFileSync(join(dirname(valueOf("-i")), JSON.parse(json).images[0].uri));
const ktx2 = await encodeToKTX2(image, {
  imageDecoder,
  isUASTC: argv.includes("-tu"),
  enableRDO: argv.includes("-tu"),
  needSupercompression: true,
  generateMipmap: true,
  isPerceptual: isColour,
  isSetKTX2SRGBTransferFunc: isColour,
});
const uri = `data:image/ktx2;base64,${Buffer.from(ktx2).toString("base64")}`;
writeFileSync(valueOf("-o"), JSON.stringify({ asset: { version: "2.0" }, images: [{ uri }] }));

/** Draws two models side by side, through one camera. */

import { Box3, Mesh, NeutralToneMapping, PerspectiveCamera, PMREMGenerator, PointsMaterial, Scene, Sphere, Texture, Vector3, WebGLRenderer } from "three";
import type { Material, Object3D } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const FIELD_OF_VIEW = 35;
const POINT_PIXELS = 3;
const VIEW_DIRECTION = new Vector3(0.55, 0.35, 1).normalize();

class View {
  readonly #renderer: WebGLRenderer;
  readonly #scene = new Scene();

  constructor(canvas: HTMLCanvasElement) {
    this.#renderer = new WebGLRenderer({ canvas, alpha: true, antialias: true });
    this.#renderer.toneMapping = NeutralToneMapping;
    this.#scene.environment = new PMREMGenerator(this.#renderer).fromScene(new RoomEnvironment(), 0.04).texture;
  }

  show(model: Object3D): void {
    this.#scene.traverse(dispose);
    this.#scene.clear().add(model);
    model.traverse((object) => {
      if ("material" in object && object.material instanceof PointsMaterial) object.material.size = POINT_PIXELS;
    });
  }

  draw(camera: PerspectiveCamera): void {
    const side = Math.round(this.#renderer.domElement.clientWidth * devicePixelRatio);
    if (side !== this.#renderer.domElement.height) this.#renderer.setSize(side, side, false);
    if (side > 0) this.#renderer.render(this.#scene, camera);
  }
}

function dispose(object: Object3D): void {
  if (!("geometry" in object)) return;
  const { geometry, material } = object as Mesh;
  geometry.dispose();
  for (const own of [material].flat() satisfies Material[]) {
    for (const value of Object.values(own)) if (value instanceof Texture) value.dispose();
    own.dispose();
  }
}

export class Views {
  readonly #camera = new PerspectiveCamera(FIELD_OF_VIEW, 1);
  readonly #controls: OrbitControls;
  readonly #views: View[];

  constructor(container: HTMLElement) {
    this.#views = Array.from(container.querySelectorAll("canvas"), (canvas) => new View(canvas));
    this.#controls = new OrbitControls(this.#camera, container);
    this.#controls.addEventListener("change", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(container);
  }

  /** Shows one GLB without compression in each view. With `reframes`, the camera moves to show all of the first. */
  async show(files: Uint8Array<ArrayBuffer>[], reframes: boolean, signal: AbortSignal): Promise<void> {
    const models = await Promise.all(files.map(async ({ buffer }) => (await new GLTFLoader().parseAsync(buffer, "")).scene ?? new Scene()));
    signal.throwIfAborted();
    models.forEach((model, index) => this.#views[index]?.show(model));
    if (reframes && models[0]) this.#frame(models[0]);
    this.#draw();
  }

  #frame(model: Object3D): void {
    const { center, radius } = new Box3().setFromObject(model, true).getBoundingSphere(new Sphere());
    const distance = (radius > 0 ? radius : 1) / Math.sin((FIELD_OF_VIEW * Math.PI) / 360);
    this.#camera.position.copy(center).addScaledVector(VIEW_DIRECTION, distance);
    [this.#camera.near, this.#camera.far] = [distance / 100, distance * 10];
    this.#camera.updateProjectionMatrix();
    this.#controls.target.copy(center);
    this.#controls.update();
  }

  #draw(): void {
    for (const view of this.#views) view.draw(this.#camera);
  }
}

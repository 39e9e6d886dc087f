/** @import { PushKind } from "./protocol.js" */
/** @import { Replay } from "./replay.js" */
/** @import { Session } from "./session.js" */
/** @import { Track } from "./track.js" */
import { addContacts, addPushes } from "./arrows.js";
import { addBodies } from "./bodies.js";
import { Camera } from "./camera.js";
import { Director } from "./director.js";
import { ChangeDetector, byId, setText } from "./dom.js";
import { groundHeightOf } from "./framing.js";
import { listenForGestures } from "./gestures.js";
import { Legend } from "./legend.js";
import { addLines, addTrail } from "./lines.js";
import { clamp, quantile } from "./math.js";
import { typicalMagnitudes } from "./pushes.js";
import { Renderer } from "./renderer.js";

/** How often a live run is measured again for framing and arrow scale. */
const SURVEY_SECONDS = 1;

/** The 3D view: decides what is drawn and from where, and draws only when that changes. */
export class Viewport {
  camera = new Camera();
  director = new Director(this.camera);
  #session;
  #canvas = byId("view", HTMLCanvasElement);
  #followButton = byId("follow", HTMLButtonElement);
  #legend = new Legend();
  #picture = new ChangeDetector();
  #surveyed = new ChangeDetector();
  #sinceSurvey = Infinity;
  /** @type {Renderer | undefined} */
  #renderer;
  /** @type {Replay | undefined} */
  #replay;
  /** @type {Track[]} */
  #drawn = [];
  /** @type {Map<PushKind, number>} */
  #magnitudes = new Map();
  #typicalRadius = 1;
  #groundHeight = 0;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    const { camera, director } = this;
    listenForGestures(this.#canvas, {
      orbit: (dx, dy) => camera.orbit(dx, dy),
      pan: (dx, dy) => {
        director.takeOver();
        camera.pan(dx, dy);
      },
      zoom: (factor) => {
        director.takeOver();
        camera.zoom(factor);
      },
      tap: (x, y) => session.select(this.#pick(x, y)),
    });
    this.#canvas.addEventListener("dblclick", () => this.follow(session.selected));
    this.#followButton.addEventListener("click", () =>
      this.follow(director.followed ? undefined : session.selected),
    );
    byId("frame", HTMLButtonElement).addEventListener("click", () => {
      director.takeOver();
      director.frameAll(session.replay);
    });
    this.#canvas.addEventListener("webglcontextlost", (event) => {
      // Without this the browser never gives the context back.
      event.preventDefault();
      this.#renderer = undefined;
    });
    this.#canvas.addEventListener("webglcontextrestored", () => this.#createRenderer());
    new ResizeObserver(() => this.#measure()).observe(this.#canvas);
    this.#measure();
    this.#createRenderer();
  }

  /** @param {Track | undefined} track */
  follow(track) {
    this.director.takeOver();
    if (track) this.director.follow(this.#session.replay, track, this.#session.tick);
    else this.director.followed = undefined;
  }

  /** @param {number} seconds since the last call; Infinity skips the camera's glide */
  update(seconds) {
    const { replay, selected, playhead, tick } = this.#session;
    const { camera, director } = this;
    if (replay !== this.#replay) this.#adopt(replay);
    director.followed &&= replay.renew(director.followed);
    this.#sinceSurvey += seconds;
    if (this.#sinceSurvey > SURVEY_SECONDS && this.#surveyed.changed(replay, replay.revision)) {
      this.#sinceSurvey = 0;
      this.#survey(replay, tick);
    }
    const moment = replay.momentAt(playhead.time);
    director.advance(moment, seconds);
    this.#followButton.ariaPressed = String(Boolean(director.followed));
    this.#followButton.disabled = !selected && !director.followed;

    const { target, distance, yaw, pitch, width, height } = camera;
    const { hidden } = this.#legend;
    const shown = [replay, playhead.time, selected, hidden, this.#magnitudes, this.#renderer];
    if (
      this.#picture.changed(
        ...shown,
        ...target,
        distance,
        yaw,
        pitch,
        width,
        height,
        devicePixelRatio,
      )
    )
      this.#draw();
  }

  #draw() {
    const { replay, selected, playhead } = this.#session;
    const { camera } = this;
    const { hidden } = this.#legend;
    const renderer = this.#renderer;
    if (!renderer) return;
    const density = Math.min(devicePixelRatio, 2);
    const [width, height] = [
      Math.round(camera.width * density),
      Math.round(camera.height * density),
    ];
    if (this.#canvas.width !== width || this.#canvas.height !== height)
      Object.assign(this.#canvas, { width, height });

    const view = { replay, camera, moment: replay.momentAt(playhead.time) };
    const pixels = Math.round(clamp((this.#typicalRadius * 2.4) / camera.pixelSize, 20, 120));
    const arrowScale = { magnitudes: this.#magnitudes, pixels };
    const { layers } = renderer;
    renderer.clearLayers();
    this.#drawn = addBodies(layers, { ...view, selected, sensors: !hidden.has("sensors") });
    addLines(layers, { ...view, joints: !hidden.has("joints") });
    if (!hidden.has("pushes")) addPushes(layers, view, arrowScale);
    if (!hidden.has("contacts")) addContacts(layers, view);
    if (!hidden.has("path") && selected) addTrail(layers, selected, view);
    // A hair lower, so that it does not flicker against a floor at the same height.
    renderer.draw(camera, this.#groundHeight - camera.pixelSize);
    this.#legend.show(arrowScale, camera.gridStep);
  }

  /** @param {Replay} replay */
  #adopt(replay) {
    const { director } = this;
    this.#replay = replay;
    this.#groundHeight = groundHeightOf(replay);
    this.#sinceSurvey = Infinity;
    director.followed &&= replay.trackAtPath(
      director.followed.lastGuise.item.path,
      replay.lastTick,
    );
  }

  /** @type {(replay: Replay, tick: number) => void} */
  #survey(replay, tick) {
    const pushed = replay.details.findLast(({ pushes }) => pushes.length > 0)?.pushes ?? [];
    const radii = pushed.map(([id]) => replay.tracks.get(id)?.lastGuise.radius || Infinity);
    if (radii.length > 0) this.#typicalRadius = quantile(radii, 0.5);
    this.#magnitudes = typicalMagnitudes(replay);
    if (this.director.automatic && !this.director.followed) this.director.frameBest(replay, tick);
  }

  /** @type {(x: number, y: number) => Track | undefined} */
  #pick(x, y) {
    const renderer = this.#renderer;
    if (!renderer) return undefined;
    const { solid, glass } = renderer.layers;
    // A body inside a sensor must stay within reach, so sensors win only over scenery.
    const behindGlass = this.#drawn[renderer.pick(this.camera, x, y, [solid]) - 1];
    return behindGlass?.movableAt(this.#session.tick)
      ? behindGlass
      : this.#drawn[renderer.pick(this.camera, x, y, [solid, glass]) - 1];
  }

  #measure() {
    this.camera.width = Math.max(1, this.#canvas.clientWidth);
    this.camera.height = Math.max(1, this.#canvas.clientHeight);
  }

  #createRenderer() {
    try {
      this.#renderer = new Renderer(this.#canvas);
    } catch (error) {
      // The plots, the log and the values are still of use.
      setText(byId("no-view", HTMLElement), error instanceof Error ? error.message : String(error));
    }
  }
}

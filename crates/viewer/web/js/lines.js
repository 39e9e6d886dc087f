// Fills the layers with chains, joints, ropes, springs and the selected entity's path.

/** @import { Look } from "./batch.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Layer } from "./layer.js" */
/** @import { Vec3 } from "./protocol.js" */
/** @import { Layers } from "./renderer.js" */
/** @import { Moment } from "./replay.js" */
/** @import { Track } from "./track.js" */
import { FINISH } from "./batch.js";
import { LINE_SIZE } from "./decode.js";
import { add, length, mix, rotate, subtract, turnUpTo, vectorAt } from "./math.js";
import { LINE_COLORS, TRAIL, WHITE, rgb } from "./palette.js";

const KIND = { chainLink: 0, jointArm: 1, jointAxis: 2, rope: 3, spring: 4, suspension: 5 };
const COIL_TURNS = 9;
const STEPS_PER_TURN = 8;
/** With more lines than this, springs are drawn straight. */
const MOST_LINES_WITH_COILS = 400;
const MOST_TRAIL_PIECES = 400;

/** @type {(layers: Layers, view: { moment: Moment, camera: Camera, joints: boolean }) => void} */
export function addLines(layers, { moment, camera, joints }) {
  const { lines, nextLines, blend } = moment;
  // Lines have no keys: two frames can be paired up only while none has come or gone.
  const next = nextLines.length === lines.length ? nextLines : lines;
  const isSmall = camera.smallnessTest();
  for (let at = 0; at < lines.length; at += LINE_SIZE) {
    const from = mix(vectorAt(lines, at), vectorAt(next, at), blend);
    const to = mix(vectorAt(lines, at + 3), vectorAt(next, at + 3), blend);
    const radius = Math.max(lines[at + 6], camera.pixelSize);
    const kind = lines[at + 7];
    const color = lines[at + 8] > 0 ? rgb(lines[at + 8] - 1) : (LINE_COLORS[kind] ?? WHITE);
    if (kind === KIND.chainLink) {
      const span = subtract(to, from);
      const batch = layers.solid.batch(isSmall(from, radius) ? "coarseSphere" : "sphere");
      const shaded = (at / LINE_SIZE) % 2 === 0 ? color : mix(color, [0, 0, 0], 0.14);
      batch.add(
        mix(from, to, 0.5),
        turnUpTo(span),
        [radius, radius, radius],
        { color: shaded },
        length(span) / 2,
      );
    } else if (kind === KIND.jointArm || kind === KIND.jointAxis) {
      if (joints) layers.xray.addRod(from, to, radius, { color, finish: FINISH.glowing });
    } else if (kind === KIND.spring && lines.length <= MOST_LINES_WITH_COILS * LINE_SIZE) {
      addCoil(layers.solid, from, to, radius, { color });
    } else layers.solid.addRod(from, to, radius, { color });
  }
}

/** @type {(layer: Layer, from: Vec3, to: Vec3, wire: number, look: Look) => void} */
function addCoil(layer, from, to, wire, look) {
  const turn = turnUpTo(subtract(to, from));
  const steps = COIL_TURNS * STEPS_PER_TURN;
  let last = from;
  for (let step = 1; step <= steps; step++) {
    const angle = (2 * Math.PI * step) / STEPS_PER_TURN;
    const radius = step === steps ? 0 : wire * 4;
    const point = add(
      mix(from, to, step / steps),
      rotate(turn, [Math.cos(angle) * radius, 0, Math.sin(angle) * radius]),
    );
    layer.addRod(last, point, wire * 0.8, look);
    last = point;
  }
}

/**
 * The path behind is bright and the path ahead faint.
 * @type {(layers: Layers, track: Track, view: { moment: Moment, camera: Camera }) => void}
 */
export function addTrail(layers, track, { moment, camera }) {
  const { ticks } = track;
  const stride = Math.ceil(ticks.length / MOST_TRAIL_PIECES);
  const { eye, pixelSize, distance } = camera;
  let last = track.positionOfSample(0);
  let lastTick = ticks[0];
  for (let index = stride; index < ticks.length; index += stride) {
    const point = track.positionOfSample(index);
    // It did not travel from where it was disabled to where it came back.
    if (track.guiseAt(ticks[index]).presentSince > lastTick) last = point;
    lastTick = ticks[index];
    // As thin near the eye as at the target: a followed path often runs past the camera.
    const radius = (0.9 * pixelSize * length(subtract(point, eye))) / distance;
    if (length(subtract(point, last)) < radius * 3) continue;
    const opacity = ticks[index] <= moment.tick ? 0.75 : 0.2;
    layers.markers.addRod(last, point, radius, { color: TRAIL, opacity, finish: FINISH.glowing });
    last = point;
  }
}

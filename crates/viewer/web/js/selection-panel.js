/** @import { Inspector } from "./inspector.js" */
/** @import { Vec3 } from "./protocol.js" */
/** @import { SeenPush } from "./pushes.js" */
/** @import { Session } from "./session.js" */
/** @import { Track } from "./track.js" */
import { ChangeDetector, byId, setText } from "./dom.js";
import { flattenState, formatFixed, formatNumber } from "./format.js";
import { length, toEuler } from "./math.js";
import { PUSH_STYLES, colorOf, toCss } from "./palette.js";
import { pushesAt } from "./pushes.js";
import { fillTable } from "./table.js";

const MOST_PUSHES = 50;

/** The selected entity's values, state and pushes at the tick being shown. */
export class SelectionPanel {
  #session;
  #inspector;
  #shown = new ChangeDetector();

  /**
   * @param {Session} session
   * @param {Inspector} [inspector] knows more, in a live run
   */
  constructor(session, inspector) {
    this.#session = session;
    this.#inspector = inspector;
  }

  update() {
    const { selected, replay, tick } = this.#session;
    const inspection = this.#inspector?.inspection;
    if (!this.#shown.changed(selected, tick, inspection)) return;
    byId("selection", HTMLElement).hidden = !selected;
    byId("no-selection", HTMLElement).hidden = Boolean(selected);
    setText(byId("selected-path", HTMLElement), selected?.pathAt(tick) ?? "");
    if (!selected) return;

    const { id, kind, script } = selected.guiseAt(tick).item;
    const exists = selected.existsAt(tick);
    const pose = selected.poseAt({ tick });
    const detail = exists ? replay.detailAt(tick) : undefined;
    const values = detail?.values[id];
    const facts = [
      kind,
      inspection?.mass && `${formatNumber(inspection.mass)} kg`,
      exists
        ? pose.asleep && selected.movableAt(tick) && "asleep"
        : describeAbsence(selected, tick),
      script,
      detail && detail.tick !== tick && `details from tick ${detail.tick}`,
    ];
    setText(byId("selected-facts", HTMLElement), facts.filter(Boolean).join(" · "));
    byId("selected-swatch", HTMLElement).style.background = toCss(colorOf(selected, tick));

    /** @type {(label: string, vector: Vec3 | undefined) => string[][]} */
    const row = (label, vector) => (vector && exists ? [[label, ...vector.map(formatFixed)]] : []);
    fillTable(byId("values", HTMLElement), [
      ...row("Position", pose.position),
      ...(exists ? [["Yaw, pitch, roll", ...toEuler(pose.rotation).map(formatDegrees)]] : []),
      ...row("Velocity", values?.velocity),
      ...row("Spin", values?.angularVelocity),
    ]);
    // In a live run the server knows the present state even where the recording left it out.
    const state = flattenState(
      values?.state ?? (tick >= replay.lastTick ? inspection?.state : undefined),
    );
    fillTable(byId("state", HTMLElement), state);
    this.#showPushes(selected);
  }

  /** @param {Track} selected */
  #showPushes(selected) {
    const { replay, tick } = this.#session;
    const pushes = pushesAt(replay, tick).filter((push) => push.entity === selected.id);
    const shown = pushes.slice(0, MOST_PUSHES);
    const root = byId("pushes", HTMLElement);
    fillTable(root, shown.map(describePush));
    shown.forEach(({ kind }, i) => {
      /** @type {HTMLElement} */ (root.children[i]).style.setProperty(
        "--kind",
        toCss(PUSH_STYLES[kind].color),
      );
    });
    const count =
      pushes.length > shown.length ? `${shown.length} of ${pushes.length}` : String(pushes.length);
    setText(byId("push-count", HTMLElement), count);
  }
}

/**
 * A recording tells a disabled entity from a destroyed one only by its coming back.
 * @type {(track: Track, tick: number) => string}
 */
function describeAbsence(track, tick) {
  const guise = track.guiseAt(tick);
  if (tick < guise.from) return `appears at tick ${guise.from}`;
  const cause = guise === track.lastGuise ? "destroyed or disabled" : "disabled";
  return `${cause} at tick ${guise.until}`;
}

/**
 * Recorded rotations are good to about a tenth of a degree.
 * @param {number} radians
 */
function formatDegrees(radians) {
  return `${(Math.round((radians * 1800) / Math.PI) / 10 + 0).toFixed(1)}°`;
}

/** @param {SeenPush} push */
function describePush({ kind, vector, source, tick, age }) {
  const { label, unit } = PUSH_STYLES[kind];
  return [
    age > 0 ? `${label} at tick ${tick}` : label,
    `${formatNumber(length(vector))} ${unit}`,
    source,
    vector
      .map((part) => formatNumber(Math.abs(part) < length(vector) * 1e-3 ? 0 : part, 3))
      .join(", "),
  ];
}

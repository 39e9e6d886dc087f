// The view in the URL's hash, so that a link or a screenshot can be made again:
//   tick=N       pause there
//   select=PATH  select an entity; empty for none
//   follow=PATH  follow an entity; 1 or empty for the selected one, 0 for none
//   yaw=DEGREES, pitch=DEGREES, distance=METRES  place the camera

/** @import { Session } from "./session.js" */
/** @import { Viewport } from "./viewport.js" */
import { clamp } from "./math.js";

const RADIANS_PER_DEGREE = Math.PI / 180;

const readHash = () => new URLSearchParams(location.hash.slice(1));

export const addressNamesTick = () => readHash().has("tick");

/** @type {(session: Session, viewport: Viewport) => void} */
export function applyAddress(session, viewport) {
  const hash = readHash();
  const { replay, playhead } = session;
  const { camera, director } = viewport;
  const [tick, yaw, pitch, distance] = ["tick", "yaw", "pitch", "distance"].map((name) =>
    parseFloat(hash.get(name) ?? ""),
  );
  if (Number.isFinite(tick)) playhead.seek(tick);
  if (Number.isFinite(yaw)) camera.yaw = yaw * RADIANS_PER_DEGREE;
  if (Number.isFinite(pitch)) camera.pitch = clamp(pitch, -89, 89) * RADIANS_PER_DEGREE;

  const select = hash.get("select");
  if (select !== null) session.select(replay.trackAtPath(select, session.tick));
  const follow = hash.get("follow");
  if (follow === "0" || follow === "false") {
    director.takeOver();
    director.frameAll(replay);
  } else if (follow !== null) {
    viewport.follow(replay.trackAtPath(follow, session.tick) ?? session.selected);
  }
  viewport.update(Infinity);
  if (distance > 0) {
    director.takeOver();
    camera.zoom(distance / camera.distance);
  }
}

/**
 * Writes the view back, so that a reload keeps it.
 * @type {(session: Session, viewport: Viewport, isLive: boolean) => void}
 */
export function recordAddress({ selected, playhead, tick }, { director }, isLive) {
  const hash = readHash();
  // A tick would pause a live run on every reload.
  if (isLive || playhead.playing) hash.delete("tick");
  else hash.set("tick", String(tick));
  hash.set("select", selected?.pathAt(tick) ?? "");
  if (director.followed) hash.set("follow", director.followed.pathAt(tick));
  else if (!director.automatic) hash.set("follow", "0");
  const wanted = `#${hash}`;
  if (wanted !== location.hash) history.replaceState(null, "", wanted);
}

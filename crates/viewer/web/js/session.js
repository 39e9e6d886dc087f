/** @import { Playhead } from "./playhead.js" */
/** @import { Replay } from "./replay.js" */
/** @import { Track } from "./track.js" */

/** What every panel shares: the run, the time being shown and the selected entity. */
export class Session {
  /** @type {Track | undefined} */
  #selected;

  /** @param {Playhead} playhead */
  constructor(playhead) {
    this.playhead = playhead;
  }

  get replay() {
    return this.playhead.replay;
  }

  get tick() {
    return Math.floor(this.playhead.time);
  }

  get selected() {
    return this.#selected && this.replay.renew(this.#selected);
  }

  /** @param {Track | undefined} track */
  select(track) {
    this.#selected = track;
  }

  /**
   * Keys and ids do not outlast a restart, so the selection carries over by path.
   * @param {Replay} replay
   */
  replaceReplay(replay) {
    const path = this.selected?.pathAt(this.tick);
    this.playhead.replay = replay;
    this.playhead.time = replay.lastTick;
    this.playhead.replaying = false;
    this.select(path === undefined ? undefined : replay.trackAtPath(path, replay.lastTick));
  }
}

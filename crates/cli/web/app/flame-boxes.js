// Lays out the flame graph, from only the frames that are wide enough to see.

import { ROW_PIXELS } from "app/bar-chart.js";
import { bundle } from "app/flame-tree.js";

/** @typedef {import("app/flame-tree.js").Frame} Frame */
/** @typedef {{ frame: Frame, steps: number[], x: number, y: number, width: number }} Placed */

const NARROWEST_PIXELS = 3;
const MAX_ROWS = 150;

/** `steps` lead from the root to each frame.
 * @param {import("app/flame-tree.js").FlameTree} tree @param {Frame} root @param {number} pixels */
export function layOut(tree, root, pixels) {
  const scale = pixels / root.width;
  /** @type {Placed[]} */
  const placed = [];
  /** @type {(frame: Frame, steps: number[], x: number) => void} */
  const place = (frame, steps, x) => {
    placed.push({ frame, steps, x, y: steps.length * ROW_PIXELS, width: frame.width * scale });
    if (frame.step < 0 && frame !== root) return;
    const children = tree.children(frame);
    let drawn = 0;
    for (const child of steps.length < MAX_ROWS ? children : []) {
      if (child.width * scale < NARROWEST_PIXELS) break;
      place(child, [...steps, child.step], x);
      [x, drawn] = [x + child.width * scale, drawn + 1];
    }
    const rest = bundle(children, drawn);
    if (rest && rest.width * scale >= 1) place(rest, [...steps, rest.step], x);
  };
  place(root, [], 0);
  return placed;
}

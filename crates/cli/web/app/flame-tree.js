// The whole call tree, as flat arrays. Frames are made only for what is looked at, so a zoom costs
// the same in a tree of any size.

/**
 * @typedef {object} Frame
 * @property {number} step a function's id, or for a bundle `-1 - n`: all but `n` wider siblings
 * @property {number[]} values one for a profile, two for a comparison
 * @property {number[]} own the self cost of a call path, likewise
 * @property {number} width their sum, less what callers have freed
 * @property {number[]} nodes the call path, or if inverted, how far up each origin has been followed
 * @property {number[]} origins if inverted, the paths whose self cost the frame holds
 * @property {Frame[]} [children]
 */

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export class FlameTree {
  #parent;
  #function;
  #firstChild;
  #nextSibling;
  /** Columns by path: the cost on each side, and last the width. */
  #own;
  #inclusive;
  /** @type {Frame[]} */
  #roots = [];

  /** @param {Tree} tree @param {{ own: number[], width?: number[], runs: number }[]} sides */
  constructor(tree, sides) {
    const parent = (this.#parent = tree.parent);
    this.#function = tree.function;
    // The root is nobody's child, so 0 means none.
    this.#firstChild = new Uint32Array(parent.length);
    this.#nextSibling = new Uint32Array(parent.length);
    for (let node = parent.length - 1; node > 0; node--) {
      this.#nextSibling[node] = this.#firstChild[parent[node]];
      this.#firstChild[parent[node]] = node;
    }
    const widths = new Float64Array(parent.length);
    for (const { own, width, runs } of sides) {
      const drawn = width?.length ? width : own;
      for (let node = 0; node < widths.length; node++) widths[node] += drawn[node] / runs;
    }
    this.#own = [...sides.map(({ own }) => new Float64Array(own)), widths];
    this.#inclusive = this.#own.map((own) => {
      const costs = own.slice();
      for (let node = costs.length - 1; node > 0; node--) costs[parent[node]] += costs[node];
      return costs;
    });
    this.runs = sides.map(({ runs }) => runs);
    this.total = this.#pathFrame(0);
  }

  /** @param {number} step @param {number[]} sums @param {number[]} nodes @param {number[]} origins
   * @returns {Frame} */
  #frame(step, sums, nodes, origins) {
    const values = this.runs.map((runs, side) => sums[side] / runs);
    const isPath = nodes.length === 1 && origins.length === 0;
    const own = isPath ? this.runs.map((runs, side) => this.#own[side][nodes[0]] / runs) : [];
    return { step, values, own, width: sums[this.runs.length], nodes, origins };
  }

  /** @param {number} node */
  #pathFrame(node) {
    return this.#frame(
      this.#function[node],
      this.#inclusive.map((costs) => costs[node]),
      [node],
      [],
    );
  }

  /** The frames from the root to the one that `steps` lead to, as far as they exist.
   * @param {boolean} inverted @param {number[]} steps */
  trail(inverted, steps) {
    const trail = [(this.#roots[Number(inverted)] ??= inverted ? this.#invertedRoot() : this.total)];
    for (const step of steps) {
      const children = this.children(trail[trail.length - 1]);
      const next = step < 0 ? bundle(children, -1 - step) : children.find((child) => child.step === step);
      if (!next) break;
      trail.push(next);
    }
    return trail;
  }

  /** The widest first. @param {Frame} frame @returns {Frame[]} */
  children(frame) {
    return (frame.children ??= byWidth(
      frame.origins.length > 0 ? this.#callers(frame) : this.#callees(frame),
    ));
  }

  /** @param {Frame} frame */
  #callees({ nodes: [node] }) {
    const callees = [];
    for (let child = this.#firstChild[node]; child !== 0; child = this.#nextSibling[child]) {
      callees.push(this.#pathFrame(child));
    }
    return callees;
  }

  /** @param {Frame} frame */
  #callers({ nodes, origins }) {
    return this.#byFunction(origins, (index) => (nodes[index] === 0 ? -1 : this.#parent[nodes[index]]));
  }

  /** @returns {Frame} */
  #invertedRoot() {
    const origins = this.#parent.map((_, node) => node);
    return { ...this.total, children: byWidth(this.#byFunction(origins, (index) => index)) };
  }

  /** @param {number[]} origins @param {(index: number) => number} nodeOf negative for none */
  #byFunction(origins, nodeOf) {
    /** @type {Map<number, { nodes: number[], origins: number[] }>} */
    const groups = new Map();
    origins.forEach((origin, index) => {
      const node = nodeOf(index);
      if (node < 0) return;
      let group = groups.get(this.#function[node]);
      if (!group) groups.set(this.#function[node], (group = { nodes: [], origins: [] }));
      group.nodes.push(node);
      group.origins.push(origin);
    });
    return Array.from(groups, ([id, group]) => {
      const sums = this.#own.map((own) => group.origins.reduce((total, node) => total + own[node], 0));
      return this.#frame(id, sums, group.nodes, group.origins);
    });
  }

  /** Looks through every path, drawn or not. @param {boolean[]} matches by function */
  search(matches) {
    const [parent, functions, count] = [this.#parent, this.#function, this.#parent.length];
    const [atOrAbove, atOrBelow] = [new Uint8Array(count), new Uint8Array(count)];
    const sums = this.#own.map(() => 0);
    let paths = 0;
    for (let node = 0; node < count; node++) {
      const isInside = node > 0 && atOrAbove[parent[node]] === 1;
      if (isInside) atOrAbove[node] = 1;
      if (!matches[functions[node]]) continue;
      atOrAbove[node] = atOrBelow[node] = 1;
      paths++;
      if (!isInside) for (let side = 0; side < sums.length; side++) sums[side] += this.#inclusive[side][node];
    }
    for (let node = count - 1; node > 0; node--) atOrBelow[parent[node]] |= atOrBelow[node];
    /** @type {(frame: Frame) => boolean} */
    const holdsMatch = (frame) => {
      if (frame.step < 0) return this.children(frame).some(holdsMatch);
      return frame.nodes.some((node) => (frame.origins.length > 0 ? atOrAbove : atOrBelow)[node]);
    };
    return { matches, paths, values: this.#frame(0, sums, [], []).values, holdsMatch };
  }

  /** The callers on the costliest path to a function, the nearest first. @param {number} id */
  heaviestCallers(id) {
    const costs = this.#inclusive[this.runs.length - 1];
    let best = 0;
    for (let node = 1; node < costs.length; node++) {
      if (this.#function[node] === id && (best === 0 || costs[node] > costs[best])) best = node;
    }
    const callers = [];
    for (let node = best; node !== 0; node = this.#parent[node])
      callers.push(this.#function[this.#parent[node]]);
    return callers;
  }
}

/** @param {Frame[]} frames */
function byWidth(frames) {
  return frames.filter((frame) => frame.width > 0).sort((a, b) => b.width - a.width);
}

/** One frame for siblings too narrow to draw, so that they do not pass for their parent's self cost.
 * @param {Frame[]} siblings @param {number} drawn @returns {Frame | undefined} */
export function bundle(siblings, drawn) {
  const children = siblings.slice(drawn);
  if (children.length === 0) return undefined;
  const values = children[0].values.map((_, side) => sum(children.map((child) => child.values[side])));
  const width = sum(children.map((child) => child.width));
  return { step: -1 - drawn, values, own: [], width, nodes: [], origins: [], children };
}

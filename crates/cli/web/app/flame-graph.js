// The <flame-graph> element. d3-flame-graph draws it, from only the frames that are wide enough to see.

import { render } from "lit-html";
import { bundle } from "app/flame-tree.js";

/** @typedef {import("app/flame-tree.js").Frame} Frame */
/**
 * @typedef {object} Picture
 * @property {import("app/flame-tree.js").FlameTree} tree
 * @property {Frame} root
 * @property {(frame: Frame, pixels: number) => string} label
 * @property {(frame: Frame) => string} classes
 * @property {(frame: Frame) => unknown} describe
 * @property {(steps: number[]) => void} zoomIn
 * @property {() => void} zoomOut
 */
/**
 * @typedef {object} Box a frame as drawn; the library reads `name`, `value` and `children`
 * @property {string} name
 * @property {number} value
 * @property {Box[]} children
 * @property {Box | null} parent
 * @property {Frame} frame
 */

const ROW_PIXELS = 20;
const NARROWEST_PIXELS = 3;
const NARROWEST_LABEL_PIXELS = 35;
const MAX_ROWS = 150;
/** As many as a browser draws well within a tenth of a second. */
const MAX_BOXES = 700;

/** @param {Picture} picture @param {number} pixels */
function boxesFor({ tree, root, label }, pixels) {
  const pixel = root.width / pixels;
  for (let narrowest = NARROWEST_PIXELS * pixel; ; narrowest *= 1.3) {
    let left = MAX_BOXES;
    /** @type {(frame: Frame, parent: Box | null, row: number) => Box} */
    const boxOf = (frame, parent, row) => {
      const width = frame.width / pixel;
      const name = width < NARROWEST_LABEL_PIXELS ? "" : label(frame, width);
      /** @type {Box} */
      const box = { name, value: frame.width, children: [], parent, frame };
      if (--left < 0 || (frame.step < 0 && parent)) return box;
      const children = tree.children(frame);
      for (const child of row < MAX_ROWS ? children : []) {
        if (child.width < narrowest) break;
        box.children.push(boxOf(child, box, row + 1));
      }
      const rest = bundle(children, box.children.length);
      if (rest && rest.width >= pixel) box.children.push(boxOf(rest, box, row + 1));
      return box;
    };
    const top = boxOf(root, null, 0);
    if (left >= 0) return top;
  }
}

/** @param {Box} box @returns {number[]} */
function stepsTo(box) {
  return box.parent ? [...stepsTo(box.parent), box.frame.step] : [];
}

class FlameGraph extends HTMLElement {
  /** @type {Picture | undefined} */
  #picture;
  /** @type {{ root?: Frame, pixels?: number }} */
  #drawn = {};
  /** @type {Map<Box, SVGGElement>} */
  #elements = new Map();
  /** @type {WeakMap<Element, Box>} */
  #boxes = new WeakMap();
  /** @type {Box | undefined} */
  #cursor;
  #canvas = document.createElement("div");
  #tooltip = Object.assign(document.createElement("div"), {
    className: "tooltip",
    role: "status",
    hidden: true,
  });
  #resizes = new ResizeObserver(() => requestAnimationFrame(() => this.#update()));

  constructor() {
    super();
    this.addEventListener("click", (event) => this.#zoomTo(this.#boxAt(event)));
    this.addEventListener("mousemove", (event) => this.#point(this.#boxAt(event), event.clientX));
    this.addEventListener("mouseleave", () => this.#point(undefined));
    this.addEventListener("blur", () => this.#point(undefined));
    this.addEventListener("keydown", (event) => this.#steer(event));
  }

  connectedCallback() {
    this.append(this.#canvas, this.#tooltip);
    this.#resizes.observe(this);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
  }

  /** It draws once the rest of the page has, since that decides its width. @param {Picture} picture */
  set picture(picture) {
    this.#picture = picture;
    queueMicrotask(() => this.#update());
  }

  #update() {
    const [picture, pixels] = [this.#picture, this.clientWidth];
    if (!picture || pixels === 0) return;
    if (picture.root !== this.#drawn.root || pixels !== this.#drawn.pixels) this.#draw(picture, pixels);
    for (const [box, element] of this.#elements)
      element.setAttribute("class", `frame ${picture.classes(box.frame)}`);
    this.#elements.get(/** @type {Box} */ (this.#cursor))?.classList.add("cursor");
  }

  /** @param {Picture} picture @param {number} pixels */
  #draw(picture, pixels) {
    this.#point(undefined);
    this.#drawn = { root: picture.root, pixels };
    this.#elements.clear();
    // Drawn off the page, where the library's many small changes cost nothing.
    const draft = document.createElement("div");
    const chart = flamegraph.default().width(pixels).cellHeight(ROW_PIXELS).inverted(true);
    chart
      .transitionDuration(0)
      .tooltip(() => {})
      .setColorMapper(() => null);
    d3.select(draft).datum(boxesFor(picture, pixels)).call(chart);
    d3.timerFlush();
    const [elements, boxes] = [this.#elements, this.#boxes];
    // The library's own zoom could not show the frames that were too narrow to hand it.
    d3.select(draft)
      .selectAll("g")
      .on("click mouseover mouseout", null)
      .each(function ({ data }) {
        const box = /** @type {Box} */ (data);
        if (!box.name) this.querySelector("foreignObject")?.remove();
        // The library lets each bar grow for a quarter of a second, whatever its settings.
        const bar = /** @type {Element} */ (this.firstElementChild);
        d3.interrupt(bar);
        bar.setAttribute("width", this.getAttribute("width") ?? "");
        elements.set(box, this);
        boxes.set(this, box);
      });
    this.#canvas.replaceChildren(draft);
  }

  /** @param {Event} event */
  #boxAt({ target }) {
    const element = /** @type {Element} */ (target).closest("g");
    return element ? this.#boxes.get(element) : undefined;
  }

  /** @param {Box | undefined} box */
  #zoomTo(box) {
    if (box) this.#picture?.zoomIn(stepsTo(box));
  }

  /** @param {Box | undefined} box @param {number} [x] where the mouse is */
  #point(box, x) {
    const element = box && this.#elements.get(box);
    if (box !== this.#cursor) {
      this.querySelector(".cursor")?.classList.remove("cursor");
      element?.classList.add("cursor");
      if (box) render(this.#picture?.describe(box.frame), this.#tooltip);
      this.#cursor = box;
    }
    this.#tooltip.hidden = !element;
    if (!element) return;
    const { left, top, bottom } = element.getBoundingClientRect();
    const { offsetWidth, offsetHeight, style } = this.#tooltip;
    style.left = `${Math.max(8, Math.min((x ?? left) + 12, innerWidth - offsetWidth - 24))}px`;
    style.top = `${bottom + offsetHeight + 16 < innerHeight ? bottom + 8 : top - offsetHeight - 8}px`;
  }

  /** @param {KeyboardEvent} event */
  #steer(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const cursor = this.#cursor ?? [...this.#elements.keys()][0];
    const siblings = cursor.parent?.children ?? [];
    /** @type {Record<string, Box | null | undefined>} */
    const moves = {
      ArrowUp: cursor.parent,
      ArrowDown: cursor.children[0],
      ArrowLeft: siblings[siblings.indexOf(cursor) - 1],
      ArrowRight: siblings[siblings.indexOf(cursor) + 1],
    };
    if (event.key in moves) {
      const next = moves[event.key] ?? cursor;
      this.#elements.get(next)?.scrollIntoView({ block: "nearest" });
      this.#point(next);
    } else if (event.key === "Enter") {
      this.#zoomTo(cursor);
    } else if (event.key === "Backspace") {
      this.#picture?.zoomOut();
    } else {
      return;
    }
    event.preventDefault();
  }
}

customElements.define("flame-graph", FlameGraph);

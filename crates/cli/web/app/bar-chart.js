// The <bar-chart> element: one canvas that draws the flame graph and the timeline.

import { render } from "lit-html";

/**
 * @template Data
 * @typedef {object} Box
 * @property {number} x
 * @property {number} y
 * @property {number} width
 * @property {string} label
 * @property {string} style a class that sets `--fill`
 * @property {boolean} [isFaint]
 * @property {boolean} [isStriped]
 * @property {boolean} [isChosen]
 * @property {Data} data
 */
/**
 * @typedef {object} Brush
 * @property {CanvasRenderingContext2D} canvas in the scene's coordinates
 * @property {(style: string) => string} colour
 * @property {number} top of the part that is in view
 * @property {number} bottom
 */
/**
 * @template Data
 * @typedef {object} Picture
 * @property {(pixels: number) => { boxes: Box<Data>[], height: number }} scene in a row, from left to right
 * @property {(data: Data) => unknown} describe
 * @property {(data: Data) => void} pick
 * @property {(data: Data) => void} [pickAgain] for a double click
 * @property {(brush: Brush, pixels: number) => void} [decorate]
 * @property {Record<string, (() => void) | undefined>} keys
 * @property {(from: number, to: number) => void} [move] to a stretch, in shares of the width
 */

export const ROW_PIXELS = 20;
const NARROWEST_LABEL_PIXELS = 28;
const DRAG_PIXELS = 4;
const FONT_PIXELS = 11.5;

export class BarChart extends HTMLElement {
  /** @type {Box<unknown>[]} */
  boxes = [];
  /** @type {Picture<unknown> | undefined} */
  #picture;
  /** @type {Box<unknown> | undefined} */
  #cursor;
  /** @type {{ x: number, hasMoved: boolean } | undefined} */
  #drag;
  /** @type {Box<unknown> | undefined} */
  #clicked;
  #canvas = document.createElement("canvas");
  #probe = Object.assign(document.createElement("i"), { hidden: true });
  #tooltip = Object.assign(document.createElement("div"), {
    className: "tooltip",
    role: "status",
    hidden: true,
  });
  #resizes = new ResizeObserver(() => requestAnimationFrame(() => this.update()));
  #listening = new AbortController();

  constructor() {
    super();
    this.addEventListener("click", (event) => this.#click(event));
    this.addEventListener("pointerdown", (event) => (this.#drag = { x: event.clientX, hasMoved: false }));
    this.addEventListener("pointermove", (event) => this.#follow(event));
    this.addEventListener("pointerleave", () => this.#point(undefined));
    this.addEventListener("blur", () => this.#point(undefined));
    this.addEventListener("keydown", (event) => this.#steer(event));
    this.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  connectedCallback() {
    this.append(this.#canvas, this.#probe, this.#tooltip);
    this.#resizes.observe(this);
    const { signal } = (this.#listening = new AbortController());
    addEventListener("scroll", () => this.#paint(), { signal });
    addEventListener("resize", () => this.update(), { signal });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#paint(), { signal });
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    this.#listening.abort();
  }

  /** It draws once the rest of the page has, since that decides its width. @param {Picture<unknown>} picture */
  set picture(picture) {
    this.#picture = picture;
    queueMicrotask(() => this.update());
  }

  update() {
    if (!this.#picture || this.clientWidth === 0) return;
    const { boxes, height } = this.#picture.scene(this.clientWidth);
    const was = this.#cursor;
    this.boxes = boxes;
    this.style.height = `${height}px`;
    // The canvas is no taller than the window, and slides along a taller scene.
    this.#canvas.style.height = `${Math.min(height, innerHeight)}px`;
    this.#cursor = was && boxes.find((box) => box.y === was.y && box.x === was.x && box.label === was.label);
    this.#tooltip.hidden ||= !this.#cursor;
    this.#paint();
  }

  #paint() {
    const { width, height, top: canvasTop } = this.#canvas.getBoundingClientRect();
    const canvas = this.#canvas.getContext("2d");
    if (!canvas || height === 0) return;
    const top = canvasTop - this.getBoundingClientRect().top;
    this.#canvas.width = Math.round(width * devicePixelRatio);
    this.#canvas.height = Math.round(height * devicePixelRatio);
    canvas.scale(devicePixelRatio, devicePixelRatio);
    canvas.translate(0, -top);
    canvas.textBaseline = "middle";
    const font = `${FONT_PIXELS}px ${getComputedStyle(this).fontFamily}`;
    canvas.font = font;
    /** @type {Map<string, string>} */
    const colours = new Map();
    const colour = (/** @type {string} */ style) => {
      if (!colours.has(style)) {
        this.#probe.className = style;
        colours.set(style, getComputedStyle(this.#probe).color);
      }
      return colours.get(style) ?? "";
    };
    const brush = { canvas, colour, top, bottom: top + height };
    for (const box of this.boxes) {
      if (box.y + ROW_PIXELS < top || box.y > brush.bottom) continue;
      paintBox(brush, box, box === this.#cursor);
    }
    this.#picture?.decorate?.(brush, width);
  }

  /** @param {MouseEvent} event */
  #boxAt({ clientX, clientY }) {
    const { left, top } = this.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top];
    const row = this.boxes.filter((box) => box.y <= y && y < box.y + ROW_PIXELS);
    const within = (/** @type {number} */ slack) =>
      row.find((box) => box.x - slack <= x && x < box.x + box.width + slack);
    return within(0) ?? within(2);
  }

  /** The first click of two has changed what lies under the mouse. @param {MouseEvent} event */
  #click(event) {
    if (this.#drag?.hasMoved) return;
    if (event.detail <= 1) this.#clicked = this.#boxAt(event);
    const act = event.detail <= 1 ? this.#picture?.pick : this.#picture?.pickAgain;
    if (this.#clicked) act?.(this.#clicked.data);
  }

  /** @param {PointerEvent} event */
  #follow(event) {
    const [drag, move] = [this.#drag, this.#picture?.move];
    const distance = drag && event.buttons === 1 ? drag.x - event.clientX : 0;
    if (!drag || !move || Math.abs(distance) < (drag.hasMoved ? 1 : DRAG_PIXELS)) {
      return this.#point(this.#boxAt(event), event.clientX);
    }
    this.setPointerCapture(event.pointerId);
    this.#drag = { x: event.clientX, hasMoved: true };
    move(distance / this.clientWidth, 1 + distance / this.clientWidth);
    this.update();
  }

  /** A pinch comes as a wheel with Ctrl. @param {WheelEvent} event */
  #wheel(event) {
    const move = this.#picture?.move;
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    const zooms = event.ctrlKey || event.metaKey;
    if (!move || (!zooms && !event.shiftKey && Math.abs(sideways) <= Math.abs(event.deltaY))) return;
    event.preventDefault();
    const at = (event.clientX - this.getBoundingClientRect().left) / this.clientWidth;
    const factor = zooms ? Math.exp(Math.max(-0.5, Math.min(0.5, event.deltaY / 100))) : 1;
    const from = zooms ? at * (1 - factor) : sideways / this.clientWidth;
    move(from, from + factor);
    this.update();
  }

  /** @param {Box<unknown> | undefined} box @param {number} [x] where the mouse is */
  #point(box, x) {
    if (box !== this.#cursor) {
      this.#cursor = box;
      if (box) render(this.#picture?.describe(box.data), this.#tooltip);
      this.#paint();
    }
    this.#tooltip.hidden = !box;
    if (!box) return;
    const { left, top } = this.getBoundingClientRect();
    const { offsetWidth, offsetHeight, style } = this.#tooltip;
    const below = top + box.y + ROW_PIXELS + 8;
    style.left = `${Math.max(8, Math.min((x ?? left + box.x) + 12, innerWidth - offsetWidth - 24))}px`;
    style.top = `${below + offsetHeight + 8 < innerHeight ? below : top + box.y - offsetHeight - 8}px`;
  }

  /** @param {KeyboardEvent} event */
  #steer(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || this.boxes.length === 0) return;
    const cursor = this.#cursor ?? this.boxes.find((box) => box.isChosen) ?? this.boxes[0];
    if (event.key.startsWith("Arrow")) {
      const next = neighbour(this.boxes, cursor, event.key) ?? cursor;
      const y = this.getBoundingClientRect().top + next.y;
      scrollBy(0, Math.min(0, y - 2 * ROW_PIXELS) + Math.max(0, y + 2 * ROW_PIXELS - innerHeight));
      this.#point(next);
    } else if (event.key === "Enter") {
      this.#picture?.pick(cursor.data);
    } else if (this.#picture?.keys[event.key]) {
      this.#picture.keys[event.key]?.();
      this.update();
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }
}

/** Above and below, it is the nearest box that shares some of the cursor's width.
 * @param {Box<unknown>[]} boxes @param {Box<unknown>} cursor @param {string} key */
function neighbour(boxes, cursor, key) {
  if (key === "ArrowLeft" || key === "ArrowRight") {
    const row = boxes.filter((box) => box.y === cursor.y);
    return row[row.indexOf(cursor) + (key === "ArrowLeft" ? -1 : 1)];
  }
  const beyond = boxes.filter((box) => (key === "ArrowUp" ? box.y < cursor.y : box.y > cursor.y));
  const overlaps = (/** @type {Box<unknown>} */ box) =>
    box.x < cursor.x + cursor.width - 0.01 && cursor.x < box.x + box.width - 0.01;
  return beyond.filter(overlaps).sort((a, b) => Math.abs(a.y - cursor.y) - Math.abs(b.y - cursor.y))[0];
}

/** @param {Brush} brush @param {Box<unknown>} box @param {boolean} isCursor */
function paintBox({ canvas, colour }, { x, y, width, label, style, isFaint, isStriped, isChosen }, isCursor) {
  const [inner, height] = [Math.max(1, width - 1), ROW_PIXELS - 1];
  canvas.globalAlpha = isFaint && !isCursor ? 0.35 : 1;
  canvas.fillStyle = colour(style);
  canvas.fillRect(x, y, inner, height);
  if (isStriped) {
    canvas.fillStyle = colour("paper");
    canvas.globalAlpha = 0.5;
    for (let stripe = 3; stripe < inner - 2; stripe += 6) canvas.fillRect(x + stripe, y, 2, height);
  }
  canvas.globalAlpha = 1;
  if (isCursor || isChosen) {
    canvas.strokeStyle = colour(isCursor ? "ink" : "faint-ink");
    canvas.strokeRect(x + 0.5, y + 0.5, Math.max(1, inner - 1), height - 1);
  }
  if (width < NARROWEST_LABEL_PIXELS) return;
  canvas.fillStyle = colour(isFaint && !isCursor ? "faint-ink" : "ink");
  canvas.fillText(fitted(canvas, label, width - 9), x + 5, y + ROW_PIXELS / 2);
}

/** A path is cut at its start, and anything else at its end.
 * @param {CanvasRenderingContext2D} canvas @param {string} text @param {number} pixels */
function fitted(canvas, text, pixels) {
  const isPath = /^(load::|require |include )?\S*\/\S*\.php$/.test(text);
  let [length, shown] = [text.length, text];
  for (let width; length > 0 && (width = canvas.measureText(shown).width) > pixels;) {
    length = Math.min(length - 1, Math.floor((length * pixels) / width));
    shown = isPath ? `…${text.slice(text.length - length)}` : `${text.slice(0, length)}…`;
  }
  return shown;
}

customElements.define("bar-chart", BarChart);

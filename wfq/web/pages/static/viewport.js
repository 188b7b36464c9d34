// Which part of a graph is seen. Boxes are in the scene's own pixels.

const [LEAST, MOST] = [0.02, 2.5];
export const DISTANT = 0.6; // Below this, a step shows only its name.
export const FAR = 0.27; // Below this, not even that.
const MARGIN = 16;
const MANY = 100;

export class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  size = [0, 0];
  isSteered = false; // by the visitor, whose choice then stands
  #steps = [];

  constructor(root) {
    this.root = root;
    this.svg = root.querySelector(".graph-view");
    this.scene = root.querySelector(".scene");
  }

  /** The window, less what the legend covers. */
  get room() {
    const { clientWidth: width, clientHeight: height } = this.root;
    return { width, height: height - this.root.querySelector(".graph-notes").offsetHeight };
  }

  /** A point of the page, from the window's corner. */
  local(x, y) {
    const { left, top } = this.svg.getBoundingClientRect();
    return [x - left, y - top];
  }

  boxOf(element) {
    const { left, top, width, height } = element.getBoundingClientRect();
    const [x, y] = this.local(left, top);
    const { scale } = this;
    return { x: (x - this.x) / scale, y: (y - this.y) / scale, width: width / scale, height: height / scale };
  }

  set(x, y, scale = this.scale) {
    Object.assign(this, { x, y, scale });
    this.scene.setAttribute("transform", `translate(${x.toFixed(1)},${y.toFixed(1)}) scale(${scale})`);
    this.root.classList.toggle("distant", scale < DISTANT);
    this.root.classList.toggle("far", scale < FAR);
    this.#blankOut();
    this.root.dispatchEvent(new Event("moved"));
  }

  /** To be called whenever the graph has been drawn, or its window has changed in size. */
  survey() {
    this.size = [this.root.clientWidth, this.root.clientHeight];
    const steps = [...this.scene.querySelectorAll(".step")];
    this.#steps = steps.length < MANY ? [] : steps.map((step) => [step, this.boxOf(step)]);
    this.#blankOut();
  }

  /** A zoom lays out all text and icons again, so those out of sight are left out. */
  #blankOut() {
    const { x, y, scale, size: [width, height] } = this;
    const outside = (from, length, room) => from > room || from + length * scale < 0;
    for (const [step, box] of this.#steps) {
      const isOut = outside(x + box.x * scale, box.width, width) || outside(y + box.y * scale, box.height, height);
      step.classList.toggle("blank", isOut);
    }
  }

  pan(right, down) {
    this.isSteered = true;
    this.set(this.x + right, this.y + down);
  }

  zoom(factor, [x, y] = [this.room.width / 2, this.room.height / 2]) {
    const scale = Math.min(MOST, Math.max(LEAST, this.scale * factor));
    const change = scale / this.scale;
    this.isSteered = true;
    this.set(x - (x - this.x) * change, y - (y - this.y) * change, scale);
  }

  scaleToFit({ width, height }) {
    const { room } = this;
    return Math.max(0.001, Math.min(1, (room.width - 2 * MARGIN) / width, (room.height - 2 * MARGIN) / height));
  }

  centre(box, scale = this.scaleToFit(box)) {
    const { width, height } = this.room;
    this.set(width / 2 - (box.x + box.width / 2) * scale, height / 2 - (box.y + box.height / 2) * scale, scale);
  }

  /** Leaves no emptiness on one side of the box while the other is out of sight. */
  fill(box) {
    const shift = (from, length, room) => {
      const spare = room - length - MARGIN;
      return (spare >= MARGIN ? (room - length) / 2 : Math.min(MARGIN, Math.max(spare, from))) - from;
    };
    this.#shift(box, shift);
  }

  /** Moves as little as will bring the box into sight. */
  reveal(box) {
    const shift = (from, length, room) => {
      const spare = room - length - MARGIN;
      if (spare < MARGIN) return from > room || from + length < 0 ? MARGIN - from : 0;
      return Math.min(spare, Math.max(MARGIN, from)) - from;
    };
    this.#shift(box, shift);
  }

  #shift(box, shift) {
    const { room, scale } = this;
    const right = shift(this.x + box.x * scale, box.width * scale, room.width);
    const down = shift(this.y + box.y * scale, box.height * scale, room.height);
    if (right || down) this.set(this.x + right, this.y + down);
  }
}

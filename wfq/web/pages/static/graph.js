// Brings each graph of graph.html to life: its first view, its keys and buttons, and its tip.

import { followPointers, followWheel } from "./gestures.js";
import { DISTANT, FAR, Viewport } from "./viewport.js";

const LEGIBLE = 0.33;
const COMFORTABLE = 0.8;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": "in", "=": "in", "-": "out", 0: "fit" };
const URGENT = ["[aria-current]", "[data-status=failed]", "[data-status=running]", "[data-status=waiting]", ".faulty", ""];

const views = new WeakMap();

function frameOf(group) {
  const [x, y, width, height] = group.dataset.box.split(" ").map(Number);
  return { x, y, width, height };
}

/** All of it if that can be read, or else the first workflow, or else what matters most in that. */
function begin(view) {
  const first = view.scene.querySelector(".workflow");
  const [whole, own] = [view.scene.getBBox(), frameOf(first)];
  if (view.scaleToFit(whole) >= Math.max(LEGIBLE, Math.min(DISTANT, view.scaleToFit(own)))) return view.centre(whole);
  const node = URGENT.map((which) => first.querySelector(`.node${which}`)).find(Boolean);
  const fits = node && view.scaleToFit(own) >= LEGIBLE;
  view.centre(node && !fits ? view.boxOf(node) : own, fits ? view.scaleToFit(own) : COMFORTABLE);
  view.fill(view.room.width > 600 || !node ? whole : own);
  if (fits) view.reveal(own);
}

/** A workflow that can be seen whole is kept so, until the visitor pans or zooms. */
const staysFitted = (view) => !view.isSteered && view.scaleToFit(frameOf(view.scene.querySelector(".workflow"))) >= DISTANT;

function zoom(view, how) {
  if (how === "fit") view.centre(view.scene.getBBox());
  else view.zoom(how === "in" ? 1.3 : 1 / 1.3);
}

/** Brings a step or a connection into sight, at a size that can be read. */
export function reveal(element) {
  const view = views.get(element.closest("[data-graph]"));
  if (view.scale < FAR) view.centre(view.boxOf(element), COMFORTABLE);
  view.reveal(view.boxOf(element));
}

/** After an edit: a small graph is shown whole again, and a large one stays near the selection. */
export function refit(root) {
  const view = views.get(root);
  const [whole, chosen] = [view.scene.getBBox(), root.querySelector(".node[aria-current]")];
  if (view.scaleToFit(whole) >= DISTANT) view.centre(whole);
  else if (staysFitted(view)) begin(view);
  else if (chosen) reveal(chosen);
  else view.reveal(frameOf(view.scene.querySelector(".workflow")));
}

/** Makes the lines of a step stand out, or with none, those of the selected step. */
export function light(root, node = root.querySelector(".node[aria-current]")) {
  for (const edge of root.querySelectorAll(".lit")) edge.classList.remove("lit");
  const key = node && CSS.escape(node.dataset.key);
  for (const edge of node?.parentNode.querySelectorAll(`[data-from="${key}"], [data-to="${key}"]`) ?? []) edge.classList.add("lit");
}

function nearest(from, [right, down]) {
  const middle = (node) => {
    const { left, top, width, height } = node.querySelector(".own").getBoundingClientRect();
    return [left + width / 2, top + height / 2];
  };
  const [x, y] = middle(from);
  let [best, least] = [null, Infinity];
  for (const node of from.closest(".scene").querySelectorAll(".node")) {
    const [dx, dy] = middle(node).map((place, axis) => place - (axis ? y : x));
    const [ahead, aside] = [dx * right + dy * down, Math.abs(dx * down + dy * right)];
    const cost = ahead + aside * (right ? 6 : 0.4);
    if (ahead > 2 && cost < least) [best, least] = [node, cost];
  }
  return best;
}

function followKeys(view) {
  view.svg.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ZOOM_KEYS) zoom(view, ZOOM_KEYS[key]);
    else if (!(key in ARROWS)) return;
    else if (target.matches(".node") && !event.shiftKey) nearest(target, ARROWS[key])?.focus({ preventScroll: true });
    else view.pan(...ARROWS[key].map((way) => -80 * way));
    event.preventDefault();
  });
}

function offerFinding(view) {
  const find = (event, loosely) => {
    if (!event.target.matches("[data-find]")) return;
    const sought = event.target.value.trim().toLowerCase();
    const steps = [...view.scene.querySelector(".workflow").querySelectorAll(".step")];
    const named = (test) => sought && steps.find((step) => test(step.dataset.key.toLowerCase()));
    const step = named((key) => key === sought) || (loosely && named((key) => key.includes(sought)));
    event.target.setAttribute("aria-invalid", Boolean(loosely && sought && !step));
    if (!step) return;
    view.centre(view.boxOf(step), Math.max(view.scale, COMFORTABLE));
    light(view.root, step);
    if (!loosely) return;
    event.preventDefault();
    step.focus({ preventScroll: true });
  };
  view.root.addEventListener("input", (event) => find(event, false));
  view.root.addEventListener("keydown", (event) => event.key === "Enter" && find(event, true));
}

function giveTips(view) {
  const { root, svg } = view;
  const tip = root.querySelector(".graph-tip");
  const hide = () => (tip.hidden = true);
  const owner = (event) => event.target.closest("a[aria-label]");

  function show(element, point) {
    light(root, element?.matches(".node") ? element : undefined);
    if (!element || root.classList.contains("dragged")) return hide();
    const lines = element.getAttribute("aria-label").split("\n");
    tip.replaceChildren(...lines.map((textContent) => Object.assign(document.createElement("p"), { textContent })));
    tip.hidden = false;
    const box = element.getBoundingClientRect();
    const spot = point && element.matches(".edge") ? new DOMRect(point.clientX, point.clientY - 8, 0, 16) : box;
    const [x, top] = view.local(spot.left + spot.width / 2, spot.top);
    const below = top + spot.height + 8;
    const y = below + tip.offsetHeight < root.clientHeight ? below : top - tip.offsetHeight - 8;
    const within = (place, room) => `${Math.max(8, Math.min(room - 8, place))}px`;
    tip.style.left = within(x - tip.offsetWidth / 2, root.clientWidth - tip.offsetWidth);
    tip.style.top = within(y, root.clientHeight - tip.offsetHeight);
  }

  svg.addEventListener("pointerover", (event) => event.pointerType === "touch" || show(owner(event), event));
  svg.addEventListener("pointerleave", (event) => event.pointerType === "touch" || show(null));
  svg.addEventListener("click", (event) => show(owner(event)?.hasAttribute("href") ? null : owner(event), event));
  // On the root, since Chromium puts an SVG element with a focus listener in the order of tabs.
  root.addEventListener("focusin", (event) => {
    if (!event.target.matches(".scene :focus-visible")) return;
    reveal(event.target);
    show(owner(event));
  });
  root.addEventListener("focusout", hide);
  root.addEventListener("moved", hide);
  document.addEventListener("keydown", ({ key }) => key === "Escape" && hide());
}

function enliven(root) {
  if (views.has(root)) {
    views.get(root).survey();
    return light(root);
  }
  const view = new Viewport(root);
  views.set(root, view);
  for (const follow of [followPointers, followWheel, followKeys, offerFinding, giveTips]) follow(view);
  root.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-zoom]");
    if (button) zoom(view, button.dataset.zoom);
  });
  // It is first called once the graph has a size, which one in a folded part gets only later.
  new ResizeObserver(() => {
    if (!root.clientWidth) return;
    if (!root.classList.contains("placed") || staysFitted(view)) begin(view);
    view.survey();
    light(root);
    root.classList.add("placed");
  }).observe(root);
}

const enlivenAll = () => document.querySelectorAll("[data-graph]").forEach(enliven);
enlivenAll();
document.addEventListener("renewed", enlivenAll);

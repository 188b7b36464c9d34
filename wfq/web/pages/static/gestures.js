// Pans and zooms a viewport by drag, pinch, wheel and trackpad.

const SLIP = 5; // A press that moves less is a click.
const PAUSE = 250; // between two turns of a wheel, or strokes of a trackpad

export function followPointers(view) {
  const { svg, root } = view;
  const pointers = new Map();
  let travelled = 0;

  const grip = () => {
    const [one, other = one] = pointers.values();
    return { x: (one[0] + other[0]) / 2, y: (one[1] + other[1]) / 2, span: Math.hypot(one[0] - other[0], one[1] - other[1]) };
  };

  svg.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    if (event.isPrimary) pointers.clear();
    if (!pointers.size) travelled = 0;
    pointers.set(event.pointerId, view.local(event.clientX, event.clientY));
  });

  svg.addEventListener("pointermove", (event) => {
    if (!event.buttons) pointers.delete(event.pointerId); // It was let go outside.
    if (!pointers.has(event.pointerId)) return;
    const before = grip();
    pointers.set(event.pointerId, view.local(event.clientX, event.clientY));
    const after = grip();
    travelled += Math.hypot(after.x - before.x, after.y - before.y);
    if (travelled > SLIP) {
      svg.setPointerCapture(event.pointerId);
      root.classList.add("dragged");
    }
    view.pan(after.x - before.x, after.y - before.y);
    if (before.span && after.span) view.zoom(after.span / before.span, [after.x, after.y]);
  });

  for (const type of ["pointerup", "pointercancel"]) {
    svg.addEventListener(type, ({ pointerId }) => {
      pointers.delete(pointerId);
      if (!pointers.size) root.classList.remove("dragged");
    });
  }

  svg.addEventListener("dragstart", (event) => event.preventDefault());
  svg.addEventListener("click", (event) => event.detail && travelled > SLIP && event.preventDefault(), true);
}

export function followWheel(view) {
  const { svg, root } = view;
  let [last, isWheel] = [-PAUSE, false];

  const turned = (event) => {
    const pinches = event.ctrlKey || event.metaKey; // as browsers report a trackpad's pinch
    // In a page that scrolls, a graph takes the wheel only once it has been pressed.
    if (!pinches && !root.closest(".fills") && !root.matches(":focus-within")) return;
    event.preventDefault();
    // A wheel starts with a whole notch, and a trackpad gently.
    if (event.timeStamp - last > PAUSE) isWheel = event.deltaMode > 0 || (!event.deltaX && Math.abs(event.deltaY) >= 50);
    last = event.timeStamp;
    const [right, down] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 32 : 1));
    if (event.shiftKey) view.pan(-right - down, 0);
    else if (pinches || isWheel) view.zoom(Math.exp(-Math.max(-20, Math.min(20, down)) / 100), view.local(event.clientX, event.clientY));
    else view.pan(-right, -down);
  };

  svg.addEventListener("wheel", turned, { passive: false });
}

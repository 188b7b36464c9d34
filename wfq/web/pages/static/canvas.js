// Selecting a step or a connection opens the drawer and leaves the graph where it is.
//
// A link in the graph, or one with `data-selects`, does so if it leads to this same workflow. The
// document gets a `selecting` event, which may be cancelled, and then `selected`.

import { light, reveal } from "./graph.js";
import { fetchPage } from "./live.js";
import { showTimes } from "./times.js";

const drawer = document.getElementById("drawer");
const workflowAt = (url) => new URL(url, location.href).searchParams.get("workflow");
let latest = 0;

function chosen() {
  const asked = new URLSearchParams(location.search);
  const parts = asked.has("step") ? [asked.get("step")] : [asked.get("from"), asked.get("to")];
  return document.getElementById([`graph-${asked.get("workflow")}`, ...parts].join(":"));
}

function mark() {
  const graph = document.getElementById("graph");
  if (!graph) return;
  for (const each of graph.querySelectorAll("[aria-current]")) each.removeAttribute("aria-current");
  chosen()?.setAttribute("aria-current", "true");
  light(graph);
}

/** Shows in the drawer what the address selects. */
async function fill() {
  const [turn, url] = [++latest, new URL(location.href)];
  mark();
  url.searchParams.set("only", "drawer");
  drawer.setAttribute("aria-busy", "true");
  const fresh = await fetchPage(url).then((page) => page.getElementById("drawer"), () => location.reload());
  if (turn !== latest || !fresh) return;
  drawer.replaceChildren(...fresh.childNodes); // not morphed: what was typed is of another step
  drawer.hidden = fresh.hidden;
  drawer.scrollTop = 0;
  drawer.removeAttribute("aria-busy");
  showTimes();
  if (chosen()) reveal(chosen());
  document.dispatchEvent(new Event("selected"));
}

export async function select(url) {
  if (!document.dispatchEvent(new Event("selecting", { cancelable: true }))) return;
  const before = chosen();
  history.replaceState(null, "", url);
  await fill();
  (drawer.hidden ? before : drawer)?.focus({ preventScroll: true });
}

if (drawer) {
  document.addEventListener("click", (event) => {
    const url = event.target.closest(".scene a, a[data-selects]")?.getAttribute("href");
    if (!url || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (workflowAt(url) !== workflowAt(location.href)) return;
    event.preventDefault();
    select(url);
  });

  document.addEventListener("keydown", ({ key, target }) => {
    if (key !== "Escape" || drawer.hidden || target.closest("dialog, input, textarea, select")) return;
    select(drawer.querySelector(":scope > header [data-selects]").href);
  });

  document.addEventListener("renewed", mark);
  mark();
}

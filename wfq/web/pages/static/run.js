// The page of a run: selecting a step in place, a log that follows its end, and the retry's form.

import { reveal } from "./graph.js";
import { fetchPage, morph, renew } from "./live.js";
import { say } from "./messages.js";

const byId = (id) => document.getElementById(id);

/** All that changes on the page of a run that has ended. */
async function renewDetails(href) {
  const address = new URL(href);
  address.searchParams.set("bare", "true");
  const page = await fetchPage(address);
  if (href !== location.href) return;
  const [old, fresh] = [document, page].map((each) => each.querySelector(".details"));
  const { step, lane } = fresh.dataset;
  old.id === fresh.id ? morph(old, fresh) : old.replaceWith(fresh);
  for (const each of document.querySelectorAll(":is(.node, .lane)[aria-current]")) each.removeAttribute("aria-current");
  for (const each of [document.querySelector(`.node[data-key="${step}"]`), byId(`lane-${lane}`)]) each?.setAttribute("aria-current", "true");
  document.dispatchEvent(new CustomEvent("renewed", { detail: page }));
}

async function select(href) {
  if (href !== location.href) history.pushState(null, "", href);
  const before = document.querySelector(".details").id;
  await (byId("run-head").dataset.live ? renew() : renewDetails(href).catch(renew));
  const [heading, node] = [byId("details-heading"), document.querySelector(".node[aria-current]")];
  if (node) reveal(node);
  showLane(document.querySelector(".lane[aria-current]"));
  if (document.activeElement === document.body) heading.focus({ preventScroll: true });
  if (document.querySelector(".details").id === before) return;
  const { top } = heading.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.8) heading.scrollIntoView({ block: "center" });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-selects], #run-graph a[href]");
  if (!link || event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  select(new URL(link.getAttribute("href"), location).href);
});
addEventListener("popstate", renew);

// Whoever has scrolled back in a log is left there.
const scrolledBack = new WeakSet();

function follow() {
  const log = byId("log");
  if (log && !scrolledBack.has(log)) log.scrollTop = log.scrollHeight;
}

document.addEventListener("scroll", ({ target: log }) => {
  if (log.id !== "log") return;
  log.scrollHeight - log.scrollTop - log.clientHeight > 24 ? scrolledBack.add(log) : scrolledBack.delete(log);
}, true);
document.addEventListener("renewed", follow);
follow();

function showLane(lane) {
  const list = lane?.parentElement;
  const isHidden = lane && (lane.offsetTop < list.scrollTop || lane.offsetTop + lane.offsetHeight > list.scrollTop + list.clientHeight);
  if (isHidden) list.scrollTop = lane.offsetTop - list.clientHeight / 2;
}

const URGENT = ["[aria-current]", ":has([data-status=failed], [data-status=unknown])", ":has([data-status=running], [data-status=waiting])"];
showLane(URGENT.map((which) => document.querySelector(`.lane${which}`)).find(Boolean));

// What a retry must ask depends on the definition that it is to use.
async function ask() {
  const form = byId("retry-form");
  const isLatest = () => Boolean(form.elements.latest?.checked);
  const latest = isLatest();
  try {
    const fresh = (await fetchPage(`${form.getAttribute("action")}?latest=${latest}`)).getElementById("retry-form");
    if (!fresh) return location.reload(); // Somebody else has retried it.
    if (latest === isLatest()) morph(form, fresh);
  } catch (error) {
    form.closest("dialog")?.close();
    say(error.message);
  }
}

document.addEventListener("click", ({ target }) => target.closest("[data-opens=retry]") && ask());
document.addEventListener("change", ({ target }) => target.name === "latest" && ask());
document.addEventListener("refused", ({ detail }) => detail.code === "undecided" && ask());

// Keeps a page current. Each element with an id and `data-live` is renewed from the server: every
// so many seconds if the attribute gives a number, and after any form or filter.
//
// It is changed in place, so focus, selection, scrolling and what is unfolded stay. Children are
// matched by id where they have one. `data-keep` leaves an element alone, or only the attributes
// that it lists. The document then gets a `renewed` event.

const REST_PER_WORK = 8;
const policy = globalThis.trustedTypes?.createPolicy("own-pages", { createHTML: (html) => html });

let latest = 0;
let timer;

/** Another page of this server's, as a document. */
export async function fetchPage(url) {
  const response = await fetch(url);
  const html = await response.text();
  const page = new DOMParser().parseFromString(policy?.createHTML(html) ?? html, "text/html");
  if (page.getElementById("login")) throw new Error("Your login has ended. Load the page again.");
  if (!response.ok) throw new Error(page.getElementById("problem")?.textContent ?? "The server did not answer.");
  return page;
}

function morphAttributes(old, fresh) {
  const kept = ["open", "aria-busy", ...(old.dataset.keep ?? "").split(" ")];
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (kept.includes(name) || old.getAttribute(name) === value) continue;
    value === null ? old.removeAttribute(name) : old.setAttribute(name, value);
  }
}

const idOf = (node) => node.getAttribute?.("id") ?? null; // A form's `id` may be one of its fields.

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.matches("[data-keep=''], [data-refusal], dialog[open]") || old.isEqualNode(fresh)) return;
  if (old.localName === "time" && old.dateTime === fresh.dateTime && old.dataset.form === fresh.dataset.form) return;
  morphAttributes(old, fresh);
  const wanted = new Set([...fresh.children].map(idOf));
  for (const child of [...old.children]) if (idOf(child) && !wanted.has(idOf(child))) child.remove();
  const named = new Map([...old.children].filter(idOf).map((child) => [idOf(child), child]));
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = idOf(child) ? named.get(idOf(child)) : next && !idOf(next) ? next : null;
    const placed = match?.nodeName === child.nodeName ? match : child;
    if (placed === next) next = next.nextSibling;
    else old.insertBefore(placed, next);
    if (placed === match) morph(match, child);
  }
  while (next) {
    const extra = next;
    next = next.nextSibling;
    extra.remove();
  }
}

export async function renew() {
  const [turn, began, stale] = [++latest, performance.now(), document.getElementById("stale")];
  if (!stale || !document.querySelector("[data-live]")) return;
  clearTimeout(timer);
  try {
    const page = await fetchPage(location.href);
    if (turn !== latest) return;
    const focused = document.activeElement;
    for (const region of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(idOf(region));
      if (fresh) morph(region, fresh);
    }
    if (focused !== document.activeElement) focused.focus({ preventScroll: true }); // Its row moved.
    stale.hidden = true;
    document.dispatchEvent(new CustomEvent("renewed", { detail: page }));
  } catch (error) {
    if (turn !== latest) return;
    stale.textContent = `This is not current. ${error instanceof TypeError ? "The server did not answer." : error.message}`;
    stale.hidden = false;
  }
  renewLater((performance.now() - began) * REST_PER_WORK);
}

function renewLater(least = 0) {
  const periods = [...document.querySelectorAll("[data-live]")].map((region) => region.dataset.live * 1000);
  const period = Math.min(...periods.filter(Boolean));
  if (period < Infinity) timer = setTimeout(() => document.hidden || renew(), Math.max(period, Math.min(least, 30_000)));
}

export function keepLive() {
  renewLater();
  document.addEventListener("visibilitychange", () => document.hidden || renew());
}

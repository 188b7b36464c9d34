// What every form that edits a definition does: it guards what is unsaved, and outlives a stale copy.

import { select } from "./canvas.js";
import "./drawer.js";
import { refit } from "./graph.js";
import "./yaml.js";
import "./zones.js";

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function button(text, act) {
  return Object.assign(element("button", "small", text), { type: "button", onclick: act });
}

function differences(lines) {
  const tones = { "+": "toned good", "-": "toned bad", "@": "muted" };
  const block = element("pre", "code", ...lines.map((line) => element("span", tones[line[0]] ?? "", `${line}\n`)));
  block.tabIndex = 0;
  return block;
}

/** The newer hash is taken only here, by a person who has been told. */
function offerWaysOn(form, problem) {
  const place = form.querySelector("[data-refusal]");
  const goOn = button(problem.differences ? "Save mine over it" : "Apply my change to the newer file", () => {
    form.elements.base.value = problem.hash;
    form.requestSubmit();
  });
  const giveUp = button("Discard mine and reload", () => {
    form.removeAttribute("data-unsaved");
    location.reload();
  });
  if (problem.differences?.length) {
    place.append(element("small", "", "Saving yours would change the newer file like this:"), differences(problem.differences));
  }
  place.append(element("div", "row", goOn, giveUp));
  place.scrollIntoView({ block: "nearest" });
}

document.addEventListener("refused", ({ target: form, detail: problem }) => {
  if (problem.code === "stale" && form.matches("[data-edits]")) offerWaysOn(form, problem);
});

document.addEventListener("done", ({ target: form, detail: reply }) => {
  if (!reply.select) return;
  form.removeAttribute("data-unsaved");
  select(reply.select);
  document.addEventListener("renewed", () => document.querySelectorAll("[data-graph]").forEach(refit), { once: true });
});

// Another form of the drawer would load it afresh, as another selection does.
function guard(event) {
  const unsaved = document.querySelector("#drawer form[data-unsaved]");
  if (!unsaved || unsaved === event.target) return;
  if (confirm("The drawer has changes that are not saved. Discard them?")) unsaved.removeAttribute("data-unsaved");
  else event.preventDefault();
}

document.addEventListener("selecting", guard);
document.addEventListener("submit", guard, { capture: true });

addEventListener("beforeunload", (event) => {
  if (document.querySelector("form[data-unsaved]")) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() !== "s" || !(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return;
  const form = event.target.closest("form[data-edits]:has(.primary)") ?? document.querySelector("form[data-edits]:has(footer)");
  if (!form) return;
  event.preventDefault();
  form.requestSubmit();
});

// A form that posts is sent as JSON from here, so a refusal leaves all that was typed in place.
//
// Each field is a string, or a list of them if its name ends in `[]`. A refusal is shown in the
// form's `[data-refusal]`, or else as a toast, and the form gets a `refused` event with the problem.
// A form with `data-filters` is a GET that is applied as it changes.

import { fetchPage, renew } from "./live.js";
import { say, sayOnNextPage, sentence } from "./messages.js";

const csrf = document.querySelector("meta[name=csrf-token]");
const NO_REPLY = "The server did not answer, so this may or may not have been done.";

export function fieldsOf(form, submitter) {
  const data = new FormData(form, submitter);
  const entry = (name) => (name.endsWith("[]") ? [name.slice(0, -2), data.getAll(name)] : [name, data.get(name)]);
  return Object.fromEntries([...data.keys()].map(entry));
}

/** Gives `{ok, ...reply}`, and never throws. */
export async function post(url, fields, again = true) {
  try {
    const headers = { "Content-Type": "application/json", "X-CSRF-Token": csrf.content };
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(fields) });
    const reply = { ...(await response.json()), ok: response.ok };
    if (reply.code !== "csrf" || !again) return reply;
    // The visitor has logged in anew in another tab.
    csrf.content = (await fetchPage(location.href)).querySelector("meta[name=csrf-token]").content;
    return post(url, fields, false);
  } catch {
    return { ok: false, detail: NO_REPLY };
  }
}

function refuse(form, problem) {
  const place = form.querySelector("[data-refusal]");
  if (place) {
    const note = sentence(problem.detail);
    note.className = "note bad";
    note.setAttribute("role", "alert");
    place.replaceChildren(note);
    place.hidden = false;
    place.scrollIntoView({ block: "nearest" });
  } else {
    say(problem.detail);
  }
  form.dispatchEvent(new CustomEvent("refused", { bubbles: true, detail: problem }));
}

async function send(form, submitter) {
  const url = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  form.setAttribute("aria-busy", "true");
  form.querySelector("[data-refusal]")?.setAttribute("hidden", "");
  const reply = await post(url, fieldsOf(form, submitter));
  if (!reply.ok) {
    refuse(form, reply);
  } else if (reply.go) {
    sayOnNextPage(reply.said);
    form.dispatchEvent(new CustomEvent("done", { bubbles: true, detail: reply }));
    return location.assign(reply.go);
  } else {
    form.closest("dialog")?.close();
    form.dispatchEvent(new CustomEvent("done", { bubbles: true, detail: reply }));
    await renew();
    say(reply.said);
  }
  form.removeAttribute("aria-busy");
}

function filter(form) {
  const given = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `${location.pathname}?${new URLSearchParams(given)}`);
  renew();
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented) return;
  if (form.hasAttribute("data-filters")) {
    event.preventDefault();
    filter(form);
  } else if (form.getAttribute("method") === "post") {
    event.preventDefault();
    if (!form.hasAttribute("aria-busy")) send(form, submitter);
  }
});

let typing;
document.addEventListener("input", ({ target }) => {
  if (!target.form?.hasAttribute("data-filters")) return;
  clearTimeout(typing);
  typing = setTimeout(filter, 150, target.form);
});

// The browser's Back may bring a page back just as it was left.
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form[aria-busy]")) form.removeAttribute("aria-busy");
});

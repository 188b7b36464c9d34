// What a form made from a schema does as it is filled in. Only the server reads its value.

import { fieldsOf, post } from "./forms.js";

const CONTROLS = "input:not([type=checkbox], [type=radio], .zone), select, textarea";

function offer(part, offered) {
  part.hidden = part.disabled = !offered; // The browser neither checks nor sends what is disabled.
}

function mark(form, marks = []) {
  for (const note of form.querySelectorAll(".mark")) [note.hidden, note.textContent] = [true, ""];
  for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
  for (const { name, said, item } of marks) {
    const entry = form.querySelector(`[data-field="${name}"]`);
    if (!entry) continue;
    const note = entry.querySelector(":scope > .mark");
    note.textContent += `${said} `;
    note.hidden = false;
    const own = [...entry.querySelectorAll(`:is([name="${name}"], [name="${name}[]"])`)];
    const rows = own.filter((control) => control.value && (control.type !== "checkbox" || control.checked));
    for (const control of rows[item] ? [rows[item]] : own) control.setAttribute("aria-invalid", "true");
  }
  const first = form.querySelector(".mark:not([hidden])")?.parentElement;
  first?.scrollIntoView({ block: "center" });
  (first?.querySelector("[aria-invalid]") ?? first?.querySelector("input, button"))?.focus({ preventScroll: true });
}

/** What was typed goes along, unless that would replace JSON which is newer. */
async function switchToJson(box) {
  const { form } = box;
  const [controls, whole] = [form.querySelector("[data-controls]"), form.querySelector("[data-field=json]")];
  mark(form);
  if (box.checked && !controls.hasAttribute("data-drafted")) {
    form.setAttribute("aria-busy", "true");
    const reply = await post(box.dataset.drafts, { ...fieldsOf(form), as_json: "" });
    form.removeAttribute("aria-busy");
    if (reply.marks) box.checked = false;
    mark(form, reply.marks);
    if (reply.ok) whole.querySelector("textarea").value = reply.json;
    controls.toggleAttribute("data-drafted", reply.ok);
  }
  offer(controls, !box.checked);
  offer(whole, box.checked);
}

function offsetAt(local) {
  const minutes = -Math.round(new Date(local).getTimezoneOffset());
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  return minutes ? `${minutes < 0 ? "-" : "+"}${two(Math.abs(minutes) / 60)}:${two(Math.abs(minutes) % 60)}` : "Z";
}

function keepNullApart(entry, changed) {
  const [nothing, given] = ["null", "given"].map((role) => entry.querySelector(`[name="${entry.dataset.field}.${role}"]`));
  if (nothing && changed !== nothing) nothing.checked = false;
  if (changed === nothing && given) given.checked = false;
  if (changed === nothing && !given && nothing.checked) {
    for (const control of entry.querySelectorAll(CONTROLS)) control.value = "";
    for (const box of entry.querySelectorAll(".options input")) box.checked = false;
  }
  if (given) offer(entry.querySelector("fieldset"), given.checked);
}

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-drafts]")) return switchToJson(target);
  const entry = target.closest("[data-field]");
  if (!entry) return;
  target.closest("[data-controls]")?.removeAttribute("data-drafted");
  keepNullApart(entry, target);
  target.removeAttribute("data-local");
  const zone = target.closest(".moment")?.querySelector("[data-local]");
  if (zone && target.value) zone.value = offsetAt(target.value);
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-adds], [data-removes]");
  if (!button) return;
  const entry = button.closest("[data-field]");
  const template = entry.querySelector("template");
  entry.closest("[data-controls]").removeAttribute("data-drafted");
  if (button.matches("[data-adds]")) {
    template.before(template.content.cloneNode(true));
    template.previousElementSibling.querySelector(CONTROLS).focus();
  } else {
    button.parentElement.remove();
    entry.querySelector("[data-adds]").focus();
  }
});

// A field of one line would make spaces of the line ends in what is pasted.
document.addEventListener("paste", (event) => {
  const { target: line } = event;
  const text = event.clipboardData.getData("text");
  if (!line.matches?.("[data-field] input.text") || !/[\r\n]./s.test(text.trimEnd())) return;
  event.preventDefault();
  const lines = document.createElement("textarea");
  for (const { name, value } of line.attributes) lines.setAttribute(name, value);
  lines.value = line.value;
  lines.setRangeText(text, line.selectionStart, line.selectionEnd, "end");
  line.replaceWith(lines);
  lines.focus();
  lines.dispatchEvent(new Event("input", { bubbles: true }));
});

document.addEventListener("submit", ({ target }) => mark(target));
document.addEventListener("refused", ({ target, detail }) => mark(target, detail.marks));

// The YAML tab: a plain text area, so Tab leaves it and the browser's own undo and search work.

import { sentence } from "./messages.js";

// A line after `key:` or `key: |` goes deeper, and one after `- key: value` under the key.
function indentAfter(line) {
  const [margin] = line.match(/^ *(?:- +(?=[\w$-]+:(?: |$)))?/);
  return " ".repeat(margin.length + (/:\s*(?:[|>][-+]?)?$/.test(line) ? 2 : 0));
}

document.addEventListener("keydown", (event) => {
  const { target: area } = event;
  if (event.key !== "Enter" || event.isComposing || !area.matches("[data-yaml]:read-write")) return;
  const line = area.value.slice(0, area.selectionStart).split("\n").at(-1);
  // Nothing else adds text that can be undone.
  if (document.execCommand("insertText", false, `\n${indentAfter(line)}`)) event.preventDefault();
});

function edit(form) {
  const { text: area, base } = form.elements;
  const [numbers, list, state] = [".numbers", ".findings", ".state"].map((part) => form.querySelector(part));
  let [saved, sent, marks, numbered] = [area.value, area.value, new Map(), 0];

  function number() {
    numbered = area.value.split("\n").length;
    const lines = Array.from({ length: numbered }, (_, at) => `${at + 1}\n`);
    const parts = [];
    let done = 0;
    for (const line of [...marks.keys()].sort((one, other) => one - other).filter((line) => line <= numbered)) {
      const mark = Object.assign(document.createElement("mark"), { className: marks.get(line), textContent: lines[line - 1] });
      parts.push(lines.slice(done, line - 1).join(""), mark);
      done = line;
    }
    numbers.replaceChildren(...parts, lines.slice(done).join(""));
    numbers.scrollTop = area.scrollTop;
  }

  function goTo({ line, column }) {
    const lines = area.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    area.focus();
    area.setSelectionRange(start + column - 1, start + (lines[line - 1]?.length ?? 0));
    area.scrollTop = (line - 0.5) * parseFloat(getComputedStyle(area).lineHeight) - area.clientHeight / 2;
  }

  function row(finding, tone) {
    const item = Object.assign(document.createElement("li"), { className: tone });
    const place = item.appendChild(document.createElement(finding.line ? "button" : "span"));
    if (finding.line) Object.assign(place, { type: "button", className: "small", textContent: `Line ${finding.line}`, onclick: () => goTo(finding) });
    const words = item.appendChild(sentence(finding.message));
    words.prepend(Object.assign(document.createElement("b"), { className: "toned", textContent: `${finding.code} ` }));
    return item;
  }

  function report({ issues = [], warnings = [] }) {
    const toned = [...issues.map((each) => [each, "bad"]), ...warnings.map((each) => [each, "warn"])];
    list.replaceChildren(...toned.map((each) => row(...each)));
    marks = new Map(toned.toReversed().filter(([each]) => each.line).map(([each, tone]) => [each.line, tone]));
    area.setAttribute("aria-invalid", issues.length > 0);
    number();
  }

  function changed() {
    form.toggleAttribute("data-unsaved", area.value !== saved);
    if (state) state.hidden = area.value === saved;
    if (area.value.split("\n").length !== numbered) number();
  }

  area.addEventListener("input", changed);
  area.addEventListener("scroll", () => (numbers.scrollTop = area.scrollTop));
  form.addEventListener("formdata", () => (sent = area.value));
  form.addEventListener("done", ({ detail: reply }) => {
    [saved, base.value] = [sent, reply.hash];
    report(reply);
    changed();
  });
  form.addEventListener("refused", ({ detail: problem }) => {
    if (!problem.issues) return;
    form.querySelector("[role=alert]").textContent = problem.verdict;
    report(problem);
  });
  report(JSON.parse(list.dataset.findings));
}

for (const form of document.querySelectorAll("form.yaml")) edit(form);

// The drawer's forms: a schema as rows, and the fields that follow from one another.

/** The rows' schema. What they do not show, such as a field's pattern, stays while its type does. */
function schemaOf(fieldset) {
  const { properties: before = {}, required: _, ...others } = JSON.parse(fieldset.dataset.schema);
  const [properties, required] = [Object.create(null), []];
  for (const row of fieldset.querySelectorAll("li")) {
    const [name, type, isRequired] = row.querySelectorAll("input, select");
    const key = name.value.trim();
    name.setCustomValidity(key in properties ? "Another field has this name." : "");
    if (!key) continue;
    const was = Object.hasOwn(before, row.dataset.was) ? before[row.dataset.was] : {};
    properties[key] = (was.type ?? "") === type.value ? was : { type: type.value || undefined, description: was.description };
    if (isRequired.checked) required.push(key);
  }
  if (!Object.keys(properties).length && Object.keys(others).every((key) => key === "type")) return "";
  const start = fieldset.dataset.schema === "{}" ? { type: "object" } : others;
  return JSON.stringify({ ...start, required: required.length ? required : undefined, properties }, null, 2);
}

function rowsChanged(fieldset) {
  fieldset.querySelector("textarea").value = schemaOf(fieldset);
  fieldset.form.setAttribute("data-unsaved", "");
}

document.addEventListener("click", ({ target }) => {
  const [pressed, fieldset] = [target.closest("button"), target.closest(".schema")];
  if (!pressed || !fieldset) return;
  if (pressed.matches("[data-adds]")) {
    const list = fieldset.querySelector("ul");
    list.append(fieldset.querySelector("template").content.cloneNode(true));
    list.lastElementChild.querySelector("input").focus();
  } else if (pressed.matches("[data-drops]")) {
    pressed.closest("li").remove();
    fieldset.querySelector("[data-adds]").focus();
    rowsChanged(fieldset);
  } else {
    const text = fieldset.querySelector("textarea");
    for (const part of fieldset.querySelectorAll(":scope > :is(ul, .row)")) part.remove();
    text.parentElement.hidden = false;
    text.rows = Math.min(14, text.value.split("\n").length + 3);
    text.focus();
  }
});

function targetChosen(select) {
  const name = select.form.elements.field;
  name.required = select.selectedOptions[0].matches("[data-other]");
  name.hidden = !name.required;
  name.value = select.value;
}

/** A field most often goes into one of its own name. */
function sourceChosen(select) {
  const target = select.form.querySelector("#target");
  if (!target) return;
  const field = select.value.match(/^(?:input|steps\.[^.]+\.output)\.(.+)/)?.[1] ?? "";
  const options = [...target.options];
  (options.find((option) => option.value === field) ?? options.at(-1)).selected = true;
  targetChosen(target);
  select.form.elements.field.value = field;
  target.parentElement.hidden = select.selectedOptions[0].matches("[data-order]");
}

function actionChosen(select) {
  const { about = "", values = "" } = select.selectedOptions[0].dataset;
  const mapping = select.form.elements.with;
  document.getElementById("about-action").textContent = about;
  if (mapping.value === (mapping.dataset.offered ?? "")) mapping.value = mapping.dataset.offered = values;
}

function effectChosen(box) {
  for (const other of box.form.elements[box.name]) {
    if (box.checked && (other.value === "none") !== (box.value === "none")) other.checked = false;
  }
}

function timesChosen(control) {
  const { repeats, clock, cron } = control.form.elements;
  if (control === cron) repeats.value = "";
  clock.parentElement.hidden = !repeats.value.includes("H");
  const [hour, minute] = (clock.value || clock.defaultValue).split(":").map(Number);
  if (repeats.value) cron.value = repeats.value.replace("M H", `${minute} ${hour}`);
}

const FOLLOWED = {
  "#source": sourceChosen,
  "#target": targetChosen,
  "#field-uses": actionChosen,
  ".effects input": effectChosen,
  "#repeats, #clock, #cron": timesChosen,
};

document.addEventListener("input", ({ target }) => {
  if (!target.closest(".sheet")) return;
  if (target.form.querySelector("footer")) target.form.setAttribute("data-unsaved", "");
  if (target.closest(".schema li")) rowsChanged(target.closest(".schema"));
  for (const [selector, follow] of Object.entries(FOLLOWED)) if (target.matches(selector)) follow(target);
});

document.addEventListener("selected", () => {
  // The canvas gives the drawer itself the focus just after this event.
  setTimeout(() => {
    const first = document.querySelector("#drawer [data-first]");
    first?.focus();
    first?.select();
  });
  document.querySelector("#drawer:has(.sheet) > header")?.scrollIntoView({ block: "nearest" });
});

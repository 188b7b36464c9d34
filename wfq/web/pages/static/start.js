// Every try of one start has the same `once`, so the server starts one run. The next has another.

const form = document.getElementById("start");

function beginAnew() {
  const bytes = [...crypto.getRandomValues(new Uint8Array(16))];
  form.elements.once.value = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

form.addEventListener("done", beginAnew);

// A quick server answers between the two clicks of a double click.
form.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button.primary") && event.preventDefault());

form.addEventListener("refused", ({ detail: { code, run_id: run } }) => {
  if (code === "started-before") beginAnew();
  if (!run) return;
  const link = Object.assign(document.createElement("a"), { href: form.dataset.runs + run, textContent: "Open that run" });
  form.querySelector("[role=alert]").append(" ", link);
});

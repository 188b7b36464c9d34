// Whoever decides, the page then shows the verdict in place of the form.

import { renew } from "./live.js";
import { say } from "./messages.js";

let shown = document.getElementById("verdict");

document.addEventListener("renewed", () => {
  const verdict = document.getElementById("verdict");
  if (verdict && !shown) {
    verdict.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shown = verdict;
});

// With no code, the reply was lost, and the decision may stand.
document.addEventListener("refused", ({ detail: problem }) => {
  if (["already-decided", "not-waiting"].includes(problem.code)) say("That came too late, and was not recorded.");
  if (problem.code !== "input") renew();
});

// The form's first button is disabled for this, but a browser may go on to the next.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("#approval :is(input, select)")) event.preventDefault();
});

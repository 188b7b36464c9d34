// What every page does.

import { keepLive } from "./live.js";
import { sayWhatWasKept } from "./messages.js";
import { keepTimes } from "./times.js";
import "./forms.js";

keepTimes();
keepLive();
sayWhatWasKept();

document.addEventListener("click", ({ target }) => {
  document.getElementById(target.closest("[data-opens]")?.dataset.opens)?.showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
});

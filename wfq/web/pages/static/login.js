// A login link holds its secret after the #, which a browser sends to no server or proxy.

import "./forms.js";

function logInByLink() {
  if (!location.hash) return;
  const form = document.getElementById("login");
  form.elements.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname + location.search);
  form.requestSubmit();
}

logInByLink();
addEventListener("hashchange", logInByLink);

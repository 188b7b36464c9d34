// What a page says of an action. It is always set as text.

const KEPT = "wfq-said";

/** Like the server's `prose`: what is between backticks is a command. */
export function sentence(text) {
  const paragraph = document.createElement("p");
  text.split(/`([^`]+)`/).forEach((part, n) => {
    const place = n % 2 ? paragraph.appendChild(document.createElement("code")) : paragraph;
    place.append(part);
  });
  return paragraph;
}

export function say(text) {
  if (!text) return;
  const toast = document.getElementById("toasts").appendChild(sentence(text));
  setTimeout(() => toast.remove(), 4000 + 50 * text.length);
}

export function sayOnNextPage(text) {
  sessionStorage.setItem(KEPT, text);
}

export function sayWhatWasKept() {
  say(sessionStorage.getItem(KEPT));
  sessionStorage.removeItem(KEPT);
}

// Shows each <time> in the visitor's zone, or as a distance from now by the server's clock.

const UNITS = [[86400, "d"], [3600, "h"], [60, "m"], [1, "s"]];
const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });
const LOCAL = new Intl.DateTimeFormat(undefined, { weekday: "short", month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const FAR = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const HALF_A_YEAR = 183 * 86400;

const arrived = performance.timeOrigin + (performance.getEntriesByType("navigation")[0]?.responseStart ?? 0);
const skew = document.documentElement.dataset.servedAt - arrived;

function length(seconds, units) {
  const parts = [];
  for (const [size, unit] of UNITS) {
    if (seconds >= size || parts.length || size === 1) parts.push(Math.floor(seconds / size) + unit);
    seconds %= size;
  }
  return parts.slice(0, units).join(" ");
}

const FORMS = {
  ago: (_, ahead) => (Math.abs(ahead) < 2 ? "just now" : ahead > 0 ? `in ${length(ahead, 1)}` : `${length(-ahead, 1)} ago`),
  countdown: (_, ahead) => (ahead > 0 ? `in ${length(Math.ceil(ahead), 2)}` : "due"),
  elapsed: (_, ahead) => length(Math.max(0, -ahead), 2).replace(/^(\d+)s$/, "$1 s"), // as the server's `span`
  local: (moment, ahead) => (Math.abs(ahead) < HALF_A_YEAR ? LOCAL : FAR).format(moment),
  clock: (moment) => CLOCK.format(moment),
};

export function showTimes() {
  const now = Date.now() + skew;
  for (const time of document.querySelectorAll("time[data-form]")) {
    const moment = new Date(time.dateTime);
    if (isNaN(moment)) continue; // It was in somebody's text, and only looked like a time.
    const text = FORMS[time.dataset.form](moment, (moment - now) / 1000);
    if (time.textContent !== text) time.textContent = text;
    time.title ||= FULL.format(moment);
  }
}

export function keepTimes() {
  showTimes();
  setInterval(() => document.hidden || showTimes(), 1000);
  document.addEventListener("renewed", showTimes);
}

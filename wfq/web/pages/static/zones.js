// Offers the browser's own list of time zones, and its own zone for a new schedule.

function offer() {
  const [list, field] = [document.getElementById("zones"), document.getElementById("timezone")];
  list?.replaceChildren(...["UTC", "principal", ...Intl.supportedValuesOf("timeZone")].map((zone) => new Option(zone)));
  if (field) field.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
}

offer();
document.addEventListener("selected", offer);

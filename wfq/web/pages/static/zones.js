// Offers the browser's own list of time zones.

const zones = ["UTC", "principal", ...Intl.supportedValuesOf("timeZone")];
document.getElementById("zones").append(...zones.map((zone) => new Option(zone)));

// Numbers as people read them.

const countFormat = new Intl.NumberFormat("en-US");

function formatCount(count) {
  return countFormat.format(count);
}

function counted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function formatScaled(value, base, units) {
  let unit = 0;
  for (; value >= base - 0.5 && unit + 1 < units.length; unit++) value /= base;
  return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))} ${units[unit]}`;
}

function formatBytes(bytes) {
  return formatScaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
}

function formatTime(nanoseconds) {
  return formatScaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);
}

// A moment, with enough digits to tell it from one that is `step` later.
function formatMoment(nanoseconds, step, largest = nanoseconds) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(largest, 1)) / 3));
  const digits = Math.max(0, 3 * power - Math.floor(Math.log10(Math.max(step, 1))));
  return `${(nanoseconds / 1000 ** power).toFixed(digits)} ${["ns", "µs", "ms", "s"][power]}`;
}

function formatShare(part, whole) {
  return `${whole ? Math.round(100 * part / whole) : 0}%`;
}

// For a table's cell, where a row of zeros would hide the numbers that matter.
function orDash(value, format) {
  return value ? format(value) : "–";
}

// "[2][5]" for a byte of an array whose subscripts have these steps, and the bytes left over.
function subscripts(steps, byte) {
  let text = "", rest = byte;
  for (const step of steps) {
    text += `[${Math.floor(rest / step)}]`;
    rest %= step;
  }
  return {text, rest};
}

// "a, b and c", or "a, b, c and 9 more".
function formatList(names, most = 3) {
  if (names.length > most) return `${names.slice(0, most).join(", ")} and ${formatCount(names.length - most)} more`;
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} and ${names.at(-1)}` : names[0];
}

function formatPes(pes) {
  return `PE${pes.length > 1 ? "s" : ""} ${formatList(pes.map(String))}`;
}

function formatPlace(site) {
  return site.function ? `${site.line} in ${site.function}()` : site.line;
}

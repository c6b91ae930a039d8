// Runs after the report's own script. It uses only what a reader has: text, pixels, mouse and keys.

const lines = [];
const one = selector => document.querySelector(selector);
const all = selector => [...document.querySelectorAll(selector)];
const canvas = one("#lanes-canvas");

// The dump is HTML, so the three characters that it would escape are replaced.
function say(name, value) {
  const plain = String(value).replaceAll("<", "‹").replaceAll(">", "›").replaceAll("&", "+");
  lines.push(`${name}: ${plain.replace(/\s+/g, " ").trim()}`);
}

function textOf(selector) {
  return one(selector)?.innerText ?? "";
}

function channels(color) {
  const pen = document.createElement("canvas").getContext("2d");
  pen.fillStyle = color;
  pen.fillRect(0, 0, 1, 1);
  return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
}

const themed = name => channels(getComputedStyle(document.body).getPropertyValue(`--${name}`));

// As the Web Content Accessibility Guidelines define them.
function luminance(color) {
  const [red, green, blue] = color.map(value => value / 255)
    .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function contrast(ink, ground) {
  const ratio = (luminance(themed(ink)) + 0.05) / (luminance(themed(ground)) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

function probeTheme() {
  const isReadable = ["ink", "faint", "transfer", "error"]
    .every(ink => contrast(ink, "page") >= 4.5 && contrast(ink, "panel") >= 4.5);
  say("theme", `${luminance(themed("page")) < 0.5 ? "dark" : "light"}, ${isReadable ? "readable" : "faint"}`);
}

function probeKeys() {
  const headings = [0, 1, 2].map(() => {
    canvas.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
    return textOf("#details h3");
  });
  say("keys", headings.join(", "));
  say("details", textOf("#details"));
}

function probeZoom() {
  one("#zoom-all").click();
  const [range, picture] = [textOf("#in-view"), canvas.toDataURL()];
  one("#zoom-in").click();
  const steps = [textOf("#in-view") !== range && "narrows", canvas.toDataURL() !== picture && "redraws"];
  one("#zoom-all").click();
  say("zoom", [...steps, textOf("#in-view") === range && "returns"].join(", "));
}

// Along the last lane, until a call is hit.
function probeClick() {
  const {left, right, bottom} = canvas.getBoundingClientRect();
  const before = textOf("#details");
  const clientY = bottom - (canvas.clientHeight > 300 ? 5 : 20);
  for (let clientX = left; clientX < right && textOf("#details") === before; clientX += 5) {
    canvas.dispatchEvent(new MouseEvent("click", {clientX, clientY}));
  }
  say("click", textOf("#details") === before ? "nothing" : textOf("#details"));
}

function probeMatrix() {
  for (const measure of ["bytes", "calls"]) {
    one(`[name=measure][value=${measure}]`).click();
    say(measure, textOf("#matrix tr:nth-child(2)"));
  }
}

function probeFinding() {
  one(".finding button").click();
  say("shown", textOf("#details"));
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  const error = themed("error");
  const isMark = (_, index) => index % 4 === 0 && error.every((value, part) => pixels[index + part] === value);
  say("marks", pixels.some(isMark) ? "drawn" : "missing");
}

say("title", document.title);
say("requests", performance.getEntriesByType("resource").length + all("[src], [href]").length);
say("foreign elements", all("img, b").length + all("script").length - 3);
for (const id of ["outcome", "command", "findings", "figures", "left-out", "lines", "objects"]) {
  say(id, textOf(`#${id}`));
}
probeTheme();
probeZoom();
probeKeys();
probeClick();
probeMatrix();
if (one(".finding")) probeFinding();
say("probe", "finished");
document.documentElement.replaceChildren(`\n${lines.join("\n")}\n`);

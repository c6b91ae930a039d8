// Reads reports as a student would. Each is in a frame, whose name says which visit to make: a
// frame can be as narrow as a phone, which headless Chromium's window cannot.

const lines = [];
let page, frame;

const all = selector => [...page.querySelectorAll(selector)];
const one = selector => page.querySelector(selector);
const textOf = selector => one(selector)?.innerText ?? "";

function say(name, value) {
  lines.push(`${name}: ${String(value).replace(/\s+/g, " ").trim()}`);
}

function press(selector, key) {
  one(selector).dispatchEvent(new frame.KeyboardEvent("keydown", {key}));
}

function clickOn(selector, label) {
  all(`${selector} button`).find(button => button.innerText.includes(label)).click();
}

// The row of the table of lines whose source has this word in its comment.
function rowMarked(word) {
  return all("#lines tbody tr").find(row => row.innerText.includes(`/* ${word} */`));
}

function selectLine(word) {
  one("#lines .listing + button")?.click();
  rowMarked(word).querySelector("button").click();
}

// Steps through the selected line's calls, and gives what `read` sees at each of PE 0's.
function atEachCallOfPe0(read) {
  const [, count] = textOf("#details").match(/of (\d+) calls from this line/) ?? [0, 1];
  const seen = [];
  for (let step = 0; step < count; step++) {
    if (textOf("#details h3").endsWith("on PE 0")) seen.push(read());
    if (count > 1) clickOn("#details", "Next");
  }
  return seen.sort();
}

// The marked cells of each side in the order of the transfer, by their row's and column's labels.
function movedIn(selector) {
  return all(`${selector} .strides table`).map(table => {
    const cells = [...table.querySelectorAll(".moved")]
      .sort((first, second) => first.innerText - second.innerText)
      .map(cell => cell.parentElement.firstChild.innerText + table.rows[0].cells[cell.cellIndex].innerText);
    const names = cells.length > 8 ? `${cells.length} from ${cells[0]} to ${cells.at(-1)}` : cells.join(" ");
    return `${table.caption.innerText} ${names}`;
  }).join(" to ");
}

function isOnScreen(node) {
  const {top, bottom} = node.getBoundingClientRect();
  return top >= 0 && bottom <= frame.innerHeight;
}

// Whatever reaches past the window's side, or is hidden inside something that scrolls sideways.
function cutOff() {
  const isCut = node => node.getBoundingClientRect().right > frame.innerWidth;
  return all("td, th, dd, button, canvas, svg").filter(node => isCut(node) && !node.closest(".strides")).length +
    all(".scrolls").filter(node => node.scrollWidth > node.clientWidth && !node.closest(".strides")).length +
    (page.documentElement.scrollWidth > frame.innerWidth);
}

// By the pixels that change when the path is hidden. Lanes are 36 pixels high, below the axis.
function laneWithMostOfPath() {
  const canvas = one("#lanes-canvas"), changes = Array(canvas.height).fill(0);
  const [hidden, shown] = [0, 1].map(() => {
    one("#show-path").click();
    return new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
  });
  hidden.forEach((pixel, index) => { changes[Math.floor(index / canvas.width)] += pixel !== shown[index]; });
  return `PE ${Math.floor((changes.indexOf(Math.max(...changes)) - 26) / 36)}`;
}

const visits = {
  strides() {
    for (const word of ["COLUMNS", "BLOCKS", "WRAPPED"]) {
      selectLine(word);
      for (const moved of atEachCallOfPe0(() => movedIn("#details"))) say(word, moved);
    }
    for (const word of ["COLUMNS", "BLOCKS", "HEAP"]) {
      selectLine(word);
      say(`${word} object`, atEachCallOfPe0(() => textOf("#details dl").split("Object")[1]).join(";"));
    }
  },

  race() {
    for (const button of all(".finding button")) {
      button.click();
      say(button.innerText, textOf("#details").replace(/Began at.*\n.*\nTook\n.*/, ""));
      if (!textOf("#details h3").startsWith("a store")) continue;
      press("#lanes-canvas", "ArrowRight");
      say("after the store", textOf("#details").match(/\d+ of \d+ calls/));
    }
  },

  leftOut() {
    for (const word of ["MIDWAY", "OFTEN"]) {
      selectLine(word);
      say(`${word} link`, rowMarked(word).innerText.includes("left out") ? "says left out" : "plain");
      say(word, textOf("#details .notice"));
    }
  },

  messages() {
    for (const word of ["ANY", "SEND", "WAITALL", "SWAP"]) {
      selectLine(word);
      say(word, atEachCallOfPe0(() => textOf("#details dl").replace(/^[^]*?(?=Sent to|Received|From)/, "")));
    }
    selectLine("WAITALL");
    all("#details dd").find(value => value.innerText.includes("sent at")).querySelector("button").click();
    say("followed", textOf("#details pre"));
  },

  figures() {
    say("figures", textOf("#figures"));
    say("busiest", textOf("#matrix .busiest"));
    say("balance", textOf("#balance p"));
  },

  path() {
    for (const id of ["machine", "savings"]) say(id, textOf(`#${id}`));
    say("first part", textOf("#path tbody tr"));
    say("path is drawn on", laneWithMostOfPath());
    one("#path tbody button").click();
    say("its call", textOf("#details"));
  },

  scaling() {
    say("heading", textOf("#scaling h2"));
    for (const plot of all(".plots figure")) {
      say(plot.querySelector("h3").innerText, [...plot.querySelectorAll("title")].map(title => title.textContent).join("; "));
    }
    const sides = all(".plots svg").map(plot =>
      [...plot.querySelectorAll("circle")].at(-1).cy.baseVal.value < [...plot.querySelector(".ideal").points].at(-1).y);
    say("last point", `${sides.map(isAbove => isAbove ? "above" : "below").join(", ")} the ideal`);
  },

  keyboard() {
    one("#matrix canvas").focus();
    say("matrix has the focus", page.activeElement === one("#matrix canvas"));
    for (const key of ["", "ArrowLeft", "PageDown", "ArrowDown", "End"]) {
      press("#matrix canvas", key);
      say(`after ${key || "no key"}`, textOf("#matrix .readout"));
    }
  },

  layout() {
    const size = `${frame.innerWidth} px`;
    one("#lanes").scrollIntoView({block: "end"});
    press("#lanes-canvas", "ArrowRight");
    const byKey = isOnScreen(one("#lanes")) && isOnScreen(one("#details dl"));
    one("#lines button.link").click();
    const byLink = isOnScreen(one("#lanes")) && isOnScreen(one("#details dl"));
    say(`details at ${size}`, byKey && byLink ? "on the screen" : "off the screen");
    say(`cut off at ${size}`, cutOff());
  },
};

addEventListener("load", () => {
  for (const holder of document.querySelectorAll("iframe")) {
    [page, frame] = [holder.contentDocument, holder.contentWindow];
    try {
      visits[holder.name]();
    } catch (error) {
      say("exception", error.stack);
    }
  }
  say("reader", "finished");
  document.documentElement.replaceChildren(`\n${lines.join("\n")}\n`);
});

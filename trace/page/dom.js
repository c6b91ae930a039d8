// Building the page. Text only ever becomes text nodes, so nothing that a user wrote is parsed.

function byId(id) {
  return document.getElementById(id);
}

// element("td.number", "12") is <td class="number">12</td>. Children that are null or false are
// left out, and arrays are flattened.
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== false) node.append(child);
  }
  return node;
}

function button(selector, label, onClick) {
  const node = element(selector, label);
  node.addEventListener("click", onClick);
  return node;
}

// The items of a <dl>, from [term, value] pairs.
function definitions(pairs) {
  return pairs.filter(Boolean)
    .map(([term, value]) => element("div", element("dt", term), element("dd", value)));
}

// A table of items, of which the first `shown` appear until the reader asks for all. Each column is
// [heading, item => content, class].
function listing(columns, items, shown = items.length) {
  const cell = (tag, style, content) => element(style ? `${tag}.${style}` : tag, content);
  // On a narrow screen each cell shows its column's heading itself.
  const labels = columns.map(([heading]) => element("th", heading).textContent);
  const rowsOf = some => some.map(item => element("tr", columns.map(([, content, style], index) => {
    const node = cell("td", style, content(item));
    node.dataset.label = labels[index];
    return node;
  })));
  const body = element("tbody", rowsOf(items.slice(0, shown)));
  const head = element("thead",
    element("tr", columns.map(([heading, , style]) => cell("th", style, heading))));
  const more = shown < items.length &&
    button("button", `Show all ${formatCount(items.length)}`, () => {
      for (const row of rowsOf(items.slice(shown))) body.append(row);
      more.remove();
    });
  return element("div.scrolls", element("table.listing", head, body), more);
}

// Parts side by side, each [class, amount]; `whole` fills the bar.
function bar(parts, whole) {
  return element("div.bar", parts.filter(([, amount]) => amount > 0).map(([style, amount]) => {
    const part = element(`i.${style}`);
    part.style.width = `${100 * amount / whole}%`;
    return part;
  }));
}

function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function onThemeChange(redraw) {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}

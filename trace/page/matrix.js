// The PE-by-PE traffic: a table of numbers while they fit, and a picture beyond that.

const LARGEST_TABLE = 16;

function rowName({matrix, job}, row) {
  const first = row * matrix.pesPerRow, last = Math.min(first + matrix.pesPerRow, job.pes) - 1;
  return first === last ? `PE ${first}` : `PEs ${first}–${last}`;
}

function describeCell(report, cell) {
  const {bytes, calls} = report.matrix;
  return `From ${pairName(report, cell)}: ${counted(bytes[cell], "byte")} in ${counted(calls[cell], "call")}`;
}

function matrixTable(report, values, format) {
  const {rows} = report.matrix, most = greatest(values);
  const numbers = range(rows);
  const cellAt = cell => {
    const node = element("td", orDash(values[cell], format));
    node.title = describeCell(report, cell);
    const strength = values[cell] ? 12 + 38 * values[cell] / most : 0;
    node.style.background = `color-mix(in srgb, var(--transfer) ${strength}%, var(--panel))`;
    return node;
  };
  return element("div.scrolls", element("table",
    element("tr", element("th"), numbers.map(column => element("th", `to ${column}`))),
    numbers.map(row => element("tr", element("th", `from ${row}`),
      numbers.map(column => cellAt(row * rows + column))))));
}

function pairName(report, cell) {
  const {rows} = report.matrix;
  return `${rowName(report, Math.floor(cell / rows))} to ${rowName(report, cell % rows)}`;
}

// The cells with the most traffic, leaving out what a PE moved within its own memory.
function busiestPairs({matrix}, measure) {
  const between = cell => matrix[measure][cell] -
    (cell % (matrix.rows + 1) ? 0 : matrix.withItself[measure][cell / (matrix.rows + 1)]);
  const cells = leaders(range(matrix.rows ** 2), between), most = between(cells[0]);
  return {cells: most ? cells : [], most};
}

function describeBusiest(report, measure) {
  const {cells, most} = busiestPairs(report, measure);
  const amount = counted(most, measure.slice(0, -1)), pairs = formatList(cells.map(cell => pairName(report, cell)));
  if (!cells.length) return "No data went from one PE to another.";
  return cells.length === 1 ? `The busiest pair is ${pairs}, with ${amount}.`
    : `${formatCount(cells.length)} pairs tie as the busiest, with ${amount} each: ${pairs}.`;
}

function paintMatrix(canvas, values) {
  const pen = canvas.getContext("2d"), most = greatest(values);
  pen.fillStyle = themeColor("transfer");
  values.forEach((value, cell) => {
    if (!value) return;
    pen.globalAlpha = 0.2 + 0.8 * value / most;
    pen.fillRect(cell % canvas.width, Math.floor(cell / canvas.width), 1, 1);
  });
}

// Where a key moves the cursor, as [row, column]; nothing for other keys.
function cellAfterKey(key, cell, values, rows) {
  const row = Math.floor(cell / rows), column = cell % rows;
  const busy = range(values.length).filter(other => values[other]);
  const placeOf = other => other === undefined ? [row, column] : [Math.floor(other / rows), other % rows];
  return {
    ArrowLeft: [row, column - 1], ArrowRight: [row, column + 1],
    ArrowUp: [row - 1, column], ArrowDown: [row + 1, column],
    Home: [row, 0], End: [row, rows - 1],
    PageDown: placeOf(busy.find(other => other > cell) ?? busy[0]),
    PageUp: placeOf(busy.findLast(other => other < cell) ?? busy.at(-1)),
  }[key];
}

function matrixPicture(report, measure) {
  const {rows, [measure]: values} = report.matrix;
  const canvas = Object.assign(element("canvas"), {width: rows, height: rows, tabIndex: 0});
  const cursor = element("i.cursor"), readout = element("p.readout");
  const help = `${rowName(report, 0)}: the top row and the left column. A stronger shade is more traffic. ` +
    "Point at a cell, or move with the arrow keys; Page Down goes to the next cell with traffic.";
  canvas.setAttribute("role", "application");
  canvas.setAttribute("aria-label", `Traffic. ${help}`);
  readout.setAttribute("aria-live", "polite");
  paintMatrix(canvas, values);

  let cell = busiestPairs(report, measure).cells[0] ?? 0;
  const moveTo = (...place) => {
    const [row, column] = place.map(index => Math.min(rows - 1, Math.max(0, Math.floor(index))));
    cell = row * rows + column;
    const share = count => `${100 * count / rows}%`;
    Object.assign(cursor.style, {top: share(row), left: share(column), width: share(1), height: share(1)});
    readout.textContent = `${describeCell(report, cell)}.`;
  };
  moveTo(cell / rows, cell % rows);
  canvas.addEventListener("mousemove", event =>
    moveTo(rows * event.offsetY / canvas.clientHeight, rows * event.offsetX / canvas.clientWidth));
  canvas.addEventListener("keydown", event => {
    const place = cellAfterKey(event.key, cell, values, rows);
    if (!place || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    moveTo(...place);
  });
  return element("div", element("div.picture", canvas, cursor), readout, element("p.note", help));
}

function showMatrix(report) {
  const {matrix} = report, holder = byId("matrix");
  const draw = () => {
    if (!sum(matrix.calls)) {
      holder.replaceChildren(element("p", "No PE made a put, a get or an atomic, or sent a message."));
      return;
    }
    const measure = document.querySelector("[name=measure]:checked").value;
    const busiest = element("p.busiest", describeBusiest(report, measure));
    const table = matrix.rows <= LARGEST_TABLE &&
      matrixTable(report, matrix[measure], measure === "bytes" ? formatBytes : formatCount);
    const fits = isWide => {
      holder.classList.toggle("wide", isWide);
      holder.replaceChildren(busiest, table);
      return table.scrollWidth <= table.clientWidth;
    };
    if (table && (fits(false) || fits(true))) return;
    holder.classList.remove("wide");
    holder.replaceChildren(busiest, matrixPicture(report, measure));
  };
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) draw();
    width = innerWidth;
  });
  byId("traffic").addEventListener("change", draw);
  onThemeChange(draw);
  draw();
}

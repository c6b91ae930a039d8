// The PE-by-PE traffic: a table of numbers while they fit, and a picture beyond that.

const LARGEST_TABLE = 16;

function rowName({matrix, job}, row) {
  const first = row * matrix.pesPerRow, last = Math.min(first + matrix.pesPerRow, job.pes) - 1;
  return first === last ? `PE ${first}` : `PEs ${first}–${last}`;
}

function describeCell(report, cell) {
  const {rows, bytes, calls} = report.matrix;
  return `From ${rowName(report, Math.floor(cell / rows))} to ${rowName(report, cell % rows)}: ` +
    `${counted(bytes[cell], "byte")} in ${counted(calls[cell], "call")}`;
}

function matrixTable(report, values, format) {
  const {rows} = report.matrix, most = greatest(values);
  const numbers = [...Array(rows).keys()];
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

function matrixPicture(report, values) {
  const {rows} = report.matrix, most = greatest(values);
  const canvas = Object.assign(element("canvas"), {width: rows, height: rows});
  const pen = canvas.getContext("2d");
  pen.fillStyle = themeColor("transfer");
  values.forEach((value, cell) => {
    if (!value) return;
    pen.globalAlpha = 0.2 + 0.8 * value / most;
    pen.fillRect(cell % rows, Math.floor(cell / rows), 1, 1);
  });

  const busiest = `The busiest pair. ${describeCell(report, values.indexOf(most))}.`;
  const readout = element("p", busiest);
  canvas.addEventListener("mousemove", event => {
    const place = (offset, size) => Math.min(rows - 1, Math.max(0, Math.floor(rows * offset / size)));
    const row = place(event.offsetY, canvas.clientHeight), column = place(event.offsetX, canvas.clientWidth);
    readout.textContent = `${describeCell(report, row * rows + column)}.`;
  });
  canvas.addEventListener("mouseleave", () => { readout.textContent = busiest; });
  return element("div", canvas, readout,
    element("p.note", `${rowName(report, 0)}: the top row and the left column. A stronger shade is ` +
                      "more traffic; point at a cell to read it."));
}

function showMatrix(report) {
  const {matrix} = report;
  const draw = () => {
    const measure = document.querySelector("[name=measure]:checked").value;
    const values = matrix[measure], format = measure === "bytes" ? formatBytes : formatCount;
    byId("matrix").replaceChildren(
      !sum(matrix.calls) ? element("p", "No PE made a put, a get or an atomic, or sent a message.")
      : matrix.rows <= LARGEST_TABLE ? matrixTable(report, values, format)
      : matrixPicture(report, values));
  };
  byId("traffic").addEventListener("change", draw);
  onThemeChange(draw);
  draw();
}

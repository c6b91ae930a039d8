// Which elements a strided call took, and where it put them. Memory is drawn in rows as long as the
// stride, so a column of a matrix looks like one.

const MOST_ROWS = 8, MOST_COLUMNS = 16, PLAIN_ROW = 8;

// A side is {name, first, stride, block, blocks}, in elements. Gives the place in the transfer of
// the element at an index, or -1.
function placeInTransfer({first, stride, block, blocks}, index) {
  const whole = Math.floor((index - first) / stride), within = index - first - whole * stride;
  return whole >= 0 && whole < blocks && within < block ? whole * block + within : -1;
}

// The numbers from first to last, with null for those that there is no room for.
function abridged(first, last, most) {
  const range = count => Array.from({length: count}, (_, index) => first + index);
  return last - first < most ? range(last - first + 1) : [...range(most - 2), null, last];
}

function columnsOf(side, width) {
  const start = width <= MOST_COLUMNS ? 0 : Math.max(0, side.first % width - 2);
  return [...(start ? [null] : []), ...abridged(start, width - 1, MOST_COLUMNS)];
}

function memoryGrid(side) {
  const isPacked = side.stride === side.block;
  const width = isPacked || side.stride <= 2 ? PLAIN_ROW : side.stride;
  const last = side.first + (side.blocks - 1) * side.stride + side.block - 1;
  const columns = columnsOf(side, width);
  const cell = (row, column) => {
    if (column === null) return element("td", "…");
    const place = placeInTransfer(side, row * width + column);
    if (place >= 0) return element("td.element.moved", String(place));
    return element(isPacked && row * width + column > last ? "td" : "td.element");
  };
  const rows = abridged(Math.floor(side.first / width), Math.floor(last / width), MOST_ROWS);
  return element("table", element("caption", side.name), rows.map(row => row === null
    ? element("tr", element("th", "⋮"))
    : element("tr", element("th", `[${row * width + columns.find(column => column !== null)}]`),
              columns.map(column => cell(row, column)))));
}

function describeStrides({block, blocks, elementSize, sourceStride, destStride}) {
  const elements = `${counted(block > 1 ? block : blocks, "element")} of ${counted(elementSize, "byte")}`;
  return `${block > 1 ? `${counted(blocks, "block")} of ${elements}` : elements}, taken ` +
    `${formatCount(sourceStride)} apart and placed ${formatCount(destStride)} apart.`;
}

function stridePicture(shape, heading = null) {
  const {block, blocks, sourceStride, destStride} = shape;
  const isGet = READS.has(shape.site.activity);
  const remote = {object: shape.object, offset: shape.offset, pe: shape.peer};
  const local = {object: shape.localObject, offset: shape.localOffset, pe: shape.pe};
  const side = ({object, offset, pe}, role, stride) => ({
    name: `${object?.name ?? role} on PE ${pe}`,
    first: object ? Math.floor(offset / shape.elementSize) : 0,
    stride, block, blocks,
  });
  const source = side(isGet ? remote : local, "the source", sourceStride);
  const dest = side(isGet ? local : remote, "the destination", destStride);
  // The specification forbids strides that go backwards or overlap, and they have no such picture.
  const isDrawable = sourceStride >= block && destStride >= block;
  return element("figure.strides", heading,
    element("figcaption.note", describeStrides(shape), isDrawable && " Equal numbers are the same element."),
    isDrawable && element("div.sides", memoryGrid(source), element("span.arrow", "→"), memoryGrid(dest)));
}

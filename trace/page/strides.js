// Which elements a strided call took, and where it put them. Memory is drawn in rows as long as the
// stride, so a column of a matrix looks like one.

const MOST_ELEMENTS = 256, WIDEST_WHOLE_ROW = 16, PLAIN_ROW = 8;

// A side is {name, steps, first, stride, block, blocks}, in elements. Maps the index of each of the
// first elements that were moved to its place in the transfer.
function movedElements({first, stride, block, blocks}) {
  return new Map(range(Math.min(block * blocks, MOST_ELEMENTS))
    .map(place => [first + Math.floor(place / block) * stride + place % block, place]));
}

// The array's own rows, if the stride keeps to them.
function rowWidth({steps, stride, block}) {
  const ownRow = steps.at(-2);
  if (ownRow && (stride % ownRow === 0 || ownRow <= WIDEST_WHOLE_ROW)) return ownRow;
  if (stride === block) return block > 2 && block <= 2 * WIDEST_WHOLE_ROW ? block : PLAIN_ROW;
  return stride <= 2 ? PLAIN_ROW : stride;
}

// Rising numbers, with null for each stretch that is missing between them.
function withGaps(numbers) {
  return [...new Set(numbers)].sort((one, other) => one - other)
    .flatMap((number, index, all) => index && number > all[index - 1] + 1 ? [null, number] : [number]);
}

// Only columns in which nothing was moved are left out.
function columnsOf(indices, width) {
  if (width <= WIDEST_WHOLE_ROW) return range(width);
  const near = indices.flatMap(index => [-1, 0, 1].map(step => index % width + step));
  return withGaps([0, width - 1, ...near.filter(column => column >= 0 && column < width)]);
}

function memoryGrid(side) {
  const width = rowWidth(side), moved = movedElements(side), indices = [...moved.keys()];
  const columns = columnsOf(indices, width), last = indices.at(-1);
  const endsAtLast = side.stride === side.block && side.steps.length < 2;
  const cell = (row, column) => {
    if (column === null) return element("td", "…");
    const index = row * width + column;
    if (moved.has(index)) return element("td.element.moved", String(moved.get(index)));
    return element(endsAtLast && index > last ? "td" : "td.element");
  };
  const label = row => width === side.steps.at(-2) ? subscripts(side.steps.slice(0, -1), row * width).text
    : `[${row * width}]`;
  const offset = column => width === side.steps.at(-2) ? `[${column}]` : `+${column}`;
  return element("div.scrolls", element("table", element("caption", side.name),
    element("tr", element("th"), columns.map(column => element("th", column !== null && offset(column)))),
    withGaps(indices.map(index => Math.floor(index / width))).map(row => row === null
      ? element("tr", element("th", "⋮"))
      : element("tr", element("th", label(row)), columns.map(column => cell(row, column))))));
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
    steps: object?.steps.at(-1) === shape.elementSize ? object.steps.map(step => step / shape.elementSize) : [],
    first: object ? Math.floor(offset / shape.elementSize) : 0,
    stride, block, blocks,
  });
  const source = side(isGet ? remote : local, "the source", sourceStride);
  const dest = side(isGet ? local : remote, "the destination", destStride);
  // The specification forbids strides that go backwards or overlap, and they have no such picture.
  const isDrawable = sourceStride >= block && destStride >= block;
  return element("figure.strides", heading,
    element("figcaption.note", describeStrides(shape), isDrawable && " Equal numbers are the same element.",
      isDrawable && block * blocks > MOST_ELEMENTS && ` Only the first ${MOST_ELEMENTS} are drawn.`),
    isDrawable && element("div.sides", memoryGrid(source), element("span.arrow", "→"), memoryGrid(dest)));
}

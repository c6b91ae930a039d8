// Time, speedup and efficiency for a list of PE counts, each against the ideal.

const PLOT = {width: 340, height: 240, left: 58, right: 18, top: 12, bottom: 42};
const MOST_TICKS = 6, LEAST_TICK_DISTANCE = 30;

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

// An axis is {place, ticks}: place gives 0 at its start and 1 at its end.
function logarithmicAxis(values, base) {
  const power = value => Math.log(value) / Math.log(base);
  const low = Math.floor(power(Math.min(...values)) + 1e-9);
  const high = Math.max(low + 1, Math.ceil(power(Math.max(...values)) - 1e-9));
  const every = Math.ceil((high - low + 1) / MOST_TICKS);
  return {place: value => (power(value) - low) / (high - low),
          ticks: range(Math.floor((high - low) / every) + 1).map(step => base ** (low + step * every))};
}

function linearAxis(values) {
  const most = Math.max(...values), power = 10 ** Math.floor(Math.log10(most / (MOST_TICKS - 1)));
  const step = power * [1, 2, 5, 10].find(multiple => multiple * power * (MOST_TICKS - 1) >= most);
  const steps = Math.ceil(most / step - 1e-9);
  return {place: value => value / (steps * step), ticks: range(steps + 1).map(index => index * step)};
}

// A measure is {title, of(row), ideal(row), axis(values), format}. The rows are in rising order.
function scalingPlot(rows, measure) {
  const {width, height, left, right, top, bottom} = PLOT;
  const {place, ticks} = measure.axis(rows.flatMap(row => [measure.of(row), measure.ideal(row)]));
  const doublings = row => Math.log2(row.pes / rows[0].pes);
  const xOf = row => left + (width - left - right) * doublings(row) / (doublings(rows.at(-1)) || 1);
  const yOf = value => height - bottom - (height - bottom - top) * place(value);
  const line = (style, valueOf) =>
    svg("polyline", {class: style, points: rows.map(row => `${xOf(row)},${yOf(valueOf(row))}`).join(" ")});
  const reading = row => `${counted(row.pes, "PE")}: ${measure.format(measure.of(row))}, ` +
    `ideally ${measure.format(measure.ideal(row))}`;
  const labelled = rows.reduceRight((kept, row) =>
    kept.length && xOf(kept[0]) - xOf(row) < LEAST_TICK_DISTANCE ? kept : [row, ...kept], []);
  return element("figure", element("h3", measure.title), svg("svg",
    {viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${measure.title}. ${rows.map(reading).join("; ")}.`},
    ticks.flatMap(tick => [
      svg("line", {x1: left, x2: width - right, y1: yOf(tick), y2: yOf(tick)}),
      svg("text", {x: left - 8, y: yOf(tick) + 4, "text-anchor": "end"}, measure.format(tick))]),
    labelled.map(row => svg("text", {x: xOf(row), y: height - bottom + 18, "text-anchor": "middle"}, formatCount(row.pes))),
    svg("text", {x: (left + width - right) / 2, y: height - 6, "text-anchor": "middle"}, "PEs"),
    line("ideal", measure.ideal), line("predicted", measure.of),
    rows.map(row => svg("circle", {cx: xOf(row), cy: yOf(measure.of(row)), r: 4}, svg("title", {}, reading(row))))));
}

function scalingMeasures({isWeak, rows: [first]}) {
  return [
    {title: "Time", of: row => row.time, format: formatTime,
     ideal: row => isWeak ? first.time : first.time * first.pes / row.pes,
     axis: isWeak ? linearAxis : values => logarithmicAxis(values, 10)},
    {title: isWeak ? "Scaled speedup" : "Speedup", of: row => row.speedup, ideal: row => row.pes,
     format: value => formatCount(Number(value.toPrecision(value < 100 ? 3 : 4))), axis: values => logarithmicAxis(values, 2)},
    {title: "Efficiency", of: row => row.efficiency, ideal: () => 1, format: value => formatShare(value, 1),
     axis: linearAxis},
  ];
}

function showScaling({scaling, job}) {
  const {isWeak, rows: [first]} = scaling;
  if (scaling.rows.length < 2) return;
  const rows = [...scaling.rows].sort((one, other) => one.pes - other.pes);
  // With --no-compute a job may take no time, and nothing can be a multiple of that.
  const isComparable = row => first.time > 0 && row.time > 0, plotted = rows.filter(isComparable);
  const measures = scalingMeasures(scaling);
  const share = name => row => formatShare(row[name], 1);
  byId("scaling").hidden = false;
  byId("scaling").append(element("div",
    element("h2", `${isWeak ? "Weak" : "Strong"} scaling on ${job.machine}`),
    element("p.note", isWeak ? "The work grows with the PEs, so the ideal time stays the same. "
      : "The work stays the same, so ideally twice the PEs take half the time. ",
      `The job on ${counted(first.pes, "PE")} is the measure of the others.`),
    plotted.length > 0 && [
      element("ul.legend", element("li", element("i.predicted"), "predicted"), element("li", element("i.ideal"), "ideal")),
      element("div.plots", measures.map(measure => scalingPlot(plotted, measure)))],
    listing([
      ["PEs", row => element("span.name", counted(row.pes, "PE"))],
      ["Nodes", row => formatCount(row.nodes), "number"],
      ["Time", row => formatTime(row.time), "number"],
      ...measures.slice(1).map(({title, of, format}) => [title, row => isComparable(row) ? format(of(row)) : "–", "number"]),
      [keyed("computing", "Computing"), share("computing"), "number"],
      [keyed("transfer", "Communicating"), share("communicating"), "number"],
      [keyed("waiting", "Waiting"), share("waiting"), "number"],
      ["", row => bar([["computing", row.computing], ["transfer", row.communicating], ["waiting", row.waiting]], 1)],
    ], rows),
    element("h2", `The job on ${counted(job.pes, "PE")}`)));
}

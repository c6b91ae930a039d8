// The job, from the data that trace/writers/report.c wrote. Times are in nanoseconds.

const ONE_SIDED = new Set(["put", "get", "atomic", "fetch"]);
const READS = new Set(["get", "fetch"]);

function parseRecords(text) {
  return text.split(";").slice(0, -1)
    .map(record => record.split(",").map(field => parseInt(field || "0", 16)));
}

function objectNumbered(number, report) {
  return number ? report.objects[number] : null;
}

function readCalls(text, track, report) {
  let lastEnd = 0;
  return parseRecords(text).map(([pause, duration = 0, site = 0, peer = 0, bytes = 0, object = 0,
                                  offset = 0, waited = 0, waitDelay = 0, shape = 0, unfinished]) => {
    const start = lastEnd + pause;
    lastEnd = start + duration;
    return {
      track, start, end: lastEnd, bytes, offset, waited,
      site: report.sites[site],
      peer: peer - 1,
      object: objectNumbered(object, report),
      waitStart: Math.min(start + waitDelay, lastEnd - waited),
      shape: report.shapes[shape - 1] ?? null,
      isUnfinished: Boolean(unfinished),
      finding: null,
    };
  });
}

// The first call that ends at this time or later; calls.length if there is none.
function indexOfCallAt(calls, time) {
  let low = 0, high = calls.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (calls[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

function isTransfer(call) {
  return call.bytes > 0 || ONE_SIDED.has(call.site.activity) || call.site.activity === "message";
}

// An arrow follows the data, from one track and time to another.
function oneSidedArrows(track, tracks) {
  return track.calls
    .filter(call => ONE_SIDED.has(call.site.activity) && call.peer >= 0 && call.peer !== track.pe)
    .map(call => {
      const ends = [track, tracks[call.peer]];
      const [from, to] = READS.has(call.site.activity) ? ends.reverse() : ends;
      return {from, to, start: call.start, end: call.end, calls: [call]};
    });
}

function messageArrows(to, tracks) {
  return parseRecords(to.messages).map(([start, duration = 0, sender = 0]) => {
    const from = tracks[sender], end = start + duration;
    const calls = [from.calls[indexOfCallAt(from.calls, start)], to.calls[indexOfCallAt(to.calls, end)]];
    return {from, to, start, end, calls};
  });
}

// A call that is refused for its arguments, or a crash between calls, is no call on the timeline
// yet. It stands where its PE stopped.
function addStop(track, site) {
  const stop = {track, site, start: track.end, end: track.end, bytes: 0, waited: 0, peer: -1,
                object: null, shape: null, isStop: true};
  track.calls.push(stop);
  return stop;
}

function callsNamed(finding, site, tracks) {
  if (!finding.namesPresentCalls) {
    return tracks.flatMap(track => track.calls.filter(call => call.site === site));
  }
  const unfinished = tracks.map(track => track.calls.at(-1))
    .filter(call => call?.isUnfinished || call?.isStop);
  const present = unfinished.filter(call => call.site === site);
  if (present.length) return present;
  const [main] = tracks;
  if (!main.hasExited && !unfinished.some(call => call.track === main)) return [addStop(main, site)];
  return main.calls.filter(call => call.site === site).slice(-1);
}

function markFindings(report) {
  for (const finding of report.findings) {
    finding.calls = finding.culprits.flatMap(({pe, site}) =>
      callsNamed(finding, report.sites[site], report.tracksOfPe[pe]));
    for (const call of finding.calls) call.finding ??= finding;
  }
}

function readTracks(report) {
  report.tracksOfPe = [];
  for (const track of report.tracks) {
    const siblings = report.tracksOfPe[track.pe] ??= [];
    track.name = siblings.length ? `PE ${track.pe} thread ${siblings.length}` : `PE ${track.pe}`;
    siblings.push(track);
    track.calls = readCalls(track.calls, track, report);
    track.computing = Math.max(0, track.end - track.start - track.totals.time_ns);
  }
  report.arrows = report.tracks.flatMap(track =>
    [...oneSidedArrows(track, report.tracks), ...messageArrows(track, report.tracks)]);
  // A PE's other threads go below its main one.
  report.lanes = report.tracksOfPe.flat();
  report.lanes.forEach((track, row) => { track.row = row; });
}

// From bytes to elements. An MPI datatype's strides need not be whole elements.
function readShape(shape, report) {
  const {blockSize, sourceStride, destStride} = shape;
  const isWhole = [blockSize, sourceStride, destStride].every(bytes => bytes % shape.elementSize === 0);
  const size = isWhole ? shape.elementSize : 1;
  return {
    ...shape,
    elementSize: size,
    block: blockSize / size,
    sourceStride: sourceStride / size,
    destStride: destStride / size,
    site: report.sites[shape.site],
    object: objectNumbered(shape.object, report),
    localObject: objectNumbered(shape.localObject, report),
  };
}

function readReport(text) {
  const report = JSON.parse(text);
  report.shapes = Object.values(report.shapes).sort((one, other) => one.number - other.number)
    .map(shape => readShape(shape, report));
  for (const object of report.objects) object.sites = [];
  for (const site of report.sites) {
    for (const number of site.objects) report.objects[number].sites.push(site);
  }
  readTracks(report);
  markFindings(report);
  return report;
}

function sum(items, valueOf = value => value) {
  return items.reduce((total, item) => total + valueOf(item), 0);
}

// Math.max takes only so many arguments.
function greatest(items, valueOf = value => value) {
  return items.reduce((most, item) => Math.max(most, valueOf(item)), 0);
}

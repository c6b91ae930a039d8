// The job, from the data that trace/writers/report.c wrote. Times are in nanoseconds.

const ONE_SIDED = new Set(["put", "get", "atomic", "fetch"]);
const READS = new Set(["get", "fetch"]);
const NO_TAG = -2, ANY_TAG = -1;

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
                                  offset = 0, waited = 0, waitDelay = 0, shape = 0, localObject = 0,
                                  localOffset = 0, sentTo = 0, askedOf = 0, tag = 0, causeTrack = 0,
                                  causeAge = 0, unfinished]) => {
    const start = lastEnd + pause;
    lastEnd = start + duration;
    return {
      track, start, end: lastEnd, bytes, offset, localOffset, waited,
      site: report.sites[site],
      peer: peer - 1,
      sentTo: sentTo - 1,
      askedOf: askedOf - 1,
      tag: tag + NO_TAG,
      object: objectNumbered(object, report),
      localObject: objectNumbered(localObject, report),
      waitStart: Math.min(start + waitDelay, lastEnd - waited),
      shape: report.shapes[shape - 1] ?? null,
      isUnfinished: Boolean(unfinished),
      cause: causeTrack ? {track: report.tracks[causeTrack - 1], time: lastEnd - causeAge} : null,
      received: null,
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

// Also gives each call the messages that it received. An arrow needs the calls at both its ends.
function messageArrows(to, tracks) {
  return parseRecords(to.messages).flatMap(([start, duration = 0, sender = 0, tag = 0, bytes = 0, isCut]) => {
    const from = tracks[sender], end = start + duration;
    const receive = to.calls[indexOfCallAt(to.calls, end)];
    const send = isCut ? null : from.calls[indexOfCallAt(from.calls, start)];
    if (receive?.start <= end) (receive.received ??= []).push({from, tag, bytes, send});
    return isCut ? [] : [{from, to, start, end, calls: [send, receive]}];
  });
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
  report.path.stretches = pathStretches(report);
  markFindings(report);
  for (const site of report.sites) site.calls = [];
  for (const track of report.lanes) {
    for (const call of track.calls) if (!call.isMark) call.site.calls.push(call);
  }
  return report;
}

// The items with the greatest value.
function leaders(items, valueOf) {
  const most = greatest(items, valueOf);
  return items.filter(item => valueOf(item) === most);
}

function range(count) {
  return [...Array(count).keys()];
}

function sum(items, valueOf = value => value) {
  return items.reduce((total, item) => total + valueOf(item), 0);
}

// Math.max takes only so many arguments.
function greatest(items, valueOf = value => value) {
  return items.reduce((most, item) => Math.max(most, valueOf(item)), 0);
}

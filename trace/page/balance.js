// How each PE spent its time, and how evenly the work was shared.

const PES_SHOWN = 12;

// The time in which each PE did not wait for another.
function busyTimes({tracksOfPe}) {
  return tracksOfPe.map(tracks => sum(tracks, ({computing, totals}) => computing + totals.time_ns - totals.wait_ns));
}

function slowestPes(report) {
  const busy = busyTimes(report);
  return leaders(range(busy.length), pe => busy[pe]);
}

function nameSlowest(report) {
  const pes = slowestPes(report);
  return pes.length === report.job.pes ? "all alike" : formatPes(pes);
}

function describeBalance(report) {
  const busy = busyTimes(report), pes = slowestPes(report), most = greatest(busy);
  if (busy.length < 2 || !most) return null;
  return element("p", pes.length === busy.length ? `Every PE is busy for ${formatTime(most)}. `
    : `${formatPes(pes)} ${pes.length > 1 ? "are" : "is"} slowest: busy for ${formatTime(most)}, ` +
      `${(most * busy.length / sum(busy)).toFixed(2)} times the mean. `,
    element("span.note.measured", "When PEs outnumber cores, times include waiting for a core."));
}

function timeBar({computing, totals}, whole) {
  return bar([["computing", computing], ["transfer", totals.time_ns - totals.wait_ns],
              ["waiting", totals.wait_ns]], whole);
}

function keyed(style, heading) {
  return [element(`i.key.${style}`), heading];
}

function showBalance(report) {
  const longest = greatest(report.lanes, track => track.end - track.start);
  const [slowest] = slowestPes(report);
  // The slowest is always among the rows that are shown.
  const first = report.lanes.filter((track, row) => row < PES_SHOWN || track === report.tracks[slowest]);
  byId("balance").append(element("div", describeBalance(report), listing([
    ["PE", track => element("span.name", track.name)],
    [keyed("computing", "Computing"), track => formatTime(track.computing), "number"],
    [keyed("transfer", "In calls"),
     track => orDash(track.totals.time_ns - track.totals.wait_ns, formatTime), "number"],
    [keyed("waiting", "Waiting"), track => orDash(track.totals.wait_ns, formatTime), "number"],
    ["", track => timeBar(track, longest)],
  ], [...new Set([...first, ...report.lanes])], first.length)));
}

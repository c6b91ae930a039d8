// How each PE spent its time, and how evenly the work was shared.

const PES_SHOWN = 12;

function describeBalance({tracksOfPe}) {
  const work = tracksOfPe.map(tracks => sum(tracks, track => track.computing));
  const most = greatest(work), mean = sum(work) / work.length;
  if (work.length < 2 || !most) return null;
  return element("p.note",
    `PE ${work.indexOf(most)} computes longest, ${(most / mean).toFixed(2)} times the mean. ` +
    "When PEs outnumber cores, times include waiting for a core.");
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
  byId("balance").append(element("div", listing([
    ["PE", track => track.name.replace("PE ", "")],
    [keyed("computing", "Computing"), track => formatTime(track.computing), "number"],
    [keyed("transfer", "In calls"),
     track => orDash(track.totals.time_ns - track.totals.wait_ns, formatTime), "number"],
    [keyed("waiting", "Waiting"), track => orDash(track.totals.wait_ns, formatTime), "number"],
    ["", track => timeBar(track, longest)],
  ], report.lanes, PES_SHOWN), describeBalance(report)));
}

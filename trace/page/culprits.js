// The calls that findings name. Each culprit gets its `calls`: the very one where that is known.

// What is no call on the timeline: a load or a store, a call that was refused for its arguments,
// or a crash.
function newMark(track, site, time) {
  return {track, site, start: time, end: time, bytes: 0, waited: 0, peer: -1, sentTo: -1, tag: NO_TAG,
          object: null, shape: null, isMark: true};
}

function addStop(track, site) {
  const stop = {...newMark(track, site, track.end), isStop: true};
  track.calls.push(stop);
  return stop;
}

// Only the calls on either side of it are known, so it stands halfway.
function addAccess(track, site, [previous, next]) {
  const time = ((previous?.end ?? track.start) + (next?.start ?? track.end)) / 2;
  const access = {...newMark(track, site, time), isBetweenCalls: true};
  track.calls.splice(indexOfCallAt(track.calls, time), 0, access);
  return access;
}

function presentCalls(site, tracks) {
  const unfinished = tracks.map(track => track.calls.at(-1))
    .filter(call => call?.isUnfinished || call?.isStop);
  const present = unfinished.filter(call => call.site === site);
  if (present.length) return present;
  const [main] = tracks;
  if (!main.hasExited && !unfinished.some(call => call.track === main)) return [addStop(main, site)];
  return main.calls.filter(call => call.site === site).slice(-1);
}

function callsNamed(finding, {pe, site, precision, track, neighbours}, report) {
  if (finding.namesPresentCalls) return presentCalls(site, report.tracksOfPe[pe]);
  if (precision === "this") return [neighbours[1]];
  if (precision === "before") return [addAccess(report.tracks[track], site, neighbours)];
  if (precision === "left out") return [];
  return report.tracksOfPe[pe].flatMap(({calls}) => calls.filter(call => call.site === site));
}

function markFindings(report) {
  // Before any mark changes the calls' numbers.
  for (const culprit of report.findings.flatMap(finding => finding.culprits)) {
    const {calls} = report.tracks[culprit.track];
    culprit.site = report.sites[culprit.site];
    culprit.neighbours = [calls[culprit.call - 1], calls[culprit.call]];
  }
  for (const finding of report.findings) {
    for (const culprit of finding.culprits) culprit.calls = callsNamed(finding, culprit, report);
    finding.calls = finding.culprits.flatMap(culprit => culprit.calls);
    for (const call of finding.calls) call.finding ??= finding;
  }
}

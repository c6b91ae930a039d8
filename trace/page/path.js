// The critical path, and what would shorten it.

const PATH_ROWS_SHOWN = 8;

// Where it runs on the timeline, from the job's end backwards: {track, start, end}, each of which
// leads to the one before it in the list. It stops where calls were left out.
function pathStretches({tracks, path}) {
  const stretches = [], seen = new Set();
  let track = tracks[path.lastTrack], time = track.end;
  while (track) {
    const {calls, leftOut, gapStart, gapEnd} = track;
    if (leftOut && time > gapStart && time < gapEnd) break;
    const floor = leftOut && time >= gapEnd ? gapEnd : track.start;
    let index = indexOfCallAt(calls, time + 1) - 1;
    while (calls[index]?.start >= floor && (!calls[index].cause || seen.has(calls[index]))) index--;
    const call = calls[index]?.start >= floor ? calls[index] : null;
    stretches.push({track, start: call ? call.end : floor, end: time});
    seen.add(call);
    ({track, time} = call?.cause ?? {});
  }
  return stretches;
}

function describePathRow({kind, site: index}, {sites}, timeline) {
  const site = sites[index];
  if (!site) return kind === "start" ? "Before the first call" : "After the last call";
  return [kind === "computing" ? [element("strong", "Computing"), ` before ${site.routine} `]
            : [element("strong", site.routine), " "],
          siteLink(site, timeline), kind === "calls" && site.text !== null && element("pre", site.text)];
}

function showSavings({path, sites}, timeline) {
  byId("savings").hidden = !path.savings.length;
  byId("savings").append(element("ol", path.savings.map(({site, source, text}) => {
    const at = text.indexOf(source);
    return element("li", text.slice(0, at).replace(/^a/, "A"), siteLink(sites[site], timeline),
                   text.slice(at + source.length).replace(/(\d) us\b/, "$1 µs"), ".");
  })));
}

function showPath(report, timeline) {
  const {path, job} = report;
  showSavings(report, timeline);
  byId("path").hidden = !job.totals.calls;
  byId("path").append(listing([
    ["Part", row => describePathRow(row, report, timeline)],
    ["Calls", row => orDash(row.calls, formatCount), "number"],
    ["Mostly on", row => "pe" in row ? `PE ${row.pe}` : "–", "number"],
    ["Time", row => formatTime(row.time_ns), "number"],
    ["Share", row => formatShare(row.time_ns, job.duration_ns), "number"],
    ["", row => bar([[row.kind === "calls" ? "transfer" : "computing", row.time_ns]], path.rows[0].time_ns)],
  ], path.rows, Math.min(PATH_ROWS_SHOWN, path.rows.filter(row => row.time_ns >= job.duration_ns / 200).length || 1)));
}

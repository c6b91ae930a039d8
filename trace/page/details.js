// The panel below the timeline, for the selected call.

function describePeer({site, peer}) {
  const relation = READS.has(site.activity) ? "From" : ONE_SIDED.has(site.activity) ? "To" : "With";
  return [relation, `PE ${peer}`];
}

function describeEnding(call) {
  if (call.isStop) return `${call.track.name} stopped here.`;
  return call.isUnfinished && "This call had not returned when the job ended.";
}

// Calls share a layout, and only the first one's local address is known.
function shapeOf({shape, track, peer, offset}) {
  return {...shape, pe: track.pe, peer, offset, localObject: null};
}

function showDetails(call) {
  const {site, track, object} = call;
  const duration = call.end - call.start, ending = describeEnding(call);
  byId("details").replaceChildren(element("div",
    element("h3", site.routine ? `${site.routine} on ${track.name}` : track.name),
    element("p.note", formatPlace(site)),
    site.text !== null && element("pre", site.text),
    element("dl", definitions([
      [call.isStop ? "At" : "Began at", formatMoment(call.start, Math.max(duration, 100) / 10)],
      !call.isStop && ["Took", formatTime(duration)],
      call.waited && ["Of which waiting", formatTime(call.waited)],
      call.peer >= 0 && describePeer(call),
      call.bytes && ["Data", counted(call.bytes, "byte")],
      object && ["Object", call.offset ? `${object.name}, from byte ${call.offset}` : object.name],
    ])),
    ending && element("p", ending),
    call.finding && element("p", `▼ Named by the ${call.finding.kind} finding above.`),
    call.shape && stridePicture(shapeOf(call))));
}

// The panel below the timeline, for the selected call.

const MESSAGES_SHOWN = 8;

function describePeer({site, peer}) {
  const relation = READS.has(site.activity) ? "From" : ONE_SIDED.has(site.activity) ? "To" : "With";
  return [relation, `PE ${peer}`];
}

// A window's own messages have tags that mean nothing to the program.
function withTag(text, {site}, tag) {
  if (site.routine.startsWith("MPI_Win_")) return text;
  return `${text}, ${tag === ANY_TAG ? "any tag" : `tag ${tag}`}`;
}

function describeReceived(call, timeline) {
  const shown = call.received.slice(0, MESSAGES_SHOWN).map(({from, tag, bytes, send}) => element("div",
    withTag(`PE ${from.pe}`, call, tag), `, ${counted(bytes, "byte")}, `,
    send ? ["sent at ", button("button.link", send.site.line, () => timeline.reveal(send))]
      : "whose send was left out"));
  const more = call.received.length - shown.length;
  return ["Received from", [shown, more > 0 && `and ${formatCount(more)} more`]];
}

function describePartners(call, timeline) {
  const {peer, sentTo, askedOf, tag, received} = call;
  if (tag === NO_TAG && !received) return [peer >= 0 && describePeer(call)];
  const source = askedOf >= 0 ? `PE ${askedOf}` : "any PE";
  return [
    sentTo >= 0 && ["Sent to", withTag(`PE ${sentTo}`, call, tag)],
    received ? describeReceived(call, timeline) : sentTo < 0 && ["From", withTag(source, call, tag)],
  ];
}

// Where the call's access begins: "grid[2][5]", or "inbox[40]" in the routine's own elements.
function describeObject({site, object, offset}) {
  if (!offset) return object.name;
  const steps = object.steps.length ? object.steps : site.elementSize > 1 ? [site.elementSize] : [];
  const {text, rest} = subscripts(steps, offset);
  return rest ? `${object.name}${text}, from byte ${rest}` : `${object.name}${text}`;
}

function describeCause({track, time}, timeline) {
  const call = track.calls[indexOfCallAt(track.calls, time)];
  return call?.start <= time ? [`${track.name} at `, button("button.link", call.site.line, () => timeline.reveal(call))]
    : `${track.name}, in a call that was left out`;
}

function describeEnding(call) {
  if (call.isStop) return `${call.track.name} stopped here.`;
  if (call.isBetweenCalls) return "It happened at some time between the calls on either side.";
  return call.isUnfinished && "This call had not returned when the job ended.";
}

// Buttons that step through a list of calls, of which this is one.
function stepper(call, calls, what, timeline) {
  const place = calls.indexOf(call);
  const step = (label, by) => {
    const node = button("button", label, () => {
      timeline.reveal(calls[(place + by + calls.length) % calls.length]);
      [...byId("details").querySelectorAll("button")].find(other => other.name === node.name)
        ?.focus({preventScroll: true});
    });
    node.name = `${label} ${what}`;
    return node;
  };
  return calls.length > 1 && element("p.controls", step("Previous", -1), step("Next", 1),
    `${formatCount(place + 1)} of ${formatCount(calls.length)} ${what}`);
}

function describeLeftOut({calls, totals}) {
  const count = totals.calls - calls.length;
  return count > 0 && element("p.notice",
    calls.length ? `The timeline left out ${formatCount(count)} of this line's ${counted(totals.calls, "call")}.`
      : `The timeline left out ${count > 1 ? `all ${formatCount(count)} calls` : "the one call"} from this line.`);
}

function describeSite(site, heading) {
  return [element("h3", heading), element("p.note", formatPlace(site)),
          site.text !== null && element("pre", site.text)];
}

function showDetails(call, timeline) {
  const {site, track, object, shape, finding} = call;
  const duration = call.end - call.start, ending = describeEnding(call);
  const {peer, offset, localObject, localOffset} = call;
  byId("details").replaceChildren(element("div",
    describeSite(site, site.routine ? `${site.routine} on ${track.name}` : track.name),
    element("dl", definitions([
      !call.isBetweenCalls &&
        [call.isStop ? "At" : "Began at", formatMoment(call.start, Math.max(duration, 100) / 10)],
      !call.isMark && ["Took", formatTime(duration)],
      call.waited && ["Of which waiting", formatTime(call.waited)],
      call.cause && ["Held up by", describeCause(call.cause, timeline)],
      ...describePartners(call, timeline),
      call.bytes && ["Data", counted(call.bytes, "byte")],
      object && ["Object", describeObject(call)],
    ])),
    ending && element("p", ending),
    finding && [element("p", `▼ Named by the ${finding.kind} finding above.`),
                stepper(call, finding.calls, "that it names", timeline)],
    !call.isMark && [stepper(call, site.calls, "calls from this line", timeline), describeLeftOut(site)],
    shape && stridePicture({...shape, pe: track.pe, peer, offset, localObject, localOffset})));
}

// For a link whose call is not on the timeline.
function showMissing(site, notice) {
  byId("details").replaceChildren(element("div", describeSite(site, site.routine), notice));
}

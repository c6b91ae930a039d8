// The source lines that cost most, with their advice.

const LINES_SHOWN = 10;

function siteLink(site, timeline) {
  const link = button("button.link", site.line, () => timeline.revealSite(site));
  link.title = site.calls.length ? "Show its longest call on the timeline" : "";
  return site.calls.length ? link : [link, element("span.note", " (left out of the timeline)")];
}

function describeLine(site, timeline) {
  return [
    element("strong", site.routine), " ", siteLink(site, timeline),
    site.text !== null && element("pre", site.text),
    site.advice !== null && element("p.advice", element("strong", "Advice: "), site.advice),
  ];
}

function costBar({totals, activity}, whole) {
  const style = totals.bytes || activity === "message" ? "transfer" : "other";
  return bar([[style, totals.time_ns - totals.wait_ns], ["waiting", totals.wait_ns]], whole);
}

function showLines(report, timeline) {
  const sites = report.sites.filter(site => site.totals.calls);
  if (!sites.length) {
    byId("lines").append(element("p", "The program made no calls."));
    return;
  }
  // Advice is worth reading however cheap its line is on this machine.
  const first = sites.filter((site, index) => index < LINES_SHOWN || site.advice);
  const rest = sites.slice(LINES_SHOWN).filter(site => !site.advice);
  byId("lines").append(listing([
    ["Call", site => describeLine(site, timeline)],
    ["Calls", site => formatCount(site.totals.calls), "number"],
    ["Data", site => orDash(site.totals.bytes, formatBytes), "number"],
    ["Time", site => formatTime(site.totals.time_ns), "number"],
    ["Waiting", site => orDash(site.totals.wait_ns, formatTime), "number"],
    ["", site => costBar(site, sites[0].totals.time_ns)],
  ], [...first, ...rest], first.length));
}

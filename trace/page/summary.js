// The top of the page: what was run, how it ended, and its findings.

function describeOutcome({job, findings}) {
  const error = findings.find(finding => finding.isError);
  const ending = job.signal ? `Killed by signal ${job.signal}` : `Ended with status ${job.status}`;
  if (error) return `✗ ${ending}: ${error.kind}`;
  if (job.signal || job.status) return `✗ ${ending}`;
  return findings.length ? `✓ Finished, with ${counted(findings.length, "warning")}` : "✓ Finished";
}

function findingCard(finding, timeline) {
  const [headline, ...rest] = finding.text.trimEnd().split("\n");
  return element(finding.isError ? "div.finding.error" : "div.finding",
    element("h3", headline.replace(/^shmemu: /, "")),
    element("pre", rest.map(line => line.replace(/^ {2}/, "")).join("\n")),
    finding.calls.length > 0 &&
      button("button", "Show on the timeline", () => timeline.reveal(finding.calls[0])));
}

function showSummary(report, timeline) {
  const {job, findings, tracks} = report;
  document.title = `${job.program}: shmemu report`;
  byId("title").textContent = `${job.program} on ${counted(job.pes, "PE")}`;
  byId("outcome").textContent = describeOutcome(report);
  byId("outcome").classList.toggle("failed", Boolean(job.signal || job.status));
  byId("command").textContent = job.command;
  byId("generator").textContent = `Written by ${job.generator}.`;
  for (const finding of findings) byId("findings").append(findingCard(finding, timeline));

  const lifetimes = sum(tracks, track => track.end - track.start);
  byId("figures").append(...definitions([
    ["Run time", formatTime(job.duration_ns)],
    ["Calls", formatCount(job.totals.calls)],
    ["Transferred", formatBytes(sum(report.matrix.bytes))],
    ["Computing", formatShare(sum(tracks, track => track.computing), lifetimes)],
    ["In calls", formatShare(job.totals.time_ns - job.totals.wait_ns, lifetimes)],
    ["Waiting", formatShare(job.totals.wait_ns, lifetimes)],
  ]));
}

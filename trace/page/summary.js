// The top of the page: what was run, how it ended, and its findings.

const CULPRITS_SHOWN = 6;

function describeOutcome({job, findings}) {
  const error = findings.find(finding => finding.isError);
  const ending = job.signal ? `Killed by signal ${job.signal}` : `Ended with status ${job.status}`;
  if (error) return `✗ ${ending}: ${error.kind}`;
  if (job.signal || job.status) return `✗ ${ending}`;
  return findings.length ? `✓ Finished, with ${counted(findings.length, "warning")}` : "✓ Finished";
}

// One button for each line, and for each side of a race.
function culpritButtons(finding, timeline) {
  const culprits = finding.culprits.filter(({site, precision}, index, all) => precision !== "any" &&
    !finding.namesPresentCalls || all.findIndex(other => other.site === site) === index);
  return element("p.controls", culprits.length > 0 && "Show on the timeline:",
    culprits.slice(0, CULPRITS_SHOWN).map(culprit => {
      const {site, pe, calls, precision} = culprit;
      const isLeftOut = !calls.length && (precision === "left out" || site.totals.calls > site.calls.length);
      return button("button", `${site.line} on PE ${pe}${isLeftOut ? " (left out)" : ""}`,
                    () => timeline.revealCulprit(culprit));
    }));
}

function findingCard(finding, timeline) {
  const [headline, ...rest] = finding.text.trimEnd().split("\n");
  return element(finding.isError ? "div.finding.error" : "div.finding",
    element("h3", headline.replace(/^shmemu: /, "")),
    element("pre", rest.map(line => line.replace(/^ {2}/, "")).join("\n")),
    culpritButtons(finding, timeline));
}

// A message is in the matrix once, though both its ends count it.
function bytesTransferred({matrix, sites}) {
  return sum(matrix.bytes) + sum(sites, site => site.activity === "collective" ? site.totals.bytes : 0);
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

  document.body.classList.toggle("modelled", job.machine !== null);
  byId("machine").hidden = job.machine === null;
  byId("machine").textContent = `All times are modelled: they are predicted for the machine "${job.machine}".`;

  const lifetimes = sum(tracks, track => track.end - track.start);
  byId("figures").append(...definitions([
    [job.machine === null ? "Run time" : "Modelled time", formatTime(job.duration_ns)],
    ["Calls", formatCount(job.totals.calls)],
    ["Transferred", formatBytes(bytesTransferred(report))],
    ["Computing", formatShare(sum(tracks, track => track.computing), lifetimes)],
    ["In calls", formatShare(job.totals.time_ns - job.totals.wait_ns, lifetimes)],
    ["Waiting", formatShare(job.totals.wait_ns, lifetimes)],
    job.pes > 1 && ["Slowest", nameSlowest(report)],
  ]));
}

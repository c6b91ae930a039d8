// The timeline's state, and what the mouse and the keys do to it.

const BRIEF_JOB = 50e6, SCREEN_MARGIN = 8;

class Timeline {
  constructor(report) {
    this.report = report;
    this.view = new View(report);
    this.canvas = byId("lanes-canvas");
    this.scroller = byId("lanes");
    this.painter = new Painter(this.canvas, this.view);
    this.selected = null;
    this.showWhatHappened();
    this.explainLimits();
    this.listenToControls();
    this.listenToPointer();
    this.canvas.addEventListener("keydown", event => this.onKey(event));
    new ResizeObserver(() => this.drawSoon()).observe(this.scroller);
    onThemeChange(() => this.draw());
    this.draw();
  }

  // A brief job is nearly all start-up, and one that hung nearly all waiting. What the program did
  // would be a sliver, so the first view leaves those out.
  showWhatHappened() {
    const {lanes} = this.report, {duration} = this.view;
    const lastCalls = lanes.map(track => track.calls.at(-1)).filter(Boolean);
    const lastChange = greatest(lastCalls, call => call.isUnfinished ? call.start : call.end);
    const hasHung = lastCalls.some(call => call.isUnfinished);
    const end = hasHung ? lastChange : duration;
    const firstTransfer = lanes.reduce(
      (earliest, track) => Math.min(earliest, track.calls.find(isTransfer)?.start ?? end), end);
    const start = end < BRIEF_JOB && firstTransfer < end ? firstTransfer : 0;
    this.view.show(Math.max(0, start - 0.05 * (end - start)),
                   Math.min(duration, end + 0.5 * (end - start)));
  }

  explainLimits() {
    const {job, eventsPerPe, findings} = this.report;
    byId("fit-label").hidden = !this.view.needsScrolling;
    byId("finding-legend").hidden = !findings.some(finding => finding.calls.length);
    byId("left-out").hidden = !job.calls_left_out;
    byId("left-out").textContent = job.calls_left_out ?
      `The timeline left out ${formatCount(job.calls_left_out)} of ${formatCount(job.totals.calls)} ` +
      `calls, in the grey stretches. It keeps ${formatCount(eventsPerPe)} events for each PE, the first and the ` +
      "last. Every total on this page counts all the calls." : "";
  }

  draw() {
    const {view, scroller} = this;
    scroller.style.height = `${view.height + 2}px`;
    byId("lanes-extent").style.height = `${view.extent}px`;
    view.width = scroller.clientWidth;
    view.scroll = scroller.scrollTop;
    const arrows = byId("show-arrows").checked ? this.report.arrows : [];
    const path = byId("show-path").checked ? this.report.path.stretches : [];
    const {inView, drawn} = this.painter.paint({arrows, path, selected: this.selected});
    const moment = time => formatMoment(time, view.span / 100, view.end);
    byId("in-view").textContent =
      `Showing ${moment(view.start)} to ${moment(view.end)} of ${formatTime(view.duration)}.` +
      (view.laneStep > 1 ? ` One lane in ${view.laneStep} is drawn; clear "Fit all PEs" for all.` : "") +
      (drawn < inView ? ` Only ${drawn} of the ${formatCount(inView)} arrows here are drawn; zoom in for all.`
        : inView ? " Arrows point the way that the data went." : "");
  }

  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  select(call) {
    const {view, scroller} = this;
    this.selected = call;
    showDetails(call, this);
    if (call.end < view.start || call.start > view.end) {
      view.pan(call.start - view.start - view.span / 2);
    }
    const y = view.middleOf(call.track);
    if (y < AXIS_HEIGHT || y > view.height) scroller.scrollTop += y - view.height / 2;
    this.draw();
    this.bringDetailsIntoView();
  }

  // As much of them as fits below the lanes.
  bringDetailsIntoView() {
    const hidden = byId("details").getBoundingClientRect().bottom - innerHeight + SCREEN_MARGIN;
    const room = this.scroller.getBoundingClientRect().top - SCREEN_MARGIN;
    scrollBy(0, Math.min(Math.max(hidden, 0), room));
  }

  // Brings a call before the reader's eyes, with some of what surrounds it.
  reveal(call) {
    const margin = Math.max(4 * (call.end - call.start), 5000);
    if (!call.isUnfinished && !call.isMark) this.view.show(call.start - margin, call.end + margin);
    byId("timeline").scrollIntoView();
    this.select(call);
    this.canvas.focus({preventScroll: true});
  }

  revealSite(site) {
    const [longest] = leaders(site.calls, call => call.end - call.start);
    if (longest) this.reveal(longest);
    else this.revealMissing(site, describeLeftOut(site));
  }

  revealCulprit({calls, site, pe, precision}) {
    if (calls.length) this.reveal(calls[0]);
    else if (precision === "left out" || site.totals.calls > site.calls.length) {
      this.revealMissing(site, element("p.notice", `The timeline left out this call of PE ${pe}.`));
    } else this.revealMissing(site, element("p.notice", "This is no call, so it is not on the timeline."));
  }

  revealMissing(site, notice) {
    this.selected = null;
    showMissing(site, notice);
    this.view.show(0, this.view.duration);
    this.draw();
    byId("timeline").scrollIntoView();
    this.bringDetailsIntoView();
  }

  zoom(factor) {
    const {view, selected} = this;
    const isInView = selected && selected.start >= view.start && selected.start <= view.end;
    view.zoom(factor, isInView ? selected.start : undefined);
    this.draw();
  }

  listenToControls() {
    byId("zoom-in").addEventListener("click", () => this.zoom(2));
    byId("zoom-out").addEventListener("click", () => this.zoom(0.5));
    byId("zoom-all").addEventListener("click", () => {
      this.view.show(0, this.view.duration);
      this.draw();
    });
    for (const id of ["show-arrows", "show-path"]) byId(id).addEventListener("change", () => this.draw());
    byId("fit-lanes").addEventListener("change", event => {
      this.view.fitLanes(event.target.checked);
      this.draw();
    });
    this.scroller.addEventListener("scroll", () => this.drawSoon());
  }

  pointOf(event) {
    const {left, top} = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  listenToPointer() {
    const {canvas, view} = this;
    let last = null, distance = 0;
    canvas.addEventListener("pointerdown", event => {
      [last, distance] = [event, 0];
    });
    addEventListener("pointermove", event => {
      if (!event.buttons) last = null;
      if (!last) return;
      const right = event.clientX - last.clientX, down = event.clientY - last.clientY;
      distance += Math.hypot(right, down);
      last = event;
      view.pan(-right * view.timePerPixel);
      this.scroller.scrollTop -= down;
      this.drawSoon();
    });
    canvas.addEventListener("mousemove", event => {
      const call = view.callAt(...this.pointOf(event));
      canvas.title = call ? `${call.track.name}: ${call.site.routine} at ${call.site.line}` : "";
    });
    canvas.addEventListener("click", event => {
      const call = view.callAt(...this.pointOf(event));
      if (call && distance < 5) this.select(call);
    });
    canvas.addEventListener("wheel", event => this.onWheel(event), {passive: false});
  }

  // Over the names, or with nothing left to zoom out, the wheel scrolls as usual.
  onWheel(event) {
    const {view} = this;
    const [x] = this.pointOf(event);
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (x < view.left || (!isSideways && event.deltaY > 0 && view.span >= view.duration)) return;
    event.preventDefault();
    if (isSideways) view.pan(event.deltaX * pixels * view.timePerPixel);
    else view.zoom(Math.exp(-event.deltaY * pixels / 300), view.timeAt(x));
    this.drawSoon();
  }

  // The call so many steps along the selected one's lane, or so many lanes below it.
  step(along, across) {
    const {selected, view} = this;
    if (!selected) {
      const [first] = view.visibleLanes().flatMap(track => view.visibleCalls(track).slice(0, 1));
      return first;
    }
    if (along) return selected.track.calls[selected.track.calls.indexOf(selected) + along];
    let row = selected.track.row + across;
    while (view.lanes[row]?.calls.length === 0) row += across;
    const calls = view.lanes[row]?.calls ?? [];
    return calls[indexOfCallAt(calls, selected.start)] ?? calls.at(-1);
  }

  onKey(event) {
    const factor = {"+": 2, "=": 2, "-": 0.5}[event.key];
    const move = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(factor || move)) return;
    event.preventDefault();
    const call = move && this.step(...move);
    if (factor) this.zoom(factor);
    else if (call) this.select(call);
  }
}

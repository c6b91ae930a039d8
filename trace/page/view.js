// The part of the job that the timeline shows, and where that falls on the canvas, in CSS pixels.

const AXIS_HEIGHT = 26, RIGHT_MARGIN = 12;
const TALLEST_LANE = 36, READABLE_LANE = 20, THINNEST_LANE = 2, TALLEST_LANES = 520;
// The rest of the window is for the details.
const SHARE_OF_WINDOW = 0.45;
const SHORTEST_SPAN = 100;

class View {
  constructor(report) {
    this.lanes = report.lanes;
    this.duration = Math.max(report.job.duration_ns, SHORTEST_SPAN);
    this.left = 22 + 7 * greatest(this.lanes, track => track.name.length);
    this.room = Math.min(TALLEST_LANES, Math.max(4 * TALLEST_LANE, Math.floor(SHARE_OF_WINDOW * innerHeight)));
    this.width = 0;
    this.scroll = 0;
    this.fitLanes(true);
    this.show(0, this.duration);
  }

  get needsScrolling() {
    return this.lanes.length * READABLE_LANE > this.room;
  }

  fitLanes(fitsAll) {
    const fitted = Math.min(TALLEST_LANE, this.room / this.lanes.length);
    this.laneHeight = fitsAll ? fitted : Math.max(fitted, READABLE_LANE);
    // Thinner lanes would blur into one another, so one in every few stands for them.
    this.laneStep = Math.ceil(THINNEST_LANE / this.laneHeight);
    this.extent = AXIS_HEIGHT + Math.ceil(this.laneHeight * this.lanes.length) + 4;
    this.height = Math.min(this.extent, AXIS_HEIGHT + this.room + 4);
  }

  get right() {
    return this.width - RIGHT_MARGIN;
  }

  get span() {
    return this.end - this.start;
  }

  get timePerPixel() {
    return this.span / Math.max(1, this.right - this.left);
  }

  show(start, end) {
    const span = Math.min(Math.max(end - start, SHORTEST_SPAN), this.duration);
    this.start = Math.min(Math.max(start, 0), this.duration - span);
    this.end = this.start + span;
  }

  // The time `fixed` stays where it is.
  zoom(factor, fixed = this.start + this.span / 2) {
    const limited = Math.min(factor, this.span / SHORTEST_SPAN);
    this.show(fixed - (fixed - this.start) / limited, fixed + (this.end - fixed) / limited);
  }

  pan(time) {
    this.show(this.start + time, this.end + time);
  }

  // Held near the canvas: far coordinates are slow to draw, and lose precision.
  xOf(time) {
    return Math.min(Math.max(this.exactXOf(time), this.left - 8), this.right + 8);
  }

  exactXOf(time) {
    return this.left + (time - this.start) / this.timePerPixel;
  }

  timeAt(x) {
    return this.start + (x - this.left) * this.timePerPixel;
  }

  middleOf(track) {
    return AXIS_HEIGHT + (track.row + 0.5) * this.laneHeight - this.scroll;
  }

  rowAt(y) {
    return Math.floor((y - AXIS_HEIGHT + this.scroll) / this.laneHeight);
  }

  visibleLanes() {
    return this.lanes.slice(this.rowAt(AXIS_HEIGHT), this.rowAt(this.height) + 1);
  }

  visibleCalls({calls}) {
    const first = indexOfCallAt(calls, this.start);
    let end = indexOfCallAt(calls, this.end);
    while (calls[end]?.start <= this.end) end++;
    return calls.slice(first, end);
  }

  // The call under a point or within a few pixels of it, or null.
  callAt(x, y) {
    const row = this.rowAt(y);
    const calls = y >= AXIS_HEIGHT && this.lanes[row - row % this.laneStep]?.calls;
    if (!calls) return null;
    const time = this.timeAt(x), index = indexOfCallAt(calls, time);
    const distance = call => Math.max(call.start - time, time - call.end, 0) / this.timePerPixel;
    const near = [calls[index], calls[index - 1]].filter(call => call && distance(call) <= 6);
    return near.sort((one, other) => distance(one) - distance(other))[0] ?? null;
  }
}

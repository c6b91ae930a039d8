// Draws the timeline.

const MOST_ARROWS = 200;
// Calls narrower than this are gathered into columns of this width.
const COLUMN_WIDTH = 2;

class Painter {
  constructor(canvas, view) {
    this.canvas = canvas;
    this.view = view;
    this.pen = canvas.getContext("2d");
  }

  // Returns how many arrows lie in the view, and how many of them were drawn.
  paint({arrows, path, selected}) {
    const {pen, view} = this;
    this.prepare();
    this.drawAxis();
    this.drawNames();
    pen.beginPath();
    pen.rect(view.left - 6, AXIS_HEIGHT, view.right - view.left + 12, view.height);
    pen.clip();

    const marked = [];
    for (const track of view.visibleLanes()) {
      const calls = view.visibleCalls(track);
      if (track.row % view.laneStep === 0) this.drawLane(track, calls);
      marked.push(calls.filter(call => call.finding));
    }
    const counts = this.drawArrows(arrows, selected);
    this.drawPath(path);
    marked.forEach(calls => this.drawMarks(calls));
    if (selected) this.markLine(selected.site);
    if (selected) this.outline(selected, this.color.ink);
    return counts;
  }

  prepare() {
    const {canvas, pen, view} = this;
    canvas.width = Math.round(view.width * devicePixelRatio);
    canvas.height = Math.round(view.height * devicePixelRatio);
    canvas.style.width = `${view.width}px`;
    canvas.style.height = `${view.height}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const names = ["page", "panel", "rule", "ink", "faint", "computing", "transfer", "other",
                   "waiting", "waiting-ground", "error", "critical"];
    this.color = Object.fromEntries(names.map(name => [name, themeColor(name)]));
    this.hatch = this.makeHatch();
    const room = view.laneHeight * view.laneStep;
    this.barHeight = room > 12 ? Math.round(room * 0.6) : room;
  }

  makeHatch() {
    const tile = Object.assign(document.createElement("canvas"), {width: 6, height: 6});
    const pen = tile.getContext("2d");
    pen.fillStyle = this.color["waiting-ground"];
    pen.fillRect(0, 0, 6, 6);
    pen.fillStyle = this.color.waiting;
    for (let x = 0; x < 6; x++) pen.fillRect(x, 5 - x, 1, 1);
    return this.pen.createPattern(tile, "repeat");
  }

  fill(style, x, middle, width, height) {
    const top = Math.round(middle - height / 2);
    this.pen.fillStyle = style;
    this.pen.fillRect(x, top, width, Math.max(1, Math.round(middle + height / 2) - top));
  }

  write(text, color, x, y, align = "left") {
    Object.assign(this.pen, {fillStyle: color, textAlign: align});
    this.pen.fillText(text, x, y);
  }

  drawAxis() {
    const {view} = this;
    const least = 110 * view.timePerPixel, power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find(multiple => multiple * power >= least);
    for (let tick = Math.ceil(view.start / step); tick * step <= view.end; tick++) {
      const x = Math.round(view.xOf(tick * step)), label = formatMoment(tick * step, step, view.end);
      this.fill(this.color.rule, x, view.height / 2, 1, view.height - 12);
      if (x + this.pen.measureText(label).width < view.right) {
        this.write(label, this.color.faint, x + 5, AXIS_HEIGHT / 2);
      }
    }
  }

  drawNames() {
    const {view} = this;
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(16 / view.laneHeight)));
    for (const track of view.visibleLanes()) {
      const y = view.middleOf(track);
      if (track.row % every === 0 && y >= AXIS_HEIGHT) this.write(track.name, this.color.ink, 10, y);
    }
  }

  drawLane(track, calls) {
    const {view} = this;
    const y = view.middleOf(track), x = view.xOf(track.start);
    this.fill(this.color.computing, x, y, view.xOf(track.end) - x, this.barHeight * 0.3);
    if (track.leftOut) this.drawGap(track, y);

    const columns = new Map();
    for (const call of calls) {
      if (call.end - call.start >= COLUMN_WIDTH * view.timePerPixel) this.drawCall(call, y);
      else this.gather(call, columns);
    }
    columns.forEach((column, place) => this.drawColumn(column, place * COLUMN_WIDTH, y));
  }

  drawGap(track, y) {
    const {view} = this;
    const left = view.xOf(track.gapStart), right = view.xOf(track.gapEnd);
    this.fill(this.color.rule, left, y, right - left, this.barHeight + 1);
    this.label(`${counted(track.leftOut, "call")} left out`, left, right, y, "ink", "rule");
  }

  drawCall(call, y) {
    const {pen, view, barHeight} = this;
    const left = view.xOf(call.start), right = view.xOf(call.end);
    const isSolid = isTransfer(call), isTall = barHeight > 6;
    const ground = isSolid ? "transfer" : isTall ? "page" : "other";
    const waitLeft = view.xOf(call.waitStart), waitRight = view.xOf(call.waitStart + call.waited);
    this.fill(this.color[ground], left, y, waitLeft - left, barHeight);
    this.fill(this.hatch, waitLeft, y, waitRight - waitLeft, barHeight);
    this.fill(this.color[ground], waitRight, y, right - waitRight, barHeight);
    if (isTall) {
      pen.strokeStyle = this.color[isSolid ? "transfer" : "other"];
      pen.strokeRect(left + 0.5, y - barHeight / 2 + 0.5, right - left - 1, barHeight - 1);
    }
    const name = call.isUnfinished ? `${call.site.routine} (never returned)` : call.site.routine;
    if (call.waited) this.label(name, left, right, y, "ink", "waiting-ground");
    else this.label(name, left, right, y, isSolid ? "page" : "ink", ground);
  }

  // In the middle of a bar, if it fits.
  label(text, left, right, y, ink, ground) {
    if (this.barHeight < 12 || right - left < 40) return;
    const width = this.pen.measureText(text).width + 8, middle = (left + right) / 2;
    if (width + 8 > right - left) return;
    this.fill(this.color[ground], middle - width / 2, y, width, Math.min(14, this.barHeight - 2));
    this.write(text, this.color[ink], middle, y, "center");
  }

  gather(call, columns) {
    const place = Math.floor(this.view.xOf(call.start) / COLUMN_WIDTH);
    if (!columns.has(place)) columns.set(place, {calls: 0, transfer: 0, other: 0, waiting: 0});
    const column = columns.get(place);
    column.calls++;
    column.waiting += call.waited;
    column[isTransfer(call) ? "transfer" : "other"] += call.end - call.start - call.waited;
  }

  // A lone call stands at full height, so that it can be found. Where calls crowd, the height is
  // the share of the time that they take.
  drawColumn(column, x, y) {
    const busy = column.transfer + column.other + column.waiting;
    const share = column.calls > 2 ? busy / (COLUMN_WIDTH * this.view.timePerPixel) : 1;
    const height = this.barHeight * Math.min(1, 0.4 + 0.6 * share);
    const style = column.waiting > busy / 2 ? this.hatch
      : this.color[column.transfer >= column.other ? "transfer" : "other"];
    this.fill(style, x, y, COLUMN_WIDTH, height);
  }

  line(color, from, to) {
    const {pen} = this;
    pen.strokeStyle = color;
    pen.beginPath();
    pen.moveTo(...from);
    pen.lineTo(...to);
    pen.stroke();
  }

  triangle(color, x, y, angle, size) {
    const {pen} = this;
    pen.fillStyle = color;
    pen.beginPath();
    pen.moveTo(x, y);
    for (const side of [angle - 0.45, angle + 0.45]) {
      pen.lineTo(x - size * Math.cos(side), y - size * Math.sin(side));
    }
    pen.fill();
  }

  drawArrow(arrow, size) {
    const {view} = this;
    const from = [view.exactXOf(arrow.start), view.middleOf(arrow.from)];
    const to = [view.exactXOf(arrow.end), view.middleOf(arrow.to)];
    const edge = Math.sign(to[1] - from[1]) * this.barHeight * 0.2;
    from[1] += edge;
    to[1] -= edge;
    this.line(this.color.ink, from, to);
    this.triangle(this.color.ink, ...to, Math.atan2(to[1] - from[1], to[0] - from[0]), size);
  }

  drawArrows(arrows, selected) {
    const {pen, view} = this;
    const inView = arrows.filter(arrow => arrow.end >= view.start && arrow.start <= view.end);
    const every = Math.ceil(inView.length / MOST_ARROWS);
    const drawn = inView.filter((_, index) => index % every === 0);
    pen.globalAlpha = every > 1 ? 0.3 : 0.6;
    for (const arrow of drawn) this.drawArrow(arrow, 7);
    Object.assign(pen, {globalAlpha: 1, lineWidth: 2});
    for (const arrow of inView) if (selected && arrow.calls.includes(selected)) this.drawArrow(arrow, 10);
    return {inView: inView.length, drawn: drawn.length};
  }

  // A path that changes lanes at every pixel would hide them, so it is then faint.
  drawPath(stretches) {
    const {pen, view} = this;
    let turns = 0;
    pen.beginPath();
    stretches.forEach(({track, start, end}, index) => {
      const cause = stretches[index + 1] ?? {track, end: start};
      if (end < view.start || cause.end > view.end) return;
      turns++;
      pen.moveTo(view.exactXOf(cause.end), view.middleOf(cause.track));
      pen.lineTo(view.exactXOf(start), view.middleOf(track));
      pen.moveTo(view.xOf(start), view.middleOf(track));
      pen.lineTo(view.xOf(end), view.middleOf(track));
    });
    const isCrowded = turns > MOST_ARROWS;
    Object.assign(pen, {strokeStyle: this.color.critical, lineWidth: isCrowded ? 1 : 2.5,
                        globalAlpha: isCrowded ? 0.25 : 0.8});
    pen.stroke();
    pen.globalAlpha = 1;
  }

  outline(call, color) {
    const {pen, view} = this;
    const left = view.xOf(call.start), right = view.xOf(call.end);
    Object.assign(pen, {strokeStyle: color, lineWidth: Math.min(2, this.barHeight)});
    pen.strokeRect(left - 1, view.middleOf(call.track) - this.barHeight / 2 - 1, right - left + 2,
                   this.barHeight + 2);
  }

  // A stroke under each call from the selected one's line.
  markLine({calls}) {
    const {view} = this;
    for (const call of calls) {
      if (call.end < view.start || call.start > view.end || call.track.row % view.laneStep) continue;
      const left = view.xOf(call.start);
      this.fill(this.color.ink, left, view.middleOf(call.track) + this.barHeight / 2 + 2,
                Math.max(2, view.xOf(call.end) - left), Math.min(2, this.barHeight / 4));
    }
  }

  drawMarks(calls) {
    let lastX = -Infinity;
    for (const call of calls) {
      const x = Math.max(this.view.xOf(call.start), this.view.left);
      if (x - lastX < 4 && !call.isUnfinished) continue;
      lastX = x;
      this.outline(call, this.color.error);
      const tip = this.view.middleOf(call.track) - this.barHeight / 2 + 3;
      this.triangle(this.color.error, x, tip, Math.PI / 2, 12);
    }
  }
}

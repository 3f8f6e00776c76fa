// Draws one page of EEG. Negative is up.

import { byId, COLOURS, clamp, clock, colourOf, duration, elapsed, element, GUTTER, Pen, ticks } from "./common.js";

export const PX_PER_MM = 96 / 25.4;
const TOP = 20;
const BOTTOM = 20;
const CALIBRATION = 20; // kept clear under the last trace
const CHAIN_GAP = 0.45; // in rows

/** Each row's baseline, and the pixels that a row takes. */
export function layout(rows, height) {
  let place = 1;
  const places = rows.map((row, index) => {
    if (index) place += row.side !== "input" && row.chain === rows[index - 1].chain ? 1 : 1 + CHAIN_GAP;
    return place;
  });
  const pitch = (height - TOP - BOTTOM - CALIBRATION) / (place + 1);
  return { pitch, baselines: places.map((one) => Math.round(TOP + one * pitch) + 0.5) };
}

/** `page` is as it was fetched. `marks` are the events, the selection, the time read and the channels to highlight. */
export function drawPage(recording, page, sensitivity, marks) {
  const pen = new Pen(byId("traces"));
  const x = (seconds) => GUTTER + ((seconds - page.start_s) / page.length_s) * (pen.width - GUTTER);
  const { pitch, baselines } = layout(page.rows, pen.height);
  const drivers = highlighted(page.rows, marks.channels);
  const scales = page.rows.map((row, index) => scaleOf(row, valuesOf(page, index), sensitivity, pitch));
  const sheet = { pen, x, page, recording, depth: pen.height - TOP - BOTTOM };
  const onPage = marks.events.filter((event) => x(event.end_s) > GUTTER && x(event.start_s) < pen.width);
  pen.box("#f3f5f7", 0, 0, GUTTER, pen.height);
  drawAxes(sheet);
  pen.within(GUTTER, TOP, pen.width, sheet.depth, () => {
    for (const event of onPage) {
      pen.box(colourOf(event), x(event.start_s), TOP, x(event.end_s) - x(event.start_s), sheet.depth, 0.03);
    }
    for (const row of drivers) pen.box("#ffd21f", GUTTER, baselines[row] - pitch / 2, pen.width, pitch, 0.12);
    drawGaps(sheet);
    page.rows.forEach((row, index) => {
      drawTrace(pen, valuesOf(page, index), baselines[index], scales[index], COLOURS[row.side]);
    });
    drawNotes(sheet);
    for (const event of onPage) drawEvent(sheet, event, event.id === marks.selected);
    for (const [start, end] of marks.read)
      pen.box(COLOURS.accept, x(start), pen.height - BOTTOM - 3, x(end) - x(start), 3);
    if (marks.range) {
      const [start, end] = marks.range;
      pen.box("#2a6fdb", x(start), TOP, x(end) - x(start), sheet.depth, 0.14);
      pen.flag("#2a6fdb", `${duration(end - start)} · M marks a seizure`, Math.max(GUTTER, x(start)), TOP + 20);
    }
    drawCalibration(sheet, sensitivity);
  });
  const every = Math.ceil(9 / pitch); // where labels would overlap, only some are shown
  const labels = page.rows.map((row, index) => {
    const label = element("li", { className: row.side, title: row.name, hidden: index % every > 0 }, row.name);
    label.classList.toggle("driver", drivers.includes(index));
    Object.assign(label.style, { top: `${baselines[index]}px`, fontSize: `${clamp(pitch - 1, 9, 12)}px` });
    if (scales[index].words && pitch >= 17) label.append(element("small", {}, scales[index].words));
    return label;
  });
  byId("labels").replaceChildren(...labels);
}

export const valuesOf = (page, row) => page.values.subarray(2 * page.columns * row, 2 * page.columns * (row + 1));

/** The rows of these very channels or, in another montage, those that share an electrode with them. */
function highlighted(rows, channels) {
  const exact = channels.filter((name) => rows.some((row) => row.name === name));
  const electrodes = channels.filter((name) => !exact.includes(name)).flatMap((name) => name.split("-"));
  const drives = (name) => exact.includes(name) || name.split("-").some((end) => electrodes.includes(end));
  return rows.flatMap((row, index) => (drives(row.name) ? [index] : []));
}

/** Pixels downward for each unit, and the value on the baseline. Another input is fitted to its row. */
function scaleOf(row, values, sensitivity, pitch) {
  if (row.side !== "input") return { gain: PX_PER_MM / sensitivity, centre: 0 };
  const known = values.filter(Number.isFinite);
  const [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 0];
  const span = Math.max(6 * row.size, high - low) || 1;
  const gain = (1.3 * Math.min(pitch, 60)) / span;
  const short = (value) => Number(value.toPrecision(3));
  if (row.unit === "µV") return { gain, centre: (low + high) / 2, words: `${short(PX_PER_MM / gain)} µV/mm` };
  return { gain: -gain, centre: (low + high) / 2, words: `${short(low)} to ${short(high)} ${row.unit}` };
}

/** Through each column's lowest and highest value, the nearer one first. */
function drawTrace({ context, width }, values, baseline, { gain, centre }, colour) {
  const step = (2 * (width - GUTTER)) / values.length;
  let last = Number.NaN;
  context.beginPath();
  for (let index = 0; index < values.length; index += 2) {
    const x = GUTTER + (step * index) / 2;
    let from = clamp(baseline + (values[index] - centre) * gain, -1e4, 1e4);
    let to = clamp(baseline + (values[index + 1] - centre) * gain, -1e4, 1e4);
    if (Math.abs(to - last) < Math.abs(from - last)) [from, to] = [to, from];
    if (Number.isNaN(last)) context.moveTo(x, from);
    else if (from !== last) context.lineTo(x, from);
    context.lineTo(x + step, to); // a canvas passes over NaN
    last = to;
  }
  Object.assign(context, { strokeStyle: colour, lineJoin: "bevel" });
  context.stroke();
}

function drawAxes({ pen, x, page, recording, depth }) {
  const end = page.start_s + page.length_s;
  const secondsPerPx = page.length_s / (pen.width - GUTTER);
  const seconds = ticks(recording, page.start_s, end + 1, 12 * secondsPerPx);
  for (const at of seconds) {
    for (const fifth of page.length_s <= 10 ? [-4, -3, -2, -1] : []) {
      if (at + fifth / 5 > page.start_s) pen.box("#f1f0e6", Math.round(x(at + fifth / 5)), TOP, 1, depth);
    }
    pen.box("#c9cdc4", Math.round(x(at)), TOP, 1, depth);
  }
  pen.box("#f3f5f7", 0, 0, pen.width, TOP);
  pen.box("#f3f5f7", 0, TOP + depth, pen.width, BOTTOM);
  for (const y of [TOP - 1, TOP + depth]) pen.box("#b4bdc7", GUTTER, y, pen.width, 1);
  pen.box("#b4bdc7", GUTTER - 1, TOP, 1, depth);
  for (const at of ticks(recording, page.start_s, end, 70 * secondsPerPx)) {
    if (recording.clock_s !== null) pen.text(COLOURS[""], clock(recording, at), x(at) + 2, TOP / 2);
    pen.text(COLOURS.quiet, elapsed(at), x(at) + 2, pen.height - BOTTOM / 2 + 1);
  }
  pen.text(COLOURS.quiet, recording.clock_s === null ? "No clock" : "Clock", GUTTER - 6, TOP / 2, "right");
  pen.text(COLOURS.quiet, "Elapsed", GUTTER - 6, pen.height - BOTTOM / 2 + 1, "right");
}

function drawGaps({ pen, x, recording, depth }) {
  recording.segments.forEach(([, start], index) => {
    const end = recording.segments[index + 1]?.[0];
    const [left, right] = [Math.max(GUTTER - 2, x(start)), Math.min(pen.width, x(end ?? Infinity))];
    if (right < left) return;
    pen.box("#dde1e6", left, TOP, Math.max(right - left, 2), depth);
    const words = end === undefined ? "End of the recording" : `Not recorded: ${duration(end - start)}`;
    if (right - left > 120) pen.text(COLOURS.quiet, words, (left + right) / 2, TOP + depth / 2, "center");
  });
}

function drawNotes({ pen, x, recording, depth }) {
  const ends = [0, 0, 0, 0]; // of the last flag in each lane
  for (const note of recording.notes) {
    const [left, right] = [x(note.onset_s), x(note.onset_s + note.duration_s)];
    if (right < GUTTER || left > pen.width) continue;
    const lane = ends.findIndex((end) => end <= Math.max(left, GUTTER));
    pen.dashes(COLOURS.note, Math.round(left) + 0.5, TOP, Math.round(left) + 0.5, TOP + depth);
    if (lane < 0) continue;
    const [from, y] = [Math.max(left, GUTTER), TOP + depth - 21 - 17 * lane];
    pen.box(COLOURS.note, from, y + 13, Math.min(right, pen.width) - from, 2);
    ends[lane] = from + pen.flag(COLOURS.note, note.text.slice(0, 80), from, y);
  }
}

function drawEvent({ pen, x, depth }, event, selected) {
  const [left, right, colour] = [x(event.start_s), x(event.end_s), colourOf(event)];
  pen.box(colour, left, TOP, right - left, selected ? 4 : 2);
  for (const edge of [left, right]) {
    pen.box(colour, Math.round(edge) - 1, TOP, selected ? 2 : 1, depth);
    if (selected) pen.box(colour, Math.round(edge) - 4, TOP + depth / 2 - 14, 8, 28);
  }
  pen.flag(colour, `${event.kind} · ${event.state}`, Math.max(left, GUTTER), TOP);
}

function drawCalibration({ pen, page }, sensitivity) {
  const sizes = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000];
  const microvolts = sizes.find((size) => (size / sensitivity) * PX_PER_MM >= 25);
  const seconds = page.length_s < 5 ? 0.2 : page.length_s > 60 ? 10 : 1;
  const [height, width] = [(microvolts / sensitivity) * PX_PER_MM, (seconds / page.length_s) * (pen.width - GUTTER)];
  const [right, bottom] = [pen.width - 66, pen.height - BOTTOM - 8];
  pen.box("#000", right, bottom - height, 2, height);
  pen.box("#000", right - width, bottom, width + 2, 2);
  pen.text("#000", `−${microvolts} µV`, right + 6, bottom - 3);
  pen.text("#000", `${seconds} s`, right - width - 4, bottom - 1, "right");
}

// The viewer's state, and what the keys and the pointer do to it.

import { askJson, byId, clamp, clock, dateAt, duration, element, GUTTER, parseTime, showError } from "./common.js";
import { fetchPage, makeControls } from "./controls.js";
import { Overview } from "./overview.js";
import { Review } from "./review.js";
import { drawPage, layout, PX_PER_MM, valuesOf } from "./traces.js";

const MOST_LISTED_NOTES = 2000;
const SHORTEST_S = 0.1;
const GRIP_PX = 7;

addEventListener("unhandledrejection", (event) => showError(event.reason));

const recording = await askJson("recording");
recording.end_s = recording.segments.at(-1)[1];
const controls = makeControls(recording);
const overview = new Overview(recording, (seconds) => goTo(seconds - controls.length.value / 2));
const review = new Review(recording, draw, open);
const canvas = byId("traces");
const wanted = { start_s: Math.floor(recording.segments[0][0]), first: 0, changes: 0 };
let page = null; // the one on the screen
let loading = false;
let range = null; // dragged over the trace
let drag = null;

/** Fetch and draw what is wanted. While a key is held, pages that were passed over are never fetched. */
async function load() {
  wanted.changes += 1;
  if (loading) return;
  loading = true;
  try {
    for (let drawn = 0; drawn !== wanted.changes; ) {
      drawn = wanted.changes;
      const traces = recording.montages[controls.montage.value].length;
      wanted.first = clamp(wanted.first, 0, Math.max(0, traces - controls.count.value));
      const opening = !page;
      page = await fetchPage(recording, controls, wanted.start_s, wanted.first);
      if (opening) fitSensitivity();
      selectOnPage();
      draw();
    }
  } finally {
    loading = false;
  }
  fetchPage(recording, controls, turned(1), wanted.first).catch(() => {});
}

function draw() {
  if (!page) return;
  const events = review.events.map((event) => (event.id === drag?.id ? { ...event, ...drag.ends } : event));
  const { selected, channels, saved } = review;
  drawPage(recording, page, controls.sensitivity.value, { events, selected, channels, read: saved.read, range });
  overview.draw({ events, read: saved.read, start_s: page.start_s, length_s: page.length_s });
  const traces = recording.montages[page.montage].length;
  byId("about").textContent = [
    recording.clock_s !== null && dateAt(recording, page.start_s).slice(0, 10),
    duration(recording.end_s),
    `${Number(recording.sfreq.toFixed(2))} Hz`,
    traces > page.count && `traces ${page.first + 1} to ${page.first + page.count} of ${traces}`,
  ]
    .filter(Boolean)
    .join(" · ");
  Object.assign(canvas.dataset, { start: page.start_s, length: page.length_s, montage: page.montage });
}

/** Open at 7 µV/mm, or as much coarser as keeps the usual trace within its row. */
function fitSensitivity() {
  const sizes = page.rows.flatMap((row, index) => {
    const values = valuesOf(page, index).filter(Number.isFinite).sort();
    const at = (share) => values[Math.floor(share * values.length)];
    return row.side === "input" || !values.length ? [] : [at(0.95) - at(0.05)];
  });
  const usual = Float32Array.from(sizes).sort()[sizes.length >> 1] ?? 0;
  const least = (usual * PX_PER_MM) / layout(page.rows, canvas.clientHeight).pitch;
  controls.sensitivity.value = controls.sensitivity.values.find((uv) => uv >= clamp(least, 7, 1000));
}

const lastStart = () => Math.max(0, Math.ceil(recording.end_s - controls.length.value));
const pageSpan = () => ({ start_s: page.start_s, end_s: Math.min(page.start_s + page.length_s, recording.end_s) });

function goTo(seconds) {
  wanted.start_s = clamp(Math.round(seconds), 0, Math.max(lastStart(), wanted.start_s));
  load();
}

/** Where the page before or after begins. One that would hold nothing but a gap is passed over. */
function turned(by) {
  const length = controls.length.value;
  const start = wanted.start_s + by * length;
  if (by > 0) {
    const next = recording.segments.find(([, end]) => end > start);
    if (!next) return wanted.start_s;
    return next[0] >= start + length ? Math.floor(next[0]) : start;
  }
  const before = recording.segments.findLast(([first]) => first < start + length);
  return Math.max(0, before && before[1] <= start ? Math.ceil(before[1]) - length : start);
}

function turn(by) {
  wanted.start_s = turned(by);
  load();
}

function open(event) {
  review.select(event.id);
  goTo(event.start_s - controls.length.value / 5);
}

/** A verdict can only be given on what is on the screen. */
function selectOnPage() {
  if (page.start_s !== wanted.start_s) return;
  const { start_s, end_s } = pageSpan();
  const visible = review.events.filter((event) => event.end_s > start_s && event.start_s < end_s);
  if (!visible.some(({ id }) => id === review.selected)) review.select(visible[0]?.id ?? null);
}

let lastOpened = null;
function openNext(by) {
  const { events } = review;
  const place = events.findIndex(({ id }) => id === lastOpened);
  const next = place < 0 ? events[0] : events[place + by];
  if (!next) return say("No further event. The slider shows more candidates.");
  lastOpened = next.id;
  open(next);
}

function openNote(by) {
  const lead = controls.length.value / 5;
  const place = (note) => clamp(Math.round(note.onset_s - lead), 0, lastStart());
  const note = recording.notes[by > 0 ? "find" : "findLast"]((one) => by * (place(one) - wanted.start_s) > 0);
  if (note) goTo(place(note));
}

function say(words) {
  byId("status").textContent = words;
}

function act(action, change) {
  if (review.selected) review.act(action, review.selected, change);
  else say("No event is on this page. N goes to the next.");
}

/** The event's ends with one of them at `seconds`, as far as the other and the recording allow. */
function withEnd(event, end, seconds) {
  const limits = end === "start_s" ? [0, event.end_s - SHORTEST_S] : [event.start_s + SHORTEST_S, recording.end_s];
  return { start_s: event.start_s, end_s: event.end_s, [end]: clamp(Number(seconds.toFixed(2)), ...limits) };
}

const nudge = (end, by) => act("move", (event) => withEnd(event, end, event[end] + (by * page.length_s) / 20));

async function add() {
  const { start_s, end_s } = pageSpan();
  const [from, to] = range ?? [0.8 * start_s + 0.2 * end_s, 0.2 * start_s + 0.8 * end_s];
  const target = crypto.randomUUID();
  range = null;
  review.selected = target; // so that the very next key acts on it
  await review.save(() => ({
    action: "accept",
    target,
    start_s: Number(from.toFixed(2)),
    end_s: Number(to.toFixed(2)),
  }));
}

const declare = (action, span) => review.save(() => ({ action, ...span }));

function adjust(name, method, by) {
  controls[name][method](by);
  load();
}

function scrollTraces(by) {
  wanted.first += by;
  load();
}

const commands = {
  accept: () => act("accept"),
  reject: () => act("reject"),
  doubt: () => act("doubt"),
  add,
  undo: () => review.undo(),
  readPage() {
    if (loading) return; // the page that the reader means is not on the screen yet
    declare("read", pageSpan());
    turn(1);
  },
  readSoFar: () => declare("read", { ...pageSpan(), start_s: 0 }),
  readAll: () => declare("read", { start_s: 0, end_s: recording.end_s }),
  help: () => byId("help").showModal(),
};

// Keys, what they do, and the action. It gets -1 for the first of two keys and 1 otherwise.
const KEYS = [
  ["ArrowLeft ArrowRight", "A page back or on", turn],
  ["Shift+ArrowLeft Shift+ArrowRight", "A second back or on", (by) => goTo(wanted.start_s + by)],
  ["Home End", "The start or the end", (by) => goTo(by < 0 ? 0 : lastStart())],
  ["G", "Go to a time of day, or +elapsed", () => byId("time").focus()],
  ["ArrowUp ArrowDown", "Larger or smaller traces", (by) => adjust("sensitivity", "step", by)],
  ["+ -", "A shorter or longer page", (by) => adjust("length", "step", by)],
  ["Shift+V V", "Another montage", (by) => adjust("montage", "cycle", by)],
  ["Shift+L L", "Low filter", (by) => adjust("highpass", "cycle", by)],
  ["Shift+H H", "High filter", (by) => adjust("lowpass", "cycle", by)],
  ["O", "Notch", () => adjust("notch", "cycle", 1)],
  ["PageUp PageDown", "Other traces, where not all fit", (by) => scrollTraces(by * controls.count.value)],
  ["Shift+T T", "The note before or after", openNote],
  ["P N", "The event before or after", openNext],
  [", .", "Fewer or more candidates", (by) => review.slide(by)],
  ["A", "Accept", commands.accept],
  ["R", "Reject", commands.reject],
  ["D", "Doubt", commands.doubt],
  ["M", "Mark a missed seizure", commands.add],
  ["Shift+S S", "Move the event's start", (by) => nudge("start_s", by)],
  ["Shift+E E", "Move the event's end", (by) => nudge("end_s", by)],
  ["Delete", "Forget the verdict, or a marked seizure", () => act("remove")],
  ["Z", "Undo", commands.undo],
  ["F", "This page is fully read; go on", commands.readPage],
  ["Shift+F", "This page is not read after all", () => declare("unread", pageSpan())],
  ["?", "These keys", commands.help],
];

function onKey(event) {
  const { key, target } = event;
  if (key === "Escape") {
    range = null;
    target.blur();
    return draw();
  }
  const held = (event.ctrlKey || event.metaKey || event.altKey) && key !== "z";
  if (held || target.matches("select, input") || byId("help").open) return;
  const shifted = event.shiftKey && /^[a-z]/i.test(key) ? "Shift+" : "";
  const name = shifted + (key.length === 1 ? key.toUpperCase().replace("=", "+") : key);
  for (const [keys, , action] of KEYS) {
    const place = keys.split(" ").indexOf(name);
    if (place < 0) continue;
    event.preventDefault();
    action(place === 0 && keys.includes(" ") ? -1 : 1);
  }
}

const secondsPerPx = () => page.length_s / (canvas.clientWidth - GUTTER);
const timeAt = ({ offsetX }) => clamp(page.start_s + (offsetX - GUTTER) * secondsPerPx(), 0, recording.end_s);

/** The end of an event that lies under the pointer, the selected event's first. */
function gripAt(pointer) {
  const ends = [review.current, ...review.events].flatMap((event) =>
    event ? ["start_s", "end_s"].map((end) => ({ event, end })) : [],
  );
  return ends.find(({ event, end }) => Math.abs(event[end] - timeAt(pointer)) < GRIP_PX * secondsPerPx());
}

function onPointerDown(pointer) {
  if (pointer.button) return;
  const [grip, from] = [gripAt(pointer), timeAt(pointer)];
  const under = grip?.event ?? review.events.find((event) => event.start_s <= from && from <= event.end_s);
  drag = { from, grip, id: grip?.event.id };
  range = null;
  canvas.setPointerCapture(pointer.pointerId);
  if (under) review.select(under.id);
  draw();
}

function onPointerMove(pointer) {
  const at = timeAt(pointer);
  canvas.style.cursor = drag?.grip || gripAt(pointer) ? "ew-resize" : "crosshair";
  if (!drag || !pointer.buttons) return;
  if (drag.grip) drag.ends = withEnd(drag.grip.event, drag.grip.end, at);
  else range = Math.abs(at - drag.from) >= 0.02 ? [Math.min(at, drag.from), Math.max(at, drag.from)] : null;
  draw();
}

async function onPointerUp() {
  const ended = drag;
  if (ended?.ends)
    await review.act("move", ended.id, (event) => withEnd(event, ended.grip.end, ended.ends[ended.grip.end]));
  if (drag === ended) drag = null;
  draw();
}

function describe() {
  document.title = `${recording.name} · Ictal`;
  byId("name").textContent = recording.name;
  const notes = recording.notes.slice(0, MOST_LISTED_NOTES).map(({ onset_s, text }) => {
    const onclick = () => goTo(onset_s - controls.length.value / 5);
    const parts = [element("b", {}, clock(recording, Math.max(0, onset_s))), element("span", {}, text)];
    return element("li", {}, element("button", { type: "button", onclick }, ...parts));
  });
  const listed = notes.length < recording.notes.length ? `the first ${notes.length} of ` : "";
  byId("notes").hidden = !notes.length;
  byId("notes").firstChild.textContent = `The file's notes (${listed}${recording.notes.length})`;
  byId("notes").lastChild.append(...notes);
  byId("repairs").hidden = !recording.repairs.length;
  byId("repairs").lastChild.append(...recording.repairs.map((words) => element("li", {}, words)));
  const arrows = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": " or " };
  for (const [keys, words] of KEYS) {
    const shown = keys.replace(/Arrow\w+| /g, (name) => arrows[name]);
    byId("help")
      .querySelector("dl")
      .append(element("dt", {}, shown), element("dd", {}, words));
  }
}

function listen() {
  let byPointer = false; // then a control gives the arrow keys back as soon as it is set
  addEventListener(
    "pointerdown",
    () => {
      byPointer = true;
    },
    true,
  );
  addEventListener(
    "keydown",
    () => {
      byPointer = false;
    },
    true,
  );
  addEventListener("change", ({ target }) => byPointer && target.blur());
  addEventListener("keydown", onKey);
  addEventListener("focus", () => review.refresh());
  setInterval(() => document.hidden || review.refresh(), 3000);
  for (const { select } of Object.values(controls)) select.addEventListener("change", load);
  for (const button of document.querySelectorAll("[data-do]")) button.onclick = () => commands[button.dataset.do]();
  for (const button of document.querySelectorAll("[data-export]"))
    button.onclick = () => review.download(button.dataset.export);
  byId("events").addEventListener("click", () => {
    lastOpened = review.selected;
  });
  byId("help").onclick = () => byId("help").close();
  byId("time").addEventListener("keydown", ({ key, target }) => {
    if (key !== "Enter") return;
    const seconds = parseTime(recording, target.value, wanted.start_s);
    if (!(seconds < recording.end_s)) return say("That is no time within the recording. Type 14:05:30, or +1:30:00.");
    target.value = "";
    setTimeout(() => target.blur());
    goTo(seconds);
  });
  canvas.addEventListener("pointerdown", onPointerDown);
  canvas.addEventListener("pointermove", onPointerMove);
  canvas.addEventListener("pointerup", onPointerUp);
  canvas.addEventListener("wheel", ({ deltaY }) => scrollTraces(4 * Math.sign(deltaY)), { passive: true });
  addEventListener("resize", () => overview.redraw());
  new ResizeObserver(load).observe(canvas);
}

describe();
overview.redraw();
await load();
listen();
overview.fill();
await review.refresh();
if (recording.has_run) {
  await review.loadModel();
  overview.model = review.model;
  overview.redraw();
}
selectOnPage();

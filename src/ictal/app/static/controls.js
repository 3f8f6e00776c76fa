// The toolbar's choices, and the pages that they call for.

import { ask, byId, clamp, element, GUTTER } from "./common.js";

const KEPT_PAGES = 6;

/** A select whose value is a number or a name. */
class Choice {
  constructor(id, values, initial, words) {
    this.values = values;
    this.select = byId(id);
    this.select.append(...values.map((value) => element("option", { value }, words(value))));
    this.select.parentElement.hidden = values.length < 2;
    this.value = initial;
  }

  get value() {
    return this.values[this.select.selectedIndex];
  }

  set value(value) {
    this.select.selectedIndex = Math.max(0, this.values.indexOf(value));
  }

  step(by) {
    this.value = this.values[clamp(this.select.selectedIndex + by, 0, this.values.length - 1)];
  }

  cycle(by) {
    this.value = this.values.at((this.select.selectedIndex + by) % this.values.length);
  }
}

export function makeControls(recording) {
  const held = (rates) => rates.filter((hz) => hz <= 0.49 * recording.sfreq);
  const hertz = (hz) => (hz ? `${hz} Hz` : "Off");
  const montages = Object.keys(recording.montages);
  const most = Math.min(256, Math.max(...Object.values(recording.montages).map((rows) => rows.length)));
  const counts = [...[8, 16, 32, 64, 128].filter((count) => count < most), most];
  const inputs = Math.min(256, recording.inputs.length);
  const few = Math.min(3, inputs);
  const sensitivities = [1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 1000];
  return {
    montage: new Choice("montage", montages, montages[0], String),
    sensitivity: new Choice("sensitivity", sensitivities, 7, (uv) => `${uv} µV/mm`),
    length: new Choice("length", [1, 2, 5, 10, 15, 20, 30, 60, 120, 300], 10, (seconds) => `${seconds} s`),
    highpass: new Choice("highpass", held([0, 0.1, 0.3, 0.5, 1, 1.6, 3, 5]), 0.5, hertz),
    lowpass: new Choice(
      "lowpass",
      held([0, 15, 30, 35, 50, 70, 100, 200, 500]),
      recording.intracranial ? 0 : 70,
      hertz,
    ),
    notch: new Choice("notch", held([0, 50, 60]), 0, hertz),
    count: new Choice("count", counts, most > 40 ? 32 : most, (count) =>
      count === most && most < 256 ? "All" : count,
    ),
    inputs: new Choice("inputs", [...new Set([0, few, inputs])], few, (count) => `${count} of ${inputs}`),
  };
}

const pages = new Map();

/** The page from `start_s` and the trace `first`, as the controls stand. The latest few are kept. */
export function fetchPage(recording, controls, start_s, first) {
  const asked = {
    start_s,
    length_s: controls.length.value,
    columns: clamp(Math.round((byId("traces").clientWidth - GUTTER) * devicePixelRatio), 1, 8192),
    montage: controls.montage.value,
    first,
    count: controls.count.value,
    inputs: controls.inputs.value,
    highpass_hz: controls.highpass.value,
    lowpass_hz: controls.lowpass.value,
    notch_hz: controls.notch.value,
  };
  const query = String(new URLSearchParams(asked));
  const rows = [
    ...recording.montages[asked.montage].slice(first, first + asked.count),
    ...recording.inputs.slice(0, asked.inputs).map((input) => ({ ...input, side: "input" })),
  ];
  const load = async () => {
    try {
      return { ...asked, rows, values: new Float32Array(await (await ask(`page?${query}`)).arrayBuffer()) };
    } catch (error) {
      pages.delete(query);
      throw error;
    }
  };
  const page = pages.get(query) ?? load();
  pages.delete(query);
  pages.set(query, page);
  if (pages.size > KEPT_PAGES) pages.delete(pages.keys().next().value);
  return page;
}

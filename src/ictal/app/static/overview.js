// The whole recording in strips of time: risk, spectrograms, amplitude-integrated EEG, asymmetry, faults and review.

import { askJson, byId, COLOURS, clamp, clock, colourOf, GUTTER, Pen, ticks } from "./common.js";

const AXIS = 15;
const MARGIN = 44; // for the scales, on the right
const DB_RANGE = 39;
const PALETTE = [
  [8, 10, 48],
  [24, 62, 160],
  [20, 160, 176],
  [130, 208, 80],
  [250, 220, 50],
  [226, 56, 30],
];

export class Overview {
  trends = { columns: [], sides: [], done: false };
  model = null;
  #marks = null;
  #strips = document.createElement("canvas"); // what paging does not change

  constructor(recording, goTo) {
    this.recording = recording;
    const canvas = byId("overview");
    const follow = (event) => {
      const seconds = ((event.offsetX - GUTTER) / (canvas.clientWidth - GUTTER - MARGIN)) * recording.end_s;
      const column = this.trends.columns.find(({ number }) => number === Math.floor(seconds / this.trends.column_s));
      canvas.title = [clock(recording, clamp(seconds, 0, recording.end_s)), column?.faults].filter(Boolean).join(": ");
      if (event.buttons === 1) goTo(seconds);
    };
    canvas.addEventListener("pointerdown", follow);
    canvas.addEventListener("pointermove", follow);
  }

  async fill() {
    while (!this.trends.done) {
      const part = await askJson(`trends/${this.trends.columns.length}`);
      this.trends = { ...this.trends, ...part, columns: [...this.trends.columns, ...part.columns] };
      this.redraw();
      if (!part.done) await new Promise((resume) => setTimeout(resume, part.columns.length ? 1000 : 250));
    }
    byId("overview").dataset.done = "true";
  }

  /** After a change of size, trends or model. */
  redraw() {
    const canvas = byId("overview");
    const pen = new Pen(canvas);
    const width = pen.width - GUTTER - MARGIN;
    const x = (seconds) => GUTTER + (seconds / this.recording.end_s) * width;
    const strips = this.#declared();
    const unit = (pen.height - AXIS - 2 * 11 - 3) / strips.reduce((sum, strip) => sum + (strip.weight ?? 0), 0);
    let top = 3;
    for (const { name, colour, weight, scale, draw } of strips) {
      const height = weight ? Math.floor(weight * unit) - 2 : 9;
      pen.box("#fff", GUTTER, top, width, height);
      pen.text(colour ?? COLOURS[""], name, GUTTER - 6, top + height / 2 + 1, "right");
      pen.within(GUTTER, top, width, height, () => {
        draw?.({ pen, x, top, height, width });
        this.recording.segments.slice(1).forEach(([end], index) => {
          const start = this.recording.segments[index][1];
          pen.box("#c3c9d1", x(start), top, Math.max(1, x(end) - x(start)), height);
        });
      });
      for (const [words, share] of scale ?? []) {
        pen.text(COLOURS.quiet, words, GUTTER + width + 3, top + clamp((1 - share) * height, 5, height - 4));
      }
      this.reviewTop = top;
      top += height + 2;
    }
    for (const at of ticks(this.recording, 0, this.recording.end_s, (80 * this.recording.end_s) / width)) {
      pen.box(COLOURS.quiet, Math.round(x(at)), top - 2, 1, 5);
      pen.text(COLOURS.quiet, clock(this.recording, at), x(at) + 3, top + 6);
    }
    Object.assign(this.#strips, { width: canvas.width, height: canvas.height });
    this.#strips.getContext("2d").drawImage(canvas, 0, 0);
    if (this.#marks) this.draw(this.#marks);
  }

  /** The review and the place of the page, over the strips. */
  draw(marks) {
    this.#marks = marks;
    const pen = new Pen(byId("overview"));
    const scale = (pen.width - GUTTER - MARGIN) / this.recording.end_s;
    const span = (colour, start, end, top, height, alpha) =>
      pen.box(colour, GUTTER + start * scale, top, Math.max(2, (end - start) * scale), height, alpha);
    pen.context.drawImage(this.#strips, 0, 0, pen.width, pen.height);
    for (const [start, end] of marks.read) span(COLOURS.accept, start, end, this.reviewTop, 9, 0.3);
    for (const { onset_s } of this.recording.notes) span(COLOURS.note, onset_s, onset_s, this.reviewTop + 6, 3);
    for (const event of marks.events) span(colourOf(event), event.start_s, event.end_s, this.reviewTop, 6);
    const [start, end] = [marks.start_s, Math.min(marks.start_s + marks.length_s, this.recording.end_s)];
    const frame = [GUTTER + start * scale, 1, Math.max(2, (end - start) * scale), this.reviewTop + 9];
    for (const [strokeStyle, lineWidth] of [
      ["#fff", 3],
      ["#000", 1.5],
    ]) {
      Object.assign(pen.context, { strokeStyle, lineWidth }).strokeRect(...frame);
    }
  }

  #declared() {
    const { sides, top_hz } = this.trends;
    const spectrograms = sides.map((side, index) => ({
      name: side === "all" ? "Spectrum" : `Spectrum ${side[0].toUpperCase()}`,
      colour: COLOURS[side],
      weight: 3,
      scale: [[`${top_hz} Hz`, 1]],
      draw: (strip) => this.#spectrogram(strip, index),
    }));
    const aeeg = [
      ["100 µV", 0.7],
      ["10", 0.3],
    ];
    return [
      this.model?.risk.length && {
        name: "Risk",
        colour: COLOURS.suggested,
        weight: 2.6,
        scale: [
          ["1", 1],
          ["0", 0],
        ],
        draw: (strip) => this.#risk(strip),
      },
      ...spectrograms,
      {
        name: sides.length ? "aEEG" : "Computing…",
        weight: 3,
        scale: sides.length ? aeeg : [],
        draw: (strip) => this.#aeeg(strip),
      },
      sides.length === 2 && {
        name: "Left vs right",
        weight: 2.2,
        scale: [
          ["L", 1],
          ["R", 0],
        ],
        draw: (strip) => this.#asymmetry(strip),
      },
      { name: "Bad signal", draw: (strip) => this.#faults(strip) },
      { name: "Review" },
    ].filter(Boolean);
  }

  /** Call `draw(column, left, width)` for each, in whole pixels so that no seam shows. */
  #eachColumn(x, draw) {
    for (const column of this.trends.columns) {
      const [left, right] = [0, 1].map((end) => Math.round(x((column.number + end) * this.trends.column_s)));
      draw(column, left, Math.max(1, right - left));
    }
  }

  #risk({ pen, x, top, height, width }) {
    const { risk, threshold } = this.model;
    for (const [start, end, p] of risk) {
      const colour = threshold !== null && p >= threshold ? COLOURS.suggested : "#bda6d8";
      pen.box(colour, Math.floor(x(start)), top + (1 - p) * height, Math.ceil(x(end) - x(start)) + 0.5, p * height);
    }
    const y = Math.round(top + (1 - threshold) * (height - 1)) + 0.5;
    if (threshold !== null) pen.dashes("#000", GUTTER, y, GUTTER + width, y);
  }

  /** Both sides share one scale of colour, set by the median level, which no artefact moves. */
  #spectrogram({ pen, x, top, height }, side) {
    const { columns, column_s } = this.trends;
    const levels = Int16Array.from(columns.flatMap((column) => column.spectra.flat())).sort();
    const lowest = levels[levels.length >> 1] - DB_RANGE / 3;
    const image = new ImageData(columns.at(-1).number + 1, columns[0].spectra[side].length);
    for (const { number, spectra } of columns) {
      spectra[side].forEach((level, bin) => {
        const place = clamp((level - lowest) / DB_RANGE, 0, 0.999) * (PALETTE.length - 1);
        const [from, to] = PALETTE.slice(Math.floor(place));
        const pixel = 4 * ((image.height - 1 - bin) * image.width + number);
        for (const part of [0, 1, 2]) image.data[pixel + part] = from[part] + (to[part] - from[part]) * (place % 1);
        image.data[pixel + 3] = 255;
      });
    }
    const picture = new OffscreenCanvas(image.width, image.height);
    picture.getContext("2d").putImageData(image, 0, 0);
    pen.context.drawImage(picture, GUTTER, top, x(image.width * column_s) - GUTTER, height);
  }

  /** Linear up to 10 µV and logarithmic above, as is the custom. */
  #aeeg({ pen, x, top, height, width }) {
    const y = (uv) => top + height * (1 - Math.min(0.97, uv < 10 ? 0.03 * uv : 0.3 + 0.4 * Math.log10(uv / 10)));
    for (const uv of [10, 100]) pen.box("#dde1e6", GUTTER, Math.round(y(uv)), width, 1);
    this.#eachColumn(x, ({ aeeg }, left, across) => {
      aeeg.forEach(([low, high], side) => {
        const colour = COLOURS[this.trends.sides[side]] ?? COLOURS[""];
        pen.box(colour, left, y(high), across, Math.max(1.5, y(low) - y(high)), 0.55);
      });
    });
  }

  #asymmetry({ pen, x, top, height, width }) {
    pen.box("#dde1e6", GUTTER, top + height / 2, width, 1);
    this.#eachColumn(x, ({ asymmetry }, left, across) => {
      pen.box(asymmetry > 0 ? COLOURS.left : COLOURS.right, left, top + height / 2, across, (-asymmetry * height) / 2);
    });
  }

  #faults({ pen, x, top, height }) {
    this.#eachColumn(x, ({ bad, loud }, left, across) => {
      if (bad || loud)
        pen.box(bad ? "#17202a" : "#e08a00", left, top, across, height, Math.min(1, 0.3 + 2 * (bad || loud)));
    });
  }
}

// What the viewer's modules share: the server, times in words, and plain elements and canvases.

export const COLOURS = {
  left: "#123f9c",
  right: "#a81c1c",
  "": "#17202a",
  input: "#1d6b4a",
  quiet: "#5a6572",
  suggested: "#7434b5",
  accept: "#17753a",
  doubt: "#c77800",
  reject: "#8a939d",
  note: "#00708a",
};
export const GUTTER = 84; // pixels for the labels, left of the traces and of the overview

export const byId = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** Strings become text nodes, so nothing from a file is ever read as HTML. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error(
      "Ictal does not answer, so nothing more is saved. Start `ictal view` again, and open its new address.",
    );
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const askJson = async (address, options) => (await ask(address, options)).json();

export function showError(error) {
  byId("error").textContent = error?.message ?? "";
  byId("error").hidden = !error;
}

export function elapsed(seconds) {
  const whole = Math.floor(seconds + 1e-6);
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  return `${Math.floor(whole / 3600)}:${two((whole / 60) % 60)}:${two(whole % 60)}`;
}

/** The recording's own clock has no time zone, so it is counted as UTC. */
export const dateAt = (recording, seconds) => new Date((recording.clock_s + seconds) * 1000 + 0.5).toISOString();

/** The time of day where the file has one, else the time elapsed. */
export const clock = (recording, seconds) =>
  recording.clock_s === null ? elapsed(seconds) : dateAt(recording, seconds).slice(11, 19);

export function duration(seconds) {
  if (seconds < 120) return `${Number(seconds.toFixed(seconds < 10 ? 2 : 0))} s`;
  return seconds < 7200 ? `${Number((seconds / 60).toFixed(1))} min` : `${Number((seconds / 3600).toFixed(1))} h`;
}

/** The seconds that `typed` means: a time of day, on the day nearest to `near`, or after a plus the time elapsed. */
export function parseTime(recording, typed, near) {
  const match = /^(\+?)(\d+)(?:[:.](\d\d?)(?:[:.](\d\d?))?)?$/.exec(typed.trim());
  if (!match) return Number.NaN;
  if (match[3] === undefined) return Number(match[2]);
  const seconds = 3600 * match[2] + 60 * match[3] + Number(match[4] ?? 0);
  if (match[1] || recording.clock_s === null) return seconds;
  const first = (((seconds - Math.floor(recording.clock_s)) % 86400) + 86400) % 86400;
  const days = Math.max(0, Math.floor((recording.end_s - first) / 86400));
  return first + 86400 * clamp(Math.round((near - first) / 86400), 0, days);
}

/** The times within a span at which the clock shows a round number, at least `leastS` apart. */
export function ticks(recording, startS, endS, leastS) {
  const steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200];
  const step = steps.find((one) => one >= leastS) ?? 86400 * Math.ceil(leastS / 86400);
  const origin = recording.clock_s ?? 0;
  const found = [];
  for (let at = Math.ceil((origin + startS) / step) * step - origin; at < endS; at += step) found.push(at);
  return found;
}

export const colourOf = (event) => COLOURS[event.verdict || "suggested"];

/** A canvas, cleared and as sharp as the screen, to draw on in CSS pixels. */
export class Pen {
  constructor(canvas) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    this.context.textBaseline = "middle";
  }

  box(colour, x, y, width, height, alpha = 1) {
    Object.assign(this.context, { fillStyle: colour, globalAlpha: alpha });
    this.context.fillRect(x, y, width, height);
    this.context.globalAlpha = 1;
  }

  text(colour, words, x, y, align = "left") {
    Object.assign(this.context, { fillStyle: colour, textAlign: align });
    this.context.fillText(words, x, y);
  }

  /** White words on a coloured flag, whose width is returned. */
  flag(colour, words, x, y) {
    const width = this.context.measureText(words).width + 8;
    this.box(colour, x, y, width, 15);
    this.text("#fff", words, x + 4, y + 8);
    return width;
  }

  dashes(colour, x, y, toX, toY) {
    const { context } = this;
    context.strokeStyle = colour;
    context.setLineDash([4, 3]);
    context.beginPath();
    context.moveTo(x, y);
    context.lineTo(toX, toY);
    context.stroke();
    context.setLineDash([]);
  }

  /** Draw nothing outside a box while `draw` runs. */
  within(x, y, width, height, draw) {
    this.context.save();
    this.context.beginPath();
    this.context.rect(x, y, width, height);
    this.context.clip();
    draw();
    this.context.restore();
  }
}

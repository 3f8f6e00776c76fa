// The model's candidates and the reader's verdicts, as one list. Nothing shows as done before the server has saved it.

import { ask, askJson, byId, clock, duration, element, showError } from "./common.js";

const VERDICTS = { accept: "accepted", reject: "rejected", doubt: "doubted" };
const STEPS = { ...VERDICTS, move: "moved", remove: "removed", read: "declared read", unread: "declared unread" };

/** The first sentence always shows, and the rest on a click. */
function cautionElement({ message, serious }) {
  const [first, ...rest] = message.split(/(?<=\.) (?=[A-Z])/);
  const parts = rest.length ? [element("summary", {}, first), rest.join(" ")] : [first];
  return element(rest.length ? "details" : "p", { className: serious ? "serious" : "" }, ...parts);
}

export class Review {
  saved = { events: [], read: [], last: null };
  model = null;
  selected = null;
  #queue = Promise.resolve();
  #reasons = new Map();

  /** `changed` is called after any change, and `open` with an event that the reader picks from the list. */
  constructor(recording, changed, open) {
    Object.assign(this, { recording, changed, open });
    byId("shown").addEventListener("input", () => this.#show());
  }

  /** The candidates that the slider allows, most likely first, and every event that was reviewed. */
  get events() {
    const saved = new Map(this.saved.events.map((event) => [event.id, event]));
    const shown = Number(byId("shown").value);
    const candidates = (this.model?.candidates ?? []).filter(({ id }, rank) => rank < shown || saved.has(id));
    const events = new Map(candidates.map((one) => [one.id, { ...one, suggested: true, verdict: "" }]));
    for (const [id, event] of saved) events.set(id, { ...events.get(id), ...event });
    const state = (event) => VERDICTS[event.verdict] ?? event.p?.toFixed(2) ?? "moved";
    return [...events.values()].map((event) => ({ ...event, state: state(event) }));
  }

  get current() {
    return this.events.find(({ id }) => id === this.selected);
  }

  /** The channels that drove the selected candidate, else the answer on the whole recording. */
  get channels() {
    const reasons = this.#reasons.get(this.selected) ?? this.#reasons.get(this.model?.explained) ?? [];
    return reasons.flatMap(({ channels }) => channels);
  }

  select(id) {
    if (id === this.selected) return;
    this.selected = id;
    this.#show();
    byId("events").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    if (this.current?.p !== undefined) this.#explain(id);
  }

  slide(by) {
    byId("shown").value = Number(byId("shown").value) + by;
    this.#show();
  }

  /** Take up what another tab has saved. */
  refresh() {
    return this.#inTurn(() => askJson("review"));
  }

  /** `make` gives the step when its turn comes, so that it builds on all earlier ones. */
  save(make) {
    return this.#inTurn(async () => {
      const step = make();
      if (!step) return this.saved;
      const body = JSON.stringify({ id: crypto.randomUUID(), ...step });
      const saved = await askJson("review", { method: "POST", body }).catch((error) => {
        throw new Error(`Not saved. ${error.message}`);
      });
      const [told, about] = step.action === "undo" ? ["Undone", this.saved.last] : ["Saved", step];
      byId("status").textContent = `${told}: ${clock(this.recording, about.start_s)} ${STEPS[about.action]}.`;
      showError(null);
      return saved;
    });
  }

  /** `change` may give the event other ends. */
  act(action, id, change = () => ({})) {
    return this.save(() => {
      const event = this.events.find((one) => one.id === id);
      if (!event) return null;
      const { kind, suggested, start_s, end_s } = event;
      return { action, target: id, kind, suggested, start_s, end_s, ...change(event) };
    });
  }

  undo() {
    return this.save(() => this.saved.last && { action: "undo", target: this.saved.last.id });
  }

  async download(form) {
    await this.#queue;
    const response = await ask(`export/${form}`);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: name }).click();
    byId("status").textContent = `Exported ${name}.`;
  }

  async loadModel() {
    byId("model").hidden = false;
    try {
      while (!this.model) {
        this.model = await askJson("model");
        if (!this.model) await new Promise((resume) => setTimeout(resume, 250));
      }
    } catch (error) {
      byId("question").textContent = "The model gives no answer";
      byId("cautions").append(element("p", { className: "serious" }, error.message));
      return;
    }
    const { question, answer, cautions, candidates, explained } = this.model;
    byId("question").textContent = question;
    byId("answer").textContent = answer;
    byId("cautions").append(...cautions.toSorted((a, b) => b.serious - a.serious).map(cautionElement));
    byId("more").hidden = !candidates.length;
    Object.assign(byId("shown"), { max: candidates.length, value: candidates.filter((one) => one.flagged).length });
    this.#show();
    if (explained) this.#explain(explained);
  }

  async #explain(id) {
    if (this.#reasons.has(id)) return;
    const failed = (error) => [{ words: error.message, channels: [] }];
    this.#reasons.set(id, await askJson(`why?${new URLSearchParams({ candidate: id })}`).catch(failed));
    this.#show();
  }

  #inTurn(request) {
    this.#queue = this.#queue
      .then(request)
      .then((saved) => {
        if (JSON.stringify(saved) === JSON.stringify(this.saved)) return;
        this.saved = saved;
        this.#show();
      })
      .catch(showError);
    return this.#queue;
  }

  #show() {
    const { events, recording, saved, model } = this;
    const focused = document.activeElement.closest("#events");
    byId("events").replaceChildren(...events.map((event) => this.#row(event)));
    if (focused) focused.querySelector("[aria-current=true]")?.focus();
    byId("no-events").hidden = events.length > 0;
    for (const [list, id] of [
      ["why", this.selected],
      ["whole-why", model?.explained],
    ]) {
      const reasons = this.#reasons.get(id) ?? (id ? [{ words: "…" }] : []);
      byId(list).replaceChildren(...reasons.map(({ words }) => element("li", {}, words)));
    }
    byId("reasons").hidden = this.current?.p === undefined;
    if (model) {
      const threshold = model.threshold === null ? "" : ` Threshold ${model.threshold.toFixed(2)}.`;
      const count = model.candidates.length ? `${byId("shown").value} of ${model.candidates.length} candidates.` : "";
      byId("tally").textContent = count + threshold;
    }
    const shared = ([start, end]) =>
      recording.segments.map(([from, to]) => Math.max(0, Math.min(end, to) - Math.max(start, from)));
    const seconds = (spans) => spans.flatMap(shared).reduce((sum, part) => sum + part, 0);
    byId("read").textContent = [
      `${Math.floor((100 * seconds(saved.read)) / seconds(recording.segments) + 1e-6)}% read.`,
      saved.beside === false && "The folder is read-only, so the review is kept in your own data folder.",
      saved.damaged && `Damaged lines in the review's file, passed over: ${saved.damaged}.`,
    ]
      .filter(Boolean)
      .join(" ");
    this.changed();
  }

  #row(event) {
    const alarm = event.kind === "alarm"; // which sounds at its window's end
    const button = element(
      "button",
      {
        type: "button",
        className: event.verdict || (event.flagged ? "flagged" : "weaker"),
        onclick: () => this.open(event),
      },
      element("b", {}, clock(this.recording, alarm ? event.end_s : event.start_s)),
      element("span", {}, alarm ? event.kind : `${event.kind}, ${duration(event.end_s - event.start_s)}`),
      element("i", {}, event.state),
    );
    button.setAttribute("aria-current", event.id === this.selected);
    return element("li", {}, button);
  }
}

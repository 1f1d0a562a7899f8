import { answer, briefly, unseen, waiting } from "./answer.js";
import * as api from "./api.js";
import { asked } from "./asked.js";
import { button, el, fill } from "./dom.js";
import * as own from "./own.js";
import { Sources } from "./sources.js";
import { TokensView, VotesView } from "./tallies.js";
import { Timeline } from "./timeline.js";
import { delay, silence } from "./trouble.js";
import { clock, duration, statusName } from "./words.js";

const OPEN = ["queued", "running"];
const TONES = { running: "busy", queued: "warn", failed: "bad" };
const TICK_MS = 1000;
const LONG_SILENCE_MS = 60_000;

/** One job, from its first event to its result. */
export class JobView {
  #closing = new AbortController();
  #title = Object.assign(el("h2", "Job"), { tabIndex: -1 });
  #status = el("span");
  #route = el("span");
  #time = el("span.elapsed");
  #cancel = Object.assign(button(".small", () => this.#stop(), "Cancel"), { hidden: true });
  #trouble = Object.assign(el("p.error"), { role: "alert" });
  #asked = el("div.asked");
  #outcome = Object.assign(el("div.outcome", el("p.waiting", "Loading…")), { ariaLive: "polite" });
  #votes = new VotesView();
  #tokens = new TokensView();
  #timeline = new Timeline();
  #gist = el("span.gist");
  #job;
  #sources;
  #shown;
  #heardAt = performance.now();
  #ticker;
  #learnJob;

  /** Resolves to what was asked, or to nothing if the gateway will not say. */
  job = new Promise((resolve) => (this.#learnJob = resolve));
  isRefused = false;
  /** Its name and its outcome, for the top of a comparison. */
  brief = button(".brief.card", () => this.#reveal(), el("span.name", "Job"), this.#gist);

  constructor(id) {
    this.id = id;
    const facts = el("span.facts", this.#route, this.#tokens.total, this.#time);
    this.element = el(
      "article.job",
      el("header", this.#title, this.#status, facts, this.#cancel),
      this.#trouble,
      el(
        "div.body",
        el("div.column", el("div.sheet.card", this.#asked, this.#outcome), this.#timeline.element),
        el("div.column.tallies", this.#votes.element, this.#tokens.element),
      ),
    );
  }

  async watch() {
    const { signal } = this.#closing;
    const onFailure = (error) => fill(this.#trouble, `${error.message} Trying again…`);
    try {
      const read = () => Promise.all([api.read(this.id, signal), api.readRequest(this.id, signal)]);
      const [result, job] = await api.patiently(read, { signal, onFailure });
      this.#begin(result, job);
      for await (const event of api.follow(this.id, signal)) this.#apply(event);
    } catch (error) {
      if (signal.aborted) return;
      if (error.isOutOfReach) own.ended(this.id);
      this.isRefused = true;
      this.#learnJob();
      this.#end();
      fill(this.#status);
      fill(this.#gist, el("span.hint", "Cannot be shown"));
      fill(this.#outcome, unseen(error));
    }
  }

  /** Stops watching. The job goes on. */
  close() {
    this.#closing.abort();
    this.#stopTicking();
  }

  #begin(result, job) {
    this.#job = job;
    this.#learnJob(job);
    this.#timeline.request = this.#votes.request = job.request;
    this.#sources = new Sources(job.request);
    const name = job.request.model || result.mode;
    this.#title.textContent = this.element.ariaLabel = this.brief.firstChild.textContent = name;
    fill(this.#asked, asked(job, this.#sources));
    if (!OPEN.includes(result.status)) return;
    this.#cancel.hidden = false;
    this.#showProgress({ status: result.status });
    const acceptedAt = performance.now() - 1000 * job.elapsed_s;
    const tick = () => fill(this.#time, clock(Math.max(0, performance.now() - acceptedAt) / 1000));
    tick();
    this.#ticker = setInterval(tick, TICK_MS);
    this.#askWhileSilent();
  }

  /** A job that was handed back for an outage sends no event, so silence is asked about. */
  async #askWhileSilent() {
    while (this.#ticker) {
      const heardAt = this.#heardAt;
      await api.pause(TICK_MS);
      if (!this.#ticker || heardAt !== this.#heardAt) continue;
      const progress = await api.readProgress(this.id, this.#job.pool, this.#closing.signal).catch(() => null);
      // Without `stream`, a long reply is silent until it is whole.
      const isSilent = this.#job.request.stream && performance.now() - heardAt > LONG_SILENCE_MS;
      if (progress && heardAt === this.#heardAt) this.#showProgress({ ...progress, isSilent });
    }
  }

  #reveal() {
    this.element.scrollIntoView();
    this.#title.focus({ preventScroll: true });
  }

  async #stop() {
    await api.cancel(this.id).catch((error) => fill(this.#trouble, `Not cancelled. ${error.message}`));
  }

  #apply(event) {
    this.#heardAt = performance.now();
    this.#timeline.apply(event);
    switch (event.type) {
      case "offline":
        return fill(this.#trouble, "The connection was lost. Reconnecting…");
      case "online":
        return fill(this.#trouble);
      case "started":
      case "delta":
        return this.#showProgress({ status: "running" });
      case "route":
        return this.#showRoute(event);
      case "call":
        return this.#tokens.charge(event);
      case "attempt":
        return this.#votes.cast(event);
      case "result":
        return this.#showResult(event.result);
    }
  }

  #showProgress({ status, workers, cause, isSilent = false }) {
    // A screen reader would read out each redrawing.
    const shown = JSON.stringify([status, workers, cause, isSilent]);
    if (this.#cancel.hidden || shown === this.#shown || !OPEN.includes(status)) return;
    this.#shown = shown;
    this.#showStatus(status);
    if (status === "queued") fill(this.#outcome, delay({ workers, cause }, this.#job.timeout_s));
    else fill(this.#outcome, isSilent ? silence() : waiting("Working on it…"));
  }

  #showResult(result) {
    own.ended(this.id);
    this.#end();
    this.#showStatus(result.status);
    this.#showRoute(result);
    fill(this.#time, result.timing.total_s && duration(result.timing.total_s));
    const [{ request }, verdict] = [this.#job, this.#timeline.checkOf(result.answer)];
    fill(this.#outcome, answer(result, request, verdict, this.#sources));
    if (result.status === "succeeded") fill(this.#gist, briefly(result, request, verdict));
    this.#sources.mark(result);
    this.#tokens.settle(result.usage);
    this.#votes.settle(result);
  }

  #showStatus(status) {
    for (const place of [this.#status, this.#gist]) {
      fill(place, el(`span.status.${TONES[status] ?? ""}`, el("span.dot"), statusName(status)));
    }
  }

  #showRoute({ route }) {
    fill(this.#route, route && el(`span.chip.${route}`, `${route} route`));
  }

  #stopTicking() {
    this.#ticker = clearInterval(this.#ticker);
  }

  #end() {
    this.#stopTicking();
    this.#timeline.end();
    if (document.activeElement === this.#cancel) this.#title.focus();
    this.#cancel.hidden = true;
    fill(this.#trouble);
  }
}

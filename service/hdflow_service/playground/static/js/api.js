import { parse } from "./json.js";
import { apiKey, askForKey, authorization } from "./key.js";
import { keyOf } from "./own.js";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 8000;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The gateway said no, and would say so again. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
    /** Whether the job is gone, or the key that could reach it is. */
    this.isOutOfReach = status === 401 || status === 404;
  }
}

/** Submits a job, and gives its id. */
export async function submit(request) {
  // With an Idempotency-Key, the job outlives a reload. A background job would too, but waits behind all others.
  const unique = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const headers = { "Content-Type": "application/json", "Idempotency-Key": unique };
  const response = await send("solve", { method: "POST", headers, body: JSON.stringify({ ...request, stream: true }) });
  await response.body.cancel();
  return response.headers.get("X-HDFlow-Id");
}

export const read = (id, signal) => get(`solve/${id}`, { signal, key: keyOf(id) });

export const readRequest = (id, signal) => get(`playground/jobs/${id}`, { signal, key: keyOf(id) });

export const readProgress = (id, pool, signal) =>
  get(`playground/jobs/${id}/progress?${new URLSearchParams({ pool })}`, { signal, key: keyOf(id) ?? apiKey() });

export const presets = (options) => get("playground/presets", options);

export const readPreset = (name) => get(`presets/${name}`);

export const readReview = (name, after) => get(`presets/${name}/review?${new URLSearchParams(after && { after })}`);

export const giveFeedback = (id, feedback) =>
  send(`solve/${encodeURIComponent(id)}/feedback`, { method: "POST", body: JSON.stringify(feedback) });

export const render = (passage) =>
  get("playground/render", { method: "POST", body: JSON.stringify(passage), key: apiKey() });

export const cancel = (id) => send(`solve/${id}`, { method: "DELETE", key: keyOf(id) });

/** Tries until the gateway answers or refuses. */
export async function patiently(request, { signal, onFailure } = {}) {
  for (let retryMs = FIRST_RETRY_MS; ; retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS)) {
    try {
      return await request();
    } catch (error) {
      if (error instanceof Refusal || signal?.aborted) throw error;
      onFailure?.(error);
    }
    await pause(retryMs);
  }
}

/** A job's events, each once, up to its result. A gap in the connection comes between `offline` and `online`. */
export async function* follow(id, signal) {
  let lastId = "0";
  for (let retryMs = FIRST_RETRY_MS; ; retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS)) {
    try {
      // Not EventSource, which cannot send an API key.
      const headers = { "Last-Event-ID": lastId };
      const response = await send(`solve/${id}/events`, { headers, signal, key: keyOf(id) });
      yield { type: "online" };
      for await (const frame of frames(response.body)) {
        if (!frame.id) continue; // A keep-alive, or an error whose cause the next try will learn.
        [lastId, retryMs] = [frame.id, FIRST_RETRY_MS];
        yield parse(frame.data);
        if (frame.event === "result") return;
      }
    } catch (error) {
      if (error instanceof Refusal || signal.aborted) throw error;
    }
    yield { type: "offline" };
    await pause(retryMs);
  }
}

const get = async (path, options) => parse(await (await send(path, options)).text());

/** Without a `key` of its own, a request has the page's, and asks the user for another if that is refused. */
async function send(path, { key, ...options } = {}) {
  const headers = { ...options.headers, ...authorization(key ?? apiKey()) };
  const response = await fetch(path, { ...options, headers, cache: "no-store" }).catch((cause) => {
    throw new Error("The gateway cannot be reached. Check that it is running.", { cause });
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null); // A proxy's error is not ours.
  const message = body?.error?.message ?? `The gateway answered with status ${response.status}.`;
  const mayAsk = response.status === 401 && key === undefined;
  if (mayAsk && (await askForKey(apiKey() && message))) return send(path, options);
  throw response.status < 500 ? new Refusal(message, response.status) : new Error(message);
}

/** The fields of each server-sent event. The gateway writes each field on one line. */
async function* frames(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let [unfinished, frame] = ["", {}];
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines) {
      if (line) {
        const colon = line.indexOf(": ");
        frame[line.slice(0, colon)] = line.slice(colon + 2);
      } else {
        yield frame;
        frame = {};
      }
    }
  }
}

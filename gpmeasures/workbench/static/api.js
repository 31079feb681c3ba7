// The requests to the server, and the queue that orders the user's actions.
import { getElement, showError } from "./dom.js";

async function fetchJson(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("the workbench is no longer running; start it again, and reload this page");
  });
  const body = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(body.error);
  return body;
}

// An array is sent as a repeated key.
export function getJson(name, query = {}) {
  const entries = Object.entries(query).flatMap(([key, value]) => [value].flat().map((item) => [key, item]));
  return fetchJson(`/api/${name}?${new URLSearchParams(entries)}`);
}

export const postJson = (name, body = {}) =>
  fetchJson(`/api/${name}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export function requireAnnotator() {
  const annotator = getElement("annotator").value.trim();
  if (annotator) return annotator;
  getElement("annotator").focus();
  throw new Error("Enter your name first, then press Enter.");
}

export async function postEdit(name, body = {}) {
  return postJson(name, { ...body, annotator: requireAnnotator() }).catch((error) => {
    throw new Error(`${name === "undo" ? "Not undone" : "Not saved"}: ${error.message}`);
  });
}

// Returns a function that renders the result of `load`. Calls made during a request are coalesced.
export function makeLatestLoader(load, render) {
  let latestParameters = null;
  let activeLoop = null;
  async function loadUntilCurrent() {
    while (latestParameters) {
      const parameters = latestParameters;
      latestParameters = null;
      const result = await load(...parameters).catch(showError);
      if (result && !latestParameters) render(result, ...parameters);
    }
  }
  return (...parameters) => {
    latestParameters = parameters;
    return (activeLoop ??= loadUntilCurrent().finally(() => (activeLoop = null)));
  };
}

let queue = Promise.resolve();
let pendingCount = 0;
let inputEpoch = 0;

// Tasks run sequentially, so that rapid keystrokes apply to the rows in order.
export function enqueueTask(task) {
  document.body.ariaBusy = ++pendingCount > 0;
  queue = queue
    .then(task)
    .catch((error) => {
      discardPendingInput();
      showError(error);
    })
    .finally(() => (document.body.ariaBusy = --pendingCount > 0));
}

// Input refers to what was displayed when it was given, so it is discarded if that changes first.
export function enqueueInput(task) {
  const epoch = inputEpoch;
  enqueueTask(() => epoch === inputEpoch && task());
}

export function discardPendingInput() {
  inputEpoch++;
}

// The history of runs, and the progress of the active one. Neither changes the list by itself.
import { enqueueTask, getJson, makeLatestLoader, postJson } from "./api.js";
import { createButton, createElement, formatQuantity, getElement, setText, showError, showMessage } from "./dom.js";
import { addRunOption, getRunMeasure } from "./filters.js";
import { drawCurves } from "./plots.js";
import { renderRunSection } from "./run_details.js";

const POLL_INTERVAL_MS = 400;
const METRICS = ["best_f1", "average_precision"];
let shownRunId = null;
let isPolling = false;
// The callbacks `applyFilters` and `refreshReadiness`.
let listeners;

function renderRunRow(run) {
  const label = `Run ${run.id}`;
  const canResume = run.state === "interrupted" || run.state === "stopped";
  const name = createElement(
    "td",
    "",
    run.has_formula ? createButton("link", label, () => showRun(run.id)) : label,
    run.state !== "finished" && createElement("small", "state", run.state),
    canResume && createButton("link resume", "Resume", () => startRun("resume", { run_id: run.id })),
  );
  const cells = run.metrics
    ? METRICS.map((metric) => {
        const { value, low, high } = run.metrics[metric];
        const interval = createElement("small", "", `${low.toFixed(2)}–${high.toFixed(2)}`);
        return createElement("td", "number", value.toFixed(3), interval);
      })
    : [Object.assign(createElement("td", "note", run.state !== "running" && run.note), { colSpan: METRICS.length })];
  const node = createElement("tr", "", name, ...cells);
  node.dataset.runId = run.id;
  return node;
}

function markShownRun() {
  for (const node of getElement("run-rows").children) node.ariaCurrent = Number(node.dataset.runId) === shownRunId;
}

const loadRun = makeLatestLoader(
  (runId) => getJson("run", { run_id: runId }),
  ({ sections }, runId) => {
    addRunOption(runId);
    getElement("result").hidden = false;
    getElement("run-title").textContent = `Run ${runId}`;
    getElement("report").href = `/report/${runId}`;
    getElement("rank-by-run").textContent = `Rank the list by run ${runId}`;
    getElement("rank-by-run").onclick = () =>
      enqueueTask(() => listeners.applyFilters({ measure: getRunMeasure(runId), view: "all" }));
    getElement("run-sections").replaceChildren(
      ...sections.map((section) => renderRunSection(section, (size) => selectFormula(runId, section.length, size))),
    );
  },
);

export function showRun(runId) {
  shownRunId = runId;
  markShownRun();
  return loadRun(runId);
}

export const refreshRuns = makeLatestLoader(
  () => getJson("runs"),
  ({ runs, row_count: rowCount, descriptions }) => {
    getElement("history").hidden = !runs.length;
    getElement("run-rows").replaceChildren(...runs.map(renderRunRow));
    for (const metric of METRICS) getElement(`${metric}-header`).title = descriptions[metric];
    const note = `On the same ${formatQuantity(rowCount, "test row")}, which none of these runs has learnt from, with 95% intervals.`;
    setText("history-note", rowCount ? note : "");
    const usableRuns = runs.filter((run) => run.has_formula);
    for (const run of usableRuns.toReversed()) addRunOption(run.id);
    if (shownRunId === null && usableRuns.length) showRun(usableRuns[0].id);
    markShownRun();
  },
);

function selectFormula(runId, length, size) {
  enqueueTask(async () => {
    await postJson("formula", { run_id: runId, length, size });
    if (getElement("measure").value === getRunMeasure(runId)) await listeners.applyFilters();
    showMessage(`Run ${runId} now uses its formula of size ${size}.`);
    showRun(runId);
    refreshRuns();
  });
}

function renderProgress(activeRun) {
  getElement("progress").hidden = !activeRun;
  for (const id of ["evolve", "run-options"]) getElement(id).hidden = Boolean(activeRun);
  if (!activeRun) return;
  getElement("stage").textContent = `${activeRun.stage}… ${activeRun.seconds} s`;
  getElement("stop").disabled = activeRun.is_cancelled;
  for (const node of getElement("progress").querySelectorAll("svg, figcaption"))
    node.classList.toggle("invisible", !activeRun.curves.length);
  drawCurves(getElement("curve"), activeRun.curves);
}

export async function pollProgress(hasStarted = false) {
  if (isPolling) return;
  isPolling = true;
  try {
    let progress;
    while ((progress = await getJson("progress")).active_run) {
      hasStarted = true;
      renderProgress(progress.active_run);
      await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
    }
    renderProgress(null);
    if (!hasStarted) return;
    showMessage(progress.error || `Run ${progress.run_id} has ended. You can rank the list by it.`, Boolean(progress.error));
    if (!progress.error) showRun(progress.run_id);
    listeners.refreshReadiness();
    refreshRuns();
  } catch (error) {
    renderProgress(null);
    showError(error);
  } finally {
    isPolling = false;
  }
}

function startRun(command, body) {
  enqueueTask(async () => {
    await postJson(command, body);
    showMessage("");
    pollProgress(true);
  });
}

export function connectRuns(callbacks) {
  listeners = callbacks;
  getElement("evolve").onclick = () => startRun("evolve");
  getElement("stop").onclick = () => enqueueTask(() => postJson("stop"));
  getElement("run-options").onchange = () => {
    const options = { joint: getElement("joint").checked, lexical: getElement("lexical").checked };
    enqueueTask(() => postJson("run-options", options).then(listeners.refreshReadiness));
  };
}

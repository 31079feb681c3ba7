// The entry point, which connects the keyboard and the controls to their actions.
import { showAgreement } from "./agreement.js";
import { enqueueInput, enqueueTask, getJson, postJson } from "./api.js";
import { createDescriptionList, createElement, formatQuantity, getElement, setText, showDialog, showMessage } from "./dom.js";
import { connectEvidence } from "./evidence.js";
import { populateFilters } from "./filters.js";
import * as list from "./list.js";
import { refreshPanel, refreshReadiness } from "./panel.js";
import { connectRuns, pollProgress, refreshRuns, showRun } from "./runs.js";

const SEARCH_DEBOUNCE_MS = 150;
const VERDICT_KEYS = { y: "yes", 1: "yes", n: "no", 0: "no", s: "unsure", backspace: "clear", delete: "clear" };
const KEY_ACTIONS = {
  arrowdown: () => list.moveSelection(1),
  j: () => list.moveSelection(1),
  arrowup: () => list.moveSelection(-1),
  k: () => list.moveSelection(-1),
  arrowright: list.loadNextPage,
  arrowleft: () => list.loadPreviousPage(),
  e: list.editSurface,
};
let searchTimer = null;

const focusList = () => getElement("list").focus({ preventScroll: true });

function applyFilters(changes) {
  clearTimeout(searchTimer);
  searchTimer = null;
  enqueueTask(() => list.applyFilters(changes));
}

// Only the user moves the focus out of a field, so text that is typed there is never a shortcut.
function handleKey(event) {
  const key = event.key.toLowerCase();
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (getElement("dialog").open || event.isComposing) return;
  if (event.target.matches("input:not([type=checkbox]), select, option")) {
    if (key !== "enter" && key !== "escape") return;
    if (searchTimer) applyFilters();
    focusList();
  } else if (!list.hasLoadedPage()) {
    return;
  } else if (hasModifier ? key === "z" && !event.altKey : key === "u") {
    if (!event.repeat) enqueueTask(list.undoEdit);
  } else if (hasModifier) {
    return;
  } else if (key === "/") {
    getElement("search").focus();
  } else if (key in VERDICT_KEYS) {
    // A held key would judge unread rows.
    if (!event.repeat) enqueueInput(() => list.submitVerdict(VERDICT_KEYS[key]));
  } else if (key in KEY_ACTIONS) {
    enqueueInput(KEY_ACTIONS[key]);
  } else {
    return;
  }
  event.preventDefault();
}

function storeAnnotator() {
  const annotator = getElement("annotator").value.trim();
  // Each tab keeps its own name, and a new tab starts with the latest one.
  sessionStorage.annotator = localStorage.annotator = annotator;
  Object.assign(getElement("annotator-export"), { hidden: !annotator, search: new URLSearchParams({ annotator }) });
}

function showTexts(texts) {
  const note = "To add texts, start the workbench with them. To remove one, start it with --remove and its path.";
  const items = texts.map((path) => createElement("li", "", path));
  showDialog("Texts", createElement("p", "muted", note), createElement("ul", "", ...items));
}

function showNames({ descriptions, terminal_descriptions: terminalDescriptions }) {
  const lists = [
    createDescriptionList("Terminals, for your own formula", terminalDescriptions),
    createDescriptionList("Measures", descriptions),
  ];
  for (const node of lists) node.open = true;
  showDialog("Measures and terminals", ...lists);
}

async function initializePage() {
  const project = await getJson("project");
  getElement("project-name").textContent = project.name;
  getElement("tbx-export").hidden = !project.language;
  setText("show-texts", project.texts.length ? formatQuantity(project.texts.length, "text") : "");
  getElement("show-texts").onclick = () => showTexts(project.texts);
  getElement("show-names").onclick = () => showNames(project);
  populateFilters(project);
  pollProgress();
  await list.restoreView(project.name, project.count_id).finally(refreshRuns);
  showRankingRun();
}

function showRankingRun() {
  const runId = getElement("measure").value.match(/^#(\d+)$/)?.[1];
  if (runId) showRun(Number(runId));
}

document.onkeydown = handleKey;
getElement("filters").onsubmit = (event) => event.preventDefault();
getElement("filters").onchange = ({ target }) => {
  if (target.id !== "search") applyFilters();
  if (target.id === "measure") showRankingRun();
};
getElement("search").oninput = () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(applyFilters, SEARCH_DEBOUNCE_MS);
};
getElement("annotator").onchange = () => {
  storeAnnotator();
  showMessage("");
  enqueueTask(list.switchAnnotator);
};
getElement("message").onclick = () => showMessage("");
getElement("previous").onclick = () => enqueueTask(() => list.loadPreviousPage());
getElement("next").onclick = () => enqueueTask(list.loadNextPage);
getElement("show-proposals").onclick = () => applyFilters({ view: "proposed", search: "" });
getElement("show-dropped").onclick = () => applyFilters({ view: "dropped", search: "" });
getElement("show-agreement").onclick = () => enqueueTask(() => showAgreement());
getElement("draw").onclick = () =>
  enqueueTask(async () => {
    await postJson("draw");
    showMessage("The next proposals include new test rows.");
    refreshPanel();
    refreshRuns();
  });
connectEvidence((search) => applyFilters({ search, view: "all" }));
connectRuns({ applyFilters: list.applyFilters, refreshReadiness });

getElement("annotator").value = sessionStorage.annotator ?? localStorage.annotator ?? "";
storeAnnotator();
getElement(getElement("annotator").value ? "list" : "annotator").focus();
enqueueTask(initializePage);

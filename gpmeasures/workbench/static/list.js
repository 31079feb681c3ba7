// The candidate list. Its rows change only through `loadPage`, which only a user's action calls.
import { discardPendingInput, enqueueInput, enqueueTask, getJson, postEdit, requireAnnotator } from "./api.js";
import { createElement, createVerdictButtons, formatCount, formatQuantity, formatRange, formatScore, getElement, showMessage } from "./dom.js";
import { showEvidence } from "./evidence.js";
import { buildQuery, readFilters, writeFilters } from "./filters.js";
import { refreshPanel, refreshTotals } from "./panel.js";

const MAX_PREFIX_LENGTH = 24;
const MAX_REMEMBERED_PAGES = 50;

let storageKey;
let page = { rows: [], offset: 0, total: 0 };
let selectedIndex = 0;
// The filters, offset, n-grams and selected n-gram of each page that was shown, the current one last.
let snapshots = [];

export const hasLoadedPage = () => "page_size" in page;
const getSnapshot = () => snapshots.at(-1);
const getRowNode = (rowIndex) => getElement("rows").children[rowIndex];
const isProposalView = ({ view, search }) => view === "proposed" && !search.trim();

function highlightSurface(example, surface) {
  // An entire word takes precedence over a substring. Scripts without spaces have only the latter.
  const pattern = RegExp.escape(surface);
  const match = new RegExp(`(?<![\\p{L}\\p{N}])${pattern}(?![\\p{L}\\p{N}])`, "iu").exec(example);
  const start = match?.index ?? example.search(new RegExp(pattern, "iu"));
  if (start < 0) return [example];
  const wordStart = start > MAX_PREFIX_LENGTH ? example.indexOf(" ", start - MAX_PREFIX_LENGTH) + 1 : 0;
  const prefix = (wordStart ? "… " : "") + example.slice(Math.min(wordStart, start), start);
  const end = start + surface.length;
  return [prefix, createElement("mark", "", example.slice(start, end)), example.slice(end)];
}

function renderRow(row, rowIndex) {
  const buttons = createVerdictButtons(row.verdict, (verdict) => enqueueInput(() => submitVerdict(verdict, rowIndex)));
  for (const button of buttons.children) button.tabIndex = -1;
  const example = row.is_candidate
    ? highlightSurface(row.example, row.corpus_surface)
    : [createElement("i", "", "No longer a candidate. Clear the verdict to remove it.")];
  const node = createElement(
    "tr",
    row.verdict ?? "",
    createElement("td", "", buttons),
    createElement("td", "term", createElement("b", "", row.surface)),
    createElement("td", "example", createElement("div", "", ...example)),
    createElement("td", "number", row.is_candidate && formatCount(row.frequency)),
    createElement("td", "number", formatScore(row.score)),
  );
  node.onclick = ({ target }) => {
    if (target.matches("input")) return;
    getElement("list").focus({ preventScroll: true });
    if (!target.matches("button")) enqueueInput(() => selectRow(rowIndex));
  };
  node.children[1].ondblclick = ({ target }) => {
    if (!target.matches("input")) enqueueInput(editSurface);
  };
  return node;
}

function selectRow(rowIndex) {
  selectedIndex = Math.max(0, Math.min(rowIndex, page.rows.length - 1));
  page.rows.forEach((_, index) => (getRowNode(index).ariaSelected = index === selectedIndex));
  getRowNode(selectedIndex)?.scrollIntoView({ block: "nearest" });
  getSnapshot().selected = page.rows[selectedIndex]?.ngram;
  sessionStorage[storageKey] = JSON.stringify(snapshots);
  showEvidence(page.rows[selectedIndex], buildQuery(getSnapshot().filters).measure);
}

function updateRow(row) {
  const rowIndex = page.rows.indexOf(row);
  if (rowIndex < 0) return;
  getRowNode(rowIndex).replaceWith(renderRow(row, rowIndex));
  getRowNode(rowIndex).ariaSelected = rowIndex === selectedIndex;
}

function renderPager(filters) {
  const { rows, offset, total } = page;
  const isProposal = isProposalView(filters);
  let range = formatRange(offset, rows.length, Math.max(total, offset + rows.length));
  if (isProposal) range = formatQuantity(rows.length, "proposal");
  getElement("page-range").textContent = rows.length ? range : "";
  getElement("empty-note").hidden = rows.length > 0;
  getElement("previous").disabled = !offset;
  getElement("next").disabled = !isProposal && getNextOffset() >= total - countDepartedRows();
}

// With `ngrams`, exactly those rows are shown. `selected` is an n-gram, or -1 for the last row.
async function loadPage({ filters, offset = 0, ngrams = [], selected }) {
  page = await getJson("rows", { ...buildQuery(filters), offset, ngrams });
  const shownNgrams = page.rows.map((row) => row.ngram);
  // Unchanged rows keep their selection, to which the pending keys refer.
  if (shownNgrams.join("\n") === getSnapshot()?.ngrams.join("\n")) {
    const previousSnapshot = snapshots.pop();
    selected ??= previousSnapshot.selected;
  } else {
    discardPendingInput();
  }
  snapshots = [...snapshots, { filters, offset: page.offset, ngrams: shownNgrams }].slice(-MAX_REMEMBERED_PAGES);
  page.initialMatchCount = countMatchingRows();
  getElement("rows").replaceChildren(...page.rows.map(renderRow));
  renderPager(filters);
  selectRow(selected === -1 ? Infinity : shownNgrams.indexOf(selected));
  refreshPanel();
}

// A row that was judged after its page was selected may have left the view, which shifts the offsets.
function countMatchingRows() {
  const { view } = getSnapshot().filters;
  if (view === "all" || view === "proposed") return page.rows.length;
  return page.rows.filter(({ verdict }) => view === "dropped" || view === (verdict ?? "unjudged")).length;
}

const countDepartedRows = () => page.initialMatchCount - countMatchingRows();
const getNextOffset = () => page.offset + countMatchingRows();

export async function loadNextPage() {
  const { filters } = getSnapshot();
  if (!getElement("next").disabled) await loadPage({ filters, offset: isProposalView(filters) ? 0 : getNextOffset() });
}

export async function loadPreviousPage(selected) {
  if (page.offset) await loadPage({ filters: getSnapshot().filters, offset: page.offset - page.page_size, selected });
}

export function moveSelection(step) {
  if (selectedIndex + step >= page.rows.length) return loadNextPage();
  return selectedIndex + step < 0 ? loadPreviousPage(-1) : selectRow(selectedIndex + step);
}

export async function applyFilters(changes = {}) {
  writeFilters(changes);
  showMessage("");
  await loadPage({ filters: readFilters() });
}

// Every view but the first depends on the annotator, so its rows are selected again.
export function switchAnnotator() {
  const snapshot = getSnapshot();
  return snapshot?.filters.view === "all" ? loadPage(snapshot) : applyFilters();
}

// `countId` identifies the candidates, since a stored view is invalid after a recount.
export async function restoreView(projectName, countId) {
  storageKey = `view ${projectName} ${countId}`;
  snapshots = JSON.parse(sessionStorage[storageKey] ?? "[]");
  writeFilters(getSnapshot()?.filters ?? {});
  await loadPage({ ...getSnapshot(), filters: readFilters() });
}

// A row shows its verdict only after the server has stored it.
export async function submitVerdict(verdict, rowIndex = selectedIndex) {
  const row = page.rows[rowIndex];
  if (!row) return;
  await postEdit("verdict", { ngram: row.ngram, verdict });
  row.verdict = verdict === "clear" ? null : verdict;
  selectedIndex = rowIndex;
  updateRow(row);
  showMessage(`Saved: ${row.surface}, ${verdict}`);
  refreshTotals();
  const isLast = rowIndex === page.rows.length - 1 && getElement("next").disabled;
  await (verdict === "clear" || isLast ? selectRow(rowIndex) : moveSelection(1));
}

// Returns to the page on which the undone row was shown, or else adds the row to this page.
export async function undoEdit() {
  // The key was pressed while the editor was opening, so it was meant as text.
  if (document.activeElement.matches(".term input")) return;
  const { kind, ngram, surface } = await postEdit("undo");
  const current = getSnapshot();
  const snapshot = snapshots.findLast(({ ngrams }) => ngrams.includes(ngram));
  const target = snapshot ?? { ...current, ngrams: [ngram, ...current.ngrams.slice(0, -1)] };
  writeFilters(target.filters);
  await loadPage({ ...target, selected: ngram });
  showMessage(`Undone: the ${kind === "surface" ? "corrected form" : kind} of ${surface}`);
}

export function editSurface() {
  const row = page.rows[selectedIndex];
  if (!row) return;
  requireAnnotator();
  // Keys that were pressed while the editor was opening are text, not verdicts.
  discardPendingInput();
  const input = Object.assign(createElement("input", ""), { value: row.surface, maxLength: 200, ariaLabel: "Written form" });
  getRowNode(selectedIndex).children[1].replaceChildren(input);
  input.select();
  input.onkeydown = ({ key }) => {
    if (key === "Escape") input.value = row.surface;
  };
  // Switching to another window also blurs the input, but must not end the edit.
  input.onblur = () => document.activeElement !== input && enqueueTask(() => saveSurface(row, input));
}

// If saving fails, the editor keeps the text.
async function saveSurface(row, input) {
  if (input.value !== row.surface) {
    row.surface = (await postEdit("surface", { ngram: row.ngram, surface: input.value })).surface;
    showMessage(`Saved: ${row.surface}`);
  }
  input.onblur = null;
  updateRow(row);
}

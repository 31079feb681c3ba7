// The evidence for the selected row: its concordance, or the explanation of its score.
import { getJson, makeLatestLoader } from "./api.js";
import { createButton, createDescriptionList, createElement, createTable, formatCount, formatRange, formatScore, getElement } from "./dom.js";

let selection = { row: null, measure: "" };
let activeTab = "concordance";
let searchTerm;

// `entries` are pairs of a text and its count, which may be null.
function renderCountList(className, title, entries, renderText) {
  const items = entries.map(([text, count]) =>
    createElement("li", "", renderText(text), count && createElement("small", "", formatCount(count))),
  );
  return items.length > 0 && createElement("div", className, createElement("h3", "", title), createElement("ul", "", ...items));
}

function renderLine({ document: documentName, left, match, right }) {
  const node = createElement(
    "p",
    "line",
    createElement("span", "left", createElement("span", "", left)),
    createElement("mark", "", match),
    createElement("span", "right", right),
  );
  return Object.assign(node, { title: `${documentName}: ${left}${match}${right}` });
}

function renderConcordance({ lines, offset, total, page_size: pageSize, variants, longer_terms: longerTerms }) {
  const { example, ngram, tags } = selection.row;
  getElement("concordance-pager").hidden = !total;
  if (total) {
    getElement("concordance-range").textContent = formatRange(offset, lines.length, total);
    Object.assign(getElement("previous-lines"), { disabled: !offset, onclick: () => loadEvidence(offset - pageSize) });
    Object.assign(getElement("next-lines"), { disabled: offset + pageSize >= total, onclick: () => loadEvidence(offset + pageSize) });
  }
  const lineNodes = lines?.map(renderLine) ?? [
    createElement("p", "", example),
    createElement("p", "muted", "To see every occurrence, start the workbench with the texts instead of a table."),
  ];
  if (total === 0) lineNodes.push(createElement("p", "muted", "It does not occur in the project's current texts."));
  const forms = createElement(
    "div",
    "forms",
    renderCountList("variants", "Variants", variants, (text) => text),
    renderCountList("longer-terms", "In longer candidates", longerTerms, (text) => createButton("link", text, () => searchTerm(text))),
    renderCountList("lemmas", "Lemmas", [[[ngram, tags].filter(Boolean).join(" · "), null]], (text) => text),
  );
  return [createElement("div", "lines", ...lineNodes), forms];
}

function renderExplanation({ score, terms, similar_accepted: similarTerms, descriptions }) {
  getElement("concordance-pager").hidden = true;
  if (score === null) return [createElement("p", "muted", "This measure is undefined for this candidate. Select another measure.")];
  const rows = terms.map(({ weight, formula, meaning, contribution, mean }) => [
    createElement("b", contribution >= mean ? "above-mean" : "below-mean", formatScore(contribution)),
    formatScore(mean),
    createElement("span", "", meaning, createElement("code", "", `${weight} × ${formula}`)),
  ]);
  const explanation = createElement(
    "div",
    "explanation",
    createTable("", ["Adds", "Typical", `The score ${formatScore(score)} is the sum of`], rows),
    similarTerms.length > 0 && createElement("p", "", `The most similar accepted terms: ${similarTerms.join(", ")}.`),
    createDescriptionList("What the names mean", descriptions),
  );
  return [explanation];
}

const loadEvidence = makeLatestLoader(
  async (offset = 0) => {
    const { row, measure } = selection;
    if (!row) return {};
    return getJson(activeTab, { ngram: row.ngram, offset, measure }).catch(({ message }) => ({ message }));
  },
  (result) => {
    const render = activeTab === "concordance" ? renderConcordance : renderExplanation;
    const hasEvidence = selection.row && !result.message;
    getElement("concordance-pager").hidden = true;
    getElement("evidence-term").textContent = selection.row?.surface ?? "";
    getElement("evidence-body").replaceChildren(...(hasEvidence ? render(result) : [result.message ?? ""]));
  },
);

export function showEvidence(row, measure) {
  if (row === selection.row) return;
  selection = { row, measure };
  loadEvidence();
}

export function connectEvidence(onSearch) {
  searchTerm = onSearch;
  const tabs = ["concordance", "explanation"];
  for (const tab of tabs) {
    getElement(`${tab}-tab`).onclick = () => {
      activeTab = tab;
      for (const name of tabs) getElement(`${name}-tab`).ariaPressed = name === tab;
      loadEvidence();
    };
  }
}

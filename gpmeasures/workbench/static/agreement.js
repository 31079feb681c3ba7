// The dialog in which annotators see their agreement, and resolve their disputes.
import { enqueueTask, getJson, postEdit } from "./api.js";
import { createElement, createTable, createVerdictButtons, formatCount, showDialog } from "./dom.js";
import { refreshPanel } from "./panel.js";

const formatCoefficient = (value) => (value === null ? "undefined" : value.toFixed(2));

function renderPairs(pairs, alpha) {
  const rows = pairs.map((pair) => [
    pair.annotators.join(" and "),
    formatCount(pair.shared_count),
    `${Math.round(100 * pair.observed_agreement)}%`,
    formatCoefficient(pair.kappa),
  ]);
  const note =
    `Krippendorff's alpha, for all annotators, is ${formatCoefficient(alpha)}. Kappa and alpha are 1 for ` +
    "perfect agreement, 0 for agreement by chance, and undefined if all verdicts are equal.";
  return [createTable("pairs", ["Annotators", "Shared rows", "Equal verdicts", "Cohen's kappa"], rows), createElement("p", "muted", note)];
}

function renderDispute({ ngram, surface, verdicts, label, resolution }, ngramOrder) {
  const resolveDispute = (verdict) =>
    enqueueTask(async () => {
      await postEdit("resolution", { ngram, verdict });
      await showAgreement(ngramOrder);
      refreshPanel();
    });
  return [
    createElement("b", "", surface),
    Object.entries(verdicts).map(([name, verdict]) => `${name}: ${verdict}`).join(", "),
    label === null ? "tie, left out" : `${label ? "yes" : "no"}, ${resolution ? "resolved" : "by majority"}`,
    createVerdictButtons(resolution, resolveDispute),
  ];
}

// `previousOrder` keeps the rows in their positions while the dialog is open.
export async function showAgreement(previousOrder = []) {
  const { pairs, alpha, disputes } = await getJson("agreement");
  if (!pairs.length) {
    return showDialog("Agreement", "No row has been judged by two people yet. Let a second annotator judge the proposed rows.");
  }
  disputes.sort((first, second) => previousOrder.indexOf(first.ngram) - previousOrder.indexOf(second.ngram));
  const ngramOrder = disputes.map(({ ngram }) => ngram);
  const rows = disputes.map((dispute) => renderDispute(dispute, ngramOrder));
  const table = createTable("disputes", ["Disputed term", "Verdicts", "Label", "Resolve as"], rows);
  showDialog("Agreement", ...renderPairs(pairs, alpha), rows.length ? table : "No row is disputed.");
}

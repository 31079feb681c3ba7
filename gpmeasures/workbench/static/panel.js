// The annotator's totals, and the verdicts that the next run still needs.
import { getJson, makeLatestLoader } from "./api.js";
import { formatCount, formatQuantity, getElement, setText } from "./dom.js";

// `total` also counts the rows that may have either verdict.
function formatMissing({ yes, no, total }) {
  const parts = [yes && `${yes} more yes`, no && `${no} more no`].filter(Boolean).join(" and ");
  if (!parts) return `${total} more yes or no`;
  return total > yes + no ? `${parts} (${total} more verdicts in all)` : parts;
}

function formatReadiness({ missing: { length, training, test, verdict }, test_row_count: testRowCount }) {
  const scope = length ? ` on ${length}-word candidates` : "";
  const sentences = [];
  if (training.total) sentences.push(`Evolving needs ${formatMissing(training)}${scope}.`);
  const testRows = `${formatQuantity(testRowCount, "test row")} so far`;
  if (test.total) sentences.push(`A comparison needs ${formatMissing(test)} among the test rows, which are every third proposal (${testRows}).`);
  else if (verdict.total) sentences.push(`A conclusive comparison needs ${formatMissing(verdict)} among the test rows (${testRows}).`);
  else sentences.push(`A run will be compared with other measures on ${formatQuantity(testRowCount, "test row")}.`);
  if (training.total || (!test.total && verdict.total)) sentences.push("Terms with the same last word count once.");
  return sentences.join(" ");
}

export const refreshReadiness = makeLatestLoader(
  () => getJson("readiness"),
  (readiness) => {
    const unverifiedCount = readiness.unverified_test_row_count;
    setText("readiness", formatReadiness(readiness));
    setText(
      "unverified-note",
      unverifiedCount
        ? `${formatQuantity(unverifiedCount, "test row")} from a sheet with no column chance. If it was no random sample, the figures describe only rows like its own.`
        : "",
    );
    getElement("use-count").textContent = readiness.test_set_use_count;
    getElement("reuse-warning").hidden = !readiness.is_test_set_overused;
    for (const name of ["joint", "lexical"]) getElement(name).checked = readiness[name];
  },
);

export const refreshTotals = makeLatestLoader(
  () => getJson("totals", { annotator: getElement("annotator").value }),
  (totals) => {
    for (const verdict of ["yes", "no"]) setText(`${verdict}-count`, formatCount(totals.verdict_counts[verdict] ?? 0));
    setText("totals-note", totals.annotator && `by ${totals.annotator}`);
    setText("dropped-count", `Judged terms that are no longer candidates: ${formatCount(totals.dropped_count)}.`);
    getElement("dropped-note").hidden = !totals.dropped_count;
    // Readiness depends on everyone's verdicts, so a change after one key would reveal another's.
    if (!totals.has_other_annotators) refreshReadiness();
  },
);

export function refreshPanel() {
  refreshTotals();
  refreshReadiness();
}

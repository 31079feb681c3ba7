// One formula of a run: its comparison, its front and its terms.
import { createDescriptionList, createElement, createTable, formatQuantity } from "./dom.js";
import { createFrontPlot } from "./plots.js";

function renderVerdict(comparison) {
  const summary = comparison?.summary ?? "This run has too few test rows for a comparison: judge more of the proposed rows, and evolve again.";
  const [claim, ...caveats] = summary.split(/(?<=\.) (?=[A-Z])/);
  const details = createElement("details", "", createElement("summary", "", "Details"), caveats.join(" "));
  const className = comparison?.verdict === "better" ? "success" : "warning";
  return createElement("div", `run-verdict ${className}`, claim, caveats.length > 0 && details);
}

function renderComparison({ headers, rows, descriptions }) {
  const describe = (name) => Object.assign(createElement("span", "", name), { title: descriptions[name] ?? "" });
  const formatEstimate = ([value, interval]) => createElement("span", "", `${value} `, createElement("small", "", interval));
  const cells = rows.map(([name, estimate]) => [describe(name), formatEstimate(estimate.split(" "))]);
  return createElement(
    "div",
    "",
    createElement("h3", "", "On this run's own test rows, with 95% intervals"),
    createTable("comparison", headers.map(describe), cells),
    createDescriptionList("What the measures and metrics mean", descriptions),
  );
}

export function renderRunSection(section, selectSize) {
  const { length, size, default_size: defaultSize } = section;
  const termRows = section.terms.map(([weight, share, term, meaning]) => [
    share,
    createElement("span", "", createElement("code", "", `${weight} × ${term}`), createElement("small", "", meaning)),
  ]);
  const caption =
    `Validation quality by formula size, from ${formatQuantity(section.training_count, "verdict")}. Click a point to use its formula. ` +
    `Size ${size} is in use${size === defaultSize ? "" : `; the run chose ${defaultSize}`}.`;
  return createElement(
    "div",
    "run-section",
    length > 0 && createElement("h3", "", `${length}-word candidates`),
    createElement("code", "formula", section.formula),
    renderVerdict(section.comparison),
    section.prior_note && createElement("p", "warning", section.prior_note),
    createElement("figure", "", createFrontPlot(section.front, size, selectSize), createElement("figcaption", "", caption)),
    createTable("terms", ["Share", "Term"], termRows),
    createDescriptionList("What the names mean", section.terminal_descriptions),
    section.comparison && renderComparison(section.comparison),
  );
}

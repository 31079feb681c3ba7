// The controls that select the view, the ranking and the filters.
import { formatCount, formatQuantity, getElement } from "./dom.js";

const CUSTOM_FORMULA = "=";
const FIELD_IDS = ["view", "length", "measure", "formula", "tags", "min_frequency", "search"];
let descriptions = {};

export const getRunMeasure = (runId) => `#${runId}`;

export const readFilters = () => Object.fromEntries(FIELD_IDS.map((id) => [id, getElement(id).value]));

export function writeFilters(values) {
  for (const [id, value] of Object.entries(values)) getElement(id).value = value;
  const { measure, search } = readFilters();
  getElement("formula-field").hidden = measure !== CUSTOM_FORMULA;
  getElement("length").disabled = Boolean(search.trim());
  getElement("measure-description").textContent = descriptions[measure] ?? "";
}

export function buildQuery({ formula, ...filters }) {
  const measure = filters.measure === CUSTOM_FORMULA ? formula : filters.measure;
  return { ...filters, measure, annotator: getElement("annotator").value };
}

export function populateFilters(project) {
  descriptions = project.descriptions;
  const lengths = Object.entries(project.lengths).map(
    ([length, rowCount]) => new Option(`${formatQuantity(Number(length), "word")} (${formatCount(rowCount)})`, length),
  );
  getElement("length").append(new Option("all", "0"), ...lengths);
  const names = new Set([project.default_measure, ...project.measures]);
  getElement("measure").append(
    ...[...names].map((name) => Object.assign(new Option(name), { title: descriptions[name] ?? "" })),
  );
  getElement("measure").add(new Option("my own formula…", CUSTOM_FORMULA), 1);
  for (const runId of project.run_ids) addRunOption(runId);
  getElement("tags").append(new Option("any", ""), ...project.tag_patterns.map((tags) => new Option(tags)));
  getElement("tags").parentElement.hidden = !project.tag_patterns.length;
}

// Options are only added, so that the selected one never changes.
export function addRunOption(runId) {
  const select = getElement("measure");
  if ([...select.options].some(({ value }) => value === getRunMeasure(runId))) return;
  select.add(new Option(`run ${runId}`, getRunMeasure(runId)), 1);
  descriptions[getRunMeasure(runId)] = `The formula of run ${runId}, which was evolved from this project's verdicts`;
}

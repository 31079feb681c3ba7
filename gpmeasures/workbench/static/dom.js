// Creating and formatting the elements of the page.
export const getElement = (id) => document.getElementById(id);

// String children become text nodes, so corpus text is never parsed as HTML.
export function createElement(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.filter(Boolean));
  return node;
}

export const createButton = (className, text, onclick) =>
  Object.assign(createElement("button", className, text), { onclick });

export function createTable(className, headers, rows) {
  const createRow = (tag, cells) => createElement("tr", "", ...cells.map((cell) => createElement(tag, "", cell)));
  return createElement("table", className, createRow("th", headers), ...rows.map((cells) => createRow("td", cells)));
}

// The yes and no buttons. Pressing the current verdict clears it.
export function createVerdictButtons(currentVerdict, submitVerdict) {
  const buttons = ["yes", "no"].map((verdict) => {
    const button = createButton(verdict, verdict, (event) => {
      // The second click of a double click could reach a row that has just appeared.
      if (event.detail < 2) submitVerdict(currentVerdict === verdict ? "clear" : verdict);
    });
    button.ariaPressed = currentVerdict === verdict;
    return button;
  });
  return createElement("span", "verdict", ...buttons);
}

export function createDescriptionList(summary, descriptions) {
  const items = Object.entries(descriptions).flatMap(([name, description]) => [
    createElement("dt", "", name),
    createElement("dd", "", description),
  ]);
  return createElement("details", "", createElement("summary", "", summary), createElement("dl", "", ...items));
}

export function setText(id, text) {
  Object.assign(getElement(id), { textContent: text, hidden: !text });
}

export function showMessage(text, isError = false) {
  Object.assign(getElement("message"), { textContent: text, className: isError ? "error" : "" });
}

export const showError = (error) => showMessage(error.message, true);

export function showDialog(title, ...children) {
  getElement("dialog-title").textContent = title;
  getElement("dialog-body").replaceChildren(...children);
  if (!getElement("dialog").open) getElement("dialog").showModal();
}

export const formatCount = (count) => count.toLocaleString("en");
export const formatQuantity = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export function formatScore(score) {
  if (score == null) return "";
  const magnitude = Math.abs(score);
  if (magnitude >= 1e6 || (score && magnitude < 0.01)) return score.toExponential(1);
  return magnitude < 10 ? score.toFixed(3) : String(Number(score.toPrecision(4)));
}

export const formatRange = (offset, count, total) =>
  `${formatCount(offset + 1)}–${formatCount(offset + count)} of ${formatCount(total)}`;

// The learning curves of the active run, and the size–quality plot of a run's front.
const LEFT = 30;
const RIGHT = 290;
const TOP = 10;
const BOTTOM = 92;

function createSvgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function makeAxes(xMax, values) {
  const yMin = Math.floor(Math.min(...values, 0.9) * 10) / 10;
  const yMax = Math.max(Math.ceil(Math.max(...values, 0) * 10) / 10, yMin + 0.1);
  const scaleX = (value) => LEFT + ((RIGHT - LEFT) * value) / xMax;
  const scaleY = (value) => BOTTOM - ((BOTTOM - TOP) * (value - yMin)) / (yMax - yMin);
  const nodes = [
    ...[yMin, yMax].flatMap((value) => [
      createSvgElement("line", { x1: LEFT, x2: RIGHT, y1: scaleY(value), y2: scaleY(value) }),
      createSvgElement("text", { x: 0, y: scaleY(value) + 4 }, value.toFixed(1)),
    ]),
    ...[0, xMax].map((value) => createSvgElement("text", { x: scaleX(value), y: 108, "text-anchor": "middle" }, value)),
  ];
  const createLine = (className, points) =>
    createSvgElement("polyline", { class: className, points: points.map(([x, y]) => `${scaleX(x)},${scaleY(y)}`).join(" ") });
  return { scaleX, scaleY, nodes, createLine };
}

// Each curve has a pair of a training and a validation value per generation.
export function drawCurves(svg, curves) {
  const axes = makeAxes(Math.max(20, ...curves.map((curve) => curve.length - 1)), curves.flat(2));
  const lines = curves.flatMap((curve) =>
    ["training", "validation"].map((split, splitIndex) =>
      axes.createLine(split, curve.map((pair, generation) => [generation, pair[splitIndex]])),
    ),
  );
  svg.replaceChildren(...axes.nodes, ...lines);
}

export function createFrontPlot(front, selectedSize, selectSize) {
  const axes = makeAxes(front.at(-1).size + 1, front.map(({ quality }) => quality));
  const points = front.map(({ size, quality, text }) => {
    const label = `Size ${size}, validation quality ${quality.toFixed(3)}: ${text}`;
    const position = { cx: axes.scaleX(size), cy: axes.scaleY(quality), r: 5 };
    const attributes = { role: "button", tabindex: 0, "aria-pressed": size === selectedSize, "data-size": size };
    const point = createSvgElement("circle", { ...position, ...attributes }, createSvgElement("title", {}, label));
    point.onclick = () => selectSize(size);
    point.onkeydown = ({ key }) => {
      if (key === "Enter" || key === " ") selectSize(size);
    };
    return point;
  });
  const line = axes.createLine("front-line", front.map(({ size, quality }) => [size, quality]));
  return createSvgElement("svg", { class: "front", viewBox: "0 0 300 110" }, ...axes.nodes, line, ...points);
}

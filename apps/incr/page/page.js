// Fills the page from the analysis in #data. Names reach the page only as text, never as markup.
"use strict";

/**
 * @typedef {{name: string, model: string, workers: number, compute_us: number,
 *            transfer_us: number, idle_us: number}} Device
 * @typedef {{size: number, unit: string, learned_us: number, uncertainty: number}} Typical
 * @typedef {{device: string, tasks: number, share: number, typical: ?Typical,
 *            transfer_us: number, probes: number, left_out: ?string}} Row
 * @typedef {[number, string, number, ?number, number]} Note
 *     device, event, at_us, learned_us, uncertainty
 * @typedef {{name: string, size: number, unit: string, devices: Row[], notes: Note[]}} Codelet
 * @typedef {{kind: string, title: string, text: string, gain_us: ?number}} Advice
 * @typedef {{meaning: string, rank: ?number, work_us: number, critical_path_us: number,
 *            links_us: number, above_bound: Object<string, number>,
 *            critical_path: {name: string, tasks: number, time_us: number}[],
 *            links: {from: string, to: string, bytes: number, time_us: number}[]}} Limits
 */

/** @type {{host: string, starpu_version: string, tasks: number, elapsed_us: number,
 *          lower_bound_us: ?number, codelet_count: number, advice: Advice[], devices: Device[],
 *          codelets: Codelet[], limited_by: ?string, limits: ?Limits}} */
const run = JSON.parse(document.getElementById("data").textContent);

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900"];
const TIME_PARTS = [
  { key: "compute_us", label: "Computing", colour: "#3d8f6f" },
  { key: "transfer_us", label: "Waiting for data", colour: "#c8553d" },
  { key: "idle_us", label: "Idle", colour: "#aab2bd" },
];
const ABOVE_BOUND = [
  { key: "dependencies_us", label: "Waiting for other tasks", colour: "#0072b2" },
  { key: "transfers_us", label: "Waiting for data", colour: "#c8553d" },
  { key: "submission_us", label: "Waiting for the program", colour: "#e69f00" },
  { key: "overhead_us", label: "Starting tasks", colour: "#cc79a7" },
  { key: "placement_us", label: "Slower or busy devices, and warm-ups", colour: "#aab2bd" },
];
const LIMITS = { critical_path: "the critical path", work: "the work", transfers: "transfers",
                 submission: "submission", overhead: "overhead" };
const MARKS = { probe: "triangle", change: "rectRot", left_out: "crossRot" };
const PREFIXES = ["", "k", "M", "G", "T", "P"];
const CHARTED_CODELETS = 12;
const SHOWN_LINKS = 6;
const LABEL_LETTERS = 28;

/** @type {(device: number) => string} */
const colourOf = (device) => COLOURS[device % COLOURS.length];

/** @type {(fraction: number) => string} */
const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;

/** @type {(value: number) => string} */
const count = (value) => value.toLocaleString("en");

/** @type {(device: Device, key: string) => number} */
const partOfTime = (device, key) =>
  device[key] / (device.compute_us + device.transfer_us + device.idle_us || 1);

/** @type {(time_us: ?number) => string} */
function duration(time_us) {
  if (!time_us) return "–";
  const [scale, unit] = time_us >= 1e6 ? [1e6, "s"] : time_us >= 1e3 ? [1e3, "ms"] : [1, "µs"];
  return `${Number((time_us / scale).toPrecision(3))} ${unit}`;
}

/** @type {(task: {size: number, unit: string}) => string} */
function sizeText({ size, unit }) {
  // The policy gives 1 byte to a task that states no size and has no data.
  if (unit === "bytes" && size <= 1) return "no stated size";
  if (unit !== "flops" && unit !== "bytes")
    return `${count(Math.round(size))} ${unit === "size_base" ? "units" : unit}`;
  const rounded = Number(size.toPrecision(3));
  const step = Math.max(0, Math.min(PREFIXES.length - 1, Math.floor(Math.log10(rounded) / 3)));
  const symbol = PREFIXES[step] + (unit === "flops" ? "flop" : "B");
  return `${Number((rounded / 1000 ** step).toPrecision(3))} ${symbol}`;
}

/** @type {(parent: Element, tag: string, text?: string, className?: string) => HTMLElement} */
function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function showHeadline() {
  document.getElementById("subtitle").textContent =
    `The incremental policy on ${run.host}, StarPU ${run.starpu_version}`;
  const excess = Math.max(0, run.elapsed_us / run.lower_bound_us - 1);
  const figures = [
    ["Run time", duration(run.elapsed_us)],
    ["Lower bound", duration(run.lower_bound_us)],
    ["Above the bound", run.lower_bound_us ? percent(excess) : "–"],
    ["Tasks", count(run.tasks)],
  ];
  for (const [name, value] of figures) {
    const box = add(document.getElementById("headline"), "div");
    add(box, "dt", name);
    add(box, "dd", value);
  }
}

/** @type {(table: string, label: string, time_us: number, className: string) => HTMLElement} */
function addTime(table, label, time_us, className) {
  const line = add(document.querySelector(`#${table} tbody`), "tr", "", className);
  const name = add(line, "td", label);
  add(line, "td", duration(time_us), "number");
  add(line, "td", percent(time_us / run.elapsed_us), "number");
  return name;
}

/** @type {(limits: Limits) => void} */
function showAccount(limits) {
  const parts = [{ label: "Lower bound", colour: TIME_PARTS[0].colour, time_us: run.lower_bound_us },
                 ...ABOVE_BOUND.map((part) => ({ ...part, time_us: limits.above_bound[part.key] }))];
  for (const { label, colour, time_us } of parts) {
    const segment = add(document.getElementById("account-bar"), "div");
    Object.assign(segment.style, { flex: `${time_us} 0 0`, background: colour });
    segment.title = label;
    const name = addTime("account", label, time_us, "first");
    const swatch = add(name, "span", "", "swatch");
    swatch.style.background = colour;
    name.prepend(swatch);
  }
}

/** @type {(limits: Limits) => void} */
function showBounds(limits) {
  const addBound = (label, time_us) =>
    addTime("bounds", label, time_us, time_us >= run.lower_bound_us ? "first longest" : "first");
  addBound("The work", limits.work_us);
  addBound("The critical path", limits.critical_path_us);
  let rest_us = limits.critical_path_us;
  for (const { name, tasks, time_us } of limits.critical_path) {
    addTime("bounds", `${name}, ${count(tasks)} task${tasks > 1 ? "s" : ""}`, time_us, "part");
    rest_us -= time_us;
  }
  if (rest_us > limits.critical_path_us / 100) addTime("bounds", "other tasks", rest_us, "part");
  if (limits.links.length) addBound("The busiest link", limits.links_us);
  const links = [...limits.links].sort((a, b) => b.time_us - a.time_us).slice(0, SHOWN_LINKS);
  for (const { from, to, bytes, time_us } of links)
    addTime("bounds", `${from} to ${to}, ${sizeText({ size: bytes, unit: "bytes" })}`, time_us, "part");
}

function showLimits() {
  const { limits } = run;
  document.getElementById("limits").hidden = !limits;
  document.getElementById("no-limits").hidden = Boolean(limits) || !run.tasks;
  if (!limits) return;
  const where = limits.rank === null ? "" : ` on rank ${limits.rank}`;
  document.getElementById("verdict").textContent =
    `Limited by ${LIMITS[run.limited_by]}${where}: ${limits.meaning}`;
  showAccount(limits);
  showBounds(limits);
}

function showAdvice() {
  const list = document.getElementById("advice");
  for (const advice of run.advice) {
    const article = add(list, "article");
    if (advice.gain_us)
      add(article, "p", `Gains at most ${duration(advice.gain_us)}` +
                        ` (${Math.round(100 * advice.gain_us / run.elapsed_us)}%)`, "gain");
    add(article, "h3", advice.title);
    add(article, "p", advice.text);
  }
  if (!run.advice.length)
    add(list, "p", run.tasks ? "This report has too few figures to advise on." : "No task ran.");
}

function showDeviceTable() {
  for (const device of run.devices) {
    const line = add(document.querySelector("#devices tbody"), "tr", "", "first");
    add(line, "td", device.name);
    add(line, "td", device.model);
    for (const { key } of TIME_PARTS) add(line, "td", percent(partOfTime(device, key)), "number");
  }
}

function showCodeletTable() {
  const body = document.querySelector("#codelets tbody");
  for (const codelet of run.codelets) {
    codelet.devices.forEach((row, device) => {
      const line = add(body, "tr", "", device ? "" : "first");
      const { typical } = row;
      const learned = typical
        ? [sizeText(typical),
           `${duration(typical.learned_us)} ± ${Math.ceil(100 * typical.uncertainty)}%`]
        : ["–", "–"];
      add(line, "td", device ? "" : codelet.name);
      add(line, "td", row.device);
      const figures = [count(row.tasks), percent(row.share), ...learned,
                       duration(row.transfer_us), count(row.probes)];
      for (const figure of figures) add(line, "td", figure, "number");
      add(line, "td", row.left_out ?? "");
    });
  }
  document.getElementById("units").hidden =
    !run.codelets.some(({ devices }) => devices.some((row) => row.typical?.unit === "size_base"));
  const omitted = run.codelet_count - run.codelets.length;
  if (omitted)
    document.getElementById("omitted").textContent = `${omitted} lesser codelets are not shown.`;
}

/**
 * Bars that each add up to 100%.
 * @type {(id: string, names: string[], datasets: object[]) => void}
 */
function drawShares(id, names, datasets) {
  const canvas = document.getElementById(id);
  const legendLines = Math.ceil(datasets.length / 6);
  canvas.parentElement.style.height = `${3 + 1.6 * legendLines + 2.1 * names.length}rem`;
  const labels = names.map((name) =>
    name.length > LABEL_LETTERS ? `${name.slice(0, LABEL_LETTERS)}…` : name);
  new Chart(canvas, {
    type: "bar",
    data: { labels, datasets },
    options: {
      indexAxis: "y",
      scales: {
        x: { stacked: true, max: 1, ticks: { callback: (value) => `${Math.round(100 * value)}%` } },
        y: { stacked: true, grid: { display: false } },
      },
      plugins: {
        tooltip: { callbacks: { label: (item) => `${item.dataset.label}: ${percent(item.raw)}` } },
      },
    },
  });
}

/**
 * One device's curve, with the band of its uncertainty. It ends on the table's figure, since the
 * notes of a long run are thinned.
 * @type {(notes: Note[], device: number, row: Row, label: string, top_us: number) => object[]}
 */
function estimateDatasets(notes, device, { typical, left_out }, label, top_us) {
  const colour = colourOf(device);
  const known = notes.filter((note) => note[3]);
  if (typical)
    known.push([device, "final", run.elapsed_us, typical.learned_us, typical.uncertainty]);
  const curve = (sign) => known.map(([, event, at_us, time_us, doubt]) =>
    ({ x: at_us, y: time_us * (1 + doubt) ** sign, event, doubt }));
  const band = { borderWidth: 0, pointRadius: 0, pointHitRadius: 0, stepped: true };
  const isLeftOut = notes.length > 0 && left_out !== null;
  const end = { x: notes.at(-1)?.[2] ?? 0, y: known.at(-1)?.[3] ?? top_us, event: "left_out" };
  return [
    { label, data: curve(0), stepped: true, borderWidth: 2, inLegend: true, pointHitRadius: 6,
      borderColor: colour, backgroundColor: colour,
      pointStyle: known.map((note) => MARKS[note[1]] ?? "circle"),
      pointRadius: known.map((note) => (note[1] in MARKS ? 6 : note[1] === "final" ? 3 : 0)) },
    { ...band, label, data: curve(1), fill: "+1", backgroundColor: `${colour}30` },
    { ...band, label, data: curve(-1) },
    { label, data: isLeftOut ? [end] : [], pointStyle: MARKS.left_out, pointRadius: 8,
      borderWidth: 3, borderColor: colour },
  ];
}

/** @type {(item: {dataset: {label: string}, raw: object}) => string} */
function describeNote({ dataset, raw }) {
  if (raw.event === "left_out") return `${dataset.label}: left out`;
  return `${dataset.label}: ${duration(raw.y)} ± ${percent(raw.doubt)} (${raw.event})`;
}

/** @type {(codelet: Codelet) => void} */
function drawEstimates(codelet) {
  Chart.getChart("estimate-chart")?.destroy();
  const typicals = codelet.devices.flatMap((row) => row.typical ?? []);
  const top_us = Math.max(1, ...codelet.notes.map((note) => note[3]),
                          ...typicals.map((typical) => typical.learned_us));
  const sizes = [...new Set(typicals.map(sizeText))];
  const datasets = codelet.devices.flatMap((row, device) => {
    const notes = codelet.notes.filter((note) => note[0] === device).sort((a, b) => a[2] - b[2]);
    const label =
      row.device + (row.typical && sizes.length > 1 ? `, ${sizeText(row.typical)}` : "");
    return notes.length || row.typical ? estimateDatasets(notes, device, row, label, top_us) : [];
  });
  const axisTitle = `One task of ${sizes.length === 1 ? sizes[0] : "the size in the legend"}`;
  const isRound = (value) => /^[125]e/.test(Number(value.toPrecision(6)).toExponential());
  new Chart("estimate-chart", {
    type: "line",
    data: { datasets },
    options: {
      clip: 10,
      scales: {
        x: { type: "linear", min: 0, max: run.elapsed_us,
             title: { display: true, text: "Time since the first submission" },
             ticks: { includeBounds: false, callback: (value) => (value ? duration(value) : "0") } },
        y: { type: "logarithmic", title: { display: true, text: axisTitle },
             ticks: { autoSkip: false,
                      callback: (value, _, ticks) =>
                        (ticks.length < 10 || isRound(value) ? duration(value) : null) } },
      },
      plugins: {
        legend: { onClick: null,
                  labels: { filter: (item) => datasets[item.datasetIndex].inLegend } },
        tooltip: { callbacks: { title: ([item]) => duration(item.raw.x), label: describeNote } },
      },
    },
  });
}

function drawCharts() {
  const style = getComputedStyle(document.body);
  Object.assign(Chart.defaults, {
    animation: false,
    maintainAspectRatio: false,
    color: style.getPropertyValue("--faint"),
    borderColor: style.getPropertyValue("--line"),
  });
  Chart.defaults.font.family = style.fontFamily;

  drawShares("time-chart", run.devices.map((device) => device.name),
    TIME_PARTS.map(({ key, label, colour }) => ({
      label, backgroundColor: colour, data: run.devices.map((device) => partOfTime(device, key)),
    })));
  if (!run.codelets.length) return;

  const charted = run.codelets.slice(0, CHARTED_CODELETS);
  drawShares("work-chart", charted.map((codelet) => codelet.name),
    run.devices.map(({ name }, device) => ({
      label: name, backgroundColor: colourOf(device),
      data: charted.map((codelet) => codelet.devices[device].share),
    })));

  const choice = document.getElementById("codelet-choice");
  for (const codelet of run.codelets) add(choice, "option", codelet.name);
  choice.addEventListener("change", () => drawEstimates(run.codelets[choice.selectedIndex]));
  drawEstimates(run.codelets[0]);
}

showHeadline();
showLimits();
showAdvice();
showDeviceTable();
showCodeletTable();
for (const section of document.querySelectorAll(".needs-tasks"))
  section.hidden = !run.codelets.length;
if (typeof Chart === "undefined") {
  document.body.classList.add("no-charts");
  document.getElementById("codelet-choice").closest("section").hidden = true;
} else {
  drawCharts();
}
document.body.classList.add("complete");

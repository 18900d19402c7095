// Makes tables sort and draws charts. `silcorr.enliven(element)` does the same for blocks that are added later.
window.silcorr ??= (() => {
  const axis = { automargin: true, ticklabelstandoff: 3, gridcolor: "#e9edf2", zeroline: false, title: { standoff: 8, font: { size: 12 } } };
  const template = {
    layout: {
      font: { family: "system-ui, sans-serif", size: 12, color: "#4a5565" },
      margin: { l: 8, r: 12, t: 8, b: 8 },
      xaxis: axis,
      yaxis: axis,
      legend: { orientation: "h", traceorder: "normal", x: 0, y: 1.01, yanchor: "bottom" },
      minreducedheight: 10,
      barmode: "relative",
      hovermode: "closest",
      hoverlabel: { bgcolor: "#fff", bordercolor: "#aab3c0", align: "left", font: { color: "#1c2430" } },
    },
  };
  const SIDES = { x: "measured", y: "predicted" };
  const FILTERS = {{ filters | tojson }};
  const PAPER = 640; // pixels across A4 within margins of 20 mm
  let library;

  // Follows a link, unless a listener for "silcorr:go" shows its target in place and cancels the event.
  function go(element, url) {
    if (element.dispatchEvent(new CustomEvent("silcorr:go", { detail: url, bubbles: true, cancelable: true }))) location.assign(url);
  }

  // The state of the table of workloads. A saved page has it after "#workloads?", and a site's other tabs in "table".
  const state = () => new URLSearchParams(location.hash.split("?")[1] ?? new URLSearchParams(location.search).get("table") ?? location.search);

  // A link with some of its parameters changed. Null takes one out.
  function changed(link, changes) {
    const [, path, query = "", anchor = ""] = link.match(/^([^?]*)(?:\?([^#]*))?(#.*)?$/), names = new URLSearchParams(query);
    for (const [name, value] of changes) value === null ? names.delete(name) : names.set(name, value);
    return `${path}?${names}${anchor}`;
  }

  // A link that sets its `own` filter, with the others as they are now. One to another table starts without them.
  function narrowed(link, own) {
    const now = state(), to = new URLSearchParams(link.split("?")[1]?.split("#")[0]);
    const isSame = ["status", "members", ...(now.has("metric") ? ["metric"] : [])].every((name) => now.get(name) === to.get(name));
    const others = Object.entries(FILTERS).flatMap(([filter, names]) => (filter === own ? [] : names));
    return changed(link, others.map((name) => [name, isSame ? now.get(name) : null]));
  }

  function renewLinks() {
    for (const link of document.querySelectorAll("a[data-narrows]")) link.setAttribute("href", narrowed(link.getAttribute("href"), link.dataset.narrows));
  }

  async function unpack(element) {
    const letters = atob(element.textContent), bytes = new Uint8Array(letters.length).map((_, at) => letters.charCodeAt(at));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  }

  // A site loads Plotly by itself. A saved page holds it packed.
  async function plotly(root) {
    const packed = root.querySelector("[data-plotly]");
    if (!packed) return window.Plotly;
    const text = await unpack(packed), module = { exports: {} }, theirs = window.Plotly; // a notebook may have another version
    new Function("module", "define", text)(module);
    window.Plotly = theirs;
    return module.exports;
  }

  async function draw(Plotly, element) {
    const { data, layout, leads, drag } = JSON.parse(element.dataset.chart);
    const dragmode = matchMedia("(pointer: coarse)").matches ? false : drag ? "select" : "zoom"; // a finger scrolls
    const config = { displayModeBar: false, showTips: false, typesetMath: false };
    await Plotly.newPlot(element, data, { ...layout, template, dragmode, showlegend: true, width: element.clientWidth }, config);
    const lead = ({ points: [point] }) => leads[point.curveNumber][point.pointNumber];
    element.on("plotly_click", (event) => lead(event) && go(element, lead(event)));
    element.on("plotly_hover", (event) => element.classList.toggle("leads", Boolean(lead(event))));
    element.on("plotly_unhover", () => element.classList.remove("leads"));
    if (drag) allowDrag(Plotly, element, drag);
    const fit = (width) => width && width !== element.layout.width && Plotly.relayout(element, { width });
    new ResizeObserver(() => fit(element.clientWidth)).observe(element);
    addEventListener("beforeprint", () => fit(element.parentElement.classList.contains("wide") ? PAPER : PAPER / 2 - 10));
    addEventListener("afterprint", () => fit(element.clientWidth));
    element.classList.add("drawn");
  }

  // A box adds measured_from, measured_to, predicted_from and predicted_to to the link, and is redrawn from them.
  function allowDrag(Plotly, element, link) {
    const own = new URLSearchParams(link.split("?")[1]?.split("#")[0]);
    let isRestoring = false;
    element.on("plotly_selected", (event) => {
      if (isRestoring || !event?.range) return;
      const box = Object.entries(SIDES).flatMap(([axis, side]) => [
        [`${side}_from`, Number(Math.min(...event.range[axis]).toPrecision(9))],
        [`${side}_to`, Number(Math.max(...event.range[axis]).toPrecision(9))],
      ]);
      go(element, changed(narrowed(link, "box"), box));
    });
    async function restore() {
      const names = state();
      const isOurs = names.has("measured_from") && (names.get("metric") ?? own.get("metric")) === own.get("metric");
      const [x0, x1, y0, y1] = Object.values(SIDES).flatMap((side) => ["from", "to"].map((end) => Number(names.get(`${side}_${end}`))));
      isRestoring = true;
      await Plotly.update(element, { selectedpoints: null }, { selections: isOurs ? [{ type: "rect", xref: "x", yref: "y", x0, x1, y0, y1 }] : [] });
      isRestoring = false;
    }
    addEventListener("hashchange", restore);
    if (state().has("measured_from")) restore();
  }

  // Numbers by value and text as people order it, with what is absent last in both directions.
  const collator = new Intl.Collator(undefined, { numeric: true });
  function compare(a, b, sign) {
    const [first, second] = [a, b].map((key) => (typeof key === "number" ? 0 : key === "" || key === "n/a" ? 2 : 1));
    return first - second || sign * (first ? collator.compare(a, b) : a - b);
  }

  // Marks a heading as the one sorted by, and gives the direction: figures start with the largest.
  function turn(heading) {
    const was = heading.getAttribute("aria-sort");
    const isDescending = was ? was === "ascending" : heading.classList.contains("right");
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    return isDescending ? -1 : 1;
  }

  function sort(heading) {
    const sign = turn(heading), body = heading.closest("table").tBodies[0];
    const key = (cell) => (cell.dataset.value ? Number(cell.dataset.value) : cell.textContent);
    const rows = [...body.rows].map((row) => [key(row.cells[heading.cellIndex]), row]);
    for (const [, row] of rows.sort(([a], [b]) => compare(a, b, sign))) body.append(row);
  }

  async function enliven(root) {
    for (const button of root.querySelectorAll("table.sortable th button")) button.onclick = () => sort(button.parentElement);
    const charts = [...root.querySelectorAll(".chart:not(.taken)")];
    for (const element of charts) element.classList.add("taken");
    for (const element of charts) {
      await draw(await (library ??= plotly(root)), element);
      await window.scheduler?.yield?.(); // the page answers clicks while the later charts are drawn
    }
  }

  // Paper cannot be unfolded.
  addEventListener("beforeprint", () => {
    for (const folded of document.querySelectorAll("details.printed:not([open])")) {
      folded.open = true;
      addEventListener("afterprint", () => (folded.open = false), { once: true });
    }
  });

  return { FILTERS, changed, renewLinks, enliven, compare, turn, unpack };
})();

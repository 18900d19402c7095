// A saved report's table of workloads. All that it shows follows from the URL's "#workloads?...", so links, the
// scatter plot and the browser's history all work through that.
(async () => {
  const PAGE = 20;
  const section = document.querySelector(".workloads"), find = (selector) => section.querySelector(selector);
  const listings = JSON.parse(await silcorr.unpack(document.querySelector("[data-workloads]")));
  const [search, metrics, headings] = [find("input"), find("select"), [...find("thead tr").cells]];
  const count = (number) => number.toLocaleString("en");
  const state = () => Object.fromEntries(new URLSearchParams(location.hash.match(/^#workloads\?(.*)/)?.[1]));
  const address = (names) => `#workloads?${new URLSearchParams(Object.entries(names).filter(([name, value]) => value != null && (value !== "" || name === "value")))}`;
  const link = (className, textContent, names) => Object.assign(document.createElement("a"), { className, textContent, href: address(names) });
  let shown = [], isPrinting = false;

  function change(changes) {
    history.replaceState(null, "", address({ ...state(), page: "", ...changes }));
    show();
  }

  // Each filter that the URL states: its words, its parameters, and its test of a row and that row's number.
  // A row is four texts, then predicted, measured and error.
  function filters(listing, asked) {
    const { gap, class: ofClass, box } = silcorr.FILTERS;
    const among = (parameters) => {
      const rows = new Set(listing.subsets.find(({ names }) => parameters.every((name) => names[name] === asked[name]))?.rows);
      return (_, at) => rows.has(at);
    };
    const isInside = (value, side) => value >= Number(asked[`${side}_from`]) && value <= Number(asked[`${side}_to`]);
    const words = (asked.search ?? "").toLowerCase().match(/\S+/g);
    return [
      asked.rule && [asked.rule, gap, among(gap)],
      asked.feature && [`${asked.feature} is ${asked.value ?? "not stated"}`, ofClass, among(ofClass)],
      asked.name && [asked.name, ["name"], (row) => row[0] === asked.name],
      asked.measured_from && ["in the box on the scatter plot", box, (row) => isInside(row[4], "predicted") && isInside(row[5], "measured")],
      words && [`the name holds “${asked.search.trim()}”`, ["search"], (row) => words.every((word) => row[0].toLowerCase().includes(word))],
    ].filter(Boolean);
  }

  function show() {
    const asked = state(), listing = listings.find(({ metric }) => metric === asked.metric) ?? listings[0];
    const unmatched = listing.unmatched[asked.status];
    const chosen = [...(unmatched ? [[unmatched.title, ["status"], () => true]] : []), ...filters(listing, asked)];
    const rows = unmatched?.names.map((name) => [name, "", "", "", null, null, null]) ?? listing.rows;
    const column = headings.findIndex((heading) => heading.dataset.name === asked.sort), sign = asked.order === "descending" ? -1 : 1;
    const key = (row) => (column < 0 ? -Math.abs(row[6] ?? Infinity) : column ? row[column + 3] ?? "" : row[0]);
    shown = rows.filter((row, at) => chosen.every(([, , holds]) => holds(row, at))).sort((a, b) => silcorr.compare(key(a), key(b), sign));
    const last = Math.max(1, Math.ceil(shown.length / PAGE)), page = Math.min(Math.max(parseInt(asked.page) || 1, 1), last);
    const [first, end] = isPrinting && chosen.length ? [0, shown.length] : [(page - 1) * PAGE, Math.min(page * PAGE, shown.length)];
    const body = document.createElement("tbody");
    for (const row of shown.slice(first, end)) {
      const line = body.appendChild(document.createElement("tr"));
      headings.forEach(({ className }, at) => Object.assign(line.insertCell(), { className, textContent: row[at] }));
    }
    find("tbody").replaceWith(body);
    headings.forEach((heading, at) => (heading.ariaSort = at === column ? asked.order : null));
    const total = unmatched ? `${count(shown.length)} in no pair` : `${count(shown.length)} of ${count(listing.pairs)} pairs`;
    const facts = [column < 0 && !unmatched && "largest errors first", listing.metric, end - first < shown.length && `rows ${count(first + 1)} to ${count(end)}`];
    find("output").textContent = [total, ...chosen.map(([words]) => words), ...facts].filter(Boolean).join(" · ");
    const without = (names) => ({ ...asked, ...Object.fromEntries([...names, "page"].map((name) => [name, null])) });
    const all = chosen.length ? [link("", "Show all", { metric: listing.metric })] : [];
    find(".chips").replaceChildren(...chosen.map(([words, names]) => link("chip", words, without(names))), ...all);
    find(".note").textContent = listing.note;
    find(".page").textContent = isPrinting ? "" : `Page ${count(page)} of ${count(last)}`;
    Object.assign(find(".previous"), { disabled: page === 1, onclick: () => change({ page: page - 1 }) });
    Object.assign(find(".next"), { disabled: page === last, onclick: () => change({ page: page + 1 }) });
    [search.value, metrics.value] = [asked.search ?? "", listing.metric];
    silcorr.renewLinks();
    section.classList.add("drawn");
  }

  // A spreadsheet would run text that starts like a formula, so it gets an apostrophe first, as in `silcorr export`.
  function download() {
    const line = (row) => [`"${row[0].replace(/^'*[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`, ...row.slice(4)].join(",");
    const file = new Blob(["\ufeff", ["workload,predicted,measured,error", ...shown.map(line), ""].join("\r\n")], { type: "text/csv" });
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "workloads.csv" }).click();
  }

  function arrive() {
    show();
    if (!location.hash.startsWith("#workloads")) return;
    if ("measured_from" in state()) find("output").scrollIntoView({ block: "nearest" }); // the box stays in sight
    else section.scrollIntoView();
  }

  metrics.append(...listings.map(({ metric }) => new Option(metric, metric)));
  metrics.hidden = listings.length < 2;
  metrics.onchange = () => (location.hash = address({ metric: metrics.value, search: state().search }));
  search.oninput = () => change({ search: search.value });
  find(".download").onclick = download;
  for (const heading of headings) {
    heading.firstElementChild.onclick = () => change({ sort: heading.dataset.name, order: silcorr.turn(heading) < 0 ? "descending" : "ascending" });
  }
  addEventListener("hashchange", arrive);
  // Paper has no next page to click, so it gets every row that passes the filters.
  for (const type of ["beforeprint", "afterprint"]) addEventListener(type, () => ((isPrinting = type === "beforeprint"), show()));
  addEventListener("click", ({ target }) => target.closest?.("a")?.href === location.href && arrive());
  arrive();
})();
